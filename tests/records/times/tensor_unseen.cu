// Kernels that courses on machine learning set, written and timed after the estimate's tuning was over.
// Never tune on them.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
using namespace nvcuda;
typedef __nv_bfloat16 bf16;

// ---- On tensor cores. Matrices are row-major, and sizes are multiples of the tiles. ----

// C = A B. A warp computes one 16 x 16 tile, straight from global memory.
extern "C" __global__ void wmma_first_try(const half* A, const half* B, float* C, int M, int N, int K) {
    int tileCol = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize;
    int tileRow = blockIdx.y * blockDim.y + threadIdx.y;
    if (tileRow * 16 >= M || tileCol * 16 >= N) return;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc;
    wmma::fill_fragment(acc, 0.0f);
    for (int k = 0; k < K; k += 16) {
        wmma::load_matrix_sync(a, A + tileRow * 16 * K + k, K);
        wmma::load_matrix_sync(b, B + k * N + tileCol * 16, N);
        wmma::mma_sync(acc, a, b, acc);
    }
    wmma::store_matrix_sync(C + tileRow * 16 * N + tileCol * 16, acc, N, wmma::mem_row_major);
}

// y = x w^T, with a block of one warp for each 32 x 32 outputs.
extern "C" __global__ void linear_bf16_one_warp(const bf16* __restrict__ x, const bf16* __restrict__ w,
                                                float* __restrict__ y, int in_features, int out_features) {
    const int token = blockIdx.y * 32, feature = blockIdx.x * 32;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, bf16, wmma::row_major> xf[2];
    wmma::fragment<wmma::matrix_b, 16, 16, 16, bf16, wmma::col_major> wf[2];
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> yf[4];
    for (int t = 0; t < 4; t++) wmma::fill_fragment(yf[t], 0.f);
    for (int k = 0; k < in_features; k += 16) {
        for (int t = 0; t < 2; t++) {
            wmma::load_matrix_sync(xf[t], x + (size_t)(token + 16 * t) * in_features + k, in_features);
            wmma::load_matrix_sync(wf[t], w + (size_t)(feature + 16 * t) * in_features + k, in_features);
        }
        for (int t = 0; t < 4; t++) wmma::mma_sync(yf[t], xf[t / 2], wf[t % 2], yf[t]);
    }
    for (int t = 0; t < 4; t++)
        wmma::store_matrix_sync(y + (size_t)(token + t / 2 * 16) * out_features + feature + t % 2 * 16, yf[t],
                                out_features, wmma::mem_row_major);
}

// Square matrices of floats. Four warps, one under the other, share their columns of B.
extern "C" __global__ void sgemm_tf32_global(const float* A, const float* B, float* C, int n) {
    int row = (blockIdx.y * 4 + threadIdx.x / 32) * 16, col = blockIdx.x * 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::row_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> c;
    wmma::fill_fragment(c, 0.0f);
    for (int k = 0; k < n; k += 8) {
        wmma::load_matrix_sync(a, &A[row * n + k], n);
        wmma::load_matrix_sync(b, &B[k * n + col], n);
        for (int t = 0; t < a.num_elements; t++) a.x[t] = wmma::__float_to_tf32(a.x[t]);
        for (int t = 0; t < b.num_elements; t++) b.x[t] = wmma::__float_to_tf32(b.x[t]);
        wmma::mma_sync(c, a, b, c);
    }
    wmma::store_matrix_sync(&C[row * n + col], c, n, wmma::mem_row_major);
}

// 64 x 64 outputs for 128 threads, rounded to tf32 on the way into shared memory.
extern "C" __global__ void sgemm_tf32_shared(const float* __restrict__ A, const float* __restrict__ B,
                                             float* __restrict__ C, int N, int K) {
    __shared__ __align__(32) float sA[64][36];
    __shared__ __align__(32) float sB[32][72];
    const int warp = threadIdx.x >> 5, wy = (warp >> 1) * 32, wx = (warp & 1) * 32;
    A += blockIdx.y * 64 * K;
    B += blockIdx.x * 64;
    C += blockIdx.y * 64 * N + blockIdx.x * 64;
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> acc[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) wmma::fill_fragment(acc[i][j], 0.0f);
    for (int k0 = 0; k0 < K; k0 += 32) {
        for (int e = threadIdx.x; e < 2048; e += 128) {
            sA[e / 32][e % 32] = wmma::__float_to_tf32(A[e / 32 * K + k0 + e % 32]);
            sB[e / 64][e % 64] = wmma::__float_to_tf32(B[(k0 + e / 64) * N + e % 64]);
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 32; k += 8) {
            wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> a[2];
            wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::row_major> b[2];
            for (int i = 0; i < 2; i++) wmma::load_matrix_sync(a[i], &sA[wy + 16 * i][k], 36);
            for (int j = 0; j < 2; j++) wmma::load_matrix_sync(b[j], &sB[k][wx + 16 * j], 72);
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 2; j++) wmma::mma_sync(acc[i][j], a[i], b[j], acc[i][j]);
        }
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            wmma::store_matrix_sync(C + (wy + 16 * i) * N + wx + 16 * j, acc[i][j], N, wmma::mem_row_major);
}

// Sixteen warps, a fragment each, over 64 x 64 tiles that are copied one half at a time.
template <int PAD> __device__ void staged_product(const half* A, const half* B, float* C, int N, int K) {
    __shared__ __align__(32) half tileA[64][64 + PAD];
    __shared__ __align__(32) half tileB[64][64 + PAD];
    int warpRow = threadIdx.x / 32 / 4, warpCol = threadIdx.x / 32 % 4;
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fragA;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> fragB;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> fragC;
    wmma::fill_fragment(fragC, 0.0f);
    for (int phase = 0; phase < K / 64; ++phase) {
        for (int i = threadIdx.x; i < 64 * 64; i += blockDim.x) {
            int r = i / 64, c = i % 64;
            tileA[r][c] = A[(top + r) * K + phase * 64 + c];
            tileB[r][c] = B[(phase * 64 + r) * N + left + c];
        }
        __syncthreads();
        for (int k = 0; k < 64; k += 16) {
            wmma::load_matrix_sync(fragA, &tileA[warpRow * 16][k], 64 + PAD);
            wmma::load_matrix_sync(fragB, &tileB[k][warpCol * 16], 64 + PAD);
            wmma::mma_sync(fragC, fragA, fragB, fragC);
        }
        __syncthreads();
    }
    wmma::store_matrix_sync(C + (top + warpRow * 16) * N + left + warpCol * 16, fragC, N, wmma::mem_row_major);
}
extern "C" __global__ void wmma_staged(const half* A, const half* B, float* C, int N, int K) {
    staged_product<0>(A, B, C, N, K);
}
extern "C" __global__ void wmma_staged_padded(const half* A, const half* B, float* C, int N, int K) {
    staged_product<8>(A, B, C, N, K);
}

