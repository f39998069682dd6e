#include "replay/cursor/status.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/timefmt.h"
#include "replay/cursor/locate.h"
#include "replay/schema/unenforced.h"

/* Longer than the default pace's worst backoff and than most single links take. */
#define STUCK_MS (INT64_C(10) * 60 * 1000)

static LinkMark mark_of(const char *id, Position position, int64_t created_ns)
{
    LinkMark mark = {.created_ns = created_ns};

    snprintf(mark.id, sizeof mark.id, "%s", id);
    if (!position_is_empty(position))
        mark.position = position_format(position);
    return mark;
}

LinkMark status_mark_of(const Cursor *cursor)
{
    return mark_of(cursor->place.link_id, cursor->place.commit, cursor->place.link_created_ns);
}

static int64_t closed_ms(const Chain *chain, size_t index)
{
    int64_t ms = chain_closed_ms(chain, index);

    return ms ? ms : chain->links[index]->created_ns / NS_PER_MS;
}

/* A seed takes the full at next; every later full is passed over. */
static void count_pending(Status *status, const Chain *chain, size_t next)
{
    status->pending_links = next < chain->link_count;
    for (size_t i = next + 1; i < chain->link_count; i++)
        status->pending_links += !chain->links[i]->is_full;
    if (next < chain->link_count)
        status->waiting_since_ms = closed_ms(chain, next);
}

static void count_tables(Status *status, const Schema *schema, const Cursor *cursor)
{
    status->tables =
        (int64_t)(cursor->schema.hand_made.count + filter_count(&cursor->policy.filter, schema));
}

static size_t own_link(const Chain *chain, const Location *location)
{
    size_t index = location->next;

    if (!location->resumes && index > chain->first_read)
        index--;
    return index;
}

static void locate(Status *status, const Chain *chain, const Cursor *cursor)
{
    Error *obstacle = &status->obstacle;
    Location location;

    if (!locate_cursor(chain, cursor, &location, obstacle)) {
        if (obstacle->kind == ERROR_GAP) {
            count_pending(status, chain, chain->first_read);
            status->kept_behind = 0;
        }
        return;
    }
    size_t own = own_link(chain, &location);
    count_tables(status, chain->links[own]->schema, cursor);
    if (location.rewound) {
        error_set(obstacle, ERROR_UNSETTLED,
                  "check whether the store was put back to an older copy",
                  "the chain ends at %.8s, before the target's %.8s", status->tail.id,
                  cursor->place.link_id);
        return;
    }
    count_pending(status, chain, location.next);
    status->kept_behind = (int64_t)own;
    if (!status->pending_links)
        status->state = STATE_CAUGHT_UP;
    else if (!location.resumes)
        locate_check_join(chain, location.next, cursor, obstacle);
}

static void copy_warnings(Status *status, const Cursor *cursor)
{
    const char **items =
        arena_alloc(&status->arena, cursor->health.warnings.count + cursor->schema.relaxed.count,
                    sizeof *items);
    size_t count = 0;

    for (size_t i = 0; i < cursor->health.warnings.count; i++)
        items[count++] = arena_strdup(&status->arena, cursor->health.warnings.items[i]);
    for (size_t i = 0; i < cursor->schema.relaxed.count; i++)
        items[count++] = arena_printf(
            &status->arena, "a new constraint on %s waits for later rows, and is not enforced yet",
            cursor->schema.relaxed.items[i]);
    status->warnings = (Names){items, count};
}

static void copy_proof(Status *status, const Cursor *cursor)
{
    const CursorProof *proof = &cursor->proof;
    Arena *arena = &status->arena;
    Unproven *items = arena_alloc(arena, proof->unproven.count, sizeof *items);
    bool has_schemas = text_starts_with(cursor->trust.source_engine, "postgres");

    for (size_t i = 0; i < proof->unproven.count; i++) {
        const Unproven *item = &proof->unproven.items[i];
        size_t skip =
            has_schemas && text_starts_with(item->table, "public.") ? strlen("public.") : 0;

        items[i] = (Unproven){arena_strdup(arena, item->table + skip),
                              arena_strdup(arena, item->since), arena_strdup(arena, item->reason)};
    }
    status->unproven = (UnprovenList){items, proof->unproven.count};
    if (proof->proven_at.created_ns)
        status->proven_at =
            mark_of(proof->proven_at.id, POSITION_NONE, proof->proven_at.created_ns);
}

