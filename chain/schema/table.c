/* Tables: reading one, and finding its columns. */
#include <limits.h>

#include "base/text.h"
#include "base/utf8.h"
#include "chain/schema/read.h"

enum { MATCH_FULL = 1 };

/* MySQL's catalog gives an expression with each byte of its UTF-8 as a character of its own, so
 * that é arrives as Ã©. MariaDB's does not. Text that is right is all but never valid when read so.
 */
static bool undo_double_encoding(Slice text, Buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];

        if (c >= 0x80 && ((c != 0xc2 && c != 0xc3) || ++i == text.size))
            return false;
        buffer_putc(out, (char)(c < 0x80 ? c : (c & 0x03) << 6 | (text.data[i] & 0x3f)));
    }
    return utf8_is_valid(buffer_slice(out));
}

/* The writer takes MySQL's escapes out of the strings in a table's expressions, though not out of a
 * view's. They are put back, so that every expression is as its source would read it. */
static const char *read_expression(Fields *fields, const json_t *json, const char *key,
                                   const char *dialect_key)
{
    const json_t *value = json_object_get(json, key);
    Slice text = {json_string_value(value), json_string_length(value)};
    Buffer decoded = {0}, escaped = {0};

    if (!text.data || !text_equal(field_peek(fields, json, dialect_key), "mysql"))
        return field_text(fields, json, key);
    if (undo_double_encoding(text, &decoded))
        text = buffer_slice(&decoded);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\\' || text.data[i] == '\0')
            buffer_puts(&escaped, text.data[i] ? "\\\\" : "\\0");
        else
            buffer_putc(&escaped, text.data[i]);
    }
    buffer_free(&decoded);
    return arena_take(fields->arena, &escaped);
}

static void read_literal(Fields *fields, const json_t *json, Column *column)
{
    const json_t *value = json_object_get(json, "value");
    Slice bytes = {json_string_value(value), json_string_length(value)};
    Buffer hex = {0};

    if (!bytes.data || !memchr(bytes.data, '\0', bytes.size)) {
        column->default_kind = DEFAULT_LITERAL;
        column->default_text = field_text(fields, json, "value");
        return;
    }
    /* A C string cannot hold a NUL, so such a default takes the form that binary ones have. */
    buffer_puts(&hex, "0x");
    text_hex_encode(bytes, &hex);
    column->default_kind = DEFAULT_EXPRESSION;
    column->default_text = arena_take(fields->arena, &hex);
    column->default_dialect = "hexbytes";
}

static void read_default(Fields *fields, const json_t *json, Column *column)
{
    const char *kind = field_peek(fields, json, "kind");

    column->default_text = column->default_dialect = "";
    if (text_equal(kind, "Literal")) {
        read_literal(fields, json, column);
    } else if (text_equal(kind, "Expression")) {
        column->default_kind = DEFAULT_EXPRESSION;
        column->default_text = read_expression(fields, json, "expr", "dialect");
        column->default_dialect = field_text(fields, json, "dialect");
    } else if (*kind && !text_equal(kind, "None")) {
        fields_fail(fields, HINT_UPGRADE, "unknown kind of default \"%s\"", kind);
    }
}

static void read_column(Fields *fields, const json_t *json, void *item)
{
    Column *column = item;

    column->name = field_text(fields, json, "name");
    column->nullable = field_flag(fields, json, "nullable");
    column->generated = read_expression(fields, json, "generated_expr", "generated_expr_dialect");
    column->generated_stored = field_flag(fields, json, "generated_stored");
    column->on_update_now = field_flag(fields, json, "on_update_current_timestamp");
    column->comment = field_text(fields, json, "comment");
    schema_read_type(fields, field_object(fields, json, "type"), &column->type);
    read_default(fields, field_object(fields, json, "default"), column);
    if (fields->failed)
        error_wrap(fields->err, "column %s", column->name);
}

static void read_index_part(Fields *fields, const json_t *json, void *item)
{
    const json_t *nulls_first = json_object_get(json, "NullsFirst");
    IndexPart *part = item;

    part->column = field_text(fields, json, "Column");
    part->expr = read_expression(fields, json, "Expression", "ExpressionDialect");
    part->descending = field_flag(fields, json, "Desc");
    if (json_is_boolean(nulls_first))
        part->nulls = json_is_true(nulls_first) ? NULLS_FIRST : NULLS_LAST;
    part->prefix_length = (int)field_count(fields, json, "Length", INT_MAX);
    part->operator_class = field_text(fields, json, "OperatorClass");
}

static void read_index(Fields *fields, const json_t *json, void *item)
{
    static const char *const methods[] = {"",         "btree",   "hash",   "gin", "gist",
                                          "fulltext", "spatial", "spgist", "brin"};
    int64_t kind = field_count(fields, json, "Kind", ARRAY_LEN(methods) - 1);
    Index *index = item;

    index->name = field_text(fields, json, "Name");
    IndexPart *parts =
        field_items(fields, json, "Columns", read_index_part, sizeof *parts, &index->part_count);
    index->parts = parts;
    index->method = kind ? methods[kind] : field_text(fields, json, "Method");
    index->include = field_names(fields, json, "IncludeColumns");
    index->predicate = field_text(fields, json, "Predicate");
    index->unique = field_flag(fields, json, "Unique");
    index->is_constraint = field_flag(fields, json, "ConstraintBacked");
    index->deferrable = field_flag(fields, json, "ConstraintDeferrable");
    index->initially_deferred = field_flag(fields, json, "ConstraintInitiallyDeferred");
    index->nulls_not_distinct = field_flag(fields, json, "ConstraintNullsNotDistinct");
    index->without_overlaps = field_flag(fields, json, "ConstraintWithoutOverlaps");
    /* MySQL reports a prefix length for a spatial index, and then refuses one. */
    for (size_t i = 0; text_equal(index->method, "spatial") && i < index->part_count; i++)
        parts[i].prefix_length = 0;
}

