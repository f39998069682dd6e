#include "replay/target/postgres/schema/left_out.h"

#include "base/text.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/annotations.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/tables.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/postgres/schema/views.h"
#include "replay/target/traits.h"

enum { AT_KIND, AT_SPACE, AT_RELATION, AT_NAME, AT_STATE };

/* A row for each thing in the schemas $1. The state of a relation is its relkind, of an index or a
 * constraint whether it is valid, and of a column whether it holds mere text or bytes. */
static const char list_catalog[] =
    "WITH spaces AS (SELECT oid, nspname FROM pg_namespace WHERE nspname = ANY ($1::text[])),"
    " relations AS (SELECT c.oid AS id, nspname, relname, relkind FROM pg_class c"
    "  JOIN spaces n ON n.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm')),"
    " things (kind, id, name, state) AS (SELECT 'relation', id, ''::name, relkind::text"
    "  FROM relations"
    "  UNION ALL SELECT 'key', indrelid, relname, indisvalid::text FROM pg_index"
    "   JOIN pg_class c ON c.oid = indexrelid"
    "  UNION ALL SELECT 'constraint', conrelid, conname, convalidated::text FROM pg_constraint"
    "  UNION ALL SELECT 'policy', polrelid, polname, '' FROM pg_policy"
    "  UNION ALL SELECT 'default', attrelid, attname, '' FROM pg_attribute"
    "   WHERE atthasdef OR attidentity <> ''"
    "  UNION ALL SELECT 'plain', attrelid, attname, '' FROM pg_attribute"
    "   WHERE atttypid IN ('text'::regtype, 'bytea'::regtype)"
    "  UNION ALL SELECT 'parent', inhrelid, relname, '' FROM pg_inherits"
    "   JOIN pg_class c ON c.oid = inhparent"
    "  UNION ALL SELECT 'assumed', objoid, '', '' FROM pg_description"
    "   WHERE classoid = 'pg_class'::regclass AND strpos(description, $2) > 0)"
    " SELECT kind, nspname, relname, name, state FROM things JOIN relations USING (id)"
    " UNION ALL SELECT 'domain', nspname, typname, conname, '' FROM pg_constraint"
    "  JOIN pg_type t ON t.oid = contypid JOIN spaces n ON n.oid = typnamespace";

static const char not_known[] = "the target did not take it; promote tries again, and says why";

typedef struct {
    Ddl *ddl;
    const Schema *schema;
    Map catalog; /* entry_key to the entry's state */
    bool is_finished;
    /* If set, what is missing is listed, and else it is made. */
    LeftOutList *list;
    Arena *arena;
} Comparison;

static Slice entry_key(Postgres *pg, const char *kind, const char *space, const char *relation,
                       const char *name)
{
    return slice_of(pg_format(pg, "%s\x1f%s\x1f%s\x1f%s", kind, space, relation, name));
}

static bool read_catalog(Comparison *c, Error *err)
{
    Postgres *pg = c->ddl->pg;
    Answer found;

    if (!session_query(&pg->session, list_catalog,
                       PG_ARGS(ddl_spaces(c->ddl, c->schema, (Sequences){0}), VIEW_INVOKER_NOTE),
                       &found, err))
        return false;
    for (size_t row = 0; row < found.count; row++)
        map_put(&c->catalog,
                entry_key(pg, answer_at(&found, row, AT_KIND), answer_at(&found, row, AT_SPACE),
                          answer_at(&found, row, AT_RELATION), answer_at(&found, row, AT_NAME)),
                (void *)answer_at(&found, row, AT_STATE));
    return true;
}

/* The entry's state, or NULL if the catalog lacks it. */
static const char *lookup(const Comparison *c, const char *kind, const char *chain_schema,
                          const char *relation, const char *name)
{
    Postgres *pg = c->ddl->pg;

    return map_get(&c->catalog, entry_key(pg, kind, pg_space(pg, chain_schema), relation, name));
}

static const char *part_of(const Comparison *c, const Table *table, const char *kind,
                           const char *name)
{
    return lookup(c, kind, table->schema, table->name, name);
}

