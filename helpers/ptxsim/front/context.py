"""The device, its contexts, streams and events. All work is done at once, in order."""

import enum
import time
from typing import Any, Self

import psutil

from ..errors import LogicError, plain
from ..launch import MAX_BLOCK, MAX_GRID, MAX_THREADS_PER_BLOCK
from ..module import MAX_SHARED_BYTES
from . import lacks

# The limits are those of compute capability 7.5. What has no meaning here is 0.
ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": MAX_THREADS_PER_BLOCK,
    **{f"MAX_BLOCK_DIM_{axis}": limit for axis, limit in zip("XYZ", MAX_BLOCK, strict=True)},
    **{f"MAX_GRID_DIM_{axis}": limit for axis, limit in zip("XYZ", MAX_GRID, strict=True)},
    "MAX_SHARED_MEMORY_PER_BLOCK": MAX_SHARED_BYTES,
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": 65_536,
    "TOTAL_CONSTANT_MEMORY": 65_536,
    "WARP_SIZE": 32,
    "MAX_PITCH": 2**31 - 1,
    "MAX_REGISTERS_PER_BLOCK": 65_536,
    "MAX_REGISTERS_PER_MULTIPROCESSOR": 65_536,
    "MAX_THREADS_PER_MULTIPROCESSOR": 1024,
    "MULTIPROCESSOR_COUNT": 1,
    "COMPUTE_CAPABILITY_MAJOR": 7,
    "COMPUTE_CAPABILITY_MINOR": 5,
    "UNIFIED_ADDRESSING": 1,
    **dict.fromkeys(("CLOCK_RATE", "MEMORY_CLOCK_RATE", "GLOBAL_MEMORY_BUS_WIDTH"), 0),
    **dict.fromkeys(("L2_CACHE_SIZE", "ECC_ENABLED", "INTEGRATED", "KERNEL_EXEC_TIMEOUT"), 0),
    **dict.fromkeys(("CONCURRENT_KERNELS", "ASYNC_ENGINE_COUNT", "GPU_OVERLAP"), 0),
    **dict.fromkeys(("CAN_MAP_HOST_MEMORY", "MANAGED_MEMORY", "COMPUTE_MODE"), 0),
    **dict.fromkeys(("PCI_BUS_ID", "PCI_DEVICE_ID", "PCI_DOMAIN_ID"), 0),
}


class _Named(enum.IntEnum):
    def __str__(self) -> str:
        return self.name


def named(title: str, names: Any) -> Any:
    return _Named(title, names)  # type: ignore[call-arg, arg-type]


device_attribute = named("device_attribute", list(ATTRIBUTES))
ctx_flags = named(
    "ctx_flags", {"SCHED_AUTO": 0, "SCHED_SPIN": 1, "SCHED_YIELD": 2, "SCHED_BLOCKING_SYNC": 4}
)
event_flags = named("event_flags", {"DEFAULT": 0, "BLOCKING_SYNC": 1, "DISABLE_TIMING": 2})

_stack: list["Context"] = []
_initialised = False


class _PartialClass(type):
    def __getattr__(cls, name: str) -> Any:
        lacks(cls.__name__, name)


class Partial(metaclass=_PartialClass):
    """An object with only some of its PyCUDA namesake's attributes."""

    def __getattr__(self, name: str) -> Any:
        lacks(type(self).__name__, name)


def init(flags: int = 0) -> None:
    global _initialised
    _initialised = True


def _require_init() -> None:
    if not _initialised:
        mend = "add `import pycuda.autoinit`, or call pycuda.driver.init() first."
        raise plain(LogicError(f"initialization error: {mend}"))


def require_context() -> None:
    if not _stack:
        mend = "no context is current. Add `import pycuda.autoinit` before you use the device."
        raise plain(LogicError(f"invalid device context: {mend}"))


class Device(Partial):
    def __init__(self, ordinal: int) -> None:
        _require_init()
        if ordinal != 0:
            raise plain(LogicError(f"invalid device ordinal {ordinal}: there is only device 0."))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device)

    def __hash__(self) -> int:
        return 0

    def __getattr__(self, name: str) -> Any:
        return ATTRIBUTES[name.upper()] if name.upper() in ATTRIBUTES else lacks("Device", name)

    @staticmethod
    def count() -> int:
        _require_init()
        return 1

    def name(self) -> str:
        return "CPU simulator (ptxsim)"

    def pci_bus_id(self) -> str:
        return "0000:00:00.0"

    def compute_capability(self) -> tuple[int, int]:
        return self.compute_capability_major, self.compute_capability_minor

    def total_memory(self) -> int:
        return int(psutil.virtual_memory().total)

    def get_attribute(self, attribute: enum.Enum) -> int:
        return ATTRIBUTES[attribute.name]

    def get_attributes(self) -> dict[enum.Enum, int]:
        return {attribute: self.get_attribute(attribute) for attribute in device_attribute}

    def make_context(self, flags: int = 0) -> "Context":
        _stack.append(Context())
        return _stack[-1]

    def retain_primary_context(self) -> "Context":
        return Context()


class Context(Partial):
    def push(self) -> None:
        _stack.append(self)

    @staticmethod
    def pop() -> None:
        require_context()
        _stack.pop()

    def detach(self) -> None:
        _stack[:] = [context for context in _stack if context is not self]

    @staticmethod
    def get_current() -> "Context | None":
        return _stack[-1] if _stack else None

    @staticmethod
    def get_device() -> Device:
        require_context()
        return Device(0)

    @staticmethod
    def synchronize() -> None:
        require_context()


class Stream(Partial):
    def __init__(self, flags: int = 0) -> None:
        require_context()

    def synchronize(self) -> None:
        """The work was done when it was queued."""

    def wait_for_event(self, event: "Event") -> None:
        """Every recorded event has already happened."""

    def is_done(self) -> bool:
        return True


class Event(Partial):
    """Reads the host's clock: it times the simulator, which says nothing about a GPU."""

    def __init__(self, flags: int = 0) -> None:
        require_context()
        self._seconds: float | None = None

    def record(self, stream: Stream | None = None) -> Self:
        self._seconds = time.perf_counter()
        return self

    def synchronize(self) -> Self:
        return self

    def query(self) -> bool:
        return True

    def time_till(self, end: "Event") -> float:
        if self._seconds is None or end._seconds is None:
            raise plain(LogicError("invalid resource handle: call record() on both events first."))
        return 1000 * (end._seconds - self._seconds)

    def time_since(self, start: "Event") -> float:
        return start.time_till(self)
