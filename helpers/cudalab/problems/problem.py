"""A problem at any size, and the awkward small sizes at which an entrant is checked."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ptxsim import Array, DType, for_learner

from .pieces import fill, on_all_cores, pieces

Sizes = tuple[int, ...]
UNNAMED = "your problem"
RAGGED = (35, 70, 53), (67, 33, 45)  # wide and tall, and multiples of nothing
CHECKED_ELEMENTS, COUNTED_ELEMENTS = 6_000, 20_000  # in the largest input
LONGEST_VECTOR = 19 * 1024  # more than one tile, even of a scan whose threads take dozens each


def _widened(array: Array) -> Array:
    return array.astype(np.promote_types(array.dtype, np.float32), copy=False)


@dataclass(frozen=True)
class Problem:
    name: str
    reference: Callable[..., Any]
    inputs: Callable[..., Sequence[Any]]  # from the sizes: each input's shape, or the array itself
    # Known only of the course's own:
    output: Callable[..., Sizes] | None = None
    sides: tuple[str, ...] = ()  # the names of its sizes
    uses_y: bool = True  # of the grid, which limits its sides
    is_exact: bool = False  # no order of the work rounds differently
    operations: Callable[..., int] | None = None  # if they matter more than its bytes
    case: str = ""  # which values, where the time depends on them
    draw: Callable[[np.random.Generator, Sizes, DType], Array] = np.random.Generator.random
    dtype: DType | None = None  # if it takes only one
    output_dtype: DType | None = None  # if that is not the inputs'
    tolerance: float = 0  # relative; if 0, the root of the type's precision
    smaller: Callable[..., list[Sizes]] | None = None  # its `small_sizes`, if not the usual ones

    def shapes(self, sizes: Sizes) -> list[Sizes]:
        given = self.inputs(*sizes)
        if not isinstance(given, list | tuple) or not all(
            isinstance(each, tuple | np.ndarray) for each in given
        ):
            example = "such as lambda m, k, n: [(m, k), (k, n)]"
            raise for_learner(
                TypeError(f"`inputs` must give a list of shapes or arrays, {example}")
            )
        return [each if isinstance(each, tuple) else each.shape for each in given]

    def outline(self, sizes: Sizes, dtype: DType) -> tuple[Sizes, DType] | None:
        """The output's shape and type, if they can be told without the work of making it.

        Of a learner's problem they can if the inputs are random, and if in the ragged examples
        each side of the output is one of the sizes.
        """
        if self.output:
            return self.output(*sizes), self.output_dtype or dtype
        ragged = self.small_sizes(sizes)[:-1]
        if not all(isinstance(each, tuple) for each in self.inputs(*ragged[0])):
            return None
        outputs = [self.example(each, dtype)[1] for each in ragged]
        size_of = dict(zip(zip(*ragged, strict=True), sizes, strict=True))
        sides = list(zip(*(each.shape for each in outputs), strict=False))
        if not all(side in size_of for side in sides):
            return None
        return tuple(size_of[side] for side in sides), outputs[0].dtype

    def _drawn(self, rng: np.random.Generator, shape: Sizes, dtype: DType) -> Array:
        parts = pieces(shape)
        if len(parts) == 1:
            return self.draw(rng, shape, dtype)
        out = np.empty(shape, self.dtype or dtype)
        rngs = dict(zip((part.start for part in parts), rng.spawn(len(parts)), strict=True))
        return fill(out, lambda part: self.draw(rngs[part.start], out[part].shape, dtype))

    def example(self, sizes: Sizes, dtype: DType, seed: int = 0) -> tuple[list[Array], Array]:
        """Seeded random inputs, and the right output."""
        rng = np.random.default_rng(seed)
        arrays = [
            each if isinstance(each, np.ndarray) else self._drawn(rng, each, dtype)
            for each in self.inputs(*sizes)
        ]
        try:
            return arrays, np.ascontiguousarray(self.reference(*arrays))
        except ValueError as error:
            shapes = " and ".join(str(each.shape) for each in arrays)
            mend = "Say which shapes it takes, as in inputs=lambda m, k, n: [(m, k), (k, n)]."
            problem = f"{self.name} refuses inputs of shapes {shapes}. {mend} ({error})"
            raise for_learner(ValueError(problem)) from None

    def wrong_cells(self, got: Array, expected: Array) -> Array:
        """A sum of floats in another order rounds differently, so it need only be close."""
        if self.is_exact or expected.dtype.kind != "f":
            return got != expected
        tolerance = self.tolerance or math.sqrt(np.finfo(expected.dtype).eps)

        def largest(part: slice) -> float:
            return float(np.abs(expected[part]).max(initial=0, where=np.isfinite(expected[part])))

        floor = tolerance / 10 * max(on_all_cores(largest, pieces(expected.shape)))
        return fill(
            np.empty(expected.shape, bool),
            lambda part: (
                ~np.isclose(_widened(got[part]), _widened(expected[part]), tolerance, floor)
            ),
        )

    def _first_within(self, most: int, candidates: Sequence[Sizes]) -> Sizes:
        fitting = (s for s in candidates if max(map(math.prod, self.shapes(s)), default=0) <= most)
        return next(fitting, candidates[-1])

    def small_sizes(self, sizes: Sizes) -> list[Sizes]:
        """Two ragged ones, and last, one that is as ragged as `sizes` and no larger."""
        if self.smaller:
            return self.smaller(*sizes)
        found = []
        for pattern in RAGGED:
            sides = list(itertools.islice(itertools.cycle(pattern), len(sizes)))
            scaled = [tuple(times * side for side in sides) for times in (29, 1)]
            found.append(self._first_within(CHECKED_ELEMENTS, scaled))
        longest = (LONGEST_VECTOR, 1024, 128, 32) if len(sizes) == 1 else (128, 32)
        cut = [tuple(min(side, most + side % 8) for side in sizes) for most in longest]
        if self.operations:  # a product, whose longer sums would only repeat themselves
            cut = [(nrow, cut[-1][1], ncol) for nrow, _, ncol in cut]
        return [*found, self._first_within(COUNTED_ELEMENTS, cut)]
