#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, fixrec_status status, const char *format, ...) {
    if (failed(error))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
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
