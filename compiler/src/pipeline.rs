//! The list of passes.

use std::fmt;
use std::sync::Arc;

use genlab_ir::Kernel;

use crate::intermediate::{Intermediate, Stage, Warrant};
use crate::machine::Machine;
use crate::passes::{
    Tidy, alias, combine, emulate, encode, expand, generic, if_opt, inline, legalize, math,
    merge_accesses, out_of_ssa, printf, promote, promote_indexed, rebase, reduce_strength,
    regalloc, scalarize, schedule, scoreboard, select, simplify, sink, structurize, unroll,
};
use crate::{Bug, Compiled, Error, Options};

type Run = dyn Fn(Intermediate, &Options) -> Result<(Intermediate, bool), Error> + Send + Sync;

/// One step of the pipeline.
#[derive(Clone)]
pub struct Pass {
    name: &'static str,
    is_optimisation: bool,
    run: Arc<Run>,
}

/// A pass that takes the program at one stage, and gives its next stage and whether it changed.
macro_rules! pass {
    ($name:literal, |$stage:ident($($input:pat),+), $options:pat_param| $body:expr) => {
        Pass {
            name: $name,
            is_optimisation: false,
            run: Arc::new(|Intermediate(stage), $options| match stage {
                Stage::$stage($($input),+) => {
                    let (stage, changed) = $body;
                    Ok((Intermediate(stage), changed))
                }
                _ => Err(Error::WrongStage),
            }),
        }
    };
}

/// Passes in order.
#[derive(Clone, Debug)]
pub struct Pipeline {
    passes: Vec<Pass>,
    planted: Option<Bug>,
}

impl Pipeline {
    /// The passes from IR to machine code.
    pub fn standard() -> Self {
        let passes = vec![
            Pass::lowering("inline", inline::inline),
            Pass::on_ir("promote", promote::promote).optional(),
            Pass::lowering("generic", generic::resolve),
            Pass::on_ir("scalarize", scalarize::scalarize).optional(),
            Pass::on_ir("simplify", simplify::simplify).optional(),
            Pass::on_ir("dead-code", Kernel::remove_dead_code).optional(),
            Pass::tidying("unroll", unroll::unroll),
            Pass::tidied("merge-accesses", merge_accesses::merge_accesses),
            Pass::tidied("promote-indexed", promote_indexed::promote_indexed),
            Pass::tidied("rebase", rebase::rebase),
            Pass::tidying("reduce-strength", reduce_strength::reduce_strength),
            Pass::lowering("math", math::propose),
            Pass::new("expand", |program| {
                expand::expand(program.kernel_mut().ok_or(Error::WrongStage)?)
            }),
            Pass::lowering("printf", printf::lower),
            pass!("emulate", |Ssa(mut kernel), options| {
                let changed = emulate::emulate(&mut kernel, options.isa)?;
                (Stage::Ssa(kernel), changed)
            }),
            Pass::tidying("tidy", |kernel, tidy| tidy(kernel)),
            Pass::on_ir("sink", sink::sink).optional(),
            pass!("structurize", |Ssa(kernel), _| {
                let (structured, changed) = structurize::structurize(kernel)?;
                (Stage::Structured(structured), changed)
            }),
            pass!("out-of-ssa", |Structured(code), _| {
                let (stored, changed) = out_of_ssa::out_of_ssa(code);
                (Stage::Stored(Box::new(stored)), changed)
            }),
            pass!("alias", |Stored(mut stored), _| {
                let changed = alias::alias(&mut stored);
                (Stage::Stored(stored), changed)
            })
            .optional(),
            pass!("select", |Stored(stored), options| (
                Stage::Virtual(select::select(&stored, options)?),
                true
            )),
            pass!("combine", |Virtual(mut machine), _| {
                let changed = combine::combine(&mut machine);
                (Stage::Virtual(machine), changed)
            })
            .optional(),
            pass!("if-opt", |Virtual(mut machine), options| {
                let changed = if_opt::if_opt(&mut machine, options.if_opt_limit);
                (Stage::Virtual(machine), changed)
            })
            .optional(),
            pass!("legalize", |Virtual(mut machine), _| {
                legalize::legalize(&mut machine);
                (Stage::Virtual(machine), true)
            }),
            pass!("schedule", |Virtual(mut machine), options| {
                let changed = schedule::schedule(&mut machine, options.grfs);
                (Stage::Virtual(machine), changed)
            })
            .optional(),
            pass!("regalloc", |Virtual(machine), options| {
                let (placed, evidence) = regalloc::regalloc(machine, options)?;
                (Stage::Placed(placed, Warrant::Allocation(Box::new(evidence))), true)
            }),
            pass!("reschedule", |Placed(mut placed, mut warrant), _| {
                warrant.before_edit(&placed);
                let changed = schedule::reschedule(&mut placed);
                (Stage::Placed(placed, warrant), changed)
            })
            .optional(),
            pass!("scoreboard", |Placed(mut placed, mut warrant), _| {
                warrant.before_edit(&placed);
                let changed = scoreboard::scoreboard(&mut placed);
                (Stage::Placed(placed, warrant), changed)
            }),
            pass!("encode", |Placed(placed, _), _| (Stage::Encoded(encode::encode(placed)?), true)),
        ];
        Self { passes, planted: None }
    }

