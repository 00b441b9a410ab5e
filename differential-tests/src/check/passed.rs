//! The latest forms of a program, so that one which a pass left alone is not run again.
//!
//! Forms are compared whole: a pass's own word that it changed nothing is not taken. Each `see_`
//! method says whether the form is known, and if not, validates it and keeps it.

use std::fmt::Display;

use gen_isa::{Code, Instruction, KernelInfo};
use gen_sim::{Executable, Memory, Program, Protection};
use genlab_compiler::{Compiled, Unencoded};
use genlab_ir::Kernel;
use genlab_ir::interpret::Lockstep;

use super::Mismatch;
use crate::FailureKind;

pub(super) struct Passed {
    pub kernel: Kernel,
    /// Those of `kernel`.
    locksteps: Vec<Lockstep>,
    pub code: Option<Loaded>,
}

pub(super) struct Loaded {
    pub executable: Executable,
    pub memory: Memory,
    tables: Vec<u8>,
}

pub(super) fn invalid(error: impl Display) -> Mismatch {
    (FailureKind::InvalidOutput, error.to_string())
}

impl Passed {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, locksteps: Vec::new(), code: None }
    }

    pub fn see_kernel(&mut self, kernel: &Kernel) -> Result<bool, Mismatch> {
        let is_known = self.kernel == *kernel;
        if !is_known {
            kernel.verify().map_err(invalid)?;
            *self = Self::new(kernel.clone());
        }
        Ok(is_known)
    }

    pub fn see_lockstep(&mut self, kernel: &Kernel, lockstep: &Lockstep) -> Result<bool, Mismatch> {
        let is_known = self.see_kernel(kernel)? && self.locksteps.contains(lockstep);
        self.locksteps.extend((!is_known).then(|| lockstep.clone()));
        Ok(is_known)
    }

    pub fn see_instructions(&mut self, code: Unencoded<'_>) -> Result<bool, Mismatch> {
        let (mut memory, info, tables) = (Memory::new(), code.info, code.data);
        let address = memory.upload(tables, Protection::ReadOnly).map_err(invalid)?.address();
        let instructions = code.link(address);
        let is_known = self.is_loaded(info, &instructions, tables);
        if !is_known {
            let executable = Executable::from_instructions(info, instructions);
            self.code = Some(Loaded { executable, memory, tables: tables.to_vec() });
        }
        Ok(is_known)
    }

    /// A binary is known if it decodes to the instructions that have just been run.
    pub fn see_binary(&mut self, compiled: &Compiled) -> Result<bool, Mismatch> {
        let (zebin, info) = (compiled.zebin(), &compiled.kernel.info);
        if zebin.data.is_empty() {
            let mut decoded =
                Code::decode(info.isa, &compiled.kernel.code).map_err(invalid)?.into_instructions();
            decoded.iter_mut().for_each(|instruction| instruction.options.compacted = false);
            if self.is_loaded(info, &decoded, &[]) {
                return Ok(true);
            }
        }
        let mut memory = Memory::new();
        let program = Program::load(zebin, &mut memory).map_err(invalid)?;
        let executable = program.executable(&info.name).map_err(invalid)?;
        self.code = Some(Loaded { executable, memory, tables: Vec::new() });
        Ok(false)
    }

    /// Room for spills is claimed just if the code spills. A spilled register may have parts that
    /// nothing writes, so the claim may be the larger.
    pub fn check_spill_bytes(&self, claimed: u32) -> Result<(), Mismatch> {
        let Some(Loaded { executable, .. }) = &self.code else { return Ok(()) };
        let (isa, code) = (executable.info().isa, executable.instructions());
        let spill =
            |instruction: &Instruction| instruction.message(isa)?.memory_op()?.spill_offset();
        let written = gen_isa::spill_bytes(isa, code);
        if written > claimed || claimed > 0 && code.iter().find_map(spill).is_none() {
            return Err(invalid(format_args!(
                "it claims {claimed} bytes of spills, and writes {written}"
            )));
        }
        Ok(())
    }

    fn is_loaded(&self, info: &KernelInfo, instructions: &[Instruction], tables: &[u8]) -> bool {
        self.code.as_ref().is_some_and(|known| {
            (known.executable.info(), known.executable.instructions(), &known.tables[..])
                == (info, instructions, tables)
        })
    }
}
