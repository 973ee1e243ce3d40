"""The whole benchmark, and its table."""

import datetime
import math
import platform
import random
import sys
from collections.abc import Iterator, Mapping

import numpy as np

from ..base import backend
from ..base.sizes import fit
from ..base.tables import Table
from ..hardware.record import Record
from ..problems.catalogue import OWN
from ..views.results import STUDIES
from . import lessons, peers
from .workload import Launcher, Workload, at_full_size

SHAPES = {
    "add": [(10_000, 10_000)],
    "transpose": [
        (10_000, 10_000),
        (16_384, 16_384),
        (10_001, 9_999),
        (7_777, 12_345),
        (1_000_003, 33),
        (33, 1_000_003),
        (2_000_003, 9),
    ],
}
SERIAL_SHAPE = 64, 64  # one thread would take minutes over the others
PART_TWO = {
    "sum": (10**8,),
    "histogram": (10**8,),
    "histogram_equal": (10**8,),
    "blur": (10_000, 10_000),
    "matmul": (4096, 4096, 4096),
    "scan": (10**8,),
}
SWEPT_SHAPES = 40
SWEPT_BYTES = 64e6, 2e9  # of the matrix
SQUARES = 512, 723, 1024, 1447, 2048, 2897, 4096
# Where blocks that go down whole columns, or a tile with idle cells, fall short of the copy.
AWKWARD = [
    (465_117, 129), (233_465, 257), (100_003, 5_003), (60_003, 1_000), (30_000_001, 2),
    (472_445, 127), (127, 472_445),
]  # fmt: skip


def random_shapes(itemsize: int) -> Iterator[tuple[int, int]]:
    """The size, and then the shorter side, are uniform in their logarithms."""
    rng = random.Random(itemsize)
    for _ in range(SWEPT_SHAPES):
        elements = math.exp(rng.uniform(*map(math.log, SWEPT_BYTES))) / itemsize
        short = round(math.exp(rng.uniform(math.log(2), math.log(elements) / 2)))
        long = math.ceil(elements / short)
        yield (short, long) if rng.random() < 0.5 else (long, short)


def _software() -> dict[str, str]:
    import pycuda

    cuda = backend.pycuda("driver")
    driver = cuda.get_driver_version()
    nvcc = backend.pycuda("compiler").get_nvcc_version("nvcc")
    return {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "pycuda": pycuda.VERSION_TEXT,
        "driver": f"CUDA {driver // 1000}.{driver % 1000 // 10}",
        "nvcc": nvcc.partition("release ")[2].partition("\n")[0],
    }


def races() -> Iterator[tuple[Workload, Mapping[str, Launcher]]]:
    for op, shapes in SHAPES.items():
        for dtype in "float32", "float64":
            for shape in shapes:
                yield at_full_size(OWN[op], shape, dtype), lessons.entrants(op, dtype)
    serial = {"transpose_serial": lessons.serial()}
    yield at_full_size(OWN["transpose"], SERIAL_SHAPE, "float32"), serial
    for name, sizes in PART_TWO.items():
        yield at_full_size(OWN[name], sizes, "float32"), lessons.entrants(OWN[name].name, "float32")
    for dtype in "float32", "float64":
        squares = [(side, side) for side in SQUARES]
        for shape in (*squares, *AWKWARD, *random_shapes(np.dtype(dtype).itemsize)):
            yield at_full_size(OWN["transpose"], shape, dtype), {"tuned": lessons.tuned_transpose}


def run() -> Record:
    record = Record(str(backend.current().gpu), datetime.date.today().isoformat(), _software())
    for workload, entrants in races():
        print(workload.problem.name, workload.work.size, workload.dtype, "...", file=sys.stderr)
        record.rows.append(workload.time_copy())
        record.rows += [workload.time(name, launcher) for name, launcher in entrants.items()]
        found = peers.time_all(workload) if workload.sizes != SERIAL_SHAPE else peers.Results()
        record.rows += found.rows
        record.software |= found.versions
        record.skipped += [line for line in found.skipped if line not in record.skipped]
        del workload  # before the next one is allocated
    nrow, ncol = fit(SHAPES["add"][0], 12, backend.pycuda("driver").mem_get_info()[0])
    for name, (unit, _) in STUDIES.items():
        values = {str(k): round(v, 2) for k, v in lessons.experiment(name)(nrow, ncol).items()}
        record.studies[name] = {"nrow": nrow, "ncol": ncol, "unit": unit, "values": values}
    return record


def table(record: Record, title: str) -> Table:
    copies = {row.work: row.gbps for row in record.rows if row.name == "copy"}
    rows = [
        [
            *(row.op, row.work.size, row.dtype, row.name),
            *(f"{1e6 * row.seconds:,.1f}", f"{row.spread:.1%}", f"{row.gbps:,.1f}"),
            f"{row.gbps / copies[row.work]:.1%}",
        ]
        for row in record.rows
    ]
    headers = ["op", "shape", "dtype", "name", "microseconds", "spread", "GB/s", "of a copy"]
    software = ", ".join(f"{name} {version}" for name, version in record.software.items())
    return Table(title, headers, rows, "llllrrrr", [software, *record.skipped])
