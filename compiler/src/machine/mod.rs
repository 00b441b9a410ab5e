//! Gen instructions on virtual registers and flags: the code between `select` and `regalloc`.
//!
//! Invariants:
//! - Control flow is a balanced sequence of markers, so the code has one linear order.
//! - After `legalize`, each instruction is one that the hardware has, when its registers
//!   are placed. Until then it means what the simulator makes of it, at any width and in any type.
//! - A register whose content goes round a loop is mentioned before that loop, if only by
//!   [`Operation::Carried`]. Live intervals then need no data-flow analysis.

mod emit;
mod inst;
mod intervals;
mod operand;
mod parse;
mod print;
mod split;
mod vectors;
mod verify;

use cranelift_entity::{PrimaryMap, entity_impl};
use gen_isa::{Grf, Isa, KernelInfo, Type};
use genlab_ir::Locations;

pub(crate) use emit::{Assignment, Emitted};
pub use inst::{Function, Inst, Operation, Part, Role, Send, Sense};
pub(crate) use intervals::{Interval, Intervals, Position};
pub(crate) use operand::integer;
pub use operand::{Operand, Slice};
pub(crate) use split::runs;
pub(crate) use vectors::Vectors;

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(u32);
entity_impl!(VReg, "v");

impl VReg {
    /// r0, which holds the group's id and is the header of every scratch message.
    pub(crate) const HEADER: Self = Self(0);
    /// The register after the payload. The thread's first instructions put [`Slice::SPILL_BASE`] and
    /// [`Slice::TABLES`] there, if it needs them.
    pub(crate) const PROLOGUE: Self = Self(1);
}

impl Slice {
    /// The dword of r0, and its bits, that say where the thread's scratch memory is.
    pub(crate) const SCRATCH_ADDRESS: (Self, u64) =
        (Self { register: VReg::HEADER, offset: 20, stride: 0, ty: Type::Ud }, 0xFFFF_FC00);
    /// Holds [`SPILL_BASE`].
    pub(crate) const SPILL_BASE: Self =
        Self { register: VReg::PROLOGUE, offset: 0, stride: 0, ty: Type::Ud };
    /// The address of [`Machine::data`].
    pub(crate) const TABLES: Self = Self { offset: 8, ty: Type::Uq, ..Self::SPILL_BASE };
    /// What nothing writes. It stands for what is undefined, so that a sanitizer of the machine code
    /// sees an unset variable, and not whatever had its register before.
    pub(crate) const UNWRITTEN: Self = Self { offset: 16, ..Self::TABLES };
}

/// Where in scratch memory the offsets of spills count from, if messages have offsets. They are signed.
pub(crate) const SPILL_BASE: u32 = 1 << 16;

/// A virtual flag, with a bit for each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VFlag(u32);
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
    /// Part of the thread's payload, where dispatch puts it, or [`VReg::PROLOGUE`].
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

    pub fn is_payload(self) -> bool {
        matches!(self.binding, Binding::Payload(_))
    }

    pub fn grfs(self, isa: Isa) -> u32 {
        self.bytes.div_ceil(isa.grf_bytes())
    }
}

/// A kernel as virtual code.
#[derive(Clone, Debug)]
pub struct Machine {
    /// How it is launched.
    pub info: KernelInfo,
    pub(crate) registers: PrimaryMap<VReg, Register>,
    pub(crate) flags: PrimaryMap<VFlag, ()>,
    /// The instructions.
    pub code: Vec<Inst>,
    /// The kernel's tables. If it has any, the first instructions move their address from immediates.
    pub(crate) data: Vec<u8>,
    pub(crate) globals: Vec<u8>,
    pub(crate) locations: Locations,
    pub(crate) is_legal: bool,
}

impl Machine {
    pub(crate) fn new(info: KernelInfo) -> Self {
        let header = Register::new(info.isa, info.isa.grf_bytes(), Binding::Payload(Grf(0)));
        Self {
            info,
            registers: [header; 2].into_iter().collect(),
            flags: PrimaryMap::new(),
            code: Vec::new(),
            data: Vec::new(),
            globals: Vec::new(),
            locations: Locations::default(),
            is_legal: false,
        }
    }

    /// A fresh register for 1 lane, or for more that are `pitch` bytes apart.
    pub fn temporary(&mut self, lanes: u8, ty: Type, pitch: u32) -> Slice {
        let bytes =
            if lanes == 1 { pitch } else { (u32::from(lanes) * pitch).max(self.grf_bytes()) };
        Slice::spaced(self.new_register(bytes, Binding::Free), lanes, ty, pitch)
    }

    /// A fresh flag.
    pub fn new_flag(&mut self) -> VFlag {
        self.flags.push(())
    }

    /// The type that holds a flag.
    pub fn flag_type(&self) -> Type {
        if self.width() > 16 { Type::Ud } else { Type::Uw }
    }

    /// How many flags the hardware has at this width.
    pub(crate) fn flag_count(&self) -> u32 {
        2 * self.info.isa.flag_count() / self.flag_type().bytes()
    }

    pub(crate) fn new_register(&mut self, bytes: u32, binding: Binding) -> VReg {
        self.registers.push(Register::new(self.info.isa, bytes, binding))
    }

    pub(crate) fn grf_bytes(&self) -> u32 {
        self.info.isa.grf_bytes()
    }

    /// The first register that dispatch does not write.
    pub(crate) fn after_payload(&self) -> Grf {
        let registers = self.info.cross_thread_bytes().div_ceil(self.grf_bytes());
        Grf(self.info.cross_thread_register() + registers)
    }

    /// Lanes in a thread.
    pub fn width(&self) -> u8 {
        self.info.simd.lanes() as u8
    }
}
