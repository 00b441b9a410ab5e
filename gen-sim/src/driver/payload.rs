//! The bytes that a kernel expects in its registers: local ids, then sizes and arguments.

use gen_isa::{Grf, KernelInfo, PayloadContent};

use super::launch::{Argument, Launch};
use super::local::LocalLayout;
use crate::{Grid, LaunchError, Memory, Payload};

/// What the fields of a payload are filled from.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub info: &'a KernelInfo,
    pub launch: &'a Launch,
    pub local: &'a LocalLayout,
}

impl<'a> Fields<'a> {
    pub fn payload(self, grid: &Grid) -> Result<Vec<Payload>, LaunchError> {
        let info = self.info;
        let ends = info.payload.iter().map(|field| field.offset.saturating_add(field.bytes));
        let len = ends.max().unwrap_or(0);
        // The device would refuse it too, but only after it had been allocated.
        if len > info.isa.grf_count() * info.isa.grf_bytes() {
            return Err(LaunchError::BadKernel("its payload does not fit in the registers"));
        }
        let mut bytes = vec![0; len as usize];
        for field in &info.payload {
            self.fill(&mut bytes[field.offset as usize..][..field.bytes as usize], field.content)?;
        }
        let ids = (0..info.local_id_dimensions.min(3)).map(|axis| Payload {
            register: Grf(info.local_id_register(axis)),
            bytes: local_ids(grid, axis),
            is_per_thread: true,
        });
        let register = Grf(info.cross_thread_register());
        Ok(ids.chain([Payload { register, bytes, is_per_thread: false }]).collect())
    }

    pub fn argument(self, index: u32) -> Result<&'a Argument, LaunchError> {
        let missing = LaunchError::BadKernel("it refers to an argument that it does not declare");
        self.launch.arguments.get(index as usize).ok_or(missing)
    }

    /// Fills as much of a field as its content covers, and leaves the rest zero.
    pub fn fill(self, place: &mut [u8], content: PayloadContent) -> Result<(), LaunchError> {
        let mut put = |bytes: &[u8]| {
            let len = bytes.len().min(place.len());
            place[..len].copy_from_slice(&bytes[..len]);
        };
        let mismatch = || LaunchError::BadKernel("a payload field does not suit its argument");
        let buffer = |index| match self.argument(index)? {
            Argument::Buffer(buffer) => Ok(Some(*buffer)),
            Argument::Null => Ok(None),
            Argument::Value(_) | Argument::Local(_) => Err(mismatch()),
        };
        let range = &self.launch.range;
        match content {
            PayloadContent::GlobalOffset => put(bytemuck::bytes_of(&range.global_offset)),
            PayloadContent::GlobalSize => put(bytemuck::bytes_of(&range.global_size)),
            PayloadContent::LocalSize | PayloadContent::EnqueuedLocalSize => {
                put(bytemuck::bytes_of(&range.local_size));
            }
            PayloadContent::GroupCount => put(bytemuck::bytes_of(&range.group_counts())),
            PayloadContent::WorkDimensions => put(&range.dimensions.to_le_bytes()),
            PayloadContent::Value { argument, source_offset } => {
                let Argument::Value(bytes) = self.argument(argument)? else {
                    return Err(mismatch());
                };
                put(bytes.get(source_offset as usize..).ok_or_else(mismatch)?);
            }
            PayloadContent::BufferAddress { argument } => {
                put(&buffer(argument)?.map_or(0, |buffer| buffer.address()).to_le_bytes());
            }
            PayloadContent::BufferSize { argument } => {
                put(&buffer(argument)?.map_or(0, |buffer| buffer.size() as u64).to_le_bytes());
            }
            // Every surface starts at its pointer, a sub-buffer's too.
            PayloadContent::BufferOffset { .. } => {}
            PayloadContent::LocalOffset { argument, .. } => {
                let Argument::Local(_) = self.argument(argument)? else { return Err(mismatch()) };
                put(&self.local.offset(argument).to_le_bytes());
            }
            PayloadContent::PrivateBase => put(&Memory::PRIVATE_BASE.to_le_bytes()),
            PayloadContent::Literal(value) => put(&value.to_le_bytes()),
            PayloadContent::PrintfBuffer => {
                let buffer = self.launch.printf_buffer.ok_or(LaunchError::NoPrintfBuffer)?;
                put(&buffer.address().to_le_bytes());
            }
            PayloadContent::ConstantData | PayloadContent::GlobalData => {
                return Err(LaunchError::BadKernel("it needs the data of its program"));
            }
        }
        Ok(())
    }
}

/// One dimension of the id of each work-item of a group, as words, padded to whole threads.
fn local_ids(grid: &Grid, axis: u32) -> Vec<u8> {
    let faster = grid.walk_order.dimensions().into_iter().take_while(|&other| other != axis);
    let repeats: u32 = faster.map(|other| grid.group_size[other as usize]).product();
    let ids = (0..grid.group_size[axis as usize] as u16).cycle();
    let mut words = vec![0; 2 * (grid.group_threads() * grid.simd.lanes()) as usize];
    let items = &mut words.as_chunks_mut().0[..grid.group_items() as usize];
    items.chunks_mut(repeats as usize).zip(ids).for_each(|(run, id)| run.fill(id.to_le_bytes()));
    words
}