// 128 x 128 outputs for eight warps of 2 x 4 fragments. Copies of 16 bytes, and no padding.
extern "C" __global__ void __launch_bounds__(256)
    wmma_warp_tiles_bf16(const bf16* __restrict__ A, const bf16* __restrict__ B, float* __restrict__ C, int N, int K) {
    constexpr int BM = 128, BN = 128, BK = 32;
    __shared__ __align__(32) bf16 As[BM * BK];
    __shared__ __align__(32) bf16 Bs[BK * BN];
    const int tid = threadIdx.x, wm = tid / 64 * 32, wn = tid / 32 % 2 * 64;
    const int m0 = blockIdx.y * BM, n0 = blockIdx.x * BN;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[2][4];
#pragma unroll
    for (int t = 0; t < 8; ++t) wmma::fill_fragment(acc[t / 4][t % 4], 0.f);
    for (int k0 = 0; k0 < K; k0 += BK) {
#pragma unroll
        for (int pass = 0; pass < 2; ++pass) {
            int v = pass * 256 + tid;
            reinterpret_cast<uint4*>(As)[v] = *reinterpret_cast<const uint4*>(A + (m0 + v / 4) * K + k0 + v % 4 * 8);
            reinterpret_cast<uint4*>(Bs)[v] = *reinterpret_cast<const uint4*>(B + (k0 + v / 16) * N + n0 + v % 16 * 8);
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BK; k += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, bf16, wmma::row_major> a[2];
            wmma::fragment<wmma::matrix_b, 16, 16, 16, bf16, wmma::row_major> b;
            wmma::load_matrix_sync(a[0], As + wm * BK + k, BK);
            wmma::load_matrix_sync(a[1], As + (wm + 16) * BK + k, BK);
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                wmma::load_matrix_sync(b, Bs + k * BN + wn + j * 16, BN);
                wmma::mma_sync(acc[0][j], a[0], b, acc[0][j]);
                wmma::mma_sync(acc[1][j], a[1], b, acc[1][j]);
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int t = 0; t < 8; ++t)
        wmma::store_matrix_sync(C + (m0 + wm + t / 4 * 16) * N + n0 + wn + t % 4 * 16, acc[t / 4][t % 4], N,
                                wmma::mem_row_major);
}

// Two buffers: the next tiles arrive while these are multiplied. 128 x 64 outputs, summed in half.
extern "C" __global__ void hgemm_ping_pong(const half* A, const half* B, half* C, int N, int K) {
    __shared__ __align__(32) half bufA[2][128][40];
    __shared__ __align__(32) half bufB[2][32][72];
    const int t = threadIdx.x, warp = t / 32;
    const int rowBase = blockIdx.y * 128, colBase = blockIdx.x * 64;
    auto prefetch = [&](int which, int k0) {
        for (int r = t / 4; r < 128; r += 32)
            __pipeline_memcpy_async(&bufA[which][r][t % 4 * 8], &A[(rowBase + r) * K + k0 + t % 4 * 8], 16);
        for (int r = t / 8; r < 32; r += 16)
            __pipeline_memcpy_async(&bufB[which][r][t % 8 * 8], &B[(k0 + r) * N + colBase + t % 8 * 8], 16);
        __pipeline_commit();
    };
    wmma::fragment<wmma::accumulator, 16, 16, 16, half> sum[2][4];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++) wmma::fill_fragment(sum[i][j], __float2half(0.f));
    prefetch(0, 0);
    const int steps = K / 32;
    for (int step = 0; step < steps; step++) {
        const int now = step & 1;
        if (step + 1 < steps) {
            prefetch(now ^ 1, (step + 1) * 32);
            __pipeline_wait_prior(1);
        } else {
            __pipeline_wait_prior(0);
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 32; k += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a[2];
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b[4];
            for (int i = 0; i < 2; i++) wmma::load_matrix_sync(a[i], &bufA[now][warp * 32 + i * 16][k], 40);
            for (int j = 0; j < 4; j++) wmma::load_matrix_sync(b[j], &bufB[now][k][j * 16], 72);
            for (int i = 0; i < 2; i++)
                for (int j = 0; j < 4; j++) wmma::mma_sync(sum[i][j], a[i], b[j], sum[i][j]);
        }
        __syncthreads();
    }
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 4; j++)
            wmma::store_matrix_sync(&C[(rowBase + warp * 32 + i * 16) * N + colBase + j * 16], sum[i][j], N,
                                    wmma::mem_row_major);
}

__device__ __forceinline__ unsigned shared_address(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
__device__ __forceinline__ void mma_f16(float* d, const unsigned* a, unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
__device__ __forceinline__ void mma_bf16(float* d, const unsigned* a, unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
__device__ __forceinline__ void ldmatrix4(unsigned* r, const void* p) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(shared_address(p)) : "memory");
}
__device__ __forceinline__ void ldmatrix4_transposed(unsigned* r, const void* p) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(shared_address(p)) : "memory");
}
__device__ __forceinline__ void copy16_async(void* to, const void* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}

