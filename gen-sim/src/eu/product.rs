//! `dpas`: the product of two small matrices, added to a third.

use gen_isa::{Arf, Dpas, Instruction, Matrix, Opcode, Place, Type};

use super::Thread;
use super::channels::{channel_mask, set_bits};
use super::float::{Format, Mode};
use super::registers::{Layout, Registers, Slot};
use super::value::Value;
use crate::fault::Trap;

/// A `dpas` whose matrices are known to be in the registers.
pub(crate) struct Product<'a> {
    dpas: &'a Dpas,
    lanes: u32,
    pub result: Slot,
    pub addend: Option<Slot>,
    pub right: Slot,
    pub left: Slot,
}

impl<'a> Product<'a> {
    pub fn new(instruction: &Instruction, dpas: &'a Dpas, layout: Layout) -> Result<Self, Trap> {
        if instruction.opcode != Opcode::Dpas {
            return Err(Trap::unsupported(format!("`{}`", instruction.opcode.name())));
        }
        let lanes = u32::from(instruction.channels.size);
        let [is_float, others @ ..] =
            dpas.matrices().map(|matrix| matrix.precision.ty().is_float());
        let [result, addend, right, left] = dpas.matrices().map(|matrix| matrix.precision.bits());
        if 4 * lanes != layout.isa.grf_bytes() || dpas.repeat == 0 || dpas.depth == 0 {
            return Err(Trap::illegal("`dpas` needs a lane for each dword of a register"));
        }
        if others.contains(&!is_float) || result.min(addend) < 16 || right.max(left) > 32 {
            return Err(Trap::illegal("`dpas` does not take these types"));
        }
        let slot = |index: usize| {
            let (matrix, bytes) = (dpas.matrices()[index], dpas.bytes(lanes)[index]);
            let Place::Grf { register, byte } = matrix.place else {
                return Err(Trap::illegal("a matrix must be in the general registers"));
            };
            let span = layout.grf_span(register, byte.into(), Type::Ub)?;
            span.element(bytes.saturating_sub(1)).map(|_| Slot { address: span.start, bytes })
        };
        let is_zero = matches!(dpas.addend.place, Place::Arf { register: Arf::Null, .. });
        let addend = (!is_zero).then(|| slot(1)).transpose()?;
        Ok(Self { dpas, lanes, result: slot(0)?, addend, right: slot(2)?, left: slot(3)? })
    }

    pub fn rows(&self) -> u32 {
        self.dpas.repeat.into()
    }

    /// An element of the result or of the addend.
    pub fn element(&self, matrix: Slot, row: u32, lane: u32) -> Slot {
        let bytes = matrix.bytes / (self.rows() * self.lanes);
        Slot { address: matrix.address + (row * self.lanes + lane) * bytes, bytes }
    }

    /// All that an element of the result is made from.
    pub fn inputs(&self, row: u32, lane: u32) -> impl Iterator<Item = Slot> {
        let dwords = |start: u32, bytes: u32, pitch: u32| {
            (start..start + bytes).step_by(pitch as usize).map(|address| Slot { address, bytes: 4 })
        };
        let row_bytes = self.left.bytes / self.rows();
        let left = dwords(self.left.address + row * row_bytes, row_bytes, 4);
        let right = dwords(self.right.address + 4 * lane, self.right.bytes, 4 * self.lanes);
        left.chain(right).chain(self.addend.map(|addend| self.element(addend, row, lane)))
    }

    /// The elements of the result, row by row. Floats are rounded to nearest after each step of the
    /// depth. A double holds each sum of integers exactly, so they go the same way.
    fn compute(&self, registers: &Registers) -> Vec<f64> {
        let (dpas, lanes) = (self.dpas, self.lanes as usize);
        let unpack = |slot, matrix| numbers(registers, slot, matrix);
        let (left, right) = (unpack(self.left, dpas.left), unpack(self.right, dpas.right));
        let mut sums = match self.addend {
            Some(addend) => unpack(addend, dpas.addend),
            None => vec![0.0; self.rows() as usize * lanes],
        };
        let is_float = dpas.left.precision.ty().is_float();
        let (step, per_dword) =
            (dpas.products_per_step() as usize, 32 / dpas.right.precision.bits() as usize);
        for (sums, row) in sums.chunks_mut(lanes).zip(left.chunks(usize::from(dpas.depth) * step)) {
            for (first, factors) in (0..).step_by(step).zip(row.chunks(step)) {
                let columns = &right[first / per_dword * per_dword * lanes..];
                for (sum, column) in sums.iter_mut().zip(columns.chunks(per_dword)) {
                    let products =
                        factors.iter().zip(&column[first % per_dword..]).map(|(a, b)| a * b);
                    *sum += products.sum::<f64>();
                    if is_float {
                        *sum = (*sum as f32).into();
                    }
                }
            }
        }
        sums
    }
}

/// The elements of a matrix, in the order of their bits.
fn numbers(registers: &Registers, slot: Slot, matrix: Matrix) -> Vec<f64> {
    let (bits, ty) = (matrix.precision.bits(), matrix.precision.ty());
    let number = |bit: u32| {
        let element = registers.read_element(slot.address + bit / 8, ty.bytes());
        match Value::from_bits(element << (8 * ty.bytes() - bits - bit % 8), ty) {
            // What is smaller than a byte has been moved to the top of one.
            Value::Integer(value) => (value >> (8 * ty.bytes() - bits)) as i64 as f64,
            Value::Float(float) => float.value(),
        }
    };
    (0..8 * slot.bytes).step_by(bits as usize).map(number).collect()
}

impl Thread {
    pub(super) fn multiply(&mut self, instruction: &Instruction, dpas: &Dpas) -> Result<(), Trap> {
        let product = Product::new(instruction, dpas, self.registers.layout)?;
        let enabled = channel_mask(instruction.channels)? & self.unmasked(instruction);
        let (ty, mode) = (dpas.result.precision.ty(), Mode(0).keeping(Format::Single));
        let sums = product.compute(&self.registers);
        for (row, sums) in (0..).zip(sums.chunks(product.lanes as usize)) {
            for lane in set_bits(enabled >> instruction.channels.offset) {
                let value = match sums[lane as usize] {
                    sum if ty.is_float() => Value::Float(mode.round(sum, Format::Single)),
                    sum => Value::Integer((sum as i64).into()),
                };
                let value = if instruction.saturate {
                    value.saturate(ty, mode)
                } else {
                    value.convert(ty, mode)
                };
                self.store(product.element(product.result, row, lane), value.stored_as(ty));
            }
        }
        Ok(())
    }
}
