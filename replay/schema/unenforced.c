#include "replay/schema/unenforced.h"

#include <ctype.h>

#include "base/text.h"
#include "replay/names.h"
#include "replay/target/traits.h"

const char *unenforced_check(const Table *table, const Check *check, Arena *arena)
{
    return arena_printf(arena, "%s check %s", names_of_table(table, arena), check->name);
}

const char *unenforced_not_null(const Table *table, const Column *column, Arena *arena)
{
    return arena_printf(arena, "%s not null %s", names_of_table(table, arena), column->name);
}

Names unenforced_without_table(Names unenforced, const char *table, Arena *arena)
{
    Names kept = unenforced;

    for (size_t i = 0; i < unenforced.count; i++) {
        const char *name = unenforced.items[i];

        if (text_starts_with(name, arena_printf(arena, "%s check ", table)) ||
            text_starts_with(name, arena_printf(arena, "%s not null ", table)))
            kept = names_without(kept, name, arena);
    }
    return kept;
}

static bool is_name_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

/* Where text first has name as a name: in quotes, or as SQLite gives one, after ": " or a dot. */
static const char *find_name(const char *text, const char *name)
{
    size_t size = strlen(name);

    for (const char *at = text; size && (at = strstr(at, name)); at++) {
        bool is_quoted = at > text && strchr("\"'`", at[-1]) && at[size] == at[-1];
        bool is_last = at > text && strchr(" .", at[-1]) && !at[size];

        if ((is_quoted || is_last) && !is_name_byte(at[size]))
            return at;
    }
    return NULL;
}

const char *unenforced_named_in(const Table *table, const char *complaint, bool with_not_null,
                                Arena *arena)
{
    const Column *column = NULL;
    const char *first = NULL;

    for (size_t i = 0; i < table->check_count; i++)
        if (find_name(complaint, table->checks[i].name))
            return unenforced_check(table, &table->checks[i], arena);
    if (!with_not_null || !strcasestr(complaint, "null"))
        return NULL;
    for (const Column *c = table->columns; c < table->columns + table->column_count; c++) {
        const char *at = find_name(complaint, c->name);

        if (at && (!first || at < first) && !c->nullable &&
            !index_has_column(table->primary_key, c->name)) {
            column = c;
            first = at;
        }
    }
    return column ? unenforced_not_null(table, column, arena) : NULL;
}

static void remove_from(Table *table, Names unenforced, Arena *arena)
{
    Column *columns = arena_copy(arena, table->columns, table->column_count, sizeof *columns);
    Check *checks = arena_alloc(arena, table->check_count, sizeof *checks);
    size_t count = 0;

    for (size_t i = 0; i < table->column_count; i++)
        columns[i].nullable |=
            names_contain(unenforced, unenforced_not_null(table, &columns[i], arena));
    for (size_t i = 0; i < table->check_count; i++)
        if (!names_contain(unenforced, unenforced_check(table, &table->checks[i], arena)))
            checks[count++] = table->checks[i];
    table->columns = columns;
    table->checks = checks;
    table->check_count = count;
}

const Schema *unenforced_remove(const Schema *schema, Names unenforced, Arena *arena)
{
    if (unenforced.count == 0)
        return schema;

    Schema *out = arena_copy(arena, schema, 1, sizeof *schema);
    Table *tables = arena_copy(arena, schema->tables, schema->table_count, sizeof *tables);

    for (Table *table = tables; table < tables + schema->table_count; table++) {
        const char *name = names_of_table(table, arena);
        bool is_named = false;

        for (size_t i = 0; i < unenforced.count; i++)
            is_named |= strncmp(unenforced.items[i], name, strlen(name)) == 0;
        if (is_named)
            remove_from(table, unenforced, arena);
    }
    out->tables = tables;
    return out;
}
