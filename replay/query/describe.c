#include "replay/query/describe.h"

#include <inttypes.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/query/formats.h"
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

/* Adds to list the steps that alter a table. False if there is none. */
static bool add_steps(Dialect source, const Delta *delta, json_t *list)
{
    Arena arena = {0};
    Buffer text = {0};
    Steps steps = {0};

    if (delta->kind == DELTA_ALTER_TABLE && delta->before && delta->after)
        steps = diff_tables(delta->before, delta->after, &arena);
    for (size_t i = 0; i < steps.count; i++) {
        describe_step(&steps.items[i], delta, source, &text);
        add_once(list, &text);
    }
    arena_free(&arena);
    return steps.count > 0;
}

json_t *describe_schema_changes(const Link *link)
{
    static const char signs[] = {
        [DELTA_DROP_TABLE] = '-', [DELTA_ADD_TABLE] = '+', [DELTA_ALTER_TABLE] = '~'};
    Dialect source = link->schema->dialect;
    json_t *list = json_array();
    Buffer text = {0};

    for (const Delta *delta = link->deltas; delta < link->deltas + link->delta_count; delta++) {
        if (add_steps(source, delta, list))
            continue;
        buffer_putc(&text, signs[delta->kind]);
        describe_table_name(source, delta->schema, delta->table, &text);
        add_once(list, &text);
    }
    return list;
}

void describe_delta(Dialect source, const Delta *delta, Buffer *out)
{
    static const char *const verbs[] = {[DELTA_DROP_TABLE] = "dropped",
                                        [DELTA_ADD_TABLE] = "added",
                                        [DELTA_ALTER_TABLE] = "altered"};
    json_t *steps = json_array();

    add_steps(source, delta, steps);
    buffer_puts(out, "table ");
    describe_table_name(source, delta->schema, delta->table, out);
    buffer_printf(out, " %s", verbs[delta->kind]);
    for (size_t i = 0; i < json_array_size(steps); i++)
        buffer_printf(out, "%s%s", i ? ", " : ": ", json_string_value(json_array_get(steps, i)));
    json_decref(steps);
}

void describe_table_glob(const Table *table, Buffer *out)
{
    Buffer name = {0};

    describe_table_name(table->dialect, table->schema, table->name, &name);
    for (const char *c = buffer_text(&name); *c; c++) {
        if (strchr("*?[\\,", *c))
            buffer_putc(out, '\\');
        buffer_putc(out, *c);
    }
    buffer_free(&name);
}

void describe_tallies(Dialect source, const Tallies *tallies, Buffer *out)
{
    for (size_t i = 0; i < tallies->count; i++) {
        const Tally *tally = tallies->items[i];
        const char *separator = ": ";

        buffer_puts(out, i ? "; " : "");
        describe_table_name(source, tally->schema, tally->name, out);
        for (RecordKind kind = RECORD_INSERT; kind <= RECORD_TRUNCATE; kind++) {
            uint64_t count = tally->by_kind[kind];

            if (count && kind == RECORD_TRUNCATE)
                buffer_printf(out, "%struncated", separator);
            else if (count)
                buffer_printf(out, "%s%" PRIu64 " %s%s", separator, count, format_op(kind),
                              text_plural(count));
            separator = count ? ", " : separator;
        }
    }
}

json_t *describe_tally_json(const Tally *tally, bool is_full)
{
    static const char *const names[] = {"inserts", "updates", "deletes", "truncates"};
    json_t *out = json_pack("{s:o,s:o,s:I}", "schema", jsonout_text(tally->schema), "name",
                            jsonout_text(tally->name), "rows", (json_int_t)tally_rows(tally));

    for (size_t i = 0; !is_full && i < ARRAY_LEN(names); i++)
        json_object_set_new(out, names[i],
                            jsonout_count((int64_t)tally->by_kind[RECORD_INSERT + i]));
    return out;
}
