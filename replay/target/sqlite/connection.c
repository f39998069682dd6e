/* The connection, and the file that it makes only when it first writes. */
#include <errno.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/lock_wait.h"
#include "replay/target/sqlite/functions.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/sqlite/transaction.h"

enum { BUSY_PAUSE_MS = 2, BUSY_LIMIT_MS = 5000, STEPS_PER_STOP_CHECK = 20000 };
enum { SMALL_CACHE_KIB = 8192, KEPT_LOG_BYTES = 64 * MIB };

static int wait_while_busy(void *context, int tries)
{
    struct pollfd stop = {.fd = stop_fd(), .events = POLLIN};

    const Sqlite *lite = context;

    return tries < lite->busy_limit_ms / BUSY_PAUSE_MS && poll(&stop, 1, BUSY_PAUSE_MS) <= 0;
}

static int should_interrupt(void *context)
{
    (void)context;
    return stop_requested();
}

static void close_db(Sqlite *lite)
{
    sqlite_forget_statements(lite, 0);
    map_free(&lite->lookups);
    sqlite3_close(lite->db);
    lite->db = NULL;
    lite->usual_sync = 0;
    lite->has_large_cache = lite->created = lite->skips_checks = false;
}

/* The library may have been built with other defaults for any of these. */
static const struct {
    int code, value;
    const char *name;
} options[] = {
    {SQLITE_DBCONFIG_ENABLE_FKEY, 0, "foreign keys off"},
    {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, "triggers off"},
    /* Or else the quoted name of a missing column would pass for a string. */
    {SQLITE_DBCONFIG_DQS_DML, 0, "strict quotes"},
    {SQLITE_DBCONFIG_DQS_DDL, 0, "strict quotes"},
    /* A rebuilt table takes its name back without SQLite rewriting what refers to that name. */
    {SQLITE_DBCONFIG_LEGACY_ALTER_TABLE, 1, "legacy_alter_table"},
    {SQLITE_DBCONFIG_DEFENSIVE, 0, "defensive mode off"},
};

static bool configure(Sqlite *lite, Error *err)
{
    sqlite3_extended_result_codes(lite->db, 1);
    lite->busy_limit_ms = BUSY_LIMIT_MS;
    sqlite3_busy_handler(lite->db, wait_while_busy, lite);
    sqlite3_progress_handler(lite->db, STEPS_PER_STOP_CHECK, should_interrupt, NULL);
    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        int value = -1;

        sqlite3_db_config(lite->db, options[i].code, options[i].value, &value);
        if (value != options[i].value)
            return FAIL(err, ERROR_FAILED, "use SQLite 3.31 or later, built with its usual options",
                        "the SQLite library does not let tailrace set %s", options[i].name);
    }
    if (!sqlite_add_functions(lite))
        return sqlite_fail(lite, err);
    return sqlite_run(lite, err, "SELECT 1 FROM sqlite_master LIMIT 1") &&
           sqlite_run(lite, err, "PRAGMA cache_size = -%d", SMALL_CACHE_KIB) &&
           sqlite_run(lite, err, "PRAGMA temp_store = FILE") &&
           sqlite_run(lite, err, "PRAGMA locking_mode = NORMAL") &&
           sqlite_run(lite, err, "PRAGMA secure_delete = FAST") &&
           sqlite_run(lite, err, "PRAGMA journal_size_limit = %d", KEPT_LOG_BYTES) &&
           sqlite_run(lite, err, "PRAGMA synchronous = FULL");
}

bool sqlite_open_db(Sqlite *lite, const char *name, int flags, Error *err)
{
    close_db(lite);
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(name, &lite->db, flags, sqlite_encrypting_vfs()) != SQLITE_OK)
        sqlite_fail(lite, err);
    else if (configure(lite, err))
        return true;
    close_db(lite);
    return false;
}

static bool open_file(Sqlite *lite, int flags, Error *err)
{
    /* SQLite would read a name that starts with "file:" as a URI. */
    char *name = mem_printf("%s%s", *lite->path == '/' ? "" : "./", lite->path);
    bool ok = sqlite_open_db(lite, name, flags, err);

    free(name);
    lite->file = SQLITE_FILE_OPENED;
    return ok;
}

static bool check_directory(const char *path, Error *err)
{
    char *copy = mem_strdup(path);
    const char *directory = dirname(copy);
    bool ok = access(directory, F_OK) == 0 ||
              FAIL(err, ERROR_USAGE, "create the directory, or correct the path",
                   "%s: there is no directory %s", path, directory);

    free(copy);
    return ok;
}

