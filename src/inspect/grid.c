#include "inspect/grid.h"

#include "text/unicode.h"

enum { GUTTER = 2, MAX_ALIGNED = 48 }; /* a longer cell pushes its own row along, and not every row */

void grid_add(struct grid *grid, const char *const *row) {
    for (size_t i = 0; grid->alignment[i] != '\0'; i++)
        *ARENA_PUSH(grid->arena, grid->cells, grid->cell_count) = row[i];
}

const char *grid_number(const struct grid *grid, size_t number) {
    return arena_printf(grid->arena, "%zu", number);
}

static size_t width_of(const char *cell) {
    return utf8_count(slice_of(cell));
}

static void print_row(const struct grid *grid, const char *const *row, const size_t *widths,
                      struct buffer *out) {
    for (size_t i = 0; grid->alignment[i] != '\0'; i++) {
        if (widths[i] == 0)
            continue;
        int spare = (int)(widths[i] - MIN(widths[i], width_of(row[i])));
        bool right = grid->alignment[i] == 'r';
        buffer_printf(out, "%*s%s%*s", right ? spare : 0, "", row[i], (right ? 0 : spare) + GUTTER, "");
    }
    out->length = slice_trim_end(buffer_slice(out), ' ').length;
    buffer_append_byte(out, '\n');
}

void grid_print(const struct grid *grid, struct buffer *out) {
    size_t count = strlen(grid->alignment);
    size_t *widths = ARENA_ARRAY(grid->arena, size_t, count);
    for (size_t row = count; row < grid->cell_count; row += count)
        for (size_t i = 0; i < count; i++)
            widths[i] = MAX(widths[i], MIN(width_of(grid->cells[row + i]), MAX_ALIGNED));
    for (size_t i = 0; i < count; i++)
        widths[i] = widths[i] > 0 ? MAX(widths[i], width_of(grid->cells[i])) : 0;
    for (size_t row = 0; row < grid->cell_count; row += count)
        print_row(grid, grid->cells + row, widths, out);
}
