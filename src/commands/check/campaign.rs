//! `check` on generated programs: progress, signals and resumption.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, fs, io};

use differential_tests::ledger::{Ledger, Progress, Target};
use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::{Arguments, stopped};
use crate::failure::{Failure, Result, diagnose};

const DEFAULT_TIME: Duration = Duration::from_secs(10);
const TICKS: u64 = 1000;

/// `tools` tells the outside tools that are installed from others. A signal sets `interrupt`.
pub fn run(
    arguments: &Arguments,
    target: &impl Target,
    settings: &[String],
    tools: &str,
    interrupt: Arc<AtomicBool>,
) -> Result {
    let time = arguments.time.or(arguments.count.is_none().then_some(DEFAULT_TIME));
    let mut record = arguments.record(settings);
    let mut ledger = match &arguments.out {
        None => Ledger::new(arguments.folder(), record),
        Some(folder) => {
            record.build = format!("{:016x}", build(tools));
            Ledger::open(folder, record, time).map_err(Failure::input)?
        }
    };
    if let counted @ 1.. = ledger.record().tally.programs {
        diagnose(format_args!(
            "resuming in {}, after {counted} programs",
            arguments.folder().display()
        ));
    }
    let signal = catch_signals(&interrupt).map_err(Failure::input)?;
    ledger.interrupt = interrupt;

    let style =
        ProgressStyle::with_template("{elapsed:>4} [{bar:30}] {msg}").map_err(Failure::input)?;
    let bar = ProgressBar::new(TICKS).with_style(style.progress_chars("=> "));
    let outcome = ledger.run(target, time, |progress| match progress {
        Progress::Counted(record) => {
            let seeds = record.next_seed.saturating_sub(record.first_seed) as f64;
            let by_count = arguments.count.map_or(0.0, |count| seeds / count as f64);
            let by_time = time.map_or(0.0, |time| record.seconds / time.as_secs_f64());
            bar.set_position((by_count.max(by_time) * TICKS as f64) as u64);
            bar.set_message(format!(
                "{} programs, {} findings",
                record.tally.programs,
                record.tally.findings.len()
            ));
        }
        Progress::Reducing(folder) => bar.set_message(format!("reducing {}", folder.display())),
        _ => {}
    });
    bar.finish_and_clear();
    outcome.map_err(stopped)?;

    let summary = arguments.summary(&ledger);
    summary.print(arguments.json)?;
    if let signal @ 1.. = signal.load(Ordering::Relaxed) {
        diagnose(match arguments.out {
            Some(_) => "interrupted; the same command resumes".into(),
            None => {
                format!("interrupted; `--seed {}` goes on from here", ledger.record().next_seed)
            }
        });
        low_level::emulate_default_handler(signal as i32).map_err(Failure::input)?;
    }
    summary.verdict()
}

/// The first signal ends the campaign in good order, and a second one at once. Gives its number.
fn catch_signals(interrupt: &Arc<AtomicBool>) -> io::Result<Arc<AtomicUsize>> {
    let number = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_default(signal, Arc::clone(interrupt))?;
        flag::register_usize(signal, Arc::clone(&number), signal as usize)?;
        flag::register(signal, Arc::clone(interrupt))?;
    }
    Ok(number)
}

/// Changes when genlab is rebuilt, or a tool upgraded.
fn build(tools: &str) -> u64 {
    let own = env::current_exe()
        .and_then(fs::metadata)
        .and_then(|file| Ok((file.len(), file.modified()?)));
    let mut hasher = DefaultHasher::new();
    (own.ok(), tools).hash(&mut hasher);
    hasher.finish()
}
