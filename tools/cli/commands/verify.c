#include "chain/verify.h"
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "broker/progress.h"
#include "replay/schema/foresee.h"
#include "tools/cli/commands/rows/querying.h"
#include "tools/cli/commands/verify_drill.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"

enum { KIND_WIDTH = 10, ID_WIDTH = 10 };

static void show_progress(void *progress, size_t done, size_t total)
{
    progress_log(progress, "verifying", done, total);
}

/* Takes drill, which is NULL without --restore. */
/* The links at which a restore would stop for a schema change. */
typedef struct {
    Run *run;
    json_t *list;
    bool bars_tail;
} Stops;

static bool find_stop(void *context, const Chain *chain, Keyring *keyring, size_t full, size_t end,
                      size_t *stop, Error *err)
{
    Stops *stops = context;
    Run *run = stops->run;
    ChainSource source = {run->parts.store, keyring, chain, run_read_ahead_bytes(run)};
    ForeseenStops found;
    Arena arena = {0};
    bool ok =
        stops_foresee(&source, full, end, &(Cursor){0}, NULL, (Answers){0}, &arena, &found, err);

    *stop = ok && found.count ? found.items[0].link : end;
    if (*stop < end) {
        json_array_append_new(stops->list,
                              json_pack("{s:s,s:o,s:o}", "link", chain->links[*stop]->id, "message",
                                        jsonout_text(found.items[0].message), "hint",
                                        jsonout_text(found.items[0].hint)));
        stops->bars_tail |= chain->links[full]->segment + 1 == chain->segment_count;
    }
    arena_free(&arena);
    return ok;
}

static void print_stops(const Stops *stops)
{
    size_t count = json_array_size(stops->list);

    for (size_t i = 0; i < count; i++) {
        const json_t *stop = json_array_get(stops->list, i);
        char *text =
            mem_printf("%-*.8s%s", ID_WIDTH, json_string_value(json_object_get(stop, "link")),
                       json_string_value(json_object_get(stop, "message")));

        output_labelled(TONE_WARN, "stop", KIND_WIDTH, text);
        free(text);
        if (!stops->bars_tail || i + 1 < count)
            continue;
        text = mem_printf("try: %s", json_string_value(json_object_get(stop, "hint")));
        output_labelled(TONE_PLAIN, "", KIND_WIDTH, text);
        free(text);
    }
}

static void print_json(const Verdict *verdict, const Stops *stops, bool ok, json_t *drill)
{
    json_t *report = json_object(), *restorable = json_array(), *problems = json_array();

    for (size_t i = 0; i < verdict->restorable_count; i++)
        json_array_append_new(restorable,
                              json_pack("{s:s,s:s}", "from", verdict->restorable[i].from, "to",
                                        verdict->restorable[i].to));
    for (size_t i = 0; i < verdict->problem_count; i++) {
        const Problem *problem = &verdict->problems[i];

        json_array_append_new(problems, json_pack("{s:s,s:o,s:o,s:o}", "kind",
                                                  problem_kind_name(problem->kind), "link",
                                                  jsonout_text(problem->link_id), "path",
                                                  jsonout_text(problem->path), "message",
                                                  jsonout_text(problem->message)));
    }
    json_object_set_new(report, "ok", json_boolean(ok));
    json_object_set_new(report, "links", jsonout_count((int64_t)verdict->links));
    json_object_set_new(report, "unchecked_links", jsonout_count((int64_t)verdict->first));
    json_object_set_new(report, "chunks", jsonout_count((int64_t)verdict->chunks));
    json_object_set_new(report, "undecoded_chunks", jsonout_count((int64_t)verdict->sealed_chunks));
    json_object_set_new(report, "bytes", jsonout_count((int64_t)verdict->bytes));
    json_object_set_new(report, "restorable", restorable);
    json_object_set_new(report, "problems", problems);
    json_object_set(report, "stops", stops->list);
    if (drill)
        json_object_set_new(report, "restore", drill);
    output_json(report);
}

static void print_problem(const Problem *problem)
{
    output_line("%-*s%-*.8s%s", KIND_WIDTH, problem_kind_name(problem->kind), ID_WIDTH,
                *problem->link_id ? problem->link_id : "-", problem->path);
    /* For a chunk that is gone or altered, the kind says it all. */
    if (!problem->in_chunk || problem->kind == PROBLEM_DECODE)
        output_labelled(TONE_PLAIN, "", KIND_WIDTH, problem->message);
}

