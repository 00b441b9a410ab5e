//! The messages that reach an image by coordinates: those of the sampler, typed reads and writes, and
//! media blocks.
//!
//! After any header, a payload has a row for each parameter, and then one for each component that is stored.
//! A response has a row for each component. A row holds a value for each lane, and fills whole registers.

use super::MessageLengths;
use super::descriptors::{Descriptors, Request};
use super::memory::{Access, Surface};
use crate::{Isa, Unit};

/// What a send does to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    /// Which message it is.
    pub action: ImageAction,
    /// The image.
    pub surface: Surface,
    /// The lanes that its rows have. 0 for a block.
    pub lanes: u8,
    /// The rows of its parameters. One that is left out is zero.
    pub parameters: u8,
    /// Bit `c` is set if component `c` of red, green, blue and alpha moves. A sampler's header may clear some.
    pub components: u8,
    /// The size of a parameter: 2 or 4.
    pub parameter_bytes: u8,
    /// The size of a component in the registers.
    pub component_bytes: u8,
    /// Whether its payload starts with a header.
    pub has_header: bool,
    /// As the descriptors give them.
    pub lengths: MessageLengths,
}

/// A message to an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum ImageAction {
    /// Filters at float coordinates, by the entry `sampler` of the table. The first parameter may be a level.
    Sample { sampler: u8, has_level: bool },
    /// Has the sampler fetch one pixel. The third parameter may be a level.
    Load { has_level: bool },
    /// Asks for the size of a level.
    Size,
    /// Has a data port read, write or change one pixel. The fourth parameter is a level.
    Typed(Access),
    /// Moves a rectangle of bytes for the whole thread, with no conversion.
    Block(Access, BlockHeader),
}

/// Where the payload of a media block says which bytes it means. Sizes are stored less one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockHeader {
    /// The byte where the corner is, as two signed dwords: bytes across, and rows down.
    pub corner: u8,
    /// The bytes that hold the width and the height.
    pub size: [u8; 2],
}

/// The error names what is not supported.
type Decoded = Result<ImageOp, &'static str>;

impl ImageAction {
    /// What it does to the pixels that it touches.
    pub const fn access(self) -> Access {
        match self {
            Self::Sample { .. } | Self::Load { .. } | Self::Size => Access::Read,
            Self::Typed(access) | Self::Block(access, _) => access,
        }
    }

    /// Which parameter holds the coordinate u, v or r.
    pub const fn parameter(self, axis: usize) -> usize {
        match self {
            Self::Sample { has_level: true, .. } => axis + 1,
            Self::Load { has_level: true } if axis == 2 => 3,
            _ => axis,
        }
    }
}

impl ImageOp {
    /// One with no header, for all four components, as dwords. Its coordinates are its first payload.
    pub fn per_lane(
        isa: Isa,
        action: ImageAction,
        surface: Surface,
        lanes: u8,
        parameters: u8,
    ) -> Self {
        let row = (4 * u32::from(lanes)).div_ceil(isa.grf_bytes());
        let [data, response] =
            if action.access() == Access::Write { [4 * row, 0] } else { [0, 4 * row] };
        Self {
            action,
            surface,
            lanes,
            parameters,
            components: 0xF,
            parameter_bytes: 4,
            component_bytes: 4,
            has_header: false,
            lengths: MessageLengths { address: u32::from(parameters) * row, data, response },
        }
    }

    /// Bytes from one row to the next, if each value has `bytes`.
    pub const fn row_bytes(self, bytes: u8, isa: Isa) -> u32 {
        (self.lanes as u32 * bytes as u32).next_multiple_of(isa.grf_bytes())
    }

    /// The rows that it stores, after its parameters.
    pub const fn data_rows(self) -> u32 {
        match self.action {
            ImageAction::Typed(Access::Write) => self.components.count_ones(),
            ImageAction::Typed(Access::Atomic { operation, .. }) => operation.operand_count(),
            _ => 0,
        }
    }

