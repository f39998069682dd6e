/* The tables tailrace_cursor and tailrace_schema. */
#include "replay/target/common/described.h"
#include "replay/target/common/refusals.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"

bool sqlite_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Names row = {0};
    bool exists;

    if (!sqlite_refresh(lite, err) || !sqlite_has_table(lite, "tailrace_cursor", &exists, err))
        return false;
    if (exists &&
        !sqlite_query(lite, arena, &row, err, "SELECT " CURSOR_COLUMNS ", %s FROM tailrace_cursor",
                      with_schema ? "(SELECT definition FROM tailrace_schema)" : "''"))
        return false;
    *out = described_cursor(row);
    return true;
}

static bool create_tables(Sqlite *lite, Error *err)
{
    return sqlite_run(lite, err,
                      "CREATE TABLE IF NOT EXISTS tailrace_cursor ("
                      "id INTEGER PRIMARY KEY CHECK (id = 1), format_version INTEGER NOT NULL,"
                      " generation INTEGER NOT NULL, promoted INTEGER NOT NULL, link_id TEXT,"
                      " position TEXT, state TEXT)") &&
           sqlite_run(lite, err,
                      "CREATE TABLE IF NOT EXISTS tailrace_schema ("
                      "id INTEGER PRIMARY KEY CHECK (id = 1), definition TEXT NOT NULL)");
}

/* The transaction holds SQLite's one write lock, so nothing comes between read and write. */
static bool compare_and_set(Sqlite *lite, const CursorRow *row, Error *err)
{
    Arena arena = {0};
    CursorRow stored;
    bool ok = sqlite_read_cursor(&lite->target, false, &arena, &stored, err) &&
              (stored.generation == row->generation - 1 || refuse_moved_cursor(err));

    arena_free(&arena);
    return ok && (row->generation > 1 || create_tables(lite, err)) &&
           sqlite_run(lite, err,
                      "REPLACE INTO tailrace_cursor VALUES (1, %d, %lld, %d, %Q, %Q, %Q)",
                      row->format_version, (long long)row->generation, row->promoted, row->link_id,
                      row->position, row->state) &&
           (!row->schema ||
            sqlite_run(lite, err, "REPLACE INTO tailrace_schema VALUES (1, %Q)", row->schema));
}

bool sqlite_write_cursor(Target *target, const CursorRow *row, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Undo undo;

    return sqlite_enter(lite, &undo, err) &&
           sqlite_leave(lite, undo, compare_and_set(lite, row, err), &(Fault){0}, err);
}
