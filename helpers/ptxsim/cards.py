"""Every hardware number is here: first those that all CUDA cards share, then each card's own.

docs/estimate.md says where a card's numbers come from.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

WARP = 32  # threads
SECTOR, PIECE, LINE = 32, 64, 128  # bytes: DRAM moves pieces, and caches keep lines
PITCH_UNIT = 512  # bytes that a pitched row is rounded up to
BANKS = 32
BANK_BYTES = 4

MAX_THREADS_PER_BLOCK = 1024
MAX_BLOCK = 1024, 1024, 64
MAX_GRID = 2**31 - 1, 65_535, 65_535
MAX_SHARED_BYTES = 49_152  # a block, unless its kernel asks for more
RESERVED_SHARED_BYTES = 1024  # more for each block, from capability 8.0 on
MAX_CONSTANT_BYTES = 65_536  # a module
MAX_LOCAL_BYTES = 524_288  # a thread
MAX_PARAMETER_BYTES = 32_764  # a kernel
MAX_THREAD_REGISTERS = 255
REGISTER_UNIT = 8  # a thread's are handed out in multiples of this
SHARED_UNIT = 128  # a block's shared bytes are handed out in multiples of this
PRODUCT_CELLS, PRODUCT_BYTES = 16 * 8, 32  # a tensor core's step, and its depth in each factor
PRODUCT_OPERATIONS = 2 * PRODUCT_CELLS * PRODUCT_BYTES // 2  # of halves
WGMMA_CYCLES = {90: 4}  # by architecture: for such a step, by the specification
SCHEDULERS = 4  # of a multiprocessor; each starts one warp's instruction a cycle
MAX_RESIDENT_THREADS = 132 * 2048  # at once, on the largest card
REGISTERS = 65_536  # of a multiprocessor, and the most for a block

OLDEST_ARCHITECTURE = 75  # that CUDA 13 compiles for


def warps_that_fit(registers: int) -> int:
    """How many warps one multiprocessor has registers for, if each thread needs so many."""
    each = math.ceil(registers / REGISTER_UNIT) * REGISTER_UNIT * WARP
    return REGISTERS // SCHEDULERS // each * SCHEDULERS


def float_lanes(architecture: int) -> int:
    """How many `float` operations a multiprocessor starts in a cycle; 61 is capability 6.1."""
    if architecture < 50:
        return 192
    return 64 if architecture in (60, 70, 72, 75, 80) else 128


def peak_flops_of(architecture: int, multiprocessors: int, hertz: float) -> float:
    """The peak in `float`, with no tensor cores, is a multiply-add a cycle in each lane."""
    return 2 * float_lanes(architecture) * multiprocessors * hertz


class Cost(NamedTuple):
    """What one of PTX's instructions becomes, for one warp."""

    instructions: float  # of the GPU's own
    unit: str  # float, double, integer, multiply, special or tensor; empty if none that fills up
    passes: float  # through that unit
    wait: float  # cycles until the result can be used


@dataclass(frozen=True, eq=False)
class Assembler:
    """What NVIDIA's assembler makes of PTX for a card. A long is an integer of 64 bits."""

    plain: Cost  # an add of integers, or the issuing of a load
    integer: Cost  # other work on integers, and comparing or choosing floats
    multiply: Cost
    divide: Cost
    divide_again: Cost  # by an integer whose reciprocal is at hand
    long_add: Cost
    long_integer: Cost
    long_multiply: Cost
    long_divide: Cost
    long_count: Cost  # of bits
    special: Cost  # an approximate function, a count of bits, or most conversions
    float_arithmetic: Cost
    scaled_special: Cost  # an approximate function that first scales a tiny argument
    exponential: Cost  # `expf`, which clang leaves to us
    float_divide: Cost
    float_root: Cost
    float_reciprocal: Cost
    double_arithmetic: Cost
    double_divide: Cost
    double_root: Cost
    double_reciprocal: Cost
    library_function: Cost  # a whole function such as sinf, which clang leaves to us
    double_library_function: Cost
    double_power: Cost
    pair_arithmetic: Cost  # on two halves at once
    matrix_product: Cost  # of a tensor core: 16 x 8 cells, each from 32 bytes of A and 32 of B
    shallow_product: Cost  # and from half as many
    double_product: Cost  # of 8 x 8 x 4
    transposition: Cost  # of 8 x 8 halves in a warp's registers
    warp_reduction: Cost
    match: Cost  # for each different value in the warp
    opening: int  # instructions before a routine's own
    rejoining_branch: float  # instructions; some branches need a second, where lanes rejoin
    longest_predicated: int  # instructions that are run under a predicate, and not jumped over
    longest_flattened: int  # the same, if there are accesses among them
    most_unrolling: int  # trips of a loop that are made into one
    longest_unrolled: int  # instructions in such a loop
    longest_unrolled_twice: int  # first by the compiler, and then by the assembler
    most_loads_ahead: int  # in such a loop, once it is unrolled
    fewest_loads_ahead: int  # where registers are short
    spare_share: float  # of a thread's registers, that it frees for loads if it has to


