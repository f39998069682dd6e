#include "tools/synth/writer/schema.h"

#include "base/digest.h"
#include "base/text.h"
#include "tools/synth/engine.h"
#include "tools/synth/writer/json.h"

typedef struct {
    SynthEngine engine;
    bool for_hash; /* leaves out the members that schema_hash does not cover */
    Buffer *out;
} Style;

static int compare_name(const SynthTable *table, const char *schema, const char *name)
{
    int order = strcmp(table->name, name);

    return order ? order : strcmp(table->schema, schema);
}

const SynthTable *table_set_find(TableSet set, const char *schema, const char *name)
{
    for (size_t i = 0; i < set.count; i++)
        if (compare_name(set.tables[i], schema, name) == 0)
            return set.tables[i];
    return NULL;
}

TableSet table_set_with(TableSet set, const char *schema, const char *name, const SynthTable *table,
                        Arena *arena)
{
    TableSet next = {arena_alloc(arena, set.count + 1, sizeof(SynthTable *)), 0};
    size_t i = 0;

    for (; i < set.count && compare_name(set.tables[i], schema, name) < 0; i++)
        next.tables[next.count++] = set.tables[i];
    if (table)
        next.tables[next.count++] = table;
    for (; i < set.count; i++)
        if (compare_name(set.tables[i], schema, name) > 0)
            next.tables[next.count++] = set.tables[i];
    return next;
}

static const char *boolean(bool value)
{
    return value ? "true" : "false";
}

static bool is_postgres(const Style *style)
{
    return engine_has_schemas(style->engine);
}

static const char *dialect(const Style *style)
{
    return engine_of(style->engine)->dialect;
}

static void write_default(const Style *style, const SynthColumn *column)
{
    buffer_puts(style->out, ",\"default\":{\"kind\":");
    if (column->default_expr) {
        wire_member("\"Expression\",\"expr\":", column->default_expr, style->out);
        wire_member(",\"dialect\":", dialect(style), style->out);
    } else if (column->default_literal && *column->default_literal) {
        wire_member("\"Literal\",\"value\":", column->default_literal, style->out);
    } else {
        wire_string(column->default_literal ? "Literal" : "None", style->out);
    }
    buffer_putc(style->out, '}');
}

static void write_type(const Style *style, const SynthColumn *column)
{
    const SynthType *type = &column->type;

    if (type->is_array)
        buffer_puts(style->out, "{\"kind\":\"Array\",\"element\":");
    buffer_printf(style->out, "{%s", type->members);
    if (column->auto_increment)
        buffer_puts(style->out, ",\"auto_increment\":true");
    if (is_postgres(style) && !style->for_hash)
        buffer_puts(style->out, type->unhashed);
    buffer_puts(style->out, type->is_array ? "}}" : "}");
}

static void write_column(const Style *style, const SynthColumn *column)
{
    wire_member("{\"name\":", column->name, style->out);
    buffer_puts(style->out, ",\"type\":");
    write_type(style, column);
    if (!column->not_null)
        buffer_puts(style->out, ",\"nullable\":true");
    write_default(style, column);
    if (column->generated_expr) {
        wire_member(",\"generated_expr\":", column->generated_expr, style->out);
        wire_member(",\"generated_stored\":true,\"generated_expr_dialect\":", dialect(style),
                    style->out);
    }
    buffer_putc(style->out, '}');
}

static void write_index(const Style *style, const SynthRule *rule)
{
    bool is_primary = rule->kind == RULE_PRIMARY;
    bool backed = rule->kind == RULE_UNIQUE && !rule->expr && is_postgres(style);
    bool named = (backed || is_primary) && is_postgres(style) && !style->for_hash;
    Buffer *out = style->out;

    wire_member("{\"Name\":", is_primary && engine_is_mysql(style->engine) ? "PRIMARY" : rule->name,
                out);
    buffer_puts(out, ",\"Columns\":");
    for (size_t i = 0; i < rule->columns.count; i++) {
        wire_item(i, out);
        wire_member("{\"Column\":", rule->columns.items[i], out);
        buffer_puts(out, ",\"Expression\":\"\",\"ExpressionDialect\":\"\",\"Desc\":false,"
                         "\"NullsFirst\":null,\"Length\":0,\"OperatorClass\":\"\"}");
    }
    buffer_printf(out,
                  "],\"Unique\":%s,\"ConstraintBacked\":%s%s,\"ConstraintDeferrable\":%s,"
                  "\"ConstraintInitiallyDeferred\":%s,\"ConstraintNullsNotDistinct\":false,"
                  "\"ConstraintWithoutOverlaps\":false,\"Kind\":1,\"Method\":\"\","
                  "\"IncludeColumns\":null",
                  boolean(rule->kind != RULE_INDEX), boolean(backed),
                  named ? ",\"ConstraintNamed\":true" : "", boolean(rule->deferrable),
                  boolean(rule->deferred));
    wire_member(",\"Predicate\":", rule->expr ? rule->expr : "", out);
    wire_member(",\"PredicateDialect\":", rule->expr ? dialect(style) : "", out);
    buffer_putc(out, '}');
}

static void write_foreign_key(const Style *style, const SynthTable *table, const SynthRule *rule)
{
    Buffer *out = style->out;

    wire_member("{\"Name\":", rule->name, out);
    buffer_puts(out, ",\"Columns\":");
    wire_names(rule->columns, out);
    wire_member(",\"ReferencedSchema\":", is_postgres(style) ? table->schema : "", out);
    wire_member(",\"ReferencedTable\":", rule->parent, out);
    buffer_puts(out, ",\"ReferencedColumns\":");
    wire_names(rule->parent_columns, out);
    buffer_printf(out,
                  ",\"OnDelete\":%d,\"OnUpdate\":%d,\"Match\":0,\"Deferrable\":%s,"
                  "\"InitiallyDeferred\":%s}",
                  rule->on_delete, rule->on_update, boolean(rule->deferrable),
                  boolean(rule->deferred));
}

