#include "replay/log/smart.h"

#include <stdlib.h>

#include "base/mem.h"
#include "replay/hints.h"
#include "replay/log/keys.h"

static const char later_full_hint[] = HINT_RESEED;

static bool fail_lost(Error *err)
{
    return FAIL(err, ERROR_GAP, later_full_hint,
                "smart compaction merged changes into a transaction that is unfinished or "
                "repeated, so no state of the source can be told from it");
}

static const Link *link_of(const SmartLink *smart)
{
    return smart->source->chain->links[smart->link];
}

/* With no markers, nothing shows whether old changes were merged with new ones. */
bool smart_begin(const SmartLink *smart, Error *err)
{
    const Link *link = link_of(smart);
    Floor floor = transactions_floor(smart->transactions);
    Order end = position_compare(link->end, floor.position);
    bool straddles_floor = position_compare(link->start, floor.position) == ORDER_BEFORE &&
                           (end == ORDER_AFTER || (end == ORDER_SAME && !floor.inclusive));
    bool partly_old = smart->bookmark ? !bookmark_holds(smart->bookmark, link) : straddles_floor;

    if (!partly_old || !style_is_unmarked(position_style(link->end)))
        return true;
    return FAIL(err, ERROR_GAP, HINT_RESEED,
                "possible gap: the target has part of it, and smart compaction may have merged "
                "that with the rest");
}

void smart_free(SmartLink *smart)
{
    retraction_free(&smart->retraction);
}

/* Sources log empty transactions too, so one counts only if nothing speaks against it. */
bool smart_seems_rewritten(const SmartLink *smart)
{
    return smart->rewritten || (smart->has_empty_old && !smart->has_unmoved);
}

static bool was_moved(const Transactions *t, const Record *record)
{
    Position begin = held_position(&t->begin);

    if (t->style == LOG_FILE_POS)
        return position_compare(record->position, begin) == ORDER_BEFORE;
    return !style_is_unmarked(t->style) && !position_equal(record->position, begin);
}

/* For the transaction being read, which the consumer has. */
static bool retract_inserts(SmartLink *smart, Error *err)
{
    if (!retraction_find(&smart->retraction, smart->source, smart->link,
                         held_position(&smart->transactions->begin), smart->retract, smart->context,
                         err))
        return false;
    smart->rewritten |= smart->retraction.lost_insert;
    smart->untraceable |= !smart->retraction.found;
    return true;
}

static bool see_begin(SmartLink *smart, const Record *record, Turn turn, Error *err)
{
    const Transactions *t = smart->transactions;
    bool at_floor =
        position_compare(record->position, transactions_floor(t).position) == ORDER_SAME;
    bool opens_with_old = turn == TURN_SKIP && !smart->has_new_commit;

    /* The transaction before had no commit, and takes the changes of others with it. */
    if (smart->current.has_moved_changes)
        return fail_lost(err);
    smart->has_unmoved |= smart->current.ends_movable;
    smart->current.ends_movable = false;
    smart->current.is_empty = true;
    smart->current.is_repeat = opens_with_old && at_floor && !smart->bookmark;
    smart->untraceable |= opens_with_old && !smart->current.is_repeat;
    /* A transaction that compaction emptied leaves the floor just below it, to be met again. */
    smart->overlaps |= turn == TURN_SKIP || (at_floor && t->style == LOG_LSN);
    return true;
}

static bool see_commit(SmartLink *smart, Turn turn, Error *err)
{
    bool is_old = turn == TURN_SKIP, is_repeat = smart->current.is_repeat;

    if (is_old && smart->current.has_moved_changes && smart->has_new_commit)
        return fail_lost(err);
    /* With file positions, a link can open in the middle of a transaction. */
    if (is_old && !smart->has_new_commit && !is_repeat)
        smart->untraceable = smart->overlaps = true;
    smart->has_empty_old |= is_old && smart->current.is_empty && smart->untraceable;
    smart->has_new_commit |= turn == TURN_COMMIT;
    smart->current.has_moved_changes = smart->current.is_repeat = false;
    return !is_repeat || retract_inserts(smart, err);
}

static void see_change(SmartLink *smart, const Record *record, Turn turn)
{
    const Transactions *t = smart->transactions;
    bool in_transaction = turn != TURN_ALONE && (t->open || t->skipping);
    bool signs_matter = smart->untraceable && !smart->has_unmoved;

    smart->deletes |= record->kind == RECORD_DELETE;
    smart->has_new_commit |= turn == TURN_ALONE;
    smart->rewritten |= turn == TURN_TRAILING;
    smart->current.is_empty = false;
    smart->current.ends_movable =
        in_transaction && signs_matter && !record_is_fixed(link_of(smart), record);
    if (in_transaction && was_moved(t, record))
        smart->rewritten = smart->current.has_moved_changes = true;
    if (smart->current.is_repeat)
        retraction_see(&smart->retraction, link_of(smart), record);
}

