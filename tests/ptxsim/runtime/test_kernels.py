"""A program's launches and variables, and how a kernel's fault reaches it."""

import numpy as np
import pytest

from fake_program import D2D, D2H, DEFAULT, H2D, H2H, HOST, Program, invalid
from ptxsim.compile.build import build
from ptxsim.compile.compilers import SOURCE_FILE
from ptxsim.pycuda.session import SESSION
from ptxsim.runtime.unit import Unit

pytestmark = pytest.mark.clang
SOURCE = r"""__constant__ int table[5];
__device__ int count[2] = {3, 4};
__global__ void put(char step, int* a, long long at, int* b) { a[at] = step + table[1]; }
__global__ void speak(int n) { printf("line %d\nmore\n", n); }
__global__ void __launch_bounds__(512) tiled(int* a) {
    __shared__ int tile[1024];
    tile[threadIdx.x] = count[0];
    __syncthreads();
    a[0] = tile[a[1]];
}"""
PUT, SPEAK, TILED = 11, 12, 13
TABLE, COUNT = HOST + 1000, HOST + 1100


@pytest.fixture(scope="module")
def unit():
    built = build(SESSION.device.host.compiler(), SOURCE)
    texts, resources = {SOURCE_FILE: SOURCE}, {"tiled": [24, 0, 40]}
    return Unit(SOURCE_FILE, texts, "nvcc", 80, built.ptx, built.debug_ptx, resources=resources)


@pytest.fixture
def program(unit):
    program = Program()
    program.units.by_handle[2] = unit
    for stub, name in (PUT, "put"), (SPEAK, "speak"), (TILED, "tiled"):
        program.value("kernel", 2, stub, file=name)
    program.value("variable", 2, TABLE, 0, file="table")
    program.value("variable", 2, COUNT, 1, file="count")  # as if it were __managed__
    program.value("registered")
    program.value("cudaMemcpyToSymbol", TABLE, 0, HOST, -1, 20, H2D, -1)
    return program


def launch(program, stub, *values, grid=(1, 1, 1), block=(1, 1, 1), shared=0):
    pointers = np.array([program.put(np.int64(each)) for each in values])
    reply = program.serve("launch", stub, program.put(pointers), *grid, *block, shared, 0)
    assert reply.value == 0
    return reply.error, *program.said()


def test_variables_are_copied_by_symbol_and_offset(program):
    assert program.value("cudaGetSymbolSize", TABLE) == 20
    program.value("cudaMemcpyToSymbol", TABLE, 4, program.put(np.int32(30)), -1, 4, H2D, -1)
    a = program.upload(np.zeros(2, np.int32))
    assert launch(program, PUT, 7, a, 1, 0) == (0,)
    assert program.device(a, np.int32).tolist() == [0, 37]
    program.value("cudaMemcpyFromSymbolAsync", TABLE, 2, HOST, -1, 4, D2H, 0)
    assert program.bytes[:4].tolist() == [0, 0, 30, 0]
    program.value("cudaDeviceReset")
    address = program.value("cudaGetSymbolAddress", TABLE)
    assert program.device(address, np.int32).tolist() == [0, 30, 0, 0, 0]
    assert program.outcome("cudaGetSymbolAddress", HOST) == (
        13,
        "cudaGetSymbolAddress fails with `invalid device symbol`: this is no __device__ or "
        "__constant__ variable.\nGive its bare name, with no & and no quotes.",
    )


def test_a_symbol_is_on_the_devices_side(program):
    a = program.upload(np.zeros(1, np.int32))
    for call, errors in ("To", [21, 0, 21, 0, 0]), ("From", [21, 21, 0, 0, 0]):
        kinds = {H2H: HOST, H2D: HOST, D2H: HOST, D2D: a, DEFAULT: HOST}
        calls = [
            (f"cudaMemcpy{call}Symbol", TABLE, 0, at, -1, 4, kind, -1) for kind, at in kinds.items()
        ]
        assert [program.serve(*each).error for each in calls] == errors
    assert program.said()[-1] == (
        "cudaMemcpyFromSymbol fails with `invalid copy direction for memcpy`: it says "
        "cudaMemcpyHostToDevice, but a symbol is on the device.\nLeave the direction out."
    )


def test_a_managed_variable_and_its_twin_on_the_host_are_one(program):
    twin = program.bytes[COUNT - HOST :][:8].view(np.int32)
    assert twin.tolist() == [3, 4]
    twin[0] = 5
    assert launch(program, PUT, 9, COUNT + 4, 0, 0) == (0,)
    assert twin.tolist() == [5, 9]
    assert launch(program, PUT, 8, COUNT, 0, 0) == (0,)
    twin[1] = 6
    program.value("cudaMemcpyToSymbol", COUNT, 1, program.put(np.int8(1)), -1, 1, H2D, -1)
    assert twin.tolist() == [264, 6]


