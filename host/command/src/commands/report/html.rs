//! The report as one web page, with no script and nothing to fetch.

use std::fmt::{self, Display, Formatter};

use differential_tests::campaign::{Entry, PassTally, Record};
use html_escape::encode_text as escape;
use indicatif::HumanCount;

use super::diff::SideBySide;
use super::summary::{Summary, percent, remark};
use crate::{files, page};

/// The pairs of listings that a finding's folder may hold, with their titles.
const PAIRS: [[(&str, &str); 2]; 3] = [
    [("before.ll", "before the pass"), ("after.ll", "after it")],
    [("before.txt", "before the pass"), ("after.txt", "after it")],
    [("cured.asm", "right, with the first switch that helps"), ("wrong.asm", "wrong")],
];

/// The files that are shown whole.
const FILES: [&str; 4] = ["program.cl", "program.gir", "program.sim", "report.md"];

/// The files of a finding that a report reads.
pub fn shown_files() -> impl Iterator<Item = &'static str> {
    PAIRS.into_iter().flatten().map(|(name, _)| name).chain(FILES).chain(["finding.json"])
}

pub struct Page<'a> {
    pub summary: &'a Summary,
    pub records: &'a [&'a Record],
    pub gaps: &'a [String],
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let tally = &self.summary.tally;
        let title = format!(
            "genlab: {} distinct finding(s) in {} programs",
            tally.findings.len(),
            HumanCount(tally.programs)
        );
        page::open(f, &title, include_str!("page.css"))?;
        writeln!(f, "<p>{}", self.summary.totals().join("<br>"))?;
        self.gaps
            .iter()
            .try_for_each(|gap| writeln!(f, "<p class=bad>Incomplete: {}", escape(gap)))?;
        self.passes(f)?;
        let bugs = tally.bugs();
        for (number, pass) in tally.passes.iter().enumerate().filter(|(_, pass)| pass.failed > 0) {
            writeln!(f, "<h2 id=pass{number}>Findings in {}</h2>", escape(&pass.name))?;
            for bug in bugs.iter().filter(|bug| tally.findings[bug[0]].pass == pass.name) {
                finding(f, &tally.findings[bug[0]])?;
                if let others @ [_, ..] = &bug[1..] {
                    writeln!(
                        f,
                        "<details><summary>{} more that look like this bug</summary>",
                        others.len()
                    )?;
                    others.iter().try_for_each(|&other| finding(f, &tally.findings[other]))?;
                    writeln!(f, "</details>")?;
                }
            }
        }
        self.exercised(f)?;
        self.campaigns(f)
    }
}

impl Page<'_> {
    fn passes(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "<h2>Passes</h2>\n<div class=scroll><table>")?;
        writeln!(f, "<tr><th>pass<th>checked<th>changed<th><th>failed")?;
        for (number, PassTally { name, checked, changed, failed }) in
            self.summary.tally.passes.iter().enumerate()
        {
            write!(
                f,
                "<tr><td>{}<td>{}<td>{}",
                escape(name),
                HumanCount(*checked),
                HumanCount(*changed)
            )?;
            write!(f, "<td>{}", meter(*changed, *checked))?;
            match failed {
                0 => writeln!(f, "<td>0")?,
                _ => {
                    writeln!(f, "<td class=bad><a href=#pass{number}>{}</a>", HumanCount(*failed))?
                }
            }
        }
        writeln!(f, "</table></div>")
    }

    fn exercised(&self, f: &mut Formatter) -> fmt::Result {
        let tally = &self.summary.tally;
        writeln!(f, "<h2>What was exercised</h2>\n<p>The number of programs with each feature.")?;
        for (topic, features) in &tally.exercised {
            writeln!(f, "<h3>{}</h3>\n<div class=features>", escape(topic))?;
            for (feature, &programs) in features {
                let (count, meter) = (HumanCount(programs), meter(programs, tally.programs));
                writeln!(
                    f,
                    "<div><span>{}</span><span>{count}</span>{meter}</div>",
                    escape(feature)
                )?;
            }
            writeln!(f, "</div>")?;
        }
        Ok(())
    }

    fn campaigns(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "<h2>Campaigns</h2>\n<div class=scroll><table>")?;
        writeln!(
            f,
            "<tr><th>settings<th>device<th>shard<th>from seed<th>up to<th>programs<th>seconds"
        )?;
        for Record { settings, isa, shard, first_seed, next_seed, seconds, tally, .. } in
            self.records
        {
            write!(
                f,
                "<tr><td><code>{}</code><td>{}<td>{shard}<td>{first_seed}<td>{next_seed}",
                escape(settings),
                isa.device()
            )?;
            writeln!(f, "<td>{}<td>{seconds:.0}", HumanCount(tally.programs))?;
        }
        writeln!(f, "</table></div>")
    }
}

fn meter(part: u64, whole: u64) -> String {
    let share = percent(part, whole);
    format!("<meter max=100 value={share:.1} title={share:.0}%></meter>")
}

fn finding(f: &mut Formatter, entry: &Entry) -> fmt::Result {
    let read = |name: &str| files::read_text(&entry.folder.join(name)).ok();
    writeln!(f, "<article><h3>{}</h3>\n<p>{}", escape(&entry.signature), escape(&entry.summary))?;
    let seeds: Vec<_> = entry.seeds.iter().map(u64::to_string).collect();
    let more = if entry.programs > seeds.len() as u64 { ", …" } else { "" };
    write!(
        f,
        "<p><small>{} program(s): seed {}{more}. ",
        HumanCount(entry.programs),
        seeds.join(", ")
    )?;
    let folder = entry.folder.to_string_lossy();
    writeln!(
        f,
        "The first is in <code>{}</code>, with {} IR instructions.</small></p>",
        escape(&folder),
        entry.instructions
    )?;
    if let Some(remark) = remark(entry) {
        writeln!(f, "<p class=bad>{remark}</p>")?;
    }
    for (name, text) in FILES.into_iter().filter_map(|name| Some((name, read(name)?))) {
        writeln!(f, "<details><summary>{name}</summary><pre>{}</pre></details>", escape(&text))?;
    }
    for [(left, left_title), (right, right_title)] in PAIRS {
        if let Some((left, right)) = read(left).zip(read(right)) {
            // An unreduced finding's would bury the rest of the page.
            let open = if right.lines().count() <= 120 { " open" } else { "" };
            let diff = SideBySide([(left_title, &left), (right_title, &right)]);
            writeln!(f, "<details{open}><summary>side by side</summary>{diff}</details>")?;
        }
    }
    writeln!(f, "</article>")
}
