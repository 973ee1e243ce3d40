"""What NVIDIA's assembler is likely to make of a routine.

PTX is not what a GPU runs. The assembler merges neighbouring accesses to shared memory, unrolls
small loops, and turns each instruction into none, one or many of the GPU's own. We guess at those
three things, as the estimate and a trace's count of instructions depend on them.
"""

import functools
import itertools
from collections import defaultdict
from dataclasses import dataclass

from ..cards import Assembler, Cost
from ..machine.frame import Program
from ..ptx.flow import BasicBlock, Loop
from ..ptx.loops import LoopSummary
from ..ptx.operations import Op, Ordering, Space
from ..ptx.syntax import Instruction, Routine
from .alignment import low_bits
from .branches import fenced, is_predicated
from .costs import FREE, costs_of, has_slow_path


@dataclass(frozen=True, eq=False)
class Assembly:
    costs: dict[Instruction, Cost]
    # The bytes of a merged access, for the first instruction of it, and 0 for the others.
    widths: dict[Instruction, int]
    unrolling: dict[Loop, int]  # how many trips are made into one
    # How many instructions a warp issues each time that it runs a basic block, by source line.
    issued: dict[BasicBlock, dict[int, float]]
    predicated: set[BasicBlock]  # each ends in a branch that the assembler does without
    fenced: set[BasicBlock]  # none starts before all that came before it has started
    branching: set[Instruction]  # each has a branch to a slow path, which nothing is moved across


def _can_merge(instruction: Instruction) -> bool:
    """Whether it plainly moves one word, or loads one half, of shared or constant memory."""
    operation = instruction.operation
    is_half = operation.op is Op.LOAD and operation.dtype.itemsize == 2
    return (
        operation.op in (Op.LOAD, Op.STORE)
        and operation.space in (Space.SHARED, Space.CONST)
        and operation.ordering is Ordering.WEAK
        and operation.vector == 1
        and (operation.dtype.itemsize >= 4 or is_half)
        and not instruction.guard
    )


def _widths(routine: Routine, basic_blocks: list[BasicBlock]) -> dict[Instruction, int]:
    """Neighbouring accesses become one of up to 8 bytes, or 16 of shared words, where aligned."""
    low_of = low_bits(routine)
    found: dict[Instruction, int] = {}
    for basic_block, width in itertools.product(basic_blocks, (16, 8, 4)):
        groups = defaultdict(list)
        for each in basic_block.body:
            if _can_merge(each) and each not in found and each.operation.dtype.itemsize < width:
                base, offset = each.address
                is_word = each.operation.dtype.itemsize >= 4
                widest = 16 if is_word and each.operation.space is Space.SHARED else 8
                if min(widest, 2 ** low_of(base).bits) >= width:
                    groups[each.op, base, (low_of(base).rest + offset) // width].append(each)
        for group in groups.values():
            offsets = {each.address.offset for each in group}
            if len(offsets) * group[0].operation.dtype.itemsize == width:
                found |= dict.fromkeys(group, 0) | {group[0]: width}
    return found


def _adds_a_constant(instruction: Instruction) -> bool:
    return instruction.op is Op.ADD and not instruction.inputs[1].startswith("%")


def _unrolling(loop: Loop, program: Program, assembler: Assembler) -> int:
    """How many trips the assembler makes into one. It unrolls only small, plain, counted loops."""
    body = loop.instructions
    summary = program.loop_summaries[loop]
    tested = {name for limit in summary.limits for name in (limit.left, limit.right)}
    steps_by_constant = any(
        _adds_a_constant(each) and each.results[0] == each.inputs[0] and each.inputs[0] in tested
        for each in body
    )
    branches = [each for each in loop.members if each.condition]
    is_straight = sum(not is_predicated(each, assembler) for each in branches) == 1
    loads = {each for each in body if each.kind == "load" and each.operation.space is Space.GLOBAL}
    # NVIDIA's compiler has made four trips into one by now, but clang often leaves that undone.
    is_as_written = 0 < len(loads) < assembler.most_unrolling
    fills_a_tile = all(e.operation.space is Space.SHARED for e in body if e.kind == "store")
    may_store = is_as_written and (fills_a_tile or all(e.operation.is_read_only for e in loads))
    is_plain = not any(
        each.waits_for
        or each.op is Op.CALL
        or each.kind == "atomic"
        or (each.kind == "store" and not may_store)
        or has_slow_path(each)
        for each in body
    )
    size = sum(each.op not in (Op.MOVE, Op.NEG, Op.ABS) for each in body)
    is_small = size <= assembler.longest_unrolled
    if not (summary.only_counts and steps_by_constant and is_straight and is_plain and is_small):
        return 1
    # One whose address comes from another load can take over that load's register.
    ahead = sum(loads.isdisjoint(program.dataflow.loads_behind([e.address.base])) for e in loads)
    most = assembler.most_unrolling
    only_streams = ahead == len(loads) and not any(each.kind == "store" for each in body)
    if is_as_written and size <= assembler.longest_unrolled_twice and only_streams:
        most *= assembler.most_unrolling
    return max(1, min(most, assembler.most_loads_ahead // max(ahead, 1)))


def _counts_trips(instruction: Instruction, summary: LoopSummary) -> bool:
    """Whether it is a test or a count, of which one serves all the trips that are made into one."""
    if instruction.op is Op.COMPARE:
        return True
    return _adds_a_constant(instruction) and instruction.results[0] in summary.induction_variables


@functools.lru_cache(maxsize=256)
def assemble(program: Program, assembler: Assembler) -> Assembly:
    costs = costs_of(program.routine, program.dataflow, assembler)
    widths = _widths(program.routine, program.basic_blocks)
    costs |= {each: FREE for each, width in widths.items() if not width}
    unrolling = {}
    for loop, summary in program.loop_summaries.items():
        times = unrolling[loop] = _unrolling(loop, program, assembler)
        for each in loop.instructions:
            if _counts_trips(each, summary):
                instructions, unit, passes, wait = costs[each]
                costs[each] = Cost(instructions / times, unit, passes / times, wait)
    issued: dict[BasicBlock, dict[int, float]] = {}
    for basic_block in program.basic_blocks:
        lines = issued[basic_block] = defaultdict(float)
        for each in basic_block.instructions:
            lines[each.line] += costs[each].instructions
        if basic_block.condition:
            rejoins = not any(after.closes or after.ends for after in basic_block.next)
            times = unrolling[basic_block.loops[-1]] if basic_block.loops else 1
            lines[basic_block.line] += (assembler.rejoining_branch if rejoins else 1) / times
    entry = program.basic_blocks[0]
    issued[entry][entry.line] += assembler.opening
    predicated = {each for each in program.basic_blocks if is_predicated(each, assembler)}
    branching = {each for each in costs if costs[each] is not FREE and has_slow_path(each)}
    unrolled = (loop.members for loop, times in unrolling.items() if times > 1)
    apart = fenced(program.basic_blocks, costs, assembler).difference(*unrolled)
    return Assembly(costs, widths, unrolling, issued, predicated, apart, branching)
