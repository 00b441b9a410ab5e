//! The keys of `.ze_info` that the reader does not act on.
//!
//! Intel's `zeinfo.md` lists them all. Each is either harmless or refused, and so is never skipped
//! unseen. A key that is newer than these tables is refused.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// What is known of the keys in one part of the file.
pub(super) struct Known {
    /// They change no result, whatever their value.
    harmless: &'static [&'static str],
    /// They ask for something unsupported, unless they are false, 0 or empty.
    refused: &'static [&'static str],
}

pub(super) const DOCUMENT: Known = Known {
    harmless: &["functions", "global_host_access_table", "kernels_cost_info", "l1_cache_policy"],
    refused: &[],
};

pub(super) const KERNEL: Known =
    Known { harmless: &["debug_env", "experimental_properties"], refused: &[] };

/// These repeat the source for the host to query. `execution_env` has what follows from them.
pub(super) const ATTRIBUTES: Known = Known {
    harmless: &[
        "intel_reqd_sub_group_size",
        "intel_reqd_thread_group_dispatch_size",
        "intel_reqd_workgroup_walk_order",
        "reqd_work_group_size",
    ],
    refused: &[],
};

pub(super) const ENVIRONMENT: Known = Known {
    harmless: &[
        // Scheduling and preemption.
        "disable_mid_thread_preemption",
        "eu_thread_count",
        "quantum_partition_dimension",
        "quantum_size",
        "quantum_walk_order",
        "require_disable_eufusion",
        "subgroup_independent_forward_progress",
        "thread_scheduling_mode",
        // What the code contains. An instruction that cannot run faults when it is reached.
        "has_4gb_buffers",
        "has_dpas",
        "has_fence_for_image_access",
        "has_global_atomics",
        "has_indirect_calls",
        "has_lsc_stores_with_non_default_l1_cache_controls",
        "has_no_stateless_write",
        "has_printf_calls",
        "has_sample",
        "indirect_stateless_count",
        // What `simd_size` and `per_thread_memory_buffers` say again.
        "private_size",
        "required_sub_group_size",
        "spill_size",
        // A driver may have the hardware make the local ids, and need not.
        "generate_local_id",
        "offset_to_skip_per_thread_data_load",
        // Only stack calls and a debugger use the implicit arguments.
        "require_iab",
    ],
    refused: &[
        "actual_kernel_start_offset",
        "has_bindless_image_read",
        "has_device_enqueue",
        "has_multi_scratch_spaces",
        "has_rtcalls",
        "offset_to_skip_set_ffid_gp",
        "require_assert_buffer",
        "require_sync_buffer",
    ],
};

pub(super) const PAYLOAD: Known =
    Known { harmless: &["image_transformable", "is_ptr"], refused: &["is_pipe"] };

pub(super) const BINDING: Known = Known { harmless: &[], refused: &[] };

pub(super) const MEMORY: Known = Known { harmless: &[], refused: &["slot"] };

/// The keys of a mapping that its struct has no field for.
#[derive(Default, PartialEq, Deserialize)]
#[serde(transparent)]
pub(super) struct OtherKeys(BTreeMap<String, Setting>);

#[derive(PartialEq, Deserialize)]
#[serde(untagged)]
enum Setting {
    Flag(bool),
    Number(i64),
    List(Vec<IgnoredAny>),
    Other(IgnoredAny),
}

impl OtherKeys {
    /// Fails with the name of a key that cannot be ignored.
    pub fn check(&self, known: &Known) -> Result<(), String> {
        for (key, setting) in &self.0 {
            let is_off = match setting {
                Setting::Flag(flag) => !flag,
                Setting::Number(number) => *number == 0,
                Setting::List(list) => list.is_empty(),
                Setting::Other(_) => false,
            };
            let is_in = |keys: &[&str]| keys.contains(&key.as_str());
            if !(is_in(known.harmless) || is_off && is_in(known.refused)) {
                return Err(format!("the .ze_info key `{key}`"));
            }
        }
        Ok(())
    }
}
