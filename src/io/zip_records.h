/* The records around the one deflated file of a zip, as in PKWARE's APPNOTE, section 4.3. */
#pragma once

#include "io/container.h"

/* The low `count` bytes, lowest first. */
static inline void append_little_endian(struct buffer *out, uint64_t number, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_append_byte(out, (uint8_t)(number >> 8 * i));
}

bool needs_zip64(const struct container *zip);

/* Its length does not depend on the sizes, so it can be replaced once they turn out to need Zip64. */
void append_zip_opening(const struct container *zip, struct buffer *out);

/* All that follows the deflate data. */
void append_zip_ending(const struct container *zip, struct buffer *out);
