/* Two passes, with hardly a branch in either: the first notes every place whose next bytes were seen before,
 * and the second hops from the end of each match to the next such place. */
#include "format/sequence/snappy.h"

#include "base/vector.h"

enum {
    LEAST_MATCH = 6,
    LONGEST_COPY = 64,
    LONGEST_TAGGED_LITERAL = 60, /* its length fits in its tag */
    TWO_BYTE_LITERAL = 61 << 2,
    TWO_BYTE_COPY = 2,
};

ALWAYS_INLINE uint64_t match_key(const uint8_t *bytes) {
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof word);
    return word << (64 - 8 * LEAST_MATCH);
}

ALWAYS_INLINE size_t hash_of(uint64_t key, unsigned bits) {
    return key * 0x9E3779B97F4A7C15U >> (64 - bits);
}

/* Looks at the first `count` even places, and perhaps a few more in the padding. */
ALWAYS_INLINE void note_matches(const uint8_t *bytes, size_t count, unsigned hash_bits,
                                struct snappy_notes *notes) {
    memset(notes->latest, 0, sizeof *notes->latest << hash_bits);
    uint8_t *matched = (uint8_t *)notes->matched;
    for (size_t first = 0; first < count; first += 8) {
        unsigned bits = 0;
#pragma GCC unroll 8
        for (size_t i = 8, half = first; i > 0; i--, half++) {
            uint64_t key = match_key(bytes + 2 * half);
            uint16_t earlier = notes->earlier[half] = notes->latest[hash_of(key, hash_bits)];
            notes->latest[hash_of(key, hash_bits)] = (uint16_t)(2 * half);
            notes->latest[hash_of(match_key(bytes + 2 * half + 1), hash_bits)] = (uint16_t)(2 * half + 1);
            bits |= (unsigned)(match_key(bytes + earlier) == key) << (8 - i);
        }
        *matched++ = (uint8_t)bits;
    }
    memset(matched, 0, sizeof(uint64_t));
}

/* The first even place from `at` on that has a match, or else one that is not below `end`. */
ALWAYS_INLINE size_t next_match(const struct snappy_notes *notes, size_t at, size_t end) {
    for (size_t half = (at + 1) / 2; 2 * half < end; half += 56) {
        uint64_t bits = 0;
        memcpy(&bits, (const uint8_t *)notes->matched + half / 8, sizeof bits);
        bits >>= half % 8;
        if (LIKELY(bits != 0))
            return 2 * (half + (size_t)__builtin_ctzll(bits));
    }
    return end;
}

ALWAYS_INLINE uint64_t equal_bits(const uint8_t *a, const uint8_t *b) {
    return vector_bits(vector_equal(vector_load(a), vector_load(b))) |
           vector_bits(vector_equal(vector_load(a + LANES), vector_load(b + LANES))) << LANES;
}

/* At most LONGEST_COPY - 1, which leaves room to take in the byte before. */
ALWAYS_INLINE size_t match_length(const uint8_t *a, const uint8_t *b) {
    uint64_t equal = equal_bits(a, b);
    if (UNLIKELY(equal == UINT32_MAX))
        equal |= equal_bits(a + 2 * LANES, b + 2 * LANES) << 33 >> 1;
    return (size_t)__builtin_ctzll(~equal);
}

ALWAYS_INLINE uint8_t *put_element(uint8_t *out, size_t tag, size_t number) {
    uint32_t element = (uint32_t)(tag | number << 8);
    memcpy(out, &element, sizeof element);
    return out + 3;
}

/* Writes nothing for a length of 0. */
ALWAYS_INLINE uint8_t *put_literal(uint8_t *out, const uint8_t *bytes, size_t length) {
    if (UNLIKELY(length > LONGEST_TAGGED_LITERAL))
        return mempcpy(put_element(out, TWO_BYTE_LITERAL, length - 1), bytes, length);
    *out = (uint8_t)((length - 1) << 2);
    memcpy(out + 1, bytes, 4 * LANES);
    return out + length + (length > 0);
}

size_t snappy_pack(struct slice plain, uint8_t *out, struct snappy_notes *notes) {
    const uint8_t *bytes = plain.data;
    uint8_t *at = out;
    size_t size = plain.length;
    for (; size >= 0x80; size >>= 7)
        *at++ = (uint8_t)(size | 0x80);
    *at++ = (uint8_t)size;
    size_t end = plain.length - MIN(plain.length, LEAST_MATCH - 1); /* no match begins here or after */
    if (plain.length > 1 << 10)
        note_matches(bytes, (end + 1) / 2, SNAPPY_HASH_BITS, notes);
    else
        note_matches(bytes, (end + 1) / 2, 8, notes);
    size_t done = 0;
    for (size_t place = next_match(notes, 1, end); place < end; place = next_match(notes, done, end)) {
        size_t earlier = notes->earlier[place / 2];
        size_t length = match_length(bytes + place, bytes + earlier);
        length = MIN(length, plain.length - place);
        size_t back = (place > done) & (earlier > 0) & (bytes[place - 1] == (bytes + earlier)[-1]);
        at = put_literal(at, bytes + done, place - back - done);
        at = put_element(at, (length + back - 1) << 2 | TWO_BYTE_COPY, place - earlier);
        done = place + length;
    }
    return (size_t)(put_literal(at, bytes + done, plain.length - done) - out);
}
