"""Loads, stores and atomics: find the array, refuse a bad address, tell the observers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .errors import Error, LogicError
from .memory import Region
from .observer import Access
from .ptx import TYPES, Address, Array, DType, Instruction, names
from .state import Frame, Lanes, Step, reader

KINDS = {"ld": "load", "ldu": "load", "st": "store", "atom": "atomic", "red": "atomic"}
# An atomic's new value, from the old one and the operands.
UPDATES: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "exch": lambda old, new: new,
    "cas": lambda old, expected, new: new if old == expected else old,
    "inc": lambda old, limit: 0 if old >= limit else old + 1,
    "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
}


class Transfer:
    """What the three kinds share: from an address operand to checked accesses."""

    def __init__(self, instruction: Instruction) -> None:
        self.instruction, self.kind = instruction, KINDS[instruction.op]
        self.dtype: DType = instruction.types[-1]
        self.count = next((int(mod[1]) for mod in instruction.mods if mod in ("v2", "v4")), 1)
        self.size = self.dtype.itemsize * self.count
        address = next(each for each in instruction.operands if isinstance(each, Address))
        self.base = reader(address.base, TYPES["u32" if "shared" in instruction.mods else "s64"])
        self.offset = address.offset

    def addresses(self, frame: Frame) -> Array:
        base = self.base(frame)
        if self.offset:
            base = base + np.array(self.offset).astype(base.dtype)  # a shared address wraps
        return base.astype(np.int64, copy=False)

    def accesses(self, frame: Frame, register: Array) -> Iterator[tuple[Access, Array | slice]]:
        """One access for each array touched, and which of the running lanes make it."""
        batch, lanes, size = frame.batch, frame.lanes, self.size
        every, done = lanes.pick(register), list[Access]()
        part: Array | slice = slice(None)
        while True:
            addresses = every[part]
            low, high = int(addresses.min()), int(addresses.max())
            region = batch.region(low)
            if region is None:
                raise self._wild(frame, low, lanes.index[every == low][0])
            rest = None
            if batch.region(high) is not region:  # a pointer chosen by each thread
                reach = region.base + (2**23 if region.space == "shared" else 2**39)
                part, rest = (every >= low) & (every < reach), every >= reach
                addresses = every[part]
                high = int(addresses.max())
            ids, offsets = lanes.index[part], addresses - region.base
            span = low - region.base, high - region.base
            if span[0] < 0 or span[1] + size > region.size:
                raise self._overrun(frame, region, ids, offsets)
            if size > 1 and np.bitwise_or.reduce(offsets) % size:
                raise self._misaligned(frame, region, ids, offsets)
            if region.space == "global":
                batch.note_progress(self.instruction, region, *span)
            index = offsets
            if region.space in ("shared", "local"):
                index = (
                    index
                    + (ids // batch.width if region.space == "shared" else ids) * region.stride
                )
            index = index >> (size.bit_length() - 1)
            what = batch, self.instruction, self.kind, region, size
            access = Access(*what, ids, offsets, index, span, index, register, done[:])
            yield access, part
            if rest is None:
                return
            part = rest
            done.append(access)

    def _fault(self, frame: Frame, lane: int, what: str, mend: str) -> Error:
        verb = "reads" if self.kind == "load" else "writes"
        what = f"{frame.batch.who(lane)} {verb} {what}"
        return frame.batch.fault(LogicError, what, mend, self.instruction.line)

    def _wild(self, frame: Frame, address: int, lane: int) -> Error:
        what = f"address {address:#x}, which is in no array: an illegal memory access."
        mend = "The pointer is null, freed or not a device address, or the index is wildly wrong."
        return self._fault(frame, lane, what, mend)

    def _overrun(self, frame: Frame, region: Region, ids: Array, offsets: Array) -> Error:
        at = np.flatnonzero((offsets < 0) | (offsets + self.size > region.size))[0]
        offset, item = int(offsets[at]), region.ctype.size
        if offset >= 0:  # of a wide access, name the first element that lies outside
            offset = max(offset, region.size // item * item)
        extent = " x ".join(map(str, region.ctype.shape)) if all(region.ctype.shape) else ""
        extent = extent or str(region.size // item)
        what = (
            f"{region.element(offset)}, out of bounds: {region.name} has "
            f"{extent} element{'s' * (extent != '1')} ({region.size} bytes)."
        )
        mend = "Check the index, and that an `if` stops the threads beyond the edge."
        if region is frame.batch.launch.dynamic:
            mend = f"Its size comes from the launch, which gave shared={region.size} (in bytes)."
        elif 0 < 2**32 - offset // item < 2**20:
            mend = "threadIdx and blockIdx are unsigned, so an index below 0 wraps to this."
        return self._fault(frame, ids[at], what, mend)

    def _misaligned(self, frame: Frame, region: Region, ids: Array, offsets: Array) -> Error:
        at = np.flatnonzero(offsets % self.size)[0]
        what = (
            f"{self.size} bytes at {region.element(int(offsets[at]))}, {offsets[at]} bytes into "
            "the array: a misaligned address."
        )
        mend = f"An access of {self.size} bytes must start at a multiple of {self.size} bytes."
        return self._fault(frame, ids[at], what, mend)


def _tell(access: Access, values: Array) -> None:
    access.values = values
    for observer in access.batch.observers:
        observer.access(access)


def load(instruction: Instruction) -> Step:
    how, results = Transfer(instruction), instruction.results

    def step(frame: Frame) -> None:
        register, lanes = how.addresses(frame), frame.lanes
        if register.size == 1 and (region := frame.batch.region(at := register.item())):
            at -= region.base  # a kernel's parameter is one value for all, and should stay so
            if region.space == "const" and 0 <= at <= region.size - how.size:
                words = region.data[at : at + how.size].view(how.dtype).reshape(-1, 1, 1)
                for name, word in zip(results, words, strict=True):
                    frame.write(name, word)
                return
        loaded = None
        for access, part in how.accesses(frame, register):
            _tell(access, access.region.cells(how.dtype, how.count).take(access.index, axis=0))
            if isinstance(part, slice):
                loaded = access.values
            else:
                loaded = np.empty((lanes.count, how.count), how.dtype) if loaded is None else loaded
                loaded[part] = access.values
        assert loaded is not None
        for name, word in zip(results, loaded.T, strict=True):
            frame.write(name, lanes.spread(word))

    return step


def _operands(reads: list[Callable[[Frame], Array]], frame: Frame, lanes: Lanes) -> Array:
    columns = [lanes.pick(read(frame)) for read in reads]
    return columns[0][:, None] if len(columns) == 1 else np.stack(columns, axis=1)


def store(instruction: Instruction) -> Step:
    how = Transfer(instruction)
    reads = [reader(name, how.dtype) for name in names(instruction.operands[1])]
    whole = np.dtype(f"u{how.size}" if how.size <= 8 else f"V{how.size}")

    def step(frame: Frame) -> None:
        values = _operands(reads, frame, frame.lanes)
        for access, part in how.accesses(frame, how.addresses(frame)):
            _tell(access, np.ascontiguousarray(values[part]))
            if not access.region.frozen:
                access.region.cells(whole)[:, 0][access.index] = access.values.view(whole)[:, 0]

    return step


def atomic(instruction: Instruction, result_is_used: bool) -> Step:
    how = Transfer(instruction)
    update = UPDATES[next((mod for mod in instruction.mods if mod in UPDATES), "")]
    reads = [reader(operand, how.dtype) for operand in instruction.sources[1:]]

    def step(frame: Frame) -> None:
        values = _operands(reads, frame, frame.lanes)
        before = np.zeros(len(values), how.dtype)
        for access, part in how.accesses(frame, how.addresses(frame)):
            _tell(access, values[part])
            cells = access.region.cells(how.dtype)[:, 0]
            if access.region.frozen:
                before[part] = cells[access.index]
            elif isinstance(update, np.ufunc) and not result_is_used:
                update.at(cells, access.index, access.values[:, 0])
            else:  # one lane after another, which is one of the orders that a GPU may take
                seen = []
                for at, *operands in zip(access.index.tolist(), *access.values.T, strict=True):
                    seen.append(cells[at])
                    cells[at] = update(seen[-1], *operands)
                before[part] = seen
        for name in instruction.results:
            frame.write(name, frame.lanes.spread(before))

    return step
