"""The problems of part three: the kernels of machine learning."""

import numpy as np

from ptxsim import Array, DType

from ..base.sizes import MATRIX
from .pieces import fill, on_all_cores, pieces
from .problem import COUNTED_ELEMENTS, RAGGED, Problem, Sizes

HALF, FLOAT = np.dtype(np.float16), np.dtype(np.float32)
EPSILON = 1e-5  # under an RMS's root
WIDTH = 64  # of a head's queries, keys and values
FAR = 800  # exp overflows at this, and vanishes at its negative, even in a double
HALF_TOLERANCE = 0.01  # ten of a half's steps. One cell left out of a short row's sum is more.
LONGEST_CHECKED = 2**18  # cells of a row


def _normal(rng: np.random.Generator, shape: Sizes, dtype: DType) -> Array:
    return rng.standard_normal(shape, np.float32).astype(dtype, copy=False)


def _uniform(rng: np.random.Generator, shape: Sizes, dtype: DType) -> Array:
    return rng.random(shape, np.float32).astype(dtype)


def _scores(rng: np.random.Generator, shape: Sizes, dtype: DType) -> Array:
    """Of every three rows, one is far above 0 and one far below."""
    scores = _normal(rng, shape, dtype)
    if scores.ndim == 2:
        scores[0::3] += FAR
        scores[1::3] -= FAR
    return scores


def _softmax_of(rows: Array) -> Array:
    powers = np.exp(rows - rows.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _softmax(x: Array) -> Array:
    return fill(np.empty_like(x), lambda part: _softmax_of(x[part]))


def _rms_norm(x: Array, weight: Array) -> Array:
    def normalised(part: slice) -> Array:
        rows = x[part].astype(FLOAT)
        return rows / np.sqrt((rows * rows).mean(axis=1, keepdims=True) + EPSILON) * weight

    return fill(np.empty_like(x), normalised)


def _attention(q: Array, k: Array, v: Array) -> Array:
    out = np.empty_like(q)
    length = q.shape[1]

    def attend(heads: slice) -> None:
        queries, keys, values = (each[heads].astype(FLOAT) for each in (q, k, v))
        for rows in pieces((length, length)):
            out[heads, rows] = _softmax_of(queries[:, rows] / WIDTH**0.5 @ keys.mT) @ values

    on_all_cores(attend, pieces((len(q), length, length)))
    return out


def _few_rows(nrow: int, ncol: int) -> list[Sizes]:
    """The last are as long as the race's, since a kernel often chooses its way by their length."""
    ncol = min(ncol, LONGEST_CHECKED + ncol % 8)
    rows = min(nrow, max(3, COUNTED_ELEMENTS // ncol))
    return [*(sides[:2] for sides in RAGGED), (rows, ncol)]


def _small_products(nrow: int, inner: int, ncol: int) -> list[Sizes]:
    """The last is long enough to go round a pipeline of several tiles."""
    cuts = (nrow, 128), (inner, 192), (ncol, 128)
    return [*RAGGED, tuple(min(side, most + side % 8) for side, most in cuts)]


def _short_heads(heads: int, length: int) -> list[Sizes]:
    return [(3, 35), (2, 67), (1, min(length, 192 + length % 8))]


SOFTMAX = Problem(
    "softmax",
    _softmax,
    lambda *sides: [sides],
    lambda *sides: sides,
    MATRIX,
    uses_y=False,
    draw=_scores,
    smaller=_few_rows,
)
RMS_NORM = Problem(
    "rms_norm",
    _rms_norm,
    lambda nrow, ncol: [(nrow, ncol), (ncol,)],
    lambda *sides: sides,
    MATRIX,
    uses_y=False,
    draw=_normal,
    dtype=HALF,
    tolerance=HALF_TOLERANCE,
    smaller=_few_rows,
)
MATMUL_HALF = Problem(
    "matmul_half",
    lambda a, b: a.astype(FLOAT) @ b.astype(FLOAT),
    lambda nrow, inner, ncol: [(nrow, inner), (inner, ncol)],
    lambda nrow, inner, ncol: (nrow, ncol),
    ("nrow", "inner", "ncol"),
    operations=lambda nrow, inner, ncol: 2 * nrow * inner * ncol,
    draw=_uniform,
    dtype=HALF,
    output_dtype=FLOAT,
    smaller=_small_products,
)
ATTENTION = Problem(
    "attention",
    _attention,
    lambda heads, length: [(heads, length, WIDTH)] * 3,
    lambda heads, length: (heads, length, WIDTH),
    ("heads", "length"),
    operations=lambda heads, length: 4 * heads * length * length * WIDTH,  # of its two products
    draw=_normal,
    dtype=HALF,
    tolerance=2 * HALF_TOLERANCE,  # its scores and weights may be rounded to halves on the way
    smaller=_short_heads,
)
PROBLEMS = SOFTMAX, RMS_NORM, MATMUL_HALF, ATTENTION
