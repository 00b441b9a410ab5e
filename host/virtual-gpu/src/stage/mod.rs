//! What is set up before a program starts: a folder with the files that describe the GPU, and the
//! environment that leads the program to them, to the library and to the drivers.

mod drivers;
mod files;

use std::ffi::OsString;
use std::path::Path;
use std::{env, io};

use gen_isa::Isa;

use crate::model::Model;
pub use drivers::{Drivers, VULKAN_DRIVER, search_path};
pub use files::{DEVICE_NUMBER, NODE, is_staged};

/// Holds the folder.
pub const FOLDER_VARIABLE: &str = "GENLAB_GPU";

/// The drivers' own settings, unless the user has chosen otherwise.
const DRIVER_SETTINGS: [(&str, &str); 12] = [
    ("NEOReadDebugKeys", "1"),
    // A buffer has bounds only in an object of its own.
    ("ExperimentalSmallBufferPoolAllocator", "0"),
    ("EnableDeviceUsmAllocationPool", "0"),
    ("EnableHostUsmAllocationPool", "0"),
    ("EnableSharedUsmAllocationPool", "0"),
    ("ExperimentalEnableDeviceAllocationCache", "0"),
    ("ExperimentalEnableHostAllocationCache", "0"),
    ("ExperimentalEnableSharedAllocationCache", "0"),
    // A ring that never ends has to be polled, which costs a core or some latency.
    ("EnableDirectSubmission", "0"),
    // Past these numbers of queries, Mesa clears and copies them with a pixel shader.
    ("query_clear_with_blorp_threshold", "2147483647"),
    ("query_copy_with_shader_threshold", "2147483647"),
    // It says that options from the environment override others.
    ("MESA_DEBUG", "silent"),
];

/// Fills an empty folder, and gives the variables that put a program on the virtual GPU. `library` is
/// `genlab-preload`.
///
/// # Errors
/// If the folder cannot be written.
pub fn set_up(
    folder: &Path,
    isa: Isa,
    library: &Path,
    drivers: &Drivers,
) -> io::Result<Vec<(&'static str, OsString)>> {
    files::write(folder, Model::of(isa))?;
    let mut variables = drivers.environment(folder, library)?;
    variables.push((FOLDER_VARIABLE, folder.into()));
    variables.extend(["LD_PRELOAD", "OPENCL_LAYERS"].map(|list| appended(list, library)));
    variables.extend(DRIVER_SETTINGS.map(|(name, value)| unless_set(name, value)));
    Ok(variables)
}

/// A variable with one more entry in its list.
fn appended(list: &'static str, entry: &Path) -> (&'static str, OsString) {
    let old = env::var_os(list).filter(|old| !old.is_empty());
    let entries: Vec<_> = old.into_iter().chain([entry.into()]).collect();
    (list, entries.join(":".as_ref()))
}

fn unless_set(name: &'static str, value: impl Into<OsString>) -> (&'static str, OsString) {
    (name, env::var_os(name).unwrap_or_else(|| value.into()))
}
