"""Advice is tested by applying it: the kernel draws the advice, and the mended one draws none."""

import re
import signal
import threading
import warnings

import numpy as np
import pytest
from pycuda import driver as cuda

import cudalab
from ptxsim import errors, learners_report
from support import kernel, launch

pytestmark = pytest.mark.clang
HEAD = """__global__ void k(float* out, const float* in) {
__shared__ float s[64]; int t = threadIdx.x;
"""
FILL = "s[t] = in[t]; __syncthreads();\n"  # line 3
DOWN = "__shfl_down_sync"
# The mistake, which starts on line 3; what it is told; and the edit that this asks for.
ADVICE = {
    "a missing barrier": (
        "s[t] = in[t];\nout[t] = s[63 - t];",
        "Put __syncthreads() after line 3 and before line 4",
        ("\n", " __syncthreads();\n"),
    ),
    "a second barrier": (
        "out[t] = 0; for (int r = 0; r < in[3]; ++r) {\n" + FILL + "out[t] += s[63 - t];\n}",
        "Put __syncthreads() after line 5, before the loop's next pass",
        ("\n}", " __syncthreads(); }"),
    ),
    "a tree with no barriers": (
        FILL + "for (int d = 32; d; d /= 2) { if (t < d) s[t] += s[t + d]; }\nif (!t) *out = s[0];",
        "Put __syncthreads() after the write on line 4",
        ("; }", "; __syncthreads(); }"),
    ),
    "a scan in place": (
        FILL + "if (t) s[t] += s[t - 1];\nout[t] = s[t];",
        "read into a variable, __syncthreads(), write, __syncthreads()",
        ("if (t) s[t] += s[t - 1];", "float v = t ? s[t - 1] : 0; __syncthreads(); s[t] += v;"),
    ),
    "a warp's last steps": (
        FILL + "volatile float* p = s;\nif (t < 32) for (int d = 32; d; d /= 2) p[t] += p[t + d];",
        "read into a variable, __syncwarp(), write, __syncwarp()",
        ("p[t] += p[t + d];", "{ float v = p[t + d]; __syncwarp(); p[t] += v; __syncwarp(); }"),
    ),
    "one cell for all": (
        "*out += in[t];",
        "use atomicAdd",
        ("*out += in[t]", "atomicAdd(out, in[t])"),
    ),
    "a shift in place": (
        "if (t < 63) out[t] = out[t + 1] + 1;",
        "Write to a second array",
        ("= out", "= in"),
    ),
    "a mask with lanes that wait at a barrier": (
        f"float v = in[t];\nif (t < 16) v += {DOWN}(~0u, v, 1);\n__syncthreads(); out[t] = v;",
        "Move the call out of the branch",
        ("if (t < 16) ", ""),
    ),
    "a mask with lanes that go on": (
        "float v = in[t];\nif (t < 16) v += __shfl_xor_sync(~0u, v, 1);\nout[t] = v;",
        "name only the lanes that come, 0x0000ffff",
        ("~0u", "0x0000ffff"),
    ),
    "a vote in a ragged loop": (
        "int c = 0;\nfor (int i = t; i < in[40]; i += 32) c += __any_sync(~0u, in[i] > 5);"
        "\nout[t] = c;",
        "never comes",
        (
            "i < in[40]; i += 32) c += __any_sync(~0u, in[i]",
            "i - t < 40; i += 32) c += __any_sync(~0u, i",
        ),
    ),
    "a mask without its caller": (
        "out[t] = __ballot_sync(0xffff, in[t] > 5);",
        "is lane 16, which its own mask 0x0000ffff leaves out",
        ("0xffff", "0xffffffff"),
    ),
    "a sum over lanes that have returned": (
        f"if (t >= 20) return; float v = in[t];\nfor (int d = 16; d; d /= 2) "
        f"v += {DOWN}(~0u, v, d);\nif (!t) *out = v;",
        "line 4: this shuffle reads lane 20, which takes no part in it, and thread (0, 0, 0)",
        ("if (t >= 20) return; float v = in[t]", "float v = t < 20 ? in[t] : 0"),
    ),
    "a division by zero": (
        "out[t] = 100 / (int)in[t];",
        "divides an integer by zero",
        ("= 100", "= in[t] < 1 ? 0 : 100"),
    ),
    "a local array indexed by thread": (
        "short mine[4] = {}; int other[9] = {};\nmine[t] = in[t];\nother[t % 9] = 1;\n"
        "out[t] = mine[(int)in[1]];\nout[t] += other[(int)in[1]];",
        "writes mine[4], out of bounds: mine has 4 elements (8 bytes)",
        ("mine[t]", "mine[1]"),
    ),
    "a barrier that is not called": (
        "__syncthreads;",
        "__syncthreads(), with the brackets",
        ("__syncthreads", "__syncthreads()"),
    ),
    "an old shuffle": (
        "out[t] = __shfl_down(in[t], 1);",
        f"{DOWN}(0xffffffff, value, distance)",
        ("__shfl_down(", f"{DOWN}(0xffffffff, "),
    ),
    "an old vote": (
        "out[t] = __ballot(in[t] > 3);",
        "only the _sync forms",
        ("__ballot(", "__ballot_sync(0xffffffff, "),
    ),
    "a comment with no end": ("/* all\nout[t] = 1;", "line 3: this /* comment", ("all", "all */")),
    "a missing bracket": ("if (t < 3\nout[t] = 1;", "3 | if (t < 3", ("3", "3)")),
    "a missing semicolon": (
        "float v = in[t]\n\nout[t] = v;",
        "Look at the end of line 3",
        ("in[t]", "in[t];"),
    ),
    "a brace too few": (
        "    if (t < 9) {\n        if (t) {\n            out[t] = 1;\n    }",
        "line 4: this { seems to have no } of its own",
        ("1;", "1; }"),
    ),
    "a brace too many": (
        "    if (t < 9)\n        out[t] = 1;\n    }",
        "line 5: this } closes no {",
        ("\n    }", ""),
    ),
}
FINE = [
    f"float v = in[t]; if (t < 16) {{ for (int d = 8; d; d /= 2) v += {DOWN}(0xffff, v, d); }}"
    "if (!t) *out = v;",
    "if (t >= 20) return; out[t] = __ballot_sync(~0u, in[t] > 5);",
    "if (t >= 20) { out[t] = 0; return; } out[t] = __shfl_xor_sync(~0u, in[t], 1);",
    f"if (t >= 20) return; float v = {DOWN}(~0u, in[t], 4); out[t] = t + 4 < 20 ? v : 0;",
    "unsigned m = __ballot_sync(~0u, t < 40); if (t < 40) out[t] = __shfl_xor_sync(m, in[t], 1);",
    "float v = 0; for (int i = 0; i < t; ++i) v += in[i]; out[t] = __shfl_xor_sync(~0u, v, 1);",
]


