"""<iostream> takes seconds to parse, and a program needs it three times. So keep it parsed."""

import hashlib
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..compile.compilers import Output, call_zig, installed, write_headers
from ..compile.text import code_only

# Only where nothing before it, such as a #define, could change what it means.
_AT_THE_TOP = re.compile(
    r"""(\s*\#\s*include\s*(<[\w./]+>|"(cuda|device)_\w+\.h"))*? \s*\#\s*include\s*<iostream>""",
    re.X,
)


def begins_with_iostream(source: str) -> bool:
    return bool(_AT_THE_TOP.match(code_only(source, keep_strings=True)))


class Precompiled:
    """Our headers and <iostream>, in `cache`. Several processes may use it at once."""

    def __init__(self, cache: Path, headers: Mapping[str, str], flags: Sequence[str]) -> None:
        key = hashlib.sha256(repr((headers, flags, installed("clang"))).encode()).hexdigest()
        self._folder = cache / key[:16]
        self._headers = {**headers, "parsed.cu": "#include <cuda_runtime.h>\n#include <iostream>\n"}
        # In debug information, our headers keep the relative names that mark them as ours.
        self._flags = [f"-I{self._folder}/include", f"-ffile-prefix-map={self._folder}/=", *flags]

    def _make(self, parsed: Path, flags: Sequence[str]) -> None:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder.parent) as name:
            new = Path(name, "new")
            write_headers(new / "include", self._headers)
            with suppress(OSError):  # they are there already
                new.rename(self._folder)
            words = [*flags, *self._flags, "-Xclang", "-emit-pch", "-o", "made"]
            call_zig(["clang", *words, f"{self._folder}/include/parsed.cu"], Path(name))
            Path(name, "made").replace(parsed)

    def compile(self, flags: Sequence[str], rest: Sequence[str], folder: Path) -> Output | None:
        """None if it fails, for whatever cause: a plain compilation will tell that better."""
        parsed = self._folder / f"{hashlib.sha256(repr(flags).encode()).hexdigest()[:16]}.pch"
        with suppress(OSError):
            if not parsed.exists():
                self._make(parsed, flags)
            words = [*flags, *self._flags, "-include-pch", str(parsed), *rest]
            if (output := call_zig(["clang", *words], folder)).ptx is not None:
                return output
            if re.search("precompiled|PCH|AST file", output.log):  # as the system's headers changed
                parsed.unlink()
        return None
