#include "tools/synth/model/psql.h"

#include "base/text.h"
#include "tools/synth/model/dump.h"

static void put_name(const char *opening, const char *name, Buffer *out)
{
    buffer_puts(out, opening);
    text_quote(slice_of(name), '"', out);
}

static void put_value(const char *opening, const char *value, Buffer *out)
{
    buffer_puts(out, opening);
    if (value)
        text_quote(slice_of(value), '\'', out);
    else
        buffer_puts(out, "NULL");
}

static void put_names(SynthNames names, Buffer *out)
{
    for (size_t i = 0; i < names.count; i++)
        put_name(i ? ", " : " (", names.items[i], out);
    buffer_putc(out, ')');
}

static void put_alter(const SynthTable *table, const char *action, const char *name, Buffer *out)
{
    put_name("ALTER TABLE ", table->name, out);
    put_name(action, name, out);
}

static void put_column_definition(const SynthColumn *column, Buffer *out)
{
    buffer_printf(out, " %s%s", column->type.sql, column->not_null ? " NOT NULL" : "");
    if (column->default_literal)
        put_value(" DEFAULT ", column->default_literal, out);
    if (column->default_expr)
        buffer_printf(out, " DEFAULT (%s)", column->default_expr);
    if (column->generated_expr)
        buffer_printf(out, " GENERATED ALWAYS AS (%s) STORED", column->generated_expr);
}

static void change_column(const SynthTable *table, const SynthColumn *old,
                          const SynthColumn *column, Buffer *out)
{
    const char *labels = column->type.enum_labels;

    if (!old) {
        if (labels)
            buffer_printf(out, "CREATE TYPE %s AS ENUM (%s);\n", column->type.sql, labels);
        put_alter(table, " ADD ", column->name, out);
        put_column_definition(column, out);
        buffer_puts(out, ";\n");
        return;
    }
    /* A workload adds one label at a time, at the end. */
    if (labels && !text_equal(labels, old->type.enum_labels))
        buffer_printf(out, "ALTER TYPE %s ADD VALUE %s;\n", column->type.sql,
                      labels + strlen(old->type.enum_labels) + 1);
    if (!text_equal(old->type.sql, column->type.sql)) {
        put_alter(table, " ALTER ", column->name, out);
        buffer_printf(out, " TYPE %s;\n", column->type.sql);
    }
    if (old->not_null != column->not_null) {
        put_alter(table, " ALTER ", column->name, out);
        buffer_printf(out, " %s NOT NULL;\n", column->not_null ? "SET" : "DROP");
    }
}

static bool has_rule(const SynthTable *table, const char *name)
{
    for (size_t i = 0; table && i < table->rule_count; i++)
        if (text_equal(table->rules[i].name, name))
            return true;
    return false;
}

static void add_rule(const SynthTable *table, const SynthRule *rule, Buffer *out)
{
    static const char *const kinds[] = {[RULE_PRIMARY] = " PRIMARY KEY",
                                        [RULE_UNIQUE] = " UNIQUE",
                                        [RULE_INDEX] = "",
                                        [RULE_CHECK] = " CHECK",
                                        [RULE_FOREIGN] = " FOREIGN KEY"};

    if (rule->kind == RULE_INDEX) {
        put_name("CREATE INDEX ", rule->name, out);
        put_name(" ON ", table->name, out);
    } else {
        put_alter(table, " ADD CONSTRAINT ", rule->name, out);
    }
    buffer_puts(out, kinds[rule->kind]);
    if (rule->kind == RULE_CHECK)
        buffer_printf(out, " (%s)", rule->expr);
    else
        put_names(rule->columns, out);
    if (rule->kind == RULE_FOREIGN) {
        /* The script spells out what a cascade does, so the key only checks at the commit. */
        put_name(" REFERENCES ", rule->parent, out);
        put_names(rule->parent_columns, out);
    }
    buffer_puts(out, rule->deferrable || rule->kind == RULE_FOREIGN
                         ? " DEFERRABLE INITIALLY DEFERRED;\n"
                         : ";\n");
}

