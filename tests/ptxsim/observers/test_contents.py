"""What is said of an array between launches, by what the host put in it and kernels did to it."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from made import array, scalar
from ptxsim import findings as f
from ptxsim.launch.launch import Passed
from ptxsim.launch.module import Parameter
from ptxsim.machine.memory import POISON
from ptxsim.machine.threads import Geometry
from ptxsim.observers.contents import Contents
from ptxsim.ptx.debuginfo import CType

F4 = np.dtype("f4")


def launch(region, grid=(1, 1, 1), block=(1, 1, 1), read_only=False, has_atomics=False):
    names = {"source": True, "out": read_only}
    parameters = [
        Parameter(name, region.ctype, name, 0, 8, reads, False) for name, reads in names.items()
    ]
    return SimpleNamespace(
        kernel=SimpleNamespace(name="k", has=lambda op: has_atomics),
        geometry=Geometry(grid, block),
        arrays={region: Passed(parameters)},
        doubts=[],
    )


def downloaded(picture, code="f4", order="C", **how):
    """A kernel has written the cells that are # in a picture, whose rows are parted by /."""
    is_written = np.array([[char == "#" for char in row] for row in picture.split("/")])
    is_written = is_written if "/" in picture else is_written[0]
    contents, region = Contents(), array(is_written.size * np.dtype(code).itemsize, code)
    region.poison()
    contents[region].blank = True
    contents[region].disordered = order == "F"
    host = np.ndarray(is_written.shape, code, region.data, order=order)
    host[is_written] = 1
    contents.after(launch(region, **how), {region}, set())
    return contents.downloaded(region, host)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("code", ["f4", "f8"])
def test_the_cells_that_were_missed_are_counted_and_sketched(code, order):
    shares = (0.0, 0.0, 1.0), (1.0, 0.0, 0.0)
    expected = f.NeverWritten("out", 2, 6, (0, 2), shares, False, False, 0)
    assert downloaded("##./.##", code, order) == [expected]
    assert downloaded("###/###", code, order) == []


def test_a_large_array_is_sketched_in_8_by_40_patches():
    (found,) = downloaded("/".join(["#" * 77 + "..."] * 15 + ["." * 80]))
    assert found.shares == ((0,) * 38 + (0.5, 1),) * 7 + ((0.5,) * 38 + (0.75, 1),)


@pytest.mark.parametrize(
    ("picture", "is_rim", "filled"),
    [
        ("..../.##./....", True, 0),
        ("...../.###./.###./.....", True, 0),
        ("...../.###./.##../.....", False, 0),
        ("...../.#.#./.....", False, 0),
        (".##./.##.", True, 0),
        (".#.", True, 0),
        (".##", False, 0),
        (".##.....", False, 0),
        ("..../..../.##./....", False, 0),
        ("###/#../...", False, 4),
        ("#.#.", False, 0),
        ("...", False, 0),
    ],
)
def test_a_rim_and_a_filled_start_are_told_apart(picture, is_rim, filled):
    (found,) = downloaded(picture)
    assert (found.is_rim, found.filled) == (is_rim, filled)


@pytest.mark.parametrize(
    ("grid", "block", "is_covered"),
    [((2, 1), (2, 3), True), ((1, 3), (5, 2), True), ((3, 1), (1, 4), False),
     ((4, 2), (1, 1), False), ((3, 1), (4, 1), True), ((13, 1), (1, 1), True),
     ((11, 2), (1, 1), False)],
)  # fmt: skip
def test_whether_there_was_a_thread_for_each_cell(grid, block, is_covered):
    (found,) = downloaded(".###/####/####", grid=(*grid, 1), block=(*block, 1))
    assert found.is_covered == is_covered


@pytest.mark.parametrize(
    ("how", "is_named"),
    [
        ({"grid": (6, 1, 1), "block": (2, 1, 1)}, False),  # a result for each block
        ({"grid": (2, 1, 1), "block": (65, 1, 1)}, False),  # and for each warp
        ({"grid": (2, 1, 1), "block": (64, 1, 1)}, True),
        ({"grid": (6, 1, 1)}, True),
        ({"read_only": True}, False),
        ({"has_atomics": True}, False),
    ],
)
def test_spare_room_that_is_surely_meant(how, is_named):
    assert bool(downloaded("######..", **how)) == is_named


@pytest.mark.parametrize(
    ("picture", "code", "count"),
    [
        ("##...", "i2", 3),
        ("#...", "i2", 2),
        ("####......", "i1", 6),
        ("....", "i1", 4),
        ("...", "i1", 0),
    ],
)
def test_narrow_cells_are_judged_by_the_word(picture, code, count):
    assert sum(each.count for each in downloaded(picture, code)) == count


