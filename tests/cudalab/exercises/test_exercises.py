"""Every exercise proves itself and agrees with its lesson; a lecturer's own works alike."""

import itertools
import re

import nbformat
import pytest

import cudalab
from cudalab.cli import commands, workspace
from cudalab.exercises import attempts, authoring, folder
from ptxsim.observers import watchdog
from support import LESSONS, solution

pytestmark = pytest.mark.clang


def in_the_lessons():
    """Each exercise's cell, and those above and below it."""
    for path in LESSONS:
        cells = nbformat.read(path, 4).cells
        for three in zip(cells, cells[1:], cells[2:], strict=False):
            if "exercise" in three[1].metadata.get("tags", ()):
                yield re.search(r'check\("(\w+)"', three[1].source)[1], [c.source for c in three]


CELLS = dict(in_the_lessons())


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(attempts, "MOST_STEPS", 500_000)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({*CELLS, *folder.built_in()}))
def test_a_built_in_exercise_is_proved_and_is_what_its_lesson_shows(name):
    exercise, (above, cell, below) = folder.load(name), CELLS[name]
    assert authoring.prove(exercise)
    assert exercise.task.split() == re.sub(r"\d\. ", "", above, count=1).split()
    assert exercise.names["HINT"] in below and exercise.text("solution") in below
    assert exercise.text("stub") in cell
    if exercise.suffix == ".cu":
        assert solution(name) == exercise.text("solution") and 'answer = r"""' in cell
        assert len(exercise.names["WRONG"]) >= 3 and exercise.names["ALSO_RIGHT"]


@pytest.mark.parametrize(
    ("name", "answer", "status", "words"),
    [
        ("count_blocks", {"blocks": 19, "idle": ...}, "failed", "round up"),
        ("count_blocks", {"blocks": 20, "idle": ...}, "not yet", "far: blocks. Still to do: idle"),
        ("count_blocks", 20, "failed", "dict(blocks=..., idle=...)"),
        ("row_and_col", lambda *_: exit(), "failed", "raised SystemExit"),
        (
            "square",
            "__global__ void square(float* out) {}",
            "failed",
            "takes 1 argument, and is given 3",
        ),
        ("square", "__global__ void square(float* out) { <b> }", "failed", "does not compile"),
        (
            "square",
            "__global__ void sqr() {}",
            "failed",
            "must be called `square`; the source has sqr",
        ),
        ("square", "__global__ void square(int a, int b, int* n) {}", "failed", "`int* n`"),
        ("square", 7, "failed", "must be CUDA C in a str"),
    ],
)
def test_answers_of_the_wrong_form(name, answer, status, words):
    verdict = cudalab.check(name, answer)
    assert (verdict.status, verdict.correct) == (status, False) and words in verdict.message


@pytest.mark.parametrize(
    "form", ['#include "{}"', "# /**/ inc\\\nlude <{}>", '#define F "{}"\n%:include F']
)
def test_the_solution_cannot_be_included(form):
    verdict = cudalab.check("square", form.format(folder.BUILT_IN / "square" / "solution.cu"))
    assert verdict.status == "failed" and "must stand alone" in verdict.message
    assert cudalab.check("square", "#include <stdio.h>\n" + solution("square"))


def test_a_forbidden_function_is_seen_under_any_name():
    from numpy import array_equal as equal

    for answer in equal, lambda a, b: equal(a, b):
        assert "without array_equal" in cudalab.check("same_matrix", answer).message


def test_right_but_slow_is_told_from_wrong():
    edits = ("[33]", "[33]"), ("[33]", "[32]"), ("tile[x][y]", "tile[y][x]")
    verdicts = [cudalab.check("mend_tile", solution("mend_tile").replace(*each)) for each in edits]
    assert [(v.status, v.correct) for v in verdicts] == [
        ("passed", True),
        ("failed", True),
        ("failed", False),
    ]


def test_an_endless_loop_is_not_called_lucky():
    source = solution("square").replace("in[i];", "in[i];\nwhile (*(volatile float*)in < 99);")
    message = cudalab.check("square", source).message
    assert "does not end" in message and not re.search("luck|budget|CUDALAB", message)


@pytest.mark.parametrize(("passes", "status"), [(100, "passed"), (1000, "failed")])
def test_a_slow_computer_fails_no_loop_that_will_soon_end(passes, status, monkeypatch):
    looks = itertools.count()
    monkeypatch.setattr(watchdog, "thread_time", lambda: next(looks) / 20)
    waits = f"in[i];\n#pragma unroll 1\nfor (int j = 0; j < {passes}; ++j) *(volatile float*)in;"
    assert cudalab.check("square", solution("square").replace("in[i];", waits)).status == status


def test_an_untouched_kernel_to_mend_shows_its_failure():
    verdict = cudalab.check("reverse", folder.load("reverse").text("stub"))
    assert verdict.status == "not yet" and "out of bounds" in verdict.message and verdict.picture


def test_a_failure_gives_the_smallest_size_and_a_true_picture():
    verdict = cudalab.check("last_column", solution("last_column").replace("row * ncol", "0"))
    assert "fails is 2 x 1" in verdict.message and "result at 33 x 1" in repr(verdict.picture)
    assert verdict.picture.axes[0].get_title() == "out (a vector folded into rows)"
    with pytest.raises(ValueError, match="nearest are rotate"):
        cudalab.check("rotat", "")


def test_the_seed_chooses_the_inputs():
    wrong = solution("square").replace("in[i] * in[i]", "in[i]")
    said = [cudalab.check("square", wrong, seed=seed).message for seed in (0, 0, 1)]
    assert said[0] == said[1] != said[2]


