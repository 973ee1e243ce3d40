// The basic calls of cuRAND for kernels. The distributions are cuRAND's, and the values are not:
// each number is a hash of the seed, the sequence and a counter.
#pragma once
extern "C++" {

template <int _Words> struct sim_random {
    unsigned long long key, count, spare[_Words - 2];
};
typedef sim_random<6> curandState, curandState_t, curandStateXORWOW, curandStateXORWOW_t;
typedef sim_random<6> curandStateMRG32k3a, curandStateMRG32k3a_t;
typedef sim_random<8> curandStatePhilox4_32_10, curandStatePhilox4_32_10_t;

// The mixing step of SplitMix64 (Steele, Lea and Flood, 2014).
__device__ inline unsigned long long sim_mix(unsigned long long x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
    x = (x ^ x >> 27) * 0x94d049bb133111ebull;
    return x ^ x >> 31;
}

#define SIM_DRAW(Result) template <int _Words> __device__ inline Result
SIM_DRAW(void) curand_init(unsigned long long seed, unsigned long long sequence,
                           unsigned long long offset, sim_random<_Words>* state) {
    *state = {sim_mix(sim_mix(seed + 1) + sequence), offset, {}};
}
SIM_DRAW(void) skipahead(unsigned long long n, sim_random<_Words>* state) { state->count += n; }
SIM_DRAW(unsigned long long) sim_next(sim_random<_Words>* state) {
    return sim_mix(state->key + ++state->count * 0x9e3779b97f4a7c15ull);
}
SIM_DRAW(unsigned) curand(sim_random<_Words>* s) { return sim_next(s) >> 32; }
// Above 0, and up to 1.
SIM_DRAW(float) curand_uniform(sim_random<_Words>* s) { return ((curand(s) >> 8) + 1) / 16777216.0f; }
SIM_DRAW(double) curand_uniform_double(sim_random<_Words>* s) {
    return ((sim_next(s) >> 11) + 1) / 9007199254740992.0;
}
SIM_DRAW(float2) curand_normal2(sim_random<_Words>* s) {
    float r = sqrtf(-2 * logf(curand_uniform(s))), angle = 6.2831853f * (curand_uniform(s) - 0.5f);
    return make_float2(r * __cosf(angle), r * __sinf(angle));
}
SIM_DRAW(double2) curand_normal2_double(sim_random<_Words>* s) {
    double r = sqrt(-2 * log(curand_uniform_double(s)));
    double angle = 6.283185307179586 * curand_uniform_double(s);
    return make_double2(r * cos(angle), r * sin(angle));
}
SIM_DRAW(float) curand_normal(sim_random<_Words>* s) { return curand_normal2(s).x; }
SIM_DRAW(double) curand_normal_double(sim_random<_Words>* s) { return curand_normal2_double(s).x; }
SIM_DRAW(float) curand_log_normal(sim_random<_Words>* s, float mean, float deviation) {
    return expf(mean + deviation * curand_normal(s));
}
SIM_DRAW(double) curand_log_normal_double(sim_random<_Words>* s, double mean, double deviation) {
    return exp(mean + deviation * curand_normal_double(s));
}
SIM_DRAW(uint4) curand4(sim_random<_Words>* s) { return {curand(s), curand(s), curand(s), curand(s)}; }
SIM_DRAW(float4) curand_uniform4(sim_random<_Words>* s) {
    return {curand_uniform(s), curand_uniform(s), curand_uniform(s), curand_uniform(s)};
}
SIM_DRAW(float4) curand_normal4(sim_random<_Words>* s) {
    float2 a = curand_normal2(s), b = curand_normal2(s);
    return {a.x, a.y, b.x, b.y};
}
// It counts arrivals, or for a large mean rounds a normal number.
SIM_DRAW(unsigned) curand_poisson(sim_random<_Words>* s, double mean) {
    if (mean > 1000) return mean + sqrt(mean) * curand_normal(s) + 0.5;
    unsigned arrivals = 0;
    for (float left = mean; (left += logf(curand_uniform(s))) > 0;) arrivals++;
    return arrivals;
}
#undef SIM_DRAW

}
