#include "tests/support/env.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/text.h"
#include "store/store.h"
#include "tests/support/unit.h"

static Arena lasting;
static char temp_root[256];
static pid_t temp_owner;

/* No test, and no program that one starts, may ask a cloud's metadata service for credentials, or
 * find the developer's own. */
__attribute__((constructor)) static void keep_off_metadata_services(void)
{
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("NO_GCE_CHECK", "true", 1);
    setenv("CLOUDSDK_CONFIG", "/dev/null", 1);
    unsetenv("GOOGLE_APPLICATION_CREDENTIALS");
    setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential", 1);
}

_Noreturn void env_skip(const char *missing)
{
    const char *ci = getenv("CI");

    if (ci && text_equal(ci, "true"))
        stop_test("%s is missing, and CI may skip nothing", missing);
    print_message("skipped: needs %s\n", missing);
    skip();
    abort();
}

const char *env_need(const char *name)
{
    const char *value = getenv(name);

    if (!value || !*value)
        env_skip(name);
    return value;
}

const char *env_vtext(const char *fmt, va_list args)
{
    return arena_vprintf(&lasting, fmt, args);
}

const char *env_text(const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    const char *text = env_vtext(fmt, args);
    va_end(args);
    return text;
}

/* NULL if there is no such directory. */
static const char *path_under(const char *directory, const char *relative)
{
    char *whole = realpath(directory, NULL);
    const char *path = whole ? env_text("%s/%s", whole, relative) : NULL;

    free(whole);
    return path;
}

const char *env_chain(const char *relative)
{
    const char *shared = getenv("TEST_SHARED_DIR");
    const char *path = path_under("tests/chains", relative);

    /* The checkout has only some of the chains in lives/ and cases/, so a folder of chains is
     * always the one in ../shared. */
    if (path && (access(path, F_OK) == 0 || access(env_text("%s.tar.zst", path), F_OK) == 0) &&
        *relative && !text_equal(relative, "lives") && !text_equal(relative, "cases"))
        return path;
    path = path_under(env_text("%s/chains", shared ? shared : "../shared"), relative);
    if (!path)
        env_skip("../shared");
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void remove_temp_root(void)
{
    if (getpid() == temp_owner)
        nftw(temp_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *env_temp_dir(void)
{
    static unsigned count;

    if (!temp_owner) {
        const char *parent = getenv("TMPDIR");
        snprintf(temp_root, sizeof temp_root, "%s/tailrace-test-XXXXXX", parent ? parent : "/tmp");
        require(mkdtemp(temp_root));
        temp_owner = getpid();
        atexit(remove_temp_root);
    }
    const char *path = env_text("%s/%u", temp_root, count++);
    require(mkdir(path, 0700) == 0);
    return path;
}

uint64_t env_number(const char *name, uint64_t fallback)
{
    const char *value = getenv(name);

    return value && *value ? strtoull(value, NULL, 10) : fallback;
}

static void read_all(FILE *file, Buffer *out)
{
    size_t size;

    while ((size = fread(buffer_reserve(out, BUFSIZ), 1, BUFSIZ, file)) > 0)
        buffer_advance(out, size);
}

void env_read_file(const char *path, Buffer *out)
{
    FILE *file = fopen(path, "rb");

    if (!file)
        stop_test("cannot read %s", path);
    read_all(file, out);
    fclose(file);
}

void env_each_file(const char *directory, FileVisitor *visit, void *context)
{
    Error err = {0};
    KeyList keys;
    Store *files = store_open(directory, NULL, &err);

    require_ok(files, err);
    require_ok(store_list(files, "", &keys, &err), err);
    for (size_t i = 0; i < keys.count; i++) {
        Buffer content = {0};
        env_read_file(env_text("%s/%s", directory, keys.keys[i]), &content);
        visit(context, keys.keys[i], buffer_slice(&content));
        buffer_free(&content);
    }
    key_list_free(&keys);
    store_close(files);
}

void env_write_file(const char *path, Slice content)
{
    char *parent = mem_strdup(path);

    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(parent, 0700);
        *slash = '/';
    }
    free(parent);
    FILE *file = fopen(path, "wb");
    if (!file)
        stop_test("cannot write %s", path);
    bool written = content.size == 0 || fwrite(content.data, content.size, 1, file) == 1;
    require(fclose(file) == 0 && written);
}

int env_shell(Buffer *output, const char *fmt, ...)
{
    Buffer ignored = {0}, line = {0};
    va_list args;

    buffer_puts(&line, "exec 2>&1; ");
    va_start(args, fmt);
    buffer_vprintf(&line, fmt, args);
    va_end(args);
    FILE *pipe = popen(line.data, "r");
    buffer_free(&line);
    require(pipe);
    read_all(pipe, output ? output : &ignored);
    buffer_free(&ignored);
    int status = pclose(pipe);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
