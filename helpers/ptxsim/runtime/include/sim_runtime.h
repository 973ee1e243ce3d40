// CUDA's runtime. Most calls are passed, by name, to the simulator, where calls.py serves them.
//
// This one text serves both compilers. for_nvcc/cudart.cpp compiles it as the library that NVIDIA's
// headers declare, and for_clang/cuda_runtime.h takes it in as inline functions. Each of the two
// defines SIM_API, and SIM_OR for a default argument.
#include "sim_errors.h"
#include "sim_tables.h"
#include "sim_talk.h"

template <class _Word> long long sim_word(_Word word) { return (long long)word; }
inline long long sim_word(cudaStream_t stream) { return sim_stream(stream); }
template <class... _Words> sim_answer sim_ask(const char* name, _Words... given) {
    long long words[] = {sim_word(given)..., 0};
    return sim_call(name, sizeof...(given), words);
}
template <class _Value> cudaError_t sim_give(_Value* to, sim_answer answer) {
    if (!answer.error && to) *to = (_Value)answer.value;
    return (cudaError_t)answer.error;
}
#define SIM_DO(...) return (cudaError_t)sim_ask(__VA_ARGS__).error
#define SIM_GET(to, ...) return sim_give(to, sim_ask(__VA_ARGS__))
#define SIM_IS(to, value) return sim_give(to, {0, value})
#define SIM_STREAM cudaStream_t stream SIM_OR(0)

// Errors.
SIM_API cudaGetLastError() { SIM_DO("cudaGetLastError"); }
SIM_API cudaPeekAtLastError() { SIM_DO("cudaPeekAtLastError"); }
#define SIM_TO_NAME(name, number, text) case number: return #name;
#define SIM_TO_TEXT(name, number, text) case number: return text;
SIM_LINKAGE const char* cudaGetErrorName(cudaError_t error) {
    switch ((int)error) { SIM_ERRORS(SIM_TO_NAME) default: return "unrecognized error code"; }
}
SIM_LINKAGE const char* cudaGetErrorString(cudaError_t error) {
    switch ((int)error) { SIM_ERRORS(SIM_TO_TEXT) default: return "unrecognized error code"; }
}

// The device.
SIM_API cudaGetDeviceCount(int* count) { SIM_IS(count, 1); }
SIM_API cudaGetDevice(int* device) { SIM_IS(device, 0); }
SIM_API cudaChooseDevice(int* device, const cudaDeviceProp*) { SIM_IS(device, 0); }
SIM_API cudaRuntimeGetVersion(int* version) { SIM_IS(version, CUDART_VERSION); }
SIM_API cudaDriverGetVersion(int* version) { SIM_IS(version, CUDART_VERSION); }
SIM_API cudaSetDevice(int device) { SIM_DO("cudaSetDevice", device); }
SIM_API cudaDeviceCanAccessPeer(int* can, int device, int peer) { SIM_GET(can, "cudaDeviceCanAccessPeer", device, peer); }
SIM_API cudaDeviceEnablePeerAccess(int peer, unsigned) { SIM_DO("cudaDeviceEnablePeerAccess", peer); }
SIM_API cudaDeviceDisablePeerAccess(int peer) { SIM_DO("cudaDeviceDisablePeerAccess", peer); }
SIM_API cudaDeviceSynchronize() { SIM_DO("cudaDeviceSynchronize"); }
SIM_API cudaThreadSynchronize() { SIM_DO("cudaDeviceSynchronize"); }
SIM_API cudaDeviceReset() { SIM_DO("cudaDeviceReset"); }
SIM_API cudaThreadExit() { SIM_DO("cudaDeviceReset"); }
SIM_API cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
    SIM_GET(value, "cudaDeviceGetAttribute", which, device);
}
#define SIM_FILL(field, number) to->field = attributes[number];
SIM_API cudaGetDeviceProperties(cudaDeviceProp* to, int device) {
    long long attributes[SIM_MOST_ATTRIBUTES] = {};
    *to = {};
    sim_answer memory = sim_ask("cudaGetDeviceProperties", device, to->name, attributes);
    SIM_PROPERTIES(SIM_FILL)
    return sim_give(&to->totalGlobalMem, memory);
}
SIM_API cudaMemGetInfo(size_t* free, size_t* total) {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    *total = device.totalGlobalMem;
    SIM_GET(free, "cudaMemGetInfo");
}
SIM_API cudaDeviceSetLimit(cudaLimit limit, size_t value) { SIM_DO("cudaDeviceSetLimit", limit, value); }
SIM_API cudaDeviceGetLimit(size_t* value, cudaLimit limit) { SIM_GET(value, "cudaDeviceGetLimit", limit); }