static void describe_damage(const Verdict *verdict, Buffer *out)
{
    size_t chunks = 0;

    for (size_t i = 0; i < verdict->problem_count; i++)
        chunks += verdict->problems[i].in_chunk;
    size_t others = verdict->problem_count - chunks;
    if (chunks)
        buffer_printf(out, "%zu of %zu chunk%s%s", chunks, verdict->chunks,
                      text_plural(verdict->chunks), others ? " and " : "");
    if (others)
        buffer_printf(out, "%zu %sproblem%s", others, chunks ? "other " : "", text_plural(others));
}

static void describe_restorable(const Verdict *verdict, Buffer *out)
{
    buffer_puts(out, verdict->restorable_count ? "restorable" : "nothing is restorable");
    for (size_t i = 0; i < verdict->restorable_count; i++) {
        const Restorable *range = &verdict->restorable[i];

        buffer_puts(out, i ? ", and" : "");
        if (!range->from_first)
            buffer_printf(out, " from full %.8s", range->from);
        if (range->from_first || !range->to_last)
            buffer_printf(out, " through %.8s", range->to);
    }
}

static void print_text(const Verdict *verdict, const Stops *stops)
{
    bool ok = verdict->problem_count == 0;
    const char *label = !ok ? "damaged:" : stops->bars_tail ? "intact:" : "ok:";
    Buffer text = {0};

    for (size_t i = 0; i < verdict->problem_count; i++)
        print_problem(&verdict->problems[i]);
    print_stops(stops);
    if (ok) {
        buffer_printf(&text, "%zu link%s, %zu chunk%s, ", verdict->links,
                      text_plural(verdict->links), verdict->chunks, text_plural(verdict->chunks));
        text_byte_size(verdict->bytes, &text);
    } else {
        describe_damage(verdict, &text);
    }
    /* Without a full among the links that were checked, nothing is known to be restorable. */
    if (verdict->restorable_count || verdict->first == 0) {
        buffer_puts(&text, "; ");
        describe_restorable(verdict, &text);
    }
    if (verdict->first)
        buffer_printf(&text, "; %zu earlier link%s not checked", verdict->first,
                      text_plural(verdict->first));
    output_labelled(ok && !stops->bars_tail ? TONE_GOOD : TONE_BAD, label, strlen(label) + 1,
                    text.data);
    buffer_free(&text);
}

static void warn(const Verdict *verdict)
{
    if (verdict->sealed_chunks)
        log_warn("with no key, only the hashes of %zu encrypted chunk%s are checked",
                 verdict->sealed_chunks, text_plural(verdict->sealed_chunks));
    if (verdict->chain_moved)
        log_warn("the chain changed meanwhile; if it was compacted or pruned, verify again");
}

bool verify_run(Run *run, Error *err)
{
    const KeyOptions *keys = &run->options.keys;
    Progress progress = {.clock = run->parts.clock, .unit = "chunks"};
    Until since;

    if (!point_resolve(&run->options.since, run->parts.cache, &since, err))
        return false;
    Stops stops = {run, json_array()};
    const VerifyOptions options = {.store = run->parts.store,
                                   .keyring = run->parts.keyring,
                                   .cache = run->parts.cache,
                                   .since = reach_anchor(&since),
                                   .key_given = keys->passphrase_env || keys->passphrase_file ||
                                                keys->unwrap_command || keys->kms_endpoint ||
                                                keys->google_key || keys->azure_vault,
                                   .budget_bytes = run_read_ahead_bytes(run),
                                   .progress = show_progress,
                                   .context = &progress,
                                   .find_stop = find_stop,
                                   .stop_context = &stops};
    Verdict verdict;
    Querying q;
    Drill drill = {0};
    bool drills = run->options.restore;
    bool ok = verify_chain(&options, &verdict, err);

    querying_start(&q, run, &(Error){0});
    /* A manifest that cannot be read leaves no chain to drill, and the verdict has said why. */
    if (ok && drills && !drill_run(&q.query, &since, &drill, err)) {
        ok = verdict.problem_count > 0 && drill.leg_count == 0 && err->kind != ERROR_STOPPED;
        drills = false;
    }

    log_progress_end();
    if (ok) {
        warn(&verdict);
        ErrorKind failure = !drill.failure && stops.bars_tail ? ERROR_REFUSED : drill.failure;
        run->exit_code = error_exit_code(verdict.problem_count ? ERROR_DAMAGED : failure);
        if (run->options.json)
            print_json(&verdict, &stops, run->exit_code == 0,
                       drills ? verify_drill_json(&drill, run->parts.store) : NULL);
        else
            print_text(&verdict, &stops);
        if (drills && !run->options.json)
            verify_drill_print(&drill, run->parts.store);
    }
    json_decref(stops.list);
    drill_free(&drill);
    verdict_free(&verdict);
    return querying_end(&q, ok, err);
}
