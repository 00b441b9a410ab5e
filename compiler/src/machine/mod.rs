//! Gen instructions on virtual registers and flags: the code between `select` and `regalloc`.
//!
//! Invariants:
//! - Control flow is a balanced sequence of markers, so the code has one linear order.
//! - Each instruction is legal once its registers are placed, and is exactly one Gen instruction.
//! - A register whose content goes round a loop is mentioned before that loop, if only by
//!   [`Operation::Carried`]. Live intervals then need no data-flow analysis.

mod emit;
mod inst;
mod intervals;
mod print;
mod vectors;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use gen_isa::{Grf, Isa, KernelInfo};
use genlab_ir::Locations;

use crate::Error;
pub(crate) use emit::Assignment;
pub(crate) use inst::{Function, Inst, Operand, Operation, Part, Role, Send, Sense, Slice};
pub(crate) use intervals::{Interval, Intervals, Position};
pub(crate) use vectors::Vectors;

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VReg(u32);
entity_impl!(VReg, "v");

impl VReg {
    /// r0, which holds the group's id and is the header of every scratch message.
    pub const HEADER: Self = Self(0);
}

/// A virtual 16-bit flag.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct VFlag(u32);
entity_impl!(VFlag, "f");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register {
    /// 4 or 8 for a scalar, which may share a GRF with others; else whole GRFs.
    pub bytes: u32,
    pub binding: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// Any GRF, or scratch memory.
    Free,
    /// Any GRF. Spilling it would gain nothing, since it only serves one instruction.
    Momentary,
    /// Part of the thread's payload, where dispatch puts it, or the unwritten register after it.
    Payload(Grf),
}

impl Register {
    pub fn new(isa: Isa, bytes: u32, binding: Binding) -> Self {
        let bytes = if bytes <= 8 { bytes.max(4) } else { bytes.next_multiple_of(isa.grf_bytes()) };
        Self { bytes, binding }
    }

    pub fn is_scalar(self) -> bool {
        self.bytes <= 8
    }

    pub fn grfs(self, isa: Isa) -> u32 {
        self.bytes.div_ceil(isa.grf_bytes())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    pub info: KernelInfo,
    pub registers: PrimaryMap<VReg, Register>,
    pub flags: PrimaryMap<VFlag, ()>,
    pub code: Vec<Inst>,
    /// The kernel's tables. If it has any, the first instruction moves their address from an immediate.
    pub data: Vec<u8>,
    pub locations: Locations,
}

impl Machine {
    pub fn new(info: KernelInfo) -> Self {
        let header = Register::new(info.isa, info.isa.grf_bytes(), Binding::Payload(Grf(0)));
        Self {
            info,
            registers: [header].into_iter().collect(),
            flags: PrimaryMap::new(),
            code: Vec::new(),
            data: Vec::new(),
            locations: Locations::default(),
        }
    }

    /// Checks that each predicate's flag has been written: for a NoMask instruction, not under the mask.
    pub fn verify(&self) -> Result<(), Error> {
        let (mut written, mut per_lane) = (EntitySet::new(), EntitySet::new());
        for compare in self.code.iter().filter(|inst| inst.condition.is_some()) {
            written.extend(compare.flag);
            per_lane.extend(compare.flag.filter(|_| !compare.no_mask));
        }
        for inst in &self.code {
            let reason = match inst.predicate.and(inst.flag) {
                Some(flag) if !written.contains(flag) => "nothing writes its flag",
                Some(flag) if inst.no_mask && per_lane.contains(flag) => {
                    "it is NoMask, and its flag has bits only for active lanes"
                }
                _ => continue,
            };
            return Err(Error::IllegalCode {
                instruction: inst.to_string(),
                reason: reason.into(),
            });
        }
        Ok(())
    }

    pub fn new_register(&mut self, bytes: u32, binding: Binding) -> VReg {
        self.registers.push(Register::new(self.info.isa, bytes, binding))
    }

    pub fn grf_bytes(&self) -> u32 {
        self.info.isa.grf_bytes()
    }

    /// The first register that dispatch does not write.
    pub fn after_payload(&self) -> Grf {
        let bytes = self.info.payload.iter().map(|field| field.offset + field.bytes).max();
        Grf(self.info.cross_thread_register() + bytes.unwrap_or(0).div_ceil(self.grf_bytes()))
    }

    /// Lanes in a thread.
    pub fn width(&self) -> u8 {
        self.info.simd.lanes() as u8
    }
}
