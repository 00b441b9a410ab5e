//! Waits for the tool, and ends it if it runs away.

use std::fs;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use super::output::OclocError;

const POLL_INTERVAL: Duration = Duration::from_millis(2);
const LONGEST_GAP: Duration = Duration::from_secs(1);
const WEIGHING_INTERVAL: Duration = Duration::from_millis(100);

/// What one call may take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    pub time: Duration,
    pub memory_mib: u64,
}

/// Time in which the tool was ready to run and had no core does not count, so that a busy machine is
/// not taken for a hang. Nor does a long gap between looks, in which we were suspended.
pub(super) fn wait(mut child: Child, limits: Limits) -> Result<ExitStatus, OclocError> {
    let (mut watched, mut last_look) = (Duration::ZERO, Instant::now());
    let mut next_weighing = WEIGHING_INTERVAL;
    let excess = loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let queued = || family(&child).into_iter().map(time_queued).max().unwrap_or_default();
        if watched >= limits.time && watched.saturating_sub(queued()) >= limits.time {
            break OclocError::TimedOut(limits.time);
        }
        if watched >= next_weighing {
            if family(&child).into_iter().map(resident_mib).sum::<u64>() > limits.memory_mib {
                break OclocError::OutOfMemory(limits.memory_mib);
            }
            next_weighing = watched + WEIGHING_INTERVAL;
        }
        std::thread::sleep(POLL_INTERVAL);
        watched += std::mem::replace(&mut last_look, Instant::now()).elapsed().min(LONGEST_GAP);
    };
    family(&child).into_iter().for_each(kill);
    child.kill()?;
    child.wait()?;
    Err(excess)
}

/// The same for any other compiler.
///
/// # Errors
/// [`OclocError::TimedOut`] or [`OclocError::OutOfMemory`] once it has been ended, or else that of waiting.
pub fn wait_within(
    child: Child,
    time: Duration,
    memory_mib: u64,
) -> Result<ExitStatus, OclocError> {
    wait(child, Limits { time, memory_mib })
}

/// A process and all that it has started, since a wrapper may stand before the tool. Only Linux tells.
fn family(child: &Child) -> Vec<u32> {
    let (mut family, mut next) = (vec![child.id()], 0);
    while let Some(&process) = family.get(next) {
        let children = fact(process, &format!("task/{process}/children"));
        family.extend(children.split_whitespace().filter_map(|id| id.parse::<u32>().ok()));
        next += 1;
    }
    family
}

/// How long a process has waited for a core, where the kernel keeps count.
fn time_queued(process: u32) -> Duration {
    let nanoseconds = fact(process, "schedstat").split(' ').nth(1).and_then(|n| n.parse().ok());
    Duration::from_nanos(nanoseconds.unwrap_or(0))
}

fn resident_mib(process: u32) -> u64 {
    let status = fact(process, "status");
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
    words.nth(1).and_then(|kib| kib.parse().ok()).unwrap_or(0) >> 10
}

fn fact(process: u32, file: &str) -> String {
    fs::read_to_string(format!("/proc/{process}/{file}")).unwrap_or_default()
}

#[cfg(target_os = "linux")]
fn kill(process: u32) {
    use nix::sys::signal::{Signal, kill};
    _ = kill(nix::unistd::Pid::from_raw(process.cast_signed()), Signal::SIGKILL);
}

#[cfg(not(target_os = "linux"))]
fn kill(_: u32) {}
