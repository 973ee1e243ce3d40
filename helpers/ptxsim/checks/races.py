"""Find races: two threads use one cell, one of them writes, and nothing orders the two.

Our threads run in step, which hides races, so each cell remembers its last writer and two
readers as stamps. The tables are of bounded size: in an array of more than CELLS cells a
stamp may be evicted, which can hide a race but never invents one.
"""

import bisect

import numpy as np

from ..errors import warn
from ..memory import Region
from ..observer import Access, Observer
from ..ptx import Array
from ..state import WARP, Batch, Lanes

CELL_BITS = 20
CELLS = 1 << CELL_BITS
# A stamp, from the top: which of the cells that share a slot, when, whether atomic, which lane.
TAG, TICK, ATOMIC, LANE = 50, 18, 1 << 17, (1 << 17) - 1
TICKS = (1 << TAG - TICK) - 1


class Shadow:
    def __init__(self, region: Region, grain: int) -> None:
        self.grain = grain  # bytes a cell: the narrowest access so far
        slots = min(CELLS, len(region.data) // grain + 1)
        self.writer, self.reader, self.other_reader = (np.zeros(slots, np.int64) for _ in range(3))
        self.was_read = self.was_written = False


class Races(Observer):
    def __init__(self) -> None:
        self.shadows: dict[Region, Shadow] = {}
        self.found: dict[Region, str] = {}
        self.history: list[tuple[int, str]] = [(0, "")]  # each tick's line and verb
        self.starts: list[tuple[int, int]] = []  # each batch's first tick and first block
        self.fenced = self.published = 1

    @property
    def now(self) -> int:
        return len(self.history)

    def begin(self, batch: Batch) -> None:
        self.batch = batch
        self.starts.append((self.now, batch.blocks.start))
        self.block_synced = np.full(len(batch.blocks), self.now)
        self.warp_synced: Array | None = None

    def barrier(self, blocks: Array) -> None:
        self.block_synced[blocks] = self.now

    def warp_barrier(self, lanes: Lanes) -> None:
        if self.warp_synced is None:
            self.warp_synced = np.zeros(lanes.mask.size, np.int64)
        self.warp_synced[lanes.index] = self.now

    def fence(self) -> None:
        self.fenced = self.now

    def _unordered(self, access: Access, old: Array, new: Array) -> Array:
        """Where the old stamps are another thread's, with no barrier since."""
        floor = self.published
        if access.region.space == "shared":
            floor = max(floor, int(self.block_synced.min()))
        at = np.flatnonzero(((old ^ new) < 1 << TAG) & (old & TICKS << TICK >= floor << TICK))
        if not at.size:
            return at
        old, new = old[at], new[at]
        tick, them, us = old >> TICK & TICKS, old & LANE, new & LANE
        block = us // self.batch.width
        ordered = (them == us) | (them // self.batch.width == block) & (
            tick < self.block_synced[block]
        )
        this_batch = tick >= self.starts[-1][0]
        if self.warp_synced is not None:
            synced = np.minimum(self.warp_synced.take(them, mode="clip"), self.warp_synced[us])
            ordered |= (them // WARP == us // WARP) & (tick < synced)
        return np.asarray(at[~(ordered & this_batch | (old & new & ATOMIC != 0))])

    def access(self, access: Access) -> None:
        region, mods = access.region, access.instruction.mods
        is_atomic = access.kind == "atomic" or ("volatile" in mods and region.space == "global")
        if is_atomic:  # a fence and then an atomic is how blocks hand each other results
            self.published = self.fenced
        if region.space not in ("global", "shared") or region in self.found or "cas" in mods:
            return
        if access.kind == "load" and self.batch.launch.arrays.get(region):
            return  # the kernel never writes to it
        shadow = self.shadows.get(region)
        if shadow is None or access.size < shadow.grain:
            shadow = self.shadows[region] = Shadow(region, access.size)
        cells, lanes, each = access.index, access.lanes, access.size // shadow.grain
        if each > 1:
            cells, lanes = (cells[:, None] * each + np.arange(each)).ravel(), lanes.repeat(each)
        slots, stamps = cells, lanes + (self.now << TICK | is_atomic * ATOMIC)
        if len(shadow.writer) == CELLS:
            slots, stamps = cells & CELLS - 1, stamps | cells >> CELL_BITS << TAG
        self.history.append((access.instruction.line, access.verb))

        def clash(old: Array, at: Array) -> bool:
            if at.size:
                offset = int(access.offsets[at[0] // each] + at[0] % each * shadow.grain)
                self._report(access, offset, int(lanes[at[0]]), int(old[at[0]]))
            return bool(at.size)

        def against(table: Array) -> tuple[Array, Array]:
            old = table[slots]
            return old, self._unordered(access, old, stamps)

        if access.kind == "load":
            if not (shadow.was_written and clash(*against(shadow.writer))):
                self._note_readers(shadow, slots, stamps)
            return
        if shadow.was_read and any(
            clash(*against(t)) for t in (shadow.reader, shadow.other_reader)
        ):
            return
        old, at = against(shadow.writer)
        shadow.writer[slots], shadow.was_written = stamps, True
        if is_atomic:
            clash(old, at)
            return
        grain = np.dtype(f"V{shadow.grain}")  # storing what is already there is no race
        new = access.values.view(grain).ravel()
        if at.size and clash(old, at[region.cells(grain)[cells[at], 0] != new[at]]):
            return
        old = shadow.writer[slots]  # lanes of this very store that chose one cell
        if (at := np.flatnonzero(old != stamps)).size:
            at = at[cells[at] >> CELL_BITS == old[at] >> TAG]
            winners = np.searchsorted(access.lanes, old[at] & LANE) * each + at % each
            clash(old, at[new[winners] != new[at]])

    def _note_readers(self, shadow: Shadow, slots: Array, stamps: Array) -> None:
        old = shadow.reader[slots]
        keep = ((old ^ stamps) & LANE != 0) | (old >> TICK & TICKS < self.starts[-1][0])
        shadow.other_reader[slots[keep]] = old[keep]
        shadow.reader[slots], shadow.was_read = stamps, True
        lost = shadow.reader[slots] != stamps
        shadow.other_reader[slots[lost]] = stamps[lost]

    def _report(self, access: Access, offset: int, lane: int, stamp: int) -> None:
        batch, tick, here = self.batch, stamp >> TICK & TICKS, access.instruction.line
        line, verb = self.history[tick]
        first = self.starts[bisect.bisect_right(self.starts, tick, key=lambda s: s[0]) - 1][1]
        same_block = (
            first + (stamp & LANE) // batch.width == batch.blocks.start + lane // batch.width
        )
        if verb == access.verb == "writes" and line == here:
            mend = (
                "The cell is written twice. Check the index: each thread needs a cell of its own."
            )
        elif access.region.space == "global" and "reads" in (verb, access.verb) and line == here:
            mend = "If threads add to one cell, use atomicAdd; else write to a second array."
        elif line == here:
            mend = (
                "If threads add to one cell, use atomicAdd; else read, __syncthreads(), then write."
            )
        elif same_block:
            mend = "Put __syncthreads() between the two."
        else:
            mend = (
                "No barrier orders two blocks. Use a second array, a second launch, or an atomic."
            )
        what = (
            f"a race on {access.region.element(offset)}: {batch.who(lane)} {access.verb} it, and "
            f"{batch.who(stamp & LANE, first)} {verb} it on line {line}, in no fixed order."
        )
        self.found[access.region] = batch.describe(what, mend, here, line)

    def end(self) -> None:
        for message in self.found.values():
            warn(message)
