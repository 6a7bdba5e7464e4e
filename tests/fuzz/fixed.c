/* Fixed-width files. The first byte picks the framing, and the second the fields and the command. */
#include "harness.h"

#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static const char *const formats[] = {
    "",
    "record-delimiter='none'",
    "record-delimiter='cr' final-delimiter='false'",
    "record-delimiter='hex:1E0A' field-delimiter='|'",
    "record-delimiter='rdw' encoding='IBM037'",
    "record-delimiter='rdw-little-exclusive'",
    "record-delimiter='bdw'",
    "record-delimiter='nl' encoding='IBM1047'",
};

static const char *const records[] = {
    "<integer name='n' width='3'/><text name='t' width='4'/><filler width='2'/>",

    "<decimal name='p' storage='packed' digits='3' scale='1' null-indicator='before'/><constant>K</constant>"
    "<date name='d' format='%y%j' null='spaces'/><text name='t' width='20' control='keep'/>",

    "<integer name='m' width='1'/><repeat name='r' times='3' depending-on='m' unused='omitted'>"
    "<integer name='n' width='1' null='spaces'/>"
    "<repeat times='2' depending-on='n' unused='at-end'><text name='v' width='2'/></repeat></repeat>",

    "<text name='k' width='1'/><choice on='k' unused='omitted'><case values='A'><digits name='v' width='2'/>"
    "</case><case><choice><case><integer name='z' width='3' sign='overpunch'/></case>"
    "<case name='c'><integer name='b' width='4' storage='binary'/></case></choice></case></choice>",
};

/* These suit only the first of the records. */
static const char *const counting_formats[] = {
    "width-unit='characters'",
    "width-unit='characters' record-delimiter='none'",
    "width-unit='characters' record-delimiter='crlf' encoding='UTF-16LE'",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const as_json[] = {"to", "jsonl", NULL};
    if (size < 2)
        return 0;
    size_t format = data[0] % (COUNT_OF(formats) + COUNT_OF(counting_formats));
    bool counts = format >= COUNT_OF(formats);
    size_t command = data[1] / COUNT_OF(records) % 3;
    char layout[1024];
    snprintf(layout, sizeof layout, "<layout><fixed %s/><record>%s</record></layout>",
             counts ? counting_formats[format - COUNT_OF(formats)] : formats[format],
             records[counts ? 0 : data[1] % COUNT_OF(records)]);
    fuzz_job(command == 2 ? FIXREC_EXPLAIN : FIXREC_READ, layout, command == 1 ? as_json : NULL, data + 2,
             size - 2);
    return 0;
}
