"""The device: its memory, and the launches, copies and fills that work on it.

Each call does its work at once, and then tells the others what it did: `queues`, which knows what
a GPU would let overlap, and `inspection`, which follows memory from one task to the next. A front
translates its own calls into these, and puts the findings into its own terms.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from ..arrays import Array, DType
from ..errors import Error, fault
from ..findings import Finding, HostLine, Rows
from ..launch.global_memory import GlobalMemory
from ..launch.launch import Launch
from ..machine.events import Observer
from ..machine.memory import Region
from ..model.jobs import Job
from ..observers.checks import run_checked
from ..observers.contents import Contents
from .allocations import Allocation, Allocations, Kind
from .causes import with_cause
from .clock import Clock
from .coverage import Coverage
from .engines import Engine
from .fills import Pattern
from .host import Host, say_caveats
from .inspection import Inspection
from .operands import Operand, Use
from .order import Stream, Task
from .queues import Queues
from .repeats import Repeats
from .spans import Spans

ON_THE_CARD = Kind.DEVICE, Kind.MANAGED


class Listener(Protocol):
    """It is told of the device's work beforehand, and may raise to stop it."""

    def queued(self, job: Job) -> None:
        """A launch, a copy or a fill comes next."""

    def moving(self, uses: Sequence[Use]) -> None:
        """That job was no launch, and this is what it does to the device's memory."""


