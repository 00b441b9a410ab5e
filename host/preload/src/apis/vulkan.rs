//! Vulkan's loader takes this library for the driver, and it passes each call on to Mesa. It learns only
//! whether the application has asked for robust access, under which an overrun has a meaning.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use ash::vk;
use genlab_virtual_gpu::stage::VULKAN_DRIVER;

use crate::next::next;
use crate::node::gpu;

type Lookup = vk::PFN_vkGetInstanceProcAddr;

static CREATE_DEVICE: OnceLock<vk::PFN_vkCreateDevice> = OnceLock::new();

/// Null if it is not installed.
fn mesa() -> *mut c_void {
    // SAFETY: the name is a C string.
    unsafe { libc::dlopen(VULKAN_DRIVER.as_ptr(), libc::RTLD_NOW) }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    type Negotiate = unsafe extern "system" fn(*mut u32) -> vk::Result;
    if mesa().is_null() {
        return vk::Result::ERROR_INCOMPATIBLE_DRIVER;
    }
    // SAFETY: the call is the loader's.
    unsafe { next!(vk_icdNegotiateLoaderICDInterfaceVersion: Negotiate, in mesa())(version) }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the call is the loader's.
    unsafe { next!(vk_icdGetPhysicalDeviceProcAddr: Lookup, in mesa())(instance, name) }
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    type Any = unsafe extern "system" fn();
    if mesa().is_null() {
        return None;
    }
    // SAFETY: the call is the loader's, and a function has the type that goes with its name.
    unsafe {
        let function = next!(vk_icdGetInstanceProcAddr: Lookup, in mesa())(instance, name)?;
        if CStr::from_ptr(name) != c"vkCreateDevice" {
            return Some(function);
        }
        CREATE_DEVICE.get_or_init(|| std::mem::transmute::<Any, vk::PFN_vkCreateDevice>(function));
        Some(std::mem::transmute::<vk::PFN_vkCreateDevice, Any>(create_device))
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    description: *const vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: the call is the application's.
    unsafe {
        if let Some(gpu) = gpu().filter(|_| is_robust(&*description)) {
            gpu.note_robust_access();
        }
        CREATE_DEVICE.get().expect("it is set before this is given out")(
            physical,
            description,
            allocator,
            device,
        )
    }
}

unsafe fn is_robust(description: &vk::DeviceCreateInfo) -> bool {
    // SAFETY: each link of the chain is null, or a structure of the type that it names.
    unsafe {
        let first = description.p_next.cast::<vk::BaseInStructure>().as_ref();
        let mut chain = std::iter::successors(first, |link| link.p_next.as_ref());
        let extended =
            chain.find(|link| link.s_type == vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        let extended = extended
            .map(|link| &(*(&raw const *link).cast::<vk::PhysicalDeviceFeatures2>()).features);
        extended
            .or(description.p_enabled_features.as_ref())
            .is_some_and(|it| it.robust_buffer_access == vk::TRUE)
    }
}
