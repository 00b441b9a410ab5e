//! 2D blocks: rectangles of a matrix in memory.
//!
//! In the registers, each row of a block is padded to a power of two, and each block to whole
//! registers. Padding reads as zero, and so does what lies outside the matrix, where writes are dropped.

use bytemuck::{Pod, Zeroable};
use gen_isa::{Access, Addressing};

use super::envelope::{Piece, Transfer};
use super::registers::{Registers, Slot};
use super::window::Request;
use super::{Group, Thread};
use crate::fault::Trap;

const BASE_ALIGNMENT: u64 = 64;
const PITCH_ALIGNMENT: u64 = 16;

/// The payload. Every size and count is stored less one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Description {
    base: u64,
    row_bytes: u32,
    rows: u32,
    pitch: u32,
    /// In elements and rows.
    corner: [i32; 2],
    block_size: [u8; 2],
    /// They lie side by side in the matrix.
    blocks: u8,
    unused: u8,
}

impl Transfer<'_> {
    /// Adds the elements of a 2D block that are inside its matrix. Gives all its registers.
    pub fn tile_pieces(
        self,
        registers: &Registers,
        pieces: &mut Vec<Piece>,
    ) -> Result<Option<Slot>, Trap> {
        let Addressing::Tile(tile) = self.op.addressing else { return Ok(None) };
        let (layout, bytes) = (registers.layout, u32::from(self.op.shape.element_bytes));
        let matrix: Description = registers.read(self.description().address);
        let pitch = u64::from(matrix.pitch) + 1;
        if !matrix.base.is_multiple_of(BASE_ALIGNMENT) || !pitch.is_multiple_of(PITCH_ALIGNMENT) {
            return Err(Trap::illegal(
                "a 2D block needs a base aligned to 64 bytes, and a pitch to 16",
            ));
        }
        let [width, height] = matrix.block_size.map(|size| u32::from(size) + 1);
        let blocks = u32::from(matrix.blocks & 0xF) + 1;
        let (across, down) = if tile.is_transposed { (height, width) } else { (width, height) };
        let interleaved = if tile.is_interleaved { 4 / bytes } else { 1 };
        let row = across.next_power_of_two();
        let block_bytes = (row * down.next_multiple_of(interleaved) * bytes)
            .next_multiple_of(layout.isa.grf_bytes());

        let is_write = self.op.access == Access::Write;
        let first = if is_write { Some(self.data(0, 0)) } else { self.response(0, 0) };
        let Some(Slot { address: first, .. }) = first else { return Ok(None) };
        let whole = Slot { address: first, bytes: blocks * block_bytes };
        if whole.bytes > self.op.row_bytes(layout.isa) || first + whole.bytes > layout.constants() {
            return Err(Trap::illegal("the message has too few registers for its 2D block"));
        }

        let [left, top] =
            [0, 1].map(|axis| i64::from(matrix.corner[axis]) + i64::from(tile.shift[axis]));
        let columns = (i64::from(matrix.row_bytes) + 1) / i64::from(bytes);
        for (block, y) in (0..blocks).flat_map(|block| (0..height).map(move |y| (block, y))) {
            for x in 0..width {
                let (column, line) = (left + i64::from(block * width + x), top + i64::from(y));
                if !(0..columns).contains(&column) || !(0..=matrix.rows.into()).contains(&line) {
                    continue;
                }
                let (x, y) = if tile.is_transposed { (y, x) } else { (x, y) };
                let element = (y / interleaved * row + x) * interleaved + y % interleaved;
                let slot =
                    Some(Slot { address: first + block * block_bytes + element * bytes, bytes });
                let offset = (line as u64 * pitch).wrapping_add(column as u64 * u64::from(bytes));
                let request = Request {
                    operation: self.op.access.into(),
                    surface: self.op.surface,
                    address: matrix.base.wrapping_add(offset),
                    bytes,
                    alignment: bytes,
                    channel: None,
                };
                let (data, response) = if is_write { (slot, None) } else { (None, slot) };
                pieces.push(Piece { request, data, expected: None, response });
            }
        }
        Ok(Some(whole).filter(|_| !is_write))
    }

    /// The registers that describe a 2D block.
    pub fn description(self) -> Slot {
        Slot { address: self.start(), bytes: size_of::<Description>() as u32 }
    }
}

impl Thread {
    pub(super) fn move_tile(&mut self, group: &Group, transfer: Transfer) -> Result<(), Trap> {
        let mut pieces = Vec::new();
        let response = transfer.tile_pieces(&self.registers, &mut pieces)?;
        let access = |piece: &Piece| self.access(group, transfer.op, piece, piece.request.address);
        let values = pieces.iter().map(access).collect::<Result<Vec<_>, _>>()?;
        let Some(response) = response else { return Ok(()) };
        self.registers.slice_mut(response.address, response.bytes as usize).fill(0);
        for (slot, value) in pieces.iter().filter_map(|piece| piece.response).zip(values) {
            self.registers.write_element(slot.address, slot.bytes, value);
        }
        Ok(())
    }
}
