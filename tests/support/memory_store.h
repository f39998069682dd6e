/* tests/support/memory_store.h: a store in memory that tests write to, race and break. Every
 * function is safe from any thread, and from inside the hook. */
#pragma once

#include "store/store.h"

typedef struct MemoryStore MemoryStore;

typedef struct {
    enum { READ_GET, READ_HEAD, READ_LIST } kind;
    const char *key; /* the prefix, for a listing */
    bool conditional;
    int status; /* 200, 304 or 404; 0 for a failure, and inside the hook */
    size_t body_bytes;
} MemoryRead;

/* Runs before each read. It may change the store; to inject a fault it sets err and fails. */
typedef bool MemoryHook(void *context, MemoryStore *memory, const MemoryRead *read, Error *err);

/* clock (may be NULL) stamps each put and times the hold. parallel starts at 1, so that reads
 * come in a fixed order; raise it on the Store to run the fetcher's threads. */
MemoryStore *memory_store_new(Clock *clock);
/* The same as store_close on its Store. Accepts NULL. */
void memory_store_free(MemoryStore *memory);
Store *memory_store_base(MemoryStore *memory);

void memory_store_put(MemoryStore *memory, const char *key, Slice content);
void memory_store_delete(MemoryStore *memory, const char *key);
/* Deletes every key that starts with prefix. */
void memory_store_delete_all(MemoryStore *memory, const char *prefix);
/* Puts every file under a directory. */
void memory_store_load(MemoryStore *memory, const char *directory);
/* Appends an object to out, with no hook and no count. False if it is absent. */
bool memory_store_peek(MemoryStore *memory, const char *key, Buffer *out);

void memory_store_set_hook(MemoryStore *memory, MemoryHook *hook, void *context);
/* Without ETags every read is a 200, as on a directory. They are on at first. */
void memory_store_set_etags(MemoryStore *memory, bool enabled);
void memory_store_set_fresh(MemoryStore *memory, int64_t fresh_ms);

/* The reads since the last reset, oldest first. Valid until the next read or reset. */
const MemoryRead *memory_store_log(MemoryStore *memory, size_t *count);
/* How many of them had this status; -1 counts all. */
size_t memory_store_count(MemoryStore *memory, int status);
void memory_store_reset_log(MemoryStore *memory);
