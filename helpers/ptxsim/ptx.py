"""PTX text to functions, variables and instructions."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .compiler import FILE

Array = np.ndarray[Any, Any]
DType = np.dtype[Any]

TYPES: dict[str, DType] = {
    f"{kind}{bits}": np.dtype(f"{letter}{bits // 8}")
    for kind, letter in zip("subf", "iuuf", strict=True)
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("f", 8)
} | {"pred": np.dtype(bool)}

_NO_RESULT = {"st", "red", "bra", "call", "ret", "exit", "bar", "barrier"}
_VARIABLE = re.compile(
    r"\.(global|const|shared|local|param)\b.*?\.([bsuf]\d+)\b.*?\s([\w$%]+)((?:\[\d*\])*)"
    r"\s*(?:=(.*))?$",
    re.S,
)
_TOKEN = re.compile(
    r"""\s*(?: \.loc\s(?P<loc>[^\n]*)
    | \.(?:version|target|address_size|file)\b[^\n]*
    | (?P<label>[\w$]+):(?!:)
    | (?P<header>(?:\.\w+\s+)*\.(?:entry|func)\b[^{;]*)(?P<opens>[{;])
    | (?P<brace>[{}])
    | (?P<statement>[^;]*); )""",
    re.X,
)


class Address(NamedTuple):
    base: str
    offset: int


Operand = str | Address | tuple[str, ...]


@dataclass(eq=False)
class Instruction:
    op: str
    mods: tuple[str, ...]
    operands: list[Operand]
    guard: str | None
    line: int  # in the learner's source

    @property
    def name(self) -> str:
        return ".".join((self.op, *self.mods))

    @property
    def types(self) -> list[DType]:
        return [TYPES[mod] for mod in self.mods if mod in TYPES]

    @property
    def results(self) -> tuple[str, ...]:
        if not self.operands or (self.op in _NO_RESULT and "red" not in self.mods):
            return ()
        return names(self.operands[0])

    @property
    def sources(self) -> list[Operand]:
        return self.operands[1:] if self.results else self.operands


@dataclass
class Variable:
    name: str
    space: str
    dtype: DType
    size: int  # in bytes; 0 for `extern __shared__`
    initial: list[str]


@dataclass(eq=False)
class Function:
    name: str
    is_kernel: bool
    params: list[Variable]
    returns: list[Variable]
    max_threads: int
    variables: dict[str, Variable] = field(default_factory=dict)  # those private to a thread
    body: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)


def names(operand: Operand) -> tuple[str, ...]:
    """The registers, symbols and constants that an operand is made of."""
    if isinstance(operand, Address):
        return (operand.base,)
    return (operand.lstrip("!"),) if isinstance(operand, str) else operand


def literal(text: str, dtype: DType) -> Array | None:
    """A constant as a 1 x 1 array, or None if `text` is a name."""
    text = "32" if text == "WARP_SZ" else text
    if not text.lstrip("-")[:1].isdigit():
        return None
    if text[:2].lower() in ("0f", "0d"):
        size = (len(text) - 2) // 2
        value = np.array([[int(text[2:], 16)]], f"u{size}").view(f"f{size}")
        return value.astype(dtype) if dtype.kind == "f" else value.view(f"u{size}").astype(dtype)
    if "." in text:
        return np.array([[float(text)]], dtype)
    return np.array([[int(text.rstrip("U"), 0) % 2**64]], np.uint64).astype(dtype)


def _variable(text: str) -> Variable:
    found = _VARIABLE.search(text.strip())
    assert found, text
    space, kind, name, lengths, initial = found.groups()
    count = math.prod(int(n or 0) for n in re.findall(r"\[(\d*)\]", lengths))
    values = re.findall(r"[^\s,{}]+", initial or "")
    return Variable(name, space, TYPES[kind], (count or len(values)) * TYPES[kind].itemsize, values)


def _function(header: str) -> Function:
    found = re.search(r"\.(entry|func)\s*(?:\((.*?)\))?\s*([\w$]+)\s*(?:\((.*?)\))?", header, re.S)
    assert found, header
    returns, params = (
        [_variable(part) for part in (found[n] or "").split(",") if part.strip()] for n in (2, 4)
    )
    bound = re.search(r"\.maxntid\s+(\d+)", header)
    return Function(
        found[3], found[1] == "entry", params, returns, int(bound[1] if bound else 1024)
    )


def _operand(text: str) -> Operand:
    if text[0] == "[":
        base, _, offset = text[1:-1].replace(" ", "").partition("+")
        return Address(base, int(offset, 0) if re.fullmatch(r"-?\d\w*", offset) else 0)
    if text[0] in "{(" or "|" in text:
        return tuple(re.findall(r"[^\s,|{}()]+", text))
    return text


def _instruction(text: str, line: int, renamed: dict[str, str]) -> Instruction:
    if renamed:
        text = re.sub(r"(?<![.\w])[%\w$]+", lambda name: renamed.get(name[0], name[0]), text)
    words = re.findall(r"\[.*?\]|\{.*?\}|\(.*?\)|[^\s,(]+", text, re.S)
    guard = words.pop(0)[1:] if words[0][0] == "@" else None
    op, *mods = words[0].split(".")
    return Instruction(op, tuple(mods), [_operand(word) for word in words[1:]], guard, line)


def parse(ptx: str) -> tuple[dict[str, Function], dict[str, Variable]]:
    """A module's functions, and its global, constant and shared variables."""
    ours = set(re.findall(rf'\.file\s+(\d+)\s+"[^\n]*{FILE}"', ptx))
    code = re.sub(r"//[^\n]*", "", re.split(r"\n\s*\.section\b", ptx)[0])
    functions: dict[str, Function] = {}
    variables: dict[str, Variable] = {}
    function, line = Function("", False, [], [], 0), 0
    scopes: list[dict[str, str]] = [{}]  # an inner { } may reuse a register's name: rename it
    for token in _TOKEN.finditer(code.rstrip()):
        text = token["statement"] or ""
        if token["loc"]:  # the innermost place in the learner's file; else stay where we were
            places = re.findall(r"(?:^|inlined_at)\s*(\d+)\s+(\d+)", token["loc"])
            line = next((int(n) for file, n in places if file in ours and n != "0"), line)
        elif token["label"]:
            function.labels[token["label"]] = len(function.body)
        elif token["opens"] == "{":
            function, scopes = _function(token["header"]), [{}]
            functions[function.name] = function
        elif token["brace"]:
            scopes = [*scopes, dict(scopes[-1])] if token["brace"] == "{" else scopes[:-1]
        elif text.startswith(".reg") and len(scopes) > 1:
            declared = re.findall(r"[\s,]([%\w$]+)", text)
            scopes[-1].update({name: f"{name}${len(scopes)}" for name in declared})
        elif text and text[0] != ".":
            function.body.append(_instruction(text, line, scopes[-1]))
        elif text and not text.startswith(".callprototype") and _VARIABLE.search(text):
            new = _variable(text)
            scope = function.variables if new.space in ("local", "param") else variables
            if new.size >= scope.get(new.name, new).size:  # calls reuse their parameters' names
                scope[new.name] = new
    return functions, variables
