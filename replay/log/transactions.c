#include "replay/log/transactions.h"

#include "replay/hints.h"

void transactions_init(Transactions *t, Floor floor, Position commit)
{
    *t = (Transactions){.floor_inclusive = floor.inclusive};
    held_position_set(&t->floor, floor.position);
    held_position_set(&t->commit, commit);
}

void transactions_free(Transactions *t)
{
    held_position_free(&t->floor);
    held_position_free(&t->begin);
    held_position_free(&t->commit);
}

Floor transactions_floor(const Transactions *t)
{
    return (Floor){held_position(&t->floor), t->floor_inclusive};
}

Floor transactions_floor_after_full(Position end)
{
    /* A trigger's last_id names a change that the full holds; other ends lie between changes. */
    return (Floor){end, position_style(end) == LOG_TRIGGER};
}

static bool is_row_change(const Record *record)
{
    return record->kind == RECORD_INSERT || record->kind == RECORD_UPDATE ||
           record->kind == RECORD_DELETE;
}

bool transactions_shows_move(HeldPosition *mark, const Record *record)
{
    if (is_row_change(record))
        return position_compare(record->position, held_position(mark)) == ORDER_BEFORE;
    held_position_set(mark, record->position);
    return false;
}

static bool is_below(Order order, bool or_at_it)
{
    return order == ORDER_BEFORE || (order == ORDER_SAME && or_at_it);
}

static bool is_below_floor(const Transactions *t, Position position, bool or_at_it)
{
    return is_below(position_compare(position, held_position(&t->floor)), or_at_it);
}

static void raise_floor(Transactions *t, Position commit)
{
    /* PostgreSQL goes by the begin: newer writers give the commit the LSN after it, which the
     * next transaction's begin may equal. */
    held_position_set(&t->floor, t->style == LOG_LSN ? held_position(&t->begin) : commit);
    /* Those writers also mark time with empty transactions, at an LSN that a real one may share. */
    t->floor_inclusive = (t->style == LOG_LSN && t->has_changes) || t->style == LOG_TRIGGER;
    held_position_set(&t->commit, commit);
    t->open = false;
}

static bool turn_begin(Transactions *t, Position position, Turn *out, Error *err)
{
    Order order = position_compare(position, held_position(&t->floor));

    if (order == ORDER_NONE && position_style(position) == LOG_UNKNOWN)
        return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a transaction has no valid position");
    held_position_set(&t->begin, position);
    t->after_alone = false;
    t->skipping = is_below(order, t->floor_inclusive);
    /* An open transaction stays open across a repeat, so that its changes are still forgotten. */
    t->open = t->open || !t->skipping;
    t->has_changes = t->has_changes && t->skipping;
    *out = t->skipping ? TURN_SKIP : TURN_BEGIN;
    return true;
}

static bool turn_outside(Transactions *t, const Record *record, Turn *out, Error *err)
{
    /* A MySQL link can open with the end of a transaction that a full already holds. */
    if (t->style != LOG_LSN && is_below_floor(t, record->position, true)) {
        *out = t->after_alone && is_row_change(record) ? TURN_TRAILING : TURN_SKIP;
        return true;
    }
    if (t->style == LOG_LSN || record->kind != RECORD_TRUNCATE)
        return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "%s at %s is in no transaction",
                    record->kind == RECORD_COMMIT ? "a commit" : "a change",
                    position_format(record->position).text);
    raise_floor(t, record->position);
    t->after_alone = true;
    *out = TURN_ALONE;
    return true;
}

static Turn turn_unmarked(Transactions *t, const Record *record)
{
    if (record->kind == RECORD_BEGIN || record->kind == RECORD_COMMIT)
        return TURN_SKIP;
    if (is_below_floor(t, record->position, t->style == LOG_TRIGGER))
        return TURN_SKIP;
    /* A Vitess link ends at the position before its last transaction. What follows at that same
     * position is the rest of it, or all of it again after a restart of the writer. */
    t->resent =
        t->style == LOG_VITESS && t->floor_inclusive && is_below_floor(t, record->position, true);
    t->open = true;
    return TURN_CHANGE;
}

bool transactions_turn(Transactions *t, const Record *record, Turn *out, Error *err)
{
    if (t->style == LOG_UNKNOWN)
        t->style = position_style(record->position);
    if (t->style == LOG_UNKNOWN)
        return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a record has no position of a known form");
    if (style_is_unmarked(t->style)) {
        *out = turn_unmarked(t, record);
        return true;
    }
    if (record->kind == RECORD_BEGIN)
        return turn_begin(t, record->position, out, err);
    if (t->skipping) {
        t->skipping = record->kind != RECORD_COMMIT;
        *out = TURN_SKIP;
        return true;
    }
    if (!t->open)
        return turn_outside(t, record, out, err);
    *out = record->kind == RECORD_COMMIT ? TURN_COMMIT : TURN_CHANGE;
    if (*out == TURN_COMMIT)
        raise_floor(t, record->position);
    else
        t->has_changes = true;
    return true;
}

bool transactions_end_link(Transactions *t, const Link *link)
{
    t->after_alone = false;
    if (!style_is_unmarked(t->style) || !t->open)
        return false;
    raise_floor(t, position_is_empty(link->end) ? held_position(&t->floor) : link->end);
    t->floor_inclusive = true;
    return true;
}
