"""PyCUDA's exception classes, and how a diagnosis reaches the learner."""

import sys
import traceback
import warnings
from pathlib import Path
from types import FrameType
from typing import TypeVar

E = TypeVar("E", bound=BaseException)
_OURS = tuple(str(Path(__file__).parents[1] / name) for name in ("ptxsim", "cudalab"))


class Error(Exception):
    """As in PyCUDA, no subclass derives from the builtin of the same name."""


class LogicError(Error): ...


class LaunchError(Error): ...


class MemoryError(Error): ...


class RuntimeError(Error): ...


class CompileError(Error): ...


class SimulatorWarning(UserWarning):
    """Something that a GPU lets through in silence, and that is probably a mistake."""


def plain(error: E) -> E:
    """Mark an error as the learner's to mend, so that it shows without our own frames."""
    vars(error).update(_render_traceback_=lambda: report(error))  # IPython's hook
    return error


def is_plain(error: BaseException) -> bool:
    return "_render_traceback_" in vars(error)


def report(error: BaseException) -> list[str]:
    """The learner's last line of Python, then the message."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith(_OURS)]
    where = [f"Python line {frame.lineno}: {frame.line}" for frame in theirs[-1:]]
    return [*where, f"{type(error).__name__}: {error}"]


def warn(message: str) -> None:
    """Warn from the learner's line, every time: a rerun cell must not look mended."""
    frame: FrameType = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(_OURS):
        frame = frame.f_back
    warning = SimulatorWarning(message)
    warnings.warn_explicit(warning, SimulatorWarning, frame.f_code.co_filename, frame.f_lineno)


def quote(source: str, *lines: int) -> str:
    """Numbered lines of the learner's CUDA C, each after a newline."""
    text = source.split("\n")
    shown = [line for line in sorted(set(lines)) if 0 < line <= len(text)]
    return "".join(f"\n{line:5} | {text[line - 1].strip()[:160]}" for line in shown)
