/* Renames a table, a column or a label. Each statement commits, so each step looks at the catalog
 * first, and all of them can be run again after a kill. MySQL carries indexes and triggers along,
 * but leaves views and grants with the old name. */
#include <mysqld_error.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/target/common/relabel.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/seed/seed.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/triggers.h"

static bool update_label(Target *target, const Table *table, const Column *column,
                         const Rename *rename, Error *err)
{
    Mydb *db = mydb_of(target);
    Buffer kept = {0};

    /* The source changed no row, so no column may note the time of an update. */
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].on_update_now)
            mydb_format(&kept, ", %N = %N", table->columns[i].name, table->columns[i].name);
    bool ok = mydb_hold_triggers(db, table->name, err) &&
              mydb_run(db, err, "UPDATE %N SET %N = %S%s WHERE %N = %S", table->name, column->name,
                       rename->to, buffer_text(&kept), column->name, rename->from);
    buffer_free(&kept);
    return ok;
}

/* As the server writes a name into a view's definition. */
static const char *in_backticks(const char *outer, const char *name, Arena *arena)
{
    Buffer text = {0};

    buffer_printf(&text, "%s%s", outer, *outer ? "." : "");
    text_quote(slice_of(name), '`', &text);
    return arena_take(arena, &text);
}

/* What the operator set up is no reason to stop replay, so a refusal is only a warning. */
static bool warn_if_refused(bool done, const char *what, const char *name, const Error *err)
{
    if (!done && err->kind != ERROR_REFUSED && err->kind != ERROR_FAILED)
        return false;
    if (!done)
        log_warn("%s %s could not follow the rename: %s", what, name, err->message);
    return true;
}

static bool repoint_views(Mydb *db, const Rename *rename, Arena *arena, Error *err)
{
    enum { NAME, QUERY, SECURITY, CHECK_OPTION, USER, HOST, WIDTH };
    Names home, rows;

    if (!mydb_query(db, arena, &home, err, "SELECT database()"))
        return false;
    const char *outer = in_backticks("", home.items[0], arena);
    if (rename->kind == RENAME_COLUMN)
        outer = in_backticks(outer, rename->table, arena);
    const char *from = in_backticks(outer, rename->from, arena);

    if (!mydb_query(
            db, arena, &rows, err,
            "SELECT table_name, replace(view_definition, %S, %S), security_type,"
            " if(check_option = 'NONE', '', concat(' WITH ', check_option, ' CHECK OPTION')),"
            " left(definer, char_length(definer) - locate('@', reverse(definer))),"
            " substring_index(definer, '@', -1) FROM information_schema.views"
            " WHERE table_schema = database() AND locate(%S, view_definition)",
            from, in_backticks(outer, rename->to, arena), from))
        return false;
    for (const char *const *row = rows.items; row < rows.items + rows.count; row += WIDTH) {
        Buffer definer = {0};

        if (text_equal(row[SECURITY], "DEFINER"))
            mydb_format(&definer, "DEFINER = %S@%S ", row[USER], row[HOST]);
        bool done = mydb_ddl(
            db, row[NAME], err, "CREATE OR REPLACE %sSQL SECURITY %s VIEW %N AS %s%s",
            arena_take(arena, &definer), row[SECURITY], row[NAME], row[QUERY], row[CHECK_OPTION]);
        if (!warn_if_refused(done, "view", row[NAME], err))
            return false;
    }
    return true;
}

/* The old grants stay, and mean nothing while no table has that name. */
static bool copy_grants(Mydb *db, const Rename *rename, Arena *arena, Error *err)
{
    enum { PRIVILEGE, COLUMN, GRANTEE, GRANTABLE, WIDTH };
    bool of_table = rename->kind == RENAME_TABLE;
    Names rows;

    if (!mydb_query(db, arena, &rows, err,
                    "SELECT privilege_type, '', grantee, is_grantable"
                    " FROM information_schema.table_privileges" MYDB_THIS_TABLE " AND %s"
                    " UNION ALL SELECT privilege_type, column_name, grantee, is_grantable"
                    " FROM information_schema.column_privileges" MYDB_THIS_TABLE
                    " AND (%s OR column_name = %S)",
                    rename->table, of_table ? "true" : "false", rename->table,
                    of_table ? "true" : "false", rename->from))
        return false;
    for (const char *const *row = rows.items; row < rows.items + rows.count; row += WIDTH) {
        /* A grantee reads 'user'@'host', with no quote in it escaped. */
        const char *at = strrchr(row[GRANTEE], '@');
        Buffer sql = {0};

        if (!at || at - row[GRANTEE] < 2 || strlen(at) < 3)
            continue;
        mydb_format(&sql, *row[COLUMN] ? "GRANT %s (%N)" : "GRANT %s", row[PRIVILEGE],
                    of_table ? row[COLUMN] : rename->to);
        mydb_format(&sql, " ON %N TO %S", of_table ? rename->to : rename->table,
                    arena_strndup(arena, row[GRANTEE] + 1, (size_t)(at - row[GRANTEE]) - 2));
        if (strlen(at) > 3)
            mydb_format(&sql, "@%S", arena_strndup(arena, at + 2, strlen(at) - 3));
        buffer_puts(&sql, text_equal(row[GRANTABLE], "YES") ? " WITH GRANT OPTION" : "");
        if (!warn_if_refused(mydb_run(db, err, "%s", arena_take(arena, &sql)), "a grant to",
                             row[GRANTEE], err))
            return false;
    }
    return true;
}

