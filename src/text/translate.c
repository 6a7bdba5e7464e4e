/* Bytes through a table of 256. */
#include "text/charset.h"
#include "text/levels.h"

#ifdef HAVE_X86_VECTORS
#include <immintrin.h>

TARGET_AVX512 static size_t translate_avx512(const uint8_t table[256], const uint8_t *from, uint8_t *to,
                                             size_t length) {
    __m512i quarters[4];
    for (size_t i = 0; i < 4; i++)
        quarters[i] = _mm512_loadu_si512(table + 64 * i);
    for (size_t at = 0; at < length; at += 64) {
        __mmask64 wanted = _bzhi_u64(~(uint64_t)0, (unsigned)MIN(length - at, 64));
        __m512i bytes = _mm512_maskz_loadu_epi8(wanted, from + at);
        __m512i low = _mm512_permutex2var_epi8(quarters[0], bytes, quarters[1]);
        __m512i high = _mm512_permutex2var_epi8(quarters[2], bytes, quarters[3]);
        _mm512_mask_storeu_epi8(to + at, wanted,
                                _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), low, high));
    }
    return length;
}

/* Looks bytes under 0x80 up in eight rows of sixteen, and gives 0 for the rest. A shuffle gives 0 for a
 * negative index, so a byte meets its own row and those before it; each row is stored XORed with the one
 * before, so that all but its own cancel. */
TARGET_AVX2 static inline __m256i half_lookup(const __m256i rows[8], __m256i bytes) {
    __m256i found = _mm256_shuffle_epi8(rows[0], bytes);
#pragma GCC unroll 7
    for (size_t i = 1; i < 8; i++) {
        bytes = _mm256_subs_epi8(bytes, _mm256_set1_epi8(16));
        found ^= _mm256_shuffle_epi8(rows[i], bytes);
    }
    return found;
}

TARGET_AVX2 static size_t translate_avx2(const uint8_t table[256], const uint8_t *from, uint8_t *to,
                                         size_t length) {
    __m256i rows[16];
    for (size_t i = 0; i < 16; i++)
        rows[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(table + 16 * i)));
    for (size_t i = 15; i > 0; i--)
        if (i != 8)
            rows[i] ^= rows[i - 1];
    size_t at = 0;
    for (; at + 32 <= length; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const void *)(from + at));
        __m256i found = half_lookup(rows, bytes);
        if (_mm256_movemask_epi8(bytes) != 0)
            found |= half_lookup(rows + 8, bytes ^ _mm256_set1_epi8(-0x80));
        _mm256_storeu_si256((void *)(to + at), found);
    }
    return at;
}
#endif

void translate_bytes_at(__attribute__((unused)) enum cpu_level level, const uint8_t table[256],
                        const uint8_t *from, uint8_t *to, size_t length) {
    size_t at = 0;
#ifdef HAVE_X86_VECTORS
    if (level == CPU_AVX512)
        at = translate_avx512(table, from, to, length);
    else if (level == CPU_AVX2 && length >= 64)
        at = translate_avx2(table, from, to, length);
#endif
#pragma GCC unroll 4
    for (; at < length; at++)
        to[at] = table[from[at]];
}

void translate_bytes(const uint8_t table[256], const uint8_t *from, uint8_t *to, size_t length) {
    translate_bytes_at(text_level(), table, from, to, length);
}
