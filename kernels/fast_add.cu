// Lesson 10: C = A + B with 16-byte accesses. The arrays must start on a 16-byte boundary,
// as every allocation does.
#ifndef REAL
#define REAL float  // compile with -DREAL=double for doubles
#endif

// One thread for each 16 bytes, rounded up. A sum needs no rows: n is nrow * ncol.
__global__ void add_tuned(REAL* __restrict__ c, const REAL* __restrict__ a,
                          const REAL* __restrict__ b, long long n) {
    const int PER = 16 / sizeof(REAL);
    struct __align__(16) Pack { REAL v[PER]; };  // like float4, but for either type
    long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;

    if ((i + 1) * PER <= n) {
        Pack x = ((const Pack*)a)[i], y = ((const Pack*)b)[i];
        for (int k = 0; k < PER; ++k) x.v[k] += y.v[k];
        ((Pack*)c)[i] = x;
    } else {
        for (long long j = i * PER; j < n; ++j) c[j] = a[j] + b[j];  // the last few
    }
}
