// Kernels that courses on machine learning set. The estimate was tuned on these.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
using namespace nvcuda;
#define KERNEL extern "C" __global__ void

// With tensor cores, by wmma.
// c = 2 a b + 3 c, all by columns, with a warp for each 32 x 8.
KERNEL scaled_gemm(float* c, const half* a, const half* b, int M, int N, int K) {
    int warpM = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize, warpN = blockIdx.y * blockDim.y + threadIdx.y;
    wmma::fragment<wmma::matrix_a, 32, 8, 16, half, wmma::col_major> fa;
    wmma::fragment<wmma::matrix_b, 32, 8, 16, half, wmma::col_major> fb;
    wmma::fragment<wmma::accumulator, 32, 8, 16, float> acc, old;
    wmma::fill_fragment(acc, 0.0f);
    int row = warpM * 32, col = warpN * 8;
    for (int k = 0; k < K; k += 16)
        if (row < M && col < N) {
            wmma::load_matrix_sync(fa, a + row + k * M, M);
            wmma::load_matrix_sync(fb, b + k + col * K, K);
            wmma::mma_sync(acc, fa, fb, acc);
        }
    if (row >= M || col >= N) return;
    wmma::load_matrix_sync(old, c + row + col * M, M, wmma::mem_col_major);
    for (int i = 0; i < old.num_elements; i++) old.x[i] = 2 * acc.x[i] + 3 * old.x[i];
    wmma::store_matrix_sync(c + row + col * M, old, M, wmma::mem_col_major);
}

// A warp keeps a strip of 16 x 64, in halves.
KERNEL strip_gemm(half* C, const half* A, const half* B, int M, int N, int K) {
    const int row = (blockIdx.y * 4 + threadIdx.x / 32) * 16, col = blockIdx.x * 64;
    wmma::fragment<wmma::accumulator, 16, 16, 16, half> acc[4];
    for (int j = 0; j < 4; j++) wmma::fill_fragment(acc[j], __float2half(0.f));
    for (int k = 0; k < K; k += 16) {
        wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fa;
        wmma::load_matrix_sync(fa, A + row * K + k, K);
        for (int j = 0; j < 4; j++) {
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> fb;
            wmma::load_matrix_sync(fb, B + k * N + col + j * 16, N);
            wmma::mma_sync(acc[j], fa, fb, acc[j]);
        }
    }
    for (int j = 0; j < 4; j++) wmma::store_matrix_sync(C + row * N + col + j * 16, acc[j], N, wmma::mem_row_major);
}

// Tiles of 96 x 48 for nine warps, filled in pairs of halves.
KERNEL nine_warps(float* C, const half* A, const half* B, int M, int N, int K) {
    __shared__ __align__(32) half As[96 * 56], Bs[48 * 56];
    const int tid = threadIdx.x, wy = tid / 96, wx = tid / 32 % 3;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> top, bottom;
    wmma::fill_fragment(top, 0.f);
    wmma::fill_fragment(bottom, 0.f);
    for (int k0 = 0; k0 < K; k0 += 48) {
        for (int r = tid / 24; r < 96; r += 12) ((half2*)As)[r * 28 + tid % 24] = ((const half2*)(A + (blockIdx.y * 96 + r) * K + k0))[tid % 24];
        for (int r = tid / 24; r < 48; r += 12) ((half2*)Bs)[r * 28 + tid % 24] = ((const half2*)(B + (k0 + r) * N + blockIdx.x * 48))[tid % 24];
        __syncthreads();
        for (int k = 0; k < 48; k += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fa;
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> fb;
            wmma::load_matrix_sync(fb, Bs + k * 56 + wx * 16, 56);
            wmma::load_matrix_sync(fa, As + wy * 32 * 56 + k, 56);
            wmma::mma_sync(top, fa, fb, top);
            wmma::load_matrix_sync(fa, As + (wy * 32 + 16) * 56 + k, 56);
            wmma::mma_sync(bottom, fa, fb, bottom);
        }
        __syncthreads();
    }
    float* to = C + (blockIdx.y * 96 + wy * 32) * N + blockIdx.x * 48 + wx * 16;
    wmma::store_matrix_sync(to, top, N, wmma::mem_row_major);
    wmma::store_matrix_sync(to + 16 * N, bottom, N, wmma::mem_row_major);
}

