"""The model's formulas, against values that were worked out by hand.

The kernels are written in PTX, so that no compiler has a say, and most run on a toy card.
"""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import ptxsim
from ptxsim.cards import H100, T4
from ptxsim.model import sampling
from ptxsim.model.alignment import low_bits
from ptxsim.model.assembling import assemble
from ptxsim.model.costs import FREE
from ptxsim.model.forecast import Bound, bus_seconds, streaming_seconds
from ptxsim.model.occupancy import Occupancy
from ptxsim.model.traffic import lost
from toy_card import START, TOY, forecast, launch_of, nanoseconds, total


@pytest.mark.parametrize(
    ("card", "warps", "registers", "shared", "blocks", "limit"),
    [
        (H100, 8, 32, 0, 8, "threads"),
        (H100, 24, 32, 0, 2, "threads"),
        (H100, 1, 32, 0, 32, "blocks"),
        (H100, 8, 33, 0, 6, "registers"),  # 40 are handed out: 12 warps for each scheduler
        (H100, 1, 200, 0, 8, "registers"),
        (H100, 32, 65, 0, 0, "registers"),
        (H100, 1, 32, 16_384, 13, "shared memory"),  # 14, but for the kilobyte that is reserved
        (H100, 1, 32, 6476, 30, "shared memory"),  # 31, but for rounding up to 128 bytes
        (T4, 1, 32, 16_384, 4, "shared memory"),  # it reserves none
        (T4, 8, 32, 0, 4, "threads"),
    ],
)
def test_occupancy(card, warps, registers, shared, blocks, limit):
    assert Occupancy.of(card, warps, registers, shared) == Occupancy(blocks, blocks * warps, limit)


def test_a_cache_loses_none_of_what_fits_and_all_at_twice_its_size():
    assert lost(np.array([0, 100, 125, 200, 900]), 100).tolist() == [0, 0, 0.25, 1, 1]


@pytest.mark.parametrize(
    ("read", "written", "card", "expected"),
    [
        (2e6, 2e6, TOY, 4e6),  # all goes through DRAM
        (6e5, 6e5, TOY, 6e5),  # it takes 1.5 times L2's room, so half does
        (0, 4e5, TOY, 2.5e5),  # it fits: the bytes and a quarter more for headers, at 2 a cycle
        (4e5, 0, TOY, 1e5),  # from L2, at 4 a cycle
        (4e5, 0, replace(TOY, to_l2_rate=0.5e9), 2e5),  # the headers alone
    ],
)
def test_a_copy_or_fill_on_the_device(read, written, card, expected):
    assert 1e9 * streaming_seconds(card, read, written) == approx(1000 + expected)


def test_a_copy_over_the_bus():
    assert bus_seconds(H100, 48_000, is_pinned=True) == approx(11e-6 + 1e-6)
    assert bus_seconds(H100, 18_000, is_pinned=False) == approx(11e-6 + 2e-6)


# Each add waits 4 cycles and the test 5. Of the five instructions, one starts with no stall.
CHAIN = """add.rn.f32 %f1, 1.0, 1.0; add.rn.f32 %f2, %f1, 1.0; add.rn.f32 %f3, %f2, 1.0;
setp.eq.f32 %p1, %f3, 0.0; @%p1 trap"""
CHAIN_CYCLES = 3 * 4 + 5 + 1
CHAIN_INSTRUCTIONS = 3 + 5  # with the three that open every kernel


@pytest.mark.parametrize(
    ("blocks", "in_busiest", "resident"), [(1, 1, 1), (2, 1, 1), (3, 2, 2), (5, 3, 2), (8, 4, 2)]
)
def test_the_busiest_multiprocessor_sets_the_time(blocks, in_busiest, resident):
    found = forecast(CHAIN, blocks=blocks)
    latency = (START + CHAIN_CYCLES) * in_busiest / resident
    issuing = CHAIN_INSTRUCTIONS * in_busiest / resident  # each resident warp has its own scheduler
    assert nanoseconds(found) == approx(
        {"latency": latency, "instructions": issuing, "starting blocks": 10 * blocks}
        | {"the launch": 1000, "DRAM bandwidth": 0, "L2 traffic": 0, "L1 cache": 0, "atomics": 0}
    )
    assert 1e9 * found.seconds == approx(
        1000 + (latency**2.25 + issuing**2.25) ** (1 / 2.25), rel=1e-9
    )
    assert found.bounds["latency"].line == 4 and found.busiest_unit == "issue"


