"""What a program is told of the device: its properties, attributes and limits."""

import numpy as np

from ..attributes import attributes
from ..cards import H100, Card
from ..findings import Code
from ..launch.global_memory import spare_bytes
from .process import Process
from .reports import Refused

MOST_ATTRIBUTES = 160
GREATEST_PRIORITY = -5  # of a stream; the least is 0
# A property's field in cudaDeviceProp, its name after `cudaDevAttr`, and the driver's name for it.
# CUDA 13 has dropped some of the fields (see toolchain/dropped.py).
_NAMES = """
major ComputeCapabilityMajor COMPUTE_CAPABILITY_MAJOR
minor ComputeCapabilityMinor COMPUTE_CAPABILITY_MINOR
multiProcessorCount MultiProcessorCount MULTIPROCESSOR_COUNT
clockRate ClockRate CLOCK_RATE
memoryClockRate MemoryClockRate MEMORY_CLOCK_RATE
memoryBusWidth GlobalMemoryBusWidth GLOBAL_MEMORY_BUS_WIDTH
l2CacheSize L2CacheSize L2_CACHE_SIZE
warpSize WarpSize WARP_SIZE
maxThreadsPerBlock MaxThreadsPerBlock MAX_THREADS_PER_BLOCK
maxThreadsDim[0] MaxBlockDimX MAX_BLOCK_DIM_X
maxThreadsDim[1] MaxBlockDimY MAX_BLOCK_DIM_Y
maxThreadsDim[2] MaxBlockDimZ MAX_BLOCK_DIM_Z
maxGridSize[0] MaxGridDimX MAX_GRID_DIM_X
maxGridSize[1] MaxGridDimY MAX_GRID_DIM_Y
maxGridSize[2] MaxGridDimZ MAX_GRID_DIM_Z
maxThreadsPerMultiProcessor MaxThreadsPerMultiProcessor MAX_THREADS_PER_MULTIPROCESSOR
maxBlocksPerMultiProcessor MaxBlocksPerMultiprocessor MAX_BLOCKS_PER_MULTIPROCESSOR
regsPerBlock MaxRegistersPerBlock MAX_REGISTERS_PER_BLOCK
regsPerMultiprocessor MaxRegistersPerMultiprocessor MAX_REGISTERS_PER_MULTIPROCESSOR
sharedMemPerBlock MaxSharedMemoryPerBlock MAX_SHARED_MEMORY_PER_BLOCK
sharedMemPerBlockOptin MaxSharedMemoryPerBlockOptin MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
sharedMemPerMultiprocessor MaxSharedMemoryPerMultiprocessor MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
reservedSharedMemPerBlock ReservedSharedMemoryPerBlock RESERVED_SHARED_MEMORY_PER_BLOCK
totalConstMem TotalConstantMemory TOTAL_CONSTANT_MEMORY
memPitch MaxPitch MAX_PITCH
textureAlignment TextureAlignment TEXTURE_ALIGNMENT
texturePitchAlignment TexturePitchAlignment TEXTURE_PITCH_ALIGNMENT
surfaceAlignment SurfaceAlignment SURFACE_ALIGNMENT
maxTexture1D MaxTexture1DWidth MAXIMUM_TEXTURE1D_WIDTH
maxTexture2D[0] MaxTexture2DWidth MAXIMUM_TEXTURE2D_WIDTH
maxTexture2D[1] MaxTexture2DHeight MAXIMUM_TEXTURE2D_HEIGHT
maxTexture3D[0] MaxTexture3DWidth MAXIMUM_TEXTURE3D_WIDTH
maxTexture3D[1] MaxTexture3DHeight MAXIMUM_TEXTURE3D_HEIGHT
maxTexture3D[2] MaxTexture3DDepth MAXIMUM_TEXTURE3D_DEPTH
maxTexture1DLayered[0] MaxTexture1DLayeredWidth MAXIMUM_TEXTURE1D_LAYERED_WIDTH
maxTexture1DLayered[1] MaxTexture1DLayeredLayers MAXIMUM_TEXTURE1D_LAYERED_LAYERS
maxTexture2DLayered[0] MaxTexture2DLayeredWidth MAXIMUM_TEXTURE2D_ARRAY_WIDTH
maxTexture2DLayered[1] MaxTexture2DLayeredHeight MAXIMUM_TEXTURE2D_ARRAY_HEIGHT
maxTexture2DLayered[2] MaxTexture2DLayeredLayers MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES
asyncEngineCount AsyncEngineCount ASYNC_ENGINE_COUNT
deviceOverlap GpuOverlap GPU_OVERLAP
concurrentKernels ConcurrentKernels CONCURRENT_KERNELS
canMapHostMemory CanMapHostMemory CAN_MAP_HOST_MEMORY
unifiedAddressing UnifiedAddressing UNIFIED_ADDRESSING
managedMemory ManagedMemory MANAGED_MEMORY
concurrentManagedAccess ConcurrentManagedAccess CONCURRENT_MANAGED_ACCESS
kernelExecTimeoutEnabled KernelExecTimeout KERNEL_EXEC_TIMEOUT
computeMode ComputeMode COMPUTE_MODE
integrated Integrated INTEGRATED
ECCEnabled EccEnabled ECC_ENABLED
tccDriver TccDriver TCC_DRIVER
isMultiGpuBoard IsMultiGpuBoard MULTI_GPU_BOARD
pciBusID PciBusId PCI_BUS_ID
pciDeviceID PciDeviceId PCI_DEVICE_ID
pciDomainID PciDomainId PCI_DOMAIN_ID
streamPrioritiesSupported StreamPrioritiesSupported STREAM_PRIORITIES_SUPPORTED
globalL1CacheSupported GlobalL1CacheSupported GLOBAL_L1_CACHE_SUPPORTED
localL1CacheSupported LocalL1CacheSupported LOCAL_L1_CACHE_SUPPORTED
computePreemptionSupported ComputePreemptionSupported COMPUTE_PREEMPTION_SUPPORTED
memoryPoolsSupported MemoryPoolsSupported MEMORY_POOLS_SUPPORTED
singleToDoublePrecisionPerfRatio SingleToDoublePrecisionPerfRatio \
SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO
"""
_COOPERATIVE = "cooperativeLaunch", "CooperativeLaunch", 95  # only whole programs have those
# What the simulator cannot do, and so denies: the field, the attribute, and its number.
_LACKING = [
    ("pageableMemoryAccess", "PageableMemoryAccess", 88),
    ("cooperativeMultiDeviceLaunch", "CooperativeMultiDeviceLaunch", 96),
    ("clusterLaunch", "ClusterLaunch", 120),
]
# By the value of cudaLimit: a thread's stack, printf's buffer, and the heap for kernels.
_LIMITS = {0: 1024, 1: 2**20, 2: 8 * 2**20}


