#include "replay/target/postgres/schema/parents.h"

#include "base/text.h"
#include "replay/target/postgres/rows/values.h"

enum { AT_PARTITIONED, AT_LINKED };

static bool read_link(Ddl *ddl, const Table *child, Answer *out, Error *err)
{
    return session_query_often(
        &ddl->pg->session,
        "SELECT relkind = 'p', EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid"
        " AND inhrelid = to_regclass($2)) FROM pg_class c WHERE oid = to_regclass($1)",
        PG_ARGS(ddl_relation(ddl, child->schema, child->parent), ddl_table(ddl, child)), out, err);
}

bool pg_same_parent(const Table *a, const Table *b)
{
    return a->parent && b->parent ? text_equal(a->parent, b->parent) : a->parent == b->parent;
}

bool pg_parents_link(Ddl *ddl, const Schema *from, const Schema *to, Error *err)
{
    for (const Table *t = to->tables; t < to->tables + to->table_count; t++) {
        const Table *old = t->parent && from ? schema_table(from, t->schema, t->name) : NULL;
        Answer link;

        if (!t->parent || (old && pg_same_parent(old, t)))
            continue;
        if (!read_link(ddl, t, &link, err))
            return false;
        if (answer_is_true(&link, 0, AT_LINKED))
            continue;
        const char *what = pg_format(ddl->pg, "partition %s of %s", t->name, t->parent);
        if (answer_is_true(&link, 0, AT_PARTITIONED))
            ddl_warn(ddl, what, "is not attached",
                     "its rows are kept, but a chain holds no bounds, so attach it by hand");
        else if (!ddl_optional(ddl, what,
                               pg_format(ddl->pg, "ALTER TABLE %s INHERIT %s", ddl_table(ddl, t),
                                         ddl_relation(ddl, t->schema, t->parent)),
                               err))
            return false;
    }
    return true;
}

bool pg_parents_unlink(Ddl *ddl, const Schema *from, const Schema *to, Error *err)
{
    for (const Table *t = from->tables; t < from->tables + from->table_count; t++) {
        const Table *kept = t->parent ? schema_table(to, t->schema, t->name) : NULL;
        Answer link;

        if (!kept || pg_same_parent(t, kept))
            continue;
        if (!read_link(ddl, t, &link, err))
            return false;
        if (!answer_is_true(&link, 0, AT_LINKED))
            continue;
        const char *child = ddl_table(ddl, t), *parent = ddl_relation(ddl, t->schema, t->parent);
        if (!(answer_is_true(&link, 0, AT_PARTITIONED)
                  ? ddl_run(ddl, err, "ALTER TABLE %s DETACH PARTITION %s", parent, child)
                  : ddl_run(ddl, err, "ALTER TABLE %s NO INHERIT %s", child, parent)))
            return WRAP(err, "detaching %s from %s", t->name, t->parent);
    }
    return true;
}

bool pg_read_parents(Target *target, const Schema *schema, Arena *arena, Names *partitioned,
                     Names *links, Error *err)
{
    Postgres *pg = pg_enter(target);
    const char **quoted = arena_alloc(&pg->session.scratch, schema->table_count, sizeof *quoted);
    Answer parents, pairs;
    Buffer list = {0};

    for (size_t i = 0; i < schema->table_count; i++)
        quoted[i] = pg_table_name(pg, &schema->tables[i]);
    pg_array_literal((Names){quoted, schema->table_count}, &list);
    const char *tables = pg_keep(pg, &list);
    /* A table whose partitions are all unknown to the chain is partitioned only here. */
    if (!session_query(
            &pg->session,
            "WITH named (id) AS (SELECT to_regclass(name)::oid FROM unnest($1::text[]) name)"
            " SELECT relname FROM named JOIN pg_class c ON c.oid = id WHERE relkind = 'p'"
            " AND coalesce((SELECT bool_or(inhrelid IN (TABLE named) IS TRUE)"
            " FROM pg_inherits WHERE inhparent = c.oid), true)",
            PG_ARGS(tables), &parents, err) ||
        !session_query(
            &pg->session,
            "WITH named (id) AS (SELECT to_regclass(name)::oid FROM unnest($1::text[]) name)"
            " SELECT c.relname, p.relname FROM pg_inherits"
            " JOIN pg_class c ON c.oid = inhrelid JOIN pg_class p ON p.oid = inhparent"
            " WHERE inhrelid IN (TABLE named) AND inhparent IN (TABLE named)",
            PG_ARGS(tables), &pairs, err))
        return false;
    *partitioned = answer_copy_cells(&parents, arena);
    *links = answer_copy_cells(&pairs, arena);
    return true;
}
