#include "replay/target/postgres/schema/tables.h"

#include "base/text.h"
#include "replay/target/common/refusals.h"
#include "replay/target/expr/translate.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/schema/annotations.h"
#include "replay/target/postgres/schema/types.h"
#include "replay/target/traits.h"

static bool put_generated(const Table *table, const Column *column, Buffer *sql, Error *err)
{
    if (!*column->generated)
        return true;
    buffer_puts(sql, " GENERATED ALWAYS AS (");
    if (table->dialect == DIALECT_POSTGRES)
        buffer_puts(sql, column->generated);
    else if (!translate_generated(table, column, DIALECT_POSTGRES, sql))
        return refuse_generated(table, column, err);
    buffer_puts(sql, ") STORED");
    return true;
}

static bool put_column(Ddl *ddl, const Table *table, const Column *column, Buffer *sql, Error *err)
{
    const char *type, *collation;

    if (!pg_type_sql(ddl, table, column, &type, err) ||
        !pg_collation_sql(ddl, table, column, &collation, err))
        return false;
    buffer_printf(sql, "%s %s%s%s", pg_name(ddl->pg, column->name), type, collation,
                  column->nullable ? "" : " NOT NULL");
    return put_generated(table, column, sql, err);
}

static bool blame_function(Ddl *ddl, Error *err)
{
    if (session_failed_with(&ddl->pg->session, SQLSTATE_UNDEFINED_FUNCTION))
        error_hint(err,
                   "a chain holds no functions: create this one in the target, or " HINT_EXCLUDE);
    return false;
}

bool pg_table_create(Ddl *ddl, const Table *table, Error *err)
{
    Buffer columns = {0};
    bool ok = ddl_check_names(table, err), made = false;

    for (size_t i = 0; ok && i < table->column_count; i++) {
        buffer_puts(&columns, i ? ", " : "");
        ok = put_column(ddl, table, &table->columns[i], &columns, err);
    }
    const char *sql = pg_format(ddl->pg, "CREATE TABLE %s (%s)", ddl_table(ddl, table),
                                pg_keep(ddl->pg, &columns));
    if (!ok || !ddl_try(ddl, sql, &made, err))
        return false;
    return made || blame_function(ddl, err) || WRAP(err, "creating table %s", table->name);
}

static const char *cell_literal(Postgres *pg, Cell cell, const Type *type)
{
    Buffer text = {0};

    if (cell.state == CELL_NULL)
        return "NULL";
    if (cell_is_binary(type)) {
        buffer_puts(&text, "\\x");
        text_hex_encode(cell_slice(cell), &text);
    } else if (type->kind == TYPE_SET) {
        pg_set_literal(cell_slice(cell), &text);
    } else if (!memchr(cell.data, '\0', cell.size)) {
        buffer_append(&text, cell.data, cell.size);
    } else {
        return NULL;
    }
    return pg_literal(pg, pg_keep(pg, &text));
}

/* NULL if it has no certain translation. */
static const char *default_sql(Postgres *pg, const Table *table, const Column *column)
{
    Buffer translated = {0};
    Error ignored;
    Cell cell;

    if (table->dialect == DIALECT_POSTGRES && column->default_kind == DEFAULT_EXPRESSION)
        return pg_format(pg, "(%s)", column->default_text);
    if (cell_from_default(column, table->dialect, &pg->session.scratch, &cell, &ignored) &&
        cell.state != CELL_ABSENT)
        return cell_literal(pg, cell, type_base(&column->type));
    if (table->dialect == DIALECT_POSTGRES)
        return pg_literal(pg, column->default_text);
    if (translate_default(table, column, DIALECT_POSTGRES, &translated))
        return pg_format(pg, "(%s)", pg_keep(pg, &translated));
    buffer_free(&translated);
    return NULL;
}

static bool has_default(const Column *column)
{
    return column->default_kind != DEFAULT_NONE && !*column->generated;
}

static bool fits_identity(const Column *column)
{
    return !column->nullable && !type_is_uint64(&column->type);
}

static const char own_sequence[] =
    "SELECT objid::regclass FROM pg_depend JOIN pg_sequence ON seqrelid = objid"
    " JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid"
    " WHERE classid = 'pg_class'::regclass AND refclassid = classid AND deptype = 'a'"
    " AND refobjid = to_regclass($1) AND attname = $2";

/* Only the three integer types can be an identity, so the rest get a sequence of their own. */
static bool add_counter(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *what = ddl_what(ddl, table, "the counter of", column->name);
    const char *owner = ddl_table(ddl, table), *name = pg_name(pg, column->name);
    Answer own;

    /* A serial of the operator's keeps its sequence, and so the grants on that. */
    if (!session_query_often(&pg->session, own_sequence, PG_ARGS(owner, column->name), &own, err))
        return false;
    if (own.count)
        return ddl_run(ddl, err, "ALTER TABLE %s ALTER %s SET DEFAULT nextval(%s)", owner, name,
                       pg_literal(pg, answer_at(&own, 0, 0)));
    if (fits_identity(column))
        return ddl_optional(
            ddl, what,
            pg_format(pg, "ALTER TABLE %s ALTER %s ADD GENERATED BY DEFAULT AS IDENTITY", owner,
                      name),
            err);
    const char *sequence =
        ddl_relation(ddl, table->schema,
                     ddl_fit_name(ddl, pg_format(pg, "%s_%s_counter", table->name, column->name)));
    return ddl_run(ddl, err, "CREATE SEQUENCE IF NOT EXISTS %s OWNED BY %s.%s", sequence, owner,
                   name) &&
           ddl_run(ddl, err, "ALTER TABLE %s ALTER %s SET DEFAULT nextval(%s)", owner, name,
                   pg_literal(pg, sequence));
}

