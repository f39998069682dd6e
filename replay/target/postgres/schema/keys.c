#include "replay/target/postgres/schema/keys.h"

#include "base/text.h"
#include "replay/target/expr/translate.h"

enum { AT_NAME, AT_CONSTRAINT, AT_PRIMARY };

static const char list_present[] =
    "SELECT conname, true, contype = 'p' FROM pg_constraint WHERE conrelid = to_regclass($1)"
    " UNION ALL SELECT (SELECT relname FROM pg_class WHERE oid = indexrelid), false, false"
    " FROM pg_index WHERE indrelid = to_regclass($1)";

static bool read_present(Ddl *ddl, const Table *table, Answer *out, Error *err)
{
    return session_query_often(&ddl->pg->session, list_present, PG_ARGS(ddl_table(ddl, table)), out,
                               err);
}

/* The row of that name, or else present->count. */
static size_t find_name(const Answer *present, const char *name)
{
    size_t row = 0;

    while (row < present->count && !text_equal(answer_at(present, row, AT_NAME), name))
        row++;
    return row;
}

/* Other engines name an index within its table, and PostgreSQL within the schema. */
static const char *index_name(Ddl *ddl, const Table *table, const Index *index)
{
    bool is_primary = index == table->primary_key;

    if (table->dialect == DIALECT_POSTGRES && *index->name)
        return ddl_fit_name(ddl, index->name);
    return ddl_fit_name(
        ddl, pg_format(ddl->pg, "%s_%s", table->name, is_primary ? "pkey" : index->name));
}

/* For when something else has that name. */
static const char *spare_name(Ddl *ddl, const Table *table, const Index *index)
{
    return ddl_hashed_name(ddl, pg_format(ddl->pg, "%s/%s", table->name, index->name));
}

static size_t find_index(Ddl *ddl, const Table *table, const Index *index, const Answer *present)
{
    size_t row = 0;

    if (index == table->primary_key) {
        while (row < present->count && !answer_is_true(present, row, AT_PRIMARY))
            row++;
        return row;
    }
    row = find_name(present, spare_name(ddl, table, index));
    if (row == present->count)
        row = find_name(present, index_name(ddl, table, index));
    /* sluice keeps a name that already speaks of its table. */
    if (row == present->count && strstr(index->name, table->name))
        row = find_name(present, index->name);
    return row;
}

static bool put_part(Ddl *ddl, const Table *table, const IndexPart *part, Buffer *sql)
{
    const char *column = pg_name(ddl->pg, part->column);
    bool is_native = table->dialect == DIALECT_POSTGRES;

    if (!*part->column) {
        buffer_printf(sql, "(%s", is_native ? part->expr : "");
        if (!is_native && !translate_index_part(table, part->expr, DIALECT_POSTGRES, sql))
            return false;
        buffer_putc(sql, ')');
    } else if (part->prefix_length > 0) {
        buffer_printf(sql, "substr(%s, 1, %d)", column, part->prefix_length);
    } else {
        buffer_puts(sql, column);
    }
    if (*part->operator_class)
        buffer_printf(sql, " %s", pg_name(ddl->pg, part->operator_class));
    buffer_puts(sql, part->descending ? " DESC" : "");
    if (part->nulls != NULLS_DEFAULT)
        buffer_puts(sql, part->nulls == NULLS_FIRST ? " NULLS FIRST" : " NULLS LAST");
    return true;
}

static bool put_predicate(const Table *table, const Index *index, Buffer *sql)
{
    bool is_native = table->dialect == DIALECT_POSTGRES;

    if (!*index->predicate)
        return true;
    buffer_printf(sql, " WHERE (%s", is_native ? index->predicate : "");
    bool ok = is_native || translate_predicate(table, index->predicate, DIALECT_POSTGRES, sql);
    buffer_putc(sql, ')');
    return ok;
}

static const char *include_sql(Postgres *pg, const Index *index)
{
    return index->include.count ? pg_format(pg, " INCLUDE (%s)", pg_list(pg, index->include, '"'))
                                : "";
}

/* NULL if it has no certain translation. */
static const char *index_sql(Ddl *ddl, const Table *table, const Index *index, const char *name)
{
    Postgres *pg = ddl->pg;
    bool has_method = table->dialect == DIALECT_POSTGRES && *index->method;
    bool ok = !names_contain(PG_ARGS("fulltext", "spatial"), index->method);
    Buffer sql = {0};

    buffer_printf(&sql, "CREATE %sINDEX %s ON %s USING %s (", index->unique ? "UNIQUE " : "",
                  pg_name(pg, name), ddl_table(ddl, table),
                  has_method ? pg_name(pg, index->method) : "btree");
    for (size_t i = 0; ok && i < index->part_count; i++) {
        buffer_puts(&sql, i ? ", " : "");
        ok = put_part(ddl, table, &index->parts[i], &sql);
    }
    buffer_printf(&sql, ")%s%s", include_sql(pg, index),
                  index->nulls_not_distinct ? " NULLS NOT DISTINCT" : "");
    ok = ok && put_predicate(table, index, &sql);
    const char *text = pg_keep(pg, &sql);
    return ok ? text : NULL;
}

static const char *constraint_sql(Ddl *ddl, const Table *table, const Index *index,
                                  const char *name)
{
    Postgres *pg = ddl->pg;
    Buffer sql = {0};

    buffer_printf(&sql, "ALTER TABLE %s ADD CONSTRAINT %s %s%s (", ddl_table(ddl, table),
                  pg_name(pg, name), index == table->primary_key ? "PRIMARY KEY" : "UNIQUE",
                  index->nulls_not_distinct ? " NULLS NOT DISTINCT" : "");
    for (size_t i = 0; i < index->part_count; i++)
        buffer_printf(&sql, "%s%s", i ? ", " : "", pg_name(pg, index->parts[i].column));
    buffer_printf(&sql, "%s)%s%s%s", index->without_overlaps ? " WITHOUT OVERLAPS" : "",
                  include_sql(pg, index), index->deferrable ? " DEFERRABLE" : "",
                  index->initially_deferred ? " INITIALLY DEFERRED" : "");
    return pg_keep(pg, &sql);
}

