//! What OpenCL C may use on each device.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use gen_isa::{Isa, KernelInfo, SimdWidth, Type};
use serde::Deserialize;

/// The build option that has doubles computed with integers, where Intel's compiler offers that.
pub const EMULATE_DOUBLES: &str = "-cl-fp64-gen-emu";

const COMMON_EXTENSIONS: &str = "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_3d_image_writes cl_khr_subgroups \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_intel_required_subgroup_size \
    cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short cl_intel_subgroups_long";

static TABLE: LazyLock<BTreeMap<String, Capabilities>> =
    LazyLock::new(|| toml::from_str(include_str!("capabilities.toml")).expect("a test reads it"));

/// What Intel's OpenCL driver says of a device.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capabilities {
    /// The most work-items in a work-group.
    pub max_group_items: u32,
    /// The size of its largest cache.
    pub cache_kib: u32,
    /// Whether [`EMULATE_DOUBLES`] works.
    #[serde(default)]
    pub emulates_doubles: bool,
    #[serde(default)]
    extensions: Vec<String>,
}

impl Capabilities {
    /// Those of the device that runs an instruction set.
    pub fn of(isa: Isa) -> &'static Self {
        &TABLE[isa.device()]
    }

    /// The extensions of OpenCL C that the device has and the simulator runs.
    pub fn extensions(isa: Isa) -> impl Iterator<Item = &'static str> {
        let doubles = isa.has_type(Type::Df).then_some("cl_khr_fp64");
        let own = Self::of(isa).extensions.iter().map(String::as_str);
        COMMON_EXTENSIONS.split(' ').chain(doubles).chain(own)
    }

    /// The most work-items in a work-group of a kernel. Large register files leave half the threads.
    pub fn max_group_items_of(kernel: &KernelInfo) -> u32 {
        let is_large = kernel.isa != Isa::new(kernel.isa.generation());
        let most = Self::of(kernel.isa).max_group_items;
        if is_large && kernel.simd != SimdWidth::Simd32 { most / 2 } else { most }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_device_has_an_entry_and_emulates_only_what_it_lacks() {
        assert_eq!(TABLE.len(), Isa::ALL.len());
        for &isa in Isa::ALL {
            assert!(!(Capabilities::of(isa).emulates_doubles && isa.has_type(Type::Df)));
        }
    }
}
