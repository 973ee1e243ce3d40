"""Why a program does not build. What the simulator lacks is refused by name."""

import glob
import os
import re
import shlex
from pathlib import Path
from typing import NoReturn

from ..compile.compilers import SOURCE_FILE
from ..compile.explaining import explain
from ..compile.text import at_line, refuse_misfits, vet
from ..errors import CompileError, for_learner
from ..runtime.unit import Unit
from ..wording import quote

# As clang writes one, or as nvcc does.
_ERROR = re.compile(
    r"(?m)^(.+?)(?::(?=\d+:\d+:)|\()(\d+)(?::\d+|\)): (?:fatal |catastrophic )?error[^:\n]*: (.*)"
)
_ONLY_WITH_NVCC = {
    "thrust/": "Thrust",
    "cub/": "CUB",
    "cooperative_groups": "cooperative groups",
    "cuda/": "libcu++",
}
_LIBRARIES = {
    r"cublas(Lt|Xt|\.h)": "this part of cuBLAS",
    "cufft": "cuFFT",
    "cusparse": "cuSPARSE",
    "cusolver": "cuSOLVER",
    "cudnn": "cuDNN",
    "nccl": "NCCL",
    "npp": "NPP",
    "cutlass/|cute/": "CUTLASS",
    "nvtx|nvToolsExt": "this part of NVTX",
    r"(\w+/)?mpi\.h": "MPI",
    "GL/|GLFW/|cuda_gl": "OpenGL",
}
_FOREIGN = {
    r"(?i)(conio|windows|tchar|direct|intrin)\.h": (
        "Only Windows has it, so take it out, with the calls that need it."
    ),
    "hip/": "It is part of AMD's HIP, and not of CUDA.",
}
_FAMILIES = {
    r"(cuda\w*)?([Tt]ex(ture|\dD)|[Ss]urf(ace|\dD))|cuda\w*(Array|Channel|Resource|ReadMode)": (
        "textures, surfaces and their arrays"
    ),
    r"cuda\w*(Graph(?!ics)|Capture)": "this call for graphs",
    r"cuda\w*(Peer|Ipc)": "a second device or process",
    r"cublas|CUBLAS": "this part of cuBLAS",
    r"curand(Create|Gener|Set|Status)|CURAND": "cuRAND's calls for the host",
    r"cu[A-Z]": "the driver's API",
    r"omp_": "OpenMP",
    r"gl(ut|fw|ew)?[A-Z]": "OpenGL",
}
_CUDAS_NAME = (
    r"(cuda[A-Z]\w*|cu[A-Z]\w*|CU\w+|cublas\w+|curand\w*|texture|(?:tex|surf)\dD\w*"
    r"|omp_\w+|gl(?:ut|fw|ew)?[A-Z]\w*)"
)
_UNDECLARED = re.compile(
    rf"(?:undeclared identifier|type name|template named|member named) '{_CUDAS_NAME}'"
    rf'|identifier "{_CUDAS_NAME}" is undefined$|^(texture) is not a template'
)
_FROM_A_KERNEL = re.compile(
    r"kernel launch from __device__"
    r"|__global__ function .* in __(global|device)__|from __(global|device)__.*__global__"
)
# CUDA 12 dropped these two, so a GPU would not help.
_TEXTURE_REFERENCE = r"texture|cuda(Bind|Unbind)(Texture|Surface)\w*"
_WAIT_IN_A_KERNEL = re.compile(r"__host__ function.{1,2}cudaDeviceSynchronize\b")
_OLD_DIALECT = re.compile(r"requires at least C\+\+ ?17")
_FUNCTOR_NOT_CONST = re.compile(r'type qualifiers .* member function "(.+::operator\(\))"')
_NEEDS_GPU = "The simulator does not have {}; it needs an NVIDIA GPU."


def _lacking(name: str) -> str:
    if re.fullmatch(_TEXTURE_REFERENCE, name):
        return (
            f"CUDA 12 dropped texture and surface references ({name}). Read a plain array, or use "
            "a texture object, which needs an NVIDIA GPU."
        )
    for sign, family in _FAMILIES.items():
        if re.match(sign, name):
            return _NEEDS_GPU.format(f"{family} ({name})")
    return f"The simulator has no {name}. Check its spelling; if CUDA has it, it needs a GPU."


