//! Prints the rates that the cycle model reaches, and how far each is from a published one.
//!
//! `cargo bench --bench calibration [-- WORD]` needs an `ocloc` for each device. A word chooses the
//! series that have it in their titles. It fails if a calibrated figure is out of tolerance.

mod figures;
mod work;

use std::process::ExitCode;

use rayon::prelude::*;

use figures::SERIES;
use work::Result;

fn main() -> ExitCode {
    report().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn report() -> Result<()> {
    let word = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let mut misses = 0;
    for series in SERIES.iter().filter(|series| series.title.contains(&word)) {
        println!("{:<36}{:>10}{:>10}{:>9}", series.title, "published", "model", "error");
        let rates = series.figures.par_iter().map(|(work, ..)| work.rate(series.device));
        let rates = rates.collect::<Result<Vec<_>>>()?;
        for (&(work, published, role), rate) in series.figures.iter().zip(rates) {
            let error = rate / published - 1.0;
            misses += u32::from(role.tolerance().is_some_and(|most| error.abs() > most));
            let note = if role.tolerance().is_some() { "" } else { "  held out" };
            println!("  {work:<34}{published:>10.1}{rate:>10.1}{:>+8.1}%{note}", 100.0 * error);
        }
    }
    if misses == 0 { Ok(()) } else { Err(format!("{misses} figures are out of tolerance").into()) }
}