// C = A Bt^T. Each lane fetches its own part of the m16n8k16 fragments.
extern "C" __global__ void mma_by_hand(const half* A, const half* Bt, float* C, int N, int K) {
    int group = threadIdx.x / 4, pair = threadIdx.x % 4 * 2;
    int row = blockIdx.y * 16 + group, col = (blockIdx.x * blockDim.y + threadIdx.y) * 8;
    float c[4] = {0, 0, 0, 0};
    for (int k = 0; k < K; k += 16) {
        unsigned a[4];
        a[0] = *(const unsigned*)&A[row * K + k + pair];
        a[1] = *(const unsigned*)&A[(row + 8) * K + k + pair];
        a[2] = *(const unsigned*)&A[row * K + k + pair + 8];
        a[3] = *(const unsigned*)&A[(row + 8) * K + k + pair + 8];
        unsigned b0 = *(const unsigned*)&Bt[(col + group) * K + k + pair];
        unsigned b1 = *(const unsigned*)&Bt[(col + group) * K + k + pair + 8];
        mma_f16(c, a, b0, b1);
    }
    C[row * N + col + pair] = c[0];
    C[row * N + col + pair + 1] = c[1];
    C[(row + 8) * N + col + pair] = c[2];
    C[(row + 8) * N + col + pair + 1] = c[3];
}

// C = A B with ldmatrix from padded tiles. Four warps, 32 x 32 outputs each.
extern "C" __global__ void mma_ldmatrix_tiles(const half* __restrict__ A, const half* __restrict__ B,
                                              half* __restrict__ C, int N, int K) {
    __shared__ __align__(16) half a_tile[64][40];
    __shared__ __align__(16) half b_tile[32][72];
    const int lane = threadIdx.x % 32, warp_m = threadIdx.x / 64 * 32, warp_n = threadIdx.x / 32 % 2 * 32;
    float acc[2][4][4] = {};
    for (int k0 = 0; k0 < K; k0 += 32) {
        for (int v = threadIdx.x; v < 256; v += 128) {
            *(float4*)&a_tile[v / 4][v % 4 * 8] = *(const float4*)&A[(blockIdx.y * 64 + v / 4) * K + k0 + v % 4 * 8];
            *(float4*)&b_tile[v / 8][v % 8 * 8] = *(const float4*)&B[(k0 + v / 8) * N + blockIdx.x * 64 + v % 8 * 8];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 32; k += 16) {
            unsigned a[2][4], b[2][4];
#pragma unroll
            for (int i = 0; i < 2; i++) {
                ldmatrix4(a[i], &a_tile[warp_m + i * 16 + lane % 16][k + lane / 16 * 8]);
                ldmatrix4_transposed(b[i], &b_tile[k + lane % 16][warp_n + i * 16 + lane / 16 * 8]);
            }
#pragma unroll
            for (int i = 0; i < 2; i++)
#pragma unroll
                for (int j = 0; j < 4; j++) mma_f16(acc[i][j], a[i], b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]);
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 2; i++)
#pragma unroll
        for (int j = 0; j < 4; j++) {
            half* out = C + (blockIdx.y * 64 + warp_m + i * 16 + lane / 4) * N + blockIdx.x * 64 + warp_n + j * 8 + lane % 4 * 2;
            *(half2*)out = __floats2half2_rn(acc[i][j][0], acc[i][j][1]);
            *(half2*)(out + 8 * N) = __floats2half2_rn(acc[i][j][2], acc[i][j][3]);
        }
}

// C = A Bt^T in three stages of cp.async, swizzled. 128 x 128 x 32 tiles, four warps, 48 KB.
__device__ __forceinline__ int swizzled(int row, int chunk) { return row * 32 + (chunk ^ (row >> 1 & 3)) * 8; }
extern "C" __global__ void __launch_bounds__(128)
    mma_three_stages(const bf16* __restrict__ A, const bf16* __restrict__ Bt, bf16* __restrict__ C, int N, int K) {
    extern __shared__ uint4 stage_memory[];
    bf16* stages = reinterpret_cast<bf16*>(stage_memory);
    const int tid = threadIdx.x, lane = tid & 31, wm = (tid >> 6) * 64, wn = (tid >> 5 & 1) * 64;
    A += (size_t)blockIdx.y * 128 * K;
    Bt += (size_t)blockIdx.x * 128 * K;
    const int tiles = K / 32;
    auto issue = [&](int tile) {
        if (tile < tiles) {
            bf16* to = stages + tile % 3 * 8192;
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                int row = i * 32 + (tid >> 2), chunk = tid & 3;
                copy16_async(to + swizzled(row, chunk), A + row * K + tile * 32 + chunk * 8);
                copy16_async(to + 4096 + swizzled(row, chunk), Bt + row * K + tile * 32 + chunk * 8);
            }
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    float acc[4][8][4] = {};
    issue(0);
    issue(1);
    for (int tile = 0; tile < tiles; ++tile) {
        asm volatile("cp.async.wait_group 1;" ::: "memory");
        __syncthreads();
        issue(tile + 2);
        const bf16* from = stages + tile % 3 * 8192;
#pragma unroll
        for (int k = 0; k < 2; ++k) {
            unsigned a[4][4], b[4][4];
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                ldmatrix4(a[i], from + swizzled(wm + i * 16 + (lane & 15), k * 2 + (lane >> 4)));
                ldmatrix4(b[i], from + 4096 + swizzled(wn + i * 16 + (lane & 15), k * 2 + (lane >> 4)));
            }
#pragma unroll
            for (int i = 0; i < 4; ++i)
#pragma unroll
                for (int j = 0; j < 8; ++j) mma_bf16(acc[i][j], a[i], b[j / 2][j % 2], b[j / 2][j % 2 + 2]);
        }
    }
    C += (size_t)(blockIdx.y * 128 + wm + (lane >> 2)) * N + blockIdx.x * 128 + wn + (lane & 3) * 2;
#pragma unroll
    for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 8; ++j) {
            *(__nv_bfloat162*)(C + i * 16 * N + j * 8) = __floats2bfloat162_rn(acc[i][j][0], acc[i][j][1]);
            *(__nv_bfloat162*)(C + (i * 16 + 8) * N + j * 8) = __floats2bfloat162_rn(acc[i][j][2], acc[i][j][3]);
        }
}