def _home_of(header: str, folder: Path) -> str | None:
    """Find the one folder below, above or beside this one that has a header."""
    near = (each for place in ("*", "..", "../*") for each in glob.glob(place, root_dir=folder))
    homes = [each for each in near if os.path.isfile(folder / each / header)]
    return Path(homes[0]).as_posix() if len(homes) == 1 else None


def _missing(header: str, compiler: str, folder: Path) -> str:
    if home := _home_of(header, folder):
        option = shlex.quote(f"-I{home}")
        return f"There is no file {header} here, but {home} has one: use `cudalab nvcc {option}`."
    for sign, library in _ONLY_WITH_NVCC.items():
        if re.match(sign, header):
            if compiler == "nvcc":
                return f"There is no file {header}, here or in CUDA 13's {library}. Check its name."
            return f"There is no {header}. With no GPU, {library} needs nvcc, on Linux or WSL."
    for sign, library in _LIBRARIES.items():
        if re.match(sign, header):
            return _NEEDS_GPU.format(library)
    for sign, origin in _FOREIGN.items():
        if re.match(sign, header):
            return f"There is no file {header}. {origin}"
    origin = "It comes with NVIDIA's samples. " if header.startswith("helper_") else ""
    mend = "Put it beside the program, or build with `cudalab nvcc -I FOLDER`."
    return f"There is no file {header}. {origin}{mend}"


def _cause(error: str, compiler: str, folder: Path) -> str | None:
    if missing := re.match(r"'(.*)' file not found", error):
        return _missing(missing[1], compiler, folder)
    if name := _UNDECLARED.search(error):
        return _lacking(name[name.lastindex or 0])
    if _WAIT_IN_A_KERNEL.search(error):
        return (
            "Since CUDA 12, a kernel cannot call cudaDeviceSynchronize. To wait for its block, use "
            "__syncthreads(). Work that needs a child's results goes in a kernel of its own, "
            "launched in cudaStreamTailLaunch."
        )
    if _OLD_DIALECT.search(error):
        return "CUDA 13's Thrust, CUB, libcu++ and cooperative groups need -std=c++17 or later."
    if functor := _FUNCTOR_NOT_CONST.search(error):
        return f"{functor[1]} is called on a const object. Write `const` after its parameters."
    if compiler == "clang" and _FROM_A_KERNEL.search(error):
        return "With no GPU, a launch from inside a kernel needs nvcc, on Linux or WSL."
    if "kernel launch from __device__" in error:
        return "A launch from inside a kernel needs `cudalab nvcc -rdc=true`."
    return None


def refuse_compiled(unit: Unit, log: str, compiler: str, folder: Path) -> NoReturn:
    """The file that has the first error is the one explained, if it is the learner's.

    `compiler` is nvcc or clang, and it ran in `folder`.
    """
    errors = _ERROR.findall(log)
    file, line, error = errors[0] if errors else (unit.file, 0, "")
    text = unit.text_of(file)
    cause = _cause(error, compiler, folder)
    if text is None or not errors:
        raise for_learner(CompileError(cause or log.strip()[:4000]))
    if cause:
        message = f"{at_line(text, int(line))}: {cause}{quote(text, int(line))}"
    else:
        vet(text)
        refuse_misfits(text, is_program=True)
        same = (f"{SOURCE_FILE}:{n}:1: error: {what}" for where, n, what in errors if where == file)
        message = explain(text, "\n".join(same))
    raise for_learner(CompileError(message))


def unlinked(log: str) -> str:
    names = list(dict.fromkeys(re.findall(r"undefined symbol: (.*)", log)))
    if not names:
        return f"The program did not link:\n{log.strip()[:1000]}"
    if lacking := [name for name in names if re.fullmatch(f"_?{_CUDAS_NAME}", name)]:
        place = re.search(rf"symbol: {lacking[0]}\n.*referenced by (\S+?):(\d+)", log)
        start = f"{place[1]}, line {place[2]}: " if place else ""
        return start + _lacking(lacking[0].removeprefix("_"))
    mend = "To build a program from several files, name them all after `cudalab nvcc`."
    if {"main", "_main"} & set(names):
        return f"The program has no main(). {mend} Kernels alone are for PyCUDA's SourceModule."
    if any(re.search(r"\bstd::(?!__1)", name) for name in names):
        mend = 'One file seems to come from g++. Build each with nvcc: make CXX="cudalab nvcc".'
    return f"Declared, but defined nowhere: {', '.join(names[:5])}. {mend}"
