#include "chain/inventory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/task.h"
#include "base/text.h"
#include "chain/summary.h"
#include "chain/walk/token.h"

enum { MOST_WORKERS = 8 };

typedef struct {
    const char *path; /* empty, or ends in a slash */
    KeyList entries;
    bool is_result; /* it holds a chain, or cannot be read */
    FoundChain found;
} Folder;

/* The folders of one depth, which several threads read. */
typedef struct {
    Store *store;
    Folder *folders;
    size_t count;
    atomic_size_t next;
} Level;

static bool has_entry(const Folder *folder, const char *name)
{
    for (size_t i = 0; i < folder->entries.count; i++)
        if (text_equal(folder->entries.keys[i] + strlen(folder->path), name))
            return true;
    return false;
}

/* Whether a folder of that name is one that sluice makes inside a chain. */
static bool is_part_of_chain(const char *name)
{
    return text_equal(name, "chunks/") || text_equal(name, "manifests/") ||
           text_equal(name, "lineage.gen/") || text_starts_with(name, "seg-") ||
           text_starts_with(name, ".compact-staging-");
}

/* Reads the manifest of links[index], unless it is the tail, which token has. */
static bool read_link(Store *store, const Token *token, size_t index, FoundChain *found,
                      int64_t *created_ms, Error *err)
{
    const Catalog *catalog = token->catalog;
    const char *key = catalog->keys[index];
    Tail read = {0};
    const Tail *object = index + 1 == catalog->link_count ? &token->tail : &read;
    Manifest manifest = {0};
    Pools pools = {0};
    Summary *summary = NULL;

    if (object == &read && !tail_read(store, key, &(Edition){0}, &read, err))
        return false;
    if (!object->edition.found)
        error_set(err, ERROR_UNSETTLED, HINT_RESTORE, "the manifest is listed but missing");
    else if (object->unfinished)
        error_set(err, ERROR_UNSETTLED, HINT_UNFINISHED, "it is still in_progress");
    else if (manifest_open(buffer_slice(&object->body), &manifest, err))
        summary = summary_new(&manifest, key,
                              &catalog->segments[catalog_segment_of(catalog, index)], &pools, err);
    bool ok = summary || WRAP(err, "%s", key);
    if (ok)
        *created_ms = summary->link.created_ns / NS_PER_MS;
    if (ok && !*found->tail) {
        snprintf(found->tail, sizeof found->tail, "%s", summary->link.id);
        snprintf(found->source_engine, sizeof found->source_engine, "%s", summary->source_engine);
        found->tail_closed_ms = object->stored_ms ? object->stored_ms : *created_ms;
    }
    summary_release(summary);
    manifest_close(&manifest);
    tail_free(&read);
    return ok;
}

static bool read_chain(Store *store, FoundChain *found, Error *err)
{
    Token token = {0};
    bool changed;
    int64_t created_ms = 0;

    if (!token_read(&token, store, &changed, err))
        return false;
    size_t last = token.catalog->link_count - 1;
    last -= token.tail.unfinished && last > 0;
    bool ok = read_link(store, &token, last, found, &created_ms, err) &&
              (last == 0 || read_link(store, &token, 0, found, &created_ms, err));
    found->restorable_from_ms = ok ? created_ms : 0;
    token_free(&token);
    return ok && heartbeat_read(store, &found->writer, err);
}

static void read_folder(Store *store, Folder *folder)
{
    Error *problem = &folder->found.problem;

    folder->is_result = true;
    /* A web server cannot list, and a role may not be allowed to. The root may be a chain even so.
     */
    if (!store_list_level(store, folder->path, &folder->entries, problem)) {
        Error unlisted = *problem;

        if (*folder->path || error_may_pass(problem))
            return;
        *problem = (Error){0};
        if (!read_chain(store, &folder->found, problem) && !*folder->found.tail)
            error_wrap(problem, "%s", unlisted.message);
        return;
    }
    folder->is_result = has_entry(folder, CATALOG_KEY) ||
                        (has_entry(folder, "chunks/") && has_entry(folder, "manifests/")) ||
                        (has_entry(folder, ROOT_MANIFEST_KEY) &&
                         (has_entry(folder, "chunks/") || has_entry(folder, "manifests/")));
    if (!folder->is_result)
        return;
    Store *own = *folder->path ? store_below(store, folder->path) : NULL;
    if (read_chain(own ? own : store, &folder->found, problem))
        *problem = (Error){0};
    store_close(own);
}

static bool read_folders(void *context, Error *err)
{
    Level *level = context;

    for (size_t i; (i = level->next++) < level->count && stop_check(err);)
        read_folder(level->store, &level->folders[i]);
    return true;
}

/* Keeps the level's results, and replaces its folders with those inside them. */
static void descend(Level *level, Inventory *inventory)
{
    Folder *inner = NULL;
    size_t count = 0;

    for (Folder *folder = level->folders; folder < level->folders + level->count; folder++) {
        size_t size = strlen(folder->path);

        folder->found.path = size ? arena_strndup(&inventory->arena, folder->path, size - 1) : ".";
        if (folder->is_result)
            ARRAY_PUSH(inventory->chains, inventory->count, folder->found);
        for (size_t i = 0; i < folder->entries.count; i++) {
            const char *key = folder->entries.keys[i], *name = key + size;
            bool is_own = folder->is_result ? is_part_of_chain(name) : text_equal(name, "chunks/");

            if (text_ends_with(name, "/") && !is_own)
                ARRAY_PUSH(inner, count, (Folder){.path = arena_strdup(&inventory->arena, key)});
        }
        key_list_free(&folder->entries);
    }
    free(level->folders);
    level->folders = inner;
    level->count = count;
    level->next = 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const FoundChain *)a)->path, ((const FoundChain *)b)->path);
}

bool inventory_take(Store *store, Inventory *out, Error *err)
{
    Level level = {.store = store};

    *out = (Inventory){0};
    ARRAY_PUSH(level.folders, level.count, (Folder){.path = ""});
    while (level.count > 0) {
        Task tasks[MOST_WORKERS] = {0};
        size_t workers = MIN(MIN(level.count, MAX(store->parallel, 1)), MOST_WORKERS);

        for (size_t i = 0; i < workers; i++)
            task_start(&tasks[i], workers > 1, read_folders, &level);
        for (size_t i = 0; i < workers; i++)
            task_wait(&tasks[i], err);
        bool root_failed = !*level.folders[0].path && !level.folders[0].entries.count &&
                           level.folders[0].is_result && !*level.folders[0].found.tail;
        descend(&level, out);
        if (root_failed) {
            *err = out->chains[0].problem;
            return false;
        }
        log_progress("found %zu chain%s so far", out->count, text_plural(out->count));
    }
    log_progress_end();
    if (!stop_check(err))
        return false;
    if (out->count == 0)
        return FAIL(err, ERROR_UNSETTLED, "check the location", "no chain at or under %s",
                    store->name);
    qsort(out->chains, out->count, sizeof *out->chains, compare_paths);
    return true;
}

void inventory_free(Inventory *inventory)
{
    free(inventory->chains);
    arena_free(&inventory->arena);
}
