"""How a long launch shows its progress, and that the clock never changes what a lesson prints."""

import io
import itertools
import logging
import os
import re
import threading
from unittest import mock

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from cudalab.base import progress
from support import launch

COUNTED = "__global__ void k(int* a, int n) { for (int i = 0; i < n; ++i) atomicAdd(a, 1); }"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def run_for_an_hour(monkeypatch):
    """The bar is moved once a second."""
    monkeypatch.setattr(progress, "monotonic", itertools.count().__next__)
    bar = progress.Bar("Simulating k", 3600)
    for done in range(1, 3602):  # the last is beyond the total, as rounding can make it
        bar.move_to(done)
    bar.close()


@pytest.mark.filterwarnings("error")
def test_a_log_gets_a_few_plain_lines(monkeypatch, capsys):
    run_for_an_hour(monkeypatch)
    said = capsys.readouterr().err
    assert said.isascii() and "\r" not in said and len(said.splitlines()) == 5
    assert "Simulating k:  31%" in said and "18:29 so far, 41:31 left" in said


@pytest.mark.parametrize("moves", [[(30, 1), (31, 101), (34, 401)], [(1, 900), (30, 1), (34, 401)]])
def test_neither_preparing_nor_a_false_start_counts_in_the_time_left(moves, monkeypatch, capsys):
    times = iter([0, *(seconds for seconds, _ in moves)])
    monkeypatch.setattr(progress, "monotonic", times.__next__)
    monkeypatch.setattr(progress, "LOG_SLOWING", 1)
    bar = progress.Bar("Simulating k", 2401)
    for _, done in moves:
        bar.move_to(done)
    first, *_, last = capsys.readouterr().err.splitlines()
    assert "00:30 so far, ? left" in first and "00:34 so far, 00:20 left" in last


def test_a_terminal_gets_one_line_that_fits_and_is_erased(monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    run_for_an_hour(monkeypatch)
    *drawn, erased, end = terminal.getvalue().split("\r")
    assert "\n" not in terminal.getvalue() and max(map(len, drawn)) == 69
    assert "100%" in drawn[-1] and (erased, end) == (" " * len(drawn[-1]), "")


def test_a_long_launch_shows_the_time_left_and_can_be_interrupted(monkeypatch):
    shown = []

    def interrupt_once(line, text):
        shown.append(text)
        if text:
            raise KeyboardInterrupt

    a = np.zeros(1, np.int32)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress, "QUIET_SECONDS", -1)
        patch.setattr(progress.StatusLine, "show", interrupt_once)
        launch(COUNTED, a, 1, grid=(4, 1))
    assert re.fullmatch(r"Simulating k: +\d+%.* left. Interrupt to stop.", shown[0])
    assert shown[1:] == [""]
    launch(COUNTED, a, 1, grid=(4, 1))
    assert a[0] == 4 * 32


def outputs_of(code):
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(book).execute()
    return [each.get("text", each.get("data")) for each in book.cells[0].outputs]


def test_progress_leaves_nothing_in_a_notebook():
    code = f"""import cudalab, numpy as np
cudalab.base.progress.QUIET_SECONDS = -1
t = cudalab.trace({COUNTED!r}, "k", np.zeros(1, np.int32), 1, block=(1, 1, 1), grid=(4, 1))"""
    assert outputs_of(code) == [{}]


@pytest.mark.slow
@pytest.mark.whole_program
def test_a_slow_link_and_a_slow_kernel_leave_nothing_in_a_cuda_cell(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import cudalab.base.progress as progress, ptxsim.toolchain.linking as linking\n"
        "progress.QUIET_SECONDS = linking.QUIET_SECONDS = 0\n",
        encoding="utf-8",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    main = """
    #include <stdio.h>
    int main() {
        int* a;
        cudaMallocManaged(&a, 4);
        printf("half a");
        k<<<4, 1>>>(a, 1);
        cudaDeviceSynchronize();
        puts(" line");
    }"""
    outputs = outputs_of(f"import cudalab; cudalab.views.cuda_cell.cuda('', {COUNTED + main!r})")
    assert outputs[0] == {} and "".join(outputs[1:]) == "half a line\n"


def test_matplotlibs_news_of_its_fonts_is_not_shown_but_its_other_warnings_are(
    monkeypatch, caplog, tmp_path
):
    from matplotlib import font_manager

    def at_once(seconds, action):
        action()
        return mock.Mock()

    monkeypatch.setattr(threading, "Timer", at_once)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda *_, **__: [])
    monkeypatch.setattr(font_manager, "json", mock.Mock(dump=mock.Mock(side_effect=OSError)))
    with caplog.at_level(logging.WARNING):
        font_manager.json_dump(font_manager.FontManager(), tmp_path / "fonts.json")
        assert caplog.messages == []
        font_manager.findfont("No Such Font")
    assert "No Such Font" in caplog.text
