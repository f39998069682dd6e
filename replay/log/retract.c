#include "replay/log/retract.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/log/keys.h"

typedef struct {
    Retraction *retraction;
    const Link *link; /* the one with the repeat */
    Position position;
    RecordVisitor retract;
    void *context;
    Buffer key;
} Search;

/* The values in Retraction.kept. A key that a row moves away from may be inserted again, by a
 * change that has moved out of the repeat. */
static char written, vacated;

void retraction_free(Retraction *retraction)
{
    map_free(&retraction->kept);
}

void retraction_see(Retraction *retraction, const Link *link, const Record *record)
{
    const Index *primary = record_primary_key(link, record);
    Buffer key = {0};

    if (!primary || record->after.count == 0)
        return;
    if (record_encode_key(record, record->before, primary, &key))
        map_put(&retraction->kept, buffer_slice(&key), &vacated);
    if (record_encode_key(record, record->after, primary, &key))
        map_put(&retraction->kept, buffer_slice(&key), &written);
    buffer_free(&key);
}

static bool retract_if_lost(void *context, const Record *record, Error *err)
{
    Search *search = context;

    if (position_compare(record->position, search->position) != ORDER_SAME)
        return true;
    search->retraction->found = true;

    const Index *primary = record_primary_key(search->link, record);
    if (record->kind != RECORD_INSERT || !primary ||
        !record_encode_key(record, record->after, primary, &search->key))
        return true;
    const void *kept = map_get(&search->retraction->kept, buffer_slice(&search->key));
    search->retraction->lost_insert |= !kept;
    if (kept == &written)
        return true;

    Field *fields = mem_alloc(primary->part_count, sizeof *fields);
    Record delete = {.kind = RECORD_DELETE,
                     .schema = record->schema,
                     .table = record->table,
                     .before = {fields, primary->part_count},
                     .position = record->position};
    image_find_key(record->after, primary, fields);
    bool ok = search->retract(search->context, &delete, err);
    free(fields);
    return ok;
}

bool retraction_find(Retraction *retraction, const ChainSource *source, size_t index,
                     Position position, RecordVisitor retract, void *context, Error *err)
{
    const Chain *chain = source->chain;
    Search search = {retraction, chain->links[index], position, retract, context};
    bool ok = true;

    retraction->found = false;
    for (size_t end = index; ok && !retraction->found && end > chain->first_read; end--) {
        if (position_compare(chain->links[end - 1]->end, position) == ORDER_BEFORE)
            break;
        ok = records_visit(source, end - 1, end, retract_if_lost, &search, err);
    }
    buffer_free(&search.key);
    return ok;
}
