#include "cli/signals.h"

#include <errno.h>
#include <signal.h>

static fixrec_job *_Atomic running_job;
static _Atomic int caught_signal;

static void cancel(int number) {
    int saved_errno = errno;
    fixrec_job *job = running_job;
    caught_signal = number;
    if (job != NULL)
        fixrec_cancel(job);
    errno = saved_errno;
}

void ignore_write_signals(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void cancel_on_signals(fixrec_job *job) {
    running_job = job;
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t index = 0; index < sizeof numbers / sizeof *numbers; index++) {
        struct sigaction earlier;
        /* Without SA_RESTART, so that a blocked call returns. What nohup ignores stays ignored. */
        if (sigaction(numbers[index], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(numbers[index], &(struct sigaction){.sa_handler = cancel}, NULL);
    }
}

void pass_signal_on(void) {
    if (caught_signal == 0)
        return;
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
}
