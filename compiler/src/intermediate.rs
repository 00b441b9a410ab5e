//! A kernel on its way through the pipeline.

use std::fmt;

use gen_isa::{Code, Instruction, KernelInfo, Listing, Operands, SimdWidth, Source, Type};
use genlab_ir::Kernel;
use genlab_ir::interpret::Lockstep;

use crate::machine::Machine;
use crate::passes::regalloc::Allocated;
use crate::stored::Stored;
use crate::structured::Structured;
use crate::{Compiled, Error};

/// A kernel between two passes. It prints as IR, as virtual code or as assembly text.
#[derive(Clone, Debug)]
pub struct Intermediate(pub(crate) Stage);

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    Ssa(Kernel),
    Structured(Structured),
    Stored(Box<Stored>),
    Virtual(Machine),
    Allocated(Allocated),
    Encoded(Compiled),
}

/// Code that has not been encoded. It may have more registers and flags than hardware has.
#[derive(Debug)]
pub struct Unencoded<'p> {
    /// How to launch it.
    pub info: &'p KernelInfo,
    /// The kernel's tables, which must be placed in memory.
    pub data: &'p [u8],
    instructions: Vec<Instruction>,
}

impl Unencoded<'_> {
    /// The code, for tables that lie at `address`.
    pub fn link(mut self, address: u64) -> Vec<Instruction> {
        if let Some(Operands::Alu { sources, .. }) =
            self.instructions.first_mut().map(|first| &mut first.operands)
            && !self.data.is_empty()
        {
            sources[0] = Source::Immediate { bits: address, ty: Type::Uq };
        }
        self.instructions
    }
}

/// A program in the form that the interpreter or the simulator takes.
#[derive(Debug)]
pub enum Runnable<'p> {
    /// For the interpreter.
    Ir(&'p Kernel),
    /// For the interpreter, in the storage that the compiler chose.
    Lockstep(&'p Kernel, Lockstep),
    /// For the simulator.
    Instructions(Unencoded<'p>),
    /// For the simulator.
    Binary(&'p Compiled),
}

impl Intermediate {
    /// The start of the pipeline.
    ///
    /// # Errors
    /// If the kernel is not valid, or has features beyond [`genlab_ir::Features::CORE`].
    pub fn new(kernel: Kernel) -> Result<Self, Error> {
        kernel.verify()?;
        match kernel.extensions() {
            extensions if extensions.is_empty() => Ok(Self(Stage::Ssa(kernel))),
            extensions => Err(Error::UnsupportedFeatures(extensions)),
        }
    }

    /// The IR, for a pass that comes before `structurize`.
    pub fn kernel_mut(&mut self) -> Option<&mut Kernel> {
        match &mut self.0 {
            Stage::Ssa(kernel) => Some(kernel),
            _ => None,
        }
    }

    /// The code, for a pass between `regalloc` and `encode`.
    pub fn instructions_mut(&mut self) -> Option<&mut Vec<Instruction>> {
        match &mut self.0 {
            Stage::Allocated(allocated) => {
                allocated.evidence = None;
                allocated.positions.clear();
                Some(&mut allocated.instructions)
            }
            _ => None,
        }
    }

    /// The bytes of each thread's scratch memory that hold spilled registers, so far.
    pub fn spill_bytes(&self) -> u32 {
        match &self.0 {
            Stage::Allocated(Allocated { spill_bytes, .. })
            | Stage::Encoded(Compiled { spill_bytes, .. }) => *spill_bytes,
            _ => 0,
        }
    }

    /// Checks what holds for every input and execution mask: that each value lies within its variable,
    /// after `select` that flags are used soundly, and straight after `regalloc` that the allocation is right.
    ///
    /// # Errors
    /// If some instruction could read a flag or a place that does not hold its operand.
    pub fn prove(&self) -> Result<(), Error> {
        match &self.0 {
            Stage::Stored(stored) => stored.storage.verify(),
            Stage::Virtual(machine) => machine.verify(),
            Stage::Allocated(Allocated { evidence: Some(evidence), .. }) => evidence.prove(),
            _ => Ok(()),
        }
    }

    /// The text, under a title that is a comment in its language, so that it still parses.
    pub fn titled(&self, title: &str) -> impl fmt::Display {
        let is_ir = matches!(self.0, Stage::Ssa(_) | Stage::Structured(_) | Stage::Stored(_));
        fmt::from_fn(move |f| write!(f, "{} {title}\n{self}", if is_ir { ";" } else { "//" }))
    }

    /// How to run it. From `select` on, the program has a width of its own and `simd` is ignored.
    pub fn runnable(&self, simd: SimdWidth) -> Runnable<'_> {
        match &self.0 {
            Stage::Ssa(kernel) | Stage::Structured(Structured { kernel, .. }) => {
                Runnable::Ir(kernel)
            }
            Stage::Stored(stored) => {
                // `select` refuses what is wider.
                let lanes = simd.lanes().min(Lockstep::MAX_WIDTH);
                Runnable::Lockstep(&stored.code.kernel, stored.lockstep(lanes))
            }
            Stage::Virtual(machine @ Machine { info, data, .. }) => {
                Runnable::Instructions(Unencoded {
                    info,
                    data,
                    instructions: machine.emit_unallocated(),
                })
            }
            Stage::Allocated(Allocated { info, data, instructions, .. }) => {
                Runnable::Instructions(Unencoded { info, data, instructions: instructions.clone() })
            }
            Stage::Encoded(compiled) => Runnable::Binary(compiled),
        }
    }
}

impl fmt::Display for Intermediate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Stage::Ssa(kernel) => kernel.fmt(f),
            Stage::Structured(structured) => structured.fmt(f),
            Stage::Stored(stored) => stored.fmt(f),
            Stage::Virtual(machine) => machine.fmt(f),
            Stage::Allocated(allocated) => {
                Listing(allocated.info.isa, &allocated.instructions).fmt(f)
            }
            Stage::Encoded(compiled) => {
                match Code::decode(compiled.kernel.info.isa, &compiled.kernel.code) {
                    Ok(code) => code.fmt(f),
                    Err(error) => writeln!(f, "// {error}"),
                }
            }
        }
    }
}
