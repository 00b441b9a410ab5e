//! `genlab compare`: two runs of `measure`, as Mesa's shader-db reports them.

use std::fmt::{self, Display, Formatter};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::measure::{FORMAT_VERSION, Measured, Measurements};
use crate::failure::{Blame, Failure, Result};
use crate::files;

#[derive(clap::Args)]
pub struct Arguments {
    /// What `genlab measure` wrote before a change
    before: PathBuf,
    /// What it wrote after it
    after: PathBuf,
    /// Print the comparison as JSON
    #[arg(long)]
    json: bool,
}

type Figure = (&'static str, fn(&Measured) -> u64);

/// Each by its key in the files. Less is better.
const FIGURES: [Figure; 4] = [
    ("code_instructions", |it| it.code_instructions),
    ("instructions", |it| it.instructions),
    ("spill_bytes", |it| it.spill_bytes),
    ("cycles", |it| it.cycles),
];

/// Scripts read this, so a key is never renamed or removed.
#[derive(Serialize)]
struct Comparison<'a> {
    version: u32,
    /// How many kernels both runs have measured.
    shared: usize,
    figures: Vec<Totals<'a>>,
    lost: Vec<&'a str>,
    gained: Vec<&'a str>,
}

#[derive(Serialize)]
struct Totals<'a> {
    figure: &'static str,
    before: u128,
    after: u128,
    /// Of after to before, over the kernels that have some of it on both sides.
    geometric_mean: Option<f64>,
    /// The greatest change first.
    helped: Vec<Change<'a>>,
    hurt: Vec<Change<'a>>,
}

#[derive(Clone, Copy, Serialize)]
struct Change<'a> {
    kernel: &'a str,
    before: u64,
    after: u64,
}

pub fn execute(arguments: &Arguments) -> Result {
    let (before, after) = (read(&arguments.before)?, read(&arguments.after)?);
    let comparison = Comparison::of(&before, &after);
    if comparison.shared == 0 {
        return Err(Failure::input(
            "the two have no kernel in common; `measure` names each by its path",
        ));
    }
    files::print(|out| match arguments.json {
        true => writeln!(out, "{:#}", serde_json::json!(comparison)),
        false => write!(out, "{comparison}"),
    })?;
    match comparison.lost.len() {
        0 => Ok(()),
        count => Err(Failure::finding(format_args!("{count} kernel(s) were lost"))),
    }
}

fn read(path: &Path) -> Result<Measurements> {
    let json: serde_json::Value = serde_json::from_str(&files::read_text(path)?).in_file(path)?;
    match &json["version"] {
        version if *version == FORMAT_VERSION => serde_json::from_value(json).in_file(path),
        other => {
            Err(format!("the format is version {other}, and this genlab reads {FORMAT_VERSION}"))
                .in_file(path)
        }
    }
}

impl Change<'_> {
    fn ratio(&self) -> f64 {
        self.after as f64 / self.before as f64
    }
}

impl<'a> Comparison<'a> {
    fn of(before: &'a Measurements, after: &'a Measurements) -> Self {
        let shared = before
            .kernels
            .iter()
            .filter_map(|(name, old)| Some((name, old, after.kernels.get(name)?)));
        let totals = |(figure, of): Figure| {
            let change = |(kernel, old, new): (&'a String, _, _)| Change {
                kernel,
                before: of(old),
                after: of(new),
            };
            let mut changes: Vec<_> = shared.clone().map(change).collect();
            changes.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
            let logarithms = changes.iter().map(|it| it.ratio().ln()).filter(|it| it.is_finite());
            let mean = logarithms.clone().sum::<f64>() / logarithms.count() as f64;
            Totals {
                figure,
                before: changes.iter().map(|it| u128::from(it.before)).sum(),
                after: changes.iter().map(|it| u128::from(it.after)).sum(),
                geometric_mean: mean.is_finite().then(|| mean.exp()),
                helped: changes.iter().filter(|it| it.after < it.before).copied().collect(),
                hurt: changes.iter().rev().filter(|it| it.after > it.before).copied().collect(),
            }
        };
        let only_in = |one: &'a Measurements, other: &Measurements| {
            one.kernels
                .keys()
                .filter(|&name| !other.kernels.contains_key(name))
                .map(|it| &**it)
                .collect()
        };
        Self {
            version: FORMAT_VERSION,
            shared: shared.clone().count(),
            figures: FIGURES.map(totals).into(),
            lost: only_in(before, after),
            gained: only_in(after, before),
        }
    }
}

/// Nothing is a share of zero.
fn percent(ratio: f64) -> String {
    if ratio.is_finite() { format!("{:+.2}%", 100.0 * (ratio - 1.0)) } else { "-".into() }
}

impl Display for Comparison<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for Totals { figure, helped, hurt, .. } in &self.figures {
            for (word, changes) in [("helped", helped), ("HURT", hurt)] {
                for change @ Change { kernel, before, after } in changes {
                    writeln!(
                        f,
                        "{figure} {word}: {kernel}: {before} -> {after} ({})",
                        percent(change.ratio())
                    )?;
                }
            }
        }
        self.lost.iter().try_for_each(|kernel| writeln!(f, "LOST: {kernel}"))?;
        self.gained.iter().try_for_each(|kernel| writeln!(f, "gained: {kernel}"))?;
        let title = format!("{} kernels", self.shared);
        writeln!(
            f,
            "\n{title:<18}{:>14}{:>14}{:>10}{:>10}{:>8}{:>6}",
            "before", "after", "total", "mean", "helped", "hurt"
        )?;
        for Totals { figure, before, after, geometric_mean, helped, hurt } in &self.figures {
            let [total, mean] =
                [*after as f64 / *before as f64, geometric_mean.unwrap_or(f64::NAN)].map(percent);
            writeln!(
                f,
                "{figure:<18}{before:>14}{after:>14}{total:>10}{mean:>10}{:>8}{:>6}",
                helped.len(),
                hurt.len()
            )?;
        }
        Ok(())
    }
}