// A batch of products q k^T / 8, one for each head. A warp has a strip of 16 x 64 scores.
extern "C" __global__ void batched_scores(const half* q, const half* k, float* scores, int seq, int dim) {
    size_t head = blockIdx.z;
    q += head * seq * dim, k += head * seq * dim, scores += head * seq * seq;
    int query = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
    for (int key = blockIdx.x * 64; key < blockIdx.x * 64 + 64; key += 16) {
        wmma::fragment<wmma::accumulator, 16, 16, 16, float> s;
        wmma::fill_fragment(s, 0.0f);
        for (int d = 0; d < dim; d += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> qf;
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> kf;
            wmma::load_matrix_sync(qf, q + query * dim + d, dim);
            wmma::load_matrix_sync(kf, k + key * dim + d, dim);
            wmma::mma_sync(s, qf, kf, s);
        }
        for (int i = 0; i < s.num_elements; i++) s.x[i] *= 0.125f;
        wmma::store_matrix_sync(scores + query * seq + key, s, seq, wmma::mem_row_major);
    }
}

// A 3 x 3 convolution as an implicit product. Images are NHWC, filters [3][3][Cin][Cout].
// A block of 128 threads has 64 pixels and 64 output channels.
extern "C" __global__ void conv3x3_implicit(const half* __restrict__ image, const half* __restrict__ filters,
                                            float* __restrict__ out, int H, int W, int Cin, int Cout) {
    __shared__ __align__(32) half patch[64][40];
    __shared__ __align__(32) half weight[32][72];
    const int warp = threadIdx.x / 32;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[4];
    for (int j = 0; j < 4; j++) wmma::fill_fragment(acc[j], 0.0f);
    for (int tap = 0; tap < 9; tap++) {
        for (int c0 = 0; c0 < Cin; c0 += 32) {
            for (int v = threadIdx.x; v < 256; v += 128) {
                int pixel = blockIdx.x * 64 + v / 4;
                int n = pixel / (H * W), y = pixel / W % H + tap / 3 - 1, x = pixel % W + tap % 3 - 1;
                int4 cells = make_int4(0, 0, 0, 0);
                if (y >= 0 && y < H && x >= 0 && x < W)
                    cells = *(const int4*)&image[((n * H + y) * W + x) * Cin + c0 + v % 4 * 8];
                *(int4*)&patch[v / 4][v % 4 * 8] = cells;
                *(int4*)&weight[v / 8][v % 8 * 8] =
                    *(const int4*)&filters[(tap * Cin + c0 + v / 8) * Cout + blockIdx.y * 64 + v % 8 * 8];
            }
            __syncthreads();
            for (int k = 0; k < 32; k += 16) {
                wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> p;
                wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> f;
                wmma::load_matrix_sync(p, &patch[warp * 16][k], 40);
                for (int j = 0; j < 4; j++) {
                    wmma::load_matrix_sync(f, &weight[k][j * 16], 72);
                    wmma::mma_sync(acc[j], p, f, acc[j]);
                }
            }
            __syncthreads();
        }
    }
    for (int j = 0; j < 4; j++)
        wmma::store_matrix_sync(out + (blockIdx.x * 64 + warp * 16) * Cout + blockIdx.y * 64 + j * 16, acc[j], Cout,
                                wmma::mem_row_major);
}

// Attention with a running softmax, for heads of 64. Scores and output pass through shared memory.
// Four warps have 16 queries each, and two lanes share a query.
extern "C" __global__ void flash_wmma(const half* Q, const half* K, const half* V, half* O, int seq) {
    __shared__ __align__(32) half Ks[32][72], Vs[32][72], Ps[64][40];
    __shared__ __align__(32) float Ss[64][36], Os[64][68];
    const int base = blockIdx.y * seq * 64, first = threadIdx.x / 32 * 16, row = threadIdx.x / 2, side = threadIdx.x % 2;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> q[4], p;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> kf;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> vf;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc;
    for (int d = 0; d < 4; d++) wmma::load_matrix_sync(q[d], Q + base + (blockIdx.x * 64 + first) * 64 + d * 16, 64);
    for (int c = side; c < 64; c += 2) Os[row][c] = 0.0f;
    float m = -1e30f, l = 0.0f;
    for (int key = 0; key < seq; key += 32) {
        __syncthreads();
        for (int v = threadIdx.x; v < 256; v += 128) {
            *(uint4*)&Ks[v / 8][v % 8 * 8] = *(const uint4*)&K[base + key * 64 + v * 8];
            *(uint4*)&Vs[v / 8][v % 8 * 8] = *(const uint4*)&V[base + key * 64 + v * 8];
        }
        __syncthreads();
        for (int j = 0; j < 2; j++) {
            wmma::fill_fragment(acc, 0.0f);
            for (int d = 0; d < 4; d++) {
                wmma::load_matrix_sync(kf, &Ks[j * 16][d * 16], 72);
                wmma::mma_sync(acc, q[d], kf, acc);
            }
            wmma::store_matrix_sync(&Ss[first][j * 16], acc, 36, wmma::mem_row_major);
        }
        __syncwarp();
        float top = m, sum = 0.0f;
        for (int c = side; c < 32; c += 2) top = fmaxf(top, Ss[row][c] * 0.125f);
        top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 1));
        for (int c = side; c < 32; c += 2) {
            float e = __expf(Ss[row][c] * 0.125f - top);
            Ps[row][c] = __float2half(e);
            sum += e;
        }
        float shrink = __expf(m - top);
        l = l * shrink + sum + __shfl_xor_sync(0xffffffff, sum, 1);
        m = top;
        for (int c = side; c < 64; c += 2) Os[row][c] *= shrink;
        __syncwarp();
        for (int d = 0; d < 4; d++) {
            wmma::load_matrix_sync(acc, &Os[first][d * 16], 68, wmma::mem_row_major);
            for (int j = 0; j < 2; j++) {
                wmma::load_matrix_sync(p, &Ps[first][j * 16], 40);
                wmma::load_matrix_sync(vf, &Vs[j * 16][d * 16], 72);
                wmma::mma_sync(acc, p, vf, acc);
            }
            wmma::store_matrix_sync(&Os[first][d * 16], acc, 68, wmma::mem_row_major);
        }
    }
    __syncwarp();
    for (int c = side; c < 64; c += 2) O[base + (blockIdx.x * 64 + row) * 64 + c] = __float2half(Os[row][c] / l);
}

