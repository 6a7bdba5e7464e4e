/* What the sources that convert another source have in common. */
#pragma once

#include "io/source.h"

enum { FILTER_WINDOW = 128 << 10 };

struct filter {
    struct source source;
    uint8_t *window;
    struct slice waiting; /* in the window: read from the origin, but not yet converted */
    bool ended;           /* the origin has no more */
};

typedef bool source_reader(struct source *source, uint8_t *bytes, size_t capacity, size_t *got,
                           struct error *error);

static inline struct filter filter_of(source_reader *read, struct source *origin, struct arena *arena) {
    uint8_t *window = arena_bytes(arena, FILTER_WINDOW);
    return (struct filter){{read, origin->name, origin}, window, {window, 0}};
}

/* Reads once, adding to what is waiting, which must leave room. */
static inline bool filter_refill(struct filter *filter, struct error *error) {
    struct source *origin = filter->source.origin;
    size_t kept = filter->waiting.length;
    size_t got = 0;
    memmove(filter->window, filter->waiting.data, kept);
    if (!filter->ended && !origin->read(origin, filter->window + kept, FILTER_WINDOW - kept, &got, error))
        return false;
    filter->waiting = (struct slice){filter->window, kept + got};
    filter->ended = got == 0;
    return true;
}