static bool rename_table(Mydb *db, const Rename *rename, Arena *arena, Error *err)
{
    Names tables;

    if (!mydb_list_tables(db, "BASE TABLE", arena, &tables, err))
        return false;
    if (!mydb_table_is_among(db, tables, rename->from) ||
        (db->folds_names && strcasecmp(rename->from, rename->to) == 0))
        return true;
    /* A held trigger's text names its table. Put back, it moves with the table, and is held again
     * before the next write. */
    return mydb_put_back_triggers(db, rename->from, err) &&
           mydb_ddl(db, rename->from, err, "RENAME TABLE %N TO %N", rename->from, rename->to) &&
           mydb_hold_triggers(db, rename->to, err);
}

static bool rename_column(Mydb *db, const Rename *rename, Arena *arena, Error *err)
{
    Names columns;

    return mydb_query(db, arena, &columns, err,
                      "SELECT column_name FROM information_schema.columns" MYDB_THIS_TABLE,
                      rename->table) &&
           (!names_contain(columns, rename->from) ||
            mydb_ddl(db, rename->table, err, "ALTER TABLE %N RENAME COLUMN %N TO %N", rename->table,
                     rename->from, rename->to));
}

bool mydb_rename(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
                 Error *err)
{
    Mydb *db = mydb_of(target);
    Arena arena = {0};

    if (rename->kind == RENAME_LABEL)
        return relabel_rows(target, schema, rename, update_label, err);

    bool ok = mydb_check_not_lost(db, err) &&
              (rename->kind == RENAME_TABLE ? rename_table(db, rename, &arena, err)
                                            : rename_column(db, rename, &arena, err)) &&
              (name_lives_on ||
               (repoint_views(db, rename, &arena, err) && copy_grants(db, rename, &arena, err))) &&
              mydb_resume(db, err);
    arena_free(&arena);
    return ok;
}

enum { ASIDE_TABLE, ASIDE_SQL, ASIDE_WIDTH };

/* Views and grants go by name, so only indexes have to be made again. */
bool mydb_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                    Names *aside, Error *err)
{
    Mydb *db = mydb_of(target);
    Definitions live;
    MydbLayout layout;

    (void)schema;
    if (!mydb_definitions(db, table->name, arena, &live, err) ||
        !mydb_layout(db, table, arena, &layout, err))
        return false;
    for (const Definition *part = live.items; part < live.items + live.count; part++) {
        const char *row[ASIDE_WIDTH] = {table->name, part->sql};

        if ((part->kind == DEFINED_INDEX || part->kind == DEFINED_SPECIAL_INDEX) &&
            !text_starts_with(part->name, "tailrace_") &&
            !mydb_layout_has_part(&layout, part->name))
            *aside = names_append(*aside, (Names){row, ASIDE_WIDTH}, arena);
    }
    return true;
}

bool mydb_put_back(Target *target, const Schema *schema, Names aside, Error *err)
{
    Mydb *db = mydb_of(target);

    (void)schema;
    for (size_t i = 0; i + ASIDE_WIDTH <= aside.count; i += ASIDE_WIDTH) {
        const char *table = aside.items[i + ASIDE_TABLE], *sql = aside.items[i + ASIDE_SQL];
        bool done = mydb_ddl(db, table, err, "ALTER TABLE %N ADD %s", table, sql) ||
                    db->last_error == ER_DUP_KEYNAME;

        if (!warn_if_refused(done, "your", sql, err))
            return false;
    }
    return mydb_resume(db, err);
}
