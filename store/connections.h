/* store/connections.h: idle connections, shared by threads. The newest is reused first, so those
 * that only a burst needed fall idle and are closed. */
#pragma once

#include <pthread.h>

#include "store/driver.h"

typedef struct {
    pthread_mutex_t lock;
    void (*close)(void *connection);
    struct {
        void *connection;
        int64_t since_ms;
    } idle[STORE_PARALLEL_READS + 1]; /* oldest first */
    size_t count;
} Connections;

void connections_init(Connections *pool, void (*close)(void *connection));
/* NULL if none is idle. */
void *connections_take(Connections *pool);
/* Takes connection, and closes those that have been idle for long. */
void connections_give(Connections *pool, void *connection);
void connections_free(Connections *pool);
