#include "replay/apply/smart.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/hints.h"

static const char later_full_hint[] =
    "add --reseed --yes, after a new full backup if there is no later one";

static bool fail_lost(Error *err)
{
    return FAIL(err, ERROR_GAP, later_full_hint,
                "smart compaction merged changes into a transaction that is unfinished or "
                "repeated, so no state of the source can be told from it");
}

/* With no markers, nothing shows whether old changes were merged with new ones. */
bool smart_begin(const SmartLink *smart, Error *err)
{
    const Job *job = smart->pending->job;
    const Link *link = job->chain->links[smart->link];
    Floor floor = transactions_floor(smart->transactions);
    Order end = position_compare(link->end, floor.position);
    bool straddles_floor = position_compare(link->start, floor.position) == ORDER_BEFORE &&
                           (end == ORDER_AFTER || (end == ORDER_SAME && !floor.inclusive));
    bool partly_old =
        smart->resumes ? !bookmark_holds(&job->cursor.bookmark, link) : straddles_floor;

    if (!partly_old || !style_is_unmarked(position_style(link->end)))
        return true;
    return FAIL(err, ERROR_GAP, HINT_RESEED,
                "possible gap: the target has part of it, and smart compaction may have merged "
                "that with the rest");
}

void smart_free(SmartLink *smart)
{
    retraction_free(&smart->retraction);
    held_position_free(&smart->mark_past_stop);
}

/* Sources log empty transactions too, so one counts only if nothing speaks against it. */
static bool seems_rewritten(const SmartLink *smart)
{
    return smart->rewritten || (smart->hollow && !smart->untouched);
}

static bool is_fixed(const TableChange *taken)
{
    const Change *change = &taken->change;
    ColumnList primary = taken->mapped->identity.primary;

    return change->op == ROWS_CLEAR || !primary.count ||
           (change->op == ROWS_UPDATE && row_has_key(change->before, primary) &&
            row_changes(change->before, change->after, primary));
}

/* False too for a record that no longer fits its table. */
static bool is_movable(SmartLink *smart, const Record *record)
{
    Arena arena = {0};
    TableChange seen;
    Error unfit;
    bool movable = convert_change(smart->tables, record, &arena, &seen, &unfit) && seen.mapped &&
                   !is_fixed(&seen);

    arena_free(&arena);
    return movable;
}

static bool was_moved(const Transactions *t, const Record *record)
{
    Position begin = held_position(&t->begin);

    if (t->style == LOG_FILE_POS)
        return position_compare(record->position, begin) == ORDER_BEFORE;
    return !style_is_unmarked(t->style) && !position_equal(record->position, begin);
}

/* For the transaction being read, which the target has. */
static bool retract_inserts(SmartLink *smart, Error *err)
{
    bool found;

    if (!retraction_apply(&smart->retraction, smart->pending, smart->tables, smart->link,
                          held_position(&smart->transactions->begin), &found, err))
        return false;
    smart->rewritten |= smart->retraction.lost_insert;
    smart->untraceable |= !found;
    return true;
}

static bool see_begin(SmartLink *smart, const Record *record, Turn turn, Error *err)
{
    const Transactions *t = smart->transactions;
    bool at_floor =
        position_compare(record->position, transactions_floor(t).position) == ORDER_SAME;
    bool opens_with_old = turn == TURN_SKIP && !smart->took;

    /* The transaction before had no commit, and takes the changes of others with it. */
    if (smart->current.has_moved_changes)
        return fail_lost(err);
    smart->untouched |= smart->current.ends_movable;
    smart->current.ends_movable = false;
    smart->current.is_empty = true;
    smart->current.is_repeat = opens_with_old && at_floor && !smart->resumes;
    smart->untraceable |= opens_with_old && !smart->current.is_repeat;
    /* A transaction that compaction emptied leaves the floor just below it, to be met again. */
    smart->overlaps |= turn == TURN_SKIP || (at_floor && t->style == LOG_LSN);
    return true;
}

static bool see_commit(SmartLink *smart, Turn turn, Error *err)
{
    bool is_old = turn == TURN_SKIP, is_repeat = smart->current.is_repeat;

    if (is_old && smart->current.has_moved_changes && smart->took)
        return fail_lost(err);
    /* With file positions, a link can open in the middle of a transaction. */
    if (is_old && !smart->took && !is_repeat)
        smart->untraceable = smart->overlaps = true;
    smart->hollow |= is_old && smart->current.is_empty && smart->untraceable;
    smart->took |= turn == TURN_COMMIT;
    smart->current.has_moved_changes = smart->current.is_repeat = false;
    return !is_repeat || retract_inserts(smart, err);
}

static bool see_change(SmartLink *smart, const Record *record, Turn turn, Error *err)
{
    const Transactions *t = smart->transactions;
    bool in_transaction = turn != TURN_ALONE && (t->open || t->skipping);
    bool signs_matter = smart->untraceable && !smart->untouched;

    smart->deletes |= record->kind == RECORD_DELETE;
    smart->took |= turn == TURN_ALONE;
    smart->rewritten |= turn == TURN_TRAILING;
    smart->current.is_empty = false;
    smart->current.ends_movable = in_transaction && signs_matter && is_movable(smart, record);
    if (in_transaction && was_moved(t, record))
        smart->rewritten = smart->current.has_moved_changes = true;
    return !smart->current.is_repeat ||
           retraction_see(&smart->retraction, smart->tables, record, err);
}

