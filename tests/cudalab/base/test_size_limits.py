"""Each limit on a size: the last size that is taken, and the words for the first that is not."""

from types import SimpleNamespace

import numpy as np
import pytest

from cudalab.base import backend, sizes
from support import refusal

SIDE = 32 * 65_535
IN_Y = "the grid's limit: a grid has at most 65,535 blocks in y"
INT = "has too many elements: the lessons' kernels index with an int, which holds at most"


def test_arithmetic():
    assert [sizes.ceil_div(n, 4) for n in (0, 1, 4, 5, 9)] == [0, 1, 1, 2, 3]
    assert sizes.scaled((120,), 7) == (800,)
    assert sizes.scaled((100, 250), 16) == (400, 1000)
    assert sizes.scaled((10, 20, 1), 1 / 8) == (5, 10, 1)


@pytest.mark.parametrize(
    ("given", "room", "fitted"),
    [
        ((8, 10), 200, (8, 10)),
        ((8, 10), 199, (8, 5)),
        ((13, 2), 60, (7, 2)),
        ((11, 2), 50, (5, 2)),
        ((12, 3), 0, (3, 3)),
        ((4,), 0, (2,)),
    ],
)
def test_sizes_are_halved_until_they_fit_in_four_fifths(given, room, fitted):
    assert sizes.fit(given, 2, room) == fitted


@pytest.mark.parametrize(
    ("given", "names", "words"),
    [
        ((1, 2, 3, 2**40), "", None),
        ((), "", "the size must be a tuple such as (n,) or (m, k, n), not ()"),
        (5, "n", "the size must be a tuple such as (n,), not 5"),
        ((5,), "mn", "the size must be a tuple such as (m, n), not (5,)"),
        ((1, 2, 3), "mn", "the size must be a tuple such as (m, n), not (1, 2, 3)"),
        ((1, 0), "", "size #1 must be at least 1, not 0."),
        ((True,), "n", "n must be a whole number (a Python int), not True."),
        ((2**31 - 1,), "n", None),
        ((2**31,), "n", f"1 x 2,147,483,648 {INT} 2,147,483,647."),
        ((2**16, 1, 2**15), "mkn", f"65,536 x 32,768 {INT} 2,147,483,647."),
        ((2, SIDE), "mn", None),
        ((2, SIDE + 1), "mn", f"2 x 2,097,121 is beyond {IN_Y}, so a side can be 2,097,120."),
        ((SIDE + 1, 1), "mn", f"2,097,121 x 1 is beyond {IN_Y}, so a side can be 2,097,120."),
    ],
)
def test_a_tuple_of_sizes(given, names, words):
    assert refusal(sizes.require_sizes, given, list(names)) == words


def too_long(what, each, most):
    return (
        f"{what}, which is beyond {IN_Y}, and here each covers {each}, so that side can be {most}."
    )


@pytest.mark.parametrize(
    ("given", "options", "words"),
    [
        ((1, 10**8), {}, None),
        ((SIDE, 2), {}, None),
        ((SIDE + 1, 2), {}, too_long("the matrix is 2,097,121 x 2", 32, "2,097,120")),
        ((2, SIDE), {"block_rows": 1}, None),
        (
            (2, SIDE + 1),
            {"block_rows": 1},
            too_long("the matrix is 2 x 2,097,121", 32, "2,097,120"),
        ),
        ((65_536, 2), {"block_rows": 1}, too_long("the matrix is 65,536 x 2", 1, "65,535")),
        ((2, 2), {"block_rows": 0}, "block_rows must be at least 1, not 0."),
        ((SIDE + 1, 2), {"block_rows": None, "long": (2, SIDE + 1)}, None),
        (
            (2, 2),
            {"block_rows": None, "big": (2**30, 2)},
            f"1,073,741,824 x 2 {INT} 2,147,483,647.",
        ),
        ((2, 2, 0), {}, "inner must be at least 1, not 0."),
        ((5,), {"big": 10**8}, None),
        ((5,), {"big": 0}, "big must be at least 1, not 0."),
        ((5,), {"big": 2**31}, f"1 x 2,147,483,648 {INT} 2,147,483,647."),
        ((5,), {"big": (1, 2)}, "big must be one whole number, such as 100_000_000, not (1, 2)."),
        ((5, 5), {"big": (1, 0)}, "big[1] must be at least 1, not 0."),
        (
            (5, 5),
            {"big": 7},
            "big must be a pair of rows and columns, such as 10_000, 10_000, not 7.",
        ),
        ((5, 5, 5), {"big": 7}, "big must be three sizes, such as 4096, 4096, 4096, not 7."),
        ((5, 5), {"big": (65_536, 2), "block_rows": 1}, too_long("big is 65,536 x 2", 1, "65,535")),
        ((2**16, 2, 2**15), {}, f"65,536 x 32,768 {INT} 2,147,483,647."),
    ],
)
def test_a_lessons_sizes(given, options, words, monkeypatch):
    monkeypatch.setattr(sizes, "free_bytes", lambda: 10**15)
    assert refusal(sizes.check_sizes, *given, **options) == words


def test_numpys_integers_are_told_how_to_become_pythons():
    assert refusal(sizes.check_sizes, np.int64(3)).endswith(". Use int(...).")


@pytest.mark.parametrize(
    ("host", "gpu", "words"),
    [
        (72, None, None),
        (80, None, None),
        (71, None, "7.2 GB of host memory, and 7.1"),
        (40, 32, None),
        (39, 32, "4.0 GB of host memory, and 3.9"),
        (40, 31, "3.2 GB of GPU memory, and 3.1"),
    ],
)
def test_memory_that_just_suffices(host, gpu, words, monkeypatch):
    driver = SimpleNamespace(mem_get_info=lambda: (gpu * 10**8, 10**15))
    monkeypatch.setattr(sizes, "free_bytes", lambda: host * 10**8)
    monkeypatch.setattr(backend, "current", lambda: backend.Backend(gpu and "a card"))
    monkeypatch.setattr(backend, "pycuda", lambda name: driver)
    expected = words and f"at 5,000 x 20,000 a lesson needs up to {words} GB is free."
    assert refusal(sizes.check_sizes, 5_000, 20_000) == expected
