/* The inside of a framer: seeker.c finds one record after another, and habits.c and mismatch.c learn from a
 * file's first bytes how it was saved. */
#pragma once

#include "layout/fixed.h"
#include "record/frames.h"

enum {
    DOS_END_MARK = 0x1A,
    ENOUGH_RECORDS = 3, /* to show how a file is framed */
};

/* It may be copied, to try a way of reading. */
struct seeker {
    const struct layout *layout;
    const char *name;
    struct work *work;

    /* What the layout says. */
    const struct record *only; /* NULL if there are several types */
    size_t length;             /* of every record, in bytes; 0 if they differ */
    size_t longest;            /* in bytes, with room for its framing */
    size_t binary_end;         /* of the last field that is not text */
    bool starts_binary;
    bool keeps_any_byte; /* `write` can put what looks like a delimiter in a record */
    bool has_fillers;    /* and other programs can put it there */
    bool takes_blank;    /* a record of blanks is valid */

    /* What the file shows. */
    enum framing framing;
    struct slice ending; /* of a record; in a file of lines, a carriage return may come before it */
    bool stripped;       /* lines have lost their trailing blanks, so the first line end is the record's */
    bool padded;         /* lines have kept them */

    uint64_t count; /* of records so far */
    uint64_t offset, blank_lines;
    size_t block_left;
};

void seeker_prepare(struct seeker *seeker, const struct layout *layout);

/* Adds the frames of up to `limit` records at the start of `bytes`, and gives the bytes used. It stops early
 * at framing that cannot be followed, and sets the error. */
size_t seeker_find(struct seeker *seeker, struct slice bytes, bool at_end, size_t limit,
                   struct buffer *frames, struct error *error);

/* A record's length in bytes, from its first bytes; 0 if they do not tell. */
size_t seeker_expect(const struct seeker *seeker, struct slice bytes);

/* `first` is the start of the file, after any byte-order mark. */
bool seeker_learn_habits(struct seeker *seeker, struct slice first, bool at_end, struct arena *arena,
                         struct error *error);

/* Refuses a file whose start shows another framing or encoding than the layout's. */
bool seeker_check_match(const struct seeker *seeker, struct slice first, struct error *error);

/* Gives the length of the byte-order mark that begins the file, and refuses that of another encoding. */
bool seeker_find_order_mark(const struct seeker *seeker, struct slice first, size_t *length,
                            struct error *error);

/* The length of so many characters, in bytes that need not be valid. Those past the end count one each. */
size_t utf8_bytes_of(struct slice bytes, size_t characters);