void smart_count(SmartLink *smart, const TableChange *taken)
{
    if (!smart->fragment->held)
        smart->fragment->fixed += is_fixed(taken);
}

static bool count_off(SmartLink *smart, const Record *record, Error *err)
{
    Arena arena = {0};
    TableChange seen;
    bool ok = convert_change(smart->tables, record, &arena, &seen, err);

    if (ok && seen.mapped) {
        smart->fragment->fixed -= is_fixed(&seen);
        ok = retraction_see(&smart->retraction, smart->tables, record, err);
    }
    arena_free(&arena);
    return ok;
}

/* A record of the held transaction's copy, up to the seam: a begin, then changes. */
static bool see_copy(SmartLink *smart, const Record *record, Turn turn, Error *err)
{
    Fragment *fragment = smart->fragment;
    bool is_change = record->kind != RECORD_BEGIN && record->kind != RECORD_COMMIT;
    bool is_expected = fragment->copy_began ? is_change : record->kind == RECORD_BEGIN;

    if (turn == TURN_SKIP || !is_expected)
        return fail_lost(err);
    if (is_change && !count_off(smart, record, err))
        return false;
    fragment->copy_began = smart->overlaps = smart->rewritten = true;
    if (fragment->fixed > 0)
        return true;
    return retract_inserts(smart, err) && (!smart->untraceable || fail_lost(err));
}

bool smart_see(SmartLink *smart, const Record *record, Turn *turn, Error *err)
{
    Fragment *fragment = smart->fragment;
    bool past_seam = fragment->copy_began && fragment->fixed == 0 && record->kind != RECORD_BEGIN;

    if (fragment->held && !past_seam) {
        bool ok = see_copy(smart, record, *turn, err);
        *turn = TURN_SKIP;
        return ok;
    }
    if (*turn == TURN_BEGIN || *turn == TURN_COMMIT)
        *fragment = (Fragment){0};
    if (record->kind == RECORD_BEGIN)
        return see_begin(smart, record, *turn, err);
    if (record->kind == RECORD_COMMIT)
        return see_commit(smart, *turn, err);
    return see_change(smart, record, *turn, err);
}

void smart_see_past_stop(SmartLink *smart, const Record *record)
{
    smart->rewritten |= transactions_shows_move(&smart->mark_past_stop, record);
}

bool smart_hold(SmartLink *smart, bool next_follows, Error *err)
{
    const Job *job = smart->pending->job;
    const Transactions *t = smart->transactions;
    bool will_be_resent = t->open && (t->style == LOG_LSN || t->style == LOG_GTID);

    /* An empty link may come between a fragment and its copy. */
    if (smart->fragment->held)
        return (!smart->fragment->copy_began && next_follows && !job->met_stop) || fail_lost(err);
    if (!seems_rewritten(smart) || !will_be_resent || job->met_stop)
        return true;
    if (smart->link + 1 == job->chain->link_count)
        return FAIL(
            err, ERROR_UNSETTLED, "start the writer, whose next link sends that transaction whole",
            "smart compaction merged its changes into its last transaction, which is unfinished");
    smart->fragment->held = next_follows;
    return true;
}

static void warn_of(const SmartLink *smart, const char *doubt, Cursor *cursor)
{
    Job *job = smart->pending->job;
    char *text = mem_printf("link %s: %s", job->chain->links[smart->link]->id, doubt);

    job_warn_for_good(job, cursor, text);
    free(text);
}

static bool require_acceptance(const SmartLink *smart, const char *doubt, Error *err)
{
    return smart->pending->job->options->accept_inferred ||
           FAIL(err, ERROR_GAP, HINT_RESEED_OR_ACCEPT("go on at that risk"), "possible gap: %s",
                doubt);
}

/* Only the link's end is a state that the source had, so replay may leave none of it out. */
static bool check_taken_whole(const SmartLink *smart, bool took_any, Error *err)
{
    bool is_open = smart->transactions->open;

    if (smart->fragment->held)
        return true;
    if (smart->pending->job->met_stop && (is_open || took_any))
        return FAIL(err, ERROR_REFUSED, "stop at this link's id, or at the one before it",
                    "it is smart-compacted, so it holds only the state at its end, which is past "
                    "the point to stop at");
    return !is_open || fail_lost(err);
}

static bool judge_cascades(const SmartLink *smart, Cursor *cursor, Error *err)
{
    static const char doubt[] = "smart compaction reordered its changes, so the cascades that "
                                "MySQL made of them cannot be told";

    if (!smart->cascades)
        return true;
    if (!require_acceptance(smart, doubt, err))
        return false;
    warn_of(smart, doubt, cursor);
    return true;
}

static bool judge_overlap(const SmartLink *smart, Cursor *cursor, Error *err)
{
    static const char doubt[] = "smart compaction merged changes that the target has with later "
                                "ones; a row that the former inserted and the latter deleted stays";

    if (!smart->untraceable || !smart->took)
        return true;
    if (smart->resumes)
        return FAIL(err, ERROR_GAP, later_full_hint,
                    "smart compaction rewrote it after the target took part of it, so the rest can "
                    "no longer be told apart");
    if (smart->deletes && !require_acceptance(smart, doubt, err))
        return false;
    warn_of(smart, doubt, cursor);
    return true;
}

bool smart_judge(SmartLink *smart, bool took_any, Cursor *cursor, Error *err)
{
    return !seems_rewritten(smart) ||
           (check_taken_whole(smart, took_any, err) && judge_cascades(smart, cursor, err) &&
            judge_overlap(smart, cursor, err));
}
