//! From machine code back to the source that it was built from.

use std::collections::HashMap;
use std::panic::UnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::{env, fs};

use gen_isa::{Kernel, LineTable, SourceLine, Zebin};
use gen_sim::{Checks, Launch, Repeated, Site};
use genlab_ir::Declarations;

use crate::report::{Location, Report};

/// How well machine code shows where its source synchronises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SyncVisibility {
    /// Some of it may have left no code.
    #[default]
    Unknown,
    /// It has a mark for each such place.
    Marked,
    /// Its compiler emits code for all but a sub-group's barriers, as genlab's does.
    Explicit,
}

/// What a source knows and its code does not.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "`Launch` has the same")]
pub struct Advice {
    pub padding: Vec<Vec<bool>>,
    pub is_marked: bool,
    pub trusts_lockstep: bool,
    pub trusts_atomics: bool,
    pub may_have_lost_barriers: bool,
    pub may_clamp_loads: bool,
}

/// Makes ELF files that each hold one kernel's code and its lines.
type MakeDebugObjects = Box<dyn FnOnce() -> Vec<Vec<u8>> + Send + UnwindSafe>;

/// What is known of a program besides its code.
#[derive(Default)]
pub struct Source {
    /// The code that was run.
    kernels: Vec<Kernel>,
    spirv: Option<Vec<u8>>,
    visibility: SyncVisibility,
    /// Where to look for a file that is not where the compiler saw it.
    folder: Option<PathBuf>,
    /// Files that are not on disk.
    given_texts: Vec<(String, Arc<[String]>)>,
    debug_objects: Option<LazyLock<Vec<Vec<u8>>, MakeDebugObjects>>,
    declarations: OnceLock<Declarations>,
    tables: Mutex<HashMap<String, Option<Arc<LineTable>>>>,
    texts: Mutex<HashMap<PathBuf, Option<Arc<[String]>>>>,
}

/// As clang counts them, for which a lone carriage return ends one too.
fn split_lines(text: &[u8]) -> Arc<[String]> {
    let (text, ..) = encoding_rs::UTF_8.decode(text);
    let lines = text.lines().flat_map(|line| line.split('\r'));
    lines.map(String::from).collect()
}

impl Source {
    /// What a binary says of itself.
    pub fn new(zebin: &Zebin) -> Self {
        let tables =
            zebin.lines.iter().map(|(name, table)| (name.clone(), Some(Arc::new(table.clone()))));
        let tables = Mutex::new(tables.collect());
        Self {
            kernels: zebin.kernels.clone(),
            spirv: zebin.spirv.clone(),
            tables,
            ..Self::default()
        }
    }

    /// Says how well its code shows where it synchronises.
    #[must_use]
    pub fn with_visibility(self, visibility: SyncVisibility) -> Self {
        Self { visibility, ..self }
    }

    /// Says how to get the lines that the binary lacks. `make` is called when one is first needed.
    #[must_use]
    pub fn with_debug_objects(
        self,
        make: impl FnOnce() -> Vec<Vec<u8>> + Send + UnwindSafe + 'static,
    ) -> Self {
        Self { debug_objects: Some(LazyLock::new(Box::new(make))), ..self }
    }

    /// Gives the text of a file that is not on disk.
    #[must_use]
    pub fn with_text(mut self, name: &str, text: &[u8]) -> Self {
        self.given_texts.push((name.to_owned(), split_lines(text)));
        self
    }

    /// Names a file beside which the sources may be, if they have moved since it was built.
    #[must_use]
    pub fn beside(self, file: &Path) -> Self {
        Self { folder: file.parent().map(Path::to_owned), ..self }
    }

    /// Tells a sanitized launch of a kernel what the source knows and the code does not.
    pub fn advise(&self, kernel: &str, launch: &mut Launch) {
        if launch.checks == Checks::Sanitize {
            Advice {
                padding: launch.padding,
                is_marked: launch.is_marked,
                trusts_lockstep: launch.trusts_lockstep,
                trusts_atomics: launch.trusts_atomics,
                may_have_lost_barriers: launch.may_have_lost_barriers,
                may_clamp_loads: launch.may_clamp_loads,
            } = self.advice(kernel);
        }
    }

