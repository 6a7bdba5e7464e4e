#include "record/counted.h"

#include "layout/fixed.h"
#include "record/shortfall.h"
#include "text/unicode.h"

rowset rows_not_ascii(const struct layout *layout, const struct frame *frames, rowset rows) {
    FOR_EACH_ROW (row, layout->charset->kind == CHARSET_UTF8 ? rows : 0)
        if (ascii_length(frame_bytes(&frames[row])) == frames[row].length)
            rows &= ~one_row(row);
    return rows;
}

static struct slice with_blanks(struct slice stored, size_t count, struct slice space,
                                struct arena *scratch) {
    if (count == 0)
        return stored;
    uint8_t *padded = arena_bytes(scratch, stored.length + count * space.length);
    uint8_t *end = mempcpy(padded, stored.data, stored.length);
    for (size_t i = 0; i < count; i++)
        end = mempcpy(end, space.data, space.length);
    return (struct slice){padded, (size_t)(end - padded)};
}

/* Takes the field's characters off the text. `left` counts them. */
static struct finding take_field(const struct layout *layout, const struct record *record, size_t index,
                                 const struct frame *frame, struct slice *text, size_t left,
                                 struct work *work) {
    const struct field *field = &record->fields[index];
    struct slice own = utf8_head(*text, field->size);
    struct finding finding = {true, field->offset, own, null_cell()};
    size_t missing = field->size - MIN(left, field->size);
    int32_t character = 0;
    struct value value;
    *text = slice_from(*text, own.length);
    if (!charset_encode(layout->charset, own, &work->converters, &work->scratch, &finding.stored, &character))
        finding.stored = own;
    struct slice padded = with_blanks(finding.stored, missing, layout->fixed->space, &work->scratch);
    if ((missing > 0 &&
         !shortfall_is_padding(layout, record, index, frame, padded, finding.stored.length, work)) ||
        !field_decode(field, padded, work, &value))
        finding.fault = work->rule;
    else if (field->role != ROLE_FILLER)
        finding.cell = field_plain(field, &value, work);
    return finding;
}

void decode_counted(const struct layout *layout, const struct record *record, const struct frame *frame,
                    struct batch *batch, size_t row, struct cell *const *cells, struct finding *findings) {
    struct work *work = &batch->work;
    uint64_t offset = batch->offset[row];
    struct slice text;
    if (!charset_decode(layout->charset, frame_bytes(frame), &work->converters, &work->scratch, &text)) {
        batch_reject(batch, row, "the record at offset %llu is not %s text; see --encoding",
                     (unsigned long long)offset, layout->charset->name);
        return;
    }
    size_t left = utf8_count(text);
    if (findings == NULL)
        check_record_length(layout, record, frame, left, record->length, batch, row);
    for (size_t i = 0; i < record->field_count && (batch->good & one_row(row)); i++) {
        struct finding finding = take_field(layout, record, i, frame, &text, left, work);
        if (findings != NULL)
            findings[i] = finding;
        else if (finding.fault != NULL)
            field_reject_stored(&record->fields[i], finding.stored, offset, batch, row);
        else if (cells[i] != NULL)
            cells[i][row] = finding.cell;
        left -= MIN(left, record->fields[i].size);
        offset += finding.stored.length;
    }
}
