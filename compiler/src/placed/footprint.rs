//! The registers that an instruction reads and writes.

use std::ops::{BitOr, BitOrAssign, Range};

use gen_isa::{
    Arf, Descriptor, DestinationRegion, Grf, Instruction, Isa, Opcode, Operands, Place, Region,
    Source,
};

/// A set of whole registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Registers {
    general: u128,
    /// A bit for each flag subregister, and one for each other kind.
    special: u16,
}

impl Registers {
    /// More than any of its [members](Self::members).
    pub const COUNT: usize = (u128::BITS + u16::BITS) as usize;
    const ACCUMULATORS: Self = Self { general: 0, special: 1 << 8 };
    pub const ADDRESS: Self = Self { general: 0, special: 1 << 9 };
    pub const CONTROL: Self = Self { general: 0, special: 1 << 10 };
    /// Those that the hardware itself reads only after they are written.
    pub const INTERLOCKED: Self = Self { general: 0, special: (1 << 9) - 1 };

    fn general(grfs: Range<u32>) -> Self {
        let below = |end: u32| 1_u128.checked_shl(end).unwrap_or(0).wrapping_sub(1);
        Self { general: below(grfs.end) & !below(grfs.start), special: 0 }
    }

    /// The subregisters that hold some of the flags' bits.
    fn flags(bits: Range<u32>) -> Self {
        let halves = (bits.start / 16..bits.end.div_ceil(16)).filter(|&half| half < 8);
        Self { general: 0, special: halves.map(|half| 1 << half).sum() }
    }

    /// Those that `bytes` bytes from a place cover. An indirect operand may be anywhere.
    fn at(isa: Isa, place: Place, bytes: u32) -> Self {
        match place {
            Place::Grf { register: Grf(first), byte } => {
                Self::general(first..first + (u32::from(byte) + bytes).div_ceil(isa.grf_bytes()))
            }
            Place::Indirect { .. } => Self::general(0..u128::BITS),
            Place::Arf { register: Arf::Flag(number), byte } => {
                let first = 32 * number + 8 * u32::from(byte);
                Self::flags(first..first + 8 * bytes)
            }
            Place::Arf { register: Arf::Accumulator(_) | Arf::Mme(_), .. } => Self::ACCUMULATORS,
            Place::Arf { register: Arf::Address, .. } => Self::ADDRESS,
            Place::Arf { register: Arf::Control, .. } => Self::CONTROL,
            Place::Arf { .. } => Self::default(),
        }
    }

    pub fn meets(self, other: Self) -> bool {
        self.general & other.general != 0 || self.special & other.special != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self { general: self.general & !other.general, special: self.special & !other.special }
    }

    /// Each as a small number.
    pub fn members(self) -> impl Iterator<Item = usize> {
        let bits = |mut set: u128| {
            std::iter::from_fn(move || {
                let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
                set &= set.wrapping_sub(1);
                lowest
            })
        };
        bits(self.general).chain(bits(self.special.into()).map(|bit| u128::BITS as usize + bit))
    }
}

impl BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { general: self.general | other.general, special: self.special | other.special }
    }
}

impl BitOrAssign for Registers {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    pub reads: Registers,
    pub writes: Registers,
}

impl Footprint {
    pub fn of(isa: Isa, instruction: &Instruction) -> Self {
        let Self { mut reads, mut writes } = Self::default();
        let (lanes, first) =
            (u32::from(instruction.channels.size), u32::from(instruction.channels.offset));
        let flags = Registers::flags(
            16 * instruction.flag.0 + first..16 * instruction.flag.0 + first + lanes,
        );
        if instruction.predicate.is_some() {
            reads |= flags;
        }
        if instruction.condition.is_some()
            && !matches!(instruction.opcode, Opcode::Sel | Opcode::Csel)
        {
            writes |= flags;
        }
        match &instruction.operands {
            Operands::Alu { destination, sources }
            | Operands::Math { destination, sources, .. } => {
                for source in sources {
                    let Source::Register { place, region, ty, .. } = *source else { continue };
                    reads |= Registers::at(isa, place, elements(region, lanes) * ty.bytes())
                        | address(place);
                }
                let stride = if let DestinationRegion::Stride(stride) = destination.region {
                    stride
                } else {
                    1
                };
                let bytes = ((lanes - 1) * u32::from(stride) + 1) * destination.ty.bytes();
                writes |= Registers::at(isa, destination.place, bytes);
                reads |= address(destination.place);
                if destination.ty.is_float() || sources.iter().any(|source| source.ty().is_float())
                {
                    reads |= Registers::CONTROL;
                }
                use Opcode::{Addc, Mac, Mach, Macl, Subb};
                if instruction.options.accumulator_write
                    || matches!(instruction.opcode, Addc | Mac | Mach | Macl | Subb)
                {
                    reads |= Registers::ACCUMULATORS;
                    writes |= Registers::ACCUMULATORS;
                }
            }
            Operands::Send(send) => {
                let run = |first: Option<Grf>, length: Option<u32>| {
                    let run = first.map(|Grf(first)| {
                        first..length.map_or(u128::BITS, |length| first + length)
                    });
                    run.map(Registers::general).unwrap_or_default()
                };
                let bits = send.descriptors();
                reads |= run(Some(send.payload), bits.map(|bits| bits.payload_length()));
                reads |= run(send.second_payload, bits.map(|bits| bits.second_payload_length()));
                writes |= run(send.response, bits.map(|bits| bits.response_length()));
                if [send.descriptor, send.extended_descriptor]
                    .iter()
                    .any(|it| matches!(it, Descriptor::Address(_)))
                {
                    reads |= Registers::ADDRESS;
                }
            }
            // This compiler makes neither, but a user's pass may.
            Operands::Dpas(_) | Operands::Jump { .. } => {
                reads |= Registers::general(0..u128::BITS);
                writes |= Registers::general(0..u128::BITS);
            }
            Operands::None | Operands::Sync { .. } | Operands::Branch { .. } => {}
        }
        Self { reads, writes }
    }
}

impl BitOrAssign for Footprint {
    fn bitor_assign(&mut self, other: Self) {
        self.reads |= other.reads;
        self.writes |= other.writes;
    }
}

fn address(place: Place) -> Registers {
    if matches!(place, Place::Indirect { .. }) { Registers::ADDRESS } else { Registers::default() }
}

/// From the first element of a region to its last.
fn elements(region: Region, lanes: u32) -> u32 {
    match region {
        Region::Replicated => 1,
        Region::Rows { vertical, width, horizontal } => {
            let width = u32::from(width).clamp(1, lanes);
            (lanes / width - 1) * u32::from(vertical) + (width - 1) * u32::from(horizontal) + 1
        }
        Region::Swizzled { .. } | Region::AddressPerRow { .. } | Region::Extended { .. } => lanes,
    }
}
