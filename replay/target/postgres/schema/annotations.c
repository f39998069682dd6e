#include "replay/target/postgres/schema/annotations.h"

#include "base/text.h"

static const char *comment_of(const Table *table, const char *column)
{
    int place = table ? table_column(table, column) : -1;

    return place < 0 ? "" : table->columns[place].comment;
}

static bool set_comments(Ddl *ddl, const Table *old, const Table *table, Error *err)
{
    Postgres *pg = ddl->pg;

    if (!text_equal(old ? old->comment : "", table->comment) &&
        !ddl_run(ddl, err, "COMMENT ON TABLE %s IS %s", ddl_table(ddl, table),
                 pg_literal(pg, table->comment)))
        return false;
    for (const Column *c = table->columns; c < table->columns + table->column_count; c++)
        if (!text_equal(comment_of(old, c->name), c->comment) &&
            !ddl_run(ddl, err, "COMMENT ON COLUMN %s.%s IS %s", ddl_table(ddl, table),
                     pg_name(pg, c->name), pg_literal(pg, c->comment)))
            return false;
    return true;
}

static const char *policy_sql(Ddl *ddl, const Table *table, const Policy *policy)
{
    Postgres *pg = ddl->pg;
    Buffer sql = {0};
    bool has_command =
        names_contain(PG_ARGS("SELECT", "INSERT", "UPDATE", "DELETE"), policy->command);

    buffer_printf(&sql, "CREATE POLICY %s ON %s AS %s FOR %s", pg_name(pg, policy->name),
                  ddl_table(ddl, table), policy->permissive ? "PERMISSIVE" : "RESTRICTIVE",
                  has_command ? policy->command : "ALL");
    if (policy->roles.count)
        buffer_printf(&sql, " TO %s", pg_list(pg, policy->roles, '"'));
    if (*policy->using_expr)
        buffer_printf(&sql, " USING (%s)", policy->using_expr);
    if (*policy->check_expr)
        buffer_printf(&sql, " WITH CHECK (%s)", policy->check_expr);
    return pg_keep(pg, &sql);
}

bool pg_table_drop_policies(Ddl *ddl, const Table *table, Error *err)
{
    for (size_t i = 0; i < table->policy_count; i++) {
        ddl_note_dropped(ddl, table->name, "policy", table->policies[i].name);
        if (!ddl_run(ddl, err, "DROP POLICY IF EXISTS %s ON %s",
                     pg_name(ddl->pg, table->policies[i].name), ddl_table(ddl, table)))
            return false;
    }
    return true;
}

static bool add_policy(Ddl *ddl, const Table *table, const Policy *policy, bool *made, Error *err)
{
    if (!ddl_try(ddl, policy_sql(ddl, table, policy), made, err))
        return false;
    if (!*made)
        ddl_warn(ddl, ddl_what(ddl, table, "policy", policy->name), "is left out", err->message);
    return true;
}

/* Without one of its restrictive policies a table would show too much, so it then gets none of
 * the permissive ones, and shows nothing. */
static bool add_policies(Ddl *ddl, const Table *table, Error *err)
{
    const Policy *end = table->policies + table->policy_count;
    bool restricted = true, made;

    for (const Policy *p = table->policies; p < end; p++) {
        if (p->permissive)
            continue;
        if (!add_policy(ddl, table, p, &made, err))
            return false;
        restricted &= made;
    }
    for (const Policy *p = table->policies; p < end; p++) {
        if (!p->permissive)
            continue;
        if (!restricted)
            ddl_warn(ddl, ddl_what(ddl, table, "policy", p->name), "is left out",
                     "a restrictive one is too");
        else if (!add_policy(ddl, table, p, &made, err))
            return false;
    }
    return true;
}

bool pg_table_set_policies(Ddl *ddl, const Table *table, Error *err)
{
    return pg_table_drop_policies(ddl, table, err) && add_policies(ddl, table, err);
}

bool pg_table_annotate(Ddl *ddl, const Table *old, const Table *table, Error *err)
{
    /* Forced on its owner, row security would hide rows from replay; finish then forces it. */
    bool force = table->row_security_forced && ddl->pg->replica;
    bool changes = table->row_security != (old && old->row_security) ||
                   table->row_security_forced != (old && old->row_security_forced);

    if (changes && !ddl_run(ddl, err, "ALTER TABLE %s %s ROW LEVEL SECURITY, %s ROW LEVEL SECURITY",
                            ddl_table(ddl, table), table->row_security ? "ENABLE" : "DISABLE",
                            force ? "FORCE" : "NO FORCE"))
        return false;
    return set_comments(ddl, old, table, err) && (old || add_policies(ddl, table, err));
}

static bool same_policy(const Policy *a, const Policy *b)
{
    for (size_t i = 0; i < a->roles.count; i++)
        if (!names_contain(b->roles, a->roles.items[i]))
            return false;
    return a->roles.count == b->roles.count && a->permissive == b->permissive &&
           text_equal(a->name, b->name) && text_equal(a->command, b->command) &&
           text_equal(a->using_expr, b->using_expr) && text_equal(a->check_expr, b->check_expr);
}

bool pg_table_same_security(const Table *a, const Table *b)
{
    if (a->policy_count != b->policy_count || a->row_security != b->row_security ||
        a->row_security_forced != b->row_security_forced)
        return false;
    for (size_t i = 0; i < a->policy_count; i++)
        if (!same_policy(&a->policies[i], &b->policies[i]))
            return false;
    return true;
}

bool pg_table_same_annotations(const Table *a, const Table *b)
{
    if (!pg_table_same_security(a, b) || !text_equal(a->comment, b->comment))
        return false;
    for (size_t i = 0; i < b->column_count; i++)
        if (!text_equal(comment_of(a, b->columns[i].name), b->columns[i].comment))
            return false;
    return true;
}
