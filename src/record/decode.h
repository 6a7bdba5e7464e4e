/* Fixed-width records to plain cells. */
#pragma once

#include "record/cutter.h"

/* Decodes `rows` of the batch as records of one type, and marks the bad ones. frames[row] must be readable
 * for every row of the batch. cells[i] is BATCH_ROWS cells for field i, or NULL for a constant or filler;
 * fields that share a column may share them. Cells of other rows are left readable but meaningless. A field
 * that a record lacks is CELL_ABSENT. The cells last as long as the chunk's input and the batch's scratch. */
void decode_records(const struct reader_setup *setup, const struct record *record, const struct frame *frames,
                    rowset rows, struct batch *batch, struct cell *const *cells);