// The same with scores and output in registers, and with a causal mask if asked.
__device__ __forceinline__ unsigned pack_halves(float low, float high) {
    half2 both = __floats2half2_rn(low, high);
    return *reinterpret_cast<unsigned*>(&both);
}
extern "C" __global__ void __launch_bounds__(128)
    flash_mma(const half* __restrict__ Q, const half* __restrict__ K, const half* __restrict__ V,
              half* __restrict__ O, int seq, int causal) {
    __shared__ __align__(16) half keys[64][72], values[64][72];
    const int lane = threadIdx.x % 32, pair = lane % 4 * 2;
    const int query = blockIdx.x * 64 + threadIdx.x / 32 * 16 + lane / 4;
    const size_t head = (size_t)blockIdx.y * seq * 64;
    unsigned q[4][4];
#pragma unroll
    for (int i = 0; i < 16; i++)
        q[i / 4][i % 4] = *(const unsigned*)&Q[head + (query + i % 2 * 8) * 64 + i / 2 * 8 + pair];
    float o[8][4] = {}, top[2] = {-1e30f, -1e30f}, total[2] = {0.f, 0.f};
    const int end = causal ? blockIdx.x * 64 + 64 : seq;
    for (int start = 0; start < end; start += 64) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            int v = i * 128 + threadIdx.x;
            copy16_async(&keys[v / 8][v % 8 * 8], K + head + start * 64 + v * 8);
            copy16_async(&values[v / 8][v % 8 * 8], V + head + start * 64 + v * 8);
        }
        asm volatile("cp.async.wait_all;" ::: "memory");
        __syncthreads();
        float s[8][4] = {};
#pragma unroll
        for (int d = 0; d < 4; d++)
#pragma unroll
            for (int j = 0; j < 4; j++) {
                unsigned b[4];
                ldmatrix4(b, &keys[j * 16 + lane % 16][d * 16 + lane / 16 * 8]);
                mma_f16(s[2 * j], q[d], b[0], b[2]);
                mma_f16(s[2 * j + 1], q[d], b[1], b[3]);
            }
        if (causal && start + 64 == end) {
#pragma unroll
            for (int i = 0; i < 32; i++)
                if (start + i / 4 * 8 + pair + i % 2 > query + i % 4 / 2 * 8) s[i / 4][i % 4] = -1e30f;
        }
        const float scale = 0.125f * 1.44269504f;
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float most = top[r];
#pragma unroll
            for (int j = 0; j < 8; j++) most = fmaxf(most, fmaxf(s[j][2 * r], s[j][2 * r + 1]));
            most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, 1));
            most = fmaxf(most, __shfl_xor_sync(0xffffffff, most, 2));
            float shrink = exp2f((top[r] - most) * scale);
            top[r] = most;
            total[r] *= shrink;
#pragma unroll
            for (int i = 0; i < 16; i++) {
                float e = exp2f((s[i / 2][2 * r + i % 2] - most) * scale);
                s[i / 2][2 * r + i % 2] = e;
                total[r] += e;
                o[i / 2][2 * r + i % 2] *= shrink;
            }
        }
#pragma unroll
        for (int j = 0; j < 4; j++) {
            unsigned p[4] = {pack_halves(s[2 * j][0], s[2 * j][1]), pack_halves(s[2 * j][2], s[2 * j][3]),
                             pack_halves(s[2 * j + 1][0], s[2 * j + 1][1]), pack_halves(s[2 * j + 1][2], s[2 * j + 1][3])};
#pragma unroll
            for (int d = 0; d < 4; d++) {
                unsigned b[4];
                ldmatrix4_transposed(b, &values[j * 16 + lane % 16][d * 16 + lane / 16 * 8]);
                mma_f16(o[2 * d], p, b[0], b[1]);
                mma_f16(o[2 * d + 1], p, b[2], b[3]);
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int r = 0; r < 2; r++) {
        total[r] += __shfl_xor_sync(0xffffffff, total[r], 1);
        total[r] += __shfl_xor_sync(0xffffffff, total[r], 2);
        float inverse = 1.0f / total[r];
#pragma unroll
        for (int j = 0; j < 8; j++)
            *(unsigned*)&O[head + (query + r * 8) * 64 + j * 8 + pair] = pack_halves(o[j][2 * r] * inverse, o[j][2 * r + 1] * inverse);
    }
}

__device__ __forceinline__ float gelu(float x) {
    return 0.5f * x * (1.0f + tanhf(0.7978845608f * (x + 0.044715f * x * x * x)));
}

// y = gelu(x w^T + bias). Eight warps have 64 x 64 outputs, which pass through shared memory.
extern "C" __global__ void linear_bias_gelu(const half* x, const half* w, const half* bias, half* y, int N, int K) {
    __shared__ __align__(32) half xs[64][72], ws[64][72];
    __shared__ __align__(32) float result[64][64];
    int warp = threadIdx.x / 32, r0 = warp / 2 * 16, c0 = warp % 2 * 32;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> left, right;
    wmma::fill_fragment(left, 0.0f);
    wmma::fill_fragment(right, 0.0f);
    for (int k0 = 0; k0 < K; k0 += 64) {
        for (int r = warp; r < 64; r += 8) {
            int c = threadIdx.x % 32 * 2;
            *(half2*)&xs[r][c] = *(const half2*)&x[(blockIdx.y * 64 + r) * K + k0 + c];
            *(half2*)&ws[r][c] = *(const half2*)&w[(blockIdx.x * 64 + r) * K + k0 + c];
        }
        __syncthreads();
        for (int k = 0; k < 64; k += 16) {
            wmma::load_matrix_sync(a, &xs[r0][k], 72);
            wmma::load_matrix_sync(b, &ws[c0][k], 72);
            wmma::mma_sync(left, a, b, left);
            wmma::load_matrix_sync(b, &ws[c0 + 16][k], 72);
            wmma::mma_sync(right, a, b, right);
        }
        __syncthreads();
    }
    wmma::store_matrix_sync(&result[r0][c0], left, 64, wmma::mem_row_major);
    wmma::store_matrix_sync(&result[r0][c0 + 16], right, 64, wmma::mem_row_major);
    __syncthreads();
    for (int i = threadIdx.x; i < 4096; i += 256) {
        int col = blockIdx.x * 64 + i % 64;
        y[(blockIdx.y * 64 + i / 64) * N + col] = __float2half(gelu(result[i / 64][i % 64] + __half2float(bias[col])));
    }
}

