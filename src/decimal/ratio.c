#include "decimal/ratio.h"

#include "base/bounds.h"

#include <gmp.h>

enum { MAX_BITS = 4 * MAX_DIGITS * 10 / 3 };

/* The value is numerator / (divisor * 10^scale). The divisor has no factor in common with 10 or with the
 * numerator, so it is 1 for every decimal, and sums of decimals need no reducing. */
struct ratio {
    int64_t scale;
    mp_size_t numerator_size, divisor_size; /* as GMP has them: negative for a negative number */
    mp_limb_t limbs[];
};

/* A value as GMP reads it. It owns nothing. */
struct view {
    mpz_t numerator, divisor;
    int64_t scale;
    mp_limb_t magnitude;
};

/* A value being worked on. GMP's own memory holds it, so no arena is asked for more until it is settled. */
struct draft {
    mpz_t numerator, divisor, spare;
    int64_t scale;
};

_Static_assert(GMP_NUMB_BITS == 64, "a coefficient is taken to be one limb");

static size_t limb_count(const struct ratio *ratio) {
    return (size_t)(MAX(ratio->numerator_size, -ratio->numerator_size) + ratio->divisor_size);
}

static void view_of(struct exact value, struct view *view) {
    static const mp_limb_t one = 1;
    if (exact_is_wide(value)) {
        const struct ratio *ratio = value.ratio;
        mpz_roinit_n(view->divisor, ratio->limbs, ratio->divisor_size);
        mpz_roinit_n(view->numerator, ratio->limbs + ratio->divisor_size, ratio->numerator_size);
        view->scale = ratio->scale;
        return;
    }
    view->magnitude = value.coefficient < 0 ? -(uint64_t)value.coefficient : (uint64_t)value.coefficient;
    mpz_roinit_n(view->numerator, &view->magnitude, value.coefficient < 0 ? -1 : 1);
    mpz_roinit_n(view->divisor, &one, 1);
    view->scale = value.scale;
}

static void draft_begin(struct draft *draft) {
    mpz_inits(draft->numerator, draft->divisor, draft->spare, NULL);
    draft->scale = 0;
}

static void draft_end(struct draft *draft) {
    mpz_clears(draft->numerator, draft->divisor, draft->spare, NULL);
}

static void shift_left(mpz_t number, int64_t places) {
    static const unsigned long step = 1000000000000000000UL;
    for (; places >= MAX_NARROW_SCALE; places -= MAX_NARROW_SCALE)
        mpz_mul_ui(number, number, step);
    unsigned long power = 1;
    for (; places > 0; places--)
        power *= 10;
    if (power > 1)
        mpz_mul_ui(number, number, power);
}

/* Moves the divisor's factors of 2 and 5 into the scale. */
static void reduce(struct draft *draft) {
    mpz_gcd(draft->spare, draft->numerator, draft->divisor);
    if (mpz_sgn(draft->divisor) < 0)
        mpz_neg(draft->spare, draft->spare);
    mpz_divexact(draft->numerator, draft->numerator, draft->spare);
    mpz_divexact(draft->divisor, draft->divisor, draft->spare);
    mp_bitcnt_t twos = mpz_scan1(draft->divisor, 0);
    mpz_tdiv_q_2exp(draft->divisor, draft->divisor, twos);
    mpz_set_ui(draft->spare, 5);
    mp_bitcnt_t fives = mpz_remove(draft->divisor, draft->divisor, draft->spare);
    mp_bitcnt_t places = MAX(twos, fives);
    mpz_ui_pow_ui(draft->spare, 5, places - fives);
    mpz_mul(draft->numerator, draft->numerator, draft->spare);
    mpz_mul_2exp(draft->numerator, draft->numerator, places - twos);
    draft->scale += (int64_t)places;
}

static struct exact settle(struct draft *draft, struct arena *arena) {
    if (mpz_cmp_ui(draft->divisor, 1) != 0)
        reduce(draft);
    struct exact value = {.coefficient = mpz_get_si(draft->numerator), draft->scale};
    if (!mpz_fits_slong_p(draft->numerator) || mpz_cmp_ui(draft->divisor, 1) != 0 ||
        draft->scale > MAX_NARROW_SCALE) {
        size_t above = mpz_size(draft->numerator);
        size_t below = mpz_size(draft->divisor);
        struct ratio *ratio = arena_aligned(arena, sizeof *ratio + (above + below) * sizeof(mp_limb_t));
        *ratio = (struct ratio){draft->scale, (mp_size_t)above * mpz_sgn(draft->numerator), (mp_size_t)below};
        memcpy(ratio->limbs, mpz_limbs_read(draft->divisor), below * sizeof(mp_limb_t));
        memcpy(ratio->limbs + below, mpz_limbs_read(draft->numerator), above * sizeof(mp_limb_t));
        value = (struct exact){.ratio = ratio, WIDE_SCALE};
    }
    draft_end(draft);
    return value;
}

