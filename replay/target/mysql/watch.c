#include "replay/target/mysql/watch.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/lock_wait.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/wire.h"

enum { LOOKS_PER_TIMEOUT = 4, LOCK_LOOK_MS = 100 };

struct MydbWatch {
    Mydb connection;
    bool was_refused;   /* the server takes no second connection */
    int64_t blocked_ms; /* since when the statement has waited for a lock, or 0 */
};

int64_t mydb_watch_interval_ms(const Mydb *db, const MydbWatch *watch)
{
    int64_t usual_ms = MAX(db->target.timeout_ms / LOOKS_PER_TIMEOUT, 1);
    bool for_lock = db->lock_watch == MYDB_WATCHED && !(watch && watch->was_refused);

    return for_lock ? MIN(usual_ms, LOCK_LOOK_MS) : usual_ms;
}

/* In these states the server waits for us while we wait for it, so the bytes are being lost. */
static bool waits_for_network(const char *command, const char *state)
{
    static const char *const states[] = {"Writing to net", "Reading from net", "Sending to client",
                                         "Receiving from client"};

    return text_equal(command, "Sleep") || names_contain((Names){states, ARRAY_LEN(states)}, state);
}

bool mydb_watch_sees_life(Mydb *db, MydbWatch **watch, int64_t limit_ms)
{
    enum { ID, COMMAND, STATE, WIDTH };
    Arena arena = {0};
    Names row = {0};
    Error err;

    assert(db->is_marked && limit_ms > 0);
    if (!*watch) {
        *watch = mem_alloc(1, sizeof **watch);
        (*watch)->connection = mydb_another(db);
    }
    MydbWatch *w = *watch;
    Mydb *other = &w->connection;

    /* A user may always see and cancel the statements of their own sessions. */
    other->target.timeout_ms = limit_ms;
    if ((!other->handle && !mydb_open_connection(other, &err)) ||
        !mydb_query(other, &arena, &row, &err,
                    "SELECT id, command, state FROM information_schema.processlist"
                    " WHERE id = is_used_lock(%S)",
                    db->session_name)) {
        /* A server that turns us away in its own words, as for too many connections, is alive. With
         * nothing known against the statement, it is left to run. */
        w->was_refused = other->last_error && !mydb_is_client_error(other->last_error);
        mydb_close_connection(other);
        arena_free(&arena);
        return w->was_refused;
    }

    bool is_alive = row.count == WIDTH && !waits_for_network(row.items[COMMAND], row.items[STATE]);
    if (!is_alive || !strstr(row.items[STATE], "metadata lock"))
        w->blocked_ms = 0;
    else if (!w->blocked_ms)
        w->blocked_ms = clock_real_ms() - LOCK_LOOK_MS;
    if (db->lock_watch == MYDB_WATCHED && w->blocked_ms &&
        clock_real_ms() - w->blocked_ms >= LOCK_ATTEMPT_MS) {
        db->lock_watch = MYDB_CANCELLED;
        mydb_run(other, &err, "KILL QUERY %s", row.items[ID]);
    }
    w->was_refused = false;
    arena_free(&arena);
    return is_alive;
}

void mydb_watch_end(MydbWatch *watch)
{
    if (watch)
        mydb_close_connection(&watch->connection);
    free(watch);
}
