/* Vectors of the widest kind that this build targets, and the few operations on them. */

#pragma once
#include <stdint.h>

#if defined(_WIN32)
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

#if defined(__AVX512BW__) && defined(__AVX512VNNI__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

#define INLINE static inline __attribute__((always_inline))

/* They may stand at any address, and over arrays of their elements. */
#define VECTOR(bytes) __attribute__((vector_size(bytes), aligned(1), may_alias))
typedef float Floats VECTOR(4 * LANES);
typedef int32_t Ints VECTOR(4 * LANES);
typedef int16_t Shorts VECTOR(2 * LANES);
typedef int16_t Pairs VECTOR(4 * LANES);
typedef int32_t Pair __attribute__((aligned(1), may_alias));

#define AT(pointer) (*(Floats *)(pointer))

/* `add_products` adds to each lane the dot product of its pair of `weights` with one `pair`. */
#if defined(__aarch64__)
#include <arm_neon.h>
typedef struct { int32x4_t low, high; } Sums;
INLINE Sums add_products(Sums sums, Pairs weights, int32_t pair) {
    int16x8_t left = (int16x8_t)weights, right = (int16x8_t)vdupq_n_s32(pair);
    return (Sums){vmlal_s16(sums.low, vget_low_s16(left), vget_low_s16(right)),
                  vmlal_high_s16(sums.high, left, right)};
}
INLINE Ints totals(Sums sums) { return (Ints)vpaddq_s32(sums.low, sums.high); }
#else
typedef Ints Sums;
INLINE Ints totals(Sums sums) { return sums; }
INLINE Sums add_products(Sums sums, Pairs weights, int32_t pair) {
    Pairs pairs = (Pairs)((Ints){0} + pair);
#if LANES == 16
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(weights), "v"(pairs));
    return sums;
#elif defined(__AVX2__)
    return sums + (Ints)__builtin_ia32_pmaddwd256(weights, pairs);
#else
    return sums + (Ints)__builtin_ia32_pmaddwd128(weights, pairs);
#endif
}
#endif

INLINE int64_t least(int64_t left, int64_t right) { return left < right ? left : right; }

INLINE Floats all(float value) { return value - (Floats){0}; }

INLINE Floats larger(Floats left, Floats right) {
    Ints is_left = left > right;
    return (Floats)((is_left & (Ints)left) | (~is_left & (Ints)right));
}

INLINE Floats smaller(Floats left, Floats right) {
    Ints is_left = left < right;
    return (Floats)((is_left & (Ints)left) | (~is_left & (Ints)right));
}

INLINE float sum_of(Floats values) {
    typedef float Four VECTOR(16);
    union { Floats whole; Four parts[LANES / 4]; } lanes = {values};
    for (int i = 1; i < LANES / 4; i++) lanes.parts[0] += lanes.parts[i];
    return (lanes.parts[0][0] + lanes.parts[0][2]) + (lanes.parts[0][1] + lanes.parts[0][3]);
}

INLINE float largest_of(Floats values) {
    float largest = values[0];
    for (int i = 1; i < LANES; i++) largest = values[i] > largest ? values[i] : largest;
    return largest;
}

INLINE float dot(const float *left, const float *right, int64_t width) {
    Floats sum = all(0);
    for (int64_t i = 0; i < width; i += LANES) sum += AT(left + i) * AT(right + i);
    return sum_of(sum);
}

INLINE void clear(float *values, int64_t width) {
    for (int64_t i = 0; i < width; i += LANES) AT(values + i) = all(0);
}

INLINE Floats widened(const int16_t *values) {
    return __builtin_convertvector(__builtin_convertvector(*(const Shorts *)values, Ints), Floats);
}

/* Lambert's continued fraction, cut where it reaches 1. It is within 1e-4 of tanh. */
INLINE Floats tanh_of(Floats x) {
    x = smaller(larger(x, all(-4.97f)), all(4.97f));
    Floats square = x * x;
    return x * (135135.f + square * (17325.f + square * (378.f + square))) /
           (135135.f + square * (62370.f + square * (3150.f + square * 28.f)));
}

/* Unlike one from `tanh_of`, it is precise near zero, where a gate may still multiply large features.
 * e^-x is a power of two times the Taylor series of what is left. */
INLINE Floats sigmoid_of(Floats x) {
    const Floats power = smaller(larger(x, all(-80)), all(80)) * -1.44269504f;
    const Ints whole = __builtin_convertvector(power + 127.5f, Ints);
    const Floats rest = (power - __builtin_convertvector(whole - 127, Floats)) * .69314718f;
    Floats series = all(1);
    for (int term = 6; term; term--) series = 1 + series * rest * (1.f / term);
    return 1 / (1 + (Floats)(whole << 23) * series);
}

/* Adding 1.5 * 2^23 leaves the nearest whole number in a float's lowest bits. */
INLINE void store_rounded(int16_t *out, Floats values) {
    *(Shorts *)out = __builtin_convertvector((Ints)(values + 12582912.f), Shorts);
}