static void note_blocked(Status *status, const CursorHealth *health)
{
    status->state = STATE_BLOCKED;
    error_set(&status->obstacle, ERROR_REFUSED, health->blocked_hint, "%s", health->blocked);
}

static void describe_target(Status *status, const Chain *chain, const Cursor *cursor)
{
    status->state = STATE_BEHIND;
    status->applied = status_mark_of(cursor);
    status->moved_ms = cursor->health.moved_ms;
    status->apply_delay_ms = cursor->policy.apply_delay_ms;
    status->tables = -1;
    copy_warnings(status, cursor);
    copy_proof(status, cursor);
    if (chain)
        locate(status, chain, cursor);
    if (status->obstacle.kind == ERROR_NONE && *cursor->health.diverged)
        error_set(&status->obstacle, ERROR_DIVERGED, "tailrace audit STORE TARGET --repair", "%s",
                  cursor->health.diverged);
    if (status->obstacle.kind != ERROR_NONE)
        status->state = status->obstacle.kind == ERROR_GAP ? STATE_GAP : STATE_DIVERGED;
    else if (*cursor->health.blocked)
        note_blocked(status, &cursor->health);
    if (cursor->promoted) {
        status->state = STATE_PROMOTED;
        status->obstacle = (Error){0};
    }
}

void status_locate(Status *status, const Chain *chain, const Cursor *cursor)
{
    arena_free(&status->arena);
    *status = (Status){.state = STATE_EMPTY,
                       .pending_links = -1,
                       .kept_behind = -1,
                       .follower_running = status->follower_running,
                       .writer = status->writer,
                       .fault = status->fault,
                       .left_out = status->left_out,
                       .left_out_arena = status->left_out_arena};
    if (chain) {
        const Link *tail = chain->links[chain->link_count - 1];

        status->tail = mark_of(tail->id, tail->end, tail->created_ns);
        status->tail_closed_ms = closed_ms(chain, chain->link_count - 1);
    }
    if (cursor->generation)
        describe_target(status, chain, cursor);
    else if (chain)
        count_pending(status, chain,
                      MAX(chain->first_read, chain->segments[chain->segment_count - 1].first_link));
}

void status_doubt(Status *status)
{
    if (status->state != STATE_CAUGHT_UP)
        return;
    status->state = STATE_BEHIND;
    status->pending_links = -1;
}

static const char broken_by_rows[] =
    "the source's own rows break it, so it is NOT VALID or NOT ENFORCED there";

/* A driver lists a check that it lacks, but does not know this reason; and it does not look at NOT
 * NULL. */
static bool list_unenforced(Target *target, const Table *table, Names unenforced, Arena *arena,
                            LeftOutList *out, Error *err)
{
    Arena scratch = {0};
    const Table *found = NULL;
    bool ok = true;

    for (const Check *k = table->checks; k < table->checks + table->check_count; k++) {
        const char *name = arena_printf(&scratch, "%s.%s", table->name, k->name);

        for (size_t i = 0; i < out->count; i++)
            if (text_equal(out->items[i].name, name) &&
                names_contain(unenforced, unenforced_check(table, k, &scratch)))
                out->items[i].reason = broken_by_rows;
    }
    for (const Column *c = table->columns; ok && c < table->columns + table->column_count; c++) {
        if (c->nullable || !names_contain(unenforced, unenforced_not_null(table, c, &scratch)))
            continue;
        ok = target->ops->describe(target, table->schema, table->name, table->dialect, &scratch,
                                   &found, err);
        int place = ok && found ? table_column(found, c->name) : -1;
        if (place < 0 || found->columns[place].nullable)
            left_out_add(out, "not null", table, c->name, broken_by_rows, arena);
    }
    arena_free(&scratch);
    return ok;
}

