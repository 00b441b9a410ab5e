//! The Vulkan program through which the harness reaches Mesa: on the virtual GPU to get code, and on
//! lavapipe for an opinion. It runs in a process of its own, since a driver may crash or hang.

mod device;

use serde::{Deserialize, Serialize};

pub use device::Device;

/// One dispatch of a shader whose one push constant is the address of its argument block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The shader.
    pub spirv: Vec<u8>,
    /// Work-groups in each dimension.
    pub groups: [u32; 3],
    /// The size of sub-group to ask for, which is the dispatch width.
    pub lanes: Option<u32>,
    /// What it works on.
    pub block: Block,
}

/// An argument block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Block {
    /// One that will be at this address when the dispatch is replayed.
    Elsewhere(u64),
    /// One that is made for the job.
    Given {
        /// Its bytes, but for the addresses of buffers.
        bytes: Vec<u8>,
        /// Each buffer's bytes, after the place in the block for its address.
        buffers: Vec<(usize, Vec<u8>)>,
    },
}

/// Why a job has not run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("the Vulkan loader cannot be loaded ({0}); on Debian and Ubuntu, install `libvulkan1`")]
    NoLoader(#[from] ash::LoadingError),
    #[error("no Vulkan 1.3 driver offers a device; `genlab doctor` says where to get one")]
    NoDevice,
    #[error("the shader is refused: {0:?}")]
    Refused(ash::vk::Result),
    #[error("a call of Vulkan fails: {0:?}")]
    Call(#[from] ash::vk::Result),
}
