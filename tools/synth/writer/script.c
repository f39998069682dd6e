/* synth_run: the writer's calls as text. */
#include <stdlib.h>

#include "base/mem.h"
#include "tools/synth/writer/state.h"
#include "tools/synth/writer/words.h"

static void commit(Synth *w)
{
    synth_commit(w);
}

static void table(Synth *w, const char *spec)
{
    synth_table(w, spec);
}

static void seek(Synth *w, const char *number)
{
    synth_seek(w, strtoull(number, NULL, 0));
}

static void prune(Synth *w, const char *count)
{
    synth_prune(w, strtoul(count, NULL, 10));
}

static void merge(Synth *w, const char *numbers, bool is_smart)
{
    char *rest;
    size_t first = strtoul(numbers, &rest, 10);

    if (!synth_compact(w, first, strtoul(rest, NULL, 10), is_smart))
        synth_misuse("smart compaction met a record that lacks its primary key");
}

static void compact(Synth *w, const char *numbers)
{
    merge(w, numbers, false);
}

static void smart(Synth *w, const char *numbers)
{
    merge(w, numbers, true);
}

static void update(Synth *w, const char *name, const char *rows)
{
    const char *arrow = strstr(rows, "->");

    if (!arrow)
        synth_misuse("expected -> in: update %s %s", name, rows);
    char *before = mem_strndup(rows, (size_t)(arrow - rows));
    synth_update(w, name, before, arrow + 2);
    free(before);
}

/* Each has one of the calls. */
typedef struct {
    const char *word;
    void (*bare)(Synth *w);
    void (*with_text)(Synth *w, const char *text);
    void (*with_row)(Synth *w, const char *name, const char *row);
    const char *(*with_flags)(Synth *w, unsigned flags);
} Statement;

static const Statement statements[] = {
    {"begin", .bare = synth_begin},
    {"commit", .bare = commit},
    {"repeat", .bare = synth_repeat},
    {"abandon", .bare = synth_abandon},
    {"lose", .bare = synth_lose},
    {"catalog", .bare = synth_catalog},
    {"heartbeat", .bare = synth_heartbeat},
    {"table", .with_text = table},
    {"drop", .with_text = synth_drop_table},
    {"truncate", .with_text = synth_truncate},
    {"raw", .with_text = synth_raw},
    {"seek", .with_text = seek},
    {"system", .with_text = synth_set_system},
    {"prune", .with_text = prune},
    {"compact", .with_text = compact},
    {"smart", .with_text = smart},
    {"row", .with_row = synth_row},
    {"insert", .with_row = synth_insert},
    {"update", .with_row = update},
    {"delete", .with_row = synth_delete},
    {"full", .with_flags = synth_full},
    {"link", .with_flags = synth_link},
    {"grow", .with_flags = synth_grow},
};

static unsigned scan_flags(Words *scan)
{
    static const char *const words[] = {"empty_end", "unlisted", "in_progress", "no_overlap"};
    unsigned flags = 0;

    while (words_peek(scan)) {
        unsigned bit = 0;
        while (bit < ARRAY_LEN(words) && !words_take(scan, words[bit]))
            bit++;
        if (bit == ARRAY_LEN(words))
            words_fail(scan, "a flag");
        flags |= 1U << bit;
    }
    return flags;
}

static void run_statement(Synth *w, Words *scan)
{
    const Statement *s = statements, *end = statements + ARRAY_LEN(statements);

    while (s < end && !words_take(scan, s->word))
        s++;
    if (s == end)
        words_fail(scan, "a statement");
    bool has_more = words_peek(scan) != 0;
    if (s->with_flags) {
        s->with_flags(w, scan_flags(scan));
    } else if (s->with_text) {
        s->with_text(w, scan->at);
    } else if (s->with_row) {
        const char *name = words_until(scan, " ");
        s->with_row(w, name, scan->at);
    } else if (has_more) {
        words_fail(scan, ";");
    } else {
        s->bare(w);
    }
}

const char *synth_run(Synth *w, const char *script)
{
    Arena arena = {0};
    Words scan = {script, script, &arena};

    do {
        const char *statement = words_until(&scan, ";");
        if (*statement)
            run_statement(w, &(Words){statement, statement, &arena});
    } while (words_take(&scan, ";"));
    arena_free(&arena);
    return w->segment_count > 0 ? writer_tail(w)->id : NULL;
}
