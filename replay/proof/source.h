/* replay/proof/source.h: the rows of one table, wherever they are: in a full's chunks or in a
 * target. A source can be read any number of times, and borrows all that it is made from. */
#pragma once

#include "chain/crypto/keyring.h"
#include "replay/target/target.h"
#include "store/store.h"

typedef struct RowSource RowSource;

struct RowSource {
    const Table *table; /* its rows have a cell for each of these columns */
    uint64_t row_count; /* 0 if that is not known before they are read */
    /* Visits every row, in any order. A comparison may call it from a thread of its own. */
    bool (*scan)(const RowSource *source, RowVisitor visit, void *context, Error *err);
    union {
        struct {
            Store *store;
            Keyring *keyring;
            const char *id;
            const TableData *data; /* may be NULL; only its first row_count rows are read */
            size_t fetch_bytes;
        } full;
        Target *target;
        const void *context; /* for a scan that is written elsewhere */
    };
};

/* table is one of full->schema. keyring may be NULL. memory_bytes is the whole budget, or 0 for
 * the default; a share of it is used to fetch ahead. */
RowSource source_of_full(Store *store, Keyring *keyring, const Link *full, const Table *table,
                         size_t memory_bytes);
/* Reads in whatever transaction or snapshot target has open. */
RowSource source_of_target(Target *target, const Table *table);

/* How much one use within a proof may hold, given the whole budget. The shares are small, since
 * replay goes on beside a proof with shares of its own. */
size_t proof_share_bytes(size_t memory_bytes);
