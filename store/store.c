#include "store/store.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "store/driver.h"
#include "store/escape.h"
#include "store/listing.h"
#include "store/location.h"
#include "store/retry.h"

enum {
    LONGEST_HOLD_MS = 3600 * 1000,
    LONGEST_KEY_BYTES = 1024,
    PROGRESS_BYTES = 512, /* an attempt that adds this much to a body was not in vain */
};

void store_init(Store *store, const StoreOps *ops, const char *name, Clock *clock)
{
    store->ops = ops;
    store->name = name;
    store->parallel = STORE_PARALLEL_READS;
    store->watch_fd = -1;
    store->clock = clock;
}

static void close_view(Store *view)
{
    free((char *)view->name);
    free(view->folder);
    free(view);
}

Store *store_below(Store *store, const char *folder)
{
    static const StoreOps ops = {.close = close_view};
    Store *view = mem_alloc(1, sizeof *view);
    int size = (int)strlen(folder) - text_ends_with(folder, "/");
    const char *slash = size ? "/" : "";

    store_init(view, &ops, mem_printf("%s%s%.*s", store->name, slash, size, folder), store->clock);
    view->parallel = store->parallel;
    view->whole = store->whole ? store->whole : store;
    view->folder = mem_printf("%s%.*s%s", store->whole ? store->folder : "", size, folder, slash);
    return view;
}

void store_close(Store *store)
{
    if (store)
        store->ops->close(store);
}

Clock *store_clock(const Store *store)
{
    return store->clock ? store->clock : clock_system();
}

void store_count(Store *store, long status, size_t body_bytes)
{
    bool known = status > 0 && (size_t)status < ARRAY_LEN(store->counts.by_status);

    store->counts.requests++;
    store->counts.by_status[known ? status : 0]++;
    store->counts.body_bytes += body_bytes;
}

void store_hold(Store *store, int64_t wait_ms)
{
    Clock *clock = store_clock(store);
    /* The clock rounds down, so one more millisecond keeps us from coming back early. */
    int64_t until_ms =
        clock->monotonic_ms(clock) + (wait_ms < LONGEST_HOLD_MS ? wait_ms + 1 : LONGEST_HOLD_MS);
    int64_t held_ms = store->hold_until_ms;

    while (held_ms < until_ms &&
           !atomic_compare_exchange_weak(&store->hold_until_ms, &held_ms, until_ms))
        continue;
}

bool store_check_hold(Store *store, Error *err)
{
    Clock *clock = store_clock(store);
    int64_t until_ms = store->hold_until_ms;
    int64_t left_ms = until_ms ? until_ms - clock->monotonic_ms(clock) : 0;

    if (left_ms <= 0)
        return true;
    error_set(err, ERROR_TRANSIENT, "wait; if this repeats, poll less often",
              "the store asked for no requests for another %s", duration_format(left_ms).text);
    err->momentary = true;
    err->retry_after_ms = left_ms;
    return false;
}

bool gate_check(const Gate *gate, Error *err)
{
    if (gate && *gate->abandoned)
        return FAIL(err, ERROR_STOPPED, NULL, "the read was abandoned");
    return stop_check(err);
}

bool request_admit(const Request *request, uint64_t size_bytes, Error *err)
{
    if (size_bytes > request->limit_bytes) {
        Buffer limit = {0};
        text_byte_size(request->limit_bytes, &limit);
        error_set(err, ERROR_DAMAGED, "check that this is a sluice backup, and restore the object",
                  "larger than the limit of %s", limit.data);
        buffer_free(&limit);
        return false;
    }
    if (request->gate && !request->gate->admit(request->gate, (size_t)size_bytes))
        return FAIL(err, ERROR_STOPPED, NULL, "the read was abandoned");
    return true;
}

/* Some servers take a backslash for a slash, so it separates here too. */
bool store_key_is_safe(const char *path)
{
    if (*path == '/' || *path == '\\')
        return false;
    while (*path) {
        size_t size = strcspn(path, "/\\");
        if (slice_is((Slice){path, size}, ".."))
            return false;
        path += size + (path[size] != '\0');
    }
    return true;
}

static bool check_path(const char *path, Error *err)
{
    static const char hint[] = "sluice writes no such path; find out who changed the chain";

    if (strlen(path) > LONGEST_KEY_BYTES)
        return FAIL(err, ERROR_DAMAGED, hint, "the path is over %d bytes long", LONGEST_KEY_BYTES);
    return store_key_is_safe(path) ||
           FAIL(err, ERROR_DAMAGED, hint, "the path leaves the store's root");
}

static const char *name_of(const Store *store)
{
    return store->name ? store->name : "the store";
}