// The slope of a layer's weights, dW = dY.T @ X, in bfloat16. Tiles are 64 x 128, and 16 deep.
KERNEL weight_slopes(float* dW, const __nv_bfloat16* __restrict__ dY, const __nv_bfloat16* __restrict__ X, int outs, int ins, int batch) {
    __shared__ __align__(32) __nv_bfloat16 sY[16][64 + 16], sX[16][128 + 16];
    int tx = threadIdx.x, ty = threadIdx.y, tid = ty * 32 + tx;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc[2][2];
    for (int i = 0; i < 4; i++) wmma::fill_fragment(acc[i / 2][i % 2], 0.f);
    for (int b0 = 0; b0 < batch; b0 += 16) {
        *(uint2*)&sY[tid / 16][tid % 16 * 4] = *(const uint2*)&dY[(size_t)(b0 + tid / 16) * outs + blockIdx.y * 64 + tid % 16 * 4];
        *(uint4*)&sX[tid / 16][tid % 16 * 8] = *(const uint4*)&X[(size_t)(b0 + tid / 16) * ins + blockIdx.x * 128 + tid % 16 * 8];
        __syncthreads();
        wmma::fragment<wmma::matrix_a, 16, 16, 16, __nv_bfloat16, wmma::col_major> fy[2];
        wmma::fragment<wmma::matrix_b, 16, 16, 16, __nv_bfloat16, wmma::row_major> fx[2];
        for (int i = 0; i < 2; i++) {
            wmma::load_matrix_sync(fy[i], &sY[0][ty / 4 * 32 + i * 16], 80);
            wmma::load_matrix_sync(fx[i], &sX[0][ty % 4 * 32 + i * 16], 144);
        }
        for (int i = 0; i < 4; i++) wmma::mma_sync(acc[i / 2][i % 2], fy[i / 2], fx[i % 2], acc[i / 2][i % 2]);
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        wmma::store_matrix_sync(dW + (size_t)(blockIdx.y * 64 + ty / 4 * 32 + i / 2 * 16) * ins + blockIdx.x * 128 + ty % 4 * 32 + i % 2 * 16,
                                acc[i / 2][i % 2], ins, wmma::mem_row_major);
}

// Floats as tf32, in tiles of 128 x 64 x 16 that are copied ahead.
KERNEL __launch_bounds__(128) tf32_ahead(float* C, const float* A, const float* B, int M, int N, int K) {
    __shared__ __align__(32) float As[2][128][20], Bs[2][16][72];
    const unsigned tid = threadIdx.x, warp = tid >> 5;
    auto issue = [&](int stage, int k0) {
#pragma unroll
        for (int p = 0; p < 4; p++) __pipeline_memcpy_async(&As[stage][p * 32 + (tid >> 2)][(tid & 3) << 2], A + (blockIdx.y * 128 + p * 32 + (tid >> 2)) * K + k0 + ((tid & 3) << 2), 16);
#pragma unroll
        for (int p = 0; p < 2; p++) __pipeline_memcpy_async(&Bs[stage][p * 8 + (tid >> 4)][(tid & 15) << 2], B + (k0 + p * 8 + (tid >> 4)) * N + blockIdx.x * 64 + ((tid & 15) << 2), 16);
        __pipeline_commit();
    };
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> acc[8];
    for (auto& f : acc) wmma::fill_fragment(f, 0.f);
    issue(0, 0);
    for (int t = 0; t < K / 16; t++) {
        __pipeline_wait_prior(0);
        __syncthreads();
        if (t + 1 < K / 16) issue(~t & 1, (t + 1) * 16);
#pragma unroll
        for (int k = 0; k < 16; k += 8) {
            wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, wmma::row_major> fa[2];
            wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, wmma::row_major> fb;
            for (int i = 0; i < 2; i++) {
                wmma::load_matrix_sync(fa[i], &As[t & 1][warp * 32 + i * 16][k], 20);
                for (float& x : fa[i].x) x = wmma::__float_to_tf32(x);
            }
#pragma unroll
            for (int j = 0; j < 4; j++) {
                wmma::load_matrix_sync(fb, &Bs[t & 1][k][j * 16], 72);
                for (float& x : fb.x) x = wmma::__float_to_tf32(x);
                for (int i = 0; i < 2; i++) wmma::mma_sync(acc[i * 4 + j], fa[i], fb, acc[i * 4 + j]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        wmma::store_matrix_sync(C + (blockIdx.y * 128 + warp * 32 + i / 4 * 16) * N + blockIdx.x * 64 + i % 4 * 16, acc[i], N, wmma::mem_row_major);
}

// Weights are bytes, which become halves in shared memory. 32 tokens by 64 outputs.
KERNEL byte_weights(float* out, const half* x, const signed char* w, const float* scales, int N, int K) {
    __shared__ __align__(32) half tile[64][72];
    int tid = threadIdx.x, warp = tid / 32, n = blockIdx.x * 64 + tid / 4;
    const half* rows = x + (blockIdx.y * 32 + warp / 4 * 16) * K;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> acc;
    wmma::fill_fragment(acc, 0.f);
    float scale = scales[n];
    for (int k0 = 0; k0 < K; k0 += 64) {
        for (int j = 0; j < 4; j++) {
            char4 q = *(const char4*)(w + (size_t)n * K + k0 + j * 16 + tid % 4 * 4);
            half2* to = (half2*)&tile[tid / 4][j * 16 + tid % 4 * 4];
            to[0] = __floats2half2_rn(q.x * scale, q.y * scale);
            to[1] = __floats2half2_rn(q.z * scale, q.w * scale);
        }
        __syncthreads();
        for (int k = 0; k < 64; k += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fa;
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> fb;
            wmma::load_matrix_sync(fa, rows + k0 + k, K);
            wmma::load_matrix_sync(fb, &tile[warp % 4 * 16][k], 72);
            wmma::mma_sync(acc, fa, fb, acc);
        }
        __syncthreads();
    }
    wmma::store_matrix_sync(out + (blockIdx.y * 32 + warp / 4 * 16) * N + blockIdx.x * 64 + warp % 4 * 16, acc, N, wmma::mem_row_major);
}

// The scores of causal attention, for heads of 128. Tiles above the diagonal are left out.
KERNEL causal_scores(float* S, const half* Q, const half* K, int T) {
    int i = (blockIdx.y * 2 + threadIdx.y / 2) * 16, j = (blockIdx.x * 2 + threadIdx.y % 2) * 16;
    if (j > i) return;
    size_t head = (size_t)blockIdx.z * T;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> q;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> k;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> s;
    wmma::fill_fragment(s, 0.f);
    for (int d = 0; d < 128; d += 16) {
        wmma::load_matrix_sync(q, Q + (head + i) * 128 + d, 128);
        wmma::load_matrix_sync(k, K + (head + j) * 128 + d, 128);
        wmma::mma_sync(s, q, k, s);
    }
    for (int e = 0; e < s.num_elements; e++) s.x[e] *= 0.0884f;
    wmma::store_matrix_sync(S + (head + i) * T + j, s, T, wmma::mem_row_major);
}

// A small network whole: four layers of 64, for 128 samples that stay in shared memory.
KERNEL fused_network(half* out, const half* in, const half* weights, int layers) {
    __shared__ __align__(32) half act[128][72];
    int tid = threadIdx.y * 32 + threadIdx.x;
    for (int i = 0; i < 8; i++) *(float4*)&act[i * 16 + tid / 8][tid % 8 * 8] = ((const float4*)in)[blockIdx.x * 1024 + i * 128 + tid];
    for (int layer = 0; layer < layers; layer++) {
        wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> w[4];
        wmma::fragment<wmma::accumulator, 16, 16, 16, half> y[8];
        for (int k = 0; k < 4; k++) wmma::load_matrix_sync(w[k], weights + layer * 4096 + threadIdx.y * 1024 + k * 16, 64);
        __syncthreads();
#pragma unroll
        for (int r = 0; r < 8; r++) {
            wmma::fill_fragment(y[r], __float2half(0.f));
            for (int k = 0; k < 4; k++) {
                wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
                wmma::load_matrix_sync(x, &act[r * 16][k * 16], 72);
                wmma::mma_sync(y[r], x, w[k], y[r]);
            }
            for (int e = 0; e < y[r].num_elements; e++) y[r].x[e] = __hmax(y[r].x[e], __float2half(0.f));
        }
        __syncthreads();
        for (int r = 0; r < 8; r++) wmma::store_matrix_sync(&act[r * 16][threadIdx.y * 16], y[r], 72, wmma::mem_row_major);
    }
    __syncthreads();
    for (int i = 0; i < 8; i++) ((float4*)out)[blockIdx.x * 1024 + i * 128 + tid] = *(float4*)&act[i * 16 + tid / 8][tid % 8 * 8];
}

// With tensor cores, by PTX.
#define MMA(type, D, A, B0, B1) asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
    : "+f"(D[0]), "+f"(D[1]), "+f"(D[2]), "+f"(D[3]) : "r"(A[0]), "r"(A[1]), "r"(A[2]), "r"(A[3]), "r"(B0), "r"(B1))
#define SHARED(p) "r"((unsigned)__cvta_generic_to_shared(p))
#define LOAD4(R, p) asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(R[0]), "=r"(R[1]), "=r"(R[2]), "=r"(R[3]) : SHARED(p))
#define LOAD2(how, R, p) asm volatile("ldmatrix.sync.aligned.m8n8.x2" how ".shared.b16 {%0,%1}, [%2];" : "=r"(R[0]), "=r"(R[1]) : SHARED(p))

// One warp and one instruction for each step. B is N x K.
KERNEL first_mma(float* C, const half* A, const half* B, int M, int N, int K) {
    __shared__ __align__(16) half a[16][16], b[8][16];
    int lane = threadIdx.x;
    float acc[4] = {0, 0, 0, 0};
    for (int k = 0; k < K; k += 16) {
        ((int4*)a[lane / 2])[lane % 2] = ((const int4*)(A + (blockIdx.y * 16 + lane / 2) * K + k))[lane % 2];
        if (lane < 16) ((int4*)b[lane / 2])[lane % 2] = ((const int4*)(B + (blockIdx.x * 8 + lane / 2) * K + k))[lane % 2];
        __syncthreads();
        unsigned ra[4], rb[2];
        LOAD4(ra, &a[lane % 16][lane / 16 * 8]);
        LOAD2("", rb, &b[lane % 8][lane / 8 % 2 * 8]);
        MMA("f16", acc, ra, rb[0], rb[1]);
        __syncthreads();
    }
    for (int i = 0; i < 2; i++) *(float2*)&C[(blockIdx.y * 16 + lane / 4 + 8 * i) * N + blockIdx.x * 8 + lane % 4 * 2] = make_float2(acc[2 * i], acc[2 * i + 1]);
}

// Fragments are read by plain loads from tiles of 64 x 64 x 32. B is N x K.
KERNEL mma_by_words(float* C, const unsigned* A, const unsigned* B, int M, int N, int K) {
    __shared__ unsigned sa[64][17], sb[64][17];
    int tid = threadIdx.x, g = tid % 32 / 4, q = tid % 4, wm = tid / 64 * 32, wn = tid / 32 % 2 * 32;
    float acc[2][4][4] = {};
    for (int k0 = 0; k0 < K / 2; k0 += 16) {
#pragma unroll
        for (int r = 0; r < 64; r += 8) {
            sa[r + tid / 16][tid % 16] = A[(blockIdx.y * 64 + r + tid / 16) * (K / 2) + k0 + tid % 16];
            sb[r + tid / 16][tid % 16] = B[(blockIdx.x * 64 + r + tid / 16) * (K / 2) + k0 + tid % 16];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k += 8)
#pragma unroll
            for (int m = 0; m < 2; m++) {
                int r = wm + m * 16 + g;
                unsigned ra[4] = {sa[r][k + q], sa[r + 8][k + q], sa[r][k + q + 4], sa[r + 8][k + q + 4]};
#pragma unroll
                for (int n = 0; n < 4; n++) MMA("bf16", acc[m][n], ra, sb[wn + n * 8 + g][k + q], sb[wn + n * 8 + g][k + q + 4]);
            }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        C[(blockIdx.y * 64 + wm + i / 16 * 16 + g + i / 2 % 2 * 8) * N + blockIdx.x * 64 + wn + i / 4 % 4 * 8 + q * 2 + i % 2] = acc[i / 16][i / 4 % 4][i % 4];
}

// Tiles of 256 x 128 x 32 for 16 warps, in three swizzled stages. B is N x K, and all are bfloat16.
KERNEL __launch_bounds__(512) big_tiles(__nv_bfloat162* C, const uint4* A, const uint4* B, int M, int N, int K) {
    extern __shared__ uint4 smem[];
    const int tid = threadIdx.x, lane = tid & 31, wm = (tid >> 7) * 64, wn = (tid >> 5 & 3) * 32, steps = K / 32;
    auto place = [](int row, int chunk) { return row * 4 + (chunk ^ (row >> 1 & 3)); };
    const uint4 *ga = A + (size_t)(blockIdx.y * 256 + tid / 4) * (K / 8) + tid % 4, *gb = B + (size_t)(blockIdx.x * 128 + tid / 4) * (K / 8) + tid % 4;
    auto copy = [&](int step) {
        uint4* to = smem + step % 3 * 1536 + place(tid / 4, tid % 4);
        const uint4* from[3] = {ga, ga + 16 * K, gb};
#pragma unroll
        for (int p = 0; p < 3; p++) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: SHARED(to + 512 * p), "l"(from[p] + step * 4));
    };
    float acc[4][4][4] = {};
    for (int step = -2; step < steps; step++) {
        asm volatile("cp.async.wait_group 1;");
        __syncthreads();
        if (step + 2 < steps) copy(step + 2);
        asm volatile("cp.async.commit_group;");
        if (step < 0) continue;
        const uint4* now = smem + step % 3 * 1536;
#pragma unroll
        for (int c = 0; c < 4; c += 2) {
            unsigned ra[4], rb[4][2];
#pragma unroll
            for (int n = 0; n < 4; n++) LOAD2("", rb[n], now + place(256 + wn + n * 8 + lane % 8, c + lane / 8 % 2));
#pragma unroll
            for (int m = 0; m < 4; m++) {
                LOAD4(ra, now + place(wm + m * 16 + lane % 16, c + lane / 16));
#pragma unroll
                for (int n = 0; n < 4; n++) MMA("bf16", acc[m][n], ra, rb[n][0], rb[n][1]);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 32; i++) {
        const float* d = &acc[i / 8][i / 2 % 4][i % 2 * 2];
        C[((size_t)(blockIdx.y * 256 + wm + i / 8 * 16 + i % 2 * 8 + lane / 4) * N + blockIdx.x * 128 + wn + i / 2 % 4 * 8) / 2 + lane % 4] = __floats2bfloat162_rn(d[0], d[1]);
    }
}

// Flash attention for heads of 128, with 32 keys at a time, and the queries in shared memory.
KERNEL __launch_bounds__(128) flash_128(half* O, const half* Q, const half* K, const half* V, int T) {
    __shared__ __align__(16) half sq[64][136], sk[32][136], sv[32][136];
    const int tid = threadIdx.x, lane = tid % 32, warp = tid / 32;
    const size_t base = (size_t)blockIdx.y * T * 128;
    for (int i = tid; i < 1024; i += blockDim.x) *(uint4*)&sq[i / 16][i % 16 * 8] = *(const uint4*)(Q + base + blockIdx.x * 8192 + i * 8);
    float o[16][4] = {}, m[2] = {-1e30f, -1e30f}, l[2] = {0, 0};
    for (int t0 = 0; t0 < T; t0 += 32) {
        __syncthreads();
#pragma unroll
        for (int p = 0; p < 4; p++) {
            *(uint4*)&sk[p * 8 + tid / 16][tid % 16 * 8] = *(const uint4*)(K + base + t0 * 128 + (p * 128 + tid) * 8);
            *(uint4*)&sv[p * 8 + tid / 16][tid % 16 * 8] = *(const uint4*)(V + base + t0 * 128 + (p * 128 + tid) * 8);
        }
        __syncthreads();
        float s[4][4] = {};
        unsigned ra[4], rb[2], p[2][4];
#pragma unroll
        for (int d = 0; d < 128; d += 16) {
            LOAD4(ra, &sq[warp * 16 + lane % 16][d + lane / 16 * 8]);
#pragma unroll
            for (int n = 0; n < 4; n++) {
                LOAD2("", rb, &sk[n * 8 + lane % 8][d + lane / 8 % 2 * 8]);
                MMA("f16", s[n], ra, rb[0], rb[1]);
            }
        }
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float top = m[r], sum = 0;
            for (int n = 0; n < 4; n++) top = fmaxf(top, 0.0884f * fmaxf(s[n][2 * r], s[n][2 * r + 1]));
            for (int x = 1; x < 4; x *= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, x));
#pragma unroll
            for (int n = 0; n < 4; n++) {
                float e0 = expf(0.0884f * s[n][2 * r] - top), e1 = expf(0.0884f * s[n][2 * r + 1] - top);
                half2 e = __floats2half2_rn(e0, e1);
                p[n / 2][n % 2 * 2 + r] = *(unsigned*)&e, sum += e0 + e1;
            }
            for (int x = 1; x < 4; x *= 2) sum += __shfl_xor_sync(~0u, sum, x);
            float fix = expf(m[r] - top);
            m[r] = top, l[r] = l[r] * fix + sum;
#pragma unroll
            for (int n = 0; n < 16; n++) o[n][2 * r] *= fix, o[n][2 * r + 1] *= fix;
        }
#pragma unroll
        for (int i = 0; i < 32; i++) {
            LOAD2(".trans", rb, &sv[i / 16 * 16 + lane % 16][i % 16 * 8]);
            MMA("f16", o[i % 16], p[i / 16], rb[0], rb[1]);
        }
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        *(half2*)(O + base + (blockIdx.x * 64 + warp * 16 + i % 2 * 8 + lane / 4) * 128 + i / 2 * 8 + lane % 4 * 2) =
            __floats2half2_rn(o[i / 2][i % 2 * 2] / l[i % 2], o[i / 2][i % 2 * 2 + 1] / l[i % 2]);
}

// With no tensor cores.
__device__ float warpReduce(float v) {
#pragma unroll
    for (int offset = 16; offset > 0; offset /= 2) v += __shfl_down_sync(0xffffffff, v, offset);
    return v;
}
__device__ float blockReduce(float v) {
    __shared__ float partial[32], result;
    v = warpReduce(v);
    if ((threadIdx.x & 31) == 0) partial[threadIdx.x >> 5] = v;
    __syncthreads();
    if (threadIdx.x < 32) {
        v = warpReduce(threadIdx.x < blockDim.x / 32 ? partial[threadIdx.x] : 0.f);
        if (threadIdx.x == 0) result = v;
    }
    __syncthreads();
    return result;
}

KERNEL residual_norm(__nv_bfloat162* x, __nv_bfloat162* residual, const __nv_bfloat162* gamma, int hidden) {
    size_t at = (size_t)blockIdx.x * hidden / 2;
    float variance = 0;
    for (int i = threadIdx.x; i < hidden / 2; i += blockDim.x) {
        __nv_bfloat162 z = __hadd2(x[at + i], residual[at + i]);
        float2 f = __bfloat1622float2(z);
        variance += f.x * f.x + f.y * f.y;
        residual[at + i] = z;
    }
    __nv_bfloat162 scale = __float2bfloat162_rn(rsqrtf(blockReduce(variance) / hidden + 1e-6f));
    for (int i = threadIdx.x; i < hidden / 2; i += blockDim.x) x[at + i] = __hmul2(__hmul2(residual[at + i], scale), gamma[i]);
}

// A block for each channel, over a batch of pictures.
KERNEL batch_statistics(float* mean, float* variance, const half* x, int batch, int area) {
    float sum = 0, squares = 0;
    for (int b = 0; b < batch; b++)
        for (int i = threadIdx.x; i < area; i += blockDim.x) {
            float v = __half2float(x[((size_t)b * gridDim.x + blockIdx.x) * area + i]);
            sum += v;
            squares += v * v;
        }
    sum = blockReduce(sum) / (batch * area);
    squares = blockReduce(squares) / (batch * area);
    if (threadIdx.x == 0) mean[blockIdx.x] = sum, variance[blockIdx.x] = squares - sum * sum;
}

KERNEL softmax_backward(half* dx, const half* dy, const half* y, int T) {
    int t = blockIdx.x % T;
    size_t row = (size_t)blockIdx.x * T;
    float dot = 0;
    for (int j = threadIdx.x; j <= t; j += blockDim.x) dot += __half2float(dy[row + j]) * __half2float(y[row + j]);
    dot = blockReduce(dot);
    for (int j = threadIdx.x; j <= t; j += blockDim.x) dx[row + j] = __float2half(__half2float(y[row + j]) * (__half2float(dy[row + j]) - dot));
}

KERNEL bias_gelu_backward(uint4* dx, const uint4* dy, const uint4* x, const uint4* bias, int eights) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 packs[3] = {dy[i], x[i], bias[i % eights]};
    __nv_bfloat16* v = (__nv_bfloat16*)packs;
#pragma unroll
    for (int k = 0; k < 8; k++) {
        float z = __bfloat162float(v[8 + k]) + __bfloat162float(v[16 + k]);
        float slope = 0.5f * (1 + erff(z * 0.70711f)) + z * 0.39894f * expf(-0.5f * z * z);
        v[k] = __float2bfloat16(slope * __bfloat162float(v[k]));
    }
    dx[i] = packs[0];
}

KERNEL dropout(half* y, unsigned char* mask, const half* x, int seed, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
        unsigned h = i * 2654435761u + seed;
        h = (h ^ h >> 15) * 2246822519u;
        h = (h ^ h >> 13) * 3266489917u;
        bool keep = (h >> 8) * 0x1p-24f > 0.1f;
        mask[i] = keep;
        y[i] = keep ? __hmul(x[i], __float2half(1 / 0.9f)) : __float2half(0.f);
    }
}

// Sixteen lanes share a row, and load eight halves each.
KERNEL gemv_eights(half* y, const float4* W, const float4* x, int K) {
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int i = threadIdx.x; i < K / 8; i += 16) {
        float4 w = W[(size_t)row * (K / 8) + i], v = x[i];
        for (int j = 0; j < 4; j++) {
            float2 p = __half22float2(__hmul2(((half2*)&w)[j], ((half2*)&v)[j]));
            sum += p.x + p.y;
        }
    }
    for (int offset = 8; offset; offset >>= 1) sum += __shfl_down_sync(0xffffffff, sum, offset, 16);
    if (threadIdx.x == 0) y[row] = __float2half(sum);
}

KERNEL depthwise(half2* out, const half2* in, const half2* w, int side, int pairs) {
    int c = threadIdx.x, x = blockIdx.x * blockDim.y + threadIdx.y, y = blockIdx.y, n = blockIdx.z;
    half2 acc = __float2half2_rn(0.f);
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            if (y + dy < 0 || y + dy >= side || x + dx < 0 || x + dx >= side) continue;
            acc = __hfma2(in[((n * side + y + dy) * side + x + dx) * pairs + c], w[((dy + 2) * 5 + dx + 2) * pairs + c], acc);
        }
    out[((n * side + y) * side + x) * pairs + c] = acc;
}

KERNEL greedy_token(int* token, const __nv_bfloat16* logits, int vocabulary) {
    __shared__ float best[512];
    __shared__ int where[512];
    int tid = threadIdx.x, at = 0;
    float top = -1e30f;
    for (int i = tid; i < vocabulary; i += 512) {
        float v = __bfloat162float(logits[(size_t)blockIdx.x * vocabulary + i]);
        if (v > top) top = v, at = i;
    }
    best[tid] = top, where[tid] = at;
    for (int s = 256; s > 0; s >>= 1) {
        __syncthreads();
        if (tid < s && best[tid + s] > best[tid]) best[tid] = best[tid + s], where[tid] = where[tid + s];
    }
    if (tid == 0) token[blockIdx.x] = where[0];
}

// Each token's output from its expert is weighted, and added to that token's row.
KERNEL combine_experts(__nv_bfloat162* out, const __nv_bfloat162* rows, const int* token, const float* gate, int pairs) {
    __nv_bfloat162 g = __float2bfloat162_rn(gate[blockIdx.x]);
    for (int i = threadIdx.x; i < pairs; i += blockDim.x)
        atomicAdd(&out[(size_t)token[blockIdx.x] * pairs + i], __hmul2(g, rows[(size_t)blockIdx.x * pairs + i]));
}

// A thread for each score, with heads of 64.
KERNEL plain_scores(float* S, const half* Q, const half* K, int T) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y, h = blockIdx.z;
    float dot = 0;
    for (int d = 0; d < 64; d++) dot += __half2float(Q[(h * T + i) * 64 + d]) * __half2float(K[(h * T + j) * 64 + d]);
    S[((size_t)h * T + i) * T + j] = dot / 8;
}

// A thread for each channel of a recurrent layer: h = a h + x.
KERNEL recurrence(__nv_bfloat16* y, const __nv_bfloat16* __restrict__ a, const __nv_bfloat16* __restrict__ x, int T, int channels) {
    size_t at = (size_t)blockIdx.y * T * channels + blockIdx.x * blockDim.x + threadIdx.x;
    float h = 0;
    for (int t = 0; t < T; t++, at += channels) {
        h = __expf(-__bfloat162float(a[at])) * h + __bfloat162float(x[at]);
        y[at] = __float2bfloat16(h);
    }
}
