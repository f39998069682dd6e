#include "replay/query/overlays.h"

#include <assert.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/log/txlog.h"
#include "replay/names.h"
#include "replay/parents/parents.h"
#include "replay/proof/source.h"
#include "replay/query/cascades.h"
#include "replay/query/row_file.h"
#include "replay/rows/identity.h"
#include "replay/target/diff.h"

enum { ROWS_BETWEEN_REPORTS = 4096 };

/* A table of the full. */
typedef struct {
    const Table *table;
    Overlay *overlay; /* NULL if it is not wanted, or was given up */
    ColumnList stored;
    bool is_plain;  /* as far as the manifests show */
    bool has_heirs; /* it may still cascade, unrecorded, into a table that has an overlay */
} Entry;

struct Overlays {
    Query *query;
    OverlayRequest request;
    const Link *full;
    Entry *entries; /* in the order of the full's schema */
    size_t entry_count, covered;
    bool covers_all;
    Map by_name;
    Arena arena;

    /* While the log is read. */
    TxLog *log;
    bool is_marked;
    bool began_after_mark;
    size_t size_bytes; /* of all overlays */
    RowFile *open;     /* the open transaction: for each change its entry, before and after */
    ReadRow rows[3];
    Arena cells;
};

static Entry *find_entry(const Overlays *o, const char *schema, const char *name)
{
    Entry *entry = map_get(&o->by_name, slice_of(name));

    assert(o->entries);
    /* A chain covers one namespace, so a name nearly always is enough. */
    if (entry && *entry->table->schema && !text_equal(entry->table->schema, schema)) {
        const Table *table = schema_table(o->full->schema, schema, name);

        return table ? &o->entries[table - o->full->schema->tables] : NULL;
    }
    return entry;
}

static void give_up(Overlays *o, Entry *entry, const char *reason)
{
    if (!entry->overlay)
        return;
    log_debug("%s needs a scratch copy: %s", entry->table->name, reason);
    o->size_bytes -= overlay_size_bytes(entry->overlay);
    overlay_free(entry->overlay);
    entry->overlay = NULL;
    o->covered--;
    o->covers_all = false;
}

static void give_up_all(Overlays *o, const char *reason)
{
    for (size_t i = 0; i < o->entry_count; i++)
        give_up(o, &o->entries[i], reason);
    o->covers_all = false;
}

static bool has_same_columns(const Table *a, const Table *b)
{
    for (size_t i = 0; a && b && i < a->column_count && i < b->column_count; i++)
        if (!text_equal(a->columns[i].name, b->columns[i].name))
            return false;
    return a && b && a->column_count == b->column_count;
}

bool overlays_may_be_child(const Link *full, const Table *parent, const Table *child)
{
    if (!parents_may_inherit(parent, child))
        return false;
    if (parents_is_bare(parent) && parents_is_named_after(parent, child))
        return true;
    const TableData *all = full_table_data(full, parent), *part = full_table_data(full, child);
    return all && part && part->row_count > 0 && part->row_count <= all->row_count &&
           (parents_is_bare(parent) || parents_is_named_after(parent, child) ||
            (child->column_count > parent->column_count && parent->column_count > 1));
}

static bool may_be_parent(const Link *full, const Schema *schema, const Table *table)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (!text_equal(schema->tables[i].name, table->name) &&
            overlays_may_be_child(full, table, &schema->tables[i]))
            return true;
    return false;
}

static bool is_unchanged_in(const Link *link, const Schema *previous, const Table *table)
{
    for (const Delta *delta = link->deltas; delta < link->deltas + link->delta_count; delta++)
        if (text_equal(delta->table, table->name) || has_same_columns(delta->before, table) ||
            has_same_columns(delta->after, table))
            return false;
    if (link->schema == previous)
        return true;
    const Table *now = schema_table(link->schema, table->schema, table->name);
    return has_same_columns(now, table) && diff_same_table(now, table);
}

/* Gives up each table that a change to parent cascades into; with no record, any change. */
static void give_up_heirs(Overlays *o, Entry *parent, const Record *record)
{
    bool has_others = false;

    if (!parent->has_heirs)
        return;
    parent->has_heirs = false;
    for (Entry *child = o->entries; child < o->entries + o->entry_count; child++) {
        for (size_t i = 0; i < child->table->foreign_key_count; i++) {
            const ForeignKey *key = &child->table->foreign_keys[i];

            if (!cascades_unrecorded(child->table, key) ||
                !text_equal(key->parent_table, parent->table->name))
                continue;
            if (record && !cascades_set_off(key, record)) {
                has_others = true;
                continue;
            }
            give_up(o, child, "a change may cascade into it");
            give_up_heirs(o, child, NULL);
        }
    }
    parent->has_heirs = has_others;
}

