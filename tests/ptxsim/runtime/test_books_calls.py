"""What books' programs ask of CUDA beyond the lessons: a second device, older Thrust and CUB."""

import pytest

from cudalab.base import simulator
from programs import ROUTES, Program, kit_of

pytestmark = pytest.mark.whole_program

ONE_DEVICE = r"""#include <stdio.h>
__global__ void k() {}
int main() {
    int *a, *b, values[2] = {3, 4};
    cudaMalloc(&a, 8), cudaMalloc(&b, 8);
    cudaMemcpy(a, values, 8, cudaMemcpyHostToDevice);
    cudaMemset3DAsync(make_cudaPitchedPtr(b, 4, 4, 1), 0, make_cudaExtent(4, 1, 2), 0);
    cudaMemcpyPeer(b, 0, a + 1, 0, 4);
    cudaMemcpyPeerAsync(a, 0, b, 0, 8, 0);
    cudaMemcpy(values, a, 8, cudaMemcpyDeviceToHost);
    int hint = cudaFuncSetSharedMemConfig(k, cudaSharedMemBankSizeFourByte);
    printf("%d %d %d\n", values[0], values[1], hint);
    printf("%d ", cudaDeviceEnablePeerAccess(0, 0));
    printf("%d ", cudaDeviceDisablePeerAccess(1));
    printf("%d\n", cudaMemcpyPeer(b, 0, a, 2, 4));
    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    printf("%d %d\n", card.maxTexture1DLayered[0], card.maxTexture2DLayered[2]);
}"""
OLDER_THRUST = r"""#include <stdio.h>
#include <cub/version.cuh>
#include <thrust/functional.h>
struct twice : thrust::unary_function<int, int> {
    __device__ result_type operator()(argument_type x) { return 2 * x; }
};
struct gap : thrust::binary_function<int, int, int> {
    __device__ int operator()(first_argument_type x, second_argument_type y) { return x - y; }
};
__global__ void k(int x) {
    printf("%d", gap()(twice()(thrust::identity<int>()(x)), thrust::identity<>()(1)));
    printf(" %d %d %d", cub::Sum()(x, 1), cub::Max()(x, 1), cub::Min()(x, 1));
}
int main() { k<<<1, 1>>>(4); cudaDeviceSynchronize(); }"""


@pytest.mark.parametrize("route", ROUTES)
def test_calls_for_peers_find_one_device(route, tmp_path, capfd):
    (path := tmp_path / "mine.cu").write_text(ONE_DEVICE, "utf-8")
    status, said = Program(path, tmp_path, kit=kit_of(route)).run()
    assert (status, capfd.readouterr().out) == (0, "4 0 0\n217 101 101\n32768 2048\n")
    words = ["line 13: cudaDeviceEnablePeerAccess fails", "no device 1", "no device 2"]
    assert all(part in each for part, each in zip(words, said, strict=True))


@pytest.mark.slow
def test_the_libraries_dropped_functors_are_kept_with_a_note(tmp_path, capfd):
    if simulator.compiler() == "clang":
        pytest.skip("needs nvcc")
    (path := tmp_path / "mine.cu").write_text(OLDER_THRUST, "utf-8")
    assert Program(path, tmp_path).run() == (0, [])
    printed, said = capfd.readouterr()
    assert printed == "7 5 4 1"
    assert [said.count(f"CUDA 13 has dropped {each}::") for each in ("thrust", "cub")] == [3, 3]
