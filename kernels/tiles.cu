// Lesson 07: transpose through a 32 x 32 tile in shared memory.
#ifndef REAL
#define REAL float  // compile with -DREAL=double for doubles
#endif
#ifndef PAD
#define PAD 0  // unused cells at the end of each row of transpose_tile's tile
#endif

// Blocks of 32 x 32 threads.
__global__ void transpose_tile(REAL* out, const REAL* in, int nrow, int ncol) {
    __shared__ REAL tile[32][32 + PAD];
    int x = threadIdx.x, y = threadIdx.y;
    int row0 = blockIdx.y * 32, col0 = blockIdx.x * 32;  // the tile's corner in `in`

    if (row0 + y < nrow && col0 + x < ncol)
        tile[y][x] = in[(row0 + y) * ncol + col0 + x];
    __syncthreads();
    if (col0 + y < ncol && row0 + x < nrow)
        out[(col0 + y) * nrow + row0 + x] = tile[x][y];
}

// Blocks of 32 x 8 threads; each thread moves four elements.
__global__ void transpose_four(REAL* out, const REAL* in, int nrow, int ncol) {
    __shared__ REAL tile[32][33];
    int x = threadIdx.x;
    int row0 = blockIdx.y * 32, col0 = blockIdx.x * 32;

    for (int k = 0; k < 4; ++k) {
        int y = threadIdx.y + 8 * k;
        if (row0 + y < nrow && col0 + x < ncol)
            tile[y][x] = in[(row0 + y) * ncol + col0 + x];
    }
    __syncthreads();
    for (int k = 0; k < 4; ++k) {
        int y = threadIdx.y + 8 * k;
        if (col0 + y < ncol && row0 + x < nrow)
            out[(col0 + y) * nrow + row0 + x] = tile[x][y];
    }
}
