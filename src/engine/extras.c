#include "engine/extras.h"

#include "io/path.h"
#include "text/show.h"

#include <unistd.h>

void extras_protect(struct extras *extras, const char *path) {
    *ARENA_PUSH(extras->arena, extras->paths, extras->path_count) = path;
}

bool extras_claim(struct extras *extras, const char *option, const char *path, struct error *error) {
    path = strcmp(path, "-") == 0 ? "/dev/fd/1" : path;
    if (!is_gcs_url(path) && !check_not_address(path, error))
        return false;
    for (size_t i = 0; i < extras->path_count; i++) {
        const char *other = extras->paths[i];
        if (is_gcs_url(path) ? strcmp(path, other) == 0 : !is_gcs_url(other) && same_file(path, other))
            return fail(error, FIXREC_BAD_USAGE,
                        "%s would overwrite %s, which this run also uses; choose another name", option,
                        show_text(slice_of(path), extras->arena));
    }
    extras_protect(extras, path);
    return true;
}

static struct sink *keep(struct extras *extras, struct sink *sink) {
    if (sink != NULL)
        *ARENA_PUSH(extras->arena, extras->sinks, extras->sink_count) = sink;
    return sink;
}

struct sink *extras_open(struct extras *extras, const char *path, struct sink_options options,
                         struct error *error) {
    options.cancelled = extras->cancelled;
    options.no_folders = extras->no_folders;
    if (strcmp(path, "-") == 0)
        return keep(extras, sink_of_fd(STDOUT_FILENO, "standard output", extras->cancelled, extras->arena));
    if (is_gcs_url(path))
        return keep(extras, gcs_sink(extras->gcs, path, false, extras->arena, error));
    return keep(extras, sink_of_file(path, &options, extras->arena, error));
}

void extras_remove(struct extras *extras, const char *path) {
    keep(extras, sink_of_removal(path, extras->arena));
}

static void withdraw_first(struct extras *extras, size_t count) {
    while (count-- > 0)
        if (extras->sinks[count]->withdraw != NULL)
            extras->sinks[count]->withdraw(extras->sinks[count]);
}

bool extras_publish(struct extras *extras, struct error *error) {
    for (size_t i = 0; i < extras->sink_count; i++)
        if (!extras->sinks[i]->seal(extras->sinks[i], error))
            return false;
    for (size_t i = 0; i < extras->sink_count; i++) {
        if (!extras->sinks[i]->publish(extras->sinks[i], error)) {
            withdraw_first(extras, i);
            return false;
        }
    }
    return true;
}

void extras_withdraw(struct extras *extras) {
    withdraw_first(extras, extras->sink_count);
}
