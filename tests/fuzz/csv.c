/* CSV extracts. The first byte chooses the options; the rest is read by name, passed through and surveyed. */
#include "harness.h"

#include <stddef.h>

static const char named[] =
    "<layout><record><text name='a' width='9' control='keep'/>"
    "<decimal name='b' width='9' scale='2' null='spaces'/>"
    "<date name='c' format='%Y%m%d' null='spaces' optional='true'/></record></layout>";

static const char *const options[][7] = {
    {NULL},
    {"no-header", "", NULL},
    {"escape", "\\", "null-marker", "\\N", NULL},
    {"separator", "||", "escape", "\\", NULL},
    {"skip-lines", "1", "skip-last", "2", NULL},
    {"quote", "none", "blank-lines", "null", "no-header", "", NULL},
    {"trailing-separator", "", "decimal-comma", "", NULL},
    {"date-order", "dmy", "thousands-separator", " ", NULL},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const char *const *chosen = options[data[0] % (sizeof options / sizeof options[0])];
    fuzz_job(FIXREC_WRITE, named, chosen, data + 1, size - 1);
    fuzz_job(FIXREC_WRITE, "<layout><delimited header='true'/></layout>", chosen, data + 1, size - 1);
    fuzz_job(FIXREC_INFER, NULL, chosen, data + 1, size - 1);
    return 0;
}
