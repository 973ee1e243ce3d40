"""Notice that launches leave work undone, at a size that is too large to run.

A right entrant reads all of each input and writes all of the output. We run a few blocks of each
launch, and ask two things of each array. Do the bytes, scaled up to the grid, come to its size? Do
the blocks reach both its ends? A sample can fall short by chance, so a shortfall counts only if it
is in every one of several. Of a scratch array, we ask that what is read is what was written.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

import ptxsim
from ptxsim import SECTOR, Access, Array, Extent, Extents, Job, Launch, Observer, Region, Use

from ..base import simulator
from .journal import Journal

ROUNDS, BLOCKS = 12, 16  # samples, and the blocks in each
LEAST_SHARE = 0.99  # of an array's bytes; the weights of a loop's trips are this rough
LEAST_REACH = 0.97  # of the way from one end to the other
OUTPUT = "the output"


def _total(parts: Iterable[Extents]) -> Extents:
    total: Extents = {}
    for part in parts:
        for key, extent in part.items():
            total[key] = total.get(key, Extent()) + extent
    return total


def _of_copies(uses: Sequence[Use]) -> Extents:
    return _total(
        {(use.region, use.verb != "load"): Extent(use.spans.size, use.spans.first, use.spans.end)}
        for use in uses
        if use.spans
    )


def _corners(launch: Launch) -> Array:
    """The first and the last two along each axis, since many grids have a block to spare."""
    grid = launch.geometry.grid[::-1]
    ends = [sorted({0, max(0, side - 2), side - 1}) for side in grid]
    return np.array([np.ravel_multi_index(place, grid) for place in itertools.product(*ends)])


def _takes_tickets(job: Job) -> bool:
    """Whether an atomic counter hands out the work. Then any sample gets the first pieces, so
    only its bytes can be judged, and not its reach."""
    assert job.launch
    steering = {how.parameters[0].name for how in job.launch.arrays.values() if how.steers}
    accesses = job.forecast(simulator.card()).usage.accesses
    return any(each.kind == "atomic" and each.array in steering for each in accesses)


class _Sampler:
    """Samples one launch. Its corners run once: they reach furthest, and may have extra work."""

    def __init__(self, job: Job) -> None:
        assert job.launch
        self._launch = job.launch
        self._usage = job.forecast(simulator.card()).usage
        self._rng = np.random.default_rng(0)
        self._takes_tickets = _takes_tickets(job)
        corners = _corners(self._launch)
        self._share_of_corners = len(corners) / self._launch.geometry.blocks
        self._at_corners = self._run(corners)

    def _run(self, blocks: Array) -> Extents:
        """Blocks that do not run to an end get the benefit of the doubt."""
        launch = self._launch
        with launch.revived():
            found = ptxsim.extents_of(launch, simulator.card(), blocks)
        if found is None:
            keys = itertools.product(launch.arrays, (False, True))
            return {key: Extent(key[0].size, 0, key[0].size) for key in keys}
        if self._takes_tickets:
            return {key: replace(each, start=0, stop=key[0].size) for key, each in found.items()}
        return found

    def _with_corners(self, typical: Extents) -> Extents:
        extra = {}
        for key, extent in self._at_corners.items():
            more = max(0, extent.moved - typical.get(key, Extent()).moved)
            extra[key] = replace(extent, moved=more * self._share_of_corners)
        return _total([typical, extra])

    def by_the_estimate(self) -> Extents:
        """From the sample that the estimate has taken already."""
        regions = {how.parameters[0].name: region for region, how in self._launch.arrays.items()}
        return self._with_corners(
            _total(
                {(regions[each.array], each.kind != "load"): Extent(each.used_bytes)}
                for each in self._usage.accesses
                if each.space == "global" and each.array in regions
            )
        )

    def afresh(self) -> Extents:
        """From a block at random in each of several equal stretches of the grid."""
        blocks = self._launch.geometry.blocks
        count = min(blocks, BLOCKS, self._launch.blocks_in_a_batch)
        edges = np.linspace(0, blocks, count + 1).astype(np.int64)
        return self._with_corners(self._run(self._rng.integers(edges[:-1], edges[1:])))


def _share_done(size: int, seen: Extent) -> float | None:
    """The share of an array that is used, if that is surely not all of it."""
    share = seen.moved / size
    reach = max(0, seen.stop - seen.start) / size
    misses_the_end = round(seen.moved) < size and seen.stop < size and not seen.is_rough
    if share < LEAST_SHARE or reach < LEAST_REACH or misses_the_end:
        return min(share, reach)
    return None


def _shortfalls(seen: Extents, arrays: Sequence[Region]) -> Iterator[tuple[str, str]]:
    """The role of each array that is left short, and words that follow "its launches"."""
    for at, region in enumerate(arrays):
        role = f"input {at}" if at else OUTPUT
        share = _share_done(region.size, seen.get((region, role == OUTPUT), Extent()))
        if share is not None:
            part = f"about {100 * share:.2g}%" if share < LEAST_SHARE else "part"
            yield role, f"{'write' if role == OUTPUT else 'read'} only {part} of {role}"
    for (region, is_written), written in seen.items():
        if is_written and region not in arrays and (read := seen.get((region, False))):
            less, more = sorted((read.stop, written.stop))
            if less + SECTOR < LEAST_REACH * more:
                short, full = ("read", "write") if less == read.stop else ("write", "read")
                part = f"about {100 * less / more:.2g}%"
                yield "scratch", f"{short} only {part} of what they {full} of `{region.name}`"


def sampled_shortfalls(journal: Journal, arrays: Sequence[Region]) -> dict[str, str]:
    """What a dry run's jobs leave undone, by the array's role. `arrays` has the output first."""
    copies = _of_copies(journal.uses)
    samplers = [_Sampler(job) for job in journal.jobs if job.launch]
    seen = _total([copies, *(each.by_the_estimate() for each in samplers)])
    for _ in range(ROUNDS):
        if not any(_shortfalls(seen, arrays)):
            break
        for key, extent in _total([copies, *(each.afresh() for each in samplers)]).items():
            before = seen.get(key, Extent())
            seen[key] = replace(before + extent, moved=max(before.moved, extent.moved))
    return dict(_shortfalls(seen, arrays))


class Census(Observer):
    """Notes the extents of launches that really run, in full."""

    def __init__(self) -> None:
        self._seen: Extents = {}

    def access(self, access: Access) -> None:
        if access.region.space == "global":
            offsets = np.unique(access.offsets)
            extent = Extent(offsets.size * access.size, offsets[0], offsets[-1] + access.size)
            key = access.region, access.kind != "load"
            self._seen[key] = self._seen.get(key, Extent()) + extent

    def shortfalls(self, journal: Journal, arrays: Sequence[Region]) -> dict[str, str]:
        return dict(_shortfalls(_total([self._seen, _of_copies(journal.uses)]), arrays))