/* Puts both over one denominator: a's numerator in `numerator`, and b's in `spare`. */
static void line_up(struct draft *draft, const struct view *a, const struct view *b) {
    draft->scale = MAX(a->scale, b->scale);
    mpz_mul(draft->numerator, a->numerator, b->divisor);
    shift_left(draft->numerator, draft->scale - a->scale);
    mpz_mul(draft->spare, b->numerator, a->divisor);
    shift_left(draft->spare, draft->scale - b->scale);
}

struct exact ratio_combine(enum ratio_operation operation, struct exact a, struct exact b,
                           struct arena *arena) {
    struct view left;
    struct view right;
    struct draft draft;
    view_of(a, &left);
    view_of(b, &right);
    draft_begin(&draft);
    mpz_mul(draft.divisor, left.divisor, right.divisor);
    if (operation == RATIO_MULTIPLY) {
        mpz_mul(draft.numerator, left.numerator, right.numerator);
        draft.scale = left.scale + right.scale;
        return settle(&draft, arena);
    }
    line_up(&draft, &left, &right);
    if (operation == RATIO_ADD) {
        mpz_add(draft.numerator, draft.numerator, draft.spare);
    } else if (operation == RATIO_SUBTRACT) {
        mpz_sub(draft.numerator, draft.numerator, draft.spare);
    } else if (operation == RATIO_MODULO) {
        mpz_fdiv_r(draft.numerator, draft.numerator, draft.spare);
    } else {
        mpz_swap(draft.divisor, draft.spare);
        draft.scale = 0;
    }
    return settle(&draft, arena);
}

int ratio_compare(struct exact a, struct exact b) {
    struct view left;
    struct view right;
    struct draft draft;
    view_of(a, &left);
    view_of(b, &right);
    draft_begin(&draft);
    line_up(&draft, &left, &right);
    int order = mpz_cmp(draft.numerator, draft.spare);
    draft_end(&draft);
    return (order > 0) - (order < 0);
}

static enum remainder remainder_of(mpz_t rest, const mpz_t divisor) {
    if (mpz_sgn(rest) == 0)
        return REMAINDER_NONE;
    mpz_mul_2exp(rest, rest, 1);
    int order = mpz_cmpabs(rest, divisor);
    return order < 0 ? REMAINDER_BELOW_HALF : order == 0 ? REMAINDER_HALF : REMAINDER_ABOVE_HALF;
}

struct exact ratio_round(struct exact value, int scale, enum rounding mode, struct arena *arena) {
    struct view view;
    struct draft draft;
    view_of(value, &view);
    draft_begin(&draft);
    mpz_set(draft.numerator, view.numerator);
    mpz_set(draft.divisor, view.divisor);
    shift_left(draft.numerator, scale - view.scale);
    shift_left(draft.divisor, view.scale - scale);
    bool negative = mpz_sgn(draft.numerator) < 0;
    mpz_tdiv_qr(draft.numerator, draft.spare, draft.numerator, draft.divisor);
    if (rounds_away(mode, negative, mpz_odd_p(draft.numerator), remainder_of(draft.spare, draft.divisor)))
        (negative ? mpz_sub_ui : mpz_add_ui)(draft.numerator, draft.numerator, 1);
    shift_left(draft.numerator, -scale);
    mpz_set_ui(draft.divisor, 1);
    draft.scale = MAX(scale, 0);
    return settle(&draft, arena);
}

struct exact ratio_from_number(const struct number *number, struct arena *arena) {
    const char *digits = arena_printf(arena, "%s0%.*s%.*s", number->negative ? "-" : "",
                                      SLICE_ARGS(number->whole), SLICE_ARGS(number->fraction));
    struct draft draft;
    draft_begin(&draft);
    mpz_set_str(draft.numerator, digits, 10);
    mpz_set_ui(draft.divisor, 1);
    draft.scale = (int64_t)number->fraction.length;
    return settle(&draft, arena);
}

struct slice ratio_print(struct exact value, struct arena *arena) {
    struct view view;
    view_of(value, &view);
    char *text = (char *)arena_bytes(arena, mpz_sizeinbase(view.numerator, 10) + 2);
    bool negative = *mpz_get_str(text, 10, view.numerator) == '-';
    struct number number =
        number_from_coefficient(slice_of(text + negative), (int)view.scale, negative, arena);
    return number_print(&number, (int)view.scale, arena);
}

bool exact_terminates_wide(struct exact value) {
    return value.ratio->divisor_size == 1 && value.ratio->limbs[0] == 1;
}

bool exact_is_oversized(struct exact value) {
    return exact_is_wide(value) &&
           (limb_count(value.ratio) * GMP_NUMB_BITS > MAX_BITS || value.ratio->scale > 4L * MAX_DIGITS);
}

struct exact exact_copy(struct exact value, struct arena *arena) {
    if (exact_is_wide(value)) {
        size_t size = sizeof(struct ratio) + limb_count(value.ratio) * sizeof(mp_limb_t);
        value.ratio = memcpy(arena_aligned(arena, size), value.ratio, size);
    }
    return value;
}
