"""The whole message of each finding about the host's code or a source's text, and each refusal."""

from dataclasses import replace

import numpy as np
import pytest

from ptxsim import findings as f
from ptxsim.errors import LaunchError, LogicError, MemoryError, fault, refused
from ptxsim.wording import CUDA_C, describe, explain_refusal

F4, F8 = np.dtype("f4"), np.dtype("f8")
PACKED, PADDED = np.dtype("u1,f4"), np.dtype("u1,f4", align=True)
UNWRITTEN = f.NeverWritten("a", 1200, 4000, (2, 0), ((0.0, 0.5), (1.0, 1.0)), False, False, 0)
SKETCH = (
    "1,200 of the 4,000 cells of a were never written, first a[2, 0] (# written, + partly, "
    ". never):\n    #+\n    ..\n"
)
GRID = "Is the grid rounded up, with x across the columns? Is the row stride right?"
SOURCE = "one\ntwo\nthree\nfour\nfive"
MESSAGES = {
    UNWRITTEN: SKETCH + GRID,
    replace(UNWRITTEN, filled=2800): (
        f"{SKETCH}{GRID} If the rest is spare room, copy back only the 2,800 that were written."
    ),
    replace(UNWRITTEN, filled=1): (
        f"{SKETCH}{GRID} If the rest is spare room, copy back only the one that was written."
    ),
    replace(UNWRITTEN, is_covered=True): (
        f"{SKETCH}There are enough threads, so check the guard, the index and the row stride."
    ),
    replace(UNWRITTEN, is_covered=True, is_rim=True): (
        f"{SKETCH}They are its edges, and hold junk. If the kernel skips them on purpose, start "
        "from zeros: gpuarray.zeros, or cuda.InOut."
    ),
    f.EventNotAwaited(): (
        "The time between two events was asked for before the second was known to be over. On a "
        "GPU that often fails with `device not ready`. Call its .synchronize() first."
    ),
    f.WrongLayout("k", "P* p", PACKED, PADDED): (
        "k declares `P* p`, but the array's records have 5 bytes and the struct 8: C pads its "
        f"members. Convert it with .astype(np.dtype({PADDED}))."
    ),
    f.WrongLayout("k", "P* p", PADDED, np.dtype("V4")): (
        "k declares `P* p`, but the array's records have 8 bytes and the struct 4: C pads its "
        "members. Give the dtype a field for each member, at C's offsets."
    ),
    f.WrongLayout("k", "P* p", PADDED, np.dtype("V8")): (
        "k declares `P* p`, but the array's fields are not where the struct's members are: C "
        "pads its members. Give the dtype a field for each member, at C's offsets."
    ),
    f.WrongDtype("k", "float* a", F8, F4): (
        "k declares `float* a`, but the array is float64. The kernel will take its bytes for "
        "float32. Convert it with .astype(np.float32), or say that you mean this with .view."
    ),
    f.WrongResultDtype("float* a", F8, F4): (
        "The kernel wrote `float* a`, but the array is float64. Make it np.float32."
    ),
    f.NotRowMajor("k", "float* a"): (
        "k declares `float* a`, but the array is not row-major: it is transposed, in Fortran "
        "order, or a slice with gaps. The kernel sees only its memory. Upload "
        "np.ascontiguousarray(array)."
    ),
    f.ResultInFortranOrder("a"): (
        "The array that receives a is in Fortran (column-major) order, so rows will arrive as "
        "columns. Use np.ascontiguousarray on it."
    ),
    f.OrderIgnored("This sum"): (
        "This sum mixes row-major and Fortran (column-major) order. PyCUDA takes the elements as "
        "they lie in memory, so the result is not NumPy's. Upload np.ascontiguousarray(array), "
        "and keep to row-major order."
    ),
    f.ShiftedArgument("k", "float4 v", 20, 32): (
        "k expects `float4 v` at byte 32 of its arguments, but PyCUDA packs it at byte 20, so its "
        "values arrive shifted. Make it the first parameter, or pass np.zeros(12, np.uint8) "
        "before it."
    ),
    f.SwallowedLine(SOURCE, 3): (
        "line 3: this // comment ends in a backslash, so the next line is comment too.\n"
        "    3 | three\n    4 | four\n"
        "Delete the backslash. If your editor shows none, save the file as UTF-8."
    ),
    f.NotCalled(SOURCE, 2, "__syncwarp"): (
        "line 2: __syncwarp is named but not called, so it does nothing.\n    2 | two\n"
        "Write __syncwarp(), with the brackets."
    ),
    f.EmptyBody(SOURCE, 2, "if"): (
        "line 2: the ; after `if (...)` is its whole body, so what follows runs whatever the test "
        "says.\n    2 | two\nDelete that ;."
    ),
    **{
        f.EmptyBody(SOURCE, 2, loop): (
            f"line 2: the ; after `{loop} (...)` is its whole body, so what follows runs once, "
            "after the loop.\n    2 | two\nDelete that ;."
        )
        for loop in ("for", "while")
    },
    f.ComparisonAsStatement(SOURCE, 2): (
        "line 2: == only compares, so this statement stores nothing.\n    2 | two\n"
        "To assign, write one =."
    ),
    f.AssignmentInTest(SOURCE, 2): (
        "line 2: one = assigns, so this changes what it seems to test.\n    2 | two\n"
        "To compare, write ==."
    ),
    f.StaleText("k.cu"): (
        "k.cu has been edited since it was read, and this is its old text. Run again from the "
        "cell that reads it."
    ),
}


