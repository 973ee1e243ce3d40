"""Find reads of memory that nothing wrote, by the poison that fresh memory is filled with."""

import numpy as np

from ..arguments import as_bytes, same_type
from ..errors import warn
from ..memory import POISON, Region
from ..observer import Access, Observer
from ..ptx import TYPES, Array
from ..state import Batch

NAN = 0x7FFFFFFF
MENDS = {
    "shared": "Shared memory starts as junk. Write every cell that is read, then __syncthreads().",
    "local": "A local array starts as junk. Give it values first.",
    "global": (
        "A new array holds junk (mem_alloc, Out, gpuarray.empty). Write a cell before you read it."
    ),
}


class Unwritten(Observer):
    def __init__(self) -> None:
        self.found: dict[str, str] = {}

    def begin(self, batch: Batch) -> None:
        if batch.blocks.start == 0:
            # A kernel that claims its slots with atomics may well leave some unclaimed.
            claims_slots = batch.launch.kernel.uses("atom")
            for region, read_only in batch.launch.arrays.items():
                region.unfilled_ok, region.written = read_only or claims_slots, False

    def access(self, access: Access) -> None:
        region = access.region
        region.written |= access.kind != "load"
        if not region.blank or access.kind == "store" or "exch" in access.instruction.mods:
            return
        if access.kind == "load" and access.size >= 4:
            words = access.values.view(np.uint32)
        else:
            count = max(1, access.size // 4)
            index = access.index if access.size >= 4 else access.index * access.size // 4
            words = region.cells(TYPES["u32"], count)[index]
        if not (poisoned := words == POISON).any():
            return
        junk = np.flatnonzero(poisoned.all(axis=1))
        if region.ctype.dtype is None:  # a struct is copied with its padding, which is never first
            junk = junk[access.offsets[junk] % region.ctype.size == 0]
        words[junk] = NAN  # where this is stored next, it will not look unwritten
        if junk.size and region.name not in self.found:
            batch, at = access.batch, junk[0]
            element = region.element(int(access.offsets[at]))
            what = f"{batch.who(access.lanes[at])} reads {element}, which nothing has written."
            mend = MENDS.get(region.space, "")
            self.found[region.name] = batch.describe(what, mend, access.instruction.line)

    def end(self) -> None:
        for message in self.found.values():
            warn(message)


def sketch(missed: Array) -> str:
    """A small map of a matrix: `#` where all was written, `.` where nothing, `+` where part."""
    missed = missed.reshape(-1, missed.shape[-1])
    return "\n".join(
        "    "
        + "".join(
            "." if cell.all() else "+" if cell.any() else "#"
            for cell in np.array_split(band, min(band.shape[1], 40), axis=1)
        )
        for band in np.array_split(missed, min(len(missed), 8))
    )


def check_download(region: Region, host: Array) -> None:
    """After a copy to the host: is it of the kernel's type, and did the kernel fill it?"""
    dtype = region.ctype.dtype
    unchecked = region.written and region.uploaded is None and host.dtype != np.uint8
    if unchecked and dtype is not None and not same_type(host.dtype, dtype):
        declared = f"The kernel wrote `{region.ctype.text} {region.name}`"
        return warn(f"{declared}, but the array is {host.dtype}. Make it np.{dtype}.")
    if region.written and np.isfortran(host) and not region.disordered:
        what = f"The array that receives {region.name} is in Fortran (column-major) order"
        warn(f"{what}, so rows will arrive as columns. Use np.ascontiguousarray on it.")
    if not region.blank or region.unfilled_ok or host.dtype.kind == "V" or host.nbytes < 4:
        return
    words = as_bytes(host)[: host.nbytes // 4 * 4].view(np.uint32)
    missed = words[:: max(1, host.itemsize // 4)] == POISON
    if host.itemsize < 4:  # each word stands for several cells
        missed = missed[np.minimum(np.arange(host.size) * host.itemsize // 4, missed.size - 1)]
    if missed.any():
        missed = missed.reshape(host.shape or 1, order="F" if np.isfortran(host) else "C")
        first = [int(at) for at in np.unravel_index(missed.argmax(), missed.shape)]
        warn(
            f"{np.count_nonzero(missed):,} of the {missed.size:,} cells of {region.name} were "
            f"never written, first {region.name}{first} (# written, + partly, . never):\n"
            f"{sketch(missed)}\n"
            "Is the grid rounded up, with x across the columns? Is the row stride right?",
        )
