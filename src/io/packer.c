#include "io/packer.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

/* ISA-L's levels 1 and 2 are faster, but hash the address of the stream along with a block's first bytes, so
 * their output can differ from run to run. */
enum { DEFLATE_LEVEL = 3, DEFLATE_MEMORY = ISAL_DEF_LVL3_DEFAULT, ZSTD_LEVEL = 1 };

struct packer {
    ZSTD_CCtx *zstd;
    struct isal_zstream *deflate;
    uint8_t *deflate_memory;
};

static void free_context(void *context) {
    ZSTD_freeCCtx(context);
}

struct packer *packer_new(enum compression kind, struct arena *arena) {
    struct packer *packer = ARENA_NEW(arena, struct packer);
    if (kind != COMPRESS_ZSTD) {
        packer->deflate = ARENA_NEW(arena, struct isal_zstream);
        packer->deflate_memory = arena_zeroed(arena, 1, DEFLATE_MEMORY);
        return packer;
    }
    packer->zstd = ZSTD_createCCtx();
    if (packer->zstd == NULL)
        memory_exhausted();
    arena_defer(arena, free_context, packer->zstd);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
    return packer;
}

static bool add_zstd(struct packer *packer, struct slice plain, struct buffer *out, struct error *error) {
    size_t room = ZSTD_compressBound(plain.length);
    size_t length = ZSTD_compress2(packer->zstd, buffer_reserve(out, room), room, plain.data, plain.length);
    if (ZSTD_isError(length))
        return fail(error, FIXREC_IO_FAILURE, "cannot compress: %s", ZSTD_getErrorName(length));
    out->length += length;
    return true;
}

static bool add_deflate(struct packer *packer, struct slice plain, struct buffer *out, struct error *error) {
    struct isal_zstream *stream = packer->deflate;
    size_t room = plain.length + plain.length / 1000 + 1024;
    if (room > UINT32_MAX)
        return fail(error, FIXREC_BAD_DATA, "cannot compress a block of %zu bytes", plain.length);
    isal_deflate_stateless_init(stream);
    stream->level = DEFLATE_LEVEL;
    stream->level_buf = packer->deflate_memory;
    stream->level_buf_size = DEFLATE_MEMORY;
    stream->flush = FULL_FLUSH;
    stream->next_in = (uint8_t *)plain.data;
    stream->avail_in = (uint32_t)plain.length;
    stream->next_out = buffer_reserve(out, room);
    stream->avail_out = (uint32_t)room;
    int status = isal_deflate_stateless(stream);
    out->length += stream->total_out;
    return status == COMP_OK || fail(error, FIXREC_IO_FAILURE, "cannot compress: ISA-L error %d", status);
}

bool packer_add(struct packer *packer, struct slice plain, struct buffer *out, struct block_sum *sum,
                struct error *error) {
    *sum = (struct block_sum){plain.length};
    if (plain.length == 0)
        return true;
    if (packer->zstd != NULL)
        return add_zstd(packer, plain, out, error);
    sum->crc = crc32_gzip_refl(0, plain.data, plain.length);
    return add_deflate(packer, plain, out, error);
}
