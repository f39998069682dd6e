#include <stdarg.h>

#include "base/stop.h"
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "chain/gap.h"
#include "replay/apply/cascade_rules.h"
#include "replay/cursor/locate.h"
#include "replay/cursor/status.h"
#include "replay/start/adopt.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

enum { RESULT_WIDTH = 6 };

typedef struct {
    Run *run;
    const Chain *chain; /* NULL if it cannot be read */
    Cursor cursor;      /* zeroed if there is no target, or it has none */
    json_t *checks;
    Arena arena;
} Checkup;

/* The first failure sets the exit code. */
static void add(Checkup *c, FindingLevel level, ErrorKind kind, const char *name,
                const char *message, const char *hint)
{
    static const char *const results[] = {"ok", "warn", "fail"};
    static const Tone tones[] = {TONE_GOOD, TONE_WARN, TONE_BAD};

    if (level == FINDING_FAIL && !c->run->exit_code)
        c->run->exit_code = error_exit_code(kind);
    json_array_append_new(c->checks, json_pack("{s:o,s:s,s:o,s:o}", "name", jsonout_text(name),
                                               "result", results[level], "message",
                                               jsonout_text(message), "hint", jsonout_text(hint)));
    if (c->run->options.json)
        return;
    output_labelled(tones[level], results[level], RESULT_WIDTH, message);
    if (hint && *hint)
        output_labelled(TONE_PLAIN, "", RESULT_WIDTH, arena_printf(&c->arena, "try: %s", hint));
}

__attribute__((format(printf, 4, 5))) static void note(Checkup *c, FindingLevel level,
                                                       const char *name, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    const char *message = arena_vprintf(&c->arena, fmt, args);
    va_end(args);
    add(c, level, ERROR_REFUSED, name, message, NULL);
}

static bool fail(Checkup *c, const char *name, const Error *err)
{
    add(c, FINDING_FAIL, err->kind, name, err->message, err->hint);
    return false;
}

static bool check_store(Checkup *c)
{
    const Anchor anchor = {.kind = FROM_START, .must_be_signed = c->cursor.trust.is_signed};
    Error err;

    if (!run_open_keys(c->run, &err))
        fail(c, "key", &err);
    if (!run_open_store(c->run, &err))
        return fail(c, "store", &err);
    c->chain = run_load_chain(c->run, &anchor, &err);
    if (!c->chain)
        return fail(c, "store", &err);
    note(c, FINDING_OK, "store", "store readable, %zu link%s", c->chain->link_count,
         text_plural(c->chain->link_count));
    return true;
}

static size_t newest_full(const Chain *chain)
{
    return chain->segments[chain->segment_count - 1].first_link;
}

/* Whether the target, or else a new standby, would stop at the gap before links[index]. */
static bool gap_stops_replay(const Checkup *c, size_t index)
{
    const Link *link = c->chain->links[index];
    Error unused;

    if (!c->cursor.generation)
        return index > newest_full(c->chain) && link->gap != GAP_ROTATION;
    bool accepted =
        link->gap == GAP_POSSIBLE && locate_check_join(c->chain, index, &c->cursor, &unused);
    return link->created_ns > c->cursor.place.link_created_ns && !accepted;
}

static void check_gaps(Checkup *c)
{
    for (size_t i = 0; i < c->chain->link_count; i++) {
        const Link *link = c->chain->links[i];
        /* Whether the target's very next link joins on is for check_standby to say. */
        bool is_next = c->cursor.generation && text_equal(link->parent_id, c->cursor.place.link_id);
        Buffer text = {0};

        if (link->gap == GAP_NONE || is_next)
            continue;
        gap_describe(c->chain, i, &text);
        if (gap_stops_replay(c, i))
            add(c, FINDING_FAIL, ERROR_GAP, "gap", text.data, "take a new full backup");
        else
            note(c, FINDING_WARN, "gap", "%s", text.data);
        buffer_free(&text);
    }
}

static const ChunkRef *newest_chunk(const Chain *chain)
{
    for (size_t i = chain->link_count; i > 0; i--)
        if (chain->links[i - 1]->chunk_count)
            return &chain->links[i - 1]->chunks[chain->links[i - 1]->chunk_count - 1];
    return NULL;
}

/* A policy may let manifests be read and not chunks, and only a chunk proves a key. */
static void check_chunk(Checkup *c)
{
    const ChunkRef *chunk = newest_chunk(c->chain);
    Error err;

    if (!chunk || (chunk->seal && !c->run->parts.keyring))
        return;
    Feed *feed = feed_new(c->run->parts.store, c->run->parts.keyring, &chunk, 1,
                          run_read_ahead_bytes(c->run));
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

    if (chain->verified)
        note(c, FINDING_OK, "signature", "signatures verified");
    else if (c->cursor.trust.verified)
        add(c, FINDING_FAIL, ERROR_UNTRUSTED, "signature",
            "the target takes only checked signatures, and no key was given for these",
            "give the passphrase or --verify-key that its follower has");
    else if (chain->is_signed)
        note(c, FINDING_WARN, "signature", "signed, but no key was given to check that");
    if (chain->links[newest_full(chain)]->redacted)
        note(c, FINDING_WARN, "redaction", "the writer masked some values on purpose");
}

