/* Days whose digits only move from one shape to another. */
#include "field/shortcuts.h"

static const struct date_shape iso_shape = {"0000-00-00", 10, 0, 5, 8, 4};

/* By month, from 0 to 15. The 29th of February takes the general way. */
static const uint8_t last_days[16] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

struct reshaping {
    struct date_shape from, to;
    vector expected, tolerance; /* each byte less its expected value is at most its tolerance */
    vector pattern, own_lanes;
    unsigned first_year, last_year;
};

static struct reshaping reshaping_of(const struct date_shape *from, const struct date_shape *to,
                                     int64_t first_year) {
    vector expected = vector_load(from->pattern);
    vector varying = vector_of(0);
    const size_t spans[][2] = {{from->year_at, from->year_digits}, {from->month_at, 2}, {from->day_at, 2}};
    for (size_t i = 0; i < COUNT_OF(spans); i++)
        varying |= vector_first(spans[i][0] + spans[i][1]) & ~vector_first(spans[i][0]);
    bool windowed = from->year_digits == 2 || to->year_digits == 2;
    return (struct reshaping){
        .from = *from,
        .to = *to,
        .expected = expected,
        .tolerance = (varying & 9) | ~vector_first(from->length),
        .pattern = vector_load(to->pattern),
        .own_lanes = vector_first(to->length),
        .first_year = windowed ? (unsigned)first_year : 1,
        .last_year = windowed ? MIN((unsigned)first_year + 99, 9999) : 9999,
    };
}

ALWAYS_INLINE unsigned pair_value(const uint8_t *digits) {
    return (digits[0] & 15U) * 10 + (digits[1] & 15U);
}

/* `windowed`: either shape has a year of two digits. */
ALWAYS_INLINE bool reshape(const struct reshaping *shapes, const uint8_t *text, uint8_t *out, bool windowed) {
    const uint8_t *year = text + shapes->from.year_at;
    uint8_t whole_year[4];
    bool in_range = true;
    memcpy(whole_year, year, sizeof whole_year);
    if (windowed && shapes->from.year_digits == 2) {
        unsigned century = shapes->first_year / 100 + (pair_value(year) < shapes->first_year % 100);
        whole_year[0] = (uint8_t)('0' + century / 10);
        whole_year[1] = (uint8_t)('0' + century % 10);
        memcpy(whole_year + 2, year, 2);
    }
    if (windowed)
        in_range = pair_value(whole_year) * 100 + pair_value(whole_year + 2) - shapes->first_year <=
                   shapes->last_year - shapes->first_year;
    else
        in_range = memcmp(whole_year, "0000", 4) != 0;
    store_lanes(out, shapes->own_lanes, shapes->pattern);
    if (windowed && shapes->to.year_digits == 2)
        memcpy(out + shapes->to.year_at, whole_year + 2, 2);
    else
        memcpy(out + shapes->to.year_at, whole_year, 4);
    memcpy(out + shapes->to.month_at, text + shapes->from.month_at, 2);
    memcpy(out + shapes->to.day_at, text + shapes->from.day_at, 2);
    unsigned month = pair_value(text + shapes->from.month_at);
    vector matching = (vector)(vector_load(text) - shapes->expected <= shapes->tolerance);
    return in_range & (vector_bits(matching) == ALL_LANES) & (month < COUNT_OF(last_days)) &
           (pair_value(text + shapes->from.day_at) - 1 < last_days[month % COUNT_OF(last_days)]);
}

static bool is_windowed(const struct reshaping *shapes) {
    return shapes->from.year_digits == 2 || shapes->to.year_digits == 2;
}

ALWAYS_INLINE rowset reshape_each(struct reshaping shapes, const struct cell *cells, size_t count,
                                  struct strip out, bool windowed) {
    rowset missed = 0;
    for (size_t row = 0; row < count; row++, out.first += out.stride)
        if (UNLIKELY(!reshape(&shapes, cells[row].data, out.first, windowed) |
                     (cells[row].length != shapes.from.length)))
            missed |= one_row(row);
    return rows_below(count) & ~missed;
}

static rowset reshape_cells(struct reshaping shapes, const struct cell *cells, size_t count,
                            struct strip out) {
    return is_windowed(&shapes) ? reshape_each(shapes, cells, count, out, true)
                                : reshape_each(shapes, cells, count, out, false);
}

/* Without an input-format, the batch's first value shows how the extract spells its days. */
static bool input_shape(const struct field *field, const struct cell *cells, size_t count,
                        const struct work *work, struct date_shape *shape) {
    if (field->date.input_codes != NULL) {
        *shape = field->date.input_shape;
        return field->date.has_input_shape;
    }
    size_t row = 0;
    while (row + 1 < count && cells[row].length == 0)
        row++;
    *shape = iso_shape;
    return (cells[row].length == iso_shape.length && cells[row].data[4] == '-') ||
           date_shape_of_sample(cell_text(cells[row]), work->dialect.date_order, shape);
}

static bool fills_its_width(const struct field *field) {
    return field->date.has_shape && field->width == field->date.shape.length;
}

rowset date_encode_column(const struct field *field, const struct cell *cells, size_t count,
                          struct work *work, struct strip out) {
    struct date_shape from;
    if (!fills_its_width(field) || !input_shape(field, cells, count, work, &from))
        return 0;
    return reshape_cells(reshaping_of(&from, &field->date.shape, field->date.first_year), cells, count, out);
}

/* `out` may be `cells`. */
static rowset reshape_to_cells(struct reshaping shapes, const struct cell *cells, size_t count,
                               struct work *work, struct cell *out) {
    struct strip texts = {arena_bytes(&work->scratch, count * LANES), LANES};
    rowset done = reshape_cells(shapes, cells, count, texts);
    for (size_t row = 0; row < count; row++)
        out[row] = (struct cell){texts.first + row * LANES, shapes.to.length, CELL_EXACT};
    return done;
}

rowset date_decode_column(const struct field *field, struct strip stored, size_t count, struct work *work,
                          struct cell *cells) {
    if (!fills_its_width(field))
        return 0;
    for (size_t row = 0; row < count; row++)
        cells[row] = (struct cell){stored.first + row * stored.stride, field->date.shape.length, 0};
    struct reshaping shapes = reshaping_of(&field->date.shape, &iso_shape, field->date.first_year);
    return reshape_to_cells(shapes, cells, count, work, cells);
}

rowset date_text_column(const struct field *field, bool plain, const struct cell *cells, size_t count,
                        struct work *work, struct cell *out) {
    struct date_shape from;
    if (!field->date.has_shape || (plain && field->date.shape.year_digits == 2) ||
        !input_shape(field, cells, count, work, &from))
        return 0;
    const struct date_shape *to = plain ? &iso_shape : &field->date.shape;
    return reshape_to_cells(reshaping_of(&from, to, field->date.first_year), cells, count, work, out);
}
