"""One launch: check its shape, lay out its memory, and run the grid a batch at a time."""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import findings
from ..arrays import Array
from ..cards import (
    MAX_BLOCK,
    MAX_GRID,
    MAX_LOCAL_BYTES,
    MAX_RESIDENT_THREADS,
    MAX_THREADS_PER_BLOCK,
)
from ..errors import Error, refused
from ..findings import Dim3, Finding
from ..machine.batch import Batch, Subscribers
from ..machine.events import Observer, subscribe
from ..machine.memory import Region, middle_of, slot_of, zeroed
from ..machine.registers import addresses
from ..machine.scheduler import Machine
from ..machine.threads import Geometry
from .global_memory import require_room
from .module import Kernel, Parameter

MAX_LANES = 2**32  # in a launch
ALWAYS_FIT = 256  # threads in a block, however many registers each has
BATCH_LANES = 2**16
BATCH_SHARED_BYTES = 2**21
BATCH_LOCAL_BYTES = 2**25

# Once glibc has freed one large block, it keeps smaller ones for reuse. Until then it hands each
# batch's registers back to the system, and the page faults halve our speed.
np.empty(30 * 2**20, np.uint8)

_geometry = lru_cache(maxsize=16)(Geometry)  # each keeps its special registers, which take a while


def _check_extents(of: str, extents: Dim3, limits: Dim3) -> None:
    for axis, (value, limit) in enumerate(zip(extents, limits, strict=True)):
        if not 1 <= value <= limit:
            raise refused(findings.BadExtent(of, axis, value, limit))


@dataclass
class Passed:
    """This tells how an array was given to a kernel, which may be as several parameters."""

    parameters: list[Parameter]

    @property
    def read_only(self) -> bool:
        return all(each.read_only for each in self.parameters)

    @property
    def steers(self) -> bool:
        return any(each.steers for each in self.parameters)