static bool is_partitioned(const Comparison *c, const char *chain_schema, const char *name)
{
    const char *kind = lookup(c, "relation", chain_schema, name, "");

    return kind && *kind == 'p';
}

static void add(Comparison *c, const char *kind, const Table *table, const char *name,
                const char *reason)
{
    if (c->list)
        left_out_add(c->list, kind, table, name, reason, c->arena);
}

/* Lists a thing with the server's own objection to probe, a query that holds the same expressions.
 * The query is only parsed: nothing in it runs. */
static bool add_probed(Comparison *c, const char *kind, const Table *table, const char *name,
                       const char *probe, Error *err)
{
    Session *session = &c->ddl->pg->session;
    const char *reason = not_known;

    if (!c->list)
        return true;
    if (c->schema->dialect != DIALECT_POSTGRES) {
        reason = "it has no certain translation";
    } else {
        if (!session_script(session, "SAVEPOINT probe; SET LOCAL lock_timeout = 100", err))
            return false;
        if (!session_parse(session, probe, err) && err->kind == ERROR_REFUSED)
            reason = pg_format(c->ddl->pg, "%s", err->message);
        if (!session_script(session, "ROLLBACK TO probe; RELEASE probe", err))
            return false;
    }
    add(c, kind, table, name, reason);
    return true;
}

static const char *select_from(const Comparison *c, const Table *table, const char *expressions)
{
    return pg_format(c->ddl->pg, "SELECT %s FROM %s", expressions, ddl_table(c->ddl, table));
}

static const char *index_probe(const Comparison *c, const Table *table, const Index *index)
{
    Buffer list = {0};

    for (size_t i = 0; i < index->part_count; i++)
        if (*index->parts[i].expr)
            buffer_printf(&list, "(%s), ", index->parts[i].expr);
    buffer_printf(&list, "(%s)", *index->predicate ? index->predicate : "true");
    return select_from(c, table, pg_keep(c->ddl->pg, &list));
}

static bool has_index(const Comparison *c, const Table *table, const Index *index)
{
    Names names = pg_index_names(c->ddl, table, index);

    for (size_t i = 0; i < names.count; i++)
        if (part_of(c, table, "key", names.items[i]))
            return true;
    return false;
}

static bool compare_keys(Comparison *c, const Table *table, Error *err)
{
    bool ok = true, lacks_any = false;

    for (const Index *i = table->indexes; ok && i < table->indexes + table->index_count; i++) {
        if (has_index(c, table, i))
            continue;
        const char *obstacle = pg_index_obstacle(table, i);
        lacks_any = true;
        if (obstacle)
            add(c, "index", table, i->name, obstacle);
        else
            ok = add_probed(c, "index", table, i->name, index_probe(c, table, i), err);
    }
    for (const Check *k = table->exclusions; k < table->exclusions + table->exclusion_count; k++) {
        if (part_of(c, table, "constraint", pg_check_name(c->ddl, k)))
            continue;
        lacks_any = true;
        add(c, "exclusion", table, k->name, not_known);
    }
    for (const Check *k = table->checks; ok && k < table->checks + table->check_count; k++) {
        const char *valid = part_of(c, table, "constraint", pg_check_name(c->ddl, k));

        lacks_any |= !valid;
        if (!valid)
            ok = add_probed(c, "check", table, k->name, select_from(c, table, k->expr), err);
        else if (*valid == 'f' && !c->schema->prepared)
            add(c, "check", table, k->name,
                "the source's own rows break it, so it is NOT VALID and holds only for new rows");
    }
    return ok && (c->list || !lacks_any || pg_keys_add(c->ddl, table, KEYS_RETRIED, err));
}

