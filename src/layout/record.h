/* A record type: its fields in stored order, with repeats and alternatives laid flat. */
#pragma once

#include "field/field.h"

struct record {
    const char *name;
    const char *place;
    const struct node *node;
    size_t index; /* among the layout's records */
    struct field *fields;
    size_t field_count;
    size_t length; /* of a fixed-width record at full size, without its delimiter or prefix */
};
