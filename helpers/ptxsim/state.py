"""What running threads hold. A batch of blocks runs in step, as arrays of blocks x lanes.

A register keeps the smallest shape that broadcasts to that: 1 x 1 while all threads agree.
"""

import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .errors import Error, plain, quote
from .memory import SHARED_SLOT_BITS, Region, find
from .ptx import Array, DType, literal

if TYPE_CHECKING:
    from .launch import Launch
    from .observer import Observer

WARP = 32
Dim3 = tuple[int, int, int]
ZERO = np.zeros((1, 1), np.uint8)
JUNK = np.array([[0x7FFFFFFF7FFFFFFF]])  # in a variable that was never set: NaN, or a huge integer


def xyz(flat: "int | Array", shape: Dim3) -> tuple["int | Array", ...]:
    return flat % shape[0], flat // shape[0] % shape[1], flat // (shape[0] * shape[1])


class Lanes:
    """The threads of a batch that are at one place in the code."""

    def __init__(self, mask: Array) -> None:
        self.mask = mask
        self.count = int(np.count_nonzero(mask))
        self.all = self.count == mask.size

    @cached_property
    def index(self) -> Array:
        return np.flatnonzero(self.mask)

    def pick(self, value: Array) -> Array:
        """A register's values in these lanes, as a flat array."""
        if value.size == 1:
            return value.repeat(self.count)
        if value.shape != self.mask.shape:
            value = np.broadcast_to(value, self.mask.shape)
        return value.reshape(-1) if self.all else value[self.mask]

    def spread(self, values: Array) -> Array:
        """The reverse of `pick`; other lanes get zero."""
        if self.all:
            return values.reshape(self.mask.shape)
        full = np.zeros(self.mask.shape, values.dtype)
        full[self.mask] = values
        return full


@dataclass(eq=False)
class Batch:
    launch: "Launch"
    blocks: range
    observers: Sequence["Observer"]
    alive: Array  # blocks x lanes: threads that exist and have not returned
    steps: float = 0  # of work since some instruction last reached further into an array
    reached: dict[tuple[object, Region], tuple[int, int]] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return int(self.alive.shape[1])

    @cached_property
    def special(self) -> dict[str, Array]:
        """Registers that every function starts with: indices, and the addresses of variables."""
        launch = self.launch
        thread = np.arange(self.width)[None, :]
        block = np.arange(self.blocks.start, self.blocks.stop)[:, None]
        lane = thread % WARP
        values = {"%laneid": lane, "%warpid": thread // WARP, "%lanemask_lt": (1 << lane) - 1}
        for name, flat, shape in ("tid", thread, launch.block), ("ctaid", block, launch.grid):
            for axis, index, length in zip("xyz", xyz(flat, shape), shape, strict=True):
                values[f"%{name}.{axis}"] = np.asarray(index) if length > 1 else ZERO
                values[f"%n{name}.{axis}"] = np.array([[length]])
        return {name: value.astype(np.uint32) for name, value in values.items()} | launch.symbols

    def region(self, address: int) -> Region | None:
        return self.launch.shared.get(address >> SHARED_SLOT_BITS) or find(address)

    def note_progress(self, instruction: object, region: Region, low: int, high: int) -> None:
        """A loop that keeps reaching new memory is not endless: it would run off the array."""
        was = self.reached.get((instruction, region), (high, low))
        if low < was[0] or high > was[1]:
            self.steps = 0
        self.reached[instruction, region] = min(low, was[0]), max(high, was[1])

    def who(self, lane: int, first_block: int | None = None) -> str:
        block = (self.blocks.start if first_block is None else first_block) + int(
            lane
        ) // self.width
        thread = xyz(int(lane) % self.width, self.launch.block)
        return f"thread {thread} of block {xyz(block, self.launch.grid)}"

    def describe(self, what: str, mend: str, *lines: int) -> str:
        """A diagnosis: the kernel and line, what happened, the source, and the likely mend."""
        kernel = self.launch.kernel
        return f"{kernel.name}, line {lines[0]}: {what}{quote(kernel.source, *lines)}\n{mend}"

    def fault(self, error: type[Error], what: str, mend: str, line: int) -> Error:
        return plain(error(self.describe(what, mend, line)))


def cast(value: Array, dtype: DType) -> Array:
    """Registers are untyped bits: read them as `dtype`, cut or extended to its size."""
    if value.itemsize == dtype.itemsize:
        return value.view(dtype)
    if value.dtype.kind == "f":
        value = value.view(f"u{value.itemsize}")
    return value.astype(f"u{dtype.itemsize}").view(dtype)


class Frame:
    """One call of a function: its registers, and the lanes now running."""

    def __init__(self, batch: Batch, lanes: Lanes, regions: dict[str, Region], depth: int) -> None:
        self.batch, self.lanes, self.regions, self.depth = batch, lanes, regions, depth
        self.registers = batch.special | addresses(regions)
        self.needed: Container[str] = ()  # by the lanes that are waiting elsewhere

    def write(self, name: str, value: Array) -> None:
        """Set a register, in every lane unless some other lane still needs its old value."""
        if name in self.needed and name in self.registers:
            old = self.registers[name]
            if old.dtype != value.dtype:  # a narrow load extends by its own sign: widen both
                dtype = np.dtype(f"u{max(old.itemsize, value.itemsize, 4)}")
                old, value = cast(old, dtype), cast(value, dtype)
            value = np.where(self.lanes.mask, value, old)
        self.registers[name] = value


def addresses(regions: dict[str, Region]) -> dict[str, Array]:
    return {name: np.array([[region.base]], np.uint64) for name, region in regions.items()}


Reader = Callable[[Frame], Array]
Step = Callable[[Frame], None]


def reader(operand: object, dtype: DType) -> Reader:
    name = str(operand)
    if (constant := literal(name, dtype)) is not None:
        return lambda frame: constant
    if name[0] == "!":
        positive = reader(name[1:], dtype)
        return lambda frame: ~positive(frame)

    unset = ZERO if dtype.kind == "b" else JUNK

    def read(frame: Frame) -> Array:
        value = frame.registers.get(name, unset)
        return value if value.dtype is dtype else cast(value, dtype)

    return read


def padded(block: Dim3) -> int:
    """Lanes in a block: its threads, rounded up to whole warps."""
    return -(-math.prod(block) // WARP) * WARP
