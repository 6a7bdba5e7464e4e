#include "expr/function.h"
#include "text/show.h"

struct constants {
    struct values *values; /* `uniform` once worked out */
    struct arena *arena;
};

struct constants *constants_new(size_t count, struct arena *arena) {
    struct constants *constants = ARENA_NEW(arena, struct constants);
    *constants = (struct constants){ARENA_ARRAY(arena, struct values, count), arena_child(arena)};
    return constants;
}

static rowset in_every_row(rowset rows, size_t row) {
    return -(rows >> row & 1);
}

struct values values_spread(enum expr_type type, struct values values, size_t row, struct arena *arena) {
    struct values spread = {NULL, in_every_row(values.null, row), in_every_row(values.truth, row), true};
    if (type == EXPR_CONDITION)
        return spread;
    union item item = spread.null ? integer_item(0) : values.items[row];
    if (is_textual(type))
        item.text.data = arena_copy(arena, cell_text(item.text)).data;
    else if (type == EXPR_NUMBER)
        item.number = exact_copy(item.number, arena);
    union item *items = arena_aligned(arena, BATCH_ROWS * sizeof *items);
    for (size_t i = 0; i < BATCH_ROWS; i++)
        items[i] = item;
    spread.items = items;
    return spread;
}

struct values run_literal(const struct expr *literal, struct evaluation *evaluation, rowset rows) {
    (void)rows;
    return values_spread(literal->type, *expr_literal(literal), 0, &evaluation->batch->work.scratch);
}

static struct values run(const struct expr *expr, struct evaluation *evaluation, rowset rows) {
    return (expr->run != NULL ? expr->run : evaluation->fetch)(expr, evaluation, rows);
}

/* A constant is worked out when it is first needed, since it may stand in a branch that is never taken. */
static struct values first_evaluation(const struct expr *expr, struct evaluation *evaluation, rowset rows) {
    struct batch *batch = evaluation->batch;
    size_t first = first_row(rows);
    struct values values = run(expr, evaluation, one_row(first));
    if (batch->good & one_row(first)) {
        struct constants *constants = evaluation->constants;
        return constants->values[expr->slot] = values_spread(expr->type, values, first, constants->arena);
    }
    FOR_EACH_ROW (row, rows)
        batch_reject(batch, row, "%s", batch->fault[first]);
    return values;
}

struct values expr_evaluate(const struct expr *expr, struct evaluation *evaluation, rowset rows) {
    static const union item unused[BATCH_ROWS];
    rows &= evaluation->batch->good;
    if (rows == 0)
        return (struct values){unused};
    if ((expr->traits & TRAIT_VARIES) || evaluation->constants == NULL)
        return run(expr, evaluation, rows);
    const struct values *known = &evaluation->constants->values[expr->slot];
    return known->uniform ? *known : first_evaluation(expr, evaluation, rows);
}

rowset expr_holds(const struct expr *condition, struct evaluation *evaluation, rowset rows) {
    if (condition != NULL)
        rows &= expr_evaluate(condition, evaluation, rows).truth;
    return rows & evaluation->batch->good;
}

const char *expr_show(const struct expr *expr, struct values values, size_t row, struct arena *scratch) {
    if (expr->type == EXPR_CONDITION)
        return values.truth & one_row(row) ? "true" : "false";
    if (values.null & one_row(row))
        return "\"\"";
    const union item *item = &values.items[row];
    if ((expr->traits & TRAIT_SENSITIVE) && !(is_textual(expr->type) && item->text.length == 0))
        return "\"****\"";
    if (expr->type == EXPR_NUMBER)
        return show_value(exact_print(item->number, scratch), scratch);
    uint8_t iso[MAX_ISO_LENGTH];
    if (expr->type == EXPR_DATE)
        return show_value((struct slice){iso, date_print_iso(&item->date, iso)}, scratch);
    return show_value(cell_text(item->text), scratch);
}

void expr_reject(struct evaluation *evaluation, const struct expr *culprit, struct values values, size_t row,
                 const char *rule) {
    struct batch *batch = evaluation->batch;
    const char *shown = expr_show(culprit, values, row, &batch->work.scratch);
    const char *source = show_text(culprit->source, &batch->work.scratch);
    if (evaluation->subject == NULL)
        batch_reject(batch, row, "%s %s", shown, rule);
    else if (strcmp(source, evaluation->subject) == 0)
        batch_reject(batch, row, "%s: %s %s (%s)", source, shown, rule, evaluation->place);
    else
        batch_reject(batch, row, "%s: %s: %s %s (%s)", evaluation->subject, source, shown, rule,
                     evaluation->place);
}

static void reject_unusable(const struct expr *argument, struct values values, struct evaluation *evaluation,
                            rowset rows) {
    FOR_EACH_ROW (row, rows & values.null)
        expr_reject(evaluation, argument, values, row, "is null, but a value is needed; use coalesce()");
    /* Only a column, or a choice among columns, can be a list. */
    bool may_be_list = is_textual(argument->type) && !values.uniform && argument->run != run_scalar;
    FOR_EACH_ROW (row, may_be_list ? rows : 0) {
        struct cell cell = values.items[row].text;
        if (UNLIKELY(cell.flags & CELL_LIST) && memchr(cell.data, LIST_SEPARATOR, cell.length) != NULL)
            expr_reject(evaluation, argument, values, row, "is a list; use a field that has join=");
    }
}

struct values run_scalar(const struct expr *call, struct evaluation *evaluation, rowset rows) {
    struct batch *batch = evaluation->batch;
    const struct function *function = call->function;
    const size_t count = call->count;
    struct values arguments[MAX_ARGUMENTS];
    union item taken[MAX_ARGUMENTS];
    size_t varying[MAX_ARGUMENTS];
    size_t varying_count = 0;
    for (size_t i = 0; i < count; i++) {
        arguments[i] = expr_evaluate(call->arguments[i], evaluation, rows);
        reject_unusable(call->arguments[i], arguments[i], evaluation, rows & batch->good);
        if (arguments[i].uniform)
            taken[i] = arguments[i].items[0];
        else
            varying[varying_count++] = i;
    }
    union item *items = items_new(evaluation);
    struct values result = {items};
    FOR_EACH_ROW (row, rows & batch->good) {
        for (size_t i = 0; i < varying_count; i++)
            taken[varying[i]] = arguments[varying[i]].items[row];
        if (UNLIKELY(!function->scalar(call, taken, &batch->work, &items[row])))
            expr_reject(evaluation, call->arguments[function->blamed], arguments[function->blamed], row,
                        batch->work.rule);
    }
    FOR_EACH_ROW (row, call->type == EXPR_CONDITION ? rows & batch->good : 0)
        result.truth |= (rowset)items[row].number.coefficient << row;
    return result;
}

bool integer_between(struct exact number, int64_t min, int64_t max, struct work *work, int64_t *integer) {
    return (exact_to_integer(number, integer) && *integer >= min && *integer <= max) ||
           refuse(work, "is not a whole number from %lld to %lld", (long long)min, (long long)max);
}
