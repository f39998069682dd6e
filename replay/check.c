#include "replay/check.h"

#include <stdarg.h>
#include <sys/param.h>

#include "base/text.h"
#include "chain/gap.h"
#include "replay/budget.h"
#include "replay/cursor/locate.h"
#include "replay/cursor/status.h"
#include "replay/heal/healer.h"
#include "replay/preflight.h"
#include "replay/proof/add_tables.h"
#include "replay/schema/foresee.h"
#include "replay/start/choose.h"

/* With their signatures, these fit in 30 requests. */
enum { RECENT_LINKS = 10 };

typedef struct {
    const ReplayParts *parts;
    const ReplayOptions *options;
    CheckReporter report;
    void *context;
    bool reads_all;
    const Chain *chain; /* NULL if it cannot be read */
    Cursor cursor;      /* zeroed if there is no target, or it has none */
    Arena arena;
} Checkup;

static void add_finding(void *context, FindingLevel level, const char *name, const char *message)
{
    Checkup *c = context;

    c->report(c->context, &(Finding){level, name, message, NULL, ERROR_REFUSED});
}

__attribute__((format(printf, 4, 5))) static void note(Checkup *c, FindingLevel level,
                                                       const char *name, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    const char *message = arena_vprintf(&c->arena, fmt, args);
    va_end(args);
    add_finding(c, level, name, message);
}

static bool fail(Checkup *c, const char *name, const Error *err)
{
    c->report(c->context, &(Finding){FINDING_FAIL, name, err->message, err->hint, err->kind});
    return false;
}

/* A target with a cursor needs the links from there on, and one that has tables but no cursor may
 * need any. For the rest, the newest links show whether the store and the keys work. */
static bool load_chain(Checkup *c, Target *target, Error *err)
{
    ChainCache *cache = c->parts->cache;
    Anchor anchor = {
        .kind = FROM_INDEX, .index = SIZE_MAX, .must_be_signed = c->cursor.trust.is_signed};
    Survey survey = {0};
    TokenNews news;

    if (target && !c->cursor.generation)
        target->ops->survey(target, &c->arena, &survey, &(Error){0});
    bool needs_all =
        c->reads_all || survey.tables.count || (survey.unfinished_seed && *survey.unfinished_seed);
    Anchor first = c->cursor.generation ? cursor_anchor(&c->cursor) : anchor;
    if (!chain_cache_poll(cache, &news, err) || !(c->chain = chain_cache_load(cache, &first, err)))
        return false;
    anchor.index = needs_all ? 0 : c->chain->link_count - MIN(c->chain->link_count, RECENT_LINKS);
    c->chain = chain_cache_load(cache, &anchor, err);
    return c->chain != NULL;
}

static bool check_store(Checkup *c, Target *target)
{
    Error err;

    if (!load_chain(c, target, &err))
        return fail(c, "store", &err);
    size_t count = c->chain->link_count, unread = c->chain->first_read;
    if (unread)
        note(c, FINDING_OK, "store",
             "store readable, %zu links; the last %zu were checked (--all for every one)", count,
             count - unread);
    else
        note(c, FINDING_OK, "store", "store readable, %zu link%s", count, text_plural(count));
    return true;
}

/* Where that was not read, the oldest link that was stands in for it. */
static size_t newest_full(const Chain *chain)
{
    return MAX(chain->segments[chain->segment_count - 1].first_link, chain->first_read);
}

/* Goes over the links as the target, or else a new standby, would. A gap that it would not meet is
 * only a warning. */
static void check_gaps(Checkup *c)
{
    const Chain *chain = c->chain;
    Location from = {.next = newest_full(chain) + 1};
    Cursor cursor = c->cursor;
    Error err;

    if (!cursor.generation)
        cursor = cursor_new(chain, chain->links[newest_full(chain)], cursor.policy, &c->arena);
    else if (!locate_cursor(chain, &cursor, &from, &err))
        from.next = chain->link_count;
    for (size_t i = chain->first_read; i < chain->link_count; i++) {
        const Link *link = chain->links[i];
        bool is_met = i >= from.next && !link->is_full;
        /* Whether the target's very next link joins on is for check_standby to say. */
        bool is_next = c->cursor.generation && i == from.next;
        Buffer text = {0};

        if (is_met && !is_next && !locate_check_join(chain, i, &cursor, &err)) {
            fail(c, "gap", &err);
        } else if (link->gap != GAP_NONE && !is_next) {
            gap_describe(chain, i, &text);
            note(c, FINDING_WARN, "gap", "%s", text.data);
        }
        if (is_met)
            cursor_move_to(&cursor, link, &c->arena);
        buffer_free(&text);
    }
}

static const ChunkRef *newest_chunk(const Chain *chain)
{
    for (size_t i = chain->link_count; i > chain->first_read; i--)
        if (chain->links[i - 1]->chunk_count)
            return &chain->links[i - 1]->chunks[chain->links[i - 1]->chunk_count - 1];
    return NULL;
}

