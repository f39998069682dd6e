#include "replay/query/describe.h"

#include "base/text.h"
#include "replay/target/diff.h"

void describe_table_name(Dialect source, const char *schema, const char *name, Buffer *out)
{
    if (source == DIALECT_POSTGRES && *schema && !text_equal(schema, "public"))
        buffer_printf(out, "%s.", schema);
    buffer_puts(out, name);
}

/* Takes text. A column with several changes is named once. */
static void add_once(json_t *list, Buffer *text)
{
    json_t *item = jsonout_slice(buffer_slice(text));

    buffer_free(text);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_equal(json_array_get(list, i), item)) {
            json_decref(item);
            return;
        }
    }
    json_array_append_new(list, item);
}

static char sign_of(StepKind kind)
{
    if (kind <= STEP_DROP_COLUMN)
        return '-';
    return kind == STEP_ADD_COLUMN || kind >= STEP_ADD_PRIMARY_KEY ? '+' : '~';
}

static void describe_step(const Step *step, const Delta *delta, Dialect source, Buffer *out)
{
    buffer_putc(out, sign_of(step->kind));
    if (step->column) {
        describe_table_name(source, delta->schema, delta->table, out);
        buffer_printf(out, ".%s", step->column->name);
    } else if (step->kind == STEP_ADD_PRIMARY_KEY || step->kind == STEP_DROP_PRIMARY_KEY) {
        buffer_puts(out, "primary key of ");
        describe_table_name(source, delta->schema, delta->table, out);
    } else if (step->index) {
        buffer_printf(out, "index %s", step->index->name);
    } else if (step->check) {
        buffer_printf(out, "constraint %s", step->check->name);
    } else if (step->foreign_key) {
        buffer_printf(out, "foreign key %s", step->foreign_key->name);
    }
}

json_t *describe_schema_changes(const Link *link)
{
    static const char signs[] = {
        [DELTA_DROP_TABLE] = '-', [DELTA_ADD_TABLE] = '+', [DELTA_ALTER_TABLE] = '~'};
    Dialect source = link->schema->dialect;
    json_t *list = json_array();
    Arena arena = {0};
    Buffer text = {0};

    for (size_t i = 0; i < link->delta_count; i++) {
        const Delta *delta = &link->deltas[i];
        Steps steps = {0};

        if (delta->kind == DELTA_ALTER_TABLE && delta->before && delta->after)
            steps = diff_tables(delta->before, delta->after, &arena);
        for (size_t j = 0; j < steps.count; j++) {
            describe_step(&steps.items[j], delta, source, &text);
            add_once(list, &text);
        }
        if (steps.count == 0) {
            buffer_putc(&text, signs[delta->kind]);
            describe_table_name(source, delta->schema, delta->table, &text);
            add_once(list, &text);
        }
    }
    arena_free(&arena);
    return list;
}