    /// What the sanitizer should know of a kernel.
    pub fn advice(&self, kernel: &str) -> Advice {
        let read = || self.spirv.as_deref().map(Declarations::read).unwrap_or_default();
        let declarations = self.declarations.get_or_init(read);
        let uses = declarations.synchronization(kernel);
        let is_unknown = self.visibility == SyncVisibility::Unknown;
        let is_marked = self.visibility == SyncVisibility::Marked;
        Advice {
            padding: declarations.padding(kernel),
            is_marked,
            // A sub-group's barrier needs no code, so only a mark shows where it is.
            trusts_lockstep: !is_marked && uses.is_some_and(|uses| uses.sub_group_barriers),
            trusts_atomics: is_unknown && uses.is_some_and(|uses| uses.local_fences),
            may_clamp_loads: uses.is_none() || declarations.has_clamping_sampler(),
            // The barriers inside Intel's own library have no marks.
            may_have_lost_barriers: self.visibility != SyncVisibility::Explicit
                && uses.is_none_or(|uses| uses.group_functions || is_unknown && uses.barriers),
        }
    }

    /// A kernel as it was built.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|known| known.info.name == name)
    }

    /// The report of a fault in one of the program's kernels.
    pub fn report(&self, fault: &Repeated) -> Report {
        let table = self.lines(&fault.first.kernel);
        Report::new(fault, |site: &Site| {
            let (line, column) = table.as_ref()?.nearest(site.address?)?;
            Some(Location { column, ..self.location(line) })
        })
    }

    /// The line table of a kernel, if there is one for its very code.
    pub fn lines(&self, kernel: &str) -> Option<Arc<LineTable>> {
        let mut tables = self.tables.lock().expect("no holder panics");
        let rebuilt = || {
            let kernel = self.kernel(kernel)?;
            let objects = self.debug_objects.as_deref()?;
            objects.iter().find_map(|object| LineTable::read(object, kernel).ok()?).map(Arc::new)
        };
        tables.entry(kernel.to_owned()).or_insert_with(rebuilt).clone()
    }

    /// A line with its text, and its file's name as a person would write it.
    pub fn location(&self, line: &SourceLine) -> Location {
        let (file, text) = self.file(&line.file);
        let source = text.and_then(|text| text.get((line.line as usize).checked_sub(1)?).cloned());
        Location { file, line: line.line, column: None, source }
    }

    /// A file's name as a person would write it, and its lines if it is at hand.
    pub fn file(&self, path: &Path) -> (String, Option<Arc<[String]>>) {
        if let Some((name, text)) = self.given_texts.iter().find(|(name, _)| path.ends_with(name)) {
            return (name.clone(), Some(text.clone()));
        }
        // A line table leaves out the folder of the main source. A file that has moved, or whose name
        // was not text, is known by the end of its path.
        let parts: Vec<_> = path.iter().collect();
        let ends = (0..parts.len()).map(|start| PathBuf::from_iter(&parts[start..]));
        let beside = ends.filter_map(|end| Some(self.folder.as_ref()?.join(end)));
        let mut places = (parts.len() > 1).then(|| path.to_owned()).into_iter().chain(beside);
        let path = places.find(|place| place.is_file()).unwrap_or(path.to_owned());
        let here = env::current_dir().unwrap_or_default();
        let name = path
            .strip_prefix(here)
            .unwrap_or(&path)
            .components()
            .collect::<PathBuf>()
            .display()
            .to_string();
        let mut texts = self.texts.lock().expect("no holder panics");
        let read =
            |path: &PathBuf| Some(split_lines(&fs::read(path.is_file().then_some(path)?).ok()?));
        (name, texts.entry(path).or_insert_with_key(read).clone())
    }
}
