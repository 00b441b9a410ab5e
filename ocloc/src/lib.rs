//! Runs `ocloc`, Intel's offline OpenCL compiler, for Gen9. It needs no GPU.
//!
//! Each call works in a temporary folder of its own, so calls may run side by side.
//!
//! ```no_run
//! use genlab_ocloc::{Ocloc, Program};
//!
//! let source = Program::Source { name: "zero.cl", text: b"kernel void zero(global int *p) { *p = 0; }" };
//! let zebin = Ocloc::new().simd(16).zebin(source)?.bytes;
//! # Ok::<(), genlab_ocloc::OclocError>(())
//! ```

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// What to compile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Program<'a> {
    /// OpenCL C.
    Source {
        /// The file's name in diagnostics and line tables.
        name: &'a str,
        /// The source, in any encoding that extends ASCII.
        text: &'a [u8],
    },
    /// A SPIR-V module.
    Spirv(&'a [u8]),
}

/// The result of a compilation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The zebin or the SPIR-V module.
    pub bytes: Vec<u8>,
    /// The compiler's warnings.
    pub log: String,
}

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OclocError {
    /// The tool is not on the `PATH`.
    #[error("`ocloc` was not found; on Debian and Ubuntu, install the package `intel-opencl-icd`")]
    Missing,
    /// The compiler refused the program or the options.
    #[error("ocloc could not build the program:\n{log}")]
    Rejected {
        /// Its diagnostics.
        log: String,
    },
    /// The compiler was ended by a signal.
    #[error("ocloc crashed ({status}):\n{log}")]
    Crashed {
        /// How it ended.
        status: ExitStatus,
        /// What it had printed.
        log: String,
    },
    /// The compiler ran for too long, and was killed.
    #[error("ocloc did not finish within {0:?}")]
    TimedOut(Duration),
    /// The tool could not be started, or its files could not be handled.
    #[error("cannot run ocloc: {0}")]
    Io(#[from] io::Error),
}

/// A choice of switches. `IGC_*` variables in the environment apply too, unless a switch sets them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Ocloc {
    simd: Option<u32>,
    build_options: Vec<String>,
    backend_options: Vec<String>,
    include_folders: Vec<PathBuf>,
    timeout: Duration,
}

impl Default for Ocloc {
    fn default() -> Self {
        Self::new()
    }
}

impl Ocloc {
    /// The compiler's own defaults, with five minutes to finish.
    pub fn new() -> Self {
        Self {
            simd: None,
            build_options: Vec::new(),
            backend_options: Vec::new(),
            include_folders: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Forces a dispatch width of 8, 16 or 32.
    pub fn simd(mut self, lanes: u32) -> Self {
        self.simd = Some(lanes);
        self
    }

    /// Adds OpenCL build options, such as `-cl-opt-disable` or `-DN=4`.
    pub fn build_options(mut self, options: impl Into<String>) -> Self {
        self.build_options.push(options.into());
        self
    }

    /// Adds options of the back end, such as `-noSCF` or `-reservedGRFNum 64`.
    pub fn backend_options(mut self, options: impl Into<String>) -> Self {
        self.backend_options.push(options.into());
        self
    }

    /// Adds a folder in which `#include` looks.
    pub fn include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_folders.push(folder.into());
        self
    }

    /// Sets how long one call may take.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Compiles to Gen9 machine code in a zebin.
    pub fn zebin(&self, program: Program) -> Result<Compiled, OclocError> {
        self.run(program, &["--format", "zebin"], "output")
    }

    /// Translates OpenCL C to SPIR-V. A module is returned as it is.
    pub fn spirv(&self, program: Program) -> Result<Compiled, OclocError> {
        match program {
            Program::Source { .. } => self.run(program, &["-spv_only"], "output.spv"),
            Program::Spirv(module) => Ok(Compiled { bytes: module.into(), log: String::new() }),
        }
    }

    fn run(&self, program: Program, mode: &[&str], product: &str) -> Result<Compiled, OclocError> {
        let folder = tempfile::Builder::new().prefix("genlab-ocloc-").tempdir()?;
        let path = |name| folder.path().join(name);
        let mut command = self.command(folder.path())?;
        command.arg("-file").arg(path("input")).args(mode);
        match program {
            Program::Source { name, text } => fs::write(path("input"), named_source(name, text))?,
            Program::Spirv(module) => {
                command.arg("-spirv_input");
                fs::write(path("input"), module)?;
            }
        }

        // A file rather than a pipe, which would have to be drained while we watch the clock.
        let log = File::create(path("log"))?;
        let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        let status = match child {
            Ok(child) => wait(child, self.timeout)?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(OclocError::Missing),
            Err(error) => return Err(error.into()),
        };
        let log = diagnostics(&fs::read(path("log"))?);
        match status.code() {
            Some(0) => Ok(Compiled { bytes: fs::read(path(product))?, log }),
            Some(_) => Err(OclocError::Rejected { log }),
            None => Err(OclocError::Crashed { status, log }),
        }
    }

    fn command(&self, output_folder: &Path) -> io::Result<Command> {
        let mut command = Command::new("ocloc");
        command.args(["compile", "-device", "skl", "-output", "output", "-output_no_suffix"]);
        command.arg("-out_dir").arg(output_folder);
        let mut options = self.build_options.clone();
        for folder in &self.include_folders {
            options.push(format!("-I \"{}\"", std::path::absolute(folder)?.display()));
        }
        if !options.is_empty() {
            command.arg("-options").arg(options.join(" "));
        }
        if let Some(lanes) = self.simd {
            command.env("IGC_ForceOCLSIMDWidth", lanes.to_string());
        }
        if !self.backend_options.is_empty() {
            command.env("IGC_VISAOptions", self.backend_options.join(" "));
        }
        Ok(command)
    }
}

/// The source under a `#line` directive, without which `ocloc` calls every file `1`.
fn named_source(name: &str, text: &[u8]) -> Vec<u8> {
    let name = name.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    [format!("#line 1 \"{name}\"\n").as_bytes(), text].concat()
}

fn wait(mut child: Child, timeout: Duration) -> Result<ExitStatus, OclocError> {
    let start = Instant::now();
    while start.elapsed() < timeout {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    child.kill()?;
    child.wait()?;
    Err(OclocError::TimedOut(timeout))
}

/// What `ocloc` printed about the program, without what it prints about itself.
fn diagnostics(log: &[u8]) -> String {
    const CHATTER: [&str; 3] = ["Build succeeded", "Command was:", "Compilation from IR"];
    let log = String::from_utf8_lossy(log);
    let lines = log.lines().filter(|line| !CHATTER.iter().any(|start| line.starts_with(start)));
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