def test_a_kernels_attributes(program):
    program.value("cudaFuncGetAttributes", TILED, 8)
    assert program.elsewhere[8].view(np.int64).tolist() == [4096, 20, 24, 512, 40, 80, 90, 45056]
    assert program.outcome("cudaFuncSetAttribute", TILED, 228352) == (0,)
    assert program.outcome("cudaFuncSetAttribute", TILED, 228353) == invalid(
        "cudaFuncSetAttribute",
        "on the H100, this kernel can have from 0 to 228,352 bytes of dynamic shared memory, and "
        "not 228,353.",
    )


def test_the_blocks_that_fit_on_a_multiprocessor(program):
    """At 40 registers it holds 48 warps. A block takes 5,120 bytes more than it asks for."""
    fit = {
        (0, 0): 0, (1, 0): 32, (64, 0): 24, (65, 0): 16, (512, 0): 3, (513, 0): 0,
        (32, 18176): 10, (32, 18177): 9, (32, 45056): 4, (32, 45057): 0,
    }  # fmt: skip
    call = "cudaOccupancyMaxActiveBlocksPerMultiprocessor"
    assert {shape: program.value(call, TILED, *shape) for shape in fit} == fit
    assert program.value(call, SPEAK, 256, 0) == 8


@pytest.mark.parametrize("is_checked", [True, False])
def test_a_refused_launch_is_named_again_if_nobody_checks(program, is_checked):
    words = "block.y is 0; it must be from 1 to 1,024."
    assert launch(program, SPEAK, 1, block=(1, 0, 1)) == invalid("the launch", words)
    if is_checked:
        assert program.serve("cudaPeekAtLastError").error == 1
    program.runtime.after_exit()
    unchecked = (
        "nobody checked this launch, so on a GPU it would fail in silence.\nAfter each launch, "
        "test what cudaGetLastError() returns."
    )
    assert program.said() == [unchecked] * (not is_checked)


def test_what_a_kernel_prints_is_shown_when_the_host_waits(program):
    launch(program, SPEAK, 1)
    program.value("cudaSetDevice", 0)
    assert program.shown == ""
    program.value("cudaDeviceSynchronize")
    launch(program, SPEAK, 2)
    program.runtime.after_exit()
    assert program.shown == "line 1\nmore\n"
    assert program.said() == [
        "Warning: what a kernel printed ('line 2') is lost, as on a GPU: the program ended before "
        "it waited. Call cudaDeviceSynchronize() first."
    ]


def test_a_fault_is_learnt_at_the_next_wait_and_lasts_until_a_reset(program):
    a = program.upload(np.zeros(2, np.int32))
    error, words = launch(program, PUT, 1, a, 2, 0)
    assert error == 0 and words.startswith("Error: put in kernel.cu, line 3: thread (0, 0, 0)")
    assert launch(program, PUT, 1, a, 0, 0) == (0,) and not program.device(a).any()
    assert program.outcome("cudaSetDevice", 0) == program.outcome("cudaGetLastError") == (0,)
    for call in ("cudaDeviceSynchronize",), ("cudaMalloc", HOST, 8), ("cudaGetLastError",):
        assert program.serve(*call) == (700, 0, 0)
    assert launch(program, PUT, 1, a, 0, 0) == (700,)
    assert program.serve("cublasCreate").error == 13
    assert program.outcome("cudaDeviceReset") == program.outcome("cudaSetDevice", 0) == (0,)


@pytest.mark.parametrize(("call", "stream"), [("cudaMemcpy", -1), ("cudaMemcpyAsync", 0)])
def test_a_download_after_a_fault_fails_and_brings_nothing(program, call, stream):
    a = program.allocate(8)
    launch(program, PUT, 1, a, 2, 0)
    program.bytes[:8] = 7
    assert program.outcome(call, HOST, -1, 8, a, -1, 8, 8, 1, D2H, stream) == (700,)
    assert program.bytes[:8].tolist() == [7] * 8


WILD = "The pointer is null, freed or not a device address"


@pytest.mark.parametrize(
    ("a", "at", "b", "mend"),
    [
        (0, 3, HOST, "`a` is a null pointer."),
        (HOST, 0, HOST + 4, "`a` is a host pointer,"),
        (HOST, 3, HOST + 16, "`b` is a host pointer,"),
        (COUNT + 8, 0, 0, "`a` is a host pointer,"),
        (HOST, -(2**14), 0, "`a` is a host pointer,"),
        (HOST, -(2**14) - 1, 0, "A struct or an array holds a host pointer,"),
        (HOST, 2**32 - 1, 0, "`a` is a host pointer,"),
        (HOST, 2**32, 0, "A struct or an array holds a host pointer,"),
        (0, 2**33, 0, WILD),
        (0, 2**50, 0, WILD),
        ("freed", 0, 0, "`old` is used after it was freed,"),
    ],
)
def test_why_an_address_is_in_no_array(program, a, at, b, mend):
    if a == "freed":
        program.value("cudaFree", a := program.allocate(8, "old"))
    assert launch(program, PUT, 1, a, at, b)[1].split("\n")[-1].startswith(mend)