HOPPER_ASSEMBLER = Assembler(
    plain=Cost(1, "", 0, 4),
    integer=Cost(1, "integer", 1, 5),
    multiply=Cost(1, "multiply", 1, 4),
    divide=Cost(24, "integer", 14, 110),
    divide_again=Cost(14, "integer", 9, 70),
    long_add=Cost(2, "integer", 1, 6),
    long_integer=Cost(2, "integer", 2, 6),
    long_multiply=Cost(4, "multiply", 4, 16),
    long_divide=Cost(85, "integer", 66, 380),
    long_count=Cost(16, "double", 6, 80),
    special=Cost(1, "special", 1, 19),
    float_arithmetic=Cost(1, "float", 1, 4),
    scaled_special=Cost(4, "special", 1, 32),
    exponential=Cost(8, "special", 1, 44),
    float_divide=Cost(16, "special", 2, 58),
    float_root=Cost(11, "special", 1, 58),
    float_reciprocal=Cost(11, "special", 1, 58),
    double_arithmetic=Cost(1, "double", 1, 8),
    double_divide=Cost(26, "double", 9, 125),
    double_root=Cost(27, "double", 9, 94),
    double_reciprocal=Cost(16, "double", 6, 80),
    library_function=Cost(25, "float", 20, 90),
    double_library_function=Cost(55, "double", 25, 250),
    double_power=Cost(220, "double", 100, 700),
    pair_arithmetic=Cost(1, "float", 1.35, 6),
    matrix_product=Cost(1, "tensor", 1, 26),
    shallow_product=Cost(1, "tensor", 0.68, 18),
    double_product=Cost(1, "double", 8, 32),
    transposition=Cost(1, "", 0, 23),
    warp_reduction=Cost(1, "special", 1.15, 40),
    match=Cost(1, "special", 1, 25),
    opening=3,
    rejoining_branch=1.5,
    longest_predicated=6,
    longest_flattened=18,
    most_unrolling=4,
    longest_unrolled=40,
    longest_unrolled_twice=13,
    most_loads_ahead=16,
    fewest_loads_ahead=5,
    spare_share=0.1,
)


