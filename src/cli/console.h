/* What a run shows on standard error: bad rows, progress, and its closing lines. */
#pragma once

#include "cli/arguments.h"

struct console {
    const struct command *command;
    const struct arguments *arguments;
    bool interactive; /* a person is watching, and has not asked for quiet */
    bool bar_visible;
    double next_draw; /* in seconds of the run */
};

/* The console must stay where it is until the job has run. */
void console_attach(struct console *console, const struct command *command, const struct arguments *arguments,
                    fixrec_job *job);
void console_finish(struct console *console, const fixrec_job *job, fixrec_status status);
