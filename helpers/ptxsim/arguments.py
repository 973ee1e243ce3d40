"""Hold a launch's arguments against the kernel's C signature."""

from collections.abc import Sequence

import numpy as np

from . import memory
from .errors import LaunchError, LogicError, plain, warn
from .memory import Region
from .module import Kernel, Parameter
from .ptx import Array, DType


class Pointer(int):
    """An argument known to be a device address."""


def same_type(host: DType, device: DType) -> bool:
    """Whether the bytes mean the same on both sides. Signed for unsigned is let through."""
    if host.kind == "c":
        host = np.dtype(f"f{host.itemsize // 2}")
    return host.kind == "V" or (host.itemsize, host.kind == "f") == (
        device.itemsize,
        device.kind == "f",
    )


def require_contiguous(array: Array) -> None:
    if not array.flags.forc:
        mend = "a slice with gaps is not one run of memory. Copy it with np.ascontiguousarray."
        raise plain(ValueError(f"ndarray is not contiguous: {mend}"))


def as_bytes(array: Array) -> Array:
    """A view of a contiguous array's memory, in the order in which it lies."""
    return array.reshape(-1, order="A").view(np.uint8)


def _wanted(parameter: Parameter) -> str:
    ctype = parameter.ctype
    if ctype.pointer:
        return "device memory: a gpuarray, a mem_alloc, or cuda.In/Out/InOut(array)"
    if ctype.dtype is not None and ctype.dtype.itemsize == parameter.size:
        return f"np.{'uint8' if ctype.dtype.kind == 'b' else ctype.dtype}(...)"
    return f"a NumPy value of {parameter.size} bytes"


def _bytes(kernel: Kernel, at: int, value: object) -> bytes:
    parameter, ctype = kernel.parameters[at], kernel.parameters[at].ctype
    where = f"parameter #{at} of {kernel.name} is `{parameter}`"
    if isinstance(value, Pointer):
        given, data = "a device array", value.to_bytes(8, "little")
        fits = ctype.pointer or ctype.dtype is None or ctype.dtype.kind in "iu"
    elif isinstance(value, np.number | np.void | np.ndarray):
        is_array = isinstance(value, np.ndarray) and value.ndim > 0
        given = f"a host array of {value.dtype}" if is_array else f"np.{value.dtype}"
        data = value.tobytes()
        if ctype.pointer:
            fits = not is_array and value.dtype.kind in "iu"
        else:
            fits = ctype.dtype is None or same_type(value.dtype, ctype.dtype)
    else:
        got = f"but got a Python {type(value).__name__}. Pass {_wanted(parameter)}."
        raise plain(TypeError(f"invalid type on parameter #{at} (0-based): {where}, {got}"))
    if not fits or len(data) != parameter.size:
        raise plain(LaunchError(f"{where}, but got {given}. Pass {_wanted(parameter)}."))
    return data


def check_dtype(declaration: str, given: DType | None, wanted: DType | None) -> None:
    if given is not None and wanted is not None and not same_type(given, wanted):
        warn(
            f"{declaration}, but the array is {given}. The kernel will take its bytes for "
            f"{wanted}. Convert it with .astype(np.{wanted}), "
            "or say that you mean this with .view.",
        )


def _check_array(kernel: Kernel, parameter: Parameter, region: Region) -> None:
    where = f"{kernel.name} declares `{parameter}`"
    check_dtype(where, region.uploaded, parameter.ctype.dtype)
    if region.disordered:
        warn(
            f"{where}, but the array is not row-major: it is transposed, in Fortran order, or a "
            "slice with gaps. The kernel sees only its memory. Upload np.ascontiguousarray(array).",
        )


def bind(kernel: Kernel, values: Sequence[object]) -> tuple[dict[str, Region], dict[Region, bool]]:
    """The parameters' memory, and the arrays passed, each with whether it is only read."""
    if len(values) != len(kernel.parameters):
        counts = f"takes {len(kernel.parameters)} arguments, but got {len(values)}"
        absent = ", ".join(f"`{each}`" for each in kernel.parameters[len(values) :])
        message = f"{kernel} {counts}." + (f" Nothing is left for {absent}." if absent else "")
        raise plain((LaunchError if values else LogicError)(message))
    packed = [_bytes(kernel, at, value) for at, value in enumerate(values)]
    parameters, arrays = {}, dict[Region, bool]()
    for parameter, data in zip(kernel.parameters, packed, strict=True):
        held = Region("const", len(data), np.frombuffer(data, np.uint8), name=parameter.name)
        parameters[parameter.symbol] = memory.place(held)
        if parameter.ctype.pointer and (region := memory.find(int.from_bytes(data, "little"))):
            if region not in arrays:
                region.name, region.ctype = parameter.name, parameter.ctype
                _check_array(kernel, parameter, region)
            arrays[region] = arrays.get(region, True) and parameter.read_only
    return parameters, arrays
