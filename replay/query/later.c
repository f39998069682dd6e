#include "replay/query/later.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/gap.h"
#include "replay/budget.h"
#include "replay/log/txlog.h"
#include "replay/query/constraints.h"
#include "replay/query/footprint.h"
#include "replay/rows/row.h"

enum { SLOT_BYTES = 100 };

typedef struct Watched {
    const Cell *left; /* the values that the undo expects; absent where it does not care */
    bool existed;     /* after the transaction; if not, left has only the key */
    bool exists;
    bool *differs; /* for each column, from left */
    struct Watched *next;
} Watched;

typedef struct {
    const Table *table;
    ColumnList key;
    bool keyless;
    Map rows;
    Watched *first, **end;
} WatchedTable;

struct Later {
    Query *query;
    WatchedTable **tables;
    size_t table_count, row_count;
    uint64_t unwatched; /* for want of memory */
    Position commit;
    bool is_past;
    Buffer key;
    Arena arena;
};

Later *later_new(Query *query)
{
    Later *later = mem_alloc(1, sizeof *later);

    later->query = query;
    return later;
}

void later_free(Later *later)
{
    if (!later)
        return;
    for (size_t i = 0; i < later->table_count; i++)
        map_free(&later->tables[i]->rows);
    free((void *)later->tables);
    buffer_free(&later->key);
    arena_free(&later->arena);
    free(later);
}

static WatchedTable *find_table(const Later *later, const char *schema, const char *name)
{
    for (size_t i = 0; i < later->table_count; i++) {
        const Table *table = later->tables[i]->table;

        if (text_equal(table->name, name) && (!*table->schema || text_equal(table->schema, schema)))
            return later->tables[i];
    }
    return NULL;
}

void later_watch(Later *later, const Table *table, RowChange undo)
{
    WatchedTable *watched = find_table(later, table->schema, table->name);
    Arena *arena = &later->arena;

    if (!watched) {
        watched = arena_alloc(arena, 1, sizeof *watched);
        *watched = (WatchedTable){.table = table,
                                  .key = footprint_key_columns(table, arena),
                                  .keyless = constraints_row_key(table, arena).count == 0,
                                  .end = &watched->first};
        ARRAY_PUSH(later->tables, later->table_count, watched);
    }
    /* Nothing can take the place of a keyless row. */
    if (watched->keyless && !undo.before)
        return;
    if (arena->size_bytes + later->row_count * SLOT_BYTES >
        budget_total_bytes(later->query->memory_bytes) / 8) {
        later->unwatched++;
        return;
    }

    const Cell *source = undo.before ? undo.before : undo.after;
    Cell *left = arena_alloc(arena, table->column_count + 1, sizeof *left);
    for (size_t i = 0; i < table->column_count; i++) {
        bool matters = undo.before && (!undo.after || !cell_equal(undo.before[i], undo.after[i]));

        if (matters || column_list_find(watched->key, i) >= 0)
            left[i] = (Cell){arena_strndup(arena, source[i].data, source[i].size), source[i].size,
                             source[i].state};
    }
    Watched *row = arena_alloc(arena, 1, sizeof *row);
    *row = (Watched){.left = left,
                     .existed = undo.before != NULL,
                     .exists = undo.before != NULL,
                     .differs = arena_alloc(arena, table->column_count + 1, sizeof(bool))};
    footprint_key(left, watched->key, &later->key);
    map_put(&watched->rows, buffer_slice(&later->key), row);
    *watched->end = row;
    watched->end = &row->next;
    later->row_count++;
}

static Watched *find_row(Later *later, const WatchedTable *watched, const Cell *row)
{
    return footprint_key(row, watched->key, &later->key)
               ? map_get(&watched->rows, buffer_slice(&later->key))
               : NULL;
}

static void note_change(Later *later, const WatchedTable *watched, const Record *record)
{
    Arena arena = {0};

    if (record->kind == RECORD_TRUNCATE) {
        for (Watched *row = watched->first; row; row = row->next)
            row->exists = false;
        return;
    }
    RowChange change = footprint_read(record, watched->table, &arena);
    Watched *row = find_row(later, watched, change.before);
    if (row)
        row->exists = false;
    row = find_row(later, watched, change.after);
    if (row)
        row->exists = true;
    for (size_t i = 0; row && i < watched->table->column_count; i++)
        if (row->left[i].state != CELL_ABSENT && change.after[i].state != CELL_ABSENT)
            row->differs[i] = !cell_equal(row->left[i], change.after[i]);
    arena_free(&arena);
}

/* A transaction that a link leaves unfinished has committed at the source, so its changes count at
 * once. Seeing them again in the next link changes nothing. */
static bool consume(void *context, const Event *event, Error *err)
{
    Later *later = context;

    if (event->kind == EVENT_COMMIT)
        later->is_past |= position_at_or_before(later->commit, event->position);
    if (event->kind == EVENT_CHANGE && later->is_past) {
        const WatchedTable *watched =
            find_table(later, event->record->schema, event->record->table);

        if (watched)
            note_change(later, watched, event->record);
    }
    return stop_check(err);
}

static void show_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    query_progress(((Later *)context)->query, what, done, total);
}

static void warn_of_row(const WatchedTable *watched, const Watched *row)
{
    const Table *table = watched->table;
    Buffer key = {0}, columns = {0};

    for (size_t i = 0; row->exists && i < table->column_count; i++)
        if (row->differs[i])
            buffer_printf(&columns, "%s%s", columns.size ? ", " : "", table->columns[i].name);
    if (!columns.size && row->exists == row->existed)
        return;
    row_describe(table, row->left, watched->key, &key);
    if (columns.size)
        log_warn("%s %s: %s changed since, and will be left alone", table->name, buffer_text(&key),
                 columns.data);
    else if (row->exists)
        log_warn("%s %s: inserted again since, and will be left alone", table->name,
                 buffer_text(&key));
    else
        log_warn("%s %s: %s since, so its statement will find no row", table->name,
                 buffer_text(&key), watched->keyless ? "changed or deleted" : "deleted");
    buffer_free(&key);
    buffer_free(&columns);
}

bool later_warn(Later *later, size_t link, Position commit, Error *err)
{
    const Chain *chain = later->query->chain;
    Position start = chain->links[link]->start;

    later->commit = commit;
    TxLog *log = txlog_new(&(TxLogOptions){.source = query_source(later->query),
                                           .mode = READ_AS_RECORDED,
                                           .limit = limit_none(chain),
                                           .floor = transactions_floor_after_full(start),
                                           .commit = start,
                                           .context = later,
                                           .consume = consume,
                                           .progress = show_progress});
    bool ok = later->row_count == 0 || txlog_read(log, link, chain->link_count, err);
    txlog_free(log);
    if (!ok && err->kind == ERROR_STOPPED)
        return false;
    log_progress_end();
    for (size_t i = 0; i < later->table_count; i++)
        for (const Watched *row = later->tables[i]->first; row; row = row->next)
            warn_of_row(later->tables[i], row);

    /* The statements guard themselves, so none of these is a reason to refuse. */
    if (!ok)
        log_warn("more rows may have changed since: %s", err->message);
    for (size_t i = link + 1; i < chain->link_count; i++) {
        Buffer text = {0};

        if (chain->links[i]->gap == GAP_NONE)
            continue;
        gap_describe(chain, i, &text);
        log_warn("more rows may have changed since: %s", text.data);
        buffer_free(&text);
    }
    if (later->unwatched)
        log_warn("%" PRIu64 " rows were not checked for later changes; that takes more --memory",
                 later->unwatched);
    return true;
}