// dw += dy^T x. The tokens are split over blockIdx.z, and the parts added with atomics.
extern "C" __global__ void weight_gradient_split(const bf16* dy, const bf16* x, float* dw, int outputs, int inputs, int tokens) {
    __shared__ __align__(32) float part[4][256];
    int warp = threadIdx.x / 32;
    int o = blockIdx.y * 32 + warp / 2 * 16, i = blockIdx.x * 32 + warp % 2 * 16;
    int share = tokens / gridDim.z, begin = blockIdx.z * share;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, bf16, wmma::col_major> g;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, bf16, wmma::row_major> a;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0.0f);
    for (int t = begin; t < begin + share; t += 16) {
        wmma::load_matrix_sync(g, dy + t * outputs + o, outputs);
        wmma::load_matrix_sync(a, x + t * inputs + i, inputs);
        wmma::mma_sync(sum, g, a, sum);
    }
    wmma::store_matrix_sync(part[warp], sum, 16, wmma::mem_row_major);
    __syncwarp();
    for (int e = threadIdx.x % 32; e < 256; e += 32) atomicAdd(&dw[(o + e / 16) * inputs + i + e % 16], part[warp][e]);
}

// Sixteen tokens times weights of 8 bits with a scale for each row, made half in shared memory.
extern "C" __global__ void decode_w8a16(const half* __restrict__ x, const signed char* __restrict__ w,
                                        const half* __restrict__ scales, float* __restrict__ y, int N, int K) {
    __shared__ __align__(32) half unpacked[64][72];
    const int n0 = blockIdx.x * 64, warp = threadIdx.x / 32;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> tokens;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> weights;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc;
    wmma::fill_fragment(acc, 0.0f);
    for (int k0 = 0; k0 < K; k0 += 64) {
#pragma unroll
        for (int pass = 0; pass < 8; pass++) {
            int r = pass * 8 + threadIdx.x / 16, c = threadIdx.x % 16 * 4;
            char4 four = *(const char4*)&w[(size_t)(n0 + r) * K + k0 + c];
            half2 scale = __half2half2(scales[n0 + r]);
            *(half2*)&unpacked[r][c] = __hmul2(__floats2half2_rn(four.x, four.y), scale);
            *(half2*)&unpacked[r][c + 2] = __hmul2(__floats2half2_rn(four.z, four.w), scale);
        }
        __syncthreads();
        for (int k = 0; k < 64; k += 16) {
            wmma::load_matrix_sync(tokens, x + k0 + k, K);
            wmma::load_matrix_sync(weights, &unpacked[warp * 16][k], 72);
            wmma::mma_sync(acc, tokens, weights, acc);
        }
        __syncthreads();
    }
    wmma::store_matrix_sync(y + n0 + warp * 16, acc, N, wmma::mem_row_major);
}

// ---- Without tensor cores. ----

__device__ __forceinline__ float warp_sum(float v) {
    for (int mask = 16; mask > 0; mask >>= 1) v += __shfl_xor_sync(0xffffffff, v, mask);
    return v;
}
__device__ __forceinline__ float warp_max(float v) {
    for (int mask = 16; mask > 0; mask >>= 1) v = fmaxf(v, __shfl_xor_sync(0xffffffff, v, mask));
    return v;
}
template <bool MAX> __device__ float block_reduce(float v) {
    __shared__ float of_warps[32];
    int lane = threadIdx.x % 32;
    v = MAX ? warp_max(v) : warp_sum(v);
    if (lane == 0) of_warps[threadIdx.x / 32] = v;
    __syncthreads();
    v = lane < blockDim.x / 32 ? of_warps[lane] : MAX ? -1e30f : 0.0f;
    __syncthreads();
    return MAX ? warp_max(v) : warp_sum(v);
}

extern "C" __global__ void bias_gelu_half(half* out, const half* in, const half* bias, int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = __float2half(gelu(__half2float(in[i]) + __half2float(bias[i % width])));
}

struct __align__(16) Eight { __nv_bfloat162 pairs[4]; };
extern "C" __global__ void swiglu_packed(Eight* __restrict__ out, const Eight* __restrict__ gate,
                                         const Eight* __restrict__ up, int packs) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= packs) return;
    Eight g = gate[i], u = up[i], result;
#pragma unroll
    for (int j = 0; j < 4; j++) {
        float2 a = __bfloat1622float2(g.pairs[j]), b = __bfloat1622float2(u.pairs[j]);
        result.pairs[j] = __floats2bfloat162_rn(a.x / (1.f + expf(-a.x)) * b.x, a.y / (1.f + expf(-a.y)) * b.y);
    }
    out[i] = result;
}

// One pair in ten is dropped, by a hash of its position.
extern "C" __global__ void dropout_residual_half2(half2* out, const half2* x, const half2* skip, int pairs, int seed) {
    const half2 keep = __float2half2_rn(1.0f / 0.9f), drop = __float2half2_rn(0.0f);
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pairs; i += gridDim.x * blockDim.x) {
        unsigned h = i * 0x9e3779b1u + seed;
        h = (h ^ h >> 15) * 0x85ebca6bu;
        h ^= h >> 13;
        out[i] = __hfma2(x[i], h > 429496729u ? keep : drop, skip[i]);
    }
}

extern "C" __global__ void cast_and_transpose(bf16* out, const float* in, int rows, int cols) {
    __shared__ bf16 tile[32][34];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < cols && y + j < rows) tile[threadIdx.y + j][threadIdx.x] = __float2bfloat16(in[(y + j) * cols + x]);
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < rows && y + j < cols) out[(y + j) * rows + x] = tile[threadIdx.x][threadIdx.y + j];
}

// A warp for each row, in three passes.
extern "C" __global__ void softmax_warp_rows(half* out, const half* in, int rows, int cols) {
    int row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    const half* x = in + (size_t)row * cols;
    float most = -1e30f, sum = 0.0f;
    for (int c = lane; c < cols; c += 32) most = fmaxf(most, __half2float(x[c]));
    most = warp_max(most);
    for (int c = lane; c < cols; c += 32) sum += __expf(__half2float(x[c]) - most);
    sum = warp_sum(sum);
    for (int c = lane; c < cols; c += 32) out[(size_t)row * cols + c] = __float2half(__expf(__half2float(x[c]) - most) / sum);
}

