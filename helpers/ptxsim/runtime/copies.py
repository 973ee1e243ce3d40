"""cudaMemcpy and cudaMemset, in all their forms."""

from typing import NamedTuple

from ..arrays import Array, rows_of, span_of
from ..model.jobs import Job
from .allocations import Allocation, Allocations
from .process import Process
from .queues import BLOCKING, Queues
from .reports import Reports
from .tables import Refused

DIRECTIONS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice")
_IN_BYTES = "Sizes count bytes: check the sizeof, here and where it was allocated."


class Side(NamedTuple):
    address: int
    room: int  # as the compiler knows it, or -1
    pitch: int


def _too_many(size: int, role: str, room: int) -> Refused:
    sizes = f"{size % 2**64:,} bytes are too many: {role} has room for {room:,}"
    return Refused("InvalidValue", f"{sizes}. {_IN_BYTES}")


def require_symbol_on_device(is_to: bool, kind: int) -> None:
    if kind in range(len(DIRECTIONS)) and DIRECTIONS[kind].split("To")[is_to] == "Host":
        wrong = f"it says cudaMemcpy{DIRECTIONS[kind]}, but a symbol is on the device"
        raise Refused("InvalidMemcpyDirection", f"{wrong}. Leave the direction out.")


class Copies:
    def __init__(
        self, process: Process, memory: Allocations, queues: Queues, reports: Reports
    ) -> None:
        self._process = process
        self._memory = memory
        self._queues = queues
        self._reports = reports

    def _check_direction(self, kind: int, to: Side, source: Side) -> None:
        """A GPU goes by the addresses, and refuses only ordinary host memory as the device's."""
        if not 0 <= kind <= len(DIRECTIONS):
            raise Refused("InvalidMemcpyDirection", f"{kind} is no cudaMemcpyKind.")
        if kind == len(DIRECTIONS):  # cudaMemcpyDefault
            return
        said = DIRECTIONS[kind].split("To")
        true = []
        is_wrong = is_refused = False
        for side, claim in zip((source, to), said, strict=True):
            found = self._memory.at(side.address)
            memory = found.kind if found else "ordinary"
            true.append({"device": "Device", "managed": claim}.get(memory, "Host"))
            is_wrong |= true[-1] != claim and memory != "page-locked"  # which both can reach
            is_refused |= claim == "Device" and not self._is_pinned(side)
        if not is_wrong:
            return
        sides = f"the source is {true[0].lower()} memory and the destination {true[1].lower()}"
        mend = (
            "The destination comes first, so swap the pointers. Or, to copy from the "
            f"{true[0].lower()} to the {true[1].lower()}, write cudaMemcpy{'To'.join(true)}."
        )
        if true != said[::-1]:
            mend = "Check that each pointer is the one that you mean, with no & before it."
        wrong = f"the direction is wrong: it says cudaMemcpy{DIRECTIONS[kind]}, but {sides} memory."
        if is_refused:
            raise Refused("InvalidValue", f"{wrong} {mend}")
        lets = "A GPU lets this through, and copies from the second pointer to the first."
        self._reports.at(self._reports.site, wrong, f"{lets} {mend}")

    def _bytes(self, side: Side, size: int, role: str) -> Array | None:
        """Of memory that we hold. The host's own is only checked."""
        if not side.address:
            raise Refused("InvalidValue", f"{role} is a null pointer. Was it allocated?")
        if found := self._memory.live(side.address):
            start = side.address - found.region.base
            if start < 0 or not 0 <= size <= found.region.size - start:
                role = f"{role}, {found},"
                raise _too_many(size, role, max(0, found.region.size - start) * (start >= 0))
            return found.region.data[start : start + size]
        room = side.room
        if room < 0 or size <= room:
            room = self._process.room_at(side.address, max(size, 1), role == "the destination")
        if size < 0 or 0 <= room < size:
            raise _too_many(size, f"{role}, on the host,", max(room, 0))
        return None

    def _is_pinned(self, side: Side) -> bool:
        spans = self._memory.registered.items()
        is_registered = any(0 <= side.address - start < size for start, size in spans)
        return is_registered or bool(self._memory.at(side.address))

    def copy(self, to: Side, source: Side, width: int, height: int, kind: int, stream: int) -> bool:
        """Returns whether the host has waited for the device."""
        if not (width and height):
            return False
        if height > 1 and min(to.pitch, source.pitch) < width:
            pitch = min(to.pitch, source.pitch)
            sizes = f"a pitch of {pitch:,} is less than the width, {width:,}"
            raise Refused("InvalidPitchValue", f"{sizes}. Both count bytes.")
        into, out_of = self._memory.live(to.address), self._memory.live(source.address)
        if to.address and source.address:
            self._check_direction(kind, to, source)
        sizes_of = [span_of(side.pitch, width, height) for side in (to, source)]
        target = self._bytes(to, sizes_of[0], "the destination")
        data = self._bytes(source, sizes_of[1], "the source")
        if data is None:
            data = self._process.read(source.address, sizes_of[1])
        rows = rows_of(data, source.pitch, width, height)
        if target is not None:
            rows_of(target, to.pitch, width, height)[:] = rows
        else:
            for at, row in enumerate(rows):
                self._process.write(to.address + at * to.pitch, row)
        self._note(into, out_of, data if height == 1 else None)
        on_device = [bool(each and each.kind != "page-locked") for each in (out_of, into)]
        if all(on_device):
            self._queues.queue(Job.of_streaming(rows.size, rows.size), stream)
            return False
        is_pinned = self._is_pinned(to) and self._is_pinned(source)
        self._queues.queue(
            Job.of_bus(rows.size, is_pinned), stream, "out" if on_device[0] else "in"
        )
        if stream == BLOCKING or not is_pinned:
            self._queues.wait_for_stream(stream)
            return True
        if into and into.kind == "page-locked" and rows.size == into.region.size:
            self._memory.lock(into)
        return False

    def _note(self, into: Allocation | None, out_of: Allocation | None, data: Array | None) -> None:
        contents = self._memory.contents
        if data is None:
            return
        if into and into.kind == "device":
            contents.overwritten(into.region, len(data), out_of.region if out_of else None)
        elif out_of and (dtype := out_of.region.ctype.dtype) and len(data) == out_of.region.size:
            cells = data[: len(data) // dtype.itemsize * dtype.itemsize].view(dtype)
            self._reports.found(*contents.downloaded(out_of.region, cells))

    def fill(
        self, address: int, pitch: int, byte: int, width: int, height: int, stream: int
    ) -> None:
        if not (width and height):
            return
        if address and not self._memory.live(address):
            raise Refused("InvalidValue", "this is host memory. Fill it with memset.")
        if pitch < width:
            raise Refused(
                "InvalidValue", f"a pitch of {pitch:,} is less than the width, {width:,}."
            )
        target = self._bytes(Side(address, -1, pitch), span_of(pitch, width, height), "the array")
        found = self._memory.live(address)
        assert found and target is not None
        rows_of(target, pitch, width, height)[:] = byte % 256
        self._memory.contents.overwritten(found.region, width * height)
        self._queues.queue(Job.of_streaming(0, width * height), stream)