static void plan_tables(Overlays *o)
{
    const OverlayRequest *request = &o->request;
    const Link *const *links = o->query->chain->links;
    const Schema *schema = o->full->schema;
    size_t first = request->point->full + 1, end = request->point->limit.end;

    o->entry_count = schema->table_count;
    o->entries = arena_alloc(&o->arena, o->entry_count + 1, sizeof *o->entries);
    o->covers_all = true;
    for (size_t i = 0; i < o->entry_count; i++) {
        Entry *entry = &o->entries[i];
        const Table *table = entry->table = &schema->tables[i];

        map_put(&o->by_name, slice_of(table->name), entry);
        entry->has_heirs = schema->dialect == DIALECT_MYSQL;
        entry->is_plain = true;
        for (size_t j = first; entry->is_plain && j < end; j++)
            entry->is_plain = is_unchanged_in(links[j], links[j - 1]->schema, table);
        if (!filter_takes(request->filter, table->schema, table->name))
            continue;
        const Map *only = request->only
                              ? map_get(request->only, slice_of(names_of_table(table, &o->arena)))
                              : NULL;
        entry->stored = identity_of(table, &o->arena).stored;
        entry->overlay = overlay_new(table, only);
        o->size_bytes += overlay_size_bytes(entry->overlay);
        o->covered++;
        if (!entry->is_plain || may_be_parent(o->full, schema, table) ||
            may_be_parent(o->full, links[end - 1]->schema, table))
            give_up(o, entry, "its life is not plain");
    }
    for (size_t i = 0; i < o->entry_count; i++)
        if (!o->entries[i].is_plain)
            give_up_heirs(o, &o->entries[i], NULL);
    for (size_t j = first; j < end; j++) {
        const Schema *later = links[j]->schema;

        for (size_t i = 0; later != links[j - 1]->schema && i < later->table_count; i++)
            if (!find_entry(o, later->tables[i].schema, later->tables[i].name) &&
                filter_takes(request->filter, later->tables[i].schema, later->tables[i].name))
                o->covers_all = false;
    }
}

static bool convert_image(const Table *table, Image image, Arena *arena, Cell **out, Error *err)
{
    *out = arena_alloc(arena, table->column_count + 1, sizeof **out);
    for (const Field *field = image.fields; field < image.fields + image.count; field++) {
        size_t place = 0;

        while (place < table->column_count && !slice_is(field->name, table->columns[place].name))
            place++;
        if (place == table->column_count)
            return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a row of %s has the unknown column %.*s",
                        table->name, (int)field->name.size, field->name.data);
        const Column *column = &table->columns[place];
        if (!*column->generated && !cell_from_field(field, &column->type, table->dialect, true,
                                                    arena, &(*out)[place], err))
            return WRAP(err, "%s.%s", table->name, column->name);
    }
    return true;
}

static bool is_described(const Overlays *o, const Event *event)
{
    const Link *const *links = o->query->chain->links;
    const Record *record = event->record;

    return schema_table(links[event->link]->schema, record->schema, record->table) ||
           schema_table(links[event->link - 1]->schema, record->schema, record->table);
}

static bool hold_change(Overlays *o, const Event *event, Error *err)
{
    const Record *record = event->record;
    Entry *entry = find_entry(o, record->schema, record->table);
    Cell *before = NULL, *after = NULL;
    Error unfit;

    if (event->novelty != CHANGE_IS_NEW || event->moved)
        give_up_all(o, "a change may be one that came before");
    else if (!entry && !is_described(o, event))
        give_up_all(o, "the log has rows for a table that no manifest describes");
    if (!entry)
        return true;
    if (record->kind == RECORD_UPDATE || record->kind == RECORD_DELETE)
        give_up_heirs(o, entry, record);
    if (record->kind == RECORD_TRUNCATE)
        give_up(o, entry, "it is truncated");
    if (!entry->overlay)
        return true;

    const Table *table = entry->table;
    size_t place = (size_t)(entry - o->entries);
    bool ok = true;
    if ((record->kind == RECORD_INSERT ||
         convert_image(table, record->before, &o->cells, &before, &unfit)) &&
        (record->kind == RECORD_DELETE ||
         convert_image(table, record->after, &o->cells, &after, &unfit))) {
        if (!o->open)
            o->open = row_file_new(o->request.budget_bytes / 4);
        ok = row_file_add(o->open, &(Cell){(const char *)&place, sizeof place, CELL_SET}, 1, err) &&
             row_file_add(o->open, before, table->column_count, err) &&
             row_file_add(o->open, after, table->column_count, err);
    } else {
        give_up(o, entry, unfit.message);
    }
    arena_free(&o->cells);
    return ok;
}

