#include "replay/target/mysql/views.h"

#include <mysqld_error.h>

#include "replay/target/common/views.h"
#include "replay/target/mysql/catalog.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

bool mydb_drop_views(Mydb *db, const Schema *schema, const Schema *kept, Error *err)
{
    Arena arena = {0};
    Names views;
    bool ok = schema->view_count == 0 || mydb_list_tables(db, "VIEW", &arena, &views, err);

    for (size_t i = 0; ok && i < schema->view_count; i++)
        if (mydb_table_is_among(db, views, schema->views[i].name) &&
            !views_contain(kept, &schema->views[i]))
            ok = mydb_run(db, err, "DROP VIEW IF EXISTS %N", schema->views[i].name);
    arena_free(&arena);
    return ok;
}

static bool create_view(void *context, const ViewDraft *view, bool *made, Error *err)
{
    Mydb *db = context;

    *made = mydb_allow_multi_statements(db, false, err) &&
            mydb_run(db, err, "CREATE OR REPLACE SQL SECURITY INVOKER VIEW %N AS %s", view->name,
                     view->sql);
    return *made || err->kind == ERROR_REFUSED || db->last_error == ER_TABLEACCESS_DENIED_ERROR ||
           db->last_error == ER_PROCACCESS_DENIED_ERROR;
}

static bool create_all(Mydb *db, ViewDrafts views, Arena *arena, Error *err)
{
    if (!views_make(views, create_view, db, arena, err))
        return false;
    views_warn(views);
    return true;
}

bool mydb_create_views(Mydb *db, const Schema *schema, const Schema *known, Error *err)
{
    Arena arena = {0};
    bool ok = create_all(db, views_translate(schema, known, DIALECT_MYSQL, &arena), &arena, err);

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
