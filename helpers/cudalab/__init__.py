"""What the lessons import. docs/reference.md describes each name."""

from ptxsim.errors import SimulatorWarning

from .backend import setup
from .exercises.marking import check
from .explorer import explore
from .files import read_kernel
from .isolated import on_gpu, profile
from .listing import show_kernel
from .pictures.diagrams import draw_corners, draw_layout
from .printing import print_mat
from .sizes import check_sizes
from .timing import gpu_time, race, study
from .tracing import compare, trace

__all__ = [
    "SimulatorWarning",
    "check",
    "check_sizes",
    "compare",
    "draw_corners",
    "draw_layout",
    "explore",
    "gpu_time",
    "on_gpu",
    "print_mat",
    "profile",
    "race",
    "read_kernel",
    "setup",
    "show_kernel",
    "study",
    "trace",
]
