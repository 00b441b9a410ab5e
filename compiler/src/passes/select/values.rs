//! IR values as Gen operands.

use cranelift_entity::{EntitySet, SecondaryMap};
use gen_isa::Type;
use genlab_ir::analysis::Groups;
use genlab_ir::{Kernel, Op, Origin, Scalar, Space, Value};

use super::Selector;
use crate::machine::{Operand, Slice, integer};

/// How a value is used, from least to most demanding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    #[default]
    Unused,
    /// Only as the one condition of a branch or select.
    Tested,
    Data,
}

pub(super) fn usage(kernel: &Kernel) -> SecondaryMap<Value, Usage> {
    let mut usage = SecondaryMap::with_capacity(kernel.values().len());
    let mut note = |value: Value, is_test: bool| {
        let new =
            if is_test && !kernel.ty(value).is_vector() { Usage::Tested } else { Usage::Data };
        usage[value] = new.max(usage[value]);
    };
    for block in kernel.blocks.values() {
        for inst in &block.insts {
            (0..)
                .zip(&inst.operands)
                .for_each(|(i, &value)| note(value, inst.op == Op::Select && i == 0));
        }
        let has_condition = block.terminator.chooser().is_some();
        (0..)
            .zip(block.terminator.uses())
            .for_each(|(i, value)| note(value, has_condition && i == 0));
    }
    usage
}

/// The local pointers that do not plainly come from an array or an argument, and so may be null.
pub(super) fn stray_pointers(kernel: &Kernel) -> EntitySet<Value> {
    let is_local = |value: Value| kernel.ty(value).space() == Some(Space::Local);
    if !kernel.values().any(is_local) {
        return EntitySet::new();
    }
    let is_literal = |value: Value| !kernel.is_computed(value) && kernel.alignment(value).is_none();
    let mut pending: Vec<Value> =
        kernel.values().filter(|&v| is_local(v) && is_literal(v)).collect();
    let mut inputs = kernel.phi_inputs();
    for inst in kernel.insts() {
        let Some(result) = inst.result.filter(|&result| is_local(result)) else { continue };
        if matches!(inst.op, Op::Offset | Op::Select) {
            inputs.extend(inst.operands.iter().map(|&operand| (result, operand)));
        } else {
            pending.push(result);
        }
    }
    let readers = Groups::new(kernel.values().len(), inputs.iter().map(|&(to, from)| (from, to)));
    readers.reached_from(pending)
}

/// The type that holds the bits of a scalar, whatever they mean.
pub(super) fn raw(scalar: Scalar) -> Type {
    integer(if scalar == Scalar::Bool { 4 } else { scalar.bytes() }, false)
}

/// The type in which a scalar is computed.
pub(super) fn numeric(scalar: Scalar, is_signed: bool) -> Type {
    match scalar {
        Scalar::F16 => Type::Hf,
        Scalar::F32 => Type::F,
        Scalar::F64 => Type::Df,
        Scalar::Bool
        | Scalar::I8
        | Scalar::I16
        | Scalar::I32
        | Scalar::I64
        | Scalar::Pointer(_) => integer(raw(scalar).bytes(), is_signed),
    }
}

/// Only a plain move may write packed bytes, so bytes lie a word apart.
fn lane_pitch(ty: Type) -> u32 {
    ty.bytes().max(2)
}

impl Selector<'_> {
    /// The lanes that an instruction needs to write a slice.
    pub(super) fn lanes(&self, slice: Slice) -> u8 {
        if slice.stride == 0 { 1 } else { self.width }
    }

    pub(super) fn lanes_of(&self, value: Value) -> u8 {
        if self.program.uniformity.is_uniform(value) { 1 } else { self.width }
    }

    /// A fresh register for 1 lane or for all.
    pub(super) fn temporary(&mut self, lanes: u8, ty: Type) -> Slice {
        self.machine.temporary(lanes, ty, lane_pitch(ty))
    }

    /// The storage of an element of a computed value, unless the element is known to be undefined.
    pub(super) fn home(&mut self, value: Value, element: usize) -> Option<Slice> {
        let cell = self.program.storage.cell(value, element)?;
        let (lanes, ty) = (self.lanes_of(value), raw(self.kernel.ty(value).element()));
        let place = self.cells[cell].unwrap_or_else(|| (self.temporary(lanes, ty).register, 0));
        self.cells[cell] = Some(place);
        Some(Slice { offset: place.1, ..Slice::spaced(place.0, lanes, ty, lane_pitch(ty)) })
    }

    /// The bits of an element, unless it is known to be undefined.
    pub(super) fn bits(&mut self, value: Value, element: usize) -> Option<Operand> {
        let scalar = self.kernel.ty(value).element();
        match self.kernel.origin(value) {
            Origin::Constant(bits) if scalar == Scalar::Bool => {
                Some(Operand::dword(bits.wrapping_neg()))
            }
            Origin::Constant(bits) => Some(Operand::immediate(bits, raw(scalar))),
            Origin::Any => Some(Operand::immediate(0, raw(scalar))),
            Origin::Parameter(_) | Origin::Array { .. } | Origin::Table { .. } => {
                Some(self.input(value, element))
            }
            Origin::Computed | Origin::Undef => self.home(value, element).map(Operand::from),
        }
    }

    /// An element as a type of its own size. An undefined one is [`Slice::UNWRITTEN`].
    pub(super) fn source(&mut self, value: Value, element: usize, ty: Type) -> Operand {
        self.bits(value, element).unwrap_or(Slice::UNWRITTEN.into()).piece(ty, 0)
    }
}