/* A policy may let manifests be read and not chunks, and only a chunk proves a key. */
static void check_chunk(Checkup *c)
{
    const ChunkRef *chunk = newest_chunk(c->chain);
    Error err;

    if (!chunk || (chunk->seal && !c->parts->keyring))
        return;
    Feed *feed = feed_new(c->parts->store, c->parts->keyring, &chunk, 1,
                          budget_fetch_bytes(c->options->memory_bytes));
    if (!feed_open_next(feed, &err))
        fail(c, chunk->seal && feed_stored(feed).state == STORED_INTACT ? "key" : "chunk", &err);
    else if (chunk->seal)
        note(c, FINDING_OK, "key", "the key opens the newest chunk");
    else
        note(c, FINDING_OK, "chunk", "newest chunk readable");
    feed_free(feed);
}

static void check_trust(Checkup *c)
{
    const Chain *chain = c->chain;
    Error err;

    if (!preflight_trust(chain, &c->cursor, &err))
        fail(c, "signature", &err);
    else if (chain->verified)
        note(c, FINDING_OK, "signature", "signatures verified");
    else if (chain->is_signed)
        note(c, FINDING_WARN, "signature", "signed, but no key was given to check that");
    if (chain->links[newest_full(chain)]->redacted)
        note(c, FINDING_WARN, "redaction", "the writer masked some values on purpose");
}

static void check_writer(Checkup *c)
{
    Clock *clock = c->parts->clock;
    Status status = {0};
    Buffer text = {0};
    Error err;

    if (!heartbeat_read(c->parts->store, &status.writer, &err)) {
        note(c, FINDING_WARN, "writer", "%s", err.message);
        return;
    }
    bool alive = status_describe_writer(&status, clock->unix_ms(clock), &text);
    note(c, alive ? FINDING_OK : FINDING_WARN, "writer", "writer %s", text.data);
    buffer_free(&text);
}

/* For a target that is blocked: a later full heals it, or an answer may, which is tried below. */
static bool has_way_on(const Checkup *c)
{
    const Answers *answers = &c->options->answers;

    if (!c->chain)
        return false;

    Limit limit = limit_none(c->chain);
    return answers->renames.count || answers->fills.count ||
           healer_next_full(c->chain, &c->cursor, &limit, 0) < c->chain->link_count;
}

static void check_standby(Checkup *c)
{
    const Cursor *cursor = &c->cursor;
    Clock *clock = c->parts->clock;
    Status status = {0};
    Buffer text = {0};

    status_locate(&status, c->chain, cursor);
    status_summarise(&status, clock->unix_ms(clock), &text);
    if (status.state == STATE_BLOCKED && has_way_on(c))
        note(c, FINDING_WARN, "cursor", "the last follower stopped: %s", status.obstacle.message);
    else if (status.obstacle.kind != ERROR_NONE)
        fail(c, "cursor", &status.obstacle);
    else
        note(c, FINDING_OK, "cursor", "target at %.8s%s%s", cursor->place.link_id,
             c->chain ? ", " : "", c->chain ? text.data : "");
    for (size_t i = 0; i < status.warnings.count; i++)
        note(c, FINDING_WARN, "cursor", "%s", status.warnings.items[i]);

    LeftOutList list;
    Error err;
    if (!status_list_left_out(c->parts->target, cursor, &c->arena, &list, &err))
        fail(c, "left out", &err);
    for (const LeftOut *item = list.items; item < list.items + list.count; item++)
        note(c, FINDING_WARN, "left out", "%s %s is left out: %s", item->kind, item->name,
             item->reason);
    buffer_free(&text);
    status_free(&status);
}

static void check_seed(Checkup *c, Target *target)
{
    const Chain *chain = c->chain;
    CursorPolicy policy;
    FullChoice choice;
    Error err;

    /* With no chain there is nothing to compare the target's tables with. A policy that cannot be
     * had is check_schema's to report. */
    if (!chain ||
        !preflight_policy(&c->cursor, c->options, chain->links[newest_full(chain)]->schema,
                          &c->arena, &policy, &err))
        note(c, FINDING_OK, "cursor", "target has no cursor");
    else if (!choose_full(target, chain, newest_full(chain), chain->link_count, policy, &c->arena,
                          &choice, &err))
        fail(c, "cursor", &err);
    else if (choice.resumes)
        note(c, FINDING_OK, "cursor", "target partly seeded from %.8s, and that will go on",
             chain->links[choice.index]->id);
    else if (choice.prepared_count)
        note(c, FINDING_OK, "cursor",
             "target prepared: its %zu empty table%s will be filled from %.8s",
             choice.prepared_count, text_plural(choice.prepared_count),
             chain->links[choice.index]->id);
    else
        note(c, FINDING_OK, "cursor", "target empty, so it will be seeded");
}

