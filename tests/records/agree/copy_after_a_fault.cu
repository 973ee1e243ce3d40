// A kernel writes a cell and then faults. The download that follows brings nothing.
#include <stdio.h>

__global__ void write_then_fault(int* out, int* nowhere) {
    *out = 5;
    *nowhere = 1;
}

int main() {
    int got = -1, *out;
    cudaMalloc(&out, sizeof(int));
    write_then_fault<<<1, 1>>>(out, NULL);
    cudaError_t error = cudaMemcpy(&got, out, sizeof(int), cudaMemcpyDeviceToHost);
    printf("%s, and the host has %d\n", cudaGetErrorName(error), got);
}
