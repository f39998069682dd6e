#include "tools/cli/commands/changes/suggestion.h"

#include <ctype.h>

#include "base/text.h"
#include "replay/apply/cascade_rules.h"
#include "replay/names.h"
#include "replay/query/describe.h"
#include "replay/query/search.h"
#include "tools/cli/options/flags.h"

static void set_text(Buffer *buffer, const char *text)
{
    buffer_truncate(buffer, 0);
    buffer_puts(buffer, text);
}

void suggestion_note(Suggestion *suggestion, const Chain *chain, size_t link, RestorePoint before,
                     const char *schema, const char *table)
{
    suggestion->link = link;
    set_text(&suggestion->schema, schema);
    set_text(&suggestion->table, table);
    buffer_truncate(&suggestion->until, 0);
    if (chain->first_read == 0 &&
        position_compare(before.position, chain->links[0]->end) == ORDER_BEFORE)
        return;
    if (before.link)
        buffer_printf(&suggestion->until, "%s%.8s", before.before_ddl ? "rows:" : "",
                      before.link->id);
    else
        buffer_puts(&suggestion->until, position_format(before.position).text);
}

/* A space, then word, quoted for the shell if it must be. */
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
static bool url_may_hold_secret(const char *url)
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
    bool hidden = url_may_hold_secret(text) || text == options->keys.unwrap_command ||
                  text == options->store_options.token_command;
    add_word(hidden ? flag->value : text, out);
}

/* STORE, the operand that follows it, and the flags that say how to read it. */
static void add_store(const Options *options, const char *operand, Buffer *out)
{
    add_word(url_may_hold_secret(options->store) ? "STORE" : options->store, out);
    add_word(operand, out);
    for (const Flag *flag = flags; flag->name; flag++)
        if (flag->group == GROUP_STORE || flag->group == GROUP_KEYS)
            add_flag(flag, options, out);
}

static void add_table_flag(const Table *table, Buffer *out)
{
    Buffer glob = {0};

    describe_table_glob(table, &glob);
    buffer_puts(out, " --table");
    add_word(buffer_text(&glob), out);
    buffer_free(&glob);
}

/* A MySQL table cannot be restored without those whose changes cascade into it. In that case this
 * adds every table that it refers to, directly or not. */
static void add_table_flags(const Schema *schema, const Table *table, Buffer *out)
{
    Arena arena = {0};
    Names names = names_with((Names){0}, table->name, &arena);
    Error unused;
    bool stands_alone =
        cascade_rules_check_filter(schema, &(TableFilter){.include = names}, &unused);

    if (stands_alone)
        add_table_flag(table, out);
    for (size_t i = 0; !stands_alone && i < names.count; i++) {
        const Table *needed = schema_table(schema, "", names.items[i]);

        if (!needed)
            continue;
        add_table_flag(needed, out);
        for (size_t j = 0; j < needed->foreign_key_count; j++)
            names = names_with(names, needed->foreign_keys[j].parent_table, &arena);
    }
    arena_free(&arena);
}

void suggestion_describe(const Suggestion *suggestion, const Chain *chain, const Options *options,
                         Buffer *out)
{
    const char *space = buffer_text(&suggestion->schema), *name = buffer_text(&suggestion->table);
    const Schema *schema = search_schema_of(chain, suggestion->link, space, name);
    const Table *table = schema_table(schema, space, name);

    if (!suggestion->until.size) {
        buffer_puts(out, "no full that old is kept");
        return;
    }
    if (!table) {
        buffer_printf(out, "%s; no manifest describes %s, so restore cannot make it",
                      suggestion->until.data, name);
        return;
    }
    buffer_puts(out, "tailrace restore");
    add_store(options, "before.db", out);
    add_table_flags(schema, table, out);
    buffer_puts(out, " --until");
    add_word(suggestion->until.data, out);
}

void suggestion_describe_undo(const char *position, const Options *options, Buffer *out)
{
    buffer_puts(out, "tailrace undo");
    add_store(options, position, out);
}

void suggestion_free(Suggestion *suggestion)
{
    buffer_free(&suggestion->schema);
    buffer_free(&suggestion->table);
    buffer_free(&suggestion->until);
}
