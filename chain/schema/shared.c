#include "chain/schema/shared.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/mem.h"
#include "chain/rawjson.h"
#include "chain/schema/read.h"

typedef struct {
    size_t holders;
    Arena arena;
    Slice text;
    Table table;
} SharedTable;

typedef struct {
    Schema schema; /* first, so that Pooled.value is both */
    SharedTable **tables;
    /* As a manifest had them, if they are small. The next one most likely has the same bytes. */
    Slice raw_tables, raw_views;
} SharedSchema;

enum { MOST_RAW_BYTES = 64 * 1024 };

/* Tables keep their order from link to link, so the search starts after the last one found. */
static SharedTable *find_table(const SharedSchema *near, Slice text, size_t *next)
{
    size_t count = near ? near->schema.table_count : 0;

    for (size_t i = 0; i < count; i++) {
        size_t place = (*next + i) % count;

        if (slice_equal(near->tables[place]->text, text)) {
            *next = place + 1;
            return near->tables[place];
        }
    }
    return NULL;
}

static SharedTable *read_table(Slice text, Dialect dialect, Error *err)
{
    json_t *json = fields_parse(text, err);

    if (!json)
        return NULL;

    SharedTable *shared = mem_alloc(1, sizeof *shared);
    Fields fields = {.arena = &shared->arena, .err = err};
    schema_read_table(&fields, json, dialect, &shared->table);
    json_decref(json);
    if (fields.failed) {
        arena_free(&shared->arena);
        free(shared);
        return NULL;
    }
    shared->text = (Slice){mem_strndup(text.data, text.size), text.size};
    return shared;
}

/* text is the whole schema in compact JSON, and list the Tables in it. */
static bool read_schema(Pooled *item, const SharedSchema *near, Slice text, Slice list,
                        Dialect dialect, Error *err)
{
    Arena *arena = &item->arena;
    RawItems items = rawjson_items(list);
    const char *list_end = list.data + list.size;
    size_t count = 0, next = 0, size = 1;
    Slice one;

    for (; rawjson_next(&items, NULL, &one); count++)
        size += one.size + 1;
    /* What is not a plain list of tables is left to the parser, which says what is wrong. */
    if (items.broken || items.is_object || size != list.size)
        count = 0;

    const char *head =
        arena_strndup(arena, text.data, (size_t)(list.data - text.data) + (count > 0));
    const char *tail = count ? list_end - 1 : list.data;
    const Schema *rest = schema_parse(arena_printf(arena, "%s%s", head, tail), dialect, arena, err);
    if (!rest)
        return false;

    SharedSchema *shared = arena_alloc(arena, 1, sizeof *shared);
    Table *tables = arena_alloc(arena, count, sizeof *tables);
    const char **parts = arena_alloc(arena, 2 * count + 2, sizeof *parts);
    Schema *schema = &shared->schema;

    *schema = *rest;
    schema->tables = tables;
    schema->table_count = 0;
    schema->digest = item->text;
    schema->text_parts = (Names){parts, 0};
    shared->tables = arena_alloc(arena, count, sizeof(SharedTable *));
    item->value = shared;
    parts[schema->text_parts.count++] = head;
    for (items = rawjson_items(list); count && rawjson_next(&items, NULL, &one);) {
        SharedTable *table = find_table(near, one, &next);

        if (!table || table->table.dialect != dialect)
            table = read_table(one, dialect, err);
        if (!table)
            return false;
        table->holders++;
        if (schema->table_count > 0)
            parts[schema->text_parts.count++] = ",";
        parts[schema->text_parts.count++] = table->text.data;
        shared->tables[schema->table_count] = table;
        tables[schema->table_count++] = table->table;
    }
    parts[schema->text_parts.count++] = arena_strdup(arena, tail);
    return true;
}

Pooled *shared_schema_hold(Pool *pool, Slice tables, Slice views, Dialect dialect, Error *err)
{
    const SharedSchema *near = pool->newest ? pool->newest->value : NULL;
    Buffer text = {0};

    if (near && near->raw_tables.size && slice_equal(near->raw_tables, tables) &&
        slice_equal(near->raw_views, views))
        return pool_hold(pool, slice_of(pool->newest->text));
    buffer_puts(&text, "{\"Tables\":");
    size_t start = text.size;
    rawjson_compact(tables, &text);
    size_t end = text.size;
    buffer_puts(&text, ",\"Views\":");
    rawjson_compact(views, &text);
    buffer_putc(&text, '}');

    DigestText digest = digest_text(buffer_slice(&text));
    Pooled *item = pool_hold(pool, slice_of(digest.text));
    if (!item->text) {
        item->text = arena_strdup(&item->arena, digest.text);
        if (!read_schema(item, near, buffer_slice(&text), (Slice){text.data + start, end - start},
                         dialect, err)) {
            shared_schema_release(item);
            item = NULL;
        } else if (tables.size + views.size <= MOST_RAW_BYTES) {
            SharedSchema *shared = (SharedSchema *)item->value;

            shared->raw_tables = arena_slice(&item->arena, tables);
            shared->raw_views = arena_slice(&item->arena, views);
        }
    }
    buffer_free(&text);
    return item;
}

void shared_schema_release(Pooled *item)
{
    const SharedSchema *shared = item && item->holders == 1 ? item->value : NULL;

    for (size_t i = 0; shared && i < shared->schema.table_count; i++) {
        SharedTable *table = shared->tables[i];

        if (--table->holders > 0)
            continue;
        free((void *)table->text.data);
        arena_free(&table->arena);
        free(table);
    }
    pool_release(item);
}
