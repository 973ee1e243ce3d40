"""Which lines and which picture a failed kernel gets."""

import numpy as np
import pytest

from cudalab.exercises import failures
from cudalab.views import marks
from played import Played, matrix, squaring, vector, wrong_at
from ptxsim import EndlessLoop, Finding, OutOfBounds

LUCK = "The values came out right this time, but only by luck."


def finding(kind, **facts):
    made = object.__new__(kind)
    vars(made).update(facts)
    return made


@pytest.fixture(autouse=True)
def titles_for_pictures(monkeypatch):
    monkeypatch.setattr(marks, "mark_wrong", lambda title, *rest: title)
    monkeypatch.setattr(marks, "mark_overrun", lambda *args: args)


def explained(kernel, sizes, inputs=vector, **names):
    attempts = Played(squaring(inputs, SIZES=sizes, **names), kernel)
    first = next(each for each in map(attempts.at, attempts.sizes) if each.problem)
    verdict = failures.explain(attempts, first)
    assert verdict.status == "failed"
    return verdict.message.splitlines(), verdict.picture


def seeing(found, when=lambda *sizes: True, was_stopped=False, is_right=True):
    def kernel(out, right, a):
        out[...] = right + (not is_right)
        if when(*a.shape):
            return {"finding": found(a), "problem": "Seen.", "was_stopped": was_stopped}

    return kernel


def test_a_kernel_that_cannot_be_launched_gets_only_the_reason():
    assert explained(seeing(lambda a: None, was_stopped=True), [1, 9]) == (["Seen."], None)


@pytest.mark.parametrize(
    ("was_stopped", "is_right", "more", "picture"),
    [
        (False, True, [LUCK], None),
        (True, True, [], None),
        (True, False, [], None),
        (False, False, [], "your result at n = 6"),
    ],
)
def test_a_finding_takes_the_place_of_a_pattern(was_stopped, is_right, more, picture):
    kernel = seeing(lambda a: Finding(), was_stopped=was_stopped, is_right=is_right)
    lines = ["The smallest size that fails is n = 1.", "Seen.", *more]
    assert explained(kernel, [1, 5, 6, 7]) == (lines, picture)


@pytest.mark.parametrize(
    ("kind", "when", "more"),
    [
        (
            Finding,
            lambda nrow, ncol: nrow % 32,
            ["It is right when both sides are multiples of 32, so look at the guard."],
        ),
        (
            Finding,
            lambda nrow, ncol: nrow != ncol,
            ["It is right on a 64 x 64 square, so nrow and ncol may be mixed up."],
        ),
        (Finding, lambda nrow, ncol: True, []),
        (EndlessLoop, lambda nrow, ncol: nrow % 32, []),
    ],
)
def test_an_easy_size_that_passes_is_named(kind, when, more):
    kernel = seeing(lambda a: finding(kind), when, was_stopped=True)
    lines, _ = explained(kernel, [(1, 2), (64, 64), (64, 96)], matrix)
    assert lines == ["The smallest size that fails is 1 x 2.", "Seen.", *more]


def overrun(a):
    facts = {"array": "a", "shape": a.shape, "index": a.size, "element": f"a[{a.size}]"}
    return finding(OutOfBounds, line=4, **facts)


@pytest.mark.parametrize(
    ("found", "sizes", "length"),
    [
        (overrun, [1, 5, 6, 7], 6),
        (overrun, [1, 7], 7),
        (overrun, [1, 5], None),
        (overrun, [(7, 7)], None),
        (lambda a: Finding() if len(a) == 6 else overrun(a), [1, 6, 7], 7),
        (lambda a: finding(EndlessLoop) if len(a) == 6 else overrun(a), [1, 6, 7], None),
    ],
)
def test_an_overrun_is_drawn_on_the_first_vector_that_is_long_enough(found, sizes, length):
    inputs = matrix if sizes == [(7, 7)] else vector
    _, picture = explained(seeing(found, was_stopped=True), sizes, inputs)
    title = f"at n = {length}, line 4 asks for a[{length}]"
    assert picture == (length and (title, "a", length, length))


@pytest.mark.parametrize(
    ("sizes", "where", "drawn"),
    [
        ([(1, 1), (2, 2), (1, 7), (2, 3), (5, 5)], np.s_[:], "2 x 3"),
        ([(1, 1), (1, 7), (9, 1)], np.s_[:], "1 x 7"),
        ([(1, 1), (1, 5)], np.s_[:], None),
        ([(2, 3), (3, 3), (5, 5)], 0, "3 x 3"),  # where the first row is under half of it
        ([(1, 1), (3, 1), (3, 2)], 0, "3 x 2"),
    ],
)
def test_the_smallest_size_that_shows_something_is_drawn(sizes, where, drawn):
    lines, picture = explained(wrong_at(where), sizes, matrix)
    assert len(lines) == 3 and picture == (drawn and f"your result at {drawn}")


def test_a_blank_output_is_not_drawn():
    assert explained(lambda *_: None, [1, 9])[1] is None


@pytest.mark.parametrize(("second", "drawn"), [(36, True), (37, False)])
def test_an_output_that_is_still_one_cell_at_a_large_size_is_taken_not_to_grow(second, drawn):
    def reference(a):
        return np.ones(9 if len(a) == 99 else 1)

    _, picture = explained(wrong_at(np.s_[:]), [1, second, 99], reference=reference)
    assert bool(picture) == drawn
