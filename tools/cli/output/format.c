#include "tools/cli/output/format.h"

#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "broker/progress.h"
#include "replay/target/diff.h"
#include "store/fetcher.h"

bool links_measure(Store *store, const Chain *chain, size_t first, size_t count, ChunkSizes *out,
                   Error *err)
{
    Progress progress = {.clock = clock_system(), .unit = "chunks"};
    Request *requests = NULL;
    bool ok = true;

    *out = (ChunkSizes){0};
    for (size_t i = first; i < first + count; i++)
        for (size_t j = 0; j < chain->links[i]->chunk_count; j++)
            ARRAY_PUSH(requests, out->count,
                       (Request){.key = chain->links[i]->chunks[j].key,
                                 .limit_bytes = SIZE_MAX,
                                 .size_only = true});
    out->items = mem_alloc(out->count + 1, sizeof *out->items);

    Fetcher *fetcher = fetcher_new(store, requests, out->count, MIB);
    for (size_t i = 0; ok && i < out->count; i++) {
        Object object = {0};

        ok = fetcher_next(fetcher, &object, err);
        out->items[i] = object.status == OBJECT_MISSING ? -1 : (int64_t)object.size_bytes;
        buffer_free(&object.body);
        progress_log(&progress, "measuring", i, out->count);
    }
    log_progress_end();
    fetcher_free(fetcher);
    free(requests);
    return ok;
}

uint64_t link_bytes(const Link *link, const int64_t *sizes, size_t *missing)
{
    uint64_t total = link->manifest_bytes;

    *missing = 0;
    for (size_t i = 0; i < link->chunk_count; i++) {
        *missing += sizes[i] < 0;
        total += sizes[i] < 0 ? 0 : (uint64_t)sizes[i];
    }
    return total;
}

void link_table_name(const char *schema, const char *name, Buffer *out)
{
    if (*schema && !text_equal(schema, "public"))
        buffer_printf(out, "%s.", schema);
    buffer_puts(out, name);
}

/* A column with several changes is named once. */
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

static void describe_step(const Step *step, const Delta *delta, Buffer *out)
{
    bool adds = step->kind == STEP_ADD_COLUMN || step->kind >= STEP_ADD_PRIMARY_KEY;

    buffer_puts(out, step->kind <= STEP_DROP_COLUMN ? "-" : adds ? "+" : "~");
    if (step->column) {
        link_table_name(delta->schema, delta->table, out);
        buffer_printf(out, ".%s", step->column->name);
    } else if (step->kind == STEP_ADD_PRIMARY_KEY || step->kind == STEP_DROP_PRIMARY_KEY) {
        buffer_puts(out, "primary key of ");
        link_table_name(delta->schema, delta->table, out);
    } else if (step->index) {
        buffer_printf(out, "index %s", step->index->name);
    } else if (step->check) {
        buffer_printf(out, "constraint %s", step->check->name);
    } else if (step->foreign_key) {
        buffer_printf(out, "foreign key %s", step->foreign_key->name);
    }
}

json_t *link_schema_changes(const Link *link)
{
    static const char signs[] = {
        [DELTA_DROP_TABLE] = '-', [DELTA_ADD_TABLE] = '+', [DELTA_ALTER_TABLE] = '~'};
    json_t *list = json_array();
    Arena arena = {0};
    Buffer text = {0};

    for (size_t i = 0; i < link->delta_count; i++) {
        const Delta *delta = &link->deltas[i];
        Steps steps = {0};

        if (delta->kind == DELTA_ALTER_TABLE && delta->before && delta->after)
            steps = diff_tables(delta->before, delta->after, &arena);
        for (size_t j = 0; j < steps.count; j++) {
            describe_step(&steps.items[j], delta, &text);
            add_once(list, &text);
        }
        if (steps.count == 0) {
            buffer_putc(&text, signs[delta->kind]);
            link_table_name(delta->schema, delta->table, &text);
            add_once(list, &text);
        }
    }
    arena_free(&arena);
    return list;
}

json_t *link_position_to_json(Position position)
{
    return position_is_empty(position) ? json_null() : jsonout_text(position_format(position).text);
}

json_t *link_to_json(const Chain *chain, size_t index, uint64_t size_bytes)
{
    const Link *link = chain->links[index];
    json_t *out = json_object();

    json_object_set_new(out, "id", jsonout_text(link->id));
    json_object_set_new(out, "kind", json_string(link->is_full ? "full" : "incremental"));
    json_object_set_new(out, "parent", jsonout_text(link->parent_id));
    json_object_set_new(out, "segment", jsonout_text(chain->segments[link->segment].id));
    json_object_set_new(out, "created_at", jsonout_time(link->created_ns));
    json_object_set_new(out, "closed_at", jsonout_time(chain_closed_ms(chain, index) * NS_PER_MS));
    json_object_set_new(out, "start_position", link_position_to_json(link->start));
    json_object_set_new(out, "end_position", link_position_to_json(link->end));
    json_object_set_new(out, "records", jsonout_count((int64_t)link->record_count));
    json_object_set_new(out, "chunks", jsonout_count((int64_t)link->chunk_count));
    json_object_set_new(out, "bytes", jsonout_count((int64_t)size_bytes));
    json_object_set_new(out, "schema_changes", link_schema_changes(link));
    return out;
}

TimeText link_time(int64_t unix_ms)
{
    return time_format(unix_ms / 1000 * NS_PER_SECOND);
}

json_t *link_cursor_to_json(const Cursor *cursor)
{
    return json_pack("{s:o,s:o,s:o}", "id", jsonout_text(cursor->link_id), "position",
                     link_position_to_json(cursor->commit), "created_at",
                     jsonout_time(cursor->link_created_ns));
}

TimeText link_clock_time(int64_t unix_ms, bool with_day)
{
    time_t seconds = unix_ms / 1000;
    struct tm parts;
    TimeText out;

    gmtime_r(&seconds, &parts);
    strftime(out.text, sizeof out.text, with_day ? "%m-%d %H:%M:%S" : "%H:%M:%S", &parts);
    return out;
}

bool links_span_days(const Chain *chain)
{
    const int64_t day_ns = NS_PER_SECOND * 24 * 3600;

    return chain->links[0]->created_ns / day_ns !=
           chain->links[chain->link_count - 1]->created_ns / day_ns;
}
