#include "decimal/real.h"
#include "unit.h"

#include <gmp.h>
#include <math.h>
#include <stdlib.h>

static const struct real_format *const formats[] = {&ieee_single, &ieee_double, &ibm_single, &ibm_double};

static bool parse_real(const struct real_format *format, const char *text, struct arena *arena,
                       struct real *real) {
    struct number number;
    require(!number_parse(arena_copy(arena, slice_of(text)), &exact_spelling, arena, &number),
            "%s was refused", text);
    return real_from_number(format, &number, arena, real);
}

static bool reads_as(const struct real_format *format, uint64_t digits, int tens, struct real expected) {
    struct real real;
    return real_from_digits(format, digits, tens, &real) && real.mantissa == expected.mantissa &&
           real.exponent == expected.exponent;
}

/* Rich in the ends of the range, and in mantissas at a change of exponent. */
static struct real random_real(const struct real_format *format, uint64_t *state) {
    uint64_t least = (uint64_t)1 << (format->bits - format->step);
    uint64_t limit = (uint64_t)1 << format->bits;
    int steps = (format->max_exponent - format->min_exponent) / format->step;
    int anywhere = format->min_exponent + format->step * (int)random_below(state, (uint64_t)steps + 1);
    int usual = format->step * ((int)random_below(state, 120) / format->step) - 100;
    uint64_t mantissa = least + random_below(state, limit - least);
    switch (random_below(state, 8)) {
    case 0:
        return (struct real){least, anywhere};
    case 1:
        return (struct real){limit - 1, anywhere};
    case 2:
        return (struct real){1 + (mantissa >> random_below(state, (uint64_t)format->bits)) / 2,
                             format->min_exponent};
    case 3:
        return (struct real){mantissa, anywhere};
    default:
        return (struct real){mantissa, usual};
    }
}

TEST(the_shortest_digits_read_back_and_no_fewer_do) {
    uint64_t state = 1;
    for (size_t i = 0; i < 60000; i++) {
        const struct real_format *format = formats[i % COUNT_OF(formats)];
        struct real real = random_real(format, &state);
        int tens = 0;
        uint64_t digits = real_shortest(format, real, &tens);
        for (; digits % 10 == 0; digits /= 10)
            tens++;
        require(reads_as(format, digits, tens, real), "case %zu does not read back", i);
        require(digits < 10 || (!reads_as(format, digits / 10, tens + 1, real) &&
                                !reads_as(format, digits / 10 + 1, tens + 1, real)),
                "case %zu could be shorter", i);
    }
}

TEST(the_shortest_digits_are_the_nearest_that_printf_gives) {
    uint64_t state = 2;
    for (size_t i = 0; i < 10000; i++, arena_reset(arena)) {
        struct real real = random_real(&ieee_double, &state);
        double value = ldexp((double)real.mantissa, real.exponent);
        int tens = 0;
        const char *digits =
            arena_printf(arena, "%llu", (unsigned long long)real_shortest(&ieee_double, real, &tens));
        int length = (int)slice_trim_end(slice_of(digits), '0').length;
        char *printed = arena_printf(arena, "%.*e", length - 1, value);
        printed[1] = printed[0];
        bool nearest_reads_back = strtod(arena_printf(arena, "%.*e", length - 1, value), NULL) == value;
        require(!nearest_reads_back || strncmp(printed + 1, digits, (size_t)length) == 0, "%a gave %s", value,
                digits);
    }
}

TEST(parsing_agrees_with_the_c_library) {
    uint64_t state = 3;
    for (size_t i = 0; i < 30000; i++, arena_reset(arena)) {
        unsigned long long whole = random_below(&state, UINT64_MAX) >> random_below(&state, 64);
        unsigned long long fraction = random_below(&state, 3) ? 0 : random_below(&state, UINT64_MAX);
        int spread = random_below(&state, 2) ? 40 : 370;
        const char *text = arena_printf(arena, "%llu.%llue%d", whole, fraction,
                                        (int)random_below(&state, 2 * (uint64_t)spread) - spread);
        bool single = i % 2;
        double expected = single ? strtof(text, NULL) : strtod(text, NULL);
        struct real real;
        bool fits = parse_real(single ? &ieee_single : &ieee_double, text, arena, &real);
        require(fits ? ldexp((double)real.mantissa, real.exponent) == expected : isinf(expected) != 0, "%s",
                text);
    }
}

/* The point halfway to the next value, plus `nudge` in a far lower place, written out exactly. */
static const char *midpoint_text(struct real real, int nudge, struct arena *arena) {
    int decimals = MAX(1 - real.exponent, 0) + 3;
    mpz_t value;
    mpz_init(value);
    mpz_ui_pow_ui(value, 5, (unsigned long)decimals);
    mpz_mul_ui(value, value, 2 * real.mantissa + 1);
    mpz_mul_2exp(value, value, (mp_bitcnt_t)((long)real.exponent - 1 + decimals));
    (nudge < 0 ? mpz_sub_ui : mpz_add_ui)(value, value, (unsigned long)abs(nudge));
    char *digits = mpz_get_str(ARENA_ARRAY(arena, char, mpz_sizeinbase(value, 10) + 2), 10, value);
    mpz_clear(value);
    return arena_printf(arena, "%se-%d", digits, decimals);
}

TEST(midpoints_go_to_the_even_neighbour_in_every_format) {
    uint64_t state = 4;
    for (size_t i = 0; i < 6000; i++, arena_reset(arena)) {
        const struct real_format *format = formats[i % COUNT_OF(formats)];
        struct real low = random_real(format, &state);
        struct real expected = low;
        int nudge = (int)random_below(&state, 3) - 1;
        expected.mantissa += nudge > 0 || (nudge == 0 && low.mantissa % 2 == 1);
        if (expected.mantissa >> format->bits)
            expected = (struct real){expected.mantissa >> format->step, low.exponent + format->step};
        struct real real;
        bool fits = parse_real(format, midpoint_text(low, nudge, arena), arena, &real);
        require(fits == (expected.exponent <= format->max_exponent), "case %zu: overflow", i);
        require(real.mantissa == expected.mantissa && real.exponent == expected.exponent, "case %zu", i);
    }
}
