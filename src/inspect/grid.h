/* Text in aligned columns. */
#pragma once

#include "base/buffer.h"

struct grid {
    struct arena *arena;
    const char *alignment; /* l or r for each column */
    const char **cells;
    size_t cell_count;
};

/* Takes a string for each column. The first row is the headings. */
#define GRID_ADD(grid, ...) grid_add(grid, (const char *[]){__VA_ARGS__})
void grid_add(struct grid *grid, const char *const *row);

const char *grid_number(const struct grid *grid, size_t number);

/* A column that has only a heading is left out. */
void grid_print(const struct grid *grid, struct buffer *out);
