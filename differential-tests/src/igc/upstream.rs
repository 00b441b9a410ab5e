//! A finding as Markdown for the tracker of Intel's compiler.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use genlab_toolchain::POISONED_HEAP;

use super::finding::{Cure, Opinion};
use super::{Finding, Kind};

pub(super) struct Upstream<'a> {
    pub finding: &'a Finding,
    pub cures: &'a [Cure],
    pub opinions: &'a BTreeMap<String, Opinion>,
    pub code: &'a str,
}

/// Whose fault it is, as far as the evidence goes.
pub(super) fn verdict(kind: Kind, opinions: &BTreeMap<String, Opinion>) -> String {
    let peers = |holds: fn(&Opinion) -> bool| {
        let names = opinions.iter().filter(|(_, opinion)| holds(opinion));
        names.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" and ")
    };
    let (agreeing, differing) =
        (peers(|o| *o == Opinion::Agrees), peers(|o| matches!(o, Opinion::Differs(_))));
    match kind {
        Kind::CompilerCrash | Kind::CompilerHang => "the compiler's fault".into(),
        Kind::Refused => {
            "the compiler's fault, unless its message shows the program to be invalid".into()
        }
        Kind::IllegalCode => "the compiler's fault, unless the rule does not hold for Gen9".into(),
        Kind::Unsupported => {
            "a limit of the simulator, unless `iga64 -d` shows illegal code".into()
        }
        _ if !agreeing.is_empty() => format!(
            "the interpreter is borne out by {agreeing}, so the compiler or the simulator is at fault"
        ),
        _ if !differing.is_empty() => format!(
            "the interpreter is contradicted by {differing}, so suspect the program, its export or the interpreter"
        ),
        _ => "unconfirmed, since neither PoCL nor Oclgrind gave an opinion".into(),
    }
}

/// Text in a fence that is longer than any within it.
fn block(f: &mut Formatter, language: &str, text: &str) -> fmt::Result {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    writeln!(f, "{fence}{language}\n{}\n{fence}", text.trim_end())
}

impl Display for Upstream<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Finding { subject, switches, symptom, .. } = self.finding;
        let program = subject.exported();
        let title = match symptom.kind {
            Kind::WrongResult => "wrong results",
            Kind::Fault => "code that faults",
            Kind::Hang => "code that does not end",
            Kind::IllegalCode => "illegal code",
            Kind::Unsupported => "code that genlab cannot run",
            Kind::Refused => "a valid kernel is refused",
            Kind::CompilerCrash => "the compiler crashes",
            Kind::CompilerHang => "the compiler does not end",
        };
        writeln!(
            f,
            "# Gen9 (skl): {title}\n\nVerdict: {}.\n\n## Versions\n",
            verdict(symptom.kind, self.opinions)
        )?;
        for (part, version) in genlab_toolchain::versions() {
            writeln!(f, "- {part}: {version}")?;
        }
        writeln!(f, "- genlab: {}\n\n## Command\n", env!("CARGO_PKG_VERSION"))?;
        let command = switches.command(&program.build_options);
        block(f, "sh", &format!("GLIBC_TUNABLES={POISONED_HEAP} \\\n    {command}"))?;
        writeln!(f, "\nThe first variable only makes a use of freed memory crash at once.")?;

        if symptom.kind.has_code() {
            writeln!(f, "\n## Actual and expected\n")?;
            writeln!(
                f,
                "The code ran on genlab's simulator, not on a GPU. Expected values are its interpreter's.\n"
            )?;
        } else {
            writeln!(f, "\n## What happens\n")?;
        }
        block(f, "", &symptom.detail)?;
        for (peer, opinion) in self.opinions {
            match opinion {
                Opinion::Agrees => writeln!(f, "\n{peer} gives the expected values."),
                Opinion::Differs(how) => {
                    writeln!(f, "\n{peer} does not give them either:\n").and(block(f, "", how))
                }
                Opinion::Silent(why) => {
                    writeln!(f, "\n{peer} gave no result:\n").and(block(f, "", why))
                }
            }?;
        }

        let leads: Vec<_> = symptom.leads.described().collect();
        if !leads.is_empty() {
            writeln!(f, "\n## Where to look\n")?;
            block(f, "", &leads.join("\n"))?;
        }

        writeln!(f, "\n## What makes it go away\n")?;
        for Cure { change, switches } in self.cures {
            writeln!(f, "- {change}: `{}`", switches.command(""))?;
        }
        if self.cures.is_empty() {
            writeln!(f, "None of the switches that were tried.")?;
        }

        writeln!(f, "\n## program.cl\n")?;
        block(f, "c", &program.source)?;
        if symptom.kind.has_code() {
            writeln!(
                f,
                "\n## program.sim\n\nThe launch, for `oclgrind-kernel` or `genlab run`.\n"
            )?;
            block(f, "", &program.launch_file("program.cl"))?;
            writeln!(f, "\n## Disassembly\n")?;
            block(f, "", self.code)?;
        }
        Ok(())
    }
}