@dataclass(frozen=True)
class Card:
    name: str
    checked: bool  # against its measured times; else its numbers are from specifications
    architecture: int
    multiprocessors: int
    gigahertz: float
    # What it reports of itself, and the estimate does not use.
    memory_bytes: int
    whole_l2_bytes: int
    has_ecc: bool
    copy_engines: int
    # What one multiprocessor holds.
    most_warps: int
    most_blocks: int
    shared_bytes: int
    reserved_shared_bytes: int  # for each block
    l1_bytes: int  # shared memory comes out of this
    # Memory. Rates are in bytes a second, and waits in cycles.
    l2_bytes: float  # that a kernel can count on
    to_l2_rate: float  # a request's header counts as a sector
    from_l2_rate: float
    dram_rate: float
    dram_peak: float
    bus_bits: int
    shared_wait: int
    l1_wait: int
    l2_wait: int
    dram_wait: int
    wavefront_wait: int  # that each wavefront adds to `shared_wait`
    straggling: float  # the slowest of n waits takes this much longer for each doubling of n
    close_behind: float  # the share of the running blocks that wait for what one of them fetches
    lone_read_bytes: int  # DRAM's extra time, as bytes, at a piece whose neighbours are not wanted
    lone_write_bytes: int
    part_write_bytes: int  # L2's extra time, as bytes, at a ragged end of what a block writes
    constant_bytes: int  # that the constant cache holds
    uniform_bytes: int  # and that for loads which are the same in all lanes
    warps_in_step: int  # so many keep together as they walk through those; twice as many do not
    written_room: float  # a written byte takes this much more of L2's room than a read one
    written_push: float  # and a stream of them pushes this much more out of a cache
    merged_lines: int  # L1 merges stores that follow each other into so many lines
    askew_share: float  # L2's extra work for a copy whose sectors each land across two
    lines_per_lookup: int  # L1 looks up so many lines in a wavefront
    # Cycles for which a unit is busy.
    l1_cycles: int  # with a wavefront
    fill_cycles: float  # with each sector that a load brings into L1
    constant_cycles: int  # with each address that a warp asks of constant memory
    constant_miss_cycles: int  # with a piece that its cache lacks
    uniform_miss_cycles: int
    retry_cycles: int  # shared memory adds floats in a loop of load, add, compare-and-swap
    double_cycles: int  # with a warp's instruction in `double`
    float_cycles: int
    integer_cycles: int
    special_cycles: int
    tensor_cycles: float  # with a `matrix_product`, whose sum is in float
    tensor_hold: float  # the share of those for which its scheduler can start nothing else
    # Other waits, in cycles.
    branch_wait: int
    barrier_wait: int
    shuffle_wait: int
    block_start_wait: int
    warp_start_wait: int  # a block's warps start one after another
    warp_start_wait_with_barriers: int  # and a barrier has to wait for the last
    lockstep: float  # blocks with barriers leave L1 idle for this much of a wait, between them
    assembler: Assembler
    # Seconds.
    launch: float
    block_start: float
    atomic: float  # a turn at one line of L2
    float_atomic: float  # a turn at one address
    # What those times depend on.
    warps_per_block_start: int  # a larger block takes longer to start
    atomic_header: float  # of a store's, on the way to L2
    swap_sectors: float  # a compare-and-swap takes L2 as long as so many stored sectors
    atomic_spread: float  # of n busy lines, about n to this power work at once
    # The host's side, in bytes a second.
    pinned_rate: float
    pageable_rate: float
    both_ways_rate: float  # of an upload and a download together
    copy_start: float  # seconds

    @property
    def label(self) -> str:
        """Its name, as it stands beside an estimate."""
        return self.name if self.checked else f"{self.name} (unchecked)"

    @property
    def capability(self) -> tuple[int, int]:
        return divmod(self.architecture, 10)

    @property
    def most_shared_bytes(self) -> int:
        """What a block may have, once its kernel has asked for more than MAX_SHARED_BYTES."""
        return self.shared_bytes - self.reserved_shared_bytes

    @property
    def tensor_flops(self) -> float:
        """The peak of `mma.sync` and `wmma` on halves, in operations a second."""
        each_cycle = self.multiprocessors * SCHEDULERS / self.tensor_cycles
        return PRODUCT_OPERATIONS * each_cycle * self.gigahertz * 1e9

    @property
    def wgmma_flops(self) -> float:
        """The tensor cores' full peak, where only `wgmma` reaches it; else 0."""
        cycles = WGMMA_CYCLES.get(self.architecture)
        return self.tensor_flops * self.tensor_cycles / cycles if cycles else 0

    @property
    def memory_kilohertz(self) -> int:
        """Memory's clock, to the megahertz. The bus carries two bits a cycle on each wire."""
        return 1000 * round(self.dram_peak * 4 / self.bus_bits / 1e6)


H100 = Card(
    name="H100",
    checked=True,
    architecture=90,
    multiprocessors=132,
    gigahertz=1.98,
    memory_bytes=85_017_493_504,
    whole_l2_bytes=50 * 2**20,
    has_ecc=True,
    copy_engines=3,
    most_warps=64,
    most_blocks=32,
    shared_bytes=233_472,
    reserved_shared_bytes=RESERVED_SHARED_BYTES,
    l1_bytes=262_144,
    l2_bytes=31e6,
    to_l2_rate=4.1e12,
    from_l2_rate=6.5e12,
    dram_rate=3.1e12,
    dram_peak=3.352e12,
    bus_bits=5120,
    shared_wait=24,
    l1_wait=35,
    l2_wait=280,
    dram_wait=720,
    wavefront_wait=2,
    straggling=0.12,
    close_behind=0.5,
    lone_read_bytes=20,
    lone_write_bytes=60,
    part_write_bytes=96,
    constant_bytes=2048,
    uniform_bytes=384,
    warps_in_step=18,
    written_room=1.5,
    written_push=3,
    merged_lines=4,
    askew_share=0.5,
    lines_per_lookup=4,
    l1_cycles=1,
    fill_cycles=0.1,
    constant_cycles=2,
    constant_miss_cycles=30,
    uniform_miss_cycles=30,
    retry_cycles=9,
    double_cycles=2,
    float_cycles=1,
    integer_cycles=2,
    special_cycles=8,
    tensor_cycles=6.75,
    tensor_hold=0.74,
    branch_wait=12,
    barrier_wait=14,
    shuffle_wait=25,
    block_start_wait=280,
    warp_start_wait=3,
    warp_start_wait_with_barriers=18,
    lockstep=0.75,
    assembler=HOPPER_ASSEMBLER,
    launch=3.2e-6,
    block_start=0.6e-9,
    atomic=0.73e-9,
    float_atomic=1.755e-9,
    warps_per_block_start=28,
    atomic_header=0.5,
    swap_sectors=4,
    atomic_spread=0.57,
    pinned_rate=48e9,
    pageable_rate=9e9,
    both_ways_rate=62e9,
    copy_start=11e-6,
)
H200 = replace(
    H100,
    name="H200",
    memory_bytes=140 * 2**30,
    whole_l2_bytes=60 * 2**20,
    l2_bytes=37e6,
    to_l2_rate=4.7e12,
    dram_rate=4.4e12,
    dram_peak=4.814e12,
    bus_bits=6144,
)


