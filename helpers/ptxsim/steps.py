"""Turn each instruction, once, into a Python function of the running frame."""

from collections.abc import Callable

import numpy as np

from . import arithmetic, transfer, warps
from .arithmetic import PRED, U64
from .errors import LogicError
from .ptx import Array, Instruction, names
from .state import Frame, Lanes, Step, reader

CARRY = "%carry"


def _compute(instruction: Instruction) -> Step:
    operation, types = arithmetic.decode(instruction)
    reads = [reader(*each) for each in zip(instruction.sources, types, strict=True)]
    if len(instruction.results) > 1:
        raise LookupError("two results")
    result = instruction.results[0]
    return lambda frame: frame.write(result, operation(*[read(frame) for read in reads]))


def _repack(instruction: Instruction) -> Step:
    """`mov` between one register and a list of narrower ones, the lowest first."""
    whole, results, sources = (
        instruction.types[0],
        instruction.results,
        names(instruction.sources[0]),
    )
    whole = np.dtype(f"u{whole.itemsize}")
    piece = np.dtype(f"u{whole.itemsize // max(len(results), len(sources))}")
    reads, bits = (
        [reader(name, whole if len(sources) == 1 else piece) for name in sources],
        8 * piece.itemsize,
    )

    def step(frame: Frame) -> None:
        joined = sum(read(frame).astype(whole) << bits * at for at, read in enumerate(reads))
        for at, name in enumerate(results):
            frame.write(
                name, np.asarray(joined >> bits * at).astype(whole if len(results) == 1 else piece)
            )

    return step


def _with_carry(instruction: Instruction) -> Step:
    """The add, sub and mad of wider-than-register arithmetic, which `sin` and `%` use."""
    op, dtype = instruction.op.removesuffix("c"), instruction.types[-1]
    reads = [reader(operand, dtype) for operand in instruction.sources]
    carry_in = reader(CARRY if instruction.op.endswith("c") else "0", U64)

    def step(frame: Frame) -> None:
        *factors, last = (read(frame) for read in reads)
        first = (
            arithmetic.INTEGER[f"mul.{instruction.mods[0]}"](*factors)
            if op == "mad"
            else factors[0]
        )
        a, b = (arithmetic.unsigned(each).astype(object) for each in (first, last))
        b = b + carry_in(frame).astype(object)
        total: Array = a - b if op == "sub" else a + b
        frame.write(instruction.results[0], (total % 256**dtype.itemsize).astype(U64).astype(dtype))
        if "cc" in instruction.mods:
            frame.write(CARRY, (total >> 8 * dtype.itemsize) != 0)

    return step


def _trap(instruction: Instruction) -> Step:
    def step(frame: Frame) -> None:
        what = f"{frame.batch.who(frame.lanes.index[0])} reached a trap."
        mend = "The compiler puts one where C's behaviour is undefined."
        raise frame.batch.fault(LogicError, what, mend, instruction.line)

    return step


SPECIAL: dict[str, Callable[[Instruction], Step]] = {
    "ld": transfer.load,
    "ldu": transfer.load,
    "st": transfer.store,
    "shfl": warps.shuffle,
    "vote": warps.vote,
    "activemask": warps.active_mask,
    "bar": warps.barrier,
    "barrier": warps.barrier,
    "membar": warps.fence,
    "fence": warps.fence,
    "trap": _trap,
}


def build(instruction: Instruction, used: set[str]) -> Step:
    """`used` names the registers that the function reads. LookupError if there is no such step."""
    op = instruction.op
    if op in SPECIAL:
        return SPECIAL[op](instruction)
    if op in ("atom", "red"):
        return transfer.atomic(instruction, not used.isdisjoint(instruction.results))
    if op == "mov" and any(isinstance(operand, tuple) for operand in instruction.operands):
        return _repack(instruction)
    if "cc" in instruction.mods or op in ("addc", "subc", "madc"):
        return _with_carry(instruction)
    return _compute(instruction)


def guarded(instruction: Instruction, step: Step) -> Step:
    """Run a step only in the lanes where its `@predicate` holds."""
    if not instruction.guard:
        return step
    holds = reader(instruction.guard, PRED)

    def only_some(frame: Frame) -> None:
        lanes, needed = frame.lanes, frame.needed
        frame.lanes, frame.needed = Lanes(lanes.mask & holds(frame)), instruction.results
        if frame.lanes.count:
            step(frame)
        frame.lanes, frame.needed = lanes, needed

    return only_some
