"""What the toolchain does to text: edited copies, notes, refusals, and the cache's names."""

import os
import tomllib

import pytest

from ptxsim import errors
from ptxsim.runtime.unit import Unit
from ptxsim.toolchain import cache, edits, kit, refusals, tools
from ptxsim.toolchain.dropped import notes_on_dropped
from support import ROOT

SOURCE = """#define AT(i) t[i][i]
#define BOTH __host__ __device__
BOTH int f(int t[2][2], int i) { return t[i][i]; }
__device__ int g(int);
int main() { int u, m[2][2]; return m[u][u]; }
__global__ void k(int* x) {
    int unset;
    int set = 1;
}"""


def lines_changed(text):
    pairs = enumerate(zip(text.split("\n"), SOURCE.split("\n"), strict=True), start=1)
    return [number for number, (new, old) in pairs if new != old]


def test_only_device_code_and_macros_are_edited_and_then_ever_less():
    forms = [form["a.cu"] for form in edits.debug_forms({"a.cu": SOURCE}, "nvcc")]
    assert list(map(lines_changed, forms)) == [[1, 3, 7], [3, 7], [3, 7], [3], []]
    assert "int unset;SIM_KEEP(unset);" in forms[0]
    assert ["sim_index" in form for form in forms] == [True, True, False, True, False]


def test_clang_gets_twins_and_a_hosts_header_is_left_alone():
    texts = {
        "a.cu": "__global__ void k() { extern __shared__ int s[]; }",
        "b.h": "#define A a[i][j]",
    }
    first, last = edits.debug_forms(texts, "clang")
    assert "sim_twin_s[1]" in first["a.cu"] and first["b.h"] == texts["b.h"] and last == texts


def test_returns_are_marked_and_launches_closed_up_but_not_in_strings():
    assert edits.with_returns_marked('return; f("return"); returns') == (
        'SIM_RETURN; f("return"); returns'
    )
    assert edits.closed_up('k << <1, 2 >> > (); "<< <"') == 'k <<<1, 2 >>> (); "<< <"'


def test_each_dropped_name_is_noted_once():
    texts = {
        "a.cu": "p.clockRate;\np->clockRate; cudaThreadSynchronize(); // cudaThreadExit",
        "b.h": "#if CUDART_VERSION < 13000\np.computeMode",
        "c.h": "int deviceOverlap;",
    }
    unit = Unit("a.cu", texts)
    assert list(notes_on_dropped(map(unit.text_of, texts))) == [
        "Note: a.cu, line 1: CUDA 13 has dropped clockRate. For that nvcc, use "
        "cudaDeviceGetAttribute.",
        "Note: a.cu, line 2: CUDA 13 has dropped cudaThreadSynchronize. For that nvcc, use "
        "cudaDeviceSynchronize.",
    ]


def refusal(log, compiler, folder):
    unit = Unit("a.cu", {"a.cu": "int a;\nint b;", "b.h": "int c;"})
    with pytest.raises(errors.CompileError) as caught:
        refusals.refuse_compiled(unit, log, compiler, folder)
    return str(caught.value)


@pytest.mark.parametrize(
    ("log", "start"),
    [
        ("a.cu:2:9: fatal error: 'cufft.h' file not found", "a.cu, line 2: The simulator does no"),
        ("a.cu:1:1: fatal error: 'thrust/sort.h' file not found", "a.cu, line 1: There is no thr"),
        ("a.cu:1:1: fatal error: 'x.h' file not found", "a.cu, line 1: There is no file x.h. Put"),
        ('./b.h(1): error: identifier "cudaMaloc" is undefined', "b.h, line 1: The simulator has"),
        (
            'a.cu(2): error: identifier "x" is undefined',
            'a.cu, line 2: identifier "x" is undefined',
        ),
        ("/lib/c.h:7:1: fatal error: 'mpi.h' file not found", "The simulator does not have MPI"),
        ("/lib/c.h(7): error: bad", "/lib/c.h(7): error: bad"),
        ("out of memory", "out of memory"),
    ],
)
def test_a_compilers_error_is_put_at_the_learners_line(log, start, tmp_path):
    assert refusal(log, "clang", tmp_path).startswith(start)