// Hints, which change no result. Some take a turn in a stream, which orders other work.
SIM_API cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
SIM_API cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
SIM_API cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }
SIM_API cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return cudaSuccess; }
SIM_API cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaSuccess; }
SIM_API cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* size) { SIM_IS(size, cudaSharedMemBankSizeFourByte); }
SIM_API cudaProfilerStart() { return cudaSuccess; }
SIM_API cudaProfilerStop() { return cudaSuccess; }
SIM_API cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) { return cudaSuccess; }
SIM_API cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, SIM_STREAM) { SIM_DO("turn", stream); }
SIM_API cudaStreamAttachMemAsync(cudaStream_t stream, void*, size_t SIM_OR(0), unsigned SIM_OR(0)) {
    SIM_DO("turn", stream);
}

// Allocations. One that fails leaves a null pointer.
#define SIM_ALLOCATE(name, ...) { if (to) *to = 0; SIM_GET(to, name, to, __VA_ARGS__); }
SIM_API cudaMalloc(void** to, size_t size) SIM_ALLOCATE("cudaMalloc", size)
SIM_API cudaMallocHost(void** to, size_t size) SIM_ALLOCATE("cudaMallocHost", size)
SIM_API cudaHostAlloc(void** to, size_t size, unsigned) SIM_ALLOCATE("cudaHostAlloc", size)
SIM_API cudaMallocManaged(void** to, size_t size, unsigned flags SIM_OR(cudaMemAttachGlobal))
    SIM_ALLOCATE("cudaMallocManaged", size, flags)
SIM_API cudaMallocAsync(void** to, size_t size, cudaStream_t stream) {
    if (long long error = sim_ask("cudaMallocAsync", stream).error) return (cudaError_t)error;
    return cudaMalloc(to, size);
}
SIM_API cudaMallocPitch(void** to, size_t* pitch, size_t width, size_t height) {
    *pitch = (width + SIM_PITCH - 1) / SIM_PITCH * SIM_PITCH;
    SIM_ALLOCATE("cudaMallocPitch", width, height, *pitch)
}
SIM_API cudaHostGetDevicePointer(void** to, void* host, unsigned) { SIM_GET(to, "cudaHostGetDevicePointer", host); }
SIM_API cudaHostRegister(void* host, size_t size, unsigned) { SIM_DO("cudaHostRegister", host, size); }
SIM_API cudaHostUnregister(void* host) { SIM_DO("cudaHostUnregister", host); }
SIM_API cudaPointerGetAttributes(cudaPointerAttributes* to, const void* pointer) {
    *to = {};
    cudaError_t error = sim_give(&to->type, sim_ask("cudaPointerGetAttributes", pointer));
    to->devicePointer = to->type == cudaMemoryTypeUnregistered ? 0 : (void*)pointer;
    to->hostPointer = to->type == cudaMemoryTypeDevice ? 0 : (void*)pointer;
    return error;
}
SIM_API cudaFree(void* pointer) { SIM_DO("cudaFree", pointer); }
SIM_API cudaFreeAsync(void* pointer, cudaStream_t stream) { SIM_DO("cudaFreeAsync", pointer, stream); }
SIM_API cudaFreeHost(void* pointer) { SIM_DO("cudaFreeHost", pointer); }

// Copies and fills. All are of rows, and a plain one has one row. Those that are not Async have no stream.
#define SIM_SIDE(side) side, sim_this_call()->side##_room
#define SIM_COPY(name, stream) { SIM_DO(name, SIM_SIDE(to), size, SIM_SIDE(from), size, size, 1, kind, stream); }
#define SIM_COPY_2D(name, stream) \
    { SIM_DO(name, SIM_SIDE(to), to_pitch, SIM_SIDE(from), from_pitch, width, height, kind, stream); }
#define SIM_ROWS void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height
#define SIM_PART(direction) size_t size, size_t offset SIM_OR(0), cudaMemcpyKind kind SIM_OR(cudaMemcpy##direction)
#define SIM_COPY_SYMBOL(name, side, stream) { SIM_DO(name, symbol, offset, SIM_SIDE(side), size, kind, stream); }
SIM_API cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) SIM_COPY("cudaMemcpy", sim_no_stream())
SIM_API cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, SIM_STREAM)
    SIM_COPY("cudaMemcpyAsync", stream)
