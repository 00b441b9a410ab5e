//! `RENDER_SURFACE_STATE`, and the binding tables that point to it.

use gen_isa::ImageKind;
use gen_sim::{Image, Layout, Memory, PixelFormat, SurfaceState, Swizzle, Tiling};

use super::{Fields, formats};
use crate::memory::AddressSpace;
use crate::model::Model;
use crate::stop::Stop;

const BUFFER: u32 = 4;
const NULL: u32 = 7;
/// A surface this large, and far larger than its first object, is Mesa's view of a whole heap.
const HEAP_BYTES: u64 = 1 << 30;

/// An image by its address.
pub(super) struct Picture {
    pub address: u64,
    pub kind: ImageKind,
    pub format: PixelFormat,
    pub size: [u32; 3],
    pub layout: Layout,
    /// The layer that its positions count from.
    pub first_layer: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Surface(pub [u32; 16]);

#[derive(Clone, Copy)]
pub(crate) struct BindingTable {
    pub(super) address: u64,
    /// What its entries count from.
    pub(super) states: u64,
}

impl BindingTable {
    pub fn surface(self, index: u8, space: &AddressSpace) -> Result<Surface, Stop> {
        let entry: u32 = space.read(self.address + 4 * u64::from(index))?;
        Surface::read(space, self.states + u64::from(entry & !(gen_isa::Surface::STATE_BYTES - 1)))
    }
}

impl Surface {
    pub(super) fn read(space: &AddressSpace, address: u64) -> Result<Self, Stop> {
        space.read(address).map(Self)
    }

    fn fields(&self) -> Fields<'_> {
        Fields(&self.0)
    }

    pub(super) fn pitch(self) -> u32 {
        self.fields().bits(3, 0..=17) + 1
    }

    /// A buffer's count of elements is spread over three fields.
    fn elements(self) -> u64 {
        let fields = self.fields();
        u64::from(
            fields.bits(2, 0..=6) | fields.bits(2, 16..=29) << 7 | fields.bits(3, 21..=31) << 21,
        ) + 1
    }

    /// What it leads to. That ends where its allocation does, if not sooner.
    pub fn state(self, memory: &Memory, model: &Model) -> SurfaceState {
        let (fields, kind) = (self.fields(), self.fields().bits(0, 29..=31));
        let bytes_from = |address, most: u64| {
            let whole = memory.buffer_at(address).filter(|_| kind != NULL)?;
            let offset = (address - whole.address()) as usize;
            whole.slice(offset, (most as usize).min(whole.size() - offset))
        };
        let most =
            if kind == BUFFER { self.elements() * u64::from(self.pitch()) } else { u64::MAX };
        if kind == BUFFER
            && most >= HEAP_BYTES
            && bytes_from(fields.address(8, 1), most).is_none_or(|it| (it.size() as u64) < most / 2)
        {
            return SurfaceState::Span(fields.address(8, 1));
        }
        let Some(all) = bytes_from(fields.address(8, 1), most) else { return SurfaceState::Null };
        if (kind, fields.bits(0, 18..=26)) == (BUFFER, formats::RAW) {
            return SurfaceState::Buffer(all);
        }
        let Picture { address, kind, format, size, layout, first_layer } = match self.picture(model)
        {
            Ok(it) if it.layout.starts_a_tile(it.first_layer) => it,
            Ok(_) => return SurfaceState::Unsupported("an image that starts within a tile"),
            Err(what) => return SurfaceState::Unsupported(what),
        };
        let swizzle = [25, 22, 19, 16].map(|bit| match fields.bits(7, bit..=bit + 2) {
            component @ 4.. => Swizzle::Component(component as u8 - 4),
            1 => Swizzle::One,
            _ => Swizzle::Zero,
        });
        let image =
            |buffer| SurfaceState::Image(Image { buffer, kind, format, size, layout, swizzle });
        bytes_from(address + layout.offset(0, 0, first_layer), most)
            .map_or(SurfaceState::Null, image)
    }

    /// The error names what is not supported.
    pub(super) fn picture(self, model: &Model) -> Result<Picture, &'static str> {
        let fields = self.fields();
        let format = formats::format(fields.bits(0, 18..=26))
            .ok_or("an image that is compressed, or for video")?;
        let (width, height, depth) =
            (fields.bits(2, 0..=13) + 1, fields.bits(2, 16..=29) + 1, fields.bits(3, 21..=31) + 1);
        let (kind, size) = match (fields.bits(0, 29..=31), fields.flag(0, 28)) {
            (0, false) => (ImageKind::OneD, [width, 1, 1]),
            (0, true) => (ImageKind::OneDArray, [width, depth, 1]),
            (1, false) => (ImageKind::TwoD, [width, height, 1]),
            (1, true) => (ImageKind::TwoDArray, [width, height, depth]),
            (2, _) => (ImageKind::ThreeD, [width, height, depth]),
            (BUFFER, _) => (ImageKind::Buffer, [self.elements().min(u32::MAX.into()) as u32, 1, 1]),
            _ => return Err("a cube of images"),
        };
        let mut layout = Layout {
            pixel_pitch: self.pitch(),
            row_pitch: 0,
            layer_pitch: 0,
            tiling: Tiling::LINEAR,
        };
        let mut first_layer = 0;
        if kind != ImageKind::Buffer {
            if fields.bits(5, 0..=7) != 0 || fields.bits(4, 3..=5) != 0 {
                return Err("an image with several levels or samples");
            }
            if fields.bits(5, 21..=31) != 0 {
                return Err("an image that starts within a tile");
            }
            let tiling = model.tiling(
                fields.bits(0, 12..=13),
                fields.bits(5, 18..=19),
                kind == ImageKind::ThreeD,
                format.bytes(),
            )?;
            // Layers are so many rows apart, or in a plain row of layers so many pixels.
            let is_one_row = kind.dimensions() == 1 && tiling == Tiling::LINEAR;
            let unit = if is_one_row { format.bytes() } else { self.pitch() };
            let layer_pitch = 4 * u64::from(fields.bits(1, 0..=14)) * u64::from(unit);
            layout = Layout {
                pixel_pitch: format.bytes(),
                row_pitch: self.pitch(),
                layer_pitch,
                tiling,
            };
            first_layer = fields.bits(4, 18..=28);
        }
        Ok(Picture { address: fields.address(8, 1), kind, format, size, layout, first_layer })
    }
}
