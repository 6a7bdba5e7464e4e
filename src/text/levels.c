#include "text/levels.h"

static enum cpu_level level_at_load;

__attribute__((constructor)) static void ask_level(void) {
    level_at_load = cpu_level();
}

enum cpu_level text_level(void) {
    return level_at_load;
}
