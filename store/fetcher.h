/* store/fetcher.h: reads a list of objects ahead of their use, in parallel, and hands them over
 * in order. Not thread-safe. */
#pragma once

#include "store/store.h"

typedef struct Fetcher Fetcher;

/* Borrows store and requests. What is read ahead stays near budget_bytes, however large the
 * objects turn out to be; the object that is next in line is always read. */
Fetcher *fetcher_new(Store *store, const Request *requests, size_t count, size_t budget_bytes);
/* The same, but it never has more than most_ahead objects read or under way and not yet taken. */
Fetcher *fetcher_new_within(Store *store, const Request *requests, size_t count,
                            size_t budget_bytes, size_t most_ahead);
/* The answer to the next request, as store_get gives it. The caller may go on after a failure. */
bool fetcher_next(Fetcher *fetcher, Object *out, Error *err);
/* The key of that request. */
const char *fetcher_next_key(const Fetcher *fetcher);
/* Starts no more reads, and abandons those under way. Returns how many more answers may be taken,
 * which come at once; that of an abandoned read is ERROR_STOPPED. */
size_t fetcher_halt(Fetcher *fetcher);
/* Abandons what was not taken. Accepts NULL. */
void fetcher_free(Fetcher *fetcher);
