#include "store/pool.h"

#include <malloc.h>

#include "base/mem.h"

enum { LONGEST_IDLE_MS = 5000 };

void pool_init(Pool *pool, void (*close)(void *connection))
{
    *pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER, .close = close};
}

void *pool_take(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    void *connection = pool->count ? pool->idle[--pool->count].connection : NULL;
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

void pool_give(Pool *pool, void *connection)
{
    int64_t now_ms = clock_system()->monotonic_ms(clock_system());
    size_t closed = 0;

    pthread_mutex_lock(&pool->lock);
    while (closed < pool->count && (now_ms - pool->idle[closed].since_ms > LONGEST_IDLE_MS ||
                                    pool->count - closed == ARRAY_LEN(pool->idle)))
        pool->close(pool->idle[closed++].connection);
    pool->count -= closed;
    memmove(pool->idle, pool->idle + closed, pool->count * sizeof *pool->idle);
    pool->idle[pool->count].connection = connection;
    pool->idle[pool->count++].since_ms = now_ms;
    pthread_mutex_unlock(&pool->lock);
    if (closed > 1)
        malloc_trim(0);
}

void pool_free(Pool *pool)
{
    while (pool->count)
        pool->close(pool->idle[--pool->count].connection);
    pthread_mutex_destroy(&pool->lock);
}
