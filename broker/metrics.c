#include "broker/metrics.h"

#include <inttypes.h>

#include "base/mem.h"
#include "base/timefmt.h"

static void declare(const char *name, const char *type, const char *help, Buffer *out)
{
    buffer_printf(out, "# HELP tailrace_%s %s\n# TYPE tailrace_%s %s\n", name, help, name, type);
}

/* A negative value is unknown. */
static void gauge(const char *name, const char *help, double value, Buffer *out)
{
    declare(name, "gauge", help, out);
    if (value < 0)
        buffer_printf(out, "tailrace_%s NaN\n", name);
    else
        buffer_printf(out, "tailrace_%s %.15g\n", name, value);
}

static void counter(const char *name, const char *help, uint64_t value, Buffer *out)
{
    declare(name, "counter", help, out);
    buffer_printf(out, "tailrace_%s %" PRIu64 "\n", name, value);
}

static void sample(const char *name, const char *label, const char *choice, uint64_t value,
                   Buffer *out)
{
    buffer_printf(out, "tailrace_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, choice, value);
}

static double seconds(int64_t ms)
{
    return (double)ms / 1000;
}

static void write_gauges(const Monitor *monitor, Buffer *out)
{
    const Status *status = &monitor->status;
    int64_t now_ms = monitor->clock->unix_ms(monitor->clock);

    gauge("lag_seconds", "Time since the oldest unapplied link closed.",
          seconds(status_lag_ms(status, now_ms)), out);
    gauge("pending_links", "Links not yet applied.", (double)status->pending_links, out);
    gauge("apply_delay_seconds", "How far behind the target is kept on purpose.",
          seconds(status->apply_delay_ms), out);
    declare("state", "gauge", "1 for the state that the target is in.", out);
    for (StandbyState state = 0; state < STATE_COUNT; state++)
        sample("state", "state", status_state_name(state), state == status_state(status, now_ms),
               out);
    gauge("last_success_timestamp_seconds", "When the last good tick ended; 0 before the first.",
          seconds(monitor->last_success_ms), out);
    gauge("writer_heartbeat_timestamp_seconds", "The writer's last heartbeat; 0 if it has none.",
          seconds(status->writer.beat_ms), out);
    gauge("prune_margin_links", "Kept links behind the cursor.", (double)status->kept_behind, out);
    gauge("unproven_tables", "Tables whose rows rest on an inference, or differ from a full's.",
          (double)status->unproven.count, out);
    gauge("last_proof_timestamp_seconds", "When the last full that was checked began; 0 if none.",
          seconds(status->proven_at.created_ns / NS_PER_MS), out);
}

static void write_totals(const Totals *totals, Buffer *out)
{
    static const char *const results[TICK_RESULTS] = {"idle", "applied", "waiting", "error"};

    declare("ticks_total", "counter", "Ticks, by result.", out);
    for (size_t i = 0; i < TICK_RESULTS; i++)
        sample("ticks_total", "result", results[i], totals->ticks[i], out);
    counter("links_applied_total", "Links applied; a seed counts as one.", totals->links, out);
    declare("rows_applied_total", "counter", "Row changes applied, a seed's rows included.", out);
    sample("rows_applied_total", "op", "insert", totals->inserts, out);
    sample("rows_applied_total", "op", "update", totals->updates, out);
    sample("rows_applied_total", "op", "delete", totals->deletes, out);
    sample("rows_applied_total", "op", "truncate", totals->truncates, out);
    counter("rows_repaired_total", "Rows that were put right from a full.", totals->repaired, out);
    declare("errors_total", "counter", "Errors, by kind.", out);
    for (ErrorKind kind = ERROR_TRANSIENT; kind < ERROR_STOPPED; kind++)
        sample("errors_total", "kind", error_kind_name(kind), totals->errors[kind], out);
}

static void write_store_counts(const StoreCounts *counts, Buffer *out)
{
    declare("store_requests_total", "counter", "Requests, by HTTP status; 0 is no answer.", out);
    for (size_t code = 0; code < ARRAY_LEN(counts->by_status); code++) {
        uint64_t count = counts->by_status[code];

        if (count || code == 200 || code == 304)
            buffer_printf(out, "tailrace_store_requests_total{code=\"%zu\"} %" PRIu64 "\n", code,
                          count);
    }
    counter("store_retries_total", "Requests that were sent again after a fault.", counts->retries,
            out);
    counter("store_bytes_total", "Bytes read from the store.", counts->body_bytes, out);
}

void metrics_write(Monitor *monitor, const StoreCounts *counts, Buffer *out)
{
    monitor_lock(monitor);
    write_gauges(monitor, out);
    write_totals(&monitor->totals, out);
    monitor_unlock(monitor);
    write_store_counts(counts, out);
}
