"""Each mistake is named, briefly, and the simulator goes on working."""

import traceback
import warnings

import numpy as np
import pytest

from mistakes import MISTAKES
from ptxsim import errors, runtime, source
from ptxsim import launch as launching
from support import kernel, launch


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake_is_named(name, monkeypatch):
    monkeypatch.setenv("CUDALAB_MAX_STEPS", "100000")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            MISTAKES[name].make()
            said = [each.message for each in caught]
        except Exception as error:
            said = [error]
            assert len(error._render_traceback_()) == 2
    assert {type(each).__name__ for each in said} == {MISTAKES[name].raises}
    text = "\n".join(map(str, said))
    assert [words for words in MISTAKES[name].says if words not in text] == []
    assert len(said) <= 2 and len(text.splitlines()) <= 14
    x = np.zeros(1, np.int32)
    launch("__global__ void k(int* x) { *x = 5; }", x)
    assert x[0] == 5


def test_a_fault_does_not_show_the_interpreter():
    with pytest.raises(errors.LogicError) as caught:
        MISTAKES["past the end"].make()
    assert "execute.py" not in "".join(traceback.format_exception(caught.value))


def test_a_race_between_far_blocks_of_a_large_array_is_found():
    text = (
        "__global__ void k(int* x) { int i = blockIdx.x * 1024 + threadIdx.x; "
        "x[i % 300000 + 2000000] = i; }"
    )
    with pytest.warns(errors.SimulatorWarning, match=r"race on x\[2000000\]"):
        launch(text, np.zeros(2_300_000, np.int32), block=(1024, 1, 1), grid=(300, 1))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('asm("mov.u32 %0, %%smid;" : "=r"(*x));', "`%smid`"),
        ('asm volatile("nanosleep.u32 1;");', "`nanosleep.u32`"),
    ],
)
def test_an_unsupported_instruction_is_named_with_its_line(body, words):
    with pytest.raises(errors.RuntimeError, match=f"line 2: .*{words}.*needs a GPU"):
        kernel(f"__global__ void k(int* x) {{\n{body}\n}}")


def test_limits_refuse_at_once():
    with pytest.raises(errors.CompileError, match="the limit is 1,000,000"):
        kernel("__global__ void k() {}" + " " * source.MAX_SOURCE_BYTES)
    with pytest.raises(errors.LaunchError, match="limit is 4,294,967,296"):
        launch("__global__ void k() {}", block=(32, 32, 1), grid=(10_000, 10_000))
    with pytest.raises(errors.LogicError, match="nested more than"):
        launch(
            "__device__ int f(int* x) { return *x ? 1 : 7 / f(x + *x); } "
            "__global__ void k(int* x) { x[1] = f(x); }",
            np.zeros(2, np.int32),
        )


def test_a_wrong_name_lists_the_kernels():
    from pycuda.compiler import SourceModule

    with pytest.raises(errors.LogicError, match="'ad'.*add"):
        SourceModule("__global__ void add() {}").get_function("ad")
    with pytest.raises(errors.LogicError, match='extern "C"'):
        SourceModule("__global__ void add() {}", no_extern_c=True).get_function("add")


@pytest.mark.parametrize(
    "code",
    [
        "import pycuda.curandom",
        "from pycuda import elementwise",
        "from pycuda.driver import managed_empty",
        "import pycuda.driver as d; d.Memcpy2D",
        "import pycuda.gpuarray as g; g.zeros(1).conj",
    ],
)
def test_the_rest_of_pycuda_says_by_name_that_it_needs_a_gpu(code):
    name = code.replace(".", " ").split()[-1]
    with pytest.raises((ImportError, NotImplementedError), match=f"{name} .*needs an NVIDIA GPU"):
        exec(code)


def test_printf_reaches_python(capsys, monkeypatch):
    monkeypatch.setattr(runtime, "MAX_PRINTS", 2)
    launch(
        r"""__global__ void k() {
        printf("%2d|%5.2f|%s|%c|%lld|%x|%u|%e|100%%\n",
               threadIdx.x, 1.5f, "hi", 'a', -1ll << 40, 255, -1, 0.5); }"""
    )
    first, second, last = capsys.readouterr().out.splitlines()
    assert first == " 0| 1.50|hi|a|-1099511627776|ff|4294967295|5.000000e-01|100%"
    assert second.startswith(" 1|") and "only the first 2" in last


def test_a_long_launch_shows_progress_and_can_be_interrupted(capsys, monkeypatch):
    monkeypatch.setattr(launching, "QUIET_SECONDS", -1)
    x, text = np.zeros(1, np.int32), "__global__ void k(int* x) { atomicAdd(x, 1); }"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(launching.execute, "run", lambda *_: exec("raise KeyboardInterrupt"))
        launch(text, x, grid=(9, 1))
    assert "0 of 9 blocks done" in capsys.readouterr().err
    launch(text, x, grid=(9, 1))
    assert x[0] == 9 * 32


def test_a_long_walk_through_an_array_is_not_taken_for_endless(monkeypatch):
    monkeypatch.setenv("CUDALAB_MAX_STEPS", "5000")
    x = np.ones(1000, np.int32)
    launch(
        "__global__ void k(int* x, int n) { for (int i = 1; i < n; ++i) x[i] += x[i - 1]; }",
        x,
        1000,
        block=(1, 1, 1),
    )
    assert x[-1] == 1000
