#include "store/store.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "store/driver.h"

enum { LONGEST_HOLD_MS = 3600 * 1000, LONGEST_KEY_BYTES = 1024 };

void store_init(Store *store, const StoreOps *ops, const char *name, Clock *clock)
{
    store->ops = ops;
    store->name = name;
    store->parallel = STORE_PARALLEL_READS;
    store->watch_fd = -1;
    store->clock = clock;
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

    return left_ms <= 0 ||
           FAIL(err, ERROR_TRANSIENT, "wait; if this repeats, poll less often",
                "the store asked for no requests for another %s", duration_format(left_ms).text);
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

bool store_get(Store *store, const Request *request, Object *out, Error *err)
{
    *out = (Object){0};
    if (!*request->key)
        return FAIL(err, ERROR_DAMAGED, "restore the catalog or manifest from another copy",
                    "the chain names an object with an empty path");
    if (stop_check(err) && check_path(request->key, err) && store_check_hold(store, err) &&
        store->ops->get(store, request, out, err))
        return true;
    buffer_free(&out->body);
    *out = (Object){0};
    return WRAP(err, "cannot read %.200s in %.280s", request->key, name_of(store));
}

typedef struct {
    char *key;
    uint64_t size_bytes;
} Listed;

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const Listed *)a)->key, ((const Listed *)b)->key);
}

static void sort_keys(KeyList *list)
{
    Listed *sorted = mem_alloc(list->count, sizeof *sorted);

    for (size_t i = 0; i < list->count; i++)
        sorted[i] = (Listed){list->keys[i], list->sizes_bytes ? list->sizes_bytes[i] : 0};
    qsort(sorted, list->count, sizeof *sorted, compare_keys);
    list->sizes_bytes = mem_resize(list->sizes_bytes, list->count, sizeof *list->sizes_bytes);
    for (size_t i = 0; i < list->count; i++) {
        list->keys[i] = sorted[i].key;
        list->sizes_bytes[i] = sorted[i].size_bytes;
    }
    free(sorted);
}

bool store_list(Store *store, const char *prefix, KeyList *out, Error *err)
{
    *out = (KeyList){0};
    if (!stop_check(err) || !check_path(prefix, err) || !store_check_hold(store, err) ||
        !store->ops->list(store, prefix, out, err)) {
        key_list_free(out);
        return WRAP(err, "cannot list %s", name_of(store));
    }
    if (out->count)
        sort_keys(out);
    return true;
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
