//! From machine code back to the source that it was built from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, fs};

use gen_isa::{Kernel, LineTable, SourceLine, Zebin, ZebinError};
use gen_sim::{Checks, Launch, Repeated, Site};
use genlab_ir::Declarations;
use genlab_toolchain::{Input, Ocloc, OclocError};

use crate::marks::Module;
use crate::{Location, Report, Reports};

/// How well machine code shows where its source synchronises.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Synchronization {
    /// Some of it may have left no code.
    #[default]
    Unknown,
    /// It has a mark for each such place.
    Marked,
    /// Its compiler emits code for them all.
    Explicit,
}

/// Why a program could not be built for the sanitizer.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum MarkError {
    #[error("in the build for the sanitizer: {0}")]
    Compiler(#[from] OclocError),
    #[error("in the build for the sanitizer: {0}")]
    Binary(#[from] ZebinError),
    #[error("in the build for the sanitizer: the front end's SPIR-V is cut short")]
    CutShort,
}

/// What is known of a program besides its code.
///
/// Intel's compiler is slower with line tables and they cannot be cached, so a program is built without
/// them, and built again when a report first needs a line.
#[derive(Default)]
pub struct Source {
    /// The code that was run.
    kernels: Vec<Kernel>,
    spirv: Option<Vec<u8>>,
    recipe: Option<(Ocloc, Input)>,
    synchronization: Synchronization,
    /// Where to look for a file that is not where the compiler saw it.
    folder: Option<PathBuf>,
    /// Files that are not on disk.
    given_texts: Vec<(String, Arc<[String]>)>,
    debug_objects: OnceLock<Vec<Vec<u8>>>,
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

/// Its modules, if they can be read. OpenCL C has the one that is given.
fn modules(input: &Input, translated: Option<&[u8]>) -> Option<Vec<Module>> {
    match input {
        Input::Spirv(all) => all.iter().map(|one| Module::read(one)).collect(),
        _ => Some(vec![Module::read(translated?)?]),
    }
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

    /// Says how Intel's compiler built it.
    #[must_use]
    pub fn built_by(self, ocloc: Ocloc, input: Input) -> Self {
        Self { recipe: Some((ocloc, input)), ..self }
    }

    /// Says that its compiler emits code for every barrier and fence, as genlab's does.
    #[must_use]
    pub fn with_explicit_synchronization(self) -> Self {
        Self { synchronization: Synchronization::Explicit, ..self }
    }

    /// The code that a sanitized launch should run in place of this, and its source, if there is any:
    /// Intel's compiler builds the program again if some of its synchronisation left no code.
    ///
    /// # Errors
    /// If that build fails.
    pub fn for_sanitizer(&self) -> Result<Option<(Zebin, Self)>, MarkError> {
        let Some((ocloc, input)) = &self.recipe else { return Ok(None) };
        let modules = self::modules(input, self.spirv.as_deref()).unwrap_or_default();
        if !modules.iter().any(Module::needs_marks) {
            return Ok(None);
        }
        // With lines from the start: a second build for them may not give the same code.
        let ocloc = ocloc.clone().line_tables();
        let translated = match input {
            Input::OpenClC { .. } => Some(ocloc.spirv(input)?.bytes),
            _ => None,
        };
        let modules = self::modules(input, translated.as_deref()).ok_or(MarkError::CutShort)?;
        let marked = Input::Spirv(modules.iter().map(Module::marked).collect());
        let compiled = ocloc.zebin(&marked)?;
        let zebin = Zebin::read(&compiled.bytes)?;
        let source = Self {
            spirv: self.spirv.clone(),
            debug_objects: compiled.debug_objects.into(),
            synchronization: Synchronization::Marked,
            folder: self.folder.clone(),
            given_texts: self.given_texts.clone(),
            ..Self::new(&zebin)
        };
        Ok(Some((zebin, source)))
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
            let read = || self.spirv.as_deref().map(Declarations::read).unwrap_or_default();
            let declarations = self.declarations.get_or_init(read);
            launch.padding = declarations.padding(kernel);
            let uses = declarations.synchronization(kernel);
            let is_unknown = self.synchronization == Synchronization::Unknown;
            launch.is_marked = self.synchronization == Synchronization::Marked;
            launch.trusts_lockstep = is_unknown && uses.is_some_and(|uses| uses.sub_group_barriers);
            launch.trusts_atomics = is_unknown && uses.is_some_and(|uses| uses.local_fences);
            // The barriers inside Intel's own library have no marks.
            launch.may_have_lost_barriers = self.synchronization != Synchronization::Explicit
                && uses.is_none_or(|uses| uses.group_functions || is_unknown && uses.barriers);
        }
    }

    /// The report of a fault in one of the program's kernels.
    pub fn report(&self, fault: &Repeated) -> Report {
        let table = self.lines(&fault.first.kernel);
        Report::new(fault, |site: &Site| {
            let (line, column) = table.as_ref()?.nearest(site.address?)?;
            Some(Location { column, ..self.location(line) })
        })
    }

    /// The reports of some faults, with repeats folded.
    pub fn reports(&self, faults: &[Repeated]) -> Reports {
        let mut reports = Reports::default();
        reports.extend(faults.iter().map(|fault| self.report(fault)));
        reports
    }

    /// The line table of a kernel, if there is one for its very code.
    pub fn lines(&self, kernel: &str) -> Option<Arc<LineTable>> {
        let mut tables = self.tables.lock().expect("no holder panics");
        let rebuilt = || {
            let kernel = self.kernels.iter().find(|known| known.info.name == kernel)?;
            let objects = self.debug_objects.get_or_init(|| {
                let Some((ocloc, input)) = &self.recipe else { return Vec::new() };
                let compiled = ocloc.clone().line_tables().zebin(input);
                compiled.map(|compiled| compiled.debug_objects).unwrap_or_default()
            });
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
