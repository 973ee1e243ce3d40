"""`cudalab.on_gpu` and `cudalab.profile`: ask real hardware, or show what it once answered."""

import dataclasses
import datetime
import hashlib
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ptxsim.counters import SECTOR
from ptxsim.errors import plain
from ptxsim.source import code_only

from . import backend, nvtools
from .nvtools import COUNTERS, TRAFFIC, Job, Unavailable
from .record import DATA
from .tables import Table
from .tracing import trace

if TYPE_CHECKING:
    from .pictures.style import Picture

RECORD = DATA / "tools.json"
KEEP = "_CUDALAB_KEEP_ANSWERS"  # tools/record_lessons.py names a folder here
SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")


def _job(source: str, name: str, args: Sequence[Any], *launch: Any) -> Job:
    for at, value in enumerate(args):
        if not isinstance(value, np.ndarray | np.generic):
            given = f"argument #{at} is a {type(value).__name__}"
            raise plain(
                TypeError(f"pass NumPy arrays and NumPy scalars, such as np.int32(n); {given}")
            )
    return Job(source, name, args, *launch)


def _describe(job: Job) -> str:
    args = ", ".join(f"{a.dtype}{list(a.shape)}" if a.ndim else str(a) for a in job.args)
    return " ".join([f"{job.name}({args}), grid {job.grid}, block {job.block}", *job.options])


def _ask(tool: str, job: Job, live: Callable[[], Any]) -> tuple[Any, str, list[str]]:
    """The answer (None if there is none), where it comes from, and notes for the reader."""
    code = hashlib.sha256("".join(code_only(job.source).split()).encode()).hexdigest()[:16]
    question = {"tool": tool, "kernel": job.name, "launch": _describe(job), "code": code}
    try:
        if not (card := backend.current().gpu):
            raise Unavailable(
                f"the simulator stands in for a GPU, because {backend.current().reason}"
            )
        answer = live()
    except Unavailable as why:
        notes = [f"Not run here: {why}."]
    else:
        if folder := os.environ.get(KEEP):
            kept = question | {
                "card": card,
                "date": datetime.date.today().isoformat(),
                "answer": answer,
            }
            path = Path(folder, f"{len(os.listdir(folder)):03}.json")
            path.write_text(json.dumps(kept), encoding="utf-8")
        return answer, f"Measured on {card}: {question['launch']}", []
    runs = [
        r
        for r in json.loads(RECORD.read_bytes())["runs"]
        if (r["tool"], r["kernel"]) == (tool, job.name)
    ]
    if not runs:
        return None, f"There is no record of {job.name}", notes
    run = max(runs, key=lambda run: run["launch"] == question["launch"])
    if not question.items() <= run.items():
        notes.append(
            "Your kernel or its sizes differ from those of the record, so the two will not agree."
        )
    return (
        run["answer"],
        f"Recorded on {run['card']} ({run['date']}), not run here: {run['launch']}",
        notes,
    )


def on_gpu(
    source: str,
    kernel_name: str,
    *args: Any,
    grid: tuple[int, ...] = (1, 1),
    block: tuple[int, int, int],
    shared: int = 0,
    options: Sequence[str] = (),
    sanitizer: str | None = None,
) -> None:
    """Print what a real GPU says of a launch, run in a child process on copies of the arrays."""
    if sanitizer not in (None, *SANITIZERS):
        raise plain(ValueError(f"sanitizer must be one of: {', '.join(SANITIZERS)}"))
    job = _job(source, kernel_name, args, grid, block, shared, options)

    def live() -> list[str]:
        if sanitizer:
            # PyCUDA compiles a temporary kernel.cu, with one line added at the top.
            lines = nvtools.sanitize([job], sanitizer)[1]
            return [
                re.sub(r"in \S*kernel\.cu:(\d+)", lambda m: f"on line {int(m[1]) - 1}", x)
                for x in lines
            ]
        return [
            nvtools.run([job])[0][0].get("error", "No error: the launch and the copies succeeded.")
        ]

    answer, title, notes = _ask(sanitizer or "launch", job, live)
    print(title, *(f"    {line}" for line in answer or ()), *notes, sep="\n")


class Profile(Table):
    """Nsight Compute's counters beside the traced ones."""

    def __init__(
        self,
        title: str,
        traced: dict[str, int],
        useful: int,
        measured: dict[str, float],
        notes: list[str],
    ) -> None:
        self._useful, self._measured = useful, measured
        rows = [
            [name.replace("_", " "), f"{traced[name]:,}" if name in traced else ""]
            + [f"{measured[name]:,.0f}" if measured else "", metric]
            for name, metric in (COUNTERS | TRAFFIC).items()
        ]
        super().__init__(
            title, ["", "your trace", "hardware", "Nsight Compute's metric"], rows, "lrrc", notes
        )

    def plot(self) -> "Picture":
        """The bytes that the loads asked for, against the bytes moved at each level."""
        from .pictures.charts import draw_study

        if not (m := self._measured):
            raise plain(ValueError(f"there is nothing to draw. {' '.join(self._notes)}"))
        moved = {
            "used by the threads (your trace)": self._useful,
            "in the sectors requested": SECTOR * m["global_load_sectors"],
            "read from the L2 cache": SECTOR * m["l2_read_sectors"],
            "read from DRAM": m["dram_read_bytes"],
        }
        title = self._title.replace(": ", "\n").partition(", grid")[0]
        return draw_study(title, {label: n / 1000 for label, n in moved.items()}, "", "kB loaded")


def profile(
    source: str,
    kernel_name: str,
    *args: Any,
    grid: tuple[int, ...] = (1, 1),
    block: tuple[int, int, int],
    shared: int = 0,
    options: Sequence[str] = (),
) -> Profile:
    """Trace a launch, then count it with Nsight Compute, both on copies of the arrays."""
    job = _job(source, kernel_name, args, grid, block, shared, options)
    copies = [each.copy("K") for each in args]
    traced = trace(
        source, kernel_name, *copies, grid=grid, block=block, shared=shared, options=options
    )
    useful = sum(tally.used_bytes for site, tally in traced._tallies.items() if site.kind == "load")

    def live() -> dict[str, float]:
        (counted,) = nvtools.count([job], COUNTERS | TRAFFIC)
        return {name: counted[name] for name in COUNTERS | TRAFFIC}

    answer, title, notes = _ask("ncu", job, live)
    return Profile(title, dataclasses.asdict(traced.totals), useful, answer or {}, notes)
