#include "tools/cli/options/variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/spelling.h"
#include "base/text.h"
#include "tools/cli/options/suggest.h"

#define PREFIX "TAILRACE_"
#define BLANKS " \t\r\n"

const char *variable_read(const char *name, Arena *arena)
{
    const char *value = getenv(name);

    if (!value)
        return NULL;
    value += strspn(value, BLANKS);

    size_t size = strlen(value);
    while (size > 0 && strchr(BLANKS, value[size - 1]))
        size--;
    if ((*value == '"' || *value == '\'') && strchr(value + 1, *value) == value + size - 1) {
        value++;
        size -= 2;
    }
    return size ? arena_strndup(arena, value, size) : NULL;
}

/* We set the first for an --unwrap-command, and Kubernetes the others for a service of our name. */
static bool is_set_by_a_program(const char *name)
{
    return text_starts_with(name, PREFIX "KEK_") || text_starts_with(name, PREFIX "PORT") ||
           strstr(name, "_SERVICE_") || strstr(name, "_PORT") || text_equal(name, PREFIX "VERSION");
}

static bool is_used(const char *name, const Options *options, Arena *arena)
{
    const char *passphrase = options->keys.passphrase_env;

    for (const Flag *flag = flags; flag->name; flag++) {
        for (size_t i = 0; !flag->no_variable && flag_spelling(flag, i); i++) {
            Buffer spelled = {0};
            flag_variable(flag_spelling(flag, i), &spelled);
            if (text_equal(name, arena_take(arena, &spelled)))
                return true;
        }
    }
    if (!passphrase)
        passphrase = variable_read(PREFIX "PASSPHRASE_ENV", arena);
    return text_equal(name, PREFIX "STORE") || text_equal(name, PREFIX "TARGET") ||
           (passphrase && text_equal(name, passphrase)) || is_set_by_a_program(name);
}

static void warn_of(const char *name, const Options *options, Arena *arena)
{
    char *word = arena_strdup(arena, strchr(name, '_') + 1);
    Buffer advice = {0};

    for (char *c = word; *c; c++)
        *c = (char)(*c == '_' ? '-' : tolower((unsigned char)*c));

    const Flag *near = suggest_flag(slice_of(word), options->command->bit);
    if (!near)
        near = suggest_flag(slice_of(word), ~0U);
    if (text_equal(word, "passphrase")) {
        /* A command that reads no store has no use for it. */
        if (!options->command->store)
            return;
        buffer_printf(&advice, "; to use it, add --passphrase-env %s", name);
    } else if (near) {
        buffer_puts(&advice, "; did you mean ");
        flag_variable(near->name, &advice);
        buffer_putc(&advice, '?');
    }
    log_warn("the variable %s is ignored%s", name, arena_take(arena, &advice));
}

void variables_warn_of_unknown(const Options *options)
{
    Arena arena = {0};

    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_strndup(&arena, *entry, strcspn(*entry, "="));
        Slice prefix = {name, strcspn(name, "_")};
        bool is_ours = name[prefix.size] && prefix.size >= strlen("tailrac") &&
                       spelling_distance(prefix, "tailrace") <= 1;

        if (is_ours && variable_read(name, &arena) && !is_used(name, options, &arena))
            warn_of(name, options, &arena);
    }
    arena_free(&arena);
}
