#include "replay/target/postgres/schema/keys.h"

#include "base/text.h"
#include "replay/target/expr/translate.h"

enum { AT_NAME, AT_PRIMARY };

static const char list_present[] =
    "SELECT conname, contype = 'p' FROM pg_constraint WHERE conrelid = to_regclass($1)"
    " UNION ALL SELECT (SELECT relname FROM pg_class WHERE oid = indexrelid), false"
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

Names pg_index_names(Ddl *ddl, const Table *table, const Index *index)
{
    const char *names[] = {spare_name(ddl, table, index), index_name(ddl, table, index),
                           index->name};
    /* sluice keeps a name that already speaks of its table. */
    size_t count = strstr(index->name, table->name) ? 3 : 2;

    return (Names){arena_copy(&ddl->pg->session.scratch, names, count, sizeof *names), count};
}

static size_t find_index(Ddl *ddl, const Table *table, const Index *index, const Answer *present)
{
    size_t row = 0;

    if (index == table->primary_key) {
        while (row < present->count && !answer_is_true(present, row, AT_PRIMARY))
            row++;
        return row;
    }
    Names names = pg_index_names(ddl, table, index);
    row = present->count;
    for (size_t i = 0; row == present->count && i < names.count; i++)
        row = find_name(present, names.items[i]);
    return row;
}

const char *pg_index_obstacle(const Table *table, const Index *index)
{
    bool searches_text = text_equal(index->method, "gin") ||
                         (text_equal(index->method, "gist") && index->part_count == 1);

    if (text_equal(index->method, INDEX_METHOD_UNKNOWN))
        return "the chain does not record its method, such as hnsw; create it as the source has it";
    /* With btree_gin or btree_gist the server would take it, and build another kind of index. */
    for (size_t i = 0; searches_text && !index->is_constraint && i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);
        TypeKind kind = place < 0 ? TYPE_VERBATIM : type_base(&table->columns[place].type)->kind;

        if (!*index->parts[i].operator_class &&
            (kind == TYPE_TEXT || kind == TYPE_VARCHAR || kind == TYPE_CHAR ||
             text_starts_with(index->parts[i].expr, "lower(") ||
             text_starts_with(index->parts[i].expr, "upper(")))
            return "the chain does not record its operator class, such as gin_trgm_ops; create it "
                   "as the source has it";
    }
    return NULL;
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

/* After an attempt that was not done. A definition that the server refuses is a warning. Rows that
 * break it are a failure, unless it was left out before. */
static bool excuse(Ddl *ddl, const char *what, KeysMode mode, Error *err)
{
    if (mode != KEYS_RETRIED && session_failed_with(&ddl->pg->session, SQLSTATE_BROKEN_CONSTRAINT))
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

static bool add_index(Ddl *ddl, const Table *table, const Index *index, KeysMode mode, Error *err)
{
    const char *obstacle = pg_index_obstacle(table, index);
    const char *what = ddl_what(ddl, table, "index", index->name);
    const char *sql = key_sql(ddl, table, index, index_name(ddl, table, index));
    bool done;

    if (obstacle) {
        ddl_warn(ddl, what, "is left out", obstacle);
        return true;
    }
    if (!sql)
        return untranslated(ddl, what);
    if (!ddl_try(ddl, sql, &done, err))
        return false;
    if (!done && session_failed_with(&ddl->pg->session, SQLSTATE_DUPLICATE_TABLE) &&
        !ddl_try(ddl, key_sql(ddl, table, index, spare_name(ddl, table, index)), &done, err))
        return false;
    return done || (index != table->primary_key && excuse(ddl, what, mode, err));
}

const char *pg_check_name(Ddl *ddl, const Check *check)
{
    return *check->name ? ddl_fit_name(ddl, check->name)
                        : ddl_hashed_name(ddl, pg_format(ddl->pg, "check %s", check->expr));
}

static bool add_constraint(Ddl *ddl, const Table *table, const Check *check, const char *body,
                           KeysMode mode, Error *err)
{
    bool may_be_invalid = mode != KEYS_MIGRATED && text_starts_with(body, "CHECK");
    Postgres *pg = ddl->pg;
    const char *what = ddl_what(ddl, table, "constraint", check->name);
    const char *sql = pg_format(pg, "ALTER TABLE %s ADD CONSTRAINT %s %s", ddl_table(ddl, table),
                                pg_name(pg, pg_check_name(ddl, check)), body);
    bool done;

    if (!ddl_try(ddl, sql, &done, err))
        return false;
    if (done || !may_be_invalid || !session_failed_with(&pg->session, SQLSTATE_BROKEN_CONSTRAINT))
        return done || excuse(ddl, what, mode, err);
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
                          pg_format(ddl->pg, "CHECK (%s)", is_native ? check->expr : text), mode,
                          err);
}

static bool lacks(Ddl *ddl, const Answer *present, const Check *check)
{
    return find_name(present, pg_check_name(ddl, check)) == present->count;
}

bool pg_keys_add(Ddl *ddl, const Table *table, KeysMode mode, Error *err)
{
    Answer present = {0};
    bool ok = mode == KEYS_SEEDED || read_present(ddl, table, &present, err);

    for (size_t i = 0; ok && i <= table->index_count; i++) {
        const Index *index = i == 0 ? table->primary_key : &table->indexes[i - 1];

        if (index && find_index(ddl, table, index, &present) == present.count)
            ok = add_index(ddl, table, index, mode, err);
    }
    for (size_t i = 0; ok && i < table->exclusion_count; i++)
        if (lacks(ddl, &present, &table->exclusions[i]))
            ok = add_constraint(ddl, table, &table->exclusions[i], table->exclusions[i].expr, mode,
                                err);
    for (size_t i = 0; ok && i < table->check_count; i++)
        if (lacks(ddl, &present, &table->checks[i]))
            ok = add_check(ddl, table, &table->checks[i], mode, err);
    return ok;
}

