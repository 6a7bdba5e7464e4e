#include "base/cpu.h"

#include "base/vector.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

const uint8_t lane_ramp[2 * LANES] = {255, 255, 255, 255, 255, 255, 255, 255,
                                      255, 255, 255, 255, 255, 255, 255, 255};

static enum cpu_level best_level(void) {
#ifdef HAVE_X86_VECTORS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul"))
        return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl") ? CPU_AVX512
                                                                                           : CPU_AVX2;
#endif
    return CPU_BASIC;
}

enum cpu_level cpu_level(void) {
    const char *cap = getenv("FIXREC_SIMD");
    enum cpu_level best = best_level();
    if (cap != NULL && strcmp(cap, "basic") == 0)
        return CPU_BASIC;
    return cap != NULL && strcmp(cap, "avx2") == 0 ? MIN(best, CPU_AVX2) : best;
}

size_t cpu_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
