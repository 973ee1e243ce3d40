"""`pycuda.compiler`."""

from collections.abc import Sequence

from ..errors import LogicError, plain
from ..module import Module
from . import module_lacks
from .context import Partial, require_context
from .function import Function

__getattr__ = module_lacks("pycuda.compiler")


class SourceModule(Partial):
    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Sequence[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: object = None,
        include_dirs: Sequence[str] = (),
    ) -> None:
        require_context()
        if not isinstance(options, str):
            options = [*(options or ()), *(f"-I{folder}" for folder in include_dirs or ())]
        self._module = Module(source, options, extern_c=not no_extern_c)

    def get_function(self, name: str) -> Function:
        return Function(self._module.kernel(name))

    def get_global(self, name: str) -> tuple[int, int]:
        if (region := self._module.regions.get(name)) is None:
            what = f"no __device__ or __constant__ variable is called {name!r}."
            raise plain(LogicError(f"named symbol not found: {what}"))
        return region.base, region.size
