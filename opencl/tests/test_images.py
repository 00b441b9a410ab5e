"""Images against the formulas of OpenCL's specification. They run on every device and under every driver."""

import itertools

import numpy as np
import pyopencl as cl
import pytest

Flags, Order, Type, Mode = cl.mem_flags, cl.channel_order, cl.channel_type, cl.addressing_mode
SOURCE = """
#define I get_global_id(0)
#define XY (int2)(I, get_global_id(1))
kernel void sample1(read_only image1d_t a, sampler_t s, global float4 *p) { p[I] = read_imagef(a, s, p[I].x); }
kernel void sample2(read_only image2d_t a, sampler_t s, global float4 *p) { p[I] = read_imagef(a, s, p[I].xy); }
kernel void sample3(read_only image3d_t a, sampler_t s, global float4 *p) { p[I] = read_imagef(a, s, p[I]); }
kernel void layer(read_only image2d_array_t a, sampler_t s, global float4 *p) { p[I] = read_imagef(a, s, p[I]); }
kernel void halve(read_only image2d_t a, write_only image2d_t b) { write_imagef(b, XY, read_imagef(a, XY) / 2); }
kernel void add(read_write image2d_t a) { write_imageui(a, XY, read_imageui(a, XY) + get_image_height(a)); }
__attribute__((intel_reqd_sub_group_size(16)))
kernel void block(read_only image2d_t a, global uint2 *p) { p[I] = intel_sub_group_block_read2(a, (int2)(8, 3)); }
"""
RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture(scope="module")
def program(queue):
    return cl.Program(queue.context, SOURCE).build("-cl-std=CL3.0")


def upload(queue, pixels, kind=Type.FLOAT, **more):
    """The last axis is the channel, and the one before it x."""
    order = {1: Order.R, 4: Order.RGBA}[pixels.shape[-1]]
    shape = pixels.shape[-2::-1]
    return cl.Image(queue.context, Flags.COPY_HOST_PTR, cl.ImageFormat(order, kind), shape, hostbuf=pixels, **more)


def download(queue, image, like):
    pixels = np.empty_like(like)
    cl.enqueue_copy(queue, pixels, image, origin=(0, 0), region=image.shape)
    return pixels


def sample(queue, kernel, image, sampler, coordinates):
    values = coordinates.astype(np.float32)
    buffer = cl.Buffer(queue.context, Flags.COPY_HOST_PTR, hostbuf=values)
    kernel(queue, (len(values),), None, image, sampler, buffer)
    cl.enqueue_copy(queue, values, buffer)
    return values


def taps(s, size, mode, is_linear):
    """The pixels along one axis that a normalised coordinate mixes, with their weights. None is the border."""
    if mode == Mode.MIRRORED_REPEAT:
        s = abs(s - 2 * np.rint(s / 2))
    u = s * size - is_linear / 2
    first, fraction = int(np.floor(u)), u - np.floor(u)
    for i, weight in [(first, 1 - fraction), (first + 1, fraction)] if is_linear else [(first, 1)]:
        if mode == Mode.CLAMP:
            yield (i if 0 <= i < size else None), weight
        else:
            yield (i % size if mode == Mode.REPEAT else min(max(i, 0), size - 1)), weight


@pytest.mark.parametrize("is_linear", [False, True])
@pytest.mark.parametrize("mode", [Mode.CLAMP_TO_EDGE, Mode.CLAMP, Mode.REPEAT, Mode.MIRRORED_REPEAT])
@pytest.mark.parametrize("size", [(7,), (37, 35), (5, 3, 4)])
def test_a_sampler_mixes_the_right_pixels(queue, program, size, mode, is_linear):
    pixels = RANDOM.random((*size[::-1], 4), np.float32)
    coordinates = RANDOM.uniform(-1.3, 2.3, (48, 4)).astype(np.float32)
    expected = np.zeros((48, 4))
    for total, point in zip(expected, coordinates):
        for corner in itertools.product(*(taps(float(s), n, mode, is_linear) for s, n in zip(point, size))):
            position, weights = zip(*corner)
            total += 0 if None in position else np.prod(weights) * pixels[position[::-1]]
    sampler = cl.Sampler(queue.context, True, mode, cl.filter_mode.LINEAR if is_linear else cl.filter_mode.NEAREST)
    actual = sample(queue, getattr(program, f"sample{len(size)}"), upload(queue, pixels), sampler, coordinates)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_a_sample_flushes_denormals(queue, program):
    pixels = np.array([[[1, 1 << 31 | 5, 1 << 23, 0]]], "u4").view("f4")
    sampler = cl.Sampler(queue.context, True, Mode.REPEAT, cl.filter_mode.NEAREST)
    actual = sample(queue, program.sample2, upload(queue, pixels), sampler, np.zeros((1, 4)))
    assert actual.view("u4").tolist() == [[0, 1 << 31, 1 << 23, 0]]


def test_a_layer_is_rounded_and_clamped(queue, program):
    pixels = RANDOM.random((3, 2, 5, 4), np.float32)
    sampler = cl.Sampler(queue.context, False, Mode.CLAMP, cl.filter_mode.NEAREST)
    coordinates = np.array([[4.5, 1.5, layer, 0] for layer in [-2, 0.6, 1.4, 9]])
    actual = sample(queue, program.layer, upload(queue, pixels, is_array=True), sampler, coordinates)
    assert (actual == pixels[[0, 1, 1, 2], 1, 4]).all()


@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize(
    "kind, dtype",
    [(Type.UNORM_INT8, "u1"), (Type.SNORM_INT16, "i2"), (Type.HALF_FLOAT, "f2"), (Type.FLOAT, "f4")],
)
def test_each_format_is_read_and_written(queue, program, kind, dtype, channels):
    pixels = (2 * RANDOM.integers(0, 128, (40, 70, channels))).astype(dtype)
    halved = upload(queue, np.zeros_like(pixels), kind)
    program.halve(queue, (70, 40), None, upload(queue, pixels, kind), halved)
    assert (download(queue, halved, pixels) == pixels / 2).all()


def test_an_image_is_updated_in_place_and_integers_saturate(queue, program):
    pixels = RANDOM.integers(0, 256, (9, 20, 4)).astype("u1")
    image = upload(queue, pixels, Type.UNSIGNED_INT8)
    program.add(queue, (20, 9), None, image)
    assert (download(queue, image, pixels) == np.minimum(pixels.astype(int) + 9, 255)).all()


def test_a_block_read_gives_each_lane_a_column(queue, program):
    pixels, columns = RANDOM.integers(0, 1 << 32, (6, 20, 1)).astype("u4"), np.zeros((16, 2), "u4")
    buffer = cl.Buffer(queue.context, 0, columns.nbytes)
    program.block(queue, (16,), (16,), upload(queue, pixels, Type.UNSIGNED_INT32), buffer)
    cl.enqueue_copy(queue, columns, buffer)
    assert (columns.T == pixels[3:5, 2:18, 0]).all()
