#include "chain/tally.h"

#include <stdlib.h>

#include "base/mem.h"

Tally *tallies_find(Tallies *tallies, const char *schema, const char *name)
{
    buffer_truncate(&tallies->key, 0);
    buffer_append(&tallies->key, schema, strlen(schema) + 1);
    buffer_puts(&tallies->key, name);
    Tally *tally = map_get(&tallies->by_name, buffer_slice(&tallies->key));
    if (tally)
        return tally;
    tally = arena_alloc(&tallies->arena, 1, sizeof *tally);
    tally->schema = arena_strdup(&tallies->arena, schema);
    tally->name = arena_strdup(&tallies->arena, name);
    map_put(&tallies->by_name, buffer_slice(&tallies->key), tally);
    ARRAY_PUSH(tallies->items, tallies->count, tally);
    return tally;
}

bool tallies_of_link(Tallies *tallies, Store *store, Keyring *keyring, const Link *link,
                     size_t budget_bytes, Error *err)
{
    for (const TableData *table = link->tables; table < link->tables + link->table_count; table++)
        tallies_find(tallies, table->schema, table->name)->by_kind[RECORD_ROW] = table->row_count;
    if (link->is_full)
        return true;

    const ChunkRef **chunks = arena_alloc(&tallies->arena, link->chunk_count + 1, sizeof *chunks);
    for (size_t i = 0; i < link->chunk_count; i++)
        chunks[i] = &link->chunks[i];
    Feed *feed = feed_new(store, keyring, chunks, link->chunk_count, budget_bytes);
    bool ok = true;
    for (size_t i = 0; ok && i < link->chunk_count; i++) {
        const Record *record;

        ok = feed_open_next(feed, err);
        while (ok && (ok = feed_read(feed, &record, err)) && record)
            if (record->kind >= RECORD_INSERT)
                tallies_find(tallies, record->schema, record->table)->by_kind[record->kind]++;
    }
    feed_free(feed);
    return ok;
}

void tallies_free(Tallies *tallies)
{
    free((void *)tallies->items);
    map_free(&tallies->by_name);
    buffer_free(&tallies->key);
    arena_free(&tallies->arena);
    *tallies = (Tallies){0};
}

uint64_t tally_rows(const Tally *tally)
{
    return tally->by_kind[RECORD_ROW] + tally->by_kind[RECORD_INSERT] +
           tally->by_kind[RECORD_UPDATE] + tally->by_kind[RECORD_DELETE];
}
