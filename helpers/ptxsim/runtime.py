"""The functions that a GPU's driver supplies to kernels: `printf` and a failed `assert`."""

import re
import sys
from collections.abc import Callable

import numpy as np

from .errors import LogicError
from .memory import Region
from .state import Batch, Frame

MAX_PRINTS = 10_000  # a launch; a GPU's buffer drops lines too
_FIELD = re.compile(r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh?|ll?|z)?([diuoxXcspfFeEgGaA%])")


def _peek(batch: Batch, lane: int, address: int, size: int) -> bytes:
    """Up to `size` bytes at an address, as one thread sees them."""
    region = batch.region(address)
    if region is None or not 0 <= (offset := address - region.base) < region.size:
        return b""
    start = {"local": lane, "shared": lane // batch.width}.get(region.space, 0) * region.stride
    return region.data[start + offset : start + min(offset + size, region.size)].tobytes()


def _integer(batch: Batch, lane: int, address: int, size: int = 8) -> int:
    return int.from_bytes(_peek(batch, lane, address, size), "little", signed=True)


def _string(batch: Batch, lane: int, address: int) -> str:
    return _peek(batch, lane, address, 4096).partition(b"\0")[0].decode(errors="replace")


def _format(batch: Batch, lane: int, template: str, cursor: int) -> str:
    def take(size: int) -> int:
        nonlocal cursor
        cursor += -cursor % size + size
        return _integer(batch, lane, cursor - size, size)

    def field(found: re.Match[str]) -> str:
        flags, width, precision, length, kind = found.groups()
        if kind == "%":
            return "%"
        width, precision = (str(take(4)) if each == "*" else each for each in (width, precision))
        spec = f"%{flags}{width}" + ("" if precision is None else f".{precision.lstrip('-')}")
        size = 8 if length in ("l", "ll", "z") or kind in "spfFeEgGaA" else 4
        value = take(size)
        if kind in "fFeEgGaA":
            real = float(np.int64(value).view(np.float64))
            return real.hex() if kind in "aA" else (spec + kind) % real
        if kind in "sc":
            return (spec + "s") % (_string(batch, lane, value) if kind == "s" else chr(value & 255))
        value = value if kind in "di" else value % 256**size
        return hex(value) if kind == "p" else (spec + kind) % value

    return _FIELD.sub(field, template)


def printf(frame: Frame, arguments: list[Region], line: int) -> None:
    batch, launch = frame.batch, frame.batch.launch
    if launch.silent:
        return
    text = []
    for lane in frame.lanes.index[: max(0, MAX_PRINTS - launch.prints)].tolist():
        template, values = (_integer(batch, lane, region.base) for region in arguments)
        text.append(_format(batch, lane, _string(batch, lane, template), values))
    if launch.prints <= MAX_PRINTS < launch.prints + frame.lanes.count:
        text.append(
            f"[the simulator shows only the first {MAX_PRINTS:,} printf calls of a launch]\n"
        )
    launch.prints += frame.lanes.count
    sys.stdout.write("".join(text))


def assert_failed(frame: Frame, arguments: list[Region], line: int) -> None:
    batch, lane = frame.batch, int(frame.lanes.index[0])
    claim = _string(batch, lane, _integer(batch, lane, arguments[0].base))
    what = f"{batch.who(lane)} failed assert({claim})."
    raise batch.fault(LogicError, what, "A device-side assert stops the kernel.", line)


FUNCTIONS: dict[str, Callable[[Frame, list[Region], int], None]] = {
    "vprintf": printf,
    "__assertfail": assert_failed,
}
