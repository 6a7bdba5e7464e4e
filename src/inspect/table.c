#include "inspect/table.h"

#include "text/unicode.h"

enum { GUTTER = 2, MAX_ALIGNED = 48 }; /* a longer cell pushes its own row along, and not every row */

void table_add(struct table *table, const char *const *row) {
    for (size_t i = 0; table->alignment[i] != '\0'; i++)
        *ARENA_PUSH(table->arena, table->cells, table->cell_count) = row[i];
}

const char *table_number(const struct table *table, size_t number) {
    return arena_printf(table->arena, "%zu", number);
}

static size_t width_of(const char *cell) {
    return utf8_count(slice_of(cell));
}

static void print_row(const struct table *table, const char *const *row, const size_t *widths,
                      struct buffer *out) {
    for (size_t i = 0; table->alignment[i] != '\0'; i++) {
        if (widths[i] == 0)
            continue;
        int spare = (int)(widths[i] - MIN(widths[i], width_of(row[i])));
        bool right = table->alignment[i] == 'r';
        buffer_printf(out, "%*s%s%*s", right ? spare : 0, "", row[i], (right ? 0 : spare) + GUTTER, "");
    }
    out->length = slice_trim_end(buffer_slice(out), ' ').length;
    buffer_append_byte(out, '\n');
}

void table_print(const struct table *table, struct buffer *out) {
    size_t count = strlen(table->alignment);
    size_t *widths = ARENA_ARRAY(table->arena, size_t, count);
    for (size_t row = count; row < table->cell_count; row += count)
        for (size_t i = 0; i < count; i++)
            widths[i] = MAX(widths[i], MIN(width_of(table->cells[row + i]), MAX_ALIGNED));
    for (size_t i = 0; i < count; i++)
        widths[i] = widths[i] > 0 ? MAX(widths[i], width_of(table->cells[i])) : 0;
    for (size_t row = 0; row < table->cell_count; row += count)
        print_row(table, table->cells + row, widths, out);
}
