/* Expressions. The first byte picks where in a feed the rest stands. A file that is written must pass
 * `check`. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SITES = 6, LONGEST = 400 };

static const char extract[] =
    "k,a,b,t\n01,12.50,2027-01-31,Zoe\n01,-7,,a b\n22,99999999999999999999,2024-02-29,\n";

/* Gives the status, with the output in `output`. */
static fixrec_status run(fixrec_command command, const char *layout, int input, int output) {
    fixrec_job *job = fixrec_new(command);
    fixrec_load_layout(job, layout);
    fixrec_add_input_fd(job, input, "input");
    fixrec_set_output_fd(job, output);
    fixrec_status status = fixrec_run(job);
    if (status != FIXREC_OK && (command == FIXREC_CHECK || *fixrec_message(job) == '\0')) {
        fprintf(stderr, "%s\n", fixrec_message(job));
        abort();
    }
    fixrec_free(job);
    return status;
}

static void write_and_check(const char *xml) {
    struct memory_file layout = memory_file_of(xml, strlen(xml));
    struct memory_file input = memory_file_of(extract, strlen(extract));
    struct memory_file output = memory_file_of("", 0);
    if (run(FIXREC_WRITE, layout.path, input.fd, output.fd) == FIXREC_OK &&
        lseek(output.fd, 0, SEEK_SET) == 0)
        run(FIXREC_CHECK, layout.path, output.fd, input.fd);
    close(layout.fd);
    close(input.fd);
    close(output.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[LONGEST + 1] = {0};
    if (size < 2 || size > LONGEST || memchr(data, '"', size) != NULL)
        return 0;
    memcpy(text, data + 1, size - 1);
    const char *at[SITES] = {"1", "1", "1", "true", "1", "true"};
    at[data[0] % SITES] = text;
    char xml[4 * LONGEST + 1024];
    snprintf(
        xml, sizeof xml,
        "<layout><param name='p' type='integer' default='3'/><table name='x'><entry key='Zoe' "
        "value='7'/></table>"
        "<group name='g' by='k'><header name='h'><constant>H</constant><digits name='k' width='2'/>"
        "<decimal name='v' width='30' scale='2' null='spaces' round='down' value=\"%s\"/></header>"
        "<record name='r'><constant>R</constant><decimal name='a' width='24' scale='2'/>"
        "<date name='b' null='spaces'/><text name='t' width='4'/><text name='w' width='40' value=\"%s\"/>"
        "<integer name='n' width='30' null='spaces' round='up' value=\"%s\"/></record>"
        "<record name='s' when=\"%s\"><constant>S</constant></record>"
        "<trailer name='e'><constant>E</constant><text name='v' width='40' value=\"%s\"/></trailer>"
        "<assert test=\"%s\"/></group></layout>",
        at[0], at[1], at[2], at[3], at[4], at[5]);
    write_and_check(xml);
    return 0;
}
