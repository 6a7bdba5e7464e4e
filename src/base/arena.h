/* Memory, and anything else, that is released all at once. A zeroed arena is ready; one thread uses it at a
 * time. */
#pragma once

#include "base/memory.h"

#include <stdarg.h>

struct arena {
    uint8_t *next, *end;
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
};

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* Makes room for one more item in a growing array that starts as NULL, and gives that item, zeroed. The
 * array may move. */
#define ARENA_PUSH(arena, array, count)                                                                      \
    ((array) = arena_grown(arena, array, count, sizeof *(array)), &(array)[(count)++])

void arena_add_block(struct arena *arena, size_t size);

/* Unaligned and not cleared. Writing up to PADDING bytes past the latest allocation is harmless. */
static inline uint8_t *arena_bytes(struct arena *arena, size_t size) {
    if (UNLIKELY((size_t)(arena->end - arena->next) <= size))
        arena_add_block(arena, size);
    uint8_t *bytes = arena->next;
    arena->next += size;
    return bytes;
}

static inline __attribute__((returns_nonnull)) void *arena_aligned(struct arena *arena, size_t size) {
    uint8_t *bytes = arena_bytes(arena, size + _Alignof(max_align_t) - 1);
    return bytes + (-(uintptr_t)bytes % _Alignof(max_align_t));
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_grown(struct arena *arena, void *array, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* Both copies end in a NUL. */
struct slice arena_copy(struct arena *arena, struct slice bytes);
char *arena_string(struct arena *arena, struct slice bytes);

char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

/* Has `release(object)` called when the arena is reset or freed, latest first. */
void arena_defer(struct arena *arena, void (*release)(void *object), void *object);

/* An arena that is freed with its parent, for use on another thread or for a shorter time. */
struct arena *arena_child(struct arena *parent);

/* Releases everything, but keeps the largest block for reuse. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
