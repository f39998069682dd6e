#include "replay/heal/healer.h"

#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/heal/to_full.h"
#include "replay/proof/audit.h"

static bool lies_ahead(const Link *full, const Cursor *cursor)
{
    const CursorPlace *place = &cursor->place;
    PositionText system = position_system(full->end);
    Order order = position_compare(place->floor.position, full->end);

    if (*system.text && *cursor->trust.system && !text_equal(system.text, cursor->trust.system))
        return false;
    /* A target that came from this very full is at its position, and has a link that is no older.
     */
    return order == ORDER_BEFORE || (full->created_ns > place->link_created_ns &&
                                     !full_check_floor_is_past(place->floor, full));
}

size_t healer_next_full(const Chain *chain, const Cursor *cursor, const Limit *limit, size_t from)
{
    if (!text_equal(chain->origin, cursor->trust.origin))
        return chain->link_count;
    for (size_t i = from < chain->first_read ? chain->first_read : from; i < limit->end; i++) {
        const Link *link = chain->links[i];

        if (link->is_full && lies_ahead(link, cursor) &&
            position_compare(link->end, limit->bound) != ORDER_AFTER)
            return i;
    }
    return chain->link_count;
}

/* Empty if there is none. */
static const char *newest_full_id(const Standby *standby, const Limit *limit)
{
    const Chain *chain = standby->chain;
    const char *id = "";

    for (size_t i = 0;
         (i = healer_next_full(chain, &standby->cursor, limit, i)) < chain->link_count; i++)
        id = chain->links[i]->id;
    return id;
}

bool healer_is_waiting(const Healer *healer, const Standby *standby, const Limit *limit)
{
    /* Any commit, by this follower or another, takes the cause out of the cursor. */
    return healer->awaited.kind != ERROR_NONE && *standby->cursor.health.blocked &&
           !limit->is_final && text_equal(newest_full_id(standby, limit), healer->last_full);
}

static bool is_damage(const Error *err)
{
    return err->kind == ERROR_DAMAGED || err->kind == ERROR_UNSETTLED ||
           err->kind == ERROR_UNTRUSTED;
}

/* Tries the fulls in order, and goes past those that are damaged. With no full, fault stays as it
 * is. */
static bool heal_from_a_full(Standby *standby, const ApplyOptions *apply,
                             const HealRequest *request, Error *fault)
{
    const Chain *chain = standby->chain;

    for (size_t i = 0;
         (i = healer_next_full(chain, &standby->cursor, &apply->limit, i)) < chain->link_count;
         i++) {
        if (fault->kind == ERROR_NONE)
            log_warn("%s", request->cause);
        else
            log_warn("%s", fault->message);
        log_info("healing from full %.8s", chain->links[i]->id);
        if (heal_to_full(standby, apply, i, request, fault))
            return true;
        error_wrap(fault, "healing from full %.8s", chain->links[i]->id);
        if (!is_damage(fault))
            break;
    }
    return false;
}

/* As `audit --repair` does. It ends the standby's chain. */
static bool repair_drift(Standby *standby, const ReplayParts *parts, size_t memory_bytes,
                         Names tables, uint64_t *repaired, Error *err)
{
    const ReplayObserver *observer = &standby->observer;
    const AuditOptions options = {.filter.include = tables,
                                  .repair = true,
                                  .memory_bytes = memory_bytes,
                                  .observer = *observer};
    Audit audit;
    bool ok = audit_target(parts, &options, &audit, err);

    standby->chain = NULL;
    *repaired = 0;
    for (size_t i = 0; ok && i < audit.table_count; i++)
        *repaired += audit.tables[i].repaired ? difference_rows(&audit.tables[i].difference) : 0;
    if (*repaired && observer->committed)
        observer->committed(
            observer->context,
            &(ReplayStep){.proved = true, .repaired = *repaired, .cursor = &audit.cursor});
    audit_free(&audit);
    return ok;
}

/* This is no step of replay, so the time at which the target last moved stays. */
static bool store_cause(Standby *standby, const Error *cause, Error *err)
{
    Target *target = standby->target;
    Cursor cursor;

    if (!cursor_read(target, false, &standby->arena, &cursor, err))
        return false;
    if (cursor.promoted || text_equal(cursor.health.blocked, cause->message))
        return true;
    cursor.health.blocked = cause->message;
    cursor.health.blocked_hint = cause->hint;
    if (target->ops->begin(target, TX_WRITE, err) && cursor_write(target, &cursor, err) &&
        target->ops->commit(target, err))
        return true;
    target->ops->rollback(target);
    return false;
}

Healing healer_try(Healer *healer, Standby *standby, const ReplayParts *parts,
                   const ReplayOptions *options, const ApplyOptions *apply, Names in_doubt,
                   Error *err)
{
    const Error cause = *err;
    bool is_doubt =
        (cause.kind == ERROR_REFUSED || cause.kind == ERROR_DAMAGED) && in_doubt.count > 0;
    bool may_heal =
        is_doubt || (options->heal && (cause.kind == ERROR_DIVERGED || cause.kind == ERROR_GAP));
    HealRequest request = {.cause = cause.message,
                           .in_doubt = in_doubt,
                           .compares_all = cause.kind == ERROR_GAP || apply->prove == PROVE_ALL,
                           .may_cross_gap = options->heal};
    bool was_waiting = text_equal(healer->awaited.message, cause.message);
    Error fault = {0}, unstored;

    *healer = (Healer){0};
    if (may_heal && heal_from_a_full(standby, apply, &request, &fault))
        return HEALING_DONE;
    snprintf(healer->last_full, sizeof healer->last_full, "%s",
             newest_full_id(standby, &apply->limit));

    if (may_heal && cause.kind == ERROR_DIVERGED && in_doubt.count && fault.kind == ERROR_NONE) {
        uint64_t repaired;

        log_warn("%s", cause.message);
        if (repair_drift(standby, parts, options->memory_bytes, in_doubt, &repaired, &fault) &&
            repaired)
            return HEALING_REPAIRED;
        /* That the last full is of no use does not rule out the next. */
        if (fault.kind != ERROR_TRANSIENT && fault.kind != ERROR_STOPPED)
            fault.kind = ERROR_NONE;
    }

    bool waits = may_heal && options->heal && options->keeps_running && !apply->limit.is_final &&
                 (fault.kind == ERROR_NONE || fault.kind == ERROR_DAMAGED);
    if (fault.kind != ERROR_NONE)
        *err = fault;
    if ((waits || is_doubt || cause.kind == ERROR_REFUSED) &&
        !store_cause(standby, &cause, &unstored) && waits) {
        *err = unstored;
        return HEALING_FAILED;
    }
    if (!waits)
        return HEALING_FAILED;
    healer->awaited = cause;
    if (!was_waiting || fault.kind != ERROR_NONE)
        log_failure(LOG_WARN, err, "replay waits here, and heals when the next full arrives");
    return HEALING_WAITS;
}