def _unchecked(
    name: str,
    multiprocessors: int,
    gigahertz: float,
    gigabytes: int,
    l2_megabytes: float,
    dram_peak: float,
    bus_bits: int,
    pinned_rate: float,
    like: Card,
) -> Card:
    """A card that we know only from its specification. Its multiprocessors are those of `like`.

    It is given about the shares of its DRAM's peak and of its L2's size that an H100 reaches, and
    each multiprocessor moves as much to and from L2 in a cycle as an H100's.
    """
    pace = multiprocessors * gigahertz / (H100.multiprocessors * H100.gigahertz)
    is_for_games = name.startswith("RTX")
    return replace(
        like,
        name=name,
        checked=False,
        multiprocessors=multiprocessors,
        gigahertz=gigahertz,
        memory_bytes=gigabytes * 2**30,
        whole_l2_bytes=int(l2_megabytes * 2**20),
        has_ecc=not is_for_games,
        tensor_cycles=like.tensor_cycles * (2 if is_for_games else 1),
        copy_engines=2 if is_for_games else 3,
        l2_bytes=0.6 * l2_megabytes * 2**20,
        to_l2_rate=H100.to_l2_rate * pace,
        from_l2_rate=H100.from_l2_rate * pace,
        dram_rate=0.9 * dram_peak,
        dram_peak=dram_peak,
        bus_bits=bus_bits,
        pinned_rate=pinned_rate,
    )


# How the multiprocessor of each capability differs from an H100's.
_SM_75 = replace(
    H100,
    architecture=75,
    most_warps=32,
    most_blocks=16,
    shared_bytes=65_536,
    reserved_shared_bytes=0,
    l1_bytes=98_304,
    l1_cycles=2,
    double_cycles=64,
    float_cycles=2,
    tensor_cycles=16,
)
_SM_80 = replace(
    H100,
    architecture=80,
    shared_bytes=167_936,
    l1_bytes=196_608,
    double_cycles=4,
    float_cycles=2,
    tensor_cycles=8,
)
_SM_86 = replace(
    H100,
    architecture=86,
    most_warps=48,
    most_blocks=16,
    shared_bytes=102_400,
    l1_bytes=131_072,
    tensor_cycles=16,
    double_cycles=64,
)
_SM_89 = replace(_SM_86, architecture=89, most_blocks=24)

T4 = _unchecked("T4", 40, 1.59, 16, 4, 320e9, 256, 12e9, _SM_75)
RTX_2070 = _unchecked("RTX 2070", 36, 1.62, 8, 4, 448e9, 256, 12e9, _SM_75)
A100 = _unchecked("A100", 108, 1.41, 40, 40, 1555e9, 5120, 24e9, _SM_80)
RTX_3060 = _unchecked("RTX 3060", 28, 1.777, 12, 2.25, 360e9, 192, 24e9, _SM_86)
L4 = _unchecked("L4", 58, 2.04, 24, 48, 300e9, 192, 24e9, _SM_89)
RTX_4060 = _unchecked("RTX 4060", 24, 2.46, 8, 24, 272e9, 128, 12e9, _SM_89)
RTX_4090 = _unchecked("RTX 4090", 128, 2.52, 24, 72, 1008e9, 384, 24e9, _SM_89)
CARDS = {
    card.name: card for card in (H100, H200, A100, L4, T4, RTX_2070, RTX_3060, RTX_4060, RTX_4090)
}
