/* The follower's lock: one byte of the file's directory, chosen by the file's name.
 *
 * The file itself will not do. It may not exist yet, and closing any descriptor of it would drop
 * the POSIX locks that SQLite holds on it anywhere in this process. A directory takes only shared
 * locks, so a follower takes one and then looks for another's. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/mem.h"
#include "base/random.h"
#include "replay/target/sqlite/driver.h"

enum { TRIES = 8, LONGEST_PAUSE_MS = 10, LINK_LIMIT = 40 };

static bool lock_failed(const Sqlite *lite, Error *err)
{
    return FAIL(err, ERROR_FAILED, "keep the file in a local directory that you may read",
                "%s: cannot lock: %s", lite->path, strerror(errno));
}

/* Follows symbolic links, also to a file that is not there yet. */
static char *resolve(const char *start)
{
    char *path = mem_strdup(start);
    char link[PATH_MAX];

    for (int i = 0; i < LINK_LIMIT; i++) {
        ssize_t size = readlink(path, link, sizeof link - 1);

        if (size <= 0)
            break;
        link[size] = '\0';
        char *next = *link == '/' ? mem_strdup(link) : mem_printf("%s/%s", dirname(path), link);
        free(path);
        path = next;
    }
    return path;
}

/* Returns a descriptor of the directory, or -1. */
static int open_directory(const Sqlite *lite, off_t *byte)
{
    char *path = resolve(lite->path);
    const char *slash = strrchr(path, '/');
    Digest digest = digest_of(slice_of(slash ? slash + 1 : path));

    *byte = 0;
    for (size_t i = 0; i < sizeof *byte - 1; i++)
        *byte = *byte * 256 + digest.bytes[i];
    int fd = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    return fd;
}

static bool set_lock(int fd, off_t byte, short type)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};

    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

static bool find_other(int fd, off_t byte, bool *found)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    bool ok = fcntl(fd, F_OFD_GETLK, &range) == 0;

    *found = range.l_type != F_UNLCK;
    return ok;
}

/* Two that arrive together see each other, and both step back for a random while. */
static bool contend(int fd, off_t byte, bool *taken)
{
    Random random = random_from_system();

    for (int i = 0; i < TRIES; i++) {
        if (!find_other(fd, byte, taken))
            return false;
        if (*taken)
            return true;
        if (!set_lock(fd, byte, F_RDLCK) || !find_other(fd, byte, taken))
            return false;
        if (!*taken)
            return true;
        set_lock(fd, byte, F_UNLCK);
        poll(NULL, 0, 1 + (int)random_below(&random, LONGEST_PAUSE_MS));
    }
    return true;
}

bool sqlite_lock(Target *target, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    off_t byte;
    bool taken;

    if (lite->lock_fd >= 0)
        return true;
    lite->lock_fd = open_directory(lite, &byte);
    if (lite->lock_fd < 0 || !contend(lite->lock_fd, byte, &taken))
        lock_failed(lite, err);
    else if (taken)
        error_set(err, ERROR_BUSY, "stop that follower, or use another file",
                  "another follower holds %s", lite->path);
    else
        return true;
    sqlite_unlock(lite);
    return false;
}

bool sqlite_is_locked(Target *target, bool *out, Error *err)
{
    Sqlite *lite = sqlite_of(target);
    off_t byte;

    *out = false;
    if (lite->lock_fd >= 0)
        return true;
    int fd = open_directory(lite, &byte);
    bool ok = (fd >= 0 && find_other(fd, byte, out)) || lock_failed(lite, err);
    if (fd >= 0)
        close(fd);
    return ok;
}

void sqlite_unlock(Sqlite *lite)
{
    if (lite->lock_fd >= 0)
        close(lite->lock_fd);
    lite->lock_fd = -1;
}
