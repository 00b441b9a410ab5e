//! The platform, its device and contexts.

use std::ffi::{CString, c_char, c_void};

use opencl_sys::*;

use super::pointers::{Opaque, list, on_destruction, properties, reply, store};
use crate::objects::context::{Context, Listener};
use crate::objects::device::{DEVICE, Device, PLATFORM, Platform};
use crate::objects::object::{Handle, Kind};
use crate::objects::{Result, require, simulator};

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

entry_points! {
    fn clGetPlatformIDs(room: cl_uint, platforms: *mut Handle, count: *mut cl_uint) {
        simulator::start()?;
        list_one(PLATFORM.address(), room, platforms, count)
    }

    fn clGetPlatformInfo(
        platform: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Platform::get(platform)?.info(name)?, room, value, size)
    }

    fn clGetDeviceIDs(
        platform: Handle, types: cl_device_type, room: cl_uint, devices: *mut Handle,
        count: *mut cl_uint,
    ) {
        Platform::get(platform)?;
        Device::find(types).inspect_err(|_| store(count, 0))?;
        list_one(DEVICE.address(), room, devices, count)
    }

    fn clGetDeviceInfo(
        device: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Device::get(device)?.info(name)?, room, value, size)
    }

    fn clRetainDevice(device: Handle) {
        Device::get(device).map(drop)
    }

    fn clReleaseDevice(device: Handle) {
        Device::get(device).map(drop)
    }

    fn clUnloadCompiler() {
        Ok(())
    }

    fn clUnloadPlatformCompiler(platform: Handle) {
        Platform::get(platform).map(drop)
    }

    fn clCreateContext(
        settings: *const cl_context_properties, count: cl_uint, devices: *const Handle,
        notify: Notify, data: *mut c_void,
    ) -> Handle {
        require(count > 0, CL_INVALID_VALUE)?;
        Device::get_all(list(devices, count)?)?;
        Context::create(properties(settings), listener(notify, data)?)
    }

    fn clCreateContextFromType(
        settings: *const cl_context_properties, types: cl_device_type, notify: Notify,
        data: *mut c_void,
    ) -> Handle {
        let context = Context::create(properties(settings), listener(notify, data)?)?;
        Device::find(types).map(|()| context)
    }

    fn clRetainContext(context: Handle) {
        Context::retain(context)
    }

    fn clReleaseContext(context: Handle) {
        Context::release(context)
    }

    fn clSetContextDestructorCallback(
        context: Handle, notify: Option<unsafe extern "C" fn(Handle, *mut c_void)>, data: *mut c_void,
    ) {
        on_destruction(&Context::get(context)?.destructors, context, notify, data)
    }

    fn clGetDeviceAndHostTimer(device: Handle, on_device: *mut u64, on_host: *mut u64) {
        Device::get(device)?;
        require(!on_device.is_null() && !on_host.is_null(), CL_INVALID_VALUE)?;
        let now = simulator::simulator().host.now();
        [on_device, on_host].into_iter().for_each(|place| store(place, now));
        Ok(())
    }

    fn clGetHostTimer(device: Handle, on_host: *mut u64) {
        Device::get(device)?;
        require(!on_host.is_null(), CL_INVALID_VALUE).map(|()| store(on_host, simulator::simulator().host.now()))
    }

    fn clGetContextInfo(
        context: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        reply(Context::get(context)?.info(name)?, room, value, size)
    }
}

unsafe fn list_one(
    address: usize,
    room: cl_uint,
    list: *mut Handle,
    count: *mut cl_uint,
) -> Result {
    require(if list.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    // SAFETY: the application's promise.
    unsafe {
        store(list, std::ptr::with_exposed_provenance_mut(address));
        store(count, 1);
    }
    Ok(())
}

unsafe fn listener(notify: Notify, data: *mut c_void) -> Result<Option<Listener>> {
    let Some(notify) = notify else {
        return require(data.is_null(), CL_INVALID_VALUE).map(|()| None);
    };
    let data = Opaque::new(data);
    Ok(Some(Box::new(move |message| {
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: the application's promise.
        unsafe { notify(message.as_ptr(), std::ptr::null(), 0, data.get()) }
    })))
}