def test_a_queue_hides_the_other_bounds_and_a_large_block_starts_slowly():
    found = forecast(CHAIN, replace(TOY, block_start=7e-6), blocks=3, threads=1024)
    assert found.limiter == "starting blocks"
    assert found.seconds == approx(1e-6 + 3 * 7e-6 * 32 / 28)
    assert nanoseconds(found)["instructions"] == approx(2 * 32 * CHAIN_INSTRUCTIONS / 4)


def test_a_slow_unit_outweighs_issuing_and_idle_lanes_are_counted():
    found = forecast(CHAIN, replace(TOY, float_cycles=10), threads=40)
    assert found.busiest_unit == "float" and nanoseconds(found)["instructions"] == approx(30)
    assert found.active_lanes == approx(20)


def copying(load_stride=4, store_stride=4, how=""):
    """y[i] = x[i], with so many bytes between threads. It loads on line 8 and stores on line 9."""
    return f"""ld.param.u64 %d1, [x]; ld.param.u64 %d2, [y];
    mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.x; mad.lo.s32 %r3, %r2, 32, %r1;
    mad.wide.s32 %d3, %r3, {load_stride}, %d1; mad.wide.s32 %d4, %r3, {store_stride}, %d2;
    ld.global{how}.f32 %f1, [%d3]; st.global.f32 [%d4], %f1"""


@pytest.mark.parametrize(
    ("stride", "lines", "sectors", "read_cost", "write_cost", "part_written"),
    [
        (4, 4, 16, 512, 512, 0),
        (8, 8, 32, 1024, 1024 + 1024, 1024),  # each sector is half written, so it is read too
        (64, 64, 128, 128 * 64, 128 * 64 + 128 * 32, 128 * 32),
        (128, 128, 128, 128 * (64 + 20), 128 * (64 + 60) + 128 * 64, 128 * 64),  # lone pieces
    ],
)
def test_traffic_of_128_threads(stride, lines, sectors, read_cost, write_cost, part_written):
    found = forecast(copying(stride, stride), blocks=4)
    traffic = found.traffic
    assert traffic.from_l2 == approx({8: 32 * sectors})
    assert traffic.to_l2 == approx({8: 32 * lines, 9: 32 * (lines + sectors)})
    assert traffic.dram == approx({8: read_cost, 9: write_cost})
    assert (traffic.part_written, traffic.fetched_again) == approx((part_written, 0))
    assert traffic.dram_read == traffic.dram_written == approx(128 * min(stride, 64))
    assert (traffic.requests, traffic.sectors) == approx((8, 2 * sectors))
    assert traffic.used == traffic.useful == approx(1024)
    assert nanoseconds(found)["DRAM bandwidth"] == approx(read_cost + write_cost)
    assert nanoseconds(found)["L2 traffic"] == approx(32 * (2 * lines + sectors) / 2)


def test_l2_traffic_is_held_to_its_slower_direction_and_to_a_multiprocessors_own_port():
    def l2(blocks=4, **rates):
        return nanoseconds(forecast(copying(), replace(TOY, **rates), blocks=blocks))["L2 traffic"]

    assert l2(from_l2_rate=1e9) == approx(512)
    assert l2(to_l2_rate=1e15, from_l2_rate=1e15) == approx(2 * 6)  # a sector a cycle, of 2 blocks
    assert l2(blocks=3, to_l2_rate=1e15, from_l2_rate=1e15) == approx(2 * 6)


@pytest.mark.parametrize(("l2_bytes", "cold"), [(1280, 0), (1024, 0.25), (640, 1)])
def test_a_repeated_launch_finds_in_l2_what_fits(l2_bytes, cold):
    """It reads 512 bytes, and writes 512, which take the room of 768."""
    found = forecast(copying(), replace(TOY, l2_bytes=l2_bytes), is_first_run=False, blocks=4)
    assert total(found.traffic.dram) == approx(1024 * cold)
    assert found.traffic.dram_read == found.traffic.dram_written == approx(512 * cold)
    # Three steps of 4 cycles to the address, the load, its wavefront, and five that do not stall.
    life = START + 12 + (280 + cold * (720 - 280)) + 1 + 5
    assert nanoseconds(found)["latency"] == approx(life) and found.bounds["latency"].line == 8
    assert found.waits_on_memory


