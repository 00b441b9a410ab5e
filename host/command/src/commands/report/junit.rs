//! The report as JUnit XML: a test that passes for each sound pass, and one that fails for each finding.

use std::fmt::{self, Display, Formatter};

use super::summary::{Summary, remark};

pub struct Suite<'a>(pub &'a Summary);

/// XML has no spelling for most control characters.
fn escape(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    html_escape::encode_double_quoted_attribute(&text).into_owned()
}

impl Display for Suite<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Summary { tally, seconds, known, .. } = self.0;
        let sound = tally.passes.iter().filter(|pass| pass.failed == 0);
        let failures = tally.findings.iter().filter(|entry| !known.has(entry)).count();
        let unchecked = sound.clone().filter(|pass| pass.checked == 0).count();
        let skipped = unchecked + tally.findings.len() - failures;
        let tests = sound.clone().count() + tally.findings.len();
        let counts = format!(r#"name="genlab" tests="{tests}" failures="{failures}" errors="0""#);
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(f, "<testsuites {counts}>")?;
        writeln!(f, r#"  <testsuite {counts} skipped="{skipped}" time="{seconds:.1}">"#)?;
        for pass in sound {
            let name = escape(&pass.name);
            write!(f, r#"    <testcase classname="genlab.{name}" name="{name}">"#)?;
            match pass.checked {
                0 => write!(f, "<skipped/>")?,
                checked => write!(f, "<system-out>{checked} programs</system-out>")?,
            }
            writeln!(f, "</testcase>")?;
        }
        for entry in &tally.findings {
            let [pass, name, kind, summary] =
                [&entry.pass, &entry.signature, &entry.kind, &entry.summary]
                    .map(|text| escape(text));
            let (programs, folder) = (entry.programs, escape(&entry.folder.to_string_lossy()));
            writeln!(f, r#"    <testcase classname="genlab.{pass}" name="{name}">"#)?;
            if known.has(entry) {
                writeln!(f, "      <skipped message=\"known: {summary}\"/>\n    </testcase>")?;
                continue;
            }
            write!(f, r#"      <failure type="{kind}" message="{summary}">"#)?;
            let remark = remark(entry).map(|remark| format!(". {remark}")).unwrap_or_default();
            writeln!(
                f,
                "{programs} program(s); the first is in {folder}{remark}</failure>\n    </testcase>"
            )?;
        }
        writeln!(f, "  </testsuite>\n</testsuites>")
    }
}
