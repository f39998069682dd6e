/* store/transfer.h: one answer as it arrives over the network. Its body is kept within the
 * request's limit, and it is given up if it falls silent or only trickles. Time is the system's,
 * as it is for sockets. */
#pragma once

#include "store/driver.h"

typedef struct {
    const Request *request; /* gives the limit and the gate */
    Error *err;
    bool refused; /* transfer_append failed, and err says why */
    size_t admitted_bytes;

    int64_t timeout_ms;
    int64_t heard_ms;
    int64_t end_ms;
    size_t spare_bytes; /* too few yet to earn a millisecond */
} Transfer;

/* Borrows request and err. timeout_ms is the longest silence, or 0 for the default. */
Transfer transfer_start(const Request *request, int64_t timeout_ms, Error *err);
/* Call when bytes arrive that are not for transfer_append. */
void transfer_heard(Transfer *transfer, size_t size_bytes);
/* Appends data to body, once the request admits all that the server announced (0 if nothing). */
bool transfer_append(Transfer *transfer, Buffer *body, Slice data, uint64_t announced_bytes);
/* Fails after a time-out or a stop request, or once the read is abandoned. */
bool transfer_check(const Transfer *transfer);
