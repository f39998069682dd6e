#include "replay/check.h"
#include "base/stop.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

enum { RESULT_WIDTH = 6 };

typedef struct {
    Run *run;
    json_t *checks;
} Report;

/* The first failure sets the exit code. */
static void print_finding(void *context, const Finding *finding)
{
    static const char *const results[] = {"ok", "warn", "fail"};
    static const Tone tones[] = {TONE_GOOD, TONE_WARN, TONE_BAD};
    Report *report = context;
    Buffer hint = {0};

    if (finding->level == FINDING_FAIL && !report->run->exit_code)
        report->run->exit_code = error_exit_code(finding->kind);
    json_array_append_new(report->checks,
                          json_pack("{s:o,s:s,s:o,s:o}", "name", jsonout_text(finding->name),
                                    "result", results[finding->level], "message",
                                    jsonout_text(finding->message), "hint",
                                    jsonout_text(finding->hint)));
    if (report->run->options.json)
        return;
    output_labelled(tones[finding->level], results[finding->level], RESULT_WIDTH, finding->message);
    if (finding->hint && *finding->hint) {
        buffer_printf(&hint, "try: %s", finding->hint);
        output_labelled(TONE_PLAIN, "", RESULT_WIDTH, hint.data);
    }
    buffer_free(&hint);
}

static void print_failure(Report *report, const char *name, const Error *fault)
{
    print_finding(report, &(Finding){FINDING_FAIL, name, fault->message, fault->hint, fault->kind});
}

bool check_run(Run *run, Error *err)
{
    const Options *options = &run->options;
    Report report = {.run = run, .checks = json_array()};
    Error fault;

    if (!run_open_keys(run, &fault))
        print_failure(&report, "key", &fault);
    if (!run_open_store(run, &fault))
        print_failure(&report, "store", &fault);
    bool target_failed = options->target && !run_open_target(run, &fault);
    check_setup(&run->parts,
                &(ReplayOptions){.filter = options->filter,
                                 .answers = options->answers,
                                 .stream_id = options->stream_id,
                                 .memory_bytes = (size_t)options->memory_bytes},
                options->all, print_finding, &report);
    if (target_failed)
        print_failure(&report, "target", &fault);

    bool ok = stop_check(err);
    if (ok && options->json)
        output_json(json_pack("{s:b,s:O}", "ok", run->exit_code == 0, "checks", report.checks));
    json_decref(report.checks);
    return ok;
}
