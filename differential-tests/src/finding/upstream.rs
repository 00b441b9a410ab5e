//! A finding as Markdown for the tracker of its compiler.

use std::fmt::{self, Display, Formatter};

use super::diagnosis::{Diagnosis, Opinion, Workaround, attribution};
use crate::case::Case;
use crate::compilers::Compiler;
use crate::oracle::{Failure, FailureKind};

pub(super) struct Upstream<'a> {
    pub compiler: &'a dyn Compiler,
    pub case: &'a Case,
    pub failure: &'a Failure,
    pub diagnosis: &'a Diagnosis,
}

/// Text in a fence that is longer than any within it.
fn block(f: &mut Formatter, language: &str, text: &str) -> fmt::Result {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    writeln!(f, "{fence}{language}\n{}\n{fence}", text.trim_end())
}

impl Display for Upstream<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { compiler, case, failure, diagnosis } = *self;
        let (isa, source) = (case.configuration.isa, case.opencl_c());
        let title = match failure.kind {
            FailureKind::WrongResult => "wrong results",
            FailureKind::Fault => "code that faults",
            FailureKind::Hang => "code that does not end",
            FailureKind::IllegalCode | FailureKind::InvalidOutput => "illegal code",
            FailureKind::MissingWait => "code that lacks a scoreboard wait",
            FailureKind::Unsupported => "code that genlab cannot run",
            FailureKind::Refused => "a valid kernel is refused",
            FailureKind::CompilerCrash | FailureKind::Panic => "the compiler crashes",
            FailureKind::CompilerHang => "the compiler does not end",
        };
        writeln!(f, "# {isa} ({}): {title}\n", isa.device())?;
        writeln!(f, "Verdict: {}.\n", attribution(failure.kind, isa, &diagnosis.opinions))?;
        writeln!(f, "## Versions\n")?;
        for (part, version) in compiler.versions(isa) {
            writeln!(f, "- {part}: {version}")?;
        }
        writeln!(f, "- genlab: {}\n\n## Command\n", env!("CARGO_PKG_VERSION"))?;
        block(f, "sh", &compiler.command(case))?;

        if failure.kind.has_code() {
            writeln!(f, "\n## Actual and expected\n")?;
            writeln!(
                f,
                "The code ran on genlab's simulator, not on a GPU. Expected values are its interpreter's.\n"
            )?;
        } else {
            writeln!(f, "\n## What happens\n")?;
        }
        block(f, "", &failure.detail)?;
        for (peer, opinion) in &diagnosis.opinions {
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

        let hints = failure.hints();
        if !hints.is_empty() {
            writeln!(f, "\n## Where to look\n")?;
            block(f, "", &hints.join("\n"))?;
        }

        writeln!(f, "\n## What makes it go away\n")?;
        for Workaround { change, configuration } in &diagnosis.workarounds {
            let command = compiler.command(&case.under(configuration.clone()));
            writeln!(f, "- {change}: `{}`", command.lines().last().unwrap_or_default().trim())?;
        }
        if diagnosis.workarounds.is_empty() {
            writeln!(f, "None of the switches that were tried.")?;
        }

        writeln!(f, "\n## program.cl\n")?;
        block(f, "c", &source.text)?;
        if failure.kind.has_code() {
            writeln!(
                f,
                "\n## program.sim\n\nThe launch, for `oclgrind-kernel` or `genlab run`.\n"
            )?;
            block(f, "", &case.launch_file("program.cl", &source.kernel))?;
            writeln!(f, "\n## Disassembly\n")?;
            block(f, "", &diagnosis.wrong_code)?;
        }
        Ok(())
    }
}
