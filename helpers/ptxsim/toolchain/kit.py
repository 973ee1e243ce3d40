"""The kit is what every build needs: the host compiler's flags, our headers, and our runtime.

It is made once, and kept in the cache under a name that changes with anything that went into it.
"""

import json
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from .. import cards
from ..compile.compilers import write_headers
from ..compile.headers import own_headers
from ..errors import CompileError, for_learner
from ..runtime import properties
from ..runtime.process import CHANNEL
from . import dropped
from .cache import filling, key_of
from .math_headers import math_headers
from .tools import call, toolkit, versions, zig

INCLUDE = Path(properties.__file__).with_name("include")
MOST_KEPT = 30
SAMPLE_HEADERS = INCLUDE / "samples"
_FOR_BOTH = "keep.h", "subscripts.h", "curand_kernel.h"
# These add nothing to cuda_runtime.h. NVIDIA's small wheels lack the first two, and clang has none.
_SAME_AS_RUNTIME = "cuda_profiler_api.h", "curand.h"
_SAME_FOR_CLANG = """cuda.h cuda_runtime_api.h device_launch_parameters.h device_functions.h
device_atomic_functions.h driver_types.h driver_functions.h math_constants.h vector_types.h
vector_functions.h builtin_types.h library_types.h"""
_ALSO_AT = {  # the second folder and name of some headers; the last three are only for nvcc
    "stdc++.h": ("include/bits", "stdc++.h"),
    "nvToolsExt.h": ("include/nvtx3", "nvToolsExt.h"),
    "sim_brief_iostream.h": ("brief", "iostream"),
    "sim_thrust.h": ("include/thrust", "version.h"),
    "sim_cub.h": ("include/cub", "version.cuh"),
}
_LIKE_GCC = """-w -Wno-c++11-narrowing -Wno-register -Wno-implicit-function-declaration
-Wno-implicit-int -Wno-int-conversion -Wno-incompatible-pointer-types -Wno-return-mismatch
-Wno-reserved-user-defined-literal -D_LIBCPP_ENABLE_CXX17_REMOVED_RANDOM_SHUFFLE
-D_LIBCPP_ENABLE_CXX17_REMOVED_BINDERS -D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION"""
_SIZES = r"(total|shared|reserved)\w*Mem\w*|memPitch|\w+Alignment"
_UNKNOWN_FIELDS = "size_t totalGlobalMem; int maxSurface1D, maxSurface2D[2], maxSurface3D[3];"


def c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'


def _tables(server: Sequence[str]) -> str:
    """Write the lists and numbers that our C files take from Python."""
    rows = properties.names()
    fields = dict.fromkeys(re.sub(r"\d]", "3]", field) for field, _, _ in rows)
    declared = [f"{'size_t' if re.fullmatch(_SIZES, name) else 'int'} {name};" for name in fields]
    lists = {
        "SIM_FIELDS": [*declared, *_UNKNOWN_FIELDS.split()],
        "SIM_PROPERTIES(X)": [f"X({field}, {number})" for field, _, number in rows],
        "SIM_ATTRIBUTES(X)": [f"X(cudaDevAttr{name}, {number})" for _, name, number in rows],
        "SIM_MOST_ATTRIBUTES": [str(properties.MOST_ATTRIBUTES)],
        "SIM_GREATEST_PRIORITY": [str(properties.GREATEST_PRIORITY)],
        "SIM_PITCH": [str(cards.PITCH_UNIT)],
        "SIM_CHANNEL": [f'"{CHANNEL}"'],
        "SIM_SERVER": [", ".join(map(c_string, server))],
    }
    return "".join(f"#define {name} {' '.join(items)}\n" for name, items in lists.items())


def _site_macros(functions: str) -> str:
    """Write a macro for each function that a header defines, as include/sim_sites.h explains."""
    lines = []
    for name in re.findall(r"(?m)^SIM_(?:API|BLAS) (\w+)", functions):
        made = f"{name}(__VA_ARGS__)"
        has_member = re.fullmatch(r"cudaMem(cpy(?!3D|Peer)|set(?!3DAsync))\w*", name)
        lines.append(f"#define {name}(...) sim_site().{made if has_member else f'of({made})'}\n")
    return "".join(lines)


def _files(compiler: str, server: Sequence[str]) -> dict[str, str]:
    """The text of each of our headers and C files, by its name in the kit."""
    folders = INCLUDE, INCLUDE / "libraries", INCLUDE / f"for_{compiler}"
    paths = (path for folder in folders for path in sorted(folder.glob("*.[ch]*")))
    files = {path.name: path.read_text("utf-8") for path in paths}
    own = own_headers()
    names: Sequence[str] = _FOR_BOTH
    same: Sequence[str] = _SAME_AS_RUNTIME
    if compiler == "clang":  # of the C library's headers, it has the true ones
        names = [name for name, text in own.items() if text.strip() and "stdint" not in name]
        same = [*same, *_SAME_FOR_CLANG.split()]
    return {
        **dict.fromkeys(same, "#include <cuda_runtime.h>\n"),
        **{name: own[name] for name in names},
        **files,
        "sim_tables.h": _tables(server),
        "sim_runtime_macros.h": _site_macros(files["sim_runtime.h"] + files["sim_graphs.h"]),
        "sim_blas_macros.h": _site_macros(files["cublas_v2.h"]),
    }


