#include "replay/cursor/cursor.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/schema/evolve.h"
#include "replay/schema/relax.h"
#include "replay/schema/unenforced.h"

Anchor cursor_anchor(const Cursor *cursor)
{
    if (cursor->generation == 0)
        return (Anchor){.kind = FROM_NEWEST_FULL, .id = "", .key = ""};

    const CursorProof *proof = &cursor->proof;
    FullMark full = proof->due.count ? proof->passed : proof->ahead;
    if (full.created_ns && full.created_ns < cursor->place.link_created_ns)
        return (Anchor){.kind = FROM_LINK,
                        .id = full.id,
                        .key = "",
                        .created_ns = full.created_ns,
                        .must_be_signed = cursor->trust.is_signed};
    return (Anchor){.kind = FROM_LINK,
                    .id = cursor->place.link_id,
                    .key = cursor->place.link_key,
                    .created_ns = cursor->place.link_created_ns,
                    .must_be_signed = cursor->trust.is_signed};
}

Anchor cursor_anchor_at_start(const Cursor *cursor)
{
    return (Anchor){
        .kind = FROM_START, .id = "", .key = "", .must_be_signed = cursor->trust.is_signed};
}

const Schema *cursor_whole_schema(const Cursor *cursor, Arena *arena, Error *err)
{
    Dialect dialect;

    if (!cursor->schema.text && cursor->schema.taken)
        return cursor->schema.taken;
    if (cursor->schema.text && schema_dialect(cursor->trust.source_engine, &dialect))
        return schema_parse(cursor->schema.text, dialect, arena, err);
    error_set(err, ERROR_REFUSED, "follow with --reseed --yes",
              "the target's cursor holds no schema that this release can read");
    return NULL;
}

const Schema *cursor_schema(const Cursor *cursor, Arena *arena, Error *err)
{
    const Schema *schema = cursor_whole_schema(cursor, arena, err);

    if (!schema)
        return NULL;
    schema =
        evolve_without_replaced(renames_apply(schema, cursor_renames_made(cursor), arena), arena);
    return relax_schema(cursor_followed(cursor, schema, arena), cursor->schema.relaxed, arena);
}

const Schema *cursor_next_schema(const Cursor *cursor, Arena *arena, Error *err)
{
    Cursor next = *cursor;

    if (cursor->schema.next)
        return cursor->schema.next;
    next.schema.text = cursor->schema.next_text;
    return cursor_whole_schema(&next, arena, err);
}

bool cursor_is_loosened_for(const Cursor *cursor, const Schema *schema)
{
    const CursorSchema *has = &cursor->schema;

    if (has->next)
        return text_equal(has->next->digest, schema->digest);
    return has->next_text && text_equal(digest_text(slice_of(has->next_text)).text, schema->digest);
}

Renames cursor_renames_made(const Cursor *cursor)
{
    Renames made = cursor->schema.renames;

    made.count = MIN(made.count, (size_t)cursor->schema.renames_made);
    return made;
}

Renames cursor_old_names(const Cursor *cursor, Arena *arena)
{
    Renames all = cursor->schema.old_names;
    Rename *kept = arena_alloc(arena, all.count, sizeof *kept);
    size_t count = 0;

    for (size_t i = 0; i < all.count; i++) {
        const Rename *old = &all.items[i];
        const char *table = old->kind == RENAME_TABLE ? old->to : old->table;

        if (cursor_find_unproven(cursor, names_qualify(old->schema, table, arena)))
            kept[count++] = *old;
    }
    return (Renames){kept, count};
}

const Schema *cursor_followed(const Cursor *cursor, const Schema *whole, Arena *arena)
{
    Schema *followed =
        arena_copy(arena, filter_schema(&cursor->policy.filter, whole, arena), 1, sizeof *followed);

    followed->prepared = cursor->schema.prepared;
    return parents_mark(&cursor->schema.parents,
                        unenforced_remove(followed, cursor->schema.unenforced, arena), arena);
}

bool cursor_schema_is_settled(const Cursor *cursor)
{
    const char *next = cursor->schema.next_text;

    return !cursor->schema.tightening && !cursor->schema.next && (!next || !*next);
}

const Unproven *cursor_find_unproven(const Cursor *cursor, const char *table)
{
    UnprovenList list = cursor->proof.unproven;

    for (size_t i = 0; i < list.count; i++)
        if (text_equal(list.items[i].table, table))
            return &list.items[i];
    return NULL;
}

bool cursor_passes_over(const Cursor *cursor, const char *table)
{
    return names_contain(cursor->schema.passed_over, table) && cursor_find_unproven(cursor, table);
}

/* Other copies of the cursor share the list, so it is never changed in place. mark may be NULL. */
static void replace_mark(Cursor *cursor, const char *table, const Unproven *mark, Arena *arena)
{
    UnprovenList old = cursor->proof.unproven;
    Unproven *items = arena_alloc(arena, old.count + 1, sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < old.count; i++)
        if (!text_equal(old.items[i].table, table))
            items[count++] = old.items[i];
    if (mark)
        items[count++] = (Unproven){arena_strdup(arena, table), arena_strdup(arena, mark->since),
                                    arena_strdup(arena, mark->reason)};
    cursor->proof.unproven = (UnprovenList){items, count};
}

