//! What the interpreter makes of one input, and what else a right compiler may make of it.
//!
//! Equal buffers need no more thought. Only once some run has gone otherwise is the program run again,
//! to learn whether it is itself the cause.

use std::borrow::Cow;
use std::cell::OnceCell;

use gen_sim::Printed;
use genlab_ir::analysis::Meetings;
use genlab_ir::interpret::{self, Approximations, Cause, Error, Leeway, Region, Statistics, Trap};
use genlab_ir::{Kernel, Op};
use genlab_launch::{Access, HostArgument};

use super::printed_text;
use crate::case::{Case, Language};

pub(super) struct Reference<'c> {
    pub case: &'c Case,
    /// What the case's kernel was lowered from, if anything.
    pub unlowered: Option<&'c Kernel>,
    language: Language,
    /// The position of `arguments` among the case's inputs.
    pub input: usize,
    pub arguments: &'c [HostArgument],
    pub statistics: Statistics,
    results: Vec<interpret::Argument>,
    leeway: OnceCell<Result<Leeway, Error>>,
    printed: OnceCell<Result<Printed, Error>>,
}

impl<'c> Reference<'c> {
    pub fn new(
        case: &'c Case,
        language: Language,
        input: usize,
        arguments: &'c [HostArgument],
    ) -> Result<Self, Error> {
        let mut launch = case.interpreter_launch(arguments)?;
        let mut statistics = interpret::run(&case.kernel, &mut launch)?;
        if let Some(baseline) = &case.baseline {
            let buffers =
                launch.arguments.iter_mut().filter(|argument| bytes_of(argument).is_some());
            buffers
                .zip(&baseline.buffers)
                .for_each(|(result, bytes)| *result = interpret::Argument::Buffer(bytes.clone()));
            // Those are of machine code already, so other code gets less slack than the IR's.
            statistics.steps = baseline.instructions / 100;
        }
        let (results, leeway) = (launch.arguments, OnceCell::new());
        Ok(Self {
            case,
            unlowered: None,
            language,
            input,
            arguments,
            statistics,
            results,
            leeway,
            printed: OnceCell::new(),
        })
    }

    /// The steps after which a form that may be `slowdown` times slower has hung.
    pub fn step_budget(&self, slowdown: u64) -> u64 {
        self.statistics.steps.saturating_add(100).saturating_mul(slowdown)
    }

    /// The text that the interpreter's run prints.
    pub fn printed(&self) -> Result<&Printed, Error> {
        let text = self.printed.get_or_init(|| printed_text(&self.statistics.printed));
        text.as_ref().map_err(Clone::clone)
    }

    /// Each buffer as the interpreter leaves it, after the position of its parameter.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let results = self.results.iter().enumerate();
        results.filter_map(|(position, result)| Some((position, bytes_of(result)?)))
    }

    /// The buffers of some run, without the differences that a baseline allows.
    pub fn reconciled<'b>(&self, actual: impl Iterator<Item = &'b [u8]>) -> Vec<Cow<'b, [u8]>> {
        let elements = self.arguments.iter().filter_map(|argument| match argument {
            HostArgument::Buffer(buffer) => Some(buffer.format.element),
            _ => None,
        });
        let reconcile = |(buffer, (element, actual))| match &self.case.baseline {
            Some(baseline) => Cow::Owned(baseline.reconciled(buffer, element, actual)),
            None => Cow::Borrowed(actual),
        };
        elements.zip(actual).enumerate().map(reconcile).collect()
    }

    /// Fails if right runs of the program may take different paths.
    pub fn leeway(&self) -> Result<&Leeway, Error> {
        let launch = || self.case.interpreter_launch(self.arguments);
        // Our compiler's own approximations are judged apart, and then take the functions' places.
        let approximations = match self.language {
            Language::Ir => Approximations::Interpreted,
            Language::OpenClC => Approximations::Open,
        };
        let of = |kernel| Leeway::with(approximations, kernel, launch);
        let leeway = self.leeway.get_or_init(|| {
            if self.language == Language::OpenClC {
                check_meetings(&self.case.kernel)?;
            }
            match (of(&self.case.kernel), self.unlowered) {
                // Our compiler tells a generic pointer's space by its bits, which it may and a program may not.
                (Err(Error::Unspecified { cause: Cause::Address, .. }), Some(kernel)) => of(kernel),
                (leeway, _) => leeway,
            }
        });
        leeway.as_ref().map_err(Clone::clone)
    }

    /// Fails if the program itself may be why some code faults or does not end.
    pub fn check_blameless(&self) -> Result<(), Error> {
        check_protection(self.case, self.arguments)?;
        self.leeway().map(drop)
    }
}

