//! Pixels. The simulator checks their coordinates, so here one that is outside is only open.

use std::ops::Range;

use arrayvec::ArrayVec;
use cranelift_entity::EntityRef;
use gen_sim::Argument;
use genlab_ir::interpret::{Colour, Image};
use genlab_ir::{ImageAction, ImageOp, Sampler, Scalar};

use super::Run;
use super::bits::lanes;
use super::faults::{Use, Who};
use super::wave::{Element, Wave};
use crate::arguments::{picture_of, sampler_bits};
use crate::flat::{Content, ObjectId, Step};
use crate::memory::Touch;

/// The bytes of the largest pixel.
type Pixel = ArrayVec<u8, 16>;

impl Run<'_> {
    /// `ty` is that of the colour, of which a read gives one `part`.
    pub(super) fn image(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        (op, ty, part): (ImageOp, Scalar, usize),
        active: u32,
    ) {
        let object = ObjectId::new(op.parameter.into());
        let image = self.image_at(object);
        let image = image.filter(|it| it.component() == ty || step.sources.is_empty());
        let colours = if op.action == ImageAction::Write { 4 } else { 0 };
        let (position, colour) = step.sources.split_at(step.sources.len() - colours);
        for &row in position {
            // Between two pixels a sampler may take either, and its result is open anyway.
            let was_settled = self.is_settled;
            self.rely_on(wave, (step, row), active, Use::Address);
            self.is_settled |= was_settled && matches!(op.action, ImageAction::Sample(_));
        }
        for lane in lanes(active) {
            let who = self.who(wave, lane, step);
            let at = std::array::from_fn(|axis| {
                position.get(axis).map_or(0, |&row| wave.bits(row).get(lane))
            });
            let colour = colour.iter().map(|&row| wave.element(row, lane));
            let element =
                image.and_then(|it| self.pixel((object, it), (op.action, part), at, colour, who));
            self.is_settled &= element.is_some();
            step.result
                .into_iter()
                .for_each(|row| wave.set(row, lane, element.unwrap_or(Element::OPEN)));
        }
    }

    fn image_at(&self, object: ObjectId) -> Option<Image> {
        match (&self.flat.objects[object].content, &self.launch.arguments[object.index()]) {
            (&Content::Argument(Some(kind)), Argument::Image(buffer, shape)) => {
                Image::new(kind, picture_of(shape), buffer.size())
            }
            _ => None,
        }
    }

    fn pixel(
        &mut self,
        (object, image): (ObjectId, Image),
        (action, part): (ImageAction, usize),
        at: [u64; 3],
        colour: impl Iterator<Item = Element>,
        who: Who,
    ) -> Option<Element> {
        // How floats are converted is only bounded.
        let mut element = Element { is_open: image.component().is_float(), ..Element::default() };
        let place = || image.bytes_at(at.map(|bits| Scalar::I32.signed(bits)));
        match action {
            ImageAction::Query(property) => {
                return Some(Element::fixed(image.property(property).into()));
            }
            ImageAction::Read => {
                element.bits =
                    image.read(&self.read_pixel(object, place()?, who, &mut element))[part]
            }
            ImageAction::Sample(sampler) => {
                let sampler = match (sampler, &self.launch.arguments[..]) {
                    (Sampler::Constant(bits), _) => bits,
                    (Sampler::Parameter(position), all) => match all[usize::from(position)] {
                        Argument::Sampler(sampler) => sampler_bits(sampler),
                        _ => return None,
                    },
                };
                let read = |bytes| image.read(&self.read_pixel(object, bytes, who, &mut element));
                let colour =
                    image.sample(read, sampler, at.map(|bits| f32::from_bits(bits as u32)));
                element = Element { bits: colour.ok()?[part], is_open: true, ..element };
            }
            ImageAction::Write => {
                let (mut components, bytes): (Colour, _) = ([0; 4], place()?);
                for (bits, component) in components.iter_mut().zip(colour) {
                    // A component that the format lacks may be left unset.
                    (*bits, element.is_open) = (
                        component.bits,
                        element.is_open || component.is_open || component.taint.bits != 0,
                    );
                }
                let (mut pixel, (target, start)) =
                    (Pixel::from_iter(bytes.clone().map(|_| 0)), self.start_of(object));
                image.write(&mut pixel, components);
                for (offset, byte) in bytes.zip(pixel) {
                    let place =
                        self.reach::<1>(target, start + offset as u64, Touch::Write, who)?;
                    self.write::<1>(
                        place,
                        Scalar::I8,
                        who,
                        Element { bits: byte.into(), ..element },
                    );
                }
            }
        }
        Some(element)
    }

    fn read_pixel(
        &mut self,
        object: ObjectId,
        bytes: Range<usize>,
        who: Who,
        into: &mut Element,
    ) -> Pixel {
        let (target, start) = self.start_of(object);
        let byte = |offset: usize| {
            let place = self.reach::<1>(target, start + offset as u64, Touch::Read, who);
            let element =
                place.map_or(Element::OPEN, |place| self.read::<1>(place, Scalar::I8, who));
            into.is_open |= element.is_open;
            element.bits as u8
        };
        bytes.map(byte).collect()
    }
}
