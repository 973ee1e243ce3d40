"""Refuse CUDA C that cannot compile, where the compiler's own words would hide the cause."""

import functools
import re
import unicodedata

from .errors import CompileError, plain, quote

MAX_SOURCE_BYTES = 1_000_000
_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.S
)
_HOST_CODE = re.compile(r"<<<|\b(?:int|void)\s+main\s*\(")
_STRAY = re.compile(r"[^\w\t\n\r\f\v -~]")


def code_only(source: str) -> str:
    """The source with comments and strings blanked out, every position kept."""
    return _NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), source)


@functools.lru_cache(maxsize=64)
def early_returns(source: str, line: int) -> tuple[bool, bool]:
    """Whether the function around a line may `return`, and whether it may do other work first.

    PTX alone cannot tell threads that have returned, which is allowed, from threads that skip
    a barrier: both jump to the end, and a compiler may even merge what they do on the way.
    """
    lines, starts = code_only(source).split("\n"), "__global__|__device__"
    above, below = "\n".join(lines[:line]), "\n".join(lines[line:])
    macros = re.findall(r"#\s*define(?:\\\n|.)*", above)
    text = "\n".join([*macros, re.split(starts, above)[-1], re.split(starts, below)[0]])
    return bool(re.search(r"\breturn\b", text)), bool(re.search(r"[;}]\s*return\b", text))


def _refusal(source: str, position: int, cause: str) -> CompileError:
    line = source.count("\n", 0, position) + 1
    return plain(CompileError(f"line {line}: {cause}{quote(source, line)}"))


def vet(source: object) -> None:
    if not isinstance(source, str):
        raise plain(TypeError(f"the source must be CUDA C in a str, not {type(source).__name__}"))
    if len(source) > MAX_SOURCE_BYTES:
        limit = f"the limit is {MAX_SOURCE_BYTES:,}"
        raise plain(CompileError(f"the source has {len(source):,} characters; {limit}"))
    if re.fullmatch(r"[^\n;{]+\.cu", source):
        mend = f"pass its text: cudalab.read_kernel({source!r})"
        raise plain(CompileError(f"{source!r} is a file's name; {mend}"))
    if "\0" in source:
        cause = "the text has NUL characters, as UTF-16 does when it is read as UTF-8."
        raise plain(CompileError(f"{cause} Read the file with cudalab.read_kernel."))
    code = code_only(source)
    if stray := _STRAY.search(code):
        name = unicodedata.name(stray[0], "an undecodable character").lower()
        name = "byte-order mark" if stray[0] == "\ufeff" else name
        cause = (
            f"a stray {name} (U+{ord(stray[0]):04X}), which often comes from an editor or a web "
            "page. Retype it; cudalab.read_kernel removes the invisible ones from a file."
        )
        raise _refusal(source, stray.start(), cause)


def refuse_host_code(source: str) -> None:
    if host := _HOST_CODE.search(code_only(source)):
        cause = (
            "this is host code. With PyCUDA, Python does the work of main() and of <<<...>>> "
            "launches: keep only the __global__ and __device__ functions."
        )
        raise _refusal(source, host.start(), cause)
