/* The layout loader, and the table that `describe` makes from whatever loads. */
#include "harness.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct memory_file layout = memory_file_of(data, size);
    int output = open("/dev/null", O_WRONLY);
    fixrec_job *job = fixrec_new(FIXREC_DESCRIBE);
    fixrec_set_output_fd(job, output);
    fixrec_load_layout(job, layout.path);
    if (fixrec_run(job) != FIXREC_OK && *fixrec_message(job) == '\0')
        abort();
    fixrec_free(job);
    close(output);
    close(layout.fd);
    return 0;
}
