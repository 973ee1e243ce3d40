"""The device's address space.

Every array gets a stretch of addresses far from all others, so an address that has run off
an array still tells which array it came from. Shared arrays lie below 2**32, as PTX needs.
"""

import itertools
import weakref
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from .debuginfo import CType
from .errors import MemoryError, plain
from .ptx import Array, DType

SLOT_BITS, SHARED_SLOT_BITS = 40, 24
POISON = 0x7FFDA5C3  # fills fresh memory: NaN as a float or double, and an unlikely integer

_regions: "weakref.WeakValueDictionary[int, Region]" = weakref.WeakValueDictionary()
_slots = (n % 2**22 + 1 for n in itertools.count())


@dataclass(eq=False)
class Region:
    """One array. Each block has its own copy of a shared one, each thread of a local one."""

    space: str  # global, const, shared or local
    size: int  # bytes in one copy
    data: Array  # the bytes of all copies, `stride` apart
    stride: int = 0
    base: int = 0
    name: str = "an allocation"
    ctype: CType = field(default_factory=CType)  # as the last kernel declared it
    blank: bool = False  # may still hold POISON
    frozen: bool = False  # stores are dropped
    uploaded: DType | None = None  # what the host put here
    disordered: bool = False  # the host's array is not row-major
    written: bool = False  # by the last kernel that was given it
    unfilled_ok: bool = True  # a copy to the host may include cells that nothing wrote

    def cells(self, dtype: DType, count: int = 1) -> Array:
        """All copies as rows of `count` values."""
        whole = len(self.data) - len(self.data) % (dtype.itemsize * count)
        return self.data[:whole].view(dtype).reshape(-1, count)

    def poison(self) -> None:
        self.data.view(np.uint32)[:] = POISON
        self.blank = True

    def element(self, offset: int) -> str:
        """The element at a byte offset, as C would write it."""
        index, inner = offset // self.ctype.size, ""
        for length in self.ctype.shape[:0:-1] if offset >= 0 else ():
            index, inner = index // length, f"[{index % length}]{inner}"
        is_array = self.ctype.pointer or self.ctype.shape or self.size != self.ctype.size
        return f"{self.name}[{index}]{inner}" if is_array or offset else self.name


def free_bytes() -> int:
    """Host memory that can still be had, within a container's limit if there is one."""
    free: int = psutil.virtual_memory().available
    try:
        limit = int(Path("/sys/fs/cgroup/memory.max").read_bytes())
    except (OSError, ValueError):
        return free
    return int(min(free, limit - psutil.Process().memory_info().rss))


def fresh(space: str, size: int, copies: int = 1) -> Region:
    """A zeroed region with no address yet."""
    stride = -(-size // 16) * 16
    if stride * copies > 2**26 and stride * copies > (room := free_bytes() * 3 // 4):
        sizes = f"{stride * copies:,} bytes were asked for, and the simulator can spare {room:,}"
        raise plain(MemoryError(f"out of memory: {sizes}. Use a smaller size."))
    return Region(space, size, np.zeros(stride * copies, np.uint8), stride)


def place(region: Region) -> Region:
    """Give a region an address, which is valid while the region is referred to."""
    slot = next(slot for slot in _slots if slot not in _regions)
    region.base = (2 * slot + 1) << (SLOT_BITS - 1)
    _regions[slot] = region
    return region


def find(address: int) -> Region | None:
    return _regions.get(address >> SLOT_BITS)


def release(region: Region) -> None:
    _regions.pop(region.base >> SLOT_BITS, None)
