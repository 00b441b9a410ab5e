//! One run of the tool.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::{Compiled, OclocError};

pub const TOOL: &str = "ocloc";
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// All that the tool is told, apart from the folder that it works in.
#[derive(Hash)]
pub struct Invocation {
    verb: &'static str,
    arguments: Vec<String>,
    inputs: Vec<Vec<u8>>,
    /// The `IGC_*` variables of its environment.
    switches: BTreeMap<OsString, OsString>,
    /// The file that it leaves.
    product: &'static str,
    /// Whether the compiler leaves its intermediate files too, the debug objects among them.
    pub dumps: bool,
}

impl Invocation {
    pub fn new(verb: &'static str, product: &'static str) -> Self {
        let is_switch = |(name, _): &(OsString, _)| name.as_encoded_bytes().starts_with(b"IGC_");
        let switches = std::env::vars_os().filter(is_switch).collect();
        Self { verb, arguments: Vec::new(), inputs: Vec::new(), switches, product, dumps: false }
    }

    pub fn arguments<'a>(&mut self, arguments: impl IntoIterator<Item = &'a str>) -> &mut Self {
        self.arguments.extend(arguments.into_iter().map(String::from));
        self
    }

    pub fn input(&mut self, bytes: Vec<u8>) {
        self.inputs.push(bytes);
    }

    pub fn switch(&mut self, name: &str, value: String) {
        self.switches.insert(name.into(), value.into());
    }

    pub fn run(&self, timeout: Duration) -> Result<Compiled, OclocError> {
        let folder = tempfile::Builder::new().prefix("genlab-ocloc-").tempdir()?;
        let path = |name: &str| folder.path().join(name);
        let mut command = Command::new(TOOL);
        command.arg(self.verb).args(&self.arguments).envs(&self.switches);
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
        let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn();
        let status = match child {
            Ok(child) => wait(child, timeout)?,
            Err(error) if error.kind() == ErrorKind::NotFound => return Err(OclocError::Missing),
            Err(error) => return Err(error.into()),
        };
        let log = diagnostics(&fs::read(path("log"))?);
        match status.code() {
            Some(0) => Ok(Compiled {
                bytes: fs::read(path(self.product))?,
                log,
                debug_objects: debug_objects(folder.path())?,
            }),
            Some(_) => Err(OclocError::Rejected { log }),
            None => Err(OclocError::Crashed { status, log }),
        }
    }
}

fn debug_objects(folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension() == Some("elf".as_ref()));
    paths.sort();
    paths.iter().map(fs::read).collect()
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
