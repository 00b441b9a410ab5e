//! Copies and fills of rectangles, and the copy engine's commands for them.

use gen_sim::{Layout, Tiling};

use super::Fields;
use crate::memory::AddressSpace;
use crate::model::Model;
use crate::stop::Stop;

/// A place in an image.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub image: u64,
    pub layout: Layout,
    /// The pixel, the row and the layer.
    pub position: [u32; 3],
}

/// Pixels across, and rows down.
pub(super) type Extent = [u32; 2];

impl Corner {
    /// Each part of a row of `len` bytes that is in one piece: its address, and its place in the row.
    fn runs(self, row: u32, len: usize) -> impl Iterator<Item = (u64, std::ops::Range<usize>)> {
        let (Self { image, layout, position: [x, y, z] }, mut done) = (self, 0);
        std::iter::from_fn(move || {
            let byte = x as usize * layout.pixel_pitch as usize + done;
            let most = layout.tiling.run_bytes().map_or(len, |run| run - byte % run);
            let run = done..len.min(done + most);
            done = run.end;
            (!run.is_empty()).then(|| (image + layout.offset(byte as u64, y + row, z), run))
        })
    }

    fn write(self, row: u32, bytes: &[u8], space: &AddressSpace) -> Result<(), Stop> {
        self.runs(row, bytes.len())
            .try_for_each(|(address, run)| space.write_bytes(address, &bytes[run]))
    }

    pub fn fill(
        self,
        [width, rows]: Extent,
        pixel: &[u8],
        space: &AddressSpace,
    ) -> Result<(), Stop> {
        let bytes = pixel.repeat(width as usize);
        (0..rows).try_for_each(|row| self.write(row, &bytes, space))
    }

    pub fn copy_from(
        self,
        source: Self,
        [width, rows]: Extent,
        space: &AddressSpace,
    ) -> Result<(), Stop> {
        let mut bytes = vec![0; width as usize * self.layout.pixel_pitch as usize];
        for row in 0..rows {
            source
                .runs(row, bytes.len())
                .try_for_each(|(address, run)| space.read_into(address, &mut bytes[run]))?;
            self.write(row, &bytes, space)?;
        }
        Ok(())
    }
}

fn pixel_bytes(fields: Fields) -> Result<u32, Stop> {
    let bytes = [1, 2, 4, 8, 12, 16].get(fields.bits(0, 19..=21) as usize).copied();
    bytes.filter(|_| fields.bits(0, 9..=13) == 0).ok_or_else(|| Stop::unimplemented("this mode"))
}

/// The dwords that hold the parts of a surface.
struct Parts {
    pitch: usize,
    point: usize,
    base: usize,
    /// Its type, then its level and the distance between layers, and then its layer.
    shape: usize,
}

fn corner(
    fields: Fields,
    Parts { pitch, point, base, shape }: Parts,
    model: &Model,
) -> Result<Corner, Stop> {
    if fields.bits(shape + 1, 0..=3) != 0 {
        return Err(Stop::unimplemented("a level other than the first"));
    }
    // The copy engine numbers the tilings in its own way.
    let codes = if model.board.is_some() { [0, 2, 3, 1] } else { [0, 3, 3, 3] };
    let (pixel_pitch, is_deep) = (pixel_bytes(fields)?, fields.bits(shape, 29..=31) == 2);
    let tiling = model
        .tiling(codes[fields.bits(pitch, 30..=31) as usize], 0, is_deep, pixel_pitch)
        .map_err(Stop::unimplemented)?;
    // That of a tiled surface counts dwords.
    let row_pitch = (fields.bits(pitch, 0..=17) + 1) * if tiling == Tiling::LINEAR { 1 } else { 4 };
    let layer_pitch = 4 * u64::from(fields.bits(shape + 1, 4..=18)) * u64::from(row_pitch);
    let x = fields.bits(point, 0..=15) + fields.bits(base + 2, 0..=13);
    let y = fields.bits(point, 16..=31) + fields.bits(base + 2, 16..=29);
    let (layout, position) = (
        Layout { pixel_pitch, row_pitch, layer_pitch, tiling },
        [x, y, fields.bits(shape + 2, 21..=31)],
    );
    Ok(Corner { image: fields.address(base, 1), layout, position })
}

fn extent(fields: Fields) -> Extent {
    [0..=15, 16..=31].map(|bits| fields.bits(3, bits.clone()).saturating_sub(fields.bits(2, bits)))
}

pub(super) fn block_copy(fields: Fields, space: &AddressSpace, model: &Model) -> Result<(), Stop> {
    let source = corner(fields, Parts { pitch: 8, point: 7, base: 9, shape: 19 }, model)?;
    corner(fields, Parts { pitch: 1, point: 2, base: 4, shape: 16 }, model)?.copy_from(
        source,
        extent(fields),
        space,
    )
}

pub(super) fn fast_color(fields: Fields, space: &AddressSpace, model: &Model) -> Result<(), Stop> {
    let color = [7, 8, 9, 10].map(|dword| fields.dword(dword));
    let pixel = &bytemuck::bytes_of(&color)[..pixel_bytes(fields)? as usize];
    corner(fields, Parts { pitch: 1, point: 2, base: 4, shape: 13 }, model)?.fill(
        extent(fields),
        pixel,
        space,
    )
}

/// What `MEM_COPY` and `MEM_SET` write.
fn bytes_and_rows(fields: Fields) -> Result<Extent, Stop> {
    let rows = match fields.bits(0, 17..=20) {
        0 => 1,
        1 => fields.bits(2, 0..=17) + 1,
        _ => return Err(Stop::unimplemented("this mode")),
    };
    Ok([fields.bits(1, 0..=23) + 1, rows])
}

/// Rows of bytes, given the dwords of their pitch and their address.
fn plain(fields: Fields, pitch: usize, start: usize) -> Corner {
    let layout = Layout {
        pixel_pitch: 1,
        row_pitch: fields.bits(pitch, 0..=17) + 1,
        layer_pitch: 0,
        tiling: Tiling::LINEAR,
    };
    Corner { image: fields.address(start, 1), layout, position: [0; 3] }
}

pub(super) fn memory_copy(fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
    plain(fields, 4, 7).copy_from(plain(fields, 3, 5), bytes_and_rows(fields)?, space)
}

pub(super) fn memory_set(fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
    plain(fields, 3, 4).fill(bytes_and_rows(fields)?, &[fields.bits(6, 24..=31) as u8], space)
}
