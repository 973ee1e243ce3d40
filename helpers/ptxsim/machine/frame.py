"""A program is a routine made ready to run, and a frame holds its registers while it runs."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, DType
from ..ptx.dataflow import Dataflow
from ..ptx.flow import BasicBlock, Loop
from ..ptx.loops import LoopSummary
from ..ptx.syntax import Routine, literal
from .batch import Batch
from .memory import Region
from .registers import JUNK, addresses, cast
from .threads import Lanes

Reader = Callable[["Frame"], Array]
Action = Callable[["Frame"], None]
Place = tuple["Frame", BasicBlock]
_FALSE = np.array(False)


@dataclass(frozen=True)
class Collective:
    """A barrier, shuffle or vote. `reads` fetch its operands, and `compute` gives its results."""

    reads: Sequence[Reader]
    compute: Callable[..., Sequence[Array]]


@dataclass(eq=False)
class Program:
    """A routine made ready to run."""

    routine: Routine
    dataflow: Dataflow
    basic_blocks: list[BasicBlock]  # by rank
    loop_summaries: dict[Loop, LoopSummary]
    actions: dict[BasicBlock, list[Action]] = field(default_factory=dict)
    tests: dict[BasicBlock, Reader] = field(default_factory=dict)  # of those that branch
    collectives: dict[BasicBlock, Collective] = field(default_factory=dict)


class Frame:
    """The registers of all the lanes that have called a routine from one place."""

    def __init__(
        self,
        batch: Batch,
        program: Program,
        regions: dict[str, Region],
        caller: Place | None = None,
    ) -> None:
        self.batch = batch
        self.program = program
        self.regions = regions
        self.caller = caller  # the place of the call; None for the kernel itself
        # The ranks of the calls that lead here, the outermost first.
        self.rank: tuple[int, ...] = (*caller[0].rank, caller[1].rank) if caller else ()
        self.registers = batch.globals | addresses(regions)
        self.lanes = Lanes(batch.alive)  # those that are running now
        self.kept: Container[str] = ()  # registers that lanes waiting elsewhere still need
        self.trips: dict[Loop, int] = {}  # since each loop was last entered
        self.lanes_in_last_lap: dict[Loop, int] = {}  # of each loop that polls
        self.served: Array | None = None  # lanes that have made this access, in another array

    def partners(self, shuffle: BasicBlock) -> Array:
        """For each lane of the batch, the number of the lane whose value this shuffle gives it."""
        collective = self.program.collectives[shuffle]
        mask = self.lanes.mask
        own_numbers = np.arange(mask.size).reshape(mask.shape)
        other_operands = (read(self) for read in collective.reads[1:])
        return collective.compute(self.batch, self.lanes, own_numbers, *other_operands)[0]

    def members(self, basic_block: BasicBlock) -> Array:
        """The mask of a shuffle, vote or `__syncwarp`, which is its last operand."""
        return self.program.collectives[basic_block].reads[-1](self).view(np.uint32)

    def learners_line(self, line: int) -> int:
        """A library's functions have no lines, so theirs is the line that called them."""
        frame = self
        while not line and frame.caller:
            frame, call = frame.caller
            line = call.line
        return line

    def write(self, name: str, value: Array) -> None:
        """Set a register, in every lane unless some other lane still needs its old value.

        That may be the junk of one that it never set, which machine code counts on finding there.
        """
        if name in self.kept:
            old = self.registers.get(name, _unset(value.dtype))
            value = np.where(self.lanes.mask, value, cast(old, value.dtype))
        self.registers[name] = value


def _unset(dtype: DType) -> Array:
    return _FALSE if dtype.kind == "b" else JUNK


def reader(operand: object, dtype: DType) -> Reader:
    """A function that fetches an operand from a frame. It may be a constant, or `!predicate`."""
    name = str(operand)
    if (constant := literal(name, dtype)) is not None:
        return lambda frame: constant
    if name[0] == "!":
        positive = reader(name[1:], dtype)
        return lambda frame: ~positive(frame)
    unset = _unset(dtype)

    def read(frame: Frame) -> Array:
        value = frame.registers.get(name, unset)
        return value if value.dtype is dtype else cast(value, dtype)

    return read
