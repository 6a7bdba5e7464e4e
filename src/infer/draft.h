/* The text of an inferred layout. */
#pragma once

#include "infer/infer.h"
#include "infer/notes.h"

struct surveyed_column {
    const char *name;
    enum value_type type; /* where the file itself says */
    struct notes notes;
};

struct draft {
    const char *input_name;
    const struct infer_options *options;
    const struct charset *charset;
    const struct surveyed_column *columns;
    size_t column_count;
    bool sampled; /* the input may have more rows than were looked at */
};

bool draft_print(const struct draft *draft, struct buffer *xml, struct arena *arena, struct error *error);
