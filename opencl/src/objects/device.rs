//! The platform and its one device.

use std::sync::LazyLock;

use gen_isa::Type;
use genlab_runtime::exec::Settings;
use genlab_toolchain::Capabilities;
use opencl_sys::*;

use super::features::{self, version, with_versions};
use super::info::Info;
use super::object::{Kind, Ref};
use super::simulator::simulator;
use super::{Result, require};
use crate::host::ALIGNMENT;

/// The limits of images are those of the hardware's surface states.
pub const MOST_PIXELS_ACROSS: usize = 16384;
pub const MOST_LAYERS: usize = 2048;
pub const MOST_PIXELS_IN_BUFFER: usize = 1 << 27;

pub const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

const VENDOR: &str = "genlab";
const RELEASE: &str = env!("CARGO_PKG_VERSION");
const VERSION: &str = concat!("OpenCL 3.0 genlab ", env!("CARGO_PKG_VERSION"));
const ATOMICS: cl_bitfield = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
const FLOAT_FEATURES: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF
    | CL_FP_FMA;

static EXTENSIONS: LazyLock<String> =
    LazyLock::new(|| Vec::from_iter(features::extensions()).join(" "));
pub static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| Platform.into_object());
pub static DEVICE: LazyLock<Ref<Device>> = LazyLock::new(|| Device.into_object());

pub struct Platform;
pub struct Device;

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Platform {
    pub fn info(&self, name: cl_platform_info) -> Result<Info> {
        Ok(Info::text(match name {
            CL_PLATFORM_PROFILE => "FULL_PROFILE",
            CL_PLATFORM_VERSION => VERSION,
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => VENDOR,
            CL_PLATFORM_EXTENSIONS => &EXTENSIONS,
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                return Device.info(CL_DEVICE_EXTENSIONS_WITH_VERSION);
            }
            CL_PLATFORM_NUMERIC_VERSION => return Device.info(CL_DEVICE_NUMERIC_VERSION),
            CL_PLATFORM_HOST_TIMER_RESOLUTION => return Ok(Info::of::<u64>(1)),
            _ => return Err(CL_INVALID_VALUE),
        }))
    }
}

impl Device {
    /// Succeeds if the device is of one of these types.
    pub fn find(types: cl_device_type) -> Result {
        const OURS: cl_device_type = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
        const KNOWN: cl_device_type =
            OURS | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
        require(types & KNOWN != 0, CL_INVALID_DEVICE_TYPE)?;
        require(types & OURS != 0, CL_DEVICE_NOT_FOUND)
    }

    pub fn max_group_items() -> usize {
        Capabilities::of(simulator().host.isa).max_group_items as usize
    }

    /// The least that the specification allows, and within reach of a message's 32-bit offset.
    pub fn max_buffer_bytes() -> u64 {
        let total = simulator().host.settings.memory_bytes;
        (total / 4).clamp(128 << 20, 2 << 30).min(total)
    }

