/* Renames a table, a column or a label. PostgreSQL carries indexes, views, grants and policies
 * along by itself. What is left is the names that we derive from the old one, and what
 * tailrace_held remembers as text. */
#include "base/text.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"

/* An enum from MySQL has no name, so its type is named after its table and column. */
static bool rename_own_types(Ddl *ddl, const Table *old, const Table *now, Error *err)
{
    Postgres *pg = ddl->pg;
    bool done;

    for (size_t i = 0; i < old->column_count; i++) {
        const Type *type = &old->columns[i].type;
        const char *from = pg_type_name(ddl, old, &old->columns[i], type);
        const char *to = pg_type_name(ddl, now, &now->columns[i], type);

        if (!pg_type_has_own_name(type) || text_equal(from, to))
            continue;
        /* A dropped table or column leaves its type behind. */
        const char *space = pg_type_space(ddl, old);
        if (!ddl_try(ddl, pg_format(pg, "DROP TYPE IF EXISTS %s", pg_qualified(pg, space, to)),
                     &done, err) ||
            !ddl_run(ddl, err, "ALTER TYPE %s RENAME TO %s", pg_qualified(pg, space, from),
                     pg_name(pg, to)))
            return false;
    }
    return true;
}

/* The chain's views from another engine go by name, and so belong to the table that takes the name.
 * The next migration makes those that are missing. */
static bool drop_views_by_name(Ddl *ddl, const Schema *schema, const char *table, Error *err)
{
    for (const View *view = schema->views; view < schema->views + schema->view_count; view++)
        if (strstr(view->definition, table) &&
            !ddl_run(ddl, err, "DROP VIEW IF EXISTS %s CASCADE",
                     ddl_relation(ddl, view->schema, view->name)))
            return false;
    return true;
}

/* PostgreSQL prints a parent as "REFERENCES t(id)", with its schema if the search path lacks that.
 */
static const char list_held[] =
    "SELECT ctid, to_regclass(relation) = to_regclass($1), coalesce(part[1], clause), part[3],"
    " CASE WHEN part IS NOT NULL THEN to_regclass(part[2]) = to_regclass($1) END, part[2] FROM %s,"
    " regexp_match(clause, '^(.*) REFERENCES ((?:\"[^\"]*\"|[^\"(])+)(\\(.*)$') part";

static bool rename_in_held(Ddl *ddl, const Table *old, const Table *now, const Rename *rename,
                           Error *err)
{
    enum { ROW, IS_OWN, HEAD, TAIL, IS_PARENT, PARENT };
    Postgres *pg = ddl->pg;
    const char *held = pg_qualified(pg, pg->home, "tailrace_held"), *table = ddl_table(ddl, now);
    Answer rows = {0};
    bool exists;

    if (!pg_relation_exists(pg, held, &exists, err) ||
        (exists && !session_query(&pg->session, pg_format(pg, list_held, held),
                                  PG_ARGS(ddl_table(ddl, old)), &rows, err)))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        bool is_own = answer_is_true(&rows, i, IS_OWN),
             is_parent = answer_is_true(&rows, i, IS_PARENT);
        const char *head = answer_at(&rows, i, HEAD), *tail = answer_at(&rows, i, TAIL);

        if (!is_own && !is_parent)
            continue;
        if (rename->kind == RENAME_COLUMN && is_own)
            head = rename_in_expression(head, rename, DIALECT_POSTGRES, &ddl->memory);
        if (rename->kind == RENAME_COLUMN && is_parent)
            tail = rename_in_expression(tail, rename, DIALECT_POSTGRES, &ddl->memory);
        const char *clause = *tail
                                 ? pg_format(pg, "%s REFERENCES %s%s", head,
                                             is_parent ? table : answer_at(&rows, i, PARENT), tail)
                                 : head;
        if (!session_query(&pg->session,
                           pg_format(pg,
                                     "UPDATE %s SET relation = coalesce($1, relation), clause = $2"
                                     " WHERE ctid = $3::tid",
                                     held),
                           PG_ARGS(is_own ? table : NULL, clause, answer_at(&rows, i, ROW)), NULL,
                           err))
            return false;
    }
    return true;
}

/* An inherited column takes its new name with its parent's, whether that comes before or after. */
static bool rename_column(Ddl *ddl, const Table *table, const Rename *rename, Error *err)
{
    ColumnOrigin origin;

    return pg_column_find(ddl, table, &(Column){.name = rename->from}, &origin, err) &&
           (origin != COLUMN_OWN ||
            ddl_run(ddl, err, "ALTER TABLE %s RENAME COLUMN %s TO %s", ddl_table(ddl, table),
                    pg_name(ddl->pg, rename->from), pg_name(ddl->pg, rename->to)));
}

/* A label that is too long for an enum makes its column text. */
static bool rename_label(Ddl *ddl, const Table *table, const Rename *rename, Error *err)
{
    Postgres *pg = ddl->pg;
    const Column *column = &table->columns[table_column(table, rename->column)];
    const char *from = pg_literal(pg, rename->from), *to = pg_literal(pg, rename->to);
    const char *name = pg_name(pg, column->name);
    const Type *type = &column->type;

    while (type->element)
        type = type->element;
    if (!pg_type_has_own_name(type))
        return ddl_run(ddl, err, "UPDATE %s SET %s = %s WHERE %s = %s", ddl_table(ddl, table), name,
                       to, name, from);
    return ddl_run(
        ddl, err, "ALTER TYPE %s RENAME VALUE %s TO %s",
        pg_qualified(pg, pg_type_space(ddl, table), pg_type_name(ddl, table, column, type)), from,
        to);
}

static bool run(Ddl *ddl, const Schema *schema, const Rename *rename, bool name_lives_on,
                Error *err)
{
    Postgres *pg = ddl->pg;
    const Table *old = schema_table(schema, rename->schema, rename->table);
    const Schema *renamed = renames_apply(schema, (Renames){rename, 1}, &ddl->memory);
    const Table *now = &renamed->tables[old - schema->tables];
    const char *table = ddl_table(ddl, old);

    if (rename->kind == RENAME_LABEL)
        return rename_label(ddl, old, rename, err);
    if (!ddl_check_names(now, err) ||
        !pg_take_locks(pg, (TableLocks){.altered = {&table, 1}}, err) ||
        !rename_in_held(ddl, old, now, rename, err))
        return false;
    if (rename->kind == RENAME_COLUMN)
        return rename_column(ddl, old, rename, err) && rename_own_types(ddl, old, now, err);
    return (!name_lives_on || old->dialect == DIALECT_POSTGRES ||
            drop_views_by_name(ddl, schema, old->name, err)) &&
           pg_keys_rename(ddl, old, now, err) &&
           ddl_run(ddl, err, "ALTER TABLE %s RENAME TO %s", table, pg_name(pg, rename->to)) &&
           rename_own_types(ddl, old, now, err);
}

bool pg_rename(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
               Error *err)
{
    Postgres *pg = pg_enter(target);
    Ddl ddl = {.pg = pg};
    bool ok = pg_ready_for_ddl(pg, err) && ddl_begin(&ddl, schema, err) &&
              run(&ddl, schema, rename, name_lives_on, err);

    pg_relations_forget(pg);
    ddl_free(&ddl);
    return ok && session_script(&pg->session, "SET CONSTRAINTS ALL DEFERRED", err);
}
