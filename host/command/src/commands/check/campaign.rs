//! `check` on generated programs: progress, signals and resumption.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{env, io};

use differential_tests::campaign::{Ledger, Progress, Record, Runner};
use differential_tests::compilers::Checker;
use gen_isa::Isa;
use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::{Arguments, stopped};
use crate::commands::report::Summary;
use crate::failure::{Blame, Failure, Result, diagnose};
use crate::progress;

const DEFAULT_TIME: Duration = Duration::from_secs(10);
const TICKS: u64 = 1000;

pub fn run(arguments: &Arguments, checker: &Checker, mut record: Record) -> Result {
    let time = arguments.time.or(arguments.count.is_none().then_some(DEFAULT_TIME));
    let ledger = match &arguments.out {
        None => Ledger::new(Some(arguments.folder()), record),
        Some(folder) => {
            record.set_build(build(checker, record.isa)?);
            Ledger::open(folder, record, time, arguments.mix_builds).map_err(Failure::input)?
        }
    };
    if let counted @ 1.. = ledger.record.tally.programs {
        diagnose(format_args!(
            "resuming in {}, after {counted} programs",
            arguments.folder().display()
        ));
    }
    if let [earlier @ .., _] = &ledger.record.builds[..] {
        earlier.iter().for_each(|build| {
            diagnose(format_args!("warning: a part of it was run by another build, {build}"))
        });
    }
    let signal = catch_signals(&checker.interrupt).map_err(Failure::input)?;
    let mut runner = Runner::new(checker, ledger);

    let show = |bar: &ProgressBar, step: Progress| match step {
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
        Progress::Found(_) => {}
    };
    progress::bar(TICKS, |bar| runner.run(time, |step| show(bar, step))).map_err(stopped)?;

    let record = runner.ledger.record;
    let mut summary = Summary { known: record.known.clone(), ..Summary::default() };
    summary.add(arguments.folder(), &record);
    summary.print(arguments.json)?;
    if let signal @ 1.. = signal.load(Ordering::Relaxed) {
        diagnose(match arguments.out {
            Some(_) => "interrupted; the same command resumes".into(),
            None => {
                format!("interrupted; `--seed {}` goes on from here", record.next_seed)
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

/// Changes when genlab is rebuilt, the compiler upgraded or a mutated kernel edited, and not when one
/// is copied.
fn build(Checker { compiler, steering, .. }: &Checker, isa: Isa) -> Result<String> {
    let program = env::current_exe().map_err(Failure::input)?;
    let own = genlab_files::fingerprint(&program).in_file(&program)?;
    let compiler =
        compiler.fingerprint(isa).map(|other| format!(" with {other}")).unwrap_or_default();
    let originals =
        steering.digest().map(|digest| format!(", mutating {digest}")).unwrap_or_default();
    Ok(format!("genlab {} (build {own:016x}){compiler}{originals}", env!("CARGO_PKG_VERSION")))
}
