"""What piglit leaves untried. The Rust tests run these under `genlab exec --memory 64MiB`."""

import ctypes
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pytest

Flags, Status = cl.mem_flags, cl.command_execution_status
ADD = "kernel void add(global int *p, int n) { p[get_global_id(0)] += n; }"


@pytest.fixture
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def upload(queue, array):
    return cl.Buffer(queue.context, Flags.COPY_HOST_PTR, hostbuf=array)


def download(queue, buffer, dtype=np.int32):
    raw = np.empty(buffer.size, np.uint8)
    cl.enqueue_copy(queue, raw, buffer)
    return raw.view(dtype)


def run(queue, program, size, *arguments, dtype=np.int32):
    """Runs the program's only kernel in one group, and gives its first argument."""
    out = upload(queue, np.zeros(size, dtype))
    (kernel,) = program.all_kernels()
    kernel(queue, (size,), (size,), out, *arguments)
    return download(queue, out, dtype).tolist()


def ocloc(folder, source):
    (folder / "k.cl").write_text(source)
    command = ["ocloc", "compile", "-q", "-device", "skl", "-file", "k.cl", "-output", "k"]
    subprocess.run([*command, "-output_no_suffix"], cwd=folder, check=True)


@pytest.mark.parametrize("row, plane", [(8, 20), (0, 10), (6, 16)])
def test_a_slice_is_whole_rows(queue, row, plane):
    data, host = upload(queue, np.zeros(256, np.int32)), np.zeros(1024, np.uint8)
    place = {"buffer_origin": (0, 0, 0), "host_origin": (0, 0, 0), "region": (4, 2, 2)}
    for side in ["buffer_pitches", "host_pitches"]:
        for target, source in [(host, data), (data, host)]:
            with pytest.raises(cl.LogicError, match="INVALID_VALUE"):
                cl.enqueue_copy(queue, target, source, **place, **{side: (row, plane)})


@pytest.mark.parametrize("pitches", [(16, 32), (8, 32)])
def test_a_copy_within_one_buffer_has_one_pitch(queue, pitches):
    data, other = (upload(queue, np.zeros(256, np.int32)) for _ in range(2))
    place = {"src_origin": (0, 0, 0), "dst_origin": (512, 0, 0), "region": (4, 2, 2)}
    cl.enqueue_copy(queue, other, data, **place, src_pitches=(8, 16), dst_pitches=pitches)
    with pytest.raises(cl.LogicError, match="INVALID_VALUE"):
        cl.enqueue_copy(queue, data, data, **place, src_pitches=(8, 16), dst_pitches=pitches)


def test_an_unmap_keeps_what_commands_wrote_meanwhile(queue):
    data = upload(queue, np.zeros(4, np.int32))
    view, _ = cl.enqueue_map_buffer(queue, data, cl.map_flags.WRITE, 0, 4, np.int32)
    view[0] = 1
    cl.enqueue_fill_buffer(queue, data, np.int32(2), 4, 4)
    cl.enqueue_copy(queue, data, data, src_offset=0, dst_offset=8, byte_count=4)
    view[3] = 4
    view.base.release(queue)
    assert download(queue, data).tolist() == [1, 2, 1, 4]


def test_a_user_event_holds_back_its_queue(queue):
    add = cl.Program(queue.context, ADD).build().add
    data, gate = upload(queue, np.zeros(1, np.int32)), cl.UserEvent(queue.context)
    add(queue, (1,), None, data, np.int32(1), wait_for=[gate])
    later = add(queue, (1,), None, data, np.int32(10))
    assert later.command_execution_status == Status.QUEUED
    with ThreadPoolExecutor() as pool:
        called = pool.submit(later.wait)
        gate.set_status(Status.COMPLETE)
        called.result()
    assert download(queue, data) == [11]


def test_a_failed_event_fails_only_what_waits_for_it(queue):
    gate = cl.UserEvent(queue.context)
    waiting, following = cl.enqueue_marker(queue, [gate]), cl.enqueue_marker(queue)
    gate.set_status(-1)
    assert waiting.command_execution_status < 0
    assert following.command_execution_status == Status.COMPLETE


def test_a_callback_hears_of_completion(queue):
    gate, heard = cl.UserEvent(queue.context), Future()
    marker = cl.enqueue_marker(queue, [gate])
    marker.set_callback(Status.COMPLETE, heard.set_result)
    assert not heard.done()
    gate.set_status(Status.COMPLETE)
    assert heard.result(timeout=60) == Status.COMPLETE


def test_threads_share_a_queue(queue):
    program = cl.Program(queue.context, ADD).build()
    data = upload(queue, np.zeros(64, np.int32))

    def work(kernel):
        for _ in range(200):
            kernel(queue, (64,), None, data, np.int32(1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [cl.Kernel(program, "add") for _ in range(4)]))
    assert (download(queue, data) == 800).all()


def test_a_mapped_sub_buffer_is_part_of_its_parent(queue):
    host = np.zeros(64, np.int32)
    parent = cl.Buffer(queue.context, Flags.USE_HOST_PTR, hostbuf=host)
    part = parent.get_sub_region(128, 8)
    cl.Program(queue.context, ADD).build().add(queue, (2,), None, part, np.int32(7))
    mapped, _ = cl.enqueue_map_buffer(queue, part, cl.map_flags.WRITE, 0, (2,), np.int32)
    assert host[31:35].tolist() == [0, 7, 7, 0]
    mapped[1] = 9
    mapped.base.release(queue)
    assert download(queue, parent)[31:35].tolist() == [0, 7, 9, 0]