def test_narrow_cells_are_judged_by_the_byte_where_that_was_kept():
    contents, region = Contents(), array(8, "i2")
    contents[region].blank = True
    contents.gaps[region] = np.array([0, 0, 1, 0, 1, 1, 0, 0, 1], bool)
    contents.after(launch(region), {region}, set())
    (found,) = contents.downloaded(region, np.zeros(4, np.int16))
    assert (found.count, found.first) == (1, (2,))
    assert contents.downloaded(region, np.zeros(3, np.int16)) == []
    contents.gaps[region][:8] = False
    contents.after(launch(region), {region}, set())
    assert contents.blank() == set() and region not in contents.gaps


@pytest.mark.parametrize(
    ("given", "declared", "fits"),
    [("f4", "f4", 1), ("c8", "f4", 1), ("c16", "f8", 1), ("u4", "i4", 1), ("?", "i1", 1),
     ("V4", "f4", 1), ("f8", "f4", 0), ("f4", "f8", 0), ("i4", "f4", 0), ("f4", "i4", 0),
     ("c8", "f8", 0), ("i8", "i4", 0)],
)  # fmt: skip
def test_the_hosts_type_is_held_against_the_kernels(given, declared, fits):
    contents, region, host = Contents(), array(32, declared), np.zeros(2, given)
    facts = f"{region.ctype.text} a", host.dtype, np.dtype(declared)
    assert contents.downloaded(region, host) == contents.before(launch(region)) == []
    contents.after(launch(region), {region}, set())
    assert contents.downloaded(region, host) == ([] if fits else [f.WrongResultDtype(*facts)])
    assert contents.downloaded(region, host.view(np.uint8)) == []
    assert contents.uploaded(region, 0, host) == contents.downloaded(region, host) == []
    assert contents.before(launch(region)) == ([] if fits else [f.WrongDtype("k", *facts)])


def test_an_upload_to_a_variable_is_checked_at_once_unless_it_is_of_bytes():
    contents, region = Contents(), array(8)
    region.ctype = replace(scalar("f4"), shape=(2,))
    found = [contents.uploaded(region, 0, np.zeros(1, code)) for code in ("f4", "u1", "f8")]
    assert found == [[], [], [f.WrongDtype("The source", "float a", np.dtype("f8"), F4)]]


@pytest.mark.parametrize(("second", "is_named"), [("i4", True), ("i2", False), ("i8", False)])
def test_an_allocation_of_several_types_has_none(second, is_named):
    contents, region = Contents(), array(32)
    contents.uploaded(region, 0, np.zeros(1, "i4"))
    contents.uploaded(region, 8, np.zeros(1, second))
    assert bool(contents.before(launch(region))) == is_named


def fields(offsets, itemsize, formats=("i1", "f4")):
    return np.dtype(
        {"names": ["f0", "f1"], "formats": formats, "offsets": offsets, "itemsize": itemsize}
    )


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (fields([0, 4], 8), None),
        (fields([0, 1], 5), fields([0, 4], 8)),
        (fields([0, 1], 8), fields([0, 4], 8)),
        (fields([0, 4], 12), fields([0, 4], 8)),
        (fields([0, 2], 8, ("i2", "f4")), None),
        (fields([0, 2], 6, ("i2", "f4")), np.dtype("V8")),
        (np.dtype("V5"), None),
    ],
    ids=str,
)
def test_records_are_held_against_the_struct(given, wanted):
    contents, region = Contents(), array(32)
    contents.describe(region, given, False)
    assert contents.before(launch(region)) == []
    region.ctype = CType(
        "P*", 8, None, True, members=(("c", 0, scalar("i1")), ("x", 4, scalar("f4")))
    )
    found = contents.before(launch(region))
    assert found == ([] if wanted is None else [f.WrongLayout("k", "P* a", given, wanted)])


def test_fortran_order_is_named_once_on_the_way_in_or_out():
    contents, region, host = Contents(), array(24), np.zeros((2, 3), F4, "F")
    assert contents.downloaded(region, host) == []
    contents.after(launch(region), {region}, set())
    assert contents.downloaded(region, host) == [f.ResultInFortranOrder("a")]
    contents.uploaded(region, 0, host)
    assert contents.before(launch(region)) == [f.NotRowMajor("k", "float* a")]
    assert contents.downloaded(region, host) == []


@pytest.mark.parametrize(("size", "is_whole"), [(16, True), (15, False)])
def test_a_whole_copy_takes_on_what_is_known_of_its_source(size, is_whole):
    contents, source, target = Contents(), array(16), array(16)
    contents.describe(source, F4, True)
    contents[target].blank, contents[target].given = True, 4
    contents.overwritten(target, size, source)
    note = contents[target]
    expected = (F4, True, False, 16) if is_whole else (None, False, True, 19)
    assert (note.uploaded, note.disordered, note.blank, note.given) == expected
    contents[source].blank = True
    contents.overwritten(target, size, source)
    assert contents.blank() == {source, target}


def test_fresh_memory_is_nan_as_a_float_and_as_a_double():
    words = np.full(2, POISON, np.uint32)
    assert np.isnan(words.view("f4")).all() and np.isnan(words.view("f8")).all()