/* After an attempt that was not done: the rows' fault is a failure, the definition's a warning. */
static bool excuse(Ddl *ddl, const char *what, Error *err)
{
    if (session_failed_with(&ddl->pg->session, SQLSTATE_BROKEN_CONSTRAINT))
        return false;
    ddl_warn(ddl, what, "is left out", err->message);
    return true;
}

static bool untranslated(Ddl *ddl, const char *what)
{
    ddl_warn(ddl, what, "is left out", "it has no certain translation");
    return true;
}

static const char *key_sql(Ddl *ddl, const Table *table, const Index *index, const char *name)
{
    return index == table->primary_key || index->is_constraint
               ? constraint_sql(ddl, table, index, name)
               : index_sql(ddl, table, index, name);
}

static bool add_index(Ddl *ddl, const Table *table, const Index *index, Error *err)
{
    const char *what = ddl_what(ddl, table, "index", index->name);
    const char *sql = key_sql(ddl, table, index, index_name(ddl, table, index));
    bool done;

    if (!sql)
        return untranslated(ddl, what);
    if (!ddl_try(ddl, sql, &done, err))
        return false;
    if (!done && session_failed_with(&ddl->pg->session, SQLSTATE_DUPLICATE_TABLE) &&
        !ddl_try(ddl, key_sql(ddl, table, index, spare_name(ddl, table, index)), &done, err))
        return false;
    return done || (index != table->primary_key && excuse(ddl, what, err));
}

static const char *check_name(Ddl *ddl, const Check *check)
{
    return *check->name ? ddl_fit_name(ddl, check->name)
                        : ddl_hashed_name(ddl, pg_format(ddl->pg, "check %s", check->expr));
}

static bool add_constraint(Ddl *ddl, const Table *table, const Check *check, const char *body,
                           bool may_be_invalid, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *what = ddl_what(ddl, table, "constraint", check->name);
    const char *sql = pg_format(pg, "ALTER TABLE %s ADD CONSTRAINT %s %s", ddl_table(ddl, table),
                                pg_name(pg, check_name(ddl, check)), body);
    bool done;

    if (!ddl_try(ddl, sql, &done, err))
        return false;
    if (done || !may_be_invalid || !session_failed_with(&pg->session, SQLSTATE_BROKEN_CONSTRAINT))
        return done || excuse(ddl, what, err);
    ddl_warn(ddl, what, "is NOT VALID", err->message);
    return ddl_run(ddl, err, "%s NOT VALID", sql);
}

static bool add_check(Ddl *ddl, const Table *table, const Check *check, KeysMode mode, Error *err)
{
    Buffer expr = {0};
    bool is_native = table->dialect == DIALECT_POSTGRES;
    bool translated = !is_native && translate_check(table, check->expr, DIALECT_POSTGRES, &expr);
    const char *text = pg_keep(ddl->pg, &expr);

    if (!is_native && !translated)
        return untranslated(ddl, ddl_what(ddl, table, "constraint", check->name));
    return add_constraint(ddl, table, check,
                          pg_format(ddl->pg, "CHECK (%s)", is_native ? check->expr : text),
                          mode == KEYS_SEEDED, err);
}

static bool lacks(Ddl *ddl, const Answer *present, const Check *check)
{
    return find_name(present, check_name(ddl, check)) == present->count;
}

bool pg_keys_add(Ddl *ddl, const Table *table, KeysMode mode, Error *err)
{
    Answer present = {0};
    bool ok = mode == KEYS_SEEDED || read_present(ddl, table, &present, err);

    for (size_t i = 0; ok && i <= table->index_count; i++) {
        const Index *index = i == 0 ? table->primary_key : &table->indexes[i - 1];

        if (index && find_index(ddl, table, index, &present) == present.count)
            ok = add_index(ddl, table, index, err);
    }
    for (size_t i = 0; ok && i < table->exclusion_count; i++)
        if (lacks(ddl, &present, &table->exclusions[i]))
            ok = add_constraint(ddl, table, &table->exclusions[i], table->exclusions[i].expr, false,
                                err);
    for (size_t i = 0; ok && i < table->check_count; i++)
        if (lacks(ddl, &present, &table->checks[i]))
            ok = add_check(ddl, table, &table->checks[i], mode, err);
    return ok;
}

/* Foreign keys that lean on it go too, and come back with pg_foreign_keys_add. */
static bool drop_constraint(Ddl *ddl, const Table *table, const char *name, Error *err)
{
    return ddl_run(ddl, err, "ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s CASCADE",
                   ddl_table(ddl, table), pg_name(ddl->pg, name));
}

bool pg_index_drop(Ddl *ddl, const Table *table, const Index *index, Error *err)
{
    Answer present;

    if (!read_present(ddl, table, &present, err))
        return false;
    size_t row = find_index(ddl, table, index, &present);
    const char *name = answer_at(&present, row, AT_NAME);
    if (answer_is_true(&present, row, AT_CONSTRAINT))
        return drop_constraint(ddl, table, name, err);
    return row == present.count ||
           ddl_run(ddl, err, "DROP INDEX %s CASCADE", ddl_relation(ddl, table->schema, name));
}

bool pg_check_drop(Ddl *ddl, const Table *table, const Check *check, Error *err)
{
    return drop_constraint(ddl, table, check_name(ddl, check), err);
}
