/* A block of 64 bytes in AVX2; see block_basic.h. */
#pragma once

#include "base/cpu.h"

#include <immintrin.h>

#define BLOCK_TARGET TARGET_AVX2
#define BLOCK_INLINE ALWAYS_INLINE TARGET_AVX2

struct block {
    __m256i low, high;
};

BLOCK_INLINE struct block block_load(const uint8_t *bytes) {
    return (struct block){_mm256_loadu_si256((const void *)bytes),
                          _mm256_loadu_si256((const void *)(bytes + 32))};
}

BLOCK_INLINE uint64_t block_high(struct block block) {
    return (uint32_t)_mm256_movemask_epi8(block.low) | (uint64_t)_mm256_movemask_epi8(block.high) << 32;
}

BLOCK_INLINE uint64_t block_equal(struct block block, uint8_t byte) {
    __m256i sought = _mm256_set1_epi8((char)byte);
    return block_high(
        (struct block){_mm256_cmpeq_epi8(block.low, sought), _mm256_cmpeq_epi8(block.high, sought)});
}

BLOCK_INLINE uint64_t prefix_xor(uint64_t bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

/* Ten at a time, whether or not there are so many, because a loop's end would be mispredicted. */
BLOCK_INLINE void list_bits(uint64_t bits, uint32_t base, uint32_t *list) {
    do {
#pragma GCC unroll 10
        for (int i = 0; i < 10; i++) {
            *list++ = base + (uint32_t)_tzcnt_u64(bits);
            bits = _blsr_u64(bits);
            __asm__("" : "+r"(list)); /* gathering these stores into a vector is slower */
        }
    } while (bits != 0);
}
