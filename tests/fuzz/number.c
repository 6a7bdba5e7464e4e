/* Numbers as extracts spell them and as records store them. Four bytes pick the form, its size, its scale and
 * the spelling; the rest is the number. */
#include "field_trip.h"
#include "harness.h"

enum { SETTINGS = 4 };

static const char *const forms[] = {
    "",
    "point='implied' pad='0'",
    "sign='trailing' null='spaces'",
    "sign='leading' point='implied'",
    "sign='none' justify='left'",
    "thousands-separator='.' decimal-separator=','",
    "blank-when-zero='true'",
    "sign='overpunch' point='implied'",
    "sign='leading-overpunch'",
    "sign='overpunch' overpunch='gnucobol' point='implied'",
    "storage='packed'",
    "storage='packed' sign='none' null='low-values'",
    "storage='binary'",
    "storage='binary' sign='none' byte-order='little' digits='9'",
};

static const char *const floats[] = {"bits='32'", "bits='64' byte-order='little'",
                                     "bits='32' float-format='ibm'", "bits='64' float-format='ibm'"};
static const char *const roundings[] = {"error", "half-up", "half-even", "down", "up", "floor", "ceiling"};

static const char *element_of(const uint8_t *settings, struct arena *arena) {
    size_t form = settings[0] % (COUNT_OF(forms) + COUNT_OF(floats));
    if (form >= COUNT_OF(forms))
        return arena_printf(arena, "<float name='n' %s/>", floats[form - COUNT_OF(forms)]);
    return arena_printf(arena, "<decimal name='n' %s width='%d' scale='%d' round='%s'/>", forms[form],
                        1 + settings[1] % 48, settings[2] % 32 - 3,
                        roundings[settings[2] / 32 % COUNT_OF(roundings)]);
}

/* The plain form of whatever parses must parse as the same number. */
static void try_parsing(struct slice text, const struct number_spelling *spelling, struct arena *arena) {
    struct number number;
    struct number again;
    if (number_parse(arena_copy(arena, text), spelling, arena, &number) != NULL)
        return;
    if (number_parse(number_print(&number, 0, arena), &exact_spelling, arena, &again) != NULL ||
        number_compare(&number, &again) != 0 || (number.negative && number_is_zero(&number)))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < SETTINGS)
        return 0;
    struct arena arena = {0};
    struct slice text = {data + SETTINGS, size - SETTINGS};
    struct number_spelling spelling = {.mark = (data[3] & 3) % (MARK_COMMA + 1),
                                       .semicolons = data[3] & 4,
                                       .thousands = slice_of(data[3] & 8 ? "_" : "")};
    try_parsing(text, &spelling, &arena);
    try_field(element_of(data, &arena), data[3] & 16 ? "IBM037" : "ASCII", spelling, text, &arena);
    arena_free(&arena);
    return 0;
}
