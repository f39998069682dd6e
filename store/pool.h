/* store/pool.h: idle connections, shared by threads. The newest is reused first, so those that
 * only a burst needed fall idle and are closed. */
#pragma once

#include <pthread.h>

#include "store/driver.h"

typedef struct {
    pthread_mutex_t lock;
    void (*close)(void *connection);
    struct {
        void *connection;
        int64_t since_ms;
    } idle[STORE_PARALLEL_READS + 1];
    size_t count;
} Pool;

void pool_init(Pool *pool, void (*close)(void *connection));
/* NULL if none is idle. */
void *pool_take(Pool *pool);
void pool_give(Pool *pool, void *connection);
void pool_free(Pool *pool);
