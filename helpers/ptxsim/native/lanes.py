"""A warp and a lane, as the code of one step sees them: who they are, and their registers.

Between steps, registers live in a *record* for each warp, with the 32 values of one register side
by side. Within a step they are variables, and only those that a later step may read are put back.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from ..arrays import DType
from ..cards import WARP
from ..machine.frame import Program
from ..machine.instructions.halves import is_narrow, keeps_a_nan
from ..machine.instructions.prepare import CARRY
from ..machine.memory import Region
from ..machine.registers import JUNK
from ..machine.threads import SPECIAL_REGISTERS
from ..ptx.operations import Op
from ..ptx.syntax import Instruction, literal
from .board import Board, Of, Reason, Word
from .ir import BOOL, F64, S32, U32, U64, Cell, Function, Value, bits_of
from .plan import OUTLIVING, Plan
from .ramps import PAIR_BYTES
from .repertoire import PURE
from .steps import Step

COPIES = Op.MOVE, Op.SELECT


class Writer:
    """Writes the function of one step."""

    def __init__(self, plan: Plan, board: Board, step: Step, name: str) -> None:
        self.plan = plan
        self.board = board
        self.step = step
        self.code = Function(name)
        self._settings: dict[Hashable, Value] = {}
        self._tallies: dict[Hashable, Cell] = {}

    def setting(self, name: Hashable) -> Value:
        if name not in self._settings:
            self._settings[name] = self.board.setting(self.code, name)
        return self._settings[name]

    def word(self, name: Hashable) -> Cell:
        return self.board.cell(self.code, name)

    def tally(self, name: Hashable) -> Cell:
        """Give a variable that starts at zero, and is added to a word when the step is over."""
        if name not in self._tallies:
            with self.code.in_prologue():
                self._tallies[name] = self.code.variable(self.code.constant(0, U64))
        return self._tallies[name]

    def finish(self) -> Function:
        for name, tally in self._tallies.items():
            self.word(name).add(tally.get())
        return self.code

    def warps(self) -> Value:
        """Count those of the batch."""
        return self.setting(Word.BLOCKS) * self.setting(Word.WARPS)

    def masks(self, step: Step) -> Value:
        return self.setting(Word.MASKS) + self.setting(Word.ROW) * step.number

    def base(self, region: Region) -> Value:
        """Only arrays that outlive the launch can be elsewhere next time, or of another size."""
        if region.space in OUTLIVING:
            return self.setting((Of.BASE, region))
        return self.code.constant(region.base, U64)

    def size(self, region: Region) -> Value:
        if region.space in OUTLIVING:
            return self.setting((Of.SIZE, region))
        return self.code.constant(region.size, U64)

    @contextmanager
    def each_block(self) -> Iterator[Value]:
        with self.code.count_to(self.setting(Word.BLOCKS)) as block:
            yield block

    @contextmanager
    def each_warp_of_batch(self) -> Iterator["Warp"]:
        """One loop is quicker to compile than two."""
        with self.code.count_to(self.warps()) as number:
            block = self.setting(Word.BLOCK_OF_WARP).cell(U64, number).get()
            yield Warp(self, block, number - block * self.setting(Word.WARPS), number)

    @contextmanager
    def each_warp(self, block: Value) -> Iterator["Warp"]:
        warps = self.setting(Word.WARPS)
        with self.code.count_to(warps) as within:
            yield Warp(self, block, within, block * warps + within)


@dataclass
class Warp:
    writer: Writer
    block: Value  # in the batch
    within: Value  # its block
    number: Value  # in the batch

    def mask(self, step: Step) -> Cell:
        """Give the mask of its lanes that wait at a step."""
        return self.writer.masks(step).cell(U32, self.number)

    def present(self) -> Value:
        return self.writer.setting(Word.PRESENT).cell(U32, self.within).get()

    def alive(self) -> Value:
        alive = self.present()
        for way_out in self.writer.plan.ways_out:
            alive = alive & ~self.mask(way_out).get()
        return alive

    @contextmanager
    def each_lane(self, mask: Value) -> Iterator["Lane"]:
        with self.writer.code.each_bit(mask) as index:
            lane = Lane(self, mask, index)
            yield lane
            lane.put_back()


def _copied_on(program: Program, names: dict[str, DType]) -> dict[str, DType]:
    """Add the registers that these may be copied into."""
    todo = list(names)
    for name in todo:
        for user in program.dataflow.users(name):
            if user.op in COPIES and user.results[0] not in names and name in user.inputs[:2]:
                names[user.results[0]] = names[name]
                todo.append(user.results[0])
    return names


def unset_at_entry(program: Program) -> dict[str, DType]:
    """Find the registers that some path reads before it sets them."""
    registers = program.routine.registers
    live = sorted(program.basic_blocks[0].live_registers)
    return {name: bits_of(registers[name]) for name in live if name in registers}


@lru_cache(maxsize=64)
def _may_be_unset(program: Program) -> dict[str, DType]:
    return _copied_on(program, unset_at_entry(program))


@lru_cache(maxsize=64)
def _computed_floats(program: Program) -> dict[str, DType]:
    """Find the registers that may hold a NaN of arithmetic's making, and their types."""
    made = (each for each in program.routine.body if each.op in PURE and each.op not in COPIES)
    types = {
        each.results[0]: each.operation.result_types[0]
        for each in made
        if not is_narrow(each.operation) or each.operation.dtype == F64  # others have just one NaN
    }
    return _copied_on(program, {name: each for name, each in types.items() if each.kind == "f"})


