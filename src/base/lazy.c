#include "base/lazy.h"

#include <dlfcn.h>

bool lazy_load(const char *soname, const char *names, void *functions, struct error *error) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (library == NULL)
        return fail(error, FIXREC_IO_FAILURE, "this job needs %s; install it (%s)", soname, dlerror());
    uint8_t *member = functions;
    for (const char *name = names; *name != '\0'; name += strlen(name) + 1) {
        void *function = dlsym(library, name);
        if (function == NULL)
            return fail(error, FIXREC_IO_FAILURE, "%s lacks %s; install a newer one", soname, name);
        memcpy(member, &function, sizeof function);
        member += sizeof function;
    }
    return true;
}
