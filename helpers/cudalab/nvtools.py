"""Run launches on a real GPU in a child process, alone or under one of NVIDIA's tools."""

import contextlib
import csv
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

SECONDS = 120
# The six counters that a trace reproduces, by their names in `Totals`.
COUNTERS = {
    "global_load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "global_store_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_load_wavefronts": "smsp__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "shared_store_wavefronts": "smsp__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
}
# What only hardware knows.
TRAFFIC = {
    "l2_read_sectors": "lts__t_sectors_srcunit_tex_op_read.sum",
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum",
    "dram_percent_of_peak": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "nanoseconds": "gpu__time_duration.sum",
}


class Unavailable(RuntimeError):
    """A tool cannot be used here; the message says why."""


@dataclass(frozen=True)
class Job:
    source: str
    name: str
    args: Sequence[Any]  # NumPy arrays and scalars
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared: int = 0
    options: Sequence[str] = ()


def _find(tool: str) -> str:
    if path := shutil.which(tool):
        return path
    raise Unavailable(f"{tool} is not on PATH; it comes with the CUDA toolkit")


def run(
    jobs: Sequence[Job], tool: Sequence[str] = (), seconds: int = SECONDS
) -> tuple[list[dict[str, Any]], str]:
    """Each launch's outcome, up to the first error, and all that was printed."""
    with tempfile.TemporaryDirectory() as folder:
        jobs_file, results_file = Path(folder, "jobs"), Path(folder, "results")
        jobs_file.write_bytes(pickle.dumps(list(jobs)))
        command = [*tool, sys.executable, "-m", "cudalab.child", str(jobs_file), str(results_file)]
        paths = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        with psutil.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        ) as child:
            try:
                printed = child.communicate(timeout=seconds)[0].decode(errors="replace")
            except subprocess.TimeoutExpired:
                return [{"error": f"still running after {seconds} seconds, so it was stopped"}], ""
            finally:
                with contextlib.suppress(psutil.NoSuchProcess):
                    for process in (*child.children(recursive=True), child):
                        process.kill()
        if not results_file.exists():
            return [{"error": f"the process died: {printed.strip()[-300:]}"}], printed
        return json.loads(results_file.read_bytes()), printed


def sanitize(
    jobs: Sequence[Job], check: str, seconds: int = SECONDS
) -> tuple[list[dict[str, Any]], list[str]]:
    """The outcomes, and compute-sanitizer's lines."""
    tool = [
        _find("compute-sanitizer"),
        "--tool",
        check,
        "--show-backtrace",
        "no",
        "--print-limit",
        "1",
    ]
    results, printed = run(jobs, tool, seconds)
    lines = [
        line.removeprefix("=========")[1:]
        for line in printed.splitlines()
        if line.startswith("=========")
    ]
    if not any("SUMMARY" in line for line in lines) or "Device not supported" in printed:
        raise Unavailable(
            f"compute-sanitizer did not run: {' '.join(printed.split())[:200] or results}"
        )
    return results, [line for line in lines[1:] if line.strip()]


def count(
    jobs: Sequence[Job], metrics: dict[str, str], seconds: int = SECONDS
) -> list[dict[str, Any]]:
    """For each launch, its outcome and Nsight Compute's value of each metric."""
    tool = [
        _find("ncu"),
        "--clock-control",
        "none",
        "--csv",
        "--page",
        "raw",
        "--print-units",
        "base",
    ]
    results, printed = run(jobs, [*tool, "--metrics", ",".join(metrics.values())], seconds)
    if "ERR_NVGPUCTRPERM" in printed:
        raise Unavailable(
            "this user may not read the GPU's counters (ERR_NVGPUCTRPERM); "
            "an administrator can allow it"
        )
    rows = list(csv.DictReader(line for line in printed.splitlines() if line.startswith('"')))[1:]
    if "error" in results[-1] or len(rows) != len(jobs):
        said = [line for line in printed.splitlines() if "ERROR" in line] or [
            results[-1].get("error", printed[-200:])
        ]
        raise Unavailable(f"Nsight Compute gave no counts: {said[0]}")
    try:
        return [
            result | {name: float(row[metric].replace(",", "")) for name, metric in metrics.items()}
            for result, row in zip(results, rows, strict=True)
        ]
    except (KeyError, ValueError) as error:
        raise Unavailable(f"Nsight Compute lacks a metric on this card: {error}") from None