@pytest.mark.parametrize(
    ("error", "compiler", "words"),
    [
        ("'cub/cob.cuh' file not found", "nvcc", "here or in CUDA 13's CUB"),
        ("'cub/cub.cuh' file not found", "clang", "CUB needs nvcc"),
        ("kernel launch from __device__ or __global__ function", "nvcc", "-rdc=true"),
        ("kernel launch from __device__ or __global__ function", "clang", "needs nvcc"),
        ("'conio.h' file not found", "nvcc", "Only Windows has it"),
        ("'Windows.h' file not found", "clang", "Only Windows has it"),
        ("'hip/hip_runtime.h' file not found", "nvcc", "AMD's HIP"),
        ("'openmpi/mpi.h' file not found", "nvcc", "does not have MPI"),
        ("libcu++ requires at least C++ 17. Define", "nvcc", "need -std=c++17"),
        ("Thrust requires at least C++17. Define", "nvcc", "need -std=c++17"),
        (
            "the object has type qualifiers that are not compatible with the member function "
            '"by_size::operator()"',
            "nvcc",
            "by_size::operator() is called on a const object",
        ),
        ("texture is not a template", "nvcc", "CUDA 12 dropped texture"),
        ('identifier "cudaBindTexture2D" is undefined', "nvcc", "CUDA 12 dropped texture"),
        ("undeclared identifier 'cudaTextureDesc'", "clang", "does not have textures"),
        ("undeclared identifier 'cudaReadModeElementType'", "clang", "does not have textures"),
        ('calling a __host__ function("cudaDeviceSynchronize")', "nvcc", "Since CUDA 12"),
    ],
)
def test_the_mend_is_one_that_would_help(error, compiler, words, tmp_path):
    assert words in refusal(f"a.cu(1): error: {error}", compiler, tmp_path)


@pytest.mark.parametrize(
    ("homes", "words"),
    [
        (["src/include"], "but include has one: use `cudalab nvcc -Iinclude`"),
        (["."], "`cudalab nvcc -I..`"),
        (["my own"], "`cudalab nvcc '-I../my own'`"),
        (["one", "other"], "Put it beside the program"),
        (["far/off"], "Put it beside the program"),
    ],
)
def test_a_header_in_one_folder_nearby_is_pointed_to(homes, words, tmp_path):
    (tmp_path / "src").mkdir()
    for home in homes:
        (tmp_path / home / "lib").mkdir(parents=True)
        (tmp_path / home / "lib" / "x.h").touch()
    log = "a.cu:1:1: fatal error: 'lib/x.h' file not found"
    assert words in refusal(log, "nvcc", tmp_path / "src")


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ("no such library", "The program did not link:\nno such library"),
        ("undefined symbol: _main", "The program has no main()."),
        ("undefined symbol: f(int)", "defined nowhere: f(int). To build a program from several"),
        ("undefined symbol: std::cout", 'make CXX="cudalab nvcc"'),
        ("undefined symbol: f(std::__1::string)", "To build a program from several"),
        ("undefined symbol: glutInit", "The simulator does not have OpenGL (glutInit)"),
        (
            "undefined symbol: cudaGraphAdd\n>>> referenced by a.cu:7",
            "a.cu, line 7: The simulator does not have this call for graphs (cudaGraphAdd);",
        ),
    ],
)
def test_a_links_error_names_what_is_lacking(log, words):
    assert words in refusals.unlinked(log)


def test_a_folder_of_the_cache_appears_whole_and_only_the_newest_stay(tmp_path):
    for age, name in enumerate("abc"):
        with cache.filling(tmp_path / name, most_kept=2) as new:
            (new / "file").touch()
            assert not (tmp_path / name).exists()
        os.utime(tmp_path / name, (age, age))
    assert sorted(path.parent.name for path in tmp_path.glob("*/file")) == ["b", "c"]
    assert cache.key_of(b"a", [1]) == cache.key_of(b"a", [1]) != cache.key_of(b"a", [2])


def test_any_path_can_be_written_into_c():
    assert kit.c_string('a"\\') == r'"\141\042\134"'


def test_the_packages_that_we_ask_for_are_the_extras_and_an_older_one_will_not_do(monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extra = [each.partition(";")[0] for each in project["optional-dependencies"]["clang"]]
    assert tools.requirements("nvcc") == extra
    installed = dict(tools.PACKAGES_FOR["nvcc"])
    monkeypatch.setattr(tools.importlib.metadata, "version", installed.get)
    assert tools.versions("nvcc") == list(installed.values())
    installed["nvidia-cuda-crt"] = "13.4.100"
    assert tools.versions("nvcc") is None and tools.versions("clang")
