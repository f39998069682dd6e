/* A sink that is a directory. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/mem.h"
#include "tools/synth/synth.h"

/* A directory that cannot be made shows when the file is opened. */
static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool write_file(char *path, Slice content)
{
    FILE *file = fopen(path, "wbe");

    if (!file) {
        make_parents(path);
        file = fopen(path, "wbe");
    }
    if (!file)
        return false;
    bool written = fwrite(content.data, 1, content.size, file) == content.size;
    return fclose(file) == 0 && written;
}

static bool directory_put(void *root, const char *key, Slice content, Error *err)
{
    char *path = mem_printf("%s/%s", (const char *)root, key);
    char *draft = mem_printf("%s.tmp", path);
    bool ok = (write_file(draft, content) && rename(draft, path) == 0) ||
              FAIL(err, ERROR_FAILED, "check the directory's permissions and free space",
                   "cannot write %s: %s", path, strerror(errno));

    free(draft);
    free(path);
    return ok;
}

static bool directory_remove(void *root, const char *key, Error *err)
{
    char *path = mem_printf("%s/%s", (const char *)root, key);
    bool ok = unlink(path) == 0 || errno == ENOENT ||
              FAIL(err, ERROR_FAILED, "check the directory's permissions", "cannot remove %s: %s",
                   path, strerror(errno));

    /* Also removes the directories that this leaves empty. */
    for (char *slash; (slash = strrchr(path + strlen(root) + 1, '/'));) {
        *slash = '\0';
        if (rmdir(path) != 0)
            break;
    }
    free(path);
    return ok;
}

SynthSink synth_directory(const char *path)
{
    return (SynthSink){.context = (void *)path, .put = directory_put, .remove = directory_remove};
}
