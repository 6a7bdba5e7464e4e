/* The small pieces that both parsers read. A `take` that fails leaves the cursor where it was. */
#pragma once

#include "date/calendar.h"

struct cursor {
    const uint8_t *at, *end;
};

static inline struct cursor cursor_of(struct slice text) {
    return (struct cursor){text.data, text.length > 0 ? text.data + text.length : text.data};
}

static inline bool at_end(const struct cursor *cursor) {
    return cursor->at == cursor->end;
}

/* 0 at the end. */
static inline uint8_t peek(const struct cursor *cursor) {
    return at_end(cursor) ? 0 : *cursor->at;
}

static inline bool take(struct cursor *cursor, uint8_t byte) {
    if (at_end(cursor) || *cursor->at != byte)
        return false;
    cursor->at++;
    return true;
}

/* Up to `most` digits, which is at most 9; gives their count. */
ALWAYS_INLINE int take_digits(struct cursor *cursor, int most, int *value) {
    int count = 0;
    int number = 0;
    for (; count < most && is_digit(peek(cursor)); count++)
        number = number * 10 + (*cursor->at++ - '0');
    *value = number;
    return count;
}

ALWAYS_INLINE bool take_pair(struct cursor *cursor, int *value) {
    const uint8_t *at = cursor->at;
    if (cursor->end - at < 2 || !is_digit(at[0]) || !is_digit(at[1]))
        return false;
    *value = (at[0] - '0') * 10 + (at[1] - '0');
    cursor->at += 2;
    return true;
}

/* Letters, in either case. */
bool take_word(struct cursor *cursor, const char *word, size_t length);

enum name_form { NAME_SHORT = 1, NAME_FULL = 2, NAME_EITHER = NAME_SHORT | NAME_FULL };

/* The name's place in the list, from 1; 0 if there is none. */
int take_name(struct cursor *cursor, const char *const *names, int count, enum name_form form);

bool take_half_of_day(struct cursor *cursor, bool *afternoon);

/* Any count of decimals of a second, so long as nanoseconds hold them. */
bool take_fraction(struct cursor *cursor, int *nanosecond);

/* Z, UTC, GMT, +01, +0100 or +01:00. */
bool take_zone(struct cursor *cursor, int *minutes);
