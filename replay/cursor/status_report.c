/* A Status in words and as JSON, for replay/cursor/status.h. */
#include "replay/cursor/status.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/timefmt.h"

/* Three of the writer's default windows. */
#define WRITER_SILENT_MS (INT64_C(15) * 60 * 1000)

const char *status_state_name(StandbyState state)
{
    static const char *const names[STATE_COUNT] = {"empty",    "seeding",  "caught_up",
                                                   "behind",   "delayed",  "gap",
                                                   "diverged", "promoted", "blocked"};

    return names[state];
}

void status_summarise(const Status *status, int64_t now_ms, Buffer *out)
{
    StandbyState state = status_state(status, now_ms);

    if (state == STATE_CAUGHT_UP) {
        buffer_puts(out, "caught up: lag 0s");
        return;
    }
    buffer_puts(out, status_state_name(state));
    if (state == STATE_PROMOTED || status->pending_links <= 0)
        return;
    buffer_printf(out, ": %" PRId64 " link%s, %s", status->pending_links,
                  text_plural((uint64_t)status->pending_links),
                  duration_format(status_lag_ms(status, now_ms)).text);
    if (status->apply_delay_ms)
        buffer_printf(out, " (delay %s)", duration_format(status->apply_delay_ms).text);
}

bool status_describe_writer(const Status *status, int64_t now_ms, Buffer *out)
{
    int64_t age_ms = status_writer_age_ms(status, now_ms);
    bool alive = age_ms >= 0 && age_ms <= WRITER_SILENT_MS && !status->writer.stopped_ms;

    if (alive)
        buffer_printf(out, "alive, heartbeat %s ago", duration_format(age_ms).text);
    else if (age_ms < 0)
        buffer_puts(out, "unknown: only sluice's backup stream leaves a heartbeat");
    else if (status->writer.stopped_ms)
        buffer_printf(out, "stopped %s ago",
                      duration_format(now_ms - status->writer.stopped_ms).text);
    else
        buffer_printf(out, "silent for %s", duration_format(age_ms).text);
    return alive;
}

void status_describe_proof(const Status *status, int64_t now_ms, Buffer *out)
{
    const LinkMark *full = &status->proven_at;

    if (!*full->id) {
        buffer_puts(out, "not yet: the next rotated full is the first to be checked");
        return;
    }
    if (status->tables >= 0)
        buffer_printf(out, "%" PRId64 " of %" PRId64 " table%s, ",
                      MAX(status->tables - (int64_t)status->unproven.count, 0), status->tables,
                      text_plural((uint64_t)status->tables));
    buffer_printf(out, "against full %.8s (%s ago)", full->id,
                  duration_format(MAX(now_ms - full->created_ns / NS_PER_MS, 0)).text);
}

bool status_lag_is_within(const Status *status, int64_t most_ms, int64_t now_ms, Buffer *why_not)
{
    int64_t excess_ms = status_lag_ms(status, now_ms) - status->apply_delay_ms;
    bool lag_is_known = status->state == STATE_CAUGHT_UP || status->state == STATE_BEHIND;

    if (!lag_is_known)
        buffer_printf(why_not, "--max-lag is not met: the state is %s",
                      status_state_name(status->state));
    else if (excess_ms > most_ms)
        buffer_printf(why_not, "the lag%s is %s, more than --max-lag %s",
                      status->apply_delay_ms ? " beyond the delay" : "",
                      duration_format(excess_ms).text, duration_format(most_ms).text);
    return lag_is_known && excess_ms <= most_ms;
}

bool status_writer_is_within(const Status *status, int64_t most_ms, int64_t now_ms, Buffer *why_not)
{
    int64_t age_ms = status_writer_age_ms(status, now_ms);

    if (age_ms < 0)
        buffer_puts(why_not, "--max-writer-age is not met: there is no heartbeat");
    else if (age_ms > most_ms)
        buffer_printf(why_not, "the heartbeat is %s old, more than --max-writer-age %s",
                      duration_format(age_ms).text, duration_format(most_ms).text);
    return age_ms >= 0 && age_ms <= most_ms;
}

