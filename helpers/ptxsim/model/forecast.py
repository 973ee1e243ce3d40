"""The bounds on a launch's time, and the time that they make together."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from ..cards import SCHEDULERS, SECTOR, Card
from ..compile.build import Resources
from ..errors import LaunchError, for_learner
from ..launch.launch import Launch
from ..machine.threads import Geometry
from ..ptx.operations import Op
from . import constants, contention, sampling, waiting, work
from .joining import DRAM, INSTRUCTIONS, L2, LATENCY, TENSOR, Overlap
from .occupancy import Occupancy, likely_registers, loads_in_flight
from .sample import Sample
from .traffic import Traffic, analyse, lost
from .usage import Usage, usage_of
from .work import ByLine

DOUBTS = {
    "unfinished": "The loop on line {} was not followed to its end, so it may take longer.",
    "assumed": "Trips of the loop on line {} were skipped, so threads may leave it sooner.",
    "unseen": "Not all blocks were looked at, and the loop on line {} may be longer in another.",
    "constant_walk": "Line {} walks through more constants than their cache holds. That is ten "
    "times as slow if warps fall out of step, and whether they do is a guess.",
}
QUEUES = "atomics", "starting blocks"
SLOWEST, LAUNCH = "the slowest block", "the launch"


@dataclass(frozen=True)
class Bound:
    """The time that one part of the card would need, if nothing else held it back."""

    seconds: float
    line: int | None = None  # that costs most


@dataclass(frozen=True)
class Forecast:
    card: Card
    bounds: dict[str, Bound]
    overlap: Overlap
    late_start: float  # the share of the blocks that have to end before the slowest can start
    geometry: Geometry
    usage: Usage
    occupancy: Occupancy
    resources: Resources | None  # None if the compiler cannot say
    registers: int  # of a thread; a guess, if the compiler cannot say
    traffic: Traffic
    busiest_unit: str
    active_lanes: float
    waits_on_memory: bool  # more than on arithmetic
    unfinished: int | None  # the line of a loop that was given up, so the time is a least
    assumed: int | None  # the line of a loop whose skipped trips may have held a way out
    unseen: int | None  # the line of a loop that may be longer in blocks that were not looked at
    constant_walk: int | None  # the line of a loop whose time depends on its warps' keeping in step

    @property
    def limiter(self) -> str:
        return max(self.bounds, key=lambda name: self.bounds[name].seconds)

    @property
    def seconds(self) -> float:
        return self.seconds_if({})

    @property
    def unevenness(self) -> float:
        """The slowest block's time, over that which the blocks would need if they were alike."""
        slowest = self.bounds.get(SLOWEST, Bound(0)).seconds
        return slowest / self.seconds_if({SLOWEST: 0, LAUNCH: 0})

    @property
    def doubts(self) -> list[str]:
        """A sentence for each thing that the time rests on, and that we did not see."""
        words = DOUBTS.items()
        return [text.format(line) for name, text in words if (line := getattr(self, name))]

    def seconds_if(self, left: Mapping[str, float]) -> float:
        """The time if only these shares of some bounds were left.

        A queue hides the bounds that overlap. The slowest block may outlast both. The launch adds.
        """
        bounds = {name: each.seconds * left.get(name, 1) for name, each in self.bounds.items()}
        launch = bounds.pop(LAUNCH)
        slowest = bounds.pop(SLOWEST, 0)
        queues = [bounds.pop(name) for name in QUEUES]
        usual = max(self.overlap.seconds(bounds), *queues)
        return launch + float(max(usual, self.late_start * usual + slowest))


def _total(lines: ByLine) -> float:
    return float(sum(lines.values()))


def _costliest(lines: ByLine) -> int | None:
    """The source line that costs most. Line 0 stands for what is due to none."""
    return max(
        (line for line in lines if line and lines[line]), key=lines.__getitem__, default=None
    )


def _bound(lines: ByLine, seconds_each: float) -> Bound:
    return Bound(_total(lines) * seconds_each, _costliest(lines))


def _busiest(units: Mapping[str, ByLine], default: str) -> str:
    return max(units, key=lambda name: _total(units[name]), default=default)


def _l2(traffic: Traffic, card: Card, port: float) -> Bound:
    """Requests and stores go one way, and loaded sectors the other. `port` is the seconds that
    each of the launch's bytes takes at the busiest multiprocessor's own connection."""
    going = _bound(traffic.to_l2, max(1 / card.to_l2_rate, port))
    coming = _bound(traffic.from_l2, max(1 / card.from_l2_rate, port / 2))
    return max(going, coming, key=lambda bound: bound.seconds)


@dataclass(frozen=True)
class _Overlapping:
    """The bounds that overlap, and what was found on the way to them."""

    bounds: dict[str, Bound]
    overlap: Overlap
    traffic: Traffic
    life: waiting.Life
    demand: work.Demand
    constant_walk: int | None


