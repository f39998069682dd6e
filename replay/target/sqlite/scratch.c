/* The scratch target: the SQLite driver on a private, encrypted temporary file, in a format that
 * takes any name and gives back each cell exactly as it came. */
#include <ctype.h>
#include <pthread.h>

#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"

static void escape(const char *name, Buffer *out)
{
    buffer_putc(out, '.');
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        if (islower(*c) || isdigit(*c) || *c == '_')
            buffer_putc(out, (char)*c);
        else
            buffer_printf(out, "%%%02x", *c);
}

/* No two escaped names collide, even with their case set aside, and none is reserved. */
static const char *escaped_name(const char *schema, const char *name, Arena *arena)
{
    Buffer escaped = {0};

    if (schema)
        escape(schema, &escaped);
    escape(name, &escaped);
    return arena_take(arena, &escaped);
}

static bool any_names(const Schema *schema, Error *err)
{
    (void)schema;
    (void)err;
    return true;
}

static const char *no_type(const Type *type)
{
    (void)type;
    return "";
}

/* Every value is a blob of the cell's bytes. The number 0 stands for an absent cell. */
static bool encode(const Type *type, Cell cell, Buffer *spelling, SqliteValue *out, Error *err)
{
    static const int classes[] = {
        [CELL_ABSENT] = SQLITE_INTEGER, [CELL_NULL] = SQLITE_NULL, [CELL_SET] = SQLITE_BLOB};

    (void)type;
    (void)spelling;
    (void)err;
    *out = (SqliteValue){.type = classes[cell.state],
                         .bytes = {cell.data ? cell.data : "", cell.size}};
    return true;
}

static Cell decode(sqlite3_value *value, const Type *type, Dialect source, Arena *arena)
{
    int stored = sqlite3_value_type(value);

    (void)type;
    (void)source;
    (void)arena;
    if (stored != SQLITE_BLOB)
        return (Cell){.state = stored == SQLITE_NULL ? CELL_NULL : CELL_ABSENT};
    /* Asking for text makes SQLite put the NUL after it that a cell needs. */
    const char *data = (const char *)sqlite3_value_text(value);
    return (Cell){data ? data : "", (uint32_t)sqlite3_value_bytes(value), CELL_SET};
}

static const SqliteFormat scratch_format = {
    .abilities = {.engine = "SQLite", .dialect = DIALECT_SQLITE, .rows_only = true},
    .has_absent_cells = true,
    .name = escaped_name,
    .check_names = any_names,
    .declared_type = no_type,
    .encode = encode,
    .decode = decode,
};

/* No other process can reach the file, so it needs no lock. */
static bool lock(Target *target, Error *err)
{
    (void)target;
    (void)err;
    return true;
}

static bool is_locked(Target *target, bool *out, Error *err)
{
    *out = false;
    return lock(target, err);
}

static Target *open_another(Target *target)
{
    (void)target;
    return NULL;
}

static TargetOps scratch_ops;

static void fill_ops(void)
{
    scratch_ops = sqlite_ops;
    scratch_ops.open_another = open_another;
    scratch_ops.lock = lock;
    scratch_ops.is_locked = is_locked;
    /* The file ends with its connection, which therefore lasts until close. */
    scratch_ops.disconnect = sqlite_rollback;
}

Target *target_open_scratch(Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, fill_ops);
    Sqlite *lite = sqlite_new(&scratch_ops, &scratch_format, "the temporary copy");

    /* An empty name asks SQLite for a temporary file. It need not outlive a crash, so it is written
     * without a write-ahead log or syncs. */
    if (!sqlite_open_db(lite, "", SQLITE_OPEN_CREATE, err) ||
        !sqlite_run(lite, err, "PRAGMA synchronous = OFF")) {
        target_close(&lite->target);
        return NULL;
    }
    lite->file = SQLITE_FILE_WRITABLE;
    return &lite->target;
}
