// Lessons 05 and 08: copies that differ only in which elements they read.

// `in` must have at least (n - 1) * stride + 1 elements.
__global__ void copy_stride(float* out, const float* in, int n, int stride) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = in[i * stride];
}

// `in` must have at least n + offset elements.
__global__ void copy_offset(float* out, const float* in, int n, int offset) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = in[i + offset];
}
