//! A kernel's code, with the instructions marked that have a part in its failure.

use std::collections::BTreeMap;
use std::fmt::Write;

use gen_isa::{Code, Label};
use genlab_compiler::Spot;

use crate::oracle::{Failure, Parting, Slice};

/// A loop gives many, and the last are the nearest to the failure.
const SHOWN_VALUES: usize = 4;

pub(super) const LEGEND: &str = "\
`!!` is a suspect, with the reason after it. `>` is on the way of the wrong value, with what it gave there. \
`?` has a say in an address or in the work-item's path. The number is the instruction's position.";

/// The code with its marks, and the lines of the suspects alone.
pub(super) fn marked(code: &Code, failure: &Failure, slice: &Slice) -> [String; 2] {
    let mut reasons = BTreeMap::<Label, Vec<String>>::new();
    let mut accuse = |label, reason: &str| reasons.entry(label).or_default().push(reason.into());
    for (label, reason) in &failure.evidence.named {
        accuse(*label, reason);
    }
    let has_say = |label| slice.data.contains_key(&label) || slice.steering.contains(&label);
    let crosstalk = failure.evidence.crosstalk.iter();
    let crosstalk = crosstalk.filter(|one| has_say(one.reader.label) || slice.data.is_empty());
    for one in crosstalk.take(1) {
        let [writer, reader] = [&one.writer, &one.reader].map(|site| site.label);
        accuse(writer, &format!("{}, and instruction {} reads it", one.kind, reader.0));
        accuse(
            reader,
            &format!("reads what instruction {} changed while the lane waited", writer.0),
        );
    }
    slice.unwritten.iter().for_each(|&label| accuse(label, "reads what nothing wrote"));
    for (spot, reason) in slice.parting.iter().flat_map(Parting::marks) {
        if let Spot::Code(label) = spot {
            accuse(label, &reason);
        }
    }

    let (mut whole, mut suspects, mut labels) = (String::new(), String::new(), (0..).map(Label));
    for line in code.to_string().lines() {
        let Some(label) = (!line.ends_with(':')).then(|| labels.next()).flatten() else {
            _ = writeln!(whole, "{line}");
            continue;
        };
        let mark = match () {
            () if reasons.contains_key(&label) => "!!",
            () if slice.data.contains_key(&label) => ">",
            () if slice.steering.contains(&label) => "?",
            () => "",
        };
        let given = slice.data.get(&label).and_then(|values| shown(values));
        let notes: Vec<_> =
            given.into_iter().chain(reasons.remove(&label).unwrap_or_default()).collect();
        let notes =
            if notes.is_empty() { String::new() } else { format!("  // {}", notes.join("; ")) };
        let line = format!("{mark:<2} {:>4} {}{notes}\n", label.0, line.trim_end());
        whole += &line;
        suspects.extend((mark == "!!").then_some(line));
    }
    [whole, suspects]
}

fn shown(values: &[u64]) -> Option<String> {
    let mut values = values.to_vec();
    values.dedup();
    let skipped = values.len().saturating_sub(SHOWN_VALUES);
    let last: Vec<_> = values[skipped..].iter().map(|value| format!("{value:#x}")).collect();
    let opening = if skipped > 0 { "..., " } else { "" };
    (!last.is_empty()).then(|| format!("= {opening}{}", last.join(", ")))
}
