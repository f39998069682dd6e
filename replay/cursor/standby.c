#include "replay/cursor/standby.h"

#include <assert.h>

#include "replay/cursor/locate.h"

void standby_stamp(const Standby *standby, Cursor *cursor)
{
    const CursorTrust *trust = &standby->cursor.trust;

    cursor->generation = standby->cursor.generation;
    if (!standby->chain)
        return; /* promote reads none */
    cursor->trust.origin = standby->chain->origin;
    cursor->trust.is_signed = trust->is_signed || standby->chain->is_signed;
    cursor->trust.verified = trust->verified || standby->chain->verified;
    cursor->policy.apply_delay_ms = standby->apply_delay_ms;
    cursor->health.moved_ms = standby->clock->unix_ms(standby->clock);
    cursor->health.diverged = cursor->health.blocked = cursor->health.blocked_hint = "";

    /* promote does not read the store, and learns from this that links were left. */
    const Link *tail = standby->chain->links[standby->chain->link_count - 1];
    bool is_behind = !tail->is_full && tail->created_ns > cursor->place.link_created_ns;
    cursor->health.tail_id = is_behind ? tail->id : "";
}

void standby_committed(Standby *standby, const Cursor *cursor, ReplayStep *step)
{
    const ReplayObserver *observer = &standby->observer;

    assert(cursor->generation == standby->cursor.generation);
    standby->cursor = *cursor;
    standby->cursor.generation++;
    /* Texts from standby_read_schema last only as long as its caller's arena. */
    standby->cursor.schema.text = NULL;
    standby->cursor.schema.taken = NULL;
    if (cursor->schema.next)
        standby->cursor.schema.next_text = "";
    if (!step)
        return;
    standby->links_applied += step->links;
    step->cursor = &standby->cursor;
    if (observer->committed)
        observer->committed(observer->context, step);
    standby_report_place(standby);
}

bool standby_commit(Standby *standby, Cursor *cursor, ReplayStep *step, Error *err)
{
    Target *target = standby->target;

    standby_stamp(standby, cursor);
    if (!cursor_write(target, cursor, err) || !target->ops->commit(target, err))
        return false;
    row_counts_commit(cursor->proof.counts);
    standby_committed(standby, cursor, step);
    return true;
}

bool standby_store(Standby *standby, Cursor *cursor, Error *err)
{
    Target *target = standby->target;

    return target->ops->begin(target, TX_WRITE, err) && standby_commit(standby, cursor, NULL, err);
}

bool standby_read_schema(const Standby *standby, Arena *arena, Cursor *out, Error *err)
{
    Cursor stored;

    if (!cursor_read(standby->target, true, arena, &stored, err))
        return false;
    if (stored.generation != standby->cursor.generation)
        return FAIL(err, ERROR_BUSY, NULL, "the cursor moved under this follower");
    *out = standby->cursor;
    out->schema.text = stored.schema.text;
    if (out->schema.next)
        out->schema.next_text = stored.schema.next_text;
    return true;
}

int64_t standby_monotonic_ms(const Standby *standby)
{
    return standby->clock->monotonic_ms(standby->clock);
}

void standby_report_place(const Standby *standby)
{
    const ReplayObserver *observer = &standby->observer;
    Location location;
    Error ignored;

    if (observer->located && locate_cursor(standby->chain, &standby->cursor, &location, &ignored))
        observer->located(observer->context, standby->chain, &standby->cursor, location.next);
}

void standby_report_progress(const Standby *standby, const char *what, uint64_t done,
                             uint64_t total)
{
    const ReplayObserver *observer = &standby->observer;

    if (observer->progress)
        observer->progress(observer->context, what, done, total);
}
