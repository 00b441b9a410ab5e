//! What the interpreter makes of one input, and what else a right compiler may make of it.
//!
//! Equal buffers need no more thought. Only once some run has gone otherwise is the program run again,
//! to learn whether it is itself the cause.

use std::sync::OnceLock;

use genlab_ir::Op;
use genlab_ir::interpret::{self, Error, Leeway, Region, Statistics, Trap};
use genlab_launch::{Access, HostArgument};

use crate::{Case, execute};

/// A case, and one of its [`Case::inputs`].
#[derive(Clone, Copy)]
pub(crate) struct Input<'c>(pub &'c Case, pub &'c [HostArgument]);

impl Input<'_> {
    pub fn launch(self) -> Result<interpret::Launch, Error> {
        execute::launch(self.0, self.1)
    }

    /// Fails if the program writes a read-only buffer, or reads a write-only one.
    pub fn check_protection(self) -> Result<(), Error> {
        let Self(case, arguments) = self;
        let protection = |argument: &HostArgument| match argument {
            HostArgument::Buffer(buffer) => buffer.access,
            HostArgument::Value(..) | HostArgument::Null | HostArgument::Local(_) => {
                Access::ReadWrite
            }
        };
        if arguments.iter().all(|argument| protection(argument) == Access::ReadWrite) {
            return Ok(());
        }
        let (live, mut first) = (case.kernel.live_values(), None);
        interpret::trace(&case.kernel, &mut self.launch()?, |access| {
            let (Region::Buffer(position), None) = (access.region, &first) else { return };
            let is_used = access.inst.result.is_some_and(|result| live.contains(result));
            let trap = match protection(&arguments[position]) {
                Access::ReadOnly if access.inst.op != Op::Load => Trap::ReadOnly,
                Access::WriteOnly if is_used => Trap::WriteOnly,
                Access::ReadOnly | Access::WriteOnly | Access::ReadWrite => return,
            };
            let (kernel, work_item, site) =
                (case.kernel.name.clone(), access.work_item, access.site);
            let instruction = case.kernel.display_site(site).to_string();
            first = Some(Error::Trapped { trap, kernel, work_item, site, instruction });
        })?;
        first.map_or(Ok(()), Err)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    results: Vec<interpret::Argument>,
    pub statistics: Statistics,
    leeway: OnceLock<Result<Leeway, Error>>,
}

impl Reference {
    pub fn new(input: Input<'_>) -> Result<Self, Error> {
        let mut launch = input.launch()?;
        let statistics = interpret::run(&input.0.kernel, &mut launch)?;
        Ok(Self { results: launch.arguments, statistics, leeway: OnceLock::new() })
    }

    /// Each buffer as the interpreter leaves it, after the position of its parameter.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.results.iter().enumerate().filter_map(|(position, result)| match result {
            interpret::Argument::Buffer(bytes) => Some((position, &bytes[..])),
            _ => None,
        })
    }

    /// Fails if right runs of the program may take different paths.
    pub fn leeway(&self, input: Input<'_>) -> Result<&Leeway, Error> {
        let leeway = self.leeway.get_or_init(|| Leeway::of(&input.0.kernel, || input.launch()));
        leeway.as_ref().map_err(Clone::clone)
    }

    /// Fails if the program itself may be why some code faults or does not end.
    pub fn check_blameless(&self, input: Input<'_>) -> Result<(), Error> {
        input.check_protection()?;
        self.leeway(input).map(drop)
    }

    /// The offsets in one of [`Self::buffers`] at which no right run leaves what `actual` holds.
    pub fn wrong_bytes<'a>(
        &'a self,
        input: Input<'_>,
        (position, expected): (usize, &'a [u8]),
        actual: &'a [u8],
    ) -> Result<impl Iterator<Item = usize> + 'a, Error> {
        let leeway = (expected != actual).then(|| self.leeway(input)).transpose()?;
        Ok(leeway
            .into_iter()
            .flat_map(move |leeway| leeway.wrong_bytes(position, [expected, actual])))
    }
}
