// This stands in front of <cub/version.cuh>, which all of CUB includes. It puts back the functors
// that CUDA 13 has dropped, and that courses still use. A project's own older CUB has them.
#pragma once
#include_next <cub/version.cuh>
#if CUB_VERSION >= 300000
#include <cuda/functional>
namespace cub {
using Sum = ::cuda::std::plus<>;
using Max = ::cuda::maximum<>;
using Min = ::cuda::minimum<>;
}
#endif
