// Lesson 10: the transposes that keep up with a plain copy. Each side may be up to 2**31 - 1.
#ifndef REAL
#define REAL float  // compile with -DREAL=double for doubles
#endif
#ifndef PREFETCH
#define PREFETCH 1
#endif
#define S (32 / (int)sizeof(REAL))  // elements in a sector

// A load that asks the L2 cache to fetch the whole 256 bytes around it (sm_80 and later).
__device__ REAL fetch(const REAL* p) {
#if PREFETCH && __CUDA_ARCH__ >= 800
    float f;
    double d;
    if (sizeof(REAL) == 4) asm("ld.global.nc.L2::256B.f32 %0, [%1];" : "=f"(f) : "l"(p));
    else asm("ld.global.nc.L2::256B.f64 %0, [%1];" : "=d"(d) : "l"(p));
    return sizeof(REAL) == 4 ? (REAL)f : (REAL)d;
#else
    return *p;
#endif
}

// Blocks of 32 x 16 threads, in a 1-D grid of down * ceil(ncol / 64) blocks,
// where down = ceil((nrow + S - 1) / 64).
__global__ void __launch_bounds__(512)
transpose_aligned(REAL* __restrict__ out, const REAL* __restrict__ in,
                  int nrow, int ncol, unsigned down) {
    __shared__ REAL tile[S + 64][65];  // S extra rows above the tile proper
    unsigned row0 = blockIdx.x % down * 64 - S;  // below 0 this wraps, and fails `< nrow`
    unsigned col0 = blockIdx.x / down * 64;
    unsigned first = nrow % S ? 0 : S;  // aligned rows need no extras

    REAL held[10];
    for (int k = 0; k < 10; ++k) {
        unsigned r = threadIdx.y + k / 2 * 16, c = threadIdx.x + k % 2 * 32;
        bool wanted = r >= first && r < S + 64 && row0 + r < nrow && col0 + c < ncol;
        held[k] = wanted ? fetch(in + (size_t)(row0 + r) * ncol + (col0 + c)) : 0;
    }
    for (int k = 0; k < 10; ++k) {
        unsigned r = threadIdx.y + k / 2 * 16, c = threadIdx.x + k % 2 * 32;
        if (r < S + 64) tile[r][c] = held[k];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k) {
        unsigned c = threadIdx.y + k / 2 * 16;
        size_t start = (size_t)(col0 + c) * nrow;               // of this row of `out`
        unsigned r = S - start % S + threadIdx.x + k % 2 * 32;  // slide back to a sector's edge
        if (row0 + r < nrow && col0 + c < ncol)
            out[start + (row0 + r)] = tile[r][c];
    }
}

// Blocks of 512 threads that a multiprocessor should hold: all 2,048 threads, where it can.
#define RESIDENT (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 ? 4 : 2)

// i / n for i and n up to 4096. The slow division is the same for every i, so it is done once.
__device__ unsigned divide(unsigned i, unsigned n) { return __umulhi(2 * i, 0x7fffffff / n + 1); }

// For a matrix with a short side, which an h x w tile spans: either w is ncol and `extra` is S,
// or h is nrow and `extra` is 0. One block of 512 threads a tile; (h + extra) * (w | 1) <= 4096.
__global__ void __launch_bounds__(512, RESIDENT)
transpose_thin(REAL* __restrict__ out, const REAL* __restrict__ in,
               int nrow, int ncol, unsigned h, unsigned w, unsigned extra) {
    __shared__ REAL tile[4096];  // rows are (w | 1) apart: an odd width spreads the banks
    unsigned row0 = extra ? blockIdx.x * h - extra : 0, col0 = extra ? 0 : blockIdx.x * w;
    unsigned cols = min(w, ncol - col0), slide = extra ? nrow % S : 0;
    in += (long long)(int)row0 * ncol + col0;  // both now point at the tile's corner
    out += (long long)col0 * nrow + (int)row0;

    REAL held[8];
    for (int k = 0; k < 8; ++k) {
        unsigned i = threadIdx.x + k * 512, r = divide(i, w), c = i - r * w;
        bool wanted = r < h + extra && row0 + r < nrow && c < cols;
        held[k] = wanted ? fetch(in + (size_t)r * (unsigned)ncol + c) : 0;
    }
    for (int k = 0; k < 8; ++k) {
        unsigned i = threadIdx.x + k * 512, r = divide(i, w), c = i - r * w;
        if (r < h + extra) tile[r * (w | 1) + c] = held[k];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k) {
        unsigned i = threadIdx.x + k * 512, c = divide(i, h);
        unsigned r = i - c * h + extra - c * slide % S;
        if (c < cols && row0 + r < nrow)
            out[(size_t)c * (unsigned)nrow + r] = tile[r * (w | 1) + c];
    }
}
