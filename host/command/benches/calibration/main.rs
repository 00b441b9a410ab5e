//! Prints the rates that the cycle model reaches, and how far each is from a published measurement.
//!
//! `cargo bench --bench calibration` needs `ocloc`. It fails if a figure is out of tolerance.

mod suite;

use std::process::ExitCode;

use rayon::prelude::*;

use suite::{Result, TESTS, Test, WIDTHS};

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
    print!("{:<18}", "vector width");
    WIDTHS.iter().for_each(|width| print!("{width:>16}"));
    println!("{:>11}", "tolerance");
    let mut misses = 0;
    for test in &TESTS {
        print!("{:<18}", test.name);
        for (rate, measured) in rates(test)?.into_iter().zip(test.measured) {
            let error = rate / measured - 1.0;
            misses += u32::from(error.abs() > test.tolerance());
            print!("{:>16}", format!("{rate:.1} ({:+.1}%)", 100.0 * error));
        }
        println!("{:>10.0}%", 100.0 * test.tolerance());
    }
    println!("\nIn brackets, the distance from clpeak on a UHD Graphics 630 at 1200 MHz.");
    if misses == 0 { Ok(()) } else { Err(format!("{misses} figures are out of tolerance").into()) }
}

fn rates(test: &Test) -> Result<Vec<f64>> {
    let zebin = test.compile()?;
    WIDTHS.par_iter().map(|&width| test.simulate(&zebin, width)).collect()
}
