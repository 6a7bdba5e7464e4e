#include "engine/turns.h"

#include "base/cpu.h"

#include <sched.h>

/* A turn usually comes within the time of one chunk's write, and waking from sleep takes about as long. */
static const double spin_seconds = 300e-6;

void turns_open(struct turns *turns, bool spins) {
    *turns = (struct turns){
        .spins = spins, .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

static bool must_wait(struct turns *turns, enum step step, uint64_t ticket) {
    return turns->next[step].ticket != ticket && !turns->closed;
}

bool turns_await(struct turns *turns, enum step step, uint64_t ticket) {
    if (turns->spins && must_wait(turns, step, ticket)) {
        double deadline = clock_seconds() + spin_seconds;
        while (must_wait(turns, step, ticket) && clock_seconds() < deadline)
            sched_yield();
    }
    if (must_wait(turns, step, ticket)) {
        pthread_mutex_lock(&turns->mutex);
        turns->sleepers++;
        while (must_wait(turns, step, ticket))
            pthread_cond_wait(&turns->changed, &turns->mutex);
        turns->sleepers--;
        pthread_mutex_unlock(&turns->mutex);
    }
    return !turns->closed;
}

static void wake_sleepers(struct turns *turns) {
    if (turns->sleepers == 0)
        return;
    pthread_mutex_lock(&turns->mutex);
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->mutex);
}

void turns_pass(struct turns *turns, enum step step) {
    turns->next[step].ticket++;
    wake_sleepers(turns);
}

void turns_close(struct turns *turns) {
    turns->closed = true;
    wake_sleepers(turns);
}

void turns_free(struct turns *turns) {
    pthread_cond_destroy(&turns->changed);
    pthread_mutex_destroy(&turns->mutex);
}
