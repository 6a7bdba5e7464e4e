/* The files that go with a job's output, such as its rejects and report: published with it, or not at all. */
#pragma once

#include "base/buffer.h"
#include "gcs/gcs.h"

struct extras {
    struct gcs *gcs;
    const atomic_bool *cancelled;
    struct arena *arena;
    bool no_folders;
    const char **paths; /* that the job reads or has claimed, which nothing more may overwrite */
    size_t path_count;
    struct sink **sinks;
    size_t sink_count;
};

/* Notes a file that the job reads. */
void extras_protect(struct extras *extras, const char *path);

/* Fails if the job has another use for the file that `option` names. */
bool extras_claim(struct extras *extras, const char *option, const char *path, struct error *error);

/* A claimed path, or "-". */
struct sink *extras_open(struct extras *extras, const char *path, struct sink_options options,
                         struct error *error);

/* Has a file of an earlier run removed when the others are published. */
void extras_remove(struct extras *extras, const char *path);

/* All or none. */
bool extras_publish(struct extras *extras, struct error *error);
void extras_withdraw(struct extras *extras);
