//! One run of the tool.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use gen_isa::{Isa, Type};

use super::folders::Links;
use super::installation::switches;
use super::output::{OclocError, OclocOutput};
use super::watch::{Limits, wait};

/// The exit status of a wrapper or a loader that cannot start the tool.
const NOT_FOUND: i32 = 127;

/// All that the tool is told, apart from the folder that it works in.
#[derive(Default, Hash)]
pub(super) struct Invocation {
    tool: PathBuf,
    isa: Isa,
    verb: &'static str,
    arguments: Vec<String>,
    pub inputs: Vec<Vec<u8>>,
    pub build_options: Vec<String>,
    /// Their paths are absolute.
    pub include_folders: Vec<PathBuf>,
    /// The variables of its environment that steer it, such as `IGC_*`.
    pub switches: BTreeMap<OsString, OsString>,
    /// The file that it leaves.
    product: &'static str,
    /// Whether the compiler leaves its intermediate files too, the debug objects among them.
    pub dumps: bool,
    /// Whether it prints each line at once, and lies at the same addresses each time.
    pub is_for_diagnosis: bool,
    pub working_folder: Option<PathBuf>,
}

impl Invocation {
    pub fn new(tool: &Path, isa: Isa, verb: &'static str, product: &'static str) -> Self {
        Self { tool: tool.into(), isa, verb, switches: switches(), product, ..Self::default() }
    }

    pub fn arguments<'a>(&mut self, arguments: impl IntoIterator<Item = &'a str>) {
        self.arguments.extend(arguments.into_iter().map(String::from));
    }

    pub fn run(&self, limits: Limits) -> Result<OclocOutput, OclocError> {
        let folder = tempfile::Builder::new().prefix("genlab-ocloc-").tempdir()?;
        let path = |name: &str| folder.path().join(name);
        let mut command =
            Command::new(if self.is_for_diagnosis { Path::new("stdbuf") } else { &self.tool });
        command.env_remove(super::installation::LOADER_VARIABLE);
        if self.is_for_diagnosis {
            command.arg("-oL").arg(&self.tool);
        }
        if let Some(folder) = &self.working_folder {
            command.current_dir(folder);
        }
        command.arg(self.verb).args(&self.arguments).envs(&self.switches);
        let (mut options, mut links) = (self.build_options.clone(), Links::default());
        let is_placed = options.iter().any(|given| given.split(' ').any(|word| word == "-s"));
        for (position, folder) in self.include_folders.iter().enumerate() {
            let folder = links.name(folder)?;
            // `#include "..."` looks beside the source first, which would be in the current folder.
            options
                .extend((position == 0 && !is_placed).then(|| format!("-s \"{folder}/<stdin>\"")));
            options.push(format!("-I \"{folder}\""));
        }
        if !options.is_empty() {
            command.arg("-options").arg(options.join(" "));
        }
        match self.verb {
            "link" => command.arg("-out").arg(path(self.product)),
            _ => command.arg("-out_dir").arg(folder.path()),
        };
        if self.dumps {
            command.env("IGC_ShaderDumpEnable", "1").env("IGC_DumpToCustomDir", folder.path());
        }
        for (index, bytes) in self.inputs.iter().enumerate() {
            let input = path(&format!("input{index}"));
            fs::write(&input, bytes)?;
            command.arg("-file").arg(input);
        }

        // A file rather than a pipe, which would have to be drained while we watch the clock.
        let log = File::create(path("log"))?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let child =
            if self.is_for_diagnosis { spawn_unrandomised(&mut command) } else { command.spawn() };
        let status = wait(child?, limits)?;
        let log = links.rename_in_log(diagnostics(&fs::read(path("log"))?));
        match status.code() {
            Some(0) => {
                let bytes = fs::read(path(self.product)).map_err(|error| {
                    io::Error::new(error.kind(), format!("it left no `{}`: {error}", self.product))
                })?;
                let mut compiled =
                    OclocOutput { bytes, log, debug_objects: debug_objects(folder.path())? };
                links.rename_in(&mut compiled);
                Ok(compiled)
            }
            Some(code) if code == NOT_FOUND || blames_installation(&log) => {
                Err(OclocError::Unusable { tool: self.tool.clone(), isa: self.isa, log })
            }
            Some(_) if !self.isa.has_type(Type::Df) && blames_doubles(&log) => {
                Err(OclocError::NoDoubles { isa: self.isa, log })
            }
            Some(_) => Err(OclocError::Rejected { log }),
            None => Err(OclocError::Crashed { status, log }),
        }
    }
}

/// A child inherits this from the thread that starts it. Some containers forbid it, which does no harm.
#[cfg(target_os = "linux")]
fn spawn_unrandomised(command: &mut Command) -> io::Result<Child> {
    use nix::sys::personality::{self, Persona};
    let usual =
        personality::get().and_then(|usual| personality::set(usual | Persona::ADDR_NO_RANDOMIZE));
    let child = command.spawn();
    _ = usual.and_then(personality::set);
    child
}

#[cfg(not(target_os = "linux"))]
fn spawn_unrandomised(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

fn debug_objects(folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some("elf".as_ref()));
    paths.sort();
    paths.iter().map(fs::read).collect()
}

/// These come before the program is read, so a diagnostic that quotes one does not open the log.
fn blames_installation(log: &str) -> bool {
    const OPENINGS: [&str; 5] = [
        "Error! Loading of",
        "Error! Cannot load required functions",
        "Error! Incompatible interface",
        "Error: Cannot get HW Info for device",
        "Could not determine device target",
    ];
    OPENINGS.iter().any(|opening| log.starts_with(opening))
}

/// As the front end or the back end says it.
fn blames_doubles(log: &str) -> bool {
    let mut errors = log.lines().filter(|line| line.contains("error: "));
    errors.any(|line| line.contains("cl_khr_fp64") || line.contains("Double type is not supported"))
}

/// What `ocloc` printed about the program, without what it prints about itself.
fn diagnostics(log: &[u8]) -> String {
    const CHATTER: [&str; 4] = [
        "Build succeeded",
        "Linker execution has succeeded",
        "Command was:",
        "Compilation from IR",
    ];
    let log = String::from_utf8_lossy(log);
    let lines = log.lines().filter(|line| !CHATTER.iter().any(|start| line.starts_with(start)));
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
