/* What a file gives back: which values can be verified, and the flat table that writes the file again.
 *
 * Where a value was made from a column that the file does not hold as it came, the table gets a carrier: an
 * extra column, named after the record, that writing takes in place of the expression. */
#include "layout/feed_loader.h"

enum knowledge { KNOWN = 0, FROM_JOB = 1, FROM_LOST_COLUMN = 2 };

static bool is_lossless(const struct field *field) {
    const struct text_rules *text = &field->text;
    if (field->fallback != NULL || !field->default_value.null || field->null == NULL_ZEROS)
        return false;
    if (field->type == TYPE_TEXT)
        return text->overflow == OVERFLOW_ERROR && text->unmappable == UNMAPPABLE_ERROR &&
               text->control != CONTROL_SPACE && text->letter_case == CASE_KEEP && text->max_length < 0 &&
               text->join == NULL;
    if (field->type == TYPE_DATE)
        return !field->date.drop_time && !field->date.drop_zone && field->date.input_codes == NULL &&
               (field->date.format.has_year && field->date.format.has_day) ==
                   ((field->date.format.parts & MOMENT_DATE) != 0);
    return field->type != TYPE_FLOAT && field->number.round == ROUND_ERROR;
}

/* The text that a part's condition compares a column with, if that is all that it does. */
static const char *compared_text(struct feed_loader *loader, const struct part *part, const char *operator,
                                 size_t column) {
    const struct syntax *when = loader->when_syntax[part->index];
    size_t named = 0;
    if (when == NULL || !syntax_is_call(when, operator) || when->arguments[0]->kind != SYNTAX_NAME ||
        when->arguments[1]->kind != SYNTAX_TEXT ||
        !find_name(loader, &loader->loader->column_index, when->arguments[0]->name, &named))
        return NULL;
    return named == column ? when->arguments[1]->name : NULL;
}

static bool is_written_unless_empty(struct feed_loader *loader, const struct part *part, size_t column) {
    const char *text = compared_text(loader, part, "!=", column);
    return text != NULL && text[0] == '\0';
}

struct rule *faithful_store(struct feed_loader *loader, size_t column, const struct part *from) {
    const struct column_facts *facts = facts_of(loader, column);
    struct rule *found = NULL;
    for (size_t i = 0; i < facts->taker_count; i++) {
        struct rule *rule = facts->takers[i];
        const struct part *part = rule->part;
        if (!is_lossless(rule->field) || rule->field->presence != NULL ||
            (rule == part->split && part == from))
            continue;
        if (part == from)
            return rule;
        bool always =
            loader->when_syntax[part->index] == NULL || is_written_unless_empty(loader, part, column);
        if (found == NULL && always && part->split == NULL && is_in_sight(part, from))
            found = rule;
    }
    return found;
}

/* Whether a call sees the same in any spelling of a number or date. */
static bool ignores_spelling(const struct expr *call) {
    if (expr_is_call(call, "=") || expr_is_call(call, "!=")) {
        const struct values *literal = expr_literal(call->arguments[1]);
        return literal != NULL && call->arguments[1]->type == EXPR_TEXT && literal->items->text.length == 0;
    }
    return expr_is_call(call, "decimal") || expr_is_call(call, "is_null") ||
           (expr_is_call(call, "date") && call->count == 1);
}

/* Whether a file shows where each group of a level begins. */
static bool is_evident(const struct feed *feed, size_t level) {
    bool evident = level == 0;
    for (const struct part *part = feed->levels[level].opener; part < feed->levels[level].closer; part++)
        evident |= part->level == level && (part->kind == PART_HEADER || part->kind == PART_TRAILER) &&
                   part->when == NULL;
    return evident;
}

static unsigned knowledge_of_leaf(const struct feed_loader *loader, const struct leaf *leaf,
                                  bool any_spelling) {
    if (leaf->kind == LEAF_PARAMETER || leaf->kind == LEAF_CLOCK)
        return FROM_JOB;
    if (leaf->kind == LEAF_BEFORE || leaf->kind == LEAF_WHOLE)
        return loader->unknown_measures[leaf->index] || !is_evident(loader->feed, leaf->level) ? FROM_JOB
                                                                                               : KNOWN;
    if (leaf->kind != LEAF_COLUMN)
        return KNOWN;
    bool as_it_came = leaf->rule != NULL && (any_spelling || leaf->rule->field->type <= TYPE_DIGITS);
    return as_it_came ? KNOWN : FROM_LOST_COLUMN;
}

