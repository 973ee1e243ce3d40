// What the calls for peers answer where there is only one device.
#include <stdio.h>
#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call)), cudaGetLastError()

int main() {
    int can = 7, sent = 5, got = 0, *a, *b;
    cudaMalloc(&a, sizeof(int));
    cudaMalloc(&b, sizeof(int));
    cudaMemcpy(a, &sent, sizeof(int), cudaMemcpyHostToDevice);
    SHOW(cudaDeviceCanAccessPeer(&can, 0, 0));
    printf("can: %d\n", can);
    SHOW(cudaDeviceCanAccessPeer(&can, 0, 1));
    SHOW(cudaDeviceCanAccessPeer(&can, 1, 0));
    SHOW(cudaDeviceEnablePeerAccess(0, 0));
    SHOW(cudaDeviceEnablePeerAccess(1, 0));
    SHOW(cudaDeviceDisablePeerAccess(0));
    SHOW(cudaDeviceDisablePeerAccess(1));
    SHOW(cudaMemcpyPeer(b, 1, a, 0, sizeof(int)));
    SHOW(cudaMemcpyPeer(b, 0, a, 0, sizeof(int)));
    cudaMemcpy(&got, b, sizeof(int), cudaMemcpyDeviceToHost);
    printf("got: %d\n", got);
}
