"""What the executor tells those who watch: the checks, the counters and the pictures."""

from dataclasses import dataclass

from .memory import Region
from .ptx import Array, Instruction
from .state import Batch, Lanes


@dataclass(eq=False, slots=True)
class Access:
    """One load, store or atomic of a batch, in one array. The arrays have an entry a lane."""

    batch: Batch
    instruction: Instruction
    kind: str  # load, store or atomic
    region: Region
    size: int  # bytes a lane
    lanes: Array  # ascending; lane // 32 is the warp, lane // batch.width the block
    offsets: Array  # bytes from the array's start
    index: Array  # where that is in region.data, in units of `size`
    span: tuple[int, int]  # the least and greatest offset
    values: Array  # lanes x words: just loaded, or about to be stored
    register: Array  # the addresses of all lanes, active or not
    siblings: list["Access"]  # what this same instruction has already done in other arrays

    @property
    def verb(self) -> str:
        return {"load": "reads", "store": "writes", "atomic": "updates"}[self.kind]


class Observer:
    def begin(self, batch: Batch) -> None:
        """A batch of blocks starts."""

    def access(self, access: Access) -> None:
        """Memory is about to change, or has just been read."""

    def barrier(self, blocks: Array) -> None:
        """These blocks (a mask) pass `__syncthreads`."""

    def warp_barrier(self, lanes: Lanes) -> None:
        """These lanes pass `__syncwarp`."""

    def fence(self) -> None:
        """Some lanes pass `__threadfence`."""

    def end(self) -> None:
        """The launch has finished."""
