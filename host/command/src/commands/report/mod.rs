//! `genlab report`.

mod diff;
mod html;
mod junit;
mod summary;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use differential_tests::campaign::Record;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;
use crate::options::KnownOption;
use crate::outputs::Outputs;
pub use summary::Summary;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders that `genlab check --out` has written
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write it as JUnit XML, with a test for each pass
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write it as one web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    known: KnownOption,
}

pub fn execute(arguments: &Arguments) -> Result {
    let outputs = Outputs::new(arguments.junit.iter().chain(&arguments.html))?;
    let records = read(&arguments.folders, &outputs)?;
    outputs.spare(&arguments.known.files)?;
    let mut summary = Summary { known: arguments.known.read()?, ..Summary::default() };
    records.iter().for_each(|(path, record)| summary.add(path.parent().unwrap_or(path), record));
    let gaps = gaps(&records);
    gaps.iter().for_each(|gap| diagnose(format_args!("warning: {gap}")));

    if let Some(path) = &arguments.junit {
        files::write(path, junit::Suite(&summary).to_string().as_bytes())?;
    }
    if let Some(path) = &arguments.html {
        let records: Vec<_> = records.iter().map(|(_, record)| record).collect();
        let page = html::Page { summary: &summary, records: &records, gaps: &gaps };
        files::write(path, page.to_string().as_bytes())?;
    }
    summary.print(arguments.json)?;
    summary.verdict()
}

/// Without the records that only repeat part of another, so that no program counts twice.
fn read(folders: &[PathBuf], outputs: &Outputs) -> Result<Vec<(PathBuf, Record)>> {
    let mut records: Vec<(PathBuf, Record)> = Vec::new();
    for folder in folders {
        let found = Record::read_all(folder).map_err(Failure::input)?;
        if found.is_empty() {
            return Err("there is no campaign here; `genlab check --out DIR` makes one")
                .in_file(folder);
        }
        for (path, record) in found {
            outputs.spare([&path])?;
            for entry in &record.tally.findings {
                outputs
                    .spare(html::shown_files().map(|name| folder.join(&entry.folder).join(name)))?;
            }
            if records.iter().any(|(_, known)| supersedes(known, &record, &path)) {
                continue;
            }
            records.retain(|(path, known)| !supersedes(&record, known, path));
            if let Some((other, _)) = records.iter().find(|(_, known)| known.overlaps(&record)) {
                return Err(format!("it has some of the same seeds as {}", other.display()))
                    .in_file(&path);
            }
            records.push((path, record));
        }
    }
    Ok(records)
}

/// Whether `record` has all the seeds of `other`. Under another build, those were other results.
fn supersedes(record: &Record, other: &Record, its_path: &Path) -> bool {
    let covers = record.covers(other);
    if covers && record.build != other.build {
        let path = its_path.display();
        diagnose(format_args!(
            "warning: {path} is left out, since another build ran the same seeds"
        ));
    }
    covers
}

/// What keeps the report from being that of whole campaigns.
fn gaps(records: &[(PathBuf, Record)]) -> Vec<String> {
    let mut gaps = Vec::new();
    for (position, (path, record)) in records.iter().enumerate() {
        if let Some(end) = record.end_seed.filter(|_| !record.is_finished()) {
            gaps.push(format!("{} has reached seed {} of {end}", path.display(), record.next_seed));
        }
        let is_sibling = |(_, other): &&(_, Record)| {
            other.is_comparable_to(record)
                && (other.first_seed, other.shard.count())
                    == (record.first_seed, record.shard.count())
        };
        let (present, count) = (records.iter().filter(is_sibling).count(), record.shard.count());
        if (present as u64) < count && !records[..position].iter().any(|other| is_sibling(&other)) {
            gaps.push(format!("only {present} of {count} shards are here"));
        }
    }
    // The records of Intel's compiler name it too, so only like is compared with like.
    for settings in records.iter().map(|(_, record)| &record.settings).collect::<BTreeSet<_>>() {
        let alike = records.iter().filter(|(_, record)| record.settings == *settings);
        let builds: BTreeSet<_> = alike.flat_map(|(_, record)| record.all_builds()).collect();
        if builds.len() > 1 {
            let builds = Vec::from_iter(builds).join("; ");
            gaps.push(format!("`{settings}` was run by different builds: {builds}"));
        }
    }
    gaps
}
