/* Turns at appending to a file. */
#pragma once

#include "base/arena.h"

#include <stdatomic.h>

/* Waits until no other job holds the file's lock, then holds it until the arena is freed. The lock is on a
 * hidden file beside this one, which may be missing and is replaced by each append. */
bool lock_for_append(const char *path, const atomic_bool *cancelled, struct arena *arena,
                     struct error *error);
