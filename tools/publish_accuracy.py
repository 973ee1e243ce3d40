"""Estimate the launches of tests/records/times/, and rewrite the figures of docs/estimate.md."""

import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "common"))

import numpy as np
from benchmark_page import markdown

import cudalab
import timed_launches
from cudalab.base.files import COURSE, shipped_kernel
from cudalab.views.style import BLUE, GREY, ORANGE, PALE, Picture
from ptxsim import CARDS, Array, Card

PAGE = COURSE / "docs" / "estimate.md"
TUNED_ON = {
    "kernels of courses": ["courses", "syllabus", "practice", "homework", "advice"],
    "everyday kernels": ["common", "everyday", "assorted"],
    "probes of one part": ["probes", "corners", "weights", "parts"],
    "kernels of machine learning": [
        "tensor",
        "products",
        "attention",
        "layers",
        "mixed",
        "training",
        "networks",
    ],
}
CHECKED = {"H100": ("o", BLUE), "H200": ("^", ORANGE)}
PUBLISHED = {"add": 3282, "add_swapped": 11_046}  # microseconds on an RTX 2070
NUMBERS: dict[str, Callable[[Card], str]] = {
    "multiprocessors; GHz": lambda c: f"{c.multiprocessors}; {c.gigahertz}",
    "warps; blocks that each holds": lambda c: f"{c.most_warps}; {c.most_blocks}",
    "its L1; shared memory, KB": lambda c: f"{c.l1_bytes // 1024}; {c.shared_bytes // 1024}",
    "L2 that a kernel can count on, MB": lambda c: f"{c.l2_bytes / 1e6:.3g}",
    "to L2; from L2, GB/s": lambda c: f"{c.to_l2_rate / 1e9:,.0f}; {c.from_l2_rate / 1e9:,.0f}",
    "DRAM; its peak, GB/s": lambda c: f"{c.dram_rate / 1e9:,.0f}; {c.dram_peak / 1e9:,.0f}",
    "wait for shared; L1; L2; DRAM, cycles": lambda c: (
        f"{c.shared_wait}; {c.l1_wait}; {c.l2_wait}; {c.dram_wait}"
    ),
    "cycles for a wavefront; a `float`; a `double`": lambda c: (
        f"{c.l1_cycles}; {c.float_cycles}; {c.double_cycles}"
    ),
    "a launch, µs; a block's start, ns": lambda c: f"{c.launch * 1e6:g}; {c.block_start * 1e9:g}",
    "an atomic's turn at a line; at a `float`, ns": lambda c: (
        f"{c.atomic * 1e9:g}; {c.float_atomic * 1e9:g}"
    ),
    "the bus, page-locked; not, GB/s": lambda c: (
        f"{c.pinned_rate / 1e9:g}; {c.pageable_rate / 1e9:g}"
    ),
    "a copy's start, µs": lambda c: f"{c.copy_start * 1e6:g}",
}


class Trial(NamedTuple):
    estimated: Array  # microseconds
    measured: Array
    costs: Array  # the seconds that each estimate took


def trial(names: list[str], card: str, compiler: str = "nvrtc") -> Trial:
    os.environ["CUDALAB_COMPILER"] = compiler
    rows = []
    for name in names:
        source, cases = timed_launches.load(name)
        cases = [case for case in cases if card in case["microseconds"]]
        for case in cases[:1]:  # to compile
            timed_launches.estimate(source, case, card)
        for case in cases:
            found, cost = timed_launches.estimate(source, case, card)
            rows.append((1e6 * found.seconds, case["microseconds"][card], cost))
    return Trial(*np.transpose(rows))


def accuracy(trials: dict[str, Trial]) -> str:
    rows = []
    for name, each in trials.items():
        scores = timed_launches.scores(each.estimated, each.measured)
        rows.append([name, str(len(each.costs))])
        rows[-1] += (f"{score:.1%}" for score in scores.values())
    costs = np.concatenate([each.costs for each in trials.values()])
    cost = f"{np.median(costs):.2f} s at the median and {costs.max():.1f} s at most"
    table = markdown([["set", "launches", *scores], *rows])
    return f"{table}\n\nAn estimate took {cost} of one core, compiling aside."


def cards() -> str:
    rows = [[what, *map(number, CARDS.values())] for what, number in NUMBERS.items()]
    return markdown([["", *(card.label for card in CARDS.values())], *rows])


def published() -> str:
    arrays = np.zeros((3, 10**8), np.float32)
    rows = [["10,000 x 10,000, in blocks of 32 x 32", "published, µs", "estimated, µs"]]
    for name, theirs in PUBLISHED.items():
        args = *arrays, 10_000, 10_000
        ours = cudalab.estimate(
            shipped_kernel("add.cu"),
            name,
            *args,
            block=(32, 32, 1),
            grid=(313, 313),
            card="RTX 2070",
        )
        rows.append([f"`{name}`", f"{theirs:,}", f"{1e6 * ours.seconds:,.0f}"])
    return markdown(rows)


def draw(trials: dict[str, Trial]) -> Picture:
    picture = Picture("Estimated against measured, on kernels that the model had not seen", 5)
    axes = picture.subplots()
    times = trials["`unseen`, H100"].measured
    ends = np.array([times.min() / 1.5, times.max() * 1.5])
    axes.fill_between(ends, ends / 1.25, ends * 1.25, color=PALE, label="within 1.25 times")
    axes.plot(ends, ends, color=GREY, linewidth=1)
    for card, (marker, colour) in CHECKED.items():
        each = trials[f"`unseen`, {card}"]
        axes.scatter(
            each.measured, each.estimated, 22, colour, marker=marker, alpha=0.8, label=card
        )
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set(xlabel="measured microseconds", ylabel="estimated microseconds")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter("{x:,.0f}")
    axes.legend(frameon=False)
    return picture


def main() -> None:
    trials = {f"`unseen`, {card}": trial(["unseen"], card) for card in CHECKED}
    trials["`unseen`, H100, under clang"] = trial(["unseen"], "H100", "clang")
    trials["`tensor_unseen`, H100"] = trial(["tensor_unseen"], "H100")
    trials["`tensor_unseen`, H100, under clang"] = trial(["tensor_unseen"], "H100", "clang")
    trials["`groups_unseen`, H100"] = trial(["groups_unseen"], "H100")
    trials |= {f"tuned on: {what}, H100": trial(sets, "H100") for what, sets in TUNED_ON.items()}
    page = PAGE.read_text("utf-8")
    parts = {"accuracy": accuracy(trials), "cards": cards(), "published": published()}
    for name, text in parts.items():
        page = re.sub(rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", text + "\n", page, count=1)
    PAGE.write_text(page, encoding="utf-8")
    draw(trials).savefig(PAGE.with_name("accuracy.png"))


if __name__ == "__main__":
    main()