    /// The standard pipeline with a known mistake in one pass.
    #[cfg(feature = "planted-bugs")]
    pub fn plant(bug: Bug) -> Self {
        let mut pipeline = Self { planted: Some(bug), ..Self::standard() };
        for pass in pipeline.passes.iter_mut().filter(|pass| pass.name == bug.pass()) {
            let sound = Arc::clone(&pass.run);
            pass.run = Arc::new(move |program, options| bug.during(|| sound(program, options)));
        }
        pipeline
    }

    /// The bug that it was made with, for the command that replays a finding.
    pub fn planted(&self) -> Option<Bug> {
        self.planted
    }

    /// Reads the only kernel of a SPIR-V module, with any mistake that is planted in that.
    ///
    /// # Errors
    /// As [`Kernel::from_spirv`].
    pub fn read_spirv(&self, module: &[u8]) -> Result<Kernel, genlab_ir::SpirvError> {
        #[cfg(feature = "planted-bugs")]
        if self.planted == Some(Bug::OrderedSwapped) {
            return Kernel::misread_spirv(module);
        }
        Kernel::from_spirv(module, None)
    }

    /// The passes, in order.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// What [`Options::disabled`] may name.
    pub fn optimisations(&self) -> impl Iterator<Item = &'static str> {
        let optional = self.passes.iter().filter(|pass| pass.is_optimisation);
        optional.map(Pass::name).chain(regalloc::OPTIMISATIONS)
    }

    /// The position of the pass called `name`.
    ///
    /// # Errors
    /// If there is none.
    pub fn position(&self, name: &str) -> Result<usize, Error> {
        let known = self.passes.iter().map(Pass::name);
        let unknown =
            || Error::UnknownPass { name: name.to_owned(), known: known.clone().collect() };
        known.clone().position(|other| other == name).ok_or_else(unknown)
    }

    /// Adds a pass before the one called `name`.
    ///
    /// # Errors
    /// If there is none.
    pub fn insert_before(&mut self, name: &str, pass: Pass) -> Result<(), Error> {
        self.position(name).map(|position| self.passes.insert(position, pass))
    }

    /// Checks what can be checked of the options without a kernel.
    ///
    /// # Errors
    /// If they disable what is not an optimisation, or ask for a register file that cannot be.
    pub fn check_options(&self, options: &Options) -> Result<(), Error> {
        for name in &options.disabled {
            if self.optimisations().all(|known| known != name) {
                self.position(name)?;
                return Err(Error::RequiredPass(name.clone()));
            }
        }
        let is_possible = (1..=regalloc::MOST_GRFS).contains(&options.grfs);
        if is_possible { Ok(()) } else { Err(Error::RegisterCount(options.grfs)) }
    }

    /// Runs every pass. `observe` sees the program before each, with that pass's position, and at
    /// the end with the number of passes.
    ///
    /// # Errors
    /// If the kernel is not valid, or does not fit the hardware under these options.
    pub fn compile(
        &self,
        kernel: Kernel,
        options: &Options,
        mut observe: impl FnMut(usize, &Intermediate),
    ) -> Result<Compiled, Error> {
        self.check_options(options)?;
        let mut program = Intermediate::new(kernel)?;
        for (position, pass) in self.passes.iter().enumerate() {
            observe(position, &program);
            (program, _) = pass.run(program, options)?;
        }
        observe(self.passes.len(), &program);
        program.into_compiled()
    }
}

