#include "base/log.h"
#include "base/text.h"
#include "replay/promote.h"
#include "tools/cli/commands/replaying.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"

static bool finish(Run *run, Broker *broker, Error *err)
{
    Arena arena = {0};
    SequenceMoves moves = {0};
    bool ok =
        promote_finish(run->parts.target, run->options.sequence_margin, &arena, &moves, err) ||
        WRAP(err, "the rows are in, but sequences and foreign keys are not set");

    if (ok && moves.count)
        log_info("restored; %zu sequence%s set", moves.count, text_plural(moves.count));
    else if (ok)
        log_info("restored");
    if (ok && run->options.json) {
        json_t *report = replaying_report(broker);

        json_object_set_new(report, "sequences", format_sequences_json(moves));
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
    replaying_end(run, broker);
    return ok;
}
