/* Converts a CSV extract on standard input into records on standard output.
 *
 *     cc convert.c $(pkg-config --cflags --libs fixrec) -o convert
 *     ./convert ../payroll/payroll.xml < ../payroll/payroll.csv
 */
#include <fixrec.h>
#include <stdio.h>
#include <unistd.h>

static void print_bad_row(void *stream, const char *message) {
    fprintf(stream, "%s\n", message);
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: convert LAYOUT\n", stderr);
        return FIXREC_BAD_USAGE;
    }
    fixrec_job *job = fixrec_new(FIXREC_WRITE);
    if (job == NULL)
        return FIXREC_IO_FAILURE;
    fixrec_on_bad_row(job, print_bad_row, stderr);

    /* A job keeps its first failure, so it is enough to test the last call. */
    fixrec_load_layout(job, arguments[1]);
    fixrec_add_input_fd(job, STDIN_FILENO, "stdin");
    fixrec_set_output_fd(job, STDOUT_FILENO);
    fixrec_status status = fixrec_run(job);
    if (status != FIXREC_OK)
        fprintf(stderr, "convert: %s\n", fixrec_message(job));
    fixrec_free(job);
    return (int)status;
}
