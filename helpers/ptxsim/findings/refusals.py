"""Why the device refuses a call: CUDA's error codes, and the records that go with them."""

import enum
from dataclasses import dataclass
from typing import ClassVar

from .kernel import Dim3


class Code(enum.Enum):
    """A value of `cudaError_t`, with the text that `cudaGetErrorString` gives for it."""

    INVALID_VALUE = 1, "invalid argument"
    MEMORY_ALLOCATION = 2, "out of memory"
    INITIALIZATION_ERROR = 3, "initialization error"
    INVALID_CONFIGURATION = 9, "invalid configuration argument"
    INVALID_PITCH_VALUE = 12, "invalid pitch argument"
    INVALID_SYMBOL = 13, "invalid device symbol"
    INVALID_MEMCPY_DIRECTION = 21, "invalid copy direction for memcpy"
    INSUFFICIENT_DRIVER = 35, "CUDA driver version is insufficient for CUDA runtime version"
    DEVICES_UNAVAILABLE = 46, "CUDA-capable device(s) is/are busy or unavailable"
    INVALID_DEVICE_FUNCTION = 98, "invalid device function"
    NO_DEVICE = 100, "no CUDA-capable device is detected"
    INVALID_DEVICE = 101, "invalid device ordinal"
    PEER_ACCESS_UNSUPPORTED = 217, "peer access is not supported between these two devices"
    INVALID_RESOURCE_HANDLE = 400, "invalid resource handle"
    ILLEGAL_STATE = 401, "the operation cannot be performed in the present state"
    NOT_READY = 600, "device not ready"
    ILLEGAL_ADDRESS = 700, "an illegal memory access was encountered"
    LAUNCH_OUT_OF_RESOURCES = 701, "too many resources requested for launch"
    LAUNCH_TIMEOUT = 702, "the launch timed out and was terminated"
    PEER_ACCESS_NOT_ENABLED = 705, "peer access has not been enabled"
    ASSERT = 710, "device-side assert triggered"
    HOST_MEMORY_NOT_REGISTERED = 713, "pointer does not correspond to a registered memory region"
    MISALIGNED_ADDRESS = 716, "misaligned address"
    LAUNCH_FAILURE = 719, "unspecified launch failure"
    COOPERATIVE_LAUNCH_TOO_LARGE = 720, "too many blocks in cooperative launch"
    NOT_SUPPORTED = 801, "operation not supported"
    CAPTURE_UNSUPPORTED = 900, "operation not permitted when stream is capturing"
    CAPTURE_INVALIDATED = 901, "operation failed due to a previous error during capture"
    CAPTURE_MERGE = 902, "operation would result in a merge of separate capture sequences"
    CAPTURE_UNMATCHED = 903, "capture was not ended in the same stream as it began"
    CAPTURE_UNJOINED = 904, "capturing stream has unjoined work"
    CAPTURE_ISOLATION = 905, "dependency created on uncaptured work in another stream"
    CAPTURE_IMPLICIT = (
        906,
        "operation would make the legacy stream depend on a capturing blocking stream",
    )
    CAPTURED_EVENT = 907, "operation not permitted on an event last recorded in a capturing stream"
    GRAPH_UPDATE_FAILURE = (
        910,
        "the graph update was not performed because it included changes which violated "
        "constraints specific to instantiated graph update",
    )
    UNKNOWN = 999, "unknown error"

    def __init__(self, number: int, text: str) -> None:
        self.number = number
        self.text = text


@dataclass(frozen=True)
class Refusal:
    """A refusal holds the facts of a call that cannot be carried out, and no sentences."""

    code: ClassVar[Code] = Code.INVALID_VALUE


@dataclass(frozen=True)
class BadExtent(Refusal):
    of: str  # block or grid
    axis: int
    value: int
    limit: int


@dataclass(frozen=True)
class TooManyThreads(Refusal):
    block: Dim3
    limit: int


@dataclass(frozen=True)
class TooFewRegisters(Refusal):
    code = Code.LAUNCH_OUT_OF_RESOURCES
    kernel: str
    threads: int  # that a block has registers for


@dataclass(frozen=True)
class BadSharedSize(Refusal):
    size: int
    limit: int
    highest_limit: int  # to which the kernel's can be raised


@dataclass(frozen=True)
class BadSharedLimit(Refusal):
    """A kernel asks for more dynamic shared memory than its card has."""

    size: int
    limit: int
    card: str


@dataclass(frozen=True)
class TooMuchLocalMemory(Refusal):
    kernel: str
    size: int
    limit: int


@dataclass(frozen=True)
class GridTooLarge(Refusal):
    """A GPU could run this launch, but the simulator cannot."""

    code = Code.LAUNCH_OUT_OF_RESOURCES
    threads: int
    limit: int


@dataclass(frozen=True)
class OutOfMemory(Refusal):
    code = Code.MEMORY_ALLOCATION
    size: int
    room: int
