// Lesson 06: `in` is nrow x ncol, and `out` is ncol x nrow.
#ifndef REAL
#define REAL float  // compile with -DREAL=double for doubles
#endif

// One thread does everything.
__global__ void transpose_serial(REAL* out, const REAL* in, int nrow, int ncol) {
    for (int row = 0; row < nrow; ++row)
        for (int col = 0; col < ncol; ++col)
            out[col * nrow + row] = in[row * ncol + col];
}

// One thread for each column of `in`.
__global__ void transpose_columns(REAL* out, const REAL* in, int nrow, int ncol) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    if (col < ncol)
        for (int row = 0; row < nrow; ++row)
            out[col * nrow + row] = in[row * ncol + col];
}

// One thread for each element of `in`.
__global__ void transpose_elements(REAL* out, const REAL* in, int nrow, int ncol) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < nrow && col < ncol)
        out[col * nrow + row] = in[row * ncol + col];
}
