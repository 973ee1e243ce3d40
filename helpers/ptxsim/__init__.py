"""A CPU simulator for CUDA C. This file is its one door; docs/code.md has the map.

Lessons reach it through `cudalab` and the `pycuda` names. Nothing here is a public interface.
"""

from .arrays import Array, DType, as_bytes, same_type
from .cards import BANK_BYTES, BANKS, CARDS, MAX_GRID, SECTOR, WARP, Card, peak_flops_of
from .compile.build import build
from .compile.choosing import choose, needs_choosing
from .compile.compilers import PACKAGES, installed
from .compile.doubts import doubts_about
from .compile.headers import own_headers
from .compile.text import MAX_SOURCE_BYTES, FileText, code_only, swallowed_lines
from .debugger.cells import cell_at, cells_in, in_runs
from .debugger.nans import Found, NanSearch
from .debugger.sources import Tape
from .debugger.steps import History, Step, record
from .debugger.unread import Unread, unread_in_shared
from .device.operands import Use
from .errors import Error, SimulatorWarning, for_learner, learners_report, mark_if_ours, warn
from .findings import Dim3, EndlessLoop, Finding, OutOfBounds, StaleText
from .launch.arguments import Pointer, launch_from_python, require_contiguous
from .launch.global_memory import GlobalMemory, free_bytes
from .launch.launch import Launch
from .launch.module import Form, Kernel, Module, Parameter
from .machine.access import Access
from .machine.batch import Batch
from .machine.events import Observer
from .machine.instructions.halves import bfloat16_bits
from .machine.memory import POISON, Region
from .machine.threads import Geometry, xyz
from .model.counting import Work, work_of
from .model.extent import Extent, Extents, extents_of
from .model.forecast import Forecast, forecast, streaming_seconds
from .model.jobs import Job
from .model.usage import Accesses
from .observers.checks import Printer, run_checked
from .observers.contents import Contents
from .observers.counters import Counters, Site, Tally, Totals
from .observers.progress import Progress
from .observers.requests import phases
from .observers.ungiven import ungiven_reads
from .observers.watchdog import DEFAULT_BUDGET, Watchdog
from .ptx.operations import Op
from .ptx.syntax import Address, Routine
from .pycuda.finder import install
from .pycuda.pacing import DryRun
from .pycuda.session import dry_run, end_work, listening, region_at, rehearsal, time_of
from .runtime.running import run_program
from .toolchain.command import read_command
from .toolchain.driver import Driver
from .toolchain.edits import launches_from_device
from .toolchain.kit import SAMPLE_HEADERS, Kit
from .toolchain.tools import requirements as toolchain_requirements
from .toolchain.tools import versions as toolchain_versions
from .wording import describe, plural, quote, with_article

__all__ = [
    "Access", "Accesses", "Address", "Array", "BANKS", "BANK_BYTES", "Batch",
    "CARDS", "Card", "Contents", "Counters", "DEFAULT_BUDGET", "DType", "Dim3", "Driver", "DryRun",
    "EndlessLoop", "Error", "Extent", "Extents", "FileText", "Finding", "Forecast", "Form", "Found",
    "Geometry", "GlobalMemory", "History", "Job", "Kernel", "Kit", "Launch", "MAX_GRID",
    "MAX_SOURCE_BYTES", "Module", "NanSearch", "Observer", "Op", "OutOfBounds", "PACKAGES",
    "POISON", "Parameter", "Pointer", "Printer", "Progress", "Region", "Routine", "SAMPLE_HEADERS",
    "SECTOR", "SimulatorWarning", "Site", "StaleText", "Step", "Tally", "Tape", "Totals", "Unread",
    "Use", "WARP", "Watchdog", "Work", "as_bytes", "bfloat16_bits", "build", "cell_at", "cells_in",
    "choose", "code_only", "describe", "doubts_about", "dry_run", "end_work", "extents_of",
    "for_learner", "forecast", "free_bytes", "in_runs", "install", "installed",
    "launch_from_python", "launches_from_device", "learners_report", "listening", "mark_if_ours",
    "needs_choosing", "own_headers", "peak_flops_of", "phases", "plural", "quote", "read_command",
    "record", "region_at", "rehearsal", "require_contiguous", "run_checked", "run_program",
    "same_type", "streaming_seconds", "swallowed_lines", "time_of", "toolchain_requirements",
    "toolchain_versions", "ungiven_reads", "unread_in_shared", "warn", "with_article", "work_of",
    "xyz",
]  # fmt: skip
