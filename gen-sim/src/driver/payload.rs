//! The bytes that a kernel expects in its registers: local ids, then sizes and arguments.
//!
//! A kernel that loads them itself finds them in the indirect data, in this order: the implicit
//! arguments, the cross-thread data but for the inline part, and each thread's local ids.

use std::ops::Range;

use gen_isa::{Grf, KernelInfo, PayloadContent, PayloadField, SamplerSource, Surface, Walker};

use super::images::{image_property, image_state, sampler_property};
use super::implicit;
use super::launch::{Argument, Launch};
use super::local::LocalLayout;
use crate::{Grid, LaunchError, Memory, Payload, SamplerState, SurfaceState};

/// The entry of the heap for a kernel's first bindless surface. Zero stays null, like a forgotten one.
pub(super) const FIRST_BINDLESS: u32 = 1;

/// Where the samplers are said to be. It is not zero, so that code which forgets it is caught.
pub(super) const SAMPLER_TABLE: u32 = 0x400;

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
                    bytes: grid.local_ids(axis),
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
            let offset = entry * Surface::STATE_BYTES;
            self.fill(&mut bytes[range(field)], PayloadContent::Literal(offset.into()))?;
        }
        Ok(bytes)
    }

    pub fn argument(self, index: u32) -> Result<&'a Argument, LaunchError> {
        let missing = LaunchError::BadKernel("it refers to an argument that it does not declare");
        self.launch.arguments.get(index as usize).ok_or(missing)
    }

    /// The table of samplers. One without an index of its own is at its position.
    pub fn samplers(self) -> Result<Vec<SamplerState>, LaunchError> {
        let mut table = Vec::new();
        for (position, slot) in self.info.samplers.iter().enumerate() {
            let sampler = match slot.source {
                SamplerSource::Inline(sampler) => sampler,
                SamplerSource::Argument(index) => match self.argument(index)? {
                    Argument::Sampler(sampler) => *sampler,
                    _ => {
                        return Err(LaunchError::BadKernel(
                            "it takes another argument for a sampler",
                        ));
                    }
                },
            };
            let entry = slot.index.map_or(position, usize::from);
            table.resize(table.len().max(entry + 1), sampler.into());
            table[entry] = sampler.into();
        }
        Ok(table)
    }

    /// The surface of the image, or of the buffer, whose address is `content`.
    pub fn surface(
        self,
        content: PayloadContent,
        memory: &Memory,
    ) -> Result<SurfaceState, LaunchError> {
        let buffer = if let PayloadContent::BufferAddress { argument } = content {
            if let Argument::Image(buffer, shape) = self.argument(argument)? {
                return Ok(SurfaceState::Image(image_state(shape, *buffer)));
            }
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
            Argument::Value(_)
            | Argument::Local(_)
            | Argument::Image(..)
            | Argument::Sampler(_) => Err(mismatch()),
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
            PayloadContent::Property { argument, property } => {
                let value = match self.argument(argument)? {
                    Argument::Image(_, shape) => image_property(shape, property),
                    Argument::Sampler(sampler) => sampler_property(*sampler, property),
                    Argument::Value(_)
                    | Argument::Buffer(_)
                    | Argument::Null
                    | Argument::Local(_) => None,
                };
                put(&value.ok_or_else(mismatch)?.to_le_bytes());
            }
            PayloadContent::SamplerState { slot } => {
                put(&(SAMPLER_TABLE + slot * SamplerState::BYTES).to_le_bytes());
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
        for (thread, ids) in threads.zip(grid.local_ids(axis).chunks(bytes)) {
            thread[axis as usize * pitch..][..bytes].copy_from_slice(ids);
        }
    }
}
