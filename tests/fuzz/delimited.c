/* Delimited files, read by their own layout. The first byte chooses the dialect. */
#include "harness.h"

#include <stddef.h>

#define LAYOUT(attributes)                                                                                   \
    "<layout><delimited " attributes "/><record><text name='a' null-text='-'/>"                              \
    "<decimal name='b' scale='2' thousands-separator='.' decimal-separator=','/>"                            \
    "<date name='c' format='%d/%m/%y'/><float name='d' decimal-separator=','/></record></layout>"

static const char *const layouts[] = {
    LAYOUT("preset='informix-load'"),
    LAYOUT("preset='talend' quote='\"' header='true'"),
    LAYOUT("preset='mysql' separator='::' record-delimiter='~~'"),
    LAYOUT("encoding='UTF-16'"),
    "<layout><delimited header='true' guard-formulas='true'/></layout>",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const char *layout = layouts[data[0] % (sizeof layouts / sizeof layouts[0])];
    fuzz_job(FIXREC_READ, layout, NULL, data + 1, size - 1);
    fuzz_job(FIXREC_WRITE, layout, NULL, data + 1, size - 1);
    return 0;
}
