"""`pycuda.gpuarray`. Its arithmetic is done by NumPy, with PyCUDA's rules for types and shapes."""

import builtins
import math
import operator
import struct
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from ..errors import plain
from ..ptx import Array
from . import lacks, module_lacks
from .buffers import device_bytes, mem_alloc, memcpy_dtoh, memcpy_htod
from .context import Partial, Stream

__getattr__ = module_lacks("pycuda.gpuarray")


def _elementwise(op: Any, reflected: bool = False, in_place: bool = False) -> Callable[..., Any]:
    def method(self: "GPUArray", other: Any) -> Any:
        if isinstance(other, GPUArray):
            if self.shape != other.shape and self.shape and other.shape:
                shapes = f"{self.shape} and {other.shape}"
                raise plain(NotImplementedError(f"GPUArrays do not broadcast: shapes {shapes}."))
        elif not np.isscalar(other):
            return NotImplemented
        # As in PyCUDA, elements are paired by their place in memory, whatever the strides.
        operands = self._flat(), other._flat() if isinstance(other, GPUArray) else other
        dtype = np.result_type(*operands)  # also of `/` and of comparisons
        if op is np.divide and dtype.kind in "iu" and np.isscalar(other) and not reflected:
            raise plain(struct.error("PyCUDA cannot divide integers by a number; use astype."))
        with np.errstate(all="ignore"):
            values = np.asarray(op(*operands[:: -1 if reflected else 1]))
        result = (
            self
            if in_place
            else empty_like(self if self.shape or np.isscalar(other) else other, dtype)
        )
        result.ravel("A").set(values.astype(result.dtype))
        return result

    return method


