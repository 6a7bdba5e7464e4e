/* Signals cancel the job, so that it can clear up before the process ends. */
#pragma once

#include "fixrec.h"

/* A closed pipe or a limit on file size is then a failed write, which is reported like any other. */
void ignore_write_signals(void);

/* NULL, once the job is about to be freed. */
void cancel_on_signals(fixrec_job *job);

/* Ends the process by the signal that cancelled the job, if one did, so that a calling script stops too. */
void pass_signal_on(void);
