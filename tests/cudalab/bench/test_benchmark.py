"""`cudalab bench`, and the pages that quote its record."""

import json

import numpy as np
import pytest

from cudalab.bench import cases, run
from cudalab.hardware import record
from cudalab.views.results import STUDIES
from support import ROOT, cudalab_command
from tools import benchmark_page


@pytest.mark.slow
def test_the_whole_benchmark_runs_the_lessons_own_code(fake_gpu, monkeypatch, tmp_path):
    monkeypatch.setattr(cases, "SHAPES", {"add": [(40, 50)], "transpose": [(40, 50)]})
    monkeypatch.setattr(cases, "SERIAL_SHAPE", (12, 12))
    monkeypatch.setattr(run, "_software", dict)
    monkeypatch.setattr(run.peers, "PEERS", {})
    small = {1: (900,), 2: (12, 24), 3: (20, 20, 20)}
    for name, value in {
        "PATTERNS": {op: [small[len(each[0])]] for op, each in cases.PATTERNS.items()},
        "SQUARES": [32],
        "AWKWARD_SHAPES": [],
        "SWEPT_TRANSPOSES": 2,
        "SWEPT_BYTES": (8000, 9000),
        "SWEPT": {"softmax": 1},
        "CELLS": 2**17,
    }.items():
        monkeypatch.setattr(cases, name, value)
    result = run.run()
    names = {(row.op, row.dtype, row.name) for row in result.rows}
    shipped = {(row.op, row.dtype, row.name) for row in record.load().rows}
    assert names >= {each for each in shipped if each[2] not in record.LIBRARIES}
    tuned = [r for r in result.rows if r.name == "tuned"]
    assert [r.gbps for r in tuned[:4]] == [0.012, 0.024, 0.008, 0.016]
    assert [(r.op, r.case, r.seconds) for r in tuned[4:14]] == [
        ("sum", "", 0.002),
        ("histogram", "uniform", 0.002),
        ("histogram", "all equal", 0.002),
        ("blur", "", 0.002),
        ("matmul", "inner 20", 0.002),
        ("scan", "", 0.002),
        ("softmax", "", 0.002),
        ("rms_norm", "", 0.002),
        ("matmul_half", "inner 20", 0.002),
        ("attention", "12 heads", 0.002),
    ]
    assert len(tuned) == 14 + 2 * 3 + 1 and set(result.studies) == set(STUDIES)
    (tmp_path / "new.json").write_text(result.to_json(), encoding="utf-8")
    assert record.load(tmp_path / "new.json") == result and result.format == 2
    page = benchmark_page.tables(result)["record"]
    assert "| softmax, random | 1 | copy |" in page
    assert (
        "| transpose `float64`, random | 2 | copy | 100.0% |" in page
        and "900, all equal `int32`" in page
    )
    assert result.studies["stride"]["values"]["1"] == 0.01  # 8 * 2,000 bytes in 2 ms
    assert set(result.studies["sizes"]["values"].values()) == {2000}
    assert result.studies["trip"]["values"]["kernel"] == 2000


def test_the_sweep_is_seeded_large_and_varied():
    shapes = list(cases.random_transposes(4))
    assert shapes == list(cases.random_transposes(4)) and len(set(shapes)) == 40
    assert min(nrow * ncol * 4 for nrow, ncol in shapes) >= 64e6
    ratios = [nrow / ncol for nrow, ncol in shapes]
    assert min(ratios) < 1e-5 and max(ratios) > 1e5 and any(0.1 < each < 10 for each in ratios)


@pytest.mark.parametrize("problem", cases.SWEPT)
def test_a_patterns_sweep_has_round_and_ragged_sizes(problem):
    sizes = list(cases.random_patterns(problem))
    assert sizes == list(cases.random_patterns(problem)) and len(set(sizes)) >= 8
    assert {each[-1] % 8 for each in sizes[::2]} == {0} and any(each[-1] % 8 for each in sizes)
    assert not set(sizes) & set(cases.PATTERNS[problem])


def test_the_record_is_whole_and_the_docs_match_it():
    shipped = record.load()
    assert set(shipped.studies) == set(STUDIES)
    page = (ROOT / "docs" / "benchmark.md").read_text("utf-8")
    assert all(section in page for section in benchmark_page.tables(shipped).values())


def test_the_readme_quotes_the_record():
    every = benchmark_page.standings(record.load())
    swept = [
        each.against("copy")
        for each in every
        if (each.row.op, each.case.group) == ("transpose", cases.RANDOM)
    ]
    text = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert f"a median of {np.median(swept):.0%}" in text and len(swept) == 80
    assert f"{min(swept):.1%} at worst" in text
    for each in every:
        if each.case.problem in cases.PATTERNS and each.case.group == cases.FIXED:
            assert f"{each.against(*record.LIBRARIES):.2f}" in text


def test_bench_without_a_gpu(tmp_path):
    refused = cudalab_command("bench")
    assert refused.returncode == 1 and "--recorded" in refused.stderr and not refused.stdout
    saved = cudalab_command("bench", "--recorded", "--json").stdout
    assert {"op", "name", "dtype", "nrow", "ncol", "gbps"} <= set(json.loads(saved)["rows"][0])
    (tmp_path / "mine.json").write_text(saved, encoding="utf-16")  # as PowerShell's > saves it
    assert (
        "not measured here" in cudalab_command("bench", "--recorded", tmp_path / "mine.json").stdout
    )
