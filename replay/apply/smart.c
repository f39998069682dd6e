#include "replay/apply/smart.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/scan.h"

static const char reseed_hint[] =
    "add --reseed --yes, after a new full backup if there is no later one";

typedef struct {
    SmartLink *smart;
    Position position;
    bool found;
} Undo;

/* In SmartLink.kept: the transaction writes this key itself, but then moves the row away. */
static char vacated;

void smart_free(SmartLink *smart)
{
    map_free(&smart->kept);
}

static void append_key(const Mapped *mapped, const Cell *row, Buffer *key)
{
    ColumnList primary = mapped->identity.primary;

    buffer_puts(key, mapped->name);
    for (size_t i = 0; i < primary.count; i++) {
        Cell cell = row[primary.places[i]];
        buffer_printf(key, "/%u:", cell.size);
        buffer_append(key, cell.data, cell.size);
    }
}

/* Gives the table and row that record writes, and their key as bytes; no table if it has no key. */
static bool written_key(SmartLink *smart, const Record *record, Arena *arena, Logged *out,
                        Buffer *key, Error *err)
{
    Error ignored;

    /* The table may be gone by now, or the record of an older shape; then no row of it is left. */
    if (!tables_find(smart->tables, record->schema, record->table, &out->mapped, err))
        return out->mapped = NULL, err->kind == ERROR_REFUSED;
    ColumnList primary = out->mapped->identity.primary;
    if (!primary.count ||
        !tables_convert(smart->tables, out->mapped, record, arena, &out->change, &ignored) ||
        !row_has_key(out->change.after, primary))
        return out->mapped = NULL, true;
    append_key(out->mapped, out->change.after, key);
    return true;
}

static bool keep_key(SmartLink *smart, const Record *record, Error *err)
{
    Arena arena = {0};
    Buffer key = {0}, old_key = {0};
    Logged logged;
    bool ok = written_key(smart, record, &arena, &logged, &key, err);

    if (ok && logged.mapped) {
        /* A key that a row moves away from may be inserted again, by a change that has moved out.
         */
        if (record->kind == RECORD_UPDATE &&
            row_has_key(logged.change.before, logged.mapped->identity.primary)) {
            append_key(logged.mapped, logged.change.before, &old_key);
            map_put(&smart->kept, buffer_slice(&old_key), &vacated);
        }
        map_put(&smart->kept, buffer_slice(&key), smart);
    }
    buffer_free(&old_key);
    buffer_free(&key);
    arena_free(&arena);
    return ok;
}

static bool undo_insert(void *context, const Record *record, Error *err)
{
    Undo *undo = context;
    Batch *batch = &undo->smart->pending->batch;
    Buffer key = {0};
    Logged logged;

    if (position_compare(record->position, undo->position) != ORDER_SAME)
        return true;
    undo->found = true;
    if (record->kind != RECORD_INSERT)
        return true;

    bool ok = written_key(undo->smart, record, &batch->cells, &logged, &key, err);
    const void *kept = map_get(&undo->smart->kept, buffer_slice(&key));
    if (ok && logged.mapped && (!kept || kept == &vacated)) {
        batch_add(batch, logged.mapped, (Change){logged.change.after, NULL, ROWS_DELETE, true});
        undo->smart->rewritten |= !kept;
    }
    buffer_free(&key);
    return ok && pending_make_room(undo->smart->pending, err);
}

/* The link before still shows which rows the repeated transaction inserted. Those that have moved
 * out of it here are taken back: each returns later in the link, unless it was deleted. */
static bool undo_repeat(SmartLink *smart, Position position, Error *err)
{
    Pending *pending = smart->pending;
    const Chain *chain = pending->job->chain;
    Undo undo = {smart, position};

    for (size_t i = smart->link; !undo.found && i > chain->first_read; i--) {
        const Link *link = chain->links[i - 1];
        if (position_compare(link->end, position) == ORDER_BEFORE)
            break;
        if (!scan_links(pending->job, i - 1, i, undo_insert, &undo, err))
            return false;
    }
    smart->blind |= !undo.found;
    /* They belong to no transaction that could be forgotten. */
    pending->whole_end = pending->batch.count;
    pending->spilled = false;
    return true;
}

