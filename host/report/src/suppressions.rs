//! The faults that a user has accepted: a file with `KIND:KERNEL:FILE:LINE` on each line.

use std::path::{Path, PathBuf};

use wildmatch::WildMatch;

use crate::report::{Kind, Report};

/// The one version of the format. A file may say so, in a line such as `version 1`.
const VERSION: &str = "1";
const MAX_FILE_MIB: u64 = 16;

/// The entries of some files, in order.
#[derive(Clone, Debug, Default)]
pub struct Suppressions(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    text: String,
    /// `None` is any, here and for the line.
    kind: Option<Kind>,
    kernel: WildMatch,
    file: Option<WildMatch>,
    line: Option<u32>,
}

/// Why a file of suppressions cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum SuppressionError {
    #[error("{}: {error}", path.display())]
    Unreadable { path: PathBuf, error: std::io::Error },
    #[error("{}:{line}: {problem}", path.display())]
    Malformed { path: PathBuf, line: usize, problem: String },
}

impl Suppressions {
    /// The variable that lists files of them, as `PATH` lists folders.
    pub const VARIABLE: &str = "GENLAB_SUPPRESSIONS";
    /// Those that accept nothing.
    pub const NONE: &Self = &Self(Vec::new());

    /// The files that [`Self::VARIABLE`] names.
    pub fn listed() -> Vec<PathBuf> {
        let list = std::env::var_os(Self::VARIABLE).unwrap_or_default();
        std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
    }

    /// Reads some files.
    ///
    /// # Errors
    /// If one cannot be read, or has a line that is no entry.
    pub fn read(paths: &[PathBuf]) -> Result<Self, SuppressionError> {
        let mut all = Self::default();
        for path in paths {
            let unreadable = |error| SuppressionError::Unreadable { path: path.clone(), error };
            let bytes = genlab_files::read_at_most(path, MAX_FILE_MIB).map_err(unreadable)?;
            let (text, _) = genlab_files::decode(&bytes).map_err(unreadable)?;
            all.0.extend(Self::parse(&text, path)?.0);
        }
        Ok(all)
    }

    /// The entries in the text of the file at `path`.
    ///
    /// # Errors
    /// If a line is no entry.
    pub fn parse(text: &str, path: &Path) -> Result<Self, SuppressionError> {
        let mut entries = Vec::new();
        for (line, text) in (1..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            let malformed =
                |problem| SuppressionError::Malformed { path: path.into(), line, problem };
            // A comment starts at a word, since a file's name may have that sign too.
            let is_comment = |&(at, _): &(usize, _)| {
                text[..at].chars().next_back().is_none_or(char::is_whitespace)
            };
            let text = text
                [..text.match_indices('#').find(is_comment).map_or(text.len(), |it| it.0)]
                .trim();
            match text.strip_prefix("version").map(str::trim) {
                Some(VERSION) => {}
                Some(other) => {
                    return Err(malformed(format!(
                        "this genlab reads version {VERSION}, and not `{other}`"
                    )));
                }
                None if text.is_empty() => {}
                None => entries.push(Entry::parse(text).map_err(malformed)?),
            }
        }
        Ok(Self(entries))
    }

    /// The first entry that accepts a report, as it is written.
    pub fn accepting(&self, report: &Report) -> Option<&str> {
        let entries = self.0.iter().filter(|_| report.suppression.is_some());
        entries.filter(|entry| entry.accepts(report)).map(|entry| &*entry.text).next()
    }

    /// Each entry, as it is written.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|entry| &*entry.text)
    }
}

impl Entry {
    fn parse(text: &str) -> Result<Self, String> {
        let mut parts = text.splitn(3, ':').map(str::trim);
        let (kind, kernel, place) = (parts.next().unwrap_or_default(), parts.next(), parts.next());
        let Some(kernel) = kernel.filter(|kernel| !kernel.is_empty()) else {
            return Err("expected KIND:KERNEL, KIND:KERNEL:FILE or KIND:KERNEL:FILE:LINE".into());
        };
        let named = Kind::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(kind));
        if named.is_none() && kind != "*" {
            let kinds = Kind::ALL.map(Kind::name).join(", ");
            return Err(format!("`{kind}` is not `*` or one of {kinds}"));
        }
        let (file, line) = match place.and_then(|place| place.rsplit_once(':')) {
            Some((file, line)) if line.trim() == "*" => (Some(file.trim()), None),
            Some((file, line)) => {
                let not_a_line =
                    |_| format!("`{}` is not `*` or the number of a line", line.trim());
                (Some(file.trim()), Some(line.trim().parse().map_err(not_a_line)?))
            }
            None => (place, None),
        };
        if file.is_some_and(|file| file.is_empty() || file.parse::<u32>().is_ok()) {
            return Err("expected a file, or `*`, before the line".into());
        }
        let file = file.filter(|&file| file != "*" || line.is_some()).map(WildMatch::new);
        Ok(Self { text: text.into(), kind: named, kernel: WildMatch::new(kernel), file, line })
    }

    /// Either party to a race will do, and either the use or the origin of an uninitialised value.
    fn accepts(&self, report: &Report) -> bool {
        let is_at = |pattern: &WildMatch, (file, line): (&str, u32)| {
            // A file has a longer name from further away, and a shorter one from nearer.
            let ends = |path: &str| {
                let starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
                starts.map(|at| path[at..].to_owned()).collect::<Vec<_>>()
            };
            let is_file = ends(file).iter().any(|end| pattern.matches(end))
                || ends(&pattern.to_string()).iter().any(|end| end == file);
            is_file && self.line.is_none_or(|own| own == line)
        };
        self.kind.is_none_or(|kind| kind == report.kind)
            && self.kernel.matches(&report.kernel)
            && self
                .file
                .as_ref()
                .is_none_or(|file| report.lines().into_iter().flatten().any(|at| is_at(file, at)))
    }
}