def _system_flags(target: str, folder: Path) -> list[str]:
    """Find where zig has the C and C++ libraries' headers, and the macros that they need."""
    log = call([zig(), "c++", "-target", target, "-E", "-v", "-x", "c++", os.devnull], folder).log
    folders = log.partition("<...> search starts here:")[2].partition("End of search")[0]
    paths = [line.strip() for line in folders.strip().splitlines() if "(framework" not in line]
    return [
        *(f"--target={each}" for each in re.findall(r"^Target: (\S+)", log, re.M)[:1]),
        "-nostdinc",
        *(f"-isystem{os.path.normpath(folder / path)}" for path in paths),
        *(f"-D{macro}" for macro in re.findall(r' -D "?([^\s"]+)', log)),
    ]


class Kit:
    """`compiler` is nvcc or clang, and `target` is zig's name for a system, such as aarch64-macos.

    `server` is the command that runs a program on the simulator, given its path and its `argv`.
    """

    def __init__(
        self, compiler: str, cache: Path, server: Sequence[str], target: str = "native"
    ) -> None:
        self.compiler = compiler
        self.cache = cache
        self.target = target
        files = _files(compiler, server)
        own_code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        self.folder = cache / "kits" / key_of(files, own_code, versions(compiler), zig(), target)
        if not self.folder.exists():
            with filling(self.folder, MOST_KEPT) as new:
                self._make(new, files)
        self._system: list[str] = json.loads((self.folder / "flags.json").read_bytes())

    @property
    def objects(self) -> list[Path]:
        return sorted(self.folder.glob("*.o"))

    def is_library(self, file: str) -> bool:
        """Tell whether a header is ours, NVIDIA's or the system's, and so not the learner's."""
        flags = [*self._header_flags(self.folder), *self._system]
        flags += f"-I{SAMPLE_HEADERS}", f"-I{self.folder}"
        folders = [re.sub("-I|-isystem", "", each, count=1) for each in flags if each[1] in "Ii"]
        return any(map(Path(os.path.normpath(file)).is_relative_to, folders))

    @property
    def device_flag(self) -> str:
        """Gives nvcc the headers of math_headers.py."""
        return f"-isystem{self.folder}/for_device"

    def _header_flags(self, folder: Path) -> list[str]:
        """These come before the learner's, which may name the folder of some other CUDA."""
        flags = [f"-I{folder}/include"]
        if self.compiler == "nvcc":
            flags += [f"-I{toolkit()}/include", f"-isystem{toolkit()}/include/cccl"]
            flags += [dropped.RESTORING_MACRO, "-D_ALLOW_UNSUPPORTED_LIBCPP"]
        return flags

    def clang(self, *words: str | Path) -> list[str | Path]:
        """Make a command for zig's clang, which takes what GCC would take."""
        first = [*self._header_flags(self.folder), *_LIKE_GCC.split(), "-fdebug-compilation-dir=."]
        return [zig(), "clang", *first, *words, *self._system, f"-idirafter{SAMPLE_HEADERS}"]

    def _make(self, folder: Path, files: dict[str, str]) -> None:
        write_headers(folder / "include", files)
        for name, (home, other_name) in _ALSO_AT.items():
            if name in files:
                write_headers(folder / home, {other_name: files[name]})
        write_headers(folder / "for_device" / "__math", math_headers())
        system = _system_flags(self.target, folder)
        (folder / "flags.json").write_text(json.dumps(system), "utf-8")
        script = folder / "clang++"  # nvcc asks this what kind of compiler the host has
        flags = shlex.join([self.device_flag, *system])
        script.write_text(f'#!/bin/sh\nexec {shlex.quote(zig())} clang "$@" {flags}\n', "utf-8")
        script.chmod(0o755)
        words = ["-c", "-w", "-O1", "-fPIC", "-fno-builtin", *self._header_flags(folder), *system]
        for name in "shim.c", "cudart.cpp":
            if name in files:
                extra = ["-fno-exceptions", "-ffunction-sections"] if name.endswith("pp") else []
                done = call([zig(), "clang", *words, *extra, f"include/{name}"], folder)
                if not done.is_ok:
                    problem = "the simulator's runtime does not compile here"
                    raise for_learner(CompileError(f"{problem}:\n{done.log[:2000]}"))
