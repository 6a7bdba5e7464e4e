/* Reads records whose widths count characters, so that no field has a fixed place. */
#pragma once

#include "record/decode.h"

/* The others can be read as though their widths were bytes. */
rowset rows_not_ascii(const struct layout *layout, const struct frame *frames, rowset rows);

/* Fills in one row of `cells`, or else the findings. */
void decode_counted(const struct layout *layout, const struct record *record, const struct frame *frame,
                    struct batch *batch, size_t row, struct cell *const *cells, struct finding *findings);