WIDE = """import numpy as np
FORMAT = 1
SIZES = [(1, 1, 1), (3, 70, 2)]
GOAL_SIZES, TIMED_SIZE = [(4, 64, 2)], (3000, 1024, 2)
TOLERANCE = {"atol": 0.01}
AT_MOST = {%s}

def inputs(rng, nrow, ncol, times):
    return [rng.integers(-99, 99, (nrow, ncol), np.int8)]

def reference(a):
    return a[:, ::-1].astype(np.int16), a.mean(axis=1) + 0.005

def launch(run, flipped, means, a, nrow, ncol, times):
    for _ in range(times):
        run("flip", flipped, a, block=(ncol, 1, 1), grid=(nrow, 1), shared=ncol)
    run("mean", means, a, ncol, block=(1, 1, 1), grid=(nrow, 1))
"""
WIDE_ANSWER = """__global__ void flip(short* flipped, const signed char* a) {
    extern __shared__ signed char s[];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    s[t] = a[i];
    __syncthreads();
    flipped[i] = s[blockDim.x - 1 - t];
}
__global__ void mean(double* means, const signed char* a, int ncol) {
    double sum = 0;
    for (int col = 0; col < ncol; ++col) sum += a[blockIdx.x * ncol + col];
    means[blockIdx.x] = sum / ncol;
}"""


@pytest.mark.parametrize(
    ("goal", "edit", "correct", "words"),
    [
        ("'barriers': 16, 'seconds': 1e-3", ("", ""), True, "passed"),
        ("", ("sum / ncol", "sum"), False, "wrong: means[0]"),
        ("", ("blockDim.x - 1 - t", "t"), False, "wrong: flipped[0, 0]"),
        ("", ("flipped[i] =", "if (t) flipped[i] ="), False, "never written, first flipped[0, 0]"),
        ("'barriers': lambda r, c, n: r * n", ("", ""), True, "it has 16 barriers. The goal is 8"),
        ("'seconds': 1e-5", ("", ""), True, "µs, estimated for the H100. The goal is 10 µs"),
    ],
)
def test_a_lecturers_exercise_with_every_feature(goal, edit, correct, words, tmp_path):
    (tmp_path / "exercise.py").write_text(WIDE % goal, encoding="utf-8-sig", newline="\r\n")
    verdict = cudalab.check(tmp_path, WIDE_ANSWER.replace(*edit))
    assert verdict.correct == correct and words in repr(verdict)


@pytest.fixture
def own(tmp_path):
    assert commands.main(["exercise", str(tmp_path / "my 문제")]) == 0
    return tmp_path / "my 문제"


def test_the_exercise_to_start_from_works_and_is_never_written_over(own, capsys):
    assert (
        commands.main(["prove", str(own)]) == 0 and "1 right and 4 wrong" in capsys.readouterr().out
    )
    assert cudalab.check(str(own), cudalab.read_kernel(own / "solution.cu")).passed
    assert commands.main(["exercise", str(own)]) == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("solution.cu", "0.0f", "1.0f", "the solution should be passed"),
        (
            "wrong/no_guard.cu",
            "out[",
            "if (row < nrow && col < ncol) out[",
            "no_guard.cu should be failed",
        ),
        ("exercise.py", "FORMAT = 1", "FORMAT = 2", "FORMAT is 2"),
        ("exercise.py", "AT_MOST", "AT_MOTS", "Is it AT_MOST?"),
        ("exercise.py", "requests_per_warp", "speed", "the counts are"),
        ("exercise.py", "def reference", "def answer", "must define reference"),
        ("exercise.py", "maximum(a, 0)\n", "maximum(b, 0)\n", "exercise.py: line 18: NameError"),
        ("exercise.py", "import numpy", "import numpy numpy", "SyntaxError"),
        ("exercise.py", '"fmaxf":', '"fmixf":', "'fmixf', which is not in the solution"),
    ],
)
def test_a_faulty_exercise_is_not_proved(own, file, old, new, words, capsys):
    (own / file).write_bytes((own / file).read_bytes().replace(old.encode(), new.encode()))
    assert commands.main(["prove", str(own)]) == 1 and words in "".join(capsys.readouterr())


def test_a_course_without_solutions_stays_so(tmp_path, capsys):
    for words in ["--no-solutions"], []:
        assert commands.main(["init", str(tmp_path), *words]) == 0
    assert "0 of yours kept" in capsys.readouterr().out.splitlines()[-1]
    text = "".join(path.read_text("utf-8") for path in tmp_path.glob("notebooks/*.ipynb"))
    assert text.count("<summary>Hint") == len(CELLS) and "<summary>Solution" not in text
    assert not list(tmp_path.rglob("solution*"))
    workspace.init(tmp_path / "whole")
    assert commands.main(["init", str(tmp_path / "whole"), "--no-solutions"]) == 1


def test_a_learner_sees_what_they_have_passed(tmp_path):
    workspace.init(tmp_path)
    book = nbformat.read(path := tmp_path / workspace.FIRST_LESSON, 4)
    cell = next(cell for cell in book.cells if 'check("square"' in cell.source)
    cell.outputs = [
        nbformat.v4.new_output("stream", text=repr(cudalab.check("square", solution("square"))))
    ]
    nbformat.write(book, path)
    (tmp_path / "notebooks" / "torn.ipynb").write_bytes(b"{")
    lines = [line.split() for line in repr(cudalab.progress(tmp_path)).splitlines()]
    assert (
        lines[0] == f"1 of {len(CELLS)} exercises passed".split() and lines[-1][0] == "torn.ipynb"
    )
    assert ["square", "passed"] in lines and ["reverse", "not", "yet"] in lines
