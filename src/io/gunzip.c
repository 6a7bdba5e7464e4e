/* gzip input of any number of members. */
#include "io/compression.h"
#include "io/filter.h"

#include <isa-l/igzip_lib.h>

struct gunzip {
    struct filter filter;
    bool in_member;
    struct inflate_state state;
};

/* ISA-L loses its place in a header that comes in pieces, so each try starts from the header's first byte. */
static bool begin_member(struct gunzip *self, struct error *error) {
    struct filter *filter = &self->filter;
    for (;;) {
        struct isal_gzip_header header;
        isal_gzip_header_init(&header);
        isal_inflate_reset(&self->state);
        self->state.next_in = (uint8_t *)filter->waiting.data;
        self->state.avail_in = (uint32_t)filter->waiting.length;
        int status = isal_read_gzip_header(&self->state, &header);
        if (status == ISAL_DECOMP_OK)
            break;
        if (status != ISAL_END_INPUT || filter->waiting.length == FILTER_WINDOW)
            return fail_damaged(&filter->source, COMPRESS_GZIP, "part of it is not gzip data", error);
        if (filter->ended)
            return fail_cut_off(&filter->source, COMPRESS_GZIP, error);
        if (!filter_refill(filter, error))
            return false;
    }
    filter->waiting = (struct slice){self->state.next_in, self->state.avail_in};
    self->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->in_member = true;
    return true;
}

/* Tapes and some transfers pad a file with zeros, which gzip itself allows. */
static bool find_member(struct gunzip *self, struct error *error) {
    struct filter *filter = &self->filter;
    while ((filter->waiting = slice_trim_start(filter->waiting, 0)).length == 0 && !filter->ended)
        if (!filter_refill(filter, error))
            return false;
    return filter->waiting.length == 0 || begin_member(self, error);
}

static bool inflate_some(struct gunzip *self, uint8_t *bytes, size_t capacity, size_t *got,
                         struct error *error) {
    struct filter *filter = &self->filter;
    struct inflate_state *state = &self->state;
    state->next_in = (uint8_t *)filter->waiting.data;
    state->avail_in = (uint32_t)filter->waiting.length;
    state->next_out = bytes;
    state->avail_out = (uint32_t)MIN(capacity, INT32_MAX);
    int status = isal_inflate(state);
    if (status != ISAL_DECOMP_OK)
        return fail_damaged(&filter->source, COMPRESS_GZIP,
                            status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum" : "invalid data", error);
    filter->waiting = (struct slice){state->next_in, state->avail_in};
    *got = (size_t)(state->next_out - bytes);
    self->in_member = state->block_state != ISAL_BLOCK_FINISH;
    if (*got > 0 || !self->in_member)
        return true;
    return filter->ended ? fail_cut_off(&filter->source, COMPRESS_GZIP, error) : filter_refill(filter, error);
}

static bool read_gzip(struct source *source, uint8_t *bytes, size_t capacity, size_t *got,
                      struct error *error) {
    struct gunzip *self = (struct gunzip *)source;
    for (*got = 0; *got == 0;) {
        if (!self->in_member && !find_member(self, error))
            return false;
        if (!self->in_member)
            return true;
        if (!inflate_some(self, bytes, capacity, got, error))
            return false;
    }
    return true;
}

struct source *source_of_gzip(struct source *origin, struct arena *arena) {
    struct gunzip *self = ARENA_NEW(arena, struct gunzip);
    self->filter = filter_of(read_gzip, origin, arena);
    isal_inflate_init(&self->state);
    return &self->filter.source;
}
