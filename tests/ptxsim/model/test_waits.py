"""Which waits overlap, and how registers and other blocks bear on that."""

import math
from dataclasses import replace

import pytest
from pytest import approx

from ptxsim.model.joining import DRAM, INSTRUCTIONS, L2, LATENCY, TENSOR, Overlap
from ptxsim.model.occupancy import kept_registers, likely_registers, loads_in_flight
from toy_card import START, TOY, forecast, launch_of, nanoseconds

CARD = replace(TOY, straggling=0, dram_wait=10_000)
OPENING = "ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; setp.gt.u32 %p1, %r1, 99"


def waits(body):
    """How many times in a row a block waits for DRAM."""
    return round((nanoseconds(forecast(body, CARD))["latency"] - START) / CARD.dram_wait)


def move(n, padding=0):
    work = "add.rn.f32 %f8, %f8, 1.0;" * padding
    return f"{work} ld.global.f32 %f{n}, [%d1+{128 * n}]; st.shared.f32 [tile+{64 * n}], %f{n}"


def guarded(n, padding=0):
    return f"@%p1 bra ON{n}; {move(n, padding)}; ON{n}:\nmov.u32 %r2, 0"


@pytest.mark.parametrize(("padding", "expected"), [(16, 1), (17, 3)])
def test_loads_overlap_only_across_branches_that_the_assembler_does_without(padding, expected):
    assert waits(";".join([OPENING, *(guarded(n, padding) for n in range(3))])) == expected


@pytest.mark.parametrize(("other_way", "expected"), [("", 1), ("@%p1 bra JOIN;", 2)])
def test_an_else_stays_a_branch_if_other_ways_join_where_it_ends(other_way, expected):
    body = f"""{OPENING}; {other_way} {move(1, 20)}; @%p1 bra ELSE; {move(2)}; bra JOIN;
    ELSE:\nst.shared.f32 [tile], 0.0; JOIN:\nmov.u32 %r2, 0"""
    assert waits(body) == expected


@pytest.mark.parametrize(("loads", "expected"), [(32, 1), (33, 2), (65, 3)])
def test_a_thread_awaits_no_more_loads_than_it_has_registers_for(loads, expected):
    moves = (f"ld.global.f32 %f1, [%d1+{128 * n}]; st.shared.f32 [tile], %f1" for n in range(loads))
    assert waits(";".join([OPENING, *moves])) == expected


def keeping(count):
    """A loop with so many sums of what it loads. Its pointer and counter are the warp's."""
    sums = ";".join(f"add.rn.f32 %s{n}, %s{n}, %f1" for n in range(count))
    body = f""".reg .f32 %s<{count}>; ld.param.u64 %d1, [x]; mov.u32 %r1, 0;
    TOP:\nld.global.f32 %f1, [%d1]; {sums}; add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, 9;
    @%p1 bra TOP"""
    return launch_of(body).kernel.program


@pytest.mark.parametrize(
    ("kept", "warps", "registers"),
    [(4, 8, 32), (50, 8, 60), (135, 8, 128), (150, 8, 180), (300, 8, 255), (100, 32, 64)],
)
def test_registers_are_guessed_from_what_a_loop_keeps(kept, warps, registers):
    program = keeping(kept)
    assert kept_registers(program) == kept and likely_registers(program, warps) == registers


@pytest.mark.parametrize(("kept", "registers", "loads"), [(20, 32, 12), (30, 32, 5), (95, 96, 9)])
def test_loads_get_the_spare_registers_and_never_none(kept, registers, loads):
    assert loads_in_flight(keeping(kept), registers, TOY) == loads


@pytest.mark.parametrize(("most_blocks", "missed"), [(1, 1 / 8), (2, 1 / 4), (4, 1 / 2)])
def test_half_of_the_running_blocks_wait_for_what_one_of_them_fetches(most_blocks, missed):
    """Eight blocks on two multiprocessors read the same 8 KB."""
    body = """ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, 16, %d1;
    ld.volatile.global.v4.f32 {%f1, %f2, %f3, %f4}, [%d2]; st.shared.f32 [tile], %f1"""

    def life(dram_wait):
        card = replace(CARD, most_blocks=most_blocks, l1_bytes=2**14, dram_wait=dram_wait)
        found = forecast(body, card, blocks=8, threads=512, cells=2048)
        return nanoseconds(found)["latency"] * most_blocks / 4

    assert life(1280) - life(280) == approx(1000 * missed)


@pytest.mark.parametrize(
    ("overlap", "bounds", "expected"),
    [
        ({}, {TENSOR: 8, INSTRUCTIONS: 1}, 8),
        ({}, {TENSOR: 8, INSTRUCTIONS: 4}, 10),  # they add, but for a quarter of the products' time
        ({}, {L2: 1, INSTRUCTIONS: 1}, 2 ** (1 / 3)),
        ({"copies_ahead": True}, {L2: 1, INSTRUCTIONS: 1}, 2 ** (1 / 6)),
        ({}, {L2: 1, LATENCY: 1}, 2 ** (1 / 2.25)),
        ({"turns": 2}, {L2: 1, LATENCY: 1}, 2 ** (1 / 2.25 + 0.16)),
        ({"closing": 0.5}, {L2: 2, INSTRUCTIONS: 1}, 1 + 2 ** (1 / 3)),
    ],
)
def test_how_bounds_overlap(overlap, bounds, expected):
    usual = Overlap(turns=math.inf, copies_ahead=False, tensor_hold=0.75, closing=0)
    none = dict.fromkeys([DRAM, L2, LATENCY, INSTRUCTIONS], 0)
    assert replace(usual, **overlap).seconds(none | bounds) == approx(expected)


def test_barriers_make_the_resident_blocks_take_turns():
    assert forecast(f"{OPENING}; bar.sync 0", blocks=9).overlap.turns == TOY.most_blocks
    assert forecast(OPENING, blocks=9).overlap.turns == math.inf
