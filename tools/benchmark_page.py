"""The benchmark page's tables, made from a record."""

import re
import statistics
from typing import NamedTuple

import numpy as np

from cudalab.base.files import COURSE
from cudalab.base.tables import figure
from cudalab.bench import lessons, run
from cudalab.hardware import record
from cudalab.hardware.record import LIBRARIES, Row
from cudalab.problems.catalogue import OWN

PAGE = COURSE / "docs" / "benchmark.md"
SLOWEST = 5  # transposes, in the table of what is left


def markdown(rows: list[list[str]]) -> str:
    rule = [":--"] + ["--:"] * (len(rows[0]) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def write_section(name: str, text: str) -> None:
    """Between the page's comments `<!-- name -->` and `<!-- end -->`."""
    marks = rf"(?s)(<!-- {name} -->).*?(<!-- end -->)"
    page = re.sub(marks, lambda m: f"{m[1]}\n{text}\n{m[2]}", PAGE.read_text("utf-8"))
    PAGE.write_text(page, encoding="utf-8")


class Standing(NamedTuple):
    """A problem's last kernel, and the others' times by name."""

    row: Row
    others: dict[str, Row]

    @property
    def name(self) -> str:
        return f"{self.row.op} {self.row.work.size} `{self.row.dtype}`"

    @property
    def is_swept(self) -> bool:
        shape = self.row.nrow, self.row.ncol
        return self.row.op == "transpose" and shape not in run.SHAPES["transpose"]

    @property
    def is_large_transpose(self) -> bool:
        size = self.row.nrow * self.row.ncol * np.dtype(self.row.dtype).itemsize
        return self.row.op == "transpose" and size >= run.SWEPT_BYTES[0]

    def against(self, *names: str) -> float:
        """Its speed over that of the best of them, or 0. A copy says nothing of a product."""
        if names == ("copy",) and self.row.op == "matmul":
            return 0
        best = max((self.others[name].gbps for name in names if name in self.others), default=0)
        return best and self.row.gbps / best

    def cells(self) -> list[str]:
        shares = self.against("copy"), self.against(*LIBRARIES), self.against("cublas")
        texts = (f"{share:.1%}" if share else "" for share in shares)
        return [self.name, figure(1e6 * self.row.seconds), *texts, f"{self.row.spread:.1%}"]


def standings(shipped: record.Record) -> list[Standing]:
    return [
        Standing(row, {other.name: other for other in shipped.rows if other.work == row.work})
        for row in shipped.rows
        if row.name == "tuned"
    ]


def summary(chosen: list[Standing]) -> str:
    head = ["`tuned`", "µs", "of a copy", "of the best library", "of cuBLAS", "spread"]
    return markdown([head, *(each.cells() for each in chosen)])


def sweep(swept: list[Standing]) -> str:
    rows = [["`cudalab.transpose`", "shapes", "against", "median", "worst", "the worst shape"]]
    for dtype in "float32", "float64":
        by_shape = {(s.row.nrow, s.row.ncol): s for s in swept if s.row.dtype == dtype}
        for label, shapes, other in [
            ("random", list(run.random_shapes(np.dtype(dtype).itemsize)), "copy"),
            ("awkward", run.AWKWARD, "copy"),
            ("all, with the squares", list(by_shape), "cublas"),
        ]:
            shares = [
                (s.against(other), s.row.work.size) for k, s in by_shape.items() if k in shapes
            ]
            if shares := [each for each in shares if each[0]]:
                median, (worst, size) = statistics.median(x for x, _ in shares), min(shares)
                figures = f"{median:.1%}", f"{worst:.1%}"
                rows.append([f"`{dtype}`, {label}", str(len(shares)), other, *figures, size])
    return markdown(rows)


def entrants(chosen: list[Standing]) -> str:
    op = chosen[0].row.op
    operations = OWN[op].operations

    def rate(row: Row) -> float:
        return operations(*run.PART_TWO[op]) / row.seconds / 1e12 if operations else row.gbps

    head = f"{op}, {'TFLOP/s' if operations else 'GB/s'}"
    rows = [[head, *(each.name.partition(" ")[2] for each in chosen)]]
    names = dict.fromkeys(name for each in chosen for name in each.others)
    last = ["tuned", *LIBRARIES, "copy"]
    for name in sorted(names, key=lambda name: last.index(name) if name in last else -1):
        if not (operations and name == "copy"):
            cells = (
                figure(rate(each.others[name])) if name in each.others else "" for each in chosen
            )
            rows.append([f"`{name}`", *cells])
    return markdown(rows)


def tables(shipped: record.Record) -> dict[str, str]:
    """The page's sections, by name."""
    every = standings(shipped)
    fixed = [each for each in every if not each.is_swept]
    groups: dict[tuple[str, str], list[Standing]] = {}
    for each in fixed:
        groups.setdefault((each.row.op, each.row.dtype * (each.row.op != "add")), []).append(each)
    software = ", ".join(f"{name} {version}" for name, version in shipped.software.items())
    source = f"Measured on {shipped.card}, {shipped.date}; {software}."
    part_two = [each for each in fixed if each.row.op in lessons.PART_TWO]
    large = [each for each in every if each.is_large_transpose]
    left = [s for s in part_two if s.against("copy") < 0.95 or 0 < s.against(*LIBRARIES) < 1]
    left += sorted(large, key=lambda each: each.against("copy"))[:SLOWEST]
    return {
        "record": "\n\n".join([source, summary(fixed), sweep([s for s in every if s.is_swept])]),
        "left": summary(left),
        "entrants": "\n\n".join(map(entrants, groups.values())),
    }
