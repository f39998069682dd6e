#include "tools/synth/program/play.h"

#include <poll.h>

#include "base/stop.h"

typedef struct {
    const Settings *settings;
    Source *source;
    LinkHook *hook;
    void *context;
} Player;

static bool report(const Player *p, const char *id, bool is_last, Error *err)
{
    return synth_check(p->source->writer, err) &&
           (!p->hook || p->hook(p->context, p->source, id, is_last, err));
}

bool play_pause(int64_t ms)
{
    struct pollfd stop = {.fd = stop_fd(), .events = POLLIN};

    return poll(&stop, 1, (int)ms) == 0;
}

/* A live writer's wait before its next link. A stop request makes that link the last. */
static void pause_for_link(const Player *p)
{
    if (p->settings->every_ms == 0)
        return;
    synth_heartbeat(p->source->writer);
    play_pause(p->settings->every_ms);
}

static void announce(const Player *p, const char *words)
{
    if (p->settings->every_ms)
        puts(words);
}

static bool play_workload(const Player *p, Error *err)
{
    const Settings *settings = p->settings;
    Work work = {.source = p->source, .random = {settings->seed}, .size = settings->size};
    Synth *writer = p->source->writer;
    size_t migration = settings->size.links / 3 + 1, rotation = migration + 2;
    bool is_last = false;

    settings->workload->set_up(&work);
    arena_free(&work.scratch);
    source_remember(p->source);
    source_stage(p->source);
    p->source->logging = true;
    bool ok = report(p, synth_full(writer, 0), false, err);
    for (size_t link = 1; ok && !is_last; link++) {
        pause_for_link(p);
        is_last = link == settings->size.links || stop_requested();
        if (settings->migrate && link == migration)
            announce(p, settings->workload->migrate(&work));
        if ((settings->rotate && is_last) || (settings->migrate && link >= migration &&
                                              (link == rotation || (is_last && link < rotation)))) {
            source_stage(p->source);
            synth_full(writer, 0);
            announce(p, "rotated: a new full");
        }
        if (settings->workload->open_link)
            settings->workload->open_link(&work, link);
        work_until(&work, settings->workload, settings->size.changes * link / settings->size.links);
        /* A catalog for each of thousands of links would take quadratic time. */
        unsigned flags = is_last || settings->every_ms ? 0 : SYNTH_UNLISTED;
        ok = report(p, synth_link(writer, flags), is_last, err);
    }
    return ok;
}

static bool play_life(const Player *p, Error *err)
{
    const Settings *settings = p->settings;
    LifeOptions options = {.seed = settings->seed,
                           .tables = settings->size.tables,
                           .rows = 1 + settings->size.rows / settings->size.tables,
                           .statements = settings->size.transaction,
                           .for_mysql = settings->for_mysql,
                           .schema_changes = true,
                           .migrations = settings->migrate,
                           .rotation = true};
    Life *life = life_new(p->source, &options);
    size_t count;
    const Episode *episodes = life_episodes(life, &count);
    bool ok = report(p, episodes[0].id, false, err);

    for (size_t seen = 0; ok && count < settings->size.links && !stop_requested();) {
        const Episode *tail = &episodes[count - 1];
        if (count > seen) {
            bool is_up_to_date = tail->moment + 1 == p->source->history_count;
            if (seen > 0 && is_up_to_date)
                ok = report(p, tail->id, false, err);
            pause_for_link(p);
            seen = count;
        }
        life_step(life);
        episodes = life_episodes(life, &count);
    }
    /* Only a full can end the doubt that a migration leaves. */
    if (settings->migrate)
        life_rotate(life);
    life_settle(life);
    episodes = life_episodes(life, &count);
    ok = ok && report(p, episodes[count - 1].id, true, err);
    life_free(life);
    return ok;
}

bool play(const Settings *settings, Source *source, LinkHook *hook, void *context, Error *err)
{
    Player player = {.settings = settings, .source = source, .hook = hook, .context = context};

    source->engine = settings->writer.engine;
    source->keeps_history |= !settings->workload;
    return settings->workload ? play_workload(&player, err) : play_life(&player, err);
}