static void keep_in_budget(Overlays *o)
{
    while (o->covered && o->size_bytes > o->request.budget_bytes) {
        size_t largest = 0, largest_bytes = 0;

        for (size_t i = 0; i < o->entry_count; i++) {
            const Overlay *overlay = o->entries[i].overlay;

            if (overlay && overlay_size_bytes(overlay) >= largest_bytes) {
                largest = i;
                largest_bytes = overlay_size_bytes(overlay);
            }
        }
        give_up(o, &o->entries[largest], "its changes outgrow the memory");
    }
}

static bool apply_held(Overlays *o, Error *err)
{
    for (uint64_t offset = 0; o->open && o->covered && offset < row_file_size(o->open);) {
        size_t place;

        for (size_t i = 0; i < ARRAY_LEN(o->rows); i++)
            if (!row_file_read(o->open, &offset, &o->rows[i], err))
                return false;
        memcpy(&place, o->rows[0].cells->data, sizeof place);
        Entry *entry = &o->entries[place];
        if (!entry->overlay)
            continue;
        o->size_bytes -= overlay_size_bytes(entry->overlay);
        bool fits = overlay_apply(entry->overlay, (RowChange){o->rows[1].cells, o->rows[2].cells});
        o->size_bytes += overlay_size_bytes(entry->overlay);
        if (!fits)
            give_up(o, entry, "a change does not name a whole key, or does not fit the others");
        keep_in_budget(o);
    }
    return true;
}

static void mark_all(Overlays *o)
{
    for (size_t i = 0; !o->is_marked && i < o->entry_count; i++)
        if (o->entries[i].overlay)
            overlay_mark(o->entries[i].overlay);
    o->is_marked = true;
}

static bool consume(void *context, const Event *event, Error *err)
{
    Overlays *o = context;
    const Limit *since = o->is_marked ? NULL : &o->request.since->limit;
    bool ok = true;

    switch (event->kind) {
    case EVENT_BEGIN:
        o->began_after_mark = since && limit_bars_begin(since, event->position);
        break;
    case EVENT_CHANGE:
        ok = hold_change(o, event, err);
        break;
    case EVENT_COMMIT:
        if (since && (o->began_after_mark || event->link >= since->end ||
                      limit_bars_commit(since, event->position)))
            mark_all(o);
        ok = apply_held(o, err);
        /* fall through */
    case EVENT_ABORT:
        row_file_free(o->open);
        o->open = NULL;
        break;
    case EVENT_SNAPSHOT:
    case EVENT_FILL: /* its table has changed, and so has no overlay */
        break;
    case EVENT_RETRACT:
    case EVENT_LINK_END:
        if (event->kind == EVENT_RETRACT || event->rewritten)
            give_up_all(o, "a link was smart-compacted");
    }
    if (!o->covered)
        txlog_halt(o->log);
    return ok && stop_check(err);
}

static void show_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    query_progress(((Overlays *)context)->query, what, done, total);
}

static bool read_log(Overlays *o, Error *err)
{
    const ChainPoint *point = o->request.point;
    Names warnings = {0};
    Inferences inferences = {.policy = INFER_NOTHING, .warnings = &warnings, .arena = &o->arena};

    o->log = txlog_new(&(TxLogOptions){.source = query_source(o->query),
                                       .mode = READ_EXACTLY,
                                       .limit = point->limit,
                                       .floor = transactions_floor_after_full(o->full->end),
                                       .commit = o->full->end,
                                       .inferences = &inferences,
                                       .context = o,
                                       .consume = consume,
                                       .progress = show_progress});
    bool ok = txlog_read(o->log, point->full + 1, point->limit.end, err);
    txlog_free(o->log);
    if (!ok && err->kind == ERROR_REFUSED) {
        give_up_all(o, err->message);
        ok = true;
    }
    return ok;
}

