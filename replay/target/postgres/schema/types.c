#include "replay/target/postgres/schema/types.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/target/diff.h"

/* An enum or domain, with a column that uses it. */
typedef struct {
    const Table *table;
    const Column *column;
    const Type *type;
    const char *name, *quoted;
} Named;

typedef struct {
    Named **items; /* a domain comes after its base */
    size_t count;
    Map by_name;
} NamedList;

static void list_type(Ddl *ddl, const Table *table, const Column *column, const Type *type,
                      NamedList *list)
{
    if (type->element)
        list_type(ddl, table, column, type->element, list);
    if (!pg_type_has_own_name(type))
        return;
    Named named = {.table = table,
                   .column = column,
                   .type = type,
                   .name = pg_type_name(ddl, table, column, type)};
    named.quoted = pg_qualified(ddl->pg, pg_type_space(ddl, table), named.name);
    Named *listed = map_get(&list->by_name, slice_of(named.quoted));
    if (!listed) {
        listed = arena_copy(&ddl->pg->session.scratch, &named, 1, sizeof named);
        map_put(&list->by_name, slice_of(named.quoted), listed);
        ARRAY_PUSH(list->items, list->count, listed);
    } else if (type->labels.count > listed->type->labels.count) {
        /* A table on its way out still has the labels that it was last seen with. */
        *listed = named;
    }
}

static NamedList list_types(Ddl *ddl, const Schema *schema)
{
    NamedList list = {0};

    for (size_t t = 0; schema && t < schema->table_count; t++) {
        const Table *table = &schema->tables[t];

        for (size_t c = 0; c < table->column_count; c++)
            list_type(ddl, table, &table->columns[c], &table->columns[c].type, &list);
    }
    return list;
}

static void free_list(NamedList *list)
{
    free(list->items);
    map_free(&list->by_name);
}

static bool retire(Ddl *ddl, const Named *named, const char *oid, Error *err)
{
    Retired retired = {
        .space = arena_strdup(&ddl->memory, pg_type_space(ddl, named->table)),
        .name = arena_strdup(&ddl->memory, named->name),
        .alias = arena_printf(&ddl->memory, "tailrace_type_%s_retired", oid),
    };

    ARRAY_PUSH(ddl->retired, ddl->retired_count, retired);
    return ddl_run(ddl, err, "ALTER TYPE %s RENAME TO %s", named->quoted, retired.alias);
}

static bool uses_retired(const Ddl *ddl, const Table *table, const Column *column, const Type *type)
{
    for (; type; type = type->element)
        for (size_t i = 0; pg_type_has_own_name(type) && i < ddl->retired_count; i++)
            if (text_equal(ddl->retired[i].name, pg_type_name(ddl, table, column, type)))
                return true;
    return false;
}

bool pg_type_is_retired(const Ddl *ddl, const Table *table, const Column *column)
{
    return uses_retired(ddl, table, column, &column->type);
}

/* Lists what turns present into wanted; false if adding cannot. */
static bool plan_labels(Postgres *pg, const Named *named, const Answer *present, const char **sql)
{
    Names wanted = named->type->labels;
    Buffer script = {0};
    size_t next = 0;

    for (size_t i = 0; i < wanted.count; i++) {
        bool is_last = next == present->count;

        if (!is_last && text_equal(wanted.items[i], answer_at(present, next, 0)))
            next++;
        else
            buffer_printf(&script, "ALTER TYPE %s ADD VALUE %s%s%s;", named->quoted,
                          pg_literal(pg, wanted.items[i]), is_last ? "" : " BEFORE ",
                          is_last ? "" : pg_literal(pg, answer_at(present, next, 0)));
    }
    *sql = pg_keep(pg, &script);
    return next == present->count;
}

/* Not done if the type is one that only our own transaction can see, or has locked. */
static bool add_labels_aside(Postgres *pg, const Named *named, const char *oid, const char *sql,
                             bool *done, Error *err)
{
    Session aside = {.url = &pg->url, .timeout_ms = pg->target.timeout_ms, .was_open = true};
    Answer same;

    *done = session_open(&aside, err) &&
            session_begin(&aside, "BEGIN; SET LOCAL lock_timeout = '2s'", err) &&
            session_query(&aside, "SELECT WHERE to_regtype($1)::oid = $2::oid",
                          PG_ARGS(named->quoted, oid), &same, err) &&
            same.count > 0 && session_script(&aside, pg_format(pg, "%s COMMIT", sql), err);
    session_close(&aside);
    arena_free(&aside.scratch);
    return stop_check(err);
}