class Device:
    """`locate` gives the line that the host's code has reached, and `report` takes findings."""

    def __init__(
        self,
        host: Host,
        memory: GlobalMemory,
        locate: Callable[[], HostLine],
        report: Callable[..., None],
    ) -> None:
        self.host = host
        self.memory = memory
        self.allocations = Allocations()
        self.contents = Contents()
        self.clock = Clock(host.card, host.say_once)
        self.queues = Queues(self.clock, self.allocations, locate, report)
        self.dry_jobs: list[Job] | None = None  # in a dry run, jobs are listed and no kernel runs
        self.listener: Listener | None = None
        self._inspection = Inspection(self.allocations)
        self._repeats = Repeats(self.contents)
        self._locate = locate
        self._report = report

    # Memory.

    def allocate(self, size: int, rows: Rows | None = None) -> Region:
        region = self.memory.allocate(size)
        self.allocations[region] = Allocation(Kind.DEVICE, made=self._locate(), rows=rows)
        if self.dry_jobs is None:  # in a dry run, pages that nothing touches cost nothing
            region.poison()
            self.contents[region].blank = True
        return region

    def share(self, region: Region, kind: Kind, host_address: int) -> None:
        """Enter a region as memory that the host can reach too."""
        self.allocations[region] = Allocation(kind, made=self._locate(), host_address=host_address)

    def free(self, region: Region) -> None:
        """The front first waits for whatever its own call waits for."""
        self.allocations[region].freed = self._locate()
        self.memory.free(region)
        self._report(*self._inspection.leftovers.release(region))

    def free_in_turn(self, region: Region, stream: Stream) -> None:
        """Free a region after a stream's work, and with no wait by the host."""
        task = self.queues.mark(stream, "free")
        whole = Use(region, "store", Spans.of_run(0, region.size))
        self._report(*self.queues.hazards.add(task, [whole]))
        self.free(region)

    def end_work(self) -> None:
        """The program or the notebook's cell is over, so say what was kept in case more came."""
        self.queues.hazards.name_afresh()
        self._report(*self._inspection.leftovers.release_all())

    def _kind_of(self, operand: Operand) -> Kind | None:
        return self.allocations[operand.region].kind if operand.region else None

    def _queue(
        self, stream: Stream, action: str, job: Job, engine: Engine = Engine.KERNELS
    ) -> Task:
        if self.listener:
            self.listener.queued(job)
        if self.dry_jobs is not None:
            self.dry_jobs.append(job)
        return self.queues.queue(stream, action, job, engine)

    def _check(self, task: Task, uses: Sequence[Use], dtype: DType | None) -> list[Finding]:
        if self.listener:
            self.listener.moving(uses)
        if self.dry_jobs is not None:
            return []
        found = self.queues.hazards.add(task, uses)
        return [*found, *self._inspection.of_other(task.actor, uses, dtype)]

    # Launches.

    def launch(self, launch: Launch, stream: Stream, others: Sequence[Observer]) -> None:
        """Run a launch with every check on. `others` watch it too; one should show its printf."""
        job = Job.of_launch(launch)
        task = self._queue(stream, "kernel", job)
        if self.dry_jobs is not None:
            job.forecast(self.host.card())  # as nothing runs, only this can refuse the launch
            return
        say_caveats(self.host, launch.kernel)
        self._report(*self._settle_mapped(), *self.contents.before(launch))
        coverage = self._coverage_for(launch, stream)
        try:
            with self.host.observers(launch) as observers:
                run = partial(run_checked, launch, self.contents, [*observers, *others, coverage])
                seen, uses = self._repeats.run(launch, coverage, others, run)
        except Error as error:
            if error.finding is None:
                raise
            raise fault(with_cause(error.finding, launch, self.allocations)) from None
        missing_waits = self.queues.hazards.add(task, uses)
        inspected = self._inspection.of_launch(task.actor, launch, coverage, uses, seen)
        self._report(*missing_waits, *inspected)

    def _settle_mapped(self) -> Sequence[Finding]:
        """A kernel can reach page-locked memory that has an address on the device."""
        return self.queues.in_flight.settle(
            lambda each: bool(each.host.region and self.memory.find(each.host.region.base))
        )

    def _coverage_for(self, launch: Launch, stream: Stream) -> Coverage:
        has_rivals = self.queues.has_rivals(stream)

        def is_wanted(region: Region) -> bool:
            is_shared = self.allocations[region].kind is not Kind.DEVICE
            return has_rivals or is_shared or self._inspection.wants_every_cell_of(region)

        return Coverage(is_wanted, launch.geometry.blocks)

    # Copies and fills.

    def _queue_copy(
        self, stream: Stream, into: Kind | None, out_of: Kind | None, size: int
    ) -> Task:
        if into in ON_THE_CARD and out_of in ON_THE_CARD:
            return self._queue(stream, "copy", Job.of_streaming(size, size))
        job = Job.of_bus(size, is_pinned=None not in (into, out_of))
        engine = Engine.DOWNLOADS if out_of in ON_THE_CARD else Engine.UPLOADS
        return self._queue(stream, "copy", job, engine)

    def _uses_of_copy(self, target: Operand, source: Operand, values: Array) -> list[Use]:
        uses = []
        if source.region:
            uses.append(Use(source.region, "load", source.spans))
        if target.region:
            uses.append(self._store(target, values))
        return uses

    def _store(self, target: Operand, values: Array) -> Use:
        """Call this before the values are written. They are compared only if that can matter."""
        assert target.region
        is_claimed = bool(self.queues.hazards.tasks_using(target.region))
        is_same = is_claimed and bool(np.all(target.read() == values))
        return Use(target.region, "store", target.spans, changes=not is_same)

    def copy(
        self, target: Operand, source: Operand, stream: Stream | None, dtype: DType | None = None
    ) -> None:
        """Copy in a stream, as the Async calls do, or with None as the plain calls do.

        `dtype` is what the host takes the elements for, if it says.
        """
        into = self._kind_of(target)
        out_of = self._kind_of(source)
        in_flight = self.queues.in_flight
        changed = [*in_flight.make_way_for(target), *in_flight.make_way_for(source)]
        values = source.read()
        task = self._queue_copy(stream or self.queues.default, into, out_of, values.nbytes)
        found = self._check(task, self._uses_of_copy(target, source, values), dtype)
        waits = _copy_waits(into, out_of, is_async=stream is not None)
        is_in_flight = not waits and self.dry_jobs is None
        if is_in_flight and into is Kind.PAGE_LOCKED:
            in_flight.add_download(task, target, values)
        else:
            target.write(values)
        if is_in_flight and out_of is Kind.PAGE_LOCKED:
            in_flight.add_upload(task, source)
        if target.region and into in ON_THE_CARD:
            self.contents.overwritten(target.region, values.nbytes, source.region)
        if waits:
            self.queues.wait_for([task])
        elif out_of is None:  # the driver may hold the host up, but does not promise to
            self.clock.wait_for([task])
        self._report(*changed, *found)

    def fill(self, target: Operand, pattern: Pattern, stream: Stream | None) -> None:
        """Fill cells of the pattern's unit, in a stream or, as the plain calls do, with None."""
        assert target.region
        changed = self.queues.in_flight.make_way_for(target)
        size = target.spans.size
        task = self._queue(stream or self.queues.default, "fill", Job.of_streaming(0, size))
        value = np.array(pattern.value, f"u{pattern.unit}")
        use = self._store(target, value)
        found = self._check(task, [use], None)
        self._inspection.fills.add(task.actor, use, pattern)
        target.write(value)
        self.contents.overwritten(target.region, size)
        if stream is None and self._kind_of(target) is not Kind.DEVICE:
            self.queues.wait_for([task])
        self._report(*changed, *found)

    def compute(
        self,
        target: Operand,
        values: Array,
        sources: Sequence[Operand],
        stream: Stream,
        job: Job | None = None,
        dtype: DType | None = None,
    ) -> None:
        """Store what a front has worked out itself, in place of a library's kernel.

        Unless they are given, the job only streams its bytes, and the type is the first source's.
        """
        assert target.region
        size = target.spans.size
        job = job or Job.of_streaming(sum(each.spans.size for each in sources), size)
        task = self._queue(stream, "operation", job)
        uses = [Use(each.region, "load", each.spans) for each in sources if each.region]
        if dtype is None and sources:
            dtype = sources[0].read().dtype
        found = self._check(task, [*uses, self._store(target, values)], dtype)
        target.write(values)
        self.contents.overwritten(target.region, size)
        self._report(*found)

    def reduce(
        self, target: Operand, value: Array, sources: Sequence[Operand], stream: Stream
    ) -> None:
        """The same, for a library's call that waits, and hands its one result to the host."""
        job = Job.of_streaming(sum(each.spans.size for each in sources), 0)
        task = self._queue(stream, "operation", job)
        uses = [Use(each.region, "load", each.spans) for each in sources if each.region]
        self._report(*self._check(task, uses, None))
        self.queues.wait_for([self._queue_copy(stream, None, Kind.DEVICE, value.nbytes)])
        target.write(value)

    def check_result(self, region: Region, result: Array, has_structs: bool = False) -> None:
        """Check a kernel's output as the host takes it: `result` views the region's own bytes."""
        if self.allocations[region].rows is None:  # padding is never written
            self._report(*self.contents.downloaded(region, result, has_structs))

    def check_download(self, region: Region, spans: Spans, room: int) -> None:
        """The host has copied some of a region, by a size that it gave, to `room` bytes."""
        self._inspection.leftovers.note_download(self._locate(), region, spans, room)


def _copy_waits(into: Kind | None, out_of: Kind | None, is_async: bool) -> bool:
    """Tell whether a copy is over when its call returns. None stands for pageable memory."""
    if not is_async:
        return not (into is Kind.DEVICE and out_of is Kind.DEVICE)
    is_within_host = into not in ON_THE_CARD and out_of not in ON_THE_CARD
    return into is None or is_within_host
