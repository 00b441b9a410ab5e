"""Ordinary PyOpenCL tests, which know nothing of the simulator.

Run them with `genlab exec -- python3 -m pytest opencl/examples`.
"""

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


@pytest.fixture
def numbers():
    return np.random.default_rng(1).integers(-1000, 1000, 50_000, dtype=np.int32)


def test_array_arithmetic(queue, numbers):
    x = cl_array.to_device(queue, numbers.astype(np.float32))
    np.testing.assert_array_equal((2 * x + x * x).get(), 2 * numbers + numbers * numbers)


def test_reduction(queue, numbers):
    squares = ReductionKernel(
        queue.context,
        np.int64,
        neutral="0",
        reduce_expr="a + b",
        map_expr="(long)x[i] * x[i]",
        arguments="__global const int *x",
    )
    x = cl_array.to_device(queue, numbers)
    assert squares(x).get() == (numbers.astype(np.int64) ** 2).sum()
    assert cl_array.max(x).get() == numbers.max()


def test_scan(queue, numbers):
    x = cl_array.to_device(queue, numbers)
    InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")(x)
    np.testing.assert_array_equal(x.get(), numbers.cumsum())
