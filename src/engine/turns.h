/* Lets numbered chunks through a step one at a time, in order. */
#pragma once

#include "base/slice.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>

enum step { STEP_CUT, STEP_TALLY, STEP_COMMIT, STEP_COUNT };
enum { CACHE_LINE = 64 };

struct turns {
    struct {
        alignas(CACHE_LINE) atomic_uint_fast64_t ticket;
    } next[STEP_COUNT];
    atomic_uint sleepers;
    atomic_bool closed;
    bool spins; /* there is a core for each worker */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
};

void turns_open(struct turns *turns, bool spins);

/* False once the turns are closed. */
bool turns_await(struct turns *turns, enum step step, uint64_t ticket);
void turns_pass(struct turns *turns, enum step step);

/* Sends away all who wait, now or later. */
void turns_close(struct turns *turns);
void turns_free(struct turns *turns);
