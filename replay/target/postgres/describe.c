/* Reads a table that no manifest describes out of the catalog. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/described.h"
#include "replay/target/postgres/driver.h"

/* The server adds this to a length, or to a numeric's precision and scale. */
#define TYPMOD_HEADER 4

enum { AT_NAME, AT_NULLABLE, AT_EXPR, AT_GENERATED, AT_TYPE, AT_TYPMOD, AT_ARRAY, AT_ENUM, AT_SQL };

static const char list_columns[] =
    "SELECT attname, NOT attnotnull, pg_get_expr(adbin, adrelid), attgenerated <> '',"
    " e.typname, greatest(atttypmod, d.typtypmod), e.oid <> b.oid, e.typtype = 'e',"
    " format_type(e.oid, -1)"
    " FROM pg_attribute JOIN pg_type d ON d.oid = atttypid"
    " JOIN pg_type b ON b.oid = coalesce(nullif(d.typbasetype, 0), d.oid)"
    " JOIN pg_type e ON e.oid = CASE b.typcategory WHEN 'A' THEN b.typelem ELSE b.oid END"
    " LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum"
    " WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum";

static const char list_keys[] =
    "SELECT relname, attname, indisprimary, NOT indimmediate"
    " FROM pg_index JOIN pg_class c ON c.oid = indexrelid,"
    " generate_series(0, indnkeyatts - 1) part, pg_attribute"
    " WHERE indrelid = $1::regclass AND indisunique AND indisvalid AND indpred IS NULL"
    " AND indexprs IS NULL AND attrelid = indrelid AND attnum = indkey[part]"
    " ORDER BY relname, part";

static const struct {
    const char *name;
    TypeKind kind;
    int width;
} kinds[] = {
    {"bool", TYPE_BOOLEAN, 0},       {"int2", TYPE_INTEGER, 16},
    {"int4", TYPE_INTEGER, 32},      {"int8", TYPE_INTEGER, 64},
    {"numeric", TYPE_DECIMAL, 0},    {"float4", TYPE_FLOAT, 32},
    {"float8", TYPE_FLOAT, 64},      {"bpchar", TYPE_CHAR, 0},
    {"varchar", TYPE_VARCHAR, 0},    {"text", TYPE_TEXT, 0},
    {"bytea", TYPE_BLOB, 0},         {"bit", TYPE_BIT, 0},
    {"varbit", TYPE_BIT, 0},         {"date", TYPE_DATE, 0},
    {"interval", TYPE_INTERVAL, 0},  {"uuid", TYPE_UUID, 0},
    {"time", TYPE_TIME, 0},          {"timetz", TYPE_TIME, 0},
    {"timestamp", TYPE_DATETIME, 0}, {"timestamptz", TYPE_TIMESTAMP, 0},
    {"json", TYPE_JSON, 0},          {"jsonb", TYPE_JSON, 0},
    {"inet", TYPE_INET, 0},          {"cidr", TYPE_CIDR, 0},
    {"macaddr", TYPE_MACADDR, 6},    {"macaddr8", TYPE_MACADDR, 8},
    {"geometry", TYPE_GEOMETRY, 0},  {"geography", TYPE_GEOMETRY, 0},
};

static void apply_modifier(Type *type, int typmod)
{
    bool is_string = type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR;

    if (is_string && typmod < 0) {
        *type = described_type(TYPE_TEXT);
    } else if (is_string) {
        type->length = typmod - TYPMOD_HEADER;
    } else if (type->kind == TYPE_BIT) {
        type->length = typmod < 0 ? 1 : typmod;
    } else if (type->kind == TYPE_DECIMAL && typmod >= 0) {
        /* The scale is eleven bits with a sign. */
        type->precision = (typmod - TYPMOD_HEADER) >> 16;
        type->scale = (((typmod - TYPMOD_HEADER) & 0x7ff) ^ 0x400) - 0x400;
    } else if (type->kind == TYPE_TIME || type->kind == TYPE_DATETIME ||
               type->kind == TYPE_TIMESTAMP) {
        type->precision = typmod;
    }
}

static Type read_scalar(const Answer *columns, size_t row, Dialect source, Arena *arena)
{
    const char *name = answer_at(columns, row, AT_TYPE);
    Type type = described_type(TYPE_VERBATIM);

    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        if (text_equal(kinds[i].name, name)) {
            type = described_type(kinds[i].kind);
            type.width = kinds[i].width;
        }
    }
    if (answer_is_true(columns, row, AT_ENUM))
        return described_type(TYPE_TEXT);
    if (type.kind == TYPE_INTERVAL && source == DIALECT_MYSQL)
        return described_type(TYPE_TIME);
    if (type.kind == TYPE_VERBATIM)
        type.name = arena_strdup(arena, answer_at(columns, row, AT_SQL));
    type.with_time_zone = text_equal(name, "timetz") || text_equal(name, "timestamptz");
    type.varying = text_equal(name, "varbit");
    type.binary = text_equal(name, "jsonb");
    apply_modifier(&type, (int)strtol(answer_at(columns, row, AT_TYPMOD), NULL, 10));
    return type;
}

static Type read_type(const Answer *columns, size_t row, Dialect source, Arena *arena)
{
    Type scalar = read_scalar(columns, row, source, arena), array = described_type(TYPE_ARRAY);

    if (!answer_is_true(columns, row, AT_ARRAY))
        return scalar;
    if (source == DIALECT_MYSQL)
        return described_type(TYPE_SET);
    array.element = arena_copy(arena, &scalar, 1, sizeof scalar);
    return array;
}

static Column read_column(const Answer *columns, size_t row, Dialect source, Arena *arena)
{
    const char *expr = arena_strdup(arena, answer_at(columns, row, AT_EXPR));
    Column column = described_column(arena_strdup(arena, answer_at(columns, row, AT_NAME)),
                                     read_type(columns, row, source, arena));

    column.nullable = answer_is_true(columns, row, AT_NULLABLE);
    if (answer_is_true(columns, row, AT_GENERATED)) {
        column.generated = expr;
        column.generated_stored = true;
    } else if (*expr) {
        column.default_kind = DEFAULT_EXPRESSION;
        column.default_text = expr;
        column.default_dialect = "postgres";
    }
    return column;
}

bool pg_describe(Target *target, const char *schema, const char *name, Dialect source, Arena *arena,
                 const Table **out, Error *err)
{
    Postgres *pg = pg_enter(target);
    Table *table = described_table(schema, name, source, arena);
    Names quoted = PG_ARGS(pg_table_name(pg, table));
    Answer found, columns, keys;

    *out = NULL;
    if (!session_query(&pg->session,
                       "SELECT FROM pg_class WHERE oid = to_regclass($1) AND relkind IN ('r', 'p')",
                       quoted, &found, err))
        return false;
    if (found.count == 0)
        return true;
    if (!session_query(&pg->session, list_columns, quoted, &columns, err) ||
        !session_query(&pg->session, list_keys, quoted, &keys, err))
        return false;
    Column *described = arena_alloc(arena, columns.count, sizeof *described);
    for (size_t row = 0; row < columns.count; row++)
        described[row] = read_column(&columns, row, source, arena);
    table->columns = described;
    table->column_count = columns.count;
    described_keys(table, answer_copy_cells(&keys, arena), arena);
    *out = table;
    return true;
}
