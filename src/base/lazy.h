/* Libraries that are loaded only by the jobs that need them, because loading takes longer than a small job.
 *
 *     #define FUNCTIONS(X) X(curl_easy_init) X(curl_easy_perform)
 *     struct curl { FUNCTIONS(LAZY_MEMBER) };
 *     lazy_load("libcurl.so.4", FUNCTIONS(LAZY_NAME), &curl, error);
 */
#pragma once

#include "base/error.h"

#define LAZY_MEMBER(function) __typeof__(function) *(function);
#define LAZY_NAME(function) #function "\0"

/* The library stays loaded. */
bool lazy_load(const char *soname, const char *names, void *functions, struct error *error);
