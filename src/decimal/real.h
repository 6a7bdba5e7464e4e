/* Binary floating point, to and from exact numbers: correctly rounded one way, and the shortest digits that
 * read back the other. The C library could do neither for IBM's formats, and would depend on the locale. */
#pragma once

#include "decimal/number.h"

/* A value is a mantissa of `bits` bits times 2 to an exponent, which moves in steps. */
struct real_format {
    int bits;
    int step; /* 1, or 4 for hexadecimal */
    int min_exponent, max_exponent;
};

extern const struct real_format ieee_single, ieee_double, ibm_single, ibm_double;

/* A magnitude. Unless the exponent is the least, the mantissa's first `step` bits are not all zero. */
struct real {
    uint64_t mantissa;
    int exponent;
};

/* The nearest, with ties to even. False if the number is too large; one too small becomes zero. */
bool real_from_number(const struct real_format *format, const struct number *number, struct arena *scratch,
                      struct real *real);

/* The same for `digits` times 10 to the `tens`. */
bool real_from_digits(const struct real_format *format, uint64_t digits, int tens, struct real *real);

/* The digits that, times 10 to `*tens`, read back as `real`, which is not zero. They may end in zeros; but
 * for those, none are fewer, and none as few are nearer. */
uint64_t real_shortest(const struct real_format *format, struct real real, int *tens);
