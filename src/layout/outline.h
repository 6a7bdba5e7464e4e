/* What the two halves of loading a record share: record.c places its fields, and naming.c names them. */
#pragma once

#include "layout/loader.h"

/* Where an element stands among structs, repeats and cases. */
struct scope {
    const char *path;       /* in JSON, with its last dot: "payee.phones[1]." */
    const char *subscripts; /* of repeats without a name, which go after the next name in the path */
    const char *prefix;     /* "payee_phones_", for a name that is used twice */
    const char *suffix;     /* "_2" */
    bool optional;
    bool repeated; /* past a first occurrence */
    bool in_view;
    size_t depth, repeats;
    struct presence *presence;
};

struct field_origin {
    const struct node *node;
    struct scope scope;
};

struct variation_origin {
    struct variation *variation;
    const struct node *node;
    const char *suffix;
};

struct outline {
    struct loader *loader;
    struct record *record;
    struct field_origin *fields; /* beside the record's */
    struct variation_origin *variations;
    size_t variation_count;
    struct map group_paths;
    size_t offset; /* of the next field */
};

/* Settles the fields' names, paths and columns, and finds the field that each variation depends on. */
bool outline_name_fields(struct outline *outline);

bool outline_check_name(const struct outline *outline, const struct node *node, const char *name);
