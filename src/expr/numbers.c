/* Arithmetic, and numbers from text. */
#include "base/bounds.h"
#include "expr/function.h"

enum operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO };

static bool is_spelt_plainly(struct cell cell, struct exact number, const struct number_spelling *spelling) {
    /* Three decimals may be a group of thousands. */
    return (cell.flags & CELL_EXACT) || number.scale == 0 ||
           (spelling->mark != MARK_COMMA && number.scale != 3 && spelling->thousands.length == 0);
}

static struct values run_decimal(const struct expr *call, struct evaluation *evaluation, rowset rows) {
    struct work *work = &evaluation->batch->work;
    struct values texts = expr_evaluate(call->arguments[0], evaluation, rows);
    if (call->arguments[0]->type == EXPR_NUMBER)
        return texts;
    union item *items = items_new(evaluation);
    struct values result = {items};
    FOR_EACH_ROW (row, rows & evaluation->batch->good) {
        struct cell cell = texts.items[row].text;
        if (LIKELY(exact_from_plain(cell_text(cell), &items[row].number) &&
                   is_spelt_plainly(cell, items[row].number, &work->dialect.numbers)))
            continue;
        struct slice text = slice_trim(cell_text(cell));
        struct number number;
        const struct number_spelling *spelling =
            cell.flags & CELL_EXACT ? &exact_spelling : &work->dialect.numbers;
        const char *wrong = text.length > 0 ? number_parse(text, spelling, &work->scratch, &number) : NULL;
        if (text.length == 0)
            result.null |= one_row(row);
        else if (wrong != NULL)
            expr_reject(evaluation, call->arguments[0], texts, row, wrong);
        else
            items[row].number = exact_from_number(&number, &work->scratch);
    }
    return result;
}

static bool prepare_decimal(struct binder *binder, struct expr *call) {
    const struct expr **argument = call->arguments;
    return (*argument)->type == EXPR_NUMBER || (*argument = expr_as(binder, *argument, EXPR_TEXT)) != NULL;
}

static bool calculate(const struct expr *call, const union item *arguments, struct work *work,
                      union item *out) {
    enum operation operation = (enum operation)call->function->variant;
    struct exact a = arguments[0].number;
    struct exact b = arguments[1].number;
    if (operation >= DIVIDE && exact_sign(b) == 0)
        return refuse(work, "is zero, and nothing can be divided by it");
    out->number = operation == ADD        ? exact_add(a, b, &work->scratch)
                  : operation == SUBTRACT ? exact_subtract(a, b, &work->scratch)
                  : operation == MULTIPLY ? exact_multiply(a, b, &work->scratch)
                  : operation == DIVIDE   ? exact_divide(a, b, &work->scratch)
                                          : exact_modulo(a, b, &work->scratch);
    return !exact_is_wide(out->number) || !exact_is_oversized(out->number) ||
           refuse(work, "gives a result of far more than %d digits", MAX_DIGITS);
}

/* Changes the sign unless it is the variant already. */
static bool negate(const struct expr *call, const union item *arguments, struct work *work, union item *out) {
    *out = arguments[0];
    if (exact_sign(out->number) != call->function->variant)
        out->number = exact_subtract(exact_of(0), out->number, &work->scratch);
    return true;
}

static bool extreme(const struct expr *call, const union item *arguments, struct work *work,
                    union item *out) {
    (void)work;
    *out = arguments[0];
    for (size_t i = 1; i < call->count; i++)
        if (exact_compare(arguments[i].number, out->number) == call->function->variant)
            *out = arguments[i];
    return true;
}

static bool prepare_round(struct binder *binder, struct expr *call) {
    static const char *const names[] = {"half-up", "half-even", "down", "up", "floor", "ceiling"};
    if (call->count < 3)
        return true;
    const char *name = literal_text(binder, call->arguments[2]);
    for (size_t i = 0; name != NULL && i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            call->arguments[2] = expr_integer(binder, (int64_t)(ROUND_HALF_UP + i));
            return true;
        }
    }
    return expr_refuse(binder, "the way to round must be 'half-up', 'half-even', 'down', 'up', 'floor' or "
                               "'ceiling'") != NULL;
}

static bool rounded(const struct expr *call, const union item *arguments, struct work *work,
                    union item *out) {
    int64_t scale = 0;
    if (call->count > 1 && !integer_between(arguments[1].number, -MAX_DIGITS, MAX_DIGITS, work, &scale))
        return false;
    int64_t mode = call->count > 2 ? arguments[2].number.coefficient : call->function->variant;
    out->number = exact_round(arguments[0].number, (int)scale, (enum rounding)mode, &work->scratch);
    return true;
}

const struct function number_functions[] = {
    {"decimal", "a", EXPR_NUMBER, .run = run_decimal, .prepare = prepare_decimal},
    {"+", "nn", EXPR_NUMBER, calculate, ADD, .blamed = 1},
    {"-", "nn", EXPR_NUMBER, calculate, SUBTRACT, .blamed = 1},
    {"*", "nn", EXPR_NUMBER, calculate, MULTIPLY, .blamed = 1},
    {"/", "nn", EXPR_NUMBER, calculate, DIVIDE, .blamed = 1},
    {"mod", "nn", EXPR_NUMBER, calculate, MODULO, .blamed = 1},
    {"negate", "n", EXPR_NUMBER, negate, 0},
    {"abs", "n", EXPR_NUMBER, negate, 1},
    {"min", "nn*", EXPR_NUMBER, extreme, -1},
    {"max", "nn*", EXPR_NUMBER, extreme, 1},
    {"floor", "n", EXPR_NUMBER, rounded, ROUND_FLOOR},
    {"ceiling", "n", EXPR_NUMBER, rounded, ROUND_CEILING},
    {"round", "n|nt", EXPR_NUMBER, rounded, ROUND_HALF_UP, .prepare = prepare_round, .blamed = 1},
    {0},
};
