#include "replay/target/postgres/rows/dml.h"

#include "replay/target/common/sets.h"
#include "replay/target/postgres/rows/values.h"

/* Where a statement finds a value: in a parameter, in the unnested arrays or in the table. */
typedef enum { FROM_PARAMETER, FROM_ARRAYS, FROM_TABLE } Source;

static const char *wire_type(const Binding *binding, size_t place)
{
    return pg_takes_bytes(binding, place) ? "bytea" : "text";
}

static void put_value(const Binding *binding, size_t place, Source source, size_t number,
                      Buffer *sql)
{
    const char *type = binding->attributes[place]->type;

    if (source == FROM_TABLE)
        buffer_printf(sql, "t.%s", binding->attributes[place]->quoted);
    else if (source == FROM_ARRAYS)
        buffer_printf(sql, "s.v%zu", number);
    else
        buffer_printf(sql, "$%zu::%s::%s", number, wire_type(binding, place), type);
}

void pg_dml_table(const Binding *binding, Buffer *sql)
{
    /* A table that is partitioned only here has its rows in its partitions. The children of a
     * chain's parent are tables of their own. */
    bool has_rows_below = binding->relation->partitioned && !binding->table->is_parent;

    buffer_puts(sql, has_rows_below ? "" : "ONLY ");
    buffer_puts(sql, binding->relation->quoted);
    buffer_puts(sql, " t");
}

/* The = lets an index serve; the text tells apart what = does not. */
static void put_equals(const Binding *binding, size_t place, Matching matching, Source source,
                       size_t number, Buffer *sql)
{
    const Attribute *attribute = binding->attributes[place];
    bool by_operator = attribute->equality != EQUALITY_NONE || attribute->leads_index;
    bool by_text = matching == MATCH_EXACT ? attribute->equality != EQUALITY_EXACT : !by_operator;

    if (by_operator) {
        buffer_printf(sql, "t.%s = ", attribute->quoted);
        put_value(binding, place, source, number, sql);
    }
    if (by_text) {
        buffer_printf(sql, "%st.%s::text COLLATE \"C\" = ", by_operator ? " AND " : "",
                      attribute->quoted);
        put_value(binding, place, source, number, sql);
        buffer_puts(sql, "::text");
    }
}

void pg_dml_match(const Binding *binding, ColumnList match, const Cell *row, Matching matching,
                  size_t *number, Buffer *sql)
{
    for (size_t i = 0; i < match.count; i++) {
        size_t place = match.places[i];

        buffer_puts(sql, i ? " AND " : " WHERE ");
        /* IS NULL would also take a composite whose fields are all NULL. */
        if (row[place].state != CELL_SET)
            buffer_printf(sql, "t.%s IS NOT DISTINCT FROM NULL",
                          binding->attributes[place]->quoted);
        else
            put_equals(binding, place, matching, FROM_PARAMETER, ++*number, sql);
    }
}

static void put_values(const Binding *binding, ColumnList set, Source source, Buffer *sql)
{
    for (size_t i = 0; i < set.count; i++) {
        buffer_puts(sql, i ? ", " : "");
        put_value(binding, set.places[i], source, i + 1, sql);
    }
}

static void put_insert(const Binding *binding, ColumnList set, Source source, Buffer *sql)
{
    buffer_printf(sql, "INSERT INTO %s", binding->relation->quoted);
    for (size_t i = 0; i < set.count; i++) {
        buffer_puts(sql, i ? ", " : " (");
        buffer_puts(sql, binding->attributes[set.places[i]]->quoted);
    }
    buffer_puts(sql, set.count ? ") SELECT " : " SELECT");
    put_values(binding, set, source, sql);
}

/* Opens the statement, and returns the word that joins another relation to it. */
static const char *put_action(const Binding *binding, const RowSet *set, Source source, Buffer *sql)
{
    if (set->op == ROWS_DELETE || set->op == ROWS_DISCARD || set->op == ROWS_CLEAR) {
        buffer_puts(sql, "DELETE FROM ");
        pg_dml_table(binding, sql);
        return " USING ";
    }
    bool updates = set->op == ROWS_UPDATE && set->set.count > 0;
    buffer_puts(sql, updates ? "UPDATE " : "SELECT FROM ");
    pg_dml_table(binding, sql);
    for (size_t i = 0; updates && i < set->set.count; i++) {
        buffer_puts(sql, i ? ", " : " SET ");
        buffer_puts(sql, binding->attributes[set->set.places[i]]->quoted);
        buffer_puts(sql, " = ");
        put_value(binding, set->set.places[i], source, i + 1, sql);
    }
    return updates ? " FROM " : ", ";
}

