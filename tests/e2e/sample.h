/* tests/e2e/sample.h: a real chain from ../shared/chains, and what its source held. Strings last
 * until exit. */
#pragma once

#include <stddef.h>

/* The passphrase of the encrypted chains, as a flag. */
const char *sample_passphrase_flag(void);

/* A copy of a store, such as "shop/store", that the test may change. */
const char *sample_copy(const char *store);
/* Gives copy the contents of another store, as maintenance or a new writer would. */
void sample_replace(const char *copy, const char *store);
/* Has the catalog of copy list only its first count links; SIZE_MAX lists all again. */
void sample_list_links(const char *copy, size_t count);
/* The same, through the link of that id. */
void sample_list_through(const char *copy, const char *id);

/* The states of the source that expected.json records, oldest first. */
size_t sample_state_count(const char *chain);
const char *sample_state_link(const char *chain, size_t state);
const char *sample_state_note(const char *chain, size_t state);
/* Fails unless the standby has each table of that state, with exactly its rows. */
void sample_assert_state(const char *chain, size_t state, const char *standby);
void sample_assert_final(const char *chain, const char *standby);
