//! Two listings side by side, as an HTML table.

use std::fmt::{self, Display, Formatter};

use html_escape::encode_text as escape;
use similar::{Algorithm, DiffTag};

/// Unchanged lines that are shown on either side of a change.
const CONTEXT: usize = 6;

/// Each side's title and text.
pub struct SideBySide<'a>(pub [(&'a str, &'a str); 2]);

/// A line with its indentation, and without the padding between columns, for which there is no room.
fn squeezed(line: &str) -> String {
    let indentation = &line[..line.len() - line.trim_start().len()];
    indentation.to_owned() + &line.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Display for SideBySide<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let [left, right] = self.0.map(|(_, text)| text.lines().map(squeezed).collect::<Vec<_>>());
        let [left_title, right_title] = self.0.map(|(title, _)| escape(title));
        write!(f, "<table class=diff><col class=number><col><col class=number><col>")?;
        writeln!(f, "<tr><th colspan=2>{left_title}<th colspan=2>{right_title}")?;
        let changes = similar::capture_diff_slices(Algorithm::Patience, &left, &right);
        let groups = similar::group_diff_ops(changes, CONTEXT);
        if groups.is_empty() {
            writeln!(f, "<tr><td colspan=4 class=gap>no difference")?;
        }
        for (position, group) in groups.iter().enumerate() {
            if position > 0 {
                writeln!(f, "<tr><td colspan=4 class=gap>⋯")?;
            }
            for (tag, mut old, mut new) in group.iter().map(|change| change.as_tag_tuple()) {
                for _ in 0..old.len().max(new.len()) {
                    write!(f, "<tr>")?;
                    for (line, lines, class) in
                        [(old.next(), &left, "old"), (new.next(), &right, "new")]
                    {
                        let class = if tag == DiffTag::Equal { "same" } else { class };
                        match line {
                            Some(n) => {
                                write!(f, "<td>{}<td class={class}>{}", n + 1, escape(&lines[n]))?
                            }
                            None => write!(f, "<td><td>")?,
                        }
                    }
                }
            }
        }
        writeln!(f, "</table>")
    }
}