def _overlapping(
    launch: Launch, card: Card, sample: Sample, blocks: int, registers: int, cold: float | None
) -> _Overlapping:
    """For so many blocks, which are like those of the sample."""
    warps = launch.geometry.warps
    room = Occupancy.of(card, warps, registers, launch.shared_bytes)
    each_processor = math.ceil(blocks / card.multiprocessors)  # blocks, in the busiest one
    resident = min(room.blocks, each_processor)
    waves = each_processor / resident
    cycle = 1e-9 / card.gigahertz
    l1_bytes = card.l1_bytes - resident * (launch.shared_bytes + card.reserved_shared_bytes)
    contention.count_rivals(sample, min(blocks, resident * card.multiprocessors))
    traffic = analyse(
        sample, card, blocks, resident, l1_bytes, cold, blocks < launch.geometry.blocks
    )
    has_barriers = launch.kernel.has(Op.BARRIER, Op.WARP_BARRIER)
    most_loads = loads_in_flight(launch.kernel.program, registers, card)
    life = waiting.life(sample, card, warps, has_barriers, most_loads)
    demand = work.demand(sample, card)

    pipe_name = _busiest(demand.pipe, "L1 cache")
    pipe_cycles = sum(map(_total, demand.pipe.values())) * each_processor
    if has_barriers:  # a block's warps then all wait for memory at once, and the pipe idles
        pipe_cycles += min(pipe_cycles, life.on_memory * waves) * card.lockstep / resident
    pipe = {pipe_name: Bound(pipe_cycles * cycle, _costliest(demand.pipe[pipe_name]))}
    tables = constants.demand(sample, card, launch.kernel.program, resident * warps)
    if _total(tables.cycles) * each_processor > pipe_cycles:  # it works beside that pipe
        pipe = {"constant cache": _bound(tables.cycles, each_processor * cycle)}
    busy_schedulers = min(SCHEDULERS, resident * warps)
    unit_seconds = each_processor * cycle * SCHEDULERS / busy_schedulers
    on_tensor_cores = demand.units.pop("tensor", None)
    life_cycles = max(_total(life.by_line) * waves, life.longest)
    bounds = {
        DRAM: _bound(traffic.dram, 1 / card.dram_rate),
        L2: _l2(traffic, card, port=each_processor / blocks * cycle / SECTOR),
        **pipe,
        INSTRUCTIONS: _bound(demand.units[_busiest(demand.units, "issue")], unit_seconds),
        LATENCY: Bound(life_cycles * cycle, _costliest(life.by_line)),
    }
    if on_tensor_cores:
        bounds[TENSOR] = _bound(on_tensor_cores, unit_seconds)
    copies_ahead = traffic.copied > _total(traffic.from_l2) / 2
    closing = work.closing_stores(sample) * resident * cycle
    overlap = Overlap(
        turns=resident if has_barriers else math.inf,
        copies_ahead=copies_ahead,
        tensor_hold=card.tensor_hold,
        closing=closing and min(1, closing / bounds[L2].seconds),
    )
    return _Overlapping(bounds, overlap, traffic, life, demand, tables.walk)


def forecast(launch: Launch, card: Card, is_first_run: bool = False) -> Forecast:
    """Unless `is_first_run`, arrays that fit in the L2 cache are taken to be there."""
    kernel = launch.kernel
    blocks = launch.geometry.blocks
    warps = launch.geometry.warps
    resources = kernel.module.build.resources(kernel.symbol, card.architecture)
    registers = resources.registers if resources else likely_registers(kernel.program, warps)
    room = Occupancy.of(card, warps, registers, launch.shared_bytes)
    if not room.blocks:
        problem = f"on the {card.name}, no block of this launch fits, for want of {room.limit}"
        raise for_learner(LaunchError(f"too many resources requested for launch: {problem}."))
    usual, slowest, last_slow, unseen = sampling.take(launch, card)
    found = _overlapping(launch, card, usual, blocks, registers, cold=1 if is_first_run else None)
    at_once = room.blocks * card.multiprocessors
    one_start = card.block_start * max(1, warps / card.warps_per_block_start)
    bounds = found.bounds | {
        "atomics": Bound(*contention.longest_queue(usual, card, blocks, at_once)),
        "starting blocks": Bound(blocks * one_start),
        LAUNCH: Bound(card.launch),
    }
    if slowest:
        alone = _overlapping(launch, card, slowest, 1, registers, found.traffic.cold)
        line = max(alone.bounds.values(), key=lambda bound: bound.seconds).line
        times = {name: each.seconds for name, each in alone.bounds.items()}
        bounds[SLOWEST] = Bound(alone.overlap.seconds(times), line)
    samples = [usual, slowest or usual]
    return Forecast(
        card=card,
        bounds=bounds,
        overlap=found.overlap,
        late_start=max(0, last_slow - at_once) / blocks,
        geometry=launch.geometry,
        usage=usage_of(launch, usual),
        occupancy=room,
        resources=resources,
        registers=registers,
        traffic=found.traffic,
        busiest_unit=_busiest(found.demand.units, "issue"),
        active_lanes=found.demand.active_lanes,
        waits_on_memory=found.life.on_memory > _total(found.life.by_line) / 3,
        unfinished=next((each.unfinished for each in samples if each.unfinished), None),
        assumed=next((each.assumed for each in samples if each.assumed), None),
        unseen=unseen,
        constant_walk=found.constant_walk,
    )


def streaming_seconds(card: Card, read: int, written: int) -> float:
    """The time of a copy or a fill on the device, or of one of `gpuarray`'s own operations."""
    dram = float(lost(read + written * card.written_room, card.l2_bytes)) * (read + written)
    to_l2 = written + (read + written) / 4  # a header for every four sectors
    return card.launch + max(
        dram / card.dram_rate, to_l2 / card.to_l2_rate, read / card.from_l2_rate
    )


def bus_seconds(card: Card, size: int, is_pinned: bool) -> float:
    """The time of a copy between the host and the device."""
    return card.copy_start + size / (card.pinned_rate if is_pinned else card.pageable_rate)
