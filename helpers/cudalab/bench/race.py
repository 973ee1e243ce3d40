"""`cudalab.race` and `gpu_time`: measured on a GPU, and else estimated.

With no GPU even the course's own launches are estimated, though a record has their times. An
estimate errs by several per cent, so after a recorded time any edit would look like a gain or
a loss.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

import ptxsim
from ptxsim import for_learner

from ..base import backend, simulator, syllabus
from ..base.sizes import WAS_CUT, require_sizes, spell
from ..base.tables import listed
from ..base.telling import each_mistake_once
from ..hardware import stopwatch
from ..hardware.record import LIBRARIES, Row
from ..problems import catalogue, learning
from ..problems.problem import Problem, Sizes
from ..views.limits import LAUNCH
from ..views.results import ESTIMATED, MEASURED, Entry, Race, estimated_for
from . import cautions, full_size, peers, recorded
from .workload import Launcher, Workload, at_full_size, fit_the_card, largest_bytes


def gpu_time(launch: Callable[[], object]) -> float:
    """The median seconds of `launch()` on the GPU. The simulator runs it once, and estimates."""
    if backend.current().gpu:
        return stopwatch.time_launches(launch)[0]
    return ptxsim.time_of(launch)


def _measure(
    workload: Workload, launchers: Mapping[str, Launcher], libraries: bool
) -> tuple[list[Entry], list[str]]:
    rows: list[Row] = []
    for name, launcher in launchers.items():
        if rows:
            workload.renew()
        rows.append(workload.time(name, launcher))
    found = peers.time_all(workload) if libraries else peers.Results()
    rows += [*found.rows, workload.time_copy()]
    entries = [
        Entry(row.name, row.seconds, row.gbps, MEASURED, is_library=row in found.rows)
        for row in rows
    ]
    return entries, found.skipped


def _estimate(name: str, launcher: Launcher, workload: Workload) -> Entry:
    jobs = full_size.jobs_of(name, launcher, workload)
    card = simulator.card()
    seconds = sum(job.seconds(card) for job in jobs)
    slowest = max(jobs, key=lambda job: job.seconds(card))
    forecast = slowest.forecast(card) if slowest.launch else None
    gbps = workload.least_bytes / seconds / 1e9
    dram = sum(sum(job.forecast(card).traffic.dram.values()) for job in jobs if job.launch)
    waste = 1 - workload.least_bytes / max(dram, workload.least_bytes)
    return Entry(name, seconds, gbps, ESTIMATED, forecast, len(jobs), waste)


def _estimate_copy(workload: Workload) -> Entry:
    size = workload.copied_bytes
    seconds = ptxsim.streaming_seconds(simulator.card(), size, size)
    return Entry("copy", seconds, 2 * size / seconds / 1e9, ESTIMATED)


def _cautions(workload: Workload, asked: Sizes, entries: Sequence[Entry]) -> list[str]:
    """What the size does to the times."""
    sizes = workload.sizes
    found = [] if sizes == asked else [WAS_CUT]
    times = {entry.name: entry.seconds for entry in entries[:-1] if not entry.is_library}
    if workload.problem.operations or not syllabus.is_taught("of a copy"):
        entries = entries[:-1]  # the copy is not shown
    by_launch = [
        entry.name
        for entry in entries
        if entry.limiter == LAUNCH or cautions.is_mostly_launch(entry.seconds, entry.launches)
    ]
    others = [entry.name for entry in entries if entry.name not in by_launch]
    if len(by_launch) > len(others) + 2:
        by_launch = [f"all but {listed(others)}" if others else "all of these"]
    if workload.problem is learning.ATTENTION:
        return found + cautions.of_attention(sizes, by_launch, times)
    if workload.problem in (learning.SOFTMAX, learning.RMS_NORM):
        return found + cautions.of_rows(sizes, workload.least_bytes, by_launch, times)
    if len(sizes) == 3 and sum(each.ndim == 2 for each in workload.inputs) == 2:
        return found + cautions.of_product(sizes, by_launch, times)
    return found + cautions.of_streaming(sizes, workload.least_bytes, by_launch, times)


@each_mistake_once()
def _rehearse(
    problem: Problem, sizes: Sizes, dtype: Any, launchers: Mapping[str, Launcher]
) -> dict[str, ptxsim.Counters]:
    """Check each entrant at small, awkward sizes. The simulator also counts the last of them."""
    # On a GPU, an entrant that is made for the full size alone must not run off its arrays.
    full = largest_bytes(problem, sizes, dtype)
    counters = {}
    all_small = problem.small_sizes(sizes)
    for small in all_small:
        workload = Workload(problem, small, dtype, full if backend.current().gpu else 0)
        for name, launcher in launchers.items():
            counters[name] = ptxsim.Counters()
            watchers = [counters[name]] if small == all_small[-1] else []  # counting is slow
            with nullcontext() if backend.current().gpu else ptxsim.rehearsal(*watchers):
                workload.check(name, launcher)
        del workload
    return counters


def _require_entrants(launchers: Any, published: Any, libraries: bool) -> None:
    if not isinstance(launchers, Mapping) or not all(
        isinstance(name, str) and callable(launcher) for name, launcher in launchers.items()
    ):
        raise for_learner(TypeError('the entrants must be functions by name: {"mine": launch}'))
    if taken := {"copy", *(LIBRARIES if libraries else ())} & set(launchers):
        raise for_learner(ValueError(f"the name {taken.pop()!r} is taken; choose another"))
    if not isinstance(published, Mapping) or not all(
        isinstance(x, str) for x in published.values()
    ):
        raise for_learner(TypeError('`published` must be texts by name: {"mine": "3,282 us"}'))
    if strangers := set(published) - {*launchers, "copy", *LIBRARIES}:
        known = f"the entrants are: {', '.join(launchers)}"
        raise for_learner(ValueError(f"`published` names {strangers.pop()!r}, but {known}"))


def race(
    op: str | Callable[..., Any],
    shape: tuple[int, ...],
    launchers: Mapping[str, Launcher],
    *,
    dtype: Any = np.float32,
    libraries: bool = False,
    published: Mapping[str, str] | None = None,
    inputs: Callable[..., Sequence[Any]] | None = None,
    advise: str | None = None,
) -> Race:
    """Check and time functions of (out, *inputs) on random GPUArrays, beside a plain copy."""
    problem = catalogue.find(op, inputs)
    if np.dtype(dtype) not in (np.float32, np.float64, problem.dtype or np.float32):
        raise for_learner(
            ValueError("`dtype` must be float32 or float64; for others, pass inputs=")
        )
    published = {} if published is None else published
    _require_entrants(launchers, published, libraries and bool(problem.output))
    sizes = fit_the_card(problem, require_sizes(shape, problem.sides, problem.uses_y), dtype)
    if advise not in (None, *launchers):
        known = ", ".join(launchers)
        raise for_learner(ValueError(f"`advise` is {advise!r}, but the entrants are: {known}"))
    counters = _rehearse(problem, sizes, dtype, launchers)
    record = None
    if backend.current().gpu:
        workload = at_full_size(problem, sizes, dtype)
        entries, notes = _measure(workload, launchers, libraries and bool(problem.output))
        source = backend.current().measured
    else:
        with ptxsim.dry_run():
            workload = at_full_size(problem, sizes, dtype)
        entries = [_estimate(name, launcher, workload) for name, launcher in launchers.items()]
        for entry in entries:
            entry.tallies = counters[entry.name].tallies
        entries.append(_estimate_copy(workload))
        source = estimated_for(simulator.card())
        counted = f"The counts are of your own launches at {spell(problem.small_sizes(sizes)[-1])}."
        notes = [counted] if syllabus.is_taught("sectors/request") else []
        if libraries and not (record := recorded.libraries_for(workload)):
            notes.append("The libraries were not recorded for this problem, size and card.")
    return Race(
        f"{problem.name}, {spell(workload.sizes)}, {problem.case or workload.dtype}",
        entries,
        source,
        published=published,
        notes=notes,
        cautions=_cautions(workload, shape, entries),
        recorded=record,
        by_time=not problem.output,
        operations=problem.operations(*workload.sizes) if problem.operations else 0,
        of_halves=workload.dtype == np.float16,
        advise=advise,
    )
