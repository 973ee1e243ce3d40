"""`cudalab run PROGRAM.cu` and `%%cuda`. The programs are in whole/."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import cudalab
from cudalab.base import simulator
from cudalab.cli import building, commands
from cudalab.views import cuda_cell
from programs import ROUTES, Program
from ptxsim.compile import compilers
from ptxsim.compile.options import Options
from support import RECORDS

pytestmark = pytest.mark.whole_program
FOLDER = RECORDS / "whole"
ILLEGAL = "an illegal memory access was encountered"
DEVICE_ON_HOST = "the host uses a device pointer"
# By argument: the exit status, and words that it must be told.
MISTAKES = {
    "device_on_host": (139, f"{DEVICE_ON_HOST} (`d_x`)"),
    "device_to_memcpy": (139, DEVICE_ON_HOST),
    "device_to_free": (139, DEVICE_ON_HOST),
    "host_in_kernel": (2, "`x` is a host pointer"),
    "symbol_in_kernel": (2, "`x` is a host pointer"),
    "null_in_kernel": (2, "`x` is a null pointer"),
    "host_rows": (2, "A struct or an array holds a host pointer"),
    "direction": (0, "from the device to the host, write cudaMemcpyDeviceToHost"),
    "beyond_device": (0, "the destination, `d_x`, has room for 12"),
    "beyond_heap": (0, "the destination, on the host, has room for 8"),
    "beyond_new": (0, "the source, on the host, has room for 4"),
    "beyond_stack": (0, "the destination, on the host, has room for 4"),
    "wild_copy": (139, "null, or was never set"),
    "freed_in_kernel": (2, "`d_x` is used after it was freed"),
    "freed_in_copy": (0, "`d_x` is used after it was freed"),
    "freed_on_host": (139, "`managed` is used after it was freed"),
    "freed_twice": (0, "freed already"),
    "free_of_host": (0, "not from CUDA"),
    "symbol_by_name": (0, "no & and no quotes"),
    "unchecked": (0, "nobody checked this launch"),
    "checked": (2, "block.x is 2,048"),
    "in_header": (2, "shift<int> in check.h, line 11: thread (4, 0, 0)"),
    "junk": (0, "holds junk after cudaMalloc"),
    "not_filled": (0, "2 of the 4 cells of x were never written"),
    "structs_not_filled": (0, "1 of the 2 cells of pairs were never written, first pairs[1]"),
    "members_not_filled": (0, "cells of ((int*)pairs) were never written, first ((int*)pairs)[1]"),
    "no_wait": (0, "Call cudaDeviceSynchronize() first"),
    "lost_print": (0, "('hello') is lost"),
    "unrecorded": (0, "cudaEventRecord on both"),
    "stack": (139, "the stack overflows"),
    "divide": (136, "divides an integer by zero"),
}
IN_A_KERNEL = "kernel", "host_rows", "in_header", "junk", "not_filled", "lost_print"


def run(path, capfd, *words):
    return commands.main(["run", str(path), *words]), *capfd.readouterr()


@pytest.fixture(scope="module")
def mistakes(tmp_path_factory):
    return Program(FOLDER / "mistakes.cu", tmp_path_factory.mktemp("built"))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "name", ["memory", "kernels", pytest.param("cplusplus", marks=pytest.mark.slow)]
)
def test_a_correct_program_prints_what_it_should_and_draws_no_complaint(
    name, route, capfd, monkeypatch
):
    monkeypatch.setenv("CUDALAB_COMPILER", route)
    path = FOLDER / f"{name}.cu"
    status, printed, said = run(path, capfd)
    assert printed.splitlines() == re.findall(r"// > (.*)", path.read_text("utf-8")), said
    assert status == 0 and not re.search(r"line \d|Warning", said)


def test_a_misuse_returns_what_a_gpu_does_and_is_named_even_where_that_is_success(
    with_clang, capfd
):
    path = FOLDER / "errors.cu"
    _, printed, said = run(path, capfd)
    assert printed.split() == re.findall(r"// > (.*)", path.read_text("utf-8"))
    assert said.count("A GPU lets this through") == 5


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_at_its_line(name, mistakes, capfd):
    status, told = mistakes.run(name)
    said, printed = "\n".join(told), capfd.readouterr().out
    assert status == MISTAKES[name][0] and MISTAKES[name][1] in said
    assert printed.startswith("begun\n") and (ILLEGAL in printed) == (
        status == 2 and name != "checked"
    )
    assert name.endswith(IN_A_KERNEL) or f'IF("{name}")' in said or f"// {name}" in said
    assert ("nobody checked" in said) == (name == "unchecked")


@pytest.mark.slow
def test_kept_headers_change_no_diagnosis_and_a_spoilt_one_is_dropped(tmp_path, monkeypatch):
    def told(program, name):
        status, said = program.run(name)
        return status, re.sub(r"0x\w+", "", "".join(said))

    def build(name, first_line):
        (tmp_path / name).mkdir()
        (path := tmp_path / name / "mistakes.cu").write_text(f"{first_line}\n{text}", "utf-8")
        return Program(path, path.parent, [FOLDER], kit)

    monkeypatch.setenv("CUDALAB_COMPILER", "clang")
    kit = building.kit()
    kit.cache = tmp_path / "cache"
    text = (FOLDER / "mistakes.cu").read_text("utf-8").partition("\n")[2]
    plain = build("plain", "")
    first = build("first", "#include <iostream>")
    for name in MISTAKES:
        assert told(first, name) == told(plain, name)
    spoilt, *others = tmp_path.glob("cache/parsed/*/pch")
    spoilt.write_bytes(b"junk")
    assert told(build("second", "#include <iostream> // again"), "junk") == told(plain, "junk")
    assert len(others) == 2 and not spoilt.exists()


@pytest.mark.skipif(not compilers.installed("nvrtc"), reason="needs NVRTC")
def test_a_kernel_that_did_not_compile_leaves_later_programs_the_usual_stack():
    import resource

    before = resource.getrlimit(resource.RLIMIT_STACK)
    assert compilers.call_nvrtc("#include <iostream>", Options(), []).ptx is None
    assert resource.getrlimit(resource.RLIMIT_STACK) == before


def test_the_same_program_with_no_mistake_is_told_nothing(mistakes):
    assert mistakes.run("none") == (0, [])


def test_every_clock_gives_the_estimate(with_clang, capfd):
    simulator.say_once.cache_clear()
    _, printed, said = run(FOLDER / "clocks.cu", capfd)
    events, unwaited, waited, in_turn, overlapped, peak = map(float, printed.split())
    source = "__global__ void k(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }"
    x = np.zeros(2**20, np.float32)
    estimate = cudalab.estimate(source, "k", x, block=(256, 1, 1), grid=(4096, 1))
    assert events == pytest.approx(1000 * estimate.seconds, rel=0.25)
    assert unwaited < 1000 and 5000 <= waited < 6000 and round(peak) == 3352
    assert in_turn - overlapped == pytest.approx(0.1, abs=0.02)  # 4 MB over the bus
    assert said.count("estimates for the H100") == 1 and "measured on this CPU" in said


def test_short_work_is_timed_under_a_limit_on_cpu_time(with_clang, tmp_path, capfd):
    (path := tmp_path / "mine.cu").write_text(
        r"""#include <sys/resource.h>
        int main() {
            rlimit limit = {100, 100};
            setrlimit(RLIMIT_CPU, &limit);
            int timeless = 0;
            for (int trial = 0; trial < 20; trial++) {
                clock_t began = clock();
                for (volatile int i = 0; i < 100000; i = i + 1) {}
                timeless += clock() == began;
            }
            return timeless;
        }""",
        "utf-8",
    )
    assert run(path, capfd)[0] == 0


def test_the_hosts_time_is_its_work_and_its_sleep_and_not_a_wait_for_the_system(
    with_clang, tmp_path, capfd
):
    (path := tmp_path / "mine.cu").write_text(
        r"""#include <poll.h>
        #include <unistd.h>
        int main() {
            cudaEvent_t start, end;
            cudaEventCreate(&start), cudaEventCreate(&end);
            clock_t began = clock();
            cudaEventRecord(start);
            usleep(20000);
            poll(0, 0, 300);  // as if other programs had the CPU
            cudaEventRecord(end), cudaEventSynchronize(end);
            float milliseconds;
            cudaEventElapsedTime(&milliseconds, start, end);
            printf("%f %f", milliseconds, 1e3 * (clock() - began) / CLOCKS_PER_SEC);
        }""",
        "utf-8",
    )
    by_events, by_clock = map(float, run(path, capfd)[1].split())
    assert 20 <= by_events <= by_clock < 200


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_each_thread_may_have_its_own_default_stream(route, tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("CUDALAB_COMPILER", route)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.cu").write_text(
        r"""#include <stdio.h>
        __global__ void set(int* x, int value) { *x = value; }
        int main() {
            int *x, got;
            cudaStream_t other;
            cudaMalloc(&x, 4), cudaStreamCreate(&other);
            set<<<1, 1>>>(x, 1);
            cudaMemcpy(&got, x, 4, cudaMemcpyDeviceToHost);
            set<<<1, 1, 0, other>>>(x, got + 1);
            cudaMemcpy(&got, x, 4, cudaMemcpyDeviceToHost);
            printf("%d", got);
        }""",
        "utf-8",
    )
    assert not commands.main(["nvcc", "--default-stream", "per-thread", "mine.cu", "-run"])
    printed, said = capfd.readouterr()
    assert printed == "2" and re.findall(r"line (\d+): .* no wait", said) == ["10"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#include <cufft.h>", "line 1: The simulator does not have cuFFT"),
        ("#include <cublas_v2.h>\nint main() { cublasStrsm(); }", "part of cuBLAS (cublasStrsm)"),
        ("#include <helper_image.h>", "comes with NVIDIA's samples"),
        ("int main() { cudaGraphDebugDotPrint(0, 0, 0); }", "this call for graphs (cudaGr"),
        ("int main() { cudaDestroyTextureObject(0); }", "line 1: The simulator does not have text"),
        ("#include <omp.h>\nint n = omp_get_thread_num();", "OpenMP (omp_get_thread_num)"),
        ("int main() { cudaMaloc(0, 4); }", "has no cudaMaloc. Check its spelling"),
        ("#define GO k<<<1, 1>>>()\n__global__ void k() { GO; }", "from inside a kernel needs"),
        ("int main() {\n    int x = 1\n    return x;\n}", "Look at the end of line 2"),
        ('#include "broken.h"', "broken.h, line 2"),
        ("__global__ void k() {}", "has no main()"),
        ("void other(int);\nint main() { other(1); }", "defined nowhere: other(int)"),
        (
            "__global__ void k(void** p) { *p = malloc(4); }\nint main() { k<<<1, 1>>>(0); }",
            "`malloc`",
        ),
    ],
    ids=range(13),
)
def test_what_cannot_run_is_refused_by_name(text, words, tmp_path, capfd):
    (tmp_path / "broken.h").write_bytes(b"\nint f() { return oops; }")
    (path := tmp_path / "mine.cu").write_text(text, encoding="utf-8")
    status, _, said = run(path, capfd)
    assert status == 1 and words in said and "sim-" not in said and "kernel.cu" not in said


@pytest.mark.slow
def test_printf_with_no_header_is_refused_as_by_nvcc_and_the_header_is_named(tmp_path, capfd):
    (path := tmp_path / "mine.cu").write_bytes(b'int main() { printf("hi"); }')
    status, printed, said = run(path, capfd)
    if simulator.compiler() == "clang":  # whose headers include it
        assert (status, printed) == (0, "hi")
    else:
        assert status == 1 and "it needs #include <stdio.h>" in said


def test_arguments_input_and_status_with_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "kernel.cu").write_bytes(b"__global__ void k(int n) {\r\n assert(n < 7); }")
    text = r"""#include <assert.h>
    #include <stdio.h>
    #include "kernel.cu"
    int main(int argc, char** argv) {  // 한글
        int n;
        scanf("%d", &n);
        k<<<1, 1>>>(n);
        printf("%s|%s|%s\n", argv[1], argv[2], cudaGetErrorName(cudaDeviceSynchronize()));
        return n;
    }"""
    (path := tmp_path / "내 program.cu").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    command = [sys.executable, "-m", "cudalab", "run", path, "a b; $x", "--help"]
    done = subprocess.run(command, input="7", capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (7, "a b; $x|--help|cudaErrorAssert\n")
    assert "k in kernel.cu, line 2" in done.stderr and "assert(n < 7)" in done.stderr


def test_a_cell_takes_arguments_and_input_and_caps_its_output(
    with_clang, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cuda_cell, "MOST_SHOWN", 40)
    (tmp_path / "in.txt").write_bytes(b"z")
    cell = """int main(int, char** argv) {
        printf("%s %c %d\\n", argv[1], getchar(), __LINE__);
        for (int i = 0; i < 100000; i++) puts("more");
        return 3;
    }"""
    with pytest.raises(cuda_cell.ProgramFailed, match="exit status 3"):
        cuda_cell.cuda("'a #b' < in.txt", cell)
    first, *_, last = (lines := capsys.readouterr().out.splitlines())
    assert first == "a #b z 3" and "only the first 40" in last and len(lines) < 12
    with pytest.raises(cuda_cell.ProgramFailed, match="no file absent"):
        cuda_cell.cuda("< absent", cell)


def test_an_interrupt_ends_an_endless_cell_and_leaves_no_process(with_clang, monkeypatch):
    family = []

    def interrupt(line, end=""):
        if line == "stuck\n":
            family.extend(psutil.Process().children(recursive=True))
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(10)

    before = psutil.Process().children(recursive=True)
    monkeypatch.setattr(cuda_cell, "print", interrupt, raising=False)
    with pytest.raises(cuda_cell.ProgramFailed, match="interrupted"):
        cuda_cell.cuda("", 'int main() { for (puts("stuck");;) {} }')
    started = set(family) - set(before)
    assert len(started) == 2 and not any(each.is_running() for each in started)


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    ["std::cout << *x", "std::cout << std::to_string(*x)", "std::cout << std::vector<int>{*x}[0]"],
    ids=["only the streams", "strings too", "a header that was not included"],
)
def test_shorter_headers_refuse_no_program_and_keep_its_checks(statement, tmp_path, capfd):
    (path := tmp_path / "mine.cu").write_text(
        f"""#include <iostream>
        __global__ void k(int* x) {{ int unset; *x = 7; if (*x == 7) x[1] = unset; }}
        int main() {{
            int* x;
            cudaMallocManaged(&x, 8), k<<<1, 1>>>(x), cudaDeviceSynchronize();
            {statement};
        }}""",
        "utf-8",
    )
    status, printed, said = run(path, capfd)
    assert (status, printed) == (0, "7") and "unset" in said.partition("Warning")[2]
