//! Programs.

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::*;

use super::Created;
use super::pointers::{host, list, optional_slice, reply, store, text};
use crate::objects::context::Context;
use crate::objects::device::Device;
use crate::objects::object::{Handle, Kind};
use crate::objects::program::ProgramObject;
use crate::objects::{Result, require};

type Notify = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

entry_points! {
    fn clCreateProgramWithSource(
        context: Handle, count: cl_uint, strings: *mut *const c_char, lengths: *const usize,
    ) -> Handle {
        let context = Context::get(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        let lengths = optional_slice(lengths, count as usize).unwrap_or_default();
        let mut source = Vec::new();
        for (index, &string) in list(strings, count)?.iter().enumerate() {
            require(!string.is_null(), CL_INVALID_VALUE)?;
            source.extend_from_slice(match lengths.get(index) {
                None | Some(0) => CStr::from_ptr(string).to_bytes(),
                Some(&length) => std::slice::from_raw_parts(string.cast(), length),
            });
            // Many applications count the terminator in a length.
            while source.pop_if(|byte| *byte == 0).is_some() {}
        }
        Ok(ProgramObject::from_source(context, source))
    }

    fn clCreateProgramWithIL(context: Handle, module: *const c_void, size: usize) -> Handle {
        ProgramObject::from_spirv(
            Context::get(context)?,
            optional_slice(module.cast(), size).unwrap_or_default(),
        )
    }

    fn clCreateProgramWithBinary(
        context: Handle, count: cl_uint, devices: *const Handle, sizes: *const usize,
        binaries: *mut *const u8, statuses: *mut cl_int,
    ) -> Handle {
        let context = Context::get(context)?;
        Device::get_all(list(devices, count)?)?;
        let (&[size], &[binary]) = (list(sizes, count)?, list(binaries, count)?) else {
            return Err(CL_INVALID_VALUE);
        };
        let program =
            ProgramObject::from_binary(context, optional_slice(binary, size).unwrap_or_default());
        store(statuses, program.as_ref().err().copied().unwrap_or(CL_SUCCESS));
        program
    }

    fn clRetainProgram(program: Handle) {
        ProgramObject::retain(program)
    }

    fn clReleaseProgram(program: Handle) {
        ProgramObject::release(program)
    }

    fn clSetProgramSpecializationConstant(program: Handle, id: cl_uint, size: usize, value: *const c_void) {
        ProgramObject::get(program)?.specialize(id, optional_slice(value.cast(), size).unwrap_or_default())
    }

    fn clBuildProgram(
        handle: Handle, count: cl_uint, devices: *const Handle, options: *const c_char,
        notify: Notify, data: *mut c_void,
    ) {
        let program = ProgramObject::get(handle)?;
        check_build(list(devices, count)?, notify, data)?;
        let outcome = program.build(&text(options).unwrap_or_default());
        notify.inspect(|notify| notify(handle, data));
        outcome
    }

    fn clCompileProgram(
        handle: Handle, count: cl_uint, devices: *const Handle, options: *const c_char,
        header_count: cl_uint, headers: *const Handle, names: *mut *const c_char, notify: Notify,
        data: *mut c_void,
    ) {
        let program = ProgramObject::get(handle)?;
        check_build(list(devices, count)?, notify, data)?;
        let headers = list(names, header_count)?.iter().zip(list(headers, header_count)?).map(
            |(&name, &header)| Ok((text(name).ok_or(CL_INVALID_VALUE)?, ProgramObject::get(header)?)),
        );
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let outcome = program.compile(&text(options).unwrap_or_default(), &headers);
        notify.inspect(|notify| notify(handle, data));
        outcome
    }

    fn clLinkProgram(
        context: Handle, count: cl_uint, devices: *const Handle, options: *const c_char,
        input_count: cl_uint, inputs: *const Handle, notify: Notify, data: *mut c_void,
    ) -> Handle {
        let context = Context::get(context)?;
        check_build(list(devices, count)?, notify, data)?;
        let inputs = ProgramObject::get_all(list(inputs, input_count)?)?;
        let (program, outcome) =
            ProgramObject::link(context, &text(options).unwrap_or_default(), &inputs)?;
        let handle = program.hand_out();
        notify.inspect(|notify| notify(handle, data));
        Ok(Created(handle, outcome))
    }

    fn clGetProgramInfo(
        program: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize,
    ) {
        let program = ProgramObject::get(program)?;
        if name != CL_PROGRAM_BINARIES {
            return reply(program.info(name)?, room, value, size);
        }
        // The value is a list of pointers, one for each device, that the caller has filled in.
        if let Some(&place) =
            value.cast::<*const c_void>().as_ref().filter(|_| room >= size_of::<Handle>())
        {
            _ = host(place).map(|place| place.write(0, &program.binary()));
        } else {
            require(value.is_null(), CL_INVALID_VALUE)?;
        }
        store(size, size_of::<Handle>());
        Ok(())
    }

    fn clGetProgramBuildInfo(
        program: Handle, device: Handle, name: cl_uint, room: usize, value: *mut c_void,
        size: *mut usize,
    ) {
        let program = ProgramObject::get(program)?;
        Device::get(device)?;
        reply(program.build_info(name)?, room, value, size)
    }
}

fn check_build(devices: &[Handle], notify: Notify, data: *mut c_void) -> Result {
    require(notify.is_some() || data.is_null(), CL_INVALID_VALUE)?;
    Device::get_all(devices).map(drop)
}