def test_a_sample_is_scaled_up_to_the_whole_grid():
    launch = launch_of(copying(), blocks=30_000, cells=32 * 30_000)
    assert len(sampling.take(launch, TOY).usual.blocks) < 2000
    traffic = ptxsim.forecast(launch, TOY, is_first_run=True).traffic
    assert traffic.dram == approx({8: 128 * 30_000, 9: 128 * 30_000})
    assert total(traffic.from_l2) == approx(128 * 30_000)


@pytest.mark.parametrize(
    ("cells", "how", "fetches"), [(2**14, "", 8), (256, "", 2), (256, ".volatile", 8)]
)
def test_a_small_array_is_fetched_once_for_each_multiprocessor(cells, how, fetches):
    traffic = forecast(copying(0, 4, how), blocks=8, cells=cells).traffic
    assert total(traffic.from_l2) == approx(32 * fetches)


def twice(second):
    """A warp reads 32 lines, and waits at a barrier. Then it does something with the same cells."""
    return f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, 128, %d1;
    ld.global.f32 %f1, [%d2]; bar.sync 0; {second}"""


@pytest.mark.parametrize(("room", "missed"), [(4096, 0), (4096 / 1.25, 0.25), (2048, 1)])
def test_a_sector_is_fetched_again_if_the_blocks_lines_overflow_the_cache(room, missed):
    body = twice("ld.global.f32 %f2, [%d2]")
    traffic = forecast(body, replace(TOY, l1_bytes=room + 1024)).traffic
    assert traffic.from_l2 == approx({4: 1024, 6: 1024 * missed})
    traffic = forecast(body, replace(TOY, l1_bytes=1025, l2_bytes=room)).traffic
    assert traffic.dram[6] == traffic.fetched_again == approx(32 * (64 + 20) * missed)
    assert traffic.dram_read == approx(32 * 64 + 1024 * missed)


@pytest.mark.parametrize(("stride", "lines", "merged"), [(16, 4, 1), (24, 6, 0.5), (32, 8, 0)])
def test_stores_that_follow_each_other_into_few_lines_are_merged(stride, lines, merged):
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, {stride}, %d1;
    st.global.f32 [%d2], 1.0; st.global.f32 [%d2+4], 1.0"""
    sent = 32 * (lines + stride)
    assert forecast(body).traffic.to_l2 == approx({4: sent, 5: sent * (1 - merged)})


def test_loads_in_flight_together_wait_for_the_slowest():
    """Two loads in each of two warps make four waits, which is two doublings."""
    body = """ld.param.u64 %d1, [x]; ld.global.f32 %f1, [%d1]; ld.global.f32 %f2, [%d1+32];
    setp.lt.f32 %p1, %f1, %f2; @%p1 trap"""
    load = 35 + (720 - 35) * (1 + 2 * 0.12) + 1
    assert nanoseconds(forecast(body, threads=64))["latency"] == approx(286 + 4 + load + 5 + 2)


def in_tile(stride, access):
    return f"mov.u32 %r1, %tid.x; mov.u32 %r2, tile; mad.lo.s32 %r3, %r1, {stride}, %r2; {access}"


@pytest.mark.parametrize(
    ("stride", "access", "name", "wavefronts"),
    [
        (4, "ld.shared.f32 %f1, [%r3]", "shared memory", 1),
        (128, "ld.shared.f32 %f1, [%r3]", "bank conflicts", 32),
        (16, "st.shared.v4.f32 [%r3], {%f1, %f1, %f1, %f1}", "shared memory", 4),
        (0, "red.shared.add.u32 [%r3], 1", "shared memory", 1),
        (0, "red.shared.add.u32 [%r3], 2", "shared atomics", 32),
        (0, "red.shared.add.f32 [%r3], 2.0", "shared atomics", 32 + 32 * 9),
    ],
)
def test_the_pipe_of_shared_memory(stride, access, name, wavefronts):
    card = replace(TOY, l1_cycles=2, l1_bytes=2**16)
    found = forecast(in_tile(stride, access), card, blocks=4)
    assert nanoseconds(found)[name] == approx(2 * wavefronts * 2)  # two blocks in each
    assert found.bounds[name].line == 4


