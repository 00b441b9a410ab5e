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
        if watched >= limits.time && watched.saturating_sub(time_queued(&child)) >= limits.time {
            break OclocError::TimedOut(limits.time);
        }
        if watched >= next_weighing {
            if resident_mib(&child) > limits.memory_mib {
                break OclocError::OutOfMemory(limits.memory_mib);
            }
            next_weighing = watched + WEIGHING_INTERVAL;
        }
        std::thread::sleep(POLL_INTERVAL);
        watched += std::mem::replace(&mut last_look, Instant::now()).elapsed().min(LONGEST_GAP);
    };
    child.kill()?;
    child.wait()?;
    Err(excess)
}

/// How long a process has waited for a core, where the kernel keeps count.
fn time_queued(child: &Child) -> Duration {
    let nanoseconds = fact(child, "schedstat").split(' ').nth(1).and_then(|n| n.parse().ok());
    Duration::from_nanos(nanoseconds.unwrap_or(0))
}

fn resident_mib(child: &Child) -> u64 {
    let status = fact(child, "status");
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
    words.nth(1).and_then(|kib| kib.parse().ok()).unwrap_or(0) >> 10
}

fn fact(child: &Child, file: &str) -> String {
    fs::read_to_string(format!("/proc/{}/{file}", child.id())).unwrap_or_default()
}
