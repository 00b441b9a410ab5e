//! The address spaces, as Intel's compiler numbers them and lays them out.

use rustc_hash::FxHashMap;

use super::types::{Type, mask};
use super::{Leaves, Result, UNDEFINED};

pub(super) const PRIVATE: u32 = 0;
pub(super) const GLOBAL: u32 = 1;
pub(super) const CONSTANT: u32 = 2;
pub(super) const LOCAL: u32 = 3;
const GENERIC: u32 = 4;
/// That of the first entry of the binding table. The others follow.
pub(super) const BOUND: u32 = 2 << 16;
/// The top three bits of a generic pointer say where it points.
const TAG_SHIFT: u32 = 61;
const TAGS: [(u32, u128); 2] = [(PRIVATE, 1), (LOCAL, 2)];
/// The bits of a local address that count. The compiler sets a higher one, to tell it from null.
const LOCAL_BITS: u32 = 24;
const PAGE: u64 = 256;

/// Whose memory an address is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    Launch,
    Group(u64),
    WorkItem(u64),
}

/// Every address holds something, since the compiler may read what it does not use.
#[derive(Default)]
pub(super) struct Memory {
    pages: FxHashMap<(Owner, u64), [u8; PAGE as usize]>,
    /// The address of the buffer behind each space of the binding table.
    pub bound: FxHashMap<u32, u64>,
    /// The same for each handle of a surface.
    pub bindless: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Place(pub Owner, pub u64);

impl Place {
    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0, self.1.wrapping_add(bytes))
    }
}

pub(super) fn cast(pointer: u128, from: &Type, to: &Type) -> u128 {
    let tag = TAGS.iter().find(|(space, _)| *space == from.space() && pointer != 0);
    let cast = match to.space() {
        GENERIC => pointer | tag.map_or(0, |(_, tag)| tag << TAG_SHIFT),
        _ => pointer & mask(TAG_SHIFT),
    };
    cast & mask(to.bits())
}

impl Memory {
    /// Private memory may be reached through a global pointer, so it goes by address: the first 4 GiB.
    pub fn place(&self, space: u32, pointer: u128, [group, item]: [u64; 2]) -> Result<Place> {
        let address = (pointer & mask(TAG_SHIFT)) as u64;
        let is_local = space == LOCAL || space == GENERIC && pointer >> TAG_SHIFT == TAGS[1].1;
        Ok(match space {
            _ if is_local => Place(Owner::Group(group), address & mask(LOCAL_BITS) as u64),
            PRIVATE..=GENERIC if address >> 32 == 0 => Place(Owner::WorkItem(item), address),
            PRIVATE..=GENERIC => Place(Owner::Launch, address),
            _ => {
                let base = self.bound.get(&space).ok_or(format!("the address space {space}"))?;
                Place(Owner::Launch, base + u64::from(address as u32))
            }
        })
    }

    pub fn on_surface(&self, handle: u128, offset: u128) -> Result<Place> {
        let base = self.bindless.get(handle as usize).ok_or("a surface that is no argument")?;
        Ok(Place(Owner::Launch, base + u64::from(offset as u32)))
    }

    pub fn byte(&self, Place(owner, address): Place) -> u8 {
        let page = self.pages.get(&(owner, address / PAGE));
        page.map_or(UNDEFINED as u8, |page| page[(address % PAGE) as usize])
    }

    pub fn write(&mut self, Place(owner, start): Place, bytes: &[u8]) {
        for (offset, &byte) in (0..).zip(bytes) {
            let address = start.wrapping_add(offset);
            let page = self.pages.entry((owner, address / PAGE));
            page.or_insert([UNDEFINED as u8; _])[(address % PAGE) as usize] = byte;
        }
    }

    pub fn read(&self, place: Place, length: u64) -> Vec<u8> {
        (0..length).map(|offset| self.byte(place.plus(offset))).collect()
    }

    pub fn load(&self, place: Place, ty: &Type) -> Leaves {
        let leaf = |(offset, bits): (u64, u32)| {
            let bytes =
                (0..u64::from(bits.div_ceil(8))).map(|at| self.byte(place.plus(offset + at)));
            bytes.rfold(0, |value, byte| value << 8 | u128::from(byte)) & mask(bits)
        };
        ty.leaves().into_iter().map(leaf).collect()
    }

    pub fn store(&mut self, place: Place, ty: &Type, value: &[u128]) {
        for ((offset, bits), leaf) in ty.leaves().into_iter().zip(value) {
            self.write(place.plus(offset), &leaf.to_le_bytes()[..bits.div_ceil(8) as usize]);
        }
    }
}

/// Lowest first.
pub(super) fn bits_of(value: &[u128], ty: &Type) -> Vec<bool> {
    let leaves = ty.leaves().into_iter().zip(value);
    leaves.flat_map(|((_, bits), leaf)| (0..bits).map(move |bit| leaf >> bit & 1 == 1)).collect()
}

/// Those that are lacking are zeros.
pub(super) fn from_bits(bits: Vec<bool>, ty: &Type) -> Leaves {
    let mut bits = bits.into_iter().map(u128::from);
    let mut take = |count| (0..count).zip(&mut bits).fold(0, |leaf, (at, bit)| leaf | bit << at);
    ty.leaves().into_iter().map(|(_, count)| take(count)).collect()
}

pub(super) fn reinterpret(value: &[u128], from: &Type, to: &Type) -> Leaves {
    from_bits(bits_of(value, from), to)
}
