#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* Files' names come into messages as they are, and must not drive a terminal or forge a line of a log. */
static void mask_controls(uint8_t *at) {
    for (; *at != '\0'; at++) {
        if (at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0)
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7F)
            *at = '?';
    }
}

void error_set(struct error *error, fixrec_status status, const char *format, ...) {
    if (failed(error))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    mask_controls((uint8_t *)error->message);
    error->status = status;
}

void error_set_errno(struct error *error, const char *format, ...) {
    char cause[128];
    const char *reason = strerror_r(errno, cause, sizeof cause);
    char action[sizeof error->message - sizeof cause];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    error_set(error, FIXREC_IO_FAILURE, "%s: %s", action, reason);
}
