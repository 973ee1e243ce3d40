"""Run a function on a batch: the loop that splits threads at branches and joins them again."""

import math
import re
from collections.abc import Callable

import numpy as np

from . import flow, memory, runtime, steps
from .arithmetic import PRED
from .debuginfo import UNKNOWN
from .errors import Error, LaunchError, LogicError, RuntimeError, plain, quote
from .flow import Block
from .ptx import Function, Instruction, names
from .source import early_returns
from .state import Batch, Frame, Lanes, Step, reader
from .transfer import KINDS

MAX_CALL_DEPTH = 100
_UNSIMULATED = re.compile(r"%(clock|globaltimer|n?smid|lanemask_[^l]|lanemask_le|dynamic_smem)")


def _cost(instruction: Instruction) -> int:
    costs = {"load": 50, "store": 80, "atomic": 100, "bar": 30, "shfl": 20, "vote": 20}
    return costs.get(KINDS.get(instruction.op, instruction.op), 1)


class Code:
    """A function made ready to run."""

    def __init__(self, function: Function, source: str, callee: Callable[[str], "Code"]) -> None:
        self.function, self._callee = function, callee
        self.blocks = flow.analyse(function)
        self.used = {name for each in function.body for op in each.sources for name in names(op)}
        self.steps: dict[Block, list[Step]] = {}
        for block in self.blocks:
            self.steps[block] = [self._step(each, source) for each in block.body]
        self.tests = {b: reader(b.condition, PRED) for b in self.blocks if b.condition}
        self.costs = {b: 4 + sum(_cost(i) for i in b.body) for b in self.blocks}

    def _step(self, instruction: Instruction, source: str) -> Step:
        what = instruction.name
        try:
            if unknown := _UNSIMULATED.search(str(instruction.operands)):
                what = unknown[0]
                raise LookupError(what)
            step = (
                self._call(instruction)
                if instruction.op == "call"
                else steps.build(instruction, self.used)
            )
        except LookupError:
            raise unsupported(f"the instruction `{what}`", source, instruction.line) from None
        return steps.guarded(instruction, step)

    def _call(self, instruction: Instruction) -> Step:
        name = callee_name(instruction)
        at = instruction.operands.index(name)
        results = [each for operand in instruction.operands[:at] for each in names(operand)]
        arguments = [each for operand in instruction.operands[at + 1 :] for each in names(operand)]

        def step(frame: Frame) -> None:
            given = [frame.regions[each] for each in arguments + results]
            if name in runtime.FUNCTIONS:
                return runtime.FUNCTIONS[name](frame, given[: len(arguments)], instruction.line)
            code = self._callee(name)
            formal = [variable.name for variable in code.function.params + code.function.returns]
            if frame.depth >= MAX_CALL_DEPTH:
                what = f"calls are nested more than {MAX_CALL_DEPTH} deep."
                mend = "Check that the recursion ends."
                raise frame.batch.fault(LogicError, what, mend, instruction.line)
            run(
                code,
                frame.batch,
                frame.lanes,
                dict(zip(formal, given, strict=True)),
                frame.depth + 1,
            )

        return step


def callee_name(call: Instruction) -> str:
    return next(operand for operand in call.operands if isinstance(operand, str))


def unsupported(what: str, source: str, line: int) -> Error:
    message = f"line {line}: the simulator does not have {what}; it needs a GPU."
    return plain(RuntimeError(message + quote(source, line)))


def _private(code: Code, batch: Batch) -> dict[str, memory.Region]:
    """Each thread's local arrays, and its room for the arguments of calls."""
    regions = {}
    for name, variable in code.function.variables.items():
        region = regions[name] = memory.place(
            memory.fresh("local", variable.size, batch.alive.size)
        )
        region.name, region.ctype = "local memory", UNKNOWN
        if variable.space == "local":
            region.poison()
    return regions


def _straggler(barrier: Block, waiting: dict[Block, Lanes], frame: Frame) -> Block | None:
    """What must run before a barrier can open, if anything; an error if it never can."""
    batch, arrived, line = frame.batch, waiting[barrier].mask, barrier.body[0].line
    kernel = batch.launch.kernel  # the barrier may be in a function that was inlined into it
    signs = (early_returns(kernel.source, at) for at in (line, kernel.code.function.body[0].line))
    returns, works_first = map(any, zip(*signs, strict=True))
    expected = (
        batch.alive if returns or frame.depth else np.arange(batch.width) < batch.launch.threads
    )
    missing = expected & ~arrived & arrived.any(axis=1, keepdims=True)
    if not missing.any():
        return None
    for block in sorted(waiting, key=lambda block: block.rank):
        at_barrier = block.body and flow.is_barrier(block.body[0])
        if at_barrier or not (waiting[block].mask & missing).any():
            continue
        if block.rank < barrier.rank or works_first or not barrier.reaches(block):
            return block  # still on their way here, or on their way out of the kernel
    what = (
        f"only some threads reach this barrier; {batch.who(int(missing.argmax()))} goes round it."
    )
    mend = "Every thread of a block must reach the same __syncthreads(): move it out of the branch."
    raise batch.fault(LogicError, what, mend, line)


def _charge(frame: Frame, code: Code, block: Block) -> None:
    """Count work, weighted roughly as it costs us, and stop a loop that has had too much."""
    batch, launch = frame.batch, frame.batch.launch
    batch.steps += code.costs[block] * (1 + (frame.lanes.count + batch.alive.size / 8) / 2048)
    if block.loops_back:
        launch.progress(batch)
        if batch.steps > launch.max_steps:
            what = (
                f"stopped at the budget of {launch.max_steps:,} steps, with "
                f"{batch.who(frame.lanes.index[0])} still in this loop."
            )
            mend = (
                "Check that the loop ends. If it is only long, make it shorter or set the "
                "environment variable CUDALAB_MAX_STEPS higher."
            )
            raise batch.fault(LaunchError, what, mend, block.line)


def run(
    code: Code, batch: Batch, lanes: Lanes, bound: dict[str, memory.Region], depth: int = 0
) -> None:
    frame = Frame(batch, lanes, bound | _private(code, batch), depth)
    waiting = {code.blocks[0]: lanes}
    spinning: dict[Block, int] = {}  # how many lanes went round each spin loop last time

    def send(block: Block, lanes: Lanes) -> None:
        if block.ends and depth == 0:
            batch.alive = batch.alive & ~lanes.mask
        elif lanes.count:
            waiting[block] = Lanes(waiting[block].mask | lanes.mask) if block in waiting else lanes

    def rank(block: Block) -> tuple[float, ...]:
        stuck = block.spins and spinning.get(block) == waiting[block].count
        return (math.inf,) if stuck else block.rank  # let whoever holds the lock go first

    while waiting:
        block = min(waiting, key=rank)
        if block.body and flow.is_barrier(block.body[0]):
            block = _straggler(block, waiting, frame) or block
        lanes = frame.lanes = waiting.pop(block)
        frame.needed = frozenset().union(*(other.live for other in waiting))
        spinning[block] = lanes.count
        _charge(frame, code, block)
        for step in code.steps[block]:
            step(frame)
        if block.condition is None:
            for after in block.next:
                send(after, lanes)
        elif (test := code.tests[block](frame)).all() or not test.any():
            send(block.next[0 if test.flat[0] else 1], lanes)
        else:
            for after, chosen in zip(block.next, (test, np.invert(test)), strict=True):
                send(after, Lanes(lanes.mask & chosen))
