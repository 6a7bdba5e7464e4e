#include "record/separated.h"

#include "record/cutter.h"

struct separated_reader {
    struct reader reader;
    struct separated_plan plan;
    struct cutter cutter;
    ptrdiff_t *column_at; /* for each value of a row; -1 for none */
    /* By a value's first byte, what to add to its length to get the last eight bytes of its cell. */
    uint64_t adjustments[256];
    bool marks_nulls;   /* the adjustments cannot tell a null */
    bool doubtful[256]; /* first bytes of rows that may be blank */
    uint64_t header_start, header_mask;
};

struct lane {
    struct cut cut;
    struct spread spread;
};

/* Consecutive rows of a batch that have the right number of values, so that their ends are evenly spaced. */
struct stretch {
    size_t first, count;
    const uint32_t *ends;
};

_Static_assert(offsetof(struct cell, flags) == offsetof(struct cell, length) + sizeof(uint32_t),
               "a cell's length and flags are stored as one word");

static void *new_lane(struct reader *reader, struct arena *arena) {
    const struct separated_reader *self = (struct separated_reader *)reader;
    struct lane *lane = ARENA_NEW(arena, struct lane);
    buffer_tie(&lane->cut.scan.marks, arena);
    lane->spread.capacity = BATCH_ROWS * (self->plan.value_count + 1);
    lane->spread.ends = ARENA_ARRAY(arena, uint32_t, lane->spread.capacity + (size_t)2 * BLOCK_BYTES);
    return lane;
}

static bool cut(struct reader *reader, void *lane, struct chunk *chunk, struct error *error) {
    struct separated_reader *self = (struct separated_reader *)reader;
    return cutter_cut(&self->cutter, reader, &((struct lane *)lane)->cut, chunk, error);
}

static ptrdiff_t place_of(const struct separated_plan *plan, size_t column) {
    return plan->places != NULL ? plan->places[column] : (ptrdiff_t)column;
}

/* Right unless the value is awkward. The top half of an adjustment is 1 for a quoted value, whose text is a
 * byte further on, and for a null, whose text may be anywhere. */
ALWAYS_INLINE void set_cell(const uint64_t *adjustments, const uint8_t *start, size_t length,
                            struct cell *cell) {
    uint64_t adjustment = adjustments[*start];
    uint64_t length_and_flags = length + adjustment;
    cell->data = start + (adjustment >> 32);
    memcpy((uint8_t *)cell + offsetof(struct cell, length), &length_and_flags, sizeof length_and_flags);
}

static void mark_nulls(struct slice marker, struct cell *cells, size_t count) {
    for (size_t row = 0; row < count; row++)
        if (cells[row].flags == 0 && slice_equal(cell_text(cells[row]), marker))
            cells[row] = null_cell();
}

static void fill_column(const struct separated_reader *self, const uint8_t *bytes, struct stretch stretch,
                        ptrdiff_t place, const struct slice *raw, struct cell *cells) {
    size_t stride = self->plan.value_count;
    size_t gap = self->plan.grammar.separator.length;
    if (place < 0) {
        for (size_t row = 0; row < stretch.count; row++)
            cells[row] = absent_cell();
        return;
    }
    const uint32_t *end = stretch.ends + place;
    if (place == 0) {
#pragma GCC unroll 4
        for (size_t row = 0; row < stretch.count; row++, end += stride)
            set_cell(self->adjustments, raw[row].data, (size_t)(bytes + *end - raw[row].data), &cells[row]);
    } else {
#pragma GCC unroll 4
        for (size_t row = 0; row < stretch.count; row++, end += stride)
            set_cell(self->adjustments, bytes + gap + end[-1], *end - gap - end[-1], &cells[row]);
    }
    if (self->marks_nulls)
        mark_nulls(self->plan.grammar.null_marker, cells, stretch.count);
}

static struct slice written_value(const struct separated_reader *self, const uint8_t *bytes,
                                  const uint32_t *ends, const uint8_t *row_start, size_t place) {
    const uint8_t *start =
        place > 0 ? bytes + ends[place - 1] + self->plan.grammar.separator.length : row_start;
    return (struct slice){start, (size_t)(bytes + ends[place] - start)};
}

static bool needs_unquoting(const struct grammar *grammar, struct slice written) {
    if (grammar->escape != 0 && memchr(written.data, grammar->escape, written.length))
        return true;
    return written.length > 1 && written.data[0] == grammar->quote &&
           memchr(written.data + 1, grammar->quote, written.length - 2);
}