@pytest.mark.parametrize("finding", MESSAGES, ids=lambda each: type(each).__name__)
def test_message(finding):
    assert describe(finding) == MESSAGES[finding]


SHARED = "the third number in <<<...>>> is {:,} bytes; it must be from 0 to 1,000."
ALLOW = (
    " To have more, first call cudaFuncSetAttribute(kernel, "
    "cudaFuncAttributeMaxDynamicSharedMemorySize, {})."
)
REFUSALS = {
    f.BadExtent("grid", 1, 0, 65535): (
        "grid.y is 0; it must be from 1 to 65,535. Round the number of blocks up."
    ),
    f.BadExtent("grid", 0, -1, 9): "grid.x is -1; it must be from 1 to 9.",
    f.BadExtent("grid", 0, 10, 9): "grid.x is 10; it must be from 1 to 9.",
    f.BadExtent("block", 2, 0, 64): "block.z is 0; it must be from 1 to 64.",
    f.TooManyThreads((7, 11, 17), 1024): "block (7, 11, 17) has 1,309 threads; the limit is 1,024.",
    f.TooFewRegisters("k", 512): "a block of k has registers for 512 threads.",
    **{f.BadSharedSize(size, 1000, 2000): SHARED.format(size) for size in (-1, 2001)},
    **{
        f.BadSharedSize(size, 1000, 2000): SHARED.format(size) + ALLOW.format(size)
        for size in (1001, 2000)
    },
    f.BadSharedLimit(3000, 2000, "T4"): (
        "on the T4, this kernel can have from 0 to 2,000 bytes of dynamic shared memory, and not "
        "3,000."
    ),
    f.TooMuchLocalMemory("k", 3000, 2000): (
        "each thread of k has 3,000 bytes of local arrays, and must have fewer than 2,000."
    ),
    f.GridTooLarge(3000, 2000): (
        "this launch has 3,000 threads (in whole warps); the simulator's limit is 2,000. Is grid "
        "in blocks, not threads?"
    ),
    f.OutOfMemory(3000, 2000): (
        "3,000 bytes were asked for, and the simulator can spare 2,000. Use a smaller size."
    ),
}


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda each: type(each).__name__)
def test_refusal(refusal):
    assert str(explain_refusal(refusal, CUDA_C)) == REFUSALS[refusal]


@pytest.mark.parametrize(
    ("refusal", "kind", "opening"),
    [
        (f.BadExtent("block", 2, 65, 64), LogicError, "invalid argument: block[2] is 65;"),
        (f.TooFewRegisters("k", 1), LaunchError, "too many resources requested for launch: a "),
        (f.GridTooLarge(2, 1), LaunchError, "too many resources requested for launch: this "),
        (f.OutOfMemory(2, 1), MemoryError, "out of memory: 2 bytes"),
    ],
)
def test_a_refusal_is_raised_as_pycuda_would(refusal, kind, opening):
    error = refused(refusal)
    assert (type(error), error.refusal, str(error)[: len(opening)]) == (kind, refusal, opening)


AT = "k", SOURCE, 1, f.Thread((0, 0, 0), (0, 0, 0))


@pytest.mark.parametrize(
    ("finding", "kind", "number"),
    [
        (f.Trap(*AT), LogicError, 719),
        (f.FailedAssert(*AT, "0"), LogicError, 710),
        (f.Misaligned(*AT, "load", "a[0]", 1, 4), LogicError, 716),
        (f.StuckLoop(*AT, False), LaunchError, 702),
        (f.Caused(f.WildAddress(*AT, "load", 0), f.NullPointer("a")), LogicError, 700),
    ],
)
def test_a_fault_has_cudas_code(finding, kind, number):
    error = fault(finding)
    assert (type(error), error.code.number, error.finding) == (kind, number, finding)
    assert str(error) == describe(finding)


def test_the_codes_have_cudas_numbers():
    assert {code.name: code.number for code in f.Code}.items() >= {
        "INVALID_VALUE": 1, "MEMORY_ALLOCATION": 2, "INITIALIZATION_ERROR": 3,
        "INVALID_CONFIGURATION": 9, "INVALID_PITCH_VALUE": 12, "INVALID_SYMBOL": 13,
        "INVALID_MEMCPY_DIRECTION": 21, "INSUFFICIENT_DRIVER": 35, "DEVICES_UNAVAILABLE": 46,
        "INVALID_DEVICE_FUNCTION": 98, "NO_DEVICE": 100, "INVALID_DEVICE": 101,
        "INVALID_RESOURCE_HANDLE": 400, "NOT_READY": 600, "LAUNCH_OUT_OF_RESOURCES": 701,
        "HOST_MEMORY_NOT_REGISTERED": 713, "NOT_SUPPORTED": 801, "UNKNOWN": 999,
    }.items()  # fmt: skip


def test_every_record_is_frozen():
    """Findings are keys of sets and dicts, by which each is said only once."""
    records = [each for each in vars(f).values() if hasattr(each, "__dataclass_params__")]
    assert len(records) > 60
    assert [each for each in records if not vars(each)["__dataclass_params__"].frozen] == []
