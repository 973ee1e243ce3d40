"""Names that CUDA 13 has dropped. Books still use them, so we keep them, and say so."""

import re
from collections.abc import Iterable, Iterator

from ..compile.text import FileText, at_line, code_only, line_of

FIELDS = """clockRate memoryClockRate deviceOverlap kernelExecTimeoutEnabled computeMode
cooperativeMultiDeviceLaunch singleToDoublePrecisionPerfRatio"""
# This puts them back into NVIDIA's cudaDeviceProp, after a field that no program uses.
RESTORING_MACRO = f"-DluidDeviceNodeMask=luidDeviceNodeMask; int {', '.join(FIELDS.split())}"
_INSTEAD = {
    "cudaThreadSynchronize": "cudaDeviceSynchronize",
    "cudaThreadExit": "cudaDeviceReset",
    "thrust::unary_function": "a struct with no base",
    "thrust::binary_function": "a struct with no base",
    "thrust::identity": "cuda::std::identity",
    "cub::Sum": "cuda::std::plus<>",
    "cub::Max": "cuda::maximum<>",
    "cub::Min": "cuda::minimum<>",
}
_USE = re.compile(rf"(?:\.|->)\s*({'|'.join(FIELDS.split())})\b|\b({'|'.join(_INSTEAD)})\b")


def notes_on_dropped(texts: Iterable[FileText]) -> Iterator[str]:
    """Yield a note for the first use of each name. Samples' headers test CUDA's version first."""
    seen = set()
    for text in texts:
        for found in _USE.finditer("" if "CUDART_VERSION" in text else code_only(text)):
            if (name := found[1] or found[2]) not in seen:
                seen.add(name)
                place = at_line(text, line_of(text, found.start()))
                instead = _INSTEAD.get(name, "cudaDeviceGetAttribute")
                yield f"Note: {place}: CUDA 13 has dropped {name}. For that nvcc, use {instead}."
