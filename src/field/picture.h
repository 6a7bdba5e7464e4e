/* COBOL's PICTURE strings, such as S9(9)V99 and $ZZ,ZZ9.99CR. */
#pragma once

#include "base/arena.h"

enum picture_kind {
    PICTURE_TEXT,    /* X and A, perhaps with other symbols */
    PICTURE_NUMERIC, /* 9, S, V and P; also S9.99, which some compilers take for zoned with a stored point */
    PICTURE_EDITED
};

enum { MAX_EDITED_WIDTH = 64, MAX_EDITED_DIGITS = 38 };

struct picture {
    enum picture_kind kind;
    size_t width; /* in characters, without any separate sign */
    size_t digits;
    int scale;
    bool has_sign, has_point;
    /* Of a number: in capitals, with repeats written out, and a point for the decimal mark. */
    const char *symbols;
    char floating; /* the $, + or - that moves up to the first digit; otherwise 0 */
};

/* `comma` is COBOL's DECIMAL-POINT IS COMMA. NULL, or what is wrong, as words that follow "the picture". */
const char *picture_parse(const char *text, bool comma, struct arena *arena, struct picture *picture);

/* `at` points into the symbols. A floating symbol's first place is for the symbol alone. */
bool picture_holds_digit(const struct picture *picture, const char *at);

/* The fewest bytes of binary that hold so many digits. */
size_t picture_least_width(size_t digits, bool has_sign);

/* The bytes that IBM's compilers give to COMP; for more digits than they allow, the fewest with a sign. */
size_t picture_binary_width(size_t digits);

const struct edit_mask *edit_mask_new(const struct picture *picture, bool comma, bool blank_when_zero,
                                      struct arena *arena);