void smart_count(SmartLink *smart, const Record *record)
{
    if (!smart->fragment->held)
        smart->fragment->fixed += record_is_fixed(link_of(smart), record);
}

/* A record of the held transaction's copy that the fragment has supplied: a begin, then changes. */
static bool see_copy(SmartLink *smart, const Record *record, Turn turn, Error *err)
{
    Fragment *fragment = smart->fragment;
    bool is_change = record->kind != RECORD_BEGIN && record->kind != RECORD_COMMIT;
    bool is_expected = fragment->copy_began ? is_change : record->kind == RECORD_BEGIN;

    if (turn == TURN_SKIP || !is_expected)
        return fail_lost(err);
    if (is_change) {
        fragment->fixed -= record_is_fixed(link_of(smart), record);
        retraction_see(&smart->retraction, link_of(smart), record);
    }
    fragment->copy_began = smart->overlaps = smart->rewritten = true;
    if (fragment->fixed > 0)
        return true;
    return retract_inserts(smart, err) && (!smart->untraceable || fail_lost(err));
}

bool smart_see(SmartLink *smart, const Record *record, Turn *turn, Error *err)
{
    Fragment *fragment = smart->fragment;
    bool past_fragment =
        fragment->copy_began && fragment->fixed == 0 && record->kind != RECORD_BEGIN;

    if (fragment->held && !past_fragment) {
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
    see_change(smart, record, *turn);
    return true;
}

static bool hold_fragment(SmartLink *smart, SmartEnd end, Error *err)
{
    const Transactions *t = smart->transactions;
    bool will_be_resent = t->open && (t->style == LOG_LSN || t->style == LOG_GTID);

    /* An empty link may come between a fragment and its copy. */
    if (smart->fragment->held)
        return (!smart->fragment->copy_began && end.next_follows && !end.limit_met) ||
               fail_lost(err);
    if (!smart_seems_rewritten(smart) || !will_be_resent || end.limit_met)
        return true;
    if (smart->link + 1 == smart->source->chain->link_count)
        return FAIL(
            err, ERROR_UNSETTLED, "start the writer, whose next link sends that transaction whole",
            "smart compaction merged its changes into its last transaction, which is unfinished");
    smart->fragment->held = end.next_follows;
    return true;
}

/* Only the link's end is a state that the source had, so the consumer may miss none of it. */
static bool check_taken_whole(const SmartLink *smart, SmartEnd end, Error *err)
{
    bool is_open = smart->transactions->open;

    if (smart->fragment->held)
        return true;
    if (end.limit_met && (is_open || end.took_transaction))
        return FAIL(err, ERROR_REFUSED, "stop at this link's id, or at the one before it",
                    "it is smart-compacted, so it holds only the state at its end, which is past "
                    "the point to stop at");
    return !is_open || fail_lost(err);
}

static bool check_overlap(const SmartLink *smart, Inferences *inferences, Error *err)
{
    static const char doubt[] = "smart compaction merged changes that the target has with later "
                                "ones; a row that the former inserted and the latter deleted stays";

    if (!smart->untraceable || !smart->has_new_commit)
        return true;
    if (smart->bookmark)
        return FAIL(err, ERROR_GAP, later_full_hint,
                    "smart compaction rewrote it after the target took part of it, so the rest can "
                    "no longer be told apart");
    if (smart->deletes && inferences->policy == INFER_NOTHING)
        return FAIL(err, ERROR_GAP, HINT_RESEED_OR_ACCEPT("go on at that risk"), "possible gap: %s",
                    doubt);

    char *warning = mem_printf("link %s: %s", link_of(smart)->id, doubt);
    inferences_warn(inferences, warning);
    free(warning);
    return true;
}

bool smart_end(SmartLink *smart, SmartEnd end, Inferences *inferences, Error *err)
{
    if (!hold_fragment(smart, end, err))
        return false;
    if (smart_seems_rewritten(smart))
        return check_taken_whole(smart, end, err) && check_overlap(smart, inferences, err);
    /* An insert that was cancelled with its delete leaves no sign in the records. But plain
     * compaction would have left the chunks that the consumer has read as they were. */
    return !smart->bookmark || bookmark_holds(smart->bookmark, link_of(smart)) ||
           check_overlap(smart, inferences, err);
}
