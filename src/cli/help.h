/* Help, and hints for names that are not known. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

void print_general_help(FILE *stream);
void print_command_help(const struct command *command);

/* These print the message and give FIXREC_BAD_USAGE. `command` may be NULL. */
__attribute__((format(printf, 2, 3))) fixrec_status usage_error(const struct command *command,
                                                                const char *format, ...);
fixrec_status unknown_command(const char *name);
fixrec_status unknown_option(const struct command *command, const char *name);