json_t *status_mark_to_json(const LinkMark *mark)
{
    if (!*mark->id)
        return json_null();
    return json_pack("{s:o,s:o,s:o}", "id", jsonout_text(mark->id), "position",
                     jsonout_text(mark->position.text), "created_at",
                     jsonout_time(mark->created_ns));
}

json_t *status_left_out_to_json(LeftOutList list)
{
    json_t *out = json_array();

    for (const LeftOut *item = list.items; item < list.items + list.count; item++)
        json_array_append_new(out, json_pack("{s:s,s:o,s:o}", "kind", item->kind, "name",
                                             jsonout_text(item->name), "reason",
                                             jsonout_text(item->reason)));
    return out;
}

static json_t *warnings_to_json(const Status *status, int64_t now_ms)
{
    json_t *warnings = json_array();

    if (status->obstacle.kind != ERROR_NONE)
        json_array_append_new(warnings, jsonout_text(status->obstacle.message));
    if (status->fault.kind != ERROR_NONE)
        json_array_append_new(warnings, jsonout_text(status->fault.message));
    if (status_is_stuck(status, now_ms))
        json_array_append_new(
            warnings, json_sprintf("stuck: the follower runs, but has applied nothing for %s",
                                   duration_format(now_ms - status->moved_ms).text));
    for (size_t i = 0; i < status->warnings.count; i++)
        json_array_append_new(warnings, jsonout_text(status->warnings.items[i]));
    return warnings;
}

static json_t *unproven_to_json(UnprovenList unproven)
{
    json_t *list = json_array();

    for (size_t i = 0; i < unproven.count; i++) {
        const Unproven *item = &unproven.items[i];

        json_array_append_new(list, json_pack("{s:o,s:o,s:o}", "table", jsonout_text(item->table),
                                              "since", jsonout_text(item->since), "reason",
                                              jsonout_text(item->reason)));
    }
    return list;
}

json_t *status_to_json(const Status *status, int64_t now_ms)
{
    int64_t tail_age_ms = status->tail_closed_ms ? MAX(now_ms - status->tail_closed_ms, 0) : -1;
    json_t *out = json_object();

    json_object_set_new(out, "state", json_string(status_state_name(status_state(status, now_ms))));
    json_object_set_new(out, "applied", status_mark_to_json(&status->applied));
    json_object_set_new(out, "tail", status_mark_to_json(&status->tail));
    json_object_set_new(out, "pending_links", jsonout_count(status->pending_links));
    json_object_set_new(out, "lag_seconds", jsonout_seconds(status_lag_ms(status, now_ms)));
    json_object_set_new(out, "apply_delay_seconds", jsonout_seconds(status->apply_delay_ms));
    json_object_set_new(out, "follower_running", json_boolean(status->follower_running));
    json_object_set_new(out, "writer_age_seconds",
                        jsonout_seconds(status_writer_age_ms(status, now_ms)));
    json_object_set_new(out, "tail_age_seconds", jsonout_seconds(tail_age_ms));
    json_object_set_new(out, "tables", jsonout_count(status->tables));
    json_object_set_new(out, "left_out", status_left_out_to_json(status->left_out));
    json_object_set_new(out, "unproven", unproven_to_json(status->unproven));
    json_object_set_new(out, "proven_at",
                        *status->proven_at.id
                            ? json_pack("{s:o,s:o}", "id", jsonout_text(status->proven_at.id),
                                        "created_at", jsonout_time(status->proven_at.created_ns))
                            : json_null());
    json_object_set_new(out, "prune_margin_links", jsonout_count(status->kept_behind));
    json_object_set_new(out, "warnings", warnings_to_json(status, now_ms));
    return out;
}
