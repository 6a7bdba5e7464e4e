/* JSON Lines extracts: read by name and path, passed through and surveyed. */
#include "harness.h"

#include <stddef.h>

static const char named[] =
    "<layout><delimited/><record><text name='a' join='|'/><decimal name='b' scale='2'/>"
    "<text name='c' from='p.q[1].r' optional='true'/>"
    "<text name='d' from='a[0]' optional='true'/></record></layout>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const options[] = {"from", "jsonl", NULL};
    fuzz_job(FIXREC_WRITE, named, options, data, size);
    fuzz_job(FIXREC_WRITE, "<layout><delimited header='true'/></layout>", options, data, size);
    fuzz_job(FIXREC_INFER, NULL, options, data, size);
    return 0;
}