bool store_check_is_whole_chain(const Store *store, Error *err)
{
    /* A directory may be given as "." or through a link. */
    char *resolved = store->watch_root ? realpath(store->watch_root, NULL) : NULL;
    char *chain = location_enclosing_chain(name_of(store));

    if (!chain && resolved)
        chain = location_enclosing_chain(resolved);
    free(resolved);
    if (!chain)
        return true;
    error_set(err, ERROR_USAGE, NULL, "%s is only a part of a chain", store->name);
    error_hint(err, "give the folder that holds lineage.json: %s", chain);
    free(chain);
    return false;
}

static bool get_with_retries(Store *store, Request request, Object *out, Error *err)
{
    Partial partial = {0};
    size_t most_bytes = 0;
    bool ok = false;

    request.partial = &partial;
    for (Retry retry = retry_start(store, request.gate); !ok && retry_next(&retry, err);) {
        ok = store->ops->get(store, &request, out, err);
        if (!ok) {
            buffer_free(&out->body);
            *out = (Object){0};
        }
        if (partial.body.size >= most_bytes + PROGRESS_BYTES) {
            most_bytes = partial.body.size;
            retry_note_progress(&retry);
        }
    }
    buffer_free(&partial.body);
    assert(!ok || out->status == OBJECT_FOUND || out->body.size == 0);
    return ok;
}

/* Nearly every key is the same in every kind of store. One that is not is looked for as this kind
 * has it, and then as the others do, since chains are copied from one kind to another. */
static bool get_under_any_name(Store *store, const Request *request, Object *out, Error *err)
{
    char *names[ESCAPE_KINDS];
    size_t count = 0;
    bool ok = true;

    if (!request->key[escape_plain_size(request->key)])
        return get_with_retries(store, *request, out, err);
    for (unsigned i = 0; i < ESCAPE_KINDS; i++) {
        Buffer name = {0};
        bool known = false;

        escape_key(request->key, (store->escape + i) % ESCAPE_KINDS, &name);
        for (size_t k = 0; k < count; k++)
            known |= text_equal(names[k], name.data);
        if (!known)
            names[count++] = buffer_take(&name);
        buffer_free(&name);
    }
    out->status = OBJECT_MISSING;
    for (size_t i = 0; i < count; i++) {
        Request named = *request;

        named.key = names[i];
        named.optional |= i + 1 < count;
        if (ok && out->status == OBJECT_MISSING) {
            *out = (Object){0};
            ok = get_with_retries(store, named, out, err);
        }
        free(names[i]);
    }
    return ok;
}

bool store_get(Store *store, const Request *request, Object *out, Error *err)
{
    Request whole = *request;
    Error fault = {0}; /* so that a fault which passed leaves no trace in err */

    *out = (Object){0};
    if (!*request->key)
        return FAIL(err, ERROR_DAMAGED, "restore the catalog or manifest from another copy",
                    "the chain names an object with an empty path");
    char *key = mem_printf("%s%s", store->whole ? store->folder : "", request->key);
    whole.key = key;
    bool ok = check_path(request->key, &fault) &&
              get_under_any_name(store->whole ? store->whole : store, &whole, out, &fault);
    free(key);
    if (ok)
        return true;
    *err = fault;
    return WRAP(err, "cannot read %.200s in %.280s", request->key, name_of(store));
}

static bool list(Store *store, const char *prefix, bool one_level, KeyList *out, Error *err)
{
    Error fault = {0};

    *out = (KeyList){0};
    if (check_path(prefix, &fault) &&
        listing_read(store->whole ? store->whole : store, store->whole ? store->folder : "", prefix,
                     one_level, out, &fault))
        return true;
    key_list_free(out);
    *err = fault;
    return WRAP(err, "cannot list %s", name_of(store));
}

bool store_list(Store *store, const char *prefix, KeyList *out, Error *err)
{
    return list(store, prefix, false, out, err);
}

bool store_list_level(Store *store, const char *prefix, KeyList *out, Error *err)
{
    return list(store, prefix, true, out, err);
}

void key_list_add_sized(KeyList *list, char *key, uint64_t size_bytes)
{
    list->sizes_bytes = mem_grow(list->sizes_bytes, list->count, sizeof *list->sizes_bytes);
    list->sizes_bytes[list->count] = size_bytes;
    ARRAY_PUSH(list->keys, list->count, key);
}

void key_list_add(KeyList *list, char *key)
{
    key_list_add_sized(list, key, 0);
}

void key_list_free(KeyList *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->keys[i]);
    free(list->keys);
    free(list->sizes_bytes);
    *list = (KeyList){0};
}
