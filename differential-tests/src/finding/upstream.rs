//! A finding as Markdown for the tracker of its compiler.
//!
//! Whatever a user or a tool wrote goes in a [`block`], where Markdown means nothing.

use std::fmt::{self, Display, Formatter};

use similar::TextDiff;

use super::Finding;
use super::blame::{Blame, Ground, Indictment};
use super::diagnosis::{Diagnosis, Opinion, Workaround, agreement, attribution};
use super::disassembly::LEGEND;
use crate::case::{Configuration, Format};
use crate::compilers::Compiler;
use crate::compilers::igc::code_of;
use crate::oracle::FailureKind;

pub(super) struct Upstream<'a> {
    pub compiler: &'a dyn Compiler,
    pub finding: &'a Finding,
    pub diagnosis: &'a Diagnosis,
}

/// Text in a fence that is longer than any within it.
fn block(f: &mut Formatter, language: &str, text: &str) -> fmt::Result {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    writeln!(f, "\n{fence}{language}\n{}\n{fence}", text.trim_end())
}

impl Display for Upstream<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self { compiler, finding: Finding { case, failure, .. }, diagnosis } = *self;
        let (isa, source) = (case.configuration.isa, case.opencl_c());
        let title = match failure.kind {
            FailureKind::WrongResult => "wrong results",
            FailureKind::Fault => "code that faults",
            FailureKind::Hang => "code that does not end",
            FailureKind::IllegalCode => "illegal code",
            FailureKind::InvalidOutput => "a binary that cannot be used",
            FailureKind::MissingWait => "code that lacks a scoreboard wait",
            FailureKind::Unsupported => "code that genlab cannot run",
            FailureKind::Refused => "a valid kernel is refused",
            FailureKind::CompilerCrash | FailureKind::Panic => "the compiler crashes",
            FailureKind::CompilerHang => "the compiler does not end",
        };
        writeln!(f, "# {isa} ({}): {title}\n", isa.device())?;
        let verdict = match case.baseline {
            Some(_) if failure.kind == FailureKind::WrongResult => {
                "two builds differ by more than OpenCL allows, so one of them or the simulator is at fault, \
                 unless the kernel's behaviour is undefined".into()
            }
            _ => attribution(failure.kind, isa, &diagnosis.opinions),
        };
        writeln!(f, "Verdict: {verdict}.\n")?;
        writeln!(f, "## Versions\n\n- device: {} ({isa})", isa.device())?;
        for (part, version) in compiler.versions(isa) {
            writeln!(f, "- {part}: {version}")?;
        }
        writeln!(f, "- genlab: {}\n\n## Command", env!("CARGO_PKG_VERSION"))?;
        block(f, "sh", &compiler.command(case))?;
        writeln!(f, "\n## program.cl")?;
        if case.configuration.format != Format::OpenClC {
            writeln!(f, "\nThe compiler was given `program.spv`, which means the same.")?;
        }
        block(f, "c", &source.text)?;

        self.outcome(f)?;
        if let Some(indictment) = &self.finding.indictment {
            self.blame(f, indictment)?;
        }
        let hints = failure.hints();
        if !hints.is_empty() || !diagnosis.suspects.is_empty() {
            writeln!(f, "\n## Where to look")?;
            for text in [&diagnosis.suspects, &hints.join("\n")] {
                if !text.is_empty() {
                    block(f, "", text)?;
                }
            }
        }

        writeln!(f, "\n## What makes it go away")?;
        for Workaround { change, configuration } in &diagnosis.workarounds {
            writeln!(f, "\n- {change}:")?;
            self.call_under(f, configuration)?;
        }
        if diagnosis.workarounds.is_empty() {
            writeln!(f, "\nNone of the switches that were tried.")?;
        }
        if failure.kind.has_code() {
            writeln!(f, "\n## Disassembly\n\n{LEGEND}")?;
            block(f, "", &diagnosis.marked_code)?;
        }
        diagnosis.host_program.iter().try_for_each(|program| self.on_a_gpu(f, program))
    }
}