static bool open_current(Sqlite *lite, Error *err)
{
    struct stat status;

    if (stat(lite->path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return FAIL(err, ERROR_USAGE, "name a file, as in standby.db", "%s is not a file",
                        lite->path);
        return open_file(lite, 0, err);
    }
    if (errno != ENOENT)
        return FAIL(err, ERROR_USAGE, "check the path and its permissions", "%s: %s", lite->path,
                    strerror(errno));
    lite->file = SQLITE_FILE_ABSENT;
    return check_directory(lite->path, err) && sqlite_open_db(lite, ":memory:", 0, err);
}

bool sqlite_connect(Target *target, Error *err)
{
    Sqlite *lite = sqlite_of(target);

    return lite->db || open_current(lite, err);
}

bool sqlite_refresh(Sqlite *lite, Error *err)
{
    int moved = 0;

    if (!lite->db)
        return FAIL(err, ERROR_TRANSIENT, NULL, "%s is not open", lite->path);
    if (lite->transaction != OUTSIDE)
        return true;
    if (lite->file == SQLITE_FILE_ABSENT)
        return access(lite->path, F_OK) != 0 || open_current(lite, err);
    sqlite3_file_control(lite->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (!moved)
        return true;
    /* The log is found by name, so what is left in it would be taken for the new file's. */
    sqlite3_wal_checkpoint_v2(lite->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    return open_current(lite, err);
}

bool sqlite_sync_lazily(Sqlite *lite, bool lazily, Error *err)
{
    /* In WAL mode, NORMAL may lose the last commits in a power cut, but damages nothing. */
    enum { SYNC_NORMAL = 1 };
    Arena arena = {0};
    Names found;
    bool ok = true;

    if (lazily && !lite->usual_sync) {
        ok = sqlite_query(lite, &arena, &found, err, "PRAGMA synchronous");
        if (ok && found.items[0][0] - '0' > SYNC_NORMAL) {
            lite->usual_sync = found.items[0][0] - '0';
            ok = sqlite_run(lite, err, "PRAGMA synchronous = %d", SYNC_NORMAL);
        }
    } else if (!lazily && lite->usual_sync) {
        ok = sqlite_run(lite, err, "PRAGMA synchronous = %d", lite->usual_sync);
        lite->usual_sync = ok ? 0 : lite->usual_sync;
    }
    arena_free(&arena);
    return ok;
}

bool sqlite_use_large_cache(Sqlite *lite, bool large, Error *err)
{
    size_t size_kib = large ? lite->target.cache_bytes / 1024 : SMALL_CACHE_KIB;

    if (lite->has_large_cache == large || size_kib < SMALL_CACHE_KIB)
        return true;
    lite->has_large_cache = large;
    return sqlite_run(lite, err, "PRAGMA cache_size = -%lld", (long long)size_kib);
}

void sqlite_remove_if_unused(Sqlite *lite)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    Arena arena = {0};
    Names objects;
    Error ignored;

    if (lite->created &&
        sqlite_query(lite, &arena, &objects, &ignored,
                     "SELECT 1 FROM sqlite_master WHERE name <> 'sqlite_sequence' LIMIT 1") &&
        objects.count == 0) {
        const char *file = arena_strdup(&arena, sqlite3_db_filename(lite->db, "main"));

        close_db(lite);
        for (size_t i = 0; i < ARRAY_LEN(suffixes); i++) {
            char *name = mem_printf("%s%s", file, suffixes[i]);

            unlink(name);
            free(name);
        }
        open_current(lite, &ignored);
    }
    lite->created = false;
    arena_free(&arena);
}

void sqlite_disconnect(Target *target)
{
    Sqlite *lite = sqlite_of(target);

    sqlite_rollback(target);
    close_db(lite);
    sqlite_unlock(lite);
}

/* The encoding is fixed when a file is made. In UTF-16, SQLite turns U+FFFE and U+FFFF into U+FFFD.
 * A standby that is already kept in such a file goes on, with a warning. */
static bool check_encoding(Sqlite *lite, Arena *arena, Error *err)
{
    Names encoding;
    bool is_standby;

    if (!sqlite_query(lite, arena, &encoding, err, "PRAGMA encoding") ||
        !sqlite_has_table(lite, "tailrace_cursor", &is_standby, err))
        return false;
    if (names_contain(encoding, "UTF-8"))
        return true;
    error_set(err, ERROR_REFUSED, "use a new file, or one made with PRAGMA encoding = 'UTF-8'",
              "%s holds its text as UTF-16, in which SQLite changes some characters", lite->path);
    if (is_standby)
        log_warn("%s", err->message);
    return is_standby;
}

/* This is the one moment at which a writer stops the readers of a file that the operator made: it
 * must wait for those that are there, and keeps new ones out meanwhile. */
static bool enter_wal_mode(Sqlite *lite, Arena *arena, Error *err)
{
    LockWait wait = {0};
    Names mode;
    bool ok;

    lite->busy_limit_ms = LOCK_ATTEMPT_MS;
    while (!(ok = sqlite_query(lite, arena, &mode, err, "PRAGMA journal_mode = WAL")) &&
           (sqlite3_errcode(lite->db) & 0xff) == SQLITE_BUSY &&
           lock_wait_pause(&wait, "another program is using the file, which is not yet in WAL mode",
                           err))
        continue;
    lite->busy_limit_ms = BUSY_LIMIT_MS;
    if (ok)
        lock_wait_end(&wait);
    return ok && (names_contain(mode, "wal") ||
                  FAIL(err, ERROR_FAILED, "keep the file on a local file system",
                       "%s cannot be put in WAL mode", lite->path));
}

bool sqlite_prepare_file(Sqlite *lite, Error *err)
{
    Arena arena = {0};

    if (lite->file == SQLITE_FILE_ABSENT) {
        if (!open_file(lite, SQLITE_OPEN_CREATE, err))
            return false;
        lite->created = true;
    }
    if (lite->file == SQLITE_FILE_WRITABLE)
        return true;
    bool ok = check_encoding(lite, &arena, err) && enter_wal_mode(lite, &arena, err);
    if (ok)
        lite->file = SQLITE_FILE_WRITABLE;
    arena_free(&arena);
    return ok;
}
