//! Printing and images, a lane at a time.

use arrayvec::ArrayVec;

use super::cells::{LaneTrap, Rows};
use super::step::Step;
use crate::interpret::Trap;
use crate::interpret::memory::Memory;
use crate::{ImageAction, ImageOp, Op, Sampler, Scalar, Type};

impl Step<'_> {
    /// The elements of an operand, which must all be defined.
    fn elements(
        &self,
        operand: usize,
        lane: usize,
    ) -> Result<ArrayVec<u64, { Type::MAX_LEN }>, Trap> {
        let element = |index| self.operand(operand, index).get(lane).ok_or(Trap::UndefinedValue);
        (0..self.ty(operand).len()).map(element).collect()
    }

    pub fn print(&self, memory: &mut Memory<'_>) -> Result<(), LaneTrap> {
        for lane in self.active {
            let elements = self.elements(0, lane).map_err(|trap| (lane, trap))?;
            let item = self.first_item + lane as u32;
            match self.inst.op {
                Op::Print => memory.print(item, elements[0]),
                _ => memory.print_argument(item, self.ty(0), &elements),
            }
        }
        Ok(())
    }

    pub fn image(
        &self,
        op: ImageOp,
        memory: &mut Memory<'_>,
        rows: &mut Rows,
    ) -> Result<(), LaneTrap> {
        rows.defined[..4].fill(self.active);
        for lane in self.active {
            let result = self.pixel(op, lane, memory).map_err(|trap| (lane, trap))?;
            rows.bits.iter_mut().zip(result).for_each(|(row, bits)| row[lane] = bits);
        }
        Ok(())
    }

    fn pixel(&self, op: ImageOp, lane: usize, memory: &mut Memory<'_>) -> Result<[u64; 4], Trap> {
        let (kernel, image) = (self.cells.plan.kernel, memory.image(op.parameter));
        if let ImageAction::Query(property) = op.action {
            return Ok([image.property(property).into(); 4]);
        }
        let colour = self.inst.result.map_or_else(|| self.ty(1), |result| kernel.ty(result));
        if colour.element() != image.component() {
            return Err(Trap::ChannelType);
        }
        let given = self.elements(0, lane)?;
        let at: [u64; 3] = std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(0));
        let bytes = memory.buffer(op.parameter.into());
        if let ImageAction::Sample(sampler) = op.action {
            let sampler = match sampler {
                Sampler::Constant(bits) => bits,
                Sampler::Parameter(position) => {
                    let parameter = kernel.parameters()[usize::from(position)].value;
                    self.cells.read(parameter, 0).bits[lane] as u8
                }
            };
            let at = at.map(|bits| f32::from_bits(bits as u32));
            return image.sample(|pixel| image.read(&bytes[pixel]), sampler, at);
        }
        let pixel = image.bytes_at(at.map(|bits| Scalar::I32.signed(bits)));
        let pixel = &mut bytes[pixel.ok_or(Trap::OutOfBounds)?];
        if op.action == ImageAction::Write {
            let colour = self.elements(1, lane)?;
            image.write(pixel, std::array::from_fn(|component| colour[component]));
        }
        Ok(image.read(pixel))
    }
}