SIM_API cudaMemcpy2D(SIM_ROWS, cudaMemcpyKind kind) SIM_COPY_2D("cudaMemcpy2D", sim_no_stream())
SIM_API cudaMemcpy2DAsync(SIM_ROWS, cudaMemcpyKind kind, SIM_STREAM) SIM_COPY_2D("cudaMemcpy2DAsync", stream)
SIM_API cudaMemcpyToSymbol(const void* symbol, const void* from, SIM_PART(HostToDevice))
    SIM_COPY_SYMBOL("cudaMemcpyToSymbol", from, sim_no_stream())
SIM_API cudaMemcpyToSymbolAsync(const void* symbol, const void* from, SIM_PART(HostToDevice), SIM_STREAM)
    SIM_COPY_SYMBOL("cudaMemcpyToSymbolAsync", from, stream)
SIM_API cudaMemcpyFromSymbol(void* to, const void* symbol, SIM_PART(DeviceToHost))
    SIM_COPY_SYMBOL("cudaMemcpyFromSymbol", to, sim_no_stream())
SIM_API cudaMemcpyFromSymbolAsync(void* to, const void* symbol, SIM_PART(DeviceToHost), SIM_STREAM)
    SIM_COPY_SYMBOL("cudaMemcpyFromSymbolAsync", to, stream)
SIM_API cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
    if (long long error = sim_ask("cudaMemcpyPeer", to_device, from_device).error) return (cudaError_t)error;
    return cudaMemcpy(to, from, size, cudaMemcpyDeviceToDevice);
}
SIM_API cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t size, SIM_STREAM) {
    if (long long error = sim_ask("cudaMemcpyPeerAsync", to_device, from_device).error) return (cudaError_t)error;
    return cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream);
}
SIM_API cudaGetSymbolAddress(void** to, const void* symbol) { SIM_GET(to, "cudaGetSymbolAddress", symbol); }
SIM_API cudaGetSymbolSize(size_t* size, const void* symbol) { SIM_GET(size, "cudaGetSymbolSize", symbol); }

inline cudaError_t sim_fill(const char* name, void* to, size_t pitch, int byte, size_t width, size_t height, long long stream) {
    sim_note* note = sim_this_call();
    long long written = __builtin_bit_cast(long long, note->has_value ? note->value : (double)byte);
    SIM_DO(name, to, pitch, width, height, stream, byte, written, note->is_float, note->element);
}
SIM_API cudaMemset(void* to, int byte, size_t size) { return sim_fill("cudaMemset", to, size, byte, size, 1, sim_no_stream()); }
SIM_API cudaMemsetAsync(void* to, int byte, size_t size, SIM_STREAM) {
    return sim_fill("cudaMemsetAsync", to, size, byte, size, 1, sim_stream(stream));
}
SIM_API cudaMemset2D(void* to, size_t pitch, int byte, size_t width, size_t height) {
    return sim_fill("cudaMemset2D", to, pitch, byte, width, height, sim_no_stream());
}
SIM_API cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height, SIM_STREAM) {
    return sim_fill("cudaMemset2DAsync", to, pitch, byte, width, height, sim_stream(stream));
}

// Pitched memory in three dimensions, a plane at a time.
inline char* sim_plane(cudaPitchedPtr p, cudaPos at, size_t z) {
    return (char*)p.ptr + ((at.z + z) * p.ysize + at.y) * p.pitch + at.x;
}
SIM_API cudaMalloc3D(cudaPitchedPtr* to, cudaExtent size) {
    to->xsize = size.width, to->ysize = size.height;
    return cudaMallocPitch(&to->ptr, &to->pitch, size.width, size.height * size.depth);
}
SIM_API cudaMemset3D(cudaPitchedPtr to, int byte, cudaExtent size) {
    cudaError_t error = cudaSuccess;
    for (size_t z = 0; z < size.depth && !error; z++)
        error = cudaMemset2D(sim_plane(to, {}, z), to.pitch, byte, size.width, size.height);
    return error;
}
SIM_API cudaMemset3DAsync(cudaPitchedPtr to, int byte, cudaExtent size, SIM_STREAM) {
    cudaError_t error = cudaSuccess;
    for (size_t z = 0; z < size.depth && !error; z++)
        error = cudaMemset2DAsync(sim_plane(to, {}, z), to.pitch, byte, size.width, size.height, stream);
    return error;
}
inline cudaError_t sim_copy_3d(const char* name, const cudaMemcpy3DParms* p, long long stream) {
    long long error = 0;
    for (size_t z = 0; z < p->extent.depth && !error; z++)
        error = sim_ask(name, sim_plane(p->dstPtr, p->dstPos, z), -1, p->dstPtr.pitch, sim_plane(p->srcPtr, p->srcPos, z),
                        -1, p->srcPtr.pitch, p->extent.width, p->extent.height, p->kind, stream).error;
    return (cudaError_t)error;
}
SIM_API cudaMemcpy3D(const cudaMemcpy3DParms* p) { return sim_copy_3d("cudaMemcpy3D", p, sim_no_stream()); }
SIM_API cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, SIM_STREAM) {
    return sim_copy_3d("cudaMemcpy3DAsync", p, sim_stream(stream));
}

