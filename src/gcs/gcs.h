/* Google Cloud Storage as a source and a sink. */
#pragma once

#include "io/sink.h"
#include "io/source.h"

struct gcs_options {
    int64_t upload_threads;
    int64_t retry_seconds; /* how long one request is retried */
    bool use_metadata_service;
};

/* One job's credentials and upload threads, shared by all its objects. */
struct gcs;

static inline bool is_gcs_url(const char *path) {
    return strncmp(path, "gs://", 5) == 0;
}

/* Loads nothing and contacts nobody until an object is opened. Its arena must outlive those of its objects.
 */
struct gcs *gcs_new(const struct gcs_options *options, const atomic_bool *cancelled, struct arena *arena);

struct source *gcs_source(struct gcs *gcs, const char *url, struct arena *arena, struct error *error);
struct sink *gcs_sink(struct gcs *gcs, const char *url, bool no_clobber, struct arena *arena,
                      struct error *error);
bool gcs_exists(struct gcs *gcs, const char *url, bool *exists, struct error *error);
