"""Runs a kernel of program.cl on PoCL.

Usage: once|timed KERNEL OPTIONS GLOBAL_SIZE*3 GROUP_SIZE*3 ARGUMENT...

An argument is `value`, `buffer`, `null`, a size of local memory, or `image` and then, after commas,
OpenCL's numbers for its channel order, channel type and kind, and its three extents. The bytes of a
value, a buffer or an image are in the file that is named for its position, and the last two are written
back there. `timed` launches it again on the same input, and prints the CPU seconds of that launch.
"""

import ctypes as c
import sys
import time
from pathlib import Path

NO_POCL = 77
PLATFORM_NAME, DEVICE_TYPE_ALL, BUILD_LOG = 0x902, 0xFFFFFFFF, 0x1183
IMAGE_1D_ARRAY = 0x10F5
size = c.c_size_t

try:
    cl = c.CDLL("libOpenCL.so.1")
except OSError:
    sys.exit(NO_POCL)


def call(name: str, *arguments: object) -> None:
    if error := getattr(cl, name)(*arguments):
        sys.exit(f"{name} failed with {error}")


def create(name: str, *arguments: object) -> c.c_void_p:
    function, error = getattr(cl, name), c.c_int()
    function.restype = c.c_void_p
    handle = function(*arguments, c.byref(error))
    if error:
        sys.exit(f"{name} failed with {error.value}")
    return c.c_void_p(handle)


def find_device() -> c.c_void_p:
    platforms, name, device = (c.c_void_p * 64)(), c.create_string_buffer(256), c.c_void_p()
    cl.clGetPlatformIDs(len(platforms), platforms, None)
    for platform in map(c.c_void_p, filter(None, platforms)):
        call("clGetPlatformInfo", platform, PLATFORM_NAME, size(len(name)), name, None)
        if name.value == b"Portable Computing Language":
            call("clGetDeviceIDs", platform, c.c_uint64(DEVICE_TYPE_ALL), 1, c.byref(device), None)
            return device
    sys.exit(NO_POCL)


class Memory:
    """A buffer or an image, whose bytes are in a file."""

    def __init__(self, context: c.c_void_p, file: Path, kind: str) -> None:
        self.file, flags = file, c.c_uint64(0)
        if kind == "buffer":
            length = size(file.stat().st_size)
            self.handle = create("clCreateBuffer", context, flags, length, None)
            self.noun, self.region = "Buffer", list[object]([size(0), length])
            return
        order, channel, shape, *extents = map(int, kind.split(",")[1:])
        layers = extents[1 if shape == IMAGE_1D_ARRAY else 2]
        pixel, description = (c.c_uint32 * 2)(order, channel), (size * 9)(shape, *extents, layers)
        self.handle = create("clCreateImage", context, flags, pixel, description, None)
        self.noun, self.region = "Image", [(size * 3)(), (size * 3)(*extents), size(0), size(0)]

    def move(self, queue: c.c_void_p, verb: str, data: object) -> None:
        call(f"clEnqueue{verb}{self.noun}", queue, self.handle, 1, *self.region, data, 0, None, None)


def main(mode: str, name: str, options: str, *rest: str) -> None:
    device = find_device()
    context = create("clCreateContext", None, 1, c.byref(device), None, None)
    queue = create("clCreateCommandQueue", context, device, c.c_uint64(0))
    source = c.c_char_p(Path("program.cl").read_bytes())
    program = create("clCreateProgramWithSource", context, 1, c.byref(source), None)
    if cl.clBuildProgram(program, 0, None, options.encode(), None, None):
        log = c.create_string_buffer(1 << 20)
        cl.clGetProgramBuildInfo(program, device, BUILD_LOG, size(len(log)), log, None)
        sys.exit(log.value.decode(errors="replace"))
    kernel = create("clCreateKernel", program, name.encode())

    buffers: list[Memory] = []
    for position, kind in enumerate(rest[6:]):
        file = Path(str(position))
        if kind == "value":
            data = file.read_bytes()
        if kind.startswith(("buffer", "image")):
            buffers.append(Memory(context, file, kind))
            data = bytes(buffers[-1].handle)
        if kind == "null":
            data = bytes(c.c_void_p())
        if kind.isdigit():
            call("clSetKernelArg", kernel, position, size(int(kind)), None)
        else:
            call("clSetKernelArg", kernel, position, size(len(data)), data)

    items, group = ((size * 3)(*map(int, sizes)) for sizes in (rest[:3], rest[3:6]))

    def launch() -> float:
        for buffer in buffers:
            buffer.move(queue, "Write", buffer.file.read_bytes())
        start = time.process_time()
        call("clEnqueueNDRangeKernel", queue, kernel, 3, None, items, group, 0, None, None)
        call("clFinish", queue)
        return time.process_time() - start

    launch()
    if mode == "timed":
        print(min(launch() for _ in range(5)))
    for buffer in buffers:
        result = c.create_string_buffer(buffer.file.stat().st_size)
        buffer.move(queue, "Read", result)
        buffer.file.write_bytes(result.raw)


main(*sys.argv[1:])