static bool fail_lost(Error *err)
{
    return FAIL(
        err, ERROR_GAP, reseed_hint,
        "smart compaction merged changes into a transaction that is unfinished or repeated, "
        "so no state of the source can be told from it");
}

static bool is_out_of_place(const Transactions *t, const Record *record)
{
    Position begin = held_position(&t->begin);

    if (t->style == LOG_FILE_POS)
        return position_compare(record->position, begin) == ORDER_BEFORE;
    return (t->style == LOG_LSN || t->style == LOG_GTID) &&
           !position_equal(record->position, begin);
}

static bool see_begin(SmartLink *smart, const Transactions *t, const Record *record, Turn turn,
                      Error *err)
{
    Floor floor = transactions_floor(t);
    bool at_floor = position_compare(record->position, floor.position) == ORDER_SAME;

    if (smart->moved_in)
        return fail_lost(err);
    smart->is_empty = true;
    smart->untouched |= smart->stays;
    smart->stays = false;
    smart->repeats = turn == TURN_SKIP && at_floor && !smart->took && !smart->resumes;
    smart->blind |= turn == TURN_SKIP && !smart->repeats && !smart->took;
    /* A transaction that compaction emptied leaves the floor just below it, to be met again. */
    smart->overlaps |= turn == TURN_SKIP || (at_floor && t->style == LOG_LSN);
    return true;
}

static bool is_fixed(const Mapped *mapped, const Change *change)
{
    ColumnList primary = mapped->identity.primary;

    return change->op == ROWS_CLEAR || !primary.count ||
           (change->op == ROWS_UPDATE && row_has_key(change->before, primary) &&
            row_changes(change->before, change->after, primary));
}

/* False too for a record that no longer fits its table. */
static bool would_move(SmartLink *smart, const Record *record)
{
    Arena arena = {0};
    Error ignored;
    Mapped *mapped;
    Change change;
    bool moves = tables_find(smart->tables, record->schema, record->table, &mapped, &ignored) &&
                 mapped->table &&
                 tables_convert(smart->tables, mapped, record, &arena, &change, &ignored) &&
                 !is_fixed(mapped, &change);

    arena_free(&arena);
    return moves;
}

/* Sources log empty transactions too, so one counts only if nothing speaks against it. */
static bool is_rewritten(const SmartLink *smart)
{
    return smart->rewritten || (smart->hollow && !smart->untouched);
}

static bool see_record(SmartLink *smart, const Transactions *t, const Record *record, Turn turn,
                       Error *err)
{
    if (record->kind == RECORD_BEGIN)
        return see_begin(smart, t, record, turn, err);
    if (record->kind == RECORD_COMMIT) {
        if (turn == TURN_SKIP && smart->moved_in && smart->took)
            return fail_lost(err);
        /* With file positions, a link can open in the middle of a transaction. */
        if (turn == TURN_SKIP && !smart->took && !smart->repeats)
            smart->blind = smart->overlaps = true;
        smart->hollow |= turn == TURN_SKIP && smart->is_empty && smart->blind;
        smart->took |= turn == TURN_COMMIT;
        smart->moved_in = false;
        bool repeats = smart->repeats;
        smart->repeats = false;
        return !repeats || undo_repeat(smart, held_position(&t->begin), err);
    }
    smart->is_empty = false;
    smart->deletes |= record->kind == RECORD_DELETE;
    smart->stays = smart->blind && !smart->untouched && turn != TURN_ALONE &&
                   (t->open || t->skipping) && would_move(smart, record);
    if (turn != TURN_ALONE && (t->open || t->skipping) && is_out_of_place(t, record))
        smart->rewritten = smart->moved_in = true;
    return !smart->repeats || !record->after.count || keep_key(smart, record, err);
}

void smart_count(SmartLink *smart, const Mapped *mapped, const Change *change)
{
    if (!smart->fragment->held)
        smart->fragment->fixed += is_fixed(mapped, change);
}

