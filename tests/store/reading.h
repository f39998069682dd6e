/* tests/store/reading.h: what the store's suites say again and again. */
#pragma once

#include "store/store.h"

/* Each fails the test unless the store does as its name says. */
Store *open_store(const char *location, const StoreOptions *options);
Error open_fails(const char *location, const StoreOptions *options);
/* The caller frees the body. known may be NULL. */
Object read_object(Store *store, const char *key, const Validator *known);
/* Returns the object without its body. */
Object read_equals(Store *store, const char *key, const Validator *known, const char *content);
Error read_fails(Store *store, const char *key, ErrorKind kind);
/* Reads them all through a fetcher. Each object must hold its own key. */
void fetch_own_keys(Store *store, const Request *requests, size_t count);

void put_file(const char *directory, const char *key, const char *content);
void set_mtime(const char *directory, const char *key, int64_t unix_seconds);
/* Nowhere in the message or the hint. */
void assert_keeps_secret(const Error *err, const char *secret);
