//! A dispatch that another driver made, run again with arguments of ours.

use gen_isa::{Grf, SimdWidth, WalkOrder};
use serde::{Deserialize, Serialize};

use super::launch::{Argument, Launch};
use crate::{
    Dispatch, Grid, Heap, LaunchError, MapError, Memory, Notes, Payload, Protection, Settings,
};

/// All that a driver told the device of one dispatch that uses no surface. Both ends are the same
/// build of genlab, so it is not a stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recording {
    /// The machine code.
    pub code: Vec<u8>,
    /// The registers that each thread has.
    pub registers: u32,
    /// The dispatch width.
    pub lanes: u32,
    groups: [u32; 3],
    group_size: [u32; 3],
    walk_order: [u32; 3],
    /// The fields of each [`Payload`].
    payload: Vec<(u32, Vec<u8>, bool)>,
    indirect_data: Vec<u8>,
    local_bytes: u32,
    scratch_bytes: u32,
    uses_barrier: bool,
    /// The parts of the driver's own memory that the code may read, each with its address.
    constants: Vec<(u64, Vec<u8>)>,
}

/// A recording whose code reads its arguments from a block at [`Self::BLOCK`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replay {
    /// The dispatch.
    pub recording: Recording,
    /// The block, without the arguments.
    pub block: Vec<u8>,
    /// For each argument, where its value or its buffer's address goes, if anywhere.
    pub slots: Vec<Option<usize>>,
}

/// It is past any driver's own indirect data.
const BLOCK_OFFSET: usize = 1 << 17;

impl Recording {
    /// Takes down a dispatch of `code`, whose threads have so many `registers`.
    pub fn new(
        dispatch: &Dispatch,
        code: Vec<u8>,
        registers: u32,
        constants: Vec<(u64, Vec<u8>)>,
    ) -> Self {
        let Dispatch { grid, local_bytes, scratch_bytes, uses_barrier, .. } = *dispatch;
        let fields = |it: &Payload| (it.register.0, it.bytes.clone(), it.is_per_thread);
        Self {
            code,
            registers,
            lanes: grid.simd.lanes(),
            groups: grid.groups,
            group_size: grid.group_size,
            walk_order: grid.walk_order.dimensions(),
            payload: dispatch.payload.iter().map(fields).collect(),
            indirect_data: dispatch.indirect_data.clone(),
            local_bytes,
            scratch_bytes,
            uses_barrier,
            constants,
        }
    }

    /// Puts the driver's constants where the code expects them.
    pub(super) fn place(&self, memory: &mut Memory) -> Result<(), MapError> {
        let mut constants = self.constants.iter();
        constants.try_for_each(|(address, bytes)| {
            memory.map(*address, bytes, Protection::ReadOnly).map(drop)
        })
    }
}

impl Replay {
    /// The address that the driver is to pass to the code.
    pub const BLOCK: u64 = Memory::INDIRECT_DATA + BLOCK_OFFSET as u64;

    /// The sizes are the recorded ones, whatever the launch says.
    pub(super) fn dispatch<'a>(
        &self,
        launch: &Launch,
        settings: Settings,
        notes: Notes<'a>,
    ) -> Result<Dispatch<'a>, LaunchError> {
        let Recording { groups, group_size, local_bytes, scratch_bytes, uses_barrier, .. } =
            self.recording;
        let (simd, walk_order) = SimdWidth::from_lanes(self.recording.lanes)
            .zip(WalkOrder::new(self.recording.walk_order))
            .ok_or(LaunchError::BadKernel("its recording is damaged"))?;
        let mut indirect_data = self.recording.indirect_data.clone();
        indirect_data.resize(BLOCK_OFFSET, 0);
        indirect_data.extend(self.filled_block(launch)?);
        let payload = self.recording.payload.iter().cloned();
        Ok(Dispatch {
            grid: Grid {
                groups,
                first_group: [0; 3],
                group_size,
                offset: [0; 3],
                simd,
                walk_order,
            },
            payload: payload
                .map(|(register, bytes, is_per_thread)| Payload {
                    register: Grf(register),
                    bytes,
                    is_per_thread,
                })
                .collect(),
            indirect_data,
            surfaces: Vec::new(),
            bindless: Heap::Listed(Vec::new()),
            sampler_table: 0,
            samplers: Vec::new(),
            local_bytes,
            scratch_bytes,
            private_bytes: 0,
            uses_barrier,
            settings,
            notes,
        })
    }

    fn filled_block(&self, launch: &Launch) -> Result<Vec<u8>, LaunchError> {
        let mut block = self.block.clone();
        for (slot, argument) in self.slots.iter().zip(&launch.arguments) {
            let Some(slot) = *slot else { continue };
            let address = argument.buffer().map_or(0, |buffer| buffer.address()).to_le_bytes();
            let bytes = if let Argument::Value(bytes) = argument { bytes } else { &address[..] };
            let place = block.get_mut(slot..slot + bytes.len());
            place.ok_or(LaunchError::BadKernel("an argument has no room"))?.copy_from_slice(bytes);
        }
        Ok(block)
    }
}