// A block for each token: the loss by a running softmax, and then its gradient.
extern "C" __global__ void cross_entropy_fused(bf16* __restrict__ dlogits, float* __restrict__ losses,
                                               const bf16* __restrict__ logits, const int* __restrict__ targets, int vocab) {
    const size_t offset = (size_t)blockIdx.x * vocab;
    float m = -1e30f, d = 0.f;
    for (int v = threadIdx.x; v < vocab; v += blockDim.x) {
        float x = __bfloat162float(logits[offset + v]), next = fmaxf(m, x);
        d = d * expf(m - next) + expf(x - next);
        m = next;
    }
    const float most = block_reduce<true>(m), total = block_reduce<false>(d * expf(m - most));
    const int target = targets[blockIdx.x];
    if (threadIdx.x == 0) losses[blockIdx.x] = logf(total) + most - __bfloat162float(logits[offset + target]);
    const float inverse = 1.f / total;
    for (int v = threadIdx.x; v < vocab; v += blockDim.x)
        dlogits[offset + v] = __float2bfloat16(expf(__bfloat162float(logits[offset + v]) - most) * inverse - (v == target));
}

// A block of 256 for each row, with trees in shared memory.
extern "C" __global__ void layernorm_tree(half* y, const half* x, const half* gamma, const half* beta, int width) {
    __shared__ float sums[256], squares[256];
    int t = threadIdx.x;
    x += blockIdx.x * width, y += blockIdx.x * width;
    float s = 0, q = 0;
    for (int i = t; i < width; i += 256) {
        float v = __half2float(x[i]);
        s += v, q += v * v;
    }
    sums[t] = s, squares[t] = q;
    __syncthreads();
    for (int stride = 128; stride > 0; stride /= 2) {
        if (t < stride) sums[t] += sums[t + stride], squares[t] += squares[t + stride];
        __syncthreads();
    }
    float mean = sums[0] / width, rstd = rsqrtf(squares[0] / width - mean * mean + 1e-5f);
    for (int i = t; i < width; i += 256)
        y[i] = __float2half((__half2float(x[i]) - mean) * rstd * __half2float(gamma[i]) + __half2float(beta[i]));
}

// A warp for each row. The weights' gradients are added straight into global memory.
extern "C" __global__ void layernorm_backward_atomics(bf16* dx, float* dgamma, float* dbeta, const bf16* dy, const bf16* x,
                                                      const bf16* gamma, const float* means, const float* rstds, int width) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    dx += row * width, dy += row * width, x += row * width;
    float mean = means[row], rstd = rstds[row], plain = 0, weighted = 0;
    for (int i = threadIdx.x; i < width; i += 32) {
        float g = (float)dy[i] * (float)gamma[i];
        plain += g;
        weighted += g * ((float)x[i] - mean) * rstd;
    }
    plain = warp_sum(plain) / width, weighted = warp_sum(weighted) / width;
    for (int i = threadIdx.x; i < width; i += 32) {
        float normal = ((float)x[i] - mean) * rstd, d = (float)dy[i];
        atomicAdd(&dgamma[i], d * normal);
        atomicAdd(&dbeta[i], d);
        dx[i] = (bf16)(rstd * (d * (float)gamma[i] - plain - normal * weighted));
    }
}

// A block for each row, which it holds in registers, eight numbers a thread.
extern "C" __global__ void rmsnorm_packed(Eight* __restrict__ y, const Eight* __restrict__ x, const Eight* __restrict__ weight) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    Eight mine = x[at], w = weight[threadIdx.x];
    float squares = 0.f;
    for (int j = 0; j < 4; j++) {
        float2 v = __bfloat1622float2(mine.pairs[j]);
        squares += v.x * v.x + v.y * v.y;
    }
    const float scale = rsqrtf(block_reduce<false>(squares) / (8 * blockDim.x) + 1e-6f);
    for (int j = 0; j < 4; j++) {
        float2 v = __bfloat1622float2(mine.pairs[j]);
        mine.pairs[j] = __hmul2(__floats2bfloat162_rn(v.x * scale, v.y * scale), w.pairs[j]);
    }
    y[at] = mine;
}

// A block takes many rows, and keeps its part of the weight's gradient in shared memory.
extern "C" __global__ void rmsnorm_backward(half* __restrict__ dx, float* __restrict__ dweight, const half* __restrict__ dy,
                                            const half* __restrict__ x, const half* __restrict__ weight, int rows, int width) {
    extern __shared__ float partial[];
    for (int i = threadIdx.x; i < width; i += blockDim.x) partial[i] = 0.f;
    for (int row = blockIdx.x; row < rows; row += gridDim.x) {
        const size_t at = (size_t)row * width;
        float squares = 0.f, dot = 0.f;
        for (int i = threadIdx.x; i < width; i += blockDim.x) {
            float v = __half2float(x[at + i]);
            squares += v * v;
            dot += v * __half2float(dy[at + i]) * __half2float(weight[i]);
        }
        float r = rsqrtf(block_reduce<false>(squares) / width + 1e-6f);
        float pull = block_reduce<false>(dot) * r * r * r / width;
        for (int i = threadIdx.x; i < width; i += blockDim.x) {
            float v = __half2float(x[at + i]), g = __half2float(dy[at + i]);
            dx[at + i] = __float2half(g * __half2float(weight[i]) * r - v * pull);
            partial[i] += g * v * r;
        }
    }
    for (int i = threadIdx.x; i < width; i += blockDim.x) atomicAdd(dweight + i, partial[i]);
}

extern "C" __global__ void gemv_thread_rows(half* y, const half* W, const half* x, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (int c = 0; c < cols; c++) sum += __half2float(W[row * cols + c]) * __half2float(x[c]);
        y[row] = __float2half(sum);
    }
}

