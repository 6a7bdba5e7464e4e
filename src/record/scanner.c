#include "record/scanner.h"

#include "base/cpu.h"
#include "base/vector.h"

const struct scanner *scanner_for_this_cpu(void) {
#ifdef HAVE_X86_VECTORS
    enum cpu_level level = cpu_level();
    if (level != CPU_BASIC)
        return level == CPU_AVX512 ? &avx512_scanner : &avx2_scanner;
#endif
    return &basic_scanner;
}

size_t scan_row_end(const struct scan *scan, size_t count) {
    const struct marks *marks = BUFFER_ITEMS(&scan->marks, struct marks);
    for (size_t block = 0;; block++)
        for (uint64_t ends = marks[block].row_ends; ends != 0; ends &= ends - 1)
            if (--count == 0)
                return block * BLOCK_BYTES + (size_t)__builtin_ctzll(ends);
}

size_t scan_row_end_before(const struct scan *scan, size_t offset) {
    const struct marks *marks = BUFFER_ITEMS(&scan->marks, struct marks);
    size_t block = (offset - 1) / BLOCK_BYTES;
    uint64_t ends = marks[block].row_ends & rows_below(offset - block * BLOCK_BYTES);
    while (ends == 0)
        ends = marks[--block].row_ends;
    return block * BLOCK_BYTES + BLOCK_BYTES - 1 - (size_t)__builtin_clzll(ends);
}

static void flip_row_end(struct scan *scan, size_t offset) {
    struct marks *marks = BUFFER_ITEMS(&scan->marks, struct marks) + offset / BLOCK_BYTES;
    marks->ends ^= (uint64_t)1 << offset % BLOCK_BYTES;
    marks->row_ends ^= (uint64_t)1 << offset % BLOCK_BYTES;
}

/* Whether more bytes could change a row end: a CR may be half of a CRLF, and a row end the start of a longer
 * separator. */
static bool is_unsettled(const struct grammar *grammar, struct slice from_row_end) {
    struct slice longer = grammar->row_end.length == 0 ? slice_of("\r\n") : grammar->separator;
    return from_row_end.length < longer.length && slice_starts_with(longer, from_row_end);
}

void scan_settle_end(const struct grammar *grammar, struct slice bytes, bool at_end, struct scan *scan) {
    size_t last = scan->rows > 0 ? scan_row_end_before(scan, bytes.length) : 0;
    size_t taken = scan->rows > 0 ? after_row_end(grammar, bytes, last) : 0;
    if (at_end && taken < bytes.length && !scan->in_quotes) {
        flip_row_end(scan, bytes.length);
        scan->rows++;
    } else if (!at_end && scan->rows > 0 && is_unsettled(grammar, slice_from(bytes, last))) {
        flip_row_end(scan, last);
        scan->rows--;
    }
}

size_t count_line_breaks(struct slice bytes) {
    enum { STRETCH = 255 * LANES }; /* so that no lane's count overflows */
    size_t count = bytes.length > 0 && bytes.data[0] == '\n' && bytes.data[-1] == '\r';
    for (size_t at = 0; at < bytes.length;) {
        vector counts = {0};
        for (size_t end = MIN(bytes.length, at + STRETCH); at < end; at += LANES) {
            vector here = vector_load(bytes.data + at);
            vector after_cr = vector_equal(vector_load(bytes.data + at - 1), vector_of('\r'));
            vector breaks =
                vector_equal(here, vector_of('\r')) | (vector_equal(here, vector_of('\n')) & ~after_cr);
            counts -= breaks & vector_first(MIN(end - at, LANES));
        }
        for (size_t lane = 0; lane < LANES; lane++)
            count += counts[lane];
    }
    return count;
}

bool row_is_blank(const struct grammar *grammar, struct slice row) {
    enum { DOS_END_OF_FILE = 0x1A };
    while (row.length > 0) {
        if (slice_starts_with(row, grammar->separator))
            row = slice_from(row, grammar->separator.length);
        else if (row.data[0] == ' ' || row.data[0] == '\t' || row.data[0] == DOS_END_OF_FILE)
            row = slice_from(row, 1);
        else
            return false;
    }
    return true;
}

/* What a byte stands for after the escape, as MySQL and PostgreSQL write them. -1 for a letter or digit that
 * neither would escape: the escape is then data too. */
static int unescaped(const struct grammar *grammar, uint8_t byte) {
    static const char letters[] = "nrtbfvZ0";
    static const char meanings[] = "\n\r\t\b\f\v\x1A";
    if (byte == grammar->quote || byte == grammar->escape)
        return byte;
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    if (letter != NULL)
        return meanings[letter - letters];
    bool alphanumeric = is_digit(byte) || (uint8_t)((byte | ' ') - 'a') < 26;
    return alphanumeric && !memchr(grammar->separator.data, byte, grammar->separator.length) ? -1 : byte;
}

bool value_unquote(const struct grammar *grammar, struct slice written, struct arena *scratch,
                   struct cell *cell) {
    if (slice_equal(written, grammar->null_marker)) {
        *cell = null_cell();
        return true;
    }
    bool quoted = written.length > 0 && grammar->quote != 0 && written.data[0] == grammar->quote;
    int quote = quoted ? grammar->quote : -1;
    int escape = grammar->escape != 0 ? grammar->escape : -1;
    uint8_t *text = arena_bytes(scratch, written.length);
    uint32_t length = 0;
    size_t at = quoted;
    while (at < written.length) {
        uint8_t byte = written.data[at++];
        if (byte == quote && (at == written.length || written.data[at] != quote))
            break;
        if (byte == quote)
            at++;
        else if (byte == escape && at < written.length && unescaped(grammar, written.data[at]) >= 0)
            byte = (uint8_t)unescaped(grammar, written.data[at++]);
        text[length++] = byte;
    }
    *cell = (struct cell){text, length, quoted ? CELL_QUOTED : 0};
    return slice_trim(slice_from(written, at)).length == 0;
}
