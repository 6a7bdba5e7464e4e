#include "decimal/number.h"

/* Zero with no digits still points at readable bytes, for vector loads. */
static const uint8_t no_digits[2 * PADDING];

static bool all_zeros(struct slice digits) {
    return slice_trim_start(digits, '0').length == 0;
}

bool number_is_zero(const struct number *number) {
    return number->whole.length == 0 && all_zeros(number->fraction);
}

struct number number_of(struct slice whole, struct slice fraction, bool negative) {
    struct number number = {slice_trim_start(whole, '0'), fraction, false};
    number.negative = negative && !number_is_zero(&number);
    return number;
}

/* The digit worth 10 to the `power`. */
static uint8_t digit_at(const struct number *number, ptrdiff_t power) {
    if (power >= 0)
        return (size_t)power < number->whole.length
                   ? number->whole.data[number->whole.length - 1 - (size_t)power]
                   : '0';
    return (size_t)-power <= number->fraction.length ? number->fraction.data[-power - 1] : '0';
}

size_t coefficient_length(const struct number *number, int scale) {
    ptrdiff_t length = (ptrdiff_t)number->whole.length + scale;
    if (number->whole.length == 0) {
        size_t significant = slice_trim_start(number->fraction, '0').length;
        length = significant > 0 ? length - (ptrdiff_t)(number->fraction.length - significant) : 0;
    }
    return (size_t)MAX(length, 0);
}

/* Copies the part of `span` that falls within `count` digits, when it starts at `start`. */
static void copy_clipped(uint8_t *digits, size_t count, ptrdiff_t start, struct slice span) {
    ptrdiff_t from = MAX(start, 0);
    ptrdiff_t to = MIN(start + (ptrdiff_t)span.length, (ptrdiff_t)count);
    if (from < to)
        memcpy(digits + from, span.data + (from - start), (size_t)(to - from));
}

void coefficient_write(const struct number *number, int scale, uint8_t *digits, size_t count) {
    ptrdiff_t point = (ptrdiff_t)count - scale;
    memset(digits, '0', count);
    copy_clipped(digits, count, point - (ptrdiff_t)number->whole.length, number->whole);
    copy_clipped(digits, count, point, number->fraction);
}

struct number number_from_coefficient(struct slice digits, int scale, bool negative, struct arena *scratch) {
    if (scale >= 0 && (size_t)scale <= digits.length) {
        size_t point = digits.length - (size_t)scale;
        return number_of(slice_head(digits, point), slice_from(digits, point), negative);
    }
    struct number coefficient = number_of(digits, (struct slice){no_digits + PADDING, 0}, negative);
    return number_shifted(coefficient, -scale, scratch);
}

struct number number_shifted(struct number number, int exponent, struct arena *scratch) {
    if (exponent == 0)
        return number;
    size_t whole = (size_t)MAX((ptrdiff_t)number.whole.length + exponent, 0);
    size_t decimals = (size_t)MAX((ptrdiff_t)number.fraction.length - exponent, 0);
    uint8_t *digits = arena_bytes(scratch, whole + decimals);
    coefficient_write(&number, (int)decimals + exponent, digits, whole + decimals);
    return number_of((struct slice){digits, whole}, (struct slice){digits + whole, decimals},
                     number.negative);
}

bool rounds_away(enum rounding mode, bool negative, bool last_digit_odd, enum remainder remainder) {
    bool is_inexact = remainder != REMAINDER_NONE;
    switch (mode) {
    case ROUND_HALF_UP:
        return remainder >= REMAINDER_HALF;
    case ROUND_HALF_EVEN:
        return remainder + last_digit_odd > REMAINDER_HALF;
    case ROUND_UP:
        return is_inexact;
    case ROUND_FLOOR:
        return is_inexact & negative;
    case ROUND_CEILING:
        return is_inexact & !negative;
    default:
        return false;
    }
}

/* Whether any digit after the first `scale` decimals is not zero. */
static bool has_digits_past(const struct number *number, int scale) {
    if (scale >= 0)
        return !all_zeros(slice_from(number->fraction, MIN((size_t)scale, number->fraction.length)));
    size_t kept = number->whole.length - MIN((size_t)-scale, number->whole.length);
    return !all_zeros(slice_from(number->whole, kept)) || !all_zeros(number->fraction);
}

