#include "replay/target/mysql/views.h"

#include <mysqld_error.h>

#include "base/text.h"
#include "replay/target/common/views.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/ddl.h"
#include "replay/target/mysql/notes.h"
#include "replay/target/mysql/statement.h"

/* One that only changes is replaced in place, so readers never miss it. */
bool mydb_drop_views(Mydb *db, const Schema *schema, const Schema *kept, Error *err)
{
    Arena arena = {0};
    Names views;
    bool ok = schema->view_count == 0 || mydb_list_tables(db, "VIEW", &arena, &views, err);

    for (size_t i = 0; ok && i < schema->view_count; i++) {
        const char *name = schema->views[i].name;

        if (mydb_table_is_among(db, views, name) && !views_find(kept, name))
            ok = mydb_ddl(db, name, err, "DROP VIEW IF EXISTS %N", name);
    }
    arena_free(&arena);
    return ok;
}

/* A view that is there already keeps whose rights it runs with, and its check option, which the
 * chain does not hold. A new one runs with its reader's, so it shows nobody more than its tables.
 */
static bool create_view(void *context, const ViewDraft *view, bool *made, Error *err)
{
    enum { SECURITY, CHECK_OPTION, USER, HOST, WIDTH };
    Mydb *db = context;
    Arena arena = {0};
    Names old;

    *made = false;
    if (!mydb_query(
            db, &arena, &old, err,
            "SELECT security_type, if(check_option = 'NONE', '', concat(' WITH ', check_option, ' "
            "CHECK OPTION')),"
            " left(definer, char_length(definer) - locate('@', reverse(definer))),"
            " substring_index(definer, '@', -1) FROM information_schema.views" MYDB_THIS_TABLE,
            view->name)) {
        arena_free(&arena);
        return false;
    }
    if (old.count == WIDTH && text_equal(old.items[SECURITY], "DEFINER"))
        *made = mydb_ddl(db, view->name, err,
                         "CREATE OR REPLACE DEFINER = %S@%S SQL SECURITY DEFINER VIEW %N AS %s%s",
                         old.items[USER], old.items[HOST], view->name, view->sql,
                         old.items[CHECK_OPTION]);
    if (!*made)
        *made =
            mydb_ddl(db, view->name, err, "CREATE OR REPLACE SQL SECURITY INVOKER VIEW %N AS %s%s",
                     view->name, view->sql, old.count == WIDTH ? old.items[CHECK_OPTION] : "");
    arena_free(&arena);
    if (*made)
        return true;
    if (err->kind != ERROR_REFUSED && db->last_error != ER_TABLEACCESS_DENIED_ERROR &&
        db->last_error != ER_PROCACCESS_DENIED_ERROR)
        return false;
    error_set(err, ERROR_REFUSED, NULL, "%s", db->last_message);
    return true;
}

static bool create_all(Mydb *db, ViewDrafts views, Arena *arena, Error *err)
{
    if (!views_make(views, create_view, db, arena, err))
        return false;
    views_warn(views);
    for (const ViewDraft *view = views.items; view < views.items + views.count; view++)
        if (view->sql && !view->made && !mydb_note(db, "view", view->name, view->obstacle, err))
            return false;
    return true;
}

bool mydb_create_views(Mydb *db, const Schema *schema, const Schema *known, Error *err)
{
    Arena arena = {0};
    ViewDrafts views = views_translate(schema, known, DIALECT_MYSQL, &arena);
    Names stored = {0};
    bool ok = views.count == 0 || mydb_list_tables(db, "VIEW", &arena, &stored, err);

    /* One that the source has not changed may be the operator's, so it stays as it is. */
    for (size_t i = 0; i < views.count; i++)
        if (views_contain(known, &schema->views[i]) &&
            mydb_table_is_among(db, stored, views.items[i].name))
            views.items[i] = (ViewDraft){.name = views.items[i].name, .made = true};
    ok = ok && create_all(db, views, &arena, err);
    /* A view that could not follow its source's change would show what the source no longer does.
     */
    for (size_t i = 0; ok && i < views.count; i++)
        if (!views.items[i].made && mydb_table_is_among(db, stored, views.items[i].name))
            ok = mydb_ddl(db, views.items[i].name, err, "DROP VIEW IF EXISTS %N",
                          views.items[i].name);
    arena_free(&arena);
    return ok;
}

bool mydb_stage_views(Mydb *db, const Schema *schema, Error *err)
{
    Arena arena = {0};
    ViewDrafts views = views_translate(schema, NULL, DIALECT_MYSQL, &arena);
    bool ok = mydb_run(db, err,
                       "CREATE TABLE " MYDB_STAGED_VIEWS " (id INT PRIMARY KEY AUTO_INCREMENT,"
                       " name TEXT NOT NULL, query LONGTEXT NOT NULL)" MYDB_OWN_TABLE_OPTIONS);

    views_warn(views);
    for (size_t i = 0; ok && i < views.count; i++)
        if (views.items[i].sql)
            ok =
                mydb_run(db, err, "INSERT INTO " MYDB_STAGED_VIEWS " (name, query) VALUES (%S, %S)",
                         views.items[i].name, views.items[i].sql);
    arena_free(&arena);
    return ok;
}

bool mydb_create_due_views(Mydb *db, Error *err)
{
    Arena arena = {0};
    Names rows;
    bool ok = mydb_query(db, &arena, &rows, err,
                         "SELECT name, query FROM " MYDB_DUE_VIEWS " ORDER BY id") ||
              db->last_error == ER_NO_SUCH_TABLE;
    ViewDrafts views = {arena_alloc(&arena, rows.count / 2, sizeof(ViewDraft)), rows.count / 2};

    for (size_t i = 0; i < views.count; i++)
        views.items[i] = (ViewDraft){.name = rows.items[2 * i], .sql = rows.items[2 * i + 1]};
    ok = ok && create_all(db, views, &arena, err);
    arena_free(&arena);
    return ok;
}
