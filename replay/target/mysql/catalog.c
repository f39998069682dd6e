#include "replay/target/mysql/catalog.h"

#include <mysqld_error.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/described.h"
#include "replay/target/mysql/layout.h"
#include "replay/target/mysql/seed/seed.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/traits.h"

enum {
    NAME,
    DATA_TYPE,
    FULL_TYPE,
    NULLABLE,
    GENERATED,
    LENGTH,
    DIGITS,
    SCALE,
    DEFAULT_SQL,
    COLUMN_FIELDS
};

bool mydb_list_tables(Mydb *db, const char *type, Arena *arena, Names *out, Error *err)
{
    return mydb_query(db, arena, out, err,
                      "SELECT table_name FROM information_schema.tables"
                      " WHERE table_schema = database() AND table_type LIKE %S ORDER BY 1",
                      type);
}

bool mydb_table_is_among(const Mydb *db, Names stored, const char *name)
{
    return db->folds_names ? names_contain_caseless(stored, name) : names_contain(stored, name);
}

bool mydb_list_constraints(Mydb *db, const char *table, const char *type, Arena *arena, Names *out,
                           Error *err)
{
    return mydb_query(
        db, arena, out, err,
        "SELECT constraint_name FROM information_schema.table_constraints" MYDB_THIS_TABLE
        " AND constraint_type = %S",
        table, type);
}

bool mydb_list_parts(Mydb *db, const char *table, const char *kind, Arena *arena, Names *out,
                     Error *err)
{
    static const struct {
        const char *kind, *query;
    } queries[] = {
        {"index", "SELECT index_name FROM information_schema.statistics" MYDB_THIS_TABLE},
        {"unique key", "SELECT index_name FROM information_schema.statistics" MYDB_THIS_TABLE
                       " AND non_unique = 0"},
        {"default", "SELECT column_name FROM information_schema.columns" MYDB_THIS_TABLE
                    " AND (column_default <> 'NULL' OR extra = 'auto_increment')"},
    };

    *out = (Names){0};
    if (text_equal(kind, "check") || text_equal(kind, "foreign key"))
        return mydb_list_constraints(db, table, text_equal(kind, "check") ? "CHECK" : "FOREIGN KEY",
                                     arena, out, err);
    for (size_t i = 0; i < ARRAY_LEN(queries); i++)
        if (text_equal(queries[i].kind, kind))
            return mydb_query(db, arena, out, err, queries[i].query, table);
    return true;
}

bool mydb_survey(Target *target, Arena *arena, Survey *out, Error *err)
{
    Mydb *db = mydb_of(target);
    Names all, states = {0}, identity = {0};

    *out = (Survey){0};
    if (!mydb_is_locked(target, &out->seeding, err) ||
        !mydb_list_tables(db, "BASE TABLE", arena, &all, err))
        return false;
    if (names_contain(all, SLUICE_STATE_TABLE) &&
        !mydb_query(db, arena, &states, err, SLUICE_STATE_QUERY, SLUICE_STATE_TABLE))
        return false;
    if (names_contain(all, MYDB_JOURNAL) &&
        !mydb_journal_read(db, ENTRY_IDENTITY, arena, &identity, err) &&
        db->last_error != ER_NO_SUCH_TABLE)
        return false;
    if (names_contain(all, MYDB_JOURNAL))
        out->unfinished_seed = identity.count ? identity.items[0] : "";
    out->tables = described_data_tables(all, arena);
    described_sluice_rows(states, arena, out);
    return true;
}

static Type nearest_type(const char *const *row, Dialect source)
{
    static const struct {
        const char *name;
        TypeKind kind;
        int width;
    } types[] = {
        {"tinyint", TYPE_INTEGER, 8},     {"smallint", TYPE_INTEGER, 16},
        {"year", TYPE_INTEGER, 16},       {"mediumint", TYPE_INTEGER, 24},
        {"int", TYPE_INTEGER, 32},        {"bigint", TYPE_INTEGER, 64},
        {"decimal", TYPE_DECIMAL, 0},     {"float", TYPE_FLOAT, 32},
        {"double", TYPE_FLOAT, 64},       {"char", TYPE_CHAR, 0},
        {"varchar", TYPE_VARCHAR, 0},     {"binary", TYPE_BINARY, 0},
        {"varbinary", TYPE_VARBINARY, 0}, {"bit", TYPE_BIT, 0},
        {"date", TYPE_DATE, 0},           {"time", TYPE_TIME, 0},
        {"datetime", TYPE_DATETIME, 0},   {"timestamp", TYPE_TIMESTAMP, 0},
        {"json", TYPE_JSON, 0},           {"set", TYPE_SET, 0},
    };
    Type type = described_type(text_ends_with(row[DATA_TYPE], "blob") ? TYPE_BLOB : TYPE_TEXT);

    if (text_equal(row[FULL_TYPE], "tinyint(1)"))
        return described_type(TYPE_BOOLEAN);
    for (size_t i = 0; i < ARRAY_LEN(types); i++)
        if (text_equal(types[i].name, row[DATA_TYPE])) {
            type = described_type(types[i].kind);
            type.width = types[i].width;
            type.length = (int)strtol(row[type.kind == TYPE_BIT ? DIGITS : LENGTH], NULL, 10);
        }
    if (type.precision < 0) {
        type.precision = (int)strtol(row[DIGITS], NULL, 10);
        type.scale = (int)strtol(row[SCALE], NULL, 10);
    }
    type.is_unsigned = type.kind == TYPE_INTEGER && strstr(row[FULL_TYPE], "unsigned");
    type.binary = type.kind == TYPE_JSON && source == DIALECT_MYSQL;
    return type;
}