static bool pass_seen_change(SmartLink *smart, const Record *record, Error *err)
{
    Arena arena = {0};
    Mapped *mapped;
    Change change;

    if (!tables_find(smart->tables, record->schema, record->table, &mapped, err))
        return false;
    if (!mapped->table)
        return true;

    bool ok = tables_convert(smart->tables, mapped, record, &arena, &change, err) &&
              (!record->after.count || keep_key(smart, record, err));
    smart->fragment->fixed -= ok && is_fixed(mapped, &change);
    arena_free(&arena);
    return ok;
}

/* A record of the held transaction's copy, up to the seam. */
static bool see_copy(SmartLink *smart, const Transactions *t, const Record *record, Error *err)
{
    Fragment *fragment = smart->fragment;

    if (record->kind == RECORD_COMMIT || fragment->rejoined == (record->kind == RECORD_BEGIN))
        return fail_lost(err);
    if (fragment->rejoined && !pass_seen_change(smart, record, err))
        return false;
    fragment->rejoined = smart->overlaps = smart->rewritten = true;
    return fragment->fixed > 0 ||
           (undo_repeat(smart, held_position(&t->begin), err) && (!smart->blind || fail_lost(err)));
}

bool smart_see(SmartLink *smart, const Transactions *t, const Record *record, Turn *turn,
               Error *err)
{
    Fragment *fragment = smart->fragment;

    if (fragment->held &&
        (!fragment->rejoined || fragment->fixed > 0 || record->kind == RECORD_BEGIN)) {
        bool is_new = *turn != TURN_SKIP;
        *turn = TURN_SKIP;
        return is_new ? see_copy(smart, t, record, err) : fail_lost(err);
    }
    if (*turn == TURN_BEGIN || *turn == TURN_COMMIT)
        *fragment = (Fragment){0};
    return see_record(smart, t, record, *turn, err);
}

bool smart_hold(SmartLink *smart, const Transactions *t, bool may_hold, Error *err)
{
    const Job *job = smart->pending->job;
    bool resends = t->style == LOG_LSN || t->style == LOG_GTID;

    if (smart->fragment->held)
        return !smart->fragment->rejoined && may_hold && !job->met_stop ? true : fail_lost(err);
    if (!is_rewritten(smart) || !t->open || !resends || job->met_stop)
        return true;
    if (smart->link + 1 == job->chain->link_count)
        return FAIL(
            err, ERROR_UNSETTLED, "start the writer, whose next link sends that transaction whole",
            "smart compaction merged its changes into its last transaction, which is unfinished");
    smart->fragment->held = may_hold;
    return true;
}

/* A serious doubt needs the operator's word. The cursor keeps either kind. */
static bool accept_doubt(const SmartLink *smart, Cursor *cursor, const char *doubt, bool serious,
                         Error *err)
{
    Job *job = smart->pending->job;

    if (serious && !job->options->accept_inferred)
        return FAIL(err, ERROR_GAP,
                    "take a new full backup and add --reseed --yes; or add "
                    "--accept-inferred to go on at that risk",
                    "possible gap: %s", doubt);

    char *text = mem_printf("link %s: %s", job->chain->links[smart->link]->id, doubt);
    job_warn_for_good(job, cursor, text);
    free(text);
    return true;
}

bool smart_judge(SmartLink *smart, bool cut, Cursor *cursor, Error *err)
{
    Job *job = smart->pending->job;

    if (!is_rewritten(smart))
        return true;
    if (cut && job->met_stop)
        return FAIL(err, ERROR_REFUSED, "stop at this link's id, or at the one before it",
                    "it is smart-compacted, so it holds only the state at its end, which is past "
                    "the point to stop at");
    if (cut)
        return fail_lost(err);
    if (smart->cascades && !accept_doubt(smart, cursor,
                                         "smart compaction reordered its changes, so the cascades "
                                         "that MySQL made of them cannot be told",
                                         true, err))
        return false;
    if (!smart->blind || !smart->took)
        return true;
    if (smart->resumes)
        return FAIL(err, ERROR_GAP, reseed_hint,
                    "smart compaction rewrote it after the target took part of it, so the rest can "
                    "no longer be told apart");
    return accept_doubt(smart, cursor,
                        "smart compaction merged changes that the target has with later ones; a "
                        "row that the former inserted and the latter deleted stays",
                        smart->deletes, err);
}