/// The content of an argument that is a buffer.
pub(super) fn bytes_of(argument: &interpret::Argument) -> Option<&[u8]> {
    match argument {
        interpret::Argument::Buffer(bytes) => Some(bytes),
        _ => None,
    }
}

/// Fails if OpenCL does not say which work-items take part in some sub-group operation.
fn check_meetings(kernel: &Kernel) -> Result<(), Error> {
    let inlined = kernel.inlined();
    let late = Meetings::default().after_irreducible_loops(&inlined);
    late.first().map_or(Ok(()), |&site| {
        let instruction = inlined.display_site(site).to_string();
        Err(Error::LateMeeting { kernel: kernel.name.clone(), instruction })
    })
}

/// Fails if the program writes a read-only buffer, or reads a write-only one.
pub(crate) fn check_protection(case: &Case, arguments: &[HostArgument]) -> Result<(), Error> {
    let protection = |argument: &HostArgument| match argument {
        HostArgument::Buffer(buffer) => buffer.access,
        HostArgument::Value(..)
        | HostArgument::Null
        | HostArgument::Local(_)
        | HostArgument::Sampler(_) => Access::ReadWrite,
    };
    if arguments.iter().all(|argument| protection(argument) == Access::ReadWrite) {
        return Ok(());
    }
    let inlined = case.kernel.inlined();
    let (live, mut first) = (inlined.live_values(), None);
    interpret::trace(&inlined, &mut case.interpreter_launch(arguments)?, |access| {
        let (Region::Buffer(position), None) = (access.region, &first) else { return };
        let is_used = access.inst.result.is_some_and(|result| live.contains(result));
        let trap = match arguments.get(position).map_or(Access::ReadWrite, protection) {
            Access::ReadOnly if access.inst.op != Op::Load => Trap::ReadOnly,
            Access::WriteOnly if is_used => Trap::WriteOnly,
            Access::ReadOnly | Access::WriteOnly | Access::ReadWrite => return,
        };
        let (kernel, work_item, site) = (case.kernel.name.clone(), access.work_item, access.site);
        let instruction = inlined.display_site(site).to_string();
        first = Some(Error::Trapped { trap, kernel, work_item, site, instruction });
    })?;
    first.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use genlab_launch::LaunchFile;

    use super::*;
    use crate::oracle::{Objection, Oracle};

    /// What is objected to in a wrong sum of a sub-group, which follows a loop with two entries.
    fn objection(language: Language, between: &str) -> Objection {
        let text = format!(
            "gir 3 kernel k(%out: ptr.global) sub_group_size(16) {{
             b0: %id: i32 = global_id.x %first: bool = eq %id, 0:i32 branch %first, b1, b2
             b1: jump b2
             b2: branch false, b1, b3
             b3: {between} %sum: i32 = sub_group.reduce.add 1:i32 store %out, %sum return }}"
        );
        let launch = LaunchFile::parse("k.gir\nk\n16 1 1\n16 1 1\n<size=4 uint fill=0>").unwrap();
        let case = Case::launched_by(&launch, text.parse().unwrap()).unwrap();
        let oracle = Oracle::new(&case, language).unwrap();
        oracle.check_buffers(&[vec![16, 0, 0, 0]]).unwrap();
        oracle.check_buffers(&[vec![15, 0, 0, 0]]).unwrap_err()
    }

    #[test]
    fn only_a_barrier_makes_another_compiler_gather_the_lanes_of_an_irreducible_loop() {
        let open = objection(Language::OpenClC, "");
        assert!(matches!(open, Objection::Case(Error::LateMeeting { .. })), "{open:?}");
        assert!(matches!(objection(Language::OpenClC, "barrier"), Objection::Compiler(_)));
        assert!(matches!(objection(Language::Ir, ""), Objection::Compiler(_)));
    }
}