/* The operator's copy of the source's schema may be newer than the link that replay has reached. */
static bool has_every_label(const Answer *present, Names wanted)
{
    size_t next = 0;

    for (size_t row = 0; row < present->count && next < wanted.count; row++)
        next += text_equal(answer_at(present, row, 0), wanted.items[next]);
    return next == wanted.count;
}

static bool define_enum(Ddl *ddl, const Named *named, const char *oid, bool is_prepared, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *additions;
    Answer labels;
    bool done = false;

    if (*oid) {
        if (!session_query(&pg->session,
                           "SELECT enumlabel FROM pg_enum WHERE enumtypid = $1::oid"
                           " ORDER BY enumsortorder",
                           PG_ARGS(oid), &labels, err))
            return false;
        if (is_prepared && has_every_label(&labels, named->type->labels))
            return true;
        if (plan_labels(pg, named, &labels, &additions)) {
            done = !*additions;
            if (!done && !ddl->visit && !add_labels_aside(pg, named, oid, additions, &done, err))
                return false;
        }
        if (done)
            return true;
        if (!retire(ddl, named, oid, err))
            return false;
    }
    return ddl_run(ddl, err, "CREATE TYPE %s AS ENUM (%s)", named->quoted,
                   pg_list(pg, named->type->labels, '\''));
}

static bool has_check(const Type *domain, const Check *check)
{
    for (size_t i = 0; domain && i < domain->check_count; i++)
        if (diff_same_check(&domain->checks[i], check))
            return true;
    return false;
}

/* The rows passed these at the source, so those already here are not looked at. */
static bool change_checks(Ddl *ddl, const Named *named, const Type *old, Error *err)
{
    Postgres *pg = ddl->pg;
    const Type *domain = named->type;
    bool dropped;

    /* Outside a savepoint of its own, this statement makes the server fail the next savepoint. */
    for (size_t i = 0; old && i < old->check_count; i++)
        if (!has_check(domain, &old->checks[i]) &&
            (!ddl_try(ddl,
                      pg_format(pg, "ALTER DOMAIN %s DROP CONSTRAINT IF EXISTS %s", named->quoted,
                                pg_name(pg, old->checks[i].name)),
                      &dropped, err) ||
             !dropped))
            return false;
    for (size_t i = 0; i < domain->check_count; i++) {
        const Check *check = &domain->checks[i];

        if (!has_check(old, check) &&
            !ddl_optional(ddl, pg_format(pg, "domain %s: check %s", named->name, check->name),
                          pg_format(pg, "ALTER DOMAIN %s ADD CONSTRAINT %s CHECK (%s)%s",
                                    named->quoted, pg_name(pg, check->name), check->expr,
                                    old ? " NOT VALID" : ""),
                          err))
            return false;
    }
    return true;
}

bool pg_domain_check_add(Ddl *ddl, const Table *table, const Column *column, const Check *check,
                         Error *err)
{
    Postgres *pg = ddl->pg;
    const char *name = pg_type_name(ddl, table, column, &column->type);

    return ddl_optional(ddl, pg_format(pg, "domain %s: check %s", name, check->name),
                        pg_format(pg, "ALTER DOMAIN %s ADD CONSTRAINT %s CHECK (%s) NOT VALID",
                                  pg_qualified(pg, pg_type_space(ddl, table), name),
                                  pg_name(pg, check->name), check->expr),
                        err);
}

