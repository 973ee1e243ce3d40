"""Atomics on global memory queue at the lines of L2 that they update."""

import math
from collections import defaultdict

import numpy as np

from ..arrays import Array
from ..cards import BANK_BYTES, LINE, SECTOR, Card
from ..observers.keys import differs_from_last, group_of, pack, place_of
from .sample import LANES, Sample
from .touches import Touch


def _turns(
    keys: list[Array], weights: list[float], together: int, sampled: int, blocks: int
) -> tuple[float, float]:
    """How many turns the whole launch takes in all, and how many in its longest queue.

    Each touch gives a key for each turn, and a weight. `together` places in a row share a queue.
    """
    weight = np.repeat(weights, [len(each) for each in keys])
    every = np.concatenate(keys)
    _, queue = np.unique(place_of(every) // together, return_inverse=True)
    if sampled == blocks:
        return weight.sum(), np.bincount(queue, weight).max()
    # The whole grid comes to a queue only if both halves of the sample do.
    is_in_first = group_of(every) < sampled / 2
    first = np.bincount(queue, np.where(is_in_first, weight, 0))
    second = np.bincount(queue, np.where(is_in_first, 0, weight))
    common = (second[first.argmax()] + first[second.argmax()]) * blocks / sampled
    return weight.sum() * blocks / sampled, max(common, first.max(), second.max())


def _lines_in_use(touches: list[Touch], sample: Sample, running: int) -> float:
    """The most lines that so many neighbouring blocks can be working on.

    That is how far one block reaches, and how far each next one moves on from the last.
    """
    keys = np.sort(np.concatenate([touch.keys for touch in touches]))
    starts = np.flatnonzero(differs_from_last(group_of(keys)))
    if len(starts) < 2:
        return math.inf
    sectors = place_of(keys)
    lines = sectors // (LINE // SECTOR)
    reach = np.mean(np.maximum.reduceat(lines, starts) - lines[starts] + 1)
    apart = np.maximum(1, abs(np.diff(sample.blocks[group_of(keys[starts])])))
    step = np.mean(abs(np.diff(sectors[starts])) / apart) * SECTOR / LINE
    return float(reach + step * (running - 1))


def _rivals(touch: Touch, run: int, running: int) -> float:
    """How many lanes are at the average lane's word, if so many blocks run at once.

    Each next block brings as many new words into use as those of a sampled run do.
    """
    blocks, words = group_of(touch.cells), place_of(touch.cells)
    _, alike = np.unique(touch.cells, return_counts=True)
    count, runs = len(np.unique(blocks)), len(np.unique(blocks // run))
    of_a_block = len(alike) / count
    of_a_run = len(np.unique(pack(blocks // run, words))) / runs
    new = (of_a_run - of_a_block) / (count / runs - 1) if count > runs else of_a_block
    in_use = min(of_a_block + new * (running - 1), math.ceil(touch.region.size / BANK_BYTES))
    in_own_block = float(alike @ alike) / len(words)
    return float(max(in_own_block, len(words) / count * running / in_use))


def count_rivals(sample: Sample, running: int) -> None:
    """Give each atomic on a half its rivals."""
    for visit in sample.visits:
        for touch in visit.touches.values():
            if touch.is_retried and len(touch.cells):
                touch.rivals = _rivals(touch, sample.run, running)


def longest_queue(sample: Sample, card: Card, blocks: int, room: int) -> tuple[float, int | None]:
    """The seconds that so many blocks spend in their worst queue, and its line.

    The card has `room` for so many of them at once.
    """
    by_array = defaultdict(list)
    for visit in sample.visits:
        for touch in visit.touches.values():
            if len(touch.turns):
                by_array[touch.region].append((touch, visit.weights[LANES] * touch.tries))
    queues = []
    sampled = len(sample.blocks)
    for pairs in by_array.values():
        busiest, _ = max(pairs, key=lambda pair: len(pair[0].turns) * pair[1])
        line = busiest.instruction.line
        weights = [weight for _, weight in pairs]
        sectors = [touch.turns for touch, _ in pairs]
        total, most = _turns(sectors, weights, LINE // SECTOR, sampled, blocks)
        in_use = _lines_in_use([touch for touch, _ in pairs], sample, min(room, blocks))
        busy_lines = min(total / most, in_use)
        queues.append((total / busy_lines**card.atomic_spread * card.atomic, line))
        cells = [touch.cells for touch, _ in pairs]
        # Floats also queue at their own address, for longer.
        if any(map(len, cells)) and not busiest.is_retried:
            _, most = _turns(cells, weights, 1, sampled, blocks)
            queues.append((most * card.float_atomic, line))
    return max(queues, default=(0, None))
