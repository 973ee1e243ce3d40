"""cudaMemcpy and cudaMemset, in all their forms."""

import struct
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, DType, rows_of, span_of
from ..device.allocations import Kind
from ..device.device import Device
from ..device.fills import Pattern
from ..device.operands import LocalOperand, Operand
from ..device.spans import Spans
from ..findings import Code
from ..machine.memory import Region
from ..wording import CUDA_C, beyond_array, plural
from .capture import NodeType
from .memory import Memory
from .process import Process
from .reports import Refused, Reports
from .streams import NO_STREAM, Streams

# The source and the destination of each cudaMemcpyKind. The next value is cudaMemcpyDefault.
DIRECTIONS = [("Host", "Host"), ("Host", "Device"), ("Device", "Host"), ("Device", "Device")]
_IN_BYTES = "Sizes count bytes: check the sizeof, here and where it was allocated."


class Side(NamedTuple):
    address: int
    room: int  # as the compiler knows it, or -1
    pitch: int


class _InProgram:
    """An operand whose rows lie in the program's process."""

    def __init__(self, process: Process, side: Side, width: int, height: int) -> None:
        self.region: Region | None = None
        self.spans = Spans.of_strided(side.address, width, [height], [side.pitch])
        self._process = process
        self._side = side
        self._shape = side.pitch, width, height

    def read(self) -> Array:
        data = self._process.read(self._side.address, span_of(*self._shape))
        return rows_of(data, *self._shape)

    def write(self, values: Array) -> None:
        for number, row in enumerate(values):
            self._process.write(self._side.address + number * self._side.pitch, row)


class _Untouched:
    """The target of a copy that is queued, but that the device never gets to."""

    def __init__(self, target: Operand) -> None:
        self.region = target.region
        self.spans = target.spans
        self._target = target

    def read(self) -> Array:
        return self._target.read()

    def write(self, values: Array) -> None:
        pass


def _too_many(size: int, role: str, room: int, mend: str = _IN_BYTES) -> Refused:
    what = f"{size % 2**64:,} bytes are too many: {role} has room for {room:,}."
    return Refused(Code.INVALID_VALUE, what, mend)


def _name(direction: tuple[str, str]) -> str:
    return "cudaMemcpy{}To{}".format(*direction)


def require_symbol_on_device(is_to_symbol: bool, kind: int) -> None:
    if kind not in range(len(DIRECTIONS)):
        return
    source, destination = DIRECTIONS[kind]
    if (destination if is_to_symbol else source) == "Host":
        what = f"it says {_name(DIRECTIONS[kind])}, but a symbol is on the device."
        raise Refused(Code.INVALID_MEMCPY_DIRECTION, what, "Leave the direction out.")


def _element_type(code: int) -> DType | None:
    """Decode what the header's sim_element gives."""
    if abs(code) not in (1, 2, 4, 8):
        return None
    return np.dtype(f"f{-code}" if code < 0 else f"i{code}")


def _is_byte(value: float, is_float: bool, element: DType | None) -> bool:
    """Tell whether a fill's value means the same when it is cut to a byte and repeated."""
    if is_float:
        is_for_bytes = element is not None and element.itemsize == 1
        return value == 0 or (is_for_bytes and value in range(-128, 256))
    is_repeated = len(set((int(value) % 2**32).to_bytes(4))) == 1  # as 0x3f3f3f3f is
    return -128 <= value <= 255 or is_repeated or value == 2**64


