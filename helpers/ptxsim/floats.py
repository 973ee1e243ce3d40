"""Floating-point rounding that NumPy lacks: fused multiply-add and the directed modes."""

import numpy as np

from .ptx import Array, DType

TO_WHOLE = {"rni": np.rint, "rzi": np.trunc, "rmi": np.floor, "rpi": np.ceil}


def two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum, and exactly what the rounding lost."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The same for a product of doubles, by splitting each into halves (Dekker, 1971)."""
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    product = a * b
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _halves(x: Array) -> tuple[Array, Array]:
    high = ((x.view(np.uint64) + 2**26) >> 27 << 27).view(np.float64)
    return high, x - high


def rounded(near: Array, lost: Array | float, dtype: DType, mode: str) -> Array:
    """Round the exact value `near + lost` toward zero (rz), down (rm) or up (rp)."""
    value = near.astype(dtype)
    error = (near - value) + lost
    up = np.where(error > 0, np.nextafter(value, dtype.type(np.inf)), value)
    down = np.where(error < 0, np.nextafter(value, dtype.type(-np.inf)), value)
    return np.where(near > 0 if mode == "rz" else mode == "rm", down, up)


def _toward(near: Array, lost: Array) -> Array:
    """Of the two doubles around `near + lost`, the odd one, which is never a halfway point."""
    return np.where(near.view(np.uint64) & 1, near, np.nextafter(near, np.copysign(np.inf, lost)))


def fma(a: Array, b: Array, c: Array, mode: str = "rn") -> Array:
    if a.dtype == np.float32:  # a double holds the product exactly
        product = a.astype(np.float64) * b
        near = product + c
        if mode == "rn" and not (near.view(np.uint64) & 2**29 - 1 == 2**28).any():
            return near.astype(np.float32)
        near, lost = two_sum(product, c.astype(np.float64))
        if mode == "rn":  # halfway between two floats, what the double lost decides
            return np.where(abs(lost) > 0, _toward(near, lost), near).astype(np.float32)
        return rounded(near, lost, a.dtype, mode)
    product, low = two_product(a, b)
    total, lost = two_sum(product, c)
    near, lost = two_sum(total, lost + low)
    total = np.where(np.isinf(c) & np.isfinite(a) & np.isfinite(b), c, total)  # a * b overflowed
    near = np.where(np.isfinite(near) & (near != 0), near, total)
    return near if mode == "rn" else rounded(near, lost, a.dtype, mode)


def to_integer(x: Array, dtype: DType) -> Array:
    """A whole float as a GPU converts it: clamped to the type's range, NaN to a fixed value."""
    limits, wide = np.iinfo(dtype), x.astype(np.float64)
    value = np.where(wide >= limits.max, dtype.type(limits.max), wide.astype(dtype))
    value = np.where(wide <= limits.min, dtype.type(limits.min), value)
    nan = 1 << (limits.bits - 1) if 8 in (dtype.itemsize, x.itemsize) else 0
    return np.where(np.isnan(x), np.array(nan, np.uint64).astype(dtype), value)


def flush(x: Array) -> Array:
    """Subnormal floats become zero, as the `.ftz` modifier asks."""
    return np.where(abs(x) < np.finfo(x.dtype).tiny, x * 0, x) if x.dtype == np.float32 else x
