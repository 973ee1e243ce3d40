// One mistake for each argument.
#include <stdio.h>
#include <string.h>
#include "check.h"

__device__ int table[4];
__global__ void fill(int* x) { x[threadIdx.x] = 1; }
struct Pair { int x, y; };
__global__ void pair_up(Pair* pairs, bool both) {
    pairs[threadIdx.x].x = 1;
    if (both) pairs[threadIdx.x].y = 2;
}
__global__ void greet() { printf("hello\n"); }
__global__ void nested(int** rows) { rows[0][0] = 1; }

void large() {
    volatile float cells[40000000];
    cells[0] = 1;  // stack
}

#define IF(name) if (!strcmp(argv[1], name))
int main(int argc, char** argv) {
    int on_stack[4] = {}, *on_heap = (int*)calloc(4, 4), *from_new = new int[4], *d_x, *managed;
    cudaEvent_t start, end;
    float milliseconds;
    cudaMalloc((void**)&d_x, 16);
    cudaMallocManaged(&managed, 16);
    puts("begun");
    IF("device_on_host") on_stack[0] = d_x[1];
    IF("device_to_memcpy") memcpy(on_stack, d_x, argc * 4);
    IF("device_to_free") free(d_x);
    IF("host_in_kernel") fill<<<1, 4>>>(on_heap);
    IF("symbol_in_kernel") fill<<<1, 4>>>(table);
    IF("null_in_kernel") fill<<<1, 4>>>(NULL);
    IF("host_rows") *(int**)managed = on_heap, nested<<<1, 1>>>((int**)managed);
    IF("direction") cudaMemcpy(on_heap, d_x, 16, cudaMemcpyHostToDevice);
    IF("beyond_device") cudaMemcpy(d_x + 1, on_heap, 16, cudaMemcpyHostToDevice);
    IF("beyond_heap") cudaMemcpy(on_heap + 2, d_x, 16, cudaMemcpyDeviceToHost);
    IF("beyond_new") cudaMemcpy(d_x, from_new + 3, 16, cudaMemcpyHostToDevice);
    IF("beyond_stack") cudaMemcpy(&milliseconds, d_x, 16, cudaMemcpyDeviceToHost);
    IF("wild_copy") cudaMemcpy((void*)4096, d_x, 16, cudaMemcpyDeviceToHost);
    IF("freed_in_kernel") cudaFree(d_x), fill<<<1, 4>>>(d_x);
    IF("freed_in_copy") cudaFree(d_x), cudaMemset(d_x, 0, 4);
    IF("freed_on_host") cudaFree(managed), managed[0] = 1;
    IF("freed_twice") cudaFree(d_x), cudaFree(d_x);
    IF("free_of_host") cudaFree(on_heap);
    IF("symbol_by_name") cudaMemcpyToSymbol("table", on_stack, 16);
    IF("unchecked") { fill<<<1, 2048>>>(d_x); cudaDeviceSynchronize(); return 0; }
    IF("checked") { fill<<<1, 2048>>>(d_x); CHECK(cudaGetLastError()); }
    IF("in_header") shift<<<1, 5>>>(managed, 1);
    IF("junk") shift<<<1, 4>>>(d_x, 1);
    IF("not_filled") fill<<<1, 2>>>(d_x), cudaMemcpy(on_stack, d_x, 16, cudaMemcpyDeviceToHost);
    IF("structs_not_filled") pair_up<<<1, 1>>>((Pair*)d_x, true), cudaMemcpy(on_stack, d_x, 16, cudaMemcpyDeviceToHost);
    IF("members_not_filled") pair_up<<<1, 2>>>((Pair*)d_x, false), cudaMemcpy(on_stack, d_x, 16, cudaMemcpyDeviceToHost);
    IF("no_wait") fill<<<1, 4>>>(managed), printf("%d\n", managed[0]);
    IF("lost_print") { greet<<<1, 1>>>(); return 0; }
    cudaEventCreate(&start), cudaEventCreate(&end);
    IF("unrecorded") cudaEventElapsedTime(&milliseconds, start, end);
    IF("stack") large();
    IF("divide") return 1 / (argc - 2);
    CHECK(cudaDeviceSynchronize());
}
