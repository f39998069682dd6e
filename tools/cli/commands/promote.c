#include "replay/promote.h"
#include "base/log.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

/* A follower looks at the cursor every second, unless it is busy with a link. */
enum { FOLLOWER_WAIT_MS = 5000 };

static void print_text(const Promotion *promotion)
{
    const char *news = "no follower was running; the target stands";

    if (promotion->was_promoted)
        news = "already promoted";
    else if (promotion->follower_was_running)
        news = promotion->follower_lingers ? "follower fenced off" : "follower stopped";
    output_line("%s at %.8s (%s)", news, promotion->cursor.place.link_id,
                position_format(promotion->cursor.place.commit).text);
    for (size_t i = 0; i < promotion->sequences.count; i++)
        output_line("%s: next %s", promotion->sequences.items[i].name,
                    promotion->sequences.items[i].next);
    output_toned(TONE_GOOD, "promoted; ready for writes");
}

static void print_json(const Promotion *promotion)
{
    output_json(json_pack("{s:b,s:o,s:o}", "ok", true, "applied",
                          format_cursor_json(&promotion->cursor), "sequences",
                          format_sequences_json(promotion->sequences)));
}

static void warn(const Promotion *promotion)
{
    const Cursor *cursor = &promotion->cursor;

    if (promotion->follower_lingers)
        log_warn("the follower has not left yet, but can commit nothing more");
    if (*cursor->health.diverged)
        log_warn("replay had stopped: %s", cursor->health.diverged);
    for (size_t i = 0; i < cursor->health.warnings.count; i++)
        log_warn("%s", cursor->health.warnings.items[i]);
    for (size_t i = 0; i < cursor->schema.relaxed.count; i++)
        log_warn("%s had a new constraint still waiting for later rows",
                 cursor->schema.relaxed.items[i]);
}

bool promote_run(Run *run, Error *err)
{
    Arena arena = {0};
    Promotion promotion;
    bool ok = promote_target(run->parts.target, run->options.sequence_margin, FOLLOWER_WAIT_MS,
                             &arena, &promotion, err);

    if (promotion.fenced) {
        buffer_truncate(&run->target_state, 0);
        buffer_puts(&run->target_state,
                    ok ? "the target is promoted"
                       : "the target is fenced, but not ready for writes until promote succeeds");
    }
    if (ok) {
        warn(&promotion);
        if (run->options.json)
            print_json(&promotion);
        else
            print_text(&promotion);
    }
    arena_free(&arena);
    return ok;
}
