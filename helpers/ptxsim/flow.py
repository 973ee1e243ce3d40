"""A function's basic blocks, ranked so that diverged threads meet again as a warp's do.

The executor always runs the waiting block of lowest rank. Ranks follow reverse post-order,
keep each loop's body together, and put the jump back to a loop's top after all of its body.
"""

import math
from dataclasses import dataclass, field

from .ptx import Function, Instruction, names

JUMPS = ("bra", "ret", "exit")


def is_barrier(instruction: Instruction) -> bool:
    return instruction.op in ("bar", "barrier") and "warp" not in instruction.mods


@dataclass(eq=False)
class Block:
    body: list[Instruction] = field(default_factory=list)  # a barrier can only come first
    condition: str | None = None
    next: list["Block"] = field(default_factory=list)  # [always] or [if true, if false]
    line: int = 0
    rank: tuple[float, ...] = ()
    live: frozenset[str] = frozenset()  # registers that threads waiting here still need
    loops_back: bool = False
    spins: bool = False  # loops back to retry an atomic or reread a volatile
    ends: bool = False  # nothing is left to do but return

    def reaches(self, goal: "Block") -> bool:
        return goal in _post_order(self)


def _split(function: Function) -> Block:
    body = function.body
    cuts = {0, len(body), *function.labels.values()}
    cuts |= {at + 1 for at, each in enumerate(body) if each.op in JUMPS}
    cuts |= {at for at, each in enumerate(body) if is_barrier(each)}
    starts = sorted(cuts)
    blocks = {start: Block() for start in starts}
    for start, end in zip(starts, starts[1:], strict=False):
        block, last = blocks[start], body[end - 1]
        block.body, block.next, block.line = body[start:end], [blocks[end]], last.line
        if last.op in JUMPS:
            block.body.pop()
            target = function.labels[str(last.operands[0])] if last.op == "bra" else len(body)
            block.condition = last.guard
            block.next = [blocks[target], blocks[end]] if last.guard else [blocks[target]]
    return blocks[0]


def _post_order(entry: Block) -> list[Block]:
    order, seen, path = [], {entry}, [(entry, iter(entry.next))]
    while path:
        if new := next((block for block in path[-1][1] if block not in seen), None):
            seen.add(new)
            path.append((new, iter(new.next)))
        else:
            order.append(path.pop()[0])
    return order


def _rank(order: list[Block]) -> list[Block]:
    """Rank the blocks, and return the empty ones added to close each loop."""
    place = {block: at for at, block in enumerate(order)}
    before: dict[Block, list[Block]] = {block: [] for block in order}
    for block in order:
        for after in block.next:
            before[after].append(block)
    latches = []
    for top in order:  # outer loops come first
        if tails := [block for block in before[top] if place[block] >= place[top]]:
            loop, todo = {top}, list(tails)
            while todo:
                if (block := todo.pop()) not in loop and place[block] > place[top]:
                    loop.add(block)
                    todo += before[block]
            for block in loop:
                block.rank += (place[top],)
            latch = Block(next=[top], line=tails[-1].line, rank=(*top.rank, math.inf))
            latch.loops_back = True
            words = {word for b in loop for each in b.body for word in (each.op, *each.mods)}
            latch.spins = bool(words & {"cas", "exch"}) or (
                "volatile" in words and "st" not in words
            )
            for tail in tails:
                tail.next = [latch if after is top else after for after in tail.next]
            latches.append(latch)
        top.rank += (place[top],)
    return latches


def _find_live(blocks: list[Block]) -> None:
    changed = True
    while changed:
        changed = False
        for block in blocks:
            live = {name for after in block.next for name in after.live}
            live.update(names(block.condition or ""))
            for each in reversed(block.body):
                live.difference_update(() if each.guard else each.results)
                for operand in (*each.sources, each.guard or ""):
                    live.update(names(operand))
            if live != block.live:
                block.live, changed = frozenset(live), True


def analyse(function: Function) -> list[Block]:
    """The function's reachable blocks, its entry first."""
    order = _post_order(_split(function))[::-1]
    blocks = order + _rank(order)
    _find_live(blocks[::-1])
    for block in reversed(order):
        block.ends = not block.body and all(after.ends for after in block.next)
    return blocks


def may_write_through(function: Function) -> set[str]:
    """The names, of parameters among others, that an address written to could be made from.

    A pointer that is itself stored, or passed to a call, counts too.
    """
    made_from: dict[str, set[str]] = {}
    todo: list[str] = []
    for each in function.body:
        sources = {name for operand in each.sources for name in names(operand)}
        if each.op in ("st", "atom", "red"):
            todo += sources
        elif each.op != "ld" or "param" in each.mods:
            for result in each.results:
                made_from.setdefault(result, set()).update(sources)
    found = set(todo)
    for name in todo:
        todo += made_from.get(name, set()) - found
        found |= made_from.get(name, set())
    return found
