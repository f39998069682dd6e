#include "broker/journal.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "base/timefmt.h"

enum { NEW_FAULT_GAP_MS = 5000, LEAST_REPEAT_MS = 60000, MOST_REPEAT_MS = 15 * 60000 };

Cost journal_cost(const Store *store)
{
    return (Cost){.requests = store->counts.requests,
                  .unchanged = store->counts.by_status[304],
                  .bytes = store->counts.body_bytes};
}

void journal_tick(Cost before, Cost after, int64_t took_ms)
{
    uint64_t requests = after.requests - before.requests;
    Buffer size = {0};

    text_byte_size(after.bytes - before.bytes, &size);
    log_debug("tick: %" PRIu64 " request%s, %" PRIu64 " unchanged (304), %s, %" PRId64 "ms",
              requests, text_plural(requests), after.unchanged - before.unchanged, size.data,
              took_ms);
    buffer_free(&size);
}

void journal_step(const ReplayStep *step)
{
    uint64_t rows = step->inserts + step->updates + step->deletes;
    Buffer line = {0};

    log_progress_end();
    if (step->seeded) {
        log_info("seeded %zu table%s, %" PRIu64 " row%s from full %.8s in %.1fs", step->tables,
                 text_plural(step->tables), rows, text_plural(rows), step->cursor->place.link_id,
                 (double)step->took_ms / 1000);
        return;
    }
    if (step->healed) {
        log_info("healed %zu table%s from full %.8s in %.1fs, at %s", step->tables,
                 text_plural(step->tables), step->cursor->place.link_id,
                 (double)step->took_ms / 1000, position_format(step->cursor->place.commit).text);
        return;
    }
    buffer_printf(&line, "applied %.8s: ", step->cursor->place.link_id);
    if (step->links > 1)
        buffer_printf(&line, "%zu links, ", step->links);
    buffer_printf(&line, "%" PRIu64 " transaction%s, %" PRIu64 " row%s, ", step->transactions,
                  text_plural(step->transactions), rows, text_plural(rows));
    if (step->truncates)
        buffer_printf(&line, "%" PRIu64 " truncate%s, ", step->truncates,
                      text_plural(step->truncates));
    log_info("%sat %s", line.data, position_format(step->cursor->place.commit).text);
    buffer_free(&line);
}

static void note_fault_passed(Journal *journal)
{
    int64_t lasted_ms = journal->clock->monotonic_ms(journal->clock) - journal->fault_since_ms;

    if (journal->fault.kind != ERROR_NONE)
        log_info("%s after %s", journal->fault.kind == ERROR_BUSY ? "took over" : "recovered",
                 duration_format(lasted_ms).text);
    journal->fault.kind = ERROR_NONE;
}

void journal_settled(Journal *journal, const ReplayOutcome *outcome, const Pace *pace,
                     const char *awaited)
{
    const char *state = outcome->state == REPLAY_DELAYED ? "caught up to the delay" : "caught up";

    note_fault_passed(journal);
    if (journal->greeted || outcome->state == REPLAY_BLOCKED)
        return;
    journal->greeted = true;
    if (pace->adaptive)
        log_info("%s; checking every %s to %s", state, duration_format(pace->floor_ms).text,
                 duration_format(pace->ceiling_ms).text);
    else
        log_info("%s; checking every %s", state, duration_format(pace->floor_ms).text);
    if (*awaited)
        log_info("waiting for --until: %s", awaited);
}

static bool is_due(const Journal *journal, const Error *fault, int64_t now_ms)
{
    int64_t quiet_ms = now_ms - journal->fault_logged_ms;
    int64_t lasted_ms = journal->fault_logged_ms - journal->fault_since_ms;

    if (fault->kind != journal->fault.kind)
        return true;
    /* A spare waits for as long as it takes, so that is logged once. */
    if (fault->kind == ERROR_BUSY)
        return false;
    /* The words of one fault can vary, with a time or an address in them. */
    if (!text_equal(fault->message, journal->fault.message))
        return quiet_ms >= MIN(MAX(lasted_ms, NEW_FAULT_GAP_MS), LEAST_REPEAT_MS);
    return quiet_ms >= MIN(MAX(lasted_ms, LEAST_REPEAT_MS), MOST_REPEAT_MS);
}

void journal_fault(Journal *journal, const Error *fault)
{
    int64_t now_ms = journal->clock->monotonic_ms(journal->clock);
    Buffer state = {0};

    if (journal->fault.kind == ERROR_NONE)
        journal->fault_since_ms = now_ms;
    if (!is_due(journal, fault, now_ms))
        return;
    journal->fault = *fault;
    journal->fault_logged_ms = now_ms;
    journal->greeted = false;
    if (fault->kind == ERROR_BUSY) {
        log_info("%s; waiting to take over", fault->message);
        return;
    }
    buffer_puts(&state, "will retry");
    if (now_ms > journal->fault_since_ms)
        buffer_printf(&state, "; failing for %s",
                      duration_format(now_ms - journal->fault_since_ms).text);
    log_failure(LOG_WARN, fault, state.data);
    buffer_free(&state);
}
