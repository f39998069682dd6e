/* Whether a seed would work, tried on a database in memory. */
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/views.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"

static void check_rights(const Sqlite *lite, FindingVisitor visit, void *context)
{
    char *path = mem_strdup(lite->path);
    bool may = (lite->file == SQLITE_FILE_ABSENT || access(path, W_OK) == 0) &&
               access(dirname(path), R_OK | W_OK | X_OK) == 0;

    visit(context, may ? FINDING_OK : FINDING_FAIL, "rights",
          may ? "the file and its directory can be written"
              : "the file or its directory cannot be written; change their permissions");
    free(path);
}

static bool try_table(Sqlite *trial, const Table *table, FindingVisitor visit, void *context,
                      Error *err)
{
    Arena arena = {0};
    SqliteLayout layout;
    bool ok = sqlite_layout(trial, table, &arena, &layout, err) &&
              (sqlite_create_table(trial, &layout, layout.name, err) ||
               WRAP(err, "table %s", table->name));

    if (ok)
        notes_report(layout.notes, visit, context);
    arena_free(&arena);
    return ok;
}

bool sqlite_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                  Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Sqlite trial = {.path = "SQLite", .format = lite->format};
    Error found;

    if (!sqlite_refresh(lite, err))
        return false;
    check_rights(lite, visit, context);
    if (!sqlite_check_names(lite, schema, &found)) {
        notes_report_refusal(&found, visit, context);
        return true;
    }
    bool ok = sqlite3_open(":memory:", &trial.db) == SQLITE_OK || sqlite_fail(&trial, err);
    bool fits = ok;
    for (size_t i = 0; ok && i < schema->table_count; i++)
        if (!try_table(&trial, &schema->tables[i], visit, context, &found)) {
            notes_report_refusal(&found, visit, context);
            fits = false;
        }
    views_check(schema, DIALECT_SQLITE, visit, context);
    if (fits)
        visit(context, FINDING_OK, "types", "SQLite can hold every column exactly");
    sqlite3_close(trial.db);
    buffer_free(&trial.spelling);
    return ok;
}
