/* tailrace-synth watch */
#include <stdlib.h>

#include "base/mem.h"
#include "tools/synth/model/judge.h"
#include "tools/synth/model/observe.h"
#include "tools/synth/program/commands.h"
#include "tools/synth/program/play.h"

/* Between reads, so that the reader leaves time for the follower. */
#define READ_PAUSE_MS 10

typedef struct {
    Source source;
    bool *met;                       /* for each moment */
    size_t reads;                    /* that matched a moment of the source */
    size_t moments;                  /* different ones among those */
    size_t between_schemas;          /* matches that held only for the core columns */
    size_t empty, failed, rewritten; /* reads that could not be judged */
} Watch;

/* To a snapshot from before ALTER TABLE rewrote it, PostgreSQL shows a table as empty. */
static bool met_rewritten_table(Client *client, const Observation *seen)
{
    Observation now;
    Error ignored;
    bool met = false;

    observe(client, OBSERVE_PRINTS, &now, &ignored);
    for (size_t i = 0; client_kind(client) == SQL_POSTGRES && i < seen->moment.count; i++) {
        const Fingerprint *table = &seen->moment.tables[i];

        met |= table->rows == 0 && !json_equal(observation_definition(seen, table->name),
                                               observation_definition(&now, table->name));
    }
    observation_free(&now);
    return met;
}

/* The best likeness to any moment, and the earliest that has it. */
static Likeness find_moment(const Source *source, const Observation *seen, size_t *moment)
{
    Evidence evidence = {source, seen->moment, .unproven = seen->unproven};
    Likeness best = LIKE_NOT;
    Buffer ignored = {0};

    for (size_t i = 0; i < source->history_count && best != LIKE_WHOLLY; i++) {
        if (!judge_agrees(&evidence, i, judge_schema_horizon(source, i), false, &ignored))
            continue;
        bool is_whole = judge_agrees(&evidence, i, i, true, &ignored);
        if (is_whole || best == LIKE_NOT)
            *moment = i;
        best = is_whole ? LIKE_WHOLLY : LIKE_IN_CORE;
    }
    buffer_free(&ignored);
    return best;
}

static bool judge(Watch *watch, Client *client, Observation *seen, Error *err)
{
    size_t moment = 0;
    Likeness likeness = find_moment(&watch->source, seen, &moment);

    if (likeness == LIKE_NOT && met_rewritten_table(client, seen)) {
        watch->rewritten++;
        return true;
    }
    if (likeness == LIKE_NOT) {
        Buffer text = {0};
        moment_describe(seen->moment, &text);
        error_set(err, ERROR_DIVERGED, NULL, "at link %s, a state that the source never had: %s",
                  seen->link_id, buffer_text(&text));
        buffer_free(&text);
        return false;
    }
    watch->reads++;
    watch->between_schemas += likeness == LIKE_IN_CORE;
    watch->moments += !watch->met[moment];
    watch->met[moment] = true;
    return true;
}

/* A read may fail while a table is being altered or replaced; it must never be wrong. */
static bool read_once(Watch *watch, Client *client, Error *err)
{
    Observation seen = {0};
    bool ok = true;

    if (!observe(client, OBSERVE_PRINTS, &seen, err)) {
        watch->failed++;
    } else if (!seen.link_id) {
        watch->empty++;
    } else {
        ok = judge(watch, client, &seen, err);
    }
    observation_free(&seen);
    return ok;
}

static bool put_nowhere(void *context, const char *key, Slice content, Error *err)
{
    (void)context, (void)key, (void)content, (void)err;
    return true;
}

static bool remove_nothing(void *context, const char *key, Error *err)
{
    return put_nowhere(context, key, slice_of(""), err);
}

bool command_watch(const Settings *settings, Error *err)
{
    Settings at_once = *settings;
    Synth *writer =
        synth_new((SynthSink){.put = put_nowhere, .remove = remove_nothing}, &settings->writer);
    Watch watch = {.source = {.writer = writer, .keeps_history = true}};
    Client *client = client_new(settings->arguments[0]);

    /* The same workload, played to no store, gives every state that the source has. */
    at_once.every_ms = 0;
    bool ok = play(&at_once, &watch.source, NULL, NULL, err);
    watch.met = mem_alloc(watch.source.history_count + 1, sizeof(bool));
    while (ok && play_pause(READ_PAUSE_MS))
        ok = read_once(&watch, client, err);
    printf("%zu reads saw %zu states, %zu between two schemas; besides, %zu found no seed, %zu "
           "failed, %zu met a rewritten table\n",
           watch.reads, watch.moments, watch.between_schemas, watch.empty, watch.failed,
           watch.rewritten);
    free(watch.met);
    client_free(client);
    source_free(&watch.source);
    synth_free(writer);
    return ok;
}
