"""Refuse a size that a lesson cannot run, before anything is allocated."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, count

import numpy as np

from ptxsim import MAX_GRID, for_learner, free_bytes

from . import backend

LONGEST_SIDE = 32 * MAX_GRID[1]
MOST_ELEMENTS = 2**31 - 1
# What the hungriest lesson holds at once, for each element of its matrix.
HOST_BYTES, DEVICE_BYTES = 40, 32
HEAD_WIDTH = 64  # of attention's queries, keys and values
WAS_CUT = "The size was cut to fit the memory."
MATRIX = "nrow", "ncol"
FORMS = {
    1: "one whole number, such as 100_000_000",
    2: "a pair of rows and columns, such as 10_000, 10_000",
    3: "three sizes, such as 4096, 4096, 4096",
}


def ceil_div(n: int, size: int) -> int:
    return (n + size - 1) // size


def spell(sizes: tuple[int, ...]) -> str:
    return " x ".join(f"{size:,}" for size in sizes)


def scaled(sizes: Sequence[float], times: float) -> tuple[int, ...]:
    """Sizes of one digit and zeros, whose product is about so many times as large."""
    each = times ** (1 / len(sizes))
    return tuple(max(1, int(float(f"{side * each:.1g}"))) for side in sizes)


def shrink(
    sizes: tuple[int, ...], bytes_at: Callable[[tuple[int, ...]], int], room: int
) -> tuple[int, ...]:
    """Halve the longest side, an odd one staying odd, until the arrays fit in 80% of `room`."""
    sides = list(sizes)
    while bytes_at(tuple(sides)) > 0.8 * room and max(sides) > 3:
        longest = sides.index(max(sides))
        sides[longest] = sides[longest] // 2 | sides[longest] % 2
    return tuple(sides)


def fit(sizes: tuple[int, ...], bytes_each: int, room: int) -> tuple[int, ...]:
    """Shrink sizes that need so many bytes for each element."""
    return shrink(sizes, lambda sides: math.prod(sides) * bytes_each, room)


def require_whole(sizes: dict[str, object]) -> None:
    for name, value in sizes.items():
        if isinstance(value, bool) or not isinstance(value, int):
            hint = " Use int(...)." if isinstance(value, np.integer) else ""
            raise for_learner(
                TypeError(f"{name} must be a whole number (a Python int), not {value!r}.{hint}")
            )
        if value < 1:
            raise for_learner(ValueError(f"{name} must be at least 1, not {value}."))


def require_shape(nrow: object, ncol: object) -> tuple[int, int]:
    require_whole({"nrow": nrow, "ncol": ncol})
    assert isinstance(nrow, int) and isinstance(ncol, int)
    if nrow > 1 and max(nrow, ncol) > LONGEST_SIDE:  # a single row is launched along x
        limit = f"a grid has at most {MAX_GRID[1]:,} blocks in y, so a side can be {LONGEST_SIDE:,}"
        raise for_learner(ValueError(f"{nrow:,} x {ncol:,} is beyond the grid's limit: {limit}."))
    return nrow, ncol


def require_int_index(nrow: int, ncol: int) -> None:
    if nrow * ncol > MOST_ELEMENTS:
        limit = f"the lessons' kernels index with an int, which holds at most {MOST_ELEMENTS:,}"
        raise for_learner(ValueError(f"{nrow:,} x {ncol:,} has too many elements: {limit}."))


def require_sizes(sizes: object, names: Sequence[str] = (), uses_y: bool = True) -> tuple[int, ...]:
    """A tuple with one size for each name, or with no names, of any length.

    Unless its launch `uses_y`, the grid's short axis, a side may be of any length.
    """
    if not isinstance(sizes, tuple) or not sizes or (names and len(sizes) != len(names)):
        form = f"({', '.join(names)}{',' * (len(names) == 1)})" if names else "(n,) or (m, k, n)"
        raise for_learner(TypeError(f"the size must be a tuple such as {form}, not {sizes!r}"))
    require_whole(dict(zip(names or (f"size #{at}" for at in count()), sizes, strict=False)))
    for shape in _matrices(sizes) if names else ():
        if uses_y:
            require_shape(*shape)
        require_int_index(*shape)
    return sizes


def _matrices(sizes: tuple[int, ...]) -> Iterable[tuple[int, ...]]:
    """Of a vector, of a matrix, or the three of a product."""
    return combinations(sizes, 2) if len(sizes) > 1 else [(1, *sizes)]


def _require_grid(name: str, sizes: tuple[int, ...], block_rows: int) -> None:
    """A lesson's matrix goes down its grid as it is, and may do so turned on its side too."""
    longest = [(sizes[0], block_rows)]
    if len(sizes) == 2:
        longest.append((sizes[1], LONGEST_SIDE // MAX_GRID[1]))
    for side, each in longest:
        if side > (most := each * MAX_GRID[1]):
            limit = f"a grid has at most {MAX_GRID[1]:,} blocks in y, and here each covers {each}"
            problem = f"{name} is {spell(sizes)}, which is beyond the grid's limit"
            raise for_learner(ValueError(f"{problem}: {limit}, so that side can be {most:,}."))


def check_sizes(
    nrow: int,
    ncol: int | None = None,
    inner: int | None = None,
    *,
    block_rows: int | None = 32,
    **timed: int | tuple[int, ...],
) -> None:
    """Raise a clear error unless a lesson can run here on a vector, a matrix or a product of such
    sizes, and can time each of `timed`, which are given alike. `block_rows` is the fewest rows
    that any of its blocks covers, or None if its grids have only an x."""
    given = {"n": nrow} if ncol is None else {"nrow": nrow, "ncol": ncol}
    given |= {} if inner is None else {"inner": inner}
    require_whole(given | ({} if block_rows is None else {"block_rows": block_rows}))
    for name, sizes in timed.items():
        several = sizes if isinstance(sizes, tuple) else (sizes,)
        if len(several) != len(given):
            raise for_learner(TypeError(f"{name} must be {FORMS[len(given)]}, not {sizes!r}."))
        require_whole({name + f"[{at}]" * (len(given) > 1): n for at, n in enumerate(several)})
        if block_rows and len(given) > 1:
            _require_grid(name, several, block_rows)
        require_sizes(several, list(given), uses_y=bool(block_rows))
    if block_rows and ncol is not None and nrow > 1:
        _require_grid("the matrix", (nrow, ncol), block_rows)
    for shape in _matrices(tuple(given.values())):
        if block_rows:
            require_shape(*shape)
        _require_memory(*shape)


def check_heads(heads: int, length: int, **timed: tuple[int, int]) -> None:
    """The same for attention, whose arrays have a row of HEAD_WIDTH for each head and word."""
    require_whole({"heads": heads, "length": length})
    for name, sizes in timed.items():
        if not isinstance(sizes, tuple) or len(sizes) != 2:
            form = "a pair of heads and length, such as 32, 4096"
            raise for_learner(TypeError(f"{name} must be {form}, not {sizes!r}."))
        require_whole({f"{name}[{at}]": size for at, size in enumerate(sizes)})
    for name, sizes in {"the size": (heads, length), **timed}.items():
        _require_grid(name, sizes, block_rows=1)
    _require_memory(heads * length, max(length, HEAD_WIDTH))  # the scores, unless `q` is larger


def _require_memory(nrow: int, ncol: int) -> None:
    needs = [("host", HOST_BYTES + DEVICE_BYTES, free_bytes())]
    if backend.current().gpu:
        free_on_gpu = backend.pycuda("driver").mem_get_info()[0]
        needs = [("host", HOST_BYTES, free_bytes()), ("GPU", DEVICE_BYTES, free_on_gpu)]
    for where, each, free in needs:
        if (needed := each * nrow * ncol) > free:
            amounts = f"{needed / 1e9:,.1f} GB of {where} memory, and {free / 1e9:,.1f} GB is free"
            raise for_learner(
                MemoryError(f"at {nrow:,} x {ncol:,} a lesson needs up to {amounts}.")
            )
    require_int_index(nrow, ncol)
