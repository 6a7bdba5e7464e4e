/* Exact arithmetic: a 64-bit coefficient where that is enough, and a GMP fraction beyond. Values are
 * immutable, and a wide one lives in the arena that it was made with. */
#pragma once

#include "decimal/number.h"

enum { WIDE_SCALE = -1, MAX_NARROW_SCALE = 18 };

/* Zeroed, it is 0. */
struct exact {
    union {
        int64_t coefficient;
        const struct ratio *ratio; /* where the scale is WIDE_SCALE */
    };
    int64_t scale; /* the decimals that it is shown with */
};

static inline struct exact exact_of(int64_t integer) {
    return (struct exact){.coefficient = integer};
}

static inline bool exact_is_wide(struct exact value) {
    return value.scale == WIDE_SCALE;
}

static inline bool exacts_line_up(struct exact a, struct exact b) {
    return a.scale == b.scale && !exact_is_wide(a);
}

/* For the inline functions below. `sign` is 1 to add, or -1 to subtract. */
struct exact exact_add_unaligned(struct exact a, struct exact b, int sign, struct arena *arena);
int exact_compare_unaligned(struct exact a, struct exact b);

static inline struct exact exact_add(struct exact a, struct exact b, struct arena *arena) {
    int64_t sum = 0;
    if (LIKELY(exacts_line_up(a, b) && !__builtin_add_overflow(a.coefficient, b.coefficient, &sum)))
        return (struct exact){.coefficient = sum, a.scale};
    return exact_add_unaligned(a, b, 1, arena);
}

static inline struct exact exact_subtract(struct exact a, struct exact b, struct arena *arena) {
    int64_t rest = 0;
    if (LIKELY(exacts_line_up(a, b) && !__builtin_sub_overflow(a.coefficient, b.coefficient, &rest)))
        return (struct exact){.coefficient = rest, a.scale};
    return exact_add_unaligned(a, b, -1, arena);
}

static inline int exact_compare(struct exact a, struct exact b) {
    if (LIKELY(exacts_line_up(a, b)))
        return (a.coefficient > b.coefficient) - (a.coefficient < b.coefficient);
    return exact_compare_unaligned(a, b);
}

int exact_sign(struct exact value);
struct exact exact_multiply(struct exact a, struct exact b, struct arena *arena);

/* The divisor is not zero. The remainder has the divisor's sign. */
struct exact exact_divide(struct exact a, struct exact b, struct arena *arena);
struct exact exact_modulo(struct exact a, struct exact b, struct arena *arena);

/* To `scale` decimals, which may be negative. ROUND_ERROR drops digits as ROUND_DOWN does. */
struct exact exact_round(struct exact value, int scale, enum rounding mode, struct arena *arena);

/* Without zeros at the end of its decimals. */
static inline struct exact exact_shortest(struct exact value, struct arena *arena) {
    return exact_divide(value, exact_of(1), arena);
}

/* False for a quotient such as 1/3, whose decimals never end. */
bool exact_terminates(struct exact value);

/* Whether it has grown far past MAX_DIGITS, so that going on would only waste time and memory. */
bool exact_is_oversized(struct exact value);

/* False unless it is a whole number that fits. */
bool exact_to_integer(struct exact value, int64_t *integer);

struct exact exact_from_number(const struct number *number, struct arena *arena);

/* Reads only the plain form, such as -12.50, of up to 18 digits. */
bool exact_from_plain(struct slice text, struct exact *value);

/* The plain form. Decimals that never end are cut short, and "..." follows them. */
struct slice exact_print(struct exact value, struct arena *arena);

struct exact exact_copy(struct exact value, struct arena *arena);
