/* A layout from a COBOL copybook. */
#pragma once

#include "layout/layout.h"

/* What a copybook does not say. Zeroed, it is what z/OS does. */
struct import_options {
    const char *record; /* which 01 level, where there are several */
};

/* The options above, by their command-line names. */
extern const struct attribute import_attributes[];

bool copybook_import(struct slice copybook, const char *name, const struct import_options *options,
                     const struct layout_overrides *overrides, struct buffer *xml, struct error *error);
