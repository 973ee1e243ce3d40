"""`cudalab.trace`: run a kernel on the simulator and show what its warps touched."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ptxsim.counters import SECTOR, Counters, Site, Tally, phases
from ptxsim.errors import plain
from ptxsim.module import Module
from ptxsim.observer import Access
from ptxsim.ptx import Array
from ptxsim.state import WARP

from . import backend, maps
from .replay import Replayable
from .tables import Table

if TYPE_CHECKING:
    from .pictures.style import Picture

MOST_PANELS = 4
KINDS = ("load", "store", "atomic")
STILL_STRIDED = (
    "The stores on line {line} are still strided, although the kernel uses shared memory. A tile "
    "helps only if threads read back other cells than they wrote."
)


@dataclasses.dataclass
class Request:
    """One warp executing one load or store."""

    site: Site
    size: int
    lanes: Array
    offsets: Array
    phases: Array


def _ratio(count: int, tally: Tally) -> str:
    return f"{count / tally.requests:.1f}" if count else ""


def _used(tally: Tally) -> str:
    return f"{tally.used_bytes / (SECTOR * tally.sectors):.0%}" if tally.sectors else ""


class Trace:
    """The counts of a whole launch, and pictures of any part of it."""

    def __init__(self, run: Replayable) -> None:
        counters = Counters()
        run.run(counters)
        self.totals = counters.totals()
        self._run, self._launch = run, run.launch
        order = sorted(counters.tallies, key=lambda s: (s.line, KINDS.index(s.kind), s.array))
        self._tallies = {site: counters.tallies[site] for site in order}

    def _title(self) -> str:
        return f"{self._launch.kernel.name}: grid {self._launch.grid}, block {self._launch.block}"

    def _notes(self) -> list[str]:
        stores = [
            site
            for site, tally in self._tallies.items()
            if site.kind == "store"
            and tally.sectors > 8 * tally.requests
            and 2 * tally.used_bytes <= SECTOR * tally.sectors
        ]
        if stores and self.totals.shared_load_wavefronts:
            return [STILL_STRIDED.format(line=stores[0].line)]
        return [] if self._tallies else ["No thread touched global or shared memory."]

    def _table(self) -> Table:
        source, rows, last = self._launch.kernel.source.split("\n"), [], 0
        for site, tally in self._tallies.items():
            code = source[site.line - 1].strip()[:70] if last != site.line <= len(source) else ""
            counts = _ratio(tally.sectors, tally), _used(tally), _ratio(tally.wavefronts, tally)
            rows.append(
                [str(site.line), f"{site.kind} {site.array}", f"{tally.requests:,}", *counts, code]
            )
            last = site.line
        headers = [
            "line",
            "access",
            "requests",
            "sectors/request",
            "bytes used",
            "wavefronts/request",
            "source",
        ]
        return Table(self._title(), headers, rows, "rlrrrrc", self._notes())

    def __repr__(self) -> str:
        return repr(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()

    def _flat_block(self, block: int | Sequence[int]) -> int:
        grid = self._launch.grid
        given = (*block, 0, 0)[:3] if isinstance(block, Sequence) else (block, 0, 0)
        if not all(
            isinstance(i, int | np.integer) and -n <= i < n
            for i, n in zip(given, grid, strict=True)
        ):
            raise plain(ValueError(f"block {block} is not in the grid {grid}"))
        x, y, z = (int(i) % n for i, n in zip(given, grid, strict=True))
        return x + grid[0] * (y + grid[1] * z)

    def _sites(self, space: str, array: str | None, line: int | None) -> list[Site]:
        sites = [site for site in self._tallies if site.space == space]
        chosen = [
            site for site in sites if array in (None, site.array) and line in (None, site.line)
        ]
        if not chosen:
            known = ", ".join(f"{site.array} on line {site.line}" for site in sites) or "none"
            raise plain(ValueError(f"no such access to {space} memory; the kernel has: {known}"))
        return chosen[:MOST_PANELS]

    def _plot(
        self, sites: list[Site], block: int | Sequence[int], warp: int, request: int
    ) -> "Picture":
        from .pictures.warps import draw_requests

        flat, warps = self._flat_block(block), self._launch.width // WARP
        if not isinstance(warp, int | np.integer) or not 0 <= warp < warps:
            raise plain(
                ValueError(f"warp {warp} is not in the block, whose warps are 0 to {warps - 1}")
            )
        found: dict[Site, Request | None] = dict.fromkeys(sites)
        counts = {site: itertools.count() for site in sites}

        def keep(access: Access) -> None:
            site, ours = Site.of(access), access.lanes // WARP == warp
            if site in found and ours.any() and next(counts[site]) == request:
                lanes = access.lanes[ours] % WARP
                found[site] = Request(
                    site, access.size, lanes, access.offsets[ours], phases(access)[ours]
                )

        self._run.replay([range(flat, flat + 1)], keep)
        return draw_requests(
            f"{self._launch.kernel.name}: warp {warp} "
            f"of block {maps.block_name(flat, self._launch.grid)}",
            found,
        )

    def plot_warp(
        self,
        array: str | None = None,
        *,
        line: int | None = None,
        block: int | Sequence[int] = 0,
        warp: int = 0,
        request: int = 0,
    ) -> "Picture":
        """One warp's lanes, joined to the sectors of global memory that they touch."""
        return self._plot(self._sites("global", array, line), block, warp, request)

    def plot_banks(
        self,
        array: str | None = None,
        *,
        line: int | None = None,
        block: int | Sequence[int] = 0,
        warp: int = 0,
        request: int = 0,
    ) -> "Picture":
        """What one warp asks of each bank of shared memory, with conflicts stacked."""
        return self._plot(self._sites("shared", array, line), block, warp, request)

    def plot_cells(
        self, *arrays: str, by: str = "block", kind: str | None = None, at: tuple[int, int] = (0, 0)
    ) -> "Picture":
        """Arrays coloured by the block, warp or lane that wrote each cell, or else read it."""
        from .pictures.cells import draw_cells

        if by not in ("block", "warp", "lane") or kind not in (None, "load", "store"):
            raise plain(ValueError("`by` must be block, warp or lane, and `kind` load or store"))
        written = {site.array for site in self._tallies if site.kind != "load"}
        known = list(self._run.arrays)
        names = arrays or [name for name in known if name in written][:1] or known[:1]
        if not names or not set(names) <= set(known):
            raise plain(
                ValueError(f"no such array; the kernel was given: {', '.join(known) or 'none'}")
            )
        kinds = [
            kind or ("store" if self._run.arrays[name][1].name in written else "load")
            for name in names
        ]
        found = [maps.cell_map(self._run, *each, at) for each in zip(names, kinds, strict=True)]
        return draw_cells(self._title(), found, by, self._launch.grid)

    def plot_threads(self) -> "Picture":
        """The grid's threads by block, with those that touched no memory hatched."""
        from .pictures.cells import draw_threads

        grid, block = self._launch.grid, self._launch.block
        return draw_threads(self._title(), maps.thread_map(self._run), grid, grid[2] * block[2] > 1)


