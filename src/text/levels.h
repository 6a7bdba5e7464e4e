/* The loops of text/ that have a form for each kind of processor. Tests hold the forms to one answer. */
#pragma once

#include "base/cpu.h"

/* cpu_level(), asked once when the program is loaded. */
enum cpu_level text_level(void);

size_t utf8_valid_length_at(enum cpu_level level, struct slice bytes);
void translate_bytes_at(enum cpu_level level, const uint8_t table[256], const uint8_t *from, uint8_t *to,
                        size_t length);