def test_a_barrier_slows_the_start_and_idles_the_pipe():
    body = in_tile(
        128, "ld.shared.f32 %f1, [%r3]; setp.lt.f32 %p1, %f1, 0.0; @%p1 trap; bar.sync 0"
    )
    found = nanoseconds(forecast(body, replace(TOY, l1_bytes=2**16), blocks=4))
    assert found["bank conflicts"] == approx(2 * 33 * (1 + 0.75 / 2))
    assert found["latency"] == approx(280 + 18 + 4 + 4 + (24 + 2 * 32) + 5 + 14 + 1)


@pytest.mark.parametrize(
    ("stride", "atomic", "expected"),
    [
        (None, "add.u32 [%d1], 1", 4),  # each warp adds up first
        (0, "add.u32 [%d2], 1", 128),
        (4, "add.u32 [%d2], 1", 4 * 4),  # four sectors of one line
        (128, "add.u32 [%d2], 1", 128 / 32**0.57),
        (None, "add.f32 [%d1], 1.0", 128 * 3),
    ],
)
def test_the_queue_of_four_warps_atomics(stride, atomic, expected):
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x;
    mad.wide.s32 %d2, %r1, {stride or 0}, %d1; red.global.{atomic}"""
    found = forecast(body, blocks=4)
    assert nanoseconds(found)["atomics"] == approx(expected) and found.bounds["atomics"].line == 4


@pytest.mark.parametrize(("stride", "expected"), [(0, 30_000), (128, 30_000 / 4**0.57)])
def test_a_queue_is_spread_only_over_the_lines_of_the_blocks_that_are_running(stride, expected):
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %ctaid.x;
    mad.wide.s32 %d2, %r1, {stride}, %d1; red.global.add.u32 [%d2], 1"""
    found = forecast(body, blocks=30_000, cells=32 * 30_000)
    assert nanoseconds(found)["atomics"] == approx(expected, rel=0.002)


def loop(trips, inside="add.rn.f32 %f1, %f1, 1.0"):
    return f"""mov.u32 %r1, 0; ld.param.u64 %d1, [x]; TOP: {inside}; add.s32 %r1, %r1, 1;
    setp.lt.s32 %p1, %r1, {trips}; @%p1 bra TOP; st.global.f32 [%d1], %f1""".replace(
        "TOP:", "TOP:\n"
    )


@pytest.mark.parametrize(("blocks", "in_the_last_wave"), [(2, 1), (4, 2), (40, 2)])
def test_nothing_hides_the_last_waves_stores_after_its_loop(blocks, in_the_last_wave):
    found = forecast(loop(8), blocks=blocks)  # a sector and its header, from each block
    assert found.overlap.closing * nanoseconds(found)["L2 traffic"] == approx(2 * in_the_last_wave)
    assert forecast("ld.param.u64 %d1, [x]; st.global.f32 [%d1], %f1").overlap.closing == 0


def test_a_sector_that_misses_l1_also_costs_the_cycles_to_fill_it():
    twice = "ld.param.u64 %d1, [x]; ld.global.f32 %f1, [%d1]; ld.global.f32 %f2, [%d1+4]"
    found = forecast(twice, replace(TOY, fill_cycles=7))
    assert nanoseconds(found)["L1 cache"] == approx(2 + 7)


@pytest.mark.parametrize("trips", [8, 1000, 10**6])
def test_the_trips_that_are_skipped_still_count(trips):
    found = forecast(loop(trips), replace(TOY, float_cycles=10))
    assert nanoseconds(found)["instructions"] == approx(10 * trips)
    assert (found.unfinished, found.assumed) == (None, None)


def assembly_of(body):
    program = launch_of(body).kernel.program
    return program.routine.body, assemble(program, H100.assembler)


@pytest.mark.parametrize(
    ("inside", "unrolling"),
    [
        ("add.rn.f32 %f1, %f1, 1.0", 4),
        (";".join(["ld.global.f32 %f1, [%d1]"] * 5), 3),
        (";".join(["ld.global.f32 %f1, [%d1]"] * 9), 1),
        (";".join(["add.rn.f32 %f1, %f1, 1.0"] * 38), 4),
        (";".join(["add.rn.f32 %f1, %f1, 1.0"] * 39), 1),
        ("st.global.f32 [%d1], %f1", 1),
        ("bar.sync 0", 1),
        ("ld.global.f32 %f1, [%d1]", 16),  # as clang leaves it
        ("ld.global.f32 %f1, [%d1];" + ";".join(["add.rn.f32 %f1, %f1, 1.0"] * 11), 4),
        ("ld.global.nc.f32 %f1, [%d1]; st.global.f32 [%d2], %f1", 4),
        ("ld.global.f32 %f1, [%d1]; st.global.f32 [%d2], %f1", 1),
        ("ld.global.f32 %f1, [%d1]; st.shared.f32 [%r2], %f1", 4),
    ],
)
def test_unrolling(inside, unrolling):
    body, assembly = assembly_of(loop(9, inside))
    assert list(assembly.unrolling.values()) == [unrolling]
    count, test = (assembly.costs[each].instructions for each in body[-4:-2])
    assert count == test == approx(1 / unrolling)


