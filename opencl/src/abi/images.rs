//! Images and samplers.

use std::ffi::c_void;
use std::ptr::null;

use opencl_sys::*;

use super::pointers::{creation, enqueue, host, properties, reply, store, triple};
use crate::objects::buffer::Buffer;
use crate::objects::context::Context;
use crate::objects::image::{self, Image};
use crate::objects::object::{Handle, Kind};
use crate::objects::sampler::Sampler;
use crate::objects::{require, transfer};

type Triple = *const usize;

entry_points! {
    fn clCreateImage(
        context: Handle, flags: cl_mem_flags, format: *const cl_image_format, shape: *const cl_image_desc,
        pointer: *mut c_void,
    ) -> Handle {
        image::create(creation(context, null(), flags, pointer)?, format.as_ref(), shape.as_ref())
    }

    fn clCreateImageWithProperties(
        context: Handle, listed: *const u64, flags: cl_mem_flags, format: *const cl_image_format,
        shape: *const cl_image_desc, pointer: *mut c_void,
    ) -> Handle {
        image::create(creation(context, listed, flags, pointer)?, format.as_ref(), shape.as_ref())
    }

    fn clCreateImage2D(
        context: Handle, flags: cl_mem_flags, format: *const cl_image_format, width: usize, height: usize,
        row: usize, pointer: *mut c_void,
    ) -> Handle {
        let shape = plain(CL_MEM_OBJECT_IMAGE2D, [width, height, 0], [row, 0]);
        image::create(creation(context, null(), flags, pointer)?, format.as_ref(), Some(&shape))
    }

    fn clCreateImage3D(
        context: Handle, flags: cl_mem_flags, format: *const cl_image_format, width: usize, height: usize,
        depth: usize, row: usize, slice: usize, pointer: *mut c_void,
    ) -> Handle {
        let shape = plain(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row, slice]);
        image::create(creation(context, null(), flags, pointer)?, format.as_ref(), Some(&shape))
    }

    fn clGetSupportedImageFormats(
        context: Handle, _flags: cl_mem_flags, kind: cl_uint, room: cl_uint, formats: *mut cl_image_format,
        count: *mut cl_uint,
    ) {
        Context::get(context)?;
        let supported = image::supported_formats(kind)?;
        if !formats.is_null() {
            require(room > 0, CL_INVALID_VALUE)?;
            formats.copy_from(supported.as_ptr(), supported.len().min(room as usize));
        }
        store(count, supported.len() as cl_uint);
        Ok(())
    }

    fn clGetImageInfo(image: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize) {
        reply(Image::get(image)?.info(name)?, room, value, size)
    }

    fn clEnqueueReadImage(
        queue: Handle, image: Handle, blocking: cl_bool, origin: Triple, extent: Triple, row: usize,
        slice: usize, pointer: *mut c_void, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let (image, extent) = (Image::get(image)?, triple(extent)?);
        let to = (host(pointer)?, image.outside(0, extent, [row, slice])?);
        let command = transfer::read(CL_COMMAND_READ_IMAGE, image.part([triple(origin)?, extent])?, to)?;
        enqueue(queue, command.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueWriteImage(
        queue: Handle, image: Handle, blocking: cl_bool, origin: Triple, extent: Triple, row: usize,
        slice: usize, pointer: *const c_void, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let (image, extent) = (Image::get(image)?, triple(extent)?);
        let from = (host(pointer)?, image.outside(0, extent, [row, slice])?);
        let command = transfer::write(CL_COMMAND_WRITE_IMAGE, from, image.part([triple(origin)?, extent])?)?;
        enqueue(queue, command.blocking(blocking), waits, wait_list, event)
    }

    fn clEnqueueCopyImage(
        queue: Handle, source: Handle, target: Handle, source_origin: Triple, target_origin: Triple,
        extent: Triple, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let (source, target, extent) = (Image::get(source)?, Image::get(target)?, triple(extent)?);
        require(source.shape.format == target.shape.format, CL_IMAGE_FORMAT_MISMATCH)?;
        let from = source.part([triple(source_origin)?, extent])?;
        let to = target.part([triple(target_origin)?, extent])?;
        enqueue(queue, transfer::copy(CL_COMMAND_COPY_IMAGE, from, to)?, waits, wait_list, event)
    }

    fn clEnqueueCopyImageToBuffer(
        queue: Handle, image: Handle, buffer: Handle, origin: Triple, extent: Triple, offset: usize,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let (image, extent) = (Image::get(image)?, triple(extent)?);
        let to = (Buffer::get_plain(buffer)?, image.outside(offset, extent, [0; 2])?);
        let command = transfer::copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, image.part([triple(origin)?, extent])?, to)?;
        enqueue(queue, command, waits, wait_list, event)
    }

    fn clEnqueueCopyBufferToImage(
        queue: Handle, buffer: Handle, image: Handle, offset: usize, origin: Triple, extent: Triple,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let (image, extent) = (Image::get(image)?, triple(extent)?);
        let from = (Buffer::get_plain(buffer)?, image.outside(offset, extent, [0; 2])?);
        let command = transfer::copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, from, image.part([triple(origin)?, extent])?)?;
        enqueue(queue, command, waits, wait_list, event)
    }

    fn clEnqueueFillImage(
        queue: Handle, image: Handle, color: *const c_void, origin: Triple, extent: Triple,
        waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) {
        let (image, mut given) = (Image::get(image)?, [0_u32; 4]);
        host(color)?.read(0, bytemuck::bytes_of_mut(&mut given));
        enqueue(queue, image.fill(given, [triple(origin)?, triple(extent)?])?, waits, wait_list, event)
    }

    fn clEnqueueMapImage(
        queue: Handle, image: Handle, blocking: cl_bool, flags: cl_map_flags, origin: Triple, extent: Triple,
        row: *mut usize, slice: *mut usize, waits: cl_uint, wait_list: *const Handle, event: *mut Handle,
    ) -> Handle {
        let image = Image::get(image)?;
        let (bytes, pitches) = (image.part([triple(origin)?, triple(extent)?])?.1.bounds(), image.pitches());
        require(!row.is_null() && (pitches[1] == 0 || !slice.is_null()), CL_INVALID_VALUE)?;
        [row, slice].into_iter().zip(pitches).for_each(|(place, pitch)| store(place, pitch));
        let address = image.buffer.map(flags, bytes.start, bytes.len(), |command| {
            enqueue(queue, command.blocking(blocking), waits, wait_list, event)
        });
        address.map(std::ptr::with_exposed_provenance_mut::<c_void>)
    }

    fn clCreateSampler(context: Handle, normalized: cl_bool, addressing: cl_uint, filter: cl_uint) -> Handle {
        Sampler::create(Context::get(context)?, [normalized, addressing, filter].map(u64::from), &[])
    }

    fn clCreateSamplerWithProperties(context: Handle, listed: *const u64) -> Handle {
        Sampler::with_properties(Context::get(context)?, properties(listed))
    }

    fn clRetainSampler(sampler: Handle) {
        Sampler::retain(sampler)
    }

    fn clReleaseSampler(sampler: Handle) {
        Sampler::release(sampler)
    }

    fn clGetSamplerInfo(sampler: Handle, name: cl_uint, room: usize, value: *mut c_void, size: *mut usize) {
        reply(Sampler::get(sampler)?.info(name)?, room, value, size)
    }
}

/// What the calls of OpenCL 1.1 say of an image.
fn plain(
    kind: cl_mem_object_type,
    [width, height, depth]: [usize; 3],
    [row, slice]: [usize; 2],
) -> cl_image_desc {
    cl_image_desc {
        image_type: kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: 0,
        image_row_pitch: row,
        image_slice_pitch: slice,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    }
}