def said_by(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            action()
        except errors.Error as error:
            return str(error)
    return "\n".join(str(each.message) for each in caught)


def said_of(body):
    arrays = np.zeros(64, np.float32), np.arange(64, dtype=np.float32)
    return said_by(lambda: launch(f"{HEAD}{body}\n}}", *arrays, block=(64, 1, 1)))


@pytest.mark.parametrize("name", ADVICE)
def test_following_the_advice_mends_the_kernel(name):
    body, advice, (old, new) = ADVICE[name]
    assert advice in said_of(body) and old in body
    assert said_of(body.replace(old, new)) == ""


@pytest.mark.parametrize("body", FINE)
def test_right_uses_of_part_of_a_warp_draw_no_complaint(body):
    assert said_of(body) == ""


@pytest.mark.parametrize("index", ["y * 4 + x", "x * 4 + y"])
@pytest.mark.parametrize("change", ["*= 3", "= x"])
def test_overlapping_rows_are_blamed_on_the_stride(index, change):
    def said(index):
        text = f"""__global__ void k(int* m) {{ int x = threadIdx.x, y = threadIdx.y;
            m[{index}] {change}; }}"""
        return said_by(lambda: launch(text, np.ones(25, np.int32), block=(5, 5, 1)))

    assert "steps by 4 from row to row" in said(index) and "atomicAdd" not in said(index)
    assert said(index.replace("4", "5")) == ""


@pytest.mark.parametrize(
    ("guard", "shape", "words"),
    [
        ("x > 0 && x < 99", (100,), "They are its edges"),
        ("x > 1 && x < 98 && y > 1 && y < 6", (8, 100), "They are its edges"),
        ("x > 9 && x < 20", (100,), "There are enough threads"),
        ("x < 99", (100,), "There are enough threads"),
        ("x < 200", (200,), "Is the grid rounded up"),
    ],
)
def test_cells_never_written_are_blamed_on_the_grid_only_if_it_is_short(guard, shape, words):
    text = f"""__global__ void k(int* out) {{ int x = threadIdx.x, y = threadIdx.y;
        if ({guard}) out[y * 100 + x] = 1; }}"""
    out, block = np.zeros(shape, np.int32), (128, 8 if len(shape) > 1 else 1, 1)
    assert words in said_by(lambda: kernel(text)(cuda.Out(out), block=block))
    assert said_by(lambda: kernel(text)(cuda.InOut(out), block=block)) == ""


def test_an_index_that_overflows_is_named():
    text = """__global__ void k(char* x, int row, int ncol) {
        int at = row * ncol + threadIdx.x; x[at] = 1; }"""
    x = np.zeros(2**31 + 2**17, np.int8)  # never touched, so it takes no memory

    def said(text):
        sizes = 2**15 + 1, 2**16
        return said_by(lambda: cudalab.estimate(text, "k", x, *sizes, block=(1, 1, 1)))

    assert "overflowed: 2,147,549,184 is too large for an int" in said(text)
    assert said(text.replace("int at = ", "size_t at = (size_t)")) == ""


@pytest.mark.parametrize(
    ("members", "fields"),
    [
        ("float3 at; float4 colour; int id;", [("at", "f4", 3), ("colour", "f4", 4), ("id", "i4")]),
        ("char tag; int id;", [("tag", "i1"), ("id", "i4")]),
    ],
)
def test_a_dtype_that_lacks_a_structs_padding_is_given_the_right_one(members, fields):
    text = f"""struct Body {{ {members} }};
    __global__ void k(int* out, const Body* b) {{ out[threadIdx.x] = b[threadIdx.x].id; }}"""
    out, bodies = np.zeros(2, np.int32), np.zeros(4, fields)
    bodies["id"] = 1, 2, 3, 4
    said = said_by(lambda: launch(text, out, bodies, block=(2, 1, 1)))
    assert f"records have {bodies.itemsize} bytes" in said
    launch(text, out, eval("bodies" + re.search(r"\.astype\(.*\)", said)[0]), block=(2, 1, 1))
    assert out.tolist() == [1, 2]


def poll(event):
    while not event.query():
        pass


@pytest.mark.parametrize(
    "wait", [cuda.Event.synchronize, poll, lambda _: cuda.Context.synchronize()]
)
def test_an_event_must_be_waited_for(wait):
    start, end = cuda.Event().record(), cuda.Event().record()
    assert ".synchronize() first" in said_by(lambda: start.time_till(end))
    wait(end)
    assert said_by(lambda: start.time_till(end)) == ""


OWN_CELL = {"tile[x][y];": "tile[y][x];"}
STRIDED = {"(col0 + y) * nrow + row0 + x": "(col0 + x) * nrow + row0 + y"}


@pytest.mark.parametrize(
    ("edits", "words"),
    [
        (OWN_CELL | STRIDED, "It reorders nothing"),
        (OWN_CELL | STRIDED | {"__syncthreads();": ""}, "It reorders nothing"),
        ({"threadIdx.x, y = threadIdx.y": "threadIdx.y, y = threadIdx.x"}, "x and y exchanged?"),
        (STRIDED, "Threads do exchange cells"),
        ({}, "out: 4,096 of 4,096 cells written."),
    ],
)
def test_a_tile_that_does_not_help_is_told_why(edits, words):
    source = cudalab.read_kernel("tiles.cu")
    for old, new in edits.items():
        source = source.replace(old, new, 1)
    arrays = np.zeros((2, 64, 64), np.float32)
    t = cudalab.trace(source, "transpose_tile", *arrays, 64, 64, block=(32, 32, 1), grid=(2, 2))
    assert words in repr(t).splitlines()[-1]


def test_an_interrupt_names_the_kernels_line():
    k = kernel("__global__ void k(volatile int* x) {\n *x = 1;\n while (*x) *x = 2;\n}")
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt, match="k, line 3: interrupted") as caught:
        k(cuda.InOut(np.zeros(1, np.int32)), block=(1, 1, 1))
    assert len(learners_report(caught.value)) == 2
