/* The scanner's loops. Each scan_*.c includes this after its own block_*.h. */
#pragma once

#include "record/scanner.h"

/* The bytes of a block that matter, before quotes are taken into account. */
struct tokens {
    uint64_t quotes, separators, row_ends; /* the first byte of each */
    uint64_t tails;                        /* the last bytes of both delimiters */
    uint64_t escapes;
};

/* What one block leaves to the next. */
struct carry {
    uint64_t inside; /* all ones within quotes */
    uint64_t may_open, closed, after_cr, escaped;
    uint64_t tails; /* of a delimiter that runs into the next block */
    size_t matched; /* the offset after the latest long delimiter */
    uint64_t high, inner_breaks;
};

/* The bytes that follow an escape. */
BLOCK_INLINE uint64_t find_escaped(uint64_t escapes, struct carry *carry) {
    uint64_t escaped = carry->escaped;
    carry->escaped = 0;
    for (escapes &= ~escaped; escapes != 0;) {
        uint64_t first = escapes & -escapes;
        escaped |= first << 1;
        carry->escaped = first >> 63;
        escapes &= ~(first | first << 1);
    }
    return escaped;
}

/* Keeps those of the first bytes in `tokens` that begin a whole delimiter, from left to right. */
BLOCK_INLINE void match_delimiters(const struct grammar *grammar, struct slice bytes, size_t offset,
                                   struct tokens *tokens, struct carry *carry) {
    uint64_t candidates = tokens->separators | (grammar->row_end.length > 0 ? tokens->row_ends : 0);
    tokens->separators &= ~candidates;
    tokens->row_ends &= ~candidates;
    tokens->tails = (tokens->tails & ~candidates) | carry->tails;
    carry->tails = 0;
    for (; candidates != 0; candidates &= candidates - 1) {
        size_t place = (size_t)__builtin_ctzll(candidates);
        struct slice rest = slice_from(bytes, offset + place);
        size_t separator = slice_starts_with(rest, grammar->separator) ? grammar->separator.length : 0;
        size_t row_end = slice_starts_with(rest, grammar->row_end) ? grammar->row_end.length : 0;
        size_t length = MAX(separator, row_end);
        if (length == 0 || offset + place < carry->matched)
            continue;
        *(row_end == length ? &tokens->row_ends : &tokens->separators) |= (uint64_t)1 << place;
        size_t last = place + length - 1;
        *(last < BLOCK_BYTES ? &tokens->tails : &carry->tails) |= (uint64_t)1 << last % BLOCK_BYTES;
        carry->matched = offset + place + length;
    }
}

/* A plain grammar has a separator of one byte, ordinary line ends, a quote and no escape. */
BLOCK_INLINE struct tokens find_tokens(const struct grammar *grammar, bool plain, struct slice bytes,
                                       size_t offset, uint8_t separator, uint64_t live, struct carry *carry) {
    struct block block = block_load(bytes.data + offset);
    struct tokens tokens = {0};
    carry->high |= block_high(block) & live;
    if (!plain && grammar->escape != 0) {
        tokens.escapes = block_equal(block, grammar->escape) & live;
        live &= ~find_escaped(tokens.escapes, carry);
    }
    if (plain || grammar->quote != 0)
        tokens.quotes = block_equal(block, grammar->quote) & live;
    tokens.separators = block_equal(block, separator) & live;
    if (plain || grammar->row_end.length == 0) {
        uint64_t crs = block_equal(block, '\r') & live;
        uint64_t lfs = block_equal(block, '\n') & live;
        tokens.row_ends = crs | (lfs & ~(crs << 1 | carry->after_cr));
        tokens.tails = tokens.separators | crs | lfs;
        carry->after_cr = crs >> 63;
    } else {
        tokens.row_ends = block_equal(block, grammar->row_end.data[0]) & live;
        tokens.tails = tokens.separators | tokens.row_ends;
    }
    if (!plain && (grammar->separator.length > 1 || grammar->row_end.length > 1))
        match_delimiters(grammar, bytes, offset, &tokens, carry);
    return tokens;
}

/* The bytes inside quotes are the prefix XOR of the quotes. A quote opens only at the start of a value or
 * straight after a closing quote; any other that seems to is data, and flips back all that follows it. */