static void check_writer(Checkup *c)
{
    Clock *clock = c->run->parts.clock;
    Status status = {0};
    Buffer text = {0};
    Error err;

    if (!heartbeat_read(c->run->parts.store, &status.writer, &err)) {
        note(c, FINDING_WARN, "writer", "%s", err.message);
        return;
    }
    bool alive = status_describe_writer(&status, clock->unix_ms(clock), &text);
    note(c, alive ? FINDING_OK : FINDING_WARN, "writer", "writer %s", text.data);
    buffer_free(&text);
}

static void check_standby(Checkup *c)
{
    const Cursor *cursor = &c->cursor;
    Clock *clock = c->run->parts.clock;
    Status status = {0};
    Buffer text = {0};

    status_locate(&status, c->chain, cursor);
    status_summarise(&status, clock->unix_ms(clock), &text);
    if (cursor->promoted)
        add(c, FINDING_FAIL, ERROR_REFUSED, "cursor",
            "the target was promoted, and follows no more", "follow into another target");
    else if (status.obstacle.kind != ERROR_NONE)
        fail(c, "cursor", &status.obstacle);
    else
        note(c, FINDING_OK, "cursor", "target at %.8s%s%s", cursor->place.link_id,
             c->chain ? ", " : "", c->chain ? text.data : "");
    for (size_t i = 0; i < status.warnings.count; i++)
        note(c, FINDING_WARN, "cursor", "%s", status.warnings.items[i]);
    buffer_free(&text);
    status_free(&status);
}

static bool check_newcomer(Checkup *c, Error *err)
{
    Target *target = c->run->parts.target;
    const char *sluice_link;
    Survey survey = {0};

    if (!target->ops->survey(target, &c->arena, &survey, err) ||
        !adopt_find_sluice(&survey, c->run->options.stream_id, &c->arena, &sluice_link, err))
        return false;
    if (survey.tables.count == 0)
        note(c, FINDING_OK, "cursor", "target empty, so it will be seeded");
    else if (sluice_link)
        note(c, FINDING_OK, "cursor", "target fed by sluice, and will be adopted at %.8s",
             sluice_link);
    else
        return FAIL(err, ERROR_REFUSED,
                    "an empty database, or follow with --at-chain-id or --reseed",
                    "the target is not empty and has no cursor: it holds %zu table%s, such as %s",
                    survey.tables.count, text_plural(survey.tables.count), survey.tables.items[0]);
    return true;
}

static void add_finding(void *c, FindingLevel level, const char *name, const char *message)
{
    add(c, level, ERROR_REFUSED, name, message, NULL);
}

/* target is NULL if none was given, or it cannot be read. */
static bool check_schema(Checkup *c, Target *target, Error *err)
{
    const TableFilter *filter = &c->run->options.filter;
    const Schema *whole = c->chain->links[c->chain->link_count - 1]->schema;

    if (filter_is_empty(filter))
        filter = &c->cursor.policy.filter;
    const Schema *schema = filter_schema(filter, whole, &c->arena);
    if (whole->table_count && !schema->table_count)
        return FAIL(err, ERROR_USAGE, "check --table and --exclude-table",
                    "the filter takes no table of the chain");
    if (!cascade_rules_check_filter(whole, filter, err))
        return false;
    return !target || target->ops->check(target, schema, add_finding, c, err);
}

static Target *read_target(Checkup *c, Error *err)
{
    Cursor cursor;

    if (!run_open_target(c->run, err))
        return NULL;
    Target *target = c->run->parts.target;
    if (!target->ops->connect(target, err) || !cursor_read(target, false, &c->arena, &cursor, err))
        return NULL;
    c->cursor = cursor;
    return target;
}

bool check_run(Run *run, Error *err)
{
    Checkup c = {.run = run, .checks = json_array()};
    Error target_fault = {0}, fault;
    /* Before the store, so that the chain cannot be older than the cursor. */
    Target *target = run->options.target ? read_target(&c, &target_fault) : NULL;

    if (check_store(&c)) {
        check_gaps(&c);
        check_trust(&c);
        check_chunk(&c);
        check_writer(&c);
    }
    if (run->options.target && !target)
        fail(&c, "target", &target_fault);
    else if (c.cursor.generation)
        check_standby(&c);
    else if (target && !check_newcomer(&c, &fault))
        fail(&c, "cursor", &fault);
    if (c.chain && !check_schema(&c, target, &fault))
        fail(&c, "schema", &fault);

    bool ok = stop_check(err);
    if (ok && run->options.json)
        output_json(json_pack("{s:b,s:O}", "ok", run->exit_code == 0, "checks", c.checks));
    json_decref(c.checks);
    arena_free(&c.arena);
    return ok;
}
