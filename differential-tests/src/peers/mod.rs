//! Other people's OpenCL implementations, as opinions on what a program should give.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use gen_isa::ImageShape;
use genlab_launch::{Buffer, Element, Format, HostArgument};
use wait_timeout::ChildExt;

use crate::case::{Case, SourceFile};

const TIMEOUT: Duration = Duration::from_secs(120);

/// Runs a kernel on PoCL, in a process of its own, since PoCL may crash or hang.
const POCL_HOST: &str = include_str!("pocl.py");
/// Its exit status when there is no PoCL.
const NO_POCL: i32 = 77;

/// An OpenCL implementation that needs no GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// The Portable Computing Language, on the CPU.
    PoCL,
    /// `oclgrind-kernel`, with its checks for races and bounds.
    Oclgrind,
}

/// The bytes of each argument that is a buffer, in order, after a peer has run a case.
pub type Answer = Result<Vec<Vec<u8>>, PeerError>;

/// Why a peer gave no result.
#[derive(Debug, thiserror::Error)]
pub enum PeerError {
    /// It is not installed.
    #[error("not installed; on Debian and Ubuntu, install {0}")]
    Missing(&'static str),
    /// It refused the program, or found fault with the run.
    #[error("{0}")]
    Complained(String),
    /// It was ended by a signal.
    #[error("it crashed ({0})")]
    Crashed(ExitStatus),
    /// It ran for too long, and was killed.
    #[error("it did not finish within {TIMEOUT:?}")]
    TimedOut,
    /// Its files could not be handled.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Peer {
    /// Every peer.
    pub const ALL: &[Self] = &[Self::PoCL, Self::Oclgrind];

    /// Runs a case as OpenCL C.
    ///
    /// # Errors
    /// If the peer is missing, or does not get through the program in silence.
    pub fn run(self, case: &Case) -> Answer {
        let (source, folder) = workplace(case)?;
        match self {
            Self::PoCL => pocl(case, &source, folder.path(), "once").map(|(buffers, _)| buffers),
            Self::Oclgrind => oclgrind(case, &source, folder.path()),
        }
    }

    fn missing(self) -> PeerError {
        PeerError::Missing(match self {
            Self::PoCL => "`pocl-opencl-icd` and `python3`",
            Self::Oclgrind => "`oclgrind`",
        })
    }

    /// Gives what the command printed: its results, and its diagnostics.
    fn execute(self, command: &mut Command, folder: &Path) -> Result<[String; 2], PeerError> {
        let [out, log] = ["out", "log"].map(|name| folder.join(name));
        command.current_dir(folder).stdin(Stdio::null());
        let mut child =
            match command.stdout(File::create(&out)?).stderr(File::create(&log)?).spawn() {
                Err(error) if error.kind() == ErrorKind::NotFound => return Err(self.missing()),
                child => child?,
            };
        let Some(status) = child.wait_timeout(TIMEOUT)? else {
            child.kill()?;
            child.wait()?;
            return Err(PeerError::TimedOut);
        };
        // What it says goes into reports, to which the temporary folder means nothing.
        let log = String::from_utf8_lossy(&fs::read(log)?)
            .trim()
            .replace(&format!("{}/", folder.display()), "");
        match status.code() {
            Some(0) => Ok([String::from_utf8_lossy(&fs::read(out)?).into_owned(), log]),
            Some(NO_POCL) => Err(self.missing()),
            Some(_) => Err(PeerError::Complained(format!("{status}\n{log}"))),
            None => Err(PeerError::Crashed(status)),
        }
    }
}

/// The buffers that PoCL leaves, and the CPU seconds of its fastest launch of five, on one thread.
///
/// # Errors
/// As [`Peer::run`].
pub fn time_pocl(case: &Case) -> Result<(Vec<Vec<u8>>, f64), PeerError> {
    let (source, folder) = workplace(case)?;
    let (buffers, printed) = pocl(case, &source, folder.path(), "timed")?;
    let seconds = printed.lines().last().and_then(|line| line.parse().ok());
    Ok((buffers, seconds.ok_or(PeerError::Complained(printed))?))
}

/// A folder that holds the OpenCL C of a case.
fn workplace(case: &Case) -> io::Result<(SourceFile, tempfile::TempDir)> {
    let source = case.opencl_c();
    let folder = tempfile::Builder::new().prefix("genlab-peer-").tempdir()?;
    fs::write(folder.path().join("program.cl"), &source.text)?;
    Ok((source, folder))
}

/// Gives the buffers, and what the host printed.
fn pocl(
    case: &Case,
    source: &SourceFile,
    folder: &Path,
    mode: &str,
) -> Result<(Vec<Vec<u8>>, String), PeerError> {
    let mut command = Command::new("python3");
    command.args(["-I", "-c", POCL_HOST, mode, &source.kernel, &source.portable_options()]);
    command.args(case.global_size.iter().chain(&case.group_size).map(u32::to_string));
    command.env("POCL_CACHE_DIR", folder).env("POCL_DEVICES", "basic");
    let mut buffers = Vec::new();
    for (position, argument) in case.arguments.iter().enumerate() {
        let file = folder.join(position.to_string());
        command.arg(match argument {
            HostArgument::Value(bytes, _) => fs::write(&file, bytes).map(|()| "value".into())?,
            HostArgument::Buffer(buffer) => {
                fs::write(&file, &buffer.bytes)?;
                buffers.push(file);
                buffer.image.map_or("buffer".into(), described)
            }
            HostArgument::Null | HostArgument::Sampler(_) => "null".into(),
            HostArgument::Local(bytes) => bytes.to_string(),
        });
    }
    let [printed, _] = Peer::PoCL.execute(&mut command, folder)?;
    Ok((buffers.iter().map(fs::read).collect::<io::Result<_>>()?, printed))
}

/// As the host takes an image.
fn described(ImageShape { kind, format, size, .. }: ImageShape) -> String {
    let ((order, ty), [width, height, depth]) = (format.parts(), size);
    format!("image,{},{},{},{width},{height},{depth}", order as u32, ty as u32, kind as u32)
}

fn oclgrind(case: &Case, source: &SourceFile, folder: &Path) -> Answer {
    let mut case = case.clone();
    for argument in &mut case.arguments {
        if let HostArgument::Buffer(buffer) = argument {
            let bytes = std::mem::take(&mut buffer.bytes);
            *buffer = Buffer::new(bytes, Format { element: Element::Uchar, hex: false }, true);
        }
    }
    fs::write(folder.join("program.sim"), case.launch_file("program.cl", &source.kernel))?;
    let mut command = Command::new("oclgrind-kernel");
    command.args(["--data-races", "--num-threads", "1", "--max-errors", "1", "--build-options"]);
    command.args([&format!("-w {}", source.build_options), "program.sim"]);
    let [dumps, log] = Peer::Oclgrind.execute(&mut command, folder)?;
    if !log.is_empty() {
        return Err(PeerError::Complained(log));
    }
    let bytes =
        |dump: &str| dump.lines().filter_map(|l| l.split_once("] = ")?.1.parse().ok()).collect();
    Ok(dumps.split("\nArgument '").skip(1).map(bytes).collect())
}