def trace(
    source: str,
    kernel_name: str,
    *args: object,
    grid: tuple[int, ...] = (1, 1),
    block: tuple[int, int, int],
    shared: int = 0,
    options: Sequence[str] = (),
    no_extern_c: bool = False,
) -> Trace:
    """Run a kernel on the simulator, under either backend. It writes into the arrays given."""
    backend.show_warnings_plainly()
    kernel = Module(source, options, extern_c=not no_extern_c).kernel(kernel_name)
    return Trace(Replayable(kernel, args, grid, block, shared))


def compare(*traces: Trace, **named: Trace) -> Table:
    """Traces side by side, a column each. A keyword names its column."""
    columns = [(each._launch.kernel.name, each) for each in traces] + list(named.items())
    cells: dict[tuple[str, str], list[str]] = {}
    for at, (_, each) in enumerate(columns):
        sums: dict[str, Tally] = {}
        for site, tally in each._tallies.items():
            sums[f"{site.kind} {site.array}"] = (
                sums.get(f"{site.kind} {site.array}", Tally()) + tally
            )
        for access, tally in sums.items():
            for measure, text in {
                "requests": f"{tally.requests:,}",
                "sectors/request": _ratio(tally.sectors, tally),
                "bytes used": _used(tally),
                "wavefronts/request": _ratio(tally.wavefronts, tally),
            }.items():
                if text:
                    cells.setdefault((access, measure), [""] * len(columns))[at] = text
    rows = [
        [access if measure == "requests" else "", measure, *texts]
        for (access, measure), texts in cells.items()
    ]
    return Table(
        "", ["access", "count", *(name for name, _ in columns)], rows, "ll" + "r" * len(columns)
    )
