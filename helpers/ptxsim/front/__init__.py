"""The simulator under PyCUDA's names. `install()` makes `import pycuda` find this package."""

import importlib
import importlib.abc
import opcode
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import NoReturn

from ..errors import plain

VERSION, VERSION_STATUS, VERSION_TEXT = (2026, 1), "", "2026.1"  # the PyCUDA that we follow
MODULES = ("autoinit", "autoprimaryctx", "compiler", "driver", "gpuarray", "tools")


class NeedsGPU(NotImplementedError, AttributeError):
    """An AttributeError too, so that `hasattr` works on the simulator's objects."""


def _not_simulated(name: str) -> str:
    return f"{name} is not in the simulator. If PyCUDA has it, it needs an NVIDIA GPU."


def lacks(owner: str, name: str) -> NoReturn:
    raise plain(NeedsGPU(_not_simulated(f"{owner}.{name}")))


def module_lacks(owner: str) -> Callable[[str], object]:
    """A module's `__getattr__`. `from m import x` would swallow an AttributeError's message."""

    def getattr_(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        caller = sys._getframe(1)
        if opcode.opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM":
            raise plain(ImportError(_not_simulated(f"{owner}.{name}")))
        lacks(owner, name)

    return getattr_


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "pycuda":
            return None
        if module and module not in MODULES:
            raise plain(ImportError(_not_simulated(name)))
        return ModuleSpec(name, self, is_package=not module)

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "pycuda":
            vars(module).update({k: v for k, v in globals().items() if k.startswith("VERSION")})
        else:
            ours = module.__name__.replace("pycuda", __name__)
            sys.modules[module.__name__] = importlib.import_module(ours)


def install() -> None:
    """In this process only. Anything already imported of the real PyCUDA is forgotten."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        for name in [name for name in sys.modules if name.partition(".")[0] == "pycuda"]:
            del sys.modules[name]
        sys.meta_path.insert(0, _Finder())