bool pg_column_drop_default(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    const char *name = pg_name(ddl->pg, column->name);

    /* The identity of a partition is its parent's. */
    return *column->generated ||
           ((table->parent || ddl_run(ddl, err, "ALTER TABLE %s ALTER %s DROP IDENTITY IF EXISTS",
                                      ddl_table(ddl, table), name)) &&
            ddl_run(ddl, err, "ALTER TABLE ONLY %s ALTER %s DROP DEFAULT", ddl_table(ddl, table),
                    name));
}

bool pg_column_set_default(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    Postgres *pg = ddl->pg;

    if (column->on_update_now)
        ddl_warn(ddl, ddl_what(ddl, table, "ON UPDATE of", column->name), "is left out",
                 "PostgreSQL needs a trigger for that");
    if (column->type.auto_increment)
        return add_counter(ddl, table, column, err);
    /* A trial is given no sequences. */
    if (!has_default(column) || (ddl->visit && strstr(column->default_text, "nextval(")))
        return true;
    const char *what = ddl_what(ddl, table, "the default of", column->name);
    const char *value = default_sql(pg, table, column);
    if (!value) {
        ddl_warn(ddl, what, "is left out",
                 pg_format(pg, "%s has no certain translation", column->default_text));
        return true;
    }
    return ddl_optional(ddl, what,
                        pg_format(pg, "ALTER TABLE ONLY %s ALTER %s SET DEFAULT %s",
                                  ddl_table(ddl, table), pg_name(pg, column->name), value),
                        err);
}

bool pg_column_find(Ddl *ddl, const Table *table, const Column *column, ColumnOrigin *out,
                    Error *err)
{
    Answer found;

    if (!session_query_often(&ddl->pg->session,
                             "SELECT attinhcount > 0 FROM pg_attribute"
                             " WHERE attrelid = to_regclass($1) AND attname = $2",
                             PG_ARGS(ddl_table(ddl, table), column->name), &found, err))
        return false;
    *out = answer_is_true(&found, 0, 0) ? COLUMN_INHERITED : COLUMN_OWN;
    if (found.count == 0)
        *out = COLUMN_ABSENT;
    return true;
}

bool pg_column_add(Ddl *ddl, const Table *table, const Column *column, Error *err)
{
    Postgres *pg = ddl->pg;
    const char *value = has_default(column) ? default_sql(pg, table, column) : "";
    bool is_identity = column->type.auto_increment && fits_identity(column), added = false;
    Buffer sql = {0};
    ColumnOrigin origin;

    if (!pg_column_find(ddl, table, column, &origin, err))
        return false;
    if (origin != COLUMN_ABSENT)
        return true;
    if (!value)
        return refuse_fill(table, column, err);
    buffer_printf(&sql, "ALTER TABLE %s ADD ", ddl_table(ddl, table));
    bool ok = ddl_check_names(table, err) && put_column(ddl, table, column, &sql, err);
    if (is_identity)
        buffer_puts(&sql, " GENERATED BY DEFAULT AS IDENTITY");
    else if (*value)
        buffer_printf(&sql, " DEFAULT %s", value);
    const char *text = pg_keep(pg, &sql);
    if (!ok || !ddl_try(ddl, text, &added, err))
        return false;
    if (!added)
        return blame_function(ddl, err) || WRAP(err, "adding column %s", column->name);
    return !column->type.auto_increment || is_identity || add_counter(ddl, table, column, err);
}

/* A dump of the source brings the writer's publication of all tables along. The server then refuses
 * to update or delete in a table that has no key, unless whole rows identify it. */
static bool identify_keyless(Ddl *ddl, const Table *table, Error *err)
{
    Answer found = {0};

    if (!table->primary_key && !ddl->visit &&
        !session_query_often(&ddl->pg->session, "SELECT FROM pg_publication WHERE puballtables",
                             PG_NO_ARGS, &found, err))
        return false;
    return found.count == 0 ||
           ddl_run(ddl, err, "ALTER TABLE %s REPLICA IDENTITY FULL", ddl_table(ddl, table));
}

bool pg_table_furnish(Ddl *ddl, const Table *table, Error *err)
{
    if (!identify_keyless(ddl, table, err))
        return false;
    for (size_t i = 0; i < table->column_count; i++)
        if (!pg_column_set_default(ddl, table, &table->columns[i], err))
            return false;
    return pg_table_annotate(ddl, NULL, table, err);
}
