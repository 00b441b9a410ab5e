//! The bytes that a kernel expects in its registers: local ids, then sizes and arguments.
//!
//! A kernel that loads them itself finds them in the indirect data, in this order: the implicit
//! arguments, the cross-thread data but for the inline part, and each thread's local ids.

use std::ops::Range;

use gen_isa::{Grf, KernelInfo, PayloadContent, PayloadField, Surface, Walker};

use super::implicit;
use super::launch::{Argument, Launch};
use super::local::LocalLayout;
use crate::{Grid, LaunchError, Memory, Payload, SurfaceState};

/// The entry of the heap for a kernel's first bindless surface. Zero stays null, like a forgotten one.
pub(super) const FIRST_BINDLESS: u16 = 1;

/// What the fields of a payload are filled from.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    pub info: &'a KernelInfo,
    pub launch: &'a Launch,
    pub local: &'a LocalLayout,
}

impl<'a> Fields<'a> {
    /// What is put in the registers, and the indirect data.
    pub fn payload(self, grid: &Grid) -> Result<(Vec<Payload>, Vec<u8>), LaunchError> {
        let (info, mut bytes) = (self.info, self.cross_thread_data()?);
        let mut indirect = vec![0; info.implicit_argument_bytes() as usize];
        let axes = 0..info.local_id_dimensions.min(3);
        let payload = match info.isa.walker() {
            Walker::Gpgpu => {
                let ids = axes.map(|axis| Payload {
                    register: Grf(info.local_id_register(axis)),
                    bytes: local_ids(grid, axis),
                    is_per_thread: true,
                });
                let register = Grf(info.cross_thread_register());
                ids.chain([Payload { register, bytes, is_per_thread: false }]).collect()
            }
            Walker::Compute => {
                indirect.extend(bytes.drain(bytes.len().min(info.inline_bytes as usize)..));
                let pitch = info.local_id_registers() * info.isa.grf_bytes();
                append_ids(&mut indirect, grid, axes, pitch);
                // A load takes whole registers, whatever the kernel needs of the last.
                indirect.resize(indirect.len() + info.isa.grf_bytes() as usize, 0);
                vec![Payload { register: Grf(1), bytes, is_per_thread: false }]
            }
        };
        if info.has_stack_calls {
            let ids = Memory::INDIRECT_DATA + indirect.len() as u64;
            append_ids(&mut indirect, grid, 0..3, 2 * grid.simd.lanes().max(implicit::FEWEST_IDS));
            implicit::write(&mut indirect, self.launch, grid.simd, ids);
        }
        Ok((payload, indirect))
    }

    fn cross_thread_data(self) -> Result<Vec<u8>, LaunchError> {
        let (info, len) = (self.info, self.info.cross_thread_bytes());
        // The device would refuse it too, but only after it had been allocated.
        if len > info.isa.grf_count() * info.isa.grf_bytes() {
            return Err(LaunchError::BadKernel("its payload does not fit in the registers"));
        }
        let mut bytes = vec![0; len as usize];
        let range =
            |field: &PayloadField| field.offset as usize..(field.offset + field.bytes) as usize;
        for field in &info.payload {
            self.fill(&mut bytes[range(field)], field.content)?;
        }
        for (entry, field) in (FIRST_BINDLESS..).zip(&info.bindless) {
            let offset = u32::from(entry) * Surface::STATE_BYTES;
            self.fill(&mut bytes[range(field)], PayloadContent::Literal(offset.into()))?;
        }
        Ok(bytes)
    }

    pub fn argument(self, index: u32) -> Result<&'a Argument, LaunchError> {
        let missing = LaunchError::BadKernel("it refers to an argument that it does not declare");
        self.launch.arguments.get(index as usize).ok_or(missing)
    }

    /// The surface of the buffer whose address is `content`.
    pub fn surface(
        self,
        content: PayloadContent,
        memory: &Memory,
    ) -> Result<SurfaceState, LaunchError> {
        let buffer = if let PayloadContent::BufferAddress { argument } = content {
            let buffer = self.argument(argument)?.buffer();
            if buffer.is_some_and(|buffer| u32::try_from(buffer.size()).is_err()) {
                return Err(LaunchError::SurfaceTooLarge { argument });
            }
            buffer
        } else {
            let mut address = [0; 8];
            self.fill(&mut address, content)?;
            memory.buffer_at(u64::from_le_bytes(address))
        };
        Ok(buffer.map_or(SurfaceState::Null, SurfaceState::Buffer))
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
            PayloadContent::ImplicitArguments => put(&Memory::INDIRECT_DATA.to_le_bytes()),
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

/// Adds each thread's local ids in turn, with `pitch` bytes for each dimension.
fn append_ids(data: &mut Vec<u8>, grid: &Grid, axes: Range<u32>, pitch: u32) {
    let (pitch, bytes) = (pitch as usize, 2 * grid.simd.lanes() as usize);
    let (start, thread_bytes) = (data.len(), axes.len() * pitch);
    data.resize(start + grid.group_threads() as usize * thread_bytes, 0);
    for axis in axes {
        let threads = data[start..].chunks_mut(thread_bytes);
        for (thread, ids) in threads.zip(local_ids(grid, axis).chunks(bytes)) {
            thread[axis as usize * pitch..][..bytes].copy_from_slice(ids);
        }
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