def names() -> list[tuple[str, str, int]]:
    """List each property's field, its attribute's name, and that attribute's number."""
    known = attributes(H100)
    rows = (line.split() for line in _NAMES.strip().splitlines())
    return [(field, name, known[key].number) for field, name, key in rows] + [
        _COOPERATIVE,
        *_LACKING,
    ]


def require_first(*ordinals: int) -> None:
    for ordinal in ordinals:
        if ordinal:
            raise Refused(Code.INVALID_DEVICE, f"there is only device 0, and no device {ordinal}.")


def refuse_peer(code: Code, ordinal: int) -> None:
    require_first(ordinal)
    raise Refused(code, "device 0 is the only one, and cannot be its own peer.")


class Properties:
    def __init__(self, card: Card, process: Process) -> None:
        self._card = card
        self._process = process
        self._values = {number: 0 for _, _, number in _LACKING} | dict(attributes(card).values())
        self._values[_COOPERATIVE[2]] = 1
        self._limits = dict(_LIMITS)

    def attribute(self, number: int, ordinal: int) -> int:
        require_first(ordinal)
        if number not in self._values:
            raise Refused(Code.INVALID_VALUE, f"the simulator does not know attribute {number}.")
        return self._values[number]

    def describe(self, ordinal: int, name_at: int, values_at: int) -> int:
        """Write the device's name and all its attributes, and return the size of its memory."""
        require_first(ordinal)
        name = f"CPU simulator (estimates for the {self._card.name})"
        values = np.array([self._values.get(at, 0) for at in range(MOST_ATTRIBUTES)], np.int64)
        self._process.write(name_at, np.frombuffer(name.encode(), np.uint8))
        self._process.write(values_at, values.view(np.uint8))
        return self._card.memory_bytes

    def free_bytes(self) -> int:
        return min(spare_bytes(), self._card.memory_bytes)

    def limit(self, which: int) -> int:
        if which not in self._limits:
            raise Refused(Code.INVALID_VALUE, f"the simulator does not know limit {which}.")
        return self._limits[which]

    def set_limit(self, which: int, value: int) -> None:
        self._limits[which] = value
