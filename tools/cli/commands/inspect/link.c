#include "tools/cli/commands/inspect/inspect.h"

#include "replay/target/diff.h"
#include "tools/cli/output/format.h"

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
        format_table_name(source, delta->schema, delta->table, out);
        buffer_printf(out, ".%s", step->column->name);
    } else if (step->kind == STEP_ADD_PRIMARY_KEY || step->kind == STEP_DROP_PRIMARY_KEY) {
        buffer_puts(out, "primary key of ");
        format_table_name(source, delta->schema, delta->table, out);
    } else if (step->index) {
        buffer_printf(out, "index %s", step->index->name);
    } else if (step->check) {
        buffer_printf(out, "constraint %s", step->check->name);
    } else if (step->foreign_key) {
        buffer_printf(out, "foreign key %s", step->foreign_key->name);
    }
}

json_t *inspect_schema_changes(const Link *link)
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
            format_table_name(source, delta->schema, delta->table, &text);
            add_once(list, &text);
        }
    }
    arena_free(&arena);
    return list;
}

json_t *inspect_link_json(const Chain *chain, size_t index, uint64_t size_bytes)
{
    const Link *link = chain->links[index];
    json_t *out = json_object();

    json_object_set_new(out, "id", jsonout_text(link->id));
    json_object_set_new(out, "kind", json_string(link->is_full ? "full" : "incremental"));
    json_object_set_new(out, "parent", jsonout_text(link->parent_id));
    json_object_set_new(out, "segment", jsonout_text(chain->segments[link->segment].id));
    json_object_set_new(out, "created_at", jsonout_time(link->created_ns));
    json_object_set_new(out, "closed_at", jsonout_time(chain_closed_ms(chain, index) * NS_PER_MS));
    json_object_set_new(out, "start_position", format_position_json(link->start));
    json_object_set_new(out, "end_position", format_position_json(link->end));
    json_object_set_new(out, "records", jsonout_count((int64_t)link->record_count));
    json_object_set_new(out, "chunks", jsonout_count((int64_t)link->chunk_count));
    json_object_set_new(out, "bytes", jsonout_count((int64_t)size_bytes));
    json_object_set_new(out, "schema_changes", inspect_schema_changes(link));
    return out;
}