static void check_start(Checkup *c, Target *target)
{
    Start start;
    Error err;

    if (!preflight_start(target, &c->cursor, c->options, &c->arena, &start, &err))
        fail(c, "cursor", &err);
    else if (start.how == START_RESUME)
        check_standby(c);
    else if (start.how == START_ADOPT_FROM_SLUICE)
        note(c, FINDING_OK, "cursor", "target fed by sluice, and will be adopted at %.8s",
             start.link_id);
    else
        check_seed(c, target);
}

/* target is NULL if none was given, or it cannot be read. */
static bool check_schema(Checkup *c, Target *target, Error *err)
{
    const Chain *chain = c->chain;
    const Cursor *cursor = &c->cursor;
    const Schema *last = chain->links[chain->link_count - 1]->schema;
    const Schema *first = cursor->generation ? cursor_whole_schema(cursor, &c->arena, err)
                                             : chain->links[newest_full(chain)]->schema;
    CursorPolicy policy;

    if (!first || !preflight_policy(cursor, c->options, first, &c->arena, &policy, err) ||
        !preflight_filter(chain, chain->link_count - 1, chain->link_count, first, &policy.filter,
                          err) ||
        !preflight_filter(chain, newest_full(chain), chain->link_count, last, &policy.filter, err))
        return false;
    if (target && !target->ops->check(target, filter_schema(&policy.filter, last, &c->arena),
                                      add_finding, c, err))
        return false;
    /* This comes last, since it may load the chain anew. */
    return !cursor->generation || filter_equal(&policy.filter, &cursor->policy.filter) ||
           add_tables_check(c->parts, cursor, &policy.filter, c->options->memory_bytes, err);
}

static bool foresee_stops(Checkup *c, Target *target, ForeseenStops *out, Error *err)
{
    const Chain *chain = c->chain;
    ChainSource source = {c->parts->store, c->parts->keyring, chain,
                          budget_fetch_bytes(c->options->memory_bytes)};
    Cursor cursor = c->cursor;
    size_t from = newest_full(chain);

    *out = (ForeseenStops){0};
    /* A cursor or a filter that does not fit the chain has been reported. */
    if ((cursor.generation && !locate_link(chain, &cursor, &from)) ||
        !preflight_policy(&c->cursor, c->options, chain->links[from]->schema, &c->arena,
                          &cursor.policy, err))
        return true;
    return stops_foresee(&source, from, chain->link_count, &cursor, target, c->options->answers,
                         &c->arena, out, err);
}

static bool check_schema_changes(Checkup *c, Target *target, Error *err)
{
    Anchor anchor = {.kind = FROM_NEWEST_FULL, .must_be_signed = c->cursor.trust.is_signed};
    ForeseenStops stops;

    c->chain = chain_cache_loaded(c->parts->cache);
    if (c->chain->link_count == 0)
        return true;
    if (!foresee_stops(c, target, &stops, err))
        return false;
    /* Whether a doubt holds for a new standby can depend on the rows that it starts with. */
    if (stops.count && !c->cursor.generation && !c->chain->links[newest_full(c->chain)]->is_full &&
        !((c->chain = chain_cache_load(c->parts->cache, &anchor, err)) &&
          foresee_stops(c, target, &stops, err)))
        return false;

    size_t full = newest_full(c->chain);
    for (const ForeseenStop *stop = stops.items; stop < stops.items + stops.count; stop++) {
        const char *id = c->chain->links[stop->link]->id;

        if (stop->link < full) {
            note(c, FINDING_WARN, "schema", "link %.8s: %s; a later full will heal that", id,
                 stop->message);
            continue;
        }
        error_set(err, ERROR_REFUSED, stop->hint, "replay will stop before link %.8s: %s", id,
                  stop->message);
        return false;
    }
    return true;
}

void check_setup(const ReplayParts *parts, const ReplayOptions *options, bool reads_all,
                 CheckReporter report, void *context)
{
    Checkup c = {parts, options, report, context, reads_all};
    Target *target = parts->target;
    Error fault;

    /* Before the store, so that the chain cannot be older than the cursor. */
    if (target && !(target->ops->connect(target, &fault) &&
                    cursor_read(target, true, &c.arena, &c.cursor, &fault))) {
        c.cursor = (Cursor){0};
        target = NULL;
    }
    if (parts->store && check_store(&c, target)) {
        check_gaps(&c);
        check_trust(&c);
        check_chunk(&c);
        check_writer(&c);
    }
    if (target)
        check_start(&c, target);
    else if (parts->target)
        fail(&c, "target", &fault);
    if (c.chain && !check_schema(&c, target, &fault))
        fail(&c, "schema", &fault);
    if (c.chain && !check_schema_changes(&c, target, &fault))
        fail(&c, "schema", &fault);
    arena_free(&c.arena);
}
