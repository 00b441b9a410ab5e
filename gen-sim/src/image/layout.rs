//! From a pixel's position to its bytes.

/// How the pixels of an image lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Bytes from one pixel to the next.
    pub pixel_pitch: u32,
    /// Bytes across the image, with any padding.
    pub row_pitch: u32,
    /// Bytes from one layer, or one slice of tiles, to the next if the rows were not tiled.
    pub layer_pitch: u64,
    /// How they are.
    pub tiling: Tiling,
}

/// A *tile* is a small box of an image whose bytes lie together. The bits of a position within it are dealt
/// out to the bits of the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The bits of the address that the byte in its row, the row and the layer go to.
    masks: [u16; 3],
}

impl Tiling {
    /// One row after another.
    pub const LINEAR: Self = Self::new("");

    /// `pattern` says for each bit of an address, from the highest, whether `x`, `y` or `z` gives it.
    ///
    /// # Panics
    /// If it has other letters, or more than 16.
    pub const fn new(pattern: &str) -> Self {
        let (letters, mut masks, mut bit) = (pattern.as_bytes(), [0; 3], 0);
        while bit < letters.len() {
            masks[(letters[letters.len() - 1 - bit] - b'x') as usize] |= 1 << bit;
            bit += 1;
        }
        Self { masks }
    }

    /// The bytes of a row that lie together, unless they all do.
    pub fn run_bytes(self) -> Option<usize> {
        (self != Self::LINEAR).then(|| 1 << self.masks[0].trailing_ones())
    }
}

impl Layout {
    /// Whether the layers from this one on lie as the first ones do.
    pub fn starts_a_tile(&self, layer: u32) -> bool {
        let bits = self.tiling.masks.iter().map(|mask| mask.count_ones()).sum();
        self.offset(0, 0, layer).trailing_zeros() >= bits
    }

    /// The distance from the start of the image to a byte of a row.
    #[inline]
    pub fn offset(&self, byte: u64, row: u32, layer: u32) -> u64 {
        match self.tiling {
            Tiling::LINEAR => {
                u64::from(layer) * self.layer_pitch
                    + u64::from(row) * u64::from(self.row_pitch)
                    + byte
            }
            _ => self.tiled_offset(byte, row.into(), layer.into()),
        }
    }

    fn tiled_offset(&self, byte: u64, row: u64, layer: u64) -> u64 {
        let pitch = u64::from(self.row_pitch);
        let [across, down, deep] = self.tiling.masks.map(u16::count_ones);
        let row = row + (layer >> deep) * (self.layer_pitch / pitch.max(1));
        let tile = (row >> down) * (pitch >> across) + (byte >> across);
        let within = [byte, row, layer]
            .into_iter()
            .zip(self.tiling.masks)
            .map(|(bits, mask)| deal(bits, mask));
        (tile << (across + down + deep)) + within.sum::<u64>()
    }
}

/// The lowest bits of `bits`, at the positions that `mask` has.
fn deal(bits: u64, mask: u16) -> u64 {
    let (mut bits, mut mask, mut dealt) = (bits, u64::from(mask), 0);
    while mask != 0 {
        let lowest = mask & mask.wrapping_neg();
        dealt |= lowest * (bits & 1);
        (bits, mask) = (bits >> 1, mask ^ lowest);
    }
    dealt
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Intel's manuals draw tile Y as eight columns of 16 bytes by 32 rows.
    #[test]
    fn a_y_tile_has_columns_of_16_bytes() {
        let tiling = Tiling::new("xxxyyyyyxxxx");
        let layout = Layout { pixel_pitch: 4, row_pitch: 256, layer_pitch: 256 * 40, tiling };
        let offsets = [(15, 0, 0), (0, 1, 0), (16, 0, 0), (128, 0, 0), (0, 32, 0), (0, 0, 1)];
        assert_eq!(
            offsets.map(|(x, y, z)| layout.offset(x, y, z)),
            [15, 16, 512, 4096, 8192, 8192 + 8 * 16]
        );
    }
}
