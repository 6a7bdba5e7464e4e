#include "base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_BLOCK = 8 << 10, LARGEST_STEP = 4 << 20 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    uint8_t bytes[];
};

struct arena_cleanup {
    struct arena_cleanup *older;
    void (*release)(void *object);
    void *object;
};

static void use_block(struct arena *arena, struct arena_block *block) {
    arena->blocks = block;
    arena->next = block->bytes + PADDING;
    arena->end = arena->next + block->size;
}

void arena_add_block(struct arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        memory_exhausted();
    size_t step = arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_STEP) : FIRST_BLOCK;
    size = MAX(size + 1, step);
    struct arena_block *block = memory_resize(NULL, sizeof *block + PADDING + size + PADDING);
    *block = (struct arena_block){arena->blocks, size};
    use_block(arena, block);
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        memory_exhausted();
    return memset(arena_aligned(arena, total), 0, total);
}

/* The capacity is never stored: it is the next power of two. */
void *arena_grown(struct arena *arena, void *array, size_t count, size_t size) {
    if (array != NULL && (count & (count - 1)) != 0) {
        memset((uint8_t *)array + count * size, 0, size);
        return array;
    }
    void *grown = arena_zeroed(arena, MAX(count * 2, 1), size);
    return array != NULL ? memcpy(grown, array, count * size) : grown;
}

char *arena_string(struct arena *arena, struct slice bytes) {
    char *copy = (char *)arena_bytes(arena, bytes.length + 1);
    if (bytes.length > 0)
        memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = '\0';
    return copy;
}

struct slice arena_copy(struct arena *arena, struct slice bytes) {
    return (struct slice){(const uint8_t *)arena_string(arena, bytes), bytes.length};
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) {
    char attempt[256];
    va_list again;
    va_copy(again, arguments);
    int printed = vsnprintf(attempt, sizeof attempt, format, arguments);
    size_t size = (size_t)MAX(printed, 0) + 1;
    char *text = (char *)arena_bytes(arena, size);
    if (size <= sizeof attempt)
        memcpy(text, attempt, size);
    else
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_defer(struct arena *arena, void (*release)(void *object), void *object) {
    struct arena_cleanup *cleanup = ARENA_NEW(arena, struct arena_cleanup);
    *cleanup = (struct arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
}

static void free_child(void *child) {
    arena_free(child);
}

struct arena *arena_child(struct arena *parent) {
    struct arena *child = ARENA_NEW(parent, struct arena);
    arena_defer(parent, free_child, child);
    return child;
}

void arena_reset(struct arena *arena) {
    while (arena->cleanups != NULL) {
        struct arena_cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->older;
        cleanup->release(cleanup->object);
    }
    struct arena_block *largest = arena->blocks;
    if (largest == NULL)
        return;
    for (struct arena_block *block = largest->older; block != NULL; block = block->older)
        largest = block->size > largest->size ? block : largest;
    for (struct arena_block *block = arena->blocks, *older; block != NULL; block = older) {
        older = block->older;
        if (block != largest)
            free(block);
    }
    largest->older = NULL;
    use_block(arena, largest);
}

void arena_free(struct arena *arena) {
    arena_reset(arena);
    free(arena->blocks);
    *arena = (struct arena){0};
}
