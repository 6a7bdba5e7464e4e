/* Compressed input: whatever the bytes, the source ends or fails with a message. */
#include "harness.h"
#include "io/source.h"

#include <stdlib.h>

enum { ENOUGH = 4 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct arena arena = {0};
    struct error error = {0};
    struct source *source =
        source_unpacked(source_of_bytes((struct slice){data, size}, "in", &arena), &arena, &error);
    if (source != NULL && size % 4 == 0)
        source = source_transcoded(source, size % 8 == 0 ? "CP1252" : "UTF-16", &arena, &error);
    bool read =
        source != NULL && source_read_all(source, ENOUGH, FIXREC_BAD_DATA, buffer_new(&arena), &error);
    if (read == failed(&error))
        abort();
    arena_free(&arena);
    return 0;
}
