/* The sinks whose bytes cannot be taken back. */
#pragma once

#include "io/sink.h"

/* A named pipe or a device. */
struct sink *sink_of_device(const char *path, const atomic_bool *cancelled, struct arena *arena,
                            struct error *error);

/* A regular file under its own name, untouched until the first write. It never keeps a part of a write. */
struct sink *sink_in_place(const char *path, const struct sink_options *options, struct arena *arena);

/* The refusal of --no-clobber. */
bool refuse_to_clobber(const char *path, struct error *error);