// Streams and events.
SIM_API cudaStreamCreate(cudaStream_t* to) { SIM_GET(to, "cudaStreamCreate", 0); }
SIM_API cudaStreamCreateWithFlags(cudaStream_t* to, unsigned flags) { SIM_GET(to, "cudaStreamCreate", flags); }
SIM_API cudaStreamCreateWithPriority(cudaStream_t* to, unsigned flags, int priority) {
    SIM_GET(to, "cudaStreamCreate", flags, priority);
}
SIM_API cudaStreamGetPriority(cudaStream_t stream, int* to) { SIM_GET(to, "cudaStreamGetPriority", stream); }
SIM_API cudaStreamGetFlags(cudaStream_t stream, unsigned* to) { SIM_GET(to, "cudaStreamGetFlags", stream); }
SIM_API cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    sim_give(least, {0, 0});
    SIM_IS(greatest, SIM_GREATEST_PRIORITY);
}
SIM_API cudaStreamDestroy(cudaStream_t stream) { SIM_DO("cudaStreamDestroy", stream); }
SIM_API cudaStreamSynchronize(cudaStream_t stream) { SIM_DO("cudaStreamSynchronize", stream); }
SIM_API cudaStreamQuery(cudaStream_t stream) { SIM_DO("cudaStreamQuery", stream); }
SIM_API cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned SIM_OR(0)) {
    SIM_DO("cudaStreamWaitEvent", stream, event);
}
SIM_API cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    sim_answer is_due = sim_ask("cudaLaunchHostFunc", stream, function, data);  // or else it is captured
    if (is_due.value) function(data);
    return (cudaError_t)is_due.error;
}
SIM_API cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned) {
    if (long long error = sim_ask("callback", stream).error) return (cudaError_t)error;
    return function(stream, cudaSuccess, data), cudaSuccess;
}
SIM_API cudaEventCreate(cudaEvent_t* to) { SIM_GET(to, "cudaEventCreate", 0); }
SIM_API cudaEventCreateWithFlags(cudaEvent_t* to, unsigned flags) { SIM_GET(to, "cudaEventCreate", flags); }
SIM_API cudaEventDestroy(cudaEvent_t event) { SIM_DO("cudaEventDestroy", event); }
SIM_API cudaEventRecord(cudaEvent_t event, SIM_STREAM) { SIM_DO("cudaEventRecord", event, stream); }
SIM_API cudaEventSynchronize(cudaEvent_t event) { SIM_DO("cudaEventSynchronize", event); }
SIM_API cudaEventQuery(cudaEvent_t event) { SIM_DO("cudaEventQuery", event); }
SIM_API cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    sim_answer nanoseconds = sim_ask("cudaEventElapsedTime", start, end);
    if (!nanoseconds.error) *milliseconds = nanoseconds.value / 1e6;
    return (cudaError_t)nanoseconds.error;
}

// Kernels. cudaLaunchKernel is in launches.c, since the compilers' own code calls it.
SIM_API cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared SIM_OR(0), SIM_STREAM) {
    SIM_DO("cudaLaunchCooperativeKernel", kernel, arguments, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream);
}
SIM_API cudaFuncGetAttributes(cudaFuncAttributes* to, const void* kernel) {
    long long facts[8] = {};  // in the order of kernels.py
    cudaError_t error = (cudaError_t)sim_ask("cudaFuncGetAttributes", kernel, facts).error;
    *to = {};
    to->sharedSizeBytes = facts[0], to->constSizeBytes = facts[1], to->localSizeBytes = facts[2];
    to->maxThreadsPerBlock = facts[3], to->numRegs = facts[4], to->ptxVersion = facts[5];
    to->binaryVersion = facts[6], to->maxDynamicSharedSizeBytes = facts[7];
    return error;
}
SIM_API cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute which, int value) {
    if (which != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;  // a hint
    SIM_DO("cudaFuncSetAttribute", kernel, value);
}
SIM_API cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
    SIM_GET(blocks, "cudaOccupancyMaxActiveBlocksPerMultiprocessor", kernel, threads, shared);
}
SIM_API cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads, size_t shared, unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

#include "sim_graphs.h"
