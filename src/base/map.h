/* A hash table from bytes to a number. A zeroed map is ready. */
#pragma once

#include "base/arena.h"

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

bool map_find(const struct map *map, struct slice key, size_t *value);

/* Gives the key's value, after storing `value` with a copy of the key if the key is new. */
size_t map_insert(struct map *map, struct arena *arena, struct slice key, size_t value);
