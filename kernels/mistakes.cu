// Lesson 09. Every kernel here is WRONG on purpose.

__global__ void no_guard(float* out, const float* in, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = 2 * in[i];
}

__global__ void far_overrun(float* out, const float* in, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i * 1000000] = 2 * in[i];
}

// Reverses 64 elements with one block of 64 threads.
__global__ void no_barrier(float* out, const float* in) {
    __shared__ float held[64];
    held[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = held[63 - threadIdx.x];
}

__global__ void half_barrier(float* out, const float* in) {
    __shared__ float held[64];
    held[threadIdx.x] = in[threadIdx.x];
    if (threadIdx.x < 32)
        __syncthreads();
    out[threadIdx.x] = held[63 - threadIdx.x];
}

__global__ void half_filled(float* out, const float* in) {
    __shared__ float held[64];
    if (threadIdx.x < 32)
        held[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = held[63 - threadIdx.x];
}

// Copies a matrix.
__global__ void wrong_stride(float* out, const float* in, int nrow, int ncol) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < nrow && col < ncol)
        out[row * nrow + col] = in[row * ncol + col];
}