static bool check_engine(Mydb *db, const char *table, Arena *arena, bool *exists, Error *err)
{
    Names engine;

    if (!mydb_query(db, arena, &engine, err,
                    "SELECT engine FROM information_schema.tables" MYDB_THIS_TABLE
                    " AND table_type = 'BASE TABLE'",
                    table))
        return false;
    *exists = engine.count > 0;
    return !*exists || text_equal(engine.items[0], "InnoDB") ||
           FAIL(err, ERROR_REFUSED, "change it with ALTER TABLE ... ENGINE = InnoDB",
                "table %s is a %s table, and only InnoDB has the transactions that replay needs",
                table, engine.items[0]);
}

bool mydb_describe(Target *target, const char *schema, const char *name, Dialect source,
                   Arena *arena, const Table **out, Error *err)
{
    Mydb *db = mydb_of(target);
    Names rows, keys;
    bool exists;

    *out = NULL;
    /* MariaDB's catalog passes over a table that is being altered. A query waits for that to end,
     * and in a transaction keeps the next ALTER off. */
    if (!mydb_run(db, err, "SELECT 1 FROM %N LIMIT 0", name))
        return err->kind == ERROR_REFUSED;
    if (!check_engine(db, name, arena, &exists, err))
        return false;
    if (!exists)
        return true;
    if (!mydb_query(
            db, arena, &rows, err,
            "SELECT column_name, data_type, column_type, is_nullable, generation_expression,"
            " character_maximum_length, coalesce(numeric_precision, datetime_precision),"
            " numeric_scale, CASE WHEN extra = 'auto_increment' THEN 'AUTO_INCREMENT'"
            " WHEN instr(version(), 'MariaDB') THEN nullif(column_default, 'NULL')"
            " WHEN instr(extra, 'DEFAULT_GENERATED') THEN column_default"
            " ELSE nullif(quote(column_default), 'NULL') END FROM "
            "information_schema.columns" MYDB_THIS_TABLE " ORDER BY ordinal_position",
            name) ||
        !mydb_query(db, arena, &keys, err,
                    "SELECT index_name, column_name, index_name = 'PRIMARY', 0"
                    " FROM information_schema.statistics" MYDB_THIS_TABLE
                    " AND non_unique = 0 ORDER BY index_name, seq_in_index",
                    name))
        return false;

    if (rows.count == 0)
        return FAIL(err, ERROR_TRANSIENT, NULL, "table %s is being altered", name);

    Table *table = described_table(schema, name, source, arena);
    Column *columns = arena_alloc(arena, rows.count / COLUMN_FIELDS, sizeof *columns);
    for (size_t i = 0; i < rows.count; i += COLUMN_FIELDS) {
        const char *const *row = &rows.items[i];
        Column *column = &columns[table->column_count++];

        *column = described_column(row[NAME], nearest_type(row, source));
        column->nullable = text_equal(row[NULLABLE], "YES");
        described_default(column, row[DEFAULT_SQL]);
        column->generated = *row[GENERATED] ? DESCRIBED_GENERATED : "";
    }
    table->columns = columns;
    described_keys(table, keys, arena);
    *out = table;
    return true;
}

/* Foreign keys stay: with foreign_key_checks off they neither check nor cascade. A table's triggers
 * are held at its first write, so an adoption that is refused changes nothing. */
bool mydb_adopt(Target *target, const Schema *schema, Error *err)
{
    Mydb *db = mydb_of(target);
    Arena arena = {0};
    bool ok = mydb_check_names(db, schema, err), exists;

    for (size_t i = 0; ok && i < schema->table_count; i++)
        ok = check_engine(db, schema->tables[i].name, &arena, &exists, err);
    arena_free(&arena);
    return ok;
}