static unsigned knowledge_within(const struct feed_loader *loader, const struct expr *expr,
                                 bool any_spelling) {
    if (expr == NULL)
        return KNOWN;
    unsigned knowledge =
        leaf_of(expr) != NULL ? knowledge_of_leaf(loader, leaf_of(expr), any_spelling) : KNOWN;
    knowledge |= expr_is_call(expr, "is_given") ? FROM_LOST_COLUMN : KNOWN;
    for (size_t i = 0; i < expr->count; i++)
        knowledge |= knowledge_within(loader, expr->arguments[i], ignores_spelling(expr));
    return knowledge;
}

static unsigned knowledge_of(const struct feed_loader *loader, const struct expr *expr) {
    return knowledge_within(loader, expr, false);
}

/* Whether the expression reads a field of `own`; and whether it reads anything else but headers. */
static void find_uses(const struct expr *expr, const struct part *own, bool *uses_own, bool *uses_more) {
    const struct leaf *leaf = leaf_of(expr);
    for (size_t i = 0; i < expr->count; i++)
        find_uses(expr->arguments[i], own, uses_own, uses_more);
    if (leaf == NULL)
        return;
    const struct part *part = leaf->rule != NULL           ? leaf->rule->part
                              : leaf->kind == LEAF_PRESENT ? leaf->part
                                                           : NULL;
    *uses_own |= part == own;
    *uses_more |= part == NULL || (part != own && part->kind != PART_HEADER);
}

const struct part *position_of(const struct part *part) {
    const struct part *head = part->family;
    bool is_alternative = part->read_only || (part->when != NULL && head->when != NULL);
    return is_alternative && head->kind == part->kind && head->level == part->level ? head : part;
}

bool rows_are_evident(const struct feed *feed) {
    const struct part *first = &feed->parts[feed->first_record];
    bool one_family = true;
    for (const struct part *part = first; part < feed->row; part++) {
        if (part->when == NULL && part->split == NULL)
            return true;
        one_family &= position_of(part) == first && part->split == NULL;
    }
    return one_family && first < feed->row;
}

static void plan_terms(struct feed_loader *loader) {
    struct feed *feed = loader->feed;
    loader->unknown_measures = ARENA_ARRAY(loader->arena, bool, feed->measure_count);
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_IN (term, feed->terms, feed->term_count) {
            term->readable =
                (knowledge_of(loader, term->where) | knowledge_of(loader, term->amount)) == KNOWN;
            /* A file does not show which of a row's optional records came from one row. */
            bool unknown = !term->readable || (term->part == feed->row && !rows_are_evident(feed)) ||
                           (term->part->kind == PART_OPENER && !is_evident(feed, term->part->level));
            changed |= unknown && !loader->unknown_measures[term->measure];
            loader->unknown_measures[term->measure] |= unknown;
        }
    }
}

static struct flat_column *add_flat(struct feed_loader *loader, struct column column) {
    struct flat_column *flat = ARENA_PUSH(loader->arena, loader->feed->flat, loader->feed->flat_count);
    *flat = (struct flat_column){column, .otherwise = null_cell()};
    return flat;
}

static struct cell text_cell(const struct feed_loader *loader, const char *text) {
    return cell_of(arena_copy(loader->arena, slice_of(text)), CELL_EXACT | CELL_QUOTED);
}

static void add_store(struct feed_loader *loader, struct flat_column *flat, struct store store) {
    *ARENA_PUSH(loader->arena, flat->stores, flat->store_count) = store;
    const struct rule *rule = store.rule;
    enum value_type type =
        rule != NULL ? rule->part->record->columns[column_in_record(rule)].type : TYPE_TEXT;
    flat->column.type = flat->store_count == 1 || flat->column.type == type ? type : TYPE_TEXT;
}

static size_t add_carrier(struct feed_loader *loader, const char *name, struct store store) {
    struct column column = {arena_printf(loader->arena, "%s.%s", store.part->name, name), .optional = true,
                            .sensitive = store.rule != NULL && store.rule->field->sensitive};
    add_store(loader, add_flat(loader, column), store);
    return loader_column(loader->loader, column);
}

static bool is_shown(const struct part *part) {
    return part->kind == PART_HEADER || part->kind == PART_RECORD;
}

static int merit_of(const struct rule *rule) {
    const struct record *record = rule->part->record;
    bool gives = rule->field->from == NULL ||
                 strcmp(record->columns[column_in_record(rule)].name, rule->field->from) == 0;
    return !is_shown(rule->part) ? 0 : 1 + gives + 2 * is_lossless(rule->field);
}