class Copies:
    """`has_fault` tells whether a kernel was stopped. As on a GPU, no later copy then arrives."""

    def __init__(
        self,
        device: Device,
        process: Process,
        memory: Memory,
        streams: Streams,
        reports: Reports,
        has_fault: Callable[[], bool],
    ) -> None:
        self._device = device
        self._process = process
        self._memory = memory
        self._streams = streams
        self._reports = reports
        self._has_fault = has_fault

    def _check_direction(self, kind: int, to: Side, source: Side) -> None:
        """A GPU goes by the addresses, and refuses only ordinary host memory as the device's."""
        if not 0 <= kind <= len(DIRECTIONS):
            raise Refused(Code.INVALID_MEMCPY_DIRECTION, f"{kind} is no cudaMemcpyKind.")
        if kind == len(DIRECTIONS):
            return
        said = DIRECTIONS[kind]
        true = []
        is_wrong = is_refused = False
        for side, claim in zip((source, to), said, strict=True):
            memory = self._memory.kind_at(side.address)
            place = "Device" if memory is Kind.DEVICE else "Host"
            true.append(claim if memory is Kind.MANAGED else place)
            if memory in (None, Kind.DEVICE) and place != claim:  # both can reach the other kinds
                is_wrong = True
            if memory is None and claim == "Device":
                is_refused = True
        if not is_wrong:
            return
        out_of, into = true
        sides = f"the source is {out_of.lower()} memory and the destination {into.lower()} memory"
        what = f"the direction is wrong: it says {_name(said)}, but {sides}."
        mend = "Check that each pointer is the one that you mean, with no & before it."
        if (into, out_of) == said:
            mend = (
                "The destination comes first, so swap the pointers. Or, to copy from the "
                f"{out_of.lower()} to the {into.lower()}, write {_name((out_of, into))}."
            )
        if is_refused:
            raise Refused(Code.INVALID_VALUE, what, mend)
        lets = "A GPU lets this through, and copies from the second pointer to the first."
        self._reports.at(self._reports.line(), what, f"{lets} {mend}")

    def in_region(
        self, region: Region, side: Side, width: int, height: int, role: str
    ) -> LocalOperand:
        start = side.address - region.base
        size = span_of(side.pitch, width, height)
        role = f"{role}, {self._memory.allocations.name(region)},"
        if start < 0:
            what = f"{role} points {plural(-start, 'byte')} before its array."
            raise Refused(Code.INVALID_VALUE, what, "Check the offset.")
        if start >= region.size:
            what = f"{role} {beyond_array(start, region.size)}"
            raise Refused(Code.INVALID_VALUE, what, CUDA_C.offsets)
        if not 0 <= size <= region.size - start:
            offset = f" It points {plural(start, 'byte')} into its array: check that offset too."
            mend = _IN_BYTES + offset if start else _IN_BYTES
            raise _too_many(size, role, region.size - start, mend)
        return LocalOperand(
            region, rows_of(region.data[start : start + size], side.pitch, width, height)
        )

    def _operand(self, side: Side, width: int, height: int, is_target: bool) -> tuple[Operand, int]:
        """Find one side's rows, and the room that there is from their start, or -1 if unknown."""
        role = "the destination" if is_target else "the source"
        if not side.address:
            raise Refused(Code.INVALID_VALUE, f"{role} is a null pointer.", "Was it allocated?")
        if region := self._memory.live(side.address):
            room = region.base + region.size - side.address
            return self.in_region(region, side, width, height, role), room
        size = span_of(side.pitch, width, height)
        room = side.room
        if room < 0 or size <= room:
            on_heap = self._process.room_at(side.address, max(size, 1), is_target)
            room = room if on_heap < 0 else on_heap
        if size < 0 or 0 <= room < size:
            raise _too_many(size, f"{role}, on the host,", max(room, 0))
        rows = _InProgram(self._process, side, width, height)
        if region := self._memory.registered_at(side.address):
            rows.region = region
            rows.spans = rows.spans.moved(-self._memory.allocations[region].host_address)
        return rows, room

    def on_host(self, side: Side, size: int) -> Operand:
        """Find the place for a library's result."""
        return self._operand(side, size, 1, is_target=True)[0]

    def _operands(
        self, to: Side, source: Side, width: int, height: int, kind: int
    ) -> tuple[Operand, Operand, int]:
        """Check a copy, and find its target, its origin, and the room in the target."""
        if height > 1 and (pitch := min(to.pitch, source.pitch)) < width:
            what = f"a pitch of {pitch:,} is less than the width, {width:,}."
            raise Refused(Code.INVALID_PITCH_VALUE, what, "Both count bytes.")
        self._memory.live(to.address)
        self._memory.live(source.address)
        if to.address and source.address:
            self._check_direction(kind, to, source)
        target, room = self._operand(to, width, height, is_target=True)
        origin, _ = self._operand(source, width, height, is_target=False)
        return target, origin, room

    def copy(self, to: Side, source: Side, width: int, height: int, kind: int, handle: int) -> None:
        if width and height:
            what = to, source, width, height, kind
            check = partial(self._operands, *what)
            self._streams.submit(handle, NodeType.COPY, partial(self._copy, *what), check)

    def _copy(
        self, to: Side, source: Side, width: int, height: int, kind: int, handle: int
    ) -> None:
        target, origin, room = self._operands(to, source, width, height, kind)
        if self._has_fault():
            target = _Untouched(target)
        into = self._memory.live(to.address)
        out_of = self._memory.live(source.address)
        self._device.copy(target, origin, self._streams.stream_if_async(handle))
        is_on_device = {self._memory.kind_at(each.address) for each in (to, source)} == {
            Kind.DEVICE
        }
        if handle < NO_STREAM and not is_on_device:
            self._streams.wait_for_stream(-handle)
        is_to_host = not into or self._memory.allocations[into].kind is not Kind.DEVICE
        if out_of and is_to_host and height == 1 and not self._has_fault():
            self._device.check_download(out_of, origin.spans, room)
            if width == out_of.size and (dtype := out_of.ctype.dtype):
                numbers = out_of.cells(dtype)[: width // dtype.itemsize]
                self._device.check_result(out_of, numbers, has_structs=True)

    def _pattern(self, width: int, byte: int, bits: int, is_float: int, code: int) -> Pattern:
        """Make a fill's pattern, and warn if its value was no byte."""
        (value,) = struct.unpack("d", struct.pack("q", bits))
        element = _element_type(code)
        if _is_byte(value, bool(is_float), element):
            return Pattern(byte % 256, element=element)
        written = f"the float {value!r}" if is_float else f"{int(value):,}"
        what = f"cudaMemset sets bytes, and {written} is no byte: each byte gets {byte % 256}."
        mend = f"For any value but 0, {CUDA_C.set_elements}."
        if not width:
            mend = "The value comes before the size."
        self._reports.at(self._reports.line(), what, mend)
        return Pattern(byte % 256, is_named=True)

    def fill(
        self, address: int, pitch: int, width: int, height: int, handle: int, *value: int
    ) -> None:
        self._submit_fill(
            Side(address, -1, pitch), width, height, self._pattern(width, *value), handle
        )

    def fill_cells(
        self, address: int, pitch: int, width: int, height: int, handle: int, value: int, unit: int
    ) -> None:
        """A graph's node may fill cells of two or four bytes."""
        if unit not in (1, 2, 4):
            raise Refused(Code.INVALID_VALUE, f"elementSize is {unit}, and must be 1, 2 or 4.")
        pattern = Pattern(value % 256**unit, unit)
        self._submit_fill(Side(address, -1, pitch), width, height, pattern, handle)

    def _submit_fill(
        self, side: Side, width: int, height: int, pattern: Pattern, handle: int
    ) -> None:
        rows = partial(self._rows_to_fill, side, width, height, pattern.unit)

        def fill(handle: int) -> None:
            self._device.fill(rows(), pattern, self._streams.stream_if_async(handle))
            if handle < NO_STREAM and self._memory.kind_at(side.address) is not Kind.DEVICE:
                self._streams.wait_for_stream(-handle)

        if width and height:
            self._streams.submit(handle, NodeType.FILL, fill, rows)

    def _rows_to_fill(self, side: Side, width: int, height: int, unit: int) -> LocalOperand:
        address, _, pitch = side
        if not address:
            raise Refused(Code.INVALID_VALUE, "the array is a null pointer.", "Was it allocated?")
        if not (region := self._memory.live(address)):
            raise Refused(Code.INVALID_VALUE, "this is host memory.", "Fill it with memset.")
        if pitch < width:
            what = f"a pitch of {pitch:,} is less than the width, {width:,}."
            raise Refused(Code.INVALID_VALUE, what)
        rows = self.in_region(region, side, width, height, "the array")
        return LocalOperand(region, rows.read().view(f"u{unit}"))
