"""Run a launch on NumPy arrays, and later rerun parts of it for a closer look."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ptxsim import memory
from ptxsim.arguments import Pointer, as_bytes, require_contiguous
from ptxsim.checks import all_checks
from ptxsim.errors import plain
from ptxsim.launch import Launch
from ptxsim.memory import Region
from ptxsim.module import Kernel, Parameter
from ptxsim.observer import Access, Observer
from ptxsim.ptx import Array
from ptxsim.state import Batch

SNAPSHOT_BYTES = 2**23  # arrays up to this size are copied, so later edits cannot mislead


class Each(Observer):
    """Calls a function with every access."""

    def __init__(self, function: Callable[[Access], None]) -> None:
        self._function = function

    def access(self, access: Access) -> None:
        self._function(access)


def _scalar(value: object, parameter: Parameter) -> object:
    """A Python number in the parameter's own type, where that loses nothing of its meaning."""
    dtype = parameter.ctype.dtype
    if hasattr(value, "gpudata") or hasattr(value, "get_device_alloc"):
        raise plain(
            TypeError(f"trace takes NumPy arrays, but `{parameter}` got a {type(value).__name__}")
        )
    if dtype is None or parameter.ctype.pointer or type(value) not in (int, float, bool):
        return value
    if dtype.kind != "f" and isinstance(value, float):
        return value
    return np.uint8(value) if dtype.kind == "b" and isinstance(value, int) else dtype.type(value)


class Replayable(Observer):
    """A launch that notes, in little memory, what it takes to repeat any of its blocks."""

    def __init__(
        self, kernel: Kernel, args: Sequence[object], grid: object, block: object, shared: object
    ) -> None:
        self.arrays: dict[str, tuple[Array, Region]] = {}
        values, by_address = list(args), dict[tuple[int, int], Region]()
        for at, (parameter, value) in enumerate(zip(kernel.parameters, args, strict=False)):
            if parameter.ctype.pointer and isinstance(value, np.ndarray):
                require_contiguous(value)
                array = value if value.flags.writeable or parameter.read_only else value.copy("K")
                region = Region(
                    "global",
                    array.nbytes,
                    as_bytes(array),
                    uploaded=array.dtype,
                    disordered=np.isfortran(array),
                )
                region = by_address.setdefault(
                    (array.ctypes.data, array.nbytes), memory.place(region)
                )
                values[at], self.arrays[parameter.name] = Pointer(region.base), (array, region)
            else:
                values[at] = _scalar(value, parameter)
        self.launch = Launch(kernel, values, grid, block, shared)
        self._regions = [*by_address.values(), *kernel.module.regions.values()]
        self._before = {r: r.data.copy() for r in self._regions if r.size <= SNAPSHOT_BYTES}
        self._read: set[Region] = set()
        self._changed: set[Region] = set()
        # For each batch, the least and greatest offset that it touched in each array.
        self._spans: dict[range, dict[Region, tuple[int, int]]] = {}

    def run(self, *observers: Observer) -> None:
        self.launch.run([*all_checks(), self, *observers])

    def begin(self, batch: Batch) -> None:
        self._spans[batch.blocks] = {}

    def access(self, access: Access) -> None:
        if (region := access.region).space != "global":
            return
        spans, (low, high) = self._spans[access.batch.blocks], access.span
        was = spans.get(region, access.span)
        spans[region] = min(was[0], low), max(was[1], high + access.size - 1)
        if access.kind != "store":
            self._read.add(region)
        if access.kind != "load" and region not in self._changed:
            self._changed.add(region)
            if region in self._read and region not in self._before:  # updated in place
                self._before[region] = region.data.copy()

    def touching(self, region: Region, low: int, high: int) -> list[range]:
        """The batches that may have touched these bytes of an array."""
        spans = ((blocks, each[region]) for blocks, each in self._spans.items() if region in each)
        return [blocks for blocks, span in spans if span[0] <= high and span[1] >= low]

    def replay(self, batches: Iterable[range], each: Callable[[Access], None]) -> None:
        """Rerun some blocks from the arrays' first state, leaving the caller's arrays alone."""
        current = {region: region.data for region in self._regions}
        self.launch.silent = True
        try:
            for region in self._regions:
                region.frozen = region not in self._before
                region.data = region.data if region.frozen else self._before[region].copy()
            self.launch.run([Each(each)], batches)
        finally:
            for region, data in current.items():
                region.data = data
