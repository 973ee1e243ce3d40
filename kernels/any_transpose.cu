// cudalab.transpose: all the steps of lesson 10 in one kernel, compiled for a tile that suits the
// matrix. It moves bits, so WORD is any type of the elements' size. Each side may be 2**31 - 1.
#ifndef WORD
#define WORD unsigned
#define H 128      // a block writes H rows of `in`
#define W 32       // and W columns; a side that is longer than THREADS is a multiple of it
#define EXTRA 8    // rows above those, so that its stores can start on a sector: S, or 0
#define THREADS 512
#define PREFETCH 1
#endif
#define S (32 / (unsigned)sizeof(WORD))  // elements in a sector

// A load that asks the L2 cache to fetch the whole 256 bytes around it (sm_80 and later).
__device__ WORD fetch(const WORD* p) {
#if PREFETCH && __CUDA_ARCH__ >= 800
    unsigned four;
    unsigned long long eight;
    if (sizeof(WORD) == 4) asm("ld.global.nc.L2::256B.b32 %0, [%1];" : "=r"(four) : "l"(p));
    else asm("ld.global.nc.L2::256B.b64 %0, [%1];" : "=l"(eight) : "l"(p));
    return sizeof(WORD) == 4 ? four : eight;
#else
    return *p;
#endif
}

// Threads that a multiprocessor should hold. Those of a small block need more registers.
#define ROOMY (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define RESIDENT (ROOMY && THREADS > 128 ? 2048 : 1024)

// Blocks go down the columns of tiles, so the bytes that one column prefetches are still in L2 for
// the next. For that, and for the grid's limits, blockIdx.z picks a band of rows or of columns.
//
// At this speed there is time for only about 40 instructions an element. So the threads cover whole
// lines of the tile, and each keeps its place in a line, while its pointer moves on by a fixed step.
__global__ void __launch_bounds__(THREADS, RESIDENT / THREADS)
transpose_any(void* __restrict__ to, const void* __restrict__ from,
              unsigned nrow, unsigned ncol, unsigned band_rows, unsigned band_cols) {
    __shared__ WORD tile[H + EXTRA][W % 4 ? W : W + 1];
    unsigned t = threadIdx.x % THREADS;  // the % changes nothing, but tells the compiler the range
    unsigned row0 = blockIdx.z * band_rows + blockIdx.x * H - EXTRA;  // below 0 this wraps
    unsigned col0 = blockIdx.z * band_cols + blockIdx.y * W;

    const unsigned IN_X = W < THREADS ? W : THREADS, IN_Y = THREADS / IN_X;
    unsigned x = t % IN_X, y = t / IN_X;
    const WORD* in = (const WORD*)from + (long long)(int)(row0 + y) * ncol + (col0 + x);
    if (y < IN_Y) {
        WORD held[(H + EXTRA + IN_Y - 1) / IN_Y][W / IN_X];
#pragma unroll
        for (unsigned r = 0; r < H + EXTRA; r += IN_Y, in += (size_t)IN_Y * ncol)
#pragma unroll
            for (unsigned c = 0; c < W; c += IN_X) {
                bool wanted = y + r < H + EXTRA && row0 + y + r < nrow && col0 + x + c < ncol;
                held[r / IN_Y][c / IN_X] = wanted ? fetch(in + c) : 0;
            }
#pragma unroll
        for (unsigned r = 0; r < H + EXTRA; r += IN_Y)
#pragma unroll
            for (unsigned c = 0; c < W; c += IN_X)
                if (y + r < H + EXTRA) tile[y + r][x + c] = held[r / IN_Y][c / IN_X];
    }
    __syncthreads();

    const unsigned OUT_X = H < THREADS ? H : THREADS, OUT_Y = THREADS / OUT_X;
    x = t % OUT_X, y = t / OUT_X;
    WORD* out = (WORD*)to + (long long)(col0 + y) * nrow + (int)row0 + x;
    if (y >= OUT_Y) return;
#pragma unroll
    for (unsigned c = 0; c < W; c += OUT_Y, out += (size_t)OUT_Y * nrow) {
        unsigned slide = EXTRA ? EXTRA - (col0 + y + c % S) * nrow % S : 0;  // to a sector's edge
#pragma unroll
        for (unsigned r = 0; r < H; r += OUT_X)
            if (y + c < W && col0 + y + c < ncol && row0 + x + slide + r < nrow)
                (out + slide)[r] = tile[x + slide + r][y + c];
    }
}
