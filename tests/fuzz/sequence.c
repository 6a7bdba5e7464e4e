/* SequenceFiles: read by their own description, read by a layout, and surveyed. */
#include "harness.h"

#include <stddef.h>

static const char *const layouts[] = {
    "<layout><sequence/></layout>",
    "<layout><sequence escape='\\'/><record><integer name='n'/><text name='t'/></record></layout>",
    "<layout><sequence key='t' value='map'/><record><float name='n'/><bytes name='t'/></record></layout>",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++)
        fuzz_job(FIXREC_READ, layouts[i], NULL, data, size);
    fuzz_job(FIXREC_INFER, NULL, NULL, data, size);
    return 0;
}
