//! The few draws that are no rendering.
//!
//! On a queue that can render, Mesa fills and copies buffers and images by drawing a rectangle, with a pixel
//! shader from its library BLORP. No API can draw a list of rectangles, so those are known by their
//! shape, and carried out without their shaders. Any other draw that makes a pixel is refused.

use std::collections::HashMap;

use super::Fields;
use super::blit::Corner;
use super::state::State;
use super::surface::Picture;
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
/// More than any shader of BLORP has.
const MOST_INPUT_BYTES: u32 = 256;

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
        let is_rectangle = self.last(TOPOLOGY).bits(1, 0..=5) == RECTANGLES && vertices == 3;
        let transfer = if is_direct && is_rectangle {
            self.transfer(instances, state, space, model)
        } else {
            None
        };
        transfer.unwrap_or_else(|| Err(Stop::unimplemented("drawing, but to fill or to copy")))
    }

    /// `None` if the draw is no fill or copy. Each instance of a fill is a layer.
    fn transfer(
        &self,
        layers: u32,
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
        let bytes = space
            .read_bytes(buffers.address(6, 1), buffers.dword(8).min(MOST_INPUT_BYTES) as usize)
            .ok()?;
        let inputs: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(&bytes);

        let table = state.binding_table(self.last(PIXEL_TABLE).offset(1, 5..=20));
        let surface = |index, [x, y, z]: [u32; 3]| {
            let Picture { address: image, layout, format, first_layer, .. } =
                table.surface(index, space).ok()?.picture(model).ok()?;
            Some((Corner { image, layout, position: [x, y, first_layer + z] }, format))
        };
        let target = |layer| surface(0, [corner[0], corner[1], layer]);
        let (first, format) = target(0)?;
        match (self.last(PIXEL_SHADER).bits(3, 18..=25), inputs.get(1..)?) {
            (1, &[color, ..]) => {
                let targets = (0..layers).map(target).collect::<Option<Vec<_>>>()?;
                Some(
                    targets
                        .iter()
                        .try_for_each(|(corner, _)| corner.fill(size, &format.pixel(color), space)),
                )
            }
            (2, &[transform, ref offsets @ .., [_, _, layer, _]])
                if layers == 1 && offsets.len() < 2 =>
            {
                let [x_scale, x_offset, y_scale, y_offset] = transform.map(f32::from_bits);
                let [source_x, source_y, target_x, target_y] =
                    offsets.first().copied().unwrap_or_default().map(|it| it as f32);
                let position = [
                    left - target_x + x_offset + source_x,
                    top - target_y + y_offset + source_y,
                    f32::from_bits(layer),
                ];
                let (source, its_format) = surface(1, position.map(|it| it as u32))?;
                let is_copy = [x_scale, y_scale] == [1.0; 2] && its_format == format;
                is_copy.then(|| first.copy_from(source, size, space))
            }
            _ => None,
        }
    }
}
