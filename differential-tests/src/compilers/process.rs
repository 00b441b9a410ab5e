//! A compiler as a process, and what its end says of it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use genlab_toolchain::{OclocError, wait_within};

use super::{CompileFailure, MEMORY_MIB, STOP_SIGNALS};
use crate::oracle::{CheckError, FailureKind};

/// What a shell exits with if it cannot start a program.
const NOT_STARTED: [i32; 2] = [126, 127];
/// Or with this and the number of the signal that ended one.
const SIGNALLED: i32 = 128;
/// The part of what it prints that is kept.
const LOG_BYTES: u64 = 1 << 14;

pub(super) struct Ended {
    status: Result<ExitStatus, OclocError>,
    /// What it printed, without the name of its folder.
    pub log: String,
}

/// Runs it with its log in `folder`.
pub(super) fn run_logged(
    command: &mut Command,
    folder: &Path,
    timeout: Duration,
) -> io::Result<Ended> {
    let log = File::create(folder.join("log"))?;
    let child = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
    let (status, mut printed) = (wait_within(child, timeout, MEMORY_MIB), Vec::new());
    _ = File::open(folder.join("log"))
        .and_then(|log| log.take(LOG_BYTES).read_to_end(&mut printed));
    let log = String::from_utf8_lossy(&printed).replace(&format!("{}/", folder.display()), "");
    Ok(Ended { status, log: log.trim().into() })
}

impl Ended {
    pub fn code(&self) -> Option<i32> {
        self.status.as_ref().ok()?.code()
    }

    /// A failure whose detail is a headline and then the log.
    pub fn blamed(&self, kind: FailureKind, headline: &str) -> CompileFailure {
        CompileFailure {
            kind,
            detail: format!("{headline}\n{}", self.log).trim().into(),
            suspect: 0,
        }
    }

    /// How it has failed, if it has. Messages call it `name`.
    pub fn failure(&self, name: &str) -> Result<Option<CompileFailure>, CheckError> {
        let failed = |kind, headline: String| Ok(Some(self.blamed(kind, &headline)));
        let status = match &self.status {
            Ok(status) => status,
            Err(OclocError::TimedOut(time)) => {
                return failed(
                    FailureKind::CompilerHang,
                    format!("{name} did not finish within {time:?}"),
                );
            }
            Err(OclocError::OutOfMemory(mib)) => {
                return failed(
                    FailureKind::CompilerHang,
                    format!("{name} took more than {mib} MiB of memory"),
                );
            }
            Err(error) => return Err(CheckError::Tool(error.to_string())),
        };
        let passed_on =
            status.code().map(|code| code - SIGNALLED).filter(|signal| (1..32).contains(signal));
        match (status.signal().or(passed_on), status.code()) {
            (Some(signal), _) if STOP_SIGNALS.contains(&signal) => {
                Err(CheckError::Tool(format!("{name} was stopped by signal {signal}")))
            }
            (Some(signal), _) => {
                let place = super::igc::crash_site(&self.log)
                    .map(|place| format!(" {place}"))
                    .unwrap_or_default();
                failed(FailureKind::CompilerCrash, format!("signal {signal}{place}"))
            }
            (_, Some(code)) if NOT_STARTED.contains(&code) => {
                Err(CheckError::Tool(format!("{name} cannot be started: {}", self.log)))
            }
            _ if !status.success() => {
                failed(FailureKind::Refused, format!("{name} fails ({status})"))
            }
            _ => Ok(None),
        }
    }
}
