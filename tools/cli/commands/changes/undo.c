#include "tools/cli/commands/changes/undo.h"

#include <ctype.h>

#include "base/text.h"
#include "tools/cli/options/flags.h"

static void add_word(const char *word, Buffer *out)
{
    bool plain = *word;

    for (const char *c = word; *c; c++)
        plain &= isalnum((unsigned char)*c) || strchr("_-./:,+%=", *c);
    buffer_puts(out, plain ? " " : " '");
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            buffer_puts(out, "'\\'");
        buffer_putc(out, *c);
    }
    buffer_puts(out, plain ? "" : "'");
}

/* A password comes before an @, and a signed URL's token after a ?. */
static bool may_hold_secret(const char *url)
{
    bool only_settings = text_starts_with(url, "s3://") && !strcasestr(url, "secret") &&
                         !strcasestr(url, "key=") && !strcasestr(url, "token");

    return strstr(url, "://") &&
           (strchr(url, '@') || strstr(url, "%40") || (strchr(url, '?') && !only_settings));
}

static void add_flag(const Flag *flag, const Options *options, Buffer *out)
{
    const void *member = (const char *)options + flag->offset;

    if (flag->kind == FLAG_SWITCH && *(const bool *)member)
        buffer_printf(out, " --%s", flag->name);
    if (flag->kind != FLAG_TEXT && flag->kind != FLAG_FILE && flag->kind != FLAG_CHOICE)
        return;
    const char *text = *(const char *const *)member;
    if (!text)
        return;
    buffer_printf(out, " --%s", flag->name);
    add_word(may_hold_secret(text) || text == options->keys.unwrap_command ? flag->value : text,
             out);
}

void undo_command(const Options *options, const char *table, const char *until, Buffer *out)
{
    Buffer glob = {0};

    for (const char *c = table; *c; c++) {
        if (strchr("*?[\\,", *c))
            buffer_putc(&glob, '\\');
        buffer_putc(&glob, *c);
    }
    buffer_puts(out, "tailrace restore");
    add_word(may_hold_secret(options->store) ? "STORE" : options->store, out);
    buffer_puts(out, " before.db");
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->group == GROUP_STORE || flag->group == GROUP_KEYS)
            add_flag(flag, options, out);
    buffer_puts(out, " --table");
    add_word(buffer_text(&glob), out);
    buffer_puts(out, " --until");
    add_word(until, out);
    buffer_free(&glob);
}