@pytest.mark.parametrize(
    ("stride", "offsets", "widths"),
    [
        (16, [0, 4, 8, 12], [16, 0, 0, 0]),
        (8, [0, 4, 8, 12], [8, 0, 8, 0]),
        (16, [4, 8, 12, 16], [None, 8, 0, None]),
        (12, [0, 4], [None, None]),
    ],
)
def test_neighbouring_words_of_shared_memory_merge_if_they_are_aligned(stride, offsets, widths):
    body, assembly = assembly_of(
        in_tile(stride, ";".join(f"ld.shared.f32 %f1, [%r3+{n}]" for n in offsets))
    )
    assert [assembly.widths.get(each) for each in body[3:]] == widths
    assert [assembly.costs[each] is FREE for each in body[3:]] == [each == 0 for each in widths]


@pytest.mark.parametrize(("stride", "widths"), [(16, [8, 0, 0, 0] * 2), (4, [4, 0] * 4)])
def test_neighbouring_halves_of_shared_memory_merge_up_to_eight_bytes(stride, widths):
    loads = ";".join(f"ld.shared.u16 %r4, [%r3+{n}]" for n in range(0, 16, 2))
    body, assembly = assembly_of(in_tile(stride, loads))
    assert [assembly.widths.get(each) for each in body[3:]] == widths


COSTS = """add.s32 plain; and.b32 integer; mul.lo.s32 multiply; mul.hi.u32 multiply; div.s32 divide;
rem.u64 long_divide; sub.s64 long_add; xor.b64 long_integer; mul.lo.s64 long_multiply;
mul.rn.f32 float_arithmetic; min.f32 integer; div.rn.f32 float_divide; div.full.ftz.f32 special;
add.rn.f64 double_arithmetic; div.rn.f64 double_divide; sim.pow.f32 library_function;
sim.pow.f64 double_power; sim.atan2.f64 double_library_function;
add.cc.u32 plain; addc.u32 integer"""
COSTS_OF_ONE_OPERAND = """sqrt.rn.f32 float_root; sqrt.rn.f64 double_root; sin.approx.f32 special;
sqrt.approx.f32 scaled_special; sim.exp.f32 exponential; sim.exp2.f32 scaled_special;
rcp.rn.f32 float_reciprocal; rsqrt.approx.f64 double_reciprocal; popc.b32 special;
clz.b64 long_count; cvt.rn.f32.s32 integer; cvt.rzi.s32.f32 special; cvt.f64.f32 special;
cvt.s64.s32 plain; cvt.u32.u64 free; neg.f32 free; mov.b32 free"""


@pytest.mark.parametrize(
    ("table", "operands"), [(COSTS, "%r1, %r2"), (COSTS_OF_ONE_OPERAND, "%r1")]
)
def test_what_each_instruction_costs(table, operands):
    rows = dict(row.split() for row in table.split(";"))
    code = "".join(f"{spelling} %r3, {operands};" for spelling in rows)
    body, assembly = assembly_of(code + "st.global.b32 [%d1], %r3")
    found = {each.name: assembly.costs[each] for each in body[:-1]}
    named = vars(H100.assembler) | {"free": FREE}
    assert found == {spelling: named[name] for spelling, name in rows.items()}


def test_an_instruction_is_cheaper_where_its_neighbours_help():
    body, assembly = assembly_of(
        """div.s32 %r3, %r1, %r2; rem.s32 %r4, %r3, %r2; xor.b32 %r5, %r1, %r2;
        mul.wide.s32 %d2, %r4, 4; add.s64 %d3, %d1, %d2; st.global.b32 [%d3], %r4"""
    )
    of = H100.assembler
    expected = [of.divide, of.divide_again, FREE, FREE, of.plain, of.plain]
    assert [assembly.costs[each] for each in body] == expected


