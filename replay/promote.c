#include "replay/promote.h"

#include <poll.h>

#include "base/stop.h"
#include "base/timefmt.h"
#include "replay/cursor/status.h"
#include "replay/names.h"
#include "replay/schema/migration.h"
#include "replay/schema/settle.h"

enum { PAUSE_MS = 25, FENCE_PATIENCE_MS = 10 * 60 * 1000 };

static bool pause_briefly(Error *err)
{
    poll(&(struct pollfd){.fd = stop_fd(), .events = POLLIN}, 1, PAUSE_MS);
    return stop_check(err);
}

/* Commits if ok, and rolls back if not or if that fails. */
static bool end_transaction(Target *target, bool ok, Error *err)
{
    if (ok && target->ops->commit(target, err))
        return true;
    target->ops->rollback(target);
    return false;
}

static bool try_fence(Target *target, Arena *arena, Promotion *out, Error *err)
{
    Cursor *cursor = &out->cursor;

    if (!target->ops->connect(target, err) || !cursor_read(target, false, arena, cursor, err))
        return false;
    if (!cursor->generation)
        return FAIL(err, ERROR_REFUSED, "check TARGET; if it is being seeded, wait for the seed",
                    "%s is not a standby: it has no cursor", target->name);
    out->was_promoted = cursor->promoted;
    if (cursor->promoted)
        return true;
    cursor->promoted = true;
    bool ok = target->ops->begin(target, TX_WRITE, err) && cursor_write(target, cursor, err);
    return end_transaction(target, ok, err);
}

/* A follower at work may move the cursor first, or hold a SQLite file for as long as a link takes.
 * Its own compare-and-set fails from the moment that ours succeeds. */
static bool fence(Target *target, Arena *arena, Promotion *out, Error *err)
{
    int64_t deadline_ms = clock_real_ms() + FENCE_PATIENCE_MS;

    while (!try_fence(target, arena, out, err)) {
        bool raced =
            err->kind == ERROR_BUSY || (err->kind == ERROR_TRANSIENT && out->follower_was_running);

        if (!raced || clock_real_ms() > deadline_ms || !target->ops->connect(target, err) ||
            !pause_briefly(err))
            return false;
    }
    out->fenced = true;
    return true;
}

static bool wait_for_follower(Target *target, int64_t wait_ms, bool *lingers, Error *err)
{
    int64_t deadline_ms = clock_real_ms() + wait_ms;

    while (target->ops->is_locked(target, lingers, err)) {
        if (!*lingers || clock_real_ms() >= deadline_ms)
            return true;
        if (!pause_briefly(err))
            break;
    }
    return false;
}

/* promote does not read the store, so this is what the last follower knew. */
static Names list_unapplied(const Cursor *cursor, Arena *arena)
{
    const CursorHealth *health = &cursor->health;
    Names found = {0};

    if (*health->diverged)
        found = names_with(found, arena_printf(arena, "replay had stopped: %s", health->diverged),
                           arena);
    else if (*health->blocked)
        found = names_with(found, arena_printf(arena, "replay was blocked: %s", health->blocked),
                           arena);
    if (cursor->place.link_unfinished)
        found = names_with(found,
                           arena_printf(arena, "link %.8s is applied only as far as %s",
                                        cursor->place.link_id,
                                        position_format(cursor->place.commit).text),
                           arena);
    if (*health->tail_id)
        found = names_with(
            found, arena_printf(arena, "the store had later links, up to %.8s", health->tail_id),
            arena);
    if (cursor->policy.apply_delay_ms > 0)
        found = names_with(found,
                           arena_printf(arena, "its follower held each link back for %s",
                                        duration_format(cursor->policy.apply_delay_ms).text),
                           arena);
    return found;
}

bool promotion_is_ready(const Promotion *promotion)
{
    const Cursor *cursor = &promotion->cursor;

    return promotion->handover.left_out.count == 0 && promotion->handover.differences.count == 0 &&
           promotion->unapplied.count == 0 && cursor->proof.unproven.count == 0 &&
           cursor->health.warnings.count == 0;
}

/* Where DDL commits, a kill in the middle of a swap can leave a table's name to no table at all. */
static bool finish_renames(Target *target, Error *err)
{
    Standby standby = {.target = target};
    bool ok = cursor_read(target, false, &standby.arena, &standby.cursor, err) &&
              migration_finish_renames(&standby, err);

    arena_free(&standby.arena);
    return ok;
}

bool promote_target(Target *target, int64_t margin, int64_t wait_ms, Arena *arena, Promotion *out,
                    Error *err)
{
    *out = (Promotion){0};
    if (!target->ops->connect(target, err) ||
        !target->ops->is_locked(target, &out->follower_was_running, err) ||
        !fence(target, arena, out, err))
        return false;
    out->unapplied = list_unapplied(&out->cursor, arena);
    return wait_for_follower(target, wait_ms, &out->follower_lingers, err) &&
           (out->follower_lingers ||
            (target->ops->seed_discard(target, err) && finish_renames(target, err))) &&
           promote_finish(target, margin, arena, &out->handover, err);
}

bool promote_finish(Target *target, int64_t margin, Arena *arena, Handover *out, Error *err)
{
    Cursor cursor;
    Sequences sequences;

    *out = (Handover){0};
    if (!cursor_read(target, true, arena, &cursor, err))
        return false;
    if (!cursor.generation)
        return FAIL(err, ERROR_REFUSED, "check TARGET", "%s has no cursor", target->name);
    if (!sequences_parse(cursor.schema.sequences, arena, &sequences, err) ||
        (!target->ddl_commits && !target->ops->begin(target, TX_WRITE, err)))
        return false;

    const Schema *schema = settle_schema(target, &cursor, arena, &out->differences, err);
    bool ok = schema && (!target->ddl_commits || target->ops->begin(target, TX_WRITE, err)) &&
              target->ops->finish(target, schema,
                                  seen_ids_add_to(cursor.schema.seen_ids, schema, sequences, arena),
                                  margin, arena, &out->sequences, err);
    return end_transaction(target, ok, err) &&
           status_list_left_out(target, &cursor, arena, &out->left_out, err);
}
