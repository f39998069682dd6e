#include "store/connections.h"

#include <assert.h>
#include <malloc.h>

#include "base/mem.h"

enum { LONGEST_IDLE_MS = 5000 };

void connections_init(Connections *pool, void (*close)(void *connection))
{
    *pool = (Connections){.lock = PTHREAD_MUTEX_INITIALIZER, .close = close};
}

void *connections_take(Connections *pool)
{
    pthread_mutex_lock(&pool->lock);
    void *connection = pool->count ? pool->idle[--pool->count].connection : NULL;
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

void connections_give(Connections *pool, void *connection)
{
    int64_t now_ms = clock_real_ms();
    size_t closed = 0;

    pthread_mutex_lock(&pool->lock);
    if (pool->count == ARRAY_LEN(pool->idle))
        pool->close(pool->idle[closed++].connection);
    while (closed < pool->count && now_ms - pool->idle[closed].since_ms > LONGEST_IDLE_MS)
        pool->close(pool->idle[closed++].connection);
    pool->count -= closed;
    memmove(pool->idle, pool->idle + closed, pool->count * sizeof *pool->idle);
    assert(pool->count < ARRAY_LEN(pool->idle));
    pool->idle[pool->count].connection = connection;
    pool->idle[pool->count++].since_ms = now_ms;
    pthread_mutex_unlock(&pool->lock);
    /* A burst is over, so give its memory back to the system. */
    if (closed > 1)
        malloc_trim(0);
}

void connections_free(Connections *pool)
{
    while (pool->count)
        pool->close(pool->idle[--pool->count].connection);
    pthread_mutex_destroy(&pool->lock);
}