def test_a_rectangle_is_read_row_by_row(queue):
    grid, corner = np.arange(24, dtype=np.uint8).reshape(4, 6), np.zeros((2, 3), np.uint8)
    place = {"buffer_origin": (2, 1), "host_origin": (0, 0), "region": (3, 2)}
    cl.enqueue_copy(queue, corner, upload(queue, grid), buffer_pitches=(6,), **place)
    assert (corner == grid[1:3, 2:5]).all()


def test_memory_runs_out_and_comes_back(queue):
    first = cl.Buffer(queue.context, 0, 40 << 20)
    with pytest.raises(cl.MemoryError):
        cl.Buffer(queue.context, 0, 40 << 20)
    first.release()
    cl.Buffer(queue.context, 0, 40 << 20)


def test_a_build_log_names_the_line(queue):
    with pytest.raises(cl.RuntimeError, match="<source>:2:19: error: use of undeclared"):
        cl.Program(queue.context, "\nkernel void k() { oops; }").build()


@pytest.mark.parametrize("product", ["k", "k.spv"])
def test_a_legacy_binary_and_spirv_run(queue, tmp_path, product):
    ocloc(tmp_path, ADD)
    program = cl.Program(queue.context, [queue.device], [(tmp_path / product).read_bytes()])
    assert run(queue, program.build(), 2, np.int32(3)) == [3, 3]


def test_spirv_comes_in_through_the_extension(queue, tmp_path):
    # PyOpenCL offers this only on OpenCL 2.1.
    pointer = ctypes.c_void_p
    find = ctypes.CDLL("libOpenCL.so.1").clGetExtensionFunctionAddressForPlatform
    find.restype = ctypes.CFUNCTYPE(pointer, pointer, ctypes.c_char_p, ctypes.c_size_t, pointer)
    create = find(pointer(queue.device.platform.int_ptr), b"clCreateProgramWithILKHR")
    ocloc(tmp_path, ADD)
    module = (tmp_path / "k.spv").read_bytes()
    program = cl.Program.from_int_ptr(create(queue.context.int_ptr, module, len(module), None))
    assert run(queue, program.build(), 2, np.int32(3)) == [3, 3]


@pytest.mark.parametrize(("name", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_the_divide_and_square_root_macros_are_exact(queue, name, dtype):
    source = f"""kernel void k(global {name} *p) {{
        {name} x = get_global_id(0) + 1;
        p[get_global_id(0)] = sqrt(x) / (x + 6);
    }}"""
    program = cl.Program(queue.context, source).build("-cl-fp32-correctly-rounded-divide-sqrt")
    x = np.arange(1, 65, dtype=dtype)
    assert run(queue, program, 64, dtype=dtype) == (np.sqrt(x) / (x + 6)).tolist()


def test_sub_groups_share_values(queue):
    source = """__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *p) {
        int i = get_global_id(0);
        int next = intel_sub_group_shuffle(i, (i + 1) % 8);
        p[i] = 1000 * sub_group_reduce_add(i) + 100 * next + sub_group_scan_inclusive_add(1);
    }"""
    expected = [
        1000 * (8 * first + 28) + 100 * (first + (lane + 1) % 8) + lane + 1
        for first in (0, 8)
        for lane in range(8)
    ]
    assert run(queue, cl.Program(queue.context, source).build(), 16) == expected


@pytest.mark.parametrize("options", ["", "-cl-opt-disable", "-cl-std=CL1.1"])
def test_calls_with_private_arrays(queue, options):
    source = """__attribute__((noinline)) int pick(int *a, int i) { return a[i] + a[0]; }
    __attribute__((noinline)) int square(int i) {
        int a[40];
        for (int j = 0; j < 40; j++) a[j] = j * j;
        return i & 1 ? pick(a, i) : -pick(a, i);
    }
    kernel void k(global int *p) {
        barrier(CLK_LOCAL_MEM_FENCE);  // Unoptimised, this is a call by address.
        p[get_global_id(0)] = square(get_global_id(0));
    }"""
    program = cl.Program(queue.context, source).build(options)
    assert run(queue, program, 40) == [i * i if i & 1 else -i * i for i in range(40)]


def test_printf_reaches_standard_output(queue, capfd):
    source = r'kernel void k(global int *p) { printf("%s %v2hhd\n", "is", (char2)(*p, -1)); }'
    run(queue, cl.Program(queue.context, source).build(), 2)
    assert capfd.readouterr().out == "is 0,-1\n" * 2


def test_shared_memory_keeps_its_pointers(queue):
    cells = cl.csvm_empty(queue.context, 3, np.uint64)
    with cl.SVM(cells).map_rw(queue) as view:
        view[:] = [cells.ctypes.data + 16, 0, 41]
    source = "kernel void k(global ulong *p) { p[1] = *(global ulong *)p[0] + 1; }"
    cl.Program(queue.context, source).build("-cl-std=CL3.0").k(queue, (1,), None, cl.SVM(cells))
    with cl.SVM(cells).map_ro(queue) as view:
        assert view[1] == 42


def test_an_out_of_order_queue_passes_what_waits(queue):
    context, data = queue.context, upload(queue, np.zeros(1, np.int32))
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    gate = cl.UserEvent(context)
    held = cl.enqueue_fill_buffer(queue, data, np.int32(1), 0, 4, wait_for=[gate])
    cl.enqueue_fill_buffer(queue, data, np.int32(2), 0, 4).wait()
    assert held.command_execution_status != Status.COMPLETE
    gate.set_status(Status.COMPLETE)
    queue.finish()
    assert download(queue, data).tolist() == [1]


def test_fine_grained_memory_needs_no_mapping(queue):
    cells = cl.fsvm_empty(queue.context, 2, np.int32)
    cells[:] = [1, 2]
    cl.Program(queue.context, ADD).build().add(queue, (2,), None, cl.SVM(cells), np.int32(5)).wait()
    assert cells.tolist() == [6, 7]