void pg_dml_row(const Binding *binding, const RowSet *set, const RowChange *change, Buffer *sql)
{
    size_t number = set->set.count;

    if (set->op == ROWS_INSERT) {
        put_insert(binding, set->set, FROM_PARAMETER, sql);
        return;
    }
    const char *join = put_action(binding, set, FROM_PARAMETER, sql);
    if (set->op == ROWS_CLEAR)
        return;
    if (set->by_key) {
        pg_dml_match(binding, set->match, change->before, MATCH_EQUAL, &number, sql);
        return;
    }
    buffer_printf(sql, "%s(SELECT t.tableoid, t.ctid FROM ", join);
    pg_dml_table(binding, sql);
    pg_dml_match(binding, set->match, change->before, MATCH_EXACT, &number, sql);
    buffer_puts(sql, " LIMIT 1) one (part, place) WHERE t.ctid = one.place");
    buffer_puts(sql, binding->relation->partitioned ? " AND t.tableoid = one.part" : "");
}

/* In the select list, unnest streams; in FROM it would first store every row. */
static void put_arrays(const Binding *binding, const RowSet *set, Buffer *sql)
{
    buffer_puts(sql, "(SELECT ");
    for (size_t i = 0; i < set->set.count + set->match.count; i++) {
        size_t place =
            i < set->set.count ? set->set.places[i] : set->match.places[i - set->set.count];

        buffer_printf(sql, "%sunnest($%zu::%s[])::%s AS v%zu", i ? ", " : "", i + 1,
                      wire_type(binding, place), binding->attributes[place]->type, i + 1);
    }
    buffer_puts(sql, ") s");
}

/* A table that looks empty would become the outer side of a plain =, and stay so while it grows.
 * = ANY can only be run by looking the table up. */
static void put_key_join(const Binding *binding, const RowSet *set, bool by_index, Buffer *sql)
{
    for (size_t i = 0; i < set->match.count; i++) {
        const Attribute *attribute = binding->attributes[set->match.places[i]];
        size_t number = set->set.count + i + 1;

        buffer_puts(sql, i ? " AND " : " WHERE ");
        if (by_index && attribute->leads_index && !attribute->is_array)
            buffer_printf(sql, "t.%s = ANY (ARRAY[s.v%zu])", attribute->quoted, number);
        else
            put_equals(binding, set->match.places[i], MATCH_EQUAL, FROM_ARRAYS, number, sql);
    }
}

/* One text that stands for all the match columns, NULLs included, so that rows can be hashed. */
static void put_row_text(const Binding *binding, ColumnList match, Source source, Buffer *sql)
{
    buffer_puts(sql, "ROW(");
    for (size_t i = 0; i < match.count; i++) {
        buffer_puts(sql, i ? ", " : "");
        put_value(binding, match.places[i], source, i + 1, sql);
        buffer_puts(sql, "::text");
    }
    buffer_puts(sql, ")::text COLLATE \"C\"");
}

/* Most of a large table is ruled out by cheap columns, before any of it is turned into text. */
static void put_sieve(const Binding *binding, ColumnList match, Buffer *sql)
{
    enum { MAX_SIEVES = 3 };
    size_t sieves = 0;

    for (size_t i = 0; i < match.count && sieves < MAX_SIEVES; i++) {
        const Attribute *attribute = binding->attributes[match.places[i]];

        if (attribute->equality == EQUALITY_EXACT)
            buffer_printf(sql, "%s (t.%s IS NULL OR t.%s IN (SELECT v%zu FROM s))",
                          sieves++ ? " AND" : " WHERE", attribute->quoted, attribute->quoted,
                          i + 1);
    }
}

/* Numbers the table's rows within each group of equals, and takes as many as are wanted. */
static void put_keyless(const Binding *binding, const RowSet *set, Buffer *sql)
{
    buffer_puts(sql, "WITH s AS MATERIALIZED (SELECT * FROM ");
    put_arrays(binding, set, sql);
    buffer_puts(sql, "), wanted AS (SELECT ");
    put_row_text(binding, set->match, FROM_ARRAYS, sql);
    buffer_puts(sql, " AS whole, count(*) AS copies FROM s GROUP BY 1), present AS (SELECT ");
    put_row_text(binding, set->match, FROM_TABLE, sql);
    buffer_puts(sql, " AS whole, t.ctid AS place FROM ");
    pg_dml_table(binding, sql);
    put_sieve(binding, set->match, sql);
    buffer_puts(sql, " OFFSET 0) ");
    put_action(binding, set, FROM_ARRAYS, sql);
    buffer_puts(sql, " WHERE t.ctid = ANY (ARRAY(SELECT place FROM (SELECT place, copies,"
                     " row_number() OVER (PARTITION BY whole) AS copy"
                     " FROM present JOIN wanted USING (whole)) numbered WHERE copy <= copies))");
}

void pg_dml_many(const Binding *binding, const RowSet *set, bool by_index, Buffer *sql)
{
    if (set->op == ROWS_INSERT) {
        put_insert(binding, set->set, FROM_ARRAYS, sql);
        buffer_puts(sql, " FROM ");
        put_arrays(binding, set, sql);
    } else if (set->by_key) {
        buffer_puts(sql, put_action(binding, set, FROM_ARRAYS, sql));
        put_arrays(binding, set, sql);
        put_key_join(binding, set, by_index, sql);
    } else {
        put_keyless(binding, set, sql);
    }
}
