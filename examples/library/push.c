/* Writes a file of records from a program's own values. The file appears whole or not at all.
 *
 *     cc push.c $(pkg-config --cflags --libs fixrec) -o push
 *     ./push ../payroll/payroll.xml feed.dat
 */
#include <fixrec.h>
#include <stdio.h>

struct payment {
    const char *employee;
    const char *name;
    long cents;
};

static const struct payment payments[] = {{"1042", "Okafor, Ada", 215050}, {"77", "Li Tanaka", -12345}};

static void print_bad_row(void *stream, const char *message) {
    fprintf(stream, "%s\n", message);
}

static fixrec_status push_payment(fixrec_job *job, const struct payment *payment) {
    /* Amounts go in as text, so that no float touches them. */
    char amount[32];
    snprintf(amount, sizeof amount, "%lde-2", payment->cents);
    const char *values[] = {payment->employee, payment->name, amount, "2027-01-29"};
    return fixrec_push_row(job, values);
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: push LAYOUT OUTPUT\n", stderr);
        return FIXREC_BAD_USAGE;
    }
    fixrec_job *job = fixrec_new(FIXREC_WRITE);
    if (job == NULL)
        return FIXREC_IO_FAILURE;
    fixrec_on_bad_row(job, print_bad_row, stderr);
    fixrec_set(job, "output", arguments[2]);
    fixrec_load_layout(job, arguments[1]);

    const char *columns[] = {"employee", "name", "amount", "paid"};
    fixrec_status status = fixrec_begin_rows(job, columns, sizeof columns / sizeof *columns);
    for (size_t row = 0; status == FIXREC_OK && row < sizeof payments / sizeof *payments; row++)
        status = push_payment(job, &payments[row]);
    status = fixrec_end_rows(job);
    if (status != FIXREC_OK)
        fprintf(stderr, "push: %s\n", fixrec_message(job));
    fixrec_free(job);
    return (int)status;
}
