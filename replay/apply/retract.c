#include "replay/apply/retract.h"

typedef struct {
    Retraction *retraction;
    Pending *pending;
    Tables *tables;
    Position position;
    bool found;
} Search;

/* The values in Retraction.kept. A key that a row moves away from may be inserted again, by a
 * change that has moved out. */
static char written, vacated;

void retraction_free(Retraction *retraction)
{
    map_free(&retraction->kept);
}

static Slice key_of(const Mapped *mapped, const Cell *row, Buffer *key)
{
    buffer_truncate(key, 0);
    buffer_append(key, mapped->name, strlen(mapped->name) + 1);
    row_encode(row, mapped->identity.primary, key);
    return buffer_slice(key);
}

/* out->mapped is NULL unless record writes a row with a primary key. Its table may be gone by now,
 * or the record of an older shape; then no row of it is left. */
static bool convert_keyed(Tables *tables, const Record *record, Arena *arena, TableChange *out,
                          Error *err)
{
    Mapped *mapped;
    Error unfit;

    out->mapped = NULL;
    if (!tables_find(tables, record->schema, record->table, &mapped, err))
        return err->kind == ERROR_REFUSED;
    if (mapped->identity.primary.count &&
        convert_record(tables, mapped, record, arena, &out->change, &unfit) &&
        row_has_key(out->change.after, mapped->identity.primary))
        out->mapped = mapped;
    return true;
}

bool retraction_see(Retraction *retraction, Tables *tables, const Record *record, Error *err)
{
    Arena arena = {0};
    Buffer key = {0};
    TableChange seen;

    if (record->after.count == 0)
        return true;

    bool ok = convert_keyed(tables, record, &arena, &seen, err);
    if (ok && seen.mapped) {
        const Cell *before = seen.change.before;

        if (before && row_has_key(before, seen.mapped->identity.primary))
            map_put(&retraction->kept, key_of(seen.mapped, before, &key), &vacated);
        map_put(&retraction->kept, key_of(seen.mapped, seen.change.after, &key), &written);
    }
    buffer_free(&key);
    arena_free(&arena);
    return ok;
}

static bool retract_insert(void *context, const Record *record, Error *err)
{
    Search *search = context;
    Batch *batch = &search->pending->batch;
    Buffer key = {0};
    TableChange insert;

    if (position_compare(record->position, search->position) != ORDER_SAME)
        return true;
    search->found = true;
    if (record->kind != RECORD_INSERT)
        return true;
    if (!convert_keyed(search->tables, record, &batch->cells, &insert, err))
        return false;
    if (insert.mapped) {
        const Cell *row = insert.change.after;
        const void *kept = map_get(&search->retraction->kept, key_of(insert.mapped, row, &key));

        if (kept != &written)
            batch_add(batch, insert.mapped,
                      (Change){.op = ROWS_DELETE, .before = row, .lenient = true});
        search->retraction->lost_insert |= !kept;
    }
    buffer_free(&key);
    return pending_make_room(search->pending, err);
}

bool retraction_apply(Retraction *retraction, Pending *pending, Tables *tables, size_t link,
                      Position position, bool *found, Error *err)
{
    const Chain *chain = pending->job->chain;
    Search search = {
        .retraction = retraction, .pending = pending, .tables = tables, .position = position};

    for (size_t end = link; !search.found && end > chain->first_read; end--) {
        if (position_compare(chain->links[end - 1]->end, position) == ORDER_BEFORE)
            break;
        if (!job_visit_links(pending->job, end - 1, end, retract_insert, &search, err))
            return false;
    }
    *found = search.found;
    /* The deletes belong to no transaction that could be forgotten. */
    pending_keep_open(pending);
    return true;
}
