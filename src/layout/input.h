/* How an extract is written: <input> in the layout, overridden by options of the same names. */
#pragma once

#include "batch/batch.h"
#include "layout/vocabulary.h"

enum extract_kind { EXTRACT_BY_NAME, EXTRACT_CSV, EXTRACT_JSONL };

/* Zeroed, nothing is stated. */
struct input_settings {
    enum extract_kind from;
    const char *encoding;
    const char *cents; /* comma-separated columns whose amounts arrive in hundredths */
};

extern const struct attribute input_attributes[];

/* Lays the options over the layout's settings; NULL, or what contradicts what. */
const char *input_settings_merge(struct input_settings *settings, const struct input_settings *options);