static void drop_parts(const SynthTable *before, const SynthTable *after, Buffer *out)
{
    for (size_t i = 0; i < before->rule_count; i++) {
        const SynthRule *rule = &before->rules[i];
        if (has_rule(after, rule->name))
            continue;
        if (rule->kind == RULE_INDEX)
            put_name("DROP INDEX ", rule->name, out);
        else
            put_alter(before, " DROP CONSTRAINT ", rule->name, out);
        buffer_puts(out, ";\n");
    }
    for (size_t i = 0; i < before->column_count; i++) {
        if (!synth_table_column(after, before->columns[i].name)) {
            put_alter(before, " DROP ", before->columns[i].name, out);
            buffer_puts(out, ";\n");
        }
    }
}

void psql_table(const SynthTable *before, const SynthTable *after, Buffer *out)
{
    if (!after) {
        put_name("DROP TABLE ", before->name, out);
        buffer_puts(out, ";\n");
        return;
    }
    if (before) {
        drop_parts(before, after, out);
    } else {
        put_name("CREATE TABLE ", after->name, out);
        buffer_puts(out, " ();\n");
    }
    for (size_t i = 0; i < after->column_count; i++) {
        const SynthColumn *column = &after->columns[i];
        change_column(after, before ? synth_table_column(before, column->name) : NULL, column, out);
    }
    for (size_t i = 0; i < after->rule_count; i++)
        if (!has_rule(before, after->rules[i].name))
            add_rule(after, &after->rules[i], out);
}

void psql_identity(const SynthTable *table, Buffer *out)
{
    put_name("ALTER TABLE ", table->name, out);
    buffer_puts(out, " REPLICA IDENTITY FULL;\n");
}

static bool is_written(const SynthTable *table, SynthValues values, size_t place)
{
    return values[place] != SYNTH_ABSENT && !table->columns[place].generated_expr;
}

void psql_copy(const SynthTable *table, SynthValues const *rows, size_t count, Buffer *out)
{
    put_name("COPY ", table->name, out);
    buffer_puts(out, " FROM STDIN;\n");
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0, written = 0; i < table->column_count; i++) {
            if (!is_written(table, rows[row], i))
                continue;
            buffer_puts(out, written++ ? "\t" : "");
            dump_value(rows[row][i], out);
        }
        buffer_putc(out, '\n');
    }
    buffer_puts(out, "\\.\n");
}

/* A keyless table's rows are told apart by their text, which every type has. */
static void put_where(const SynthTable *table, SynthValues before, Buffer *out)
{
    bool keyless = !synth_table_primary_key(table);

    if (keyless)
        put_name(" WHERE ctid = (SELECT ctid FROM ", table->name, out);
    for (size_t i = 0, written = 0; i < table->column_count; i++) {
        if (!is_written(table, before, i))
            continue;
        buffer_puts(out, written++ ? " AND " : " WHERE ");
        put_name("", table->columns[i].name, out);
        if (keyless) {
            put_value("::text IS NOT DISTINCT FROM ", before[i], out);
            buffer_printf(out, "::%s::text", table->columns[i].type.sql);
        } else {
            put_value(" = ", before[i], out);
        }
    }
    buffer_puts(out, keyless ? " LIMIT 1)" : "");
}

static void put_insert(const SynthTable *table, SynthValues row, Buffer *out)
{
    put_name("INSERT INTO ", table->name, out);
    for (size_t i = 0; i < table->column_count; i++) {
        buffer_puts(out, i ? ", " : " VALUES (");
        if (is_written(table, row, i))
            put_value("", row[i], out);
        else
            buffer_puts(out, "DEFAULT");
    }
    buffer_puts(out, ");\n");
}

void psql_change(const SynthTable *table, SynthValues before, SynthValues after, Buffer *out)
{
    if (after && !before) {
        put_insert(table, after, out);
        return;
    }
    put_name(after ? "UPDATE " : "DELETE FROM ", table->name, out);
    for (size_t i = 0, written = 0; after && i < table->column_count; i++) {
        if (is_written(table, after, i)) {
            put_name(written++ ? ", " : " SET ", table->columns[i].name, out);
            put_value(" = ", after[i], out);
        }
    }
    if (before)
        put_where(table, before, out);
    buffer_puts(out, ";\n");
}

void psql_truncate(const SynthTable *table, Buffer *out)
{
    /* TRUNCATE is refused while a deferred check is pending. */
    put_name("DELETE FROM ", table->name, out);
    buffer_puts(out, ";\n");
}
