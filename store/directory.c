#include "store/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/timefmt.h"
#include "store/driver.h"
#include "store/location.h"
#include "store/url.h"
#include "store/watch.h"

enum { READ_STEP_BYTES = 4 << 20 };
/* Without O_NONBLOCK, opening a named pipe would wait for ever. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

typedef struct {
    Store store;
    char *root;
} Directory;

static bool fail_with_errno(Error *err)
{
    const char *hint = errno == EACCES ? "let this user read the directory and all that is in it"
                                       : "check the disk or the mount";
    bool momentary = errno == EIO || errno == ESTALE || errno == ETIMEDOUT; /* a network mount's */

    error_set(err, ERROR_TRANSIENT, hint, "%s", strerror(errno));
    err->momentary = momentary;
    return false;
}

static bool means_absent(int code)
{
    return code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG;
}

/* Resolved for each request, so that a root that is remounted or swapped is followed. */
static bool resolve_root(const Directory *directory, char root[PATH_MAX], Error *err)
{
    if (realpath(directory->root, root))
        return true;
    if (means_absent(errno))
        return FAIL(err, ERROR_TRANSIENT, "check that it is mounted", "the directory is gone");
    return fail_with_errno(err);
}

static bool lies_within(const char *root, const char *path)
{
    size_t size = strlen(root);

    return text_equal(root, "/") ||
           (text_starts_with(path, root) && (path[size] == '/' || !path[size]));
}

/* A path with no symbolic link in it cannot leave the root, and the kernel can check that while it
 * opens the file. realpath takes a system call for each part of the path instead. */
static int open_if_plain(const Directory *directory, const char *key)
{
    struct open_how how = {.flags = READ_FLAGS, .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
    int root = open(directory->root, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (root < 0)
        return -1;

    int fd = (int)syscall(SYS_openat2, root, key, &how, sizeof how);
    close(root);
    return fd;
}

/* Leaves fd at -1 if there is no such file. */
static bool open_within(const Directory *directory, const char *key, int *fd, Error *err)
{
    static const char hint[] = "put the file itself in the store";
    char root[PATH_MAX];
    char resolved[PATH_MAX];

    *fd = open_if_plain(directory, key);
    if (*fd >= 0)
        return true;
    if (!resolve_root(directory, root, err))
        return false;
    char *path = mem_printf("%s/%s", root, key);
    int code = realpath(path, resolved) ? 0 : errno;
    free(path);
    if (code == ELOOP)
        return FAIL(err, ERROR_DAMAGED, hint, "its symbolic links form a loop");
    errno = code;
    if (code)
        return means_absent(code) || fail_with_errno(err);
    if (!lies_within(root, resolved))
        return FAIL(err, ERROR_DAMAGED, hint, "a symbolic link leaves the store's root");
    *fd = open(resolved, READ_FLAGS);
    return *fd >= 0 || means_absent(errno) || fail_with_errno(err);
}

/* Reads to the end of the file, which may have grown since it was measured. */
static bool read_body(int fd, const Request *request, size_t expected, Buffer *body, Error *err)
{
    for (;;) {
        size_t step = body->size <= expected ? expected - body->size + 1 : READ_STEP_BYTES;
        char *end = buffer_reserve(body, step);
        ssize_t size = read(fd, end, MIN(step, READ_STEP_BYTES));
        if (size == 0)
            return true;
        if (size < 0 && errno != EINTR)
            return fail_with_errno(err);
        buffer_advance(body, size < 0 ? 0 : (size_t)size);
        /* It was asked for a byte more, and has none. */
        if (body->size == expected && size > 0 && step <= READ_STEP_BYTES)
            return true;
        if (!stop_check(err))
            return false;
        if (body->size > expected && !request_admit(request, body->size, err))
            return false;
    }
}

static bool read_file(int fd, const Request *request, Object *out, Error *err)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return fail_with_errno(err);
    if (S_ISDIR(status.st_mode))
        return true;
    if (!S_ISREG(status.st_mode))
        return FAIL(err, ERROR_DAMAGED, "restore it from another copy", "not a regular file");
    out->status = OBJECT_FOUND;
    out->size_bytes = (uint64_t)status.st_size;
    out->stored_ms = status.st_mtim.tv_sec * INT64_C(1000) +
                     (status.st_mtim.tv_nsec + NS_PER_MS - 1) / NS_PER_MS;
    if (request->size_only)
        return true;
    if (!request_admit(request, out->size_bytes, err) ||
        !read_body(fd, request, (size_t)out->size_bytes, &out->body, err))
        return false;
    out->size_bytes = out->body.size;
    return true;
}

static bool directory_get(Store *store, const Request *request, Object *out, Error *err)
{
    int fd = -1;

    out->status = OBJECT_MISSING;
    bool ok = open_within((Directory *)store, request->key, &fd, err) &&
              (fd < 0 || read_file(fd, request, out, err));
    if (fd >= 0)
        close(fd);
    long status = out->status == OBJECT_FOUND ? 200 : 404;
    store_count(store, ok ? status : 0, out->body.size);
    return ok;
}

/* Adds the files of one folder ("" or ending in a slash) to page, and its folders to pending. A
 * link to a folder is not entered, so the walk ends. */
static bool list_folder(const char *root, const char *folder, KeyList *pending, Page *page,
                        Error *err)
{
    const char *prefix = page->prefix;
    char *path = mem_printf("%s/%s", root, folder);
    DIR *entries = opendir(path);
    bool ok = entries || means_absent(errno) || fail_with_errno(err);

    free(path);
    while (entries) {
        struct stat status;
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            ok = errno == 0 || fail_with_errno(err);
            closedir(entries);
            break;
        }
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
            fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        bool is_folder = S_ISDIR(status.st_mode);
        char *key = mem_printf("%s%s%s", folder, entry->d_name, is_folder ? "/" : "");
        if (is_folder &&
            (text_starts_with(prefix, key) || (text_starts_with(key, prefix) && !page->one_level)))
            key_list_add(pending, key);
        else if (text_starts_with(key, prefix))
            key_list_add_sized(&page->keys, key,
                               S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0);
        else
            free(key);
    }
    return ok;
}