impl Pass {
    /// A pass that changes the program in place, and says whether it did.
    pub fn new(
        name: &'static str,
        run: impl Fn(&mut Intermediate) -> Result<bool, Error> + Send + Sync + 'static,
    ) -> Self {
        let run = Arc::new(move |mut program, _: &Options| {
            run(&mut program).map(|changed| (program, changed))
        });
        Self { name, is_optimisation: false, run }
    }

    /// A pass over the IR, to go before `structurize`.
    pub fn on_ir(
        name: &'static str,
        run: impl Fn(&mut Kernel) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, move |program| program.kernel_mut().map(&run).ok_or(Error::WrongStage))
    }

    /// A pass over virtual code, to go between `select` and `regalloc`. Before `legalize` it may write
    /// any instruction that the simulator can run.
    pub fn on_virtual(
        name: &'static str,
        run: impl Fn(&mut Machine) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, move |program| match &mut program.0 {
            Stage::Virtual(machine) => Ok(run(machine)),
            _ => Err(Error::WrongStage),
        })
    }

    /// An optimisation that is given a way to tidy up.
    fn tidying(
        name: &'static str,
        run: impl Fn(&mut Kernel, Tidy<'_>) -> bool + Send + Sync + 'static,
    ) -> Self {
        let run = Arc::new(move |mut program: Intermediate, options: &Options| {
            let tidy = |kernel: &mut Kernel| {
                let mut again =
                    |name, pass: fn(&mut Kernel) -> bool| options.enables(name) && pass(kernel);
                let mut changed = again("simplify", simplify::simplify);
                if again("promote", promote::promote) {
                    again("simplify", simplify::simplify);
                    changed = true;
                }
                again("dead-code", Kernel::remove_dead_code) || changed
            };
            let changed = run(program.kernel_mut().ok_or(Error::WrongStage)?, &tidy);
            Ok((program, changed))
        });
        Self { name, is_optimisation: true, run }
    }

    /// An optimisation that is tidied up after, if it changes anything.
    fn tidied(name: &'static str, run: fn(&mut Kernel) -> bool) -> Self {
        Self::tidying(name, move |kernel, tidy| run(kernel).then(|| tidy(kernel)).is_some())
    }

    /// A pass over the IR that may make the kernel too large.
    fn lowering(name: &'static str, run: fn(&mut Kernel) -> Result<bool, Error>) -> Self {
        Self::new(name, move |program| run(program.kernel_mut().ok_or(Error::WrongStage)?))
    }

    /// Marks the pass as an optimisation, which [`Options::disabled`] may name.
    #[must_use]
    pub fn optional(self) -> Self {
        Self { is_optimisation: true, ..self }
    }

    /// The name on the command line.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether these options let it run.
    pub fn is_enabled(&self, options: &Options) -> bool {
        !self.is_optimisation || options.enables(self.name)
    }

    /// Gives the program after the pass, and whether the pass really altered it.
    ///
    /// # Errors
    /// If the program is at the wrong stage, or does not fit the hardware under these options.
    pub fn run(
        &self,
        program: Intermediate,
        options: &Options,
    ) -> Result<(Intermediate, bool), Error> {
        if self.is_enabled(options) { (self.run)(program, options) } else { Ok((program, false)) }
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
