// What nvcc takes from the host's headers, for both of the simulator's compilers.
typedef unsigned int uint;
typedef unsigned short ushort;
#ifndef NULL
#define NULL 0
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#endif
// As with nvcc, pow takes mixed types and the other functions of two numbers do not.
template <class A, class B> __device__ double pow(A x, B y) { return pow((double)x, (double)y); }
template <class A, class B> __device__ double fmin(A, B) = delete;
template <class A, class B> __device__ double fmax(A, B) = delete;
template <class A, class B> __device__ double fmod(A, B) = delete;
template <class A, class B> __device__ double atan2(A, B) = delete;
namespace std {
using ::abs; using ::fabs; using ::sqrt; using ::pow; using ::exp; using ::log; using ::sin;
using ::cos; using ::tan; using ::atan2; using ::tanh; using ::floor; using ::ceil; using ::round;
using ::fmin; using ::fmax; using ::fmod; using ::isnan; using ::isinf; using ::size_t;
}
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_PI_F 3.141592654f
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880
#define FLT_MAX 3.402823466e+38f
#define FLT_MIN 1.175494351e-38f
#define FLT_EPSILON 1.192092896e-7f
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
