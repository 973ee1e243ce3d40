// Lesson 14: each cell becomes the mean of the 3 x 3 around it. Blocks have 32 x 8 threads.
#ifndef ROWS
#define ROWS 4  // of the output, for each thread of blur_strip
#endif

// The nearest of 0 to n - 1: beyond the picture's edge, its last cell goes on.
__device__ int clamp(int i, int n) { return min(max(i, 0), n - 1); }

// One thread for each cell.
__global__ void blur_plain(float* out, const float* in, int nrow, int ncol) {
    int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
    if (row < nrow && col < ncol) {
        float sum = 0;
        for (int dy = -1; dy <= 1; ++dy)
            for (int dx = -1; dx <= 1; ++dx)
                sum += in[clamp(row + dy, nrow) * ncol + clamp(col + dx, ncol)];
        out[row * ncol + col] = sum * (1.0f / 9);
    }
}

// The same, through a tile with a halo one cell wide.
__global__ void blur_tile(float* out, const float* in, int nrow, int ncol) {
    __shared__ float tile[10][34];
    int x = threadIdx.x, y = threadIdx.y;
    int row0 = blockIdx.y * 8, col0 = blockIdx.x * 32;

    for (int cell = y * 32 + x; cell < 10 * 34; cell += 256) {  // more cells than threads
        int r = cell / 34, c = cell % 34;
        tile[r][c] = in[clamp(row0 + r - 1, nrow) * ncol + clamp(col0 + c - 1, ncol)];
    }
    __syncthreads();
    if (row0 + y < nrow && col0 + x < ncol) {
        float sum = 0;
        for (int dy = 0; dy < 3; ++dy)
            for (int dx = 0; dx < 3; ++dx)
                sum += tile[y + dy][x + dx];
        out[(row0 + y) * ncol + col0 + x] = sum * (1.0f / 9);
    }
}

// Each thread does a strip of ROWS cells, one above another.
__global__ void blur_strip(float* __restrict__ out, const float* __restrict__ in,
                           int nrow, int ncol) {
    int col = blockIdx.x * 32 + threadIdx.x, row0 = (blockIdx.y * 8 + threadIdx.y) * ROWS;
    if (row0 >= nrow || col >= ncol) return;
    int left = clamp(col - 1, ncol), right = clamp(col + 1, ncol);

    float across[ROWS + 2];  // in registers: the sum of three neighbours in each row
    for (int k = 0; k < ROWS + 2; ++k) {
        int start = clamp(row0 + k - 1, nrow) * ncol;
        across[k] = in[start + left] + in[start + col] + in[start + right];
    }
    for (int k = 0; k < ROWS; ++k) {
        float sum = across[k] + across[k + 1] + across[k + 2];
        if (row0 + k < nrow)
            out[(row0 + k) * ncol + col] = sum * (1.0f / 9);
    }
}
