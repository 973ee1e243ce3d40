"""The thresholds behind a race's cautions, its refusals, and its figures."""

from types import SimpleNamespace
from unittest.mock import MagicMock, Mock

import numpy as np
import pytest

from cudalab.base import backend
from cudalab.bench import cases, cautions, full_size, lessons, race, run, workload
from cudalab.bench.peers import with_cublas
from cudalab.hardware import record, stopwatch
from cudalab.problems.catalogue import OWN, find
from cudalab.views.results import Entry
from support import refusal


@pytest.mark.parametrize(
    ("name", "seconds", "named"),
    [
        ("add", [0, 1, 0], ["a", "copy"]),
        ("add", [0, 0, 0], ["all of these"]),
        ("add", [0, 0], ["a", "copy"]),
        ("matmul", [0, 0, 0], ["a", "b"]),
    ],
)
def test_who_is_limited_by_the_launch(name, seconds, named, monkeypatch):
    monkeypatch.setattr(cautions, "of_streaming", lambda sizes, size, names, _: [("add", names)])
    monkeypatch.setattr(cautions, "of_product", lambda sizes, names, _: [("matmul", names)])
    names = [*"ab"[: len(seconds) - 1], "copy"]
    entries = [Entry(*each, 1, "") for each in zip(names, seconds, strict=True)]
    sizes = (9,) * len(OWN[name].sides)
    work = SimpleNamespace(sizes=sizes, problem=OWN[name], inputs=[np.eye(9)] * 2, least_bytes=1)
    assert race._cautions(work, sizes, entries) == [(name, named)]
    assert race._cautions(work, (1,), entries) == [
        "The size was cut to fit the memory.",
        (name, named),
    ]


def test_few_warps_cost_more_to_simulate():
    def cost(blocks):
        usage = SimpleNamespace(issued={"a": {1: 1000, 2: 24}, "b": {1: 1024}})
        forecast = SimpleNamespace(usage=usage, geometry=SimpleNamespace(blocks=blocks, warps=4))
        return full_size._cost(SimpleNamespace(launch=True, forecast=lambda card: forecast))

    assert [cost(blocks) for blocks in (1, 512, 10**6)] == [21 * 2048, 2048 + 80, 2048 + 80]
    assert full_size._cost(SimpleNamespace(launch=None)) == 0


@pytest.mark.parametrize(
    ("first", "figures"),
    [(0.002, (1.0, 0.002, 0.5)), (0.0019, (1620.0, 0.000001235, 0.1235))],
)
def test_a_short_launch_is_timed_three_times(first, figures, monkeypatch):
    rounds = [(first, 0.5), (0.003, 0), (1 / 810_000, 0.123456), (0, 0)]
    monkeypatch.setattr(stopwatch, "time_launches", Mock(side_effect=rounds))
    row = workload.Workload(OWN["matmul"], (2, 3, 4), np.float32)._row("mine", 2_000_000, None)
    assert row == record.Row("matmul", "mine", "float32", 2, 4, *figures, "inner 3")


def test_a_wrong_result_is_counted_and_its_first_cell_named():
    work = workload.Workload(
        find(np.negative, lambda n: [np.int32([1, 0, 0, 0])]), (4,), np.float32
    )
    assert (work.least_bytes, work.copied_bytes, work.work[2:]) == (32, 16, (1, 4, ""))
    lead = "mine gave a wrong negative at 4, so it was not timed. "
    lead += "3 of 4 cells differ: out[1] is 5, not 0."
    for count, more in (4, ""), (2, " It never wrote 2 cells, 50% of the output."):
        values = np.int32([-1, 5, 255, 5])[:count]
        said = refusal(work.check, "mine", lambda out, a, v=values: out[: len(v)].set(v), "!")
        assert said == f"{lead}{more}!"


@pytest.mark.parametrize(
    ("gpu", "problem", "copies"),
    [("X", OWN["add"], 3), (None, OWN["add"], 1), (None, find(lambda a, b: a[1:], None), 6)],
)
def test_how_many_arrays_must_fit(gpu, problem, copies, monkeypatch):
    monkeypatch.setattr(backend, "current", lambda: backend.Backend(gpu))
    for free, fitted in (8000 * copies, (20, 40)), (8000 * copies - 1, (20, 20)):
        monkeypatch.setattr(
            backend, "pycuda", lambda name, n=free: Mock(mem_get_info=lambda: (n, 0))
        )
        assert workload.fit_the_card(problem, (20, 40), np.float64) == fitted


@pytest.mark.parametrize(("dtype", "letter"), [(np.float32, "S"), (np.float64, "D")])
def test_cublas_gets_our_matrices_as_their_transposes(dtype, letter, monkeypatch):
    library, calls = MagicMock(), []
    library.__getitem__ = lambda _, name: (
        lambda handle, *args: calls.append((name, *map(plain, args)))
    )
    library.cublasGetVersion_v2 = lambda handle, version: setattr(version._obj, "value", 131205)
    monkeypatch.setattr(with_cublas, "_handle", lambda: (library, None))

    def plain(value):
        if isinstance(value, int):
            return value
        return f"x{value[0]:g}" if hasattr(value, "contents") else " oab"[value.value]

    out, a, b = (SimpleNamespace(ptr=at, shape=(2, 3)) for at in (1, 2, 3))
    peer = with_cublas.bind(
        SimpleNamespace(sizes=(2, 3, 5), dtype=np.dtype(dtype), out=out, inputs=[a, b])
    )
    for (call,) in peer.calls.values():
        call()
    assert peer.version == "13.12.5"
    assert calls == [
        (f"cublas{letter}geam", 0, 0, 5, 2, "x1", "a", 5, "x1", "b", 5, "o", 5),
        (f"cublas{letter}geam", 1, 0, 2, 5, "x1", "a", 5, "x0", "o", 2, "o", 2),
        (f"cublas{letter}gemm_v2", 0, 0, 5, 2, 3, "x1", "b", 5, "a", 3, "x0", "o", 5),
        ("cublasGemmEx", 0, 0, 5, 2, 3, "x1", "b", 2, 5, "a", 2, 3, "x0", "o", 0, 5, 68, -1),
    ]


def test_the_benchmark_runs_the_races_of_the_shipped_record():
    keys = [workload.key_of(OWN[c.problem], c.sizes, c.dtype) for c in cases.every_case()]
    assert keys == [row.work for row in record.load().rows if row.name == "copy"]


def test_the_benchmarks_table():
    rows = [
        record.Row("add", name, "float32", 2, 3, gbps, 0.00125, 0.015)
        for name, gbps in (("copy", 2000), ("mine", 1500))
    ]
    table = run.table(record.Record("X", "", {"a": "1", "b": "2"}, rows, skipped=["No c."]), "T")
    assert repr(table).splitlines()[3:] == [
        "add  2 x 3  float32  mine       1,250.0    1.5%  1,500.0      75.0%",
        "a 1, b 2",
        "No c.",
    ]


def test_a_lessons_definitions_are_made_for_the_type(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    cell = '{"metadata": {"tags": ["bench"]}, "source": ["seen = REAL, SIZE\\n", "1 / 0"]}'
    text = f'{{"cells": [{cell}, {{"metadata": {{}}, "source": "seen = 0"}}]}}'
    (tmp_path / "notebooks/99_a.ipynb").write_text(text, "utf-8")
    monkeypatch.setattr(lessons, "COURSE", tmp_path)
    assert lessons.definitions("99")["seen"] == ("float", 4)
    assert lessons.definitions("99", "float64")["seen"] == ("double", 8)
