/* A block of 64 bytes in AVX-512; see block_basic.h. */
#pragma once

#include "base/cpu.h"

#include <immintrin.h>

#define BLOCK_TARGET TARGET_AVX512
#define BLOCK_INLINE ALWAYS_INLINE TARGET_AVX512

struct block {
    __m512i bytes;
};

BLOCK_INLINE struct block block_load(const uint8_t *bytes) {
    return (struct block){_mm512_loadu_si512(bytes)};
}

BLOCK_INLINE uint64_t block_high(struct block block) {
    return _mm512_movepi8_mask(block.bytes);
}

BLOCK_INLINE uint64_t block_equal(struct block block, uint8_t byte) {
    return _mm512_cmpeq_epi8_mask(block.bytes, _mm512_set1_epi8((char)byte));
}

BLOCK_INLINE uint64_t prefix_xor(uint64_t bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

BLOCK_INLINE void list_bits(uint64_t bits, uint32_t base, uint32_t *list) {
    const __m512i every_place =
        _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
                         0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    /* Merging into the source, where zeroing would do, avoids a false dependency on AMD processors. */
    __m512i places = _mm512_mask_compress_epi8(every_place, bits, every_place);
    const uint32_t *end = list + __builtin_popcountll(bits);
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
        _mm512_storeu_si512(list, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        places = _mm512_alignr_epi32(places, places, 4);
        list += 16;
    } while (UNLIKELY(list < end));
}