/* A column that only chooses records, as in when="side = 'C'", is shown by which of them are there. */
static void imply_column(struct feed_loader *loader, size_t column, struct flat_column *flat) {
    const struct feed *feed = loader->feed;
    for (const struct part *part = feed->parts; part < feed->row; part++) {
        const char *text = compared_text(loader, part, "=", column);
        if (text != NULL && text[0] != '\0')
            add_store(loader, flat, (struct store){part, .implied = text_cell(loader, text)});
    }
    flat->store_count = flat->store_count == facts_of(loader, column)->uses ? flat->store_count : 0;
    facts_of(loader, column)->is_shown = flat->store_count > 0;
}

static void plan_column(struct feed_loader *loader, size_t column) {
    enum { BEST_MERIT = 4 };
    struct flat_column *flat = add_flat(loader, loader->loader->layout->columns[column]);
    struct column_facts *facts = facts_of(loader, column);
    for (int merit = BEST_MERIT; merit > 0; merit--)
        for (size_t i = 0; i < facts->taker_count; i++)
            if (merit_of(facts->takers[i]) == merit)
                add_store(loader, flat, (struct store){facts->takers[i]->part, facts->takers[i]});
    facts->is_shown = flat->store_count > 0 && is_lossless(flat->stores->rule->field);
    if (flat->store_count == 0)
        imply_column(loader, column, flat);
    loader->feed->flat_count -= flat->store_count == 0 && flat->column.optional;
    loader->feed->column_help[column] = facts->help;
}

static bool are_shown(struct feed_loader *loader, const struct expr *expr) {
    const struct leaf *leaf = leaf_of(expr);
    bool shown = leaf == NULL || leaf->kind != LEAF_COLUMN || facts_of(loader, leaf->index)->is_shown;
    for (size_t i = 0; i < expr->count; i++)
        shown &= are_shown(loader, expr->arguments[i]);
    return shown;
}

/* A column that two records hold alike must agree. */
static const struct expr *earlier_copy(struct feed_loader *loader, const struct rule *rule) {
    const struct column_facts *facts = facts_of(loader, (size_t)rule->column);
    for (size_t i = 0; i < facts->taker_count && facts->takers[i]->part != rule->part; i++) {
        struct rule *other = facts->takers[i];
        if (other->part->when == NULL && other->part->split == NULL && is_in_sight(other->part, rule->part) &&
            other->field->type == rule->field->type && other->field->presence == NULL &&
            is_lossless(other->field) &&
            (other->field->type != TYPE_DIGITS || other->field->width == rule->field->width))
            return field_leaf(loader, other);
    }
    return NULL;
}

/* Leading zeros in a <digits> field may be padding that its column did not have. Gives the condition under
 * which that could change the expression's value, or `doubt`. A check digit must suit the digits as they are
 * stored. */
static const struct expr *doubt_about_zeros(struct feed_loader *loader, const struct expr *expr,
                                            const struct expr *doubt) {
    static const char *const check_digits[] = {"weighted_sum", "check_digit", "luhn", "is_luhn", "mod97"};
    struct binder *binder = &loader->binder;
    const struct leaf *leaf = leaf_of(expr);
    const struct field *field = leaf != NULL && leaf->kind == LEAF_COLUMN ? leaf->rule->field : NULL;
    if (field != NULL && field->type == TYPE_DIGITS && field->form != NULL && field->pad[0] == '0' &&
        field->width > 1) {
        const struct expr *padded =
            EXPR_CALL(binder, "starts_with", expr, EXPR_CALL(binder, "text", expr_integer(binder, 0)));
        return doubt != NULL ? EXPR_CALL(binder, "or", doubt, padded) : padded;
    }
    bool is_blind = ignores_spelling(expr);
    for (size_t i = 0; i < COUNT_OF(check_digits); i++)
        is_blind |= expr_is_call(expr, check_digits[i]);
    for (size_t i = 0; i < expr->count; i++)
        if (!is_blind || leaf_of(expr->arguments[i]) == NULL)
            doubt = doubt_about_zeros(loader, expr->arguments[i], doubt);
    return doubt;
}

static void plan_rule(struct feed_loader *loader, struct rule *rule) {
    const struct field *field = rule->field;
    if (field->expression == NULL) {
        if (rule->column >= 0 && field->fallback == NULL && field->presence == NULL &&
            rule != rule->part->split)
            rule->check = earlier_copy(loader, rule);
        return;
    }
    unsigned knowledge = knowledge_of(loader, rule->expr);
    rule->check = knowledge == KNOWN && rule != rule->part->split ? rule->expr : NULL;
    rule->doubt = rule->check != NULL ? doubt_about_zeros(loader, rule->check, NULL) : NULL;
    if (((knowledge & FROM_LOST_COLUMN) || rule->doubt != NULL) && !rule->gives_back &&
        is_shown(rule->part) && !rule->part->read_only)
        rule->column = (ptrdiff_t)add_carrier(loader, field->name, (struct store){rule->part, rule});
}

