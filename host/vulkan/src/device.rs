//! The calls of Vulkan's C interface.
//!
//! Every handle here is live where it is used, and every structure outlives the call that takes it.
//! That is all that `ash` asks. The process ends soon, so only pipelines are ever destroyed.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::io::Cursor;
use std::slice;

use ash::vk;

use crate::{Block, Error, Job};

/// The first device of the first driver.
pub struct Device {
    _loader: ash::Entry,
    device: ash::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    layout: vk::PipelineLayout,
    commands: vk::CommandBuffer,
    /// Such as `Mesa 26.1.6`.
    pub driver: String,
}

/// One that the host can reach. It is never freed.
struct Buffer {
    address: u64,
    bytes: *mut u8,
    len: usize,
}

impl Device {
    /// Opens it, with every feature that it has but for those that hide a fault.
    ///
    /// # Errors
    /// If there is none.
    pub fn open() -> Result<Self, Error> {
        // SAFETY: see the top of the file.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = loader.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            );
            let instance = instance.map_err(|_| Error::NoDevice)?;
            let gpu = *instance
                .enumerate_physical_devices()
                .unwrap_or_default()
                .first()
                .ok_or(Error::NoDevice)?;
            let mut about = vk::PhysicalDeviceDriverProperties::default();
            instance.get_physical_device_properties2(
                gpu,
                &mut vk::PhysicalDeviceProperties2::default().push_next(&mut about),
            );

            let mut first = vk::PhysicalDeviceVulkan11Features::default();
            let mut second = vk::PhysicalDeviceVulkan12Features::default();
            let mut third = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut first)
                .push_next(&mut second)
                .push_next(&mut third);
            instance.get_physical_device_features2(gpu, &mut features);
            features.features.robust_buffer_access = vk::FALSE;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let description = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .push_next(&mut features);
            let device = instance.create_device(gpu, &description, None)?;

            let address = [vk::PushConstantRange::default()
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
                .size(8)];
            let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&address);
            let pool = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let pool = device.create_command_pool(&pool, None)?;
            let commands =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            Ok(Self {
                memory: instance.get_physical_device_memory_properties(gpu),
                layout: device.create_pipeline_layout(&layout, None)?,
                commands: device.allocate_command_buffers(&commands)?[0],
                driver: about
                    .driver_info_as_c_str()
                    .map(CStr::to_string_lossy)
                    .unwrap_or_default()
                    .into(),
                device,
                _loader: loader,
            })
        }
    }

    /// Runs a job, and gives what its buffers then hold.
    ///
    /// # Errors
    /// If the driver gives one.
    pub fn run(&self, job: &Job) -> Result<Vec<Vec<u8>>, Error> {
        let (address, buffers) = match &job.block {
            Block::Elsewhere(address) => (*address, Vec::new()),
            Block::Given { bytes, buffers: contents } => {
                let (mut block, mut buffers) = (bytes.clone(), Vec::new());
                for (slot, content) in contents {
                    let buffer = self.buffer(content)?;
                    block[*slot..][..8].copy_from_slice(&buffer.address.to_le_bytes());
                    buffers.push(buffer);
                }
                (self.buffer(&block)?.address, buffers)
            }
        };
        let pipeline = self.pipeline(job).map_err(Error::Refused)?;
        self.dispatch(pipeline, address, job.groups)?;
        // SAFETY: the queue is idle, and each buffer is mapped for its whole length.
        unsafe {
            self.device.destroy_pipeline(pipeline, None);
            Ok(buffers
                .iter()
                .map(|buffer| slice::from_raw_parts(buffer.bytes, buffer.len).to_vec())
                .collect())
        }
    }

    fn buffer(&self, content: &[u8]) -> Result<Buffer, Error> {
        let usage =
            vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let description =
            vk::BufferCreateInfo::default().size(content.len().max(1) as u64).usage(usage);
        // SAFETY: see the top of the file. The mapping is at least as long as the content.
        unsafe {
            let handle = self.device.create_buffer(&description, None)?;
            let needs = self.device.get_buffer_memory_requirements(handle);
            let suits = |kind: &u32| {
                let flags = self.memory.memory_types[*kind as usize].property_flags;
                needs.memory_type_bits >> kind & 1 != 0
                    && flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
            };
            let kind = (0..self.memory.memory_type_count).find(suits).ok_or(Error::NoDevice)?;
            let mut flags = vk::MemoryAllocateFlagsInfo::default()
                .flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
            let request = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind);
            let memory = self.device.allocate_memory(&request.push_next(&mut flags), None)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            let bytes = self
                .device
                .map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?
                .cast::<u8>();
            bytes.copy_from_nonoverlapping(content.as_ptr(), content.len());
            let address = self
                .device
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
            Ok(Buffer { address, bytes, len: content.len() })
        }
    }

    fn pipeline(&self, job: &Job) -> Result<vk::Pipeline, vk::Result> {
        let words = ash::util::read_spv(&mut Cursor::new(&job.spirv))
            .map_err(|_| vk::Result::ERROR_UNKNOWN)?;
        let mut width = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        // SAFETY: see the top of the file.
        unsafe {
            let module = self
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?;
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            if let Some(lanes) = job.lanes {
                width.required_subgroup_size = lanes;
                stage = stage.push_next(&mut width);
            }
            let description =
                vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
            let pipelines = self.device.create_compute_pipelines(
                vk::PipelineCache::null(),
                &[description],
                None,
            );
            self.device.destroy_shader_module(module, None);
            Ok(pipelines.map_err(|(_, error)| error)?[0])
        }
    }

    fn dispatch(
        &self,
        pipeline: vk::Pipeline,
        address: u64,
        [x, y, z]: [u32; 3],
    ) -> Result<(), vk::Result> {
        let Self { ref device, commands, layout, .. } = *self;
        let written = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (shader, host) = (vk::PipelineStageFlags::COMPUTE_SHADER, vk::PipelineStageFlags::HOST);
        // SAFETY: see the top of the file.
        unsafe {
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_push_constants(
                commands,
                layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                &address.to_le_bytes(),
            );
            device.cmd_dispatch(commands, x, y, z);
            device.cmd_pipeline_barrier(
                commands,
                shader,
                host,
                vk::DependencyFlags::empty(),
                &[written],
                &[],
                &[],
            );
            device.end_command_buffer(commands)?;
            let queue = device.get_device_queue(0, 0);
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(queue)
        }
    }
}
