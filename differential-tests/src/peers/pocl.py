"""Runs a kernel of program.cl on PoCL.

Usage: once|timed KERNEL OPTIONS GLOBAL_SIZE*3 GROUP_SIZE*3 ARGUMENT...

An argument is `value`, `buffer`, `null` or a size of local memory. The bytes of a value or a buffer
are in the file that is named for its position, and a buffer is written back there. `timed` launches
it again on the same input, and prints the CPU seconds of that launch.
"""

import ctypes as c
import sys
import time
from pathlib import Path

NO_POCL = 77
PLATFORM_NAME, DEVICE_TYPE_ALL, BUILD_LOG = 0x902, 0xFFFFFFFF, 0x1183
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

    buffers: dict[Path, c.c_void_p] = {}
    for position, kind in enumerate(rest[6:]):
        file = Path(str(position))
        if kind in ("value", "buffer"):
            data = file.read_bytes()
        if kind == "buffer":
            buffers[file] = create("clCreateBuffer", context, c.c_uint64(0), size(len(data)), None)
            data = bytes(buffers[file])
        if kind == "null":
            data = bytes(c.c_void_p())
        if kind.isdigit():
            call("clSetKernelArg", kernel, position, size(int(kind)), None)
        else:
            call("clSetKernelArg", kernel, position, size(len(data)), data)

    items, group = ((size * 3)(*map(int, sizes)) for sizes in (rest[:3], rest[3:6]))

    def launch() -> float:
        for file, buffer in buffers.items():
            data = file.read_bytes()
            call("clEnqueueWriteBuffer", queue, buffer, 1, size(0), size(len(data)), data, 0, None, None)
        start = time.process_time()
        call("clEnqueueNDRangeKernel", queue, kernel, 3, None, items, group, 0, None, None)
        call("clFinish", queue)
        return time.process_time() - start

    launch()
    if mode == "timed":
        print(launch())
    for file, buffer in buffers.items():
        result = c.create_string_buffer(file.stat().st_size)
        call("clEnqueueReadBuffer", queue, buffer, 1, size(0), size(len(result)), result, 0, None, None)
        file.write_bytes(result.raw)


main(*sys.argv[1:])
