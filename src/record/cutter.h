/* The in-order step of reading rows that the scanner can mark: it finds whole rows, and counts lines. */
#pragma once

#include "record/reader.h"
#include "record/scanner.h"

struct cutter {
    const struct scanner *scanner;
    struct grammar grammar;
    struct intake *intake;
    uint64_t line;          /* where the next chunk begins */
    uint64_t skip_last;     /* rows at the end, not counting blank ones, that are no data */
    bool skips_last_blanks; /* blank rows at the end are none either */
    struct buffer *skipped; /* those rows, once the end is reached */
};

/* What is known of a chunk, and how much of it is left. */
struct cut {
    struct scan scan;
    struct slice bytes; /* a line feed follows them */
    size_t offset, rows_left;
    uint64_t line;
    size_t valid_end; /* the bytes from `offset` to here are UTF-8 */
};

struct cutter cutter_of(struct intake *intake, struct grammar grammar, uint64_t line, struct arena *arena);

/* A reader's cut step, which also sets its postamble. */
bool cutter_cut(struct cutter *cutter, struct reader *reader, struct cut *cut, struct chunk *chunk,
                struct error *error);

/* Takes up to `room` more rows of the cut; false if there are none. The caller moves its offset and line. */
bool cutter_spread(const struct cutter *cutter, struct cut *cut, size_t room, struct spread *spread);

/* Rejects the rows of a batch, just taken from the cut, that are not UTF-8, and gives them null cells. */
void cut_check_encoding(struct cut *cut, struct batch *batch, const char *cure);

#define ENCODING_CURE "; name the extract's encoding with --input-encoding, such as CP1252 or UTF-16"

/* Makes every cell of a row a null. */
void batch_null_row(struct batch *batch, size_t row);