/* Values that no column takes are checked too: a misplaced quote in one may have swallowed whole rows. */
static void mend_row(const struct separated_reader *self, const uint8_t *bytes, const uint32_t *ends,
                     struct batch *batch, size_t row) {
    const struct separated_plan *plan = &self->plan;
    for (size_t place = 0; place < plan->value_count; place++) {
        struct slice written = written_value(self, bytes, ends, batch->raw[row].data, place);
        struct cell cell;
        if (!needs_unquoting(&plan->grammar, written))
            continue;
        if (!value_unquote(&plan->grammar, written, &batch->work.scratch, &cell))
            batch_reject(
                batch, row,
                "value %zu has text after its closing quote; a quote inside quotes must be doubled%s",
                place + 1, plan->is_extract ? ", or else give --escape or --quote none" : "");
        if (self->column_at[place] >= 0)
            batch_column(batch, (size_t)self->column_at[place])[row] = cell;
    }
}

static void check_empties(const struct separated_reader *self, const uint8_t *bytes, const uint32_t *ends,
                          struct batch *batch, size_t row) {
    const struct separated_plan *plan = &self->plan;
    for (size_t place = plan->value_count - plan->empty_count; place < plan->value_count; place++) {
        struct slice written = slice_trim(written_value(self, bytes, ends, batch->raw[row].data, place));
        if (slice_trim_start(written, plan->grammar.quote).length > 0)
            batch_reject(batch, row,
                         "has a value in column %zu, which has no name; quote a value that holds the "
                         "separator, or name the column in a header",
                         place + 1);
    }
}

static void fill_stretch(const struct separated_reader *self, const uint8_t *bytes, struct stretch stretch,
                         rowset awkward, struct batch *batch) {
    const struct separated_plan *plan = &self->plan;
    if (stretch.count == 0)
        return;
    for (size_t column = 0; column < plan->column_count; column++)
        fill_column(self, bytes, stretch, place_of(plan, column), batch->raw + stretch.first,
                    batch_column(batch, column) + stretch.first);
    FOR_EACH_ROW (row, awkward >> stretch.first & rows_below(stretch.count))
        mend_row(self, bytes, stretch.ends + row * plan->value_count, batch, stretch.first + row);
    for (size_t row = 0; plan->empty_count > 0 && row < stretch.count; row++)
        check_empties(self, bytes, stretch.ends + row * plan->value_count, batch, stretch.first + row);
}

static void reject_count(const struct separated_plan *plan, struct slice text, size_t count,
                         struct batch *batch, size_t row) {
    const char *cure = "";
    if (count > plan->value_count)
        cure = "; a value that holds the separator must be quoted";
    if (plan->is_extract && count == plan->value_count + 1 && slice_ends_with(text, plan->grammar.separator))
        cure = "; quote a value that holds the separator, or give --trailing-separator if every row ends "
               "with one";
    else if (plan->is_extract && plan->value_count == 1)
        cure = "; quote a value that holds the separator, or name another with --separator";
    else if (plan->is_extract && count < plan->value_count)
        cure = "; if it is a footer, give --skip-last";
    batch_reject(batch, row, "has %zu value%s, but %s%s", count, count == 1 ? "" : "s", plan->expected, cure);
}

enum verdict { ROW_REGULAR, ROW_SKIPPED, ROW_REJECTED };

static enum verdict judge_row(const struct separated_plan *plan, struct slice text, size_t count,
                              struct batch *batch, size_t row) {
    bool may_be_blank = plan->blanks != BLANK_IS_DATA || (plan->is_extract && count != plan->value_count);
    bool blank = may_be_blank && row_is_blank(&plan->grammar, text);
    if (blank && plan->blanks != BLANK_IS_AMBIGUOUS)
        return ROW_SKIPPED;
    if (blank)
        batch_reject(batch, row,
                     "a blank line in an extract of one column may be a null or nothing; give --blank-lines "
                     "null or --blank-lines skip");
    else if (count != plan->value_count)
        reject_count(plan, text, count, batch, row);
    else if (plan->header.length > 0 && slice_equal(text, plan->header))
        batch_reject(batch, row, "repeats the header; remove it, or give joined files as separate inputs");
    else
        return ROW_REGULAR;
    batch_null_row(batch, row);
    return ROW_REJECTED;
}

ALWAYS_INLINE bool is_doubtful(const struct separated_reader *self, const uint8_t *start) {
    uint64_t word;
    memcpy(&word, start, sizeof word);
    return self->doubtful[(uint8_t)word] || (word & self->header_mask) == self->header_start;
}

