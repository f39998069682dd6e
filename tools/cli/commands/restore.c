#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "replay/cursor/status.h"
#include "replay/promote.h"
#include "tools/cli/commands/replaying.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"

static bool finish(Run *run, Broker *broker, Error *err)
{
    Arena arena = {0};
    Handover handover;
    bool ok =
        promote_finish(run->parts.target, run->options.sequence_margin, &arena, &handover, err) ||
        WRAP(err, "the rows are in, but sequences and foreign keys are not set");
    SequenceMoves moves = handover.sequences;

    for (size_t i = 0; ok && i < handover.differences.count; i++)
        log_warn("%s", handover.differences.items[i]);
    if (ok && handover.left_out.count) {
        Buffer text = {0};

        left_out_summarise(handover.left_out, &text);
        log_warn("left out: %s; `tailrace status` says why", buffer_text(&text));
        buffer_free(&text);
    }
    if (ok && moves.count)
        log_info("restored; %zu sequence%s set", moves.count, text_plural(moves.count));
    else if (ok)
        log_info("restored");
    if (ok && run->options.json) {
        json_t *report = replaying_report(broker);

        json_object_set_new(report, "sequences", format_sequences_json(moves));
        json_object_set_new(report, "left_out", status_left_out_to_json(handover.left_out));
        output_json(report);
    }
    arena_free(&arena);
    return ok;
}

bool restore_run(Run *run, Error *err)
{
    Broker *broker = replaying_start(run, err);

    if (!broker)
        return false;
    bool ok = replaying_once(run, broker, err) && finish(run, broker, err);
    if (!ok && err->kind == ERROR_STOPPED)
        error_hint(err, "the same command again, to go on");
    /* Ends a proof that the failure has left running, which freeing would wait for. */
    if (!ok)
        stop_request();
    replaying_end(run, broker);
    return ok;
}
