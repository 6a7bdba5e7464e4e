#include "unit.h"

#include <stdlib.h>

static Suite *suite;
static struct arena names;

void register_test(const char *file, const TTest *test) {
    static const char *latest_file = "";
    static TCase *latest_case;
    if (suite == NULL)
        suite = suite_create("fixrec");
    if (strcmp(file, latest_file) != 0) {
        struct slice name = slice_of(basename(file));
        latest_file = file;
        latest_case = tcase_create(arena_string(&names, slice_head(name, name.length - strlen(".c"))));
        tcase_set_timeout(latest_case, 120);
        suite_add_tcase(suite, latest_case);
    }
    tcase_add_test(latest_case, test);
}

/* SplitMix64. */
uint64_t random_below(uint64_t *state, uint64_t bound) {
    uint64_t mixed = *state += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return (mixed ^ mixed >> 31) % bound;
}

int main(void) {
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