static enum remainder remainder_past(const struct number *number, int scale) {
    uint8_t first = digit_at(number, -(ptrdiff_t)scale - 1);
    if (first == '0')
        return has_digits_past(number, scale + 1) ? REMAINDER_BELOW_HALF : REMAINDER_NONE;
    if (first == '5')
        return has_digits_past(number, scale + 1) ? REMAINDER_ABOVE_HALF : REMAINDER_HALF;
    return first < '5' ? REMAINDER_BELOW_HALF : REMAINDER_ABOVE_HALF;
}

/* Cut to `scale` decimals, and then one unit further from zero if `away`. */
static struct number cut_to_scale(const struct number *number, int scale, bool away, struct arena *scratch) {
    if (!away && scale >= 0)
        return number_of(number->whole, slice_head(number->fraction, (size_t)scale), number->negative);
    size_t count = 1 + (size_t)MAX((ptrdiff_t)number->whole.length + scale, 0);
    uint8_t *digits = arena_bytes(scratch, count);
    coefficient_write(number, scale, digits, count);
    if (away) {
        size_t at = count - 1;
        while (digits[at] == '9')
            digits[at--] = '0';
        digits[at]++;
    }
    return number_from_coefficient((struct slice){digits, count}, scale, number->negative, scratch);
}

bool number_round(struct number *number, int scale, enum rounding mode, struct arena *scratch) {
    if (LIKELY(scale >= 0 && number->fraction.length <= (size_t)scale))
        return false;
    enum remainder remainder = remainder_past(number, scale);
    if (remainder == REMAINDER_NONE) {
        number->fraction.length = (size_t)MAX(scale, 0);
        return false;
    }
    if (mode != ROUND_ERROR) {
        bool odd = digit_at(number, -(ptrdiff_t)scale) & 1;
        *number = cut_to_scale(number, scale, rounds_away(mode, number->negative, odd, remainder), scratch);
    }
    return true;
}

/* As a dictionary would, so a digit string comes after its own start. */
static int compare_digits(struct slice a, struct slice b) {
    size_t common = MIN(a.length, b.length);
    int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? (order > 0) - (order < 0) : (a.length > b.length) - (a.length < b.length);
}

static int compare_magnitudes(const struct number *a, const struct number *b) {
    if (a->whole.length != b->whole.length)
        return a->whole.length < b->whole.length ? -1 : 1;
    int order = compare_digits(a->whole, b->whole);
    if (order != 0)
        return order;
    return compare_digits(slice_trim_end(a->fraction, '0'), slice_trim_end(b->fraction, '0'));
}

int number_compare(const struct number *a, const struct number *b) {
    if (a->negative != b->negative)
        return a->negative ? -1 : 1;
    return a->negative ? compare_magnitudes(b, a) : compare_magnitudes(a, b);
}

uint8_t *digits_before(uint8_t *end, uint64_t value) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; value >= 100; value /= 100) {
        end -= 2;
        memcpy(end, pairs + 2 * (value % 100), 2);
    }
    memcpy(end - 2, pairs + 2 * value, 2);
    return end - 1 - (value >= 10);
}

struct number number_from_integer(int64_t coefficient, int scale, struct arena *scratch) {
    enum { ROOM = 20 };
    uint8_t *end = arena_bytes(scratch, ROOM) + ROOM;
    uint8_t *start = digits_before(end, coefficient < 0 ? -(uint64_t)coefficient : (uint64_t)coefficient);
    return number_from_coefficient((struct slice){start, (size_t)(end - start)}, scale, coefficient < 0,
                                   scratch);
}

bool number_to_integer(const struct number *number, int scale, int64_t *coefficient) {
    size_t length = coefficient_length(number, scale);
    if (length > 19)
        return false;
    uint64_t magnitude = 0;
    for (ptrdiff_t place = (ptrdiff_t)length - 1; place >= 0; place--)
        magnitude = magnitude * 10 + (uint64_t)(digit_at(number, place - scale) - '0');
    if (magnitude > (uint64_t)INT64_MAX + number->negative)
        return false;
    *coefficient = (int64_t)(number->negative ? -magnitude : magnitude);
    return true;
}

struct slice number_print(const struct number *number, int scale, struct arena *scratch) {
    size_t whole = MAX(number->whole.length, 1);
    size_t decimals = MAX(number->fraction.length, (size_t)MAX(scale, 0));
    size_t length = number->negative + whole + (decimals > 0) + decimals;
    uint8_t *text = arena_bytes(scratch, length);
    uint8_t *digits = text + number->negative;
    text[0] = '-';
    coefficient_write(number, 0, digits, whole);
    if (decimals > 0) {
        digits[whole] = '.';
        coefficient_write(number, (int)decimals, digits + whole + 1, decimals);
    }
    return (struct slice){text, length};
}
