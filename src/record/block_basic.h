/* A block of 64 bytes on any processor. block_avx2.h and block_avx512.h define the same names. */
#pragma once

#include "base/vector.h"

#define BLOCK_TARGET
#define BLOCK_INLINE ALWAYS_INLINE

struct block {
    vector parts[4];
};

BLOCK_INLINE struct block block_load(const uint8_t *bytes) {
    return (struct block){
        {vector_load(bytes), vector_load(bytes + 16), vector_load(bytes + 32), vector_load(bytes + 48)}};
}

/* The top bit of each byte. */
BLOCK_INLINE uint64_t block_high(struct block block) {
    return vector_bits(block.parts[0]) | vector_bits(block.parts[1]) << 16 |
           (uint64_t)(vector_bits(block.parts[2]) | vector_bits(block.parts[3]) << 16) << 32;
}

BLOCK_INLINE uint64_t block_equal(struct block block, uint8_t byte) {
    vector sought = vector_of(byte);
    return block_high(
        (struct block){{vector_equal(block.parts[0], sought), vector_equal(block.parts[1], sought),
                        vector_equal(block.parts[2], sought), vector_equal(block.parts[3], sought)}});
}

/* Each bit becomes the parity of itself and those below it. */
BLOCK_INLINE uint64_t prefix_xor(uint64_t bits) {
#pragma GCC unroll 6
    for (unsigned shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* Lists `base` plus the place of each bit. It may write up to 80 entries. */
BLOCK_INLINE void list_bits(uint64_t bits, uint32_t base, uint32_t *list) {
    for (; bits != 0; bits &= bits - 1)
        *list++ = base + (uint32_t)__builtin_ctzll(bits);
}
