#include "io/compression.h"

#include <strings.h>

/* A file that ends inside the mark is a cut-off archive too. */
static bool begins_like(struct slice first, const char *mark, size_t at_least) {
    return first.length >= at_least && memcmp(first.data, mark, MIN(first.length, strlen(mark))) == 0;
}

/* pzstd begins with a frame that is to be skipped. */
static bool is_skippable_frame(struct slice first) {
    return first.length == MAGIC_LENGTH && (first.data[0] & 0xF0) == 0x50 &&
           begins_like(slice_from(first, 1), "\x2A\x4D\x18", 3);
}

enum compression compression_of_content(struct slice first) {
    if (begins_like(first, "\x1F\x8B\x08", 2))
        return COMPRESS_GZIP;
    if (begins_like(first, "\x28\xB5\x2F\xFD", 2) || is_skippable_frame(first))
        return COMPRESS_ZSTD;
    if (begins_like(first, "PK\3\4", 3) || begins_like(first, "PK\5\6", 3))
        return COMPRESS_ZIP;
    return COMPRESS_NONE;
}

enum compression compression_of_name(const char *path) {
    const char *ending = strrchr(path, '.');
    if (ending == NULL)
        return COMPRESS_NONE;
    if (strcasecmp(ending, ".gz") == 0)
        return COMPRESS_GZIP;
    if (strcasecmp(ending, ".zst") == 0 || strcasecmp(ending, ".zstd") == 0)
        return COMPRESS_ZSTD;
    return strcasecmp(ending, ".zip") == 0 ? COMPRESS_ZIP : COMPRESS_NONE;
}

const char *compression_name(enum compression kind) {
    static const char *const names[] = {"", "none", "gzip", "zstd", "zip"};
    return names[kind];
}

bool fail_cut_off(const struct source *source, enum compression kind, struct error *error) {
    return fail(error, FIXREC_BAD_DATA, "%s: the %s file is cut off before its end; get a whole copy",
                source->name, compression_name(kind));
}

bool fail_damaged(const struct source *source, enum compression kind, const char *cause,
                  struct error *error) {
    return fail(error, FIXREC_BAD_DATA, "%s: the %s file is damaged (%s); get a new copy", source->name,
                compression_name(kind), cause);
}

struct source *source_unpacked(struct source *origin, struct arena *arena, struct error *error) {
    struct slice first;
    struct source *whole = source_peek(origin, MAGIC_LENGTH, &first, arena, error);
    if (whole == NULL)
        return NULL;
    switch (compression_of_content(first)) {
    case COMPRESS_GZIP:
        return source_of_gzip(whole, arena);
    case COMPRESS_ZSTD:
        return source_of_zstd(whole, arena);
    case COMPRESS_ZIP:
        return source_of_zip(whole, arena, error);
    default:
        return whole;
    }
}
