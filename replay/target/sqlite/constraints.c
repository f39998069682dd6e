#include "replay/target/sqlite/constraints.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/sql.h"
#include "replay/target/sqlite/statement.h"

bool sqlite_read_definition(Sqlite *lite, const char *name, Arena *arena, const char **out,
                            Error *err)
{
    Names found;
    bool ok = sqlite_query(
        lite, arena, &found, err,
        "SELECT sql FROM sqlite_master WHERE type = 'table' AND name = %Q COLLATE NOCASE", name);

    *out = found.count ? found.items[0] : "";
    return ok;
}

bool sqlite_read_definitions(Sqlite *lite, Map *out, Error *err)
{
    Names rows;
    bool ok = sqlite_query(lite, &out->keys, &rows, err,
                           "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'view')");

    for (size_t i = 0; i < rows.count; i += 2)
        map_put(out, slice_of(rows.items[i]), (void *)rows.items[i + 1]);
    return ok;
}

bool sqlite_declares_name(const char *definition, const char *name)
{
    char *quoted = sqlite3_mprintf("CONSTRAINT \"%w\"", name);
    char *bare = sqlite3_mprintf("CONSTRAINT %s ", name);

    if (!quoted || !bare)
        abort();
    bool found = strcasestr(definition, quoted) || strcasestr(definition, bare);
    sqlite3_free(quoted);
    sqlite3_free(bare);
    return found;
}

bool sqlite_is_our_definition(const char *definition)
{
    return strstr(definition, "\" (\n  \"") != NULL;
}

/* The columns of one domain repeat its checks' names, so in a table of ours the whole clause
 * counts. */
bool sqlite_declares(const char *definition, const SqliteConstraint *constraint)
{

    return strstr(definition, constraint->clause) ||
           (!sqlite_is_our_definition(definition) &&
            sqlite_declares_name(definition, constraint->name));
}

bool sqlite_rows_break(Sqlite *lite, const Table *table, const char *name,
                       const SqliteConstraint *constraint, bool *out, Error *err)
{
    Arena arena = {0};
    Table stored = *table;
    Names found;

    stored.name = name;
    bool ok = constraint->key ? sqlite_query(lite, &arena, &found, err, "%s",
                                             sql_orphan_query(&stored, constraint->key, &arena))
                              : sqlite_query(lite, &arena, &found, err,
                                             "SELECT 1 FROM \"%w\" WHERE NOT (%s) LIMIT 1", name,
                                             constraint->condition);
    *out = found.count > 0;
    arena_free(&arena);
    return ok;
}

bool sqlite_set_constraint(Sqlite *lite, const char *name, const SqliteConstraint *constraint,
                           bool wanted, Error *err)
{
    Arena arena = {0};
    const char *old, *new = NULL;
    bool ok = sqlite_read_definition(lite, name, &arena, &old, err);
    const char *at = strstr(old, constraint->clause);

    /* The operator's own table may end in options such as STRICT, or spell the constraint in
     * another way. It is then left as it is. */
    if (at && !wanted)
        new = arena_printf(&arena, "%.*s%s", (int)(at - old), old, at + strlen(constraint->clause));
    else if (!at && wanted && text_ends_with(old, ")"))
        new = arena_printf(&arena, "%.*s%s\n)", (int)(strlen(old) - 1), old, constraint->clause);
    assert(lite->transaction == WRITING);
    if (ok && new) {
        ok = sqlite_run(lite, err, "PRAGMA writable_schema = ON") &&
             sqlite_run(lite, err,
                        "UPDATE sqlite_master SET sql = %Q WHERE type = 'table' AND name = %Q "
                        "COLLATE NOCASE",
                        new, name);
        ok = sqlite_reload_schema(lite, ok, err);
    }
    arena_free(&arena);
    return ok;
}

bool sqlite_drop_broken_checks(Sqlite *lite, const Table *table, const SqliteLayout *layout,
                               Error *err)
{
    const char *name = layout->name;
    Arena arena = {0};
    LeftOutList dropped = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < layout->constraint_count; i++) {
        const SqliteConstraint *check = &layout->constraints[i];
        bool is_broken = false;

        ok = check->key || sqlite_rows_break(lite, table, name, check, &is_broken, err);
        if (!ok || !is_broken)
            continue;
        ok = sqlite_set_constraint(lite, name, check, false, err);
        left_out_add(&dropped, check->kind, table, check->name, BROKEN_BY_ROWS, &arena);
    }
    notes_log(dropped, NULL);
    arena_free(&arena);
    return ok;
}
