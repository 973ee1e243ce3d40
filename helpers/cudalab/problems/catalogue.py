"""The course's own problems, and a learner's from its reference."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ptxsim import Array, for_learner

from ..base.sizes import MATRIX
from . import learning
from .problem import UNNAMED, Problem, Sizes

BINS = 256
VECTOR = ("n",)


def _itself(*sizes: int) -> Sizes:
    return sizes


def _one(*sizes: int) -> list[Sizes]:
    return [sizes]


def _sum(x: Array) -> Array:
    return x.sum(dtype=np.float64, keepdims=True).astype(x.dtype)


def _scan(x: Array) -> Array:
    return x.cumsum(dtype=np.float64).astype(x.dtype)


def _histogram(x: Array) -> Array:
    return np.bincount(x, minlength=BINS).astype(x.dtype)


def _blur(picture: Array) -> Array:
    wide = np.pad(picture, 1, mode="edge")
    across = wide[:, :-2] + wide[:, 1:-1] + wide[:, 2:]
    return (across[:-2] + across[1:-1] + across[2:]) / 9


_UNIFORM = Problem(
    "histogram",
    _histogram,
    _one,
    lambda n: (BINS,),
    VECTOR,
    case="uniform",
    draw=lambda rng, shape, dtype: rng.integers(BINS, size=shape, dtype=np.int32),
    dtype=np.dtype(np.int32),
)
OWN = {
    "add": Problem("add", np.add, lambda *s: [s, s], _itself, MATRIX, is_exact=True),
    "transpose": Problem(
        "transpose", np.transpose, _one, lambda *s: s[::-1], MATRIX, is_exact=True
    ),
    "sum": Problem("sum", _sum, _one, lambda n: (1,), VECTOR),
    "histogram": _UNIFORM,
    "histogram_equal": replace(
        _UNIFORM, case="all equal", draw=lambda rng, shape, dtype: np.full(shape, 7, dtype)
    ),
    "blur": Problem("blur", _blur, _one, _itself, MATRIX),
    "matmul": Problem(
        "matmul",
        np.matmul,
        lambda nrow, inner, ncol: [(nrow, inner), (inner, ncol)],
        lambda nrow, inner, ncol: (nrow, ncol),
        ("nrow", "inner", "ncol"),
        operations=lambda nrow, inner, ncol: 2 * nrow * inner * ncol,
    ),
    "scan": Problem("scan", _scan, _one, _itself, VECTOR),
    **{problem.name: problem for problem in learning.PROBLEMS},
}


def _input_count(reference: Any) -> int:
    if isinstance(reference, np.ufunc):
        return reference.nin
    parameters = inspect.signature(reference).parameters.values()
    return max(1, sum(each.default is each.empty for each in parameters))


def find(op: Any, inputs: Callable[..., Sequence[Any]] | None) -> Problem:
    """By name, or from a reference. With no `inputs`, each input has the race's shape."""
    if isinstance(op, str) and op in OWN and inputs is None:
        return OWN[op]
    if not callable(op) or not (inputs is None or callable(inputs)):
        other = "a NumPy function of the inputs, with a function `inputs=`"
        raise for_learner(ValueError(f"a race is of {', '.join(map(repr, OWN))}, or {other}"))
    name = getattr(op, "__name__", "").replace("<lambda>", "") or UNNAMED
    return Problem(name, op, inputs or (lambda *shape: [shape] * _input_count(op)))
