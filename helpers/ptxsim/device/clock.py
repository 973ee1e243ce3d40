"""When each task would end on the card, and what time it then is for the host.

`engines` places the tasks, once it is told how long each is. A kernel with fewer blocks than the
card has multiprocessors holds its engine for only that share of its time, so small kernels in
several streams overlap.

An estimate is costly, and most launches are never timed. So the clock only writes down what
happens, and works through that backlog when somebody asks for a time. Times are whole
picoseconds, so that equal pieces of work take exactly equal times.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from weakref import WeakSet

from ..cards import Card
from ..errors import Error
from ..model.jobs import Job
from .engines import Engine, Engines, Slot
from .order import Event, Task

TICKS_A_SECOND = 10**12
LONGEST_BACKLOG = 256  # entries; each keeps its launch alive
LEFT_OUT = "Warning: a launch could not be estimated, so the host's clocks leave its time out."


def _ticks(seconds: float) -> int:
    return round(seconds * TICKS_A_SECOND)


class Clock:
    def __init__(self, card: Callable[[], Card], say: Callable[[str], None]) -> None:
        self.queueing_seconds = 0.0  # that the host spends on a job before the device has it
        self.is_read_by_host = False  # the host's own clocks show this one's time
        self.is_rehearsal = False  # nobody will read the times, so launches are not estimated
        self.recorded: WeakSet[Event] = WeakSet()  # the timed events that may yet be asked
        self._card = card
        self._say = say
        self._now = 0
        self._engines = Engines()
        self._backlog: deque[Callable[[], None]] = deque()
        self._failures: list[tuple[int, Error]] = []  # each task that has no estimate, and why
        self._last_reading: int | None = None  # how many tasks had no estimate by then

    @property
    def may_be_asked(self) -> bool:
        return self.is_read_by_host or bool(self.recorded)

    def _write_down(self, entry: Callable[[], None]) -> None:
        self._backlog.append(entry)
        if len(self._backlog) > LONGEST_BACKLOG:
            oldest = self._backlog.popleft()
            if self.may_be_asked:
                oldest()

    def _work_through(self) -> None:
        while self._backlog:
            self._backlog.popleft()()

    def forget_backlog(self) -> None:
        """The device is idle, so what came before matters only to those who were timing it."""
        if not self.may_be_asked:
            self._backlog.clear()

    def pass_time(self, seconds: float) -> None:
        """The host has worked for so long."""
        self._write_down(partial(self._pass, _ticks(seconds)))

    def _pass(self, ticks: int) -> None:
        self._now += ticks

    def wait_for(self, tasks: Sequence[Task]) -> None:
        self._write_down(partial(self._wait_for, tasks))

    def _wait_for(self, tasks: Sequence[Task]) -> None:
        self._engines.settle(tasks)
        self._now = max([self._now, *(task.ends for task in tasks)])

    def place_mark(self, task: Task, ahead: Sequence[Task]) -> None:
        self._write_down(partial(self._place_mark, task, ahead))

    def _place_mark(self, task: Task, ahead: Sequence[Task]) -> None:
        self._engines.add(Slot(task, ahead, self._now))

    def place_job(self, task: Task, ahead: Sequence[Task], job: Job, engine: Engine) -> None:
        """Call this before the job runs: one that steers by its data may be about to change it."""
        if self.is_rehearsal and job.launch:
            job = Job(lambda card: card.launch)
        if self.may_be_asked and job.depends_on_data:
            with suppress(Error):  # the run will name the mistake better
                job.forecast(self._card())
        if self.queueing_seconds:
            self.pass_time(self.queueing_seconds)
        self._write_down(partial(self._place_job, task, ahead, job, engine))

    def _place_job(self, task: Task, ahead: Sequence[Task], job: Job, engine: Engine) -> None:
        card = self._card()
        slot = Slot(task, ahead, self._now, engine)
        try:
            slot.left = _ticks(job.seconds(card))
            for doubt in job.doubts(card):
                self._say(doubt)
        except Error as error:
            self._failures.append((task.number, error.with_traceback(None)))
        if job.launch:
            slot.engine_share = min(1, job.launch.geometry.blocks / card.multiprocessors)
        if engine is not Engine.KERNELS and job.bus_bytes:
            slot.bus_share = job.bus_bytes / job.seconds(card) / card.both_ways_rate
        self._engines.add(slot)

    def now(self) -> float:
        """Return the host's time, in seconds."""
        self._work_through()
        if self._last_reading not in (None, len(self._failures)):
            self._say(LEFT_OUT)
        self._last_reading = len(self._failures)
        return self._now / TICKS_A_SECOND

    def seconds_between(self, start: Task, end: Task) -> float:
        """If a launch between the two could not be estimated, its error is raised instead."""
        self._work_through()
        self._engines.settle([start, end])
        for number, error in self._failures:
            if start.number < number < end.number:
                raise error
        return (end.ends - start.ends) / TICKS_A_SECOND
