#include "tests/support/memory_store.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "base/digest.h"
#include "base/map.h"
#include "base/text.h"
#include "store/driver.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

typedef struct {
    char *key;
    Buffer content;
    Validator validator;
    int64_t stored_ms;
} Entry;

struct MemoryStore {
    Store store;
    pthread_mutex_t lock; /* recursive, so that the hook may call back */
    Map entries;
    MemoryHook *hook;
    void *context;
    bool etags;
    int64_t fresh_ms;
    MemoryRead *log;
    size_t log_count;
    Arena log_keys;
};

static void record(MemoryStore *memory, MemoryRead read)
{
    read.key = arena_strdup(&memory->log_keys, read.key);
    ARRAY_PUSH(memory->log, memory->log_count, read);
    store_count(&memory->store, read.status, read.body_bytes);
}

static bool run_hook(MemoryStore *memory, const MemoryRead *read, Error *err)
{
    return !memory->hook || memory->hook(memory->context, memory, read, err);
}

static int look_up(MemoryStore *memory, const Request *request, Object *out)
{
    const Entry *entry = map_get(&memory->entries, slice_of(request->key));

    if (!entry) {
        out->status = OBJECT_MISSING;
        return 404;
    }
    out->size_bytes = entry->content.size;
    out->stored_ms = entry->stored_ms;
    out->fresh_ms = memory->fresh_ms;
    if (memory->etags)
        out->validator = entry->validator;
    if (memory->etags && request->known && text_equal(request->known->etag, out->validator.etag)) {
        out->status = OBJECT_UNCHANGED;
        return 304;
    }
    out->status = OBJECT_FOUND;
    if (!request->size_only && entry->content.size <= request->limit_bytes)
        buffer_append(&out->body, entry->content.data, entry->content.size);
    return 200;
}

static bool memory_get(Store *store, const Request *request, Object *out, Error *err)
{
    MemoryStore *memory = (MemoryStore *)store;
    MemoryRead read = {.kind = request->size_only ? READ_HEAD : READ_GET,
                       .key = request->key,
                       .conditional = request->known && *request->known->etag};

    pthread_mutex_lock(&memory->lock);
    bool ok = run_hook(memory, &read, err);
    if (ok)
        read.status = look_up(memory, request, out);
    read.body_bytes = out->body.size;
    record(memory, read);
    pthread_mutex_unlock(&memory->lock);
    bool has_body = read.status == 200 && !request->size_only;
    return ok && (!has_body || request_admit(request, out->size_bytes, err));
}

static void find_keys(MemoryStore *memory, const char *prefix, KeyList *out)
{
    size_t next = 0;

    for (const Entry *entry; (entry = map_next(&memory->entries, &next));)
        if (text_starts_with(entry->key, prefix))
            key_list_add_sized(out, mem_strdup(entry->key), entry->content.size);
}

static bool memory_list(Store *store, Page *page, Error *err)
{
    MemoryStore *memory = (MemoryStore *)store;
    MemoryRead read = {.kind = READ_LIST, .key = page->prefix};

    pthread_mutex_lock(&memory->lock);
    bool ok = run_hook(memory, &read, err);
    if (ok)
        find_keys(memory, page->prefix, &page->keys);
    read.status = ok ? 200 : 0;
    record(memory, read);
    pthread_mutex_unlock(&memory->lock);
    return ok;
}

static void memory_close(Store *store)
{
    memory_store_free((MemoryStore *)store);
}

MemoryStore *memory_store_new(Clock *clock)
{
    static const StoreOps ops = {.get = memory_get, .list = memory_list, .close = memory_close};
    MemoryStore *memory = mem_alloc(1, sizeof *memory);

    store_init(&memory->store, &ops, "memory", clock);
    memory->store.parallel = 1;
    memory->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    memory->etags = true;
    return memory;
}

void memory_store_free(MemoryStore *memory)
{
    if (!memory)
        return;
    memory_store_delete_all(memory, "");
    memory_store_reset_log(memory);
    map_free(&memory->entries);
    pthread_mutex_destroy(&memory->lock);
    free(memory);
}

