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
    const _Atomic bool *abandoned;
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
/* Fails while a hold lasts. */
bool store_check_hold(Store *store, Error *err);

/* Takes key, which came from malloc. store_list sorts the result. */
void key_list_add_sized(KeyList *list, char *key, uint64_t size_bytes);
/* The same when the size is not known. */
void key_list_add(KeyList *list, char *key);
