#include "replay/promote.h"
#include "base/log.h"
#include "replay/cursor/status.h"
#include "tools/cli/output/format.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

/* A follower looks at the cursor every second, unless it is busy with a link. */
enum { FOLLOWER_WAIT_MS = 5000 };
enum { LABEL_WIDTH = 10 };

static void print_each(const char *label, Names lines)
{
    for (size_t i = 0; i < lines.count; i++)
        output_labelled(TONE_WARN, label, LABEL_WIDTH, lines.items[i]);
}

static void print_shortfalls(const Promotion *promotion)
{
    const LeftOutList *left_out = &promotion->handover.left_out;
    const UnprovenList *unproven = &promotion->cursor.proof.unproven;
    Arena arena = {0};

    for (const LeftOut *item = left_out->items; item < left_out->items + left_out->count; item++)
        output_labelled(TONE_WARN, "left out", LABEL_WIDTH,
                        arena_printf(&arena, "%s %s: %s", item->kind, item->name, item->reason));
    print_each("differs", promotion->handover.differences);
    for (const Unproven *item = unproven->items; item < unproven->items + unproven->count; item++)
        output_labelled(TONE_WARN, "unproven", LABEL_WIDTH,
                        arena_printf(&arena, "%s: %s", item->table, item->reason));
    print_each("warning", promotion->cursor.health.warnings);
    print_each("unapplied", promotion->unapplied);
    arena_free(&arena);
}

static void print_text(const Promotion *promotion)
{
    const char *news = "no follower was running; the target stands";

    if (promotion->was_promoted)
        news = "already promoted";
    else if (promotion->follower_was_running)
        news = promotion->follower_lingers ? "follower fenced off" : "follower stopped";
    output_line("%s at %.8s (%s)", news, promotion->cursor.place.link_id,
                position_format(promotion->cursor.place.commit).text);
    for (size_t i = 0; i < promotion->handover.sequences.count; i++)
        output_line("%s: next %s", promotion->handover.sequences.items[i].name,
                    promotion->handover.sequences.items[i].next);
    print_shortfalls(promotion);
    if (promotion_is_ready(promotion))
        output_toned(TONE_GOOD, "promoted; ready for writes");
    else
        output_toned(TONE_WARN, promotion->handover.left_out.count
                                    ? "promoted, but see above before you let writers in; promote "
                                      "again to retry what is left out"
                                    : "promoted, but see above before you let writers in");
}

static void append_each(json_t *array, Names lines)
{
    for (size_t i = 0; i < lines.count; i++)
        json_array_append_new(array, jsonout_text(lines.items[i]));
}

static void print_json(const Promotion *promotion)
{
    const UnprovenList *list = &promotion->cursor.proof.unproven;
    json_t *unproven = json_array(), *unapplied = json_array(), *warnings = json_array();

    for (const Unproven *item = list->items; item < list->items + list->count; item++)
        json_array_append_new(
            unproven, json_pack("{s:o,s:o,s:o}", "table", jsonout_text(item->table), "since",
                                jsonout_text(item->since), "reason", jsonout_text(item->reason)));
    append_each(unapplied, promotion->unapplied);
    append_each(warnings, promotion->handover.differences);
    append_each(warnings, promotion->cursor.health.warnings);
    output_json(json_pack("{s:b,s:b,s:o,s:o,s:o,s:o,s:o,s:o}", "ok", true, "ready",
                          promotion_is_ready(promotion), "applied",
                          format_cursor_json(&promotion->cursor), "sequences",
                          format_sequences_json(promotion->handover.sequences), "left_out",
                          status_left_out_to_json(promotion->handover.left_out), "unproven",
                          unproven, "unapplied", unapplied, "warnings", warnings));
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
        if (promotion.follower_lingers)
            log_warn("the follower has not left yet, but can commit nothing more");
        if (run->options.json)
            print_json(&promotion);
        else
            print_text(&promotion);
    }
    arena_free(&arena);
    return ok;
}