impl Upstream<'_> {
    fn call_under(&self, f: &mut Formatter, configuration: &Configuration) -> fmt::Result {
        let command = self.compiler.command(&self.finding.case.under(configuration.clone()));
        block(f, "sh", command.rsplit("\\\n").next().unwrap_or_default().trim())
    }

    fn outcome(&self, f: &mut Formatter) -> fmt::Result {
        let (Finding { case, failure, .. }, opinions) = (self.finding, &self.diagnosis.opinions);
        if !failure.kind.has_code() {
            writeln!(f, "\n## What happens")?;
            return block(f, "", &failure.detail);
        }
        writeln!(
            f,
            "\n## Input\n\nThis is `program.sim`, a launch for `oclgrind-kernel`: the global size, the local size, and each argument."
        )?;
        block(f, "", &case.launch_file("program.cl", &case.opencl_c().kernel))?;
        writeln!(f, "\n## Actual and expected\n")?;
        write!(f, "The code ran on genlab's simulator, not on a GPU. Expected values are ")?;
        match self.compiler.plainest(&case.configuration).ok().filter(|_| case.baseline.is_some()) {
            Some(plainest) => {
                writeln!(f, "those of this build:").and(self.call_under(f, &plainest))
            }
            None => writeln!(f, "its interpreter's."),
        }?;
        block(f, "", &failure.detail)?;
        for (peer, opinion) in opinions {
            match opinion {
                Opinion::Agrees => writeln!(f, "\n{peer} gives the expected values."),
                Opinion::Differs(how) => {
                    writeln!(f, "\n{peer} does not give them either:").and(block(f, "", how))
                }
                Opinion::Silent(why) => {
                    writeln!(f, "\n{peer} gave no result:").and(block(f, "", why))
                }
            }?;
        }
        if case.baseline.is_some() { Ok(()) } else { writeln!(f, "\n{}", agreement(opinions)) }
    }

    fn blame(
        &self,
        f: &mut Formatter,
        Indictment { blame, listings, cure }: &Indictment,
    ) -> fmt::Result {
        let Blame { pass, ground } = blame;
        let reason = match ground {
            Ground::Listings => {
                "genlab ran the LLVM IR that `IGC_PrintBefore=all` writes. It gives the expected value before this \
                 pass (`before.ll`), and a wrong one after it (`after.ll`)"
            }
            Ground::Poison => {
                "genlab ran the LLVM IR that `IGC_PrintBefore=all` writes. From here on the value depends on \
                 `poison`: an `nsw`, `nuw` or `exact` that does not hold for this input, or a shift that is too long. \
                 Below is the pass that brings that in, or if it is there from the start, the one that makes use of it"
            }
            Ground::Stop => {
                "It is the last to start, as `IGC_PrintBefore=all` and `IGC_VISAOptions=-dumpPassesAll` show"
            }
            Ground::Bisection => {
                "Of the passes that can be turned off, it is the first with which the failure comes. It may only \
                 expose a fault of a later pass. This leaves it out, and the failure goes away"
            }
            Ground::Elimination => {
                "No single pass could be named, and the rest of the compiler is cleared"
            }
        };
        writeln!(f, "\n## The pass to blame\n\n**{pass}**. {reason}.")?;
        if let Some(listings) = listings {
            let [before, after] =
                listings.each_ref().map(|text| code_of(text).collect::<Vec<_>>().join("\n") + "\n");
            let diff = TextDiff::from_lines(&before, &after);
            block(f, "diff", &diff.unified_diff().header("before.ll", "after.ll").to_string())?;
        }
        cure.iter().try_for_each(|cure| self.call_under(f, cure))
    }

    fn on_a_gpu(&self, f: &mut Formatter, program: &str) -> fmt::Result {
        writeln!(
            f,
            "\n## On a GPU\n\n`host.c` has the kernel, its input and the expected output. It exits with 1 on a wrong result."
        )?;
        if matches!(self.finding.failure.kind, FailureKind::IllegalCode | FailureKind::MissingWait)
        {
            writeln!(f, "Hardware may give right results from this code, on some runs or on all.")?;
        }
        let binary = match self.diagnosis.binary {
            Some(_) => {
                format!(" {}    # what the command above gives", self.compiler.command_output())
            }
            None => String::new(),
        };
        if self.finding.case.configuration.format == Format::Shader {
            // The shader makes it too long to read.
            return block(f, "sh", &self.compiler.command(&self.finding.case));
        }
        block(f, "sh", &format!("cc host.c -o host -lOpenCL\n./host{binary}"))?;
        writeln!(f, "\n<details><summary>host.c</summary>")?;
        block(f, "c", program)?;
        writeln!(f, "\n</details>")
    }
}