class GPUArray(Partial):
    __array_priority__ = 100

    def __init__(
        self,
        shape: Any,
        dtype: Any = np.float64,
        allocator: Any = None,
        *,
        gpudata: Any = None,
        order: str = "C",
    ) -> None:
        lengths = tuple(shape) if np.iterable(shape) else (shape,)
        if not all(isinstance(n, int | np.integer) for n in lengths):
            raise plain(TypeError(f"a shape must be whole numbers, not {shape}."))
        if builtins.min(lengths, default=0) < 0:
            raise plain(OverflowError(f"a shape cannot be negative: {shape}."))
        self.shape, self.dtype = tuple(map(int, lengths)), np.dtype(dtype)
        self.size, self.ndim = math.prod(self.shape), len(self.shape)
        self.itemsize, self.nbytes = self.dtype.itemsize, self.size * self.dtype.itemsize
        self.gpudata = mem_alloc(self.nbytes) if gpudata is None and self.size else gpudata
        self.base: GPUArray | None = None
        data = device_bytes(self.gpudata, self.nbytes)[1] if self.size else np.empty(0)
        # A NumPy view of the device's bytes.
        self._array: Array = data.view(self.dtype).reshape(
            self.shape, order="F" if order == "F" else "C"
        )

    ptr = property(lambda self: int(self.gpudata))
    flags = property(lambda self: self._array.flags)
    strides = property(lambda self: self._array.strides)
    T = property(lambda self: self.transpose())

    def _view(self, array: Array) -> "GPUArray":
        view = object.__new__(GPUArray)
        offset = array.ctypes.data - self._array.ctypes.data
        vars(view).update(vars(self), base=self, _array=array)
        vars(view).update(
            {
                name: getattr(array, name)
                for name in ("shape", "dtype", "size", "ndim", "itemsize", "nbytes")
            }
        )
        view.gpudata = int(self.gpudata) + offset if offset else self.gpudata
        return view

    def _contiguous(self) -> Array:
        if not self.flags.forc:
            raise plain(RuntimeError("only contiguous arrays may be used in this operation."))
        return self._array

    def _flat(self) -> Array:
        self._contiguous()
        return self.get().ravel("K")  # a download, so that unwritten cells are reported

    def set(self, ary: Array, stream: Stream | None = None) -> Self:
        if (ary.size, ary.dtype) != (self.size, self.dtype):
            given, own = f"{ary.size} of {ary.dtype}", f"{self.size} of {self.dtype}"
            raise plain(
                ValueError(f"the arrays must have one size and dtype, not {given} and {own}.")
            )
        if self.size and self.flags.forc:
            order: Any = "F" if np.isfortran(self._array) else "C"
            memcpy_htod(self.gpudata, np.asarray(ary.reshape(self.shape), order=order))
        else:
            self._array[...] = ary.reshape(self.shape)
        return self

    def get(
        self, ary: Array | None = None, pagelocked: bool = False, stream: Stream | None = None
    ) -> Array:
        result = np.empty_like(self._array)
        if self.size and self.flags.forc:
            memcpy_dtoh(result.T if np.isfortran(result) else result, self.gpudata)
        else:
            result[...] = self._array
        if ary is None:
            return result
        np.copyto(ary, result.reshape(ary.shape), casting="no")
        return ary

    def get_async(self, stream: Stream | None = None, ary: Array | None = None) -> Array:
        return self.get(ary)

    set_async = set

    def fill(self, value: Any, stream: Stream | None = None) -> Self:
        return self.set(np.full_like(self._contiguous(), value))

    def copy(self) -> "GPUArray":
        return to_gpu(self._array)

    def astype(self, dtype: Any, stream: Stream | None = None) -> "GPUArray":
        return to_gpu(self._contiguous().astype(dtype))

    def reshape(self, *shape: Any, order: Any = "C") -> "GPUArray":
        reshaped = self._contiguous().reshape(*shape, order=order)
        if self.size and not np.may_share_memory(reshaped, self._array):
            lacks("GPUArray", "reshape into another order")
        return self._view(reshaped)

    def ravel(self, order: str = "C") -> "GPUArray":
        return self.reshape(-1, order=order)

    def view(self, dtype: Any = None) -> "GPUArray":
        return self._view(self._array.view(dtype or self.dtype))

    def transpose(self, axes: Any = None) -> "GPUArray":
        return self._view(self._array.transpose(axes))

    def __getitem__(self, index: Any) -> "GPUArray":
        parts = index if isinstance(index, tuple) else (index,)
        if not all(
            isinstance(part, int | np.integer | slice | None) or part is ... for part in parts
        ):
            raise plain(IndexError("a GPUArray can be indexed only by whole numbers and slices."))
        return self._view(self._array[parts if ... in parts else (*parts, ...)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self[index]._array[...] = value._array if isinstance(value, GPUArray) else value

    def __len__(self) -> int:
        return len(self._array)

    def __bool__(self) -> bool:
        return bool(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __repr__(self) -> str:
        return repr(self.get())

    def __neg__(self) -> "GPUArray":
        return to_gpu(-self._contiguous())

    def __abs__(self) -> "GPUArray":
        return to_gpu(abs(self._contiguous()))


for _name, _op in {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "pow": np.power,
}.items():
    setattr(GPUArray, f"__{_name}__", _elementwise(_op))
    setattr(GPUArray, f"__r{_name}__", _elementwise(_op, reflected=True))
    setattr(GPUArray, f"__i{_name}__", _elementwise(_op, in_place=True))
for _name in ("eq", "ne", "lt", "le", "gt", "ge"):
    setattr(GPUArray, f"__{_name}__", _elementwise(getattr(operator, _name)))

empty, transpose, reshape = GPUArray, GPUArray.transpose, GPUArray.reshape


def to_gpu(ary: Any, allocator: Any = None, stream: Stream | None = None) -> GPUArray:
    if not isinstance(ary, np.ndarray | np.generic):
        raise plain(AttributeError(f"to_gpu takes a NumPy array, not a {type(ary).__name__}."))
    if ary.flags.forc:
        return empty_like(ary).set(np.asarray(ary))
    # As in PyCUDA, the gaps are closed but the axes keep their order in memory.
    axes = np.argsort([-stride for stride in ary.strides], kind="stable")
    return to_gpu(np.ascontiguousarray(np.transpose(ary, axes))).transpose(np.argsort(axes))


to_gpu_async = to_gpu


def zeros(shape: Any, dtype: Any = np.float64, allocator: Any = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, order=order).fill(0)


def ones(shape: Any, dtype: Any = np.float64, allocator: Any = None, order: str = "C") -> GPUArray:
    return GPUArray(shape, dtype, order=order).fill(1)


def empty_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    if order in "KA":
        order = "F" if other_ary.flags.fnc else "C"
    return GPUArray(other_ary.shape, dtype or other_ary.dtype, order=order)


def zeros_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return empty_like(other_ary, dtype, order).fill(0)


def ones_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return empty_like(other_ary, dtype, order).fill(1)


def arange(*args: Any, dtype: Any = None) -> GPUArray:
    if isinstance(args[-1], type | np.dtype):
        args, dtype = args[:-1], args[-1]
    return to_gpu(np.arange(*args, dtype=dtype))


def sum(a: GPUArray, dtype: Any = None, stream: Stream | None = None) -> GPUArray:
    return to_gpu(a._flat().sum(dtype=dtype or a.dtype))


def dot(a: GPUArray, b: GPUArray, dtype: Any = None, stream: Stream | None = None) -> GPUArray:
    """The sum of the products of the elements, whatever the shapes: not a matrix product."""
    return sum(to_gpu(a._flat() * b._flat()), dtype)


def min(a: GPUArray, stream: Stream | None = None) -> GPUArray:
    return to_gpu(a._flat().min())


def max(a: GPUArray, stream: Stream | None = None) -> GPUArray:
    return to_gpu(a._flat().max())
