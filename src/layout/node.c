#include "layout/node.h"

#include <stdio.h>

static struct setting *setting_named(const struct node *node, const char *attribute) {
    struct setting *setting = node->settings;
    while (setting != NULL && strcmp(setting->name, attribute) != 0)
        setting = setting->next;
    return setting;
}

const char *node_get(const struct node *node, const char *attribute) {
    const struct setting *setting = setting_named(node, attribute);
    return setting != NULL ? setting->value : NULL;
}

struct node *node_child(const struct node *node, const char *name) {
    FOR_EACH_CHILD (child, node)
        if (node_is(child, name))
            return child;
    return NULL;
}

void node_set(struct node *node, const char *attribute, const char *value, struct arena *arena) {
    struct setting **place = &node->settings;
    while (*place != NULL && strcmp((*place)->name, attribute) != 0)
        place = &(*place)->next;
    if (*place == NULL)
        *place = ARENA_NEW(arena, struct setting);
    (*place)->name = attribute;
    (*place)->value = value;
}

void node_store(const struct node *node, void *target) {
    struct arena unused = {0}; /* the values are known to be valid */
    for (const struct setting *setting = node->settings; setting != NULL; setting = setting->next) {
        const struct attribute *attribute =
            attribute_named(node->element->attributes, node->element->tag, setting->name);
        if (attribute != NULL)
            attribute_store(attribute, setting->value, target, &unused);
    }
    arena_free(&unused);
}

void node_set_error(const struct node *node, struct error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_set(error, FIXREC_BAD_USAGE, "%s:%u: %s", node->file, node->line, cause);
}
