/* synth_run: the writer's calls as text. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/notation/words.h"
#include "tools/synth/writer/state.h"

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
    Arena arena = {0};
    Words scan = words_of(rows, &arena);

    /* An arrow inside quotes is part of a value. */
    words_until(&scan, "-");
    while (*scan.at && !text_starts_with(scan.at, "->")) {
        scan.at++;
        words_until(&scan, "-");
    }
    const char *before = arena_strndup(&arena, rows, (size_t)(scan.at - rows));
    words_expect(&scan, "->");
    synth_update(w, name, before, scan.at);
    arena_free(&arena);
}

/* "OLD NEW" for a table, and "TABLE OLD NEW" for a column. */
static void rename_one(Synth *w, const char *name, const char *rest)
{
    Arena arena = {0};
    Words scan = words_of(rest, &arena);
    const char *first = words_name(&scan);

    if (words_peek(&scan))
        synth_rename_column(w, name, first, words_name(&scan));
    else
        synth_rename_table(w, name, rest);
    arena_free(&arena);
}

static void unlogged(Synth *w, const char *statement)
{
    w->unlogged = true;
    synth_run(w, statement);
    w->unlogged = false;
}

/* A statement sets one of the four calls, according to what follows its word. */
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
    {"unlogged", .with_text = unlogged},
    {"rename", .with_row = rename_one},
    {"row", .with_row = synth_row},
    {"insert", .with_row = synth_insert},
    {"update", .with_row = update},
    {"delete", .with_row = synth_delete},
    {"full", .with_flags = synth_full},
    {"rotate", .with_flags = synth_rotate},
    {"link", .with_flags = synth_link},
    {"grow", .with_flags = synth_grow},
};

static unsigned scan_flags(Words *scan)
{
    unsigned flags = 0;

    while (words_peek(scan)) {
        if (words_take(scan, "empty_end"))
            flags |= SYNTH_EMPTY_END;
        else if (words_take(scan, "unlisted"))
            flags |= SYNTH_UNLISTED;
        else if (words_take(scan, "in_progress"))
            flags |= SYNTH_IN_PROGRESS;
        else if (words_take(scan, "no_overlap"))
            flags |= SYNTH_NO_OVERLAP;
        else
            words_fail(scan, "a flag");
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
    Words scan = words_of(script, &arena);

    do {
        Words statement = words_of(words_until(&scan, ";"), &arena);
        if (words_peek(&statement))
            run_statement(w, &statement);
    } while (words_take(&scan, ";"));
    arena_free(&arena);
    return w->segment_count > 0 ? writer_tail(w)->id : NULL;
}
