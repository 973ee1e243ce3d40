"""The compilation of one file: what nvcc's route and clang's have in common."""

import json
import os
import re
import tempfile
from ast import literal_eval
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from ..cards import Card
from ..compile.text import MAX_SOURCE_BYTES
from ..runtime.unit import Unit
from .command import Command
from .kit import Kit, c_string
from .refusals import refuse_compiled
from .tools import Done, call

_LINE_MARKER = re.compile(rb'(?m)^# \d+ ("[^<\n].*") 1$')  # of a header that is not the system's
_PTX_FILE = re.compile(r'(?m)^(\s*\.file\s+\d+)\s+("[^"\n]*")(?: +("[^"\n]*"))?.*')
_HOST_FLAGS = """-c -gline-tables-only -fPIC -fno-strict-return -fstack-clash-protection
-ffp-contract=off -fno-optimize-sibling-calls"""
# These make the host's code tell include/watch.c of its loads and stores, which slows it down.
_WATCH_FLAGS = "-fsanitize=thread -fno-sanitize-thread-atomics -fno-sanitize-thread-func-entry-exit"
_SHARES_MEMORY = re.compile(
    r"__managed__|cuda(MallocManaged|MallocHost|HostAlloc|HostRegister)|universal_vector"
)


def _unquoted(literal: str | bytes) -> str:
    """Read a path that a compiler has written as a C string."""
    data = os.fsencode(literal)
    escaped = "".join(chr(byte) if byte < 128 else f"\\{byte:03o}" for byte in data)
    return os.fsdecode(literal_eval(f"b{escaped}"))


@dataclass
class Job:
    """`file` is relative to `folder`, where the compilers run. `scratch` is for this job alone."""

    kit: Kit
    command: Command
    card: Card
    architecture: int
    folder: Path
    file: str
    scratch: Path
    is_whole_program: bool
    in_place_of: Mapping[str, str] = field(default_factory=dict)  # texts for some files
    texts: dict[str, str] = field(default_factory=dict)  # the learner's files, once they are found
    has_lean_headers: bool = False  # the C++ library's include no more than they need

    def clang(self, words: Sequence[str | Path], texts: Mapping[str, str] | None = None) -> Done:
        """Run clang, which reads these texts in place of their files."""
        overlay = []
        if given := {**self.in_place_of, **(texts or {})}:
            overlay = [f"-ivfsoverlay{self._overlay(given)}"]
        return call(self.kit.clang(*overlay, *words), self.folder)

    def _overlay(self, texts: Mapping[str, str]) -> str:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        roots = []
        for number, (file, text) in enumerate(texts.items()):
            (copy := folder / str(number)).write_bytes(text.encode(errors="surrogateescape"))
            name = os.path.normpath(self.folder / file)
            roots.append({"type": "file", "name": name, "external-contents": str(copy)})
        described = {"version": 0, "use-external-names": False, "roots": roots}
        (path := folder / "overlay").write_bytes(
            os.fsencode(json.dumps(described, ensure_ascii=False))
        )
        return str(path)

    def find_texts(self, *preprocessed: bytes) -> None:
        """Read the learner's files, which the preprocessor's output names."""
        headers = (_unquoted(name) for each in preprocessed for name in _LINE_MARKER.findall(each))
        for file in dict.fromkeys(map(os.path.normpath, [self.file, *headers])):
            if not self.kit.is_library(file):
                self._read(file)

    def _read(self, file: str) -> None:
        path = self.folder / file
        if file in self.in_place_of:
            self.texts[file] = self.in_place_of[file]
        elif path.is_file() and path.stat().st_size <= MAX_SOURCE_BYTES:  # a larger one is data
            self.texts[file] = path.read_text("utf-8-sig", "surrogateescape")

    def mentions(self, pattern: str | re.Pattern[str]) -> bool:
        return any(re.search(pattern, text) for text in self.texts.values())

    def host_flags(self) -> list[str]:
        """A file that is only part of a program may be handed memory that the device uses too."""
        flags = [*_HOST_FLAGS.split(), *self.command.host]
        if not self.is_whole_program or self.mentions(_SHARES_MEMORY):
            flags += _WATCH_FLAGS.split()
        return flags

    def with_plain_paths(self, ptx: str) -> str:
        """Name each of the learner's files in some PTX as `texts` does."""
        by_path = {os.path.normpath(self.folder / file): file for file in self.texts}

        def renamed(found: re.Match[str]) -> str:
            path = os.path.join(
                self.folder, *(_unquoted(part) for part in found.groups()[1:] if part)
            )
            name = by_path.get(os.path.normpath(path), f"{path}/")  # no file has that last name
            return f"{found[1]} {c_string(name)}"

        return _PTX_FILE.sub(renamed, ptx)

    def unit(self) -> Unit:
        """Make a unit that has no device code yet."""
        return Unit(os.path.normpath(self.file), self.texts, architecture=self.architecture)

    def refuse(self, log: str) -> NoReturn:
        self.find_texts()
        for file in re.findall(r"(?m)^(.+?)(?::\d+:\d+:|\(\d+\):) (?:fatal |catas\w+ )?error", log):
            if not self.kit.is_library(file):
                self._read(os.path.normpath(file))
        refuse_compiled(self.unit(), log, self.kit.compiler, self.folder)

    def require(self, done: Done) -> str:
        return done.log if done.is_ok else self.refuse(done.log)