static void compare_foreign_keys(Comparison *c, const Table *table)
{
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const ForeignKey *key = &table->foreign_keys[i];
        const Table *parent = foreign_key_parent(c->schema, table, key);
        const char *valid = part_of(c, table, "constraint", pg_foreign_key_name(c->ddl, key));

        if (!parent)
            continue;
        /* Until finish, a key may be held back, and one that is there is not validated. */
        if (!valid && parent->is_parent && !parent->primary_key && parent->index_count == 0 &&
            !is_partitioned(c, parent->schema, parent->name))
            add(c, "foreign key", table, key->name,
                pg_format(c->ddl->pg, "%s is not partitioned here, so it has no key to point at",
                          parent->name));
        else if (!valid && c->is_finished)
            add(c, "foreign key", table, key->name, not_known);
        else if (valid && *valid == 'f' && c->is_finished && !c->schema->prepared)
            add(c, "foreign key", table, key->name,
                "the source's own rows break it, so it is NOT VALID and holds only for new rows");
    }
}

static bool compare_column(Comparison *c, const Table *table, const Column *column, Error *err)
{
    Ddl *ddl = c->ddl;
    const Type *type = &column->type;
    bool has_default = column->default_kind != DEFAULT_NONE || type->auto_increment;

    if (column->on_update_now)
        add(c, "on update", table, column->name, "PostgreSQL needs a trigger for that");
    if ((type->kind == TYPE_VERBATIM || type->kind == TYPE_GEOMETRY) &&
        part_of(c, table, "plain", column->name))
        add(c, "type", table, column->name,
            pg_format(ddl->pg, "the target lacked the type %s, so the values are kept as they came",
                      type->kind == TYPE_GEOMETRY ? "geometry" : type->name));
    for (size_t i = 0; type->kind == TYPE_DOMAIN && i < type->check_count; i++) {
        const char *domain = pg_type_name(ddl, table, column, type);
        const Check *check = &type->checks[i];
        Slice key = entry_key(ddl->pg, "domain", pg_type_space(ddl, table), domain, check->name);

        if (map_get(&c->catalog, key))
            continue;
        map_put(&c->catalog, key, "seen");
        add(c, "check", NULL, pg_format(ddl->pg, "%s.%s", domain, check->name), not_known);
        if (!c->list && !pg_domain_check_add(ddl, table, column, check, err))
            return false;
    }
    /* A partition draws on its parent's counter. A default of NULL is stored as none. */
    if (!has_default || *column->generated || part_of(c, table, "default", column->name) ||
        (type->auto_increment && table->parent && c->schema->prepared) ||
        (column->default_kind == DEFAULT_EXPRESSION &&
         strncasecmp(column->default_text, "NULL", strlen("NULL")) == 0))
        return true;
    if (!c->list)
        return pg_column_set_default(ddl, table, column, err);
    return add_probed(
        c, "default", table, column->name,
        pg_format(ddl->pg, "SELECT %s",
                  column->default_kind == DEFAULT_EXPRESSION ? column->default_text : ""),
        err);
}

static bool compare_policies(Comparison *c, const Table *table, Error *err)
{
    Postgres *pg = c->ddl->pg;
    bool lacks_any = false;

    for (const Policy *p = table->policies; p < table->policies + table->policy_count; p++) {
        Answer stranger;
        Buffer roles = {0};

        if (part_of(c, table, "policy", p->name))
            continue;
        lacks_any = true;
        pg_array_literal(p->roles, &roles);
        if (!session_query(&pg->session,
                           "SELECT name FROM unnest($1::text[]) name WHERE name <> 'public'"
                           " AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = name)",
                           PG_ARGS(pg_keep(pg, &roles)), &stranger, err))
            return false;
        const char *expressions = pg_format(pg, "(%s), (%s)", *p->using_expr ? p->using_expr : "1",
                                            *p->check_expr ? p->check_expr : "1");
        if (stranger.count > 0)
            add(c, "policy", table, p->name,
                pg_format(pg, "role \"%s\" does not exist", answer_at(&stranger, 0, 0)));
        else if (!add_probed(c, "policy", table, p->name, select_from(c, table, expressions), err))
            return false;
    }
    return c->list || !lacks_any || pg_table_set_policies(c->ddl, table, err);
}

