/* Files of several kinds of record. The first byte picks the layout and the form of the table. */
#include "harness.h"

static const char *const layouts[] = {
    "<layout extends='nacha'/>",
    "<layout extends='aba'/>",

    "<layout><group pack='3'><header><constant>P</constant><integer name='n' width='1' "
    "value='number(*)'/></header>"
    "<record name='r'><integer name='v' width='2'/></record></group>"
    "<trailer><constant>T</constant><integer name='t' width='3' value='sum(r.v)'/></trailer></layout>",

    "<layout><delimited/><group by='k'><header name='h' match=\"h.k != ''\"><constant>H</constant><text "
    "name='k'/>"
    "<integer name='n' value='count(r)'/></header><record name='r'><constant>R</constant><decimal name='v' "
    "scale='1'/>"
    "</record><record when=\"m != ''\"><constant>M</constant><text name='m'/></record></group></layout>",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const as_json[] = {"to", "jsonl", NULL};
    const size_t count = sizeof layouts / sizeof *layouts;
    if (size > 0)
        fuzz_job(FIXREC_READ, layouts[data[0] % count], data[0] / count % 2 ? as_json : NULL, data + 1,
                 size - 1);
    return 0;
}
