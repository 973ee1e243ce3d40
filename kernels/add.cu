// Lessons 03 to 05: C = A + B, one thread for each element.
#ifndef REAL
#define REAL float  // compile with -DREAL=double for doubles
#endif

__global__ void add(REAL* c, const REAL* a, const REAL* b, int nrow, int ncol) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < nrow && col < ncol) {
        int i = row * ncol + col;
        c[i] = a[i] + b[i];
    }
}

// The same sums, but x runs down the rows. Its grid must be swapped to match.
__global__ void add_swapped(REAL* c, const REAL* a, const REAL* b, int nrow, int ncol) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < nrow && col < ncol) {
        int i = row * ncol + col;
        c[i] = a[i] + b[i];
    }
}
