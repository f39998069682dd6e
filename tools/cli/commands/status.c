#include "replay/cursor/status.h"
#include "base/timefmt.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

enum { LABEL_WIDTH = 9, MOST_LISTED = 10, QUIET_TAIL_MS = 60 * 1000 };

static void print_field(Tone tone, const char *label, Buffer *text)
{
    output_labelled(tone, label, LABEL_WIDTH, buffer_text(text));
    buffer_free(text);
}

static void print_state(const Status *status, int64_t now_ms)
{
    static const Tone tones[STATE_COUNT] = {
        [STATE_CAUGHT_UP] = TONE_GOOD, [STATE_DELAYED] = TONE_GOOD, [STATE_BEHIND] = TONE_WARN,
        [STATE_GAP] = TONE_BAD,        [STATE_BLOCKED] = TONE_BAD,  [STATE_DIVERGED] = TONE_BAD};
    Buffer text = {0};

    status_summarise(status, now_ms, &text);
    print_field(tones[status_state(status, now_ms)], "state", &text);
}

static void print_mark(const char *label, const LinkMark *mark, const char *if_none, int64_t age_ms)
{
    Buffer text = {0};

    buffer_printf(&text, "%.8s", *mark->id ? mark->id : if_none);
    if (*mark->position.text)
        buffer_printf(&text, " at %s", mark->position.text);
    if (age_ms >= QUIET_TAIL_MS)
        buffer_printf(&text, ", closed %s ago", duration_format(age_ms).text);
    print_field(TONE_PLAIN, label, &text);
}

static void print_writer(const Status *status, int64_t now_ms)
{
    Buffer text = {0};

    status_describe_writer(status, now_ms, &text);
    print_field(TONE_PLAIN, "writer", &text);
}

static void print_left_out(LeftOutList list)
{
    Buffer text = {0};

    if (list.count > MOST_LISTED) {
        left_out_summarise(list, &text);
        buffer_puts(&text, "; the first follow, and --json has all");
        print_field(TONE_WARN, "left out", &text);
    }
    for (size_t i = 0; i < list.count && i < MOST_LISTED; i++) {
        buffer_printf(&text, "%s %s: %s", list.items[i].kind, list.items[i].name,
                      list.items[i].reason);
        print_field(TONE_WARN, "left out", &text);
    }
}

static void print_proof(const Status *status, int64_t now_ms)
{
    Buffer text = {0};

    if (!*status->applied.id)
        return;
    status_describe_proof(status, now_ms, &text);
    print_field(TONE_PLAIN, "proven", &text);
    for (size_t i = 0; i < status->unproven.count; i++) {
        const Unproven *item = &status->unproven.items[i];

        buffer_printf(&text, "%s: %s", item->table, item->reason);
        print_field(TONE_WARN, "unproven", &text);
    }
}

static void print_text(const Status *status, const json_t *warnings, int64_t now_ms)
{
    print_state(status, now_ms);
    print_mark("applied", &status->applied, "nothing", 0);
    print_mark("tail", &status->tail, "unknown",
               status->tail_closed_ms ? now_ms - status->tail_closed_ms : 0);
    output_labelled(TONE_PLAIN, "follower", LABEL_WIDTH,
                    status->follower_running ? "running" : "not running");
    print_writer(status, now_ms);
    print_proof(status, now_ms);
    print_left_out(status->left_out);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        output_labelled(TONE_WARN, "warning", LABEL_WIDTH,
                        json_string_value(json_array_get(warnings, i)));
    if (*status->obstacle.hint)
        output_labelled(TONE_PLAIN, "try", LABEL_WIDTH, status->obstacle.hint);
}

static void fail_threshold(Run *run, Buffer *why, json_t *warnings)
{
    json_array_append_new(warnings, jsonout_text(buffer_text(why)));
    run->exit_code = error_exit_code(ERROR_FAILED);
    buffer_free(why);
}

bool status_run(Run *run, Error *err)
{
    const Options *options = &run->options;
    Status status = {0};

    if (!status_read(&run->parts, &status, err)) {
        status_free(&status);
        return false;
    }
    if (options->apply_delay_ms >= 0)
        status.apply_delay_ms = options->apply_delay_ms;

    int64_t now_ms = run->parts.clock->unix_ms(run->parts.clock);
    json_t *report = status_to_json(&status, now_ms);
    json_t *warnings = json_object_get(report, "warnings");
    Buffer why = {0};
    if (options->max_lag_ms >= 0 &&
        !status_lag_is_within(&status, options->max_lag_ms, now_ms, &why))
        fail_threshold(run, &why, warnings);
    if (options->max_writer_age_ms >= 0 &&
        !status_writer_is_within(&status, options->max_writer_age_ms, now_ms, &why))
        fail_threshold(run, &why, warnings);
    if (options->json)
        output_json(json_incref(report));
    else
        print_text(&status, warnings, now_ms);
    json_decref(report);
    status_free(&status);
    return true;
}
