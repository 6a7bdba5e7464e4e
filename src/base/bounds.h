/* The limits that fixrec(1) states. Input past one is refused. */
#pragma once

enum {
    MAX_ROW_BYTES = 64 << 20,   /* one row of an extract, or one SequenceFile record or block */
    MAX_RECORD_BYTES = 1 << 20, /* one fixed-length record */
    MAX_FIELDS = 50000,         /* of a record, repeats counted; and columns of an extract */
    MAX_DIGITS = 10000,         /* on either side of a number's point */
    MAX_EXPONENT = 5000,
    MAX_NESTING = 50, /* groups, repeats, JSON values and layouts that extend layouts */
    MAX_EXPRESSION_DEPTH = 200,
    MAX_LAYOUT_BYTES = 8 << 20, /* a layout, a copybook or a parameter file */
    MAX_THREADS = 256,
};