bool status_list_left_out(Target *target, const Cursor *cursor, Arena *arena, LeftOutList *out,
                          Error *err)
{
    Names unenforced = cursor->schema.unenforced;
    Cursor with_all = *cursor;
    Arena scratch = {0};

    *out = (LeftOutList){0};
    with_all.schema.unenforced = (Names){0};
    const Schema *schema = cursor_schema(&with_all, &scratch, err);
    bool ok = schema && target->ops->list_left_out(target, schema, arena, out, err);
    for (size_t i = 0; ok && unenforced.count && i < schema->table_count; i++)
        ok = list_unenforced(target, &schema->tables[i], unenforced, arena, out, err);
    arena_free(&scratch);
    return ok;
}

/* A follower that waits for a lock is not failing, but nothing moves until somebody acts. */
static bool read_blocker(Target *target, Status *out, Arena *arena, Error *err)
{
    const char *blocker = "";

    if (out->follower_running && target->ops->read_blocker &&
        !target->ops->read_blocker(target, arena, &blocker, err))
        return false;
    if (*blocker)
        error_set(&out->fault, ERROR_TRANSIENT, NULL, "a schema change waits for a lock: %s",
                  blocker);
    return true;
}

/* The target is read first: the chain can only have grown since, so it never seems rewound. */
bool status_read(const ReplayParts *parts, Status *out, Error *err)
{
    Target *target = parts->target;
    Arena arena = {0};
    Cursor cursor;
    Survey survey = {0};
    TokenNews news;
    bool ok = false;

    if (!target->ops->connect(target, err) || !cursor_read(target, true, &arena, &cursor, err) ||
        !target->ops->is_locked(target, &out->follower_running, err))
        goto done;
    if (!cursor.generation && !target->ops->survey(target, &arena, &survey, err))
        goto done;
    Anchor anchor = cursor_anchor(&cursor);
    const Chain *chain = chain_cache_poll(parts->cache, &news, err)
                             ? chain_cache_load(parts->cache, &anchor, err)
                             : NULL;
    /* A promoted target has no more use for its store, which may well be gone. */
    if (!chain && !cursor.promoted)
        goto done;
    status_locate(out, chain, &cursor);
    if (!chain)
        out->fault = *err;
    else if (!heartbeat_read(parts->store, &out->writer, &out->fault))
        out->writer = (Heartbeat){0};

    if (cursor.generation) {
        const Schema *schema = cursor_schema(&cursor, &arena, err);
        if (!schema || !read_blocker(target, out, &arena, err) ||
            !status_list_left_out(target, &cursor, &out->left_out_arena, &out->left_out, err))
            goto done;
        count_tables(out, schema, &cursor);
    } else if (survey.tables.count) {
        error_set(&out->fault, ERROR_REFUSED, NULL,
                  "the target has no cursor, but holds %zu table%s, such as %s",
                  survey.tables.count, text_plural(survey.tables.count), survey.tables.items[0]);
    }
    if (!cursor.generation && out->follower_running)
        out->state = STATE_SEEDING;
    ok = true;
done:
    arena_free(&arena);
    return ok;
}

void status_free(Status *status)
{
    arena_free(&status->left_out_arena);
    arena_free(&status->arena);
}

int64_t status_lag_ms(const Status *status, int64_t now_ms)
{
    if (status->pending_links <= 0)
        return status->pending_links;
    return MAX(now_ms - status->waiting_since_ms, 0);
}

StandbyState status_state(const Status *status, int64_t now_ms)
{
    bool held_back = status->state == STATE_BEHIND && status->pending_links > 0 &&
                     status_lag_ms(status, now_ms) < status->apply_delay_ms;

    return held_back ? STATE_DELAYED : status->state;
}

int64_t status_writer_age_ms(const Status *status, int64_t now_ms)
{
    return status->writer.beat_ms ? MAX(now_ms - status->writer.beat_ms, 0) : -1;
}

bool status_is_stuck(const Status *status, int64_t now_ms)
{
    return status->state == STATE_BEHIND && status->follower_running &&
           status_lag_ms(status, now_ms) - status->apply_delay_ms > STUCK_MS &&
           now_ms - status->moved_ms > STUCK_MS;
}