void cursor_mark_unproven(Cursor *cursor, const char *table, const char *since, const char *reason,
                          Arena *arena)
{
    const Unproven *old = cursor_find_unproven(cursor, table);

    if (!old || !text_equal(old->since, since) || !text_equal(old->reason, reason))
        replace_mark(cursor, table, &(Unproven){table, since, reason}, arena);
}

void cursor_mark_proven(Cursor *cursor, const char *table, Arena *arena)
{
    if (cursor_find_unproven(cursor, table))
        replace_mark(cursor, table, NULL, arena);
}

/* Drops the counts and the marks of all but the followed tables of schema, and those made by hand.
 */
static void forget_other_tables(Cursor *cursor, const Schema *schema, Arena *arena)
{
    RowCounts *counts = cursor->proof.counts;
    UnprovenList marks = cursor->proof.unproven;
    Arena names = {0};
    Map kept = {0};

    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (filter_takes(&cursor->policy.filter, t->schema, t->name))
            map_put(&kept, slice_of(names_of_table(t, &names)), cursor);
    for (size_t i = 0; counts && i < counts->count; i++)
        if (!map_get(&kept, slice_of(counts->items[i].table)))
            counts->items[i].rows = COUNT_UNKNOWN;
    for (size_t i = 0; i < marks.count; i++)
        if (!map_get(&kept, slice_of(marks.items[i].table)) &&
            !names_contain(cursor->schema.hand_made, marks.items[i].table) &&
            !names_contain(cursor->schema.passed_over, marks.items[i].table))
            replace_mark(cursor, marks.items[i].table, NULL, arena);
    map_free(&kept);
    arena_free(&names);
}

void cursor_note_unfollowed(Cursor *cursor, const TableFilter *old_filter, const Schema *schema,
                            Arena *arena)
{
    CursorPolicy *policy = &cursor->policy;
    size_t before = policy->unfollowed.count;

    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (filter_takes(old_filter, t->schema, t->name) &&
            !filter_takes(&policy->filter, t->schema, t->name))
            policy->unfollowed = names_with(policy->unfollowed, names_of_table(t, arena), arena);
    if (policy->unfollowed.count > before)
        policy->unfollowed_digest =
            before == 0 || text_equal(policy->unfollowed_digest, cursor->schema.digest)
                ? cursor->schema.digest
                : "";
    forget_other_tables(cursor, schema, arena);
}

void cursor_note_seeded(Cursor *cursor, const Link *full, const Schema *schema, Arena *arena)
{
    CursorProof *proof = &cursor->proof;

    proof->passed = proof->proven_at = (FullMark){full->id, full->created_ns};
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        const TableData *data = full_table_data(full, t);

        row_counts_set(proof->counts, names_of_table(t, arena), data ? (int64_t)data->row_count : 0,
                       arena);
    }
    row_counts_commit(proof->counts);
}

Cursor cursor_new(const Chain *chain, const Link *link, CursorPolicy policy, Arena *arena)
{
    static const char *const redacted = WARNING_REDACTED;
    Cursor cursor = {.place = {.end = POSITION_NONE,
                               .commit = link->end,
                               .floor = transactions_floor_after_full(link->end)},
                     .trust = {.source_engine = chain->source_engine, .system = ""},
                     .policy = policy,
                     .proof.counts = arena_alloc(arena, 1, sizeof(RowCounts)),
                     .health.warnings = {&redacted, link->redacted}};

    cursor.schema.seen_ids = arena_alloc(arena, 1, sizeof(SeenIds));
    cursor_move_to(&cursor, link, arena);
    cursor_take_schema(&cursor, link, arena);
    return cursor;
}

void cursor_take_schema(Cursor *cursor, const Link *link, Arena *arena)
{
    cursor->schema.text = NULL;
    cursor->schema.taken = link->schema;
    cursor->schema.next = NULL;
    cursor->schema.digest = cursor_schema_digest(link->schema, arena);
    cursor->schema.created_ns = link->created_ns;
    cursor->schema.next_text = "";
    cursor->schema.tightening = false;
    cursor->schema.renames = (Renames){0};
    cursor->schema.renames_made = 0;
    forget_other_tables(cursor, link->schema, arena);
    seen_ids_keep(cursor->schema.seen_ids, link->schema);
}

void cursor_retry_constraints(Cursor *cursor, const char *table, Arena *arena)
{
    CursorSchema *has = &cursor->schema;
    Names others = unenforced_without_table(has->unenforced, table, arena);

    if (others.count == has->unenforced.count)
        return;
    has->unenforced = others;
    has->relaxed = names_with(has->relaxed, table, arena);
}

void cursor_move_to(Cursor *cursor, const Link *link, Arena *arena)
{
    PositionText system = position_system(link->end);

    cursor->place.link_id = link->id;
    cursor->place.link_key = link->key;
    cursor->place.link_created_ns = link->created_ns;
    cursor->place.link_is_full = link->is_full;
    cursor->place.link_unfinished = false;
    cursor->place.link_chunks = link->chunk_count;
    cursor->place.bookmark = bookmark_at(link, link->is_full ? 0 : link->chunk_count, 0);
    cursor->schema.sequences = link->sequences;
    if (!position_is_empty(link->end))
        cursor->place.end = link->end;
    if (*system.text)
        cursor->trust.system = arena_strdup(arena, system.text);
}

const char *cursor_schema_digest(const Schema *schema, Arena *arena)
{
    return arena_strdup(arena, schema->digest);
}