static bool directory_list(Store *store, Page *page, Error *err)
{
    char root[PATH_MAX];
    KeyList folders = {0};
    bool ok = resolve_root((Directory *)store, root, err);

    key_list_add(&folders, mem_strdup(""));
    for (size_t i = 0; ok && i < folders.count; i++)
        ok = stop_check(err) && list_folder(root, folders.keys[i], &folders, page, err);
    key_list_free(&folders);
    store_count(store, ok ? 200 : 0, 0);
    return ok;
}

static void directory_close(Store *store)
{
    Directory *directory = (Directory *)store;

    if (store->watch_fd >= 0)
        close(store->watch_fd);
    free(directory->root);
    free(directory);
}

static bool check_root(const char *path, Error *err)
{
    static const char hint[] =
        "give the directory that holds lineage.json, or a URL such as s3://bucket/prefix";
    struct stat status;

    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return true;
        char *chain = location_enclosing_chain(path);
        error_set(err, ERROR_USAGE, hint, "the store %s is not a directory", path);
        if (chain)
            error_hint(err, "give the folder that holds lineage.json: %s", chain);
        free(chain);
        return false;
    }
    if (!means_absent(errno))
        return fail_with_errno(err) || WRAP(err, "cannot open the store %s", path);
    /* This may be a mistyped URL, or a target's connection string in the wrong place. */
    char *shown = url_without_secrets(strstr(path, "password=") ? "that was given" : path);
    error_set(err, ERROR_USAGE, hint, "the store %s does not exist: no such directory", shown);
    if (text_starts_with(path, "~/"))
        error_hint(err, "write the home directory out: only a shell expands ~, and not in quotes");
    free(shown);
    return false;
}

Store *directory_open(const char *path, const StoreOptions *options, Error *err)
{
    static const StoreOps ops = {
        .get = directory_get, .list = directory_list, .close = directory_close};
    size_t size = strlen(path);

    if (!check_root(path, err))
        return NULL;
    while (size > 1 && path[size - 1] == '/')
        size--;
    Directory *directory = mem_alloc(1, sizeof *directory);
    directory->root = mem_strndup(path, size);
    store_init(&directory->store, &ops, directory->root, options->clock);
    directory->store.parallel = 1;
    directory->store.watch_root = directory->root;
    if (options->watch)
        directory->store.watch_fd = watch_open(directory->root);
    return &directory->store;
}
