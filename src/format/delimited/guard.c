/* Keeps spreadsheets from running text as a formula. */
#include "format/delimited/delimited.h"

static size_t take_digits(struct slice *text) {
    size_t count = 0;
    while (count < text->length && is_digit(text->data[count]))
        count++;
    *text = slice_from(*text, count);
    return count;
}

static bool take_one_of(struct slice *text, const char *bytes) {
    bool there = text->length > 0 && text->data[0] != '\0' && strchr(bytes, text->data[0]) != NULL;
    *text = slice_from(*text, there);
    return there;
}

/* Such as -12, +.5, -1.048,50 or -1.5E+10. */
static bool is_signed_number(struct slice text) {
    if (!take_one_of(&text, "+-"))
        return false;
    size_t digits = take_digits(&text);
    while (take_one_of(&text, ".,"))
        digits += take_digits(&text);
    if (take_one_of(&text, "eE")) {
        take_one_of(&text, "+-");
        return digits > 0 && take_digits(&text) > 0 && text.length == 0;
    }
    return digits > 0 && text.length == 0;
}

/* Some spreadsheets drop leading blanks first, and East Asian ones take the full-width signs too. */
static bool is_formula(struct slice text) {
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    if (text.data[0] == '\t' || text.data[0] == '\r')
        return true;
    while (text.length > 0 && text.data[0] <= ' ')
        text = slice_from(text, 1);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (slice_starts_with(text, slice_of(starts[i])))
            return !is_signed_number(slice_trim(text));
    return false;
}

static bool may_begin_formula(uint8_t byte) {
    return (byte <= '@' && !is_digit(byte)) || byte == 0xEF;
}

const struct cell *guarded_cells(const struct cell *cells, rowset rows, struct batch *batch) {
    struct cell *guarded = NULL;
    FOR_EACH_ROW (row, rows) {
        struct slice text = cell_text(cells[row]);
        if (LIKELY(!(may_begin_formula(text.data[0]) & (text.length > 0))) || !is_formula(text))
            continue;
        size_t size = batch->count * sizeof *guarded;
        if (guarded == NULL)
            guarded = memcpy(arena_aligned(&batch->work.scratch, size), cells, size);
        uint8_t *marked = arena_bytes(&batch->work.scratch, text.length + 1);
        marked[0] = '\'';
        memcpy(marked + 1, text.data, text.length);
        guarded[row] = cell_of((struct slice){marked, text.length + 1}, cells[row].flags);
        batch->work.changes |= 1U << CHANGE_REPLACED;
        batch_note_changes(batch, row);
    }
    return guarded != NULL ? guarded : cells;
}
