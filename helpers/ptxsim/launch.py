"""One launch: check its shape, lay out its memory, and run the grid a batch at a time."""

import math
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np

from . import execute
from .arguments import bind
from .errors import Error, LaunchError, LogicError, plain
from .memory import SHARED_SLOT_BITS, Region
from .module import MAX_SHARED_BYTES, Kernel
from .observer import Observer
from .state import Batch, Dim3, Lanes, addresses, padded

MAX_THREADS_PER_BLOCK = 1024
MAX_BLOCK, MAX_GRID = (1024, 1024, 64), (2**31 - 1, 65_535, 65_535)
MAX_LANES = 2**32  # in a launch
MAX_STEPS = 10_000_000  # in a batch, without reaching new memory
BATCH_LANES, BATCH_SHARED_BYTES, BATCH_LOCAL_BYTES = 2**16, 2**21, 2**25
QUIET_SECONDS = 3.0

# Once glibc has freed one large block, it keeps smaller ones for reuse. Until then it hands each
# batch's registers back to the system, and the page faults halve our speed.
np.empty(30 * 2**20, np.uint8)


def whole_number(what: str, value: object) -> int:
    """PyCUDA takes only Python's own int for sizes and addresses."""
    if isinstance(value, int):
        return value
    is_float = isinstance(value, float | np.floating)
    mend = (
        "`/` gives a float; to round up, write (n + size - 1) // size"
        if is_float
        else "use int(...)"
    )
    raise plain(
        TypeError(f"{what} must be a Python int, not {type(value).__name__} {value}: {mend}.")
    )


def _shape(what: str, given: object, limits: Dim3) -> Dim3:
    if not isinstance(given, tuple) or (what == "block" and len(given) != 3):
        form = "three ints, such as (32, 32, 1)" if what == "block" else "ints, such as (4, 2)"
        raise plain(TypeError(f"{what} must be a tuple of {form}, not {given!r}."))
    if len(given) > 3:
        raise plain(LogicError(f"invalid argument: grid has at most three entries, not {given}."))
    for at, (value, limit) in enumerate(zip(given, limits, strict=False)):
        if not 1 <= whole_number(f"{what}[{at}]", value) <= limit:
            error = OverflowError if what == "grid" and not 0 <= value < 2**32 else LogicError
            hint = " Round the number of blocks up." if (what, value) == ("grid", 0) else ""
            rule = f"{what}[{at}] is {value:,}; it must be from 1 to {limit:,}.{hint}"
            raise plain(error(f"invalid argument: {rule}"))
    return cast(Dim3, (*given, 1, 1, 1)[:3])


def _max_steps() -> int:
    text = os.environ.get("CUDALAB_MAX_STEPS", str(MAX_STEPS))
    if not text.isdecimal():
        raise plain(ValueError(f"CUDALAB_MAX_STEPS is {text!r}; it must be a whole number"))
    return int(text)


class Launch:
    def __init__(
        self,
        kernel: Kernel,
        values: Sequence[object],
        grid: object,
        block: object,
        shared: object = 0,
    ) -> None:
        self.kernel, self.max_steps = kernel, _max_steps()
        self.block, self.grid = _shape("block", block, MAX_BLOCK), _shape("grid", grid, MAX_GRID)
        self.threads, self.blocks = math.prod(self.block), math.prod(self.grid)
        self.width, dynamic_bytes = padded(self.block), whole_number("shared", shared)
        self._check_limits(dynamic_bytes)
        self.parameters, self.arrays = bind(kernel, values)
        self.batch_blocks = self._batch_blocks(dynamic_bytes)
        self._lay_out_shared(dynamic_bytes)
        self.silent, self.prints = False, 0
        self._due, self._shown = math.inf, False

    def _check_limits(self, dynamic_bytes: int) -> None:
        most = min(MAX_THREADS_PER_BLOCK, self.kernel.code.function.max_threads)
        if self.threads > most:
            rule = f"block {self.block} has {self.threads:,} threads; the limit is {most:,}."
            raise plain(LogicError(f"invalid argument: {rule}"))
        if not 0 <= dynamic_bytes <= (room := MAX_SHARED_BYTES - self.kernel.shared_bytes):
            rule = f"shared is {dynamic_bytes:,} bytes; it must be from 0 to {room:,}."
            raise plain(LogicError(f"invalid argument: {rule}"))
        if (lanes := self.blocks * self.width) > MAX_LANES:
            sizes = f"{lanes:,} threads (in whole warps); the simulator's limit is {MAX_LANES:,}"
            raise plain(LaunchError(f"this launch has {sizes}. Is grid in blocks, not threads?"))

    def _batch_blocks(self, dynamic_bytes: int) -> int:
        if self.kernel.uses("cas"):  # retry loops cost the square of the threads in step
            return 1
        by_shared = BATCH_SHARED_BYTES // (self.kernel.shared_bytes + dynamic_bytes + 1)
        by_local = BATCH_LOCAL_BYTES // (self.kernel.local_bytes * self.width + 1)
        return max(1, min(BATCH_LANES // self.width, by_shared, by_local, self.blocks))

    def _lay_out_shared(self, dynamic_bytes: int) -> None:
        module, named = self.kernel.module, dict[str, Region]()
        self.shared: dict[int, Region] = {}
        self.dynamic: Region | None = None  # all `extern __shared__` arrays are this one
        for slot, variable in enumerate(self.kernel.shared, start=1):
            region = None if variable.size else self.dynamic
            if region is None:
                region = module.region(variable, variable.size or dynamic_bytes, self.batch_blocks)
                region.base, self.shared[slot] = (2 * slot + 1) << (SHARED_SLOT_BITS - 1), region
            if not variable.size:
                self.dynamic = region
            named[variable.name] = region
        self.symbols = addresses(module.regions | named)

    def batches(self) -> Iterator[range]:
        """Block 0 goes alone, so that a mistake in every block is found at once."""
        yield range(1)
        for first in range(1, self.blocks, self.batch_blocks):
            yield range(first, min(first + self.batch_blocks, self.blocks))

    def progress(self, batch: Batch) -> None:
        if time.monotonic() > self._due:
            done = f"{batch.blocks.start:,} of {self.blocks:,} blocks done"
            sys.stderr.write(f"\rSimulating {self.kernel.name}: {done}. Interrupt to stop.")
            sys.stderr.flush()
            self._due, self._shown = time.monotonic() + 0.5, True

    def run(self, observers: Sequence[Observer], batches: Iterable[range] | None = None) -> None:
        self._due, self._shown = time.monotonic() + QUIET_SECONDS, False
        exists, everyone = np.arange(self.width) < self.threads, Lanes(np.zeros((0, 0), bool))
        try:
            with np.errstate(all="ignore"):
                for blocks in self.batches() if batches is None else batches:
                    if len(blocks) != len(everyone.mask):
                        everyone = Lanes(np.tile(exists, (len(blocks), 1)))
                    batch = Batch(self, blocks, observers, everyone.mask)
                    self.progress(batch)
                    for region in self.shared.values():
                        region.poison()
                    for observer in observers:
                        observer.begin(batch)
                    execute.run(self.kernel.code, batch, everyone, self.parameters)
        except (Error, KeyboardInterrupt) as error:
            raise error.with_traceback(None) from None
        finally:
            if self._shown:
                sys.stderr.write("\r" + " " * (80 + len(self.kernel.name)) + "\r")
        for observer in observers:
            observer.end()
