#include "record/cutter.h"

#include "base/bounds.h"
#include "record/separated.h"
#include "text/unicode.h"

struct cutting {
    struct cutter *cutter;
    struct cut *cut;
    bool all_skipped;
};

struct cutter cutter_of(struct intake *intake, struct grammar grammar, uint64_t line, struct arena *arena) {
    return (struct cutter){.scanner = scanner_for_this_cpu(),
                           .grammar = grammar,
                           .intake = intake,
                           .line = line,
                           .skipped = buffer_new(arena)};
}

/* How many of the scanned rows are sure not to be among those skipped at the end. `*missing` is how many
 * more would be needed for that end to be complete. */
static size_t rows_before_skipped(const struct cutter *cutter, const struct scan *scan, struct slice bytes,
                                  uint64_t *missing) {
    size_t rows = scan->rows;
    *missing = cutter->skip_last;
    if (rows == 0 || (cutter->skip_last == 0 && !cutter->skips_last_blanks))
        return rows;
    for (size_t end = scan_row_end_before(scan, bytes.length + 1); rows > 0; rows--) {
        size_t previous = rows > 1 ? scan_row_end_before(scan, end) : 0;
        size_t start = rows > 1 ? after_row_end(&cutter->grammar, bytes, previous) : 0;
        bool blank = row_is_blank(&cutter->grammar, slice_from(slice_head(bytes, end), start));
        if (*missing == 0 && !(blank && cutter->skips_last_blanks))
            break;
        *missing -= !blank;
        end = previous;
    }
    return rows;
}

static size_t length_of_rows(const struct cutter *cutter, const struct scan *scan, struct slice bytes,
                             size_t rows) {
    if (rows == 0)
        return 0;
    size_t end = rows == scan->rows ? scan_row_end_before(scan, bytes.length + 1) : scan_row_end(scan, rows);
    return after_row_end(&cutter->grammar, bytes, end);
}

static size_t lines_of_rows(const struct cutter *cutter, const struct scan *scan, struct slice whole,
                            size_t rows) {
    return scan->inner_breaks && cutter->grammar.row_end.length == 0 ? count_line_breaks(whole) : rows;
}

static bool refuse_unended(const struct cutter *cutter, const struct scan *scan, struct slice bytes,
                           struct error *error) {
    struct slice whole = slice_head(bytes, length_of_rows(cutter, scan, bytes, scan->rows));
    const char *name = cutter->intake->source->name;
    if (whole.length > MAX_ROW_BYTES / 2)
        return fail(error, FIXREC_BAD_DATA,
                    "%s:%ju: the rows from here that may be skipped at the end are longer than the limit of "
                    "%d MiB",
                    name, (uintmax_t)cutter->line, MAX_ROW_BYTES >> 20);
    set_unended_row_error(name, cutter->line + lines_of_rows(cutter, scan, whole, scan->rows),
                          scan->in_quotes, MAX_ROW_BYTES, error);
    return false;
}

static bool find_rows(void *context, struct slice offered, bool at_end, size_t *length, struct error *error) {
    struct cutting *cutting = context;
    const struct cutter *cutter = cutting->cutter;
    struct scan *scan = &cutting->cut->scan;
    struct slice bytes = slice_head(offered, MIN(offered.length, MAX_ROW_BYTES));
    at_end &= bytes.length == offered.length;
    cutter->scanner->scan(&cutter->grammar, bytes, at_end, scan);
    uint64_t missing = 0;
    size_t rows = rows_before_skipped(cutter, scan, bytes, &missing);
    cutting->cut->rows_left = MIN(rows, cutter->intake->limits.rows);
    *length = length_of_rows(cutter, scan, bytes, cutting->cut->rows_left);
    if (rows > 0 || (!at_end && offered.length < MAX_ROW_BYTES))
        return true;
    if (!at_end || scan->in_quotes)
        return refuse_unended(cutter, scan, bytes, error);
    cutting->all_skipped = true;
    *length = bytes.length;
    return true;
}

static bool check_skipped(const struct cutter *cutter, const struct cut *cut, struct error *error) {
    uint64_t missing = cutter->skip_last;
    if (cut->bytes.length > 0)
        rows_before_skipped(cutter, &cut->scan, cut->bytes, &missing);
    if (missing > 0)
        return fail(error, FIXREC_BAD_DATA, "%s: has fewer rows than the %ju that --skip-last is to skip",
                    cutter->intake->source->name, (uintmax_t)cutter->skip_last);
    return true;
}

bool cutter_cut(struct cutter *cutter, struct reader *reader, struct cut *cut, struct chunk *chunk,
                struct error *error) {
    struct cutting cutting = {cutter, cut};
    cut->rows_left = 0;
    if (!intake_cut(cutter->intake, chunk, find_rows, &cutting, error))
        return false;
    cut->bytes = buffer_slice(&chunk->input);
    if (cut->bytes.length == 0)
        return cutter->skipped->length > 0 || check_skipped(cutter, cut, error);
    chunk->input.data[chunk->input.length] = '\n';
    if (cutting.all_skipped) {
        chunk->lines_skipped += cut->scan.rows;
        buffer_append(cutter->skipped, slice_head(cut->bytes, cutter->skip_last > 0 ? cut->bytes.length : 0));
        reader->postamble = buffer_slice(cutter->skipped);
        return check_skipped(cutter, cut, error);
    }
    cut->offset = 0;
    cut->valid_end = 0;
    cut->line = cutter->line;
    cutter->line += lines_of_rows(cutter, &cut->scan, cut->bytes, cut->rows_left);
    return true;
}

bool cutter_spread(const struct cutter *cutter, struct cut *cut, size_t room, struct spread *spread) {
    if (room == 0 || cut->rows_left == 0)
        return false;
    cutter->scanner->spread(&cut->scan, cut->offset, MIN(cut->rows_left, room), spread);
    cut->rows_left -= spread->row_count;
    return true;
}

void batch_null_row(struct batch *batch, size_t row) {
    for (size_t column = 0; column < batch->column_count; column++)
        if (batch->lacking == NULL || !batch->lacking[column])
            batch_column(batch, column)[row] = null_cell();
}

void cut_check_encoding(struct cut *cut, struct batch *batch, const char *cure) {
    for (size_t row = 0; row < batch->count && cut->valid_end < cut->offset; row++) {
        struct slice raw = batch->raw[row];
        size_t start = (size_t)(raw.data - cut->bytes.data);
        if (cut->valid_end <= start)
            cut->valid_end = start + utf8_valid_length(slice_from(cut->bytes, start));
        if (cut->valid_end >= start + raw.length)
            continue;
        batch->good |= one_row(row); /* any other fault may be an effect of this one */
        batch_reject(batch, row, "byte %zu of the row is not UTF-8%s", cut->valid_end - start + 1, cure);
        batch_null_row(batch, row);
    }
}
