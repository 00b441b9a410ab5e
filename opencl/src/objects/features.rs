//! The extensions and the optional features that the device has, as names with versions.

use genlab_toolchain::Capabilities;

use super::info::Info;
use super::simulator::simulator;

const OF_THE_API: [&str; 5] = [
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_create_command_queue",
    "cl_khr_extended_versioning",
    "cl_khr_image2d_from_buffer",
];
const OF_OPENCL_C: [&str; 12] = [
    "__opencl_c_int64",
    "__opencl_c_images",
    "__opencl_c_read_write_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
];

pub const fn version(major: u32, minor: u32) -> u32 {
    major << 22 | minor << 12
}

pub fn extensions() -> impl Iterator<Item = &'static str> {
    OF_THE_API.into_iter().chain(Capabilities::extensions(simulator().host.isa))
}

pub fn of_opencl_c() -> impl Iterator<Item = &'static str> {
    OF_OPENCL_C
        .into_iter()
        .chain(extensions().any(|name| name == "cl_khr_fp64").then_some("__opencl_c_fp64"))
}

/// A list of `cl_name_version`.
pub fn with_versions<'a>(entries: impl IntoIterator<Item = (&'a str, u32)>) -> Info {
    const NAME_BYTES: usize = 64;
    let entry = |(name, version): (&'a str, u32)| {
        version
            .to_ne_bytes()
            .into_iter()
            .chain(name.bytes().chain(std::iter::repeat(0)).take(NAME_BYTES))
    };
    Info(entries.into_iter().flat_map(entry).collect())
}
