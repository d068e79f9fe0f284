/* Random numbers by counter: the same seed and index give the same number anywhere. */
#ifndef CN_CORE_RANDOM_H
#define CN_CORE_RANDOM_H

#include <stdint.h>

/* The SplitMix64 generator (Steele, Lea and Flood 2014). */
static inline uint64_t cn_random_bits(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* From 0 up to, not including, 1. */
static inline double cn_random_share(uint64_t seed, uint64_t index)
{
    return (double)(cn_random_bits(seed, index) >> 11) * 0x1p-53;
}

#endif
