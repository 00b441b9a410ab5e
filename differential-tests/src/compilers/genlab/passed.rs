//! The latest forms of a program, so that one which a pass left alone is not run again.
//!
//! Forms are compared whole: a pass's own word that it changed nothing is not taken. Each `see_`
//! method says whether the form is known, and if not, verifies it and keeps it.

use gen_isa::{Code, Instruction, KernelInfo};
use gen_sim::{Executable, Memory, Protection};
use genlab_compiler::{Compiled, Unencoded};
use genlab_ir::Kernel;
use genlab_ir::interpret::Lockstep;

use crate::oracle::{FailureKind, Loaded, Mismatch};

pub(super) struct Passed {
    kernel: Kernel,
    /// Those of `kernel`.
    locksteps: Vec<Lockstep>,
    /// With the tables that it was linked to.
    code: Option<(Loaded, Vec<u8>)>,
}

fn invalid(error: impl ToString) -> Mismatch {
    Mismatch::new(FailureKind::InvalidOutput, error)
}

impl Passed {
    pub fn new(kernel: Kernel) -> Self {
        Self { kernel, locksteps: Vec::new(), code: None }
    }

    /// The code that has just been seen.
    pub fn code(&mut self) -> &mut Loaded {
        &mut self.code.as_mut().expect("code has just been seen").0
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
        let (checks_waits, instructions) = (code.has_waits, code.link(address));
        let is_known = self.is_loaded(info, &instructions, tables)
            && (self.code().checks_waits == checks_waits || !info.isa.has_software_scoreboard());
        if !is_known {
            let executable = Executable::from_instructions(info, instructions);
            self.code = Some((Loaded { executable, memory, checks_waits }, tables.to_vec()));
        }
        Ok(is_known)
    }

    /// A binary is known if it decodes to the instructions that have just been run.
    pub fn see_binary(&mut self, compiled: &Compiled) -> Result<bool, Mismatch> {
        let (zebin, info) = (compiled.zebin(), &compiled.kernel.info);
        let is_known = zebin.data.is_empty() && {
            let code = Code::decode(info.isa, &compiled.kernel.code).map_err(invalid)?;
            let mut decoded = code.into_instructions();
            decoded.iter_mut().for_each(|instruction| instruction.options.compacted = false);
            self.is_loaded(info, &decoded, &[])
        };
        if !is_known {
            self.code = Some((Loaded::from_binary(zebin, &info.name)?, Vec::new()));
        }
        check_spill_bytes(&self.code().executable, compiled.spill_bytes)?;
        Ok(is_known)
    }

    fn is_loaded(&self, info: &KernelInfo, instructions: &[Instruction], tables: &[u8]) -> bool {
        self.code.as_ref().is_some_and(|(Loaded { executable, .. }, known_tables)| {
            (executable.info(), executable.instructions(), &known_tables[..])
                == (info, instructions, tables)
        })
    }
}

/// Room for spills is claimed just if the code spills. A spilled register may have parts that
/// nothing writes, so the claim may be the larger.
fn check_spill_bytes(executable: &Executable, claimed: u32) -> Result<(), Mismatch> {
    let (isa, code) = (executable.info().isa, executable.instructions());
    let spill = |instruction: &Instruction| {
        instruction.message(isa)?.memory_op().filter(|op| op.is_spill())
    };
    let written = gen_isa::spill_bytes(isa, code);
    if written > claimed || claimed > 0 && code.iter().find_map(spill).is_none() {
        return Err(invalid(format!("it claims {claimed} bytes of spills, and writes {written}")));
    }
    Ok(())
}
