//! The bits of a row, in each lane.
//!
//! Most values fit in dwords, of which the host computes twice as many at once as of quadwords. So a row
//! is kept as dwords until something needs more.

pub const LANES: usize = u32::BITS as usize;

/// For each byte, its bits as masks. From a choice by the bits themselves, the optimiser makes masked
/// stores, which some hosts take ten times as long over.
static MASKS: [[i32; 8]; 256] = {
    let (mut masks, mut index) = ([[0; 8]; 256], 0);
    while index < 8 * 256 {
        let (byte, bit) = (index / 8, index % 8);
        masks[byte][bit] = -((byte >> bit & 1) as i32);
        index += 1;
    }
    masks
};

/// The bit of each lane.
static LANE_BITS: [u32; LANES] = {
    let (mut bits, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The integers that lanes are kept in.
pub trait Lane: Copy + Default + Into<u64> {
    /// The low bits.
    fn cut(bits: u64) -> Self;
}

impl Lane for u32 {
    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits as Self
    }
}

impl Lane for u64 {
    #[inline(always)]
    fn cut(bits: u64) -> Self {
        bits
    }
}

/// Which of a row's two forms are up to date.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Form {
    Dwords,
    #[default]
    Both,
    Quadwords,
}

#[derive(Clone, Default)]
#[repr(C, align(64))]
pub struct Bits {
    form: Form,
    dwords: Aligned<u32>,
    quadwords: Aligned<u64>,
}

#[derive(Clone, Default)]
#[repr(align(64))]
struct Aligned<T>([T; LANES]);

impl Bits {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> u64 {
        self.as_dwords().map_or_else(|| self.quadwords.0[lane], |dwords| dwords[lane].into())
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, bits: u64) {
        if u32::try_from(bits).is_err() {
            self.widen();
            self.form = Form::Quadwords;
        }
        (self.dwords.0[lane], self.quadwords.0[lane]) = (bits as u32, bits);
    }

    /// `None` unless all lanes are known to fit.
    #[inline(always)]
    pub fn as_dwords(&self) -> Option<&[u32; LANES]> {
        (self.form != Form::Quadwords).then_some(&self.dwords.0)
    }

    /// It must have been [widened](Self::widen) since it was last written.
    #[inline(always)]
    pub fn as_quadwords(&self) -> &[u64; LANES] {
        debug_assert!(self.form != Form::Dwords);
        &self.quadwords.0
    }

    #[inline(always)]
    pub fn to_quadwords(&self) -> [u64; LANES] {
        match self.form {
            Form::Dwords => each_lane(|lane| self.dwords.0[lane].into()),
            Form::Both | Form::Quadwords => self.quadwords.0,
        }
    }

    #[inline(always)]
    pub fn widen(&mut self) {
        if self.form == Form::Dwords {
            (self.quadwords.0, self.form) = (self.to_quadwords(), Form::Both);
        }
    }

    /// The lanes whose bits pass a test.
    #[inline(always)]
    pub fn lanes_where(&self, holds: impl Fn(u64) -> bool) -> u32 {
        match self.as_dwords() {
            Some(dwords) => lanes_where(|lane| holds(dwords[lane].into())),
            None => lanes_where(|lane| holds(self.quadwords.0[lane])),
        }
    }

    /// Overwrites all lanes but those that are `kept`.
    #[inline(always)]
    pub fn write<T: Lane>(&mut self, new: &[T; LANES], kept: u32) {
        if size_of::<T>() == size_of::<u32>() && (kept == 0 || self.form != Form::Quadwords) {
            blend(&mut self.dwords.0, new, kept);
            self.form = Form::Dwords;
        } else {
            if kept != 0 {
                self.widen();
            }
            blend(&mut self.quadwords.0, new, kept);
            self.form = Form::Quadwords;
        }
    }
}

#[inline(always)]
fn blend<Old: Lane, New: Lane>(old: &mut [Old; LANES], new: &[New; LANES], kept: u32) {
    let new = each_lane(|lane| Old::cut(new[lane].into()));
    if kept == 0 {
        *old = new;
        return;
    }
    let eights = kept.to_le_bytes();
    *old = each_lane(
        #[inline(always)]
        |lane| {
            let mask = i64::from(MASKS[usize::from(eights[lane / 8])][lane % 8]).cast_unsigned();
            Old::cut(old[lane].into() & mask | new[lane].into() & !mask)
        },
    );
}

/// As `array::from_fn`, which the optimiser does not always turn into vector instructions.
#[inline(always)]
pub fn each_lane<T: Copy + Default>(bits: impl Fn(usize) -> T) -> [T; LANES] {
    let mut all = [T::default(); LANES];
    for (lane, own) in all.iter_mut().enumerate() {
        *own = bits(lane);
    }
    all
}

/// The lanes of a mask.
#[inline(always)]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The mask of the lanes in which something holds.
#[inline(always)]
pub fn lanes_where(holds: impl Fn(usize) -> bool) -> u32 {
    // If the optimiser knew those, it would treat each lane in a way of its own.
    let (bits, mut mask) = (std::hint::black_box(&LANE_BITS), 0);
    for (lane, bit) in bits.iter().enumerate() {
        mask |= bit & u32::from(holds(lane)).wrapping_neg();
    }
    mask
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every sequence of four changes, against a plain array.
    #[test]
    fn a_row_keeps_its_bits_through_every_change_of_form() {
        const CHANGES: u32 = 7;
        for sequence in 0..CHANGES.pow(4) {
            let (mut bits, mut expected) = (Bits::default(), [0; LANES]);
            for turn in 0..4 {
                let small = each_lane(|lane| 100 * turn + lane as u32);
                let large = small.map(|it| u64::from(it) << 30 | 1 << 50);
                let change = sequence / CHANGES.pow(turn) % CHANGES;
                let (new, written) = match change {
                    0..4 => (change % 2, if change < 2 { u32::MAX } else { 0x0ff0_0f0f << turn }),
                    4 | 5 => (change % 2, 1 << turn),
                    _ => (0, 0),
                };
                let new = [small.map(u64::from), large][new as usize];
                match change {
                    0 | 2 => bits.write(&small, !written),
                    1 | 3 => bits.write(&large, !written),
                    4 | 5 => bits.set(turn as usize, new[turn as usize]),
                    _ => bits.widen(),
                }
                lanes(written).for_each(|lane| expected[lane] = new[lane]);
                assert_eq!(each_lane(|lane| bits.get(lane)), expected, "{sequence}");
            }
            bits.widen();
            assert_eq!(*bits.as_quadwords(), expected, "{sequence}");
        }
    }
}