    pub fn info(&self, name: cl_device_info) -> Result<Info> {
        let (uint, ulong, size) = (Info::of::<u32>, Info::of::<u64>, Info::of::<usize>);
        let isa = simulator().host.isa;
        let doubles = match isa.has_type(Type::Df) {
            true => FLOAT_FEATURES,
            false if simulator().host.settings.emulates_doubles_on(isa) => {
                FLOAT_FEATURES | CL_FP_SOFT_FLOAT
            }
            false => 0,
        };
        Ok(match name {
            CL_DEVICE_NAME => Info::text(format!("genlab {isa} simulator")),
            CL_DEVICE_VENDOR => Info::text(VENDOR),
            CL_DEVICE_VENDOR_ID => uint(0),
            CL_DEVICE_TYPE => ulong(CL_DEVICE_TYPE_GPU),
            CL_DEVICE_PLATFORM => Info::handle(&PLATFORM),
            CL_DEVICE_PROFILE => Info::text("FULL_PROFILE"),
            CL_DEVICE_VERSION => Info::text(VERSION),
            CL_DRIVER_VERSION => Info::text(driver_version(&simulator().host.settings)),
            CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 "),
            CL_DEVICE_IL_VERSION_KHR => Info::text("SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2"),
            CL_DEVICE_EXTENSIONS => Info::text(&*EXTENSIONS),
            CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
            CL_DEVICE_NUMERIC_VERSION => uint(version(3, 0)),
            CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => uint(version(1, 2)),
            CL_DEVICE_OPENCL_C_ALL_VERSIONS => with_versions(
                [(1, 0), (1, 1), (1, 2), (3, 0)]
                    .map(|(major, minor)| ("OpenCL C", version(major, minor))),
            ),
            CL_DEVICE_OPENCL_C_FEATURES => {
                with_versions(features::of_opencl_c().map(|name| (name, version(3, 0))))
            }
            CL_DEVICE_ILS_WITH_VERSION => {
                with_versions((0..=2).map(|minor| ("SPIR-V", version(1, minor))))
            }
            CL_DEVICE_EXTENSIONS_WITH_VERSION => {
                with_versions(features::extensions().map(|name| (name, version(1, 0))))
            }
            CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => with_versions([]),
            // The form that the specification demands, with a date that no suite has.
            CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
            CL_DEVICE_AVAILABLE
            | CL_DEVICE_COMPILER_AVAILABLE
            | CL_DEVICE_LINKER_AVAILABLE
            | CL_DEVICE_ENDIAN_LITTLE
            | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
            CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_HOST_UNIFIED_MEMORY => Info::flag(false),
            CL_DEVICE_EXECUTION_CAPABILITIES => ulong(CL_EXEC_KERNEL),
            CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => ulong(QUEUE_PROPERTIES),
            CL_DEVICE_PROFILING_TIMER_RESOLUTION => size(1),

            CL_DEVICE_MAX_COMPUTE_UNITS => uint(simulator().host.model.eus()),
            CL_DEVICE_MAX_CLOCK_FREQUENCY => uint(simulator().host.model.clock_mhz()),
            CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(3),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&[Self::max_group_items(); 3]),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => size(Self::max_group_items()),
            CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
                Info::list(&Vec::from_iter(isa.simd_widths().iter().map(|&lanes| lanes as usize)))
            }
            CL_DEVICE_MAX_NUM_SUB_GROUPS => {
                uint(Self::max_group_items() as u32 / isa.simd_widths()[0])
            }
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(32),
            CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
            | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
            | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::flag(true),
            CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PIPE_SUPPORT => Info::flag(false),
            CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ulong(ATOMICS),
            CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
                ulong(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
            }
            CL_DEVICE_SVM_CAPABILITIES => {
                ulong(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
            }
            CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
                size(64 << 10)
            }
            CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
                ulong(0)
            }
            CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
            | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
            | CL_DEVICE_MAX_ON_DEVICE_QUEUES
            | CL_DEVICE_MAX_ON_DEVICE_EVENTS
            | CL_DEVICE_MAX_PIPE_ARGS
            | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
            | CL_DEVICE_PIPE_MAX_PACKET_SIZE
            | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
            | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
            | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),
            CL_DEVICE_MAX_PARAMETER_SIZE => size(2048),
            CL_DEVICE_MAX_CONSTANT_ARGS => uint(8),
            CL_DEVICE_PRINTF_BUFFER_SIZE => size(gen_sim::PrintfBuffer::BYTES),

            CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => uint(16),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => uint(8),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => uint(8),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT => uint(4),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
            | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG
            | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
            | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => uint(1),
            CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
                uint((doubles != 0).into())
            }
            CL_DEVICE_HALF_FP_CONFIG => ulong(FLOAT_FEATURES),
            CL_DEVICE_DOUBLE_FP_CONFIG => ulong(doubles),
            CL_DEVICE_SINGLE_FP_CONFIG => {
                ulong(FLOAT_FEATURES | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
            }

            CL_DEVICE_ADDRESS_BITS => uint(64),
            CL_DEVICE_GLOBAL_MEM_SIZE => ulong(simulator().host.settings.memory_bytes),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
                ulong(Self::max_buffer_bytes())
            }
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(ALIGNMENT as u32 * u8::BITS),
            CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(ALIGNMENT as u32),
            CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => uint(CL_READ_WRITE_CACHE),
            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(64),
            CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => {
                ulong(u64::from(Capabilities::of(isa).cache_kib) << 10)
            }
            CL_DEVICE_LOCAL_MEM_TYPE => uint(CL_LOCAL),
            CL_DEVICE_LOCAL_MEM_SIZE => ulong(isa.max_local_bytes().into()),

            CL_DEVICE_IMAGE_SUPPORT => Info::flag(true),
            CL_DEVICE_MAX_READ_IMAGE_ARGS
            | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
            | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => uint(128),
            CL_DEVICE_MAX_SAMPLERS => uint(16),
            CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(MOST_PIXELS_ACROSS),
            CL_DEVICE_IMAGE3D_MAX_WIDTH
            | CL_DEVICE_IMAGE3D_MAX_HEIGHT
            | CL_DEVICE_IMAGE3D_MAX_DEPTH
            | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(MOST_LAYERS),
            CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(MOST_PIXELS_IN_BUFFER),
            CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => uint(1),

            CL_DEVICE_REFERENCE_COUNT => uint(1),
            CL_DEVICE_PARENT_DEVICE => size(0),
            CL_DEVICE_PARTITION_MAX_SUB_DEVICES => uint(0),
            CL_DEVICE_PARTITION_AFFINITY_DOMAIN => ulong(0),
            CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => size(0),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

/// Applications key their caches of binaries by this, so it names what changes the code.
fn driver_version(settings: &Settings) -> String {
    let simd = settings.simd.map_or(String::new(), |width| format!(" SIMD{}", width.lanes()));
    let compiler = if settings.uses_own_compiler { " genlab compiler" } else { "" };
    format!("{RELEASE}{simd}{compiler}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compiler_has_its_own_driver_version() {
        let settings = Settings::from_environment().unwrap();
        let [ours, intels] = [true, false].map(|uses_own_compiler| {
            driver_version(&Settings { uses_own_compiler, ..settings.clone() })
        });
        assert_ne!(ours, intels);
    }
}
