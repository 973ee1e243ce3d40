"""CUDA C to PTX, with NVRTC or with the clang in the `ziglang` wheel. Neither needs a GPU."""

import functools
import importlib.metadata
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .errors import CompileError, plain, quote
from .source import refuse_host_code, vet

FILE = "kernel.cu"
PACKAGES = {"nvrtc": "nvidia-cuda-nvrtc", "clang": "ziglang"}
CLANG_SECONDS = 60
_STATIC_SHARED = re.compile(
    r"(extern[\w\s]+__shared__|__shared__\s+extern)|(?:static\s+)?__shared__"
)
_INCLUDE = Path(__file__).parent / "include"
# Headers that beginners include. What a kernel uses of them is built in, or in prelude.h.
_EMPTY = """stdio.h stdlib.h stddef.h string.h math.h float.h limits.h assert.h cstdio cstdlib
cstddef cstring cmath cfloat climits cassert cuda.h cuda_runtime.h cuda_runtime_api.h
stdbool.h device_launch_parameters.h device_functions.h math_constants.h vector_types.h"""
_CLANG_FLAGS = """-x cuda --cuda-device-only --cuda-gpu-arch=sm_75 --cuda-feature=+ptx78
--cuda-path=missing -nocudainc -nocudalib -nostdinc -std=c++17 -w -I. -S -o kernel.ptx
-Wno-c++11-narrowing -Wno-register -fno-jump-tables -include clang.h -include clang_math.h"""

# Plain words for the compilers' own, by a pattern in the message or in the line that it quotes.
_HINTS = {
    "open source file|file not found": "The simulator has only the basic C headers.",
    "undeclared identifier '__": "The simulator's clang has only CUDA's common functions.",
    "linkage": 'Templates need no_extern_c=True, and extern "C" before each kernel.',
    r'(function|to) ["\']atomic': "An atomic takes an address: atomicAdd(&out[0], value).",
    r"deleted function|more than one instance|is ambiguous": (
        "Math functions take floats or doubles, unmixed: write 0.0f, or (float)i."
    ),
    r"[\w\])] ?(\*\*|\^) ?\d": "C has no power operator: write x * x, or powf(x, 2).",
    "pointer-to-object|subscripted value": "A pointer takes one index: in[row * ncol + col].",
    "must have arithmetic|invalid operands": "C has no arithmetic on whole arrays: use in[i].",
}


def installed(name: str) -> str | None:
    """The version of a compiler, if it is there."""
    try:
        return importlib.metadata.version(PACKAGES[name])
    except importlib.metadata.PackageNotFoundError:
        return None


def choose() -> str:
    asked = os.environ.get("CUDALAB_COMPILER", "")
    if asked and asked not in PACKAGES:
        raise plain(ValueError(f"CUDALAB_COMPILER is {asked!r}; it must be nvrtc or clang"))
    for name in [asked] if asked else PACKAGES:
        if installed(name):
            return name
    package = PACKAGES[asked or ("clang" if sys.platform == "darwin" else "nvrtc")]
    mend = f"This is not your kernel's fault. Run: python -m pip install {package}"
    raise plain(OSError(f"the simulator's compiler is not installed. {mend}"))


@functools.cache
def _headers() -> dict[str, str]:
    headers = {path.name: path.read_text(encoding="utf-8") for path in _INCLUDE.glob("*.h")}
    return dict.fromkeys(_EMPTY.split(), "\n") | headers | {"cstdint": headers["stdint.h"]}


def _nvrtc(text: bytes, options: Sequence[str], debug: bool) -> tuple[str | None, str]:
    from cuda.bindings import nvrtc

    names, bodies = ([s.encode() for s in part] for part in zip(*_headers().items(), strict=True))
    _, program = nvrtc.nvrtcCreateProgram(text, FILE.encode(), len(names), bodies, names)

    def fetch(what: str) -> str:
        buffer = bytearray(getattr(nvrtc, f"nvrtcGet{what}Size")(program)[1])
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return buffer.decode(errors="replace").rstrip("\0")

    try:
        flags = ["-arch=compute_75", "-G" if debug else "-lineinfo", "-w", *options]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), [f.encode() for f in flags])
        return (None if int(status) else fetch("PTX")), fetch("ProgramLog")
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _clang(text: bytes, options: Sequence[str], debug: bool) -> tuple[str | None, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for header, body in _headers().items():
            (folder / header).write_text(body, encoding="utf-8")
        (folder / FILE).write_bytes(text)
        flags = _CLANG_FLAGS.split()
        flags += ["-O0", "-g"] if debug else ["-O2", "-gline-tables-only"]
        command = [sys.executable, "-m", "ziglang", "clang", *flags, *options, FILE]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=CLANG_SECONDS)
        except subprocess.TimeoutExpired:
            return None, f"clang did not finish in {CLANG_SECONDS} seconds"
        ptx = None if done.returncode else (folder / "kernel.ptx").read_text("utf-8", "replace")
        return ptx, done.stderr.decode(errors="replace")


def _meaningful(options: Sequence[str]) -> tuple[str, ...]:
    """Of nvcc's options, those that change what the source means: -D, -U and -I."""
    if isinstance(options, str):
        raise plain(TypeError(f"options must be a list of strings, such as [{options!r}]"))
    kept, words = [], iter(options)
    for word in words:
        if word[:2] in ("-D", "-U", "-I"):
            value = word[2:].strip() or next(words, "")
            kept.append(word[:2] + (os.path.abspath(value) if word[1] == "I" else value))
    return tuple(kept)


def _explain(source: str, log: str) -> str:
    found = re.findall(rf"{FILE}[(:](\d+)[\d:)]* (?:fatal |catastrophic )?error[^:\n]*: (.*)", log)
    last = source.rstrip().count("\n") + 1  # a missing brace is noticed after the last line
    errors: dict[int, str] = {}  # the first on each line
    for line, text in found:
        errors.setdefault(min(int(line), last), text.strip())
    shown = [f"line {line}: {errors[line]}{quote(source, line)}" for line in sorted(errors)[:3]]
    message = "\n".join(shown) or log.strip()[:1000]
    hints = [hint for sign, hint in _HINTS.items() if re.search(sign, message)]
    return "\n".join([message, *hints])


@functools.lru_cache(maxsize=128)
def _compile(name: str, source: str, options: tuple[str, ...], wrap: bool) -> tuple[str, str]:
    def run(source: str, debug: bool) -> tuple[str | None, str]:
        opening, closing = ('extern "C" {', "}") if wrap else ("", "")
        text = f'#include "prelude.h"\n{opening}\n#line 1\n{source}\n{closing}\n'
        return {"nvrtc": _nvrtc, "clang": _clang}[name](
            text.encode(errors="replace"), options, debug
        )

    ptx, log = run(source, debug=False)
    if ptx is None:
        refuse_host_code(source)
        raise plain(CompileError(_explain(source, log)))
    # NVRTC describes no __shared__ array inside a function, but it does describe local ones.
    as_local = _STATIC_SHARED.sub(lambda found: found[1] or "", source)
    return ptx, run(as_local, debug=True)[0] or run(source, debug=True)[0] or ""


def compile_ptx(source: str, options: Sequence[str], extern_c: bool) -> tuple[str, str]:
    """The optimised PTX that runs, and a debug build that tells C's names and types."""
    vet(source)
    kept = _meaningful(options)
    on_disk = any(option.startswith("-I") for option in kept)  # such headers may have changed
    return (_compile.__wrapped__ if on_disk else _compile)(choose(), source, kept, extern_c)
