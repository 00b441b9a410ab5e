//! A message to an image, as the pixels that each of its lanes touches.
//!
//! The core, the checkers and the cycle model all start from here. A pixel outside its image reads as the
//! border colour, and a write to it is dropped.

use arrayvec::ArrayVec;
use gen_isa::{Access, BlockHeader, ImageAction, ImageOp, Surface};
use half::f16;

use super::Bindings;
use super::channels::set_bits;
use super::envelope::{Envelope, Piece};
use super::registers::{Registers, Slot};
use super::start::SAMPLER_DWORD;
use super::start::surface_at;
use super::window::Request;
use crate::fault::Trap;
use crate::image::{Codec, Taps};
use crate::{Image, SamplerState, SurfaceState, Swizzle};

/// The dword of a sampler's header with the components that it leaves out, and a shift for each coordinate.
const OPTIONS_DWORD: u32 = 2;
const WANTS_RESIDENCY: u32 = 1 << 23;

/// A message with its image and its sampler.
pub(crate) struct PixelMessage<'a> {
    pub op: &'a ImageOp,
    pub surface: Surface,
    pub image: Image,
    pub codec: Codec,
    pub sampler: Option<SamplerState>,
    envelope: &'a Envelope,
    registers: &'a Registers,
    shift: [i32; 3],
    /// How far into the payload the row of each coordinate is, unless the message leaves it out.
    coordinate_rows: [Option<u32>; 3],
    /// Each component that is written, and the same of its row.
    stored_rows: ArrayVec<(usize, u32), 4>,
    /// Each component that is read, and where the first lane gets it.
    first_results: ArrayVec<(usize, Slot), 4>,
}

impl Envelope {
    /// A lane's part of the row that starts so far into the payload.
    #[inline(always)]
    fn in_row(&self, row: u32, bytes: u8, lane: u32) -> Slot {
        Slot { address: self.payload(row + lane * u32::from(bytes)), bytes: bytes.into() }
    }

    fn header_bytes(&self, op: &ImageOp) -> u32 {
        u32::from(op.has_header || op.lanes == 0) * self.isa.grf_bytes()
    }

    fn parameter_row(&self, op: &ImageOp, row: u32) -> u32 {
        self.header_bytes(op) + row * op.row_bytes(op.parameter_bytes, self.isa)
    }

    fn stored_row(&self, op: &ImageOp, row: u32) -> u32 {
        self.parameter_row(op, op.parameters.into())
            + row * op.row_bytes(op.component_bytes, self.isa)
    }

    fn parameter(&self, op: &ImageOp, lane: u32, row: u32) -> Slot {
        self.in_row(self.parameter_row(op, row), op.parameter_bytes, lane)
    }

    fn stored(&self, op: &ImageOp, lane: u32, row: u32) -> Slot {
        self.in_row(self.stored_row(op, row), op.component_bytes, lane)
    }

    /// A lane's part of each row that the response has room for.
    fn results(&self, op: &ImageOp, lane: u32) -> impl Iterator<Item = Slot> + use<> {
        let (Slot { address, bytes: room }, bytes) =
            (self.response.unwrap_or(Slot { address: 0, bytes: 0 }), op.component_bytes);
        let pitch = op.row_bytes(bytes, self.isa);
        (0..room / pitch).map(move |row| Slot {
            address: address + row * pitch + lane * u32::from(bytes),
            bytes: bytes.into(),
        })
    }

    /// As [`Self::reads`].
    pub(super) fn image_reads(&self, op: &ImageOp, lane: u32) -> Vec<Slot> {
        let register = |index: u32| Slot {
            address: self.payload(index * self.isa.grf_bytes()),
            bytes: self.isa.grf_bytes(),
        };
        if op.lanes == 0 {
            return (0..op.lengths.address + op.lengths.data)
                .map(register)
                .chain(self.handle)
                .collect();
        }
        let header =
            op.has_header.then(|| Slot { address: self.payload(4 * OPTIONS_DWORD), bytes: 8 });
        let parameters = (0..op.parameters.into()).map(|row| self.parameter(op, lane, row));
        let stored = (0..op.data_rows()).map(|row| self.stored(op, lane, row));
        parameters.chain(stored).chain(header).chain(self.handle).collect()
    }

    /// As [`Self::writes`].
    pub(super) fn image_writes(&self, op: &ImageOp, lane: u32) -> Vec<Slot> {
        if op.lanes == 0 {
            self.response.into_iter().collect()
        } else {
            self.results(op, lane).collect()
        }
    }
}

