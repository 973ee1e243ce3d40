"""Check an array between launches, by what the host put in it and what kernels did to it."""

import re
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from .. import findings
from ..arrays import Array, DType, as_bytes, same_type
from ..cards import WARP
from ..findings import Finding
from ..launch.launch import Launch
from ..machine.memory import POISON, Region
from ..ptx.debuginfo import CType
from ..ptx.operations import Op

SKETCH = 8, 40  # rows and columns
_WIDE = re.compile(r"\b(u?int|float)[24]\b")  # the types that move several halves at once


@dataclass
class Note:
    """What is known of one array on the device."""

    blank: bool = False  # may still hold POISON
    given: int = 0  # how many bytes the host has written
    uploaded: DType | None = None  # what the host put here
    disordered: bool = False  # the host's array is not row-major
    written: bool = False  # by the last kernel that was given it
    should_be_full: bool = False  # that kernel's output, and it did not claim slots with atomics
    threads: tuple[int, int] = (0, 0)  # of that launch, down and across
    written_as: str = ""  # the parameter through which that kernel wrote it
    may_be_halves: bool = False  # that kernel computes in halves, and takes it by a wide pointer
    groups: set[int] = field(default_factory=set)  # how many blocks, and warps, have written it

    def is_halves(self, dtype: DType | None) -> bool:
        return self.may_be_halves and dtype in ("float16", "uint16")


def _wrong_dtype(who: str, declaration: str, given: DType | None, region: Region) -> list[Finding]:
    wanted = region.ctype.dtype
    if given is None or wanted is None or same_type(given, wanted):
        return []
    return [findings.WrongDtype(who, declaration, given, wanted)]


def _wrong_layout(kernel: str, given: DType | None, region: Region) -> list[Finding]:
    ctype = region.ctype
    if given is None or not given.fields or not ctype.members:
        return []
    formats = [given.fields[name][0] for name in given.names or ()]
    offsets = tuple(given.fields[name][1] for name in given.names or ())
    places = tuple(offset for _, offset, _ in ctype.members)
    is_alike = [each.itemsize for each in formats] == [each.bytes for _, _, each in ctype.members]
    if given.itemsize == ctype.size and (offsets == places or not is_alike):
        return []
    layout = {"names": given.names, "formats": formats, "offsets": places, "itemsize": ctype.size}
    wanted = np.dtype(layout if is_alike else f"V{ctype.size}")  # type: ignore[arg-type]
    return [findings.WrongLayout(kernel, _declaration(region), given, wanted)]


def _declaration(region: Region) -> str:
    return f"{region.ctype.text} {region.name}"


def _is_rim(missed: Array) -> bool:
    """Tell whether the written cells fill a box that leaves out the first cell and the last.

    No margin may be wider than the box, or else it is the box that went astray.
    """
    if missed.all() or not (missed.flat[0] and missed.flat[-1]):
        return False
    box = []
    for axis in range(missed.ndim):
        other_axes = tuple(each for each in range(missed.ndim) if each != axis)
        written = np.flatnonzero(~missed.all(axis=other_axes))
        start, stop = written[0], written[-1] + 1
        if max(start, missed.shape[axis] - stop) > stop - start:
            return False
        box.append(slice(start, stop))
    return not missed[tuple(box)].any()


