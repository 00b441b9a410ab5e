//! Carrying out a message to an image.

use arrayvec::ArrayVec;
use gen_isa::{Access, ImageAction, ImageOp, MemoryOp, Shape};
use half::f16;

use super::channels::set_bits;
use super::envelope::{Envelope, Piece};
use super::pixels::PixelMessage;
use super::registers::Slot;
use super::suspect::{Charge, Suspect};
use super::tally::Breach;
use super::window::Window;
use super::{Group, Thread};
use crate::fault::Trap;
use crate::image::Color;
use crate::memory::Cells;
use crate::{Checks, Coordinates};

/// The response may overlap the payload, so it is gathered first.
#[derive(Default)]
struct Response {
    /// What each lane of `colored` gets.
    colors: [Color; 32],
    colored: u32,
    unconverted: Vec<(Slot, u64)>,
}

impl Thread {
    pub(super) fn use_image(
        &mut self,
        group: &Group,
        envelope: &Envelope,
        op: &ImageOp,
        enabled: u32,
    ) -> Result<(), Trap> {
        let message = PixelMessage::new(envelope, op, &self.registers, group.bindings)?;
        let mut response = Response::default();
        if let ImageAction::Block(access, _) = op.action {
            let mut pieces = Vec::new();
            message.pieces(enabled, &mut pieces)?;
            pieces
                .iter()
                .try_for_each(|piece| self.move_unconverted(group, access, piece, &mut response))?;
        }
        let window = group.window(self, message.surface, 0);
        for lane in message.lanes(enabled) {
            let outcome = self.use_pixel(group, (&message, &window), lane, &mut response);
            outcome.map_err(|trap| trap.in_channel(Some(message.channel(lane))))?;
        }
        let is_float = op.action != ImageAction::Size
            && !matches!(op.action.access(), Access::Atomic { .. })
            && !message.image.format.is_integer();
        for (component, first) in ArrayVec::<_, 4>::from_iter(message.results(0)) {
            for lane in set_bits(response.colored) {
                let bits = response.colors[lane as usize][component];
                let address = first.address + lane * first.bytes;
                match first.bytes {
                    4 => self.registers.write(address, bits),
                    2 if is_float => {
                        self.registers.write(address, f16::from_f32(f32::from_bits(bits)).to_bits())
                    }
                    bytes => self.registers.write_element(address, bytes, bits.into()),
                }
            }
        }
        for (slot, value) in response.unconverted {
            self.registers.write_element(slot.address, slot.bytes, value);
        }
        Ok(())
    }

    #[inline(always)]
    fn use_pixel(
        &self,
        group: &Group,
        (message, window): (&PixelMessage, &Window),
        lane: u32,
        response: &mut Response,
    ) -> Result<(), Trap> {
        if group.bindings.dispatch.settings.checks == Checks::Sanitize {
            self.check_coordinates(group, message, lane)?;
        }
        let image = &message.image;
        response.colors[lane as usize] = match (message.op.action, message.op.action.access()) {
            (ImageAction::Size, _) => {
                let size =
                    |axis| if axis < image.kind.coordinates() { image.size[axis] } else { 0 };
                [size(0), size(1), size(2), 1]
            }
            (_, Access::Read) => image.swizzled(self.read_pixels(group, (message, window), lane)),
            (_, Access::Write) => return self.write_pixel(group, message, lane),
            (_, access @ Access::Atomic { .. }) => match message.atomic_piece(lane) {
                Some(piece) => return self.move_unconverted(group, access, &piece, response),
                None => [0; 4],
            },
        };
        response.colored |= 1 << lane;
        Ok(())
    }

    #[inline(always)]
    fn read_pixels(&self, group: &Group, source: (&PixelMessage, &Window), lane: u32) -> Color {
        let (taps, mut sum) = (source.0.taps(lane), [-0.0; 4]);
        if let Some(position) = taps.as_only() {
            return self.read_pixel(group, source, lane, position);
        }
        for tap in taps.iter() {
            let color = self.read_pixel(group, source, lane, tap.position);
            sum = std::array::from_fn(|it| sum[it] + tap.weight * f32::from_bits(color[it]));
        }
        sum.map(f32::to_bits)
    }

