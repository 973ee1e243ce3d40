// Lesson 01: a matrix arrives as a flat array, and the kernel does the indexing.

__global__ void copy_row(float* out, const float* in, int row, int ncol) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col < ncol)
        out[col] = in[row * ncol + col];
}
