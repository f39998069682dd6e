#include "chain/chain.h"

#include "base/text.h"
#include "base/timefmt.h"

int64_t chain_closed_ms(const Chain *chain, size_t index)
{
    const Link *link = chain->links[index];
    const Link *next = index + 1 < chain->link_count ? chain->links[index + 1] : NULL;
    int64_t stored_ms = link ? link->stored_ms : 0;
    int64_t next_ms = next ? (next->created_ns + NS_PER_MS - 1) / NS_PER_MS : 0;

    if (stored_ms == 0 || next_ms == 0)
        return stored_ms ? stored_ms : next_ms;
    return stored_ms < next_ms ? stored_ms : next_ms;
}

bool chain_find(const Chain *chain, const char *id_prefix, size_t *index, Error *err)
{
    const Link *found = NULL;

    for (size_t i = chain->first_read; *id_prefix && i < chain->link_count; i++) {
        const Link *link = chain->links[i];
        if (!text_starts_with(link->id, id_prefix))
            continue;
        if (found)
            return FAIL(err, ERROR_USAGE, "give more of the id",
                        "\"%s\" is ambiguous: it starts both %s and %s", id_prefix, found->id,
                        link->id);
        found = link;
        *index = i;
    }
    return found || FAIL(err, ERROR_USAGE, "list the links with: tailrace inspect STORE --all",
                         "the chain has no link \"%s\"", id_prefix);
}

const char *codec_name(Codec codec)
{
    static const char *const names[] = {[CODEC_NONE] = "none",
                                        [CODEC_GZIP] = "gzip",
                                        [CODEC_ZSTD] = "zstd",
                                        [CODEC_SNIFF] = "auto"};

    return names[codec];
}

uint64_t link_fill_records(const Link *link)
{
    const uint64_t begin_and_commit = 2;
    uint64_t count = 0;

    for (size_t i = 0; i < link->delta_count; i++)
        count += link->deltas[i].fill_rows ? link->deltas[i].fill_rows + begin_and_commit : 0;
    return count;
}

size_t chain_next_incremental(const Chain *chain, size_t index)
{
    while (index < chain->link_count && chain->links[index]->is_full)
        index++;
    return index;
}

bool chain_link_is_merged(const Chain *chain, size_t index)
{
    return chain->segments[chain->links[index]->segment].merged;
}

bool chain_follows_snapshot(const Chain *chain, size_t index)
{
    return index == 1 && chain->links[0] &&
           position_equal(chain->links[0]->end, chain->links[1]->start);
}

const TableData *full_table_data(const Link *full, const Table *table)
{
    /* As in schema_table: callers ask in the full's own order, so the search goes on from the last.
     */
    static _Thread_local size_t last_place;
    size_t place = last_place;

    for (size_t tried = 0; tried < full->table_count; tried++, place++) {
        place = place < full->table_count ? place : 0;
        const TableData *data = &full->tables[place];
        if (text_equal(data->name, table->name) &&
            (!*table->schema || text_equal(data->schema, table->schema))) {
            last_place = place;
            return data;
        }
    }
    return NULL;
}