def _missed_cells(host: Array, gaps: Array | None) -> Array:
    """Flag the cells of a download that nothing wrote. `gaps` has such a flag for each byte."""
    if gaps is not None:
        return np.asarray(gaps[: host.nbytes].reshape(-1, host.itemsize).all(axis=1))
    words = as_bytes(host)[: host.nbytes // 4 * 4].view(np.uint32)
    if host.itemsize >= 4:
        return words[:: host.itemsize // 4] == POISON
    missed = (words == POISON).repeat(4 // host.itemsize)  # each word stands for several cells
    return np.pad(missed, (0, host.size - missed.size), "edge")


def _by_struct(name: str, ctype: CType, missed: Array) -> tuple[str, Array]:
    """Turn flags for numbers into flags for the structs that hold them, as C would count.

    If some struct is only partly written, they stay as they are, and the name gets a cast.
    """
    assert ctype.dtype
    each = ctype.size // ctype.dtype.itemsize
    if each == 1 or not ctype.members or missed.size % each:
        return name, missed
    used = max(offset + member.bytes for _, offset, member in ctype.members)  # and then padding
    structs = missed.reshape(-1, each)[:, : used // ctype.dtype.itemsize]
    if (structs == structs[:, :1]).all():
        return name, structs[:, 0]
    while ctype.members:
        ctype = ctype.members[0][2]
    return f"(({ctype.text}*){name})", missed


def _sketch(missed: Array) -> tuple[tuple[float, ...], ...]:
    """Cut a matrix of flags into a few patches, and give the share of each that is flagged."""
    sketch = []
    for band in np.array_split(missed, min(len(missed), SKETCH[0])):
        patches = np.array_split(band, min(band.shape[1], SKETCH[1]), axis=1)
        sketch.append(tuple(float(patch.mean()) for patch in patches))
    return tuple(sketch)


def _never_written(name: str, host: Array, missed: Array, note: Note) -> list[Finding]:
    if not missed.any():
        return []
    before_gap = int(missed.argmax())
    filled = before_gap if missed[before_gap:].all() else 0
    if filled in note.groups:  # one result for each block or warp, and then spare room
        return []
    missed = missed.reshape(host.shape or 1, order="F" if np.isfortran(host) else "C")
    first = tuple(int(at) for at in np.unravel_index(missed.argmax(), missed.shape))
    rows = missed.reshape(-1, missed.shape[-1])
    count = int(np.count_nonzero(missed))
    down, across = note.threads
    is_covered = across >= missed.size or (down >= len(rows) and across >= rows.shape[1])
    signs = _is_rim(missed), is_covered, filled
    return [findings.NeverWritten(name, count, missed.size, first, _sketch(rows), *signs)]


class Contents:
    def __init__(self) -> None:
        self._notes: WeakKeyDictionary[Region, Note] = WeakKeyDictionary()
        # For arrays that are used in pieces smaller than a word: which bytes were never written.
        self.gaps: WeakKeyDictionary[Region, Array] = WeakKeyDictionary()
        self.takes_constants = False  # `constants=` is how its variables get their values

    def __getitem__(self, region: Region) -> Note:
        return self._notes.get(region) or self._notes.setdefault(region, Note())

    def blank(self) -> set[Region]:
        return {region for region, note in self._notes.items() if note.blank}

    def describe(self, region: Region, dtype: DType, disordered: bool) -> None:
        """The host takes this region for an array of that type and order."""
        note = self[region]
        note.uploaded = dtype
        note.disordered = disordered

    def overwritten(self, region: Region, size: int, like: Region | None = None) -> None:
        """If all of a region was replaced, it holds what `like` held, or else plain bytes."""
        source = self[like] if like else Note()
        self.gaps.pop(region, None)
        if size == region.size:
            self._notes[region] = Note(uploaded=source.uploaded, disordered=source.disordered)
        self[region].given += size
        self[region].blank |= source.blank

    def uploaded(self, region: Region, offset: int, host: Array) -> list[Finding]:
        if not offset:
            self.describe(region, host.dtype, np.isfortran(host))
        elif self[region].uploaded != host.dtype:  # several types share this allocation
            self[region].uploaded = None
        if region.ctype.pointer or host.dtype == np.uint8:
            return []
        return _wrong_dtype("The source", _declaration(region), host.dtype, region)  # a variable

    def before(self, launch: Launch) -> list[Finding]:
        """Find what is doubtful about a launch's arguments."""
        found: list[Finding] = [*launch.doubts]
        name = launch.kernel.name
        for region in launch.arrays:
            note = self[region]
            note.may_be_halves = bool(_WIDE.search(region.ctype.text)) and launch.kernel.has_halves
            if not note.is_halves(note.uploaded):
                found += _wrong_dtype(name, _declaration(region), note.uploaded, region)
            found += _wrong_layout(name, note.uploaded, region)
            if note.disordered:
                found.append(findings.NotRowMajor(name, _declaration(region)))
        return found

    def after(self, launch: Launch, written: set[Region], given_junk: set[Region]) -> None:
        """Note which arrays a launch wrote, and into which it copied poison."""
        claims_slots = launch.kernel.has(Op.ATOMIC)  # so it may well leave some unclaimed
        geometry = launch.geometry
        across, down = (geometry.grid[axis] * geometry.block[axis] for axis in (0, 1))
        for region, passed in launch.arrays.items():
            note = self[region]
            writers = [each.name for each in passed.parameters if not each.read_only]
            note.threads = down, across
            note.written = False
            note.should_be_full = bool(writers) and not claims_slots
            note.written_as = writers[0] if writers else region.name
        for region in written:
            self[region].written = True
            if geometry.threads > 1:
                self[region].groups |= {geometry.blocks, geometry.blocks * geometry.width // WARP}
        filled = [
            each for each in written if each in self.gaps and not self.gaps[each][: each.size].any()
        ]
        for region in (*given_junk, *filled):
            self.gaps.pop(region, None)
            self[region].blank = False

    def downloaded(self, region: Region, host: Array, has_structs: bool = False) -> list[Finding]:
        """Check that the host's array is of the kernel's type, and that the kernel filled it.

        If the host `has_structs`, it counts in the kernel's elements, and not in their numbers.
        """
        note = self[region]
        wanted = None if note.is_halves(host.dtype) else region.ctype.dtype
        unchecked = note.written and note.uploaded is None and host.dtype != np.uint8
        if unchecked and wanted is not None and not same_type(host.dtype, wanted):
            return [findings.WrongResultDtype(_declaration(region), host.dtype, wanted)]
        found: list[Finding] = []
        if note.written and np.isfortran(host) and not note.disordered:
            found.append(findings.ResultInFortranOrder(region.name))
        if note.blank and note.should_be_full and host.dtype.kind != "V" and host.nbytes >= 4:
            gaps = self.gaps.get(region) if host.nbytes == region.size else None
            name, missed = note.written_as, _missed_cells(host, gaps)
            if has_structs:
                name, missed = _by_struct(name, region.ctype, missed)
                host = host[: missed.size]
            found += _never_written(name, host, missed, note)
        return found