impl<'a> PixelMessage<'a> {
    pub fn new(
        envelope: &'a Envelope,
        op: &'a ImageOp,
        registers: &'a Registers,
        bindings: &Bindings,
    ) -> Result<Self, Trap> {
        let surface = envelope
            .handle
            .map_or(op.surface, |handle| surface_at(op.surface, registers.read(handle.address)));
        let image = match bindings.state(surface) {
            SurfaceState::Image(image) => image,
            SurfaceState::Buffer(buffer) if op.action == ImageAction::Size => {
                Image::of_bytes(buffer)
            }
            SurfaceState::Unsupported(what) => return Err(Trap::unsupported(what)),
            SurfaceState::Null | SurfaceState::Buffer(_) | SurfaceState::Span(_) => {
                return Err(Trap::illegal("the message's surface is no image"));
            }
        };
        let header = |dword: u32| {
            (op.has_header && op.lanes > 0)
                .then(|| registers.read::<u32>(envelope.payload(4 * dword)))
        };
        let options = header(OPTIONS_DWORD).unwrap_or(0);
        if options & WANTS_RESIDENCY != 0 {
            return Err(Trap::unsupported("asking which pixels are resident"));
        }
        let sampler = match op.action {
            ImageAction::Sample { sampler, .. } => {
                let table = header(SAMPLER_DWORD).unwrap_or(bindings.dispatch.sampler_table);
                Some(
                    bindings
                        .sampler(table.wrapping_add(u32::from(sampler) * SamplerState::BYTES))?,
                )
            }
            _ => None,
        };
        let components =
            || set_bits(u32::from(op.components) & !(options >> 12) & 0xF).map(|it| it as usize);
        let coordinate_rows = std::array::from_fn(|axis| {
            let row = op.action.parameter(axis);
            let is_used = axis < image.kind.coordinates() && row < op.parameters.into();
            (is_used && op.action != ImageAction::Size)
                .then(|| envelope.parameter_row(op, row as u32))
        });
        let stored_rows = (0..op.data_rows()).map(|row| envelope.stored_row(op, row));
        let results = (op.lanes > 0).then(|| envelope.results(op, 0)).into_iter().flatten();
        let shift = [8, 4, 0].map(|bit| (options << (28 - bit)).cast_signed() >> 28);
        Ok(Self {
            op,
            surface,
            image,
            codec: image.format.codec(),
            sampler,
            envelope,
            registers,
            shift,
            coordinate_rows,
            stored_rows: components().zip(stored_rows).collect(),
            first_results: components().zip(results).collect(),
        })
    }

    /// The lanes that take part, when some channels are enabled.
    pub fn lanes(&self, enabled: u32) -> impl Iterator<Item = u32> + use<> {
        set_bits(if self.op.lanes == 0 { 0 } else { enabled >> self.envelope.channels.offset })
    }

    pub fn channel(&self, lane: u32) -> u32 {
        u32::from(self.envelope.channels.offset) + lane
    }

    /// Where a lane has each of the image's coordinates, unless the message leaves it out.
    #[inline(always)]
    pub fn coordinate_slots(&self, lane: u32) -> [Option<Slot>; 3] {
        self.coordinate_rows
            .map(|row| Some(self.envelope.in_row(row?, self.op.parameter_bytes, lane)))
    }

    /// Those of a sample.
    #[inline(always)]
    pub fn coordinates(&self, lane: u32) -> [f32; 3] {
        self.coordinate_slots(lane).map(|slot| match slot {
            None => 0.0,
            Some(Slot { address, bytes: 2 }) => {
                f16::from_bits(self.registers.read(address)).to_f32()
            }
            Some(Slot { address, .. }) => self.registers.read(address),
        })
    }

    /// That of any other message.
    #[inline(always)]
    pub fn position(&self, lane: u32) -> [i32; 3] {
        let slots = self.coordinate_slots(lane);
        std::array::from_fn(|axis| {
            let given = slots[axis].map_or(0, |Slot { address, bytes }| match bytes {
                2 => self.registers.read::<i16>(address).into(),
                _ => self.registers.read::<i32>(address),
            });
            given.saturating_add(if axis < self.image.kind.dimensions() {
                self.shift[axis]
            } else {
                0
            })
        })
    }

    #[inline(always)]
    pub fn taps(&self, lane: u32) -> Taps {
        match &self.sampler {
            Some(sampler) => sampler.taps(&self.image, self.coordinates(lane), self.shift),
            None => Taps::only(self.position(lane)),
        }
    }

