/* --report: one JSON object about a successful run. */
#include "base/cpu.h"
#include "engine/conversion.h"
#include "engine/rejects.h"
#include "text/show.h"

#include <inttypes.h>

void report_add_input(struct conversion *conversion, const char *name, uint64_t bytes) {
    struct buffer *json = conversion->inputs_json;
    buffer_printf(json, "%s{\"name\":", json->length > 0 ? "," : "");
    append_json_string(json, slice_of(name));
    buffer_printf(json, ",\"bytes\":%" PRIu64 "}", bytes);
}

static void add_text(struct buffer *json, const char *key, struct slice text) {
    buffer_printf(json, ",\"%s\":", key);
    append_json_string(json, text);
}

static void add_counts(struct buffer *json, const fixrec_summary *summary) {
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"rows_read", summary->rows_read},
        {"rows_written", summary->rows_written},
        {"rows_rejected", summary->rows_rejected},
        {"lines_skipped", summary->lines_skipped},
        {"values_cut", summary->values_cut},
        {"values_rounded", summary->values_rounded},
        {"values_replaced", summary->values_replaced},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        buffer_printf(json, ",\"%s\":%" PRIu64, counts[i].key, counts[i].count);
}

static void add_files(struct buffer *json, const struct conversion *conversion) {
    const struct rejects *rejects = conversion->job->account.rejects;
    buffer_printf(json, ",\"inputs\":[%.*s]", SLICE_ARGS(buffer_slice(conversion->inputs_json)));
    if (conversion->output != NULL)
        output_report(conversion->output, json);
    buffer_printf(json, ",\"rejects\":[");
    for (size_t i = 0; rejects != NULL && rejects_path(rejects, i) != NULL; i++) {
        buffer_printf(json, "%s", i > 0 ? "," : "");
        append_json_string(json, slice_of(rejects_path(rejects, i)));
    }
    buffer_printf(json, "]");
}

bool report_write(const struct conversion *conversion) {
    static const char *const commands[] = {"write", "read", "check"};
    fixrec_job *job = conversion->job;
    if (job->options.report == NULL)
        return true;
    struct buffer *json = buffer_new(job->run_arena);
    buffer_printf(json, "{\"command\":\"%s\"", commands[job->command]);
    add_text(json, "layout", slice_of(job->layout->name));
    if (job->options.label != NULL)
        add_text(json, "label", slice_of(job->options.label));
    uint8_t now[MAX_ISO_LENGTH];
    add_text(json, "now", (struct slice){now, date_print_iso(&conversion->feed.now, now)});
    add_counts(json, &job->summary);
    add_files(json, conversion);
    buffer_append(json, buffer_slice(conversion->readers_json));
    if (conversion->writer->report != NULL)
        conversion->writer->report(conversion->writer, json);
    /* In whole numbers, since %f follows the locale of a program that embeds us. */
    uint64_t microseconds = (uint64_t)((clock_seconds() - job->account.start) * 1e6);
    buffer_printf(json, ",\"seconds\":%" PRIu64 ".%06" PRIu64 "}\n", microseconds / 1000000,
                  microseconds % 1000000);
    struct sink *sink = extras_open(&job->extras, job->options.report, (struct sink_options){0}, &job->error);
    return sink != NULL && sink->write(sink, buffer_slice(json), &job->error);
}
