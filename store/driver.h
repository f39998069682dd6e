/* store/driver.h: what the drivers behind store.h share. */
#pragma once

#include "store/store.h"

enum {
    STORE_PARALLEL_READS = 32,
    STORE_MOST_KEYS = 5 * 1000 * 1000, /* in one listing */
};

/* Fills in a driver's zeroed Store, for parallel reads and no watch. Borrows name, and clock,
 * which may be NULL. */
void store_init(Store *store, const StoreOps *ops, const char *name, Clock *clock);

/* Lets the fetcher hold back or abandon a read that is under way. */
struct Gate {
    /* Waits until this read may hold size_bytes in all. False if it is no longer wanted. */
    bool (*admit)(Gate *gate, size_t size_bytes);
    /* Waits until this read is the next in line, or is no longer wanted. */
    void (*await_turn)(Gate *gate);
    const _Atomic bool *abandoned;
};

/* The start of a body that was cut short, which a driver leaves for the next attempt. */
struct Partial {
    Buffer body;
    Validator validator; /* its ETag says which version of the object these bytes are of */
};

/* One page of a listing. The driver fills in the last three. */
struct Page {
    const char *prefix;
    bool one_level;    /* a driver may then give a folder, with its slash, for the keys in it */
    const char *token; /* leads to this page; NULL for the first */
    KeyList keys;
    bool truncated;
    Buffer next_token;
};

/* Call before holding size_bytes of a body in all: it applies the request's limit and gate. */
bool request_admit(const Request *request, uint64_t size_bytes, Error *err);
/* Fails with ERROR_STOPPED after a stop request, or once gate (may be NULL) is abandoned. */
bool gate_check(const Gate *gate, Error *err);

/* Records one request. status is 0 if no answer came. */
void store_count(Store *store, long status, size_t body_bytes);
Clock *store_clock(const Store *store);
/* Sends nothing for wait_ms, or an hour if that is less. */
void store_hold(Store *store, int64_t wait_ms);
/* Fails while a hold lasts, and says in err how much longer that is. */
bool store_check_hold(Store *store, Error *err);

/* Adds a bucket's key to page, less root, which is the store's prefix. */
void page_add(Page *page, const char *root, const char *key, uint64_t size_bytes);
/* Takes key, which came from malloc. store_list sorts the result. */
void key_list_add_sized(KeyList *list, char *key, uint64_t size_bytes);
/* The same when the size is not known. */
void key_list_add(KeyList *list, char *key);