extern "C" __global__ void gemv_warp_rows(half* __restrict__ y, const half2* __restrict__ W, const half2* __restrict__ x, int pairs) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0.0f;
    for (int c = threadIdx.x; c < pairs; c += 32) {
        float2 product = __half22float2(__hmul2(W[(size_t)row * pairs + c], x[c]));
        sum += product.x + product.y;
    }
    sum = warp_sum(sum);
    if (threadIdx.x == 0) y[row] = __float2half(sum);
}

// Weights of 4 bits, eight to a word, with a scale for every 128.
extern "C" __global__ void gemv_int4(half* __restrict__ y, const unsigned* __restrict__ words, const half* __restrict__ scales,
                                     const half* __restrict__ x, int cols) {
    int row = blockIdx.x * blockDim.y + threadIdx.y, per_row = cols / 8;
    float sum = 0.0f;
    for (int w = threadIdx.x; w < per_row; w += 32) {
        unsigned word = words[row * per_row + w];
        uint4 raw = reinterpret_cast<const uint4*>(x)[w];
        const half* eight = reinterpret_cast<const half*>(&raw);
        float dot = 0.0f;
#pragma unroll
        for (int j = 0; j < 8; j++) dot += (int(word >> 4 * j & 15) - 8) * __half2float(eight[j]);
        sum += dot * __half2float(scales[row * (cols / 128) + w / 16]);
    }
    sum = warp_sum(sum);
    if (threadIdx.x == 0) y[row] = __float2half(sum);
}

extern "C" __global__ void quantize_rows_int8(signed char* q, float* scales, const half* x, int cols) {
    size_t start = (size_t)blockIdx.x * cols;
    float largest = 0.0f;
    for (int c = threadIdx.x; c < cols; c += blockDim.x) largest = fmaxf(largest, fabsf(__half2float(x[start + c])));
    float scale = fmaxf(block_reduce<true>(largest), 1e-8f) / 127.0f;
    if (threadIdx.x == 0) scales[blockIdx.x] = scale;
    for (int c = threadIdx.x; c < cols; c += blockDim.x)
        q[start + c] = (signed char)max(-127, min(127, __float2int_rn(__half2float(x[start + c]) / scale)));
}

extern "C" __global__ void embed_tokens(bf16* out, const int* ids, const bf16* table, const bf16* positions,
                                        int tokens, int seq, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= tokens * width) return;
    int token = i / width, c = i % width;
    out[i] = __hadd(table[ids[token] * width + c], positions[token % seq * width + c]);
}

extern "C" __global__ void embed_backward_half2(half2* dtable, const int* ids, const half2* dout, int pairs) {
    half2* row = dtable + (size_t)ids[blockIdx.x] * pairs;
    for (int c = threadIdx.x; c < pairs; c += blockDim.x) atomicAdd(row + c, dout[blockIdx.x * pairs + c]);
}

// Rotary positions, in place, for heads of 128. A thread turns one pair.
extern "C" __global__ void rope_in_place(half* q, int seq, int heads) {
    int token = blockIdx.x, head = blockIdx.y * blockDim.y + threadIdx.y, i = threadIdx.x;
    float angle = (token % seq) * powf(10000.0f, -i / 64.0f), c = cosf(angle), s = sinf(angle);
    half* v = q + ((size_t)token * heads + head) * 128;
    float a = __half2float(v[i]), b = __half2float(v[i + 64]);
    v[i] = __float2half(a * c - b * s);
    v[i + 64] = __float2half(a * s + b * c);
}

extern "C" __global__ void adamw_mixed(bf16* weights, float* master, float* m, float* v, const bf16* grads, int n, int step) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float rate = 3e-4f, beta1 = 0.9f, beta2 = 0.95f, decay = 0.1f;
    float g = __bfloat162float(grads[i]);
    float first = beta1 * m[i] + (1 - beta1) * g, second = beta2 * v[i] + (1 - beta2) * g * g;
    m[i] = first, v[i] = second;
    first /= 1 - powf(beta1, (float)step), second /= 1 - powf(beta2, (float)step);
    float w = master[i] - rate * (first / (sqrtf(second) + 1e-8f) + decay * master[i]);
    master[i] = w;
    weights[i] = __float2bfloat16(w);
}

extern "C" __global__ void hgemm_tiles16(const half* A, const half* B, half* C, int n) {
    __shared__ half a[16][16], b[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
    float sum = 0.0f;
    for (int k0 = 0; k0 < n; k0 += 16) {
        a[ty][tx] = row < n && k0 + tx < n ? A[row * n + k0 + tx] : __float2half(0.0f);
        b[ty][tx] = col < n && k0 + ty < n ? B[(k0 + ty) * n + col] : __float2half(0.0f);
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += __half2float(a[ty][k]) * __half2float(b[k][tx]);
        __syncthreads();
    }
    if (row < n && col < n) C[row * n + col] = __float2half(sum);
}

// 128 x 128 outputs for 256 threads, 8 x 8 each, summed in half2.
extern "C" __global__ void hgemm_half2_registers(const half* __restrict__ A, const half* __restrict__ B, half* __restrict__ C, int n) {
    __shared__ __align__(16) half a[128][16];
    __shared__ __align__(16) half2 b[16][64];
    const int t = threadIdx.x, tx = t % 16, ty = t / 16;
    half2 acc[8][4];
    for (int i = 0; i < 32; i++) acc[i / 4][i % 4] = __float2half2_rn(0.f);
    for (int k0 = 0; k0 < n; k0 += 16) {
        *(uint4*)&a[t / 2][t % 2 * 8] = *(const uint4*)&A[(blockIdx.y * 128 + t / 2) * n + k0 + t % 2 * 8];
        *(uint4*)&b[ty][tx * 4] = *(const uint4*)&B[(k0 + ty) * n + blockIdx.x * 128 + tx * 8];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++)
#pragma unroll
            for (int i = 0; i < 8; i++) {
                half2 twice = __half2half2(a[ty * 8 + i][k]);
#pragma unroll
                for (int j = 0; j < 4; j++) acc[i][j] = __hfma2(twice, b[k][tx * 4 + j], acc[i][j]);
            }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        *(half2*)&C[(blockIdx.y * 128 + ty * 8 + i / 4) * n + blockIdx.x * 128 + tx * 8 + i % 4 * 2] = acc[i / 4][i % 4];
}
