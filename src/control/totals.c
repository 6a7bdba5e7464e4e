#include "control/totals.h"

#include "text/show.h"

void totals_begin(struct buffer *json, const struct part *trailer) {
    buffer_append(json, slice_of(",\n    {\"record\": "));
    append_json_string(json, slice_of(trailer->name));
    buffer_append(json, slice_of(", \"fields\": {"));
}

void totals_add(struct buffer *json, const struct rule *rule, struct cell plain) {
    enum value_type type = rule->field->type;
    buffer_append(json, slice_of(json->data[json->length - 1] == '{' ? "" : ", "));
    append_json_string(json, slice_of(rule->field->name));
    buffer_append(json, slice_of(": "));
    if (plain.flags & CELL_NULL)
        buffer_append(json, slice_of("null"));
    else if (type == TYPE_INTEGER || type == TYPE_DECIMAL)
        buffer_append(json, cell_text(plain));
    else
        append_json_string(json, cell_text(plain));
}

void totals_end(struct buffer *json) {
    buffer_append(json, slice_of("}}"));
}

void totals_report(const struct totals *totals, struct buffer *json) {
    buffer_printf(json, ",\n  \"totals\": [");
    if (totals->json.length > 0) {
        buffer_append(json, slice_from(buffer_slice(&totals->json), 1));
        buffer_printf(json, "\n  ");
    }
    buffer_printf(json, "]");
    if (totals->of_groups > MAX_LISTED_TRAILERS)
        buffer_printf(json, ",\n  \"totals_not_listed\": %llu",
                      (unsigned long long)(totals->of_groups - MAX_LISTED_TRAILERS));
}