class Launch:
    """A kernel with its arguments and its shape, ready to run.

    `packed` has the arguments as the driver takes them: each parameter's bytes at its offset.
    `doubts` are what whoever packed them found doubtful. `workspace` is as `Geometry` has it.
    """

    def __init__(
        self,
        kernel: Kernel,
        packed: bytes,
        grid: Dim3,
        block: Dim3,
        shared: int = 0,
        doubts: Sequence[Finding] = (),
        workspace: int = 0,
    ) -> None:
        _check_extents("block", block, MAX_BLOCK)
        _check_extents("grid", grid, MAX_GRID)
        self.kernel = kernel
        self.geometry = _geometry(block=block, grid=grid, workspace=workspace)
        self.dynamic_bytes = shared
        self.doubts = doubts
        self._check_limits()
        self.arguments = [
            packed[each.offset : each.offset + each.size].ljust(each.size, b"\0")
            for each in kernel.parameters
        ]
        self.arrays: dict[Region, Passed] = {}
        for parameter, data in zip(kernel.parameters, self.arguments, strict=True):
            address = int.from_bytes(data, "little") if parameter.ctype.pointer else 0
            if region := kernel.module.memory.find(address):
                self.arrays.setdefault(region, Passed([])).parameters.append(parameter)
        self._all_arrays = {*self.arrays, *self._arrays_in_structs()}
        self.label_arrays()

    def _arrays_in_structs(self) -> Iterator[Region]:
        """A struct's fields are not known, so any aligned word of it may be a pointer."""
        for parameter, data in zip(self.kernel.parameters, self.arguments, strict=True):
            for at in range(0, 0 if parameter.ctype.pointer else len(data) - 7, 8):
                address = int.from_bytes(data[at : at + 8], "little")
                if region := self.kernel.module.memory.find(address):
                    yield region

    def revived(self) -> AbstractContextManager[None]:
        """Bring back its freed arrays for a while. Thrust frees its scratch straight after use."""
        return self.kernel.module.memory.revived(self._all_arrays)

    def label_arrays(self) -> None:
        for region, passed in self.arrays.items():
            region.name = passed.parameters[0].name
            region.ctype = passed.parameters[0].ctype

    def _check_limits(self) -> None:
        kernel = self.kernel
        geometry = self.geometry
        most = kernel.program.routine.max_threads or MAX_THREADS_PER_BLOCK
        if geometry.threads > most:
            raise refused(findings.TooManyThreads(geometry.block, most))
        if geometry.threads > ALWAYS_FIT and geometry.threads > kernel.max_threads:
            raise refused(findings.TooFewRegisters(kernel.name, kernel.max_threads))
        if not 0 <= self.dynamic_bytes <= kernel.most_dynamic_bytes:
            limits = kernel.most_dynamic_bytes, kernel.card_dynamic_bytes
            raise refused(findings.BadSharedSize(self.dynamic_bytes, *limits))
        if (local := kernel.local_bytes) >= MAX_LOCAL_BYTES:
            raise refused(findings.TooMuchLocalMemory(kernel.name, local, MAX_LOCAL_BYTES))
        require_room(local * geometry.width)
        if (lanes := geometry.blocks * geometry.width) > MAX_LANES:
            raise refused(findings.GridTooLarge(lanes, MAX_LANES))

    @property
    def shared_bytes(self) -> int:
        return self.kernel.shared_bytes + self.dynamic_bytes

    @property
    def blocks_in_a_batch(self) -> int:
        # Retry loops cost the square of the threads in step.
        if self.kernel.swaps:
            return 1
        width = self.geometry.width
        by_shared = BATCH_SHARED_BYTES // (self.shared_bytes + 1)
        by_local = BATCH_LOCAL_BYTES // (self.kernel.local_bytes * width + 1)
        return max(1, min(BATCH_LANES // width, by_shared, by_local))

    def batches(self, blocks: range | Array | None = None) -> Iterator[Array]:
        """Yield each batch's blocks. The first goes alone, so a mistake in all is found at once."""
        blocks = range(self.geometry.blocks) if blocks is None else blocks
        yield np.array([blocks[0]])
        step = self.blocks_in_a_batch
        for first in range(1, len(blocks), step):
            yield np.array(blocks[first : first + step])

    def _shared_regions(self, copies: int) -> tuple[dict[str, Region], Region | None]:
        """Make the shared regions, by symbol, and the one that all `extern` arrays are."""
        named: dict[str, Region] = {}
        dynamic = None
        for number, variable in enumerate(self.kernel.shared, start=1):
            region = None if variable.size else dynamic
            if region is None:
                region = zeroed("shared", variable.size or self.dynamic_bytes, copies)
                region.base = middle_of(-1 - number)
                self.kernel.module.labelled(region, variable).poison()
            if not variable.size:
                dynamic = region
            named[variable.name] = region
        return named, dynamic

    def batch(self, blocks: Array, subscribers: Subscribers, untouched: Container[Region]) -> Batch:
        """Make a batch of these blocks, with fresh shared memory."""
        kernel = self.kernel
        geometry = self.geometry
        shared, dynamic = self._shared_regions(len(blocks))
        symbols = addresses(kernel.module.regions | shared)
        return Batch(
            kernel.name,
            kernel.source,
            geometry,
            blocks,
            subscribers,
            device_regions=kernel.module.memory.regions,
            own_regions={slot_of(region.base): region for region in shared.values()},
            globals=geometry.special_registers(blocks, self.dynamic_bytes) | symbols,
            dynamic=dynamic,
            untouched=untouched,
            alive=geometry.present.repeat(len(blocks), axis=0),
        )

    def parameters(self) -> dict[str, Region]:
        """Put the arguments in memory, by their symbols."""
        return {
            each.symbol: Region("param", len(data), np.frombuffer(data, np.uint8), name=each.name)
            for each, data in zip(self.kernel.parameters, self.arguments, strict=True)
        }

    def start(
        self, blocks: Array, subscribers: Subscribers, untouched: Container[Region]
    ) -> Machine:
        """Make a machine for some blocks, paused before their first instruction."""
        batch = self.batch(blocks, subscribers, untouched)
        for tell in subscribers.begin:
            tell(batch)
        return Machine(batch, self.kernel.program, self.kernel.programs, self.parameters())

    def run(
        self,
        observers: Sequence[Observer],
        batches: Iterable[Array] | None = None,
        untouched: Container[Region] = (),
        under_way: Callable[[Subscribers], Machine] | None = None,
    ) -> list[Finding]:
        """Run the batches. One that waits for another is paused, and later ones start beside it.

        `under_way` makes the machine of a batch that comes before them, and has partly run.
        """
        subscribers = subscribe(observers)
        todo = iter(self.batches() if batches is None else batches)
        paused: deque[Machine] = deque()

        def turn(machine: Machine) -> None:
            machine.run()
            if machine.waiting:
                paused.append(machine)
                return
            for tell in subscribers.finish:
                tell(machine.batch)

        try:
            with np.errstate(all="ignore"):
                if under_way:
                    turn(under_way(subscribers))
                for blocks in todo:
                    turn(self.start(blocks, subscribers, untouched))
                    while sum(each.batch.alive.size for each in paused) >= MAX_RESIDENT_THREADS:
                        turn(paused.popleft())
                while paused:
                    turn(paused.popleft())
        except (Error, KeyboardInterrupt) as error:
            raise error.with_traceback(None) from None
        finally:
            vars(subscribers).clear()  # observers may refer to batches, which refer to it
        return [finding for observer in observers for finding in observer.findings()]