def test_rates_are_joined_first_and_then_latency():
    times = {"DRAM bandwidth": 3, "L2 traffic": 4, "instructions": 5, "latency": 6, "the launch": 1}
    bounds = {name: Bound(each) for name, each in times.items()}
    bounds |= {"atomics": Bound(0), "starting blocks": Bound(0)}
    assert replace(forecast(CHAIN), bounds=bounds).seconds == approx(1 + 6 * 2 ** (1 / 2.25))


@pytest.mark.parametrize(
    ("shift", "l2_bytes", "sectors", "ragged"), [(0, 1, 4, 0), (4, 1, 5, 2), (4, 1e6, 5, 0)]
)
def test_l2_is_slow_at_the_ragged_ends_of_a_blocks_stores_unless_it_has_them(
    shift, l2_bytes, sectors, ragged
):
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, 4, %d1;
    st.global.f32 [%d2+{shift}], 1.0"""
    found = forecast(body, replace(TOY, l2_bytes=l2_bytes), is_first_run=False)
    assert found.traffic.to_l2 == approx({4: 32 * (sectors + sectors - 3) + 96 * ragged})


@pytest.mark.parametrize(("stride", "lines", "extra"), [(64, 16, 0), (96, 24, 8), (128, 32, 16)])
def test_lanes_that_fill_lines_of_their_own_bit_by_bit_cost_more(stride, lines, extra):
    """One block fills half of the toy card, so half of the 32 sectors count at most."""
    body = f"""ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, {stride}, %d1;
    st.global.f32 [%d2], 1.0; st.global.f32 [%d2+4], 1.0"""
    assert forecast(body).traffic.to_l2 == approx(
        {4: 32 * (lines + 32), 5: 32 * (lines + 32 + extra)}
    )


def test_an_atomic_has_half_a_header():
    body = """ld.param.u64 %d1, [x]; mov.u32 %r1, %tid.x; mad.wide.s32 %d2, %r1, 128, %d1;
    red.global.add.u32 [%d2], 1"""
    assert forecast(body).traffic.to_l2 == approx({4: 32 * (16 + 32)})


@pytest.mark.parametrize(("cells", "missed"), [(1024, 0), (2**14, 1)])
def test_blocks_share_one_copy_of_a_small_array_in_l2(cells, missed):
    """Each of 16 blocks uses 4,096 bytes, and its even part of the cache is half of that."""
    card = replace(TOY, multiprocessors=8, l1_bytes=2049, l2_bytes=2**15)
    traffic = forecast(twice("ld.global.f32 %f2, [%d2]"), card, blocks=16, cells=cells).traffic
    assert traffic.dram[6] == approx(16 * 32 * (64 + 20) * missed)


@pytest.mark.parametrize(("divide", "waits"), [("div.rn.f32", 3 * 58), ("div.full.ftz.f32", 19)])
def test_exact_divisions_do_not_overlap(divide, waits):
    body = "".join(f"{divide} %f{n}, %f5, 3.0;" for n in (1, 2, 3))
    body += "fma.rn.f32 %f4, %f1, %f2, %f3; setp.eq.f32 %p1, %f4, 0.0; @%p1 trap"
    assert nanoseconds(forecast(body))["latency"] == approx(START + waits + 4 + 5, abs=4)


def else_if(first, second):
    """Two arms of so many additions, the second within the first."""
    outer, inner = (";".join(["add.rn.f32 %f1, %f1, 1.0"] * count) for count in (first, second))
    return skipping_over(f"{outer}; @%p2 bra ON; {inner}")


def skipping_over(arm):
    return f"setp.lt.f32 %p2, %f1, 0.0; @%p2 bra ON; {arm}; ON:\nadd.rn.f32 %f1, %f1, 1.0"


@pytest.mark.parametrize(
    ("inside", "unrolling"),
    [
        (skipping_over(";".join(["add.rn.f32 %f1, %f1, 1.0"] * 6)), 4),
        (skipping_over(";".join(["add.rn.f32 %f1, %f1, 1.0"] * 7)), 1),
        (skipping_over("ld.global.f32 %f1, [%d1]"), 1),
        (else_if(3, 3), 4),
        (else_if(3, 4), 1),
        ("sqrt.rn.f32 %f1, %f1", 1),
        (";".join(["ld.global.u64 %d2, [%d1]; ld.global.f32 %f1, [%d2]"] * 4), 4),
    ],
)
def test_unrolling_past_small_branches_and_gathers(inside, unrolling):
    assert list(assembly_of(loop(9, inside))[1].unrolling.values()) == [unrolling]


@pytest.mark.parametrize(
    ("instruction", "bits", "rest"),
    [
        ("add.s32 %r3, %r2, 3", 3, 7),
        ("sub.s32 %r3, %r2, 1", 3, 3),
        ("or.b32 %r3, %r2, 5", 3, 5),
        ("xor.b32 %r3, %r2, 5", 3, 1),
        ("and.b32 %r3, %r2, %r1", 2, 0),
        ("shl.b32 %r3, %r2, 1", 4, 8),
        ("shl.b32 %r3, %r2, %r1", 2, 0),
        ("mul.lo.s32 %r3, %r2, 3", 3, 4),
        ("mul.lo.s32 %r3, %r1, %r2", 2, 0),
        ("shr.u32 %r3, %r2, 1", 0, 0),
        ("mov.u32 %r3, %r2; add.s32 %r3, %r3, 4", 2, 0),
        ("mov.u32 %r3, tile", 4, 0),
    ],
)
def test_what_is_sure_of_a_registers_lowest_bits(instruction, bits, rest):
    body = f"mov.u32 %r1, %tid.x; mad.lo.s32 %r2, %r1, 8, 4; {instruction}"
    assert low_bits(launch_of(body).kernel.program.routine)("%r3") == (bits, rest)


def test_words_merge_where_an_offset_makes_up_for_their_base():
    loads = "add.s32 %r4, %r3, 4; ld.shared.f32 %f1, [%r4+-4]; ld.shared.f32 %f2, [%r4]"
    body, assembly = assembly_of(in_tile(8, loads))
    assert [assembly.widths[each] for each in body[4:]] == [8, 0]


def test_dram_is_spared_what_l1_still_has():
    card = replace(TOY, l1_bytes=4096 / 1.25 + 1024, l2_bytes=4096 / 1.5)
    traffic = forecast(twice("ld.global.f32 %f2, [%d2]"), card).traffic
    assert traffic.dram[6] == approx(32 * (64 + 20) * 0.25 * 0.5)


@pytest.mark.parametrize(("stride", "cost"), [(128, 84), (96, 32 + 52 * 2 / 3), (64, 32), (32, 32)])
def test_a_sector_that_is_fetched_again_costs_less_with_neighbours(stride, cost):
    body = twice("ld.global.f32 %f2, [%d2]").replace("128", str(stride))
    traffic = forecast(body, replace(TOY, l1_bytes=1025, l2_bytes=1)).traffic
    assert traffic.dram[6] == approx(32 * cost)


def test_a_written_stream_pushes_more_out_of_a_cache_than_a_read_one():
    def fetched_again(stream):
        body = f"""ld.param.u64 %d1, [x]; ld.param.u64 %d3, [y]; mov.u32 %r1, %tid.x;
        mad.wide.s32 %d2, %r1, 4, %d1; mad.wide.s32 %d4, %r1, 4, %d3; ld.global.f32 %f1, [%d2];
        {";".join(stream.format(128 * n) for n in range(10))}; bar.sync 0;
        ld.global.f32 %f2, [%d2]"""
        return forecast(body, replace(TOY, l1_bytes=1024 + 2048)).traffic.from_l2[18] / 128

    assert fetched_again("ld.global.f32 %f3, [%d4+{}]") == 0  # 12 lines, in room for 16
    assert fetched_again("st.global.f32 [%d4+{}], 1.0") == 1  # as 32 would


@pytest.mark.parametrize("trips", [2**8, 2**14])
def test_skipped_trips_do_not_come_between_neighbouring_ones(trips):
    """A thread copies a word at a time, so eight loads in a row share a sector."""
    body = f"""ld.param.u64 %d1, [x]; ld.param.u64 %d2, [y]; mov.u32 %r1, 0;
    TOP:\nld.global.f32 %f1, [%d1]; st.global.f32 [%d2], %f1; add.s64 %d1, %d1, 4;
    add.s64 %d2, %d2, 4; add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, {trips}; @%p1 bra TOP"""
    assert total(forecast(body, threads=1).traffic.from_l2) == approx(4 * trips, rel=0.1)
