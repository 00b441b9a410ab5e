//! The few draws that are no rendering.
//!
//! On a queue that can render, Mesa fills and copies buffers and images by drawing a rectangle, with a pixel
//! shader from its library BLORP. No API can draw a list of rectangles, so those are known by their
//! shape, and carried out without their shaders. Any other draw that makes a pixel is refused.

use std::collections::HashMap;

use super::Fields;
use super::blit::Corner;
use super::state::State;
use crate::memory::AddressSpace;
use crate::model::Model;
use crate::stop::Stop;

const VERTEX_BUFFERS: u32 = 0x7808;
const CLIP: u32 = 0x7812;
const PIXEL_SHADER: u32 = 0x7820;
const PIXEL_TABLE: u32 = 0x782A;
const TOPOLOGY: u32 = 0x784B;
const STREAM_OUT: u32 = 0x781E;

const RECTANGLES: u32 = 0x0F;
const REJECT_ALL: u32 = 3;

/// The last 3DSTATE command of each kind.
#[derive(Default)]
pub(super) struct Drawing(HashMap<u32, Vec<u32>>);

impl Drawing {
    pub fn set(&mut self, command: Fields) {
        self.0.insert(command.bits(0, 16..=31), command.0.to_vec());
    }

    fn last(&self, opcode: u32) -> Fields<'_> {
        Fields(self.0.get(&opcode).map_or(&[], Vec::as_slice))
    }

    pub fn draw(
        &self,
        command: Fields,
        state: &State,
        space: &AddressSpace,
        model: &Model,
    ) -> Result<(), Stop> {
        let (is_direct, vertices, instances) =
            (!command.flag(0, 10), command.dword(2), command.dword(4));
        let clip = self.last(CLIP);
        let is_rejected = clip.flag(2, 31) && clip.bits(2, 13..=15) == REJECT_ALL;
        // Drivers work around faults of the hardware with such draws.
        if is_direct && vertices == 0 || is_rejected && !self.last(STREAM_OUT).flag(1, 31) {
            return Ok(());
        }
        let is_rectangle =
            self.last(TOPOLOGY).bits(1, 0..=5) == RECTANGLES && (vertices, instances) == (3, 1);
        let transfer =
            if is_direct && is_rectangle { self.transfer(state, space, model) } else { None };
        transfer.unwrap_or_else(|| Err(Stop::unimplemented("drawing, but to fill or to copy")))
    }

    /// `None` if the draw is no fill or copy.
    fn transfer(
        &self,
        state: &State,
        space: &AddressSpace,
        model: &Model,
    ) -> Option<Result<(), Stop>> {
        let buffers = self.last(VERTEX_BUFFERS);
        let [[right, bottom, _], _, [left, top, _]]: [[f32; 3]; 3] =
            space.read(buffers.address(2, 1)).ok()?;
        let (corner, size) =
            ([left as u32, top as u32], [(right - left) as u32, (bottom - top) as u32]);
        // The shader's inputs are in the second buffer, after a vector for the vertex shader.
        let [_, inputs]: [[u32; 4]; 2] = space.read(buffers.address(6, 1)).ok()?;

        let table = state.binding_table(self.last(PIXEL_TABLE).offset(1, 5..=20));
        let surface = |index, [x, y]: [u32; 2]| {
            let picture = table.surface(index, space).ok()?.picture(model).ok()?;
            Some((
                Corner { image: picture.address, layout: picture.layout, position: [x, y, 0] },
                picture.format,
            ))
        };
        let (target, format) = surface(0, corner)?;
        match self.last(PIXEL_SHADER).bits(3, 18..=25) {
            1 => Some(target.fill(size, &format.pixel(inputs), space)),
            2 => {
                let [x_scale, x_offset, y_scale, y_offset] = inputs.map(f32::from_bits);
                let (source, its_format) =
                    surface(1, [(left + x_offset) as u32, (top + y_offset) as u32])?;
                let is_copy = [x_scale, y_scale] == [1.0; 2] && its_format == format;
                is_copy.then(|| target.copy_from(source, size, space))
            }
            _ => None,
        }
    }
}