/* What a partition or child has from its parent can only be dropped there, so each query lists the
 * thing named $2 of table $1 with what it stems from, the furthest first. */
enum { AT_OWNER, AT_ORIGIN_KIND, AT_ORIGIN_NAME, AT_DROP_SQL };

#define DROP_CONSTRAINT_SQL \
    "format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I CASCADE', c.oid::regclass, conname)"

static const char list_index_origins[] =
    "WITH RECURSIVE origins (id, depth) AS (SELECT indexrelid, 0 FROM pg_index"
    "  JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = to_regclass($1) AND relname = $2"
    "  UNION SELECT inhparent, depth + 1 FROM origins JOIN pg_inherits ON inhrelid = id)"
    " SELECT c.relname, CASE WHEN conname IS NULL THEN 'index' ELSE 'constraint' END, i.relname,"
    "  CASE WHEN conname IS NULL THEN format('DROP INDEX IF EXISTS %s CASCADE', id::regclass)"
    "  ELSE " DROP_CONSTRAINT_SQL " END"
    " FROM origins JOIN pg_index ON indexrelid = id JOIN pg_class i ON i.oid = id"
    " JOIN pg_class c ON c.oid = indrelid LEFT JOIN pg_constraint"
    "  ON conindid = id AND conrelid = indrelid AND contype <> 'f' ORDER BY depth DESC";

static const char list_check_origins[] =
    "WITH RECURSIVE origins (id, depth) AS (SELECT to_regclass($1)::oid, 0"
    "  UNION SELECT inhparent, depth + 1 FROM origins JOIN pg_inherits ON inhrelid = id"
    "  JOIN pg_constraint ON conrelid = id AND conname = $2 AND coninhcount > 0)"
    " SELECT relname, 'constraint', conname, " DROP_CONSTRAINT_SQL
    " FROM origins JOIN pg_class c ON c.oid = id"
    " JOIN pg_constraint ON conrelid = id AND conname = $2 ORDER BY depth DESC";

/* Foreign keys that lean on it go too. */
static bool drop_from_origin(Ddl *ddl, const char *query, const Table *table, const char *name,
                             Error *err)
{
    Answer origins;

    if (!session_query_often(&ddl->pg->session, query, PG_ARGS(ddl_table(ddl, table), name),
                             &origins, err))
        return false;
    for (size_t row = 0; row < origins.count; row++) {
        ddl_note_dropped(ddl, answer_at(&origins, row, AT_OWNER),
                         answer_at(&origins, row, AT_ORIGIN_KIND),
                         answer_at(&origins, row, AT_ORIGIN_NAME));
        if (!ddl_run(ddl, err, "%s", answer_at(&origins, row, AT_DROP_SQL)))
            return false;
    }
    return true;
}

bool pg_index_drop(Ddl *ddl, const Table *table, const Index *index, Error *err)
{
    Answer present;

    if (!read_present(ddl, table, &present, err))
        return false;
    size_t row = find_index(ddl, table, index, &present);
    return row == present.count ||
           drop_from_origin(ddl, list_index_origins, table, answer_at(&present, row, AT_NAME), err);
}

bool pg_check_drop(Ddl *ddl, const Table *table, const Check *check, Error *err)
{
    return drop_from_origin(ddl, list_check_origins, table, pg_check_name(ddl, check), err);
}

bool pg_keys_rename(Ddl *ddl, const Table *old, const Table *now, Error *err)
{
    Answer present;

    if (!read_present(ddl, old, &present, err))
        return false;
    for (size_t i = 0; i <= old->index_count; i++) {
        const Index *index = i == 0 ? old->primary_key : &old->indexes[i - 1];
        size_t row = index ? find_index(ddl, old, index, &present) : present.count;

        if (row == present.count)
            continue;
        const char *stored = answer_at(&present, row, AT_NAME),
                   *wanted = index_name(ddl, now, index);
        bool taken;
        if (text_equal(stored, wanted))
            continue;
        if (!pg_relation_exists(ddl->pg, ddl_relation(ddl, now->schema, wanted), &taken, err) ||
            !ddl_run(ddl, err, "ALTER INDEX %s RENAME TO %s",
                     ddl_relation(ddl, old->schema, stored),
                     pg_name(ddl->pg, taken ? spare_name(ddl, now, index) : wanted)))
            return false;
    }
    return true;
}

bool pg_table_defines(Ddl *ddl, const Table *table, const char *kind, const char *name)
{
    if (text_equal(kind, "row security"))
        return table->row_security;
    for (size_t i = 0; text_equal(kind, "policy") && i < table->policy_count; i++)
        if (text_equal(table->policies[i].name, name))
            return true;
    for (size_t i = 0; text_equal(kind, "foreign key") && i < table->foreign_key_count; i++)
        if (text_equal(pg_foreign_key_name(ddl, &table->foreign_keys[i]), name))
            return true;
    if (!names_contain(PG_ARGS("index", "constraint"), kind))
        return false;
    for (size_t i = 0; i < table->index_count; i++)
        if (names_contain(pg_index_names(ddl, table, &table->indexes[i]), name))
            return true;
    for (size_t i = 0; i < table->check_count; i++)
        if (text_equal(pg_check_name(ddl, &table->checks[i]), name))
            return true;
    for (size_t i = 0; i < table->exclusion_count; i++)
        if (text_equal(pg_check_name(ddl, &table->exclusions[i]), name))
            return true;
    return false;
}
