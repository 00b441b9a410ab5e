//! Which user-space drivers a program gets.

use std::env::consts::ARCH;
use std::ffi::{CStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use gen_isa::Isa;
use genlab_toolchain::LOADER_VARIABLE;

use super::{appended, unless_set};
use crate::model::Model;

/// Drivers have bare names, so the search path decides which build is loaded.
const OPENCL: &str = "libigdrcl.so";
const OPENCL_FOLDER: &str = "intel-opencl";
/// Mesa's, which the preloaded library stands in front of.
pub const VULKAN_DRIVER: &CStr = c"libvulkan_intel.so";
const VULKAN: &str = match VULKAN_DRIVER.to_str() {
    Ok(name) => name,
    Err(_) => unreachable!(),
};

/// A set of Intel's compute runtime and Mesa.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drivers {
    /// Those that are installed.
    System,
    /// Those that `genlab doctor --get-tools` has unpacked. They need the newer C library that came with
    /// them, and so its dynamic loader, which is this file.
    Fetched(PathBuf),
}

/// Where a fetched loader is to look for libraries before the system's folders.
pub fn search_path(loader: &Path) -> OsString {
    let folder = loader.parent().unwrap_or(loader);
    let users = std::env::var_os("LD_LIBRARY_PATH");
    let own = [folder.into(), folder.join(OPENCL_FOLDER).into()];
    own.into_iter().chain(users).collect::<Vec<OsString>>().join(":".as_ref())
}

impl Drivers {
    /// The fetched ones if there are any and they still serve the device.
    pub fn newest(isa: Isa) -> Self {
        let fetched = || {
            let folder = std::path::absolute(genlab_toolchain::tools_folder()?).ok()?;
            let folder = folder.join(format!("root/usr/lib/{ARCH}-linux-gnu"));
            let mut files = fs::read_dir(&folder).ok()?.flatten();
            let loader =
                files.find(|file| file.file_name().as_encoded_bytes().starts_with(b"ld-linux"));
            loader.filter(|_| folder.join(VULKAN).exists()).map(|file| file.path())
        };
        fetched().filter(|_| Model::of(isa).has_current_drivers).map_or(Self::System, Self::Fetched)
    }

    /// Where they are.
    ///
    /// # Errors
    /// With what to do, if there are none or they may be too old for the device.
    pub fn describe(&self, isa: Isa) -> Result<String, String> {
        match self {
            Self::Fetched(loader) => Ok(loader.parent().unwrap_or(loader).display().to_string()),
            Self::System if Model::of(isa).has_current_drivers => {
                Err("`genlab doctor --get-tools` fetches current ones. Until then, any that are installed are used".into())
            }
            Self::System => {
                let folder = PathBuf::from(format!("/usr/lib/{ARCH}-linux-gnu"));
                let has_both = folder.join(VULKAN).exists() && folder.join(OPENCL_FOLDER).join(OPENCL).exists();
                let advice = "install Debian 12's `intel-opencl-icd` and `mesa-vulkan-drivers`";
                has_both.then(|| folder.display().to_string()).ok_or_else(|| advice.into())
            }
        }
    }

    /// The variables that offer a program these and no others. A driver that the user names is kept.
    pub(super) fn environment(
        &self,
        folder: &Path,
        library: &Path,
    ) -> io::Result<Vec<(&'static str, OsString)>> {
        let (vendors, manifest) = (folder.join("vendors"), folder.join("vulkan.json"));
        fs::create_dir(&vendors)?;
        fs::write(vendors.join("intel.icd"), OPENCL)?;
        let driver =
            serde_json::json!({"library_path": library.to_string_lossy(), "api_version": "1.3.0"});
        fs::write(
            &manifest,
            serde_json::json!({"file_format_version": "1.0.0", "ICD": driver}).to_string(),
        )?;

        let installed =
            format!("/usr/lib/{ARCH}-linux-gnu/{OPENCL_FOLDER}:/usr/local/lib/{OPENCL_FOLDER}");
        let loader = match self {
            Self::System => OsString::new(),
            Self::Fetched(loader) => loader.into(),
        };
        Ok(vec![
            unless_set("OCL_ICD_VENDORS", vendors),
            // The newer name, VK_DRIVER_FILES, overrides this one.
            unless_set("VK_ICD_FILENAMES", manifest),
            appended("LD_LIBRARY_PATH", installed.as_ref()),
            (LOADER_VARIABLE, loader),
        ])
    }
}
