//! Reports as SARIF 2.1.0, which code scanning and editors read.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::report::{Kind, Location, Report};
use crate::reports::Reports;

/// What cannot stand as it is in the path of a URI.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

impl Reports {
    /// A log of one run.
    pub fn to_sarif(&self) -> Value {
        let kinds =
            Kind::ALL.into_iter().filter(|&kind| self.faults.iter().any(|it| it.kind == kind));
        let rules: Vec<_> = kinds.map(|kind| json!({ "id": kind.name() })).collect();
        let notes = self.unchecked.iter().map(ToString::to_string);
        let notes = notes.chain(self.suppressed.iter().map(ToString::to_string));
        let notes: Vec<_> =
            notes.map(|text| json!({ "level": "note", "message": { "text": text } })).collect();
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": { "name": "genlab", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
                "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notes }],
                "columnKind": "unicodeCodePoints",
                "results": self.faults.iter().map(result).collect::<Vec<_>>(),
            }],
        })
    }
}

fn result(report: &Report) -> Value {
    let mut own = json!({ "logicalLocations": [{ "name": report.kernel, "kind": "function" }] });
    report.actor.location.iter().for_each(|location| own["physicalLocation"] = physical(location));
    let related = report.marks().into_iter().skip(usize::from(report.actor.location.is_some()));
    let related = (1..).zip(related).map(|(id, (location, _, label)): (u32, _)| {
        json!({ "id": id, "physicalLocation": physical(location), "message": { "text": label } })
    });
    let lines = [report.message.clone()].into_iter().chain(report.notes()).chain(report.helps());
    // Braces and brackets would be taken for placeholders and links.
    let text = lines.collect::<Vec<_>>().join("\n").replace('{', "{{").replace('}', "}}");
    json!({
        "ruleId": report.kind.name(),
        "level": "error",
        "message": { "text": text.replace('[', "\\[").replace(']', "\\]") },
        "locations": [own],
        "relatedLocations": related.collect::<Vec<_>>(),
        "occurrenceCount": report.count,
        "properties": { "suspect": report.suspect, "reduce": report.reduce, "suppression": report.suppression },
    })
}

fn physical(Location { file, line, column, source }: &Location) -> Value {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let mut region = json!({ "startLine": line });
    if let Some(text) = source {
        region["snippet"] = json!({ "text": text });
        let before = column.and_then(|column| text.get(..column as usize - 1));
        before.into_iter().for_each(|it| region["startColumn"] = json!(it.chars().count() + 1));
    }
    json!({ "artifactLocation": { "uri": format!("{scheme}{}", utf8_percent_encode(file, ESCAPED)) }, "region": region })
}
