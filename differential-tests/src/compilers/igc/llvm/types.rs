//! LLVM's types, and how their values lie in memory.

use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Void,
    Integer(u32),
    Float(u32),
    Pointer { space: u32, bits: u32 },
    Vector(usize, Rc<Self>),
    Array(usize, Rc<Self>),
    Struct { fields: Rc<[Self]>, is_packed: bool },
}

pub(super) fn mask(bits: u32) -> u128 {
    u128::MAX.checked_shr(128_u32.saturating_sub(bits)).unwrap_or(0)
}

pub(super) fn signed(value: u128, bits: u32) -> i128 {
    let unused = 128_u32.saturating_sub(bits);
    (value << unused).cast_signed() >> unused
}

impl Type {
    /// A vector's element, or else itself.
    pub fn element(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    /// The width of a scalar, or of a vector's element.
    pub fn bits(&self) -> u32 {
        match *self.element() {
            Self::Integer(bits) | Self::Float(bits) | Self::Pointer { bits, .. } => bits,
            _ => 128,
        }
    }

    pub fn space(&self) -> u32 {
        if let Self::Pointer { space, .. } = *self.element() { space } else { 0 }
    }

    /// With the padding that follows it in an array.
    pub fn size(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Vector(len, element) => {
                (*len as u64 * u64::from(element.bits())).div_ceil(8).next_power_of_two()
            }
            Self::Array(len, element) => *len as u64 * element.size(),
            Self::Struct { fields, .. } => self.offset_of(fields.len()),
            _ => u64::from(self.bits().div_ceil(8).next_power_of_two()),
        }
    }

    fn alignment(&self) -> u64 {
        match self {
            Self::Void | Self::Struct { is_packed: true, .. } => 1,
            Self::Array(_, element) => element.alignment(),
            Self::Struct { fields, .. } => fields.iter().map(Self::alignment).max().unwrap_or(1),
            _ => self.size(),
        }
    }

    pub fn member(&self, index: usize) -> Option<&Self> {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => Some(element),
            Self::Struct { fields, .. } => fields.get(index),
            _ => None,
        }
    }

    /// Where a member starts, or past a struct's last field, where that ends.
    pub fn offset_of(&self, index: usize) -> u64 {
        let Self::Struct { fields, is_packed } = self else {
            return self.member(0).map_or(0, Self::size).wrapping_mul(index as u64);
        };
        let align = |offset: u64, ty: &Self| match is_packed {
            true => offset,
            false => offset.next_multiple_of(ty.alignment()),
        };
        let end = fields.iter().take(index).fold(0, |end, field| align(end, field) + field.size());
        align(end, fields.get(index).unwrap_or(self))
    }

    fn member_count(&self) -> usize {
        match self {
            Self::Vector(len, _) | Self::Array(len, _) => *len,
            Self::Struct { fields, .. } => fields.len(),
            _ => 0,
        }
    }

    /// The offset and the width in bits of each scalar in it.
    pub fn leaves(&self) -> Vec<(u64, u32)> {
        match self {
            &Self::Integer(bits) => (0..bits)
                .step_by(128)
                .map(|start| (u64::from(start / 8), (bits - start).min(128)))
                .collect(),
            Self::Float(_) | Self::Pointer { .. } => vec![(0, self.bits())],
            _ => (0..self.member_count())
                .flat_map(|index| {
                    let leaves = self.member(index).map(Self::leaves).unwrap_or_default();
                    let start = self.offset_of(index);
                    leaves.into_iter().map(move |(offset, bits)| (start + offset, bits))
                })
                .collect(),
        }
    }

    /// The member at the end of a path, after the position of its first leaf.
    pub fn follow(&self, path: &[usize]) -> Option<(usize, &Self)> {
        path.iter().try_fold((0, self), |(first, ty), &index| {
            let before = (0..index).filter_map(|earlier| ty.member(earlier));
            let skipped: usize = before.map(|member| member.leaves().len()).sum();
            Some((first + skipped, ty.member(index)?))
        })
    }
}
