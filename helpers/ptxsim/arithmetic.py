"""The table of instructions that only compute: arrays in, an array out."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from . import floats
from .ptx import TYPES, Array, DType, Instruction

Operation = Callable[..., Array]
U32, U64, PRED = TYPES["u32"], TYPES["u64"], TYPES["pred"]


def unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def _bits(x: Array) -> int:
    return 8 * x.itemsize


def _widen(x: Array) -> Array:
    return x.astype(f"{x.dtype.kind}{2 * x.itemsize}")


def _high_half(a: Array, b: Array) -> Array:
    if a.itemsize < 8:
        return np.asarray((_widen(a) * _widen(b)) >> _bits(a)).astype(a.dtype)
    return np.asarray((a.astype(object) * b.astype(object)) >> 64).astype(a.dtype)


def _shift(direction: Operation, a: Array, n: Array) -> Array:
    """Shifting by the width or more empties the value, in NumPy as on a GPU."""
    return direction(a, np.minimum(n, _bits(a)).astype(a.dtype))


def _funnel(mods: tuple[str, ...], low: Array, high: Array, n: Array) -> Array:
    both, n = _widen(high) << 32 | low, np.minimum(n, 32) if "clamp" in mods else n & 31
    return np.asarray(both << n >> 32 if "l" in mods else both >> n).astype(U32)


def _ones(n: Array, dtype: DType) -> Array:
    return ~_shift(np.left_shift, ~np.zeros((1, 1), dtype), n)


def _extract(a: Array, start: Array, length: Array) -> Array:
    field, keep = _shift(np.right_shift, a, start & 255), _ones(length & 255, a.dtype)
    sign = keep ^ (unsigned(keep) >> 1).view(a.dtype)
    negative = (field & sign != 0) & (a.dtype.kind == "i")
    return np.where(negative, field | ~keep, field & keep)


def _insert(field: Array, into: Array, start: Array, length: Array) -> Array:
    where = _shift(np.left_shift, _ones(length & 255, into.dtype), start & 255)
    return np.asarray(into & ~where | _shift(np.left_shift, field, start & 255) & where)


def _length(a: Array) -> Array:
    """How many bits the value needs."""
    for step in (1, 2, 4, 8, 16, 32):
        a = a | a >> step
    return np.asarray(np.bitwise_count(a), U32)


def _top_bit(mods: tuple[str, ...], a: Array) -> Array:
    length = _length(unsigned(np.where(a < 0, ~a, a)))
    return np.where((length > 0) & ("shiftamt" in mods), _bits(a) - length, length - 1)


def _permute(a: Array, b: Array, selector: Array) -> Array:
    both, result = _widen(b) << 32 | a, np.zeros((1, 1), U64)
    for at in range(4):
        choice = selector >> 4 * at
        byte = both >> 8 * (choice & 7) & 255
        result = result | np.where(choice & 8, (byte >> 7) * 255, byte) << 8 * at
    return result.astype(U32)


def _reverse(a: Array) -> Array:
    return np.asarray(sum((a >> at & 1) << (_bits(a) - 1 - at) for at in range(_bits(a))))


def _min_max(pick: Operation, zeros: Operation, a: Array, b: Array) -> Array:
    """NaN loses to a number, and -0 is less than +0."""
    value = np.where(np.isnan(a), b, np.where(np.isnan(b), a, pick(a, b)))
    return np.where(a == b, zeros(unsigned(a), unsigned(b)).view(a.dtype), value)


def _quotient(a: Array, b: Array) -> Array:
    return np.asarray((a if a.dtype.kind == "u" else a - np.fmod(a, b)) // b)  # toward zero


def _gamma(x: float) -> float:
    try:
        return math.gamma(x)
    except (ValueError, OverflowError):
        return math.nan if x < 0 else math.inf


def _select(a: Array, b: Array, p: Array) -> Array:
    return np.where(p, a, b)


ANY: dict[str, Operation] = {
    "mov": lambda a: a,
    "cvta": lambda a: a,  # an address means the same in every space
    "add": np.add,
    "sub": np.subtract,
    "neg": np.negative,
    "abs": np.abs,
    "selp": _select,
}
INTEGER: dict[str, Operation] = ANY | {
    "mul.lo": np.multiply,
    "mul.hi": _high_half,
    "mul.wide": lambda a, b: _widen(a) * _widen(b),
    "mul24.lo": lambda a, b: (a << 8 >> 8) * (b << 8 >> 8),
    "mad.lo": lambda a, b, c: a * b + c,
    "mad.hi": lambda a, b, c: _high_half(a, b) + c,
    "mad.wide": lambda a, b, c: _widen(a) * _widen(b) + c,
    "div": _quotient,
    "rem": np.fmod,
    "min": np.minimum,
    "max": np.maximum,
    "sad": lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "not": np.invert,
    "shl": partial(_shift, np.left_shift),
    "shr": partial(_shift, np.right_shift),
    "bfe": _extract,
    "bfi": _insert,
    "popc": lambda a: np.bitwise_count(a).astype(U32),
    "clz": lambda a: _bits(a) - _length(a),
    "brev": _reverse,
    "prmt": _permute,
}
FLOAT: dict[str, Operation] = ANY | {
    "mul": np.multiply,
    "div": np.divide,
    "fma": floats.fma,
    "mad": floats.fma,
    "min": partial(_min_max, np.minimum, np.bitwise_or),
    "max": partial(_min_max, np.maximum, np.bitwise_and),
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
    "copysign": lambda sign, a: np.copysign(a, sign),
}
# Rounding toward zero, down or up: each as a fused multiply-add, or else through a double.
DIRECTED: dict[str, Operation] = {
    "add": lambda a, b, mode: floats.fma(a, np.ones_like(a), b, mode),
    "sub": lambda a, b, mode: floats.fma(a, np.ones_like(a), -b, mode),
    "mul": lambda a, b, mode: floats.fma(a, b, -np.zeros_like(a), mode),
    "fma": floats.fma,
}
# `sim.NAME` from include/clang_math.h, where NumPy has no function of that name.
LIBRARY: dict[str, Operation] = {
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "lgamma": np.vectorize(lambda x: math.inf if x <= 0 and x % 1 == 0 else math.lgamma(x)),
    "tgamma": np.vectorize(_gamma),
    "round": lambda a: np.where(abs(a - np.trunc(a)) == 0.5, a + np.copysign(0.5, a), np.rint(a)),
}
COMPARE: dict[str, Operation] = {
    "eq": np.equal,
    "ne": lambda a, b: (a < b) | (a > b) if a.dtype.kind == "f" else a != b,
    "num": lambda a, b: ~(np.isnan(a) | np.isnan(b)),
    "nan": lambda a, b: np.isnan(a) | np.isnan(b),
    **dict.fromkeys(("lt", "lo"), np.less),
    **dict.fromkeys(("le", "ls"), np.less_equal),
    **dict.fromkeys(("gt", "hi"), np.greater),
    **dict.fromkeys(("ge", "hs"), np.greater_equal),
}
CLASSIFY: dict[str, Operation] = {
    "finite": np.isfinite,
    "infinite": np.isinf,
    "notanumber": np.isnan,
}
# The positions of operands that are counts or predicates, whatever the instruction's type.
OTHER_TYPES = {"shl": {1: U32}, "shr": {1: U32}, "bfe": {1: U32, 2: U32}, "bfi": {2: U32, 3: U32}}
OTHER_TYPES |= {"selp": {2: PRED}, "setp": {2: PRED}}


def _compare(mods: tuple[str, ...]) -> Operation:
    if mods[0] in COMPARE:
        test = COMPARE[mods[0]]
    else:  # ltu and its kin are also true of NaN
        ordered = COMPARE[mods[0][:-1]]
        test = lambda a, b: ordered(a, b) | COMPARE["nan"](a, b)  # noqa: E731
    if mods[1] in ("and", "or", "xor"):
        return lambda a, b, p: INTEGER[mods[1]](test(a, b), p)
    return test


def _convert(to: DType, mods: tuple[str, ...], mode: str | None, x: Array) -> Array:
    if mods[0] in floats.TO_WHOLE:
        x = floats.TO_WHOLE[mods[0]](x)
    if to.kind == "f":
        return floats.rounded(x.astype(np.float64), 0, to, mode) if mode else x.astype(to)
    if x.dtype.kind == "f":
        return floats.to_integer(x, to)
    return (np.clip(x, np.iinfo(to).min, np.iinfo(to).max) if "sat" in mods else x).astype(to)


def _through_double(function: Operation, mode: str | None, *values: Array) -> Array:
    near, dtype = function(*(value.astype(np.float64) for value in values)), values[0].dtype
    return floats.rounded(near, 0, dtype, mode) if mode else near.astype(dtype)


def _choose(op: str, mods: tuple[str, ...], types: list[DType]) -> Operation:
    mode = next((mod for mod in mods if mod in ("rz", "rm", "rp")), None)
    if op == "cvt":
        return partial(_convert, types[-2], mods, mode)
    if op == "setp":
        return _compare(mods)
    if op == "testp":
        return CLASSIFY[mods[0]]
    if op in ("shf", "bfind"):
        return partial(_funnel if op == "shf" else _top_bit, mods)
    if op == "sim":
        return partial(_through_double, LIBRARY.get(mods[0]) or getattr(np, mods[0]), None)
    if types[-1].kind != "f":
        return INTEGER[".".join((op, *mods[:-1])) if op not in ANY or "sat" in mods else op]
    if mode and op in DIRECTED:
        return partial(DIRECTED[op], mode=mode)
    return partial(_through_double, FLOAT[op], mode) if mode else FLOAT[op]


def decode(instruction: Instruction) -> tuple[Operation, list[DType]]:
    """What an instruction computes, and its operands' types. LookupError if it is unknown."""
    op, mods, types = instruction.op, instruction.mods, instruction.types
    operand_types = [
        OTHER_TYPES.get(op, {}).get(at, types[-1]) for at in range(len(instruction.sources))
    ]
    if op == "mad" and "wide" in mods:
        operand_types[2] = np.dtype(f"{types[-1].kind}{2 * types[-1].itemsize}")
    exact = _choose(op, mods, types)
    flushed: Operation = exact
    if "ftz" in mods:
        flushed = lambda *values: floats.flush(exact(*map(floats.flush, values)))  # noqa: E731
    if "sat" in mods and types[0].kind == "f":
        return lambda *values: np.nan_to_num(flushed(*values)).clip(0, 1) + 0, operand_types
    return flushed, operand_types
