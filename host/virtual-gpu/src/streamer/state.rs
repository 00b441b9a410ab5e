//! What commands set for the walkers that follow.

use super::{BindingTable, Fields, Surface};
use crate::memory::AddressSpace;
use crate::stop::Stop;

/// Most pointers are 32-bit offsets from one of these.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bases {
    pub general: u64,
    pub surface: u64,
    pub dynamic: u64,
    pub indirect: u64,
    pub instruction: u64,
    pub bindless: u64,
    pub bindless_sampler: u64,
}

#[derive(Default)]
pub(super) struct State {
    pub bases: Bases,
    /// Where the binding tables are, unless it is among the surface states.
    table_pool: Option<u64>,
    pub has_large_registers: bool,
    pub scratch: Scratch,
    /// The constant URB entry.
    pub constants: Vec<u8>,
    pub descriptors: Vec<[u32; 8]>,
}

/// The simulator has scratch memory of its own, so only the size matters.
#[derive(Clone, Copy, Default)]
pub(super) enum Scratch {
    #[default]
    None,
    Bytes(u32),
    /// The offset of a surface state, whose pitch is the size.
    Surface(u32),
}

impl Scratch {
    pub fn of_media(fields: Fields) -> Self {
        if fields.address(1, 1024) == 0 {
            Self::None
        } else {
            Self::Bytes(1024 << fields.bits(1, 0..=3))
        }
    }

    pub fn of_compute(fields: Fields) -> Self {
        match fields.bits(1, 10..=31) {
            0 => Self::None,
            entry => Self::Surface(entry * gen_isa::Surface::STATE_BYTES),
        }
    }
}

impl State {
    pub fn set_bases(&mut self, fields: Fields) {
        let Bases { general, surface, dynamic, indirect, instruction, bindless, bindless_sampler } =
            &mut self.bases;
        let bases = [general, surface, dynamic, indirect, instruction, bindless, bindless_sampler];
        for (base, dword) in bases.into_iter().zip([1, 4, 6, 8, 10, 16, 19]) {
            if fields.flag(dword, 0) {
                *base = fields.address(dword, 4096);
            }
        }
    }

    pub fn set_table_pool(&mut self, fields: Fields) {
        self.table_pool = (fields.bits(3, 12..=31) > 0).then(|| fields.address(1, 4096));
    }

    /// The upper half of the dword says which bits of the lower one count.
    pub fn set_mode(&mut self, fields: Fields) {
        if fields.flag(1, 31) {
            self.has_large_registers = fields.flag(1, 15);
        }
    }

    pub fn load_constants(&mut self, fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
        self.dynamic_data(fields, space).map(|bytes| self.constants = bytes)
    }

    pub fn load_descriptors(&mut self, fields: Fields, space: &AddressSpace) -> Result<(), Stop> {
        self.descriptors = bytemuck::pod_collect_to_vec(&self.dynamic_data(fields, space)?);
        Ok(())
    }

    fn dynamic_data(&self, fields: Fields, space: &AddressSpace) -> Result<Vec<u8>, Stop> {
        space.read_bytes(
            self.bases.dynamic + u64::from(fields.dword(3)),
            fields.bits(2, 0..=16) as usize,
        )
    }

    pub fn binding_table(&self, offset: u32) -> BindingTable {
        let states = self.bases.surface;
        BindingTable { address: self.table_pool.unwrap_or(states) + u64::from(offset), states }
    }

    /// For each thread. A driver may drop the state before a kernel that needs none.
    pub fn scratch_bytes(&self, space: &AddressSpace) -> u32 {
        match self.scratch {
            Scratch::None => 0,
            Scratch::Bytes(bytes) => bytes,
            Scratch::Surface(offset) => {
                Surface::read(space, self.bases.surface + u64::from(offset))
                    .map_or(0, Surface::pitch)
            }
        }
    }
}