static bool define_domain(Ddl *ddl, const Named *named, const Type *old, const char *oid,
                          Error *err)
{
    const Type *base = named->type->element;
    const char *base_sql;

    if (*oid && !uses_retired(ddl, named->table, named->column, base)) {
        /* One that someone else made is taken as it is. */
        if (!old)
            return true;
        if (old->kind == TYPE_DOMAIN &&
            (base->kind == TYPE_ENUM ? text_equal(base->name, old->element->name)
                                     : diff_same_type(base, old->element)))
            return change_checks(ddl, named, old, err);
    }
    return (!*oid || retire(ddl, named, oid, err)) &&
           pg_type_spell(ddl, named->table, named->column, base, &base_sql, err) &&
           ddl_run(ddl, err, "CREATE DOMAIN %s AS %s", named->quoted, base_sql) &&
           change_checks(ddl, named, NULL, err);
}

static bool define(Ddl *ddl, const Named *named, const Type *old, bool is_prepared, Error *err)
{
    Answer found;

    if (!session_query_often(&ddl->pg->session,
                             "SELECT oid FROM pg_type WHERE oid = to_regtype($1)"
                             " AND typtype IN ('e', 'd')",
                             PG_ARGS(named->quoted), &found, err))
        return false;
    const char *oid = answer_at(&found, 0, 0);
    if (*oid && old && diff_same_type(old, named->type))
        return true;
    return (named->type->kind == TYPE_ENUM ? define_enum(ddl, named, oid, is_prepared, err)
                                           : define_domain(ddl, named, old, oid, err)) ||
           WRAP(err, "type %s", named->name);
}

bool pg_types_define(Ddl *ddl, const Schema *known, const Schema *to, Error *err)
{
    NamedList before = list_types(ddl, known), after = list_types(ddl, to);
    bool ok = true;

    for (size_t i = 0; ok && i < after.count; i++) {
        const Named *old = map_get(&before.by_name, slice_of(after.items[i]->quoted));

        ok = define(ddl, after.items[i], old ? old->type : NULL, to->prepared, err);
    }
    free_list(&before);
    free_list(&after);
    return ok;
}

const char *pg_types_renew(const Ddl *ddl, const char *sql)
{
    for (size_t i = 0; i < ddl->retired_count; i++) {
        const Retired *retired = &ddl->retired[i];
        Buffer renewed = {0};

        for (const char *at; (at = strstr(sql, retired->alias));
             sql = at + strlen(retired->alias)) {
            buffer_append(&renewed, sql, (size_t)(at - sql));
            buffer_puts(&renewed, pg_name(ddl->pg, retired->name));
        }
        buffer_puts(&renewed, sql);
        sql = pg_keep(ddl->pg, &renewed);
    }
    return sql;
}

static const char list_conversions[] =
    "SELECT format('ALTER TABLE %s ', attrelid::regclass) || string_agg("
    " format('ALTER %1$I DROP DEFAULT, ALTER %1$I TYPE %2$s"
    "  USING %1$I::text::%2$s', attname, format_type(atttypid, NULL))"
    "  || coalesce(format(', ALTER %I SET DEFAULT ', attname) || pg_get_expr(adbin, adrelid), '')"
    ", ', ')"
    " FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t"
    " ON atttypid IN (t.oid, t.typarray) LEFT JOIN pg_attrdef ON adrelid = attrelid"
    " AND adnum = attnum WHERE t.oid = to_regtype($1) AND relkind IN ('r', 'p') AND attinhcount = 0"
    " AND attgenerated = '' GROUP BY attrelid";

bool pg_types_settle(Ddl *ddl, Error *err)
{
    Postgres *pg = ddl->pg;

    /* Backwards, so that a domain goes before its base. */
    for (size_t i = ddl->retired_count; i-- > 0;) {
        const Retired *retired = &ddl->retired[i];
        const char *alias = pg_qualified(pg, retired->space, retired->alias);
        Answer conversions;
        bool dropped;

        if (!session_query(&pg->session, list_conversions, PG_ARGS(alias), &conversions, err))
            return false;
        for (size_t row = 0; row < conversions.count; row++)
            if (!ddl_run(ddl, err, "%s", pg_types_renew(ddl, answer_at(&conversions, row, 0))))
                return WRAP(err, "changing the type %s", retired->name);
        if (!ddl_try(ddl, pg_format(pg, "DROP TYPE %s", alias), &dropped, err))
            return false;
        if (!dropped)
            ddl_warn(ddl, pg_format(pg, "the old type %s", retired->name),
                     pg_format(pg, "stays as %s", retired->alias), err->message);
    }
    return true;
}
