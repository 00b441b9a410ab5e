//! Signs of life during long work, on standard error if that is a terminal.

use std::fmt::Display;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// Work that is over sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// The bar that is on the screen.
fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ")
}

/// Says what is being done, and for how long, once that has taken a second. `work` prints no results.
pub fn spinner<T>(doing: impl Display, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_style(style("{spinner} {elapsed:>3} {wide_msg}"));
    show(&spinner.with_message(doing.to_string()), PATIENCE, work)
}

/// The same for work that can say how many of its steps are done.
pub fn bar<T>(steps: u64, work: impl FnOnce(&ProgressBar) -> T) -> T {
    let bar = ProgressBar::new(steps).with_style(style("{elapsed:>4} [{bar:30}] {wide_msg}"));
    show(&bar, Duration::ZERO, || work(&bar))
}

/// Takes the bar off the screen while a line is printed.
pub fn aside(print: impl FnOnce()) {
    match &*shown() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

fn show<T>(bar: &ProgressBar, mut wait: Duration, work: impl FnOnce() -> T) -> T {
    // Work that is a part of other work shows nothing of its own.
    if bar.is_hidden() || shown().is_some() {
        return work();
    }
    let (working, done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                shown().insert(bar.clone()).tick();
                wait = TICK;
            }
            shown().take();
            bar.finish_and_clear();
        });
        let _working = working;
        work()
    })
}
