#include "store/watch.h"

#include <dirent.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "store/store.h"

static void watch_segment(int fd, const char *root, const char *segment)
{
    static const char *const folders[] = {"", "/manifests"};

    for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
        char *path = mem_printf("%s/%s%s", root, segment, folders[i]);
        inotify_add_watch(fd, path,
                          IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_MOVE_SELF | IN_ONLYDIR);
        free(path);
    }
}

/* Adding a watch twice changes nothing, so this needs no memory of what is watched. */
static void watch_folders(int fd, const char *root)
{
    watch_segment(fd, root, ".");
    DIR *entries = opendir(root);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (text_starts_with(entry->d_name, "seg-"))
            watch_segment(fd, root, entry->d_name);
    closedir(entries);
}

int watch_open(const char *root)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    if (fd >= 0)
        watch_folders(fd, root);
    return fd;
}

/* The writer's heartbeat and its temporary files share these folders, and are no news. */
static bool is_chain_file(const char *name)
{
    bool known = text_starts_with(name, "lineage.") || text_starts_with(name, "manifest.") ||
                 text_starts_with(name, "incr-");

    return known && (text_ends_with(name, ".json") || text_ends_with(name, ".json.sig"));
}

static bool changes_folders(const struct inotify_event *event)
{
    if (event->mask & (IN_Q_OVERFLOW | IN_MOVE_SELF))
        return true;
    return event->len && (event->mask & IN_ISDIR) &&
           (text_starts_with(event->name, "seg-") || text_equal(event->name, "manifests"));
}

bool store_drain_watch(Store *store)
{
    alignas(struct inotify_event) char events[4096];
    bool news = false;
    bool rearm = false;
    ssize_t size;

    while (store->watch_fd >= 0 && (size = read(store->watch_fd, events, sizeof events)) > 0) {
        for (size_t at = 0; at < (size_t)size;) {
            const struct inotify_event *event = (const void *)(events + at);
            rearm |= changes_folders(event);
            news |= event->len && !(event->mask & IN_CREATE) && is_chain_file(event->name);
            at += sizeof *event + event->len;
        }
    }
    if (rearm && store->watch_root)
        watch_folders(store->watch_fd, store->watch_root);
    /* A file may have landed in a new folder before it was watched. */
    return news || rearm;
}
