/* The first byte picks the other attributes, the rest of the first line is a picture, and the remainder is a
 * value. */
#include "field_trip.h"
#include "harness.h"
#include "text/show.h"

static const char *const attributes[] = {
    "",
    "decimal-separator=','",
    "blank-when-zero='true'",
    "round='half-up'",
    "storage='packed'",
    "storage='binary'",
    "sign='leading'",
    "sign='leading-overpunch'",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *line_end = size > 1 ? memchr(data + 1, '\n', size - 1) : NULL;
    if (line_end == NULL)
        return 0;
    struct arena arena = {0};
    struct slice picture = {data + 1, (size_t)(line_end - data) - 1};
    struct buffer *element = buffer_new(&arena);
    buffer_printf(element, "<decimal name='n' %s picture=\"", attributes[data[0] % COUNT_OF(attributes)]);
    append_xml_text(element, picture);
    buffer_printf(element, "\"/>");
    try_field((const char *)element->data, data[0] & 8 ? "IBM037" : "ASCII", exact_spelling,
              slice_from((struct slice){data, size}, picture.length + 2), &arena);
    arena_free(&arena);
    return 0;
}
