//! The GPUs that can be stood in for, from `models.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use gen_isa::Isa;
use gen_sim::Tiling;
use serde::Deserialize;

static MODELS: LazyLock<HashMap<String, Model>> =
    LazyLock::new(|| toml::from_str(include_str!("models.toml")).expect("the models are tested"));

/// A GPU, as its kernel driver describes it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Model {
    /// On the PCI bus.
    pub id: u16,
    pub revision: u8,
    pub interface: Interface,
    pub slices: u32,
    /// In all slices together.
    pub subslices: u32,
    pub eus_per_subslice: u32,
    pub threads_per_eu: u32,
    pub timestamp_hz: u32,
    pub engines: Vec<EngineClass>,
    /// Whether Intel's current compute runtime still knows it.
    pub has_current_drivers: bool,
    /// The layouts of images, by their codes from 1.
    tilings: [Tile; 3],
    /// Its tile of 64 KiB in three dimensions, for pixels of 1, 2, 4 and more bytes.
    deep_tiles: [String; 4],
    /// `None` for a GPU inside a processor.
    pub board: Option<Board>,
}

/// What only the discrete GPUs have.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Board {
    pub memory_gib: u64,
    /// The architecture, its release and its stepping.
    pub version: [u16; 3],
    pub l3_banks: u32,
    pub l3_bank_kib: u32,
    pub local_kib: u32,
    /// Where `COMPUTE_WALKER` has its interface descriptor.
    pub descriptor_dword: usize,
    /// The size of each time that it stores.
    pub timestamp_bytes: usize,
}

/// A layout of images, by Intel's name.
#[derive(Clone, Copy, Debug, Deserialize)]
enum Tile {
    /// For stencils.
    W,
    X,
    Y,
    Tile4,
    Tile64,
}

/// A kernel driver's set of `ioctl`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Interface {
    I915,
    Xe,
}

/// Both interfaces number them so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EngineClass {
    Render = 0,
    Copy = 1,
    Compute = 4,
}

impl Interface {
    pub fn name(self) -> &'static str {
        match self {
            Self::I915 => "i915",
            Self::Xe => "xe",
        }
    }
}

impl Model {
    pub fn of(isa: Isa) -> &'static Self {
        &MODELS[isa.device()]
    }

    pub fn eus(&self) -> u32 {
        self.subslices * self.eus_per_subslice
    }

    /// The layout that a code stands for. A `standard` of 1 makes tile Y into Yf, and one of 2 into Ys. The
    /// error names what is not supported.
    pub fn tiling(
        &self,
        code: u32,
        standard: u32,
        is_deep: bool,
        pixel_bytes: u32,
    ) -> Result<Tiling, &'static str> {
        const TILE_YS: [&str; 4] =
            ["xyxyxyxyyyyyxxxx", "xyxyxyxyxyyyxxxx", "xyxyxyxyxyyyxxxx", "xyxyxyxyxxyyxxxx"];
        const TILE_64: [&str; 4] =
            ["yyyxyyxyxxyyxxxx", "yyxxyyxyxxyyxxxx", "yyxxyyxyxxyyxxxx", "yxxxyyxyxxyyxxxx"];
        let Some(index) = code.checked_sub(1) else { return Ok(Tiling::LINEAR) };
        let size = (pixel_bytes.ilog2() as usize).min(3);
        let large =
            |flat: [&'static str; 4]| if is_deep { &*self.deep_tiles[size] } else { flat[size] };
        Ok(Tiling::new(match (self.tilings[index as usize], standard) {
            (Tile::W, _) => return Err("a stencil's layout"),
            (Tile::X, _) => "yyyxxxxxxxxx",
            (Tile::Y, 0) => "xxxyyyyyxxxx",
            (Tile::Y, 1) => &large(TILE_YS)[4..],
            (Tile::Y, _) => large(TILE_YS),
            (Tile::Tile4, _) => "yyxyxxyyxxxx",
            (Tile::Tile64, _) => large(TILE_64),
        }))
    }

    /// What the timestamp registers read at a time. They start at a second, since drivers take a small
    /// number for one that is not yet stored.
    pub fn ticks(&self, nanoseconds: u64) -> u64 {
        let hz = u64::from(self.timestamp_hz);
        hz + (u128::from(nanoseconds) * u128::from(hz) / 1_000_000_000) as u64
    }

    /// The table of keys, lengths and values that a board's firmware gives. Drivers have the rest built in.
    pub fn configuration(&self) -> Option<Vec<u32>> {
        let board = self.board.as_ref()?;
        let (gddr6, preemption_mib) = (4, 32);
        let entries = [
            (1, self.slices),
            (2, self.subslices),
            (3, self.eus_per_subslice),
            (10, 16),
            (11, gddr6),
            (15, self.threads_per_eu),
            (23, 1),
            (24, 1),
            (62, preemption_mib),
            (64, board.l3_bank_kib),
            (65, board.local_kib),
        ];
        Some(entries.into_iter().flat_map(|(key, value)| [key, 1, value]).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_model_is_the_machine_that_is_timed() {
        for &isa in Isa::ALL {
            let (model, timed) = (Model::of(isa), gen_sim::Device::usual(isa));
            assert_eq!((model.eus(), model.threads_per_eu), (timed.eus(), timed.threads_per_eu()));
        }
    }
}
