"""A compiled source: its variables in memory, and its kernels with their C signatures."""

import difflib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import debuginfo, flow, memory, ptx, runtime
from .compiler import compile_ptx
from .debuginfo import UNKNOWN, CType
from .errors import CompileError, LogicError, plain
from .execute import Code, callee_name, unsupported
from .memory import Region

MAX_SHARED_BYTES = 49_152


@dataclass(frozen=True)
class Parameter:
    name: str
    ctype: CType
    symbol: str
    size: int
    read_only: bool  # of a pointer: the kernel never writes through it

    def __str__(self) -> str:
        return f"{self.ctype.text} {self.name}"


@dataclass(eq=False)
class Kernel:
    module: "Module"
    code: Code
    parameters: list[Parameter]
    functions: list[ptx.Function]  # itself, and all that it may call
    shared: list[ptx.Variable]

    @property
    def name(self) -> str:
        return self.code.function.name

    @property
    def source(self) -> str:
        return self.module.source

    @property
    def shared_bytes(self) -> int:
        return sum(variable.size for variable in self.shared)

    @property
    def local_bytes(self) -> int:
        return sum(each.size for function in self.functions for each in function.variables.values())

    def uses(self, word: str) -> bool:
        """Whether some instruction has this opcode or modifier."""
        return any(word in (i.op, *i.mods) for function in self.functions for i in function.body)

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters))})"


@functools.lru_cache(maxsize=64)
def _read(
    code: str, debug: str
) -> tuple[dict[str, ptx.Function], dict[str, ptx.Variable], debuginfo.DebugInfo]:
    return *ptx.parse(code), debuginfo.read(debug)


class Module:
    def __init__(self, source: str, options: Sequence[str] = (), extern_c: bool = True) -> None:
        self.functions, self.variables, self.info = _read(*compile_ptx(source, options, extern_c))
        self.source = source
        self._code: dict[str, Code] = {}
        self.regions = {
            name: memory.place(self.region(variable, variable.size))
            for name, variable in self.variables.items()
            if variable.space != "shared"
        }
        for name, region in self.regions.items():
            cells = region.cells(self.variables[name].dtype)
            for at, text in enumerate(self.variables[name].initial):
                cells[at] = self._constant(text, cells.dtype)

    def _constant(self, text: str, dtype: ptx.DType) -> ptx.Array:
        """A number, an address such as `generic(table)+8`, or one byte of an address."""
        if found := re.fullmatch(r"(0x\w+)\((.*)\)", text):
            mask = int(found[1], 16)
            return (self._constant(found[2], np.dtype(np.uint64)) & mask) >> (mask.bit_length() - 8)
        if (number := ptx.literal(text, dtype)) is not None:
            return number[0]
        symbol, _, offset = re.sub(r"generic\((.*?)\)", r"\1", text).partition("+")
        base = self.regions[symbol].base if symbol in self.regions else 0
        return np.array([base + int(offset or 0)], np.uint64)

    def region(self, variable: ptx.Variable, size: int, copies: int = 1) -> Region:
        """Memory for a variable, under its C name."""
        region = memory.fresh(variable.space, size, copies)
        name = re.sub(r"_ZZ.*E\d+(?=[A-Za-z_])", "", variable.name)
        region.name, region.ctype = self.info.variables.get(variable.name, (name, UNKNOWN))
        if region.ctype.pointer and size == 8:
            region.ctype = CType(region.ctype.text, 8)
        return region

    def code(self, name: str) -> Code:
        if name not in self._code:
            self._code[name] = Code(self.functions[name], self.source, self.code)
        return self._code[name]

    def _reachable(self, kernel: ptx.Function) -> list[ptx.Function]:
        found = [kernel]
        for function in found:
            for call in (each for each in function.body if each.op == "call"):
                if (name := callee_name(call)) in runtime.FUNCTIONS:
                    continue
                if name not in self.functions:
                    what = "calls through a pointer" if name[0] == "%" else f"the function `{name}`"
                    raise unsupported(what, self.source, call.line)
                if self.functions[name] not in found:
                    found.append(self.functions[name])
        return found

    def _missing(self, name: str) -> LogicError:
        kernels = [each.name for each in self.functions.values() if each.is_kernel]
        message = f"named symbol not found: no __global__ function is called {name!r}."
        if any(each.startswith("_Z") and str(name) in each for each in kernels):
            message += ' With no_extern_c=True, write extern "C" before the kernel.'
        else:
            close = difflib.get_close_matches(str(name), kernels, n=8, cutoff=0)
            message += f" The source has: {', '.join(close) or 'none'}."
        return plain(LogicError(message))

    def kernel(self, name: str) -> Kernel:
        function = self.functions.get(name)
        if function is None or not function.is_kernel:
            raise self._missing(name)
        functions = self._reachable(function)
        used = set().union(*(self.code(each.name).used for each in functions))
        shared = [v for v in self.variables.values() if v.space == "shared" and v.name in used]
        declared = self.info.parameters.get(name, [])
        if len(declared) != len(function.params):  # no debug entry: only the sizes are known
            declared = [("", CType(f"{each.size}-byte value")) for each in function.params]
        written = flow.may_write_through(function)
        parameters = [
            Parameter(
                called or f"#{at}",
                ctype,
                variable.name,
                variable.size,
                variable.name not in written,
            )
            for at, (variable, (called, ctype)) in enumerate(
                zip(function.params, declared, strict=True)
            )
        ]
        kernel = Kernel(self, self.code(name), parameters, functions, shared)
        if kernel.shared_bytes > MAX_SHARED_BYTES:
            sizes = f"{kernel.shared_bytes:,} bytes, and a block can have {MAX_SHARED_BYTES:,}"
            raise plain(CompileError(f"{name} uses too much shared memory: {sizes}."))
        return kernel
