//! The ways from a program to the simulator, each as the environment that leads there.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use gen_isa::Isa;
use genlab_bundle::shared_library;
use genlab_virtual_gpu::stage::{self, Drivers};
use nix::sys::statvfs::{FsFlags, statvfs};

use crate::failure::{Blame, Result};

static OPENCL_PLATFORM: &[u8] = shared_library!(genlab_opencl);
static VIRTUAL_GPU: &[u8] = shared_library!(genlab_preload);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Driver {
    /// genlab's own OpenCL platform
    Genlab,
    /// Intel's OpenCL and Level Zero drivers and Mesa's Vulkan driver, on a virtual GPU
    Intel,
}

impl Driver {
    /// Fills an empty folder with what the variables name.
    pub fn set_up(
        self,
        folder: &Path,
        isa: Isa,
        drivers: &Drivers,
    ) -> Result<Vec<(&'static str, OsString)>> {
        let can_run =
            statvfs(folder).in_file(folder)?.flags() & FsFlags::ST_NOEXEC == FsFlags::empty();
        // The loaders split their lists of libraries at these.
        if !can_run || self == Self::Intel && folder.to_string_lossy().contains([' ', ':']) {
            return Err("no library can be loaded from here; set TMPDIR to another folder")
                .in_file(folder);
        }
        let library = folder.join("libgenlab.so");
        fs::write(&library, if self == Self::Intel { VIRTUAL_GPU } else { OPENCL_PLATFORM })
            .in_file(&library)?;
        match self {
            Self::Intel => stage::set_up(folder, isa, &library, drivers).in_file(folder),
            Self::Genlab => {
                // The loader offers the platforms that its vendor folder lists, and this one lists only ours.
                let listing = folder.join("genlab.icd");
                fs::write(&listing, library.as_os_str().as_encoded_bytes()).in_file(&listing)?;
                Ok(vec![("OCL_ICD_VENDORS", folder.into())])
            }
        }
    }
}