/* Takes rows of the spread, from `index` on, for as long as they are regular. Returns how many. */
static size_t take_stretch(const struct separated_reader *self, struct lane *lane, size_t index,
                           struct batch *batch, size_t first, enum verdict *verdict) {
    const struct spread *spread = &lane->spread;
    const struct grammar grammar = self->plan.grammar;
    struct slice bytes = lane->cut.bytes;
    size_t start = lane->cut.offset;
    uint64_t line = lane->cut.line;
    size_t before = index > 0 ? spread->ends_through[index - 1] : 0 - spread->dropped;
    rowset spanning = lane->cut.scan.inner_breaks && grammar.row_end.length == 0 ? spread->awkward : 0;
    size_t row = first;
    enum verdict latest = ROW_REGULAR;
    for (; index < spread->row_count && latest == ROW_REGULAR; index++, row++) {
        size_t through = spread->ends_through[index];
        size_t end = spread->ends[through - 1];
        size_t next = after_row_end(&grammar, bytes, end);
        batch->raw[row] = (struct slice){bytes.data + start, next - start};
        batch->line[row] = line;
        line += UNLIKELY(spanning >> index & 1) ? count_line_breaks(batch->raw[row]) : 1;
        if (UNLIKELY(through - before != self->plan.value_count || is_doubtful(self, bytes.data + start)))
            latest = judge_row(&self->plan, slice_head(batch->raw[row], end - start), through - before, batch,
                               row);
        before = through;
        start = next;
    }
    lane->cut.offset = start;
    lane->cut.line = line;
    *verdict = latest;
    return row - first - (latest != ROW_REGULAR);
}

/* Adds the spread's rows to the `count` that the batch has, and returns its new count. */
static size_t take_spread(const struct separated_reader *self, struct lane *lane, struct chunk *chunk,
                          struct batch *batch, size_t count) {
    const struct spread *spread = &lane->spread;
    for (size_t index = 0; index < spread->row_count;) {
        enum verdict verdict = ROW_REGULAR;
        struct stretch stretch = {count, take_stretch(self, lane, index, batch, count, &verdict),
                                  spread->ends + (index > 0 ? spread->ends_through[index - 1] : 0)};
        fill_stretch(self, lane->cut.bytes.data, stretch, spread->awkward >> index << count, batch);
        index += stretch.count + (verdict != ROW_REGULAR);
        count += stretch.count + (verdict == ROW_REJECTED);
        chunk->lines_skipped += verdict == ROW_SKIPPED;
    }
    return count;
}

static bool next(struct reader *reader, void *own_lane, struct chunk *chunk, struct batch *batch,
                 struct error *error) {
    (void)error;
    const struct separated_reader *self = (struct separated_reader *)reader;
    struct lane *lane = own_lane;
    struct cut *cut = &lane->cut;
    size_t count = 0;
    while (cutter_spread(&self->cutter, cut, BATCH_ROWS - count, &lane->spread))
        count = take_spread(self, lane, chunk, batch, count);
    batch_set_count(batch, count);
    cut_check_encoding(cut, batch, self->plan.is_extract ? ENCODING_CURE : "");
    return true;
}

static void prepare_tables(struct separated_reader *self) {
    const struct separated_plan *plan = &self->plan;
    const struct grammar *grammar = &plan->grammar;
    self->marks_nulls =
        grammar->null_marker.length > 0 || grammar->separator.length > 1 || grammar->row_end.length > 0;
    if (!self->marks_nulls)
        self->adjustments[grammar->separator.data[0]] = self->adjustments['\r'] = self->adjustments['\n'] =
            (uint64_t)CELL_NULL << 32;
    if (grammar->quote != 0)
        self->adjustments[grammar->quote] = ((uint64_t)CELL_QUOTED << 32) - 2;
    if (plan->blanks != BLANK_IS_DATA) {
        memset(self->doubtful, true, ' ' + 1);
        self->doubtful[grammar->separator.data[0]] = true;
    }
    size_t compared = MIN(plan->header.length, sizeof self->header_start);
    self->header_start = compared == 0; /* which no masked word equals */
    if (compared > 0) {
        memcpy(&self->header_start, plan->header.data, compared);
        memset(&self->header_mask, 0xFF, compared);
    }
}

struct reader *separated_reader_new(const struct reader_setup *setup, const struct separated_plan *plan) {
    struct separated_reader *self = ARENA_NEW(setup->arena, struct separated_reader);
    self->reader = (struct reader){.new_lane = new_lane,
                                   .cut = cut,
                                   .next = next,
                                   .columns = plan->columns,
                                   .column_count = plan->column_count,
                                   .counts_records = plan->grammar.row_end.length > 0};
    self->plan = *plan;
    self->cutter = cutter_of(setup->intake, plan->grammar, plan->first_line, setup->arena);
    self->cutter.skip_last = plan->skip_last;
    self->cutter.skips_last_blanks = plan->blanks == BLANK_IS_AMBIGUOUS;
    self->column_at = ARENA_ARRAY(setup->arena, ptrdiff_t, plan->value_count);
    for (size_t place = 0; place < plan->value_count; place++)
        self->column_at[place] = -1;
    for (size_t column = 0; column < plan->column_count; column++)
        if (place_of(plan, column) >= 0)
            self->column_at[place_of(plan, column)] = (ptrdiff_t)column;
    prepare_tables(self);
    return &self->reader;
}
