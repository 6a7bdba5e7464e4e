#include "date/cursor.h"

enum { CASE_BIT = 0x20 };

bool take_word(struct cursor *cursor, const char *word, size_t length) {
    if ((size_t)(cursor->end - cursor->at) < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if ((cursor->at[i] | CASE_BIT) != (word[i] | CASE_BIT))
            return false;
    cursor->at += length;
    return true;
}

int take_name(struct cursor *cursor, const char *const *names, int count, enum name_form form) {
    for (int i = 0; i < count; i++) {
        struct cursor rest = *cursor;
        if (!take_word(&rest, names[i], SHORT_NAME_LENGTH))
            continue;
        const char *ending = names[i] + SHORT_NAME_LENGTH;
        bool is_full = form != NAME_SHORT && take_word(&rest, ending, strlen(ending));
        if (form == NAME_FULL && !is_full)
            return 0;
        *cursor = rest;
        return i + 1;
    }
    return 0;
}

bool take_half_of_day(struct cursor *cursor, bool *afternoon) {
    *afternoon = take_word(cursor, "PM", 2);
    return *afternoon || take_word(cursor, "AM", 2);
}

bool take_fraction(struct cursor *cursor, int *nanosecond) {
    struct cursor rest = *cursor;
    int count = take_digits(&rest, FRACTION_DIGITS, nanosecond);
    while (peek(&rest) == '0')
        rest.at++;
    if (count == 0 || is_digit(peek(&rest)))
        return false;
    *nanosecond *= (int)powers_of_ten_to_nine[FRACTION_DIGITS - count];
    *cursor = rest;
    return true;
}

static bool take_offset(struct cursor *cursor, int *minutes) {
    struct cursor rest = *cursor;
    bool west = take(&rest, '-');
    int hour = 0;
    int minute = 0;
    if (!(west || take(&rest, '+')) || !take_pair(&rest, &hour))
        return false;
    bool has_colon = take(&rest, ':');
    if ((!take_pair(&rest, &minute) && has_colon) || hour > 23 || minute > 59)
        return false;
    *minutes = (west ? -1 : 1) * (hour * 60 + minute);
    *cursor = rest;
    return true;
}

bool take_zone(struct cursor *cursor, int *minutes) {
    *minutes = 0;
    return take(cursor, 'Z') || take_offset(cursor, minutes) || take(cursor, 'z') ||
           take_word(cursor, "UTC", 3) || take_word(cursor, "GMT", 3);
}