BLOCK_INLINE struct marks mark_block(struct tokens tokens, struct carry *carry) {
    uint64_t inside = prefix_xor(tokens.quotes) ^ carry->inside;
    uint64_t closing = 0;
    for (;;) {
        closing = tokens.quotes & ~inside;
        uint64_t strays = tokens.quotes & inside & ~((tokens.tails | closing) << 1 | carry->may_open);
        if (LIKELY(strays == 0))
            break;
        uint64_t first = strays & -strays;
        tokens.quotes ^= first;
        inside ^= -first;
    }
    uint64_t ends = (tokens.separators | tokens.row_ends) & ~inside;
    uint64_t inner_breaks = (tokens.row_ends & inside) | tokens.escapes;
    uint64_t awkward = ((closing << 1 | carry->closed) & ~ends) | inner_breaks;
    carry->inner_breaks |= inner_breaks;
    carry->inside = (uint64_t)((int64_t)inside >> 63);
    carry->may_open = (tokens.tails | closing) >> 63;
    carry->closed = closing >> 63;
    return (struct marks){ends, tokens.row_ends & ~inside, awkward};
}

BLOCK_INLINE void scan_blocks(struct grammar grammar, bool plain, struct slice bytes, struct scan *scan) {
    struct marks *marks = BUFFER_ITEMS(&scan->marks, struct marks);
    struct carry carry = {.may_open = 1};
    uint8_t separator = grammar.separator.data[0];
    size_t rows = 0;
    size_t offset = 0;
    for (; offset + BLOCK_BYTES <= bytes.length; offset += BLOCK_BYTES, marks++) {
        *marks = mark_block(find_tokens(&grammar, plain, bytes, offset, separator, ~0ULL, &carry), &carry);
        rows += count_rows(marks->row_ends);
    }
    uint64_t live = rows_below(bytes.length - offset);
    *marks = mark_block(find_tokens(&grammar, plain, bytes, offset, separator, live, &carry), &carry);
    scan->rows = rows + count_rows(marks->row_ends);
    scan->in_quotes = carry.inside != 0;
    scan->beyond_ascii = carry.high != 0;
    scan->inner_breaks = carry.inner_breaks != 0;
}

BLOCK_TARGET static void scan_bytes(const struct grammar *grammar, struct slice bytes, bool at_end,
                                    struct scan *scan) {
    scan->marks.length = 0;
    buffer_extend(&scan->marks, (bytes.length / BLOCK_BYTES + 1) * sizeof(struct marks));
    if (grammar->separator.length == 1 && grammar->row_end.length == 0 && grammar->quote != 0 &&
        grammar->escape == 0)
        scan_blocks(*grammar, true, bytes, scan);
    else
        scan_blocks(*grammar, false, bytes, scan);
    scan_settle_end(grammar, bytes, at_end, scan);
}

/* Notes the rows, counting from `first`, that a block's awkward bytes lie in. */
BLOCK_INLINE rowset awkward_rows(struct marks marks, size_t first) {
    rowset rows = 0;
    for (; marks.awkward != 0; marks.awkward &= marks.awkward - 1) {
        size_t row = first + count_rows(marks.row_ends & (marks.awkward - 1) & ~marks.awkward);
        rows |= row < BATCH_ROWS ? one_row(row) : 0;
    }
    return rows;
}

/* Two at a time, whether or not there are so many, because a loop's end would be mispredicted. */
BLOCK_INLINE void list_rows(struct marks marks, size_t ends_before, uint32_t *ends_through) {
    uint64_t rest = marks.row_ends;
    do {
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            *ends_through++ = (uint32_t)(ends_before + count_rows(marks.ends & (rest ^ (rest - 1))));
            rest &= rest - 1;
        }
    } while (rest != 0);
}

BLOCK_TARGET static void spread_rows(const struct scan *scan, size_t from, size_t most,
                                     struct spread *spread) {
    const struct marks *next = BUFFER_ITEMS(&scan->marks, struct marks) + from / BLOCK_BYTES;
    uint64_t live = ~rows_below(from % BLOCK_BYTES);
    struct marks marks = {next->ends & live, next->row_ends & live, next->awkward & live};
    uint32_t *ends = spread->ends;
    size_t capacity = spread->capacity;
    size_t count = 0;
    size_t rows = 0;
    spread->dropped = 0;
    spread->awkward = 0;
    for (size_t base = from - from % BLOCK_BYTES;; base += BLOCK_BYTES, marks = *++next) {
        list_bits(marks.ends, (uint32_t)base, ends + count);
        list_rows(marks, count, spread->ends_through + rows);
        if (UNLIKELY(marks.awkward != 0))
            spread->awkward |= awkward_rows(marks, rows);
        count += count_rows(marks.ends);
        rows += count_rows(marks.row_ends);
        if (rows >= most || (count > capacity && rows > 0))
            break;
        if (UNLIKELY(count > capacity)) {
            spread->dropped += count - capacity;
            count = capacity;
        }
    }
    spread->row_count = MIN(rows, most);
}