class Lane:
    """One lane, whose place in its warp is `first`. A `Group` is `count` of them from there on."""

    def __init__(self, warp: Warp, running: Value, first: Value, count: int = 1) -> None:
        self.warp = warp
        self.writer = warp.writer
        self.running = running  # the mask of its warp
        self.first = first
        self.count = count
        setting = self.writer.setting
        self._record = setting(Word.REGISTERS) + setting(Word.RECORD) * warp.number
        plan = self.writer.plan
        group = warp.number * (WARP // plan.group_width)
        if plan.pairs and plan.group_width < WARP:
            group = group + (first >> plan.group_width.bit_length() - 1).astype(U64)
        self._pairs = setting(Word.PAIRS) + group * (plan.pairs * PAIR_BYTES)
        self._frame = self.writer.step.frame
        self.code = self.writer.code
        self.program = self._frame.program
        self.ramps = self.writer.plan.ramps[self._frame]
        self._values: dict[str, Value] = {}
        self._changed: dict[str, None] = {}

    @property
    def index(self) -> Value:
        """Its place in its warp."""
        return self.first + self.first.code.counting(self.count, U32)

    # A group has its own version of each of these.

    def any(self, holds: Value) -> Value:
        return holds

    def bit(self, holds: Value) -> Value:
        """Give its share of a mask."""
        return holds.astype(U32) << self.first

    def size(self) -> Value:
        """Count its active lanes."""
        return self.first.like(1)

    def first_active(self) -> Value:
        """Count its lanes before the first that is active."""
        return self.first.like(0)

    def cells(self, start: Value, dtype: DType, index: Value | int = 0) -> Cell:
        """Give a cell of an array for each of its lanes, from `index` on."""
        return start.cell(dtype, index, self.count)

    def look_up(self, table: Value, index: Value) -> Value:
        """Read a table of 32-bit words."""
        return table.cell(U32, index).get()

    def has_register(self, name: str) -> bool:
        return name == CARRY or name in self.program.routine.registers

    # Registers.

    def stop_if(self, condition: Value, reason: Reason, region: Region | None = None) -> None:
        self.writer.board.stop_if(self.any(condition), reason, region)

    def type_of(self, name: str) -> DType:
        return BOOL if name == CARRY else bits_of(self.program.routine.registers[name])

    def row(self, name: str) -> Value:
        """Give the address of a register's 32 values in the warp's record."""
        return self._record + self.writer.board.register(self._frame, name, self.type_of(name))

    def pair(self, name: str) -> Value:
        """Give the address of a ramp's pair."""
        return self._pairs + self.ramps[name].slot * PAIR_BYTES

    def _fetch(self, name: str) -> Value:
        dtype = self.type_of(name)
        in_row = self.cells(self.row(name), dtype, self.first).get()
        if name not in self.ramps:
            return in_row
        pair, place = self.pair(name), self.first & (self.writer.plan.group_width - 1)
        on_ramp = pair.cell(dtype).get() + place.astype(dtype) * self.ramps[name].stride
        return (pair.cell(U32, 2).get() >> place).astype(BOOL).choose(on_ramp, in_row)

    def _keep(self, name: str) -> None:
        self.cells(self.row(name), self.type_of(name), self.first).set(self.bits(name))
        if name in self.ramps:
            lanes = self.pair(name).cell(U32, 2)
            own = self.bit(self.code.constant(True, BOOL))
            lanes.set(lanes.get() & ~(own >> (self.first & -self.writer.plan.group_width)))

    def in_callee(self, name: str, dtype: DType) -> Cell:
        assert self.writer.step.callee
        offset = self.writer.board.register(self.writer.step.callee, name, dtype)
        return (self._record + offset).cell(dtype, self.first)

    def special(self, name: str, count: int) -> Value:
        """Each has a table, with a value for every block, or for every thread of a block."""
        table = self.writer.setting((Of.VALUES, name))
        if name.startswith("%ctaid"):
            return table.cell(S32, self.warp.block).get()
        return table.cell(S32, self.warp.within * WARP + self.first.astype(U64), count).get()

    def bits(self, name: str) -> Value:
        """Read a register, or the address of a variable."""
        if name in self._values:
            return self._values[name]
        if name in SPECIAL_REGISTERS:
            return self.special(name, self.count)
        if self.has_register(name):
            self._values[name] = self._fetch(name)
            return self._values[name]
        region = self._frame.batch.region(int(self._frame.registers.get(name, 0)))
        if region is None:  # such as the address of a function
            self.writer.board.stop(self.code, Reason.DOUBT)
            return self.code.constant(0, U64)
        return self.writer.base(region)

    def read(self, operand: object, dtype: DType, reader: Instruction | None = None) -> Value:
        """Read an operand, and stop if `reader` might see other bits in the interpreter."""
        name = str(operand)
        if (constant := literal(name, dtype)) is not None:
            bits = bits_of(dtype)
            return self.code.constant(int(constant.view(bits)), bits).view(dtype)
        if name[0] == "!":
            return ~self.read(name[1:], dtype)
        value = self.bits(name)
        if reader and reader.op not in COPIES:
            self._stop_if_unsure(name, value, reader, dtype)
        return value.view(dtype)

    def _stop_if_unsure(self, name: str, value: Value, reader: Instruction, dtype: DType) -> None:
        """There are many NaNs, and a function's variable that was never set may hold anything.

        The interpreter may give a lane the frame that others have begun to use. A kernel's own
        variables hold the same junk in both tiers.
        """
        program = self.program
        if self.writer.step.frame.caller and name in _may_be_unset(program) and value.dtype != BOOL:
            self.stop_if(value.equals(int(JUNK)), Reason.ASTRAY)
        sees_bits = reader.op is Op.COPYSIGN or keeps_a_nan(reader.operation)
        is_blind = dtype.kind == "f" and reader.op in PURE and not sees_bits
        if name in _computed_floats(program) and not is_blind:
            self.stop_if(value.view(_computed_floats(program)[name]).is_nan(), Reason.ASTRAY)

    def write(self, name: str, value: Value, extends: bool = False) -> None:
        """Set a register. If it is wider than the value, and `extends`, a sign fills the rest."""
        if self.has_register(name):  # and not `_`
            dtype = self.type_of(name)
            is_signed = extends and value.dtype.kind == "i"
            self._values[name] = value.astype(dtype) if is_signed else value.view(dtype)
            self._changed[name] = None

    @contextmanager
    def only_if(self, holds: Value, results: tuple[str, ...]) -> Iterator[None]:
        """What is written meanwhile runs only if this holds. Else its results stay as they are."""
        code = self.code
        known = filter(self.has_register, results)
        variables = {name: code.variable(self.bits(name)) for name in known}
        before = dict(self._values)
        with code.when(holds):
            yield
            for name, variable in variables.items():
                variable.set(self.bits(name))
        self._values = before  # what was read meanwhile is not known here
        for name, variable in variables.items():
            self.write(name, variable.get())

    def put_back(self) -> None:
        for name in self._changed:
            if name in self.writer.step.kept or name == CARRY:
                self._keep(name)
