"""The cycles that the average block needs of each unit of its multiprocessor, by source line."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..cards import SCHEDULERS, WARP, Card
from ..ptx.flow import BasicBlock
from ..ptx.operations import Caching, Op
from .assembling import Assembly
from .sample import LANES, WARPS, Sample

ByLine = dict[int, float]


def by_line() -> ByLine:
    return defaultdict(float)


@dataclass
class Demand:
    # Cycles of each scheduler, by the unit that is busy; `issue` is the starting of instructions.
    units: dict[str, ByLine] = field(default_factory=lambda: defaultdict(by_line))
    # One pipe serves L1 and shared memory: its cycles, by what they are spent on.
    pipe: dict[str, ByLine] = field(default_factory=lambda: defaultdict(by_line))
    active_lanes: float = WARP  # in the average instruction


def demand(sample: Sample, card: Card) -> Demand:
    """Add up the sample's visits, each by its weight, and share them out over its blocks.

    `traffic.analyse` must have found which loads miss L1.
    """
    found = Demand()
    runs: dict[tuple[Assembly, BasicBlock], float] = defaultdict(float)
    lanes = 0.0
    for visit in sample.visits:
        weight = visit.weights[WARPS] / len(sample.blocks)
        runs[visit.assembly, visit.basic_block] += visit.warps * weight
        size = sum(visit.assembly.issued[visit.basic_block].values())
        lanes += size * visit.lanes * visit.weights[LANES] / len(sample.blocks)
        if visit.rounds_of_match > 1:
            rounds = (visit.rounds_of_match - 1) * visit.warps * weight
            cycles = rounds * card.assembler.match.passes * card.special_cycles
            found.units["special"][visit.basic_block.line] += cycles / SCHEDULERS
        for each, touch in visit.touches.items():
            goes_round_l1 = each.operation.is_async and each.operation.caching is Caching.L2_ONLY
            if touch.region.space == "const" or goes_round_l1:
                continue
            usual = extra = "L1 cache"
            if touch.region.space == "shared":
                usual = "shared memory"
                extra = "shared atomics" if touch.kind == "atomic" else "bank conflicts"
            cycles = weight * card.l1_cycles
            found.pipe[usual][each.line] += touch.least_wavefronts * cycles
            found.pipe[extra][each.line] += (touch.wavefronts - touch.least_wavefronts) * cycles
            if touch.kind == "load" and touch.lines:
                fetched = touch.miss_share * len(touch.keys)
                found.pipe[usual][each.line] += fetched * weight * card.fill_cycles
    each_pass = {
        "float": card.float_cycles,
        "double": card.double_cycles,
        "integer": card.integer_cycles,
        "multiply": card.integer_cycles,
        "special": card.special_cycles,
        "tensor": card.tensor_cycles,
    }
    for (assembly, basic_block), count in runs.items():
        for line, instructions in assembly.issued[basic_block].items():
            found.units["issue"][line] += instructions * count / SCHEDULERS
        for each in basic_block.instructions:
            if (cost := assembly.costs[each]).unit:
                cycles = cost.passes * each_pass[cost.unit]
                found.units[cost.unit][each.line] += cycles * count / SCHEDULERS
            if each.waits_for or each.op is Op.TRANSPOSE:  # these go through that pipe too
                found.pipe["shared memory"][each.line] += count
    if issued := sum(found.units["issue"].values()) * SCHEDULERS:
        found.active_lanes = min(WARP, lanes / issued)
    return found


def closing_stores(sample: Sample) -> float:
    """The sectors and headers that the average block stores after its last loop, if it has one."""
    sent = 0
    for visit in reversed(sample.visits):
        if visit.basic_block.loops:
            return sent / len(sample.blocks)
        stores = (touch for touch in visit.touches.values() if touch.kind == "store")
        sent += sum(touch.sectors + touch.lines for touch in stores)
    return 0