Store *memory_store_base(MemoryStore *memory)
{
    return &memory->store;
}

void memory_store_put(MemoryStore *memory, const char *key, Slice content)
{
    Clock *clock = store_clock(&memory->store);
    Entry *entry = mem_alloc(1, sizeof *entry);

    entry->key = mem_strdup(key);
    buffer_append(&entry->content, content.data, content.size);
    entry->stored_ms = clock->unix_ms(clock);
    /* As on S3, equal bytes have equal ETags. */
    snprintf(entry->validator.etag, sizeof entry->validator.etag, "\"%016" PRIx64 "\"",
             digest_quick(buffer_slice(&entry->content), content.size));
    pthread_mutex_lock(&memory->lock);
    memory_store_delete(memory, entry->key);
    map_put(&memory->entries, slice_of(entry->key), entry);
    pthread_mutex_unlock(&memory->lock);
}

void memory_store_delete(MemoryStore *memory, const char *key)
{
    pthread_mutex_lock(&memory->lock);
    Entry *entry = map_get(&memory->entries, slice_of(key));
    if (entry) {
        map_put(&memory->entries, slice_of(key), NULL);
        buffer_free(&entry->content);
        free(entry->key);
        free(entry);
    }
    pthread_mutex_unlock(&memory->lock);
}

void memory_store_delete_all(MemoryStore *memory, const char *prefix)
{
    KeyList keys = {0};

    pthread_mutex_lock(&memory->lock);
    find_keys(memory, prefix, &keys);
    for (size_t i = 0; i < keys.count; i++)
        memory_store_delete(memory, keys.keys[i]);
    pthread_mutex_unlock(&memory->lock);
    key_list_free(&keys);
}

static void put_file(void *memory, const char *key, Slice content)
{
    memory_store_put(memory, key, content);
}

void memory_store_load(MemoryStore *memory, const char *directory)
{
    env_each_file(directory, put_file, memory);
}

bool memory_store_peek(MemoryStore *memory, const char *key, Buffer *out)
{
    pthread_mutex_lock(&memory->lock);
    const Entry *entry = map_get(&memory->entries, slice_of(key));
    if (entry)
        buffer_append(out, entry->content.data, entry->content.size);
    pthread_mutex_unlock(&memory->lock);
    return entry != NULL;
}

void memory_store_set_hook(MemoryStore *memory, MemoryHook *hook, void *context)
{
    pthread_mutex_lock(&memory->lock);
    memory->hook = hook;
    memory->context = context;
    pthread_mutex_unlock(&memory->lock);
}

void memory_store_set_etags(MemoryStore *memory, bool enabled)
{
    pthread_mutex_lock(&memory->lock);
    memory->etags = enabled;
    pthread_mutex_unlock(&memory->lock);
}

void memory_store_set_fresh(MemoryStore *memory, int64_t fresh_ms)
{
    pthread_mutex_lock(&memory->lock);
    memory->fresh_ms = fresh_ms;
    pthread_mutex_unlock(&memory->lock);
}

const MemoryRead *memory_store_log(MemoryStore *memory, size_t *count)
{
    pthread_mutex_lock(&memory->lock);
    const MemoryRead *log = memory->log;
    *count = memory->log_count;
    pthread_mutex_unlock(&memory->lock);
    return log;
}

size_t memory_store_count(MemoryStore *memory, int status)
{
    size_t count = 0;

    pthread_mutex_lock(&memory->lock);
    for (size_t i = 0; i < memory->log_count; i++)
        count += status < 0 || memory->log[i].status == status;
    pthread_mutex_unlock(&memory->lock);
    return count;
}

void memory_store_reset_log(MemoryStore *memory)
{
    pthread_mutex_lock(&memory->lock);
    free(memory->log);
    memory->log = NULL;
    memory->log_count = 0;
    arena_free(&memory->log_keys);
    pthread_mutex_unlock(&memory->lock);
}