    fn new(action: ImageAction, surface: Surface, bits: Descriptors) -> Decoded {
        if !matches!(surface, Surface::Bound(_) | Surface::Bindless(_)) {
            return Err("an image that has no surface state");
        }
        let (address, data) = (bits.payload_length(), bits.second_payload_length());
        let lengths = MessageLengths { address, data, response: bits.response_length() };
        let (has_header, components) = (bits.has_header(), 0xF);
        Ok(Self {
            action,
            surface,
            lanes: 0,
            parameters: 0,
            components,
            parameter_bytes: 4,
            component_bytes: 4,
            has_header,
            lengths,
        })
    }

    /// Takes all of the payload for parameters that is no header and no data.
    fn with_lanes(mut self, lanes: u8, isa: Isa) -> Decoded {
        self.lanes = lanes;
        let payload = (self.lengths.address + self.lengths.data) * isa.grf_bytes();
        let others = u32::from(self.has_header) * isa.grf_bytes()
            + self.data_rows() * self.row_bytes(4, isa);
        let rest =
            payload.checked_sub(others).ok_or("an image message that is too short for its data")?;
        Ok(Self { parameters: (rest / self.row_bytes(self.parameter_bytes, isa)) as u8, ..self })
    }
}

/// The only message to the sampler that could be `op`. Decoding it says whether it is.
pub(super) fn encode_sampler(isa: Isa, op: ImageOp) -> Option<Request> {
    let (kind, sampler, index) = match (op.action, op.surface) {
        (ImageAction::Sample { sampler, .. }, Surface::Bound(index)) => (24, sampler, index),
        (ImageAction::Load { .. }, Surface::Bound(index)) => (26, 0, index),
        _ => return None,
    };
    let registers = op.row_bytes(4, isa) / isa.grf_bytes();
    let control = registers << 17 | kind << 12 | u32::from(sampler) << 8 | u32::from(index);
    Some(Request::new((Unit::Sampler, control)))
}

pub(super) fn sampler(isa: Isa, bits: Descriptors, surface: Surface) -> Decoded {
    let sampler = bits.bits(11, 8) as u8;
    let action = match bits.bits(16, 12) | u32::from(bits.bit(31)) << 5 {
        // Without neighbouring pixels to compare with, a thread takes the first level.
        0 | 24 => ImageAction::Sample { sampler, has_level: false },
        2 => ImageAction::Sample { sampler, has_level: true },
        7 => ImageAction::Load { has_level: true },
        26 => ImageAction::Load { has_level: false },
        10 => ImageAction::Size,
        3 | 5 | 6 | 25 => return Err("a sampler message that compares"),
        8 | 13..=18 => return Err("a sampler message that gathers"),
        28..=31 => return Err("a sampler message for several samples"),
        _ => return Err("this type of sampler message"),
    };
    let registers @ (1 | 2) = bits.bits(18, 17) else {
        return Err("this width of sampler message");
    };
    let [parameter_bytes, component_bytes] = [29, 30].map(|bit| if bits.bit(bit) { 2 } else { 4 });
    let op = ImageOp { parameter_bytes, component_bytes, ..ImageOp::new(action, surface, bits)? };
    op.with_lanes((registers * isa.grf_bytes() / 4) as u8, isa)
}

pub(super) fn typed(
    isa: Isa,
    bits: Descriptors,
    surface: Surface,
    access: Access,
    components: u32,
    lanes: u8,
) -> Decoded {
    if bits.has_header() || components == 0 {
        return Err("a typed message with a header, or with no component");
    }
    let op = ImageOp::new(ImageAction::Typed(access), surface, bits)?;
    ImageOp { components: components as u8, ..op }.with_lanes(lanes, isa)
}

pub(super) fn block(
    bits: Descriptors,
    surface: Surface,
    access: Access,
    header: BlockHeader,
) -> Decoded {
    ImageOp::new(ImageAction::Block(access, header), surface, bits)
}
