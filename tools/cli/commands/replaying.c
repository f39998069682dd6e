#include "tools/cli/commands/replaying.h"

#include <limits.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "base/timefmt.h"

static ProveLevel prove_level(const char *choice)
{
    if (!choice)
        return PROVE_DEFAULT;
    if (text_equal(choice, "all"))
        return PROVE_ALL;
    return text_equal(choice, "none") ? PROVE_NONE : PROVE_CHANGED;
}

Broker *replaying_start(Run *run, Error *err)
{
    const Options *options = &run->options;
    Until until;

    if (!point_resolve(&options->until, run->parts.cache, &until, err))
        return NULL;
    BrokerOptions wanted = {
        .lists_left_out = options->listen != NULL,
        .replay = {.filter = options->filter,
                   .until = until,
                   .apply_delay_ms = MAX(options->apply_delay_ms, 0),
                   .reseed = options->reset_target_data ? RESEED_IF_NO_CURSOR : RESEED_NEVER,
                   .accept_gaps = options->accept_gaps,
                   .accept_inferred = options->accept_inferred,
                   .heal = options->heal,
                   .prove = prove_level(options->prove),
                   .keeps_running = options->command->bit == CMD_FOLLOW && !options->once,
                   .answers = options->answers,
                   .at_chain_id = options->at_chain_id,
                   .stream_id = options->stream_id,
                   .jobs = (unsigned)MIN(options->jobs, UINT_MAX),
                   .memory_bytes = (size_t)options->memory_bytes},
        .pace = {.interval_ms = options->interval_ms,
                 .min_ms = options->min_interval_ms,
                 .max_ms = options->max_interval_ms},
        .jitter = random_from_system()};

    if (options->reseed)
        wanted.replay.reseed = RESEED_ONCE;
    return broker_new(&run->parts, &wanted);
}

bool replaying_once(Run *run, Broker *broker, Error *err)
{
    const Cursor *cursor = &broker_seen_cursor(broker)->cursor;
    Clock *clock = run->parts.clock;
    ReplayOutcome outcome;
    Buffer shortfall = {0};

    if (!broker_tick(broker, &outcome, err))
        return false;
    if (outcome.state == REPLAY_DELAYED)
        log_info("delayed; the next link is due in %s",
                 duration_format(outcome.due_ms - clock->unix_ms(clock)).text);
    else if (cursor->generation)
        log_info("%s at %.8s (%s)", outcome.state == REPLAY_REACHED ? "stopped" : "caught up",
                 cursor->place.link_id, position_format(cursor->place.commit).text);
    for (size_t i = 0; i < cursor->proof.unproven.count; i++)
        log_info("%s is unproven: %s", cursor->proof.unproven.items[i].table,
                 cursor->proof.unproven.items[i].reason);
    if (broker_explain_wait(broker, &outcome, &shortfall))
        log_warn("%s", shortfall.data);
    buffer_free(&shortfall);
    return true;
}

void replaying_end(Run *run, Broker *broker)
{
    buffer_truncate(&run->target_state, 0);
    seen_cursor_describe(broker_seen_cursor(broker), &run->target_state);

    broker_free(broker);
}

json_t *replaying_report(Broker *broker)
{
    Totals totals = monitor_totals(broker_monitor(broker));
    uint64_t rows = totals.inserts + totals.updates + totals.deletes;
    json_t *status = monitor_status_json(broker_monitor(broker)), *report = json_object();

    json_object_set_new(report, "ok", json_true());
    json_object_set(report, "state", json_object_get(status, "state"));
    json_object_set(report, "applied", json_object_get(status, "applied"));
    json_object_set(report, "pending_links", json_object_get(status, "pending_links"));
    json_object_set_new(report, "links", jsonout_count((int64_t)totals.links));
    json_object_set_new(report, "transactions", jsonout_count((int64_t)totals.transactions));
    json_object_set_new(report, "rows", jsonout_count((int64_t)rows));
    json_object_set_new(report, "rows_repaired", jsonout_count((int64_t)totals.repaired));
    json_object_set(report, "unproven", json_object_get(status, "unproven"));
    json_object_set(report, "warnings", json_object_get(status, "warnings"));
    json_decref(status);
    return report;
}
