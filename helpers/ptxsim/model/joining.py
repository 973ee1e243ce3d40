"""The time that bounds make together, if they overlap, though not perfectly."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

DRAM, L2, LATENCY = "DRAM bandwidth", "L2 traffic", "latency"
INSTRUCTIONS, TENSOR = "instructions", "tensor cores"
# At a power of 1 the times would add, and at infinity the longest would hide the others.
RATES_POWER, LATENCY_POWER, AHEAD_POWER = 3, 2.25, 6
IN_STEP = 0.32  # what a lone block with barriers adds to the reciprocal of LATENCY_POWER


def _norm(power: float, *times: float) -> float:
    return math.pow(math.fsum(each**power for each in times), 1 / power)


@dataclass(frozen=True)
class Overlap:
    """How well the parts of a card work at once, in one launch."""

    # The blocks that take turns at a multiprocessor, if barriers keep each one's warps in step.
    turns: float
    copies_ahead: bool  # most of its loads are asynchronous, so memory works beside all else
    tensor_hold: float  # the share of a product's time in which no other instruction can start
    closing: float  # the share of L2's bound that the last wave stores after its loops

    def seconds(self, bounds: Mapping[str, float]) -> float:
        """A busy part lengthens every wait. With few turns, nothing runs during a wait."""
        rates = dict(bounds)
        latency = rates.pop(LATENCY)
        closing = self.closing * rates[L2]  # nothing is left to run beside it
        rates[L2] -= closing
        if tensor := rates.pop(TENSOR, 0):
            rates[INSTRUCTIONS] = max(tensor, rates[INSTRUCTIONS] + self.tensor_hold * tensor)
        beside = [rates.pop(DRAM), rates.pop(L2)] if self.copies_ahead else []
        power = 1 / (1 / LATENCY_POWER + IN_STEP / self.turns)
        joined = _norm(power, _norm(RATES_POWER, *rates.values()), latency)
        return _norm(AHEAD_POWER, joined, *beside) + closing
