"""Progress, which appears once work has gone on for a while.

Whether it appears depends on the clock, so it must never become part of a result. In a notebook and
on a terminal it is one line, which is rewritten and then erased. A log or a pipe cannot be
rewritten, and gets a few plain lines.
"""

import os
import shutil
import sys
from time import monotonic
from typing import Any

from tqdm import tqdm

QUIET_SECONDS = 3.0
REDRAW_SECONDS = 0.1
PACING_SECONDS = 2.0  # until the work has moved for so long, the time left is shown as ?
LOG_SLOWING = 4  # each line of a log waits until the work has run this many times as long
FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left. Interrupt to stop."
IN_A_CELL = "_CUDALAB_IN_A_CELL"  # set for the process that runs a %%cuda cell
STATUS_MARK = "\x1ecudalab status\x1e"  # that process puts this before a line of progress


def notebook() -> Any:
    """IPython's shell, if this process is a notebook's; else None."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    return shell if hasattr(shell, "kernel") else None


def _is_log() -> bool:
    return not (notebook() or IN_A_CELL in os.environ or sys.stderr.isatty())


class StatusLine:
    """Each text takes the place of the last, and an empty one erases it."""

    def __init__(self) -> None:
        self._text = ""
        self._output: Any = None

    def show(self, text: str) -> None:
        if text == self._text:
            return
        if notebook():
            self._display(text)
        elif IN_A_CELL in os.environ:
            print(STATUS_MARK + text, file=sys.stderr, flush=True)
        elif sys.stderr.isatty():
            print(f"\r{' ' * len(self._text)}\r{text}", end="", file=sys.stderr, flush=True)
        elif text:
            print(text, file=sys.stderr, flush=True)
        self._text = text

    def _display(self, text: str) -> None:
        """As an output of its own, since printed text could not be taken back."""
        from IPython.display import display

        if self._output is None:
            self._output = display({}, raw=True, display_id=True)
        self._output.update({"text/plain": text} if text else {}, raw=True)

    def close(self) -> None:
        self.show("")


class Bar:
    """Its pace counts from its first move, as a launch may take long to prepare."""

    def __init__(self, label: str, total: int) -> None:
        self._label = label
        self._total = total
        self._began = monotonic()
        self._due = QUIET_SECONDS
        self._line = StatusLine()
        self._first: tuple[float, float] | None = None  # seconds, and how much was done by then

    def move_to(self, done: float) -> None:
        seconds = monotonic() - self._began
        if not self._first or done < self._first[1]:  # the work may start over
            self._first = seconds, done
        span, gain = seconds - self._first[0], done - self._first[1]
        if seconds <= self._due:
            return
        self._due = seconds * LOG_SLOWING if _is_log() else seconds + REDRAW_SECONDS
        text = tqdm.format_meter(
            min(done, self._total),
            self._total,
            seconds,
            rate=gain / span if span >= PACING_SECONDS else 0,
            ncols=_columns(),
            prefix=self._label,
            ascii=not notebook(),
            bar_format=FORMAT,
        )
        self._line.show(text)

    def close(self) -> None:
        self._line.close()


def _columns() -> int | None:
    """How long a line may be. On a terminal, one that wrapped could not be erased."""
    if notebook() or not sys.stderr.isatty():
        return None
    return shutil.get_terminal_size().columns - 1
