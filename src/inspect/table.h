/* Text in aligned columns. */
#pragma once

#include "base/buffer.h"

struct table {
    struct arena *arena;
    const char *alignment; /* l or r for each column */
    const char **cells;
    size_t cell_count;
};

/* Takes a string for each column. The first row is the headings. */
#define TABLE_ADD(table, ...) table_add(table, (const char *[]){__VA_ARGS__})
void table_add(struct table *table, const char *const *row);

const char *table_number(const struct table *table, size_t number);

/* A column that has only a heading is left out. */
void table_print(const struct table *table, struct buffer *out);
