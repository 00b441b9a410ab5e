//! The profile for a terminal.

use std::fmt::{self, Display, Write};

use indicatif::HumanCount;

use super::{Heading, Report, Row, stall_list};

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write(f, self)
    }
}

fn write(out: &mut impl Write, report: &Report) -> fmt::Result {
    writeln!(out, "{}\n", report.title())?;
    for (topic, line) in report.summary() {
        writeln!(out, "{topic:<17}{line}")?;
    }
    for (rank, (_, Heading { place, text }, cycles)) in report.hottest_lines().iter().enumerate() {
        let topic = if rank == 0 { "\nhottest lines    " } else { "                 " };
        writeln!(
            out,
            "{topic}{:>6}  {}",
            report.percent(cycles),
            format!("{place}  {text}").trim_end()
        )?;
    }

    let rows = report.sections.iter().flat_map(|section| &section.rows);
    let width = rows.map(|row| row.instruction.len()).max().unwrap_or(0);
    let mut line = |[share, cycles, executions, lanes, address, code, stalls]: [&str; 7]| {
        let counts = format!("{share:>6} {cycles:>13} {executions:>11} {lanes:>8} {address:>7}");
        writeln!(out, "{}", format!("{counts}  {code:<width$}  {stalls}").trim_end())
    };
    line([""; 7])?;
    line(["share", "cycles", "executions", "lanes", "address", "instruction", "stalls"])?;
    for section in &report.sections {
        if let Some(Heading { place, text }) = &section.heading {
            let (share, cycles) = (report.percent(&section.cycles), count(section.cycles.total()));
            line([""; 7])?;
            line([&share, &cycles, "", "", "", &format!("// {place}  {text}"), ""])?;
        }
        for Row { address, instruction, executions, lanes, cycles, .. } in &section.rows {
            let (share, total) = (report.percent(cycles), count(cycles.total()));
            let (executions, address) = (count(*executions), address.to_string());
            line([&share, &total, &executions, lanes, &address, instruction, &stall_list(cycles)])?;
        }
    }
    Ok(())
}

fn count(number: u64) -> String {
    HumanCount(number).to_string()
}
