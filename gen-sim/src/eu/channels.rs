//! Which lanes run: execution sizes, flags and predicates.
//!
//! A mask is a `u32`. In a mask of *channels*, bit `c` is the thread's channel `c`; in a mask of
//! *lanes*, bit `i` is the instruction's lane `i`, which is channel `offset + i`.

use gen_isa::{Channels, Instruction, Predicate, PredicateControl};

use super::registers::Slot;
use super::registers::{Layout, Registers};
use crate::fault::Trap;

/// A mask of the first `count` bits, for a count from 1 to 32.
#[inline]
pub(crate) const fn low_bits(count: u32) -> u32 {
    u32::MAX >> (32 - count)
}

/// The positions of the set bits, lowest first.
#[inline]
pub(crate) fn set_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// The channels within an execution size and offset.
#[inline]
pub(crate) fn channel_mask(Channels { size, offset }: Channels) -> Result<u32, Trap> {
    if !size.is_power_of_two() || u32::from(size) + u32::from(offset) > 32 {
        return Err(Trap::illegal("a thread has no such channels"));
    }
    Ok(low_bits(size.into()) << offset)
}

/// The flag that an instruction names, as a mask of channels.
#[derive(Clone, Copy, Default)]
pub(crate) struct FlagBits {
    /// The address of the 32-bit register.
    pub register: u32,
    /// The bit of channel 0.
    pub shift: u8,
}

impl FlagBits {
    #[inline]
    pub fn of(instruction: &Instruction, layout: Layout) -> Result<Self, Trap> {
        let Channels { size, offset } = instruction.channels;
        let shift = 16 * (instruction.flag.0 % 2) as u8;
        if u32::from(shift) + u32::from(offset) + u32::from(size) > 32 {
            return Err(Trap::illegal("the channels run past the end of the flag register"));
        }
        Ok(Self { register: layout.flag_register(instruction.flag.0 / 2)?, shift })
    }

    #[inline(always)]
    pub fn read(self, registers: &Registers) -> u32 {
        registers.read::<u32>(self.register) >> self.shift
    }

    /// The bytes that hold the bits of a run of channels.
    pub fn bytes(self, channels: u32) -> Slot {
        let bits = channels << self.shift;
        let first = bits.trailing_zeros() / 8;
        Slot { address: self.register + first, bytes: 4 - bits.leading_zeros() / 8 - first }
    }

    /// Sets the bits of the channels in `written` to those in `values`.
    #[inline(always)]
    pub fn write(self, registers: &mut Registers, written: u32, values: u32) {
        let old: u32 = registers.read(self.register);
        let changed = (old ^ values << self.shift) & written << self.shift;
        registers.write(self.register, old ^ changed);
    }
}

/// An instruction's predicate, with `any` and `all` as the groups that they stand for.
#[inline]
pub(crate) fn predicate_of(instruction: &Instruction) -> Option<Predicate> {
    use PredicateControl::*;
    let predicate = instruction.predicate?;
    let control = match (predicate.control, instruction.channels.size) {
        (AnyChannel | AllChannels, 1) => PerChannel,
        (AnyChannel, size) => Any(size),
        (AllChannels, size) => All(size),
        (control, _) => control,
    };
    Some(Predicate { control, ..predicate })
}

/// An instruction's predicate, or its lack of one, ready to be evaluated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Predication {
    predicate: Option<Predicate>,
    flag: FlagBits,
}

impl Predication {
    #[inline]
    pub fn of(instruction: &Instruction, layout: Layout) -> Result<Self, Trap> {
        use PredicateControl::*;
        let Some(predicate) = predicate_of(instruction) else { return Ok(Self::default()) };
        match predicate.control {
            PerChannel | Any(2 | 4 | 8 | 16 | 32) | All(2 | 4 | 8 | 16 | 32) => {}
            AnyVertical | AllVertical if instruction.flag.0 < 4 => {}
            _ => return Err(Trap::illegal("there is no such predicate")),
        }
        Ok(Self { predicate: Some(predicate), flag: FlagBits::of(instruction, layout)? })
    }

    /// The plain predicate on a flag.
    pub fn per_channel(flag: FlagBits) -> Self {
        let predicate = Predicate { control: PredicateControl::PerChannel, inverted: false };
        Self { predicate: Some(predicate), flag }
    }

    /// The flag, and whether it is inverted, unless there is no predicate. Fails if channels share bits.
    pub fn as_plain(&self) -> Option<Option<(FlagBits, bool)>> {
        match self.predicate {
            Some(Predicate { control: PredicateControl::PerChannel, inverted }) => {
                Some(Some((self.flag, inverted)))
            }
            Some(_) => None,
            None => Some(None),
        }
    }

    /// The channels that pass.
    #[inline(always)]
    pub fn passing(&self, registers: &Registers) -> u32 {
        let Some(Predicate { control, inverted }) = self.predicate else { return u32::MAX };
        let passing = match control {
            PredicateControl::PerChannel => self.flag.read(registers),
            _ => self.combined(control, registers),
        };
        if inverted { !passing } else { passing }
    }

    /// The forms that look at several bits. They see raw flags, whichever channels are enabled.
    #[inline(never)]
    fn combined(&self, control: PredicateControl, registers: &Registers) -> u32 {
        let own = self.flag.read(registers);
        // f0 and f1 are neighbouring dwords.
        let other = || FlagBits { register: self.flag.register ^ 4, ..self.flag }.read(registers);
        let groups_with_any = |bits: u32, size: u8| {
            let groups = (0..32).step_by(size.into()).map(|first| low_bits(size.into()) << first);
            groups.filter(|group| bits & group != 0).fold(0, |all, group| all | group)
        };
        match control {
            PredicateControl::AnyVertical => own | other(),
            PredicateControl::AllVertical => own & other(),
            PredicateControl::Any(size) => groups_with_any(own, size),
            PredicateControl::All(size) => !groups_with_any(!own, size),
            _ => own,
        }
    }
}