Overlays *overlays_read(Query *query, const OverlayRequest *request, Error *err)
{
    Overlays *o = mem_alloc(1, sizeof *o);

    *o = (Overlays){
        .query = query, .request = *request, .full = query->chain->links[request->point->full]};
    plan_tables(o);
    if (!request->since)
        mark_all(o);
    if (!o->covered || read_log(o, err))
        return o;
    overlays_free(o);
    return NULL;
}

void overlays_free(Overlays *o)
{
    if (!o)
        return;
    for (size_t i = 0; i < o->entry_count; i++)
        overlay_free(o->entries[i].overlay);
    for (size_t i = 0; i < ARRAY_LEN(o->rows); i++)
        read_row_free(&o->rows[i]);
    row_file_free(o->open);
    map_free(&o->by_name);
    arena_free(&o->arena);
    free(o);
}

bool overlays_cover_all(const Overlays *o)
{
    return o->covers_all;
}

bool overlays_cover_none(const Overlays *o)
{
    return o->covered == 0;
}

bool overlays_cover(const Overlays *o, const Table *table)
{
    const Entry *entry = find_entry(o, table->schema, table->name);

    return entry && entry->overlay;
}

static bool fail_on_row(const Entry *entry, const Cell *row, const char *what, Error *err)
{
    Buffer text = {0};

    row_describe(entry->table, row, entry->stored, &text);
    error_set(err, ERROR_DAMAGED, "name an earlier point, or one from the next full on",
              "the links after it %s: %s (%s)", what, entry->table->name, buffer_text(&text));
    buffer_free(&text);
    return false;
}

typedef struct {
    const Overlays *overlays;
    const Entry *entry;
    RowVisitor visit;           /* for a scan; else NULL */
    ChangeVisitor visit_change; /* else this */
    void *context;
    uint64_t done, total;
} Scan;

static bool pass_on(void *context, RowChange change, Error *err)
{
    const Scan *scan = context;

    if (scan->visit)
        return !change.after || scan->visit(scan->context, change.after, err);
    return (!change.before && !change.after) || scan->visit_change(scan->context, change, err);
}

static bool see_full_row(void *context, const Cell *row, Error *err)
{
    Scan *scan = context;
    RowChange change;
    FullRow seen = overlay_see_full_row(scan->entry->overlay, row, &change);

    if (++scan->done % ROWS_BETWEEN_REPORTS == 0) {
        query_progress(scan->overlays->query, scan->entry->table->name, scan->done, scan->total);
        if (!stop_check(err))
            return false;
    }
    if (seen == FULL_ROW_CONFLICT)
        return fail_on_row(scan->entry, row, "insert a row that it has", err);
    if (seen == FULL_ROW_TAKEN)
        return pass_on(scan, change, err);
    return !scan->visit || scan->visit(scan->context, row, err);
}

static bool read_full(Scan *scan, Error *err)
{
    const Query *query = scan->overlays->query;
    const Link *full = scan->overlays->full;
    RowSource source = source_of_full(query->parts.store, query->parts.keyring, full,
                                      scan->entry->table, query->memory_bytes);

    scan->total = source.row_count;
    if (!source.scan(&source, see_full_row, scan, err))
        return false;
    const Cell *missing = overlay_missing_row(scan->entry->overlay);
    return !missing || fail_on_row(scan->entry, missing, "change a row that it lacks", err) ||
           WRAP(err, "full %s", full->id);
}

bool overlays_scan(Overlays *o, const Table *table, RowVisitor visit, void *context, Error *err)
{
    Entry *entry = find_entry(o, table->schema, table->name);
    Scan scan = {.overlays = o, .entry = entry, .visit = visit, .context = context};

    assert(entry && entry->overlay && !o->request.since);
    return read_full(&scan, err) && overlay_visit(entry->overlay, pass_on, &scan, err);
}

bool overlays_visit_changes(Overlays *o, const Table *table, ChangeVisitor visit, void *context,
                            Error *err)
{
    Entry *entry = find_entry(o, table->schema, table->name);
    Scan scan = {.overlays = o, .entry = entry, .visit_change = visit, .context = context};

    assert(entry && entry->overlay && o->request.since);
    return (!overlay_needs_full(entry->overlay) || read_full(&scan, err)) &&
           overlay_visit(entry->overlay, pass_on, &scan, err);
}
