//! A kernel on its way through the pipeline.

use std::fmt;

use gen_isa::{Instruction, KernelInfo, Operands, SimdWidth, Source, Type};
use genlab_ir::Kernel;
use genlab_ir::interpret::Lockstep;

use crate::machine::Machine;
use crate::passes::regalloc::Evidence;
use crate::placed::{LINKED_MOVES, Placed, Proof};
use crate::stored::Stored;
use crate::structured::Structured;
use crate::{Compiled, Error};

/// A kernel between two passes. It prints as IR, as virtual code or as assembly text, and parses again.
#[derive(Clone, Debug)]
pub struct Intermediate(pub(crate) Stage);

#[derive(Clone, Debug)]
pub(crate) enum Stage {
    Ssa(Kernel),
    Structured(Structured),
    Stored(Box<Stored>),
    Virtual(Machine),
    Placed(Placed, Warrant),
    Encoded(Compiled),
}

/// What the registers of placed code are proved from.
#[derive(Clone, Debug)]
pub(crate) enum Warrant {
    /// The allocator's own account.
    Allocation(Box<Evidence>),
    /// The code before the latest pass.
    Earlier(Vec<Instruction>),
}

impl Warrant {
    pub fn before_edit(&mut self, placed: &Placed) {
        *self = Self::Earlier(placed.code.instructions.clone());
    }
}

/// Code that has not been encoded. It may have more registers and flags than hardware has.
#[derive(Debug)]
pub struct Unencoded<'p> {
    /// How to launch it.
    pub info: &'p KernelInfo,
    /// The kernel's tables, which must be placed in memory.
    pub data: &'p [u8],
    /// Whether it says what it waits for, where the device needs that.
    pub has_waits: bool,
    instructions: Vec<Instruction>,
}

impl Unencoded<'_> {
    /// The code, for tables that lie at `address`.
    pub fn link(mut self, address: u64) -> Vec<Instruction> {
        let moves = if self.data.is_empty() { 0 } else { LINKED_MOVES };
        for (instruction, half) in
            self.instructions.iter_mut().take(moves).zip([address, address >> 32])
        {
            if let Operands::Alu { sources, .. } = &mut instruction.operands {
                sources[0] = Source::Immediate { bits: half & u64::from(u32::MAX), ty: Type::Ud };
            }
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
    /// If the kernel is not valid.
    pub fn new(kernel: Kernel) -> Result<Self, Error> {
        kernel.verify()?;
        Ok(Self(Stage::Ssa(kernel)))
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
            Stage::Placed(placed, warrant) => {
                warrant.before_edit(placed);
                placed.code.positions.clear();
                Some(&mut placed.code.instructions)
            }
            _ => None,
        }
    }

    /// The bytes of each thread's scratch memory that hold spilled registers, so far.
    pub fn spill_bytes(&self) -> u32 {
        match &self.0 {
            Stage::Placed(Placed { spill_bytes, .. }, _)
            | Stage::Encoded(Compiled { spill_bytes, .. }) => *spill_bytes,
            _ => 0,
        }
    }

    /// How it is launched, from `select` on.
    pub fn info(&self) -> Option<&KernelInfo> {
        match &self.0 {
            Stage::Ssa(_) | Stage::Structured(_) | Stage::Stored(_) => None,
            Stage::Virtual(Machine { info, .. }) | Stage::Placed(Placed { info, .. }, _) => {
                Some(info)
            }
            Stage::Encoded(compiled) => Some(&compiled.kernel.info),
        }
    }

    /// The result of the last pass.
    ///
    /// # Errors
    /// If some have yet to run.
    pub fn into_compiled(self) -> Result<Compiled, Error> {
        if let Stage::Encoded(compiled) = self.0 { Ok(compiled) } else { Err(Error::WrongStage) }
    }

    /// Checks what holds for every input and execution mask: the invariants of its form, after `regalloc`
    /// that the allocation is right, and from then on that every read still gets the same write.
    ///
    /// # Errors
    /// With the first instruction at which one of those may fail.
    pub fn prove(&self) -> Result<Proof, Error> {
        match &self.0 {
            Stage::Structured(structured) => structured.verify()?,
            Stage::Stored(stored) => stored.verify()?,
            Stage::Virtual(machine) => machine.verify()?,
            Stage::Placed(_, Warrant::Allocation(evidence)) => evidence.prove()?,
            Stage::Placed(placed, Warrant::Earlier(earlier)) => return placed.prove_order(earlier),
            Stage::Ssa(_) | Stage::Encoded(_) => {}
        }
        Ok(Proof::Given)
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
                // A wider thread runs as two, each with its own copy of what is uniform.
                let lanes = stored
                    .code
                    .kernel
                    .sub_group_size
                    .unwrap_or(simd.lanes())
                    .min(Lockstep::MAX_WIDTH);
                Runnable::Lockstep(&stored.code.kernel, stored.lockstep(lanes))
            }
            Stage::Virtual(machine @ Machine { info, data, .. }) => {
                Runnable::Instructions(Unencoded {
                    info,
                    data,
                    has_waits: false,
                    instructions: machine.emit_unallocated(|_, _| {}),
                })
            }
            &Stage::Placed(Placed { ref info, ref data, ref code, has_waits, .. }, _) => {
                Runnable::Instructions(Unencoded {
                    info,
                    data,
                    has_waits,
                    instructions: code.instructions.clone(),
                })
            }
            Stage::Encoded(compiled) => Runnable::Binary(compiled),
        }
    }
}
