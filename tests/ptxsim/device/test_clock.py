"""The clock's times, for jobs whose lengths are given."""

from types import SimpleNamespace

import pytest

from ptxsim.cards import H100
from ptxsim.device import clock as clocks
from ptxsim.device.clock import Clock
from ptxsim.device.engines import Engine
from ptxsim.device.order import Event
from ptxsim.errors import LogicError
from ptxsim.model.jobs import Job


def task(number=0):
    return SimpleNamespace(number=number, ends=0)


def place(clock, seconds, *ahead, engine=Engine.KERNELS):
    clock.place_job(new := task(), ahead, Job(lambda card: seconds), engine)
    return new


def time_after(clock, *tasks):
    clock.wait_for(tasks)
    return clock.now()


@pytest.fixture
def clock():
    return Clock(lambda: "a card", print)


def test_a_job_waits_for_the_host_its_engine_and_what_it_follows(clock):
    clock.pass_time(1)
    upload = place(clock, 3, engine=Engine.UPLOADS)
    kernel = place(clock, 5, upload)
    rival = place(clock, 7)
    download = place(clock, 0.5, engine=Engine.DOWNLOADS)
    clock.place_mark(mark := task(), [upload, kernel])
    assert clock.now() == 1
    times = [time_after(clock, each) for each in (download, upload, mark, kernel, rival, upload)]
    assert times == [1.5, 4, 9, 9, 16, 16]
    assert clock.seconds_between(upload, rival) == 12
    assert clock.seconds_between(rival, upload) == -12


def test_copies_slow_each_other_only_while_they_go_opposite_ways():
    """Each would fill the bus alone. The upload's end depends on a copy that is queued later."""
    clock = Clock(lambda: SimpleNamespace(both_ways_rate=10), print)

    def copy(seconds, engine, *ahead):
        clock.place_job(new := task(), ahead, Job(lambda _: seconds, None, 10 * seconds), engine)
        return new

    upload = copy(4, Engine.UPLOADS)
    kernel = place(clock, 1, upload)
    clock.pass_time(1)
    download = copy(1, Engine.DOWNLOADS)
    last_upload = copy(2, Engine.UPLOADS)
    last_download = copy(3, Engine.DOWNLOADS, kernel)
    every = download, upload, kernel, last_upload, last_download
    assert [time_after(clock, each) for each in every] == [3, 5, 6, 8, 10]


def test_queueing_takes_the_hosts_time_before_the_job_starts(clock):
    clock.queueing_seconds = 2
    jobs = place(clock, 3), place(clock, 3)
    assert (clock.now(), time_after(clock, *jobs)) == (4, 8)


def test_time_is_kept_in_whole_picoseconds(clock):
    for _ in range(10):
        clock.pass_time(1.4e-12)
    assert clock.now() == 1e-11


@pytest.mark.parametrize(("asker", "now"), [(None, 3), ("host", 5), ("event", 5)])
def test_a_long_backlog_is_dropped_unless_somebody_may_ask(clock, asker, now, monkeypatch):
    monkeypatch.setattr(clocks, "LONGEST_BACKLOG", 3)
    event = Event(is_timed=True)
    if asker == "host":
        clock.is_read_by_host = True
    if asker == "event":
        clock.recorded.add(event)
    for _ in range(5):
        clock.pass_time(1)
    assert clock.now() == now
    clock.pass_time(10)
    clock.forget_backlog()
    assert clock.now() == now + 10 * bool(asker)


def refuse(card):
    raise LogicError("no estimate")


@pytest.mark.parametrize(("start", "end"), [(1, 4), (4, 6), (6, 9), (1, 9)])
def test_a_job_with_no_estimate_spoils_only_the_laps_that_hold_it(clock, start, end):
    for number in 5, 20:
        clock.place_job(task(number), [], Job(refuse), Engine.KERNELS)
    if start < 5 < end:
        with pytest.raises(LogicError, match="no estimate"):
            clock.seconds_between(task(start), task(end))
    else:
        assert clock.seconds_between(task(start), task(end)) == 0


def test_the_host_is_told_of_a_job_with_no_estimate_only_between_two_of_its_readings():
    said = []
    clock = Clock(lambda: "a card", said.append)
    for fails, told in (True, []), (False, []), (True, [clocks.LEFT_OUT]):
        clock.place_job(task(), [], Job(refuse if fails else lambda card: 1), Engine.KERNELS)
        clock.now()
        assert said == told


@pytest.mark.parametrize("is_timed", [False, True])
@pytest.mark.parametrize("steers", [False, True])
def test_only_a_timed_job_that_steers_by_its_data_is_estimated_at_once(clock, is_timed, steers):
    asked = []
    clock.is_read_by_host = is_timed
    job = SimpleNamespace(depends_on_data=steers, forecast=lambda card: refuse(asked.append(card)))
    clock.place_job(task(), [], job, Engine.KERNELS)
    assert asked == ["a card"] * (is_timed and steers)


def test_a_rehearsals_launch_takes_some_time_and_is_not_estimated():
    clock = Clock(lambda: H100, print)
    clock.is_rehearsal = clock.is_read_by_host = True
    job = SimpleNamespace(launch="a launch", depends_on_data=True, forecast=None, seconds=None)
    clock.place_job(kernel := task(), [], job, Engine.KERNELS)
    assert time_after(clock, kernel) == H100.launch


@pytest.mark.parametrize(("blocks", "seconds"), [(33, 1.25), (132, 2), (500, 2), (None, 2)])
def test_a_small_kernel_leaves_room_for_the_next_and_a_fill_does_not(blocks, seconds):
    launch = blocks and SimpleNamespace(geometry=SimpleNamespace(blocks=blocks))
    job = SimpleNamespace(launch=launch, depends_on_data=False, seconds=lambda card: 1.0)
    job.doubts = lambda card: ["unsure"]
    said = []
    clock = Clock(lambda: H100, said.append)
    clock.pass_time(3)
    first, second = task(), task()
    for each in first, second:
        clock.place_job(each, [], job, Engine.KERNELS)
    assert (time_after(clock, first), time_after(clock, second)) == (4, 3 + seconds)
    assert said == ["unsure"] * 2
