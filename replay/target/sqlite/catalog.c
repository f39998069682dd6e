/* What the file holds, as SQLite describes it. */
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/described.h"
#include "replay/target/sqlite/statement.h"

enum { COLUMN_NAME, COLUMN_TYPE, COLUMN_NOT_NULL, COLUMN_HIDDEN, COLUMN_DEFAULT, COLUMN_FIELDS };

bool sqlite_has_table(Sqlite *lite, const char *name, bool *out, Error *err)
{
    Arena arena = {0};
    Names found;
    bool ok = sqlite_query(lite, &arena, &found, err,
                           "SELECT 1 FROM sqlite_master WHERE type = 'table'"
                           " AND name = %Q COLLATE NOCASE",
                           name);

    *out = found.count > 0;
    arena_free(&arena);
    return ok;
}

bool sqlite_survey(Target *target, Arena *arena, Survey *out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Names all, states = {0}, identity = {0};

    *out = (Survey){0};
    if (!sqlite_refresh(lite, err) || !target->ops->is_locked(target, &out->seeding, err) ||
        !sqlite_query(lite, arena, &all, err,
                      "SELECT name FROM sqlite_master WHERE type = 'table'"
                      " AND name NOT GLOB 'sqlite_*' ORDER BY name"))
        return false;
    if (names_contain(all, SLUICE_STATE_TABLE) &&
        !sqlite_query(lite, arena, &states, err, SLUICE_STATE_QUERY, SLUICE_STATE_TABLE))
        return false;
    /* The seed may end at any moment, and its table with it. */
    if (names_contain(all, "tailrace_seed") &&
        !sqlite_query(lite, arena, &identity, err,
                      "SELECT name FROM tailrace_seed WHERE kind = 'identity'") &&
        err->kind != ERROR_REFUSED)
        return false;
    out->unfinished_seed = identity.count ? identity.items[0] : NULL;
    out->tables = described_data_tables(all, arena);
    described_sluice_rows(states, arena, out);
    return true;
}

/* Follows SQLite's rules of affinity, and leaves out as it is for a column with no type. False for
 * numeric affinity, unless the type's values never look like numbers. */
static bool nearest_type(const char *declared, Type *out)
{
    static const struct {
        const char *word;
        TypeKind kind;
    } words[] = {
        {"INT", TYPE_INTEGER},  {"CHAR", TYPE_TEXT},
        {"CLOB", TYPE_TEXT},    {"TEXT", TYPE_TEXT},
        {"BLOB", TYPE_BLOB},    {"REAL", TYPE_FLOAT},
        {"FLOA", TYPE_FLOAT},   {"DOUB", TYPE_FLOAT},
        {"BOOL", TYPE_BOOLEAN}, {"TIMESTAMPTZ", TYPE_TIMESTAMP},
        {"UUID", TYPE_UUID},    {"TIMESTAMP", TYPE_DATETIME},
        {"BYTEA", TYPE_BLOB},   {"DATETIME", TYPE_DATETIME},
        {"DATE", TYPE_DATE},    {"TIME", TYPE_TIME},
    };

    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        if (strcasestr(declared, words[i].word)) {
            *out = described_type(words[i].kind);
            return true;
        }
    return !*declared;
}

static bool describe_columns(Sqlite *lite, Table *table, Arena *arena, Error *err)
{
    Names rows;

    if (!sqlite_query(lite, arena, &rows, err,
                      "SELECT name, type, \"notnull\" OR pk, hidden, dflt_value"
                      " FROM pragma_table_xinfo(%Q)",
                      table->name))
        return false;
    table->column_count = rows.count / COLUMN_FIELDS;
    Column *columns = arena_alloc(arena, table->column_count, sizeof *columns);
    table->columns = columns;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *const *row = &rows.items[i * COLUMN_FIELDS];

        columns[i] = described_column(row[COLUMN_NAME], described_type(TYPE_TEXT));
        columns[i].nullable = text_equal(row[COLUMN_NOT_NULL], "0");
        described_default(&columns[i], row[COLUMN_DEFAULT]);
        columns[i].generated = text_equal(row[COLUMN_HIDDEN], "0") ? "" : DESCRIBED_GENERATED;
        if (!nearest_type(row[COLUMN_TYPE], &columns[i].type))
            return FAIL(err, ERROR_REFUSED, "declare the column as TEXT",
                        "table %s: SQLite would rewrite values in the column %s of type %s",
                        table->name, row[COLUMN_NAME], row[COLUMN_TYPE]);
    }
    return true;
}

bool sqlite_describe(Target *target, const char *schema, const char *name, Dialect source,
                     Arena *arena, const Table **out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    Names keys;
    bool exists;

    *out = NULL;
    if (!sqlite_refresh(lite, err) || !sqlite_has_table(lite, name, &exists, err))
        return false;
    if (!exists)
        return true;
    Table *table = described_table(schema, name, source, arena);
    if (!describe_columns(lite, table, arena, err) ||
        !sqlite_query(lite, arena, &keys, err,
                      "SELECT key, name, key = 'PRIMARY', 0 FROM ("
                      "SELECT 'PRIMARY' AS key, pk AS place, name FROM pragma_table_info(%Q)"
                      " WHERE pk UNION ALL SELECT list.name, seqno, part.name"
                      " FROM pragma_index_list(%Q) AS list, pragma_index_info(list.name) AS part"
                      " WHERE \"unique\" AND NOT partial AND origin <> 'pk') ORDER BY key, place",
                      name, name))
        return false;
    described_keys(table, keys, arena);
    *out = table;
    return true;
}