static void read_foreign_key(Fields *fields, const json_t *json, void *item)
{
    *(ForeignKey *)item = (ForeignKey){
        .name = field_text(fields, json, "Name"),
        .columns = field_names(fields, json, "Columns"),
        .parent_schema = field_text(fields, json, "ReferencedSchema"),
        .parent_table = field_text(fields, json, "ReferencedTable"),
        .parent_columns = field_names(fields, json, "ReferencedColumns"),
        .on_delete = (KeyAction)field_count(fields, json, "OnDelete", FK_SET_DEFAULT),
        .on_update = (KeyAction)field_count(fields, json, "OnUpdate", FK_SET_DEFAULT),
        .match_full = field_number(fields, json, "Match") == MATCH_FULL,
        .deferrable = field_flag(fields, json, "Deferrable"),
        .initially_deferred = field_flag(fields, json, "InitiallyDeferred"),
    };
}

static void read_check(Fields *fields, const json_t *json, void *item)
{
    *(Check *)item = (Check){field_text(fields, json, "Name"),
                             read_expression(fields, json, "Expr", "ExprDialect")};
}

static void read_exclusion(Fields *fields, const json_t *json, void *item)
{
    *(Check *)item =
        (Check){field_text(fields, json, "Name"), field_text(fields, json, "Definition")};
}

static void read_policy(Fields *fields, const json_t *json, void *item)
{
    *(Policy *)item = (Policy){
        .name = field_text(fields, json, "Name"),
        .command = field_text(fields, json, "Command"),
        .using_expr = field_text(fields, json, "Using"),
        .check_expr = field_text(fields, json, "Check"),
        .permissive = field_flag(fields, json, "Permissive"),
        .roles = field_names(fields, json, "Roles"),
    };
}

static bool backs_exclusion(const Table *table, const Index *index)
{
    for (size_t i = 0; i < table->exclusion_count; i++)
        if (text_equal(table->exclusions[i].name, index->name))
            return true;
    return false;
}

static void read_indexes(Fields *fields, const json_t *json, Table *table)
{
    const json_t *key_json = field_object(fields, json, "PrimaryKey");
    size_t count;
    Index *indexes = field_items(fields, json, "Indexes", read_index, sizeof *indexes, &count);

    for (size_t i = 0; i < count; i++)
        if (!backs_exclusion(table, &indexes[i]))
            indexes[table->index_count++] = indexes[i];
    /* Only a btree can be unique. */
    for (size_t i = 0; table->dialect == DIALECT_POSTGRES && i < table->index_count; i++)
        if (!*indexes[i].method && !indexes[i].unique)
            indexes[i].method = INDEX_METHOD_UNKNOWN;
    table->indexes = indexes;
    if (key_json) {
        Index *key = arena_alloc(fields->arena, 1, sizeof *key);
        read_index(fields, key_json, key);
        table->primary_key = key->part_count ? key : NULL;
    }
}

/* Replay finds values by these names, and counts on there being one column for each. */
static void check_names(Fields *fields, const Table *table)
{
    const Index *key = table->primary_key;

    if (!*table->name)
        fields_fail(fields, HINT_RESTORE, "it has no name");
    if (table->column_count > TABLE_LIMIT_COLUMNS)
        fields_fail(fields, HINT_RESTORE, "it passes the limit of %d columns", TABLE_LIMIT_COLUMNS);
    for (size_t i = 0; i < table->column_count && !fields->failed; i++)
        if (table_column(table, table->columns[i].name) != (int)i)
            fields_fail(fields, HINT_RESTORE, "column %s is listed twice", table->columns[i].name);
    for (size_t i = 0; key && i < key->part_count && !fields->failed; i++)
        if (table_column(table, key->parts[i].column) < 0)
            fields_fail(fields, HINT_RESTORE, "its primary key names \"%s\", which is no column",
                        key->parts[i].column);
}

void schema_read_table(Fields *fields, const json_t *json, Dialect dialect, Table *out)
{
    if (fields->failed)
        return;
    *out = (Table){
        .schema = dialect == DIALECT_POSTGRES ? field_text(fields, json, "Schema") : "",
        .name = field_text(fields, json, "Name"),
        .dialect = dialect,
        .row_security = field_flag(fields, json, "RLSEnabled"),
        .row_security_forced = field_flag(fields, json, "RLSForced"),
        .comment = field_text(fields, json, "Comment"),
    };
    out->columns =
        field_items(fields, json, "Columns", read_column, sizeof(Column), &out->column_count);
    out->foreign_keys = field_items(fields, json, "ForeignKeys", read_foreign_key,
                                    sizeof(ForeignKey), &out->foreign_key_count);
    out->checks =
        field_items(fields, json, "CheckConstraints", read_check, sizeof(Check), &out->check_count);
    out->exclusions = field_items(fields, json, "ExcludeConstraints", read_exclusion, sizeof(Check),
                                  &out->exclusion_count);
    out->policies =
        field_items(fields, json, "Policies", read_policy, sizeof(Policy), &out->policy_count);
    read_indexes(fields, json, out);
    check_names(fields, out);
    if (fields->failed)
        error_wrap(fields->err, "table %s", out->name);
}

int table_column(const Table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (text_equal(table->columns[i].name, name))
            return (int)i;
    return -1;
}
