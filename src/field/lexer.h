/* Reads the commonest numbers, such as -12.5, in one vector each, for the shortcuts of the numeric forms. */
#pragma once

#include "decimal/plain.h"
#include "field/field.h"

/* What is the same for a whole column. */
struct lexer {
    vector mark;
    vector whole_lanes;
    size_t scale;
    size_t gap;           /* lanes left for a point between the whole part and the decimals */
    size_t doubtful_tail; /* a length of mark and decimals that may be a group of thousands instead */
    bool exact_differs;   /* exact cells have another mark */
};

struct lexed {
    vector digits;       /* right-aligned, with `scale` decimals; '0' in every other lane */
    size_t whole_length; /* without leading zeros, but at least 1 */
    bool negative;       /* never for zero */
};

/* False if the field's numbers all need the general way. */
bool lexer_prepare(struct lexer *lexer, const struct field *field, const struct work *work, size_t gap);

ALWAYS_INLINE bool lex_number(const struct lexer *lexer, struct cell cell, struct lexed *lexed) {
    size_t length = cell.length;
    if (UNLIKELY(length - 1 >= LANES || (lexer->exact_differs && (cell.flags & CELL_EXACT))))
        return false;
    vector text = vector_load(cell.data);
    size_t negative = cell.data[0] == '-';
    uint32_t end = 1U << length;
    uint32_t others = ~vector_bits(vector_between(text, '0', '9')) & (end - 1) & ~(uint32_t)negative;
    uint32_t marks = vector_bits(vector_equal(text, lexer->mark));
    size_t mark_at = (size_t)__builtin_ctz(others | end);
    size_t whole_length = mark_at - negative;
    size_t tail = length - mark_at;
    size_t decimals = tail - (tail != 0);
    size_t whole_end = LANES - lexer->scale - lexer->gap;
    bool leading_zero = (cell.data[negative] == '0') & (whole_length > 1);
    if (UNLIKELY((others & (~marks | (others - 1))) | (whole_length - 1 >= whole_end) | leading_zero |
                 (decimals > lexer->scale) | (tail == lexer->doubtful_tail)))
        return false;
    size_t decimals_at = LANES - lexer->scale;
    vector whole = (vector_load(cell.data + mark_at - whole_end) ^ '0') & lexer->whole_lanes &
                   ~vector_first(whole_end - whole_length);
    vector fraction = (vector_load(cell.data + mark_at + 1 - decimals_at) ^ '0') &
                      ~vector_first(decimals_at) & vector_first(decimals_at + decimals);
    vector values = whole | fraction;
    bool zero = vector_bits(vector_equal(values, vector_of(0))) == ALL_LANES;
    *lexed = (struct lexed){values ^ '0', whole_length, negative & !zero};
    return true;
}

/* The reverse, for reading. */
ALWAYS_INLINE struct cell plain_of_digits(vector digits, size_t scale, bool negative, uint8_t *out) {
    return cell_of(plain_from_digits(digits, scale, negative, out), CELL_EXACT);
}
