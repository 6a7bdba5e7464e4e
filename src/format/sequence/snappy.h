/* A Snappy compressor for rows of data. libsnappy, which still does the reading, spends most of its time
 * there on mispredicted branches, since rows have many short matches. */
#pragma once

#include "base/slice.h"

enum { SNAPPY_MOST_BYTES = 1 << 16, SNAPPY_HASH_BITS = 14 };

/* Working space. Matches are sought at even places only, so the last two are indexed by half a place. */
struct snappy_notes {
    uint16_t latest[1 << SNAPPY_HASH_BITS];
    uint16_t earlier[SNAPPY_MOST_BYTES / 2];
    uint64_t matched[SNAPPY_MOST_BYTES / 128 + 2];
};

/* Writes one raw block and gives its size. `plain` is padded, and at most SNAPPY_MOST_BYTES; `out` has room
 * for a sixth more than that, and padding. */
size_t snappy_pack(struct slice plain, uint8_t *out, struct snappy_notes *notes);
