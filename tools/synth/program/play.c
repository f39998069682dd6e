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

/* A live writer's wait before its next link. A stop request makes that link the last. */
static void pause_for_link(const Player *p)
{
    if (p->settings->every_ms == 0)
        return;
    synth_heartbeat(p->source->writer);
    poll(&(struct pollfd){stop_fd(), POLLIN, 0}, 1, (int)p->settings->every_ms);
}

static bool play_workload(const Player *p, Error *err)
{
    const Settings *settings = p->settings;
    Work work = {p->source, {settings->seed}, settings->size, 0, {0}};
    Synth *writer = p->source->writer;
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
                           .rotation = true};
    Life *life = life_new(p->source, &options);
    size_t count, seen = 0;
    const Episode *episodes = life_episodes(life, &count);
    bool ok = true;

    while (ok && count < settings->size.links && !stop_requested()) {
        const Episode *tail = &episodes[count - 1];
        if (count > seen && tail->moment + 1 == p->source->history_count)
            ok = report(p, tail->id, false, err);
        if (count > seen)
            pause_for_link(p);
        seen = count;
        life_step(life);
        episodes = life_episodes(life, &count);
    }
    ok = ok && (seen > 0 || report(p, episodes[0].id, false, err));
    life_settle(life);
    episodes = life_episodes(life, &count);
    ok = ok && report(p, episodes[count - 1].id, true, err);
    life_free(life);
    return ok;
}

bool play(const Settings *settings, Source *source, LinkHook *hook, void *context, Error *err)
{
    Player player = {settings, source, hook, context};

    source->engine = settings->writer.engine;
    source->keeps_history |= !settings->workload;
    return settings->workload ? play_workload(&player, err) : play_life(&player, err);
}