    /// Each component that a lane gets, and where.
    #[inline(always)]
    pub fn results(&self, lane: u32) -> impl Iterator<Item = (usize, Slot)> {
        self.first_results.iter().map(move |&(component, first)| {
            (component, Slot { address: first.address + lane * first.bytes, ..first })
        })
    }

    /// Each component that a lane writes, and where it has it.
    #[inline(always)]
    pub fn stored(&self, lane: u32) -> impl Iterator<Item = (usize, Slot)> {
        let slot = move |row| self.envelope.in_row(row, self.op.component_bytes, lane);
        self.stored_rows.iter().map(move |&(component, row)| (component, slot(row)))
    }

    pub fn request(&self, offset: u64, bytes: u32, channel: Option<u32>) -> Request {
        let operation = self.op.action.access().into();
        Request { operation, surface: self.surface, address: offset, bytes, alignment: 1, channel }
    }

    /// The one element of a lane's atomic, if its pixel is inside.
    pub fn atomic_piece(&self, lane: u32) -> Option<Piece> {
        let (offset, rows) = (self.image.offset(self.position(lane))?, self.op.data_rows());
        let [data, expected] =
            [1, 2].map(|back| Some(self.envelope.stored(self.op, lane, rows.checked_sub(back)?)));
        let request = Request { alignment: 4, ..self.request(offset, 4, Some(self.channel(lane))) };
        Some(Piece {
            request,
            data,
            expected,
            response: self.envelope.results(self.op, lane).next(),
        })
    }

    /// Adds a piece for each component of each pixel that it touches. Several may share a response.
    pub fn pieces(&self, enabled: u32, pieces: &mut Vec<Piece>) -> Result<(), Trap> {
        for lane in self.lanes(enabled).filter(|_| self.op.action != ImageAction::Size) {
            if let Access::Atomic { .. } = self.op.action.access() {
                pieces.extend(self.atomic_piece(lane));
                continue;
            }
            for offset in self.taps(lane).iter().filter_map(|tap| self.image.offset(tap.position)) {
                let mut add = |component, data, response| {
                    let bytes = self.codec.bytes_of(component)?;
                    let request = self.request(
                        offset + u64::from(bytes.start),
                        bytes.len() as u32,
                        Some(self.channel(lane)),
                    );
                    pieces.push(Piece { request, data, expected: None, response });
                    Some(())
                };
                self.stored(lane)
                    .for_each(|(component, slot)| _ = add(component, Some(slot), None));
                for (component, slot) in self.results(lane) {
                    if let Swizzle::Component(source) = self.image.swizzle[component] {
                        add(source.into(), None, Some(slot));
                    }
                }
            }
        }
        if let ImageAction::Block(access, header) = self.op.action {
            self.block_pieces(access, header, pieces)?;
        }
        Ok(())
    }

    /// A piece for each byte. In the registers, a row is padded to a power of two. A read beyond the edge
    /// repeats the pixel there.
    fn block_pieces(
        &self,
        access: Access,
        header: BlockHeader,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), Trap> {
        let (envelope, op, image) = (self.envelope, self.op, &self.image);
        let [left, top]: [i32; 2] = self.registers.read(envelope.payload(header.corner.into()));
        let [width, height] = header
            .size
            .map(|byte| u32::from(self.registers.read::<u8>(envelope.payload(byte.into()))) + 1);
        let (pitch, first) = (width.next_power_of_two().max(4), envelope.header_bytes(op));
        let room = match access {
            Access::Write => ((op.lengths.address + op.lengths.data) * envelope.isa.grf_bytes())
                .saturating_sub(first),
            _ => envelope.response.map_or(0, |slot| slot.bytes),
        };
        if pitch * height > room {
            return Err(Trap::illegal("the message has too few registers for its block"));
        }
        let pixel = i64::from(image.format.bytes());
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let byte = i64::from(left) + i64::from(x);
            let mut position = [byte.div_euclid(pixel), i64::from(top) + i64::from(y), 0];
            let place = |address| Some(Slot { address, bytes: 1 });
            let (data, response) = match envelope.response {
                Some(response) if access == Access::Read => {
                    position = std::array::from_fn(|axis| {
                        position[axis].min(i64::from(image.size[axis]) - 1).max(0)
                    });
                    (None, place(response.address + y * pitch + x))
                }
                _ => (place(envelope.payload(first + y * pitch + x)), None),
            };
            if let Some(offset) = image.offset(position.map(|it| it.try_into().unwrap_or(-1))) {
                let request = self.request(offset + byte.rem_euclid(pixel) as u64, 1, None);
                pieces.push(Piece { request, data, expected: None, response });
            }
        }
        Ok(())
    }
}