    #[inline(always)]
    fn read_pixel(
        &self,
        group: &Group,
        (message, window): (&PixelMessage, &Window),
        lane: u32,
        position: [i32; 3],
    ) -> Color {
        let PixelMessage { image, codec, sampler, .. } = message;
        let Some(offset) = image.offset(position) else {
            return codec.border(sampler.map_or([0; 4], |sampler| sampler.border));
        };
        if window.is_mapped
            && let Some((_, destination)) = message.results(lane).next()
        {
            let request = message.request(offset, codec.bytes, Some(message.channel(lane)));
            group.suspect_if_mapped(self, *window, request, destination);
        }
        // What lies beyond the buffer is zeros.
        let within = window.cells.len().saturating_sub(offset as usize).min(codec.bytes as usize);
        let color =
            codec.decode(window.cells.get(offset as usize, within).map_or(0, Cells::read_wide));
        let is_filtered = sampler.is_some() && !image.format.is_integer();
        if is_filtered { color.map(without_denormal) } else { color }
    }

    fn write_pixel(&self, group: &Group, message: &PixelMessage, lane: u32) -> Result<(), Trap> {
        let format = &message.image.format;
        let Some(offset) = message.image.offset(message.position(lane)) else { return Ok(()) };
        let mut color = [0, 0, 0, format.one()];
        message
            .stored(lane)
            .for_each(|(component, slot)| color[component] = self.registers.read(slot.address));
        let request = message.request(offset, message.codec.bytes, Some(message.channel(lane)));
        let (cells, pixel) = (group.resolve(self, request)?, message.codec.encode(color));
        for (start, half) in [(0, pixel as u64), (8, (pixel >> 64) as u64)] {
            cells
                .get(start, cells.len().saturating_sub(start).min(8))
                .inspect(|part| part.write(half));
        }
        Ok(())
    }

    fn move_unconverted(
        &self,
        group: &Group,
        access: Access,
        piece: &Piece,
        response: &mut Response,
    ) -> Result<(), Trap> {
        let op = MemoryOp::per_lane(
            access,
            piece.request.surface,
            1,
            Shape::unaligned(piece.request.bytes as u8),
        );
        let old = self.access(group, &op, piece, piece.request.address)?;
        response.unconverted.extend(piece.response.map(|slot| (slot, old)));
        Ok(())
    }

    /// The hardware defines what lies outside an image, but a language may not. A compiler may hoist a read
    /// above the test of its sampler, so a read counts only if its value is used.
    fn check_coordinates(
        &self,
        group: &Group,
        message: &PixelMessage,
        lane: u32,
    ) -> Result<(), Trap> {
        let rule = group.bindings.dispatch.notes.coordinates;
        let outside = match (message.op.action, message.sampler) {
            _ if rule == Coordinates::Free => None,
            (_, Some(sampler)) => sampler.forbids(&message.image, message.coordinates(lane)),
            (ImageAction::Load { .. }, _) if rule == Coordinates::LoadsMayClamp => None,
            _ => Some(message.position(lane))
                .filter(|&position| message.image.offset(position).is_none()),
        };
        let Some(position) = outside else { return Ok(()) };
        let (request, breach) =
            (message.request(0, 4, Some(message.channel(lane))), Breach::OutsideImage(position));
        if message.op.action.access() != Access::Read {
            return group.breach(self, self.ip, request, breach).map(drop);
        }
        for (_, slot) in message.results(lane) {
            let charge = Charge::Breach(breach);
            group.suspect(
                self,
                Suspect { request, destination: slot.address, bytes: 0..slot.bytes, charge },
            );
        }
        Ok(())
    }
}

/// A filter takes one for a zero of its sign. A plain load keeps it.
fn without_denormal(bits: u32) -> u32 {
    let (exponent, sign) = (f32::INFINITY.to_bits(), (-0_f32).to_bits());
    bits & if bits & exponent == 0 { sign } else { u32::MAX }
}
