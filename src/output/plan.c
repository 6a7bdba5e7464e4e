/* Decides, in order, which file each run goes to. */
#include "output/state.h"

struct series *series_of_key(struct output *output, struct slice key) {
    size_t index = map_insert(&output->series_by_key, output->planning, key, output->series_count);
    if (index == output->series_count) {
        struct series *series = ARENA_NEW(output->planning, struct series);
        *series = (struct series){arena_copy(output->planning, key), .rows = output->resumption.rows};
        *ARENA_PUSH(output->planning, output->series, output->series_count) = series;
    }
    return output->series[index];
}

struct output_file *series_file(struct output *output, struct series *series) {
    if (series->is_open)
        return series->last;
    struct output_file *file = ARENA_NEW(output->planning, struct output_file);
    uint64_t part = output->naming.first_part + series->file_count++;
    if (output->name != NULL)
        file->path = naming_path(&output->naming, series->key, part, output->planning);
    *(series->last != NULL ? &series->last->next : &series->first) = file;
    series->last = file;
    series->is_open = true;
    return file;
}

uint64_t series_room(const struct output *output, const struct series *series) {
    uint64_t size = (uint64_t)output->setup.options->split_every;
    if (size == 0)
        return UINT64_MAX;
    return series->is_open ? size - series->last->rows : size;
}

static struct piece *add_piece(struct output_lane *lane, struct series *series) {
    struct output *output = lane->output;
    struct output_file *file = series_file(output, series);
    struct piece *piece = ARENA_NEW(lane->chunk_arena, struct piece);
    piece->run = (struct run){&lane->rendered, .rows_before = output->resumption.rows + file->rows,
                              .row_number = series->rows + 1, .opens = !file->begun && !output->resumed};
    piece->file = file;
    piece->starts = !file->begun;
    piece->spooled = output->holds.open > 0 && !output->can_patch;
    file->begun = true;
    return piece;
}

static struct run *enlist(struct output_lane *lane, struct piece *piece) {
    *(lane->last != NULL ? &lane->last->next : &lane->first) = piece;
    lane->last = piece;
    return &piece->run;
}

struct run *series_place(struct output_lane *lane, struct series *series, size_t rows, bool closes) {
    struct piece *piece = add_piece(lane, series);
    piece->run.closes = closes;
    piece->file->rows += rows;
    series->rows += rows;
    series->is_open = !closes;
    lane->output->rows += rows;
    return enlist(lane, piece);
}

bool output_is_by_field(const struct output *output) {
    return output->naming.field_count > 0;
}

uint64_t output_room(const struct output *output) {
    return series_room(output, output->series[0]);
}

struct run *output_place(struct output_lane *lane, size_t rows, bool closes) {
    struct run *run = series_place(lane, lane->output->series[0], rows, closes);
    if (closes && !keeps_files(lane->output))
        lane->first = lane->last = NULL;
    return run;
}

struct run *output_hold(struct output_lane *lane, size_t slot) {
    lane->output->holds.open++;
    struct piece *piece = add_piece(lane, lane->output->series[0]);
    piece->kind = PIECE_HELD;
    piece->slot = slot;
    return enlist(lane, piece);
}

struct run *output_amend(struct output_lane *lane, size_t slot) {
    struct piece *piece = add_piece(lane, lane->output->series[0]);
    piece->kind = PIECE_AMENDING;
    piece->slot = slot;
    piece->replays = --lane->output->holds.open == 0 && piece->spooled;
    return enlist(lane, piece);
}
