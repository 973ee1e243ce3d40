"""What the estimate makes of halves, tensor cores, `match` and asynchronous copies."""

from dataclasses import replace

import pytest
from pytest import approx

import timed_launches
from cudalab import advice
from cudalab.base import simulator
from ptxsim import CARDS
from ptxsim.cards import H100, Cost
from ptxsim.model.costs import FREE, costs_of, flops, tensor_operations
from toy_card import START, TOY, forecast, launch_of, nanoseconds, total

OF = H100.assembler
POINTER = "ld.param.u64 %d1, [x]; ld.global.b32 %r1, [%d1];"
KEEP = "st.global.b32 [%d1], %r1"


def same(register, count):
    return "{" + ", ".join([register] * count) + "}"


def product(spelling, *counts):
    d, a, b = (same("%r1", count) for count in counts)
    return f"{spelling} {d}, {a}, {b}, {d}"


HALVES = product("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 4, 4, 2)


@pytest.mark.parametrize(
    ("text", "cost", "operations"),
    [
        (HALVES, OF.matrix_product, 4096),
        (
            product("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", 4, 2, 1),
            OF.shallow_product,
            2048,
        ),
        (
            product("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", 2, 1, 1),
            OF.double_product,
            512,
        ),
        (
            product("wmma.mma.sync.aligned.row.row.m16n16k16.f32.f32", 8, 8, 8),
            Cost(2, "tensor", 2, 26),
            8192,
        ),
        (
            product("wmma.mma.sync.aligned.row.row.m16n16k8.f32.tf32.tf32.f32", 8, 4, 4),
            Cost(4, "tensor", 4 * 0.68, 18),
            4096,
        ),
        ("fma.rn.f16x2 %r1, %r1, %r1, %r1", OF.pair_arithmetic, 4),
        ("mul.bf16 %r1, %r1, %r1", OF.float_arithmetic, 1),
        ("max.f16x2 %r1, %r1, %r1", OF.integer, 0),
        ("cvt.rn.bf16x2.f32 %r1, %r1, %r1", OF.integer, 0),
        ("cvt.rni.f16.f16 %r1, %r1", OF.special, 0),
        ("cvt.rn.bf16.s32 %r1, %r1", OF.special, 0),
        ("redux.sync.add.s32 %r1, %r1, -1", OF.warp_reduction, 0),
        ("cp.async.ca.shared.global [tile], [%d1], 4", FREE, 0),  # of its store
    ],
)
def test_the_cost_and_the_operations_of_an_instruction(text, cost, operations):
    program = launch_of(f"{POINTER} {text}; {KEEP}").kernel.program
    instruction = program.routine.body[-2]
    assert costs_of(program.routine, program.dataflow, OF)[instruction] == cost
    assert flops(instruction) + tensor_operations(instruction) == operations


def test_tensor_cores_are_a_bound_of_their_own():
    body = f"{POINTER} {f'{HALVES};' * 100} {KEEP}"
    found = forecast(body, threads=1024, blocks=2)
    assert nanoseconds(found)["tensor cores"] == approx(100 * 8 * 6.75)
    assert found.limiter == "tensor cores" and found.busiest_unit == "issue"
    assert found.usage.tensor_operations == 100 * 64 * 4096
    assert advice.standing.speed(found).endswith("of its peak in mma.sync")
    assert "tensor cores" not in forecast(f"{POINTER} {KEEP}").bounds


def test_pairs_have_twice_the_peak_of_floats():
    found = forecast(f"{POINTER} {'fma.rn.f16x2 %r1, %r1, %r1, %r1;' * 500} {KEEP}", threads=1024)
    assert found.usage.pair_operations == 2 * found.usage.multiply_adds == 500 * 1024 * 4
    assert advice.standing.speed(found).endswith("of its peak in half2")


@pytest.mark.parametrize(("name", "teraflops"), [("A100", 312), ("T4", 65), ("RTX 4090", 165)])
def test_a_cards_peak_is_its_specifications(name, teraflops):
    assert CARDS[name].tensor_flops / 1e12 == approx(teraflops, rel=0.01)


def test_a_product_that_decides_a_branch_is_worked_out():
    body = f"""{POINTER} {HALVES}; setp.ne.u32 %p1, %r1, 0x3c003c00; @%p1 ret;
        ld.global.b32 %r1, [%d1+4096]; {KEEP}"""
    assert len(forecast(body, x=[0x3C003C00]).usage.accesses) == 1


@pytest.mark.parametrize("kinds", [1, 4])
def test_a_match_takes_a_round_for_each_value(kinds):
    matches = "match.any.sync.b32 %r1, %r2, -1;" * 10
    body = f"{POINTER} mov.u32 %r2, %tid.x; and.b32 %r2, %r2, {kinds - 1}; {matches} {KEEP}"
    found = forecast(body, threads=128, blocks=2)
    assert nanoseconds(found)["instructions"] == approx(10 * kinds * 8)


def test_copies_stall_only_at_the_wait_for_their_own_group():
    def latency(*left):
        copy = "cp.async.cg.shared.global [tile+{0}], [%d1+{0}], 16; cp.async.commit_group;"
        steps = (f"{copy.format(512 * n)} cp.async.wait_group {x};" for n, x in enumerate(left))
        card = replace(TOY, straggling=0)
        found = forecast(f"ld.param.u64 %d1, [x]; {' '.join(steps)}", card, threads=1)
        return round((nanoseconds(found)["latency"] - 283) / card.dram_wait)

    assert [latency(1), latency(0), latency(1, 0), latency(0, 0), latency(2, 2, 2)] == [
        0,
        1,
        1,
        2,
        1,
    ]


@pytest.mark.parametrize(("shift", "fetched"), [(0, 1), (16, 1.5), (32, 1)])
def test_a_copy_costs_l2_more_if_its_sectors_land_across_two(shift, fetched):
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, 16, %d1;
    mov.u32 %r2, tile; mad.lo.s32 %r3, %r1, 16, %r2;
    cp.async.cg.shared.global [%r3+{shift}], [%d2], 16"""
    found = forecast(body)
    assert total(found.traffic.from_l2) == approx(512 * fetched) and found.overlap.copies_ahead


@pytest.mark.parametrize(
    ("of_lane", "of_block", "rivals", "turns"),
    [(4, 128, 1, 16), (2, 64, 2, 16), (4, 0, 4, 16), (0, 0, 128, 128)],
)
def test_an_atomic_on_a_half_is_tried_until_it_has_beaten_its_rivals(
    of_lane, of_block, rivals, turns
):
    """Four blocks run at once. Their lanes and they are so many bytes apart."""
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.x;
    mad.wide.s32 %d2, %r1, {of_lane}, %d1; mad.wide.s32 %d3, %r2, {of_block}, %d2;
    atom.global.add.noftz.f16 %r3, [%d3], %r1"""
    found = forecast(body, blocks=4, is_first_run=False)
    assert total(found.traffic.to_l2) == approx(turns * (rivals + 1) / 2 * 4 * 32)
    assert nanoseconds(found)["latency"] == approx(START + (1 + rivals) * 280, abs=30)


@pytest.mark.slow
@pytest.mark.clang
def test_accuracy_on_kernels_that_it_was_not_tuned_on():
    scores = timed_launches.scores_of("tensor_unseen", "H100")
    is_clang = simulator.compiler() == "clang"
    assert scores["median error"] <= (0.12 if is_clang else 0.10)
    assert scores["worst error"] <= (1.0 if is_clang else 0.5)
