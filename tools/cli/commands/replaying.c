#include "tools/cli/commands/replaying.h"

#include "base/log.h"
#include "base/timefmt.h"
#include "tools/cli/options/point.h"

Broker *replaying_start(Run *run, Error *err)
{
    Options *options = &run->options;

    if (!point_settle(&options->until, run->parts.cache, err))
        return NULL;
    BrokerOptions wanted = {
        .replay = {.filter = options->filter,
                   .until = options->until,
                   .apply_delay_ms = options->apply_delay_ms,
                   .reseed = options->reset_target_data ? RESEED_IF_NO_CURSOR : RESEED_NEVER,
                   .accept_gaps = options->accept_gaps,
                   .accept_inferred = options->accept_inferred,
                   .at_chain_id = options->at_chain_id,
                   .stream_id = options->stream_id,
                   .memory_bytes = (size_t)options->memory_bytes},
        .pace = {options->interval_ms, options->min_interval_ms, options->max_interval_ms},
        .jitter = random_from_system()};

    if (options->reseed)
        wanted.replay.reseed = RESEED_ONCE;
    return broker_new(&run->parts, &wanted);
}

bool replaying_once(Run *run, Broker *broker, Error *err)
{
    const Cursor *cursor = &broker_standing(broker)->cursor;
    Clock *clock = run->parts.clock;
    ReplayOutcome outcome;

    if (!broker_tick(broker, &outcome, err))
        return false;
    if (outcome.state == REPLAY_DELAYED)
        log_info("delayed; the next link is due in %s",
                 duration_format(outcome.due_ms - clock->unix_ms(clock)).text);
    else if (cursor->generation)
        log_info("%s at %.8s (%s)", outcome.state == REPLAY_REACHED ? "stopped" : "caught up",
                 cursor->link_id, position_format(cursor->commit).text);
    if (outcome.state == REPLAY_CAUGHT_UP && run->options.until.kind == UNTIL_POSITION)
        log_warn("the chain ends before %s", run->options.until.text);
    return true;
}

void replaying_end(Run *run, Broker *broker)
{
    buffer_truncate(&run->target_state, 0);
    standing_describe(broker_standing(broker), &run->target_state);
    broker_free(broker);
}

json_t *replaying_report(Broker *broker)
{
    Monitor *monitor = broker_monitor(broker);
    const Totals *totals = &monitor->totals;

    monitor_lock(monitor);
    uint64_t rows = totals->inserts + totals->updates + totals->deletes;
    json_t *status = status_to_json(&monitor->status, monitor->clock->unix_ms(monitor->clock));
    json_t *report =
        json_pack("{s:b,s:O,s:O,s:O,s:I,s:I,s:I,s:O}", "ok", true, "state",
                  json_object_get(status, "state"), "applied", json_object_get(status, "applied"),
                  "pending_links", json_object_get(status, "pending_links"), "links",
                  (json_int_t)totals->links, "transactions", (json_int_t)totals->transactions,
                  "rows", (json_int_t)rows, "warnings", json_object_get(status, "warnings"));
    monitor_unlock(monitor);
    json_decref(status);
    return report;
}
