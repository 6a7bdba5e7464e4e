/* Finds where ASCII, and valid UTF-8, end. */
#include "base/vector.h"
#include "text/levels.h"
#include "text/unicode.h"

#ifdef HAVE_X86_VECTORS
#include <immintrin.h>
#endif

size_t ascii_length(struct slice bytes) {
    const uint8_t *data = bytes.data;
    size_t at = 0;
    for (; at + 64 <= bytes.length; at += 64)
        if (vector_bits(vector_load(data + at) | vector_load(data + at + 16) | vector_load(data + at + 32) |
                        vector_load(data + at + 48)) != 0)
            break;
    for (uint64_t word = 0; at + sizeof word <= bytes.length; at += sizeof word) {
        memcpy(&word, data + at, sizeof word);
        if ((word & 0x8080808080808080U) != 0)
            break;
    }
    while (at < bytes.length && data[at] < 0x80)
        at++;
    return at;
}

/* Of the character of several bytes that `bytes` begins with; 0 if there is none. */
static size_t sequence_length(struct slice bytes) {
    uint8_t lead = bytes.data[0];
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || bytes.length < length)
        return 0;
    uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (bytes.data[1] < lowest || bytes.data[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++)
        if (!is_continuation(bytes.data[i]))
            return 0;
    return length;
}

static size_t valid_from(struct slice bytes, size_t at) {
    while (at < bytes.length) {
        struct slice rest = slice_from(bytes, at);
        size_t length = rest.data[0] < 0x80 ? ascii_length(rest) : sequence_length(rest);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}

#ifdef HAVE_X86_VECTORS
/* Keiser and Lemire's method. Each fault shows in a pair of bytes, and three tables say which faults each of
 * the pair's first three nibbles allows. */
enum {
    CUT_SHORT = 1,  /* a lead, then no continuation */
    STRAY = 2,      /* ASCII, then a continuation */
    OVERLONG_2 = 4, /* C0 or C1 */
    OVERLONG_3 = 8, /* E0 80 to E0 9F */
    SURROGATE = 16, /* ED A0 to ED BF */
    TOO_HIGH = 32,  /* F4 to FF, then 90 or more */
    BAD_F_80 = 64,  /* F0, or F5 to FF, then 80 to 8F */
    RUNS_ON = 128,  /* two continuations: right only after a lead of three or four bytes */
    ANY = CUT_SHORT | STRAY | RUNS_ON,
    PAST_F4 = ANY | TOO_HIGH | BAD_F_80,
    FOLLOWS = STRAY | RUNS_ON | OVERLONG_2,
};

// clang-format off
static const uint8_t by_first_high[16] = {
    STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, RUNS_ON, RUNS_ON, RUNS_ON, RUNS_ON,
    CUT_SHORT | OVERLONG_2, CUT_SHORT, CUT_SHORT | OVERLONG_3 | SURROGATE, CUT_SHORT | TOO_HIGH | BAD_F_80};
static const uint8_t by_first_low[16] = {
    ANY | OVERLONG_2 | OVERLONG_3 | BAD_F_80, ANY | OVERLONG_2, ANY, ANY, ANY | TOO_HIGH,
    PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4, PAST_F4 | SURROGATE, PAST_F4, PAST_F4};
static const uint8_t by_second_high[16] = {
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT,
    FOLLOWS | OVERLONG_3 | BAD_F_80, FOLLOWS | OVERLONG_3 | TOO_HIGH,
    FOLLOWS | SURROGATE | TOO_HIGH, FOLLOWS | SURROGATE | TOO_HIGH,
    CUT_SHORT, CUT_SHORT, CUT_SHORT, CUT_SHORT};
// clang-format on

TARGET_AVX2 static inline __m256i load32(const uint8_t *bytes) {
    return _mm256_loadu_si256((const void *)bytes);
}

TARGET_AVX2 static inline __m256i by_nibble(const uint8_t table[16], __m256i nibbles) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)),
                               nibbles & _mm256_set1_epi8(0x0F));
}

/* Reads the three bytes before `at` too. */
TARGET_AVX2 static inline __m256i faults_at(const uint8_t *at) {
    __m256i first = load32(at - 1);
    __m256i faults = by_nibble(by_first_high, _mm256_srli_epi16(first, 4)) & by_nibble(by_first_low, first) &
                     by_nibble(by_second_high, _mm256_srli_epi16(load32(at), 4));
    __m256i must_run_on = _mm256_subs_epu8(load32(at - 2), _mm256_set1_epi8(0xE0 - 0x80)) |
                          _mm256_subs_epu8(load32(at - 3), _mm256_set1_epi8(0xF0 - 0x80));
    return faults ^ (must_run_on & _mm256_set1_epi8(-0x80));
}

/* A place between characters, before which all is valid. */
TARGET_AVX2 static size_t valid_blocks(struct slice bytes) {
    size_t at = valid_from(slice_head(bytes, 8), 0);
    if (at < 3)
        return at;
    for (; at + 64 <= bytes.length; at += 64) {
        const uint8_t *block = bytes.data + at;
        if (_mm256_movemask_epi8(load32(block - 3) | load32(block) | load32(block + 32)) == 0)
            continue;
        __m256i faults = faults_at(block) | faults_at(block + 32);
        if (!_mm256_testz_si256(faults, faults))
            break;
    }
    do
        at--;
    while (is_continuation(bytes.data[at]));
    return at;
}
#endif

size_t utf8_valid_length_at(__attribute__((unused)) enum cpu_level level, struct slice bytes) {
#ifdef HAVE_X86_VECTORS
    if (bytes.length >= 128 && level >= CPU_AVX2)
        return valid_from(bytes, valid_blocks(bytes));
#endif
    return valid_from(bytes, 0);
}

size_t utf8_valid_length(struct slice bytes) {
    return utf8_valid_length_at(text_level(), bytes);
}
