/* One run of one command. */
#pragma once

#include "engine/account.h"
#include "engine/extras.h"

struct input {
    const char *path; /* NULL for a descriptor */
    int fd;
    const char *name;
};

enum job_stage { STAGE_SETTING_UP, STAGE_TAKING_ROWS, STAGE_ENDED };

struct fixrec_job {
    fixrec_command command;
    enum job_stage stage;
    struct options options;
    struct layout *layout;
    struct input *inputs;
    size_t input_count;
    int output_fd;
    struct listeners listeners;
    atomic_bool cancelled, stop_reading;
    fixrec_summary summary;
    struct error error; /* under FIXREC_REJECTED_ROWS, it says where they went */

    struct arena arena;
    struct gcs *gcs;
    struct arena *run_arena; /* freeing it discards whatever was not published */
    struct extras extras;
    struct account account;
    struct conversion *conversion; /* of write, read and check */
    struct pushed_rows *pushed;
};

/* The commands. Each leaves any failure in `job->error`. */
bool run_write(fixrec_job *job);
bool run_read(fixrec_job *job);
bool run_explain(fixrec_job *job);
bool run_describe(fixrec_job *job);
bool run_infer(fixrec_job *job);
bool run_import(fixrec_job *job);

/* In place of run_write. */
bool rows_begin(fixrec_job *job, const char *const *columns, size_t count);
bool rows_push(fixrec_job *job, const char *const *values);
bool rows_end(fixrec_job *job);
