//! Images: buffers with a shape. Their rows lie as the host gave them, so a mapping needs no conversion.

use std::sync::Arc;

use gen_isa::{ChannelOrder, ChannelType, ImageFormat, ImageKind, ImageShape};
use gen_sim::PixelFormat;
use opencl_sys::*;

use super::buffer::{Buffer, Creation};
use super::device::{MOST_LAYERS, MOST_PIXELS_ACROSS, MOST_PIXELS_IN_BUFFER};
use super::info::Info;
use super::object::{Handle, Kind, Object, Ref};
use super::scheduler::Command;
use super::transfer::{self, Rectangle};
use super::{Result, require};

/// Some pixels of an image: the first, and their extent.
pub type Region = [[usize; 3]; 2];

pub fn supported_formats(kind: cl_mem_object_type) -> Result<Vec<cl_image_format>> {
    ImageKind::from_code(kind).ok_or(CL_INVALID_VALUE)?;
    Ok(ImageFormat::all().map(describe).collect())
}

fn describe(format: ImageFormat) -> cl_image_format {
    let (order, ty) = format.parts();
    cl_image_format { image_channel_order: order as u32, image_channel_data_type: ty as u32 }
}

fn format(given: Option<&cl_image_format>) -> Result<ImageFormat> {
    let given = given.ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let (order, ty) = (given.image_channel_order, given.image_channel_data_type);
    let is_known =
        (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&ty);
    require(is_known, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let (order, ty) = ChannelOrder::from_code(order)
        .zip(ChannelType::from_code(ty))
        .ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    ImageFormat::new(order, ty).ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
}

fn shape(format: ImageFormat, given: &cl_image_desc, has_bytes: bool) -> Result<ImageShape> {
    let kind = ImageKind::from_code(given.image_type).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let (width, height, layers) = (given.image_width, given.image_height, given.image_array_size);
    let (size, most) = match kind {
        ImageKind::Buffer => ([width, 1, 1], [MOST_PIXELS_IN_BUFFER; 3]),
        ImageKind::OneD => ([width, 1, 1], [MOST_PIXELS_ACROSS; 3]),
        ImageKind::OneDArray => ([width, layers, 1], [MOST_PIXELS_ACROSS, MOST_LAYERS, 1]),
        ImageKind::TwoD => ([width, height, 1], [MOST_PIXELS_ACROSS; 3]),
        ImageKind::TwoDArray => {
            ([width, height, layers], [MOST_PIXELS_ACROSS, MOST_PIXELS_ACROSS, MOST_LAYERS])
        }
        ImageKind::ThreeD => ([width, height, given.image_depth], [MOST_LAYERS; 3]),
    };
    require((0..3).all(|axis| (1..=most[axis]).contains(&size[axis])), CL_INVALID_IMAGE_SIZE)?;
    let mut shape = ImageShape::packed(kind, format, size.map(|extent| extent as u32));
    let [row, slice] = [given.image_row_pitch, given.image_slice_pitch].map(|pitch| pitch as u64);
    let is_plain = given.num_mip_levels == 0 && given.num_samples == 0;
    require(is_plain && (has_bytes || row == 0 && slice == 0), CL_INVALID_IMAGE_DESCRIPTOR)?;

    let pitch = |given: u64, least: u64, step: u64| match given {
        0 => Ok(least),
        _ => require(given >= least && given.is_multiple_of(step), CL_INVALID_IMAGE_DESCRIPTOR)
            .map(|()| given),
    };
    let row = pitch(row, shape.pitches[0], format.pixel_bytes().into())?;
    shape.pitches = match kind {
        ImageKind::OneDArray => [pitch(slice, row, row)?, 0],
        ImageKind::TwoDArray | ImageKind::ThreeD => {
            [row, pitch(slice, row.saturating_mul(height as u64), row)?]
        }
        ImageKind::OneD | ImageKind::Buffer | ImageKind::TwoD => [row, 0],
    };
    Ok(shape)
}

pub fn create(
    creation: Creation,
    pixels: Option<&cl_image_format>,
    given: Option<&cl_image_desc>,
) -> Result<Ref<Buffer>> {
    creation.check_flags()?;
    let (format, given) = (format(pixels)?, given.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?);
    let parent: Handle = given.buffer;
    let shape = shape(format, given, creation.host.is_some() || !parent.is_null())?;
    let bytes = shape.bytes().ok_or(CL_INVALID_IMAGE_SIZE)?;
    match (shape.kind, parent.is_null()) {
        (ImageKind::Buffer | ImageKind::TwoD, false) => {
            let parent = Buffer::get_plain(parent).or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
            require(bytes <= parent.contents.size(), CL_INVALID_IMAGE_SIZE)?;
            parent.view(creation, 0..bytes, Some(shape))
        }
        (ImageKind::Buffer, true) | (_, false) => Err(CL_INVALID_IMAGE_DESCRIPTOR),
        (_, true) => Buffer::create(creation, bytes, Some(shape)),
    }
}

/// A memory object that is an image.
pub struct Image {
    pub buffer: Ref<Buffer>,
    pub shape: ImageShape,
}

impl Image {
    pub fn get(handle: Handle) -> Result<Self> {
        let buffer = Buffer::get(handle)?;
        Ok(Self { shape: buffer.shape.ok_or(CL_INVALID_MEM_OBJECT)?, buffer })
    }

    fn pixel_bytes(&self) -> usize {
        self.shape.format.pixel_bytes() as usize
    }

    /// The row pitch and the slice pitch, as the API means them.
    pub fn pitches(&self) -> [usize; 2] {
        let [second, third] = self.shape.pitches.map(|pitch| pitch as usize);
        [second, if self.shape.kind == ImageKind::OneDArray { second } else { third }]
    }

    /// The bytes of some of its pixels.
    pub fn part(&self, [origin, extent]: Region) -> Result<(Ref<Buffer>, Rectangle)> {
        let is_inside = |axis: usize| {
            origin[axis]
                .checked_add(extent[axis])
                .is_some_and(|end| end <= self.shape.size[axis] as usize)
        };
        require((0..3).all(is_inside), CL_INVALID_VALUE)?;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * self.pixel_bytes(), y, z];
        let pitches = self.shape.pitches.map(|pitch| pitch as usize);
        Ok((Arc::clone(&self.buffer), Rectangle::new(in_bytes(origin), in_bytes(extent), pitches)?))
    }

    /// Where that many pixels lie in plain memory, from `offset` and with the API's pitches.
    pub fn outside(
        &self,
        offset: usize,
        [width, height, depth]: [usize; 3],
        [row, slice]: [usize; 2],
    ) -> Result<Rectangle> {
        let pitches = match self.shape.kind {
            ImageKind::OneDArray => [if slice == 0 { row } else { slice }, 0],
            ImageKind::TwoDArray | ImageKind::ThreeD => [row, slice],
            ImageKind::OneD | ImageKind::Buffer | ImageKind::TwoD => {
                require(slice == 0, CL_INVALID_VALUE).map(|()| [row, 0])?
            }
        };
        Rectangle::loose(
            [offset, 0, 0],
            [width.saturating_mul(self.pixel_bytes()), height, depth],
            pitches,
        )
    }

    pub fn fill(&self, color: [u32; 4], region: Region) -> Result<Command> {
        transfer::fill(
            CL_COMMAND_FILL_IMAGE,
            self.part(region)?,
            PixelFormat::from(self.shape.format).pixel(color),
        )
    }

    pub fn info(&self, name: cl_image_info) -> Result<Info> {
        let ImageShape { kind, format, size, .. } = self.shape;
        let extent =
            |axis: usize, is_there: bool| Info::of(if is_there { size[axis] as usize } else { 0 });
        let (order, ty) = format.parts();
        Ok(match name {
            CL_IMAGE_FORMAT => Info::list(&[order as u32, ty as u32]),
            CL_IMAGE_ELEMENT_SIZE => Info::of(self.pixel_bytes()),
            CL_IMAGE_ROW_PITCH => Info::of(self.pitches()[0]),
            CL_IMAGE_SLICE_PITCH => Info::of(self.pitches()[1]),
            CL_IMAGE_WIDTH => extent(0, true),
            CL_IMAGE_HEIGHT => extent(1, kind.dimensions() > 1),
            CL_IMAGE_DEPTH => extent(2, kind.dimensions() > 2),
            CL_IMAGE_ARRAY_SIZE => extent(kind.coordinates() - 1, kind.is_array()),
            CL_IMAGE_BUFFER => Info::handle_or_null(
                self.buffer.parent().map(|parent| -> &Object<Buffer> { parent }),
            ),
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of::<u32>(0),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
