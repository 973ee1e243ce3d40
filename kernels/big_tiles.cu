// Lesson 10: a 64 x 64 tile, with all of a thread's loads in flight at once.
#ifndef REAL
#define REAL float  // compile with -DREAL=double for doubles
#endif
#ifndef GO_DOWN
#define GO_DOWN 0  // 1: consecutive blocks go down `in`, not across it
#endif

// Blocks of 32 x 16 threads, in a 1-D grid with one block for each tile.
__global__ void transpose_big(REAL* __restrict__ out, const REAL* __restrict__ in,
                              int nrow, int ncol) {
    __shared__ REAL tile[64][65];
    unsigned down = (nrow + 63u) / 64, across = (ncol + 63u) / 64;
    unsigned row0 = 64 * (GO_DOWN ? blockIdx.x % down : blockIdx.x / across);
    unsigned col0 = 64 * (GO_DOWN ? blockIdx.x / down : blockIdx.x % across);

    REAL held[8];  // in registers: ask for all eight before waiting for any
    for (int k = 0; k < 8; ++k) {
        unsigned row = row0 + threadIdx.y + k / 2 * 16, col = col0 + threadIdx.x + k % 2 * 32;
        held[k] = row < nrow && col < ncol ? in[(size_t)row * ncol + col] : 0;
    }
    for (int k = 0; k < 8; ++k)
        tile[threadIdx.y + k / 2 * 16][threadIdx.x + k % 2 * 32] = held[k];
    __syncthreads();
    for (int k = 0; k < 8; ++k) {
        unsigned c = threadIdx.y + k / 2 * 16, r = threadIdx.x + k % 2 * 32;
        if (row0 + r < nrow && col0 + c < ncol)
            out[(size_t)(col0 + c) * nrow + row0 + r] = tile[r][c];
    }
}