static void write_check(const Style *style, const SynthRule *rule)
{
    wire_member("{\"Name\":", rule->name, style->out);
    wire_member(",\"Expr\":", rule->expr, style->out);
    wire_member(",\"ExprDialect\":", dialect(style), style->out);
    buffer_putc(style->out, '}');
}

/* Unique indexes are listed with the others. */
static void write_rules(const Style *style, const SynthTable *table, const char *member,
                        SynthRuleKind kind)
{
    size_t count = 0;

    buffer_printf(style->out, ",\"%s\":", member);
    for (size_t i = 0; i < table->rule_count; i++) {
        const SynthRule *rule = &table->rules[i];
        if ((rule->kind == RULE_UNIQUE ? RULE_INDEX : rule->kind) != kind)
            continue;
        wire_item(count++, style->out);
        if (kind == RULE_INDEX)
            write_index(style, rule);
        else if (kind == RULE_FOREIGN)
            write_foreign_key(style, table, rule);
        else
            write_check(style, rule);
    }
    wire_end(count, style->out);
}

static void write_table(const Style *style, const SynthTable *table)
{
    const SynthRule *key = synth_table_primary_key(table);
    Buffer *out = style->out;

    wire_member("{\"Schema\":", is_postgres(style) ? table->schema : "", out);
    wire_member(",\"Name\":", table->name, out);
    buffer_puts(out, ",\"Columns\":");
    for (size_t i = 0; i < table->column_count; i++) {
        wire_item(i, out);
        write_column(style, &table->columns[i]);
    }
    wire_end(table->column_count, out);
    buffer_puts(out, ",\"PrimaryKey\":");
    if (key)
        write_index(style, key);
    else
        buffer_puts(out, "null");
    write_rules(style, table, "Indexes", RULE_INDEX);
    write_rules(style, table, "ForeignKeys", RULE_FOREIGN);
    write_rules(style, table, "CheckConstraints", RULE_CHECK);
    buffer_puts(out, ",\"ExcludeConstraints\":null,\"RLSEnabled\":false,\"RLSForced\":false,"
                     "\"Policies\":null,\"Comment\":\"\"}");
}

static void write_tables(const Style *style, TableSet set)
{
    buffer_puts(style->out, "{\"Tables\":[");
    for (size_t i = 0; i < set.count; i++) {
        buffer_puts(style->out, i ? "," : "");
        write_table(style, set.tables[i]);
    }
    buffer_puts(style->out, "],\"Views\":null,\"Sequences\":null}");
}

void write_schema(SynthEngine engine, TableSet set, Buffer *out)
{
    buffer_puts(out, ",\"schema\":");
    write_tables(&(Style){.engine = engine, .out = out}, set);
}

void write_schema_hash(SynthEngine engine, TableSet set, Buffer *out)
{
    Buffer text = {0};

    write_tables(&(Style){.engine = engine, .for_hash = true, .out = &text}, set);
    DigestText digest = digest_text(buffer_slice(&text));
    wire_member(",\"schema_hash\":", digest.text, out);
    buffer_free(&text);
}

void write_table_schema(SynthEngine engine, const SynthTable *table, Buffer *out)
{
    if (!engine_has_schemas(engine))
        return;
    wire_member("\"schema\":", table->schema, out);
    buffer_putc(out, ',');
}

static bool tables_differ(SynthEngine engine, const SynthTable *a, const SynthTable *b)
{
    Buffer text_a = {0}, text_b = {0};

    if (a == b)
        return false;
    write_table(&(Style){.engine = engine, .out = &text_a}, a);
    write_table(&(Style){.engine = engine, .out = &text_b}, b);
    bool differ = !slice_equal(buffer_slice(&text_a), buffer_slice(&text_b));
    buffer_free(&text_a);
    buffer_free(&text_b);
    return differ;
}

/* count is of the entries so far. before or after may be NULL. */
static void write_delta(const Style *style, size_t *count, const char *kind,
                        const SynthTable *before, const SynthTable *after)
{
    const SynthTable *table = after ? after : before;

    buffer_puts(style->out, (*count)++ ? "," : ",\"schema_delta\":[");
    buffer_printf(style->out, "{\"kind\":\"%s\",", kind);
    write_table_schema(style->engine, table, style->out);
    wire_member("\"table\":", table->name, style->out);
    if (before) {
        buffer_puts(style->out, ",\"before\":");
        write_table(style, before);
    }
    if (after) {
        buffer_puts(style->out, ",\"after\":");
        write_table(style, after);
    }
    buffer_putc(style->out, '}');
}

void write_schema_delta(SynthEngine engine, TableSet before, TableSet after, Buffer *out)
{
    const Style style = {.engine = engine, .out = out};
    size_t count = 0;

    if (before.tables == after.tables)
        return;
    for (size_t i = 0; i < before.count; i++) {
        const SynthTable *table = before.tables[i];
        if (!table_set_find(after, table->schema, table->name))
            write_delta(&style, &count, "drop_table", table, NULL);
    }
    for (size_t i = 0; i < after.count; i++) {
        const SynthTable *table = after.tables[i];
        if (!table_set_find(before, table->schema, table->name))
            write_delta(&style, &count, "add_table", NULL, table);
    }
    for (size_t i = 0; i < after.count; i++) {
        const SynthTable *table = after.tables[i];
        const SynthTable *old = table_set_find(before, table->schema, table->name);
        if (old && tables_differ(engine, old, table))
            write_delta(&style, &count, "alter_table", old, table);
    }
    buffer_puts(out, count ? "]" : "");
}