static bool compare_parent(Comparison *c, const Table *table, Error *err)
{
    Postgres *pg = c->ddl->pg;

    /* Only a partitioned table has no key in a chain while its children have. */
    if (table->is_parent && !table->primary_key && !is_partitioned(c, table->schema, table->name))
        add(c, "partitioning", NULL, table->name,
            "a chain holds no bounds, so it reads its partitions by inheritance and routes no new "
            "row to them; to write to it, start from a prepared target");
    if (!table->parent || part_of(c, table, "parent", table->parent))
        return true;
    const char *child = ddl_table(c->ddl, table);
    const char *parent = ddl_relation(c->ddl, table->schema, table->parent);
    if (is_partitioned(c, table->schema, table->parent)) {
        add(c, "partition", NULL, table->name,
            pg_format(pg,
                      "%s does not show its rows; attach it with the source's bounds: "
                      "ALTER TABLE %s ATTACH PARTITION %s FOR VALUES ...",
                      table->parent, parent, child));
        return true;
    }
    const char *sql = pg_format(pg, "ALTER TABLE %s INHERIT %s", child, parent);
    add(c, "partition", NULL, table->name,
        pg_format(pg, "%s does not show its rows; attach it: %s", table->parent, sql));
    return c->list || ddl_optional(c->ddl, pg_format(pg, "partition %s", table->name), sql, err);
}

static bool compare_table(Comparison *c, const Table *table, Error *err)
{
    if (!part_of(c, table, "relation", "")) {
        add(c, "table", NULL, table->name, "it has been dropped from the target");
        return true;
    }
    for (size_t i = 0; i < table->column_count; i++)
        if (!compare_column(c, table, &table->columns[i], err))
            return false;
    compare_foreign_keys(c, table);
    return compare_keys(c, table, err) && compare_policies(c, table, err) &&
           compare_parent(c, table, err);
}

static bool compare(Comparison *c, Error *err)
{
    const Schema *schema = c->schema;
    bool ok = read_catalog(c, err);

    for (size_t i = 0; ok && i < schema->table_count; i++)
        ok = compare_table(c, &schema->tables[i], err);
    for (const View *v = schema->views; ok && v < schema->views + schema->view_count; v++) {
        if (!lookup(c, "relation", v->schema, v->name, ""))
            ok = add_probed(c, "view", NULL, v->name, v->definition, err);
        else if (lookup(c, "assumed", v->schema, v->name, ""))
            add(c, "view option", NULL, v->name,
                "it reads a table with row security, and a chain does not say with whose rights, "
                "so it has security_invoker; if that is right, remove the view's comment");
    }
    map_free(&c->catalog);
    return ok;
}

bool pg_left_out_retry(Ddl *ddl, const Schema *schema, Error *err)
{
    Comparison c = {.ddl = ddl, .schema = schema};

    return compare(&c, err) && pg_views_create(ddl, NULL, schema, NULL, err);
}

/* What finish could not put back, such as a foreign key of the operator's own. */
static bool list_still_held(Comparison *c, Error *err)
{
    Answer held;

    if (!pg_held_list(c->ddl->pg, &held, err))
        return false;
    for (size_t row = 0; row < held.count; row++)
        add(c, "definition", NULL, answer_at(&held, row, 0),
            pg_format(c->ddl->pg, "promote could not put it back: ALTER TABLE %s %s",
                      answer_at(&held, row, 0), answer_at(&held, row, 1)));
    return true;
}

bool pg_list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                      Error *err)
{
    Ddl ddl = {.pg = pg_enter(target)};
    Comparison c = {.ddl = &ddl, .schema = schema, .list = out, .arena = arena};
    bool has_transaction = session_in_transaction(&ddl.pg->session);
    bool ok = (has_transaction || session_begin(&ddl.pg->session, "BEGIN READ ONLY", err)) &&
              ddl_set_path(&ddl, schema, err) && pg_is_promoted(ddl.pg, &c.is_finished, err);

    c.is_finished |= ddl.pg->finished;
    ok = ok && compare(&c, err) && (!c.is_finished || list_still_held(&c, err));
    if (!has_transaction)
        pg_rollback(target);
    ddl_free(&ddl);
    return ok;
}
