//! The profile as one web page, with no script and nothing to fetch.

use std::fmt::{self, Display, Formatter};

use gen_sim::Cycles;
use html_escape::encode_text as escape;
use indicatif::HumanCount;

use super::pictures::{self, class};
use crate::page;
use genlab_report::profile::{Heading, Report, Row, name, stall_list, states};

pub struct Page<'a>(pub &'a Report<'a>);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let report = self.0;
        page::open(f, &report.title(), include_str!("page.css"))?;
        writeln!(f, "<dl>")?;
        for (topic, line) in report.summary() {
            writeln!(f, "<dt>{topic}<dd>{}", escape(&line))?;
        }
        writeln!(f, "</dl>\n<h2>Threads over time</h2>\n<p class=legend>")?;
        for (state, _) in states(&report.total) {
            writeln!(f, "<span><i class={}></i>{}</span>", class(state), name(state))?;
        }
        writeln!(f, "<figure><figcaption>How many threads were doing what</figcaption>")?;
        pictures::totals(f, report)?;
        let (drawn, eus) = (pictures::drawn_eus(report.device).len(), report.device.eus());
        write!(f, "</figure>\n<figure><figcaption>What each hardware thread did most")?;
        if drawn < eus as usize {
            write!(f, ", on {drawn} of {eus} EUs")?;
        }
        writeln!(f, "</figcaption>")?;
        pictures::threads(f, report)?;
        writeln!(f, "</figure>")?;
        self.hottest_lines(f)?;
        self.listing(f)
    }
}

impl Page<'_> {
    fn hottest_lines(&self, f: &mut Formatter) -> fmt::Result {
        let lines = self.0.hottest_lines();
        let Some((_, _, hottest)) = lines.first() else { return Ok(()) };
        writeln!(f, "<h2>Hottest lines</h2>\n<div class=scroll><table>")?;
        for (section, Heading { place, text }, cycles) in &lines {
            write!(f, "<tr>")?;
            self.cost(f, cycles, hottest.total())?;
            let (place, text) = (escape(place), escape(text));
            writeln!(f, "<td class=code><a href=#s{section}>{place}</a>  {text}")?;
        }
        writeln!(f, "</table></div>")
    }

    fn listing(&self, f: &mut Formatter) -> fmt::Result {
        let sections = &self.0.sections;
        let rows = sections.iter().flat_map(|section| &section.rows);
        let hottest_row = rows.map(|row| row.cycles.total()).max().unwrap_or(0);
        writeln!(f, "<h2>Instructions</h2>\n<div class=scroll><table>")?;
        write!(f, "<tr><th><th>share<th>cycles<th>executions<th>lanes<th>address")?;
        writeln!(f, "<th class=words>instruction<th class=words>stalls")?;
        for (index, section) in sections.iter().enumerate() {
            if let Some(Heading { place, text }) = &section.heading {
                let share = self.0.percent(&section.cycles);
                let cycles = HumanCount(section.cycles.total());
                write!(
                    f,
                    "<tr class=source id=s{index}><td><td>{share}<td>{cycles}<td colspan=3>"
                )?;
                writeln!(f, "{}<td class=code colspan=2>{}", escape(place), escape(text))?;
            }
            for Row { address, instruction, message, executions, lanes, cycles } in &section.rows {
                write!(f, "<tr{}>", if *executions == 0 { " class=unused" } else { "" })?;
                self.cost(f, cycles, hottest_row)?;
                write!(f, "<td>{}<td>{lanes}<td>{address}", HumanCount(*executions))?;
                write!(f, "<td class=code>{}", escape(instruction))?;
                if let Some(message) = message {
                    write!(f, "<small>{}</small>", escape(message))?;
                }
                writeln!(f, "<td class=words>{}", stall_list(cycles))?;
            }
        }
        writeln!(f, "</table></div>")
    }

    /// Three cells: a bar that is full at `longest`, the share, and the count.
    fn cost(&self, f: &mut Formatter, cycles: &Cycles, longest: u64) -> fmt::Result {
        write!(f, "<td><div class=bar>")?;
        for (state, part) in states(cycles).filter(|&(_, part)| part > 0) {
            let width = 100.0 * part as f64 / longest as f64;
            write!(f, "<i class={} style=width:{width:.1}%></i>", class(state))?;
        }
        write!(f, "</div><td>{}<td>{}", self.0.percent(cycles), HumanCount(cycles.total()))
    }
}