static void verify_when(struct feed_loader *loader, struct part *part) {
    struct feed *feed = loader->feed;
    bool uses_own = false;
    bool uses_more = false;
    find_uses(part->when, part, &uses_own, &uses_more);
    part->match_is_when = part->match == NULL && !uses_more;
    part->match = part->match_is_when ? part->when : part->match;
    const struct leaf *first = part->when->count > 0 ? leaf_of(part->when->arguments[0]) : NULL;
    /* Other systems send such records blank, and an offset may have been read as the record that it counts
     * as. */
    if ((first != NULL && first->kind == LEAF_COLUMN &&
         is_written_unless_empty(loader, part, first->index)) ||
        (part->family != part && !is_in_row(part)))
        return;
    const char *message = arena_printf(loader->arena, "%s belongs here only when %.*s", part->name,
                                       SLICE_ARGS(part->when->source));
    add_assertion(loader, part, (struct assertion){part->when, message, part->place, ON_READ});
    const struct expr *test = EXPR_CALL(&loader->binder, "or", part_leaf(loader, part, LEAF_PRESENT),
                                        EXPR_CALL(&loader->binder, "not", part->when));
    message =
        arena_printf(loader->arena, "%s is missing, though %.*s", part->name, SLICE_ARGS(part->when->source));
    if (!uses_own && test != NULL && (!is_in_row(part) || rows_are_evident(feed)))
        add_assertion(loader, is_in_row(part) ? feed->row : feed->levels[part->level].closer,
                      (struct assertion){test, message, part->place, ON_READ});
}

static void carry_when(struct feed_loader *loader, struct part *part) {
    struct binder *binder = &loader->binder;
    size_t column =
        add_carrier(loader, "written", (struct store){part, .implied = text_cell(loader, "true")});
    loader->feed->flat[loader->feed->flat_count - 1].otherwise = text_cell(loader, "false");
    const struct expr *said = column_leaf(loader, column);
    const struct expr *yes = EXPR_CALL(binder, "text", expr_truth(binder, true));
    struct expr *when = (struct expr *)EXPR_CALL(binder, "if", EXPR_CALL(binder, "is_null", said), part->when,
                                                 EXPR_CALL(binder, "=", said, yes));
    if (when != NULL) {
        when->source = part->when->source;
        part->when = when;
    }
}

static bool plan_part(struct feed_loader *loader, struct part *part) {
    bool uses_own = false;
    bool uses_more = false;
    loader->site = (struct site){part};
    if (part->match != NULL)
        find_uses(part->match, part, &uses_own, &uses_more);
    if (uses_more || knowledge_of(loader, part->match) != KNOWN)
        return node_fail(part->node, loader->loader->error,
                         "match= may use only the fields of this record and of the headers above it");
    FOR_EACH_RULE (rule, part)
        plan_rule(loader, rule);
    FOR_EACH_IN (each, part->assertions, part->assertion_count) {
        if (knowledge_of(loader, each->test) != KNOWN)
            each->on &= ON_WRITE;
        else
            each->doubt = doubt_about_zeros(loader, each->test, NULL);
    }
    if (part->when == NULL || part->read_only)
        return true;
    if (knowledge_of(loader, part->when) == KNOWN)
        verify_when(loader, part);
    else if (is_shown(part) && !are_shown(loader, part->when))
        carry_when(loader, part);
    return true;
}

/* Groups that differ only in a column that is not written are told apart by where they begin. */
static void carry_division(struct feed_loader *loader, size_t level) {
    struct feed *feed = loader->feed;
    for (size_t i = 0; i < feed->key_count; i++) {
        if (feed->keys[i].level == level && !are_shown(loader, feed->keys[i].text)) {
            size_t column = add_carrier(loader, "first_record", (struct store){feed->levels[level].opener});
            const char *name = loader->loader->layout->columns[column].name;
            *ARENA_PUSH(loader->arena, feed->keys, feed->key_count) =
                (struct key){column_leaf(loader, column), name, level, .divides = true};
            return;
        }
    }
}

bool plan_reading(struct feed_loader *loader) {
    struct feed *feed = loader->feed;
    feed->named_column_count = loader->loader->layout->column_count;
    feed->column_help = ARENA_ARRAY(loader->arena, const char *, feed->named_column_count);
    plan_terms(loader);
    for (size_t i = 0; i < feed->named_column_count; i++)
        plan_column(loader, i);
    for (size_t i = 0; i < feed->part_count; i++)
        if (!plan_part(loader, &feed->parts[i]))
            return false;
    for (size_t i = 1; i < feed->level_count; i++)
        carry_division(loader, i);
    return true;
}
