"""Natural answers to every exercise, right and wrong, get the marks that their tasks promise.

The answers in records/answers/ were written and labelled by a model that had seen only the lessons,
unless their file says otherwise.
"""

import tomllib

import pytest

import cudalab
from cudalab.exercises import folder, marking
from support import RECORDS, solution

pytestmark = pytest.mark.clang
# Words with which a task states each goal.
STATED = {
    "load_bytes_used": ("coalesc", "every byte", "uses them all"),
    "store_bytes_used": ("coalesc", "every byte"),
    "global_load_sectors": ("coalesced loads", "reads each cell only once"),
    "global_load_requests": ("loads and stores them in pairs", "values just once"),
    "global_store_requests": ("loads and stores them in pairs",),
    "bytes_per_request": ("16 bytes at a time",),
    "wavefronts_per_request": ("no bank conflicts", "wavefronts"),
    "requests_per_warp": (
        "one thread for e",
        "for each thread",
        "among",
        "block of 32 threads for",
    ),
    "global_atomics": ("at most 10 atomics", "only once"),
    "atomic_collisions": ("one lane of each warp",),
    "operations_per_byte": ("loads each value only once",),
    "barriers": ("one barrier for each",),
    "instructions": ("on the tensor cores",),
    "stores_per_cell": ("written only once",),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", folder.built_in())
def test_a_classs_answers(name):
    exercise = folder.load(name)
    answers = tomllib.loads((RECORDS / "answers" / f"{name}.toml").read_text("utf-8"))["answer"]
    assert {"right", "wrong"} <= {answer["is"] for answer in answers}
    for answer in answers:
        verdict = marking.mark(exercise, marking.answer_in(exercise, answer["text"]), 0)
        mark = "right" if verdict else "slow" if verdict.correct else "wrong"
        assert mark == answer["is"] and answer.get("says", "") in verdict.message, answer["about"]
        if mark == "slow":  # its line is quoted, and then comes what to try
            assert " | " in verdict.message.splitlines()[1] and verdict.message.splitlines()[2]


def test_every_goal_is_in_its_task():
    for exercise in folder.load_many("all"):
        task = " ".join(exercise.task.split())
        for goal in {**exercise.names.get("AT_MOST", {}), **exercise.names.get("AT_LEAST", {})}:
            assert any(words in task for words in STATED[goal]), (exercise.name, goal)


@pytest.mark.parametrize(
    ("name", "old", "new", "words", "drawn_at"),
    [
        ("square", "in[i];", "in[i] / 4;", "0.25 times what it should be", "n = 6"),
        ("square", "in[i];", "in[i] + 1;", "is 1 too large", "n = 6"),
        ("square", "in[i];", "fabsf(in[i]);", "only for negative inputs", "n = 6"),
        ("square", "i < n", "i < n - 1", "only in the last element", "n = 6"),
        ("saxpy", "+= blockDim.x * gridDim.x", "+= n", "first grid's worth, of 256", "n = 301"),
        ("differences", "i > 0 ? in[i - 1] : 0", "0", "only at the edges of blocks", "n = 301"),
        ("last_column", "row * ncol", "0", "an index is wrong", "33 x 1"),
    ],
)
def test_a_pattern_is_named_and_drawn_where_it_shows(name, old, new, words, drawn_at):
    verdict = cudalab.check(name, solution(name).replace(old, new))
    assert words in verdict.message and f"result at {drawn_at}>" in repr(verdict.picture)


def test_a_result_of_one_cell_gets_no_picture():
    verdict = cudalab.check("total", solution("total").replace("in[i]", "2 * in[i]"))
    assert "2 times what it should be" in verdict.message and verdict.picture is None


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("mend_bins", "= 0;\n    __syncthreads();", "= 0;\n    __threadfence_block();"),
        ("total", "if (i < n)", "if (i == 0) out[0] = 0;\n__threadfence();\nif (i < n)"),
    ],
)
def test_a_fence_is_no_barrier(name, old, new):
    verdict = cudalab.check(name, solution(name).replace(old, new))
    assert not verdict.correct and "a race on" in verdict.message
