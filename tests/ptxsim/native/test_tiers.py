"""Machine code leaves what the interpreter leaves, and is silent only where that would be."""

import os
import warnings

import numpy as np
import pytest
from pycuda import gpuarray

from both_tiers import both_tiers
from cudalab.bench import lessons
from cudalab.problems.catalogue import OWN
from mistakes import MISTAKES
from ptxsim import errors
from random_kernels import DEVICE, LENGTH, TYPES, Writer
from support import kernel, launch
from twins import Twins, mended, said_by, wrong

pytestmark = pytest.mark.clang
SEEDS = range(int(os.environ.get("RANDOM_KERNELS", 6)))


def some_quick(cases, every):
    return [
        pytest.param(each, marks=pytest.mark.slow if at % every else ())
        for at, each in enumerate(cases)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_kernel_runs_to_its_end_as_machine_code(seed):
    rng = np.random.default_rng(seed)
    inputs = [rng.integers(0, 256, LENGTH * int(t[1]), np.uint8).view(t) for t in TYPES.values()]
    out = np.zeros((LENGTH, 4), np.int64)
    source = DEVICE + Writer(seed).source("k").replace("KERNEL", "__global__")
    with both_tiers() as endings:
        launch(source, out, *inputs, seed % 5, block=(16, 1, 1), grid=(4, 1))
    assert endings == {"compiled": 1}


@pytest.mark.parametrize("name", some_quick(MISTAKES, every=40))
def test_a_mistake_keeps_its_words(name, monkeypatch):
    monkeypatch.setenv("CUDALAB_MAX_STEPS", "20000")
    with both_tiers(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            MISTAKES[name].make()
            said = [each.message for each in caught]
        except AssertionError:
            raise
        except Exception as error:
            said = [error]
    assert {type(each).__name__ for each in said} == {MISTAKES[name].raises}


CALLED = "__device__ __noinline__ "
# The mended twin of each must run to its end as machine code.
COVERED = {
    "a tile": Twins(
        "__shared__ int s[64]; for (int r = 0; r < 3; r++) { s[t] = in[i + r]; __syncthreads();\n"
        "out[i] += s[63 - t]; «|__syncthreads();» }",
        ["race on s["],
        blocks=3,
    ),
    "a warp's own barrier": Twins(
        "__shared__ int s[64]; s[t] = in[i]; __syncwarp();\nout[i] = s[t ^ «32|1»];", ["race on s["]
    ),
    "global memory across a barrier": Twins(
        "out[i] = t; __syncthreads();\nin[i] = out[i ^ «64|63»];", ["race on out["], blocks=2
    ),
    "rows of neighbours": Twins(
        "out[i] = in[i] + in[b];\nout[4096 - 64 * (b «/ 2|») - 64 + t] = i;",
        ["race on out["],
        blocks=6,
    ),
    "a late block's overrun": Twins("out[i] = in[i + 3584 «+ 1|»];", ["in[4096]"], blocks=8),
    "a late block's unwritten cell": Twins(
        "__shared__ int s[64]; if (i != «300|999») s[t] = t; __syncthreads();\n"
        "out[i] = s[t] + s[0];",
        ["s[44]"],
        blocks=6,
    ),
    "a flag": Twins("if (in[i] % 3) *out = «t|1»;", ["race on out[0]"], blocks=2),
    "a byte of another's word": Twins(
        "out[t] = 1;\n((volatile char*)out)[4 * (t «^ 1|») + 3] = 2;", ["race on out["]
    ),
    "blocks' equal results": Twins(
        "__shared__ int s[64]; s[t] = in[i] > 0; __syncthreads();\nif (!t) out[«0|b»] = s[5];",
        ["race on out[0]"],
        blocks=3,
    ),
    "atomics": Twins(
        "float* f = (float*)out; in[i] = atomicAdd(f, .1f * t) + atomicAdd(f, 1e-3f);\n"
        "atomicMax(out + 1, t); atomicInc((unsigned*)out + 2, 9); «out[1] = 0;|»",
        ["race on out[1]"],
        blocks=3,
    ),
    "a retry": Twins(
        "int seen = 0, old; do { old = seen;\n"
        "seen = atomicCAS(out, old, old + t); } while (seen != old);"
    ),
    "a first guess": Twins(
        "int seen = *out, old; if (t) return; do { old = seen;\n"
        "seen = atomicCAS(out, old, max(old, in[i])); } while (seen != old); «if (b) *out = b;|»",
        ["race on out[0]"],
        blocks=3,
    ),
    "shuffles and votes": Twins(
        "int v = in[i]; for (int d = 16; d; d /= 2) v += __shfl_down_sync(«0xffff|~0u», v, d);\n"
        "out[i] = v + __ballot_sync(~0u, t % 3) + __syncthreads_count(t % 5) + __activemask();",
        ["mask"],
    ),
    "a barrier that some go round": Twins(
        "if (t > 60) return;\n«if (t < 40)|» { out[i] = 1; __syncthreads(); in[i] = 2; }",
        ["__syncthreads"],
    ),
    "bytes": Twins(
        "__shared__ unsigned char s[64]; if (t != «9|n») s[t] = 0xC3; __syncthreads();\n"
        "out[i] = s[63 - t];",
        ["s[9]"],
        type="unsigned char",
    ),
    "a local array in a call": Twins(
        "int own[8]; for (int j = 0; j < 8; j++) own[j] = in[i + j];\n"
        "out[i] = pick(own, t % «9|8»);",
        ["own"],
        before=CALLED + "int pick(int* a, int j) { return a[j]; }",
    ),
    "pointers that swap": Twins(
        "int *a = out, *c = in; for (int r = 0; r < n / 16; r++) { a[t] = c[63 - t];\n"
        "«|__syncthreads();» int* was = a; a = c; c = was; }",
        ["race on"],
    ),
    "pointers in memory": Twins(
        "__shared__ int* p[2]; if (t < 2) p[t] = t ? in : out; __syncthreads();\n"
        "p[t % 2][t «+ 4090|»] = t;",
        ["4096"],
    ),
    "math": Twins(
        "float x = in[i] / 7;\nout[i] = expf(-x) + logf(x) + sinf(x * 1e5f) + tanhf(x)"
        " + powf(x, 1.5f)"
        " + __cosf(x) + __fmul_rd(x, x) + sqrt(exp(-1. * x)) + roundf(x) + 5 / (t - «7|n»);",
        ["by zero"],
        type="float",
    ),
    "printf": Twins(
        'if (t < 2) printf("%d %d\\n", b, t);\nout[i «+ 4000|»] = 1;', ["4096"], blocks=3
    ),
    "assert": Twins("assert(i < «100|999»);\nout[i] = 1;", ["i < 100"], blocks=3),
}


@pytest.mark.parametrize("name", some_quick(COVERED, every=5))
def test_what_teaching_kernels_use_is_compiled_and_checked(name):
    twins = COVERED[name]
    with both_tiers() as endings:
        assert twins.said(mended) == ""
    assert endings == {"compiled": 1}
    if twins.says:
        with both_tiers() as endings:
            said = twins.said(wrong)
        assert all(words in said for words in twins.says), said
        assert "compiled" not in endings


LOOP = "int sum = 0;\nfor (int j = t; j < n; j += blockDim.x) "
# Each goes wrong only once a loop is all but done.
LATE = {
    "beyond an array": (LOOP + "out[j + 1] = in[j];", "out[4096]"),
    "in a call": (LOOP + "sum += get(in, j + 1); out[t] = sum;", "in[4096]"),
    "a division by zero": (LOOP + "out[j] = 7 / (n - 1 - j);", "by zero"),
    "a race for the result": (LOOP + "sum += in[j]; *out = sum;", "race on out[0]"),
    "a skipped barrier": (
        LOOP + "{ out[j] = 1; if (j < n - 1) __syncthreads(); }",
        "__syncthreads",
    ),
    "a failed assert": (LOOP + "assert(in[j] < n);", "in[j] < n"),
    "an unwritten cell": (
        "__shared__ int s[4096]; for (int j = t; j < n - 1; j += 32) s[j] = j; __syncthreads();"
        + LOOP
        + "sum += s[j]; out[t] = sum;",
        "s[4095]",
    ),
}


@pytest.mark.parametrize("name", some_quick(LATE, every=3))
def test_the_interpreter_takes_over_just_before_a_late_mistake(name):
    body, words = LATE[name]
    twins = Twins(
        body, threads=32, n=4096, before=CALLED + "int get(int* a, int j) { return a[j]; }"
    )
    with both_tiers() as endings:
        assert words in twins.said(wrong)
    assert endings == {"resumed": 1}


def test_a_race_across_the_hand_over_is_not_lost():
    twins = Twins(LOOP + "out[j] = 7 / (n - 1 - j);\nin[t] = out[t ^ 1];", threads=32, n=4096)
    with both_tiers() as endings:
        said = twins.said(wrong)
    assert "by zero" in said and "race on out[" in said and endings == {"redone": 1}


@pytest.mark.parametrize("index", ["-1", "1ll << 39", "1ll << 61", "64", "-(long long)out / 4"])
def test_no_address_gets_outside_the_arrays(index):
    source = (
        f"__global__ void k(int* out, long long on) {{ out[on * ({index}) + threadIdx.x] = 7; }}"
    )
    out = gpuarray.zeros(64, np.int32)
    with both_tiers() as endings, pytest.raises(errors.LogicError):
        kernel(source)(out, np.int64(1), block=(1, 1, 1))
    assert "compiled" not in endings and not out.get().any()


def test_the_one_quotient_that_traps_a_processor_does_not():
    a = np.array([-(2**31), -1, 0, 0], np.int32)
    with both_tiers() as endings:
        launch(
            "__global__ void k(int* a) { a[2] = a[0] / a[1]; a[3] = a[0] % a[1]; }",
            a,
            block=(1, 1, 1),
        )
    assert endings == {"compiled": 1} and a[2:].tolist() == [-(2**31), 0]


def test_a_subnormal_multiply_add_is_rounded_once():
    """The product is a hair under half of the sum's last place, which a double cannot tell."""
    addend = (2**22 + 1) * 2.0**-149
    a = np.array([(1 + 2**-23) * 2.0**-75, (1 - 2**-23) * 2.0**-75, addend, 0], np.float32)
    with both_tiers() as endings:
        launch("__global__ void k(float* a) { a[3] = fmaf(*a, a[1], a[2]); }", a, block=(1, 1, 1))
    assert endings == {"compiled": 1} and a[3] == addend


@pytest.mark.parametrize("kind", ["float", "double", "int", "short"])
def test_a_best_so_far_may_be_compared_before_it_is_set(kind):
    """The optimiser makes both tests of the `||`, so it reads `best` in the first trips."""
    source = f"""__global__ void k(int* out, const int* in, int n) {{
        {kind} best; int at = -1;
        for (int j = 0; j < n; j++) {{
            if (in[threadIdx.x * n + j] % 3) continue;
            {kind} cost = in[threadIdx.x * n + (j + 1) % n];
            if (at < 0 || cost < best) best = cost, at = j;
        }}
        out[threadIdx.x] = at;
    }}"""
    given = np.random.default_rng(0).integers(0, 999, (64, 9), np.int32)
    out = np.zeros(64, np.int32)
    with both_tiers() as endings:
        launch(source, out, given, 9, block=(64, 1, 1))
    costs = np.where(given % 3, np.inf, np.roll(given, -1, axis=1))
    assert np.array_equal(out, np.where((given % 3).all(axis=1), -1, costs.argmin(axis=1)))
    assert endings == {"compiled": 1}


@pytest.mark.parametrize("kind", ["u16", "u32", "u64"])
@pytest.mark.parametrize("setting", ["@p mov.{0} x, 5;", "@!p bra on; mov.{0} x, 5; on:"])
def test_a_lane_that_never_set_a_register_does_not_get_anothers_value(kind, setting):
    body = (
        f"{{ .reg .pred p; .reg .{kind} x; setp.lt.u32 p, %1, 7; {setting.format(kind)} "
        f"add.{kind} x, x, 1; cvt.u32.{kind} %0, x; }}"
    )
    source = f"""__global__ void k(unsigned* out) {{
        asm volatile("{body}" : "=r"(out[threadIdx.x]) : "r"(threadIdx.x));
    }}"""
    out = np.zeros(32, np.uint32)
    with both_tiers() as endings, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it was never set
        launch(source, out, block=(32, 1, 1))
    assert endings == {"compiled": 1} and (out == 6).tolist() == [True] * 7 + [False] * 25


def test_an_output_of_bytes_remembers_which_were_written():
    out = gpuarray.empty(64, np.uint8)
    with both_tiers() as endings:
        kernel("__global__ void k(char* out) { out[threadIdx.x] = 0xC3; }")(out, block=(61, 1, 1))
    assert endings == {"compiled": 1} and "3 of" in said_by(out.get)


SIZES = {"add": (70, 45), "transpose": (70, 45), "blur": (40, 70), "matmul": (33, 20, 35)}
SIZES |= dict.fromkeys(("sum", "histogram", "scan"), (5000,))
SIZES |= dict.fromkeys(("softmax", "rms_norm"), (5, 300))


@pytest.mark.slow
@pytest.mark.parametrize("op", SIZES)
def test_the_lessons_kernels_run_to_their_ends_as_machine_code(op):
    problem = OWN[op]
    inputs = problem.example(SIZES[op], problem.dtype or np.float32)[0]
    shape, dtype = (expected := problem.reference(*inputs)).shape, expected.dtype
    for name, launcher in lessons.entrants(problem.name, "float32").items():
        out = gpuarray.empty(shape, inputs[0].dtype if op in ("softmax", "rms_norm") else dtype)
        with both_tiers() as endings:
            launcher(out, *map(gpuarray.to_gpu, inputs))
        assert set(endings) == {"compiled"}, name
