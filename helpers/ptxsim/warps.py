"""Instructions in which threads look at each other's registers: shuffles, votes, barriers."""

import numpy as np

from .arithmetic import PRED, U32
from .ptx import TYPES, Array, Instruction
from .state import WARP, Frame, Step, reader


def _by_warp(frame: Frame, value: Array) -> Array:
    return np.broadcast_to(value, frame.lanes.mask.shape).reshape(-1, WARP)


def _ballot(frame: Frame, votes: Array) -> Array:
    """For every lane, a bit for each running lane of its warp that votes yes."""
    bits = np.packbits(_by_warp(frame, votes & frame.lanes.mask), axis=1, bitorder="little")
    return bits.view(U32).repeat(WARP).reshape(frame.lanes.mask.shape)


def shuffle(instruction: Instruction) -> Step:
    reads = [reader(operand, TYPES["s32"]) for operand in instruction.sources[:3]]
    mode, lane = instruction.mods[-2], np.arange(WARP)

    def step(frame: Frame) -> None:
        value, by, packed = (_by_warp(frame, read(frame)) for read in reads)
        by, segment = by & 31, packed >> 8 & 31
        first = lane & segment
        limit = first | packed & 31 & ~segment
        moves = {
            "up": lane - by,
            "down": lane + by,
            "bfly": lane ^ by,
            "idx": first | by & ~segment,
        }
        inside = moves[mode] >= limit if mode == "up" else moves[mode] <= limit
        value = np.take_along_axis(value, np.where(inside, moves[mode], lane), axis=1)
        for name, result in zip(instruction.results, (value, inside), strict=False):
            frame.write(name, result.reshape(frame.lanes.mask.shape))

    return step


def vote(instruction: Instruction) -> Step:
    read, members = reader(instruction.sources[0], PRED), reader(instruction.sources[1], U32)
    decide = {
        "ballot": lambda yes, no: yes,
        "any": lambda yes, no: yes != 0,
        "all": lambda yes, no: no == 0,
        "uni": lambda yes, no: (yes == 0) | (no == 0),
    }[instruction.mods[-2]]

    def step(frame: Frame) -> None:
        yes, no = (_ballot(frame, side) & members(frame) for side in (read(frame), ~read(frame)))
        frame.write(instruction.results[0], decide(yes, no))

    return step


def active_mask(instruction: Instruction) -> Step:
    return lambda frame: frame.write(instruction.results[0], _ballot(frame, frame.lanes.mask))


def barrier(instruction: Instruction) -> Step:
    """Pass a barrier. The executor has already gathered the threads at it."""
    if "arrive" in instruction.mods or (len(instruction.operands) > 1 and not instruction.results):
        raise LookupError("a barrier for part of a block")

    def step(frame: Frame) -> None:
        mask = frame.lanes.mask
        for observer in frame.batch.observers:
            if "warp" in instruction.mods:
                observer.warp_barrier(frame.lanes)
            else:
                observer.barrier(np.asarray(mask.any(axis=1)))
        for name in instruction.results:  # __syncthreads_count, _and and _or
            votes = reader(instruction.sources[-1], PRED)(frame) & mask
            yes, voters = (each.sum(axis=1, keepdims=True, dtype=U32) for each in (votes, mask))
            tally = {"popc": yes, "and": yes == voters, "or": yes > 0}
            frame.write(name, next(tally[mod] for mod in instruction.mods if mod in tally))

    return step


def fence(instruction: Instruction) -> Step:
    def step(frame: Frame) -> None:
        for observer in frame.batch.observers:
            observer.fence()

    return step
