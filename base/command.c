#include "base/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/stop.h"

enum { TIMEOUT_MS = 60 * 1000, POLL_MS = 10, LONGEST_OUTPUT_BYTES = 64 << 10 };

static bool is_replaced(const char *entry, const char *const *variables)
{
    for (; variables && *variables; variables++)
        if (strncmp(entry, *variables, strcspn(*variables, "=") + 1) == 0)
            return true;
    return false;
}

static char **environment_with(const char *const *variables)
{
    char **entries = NULL;
    size_t count = 0;

    for (char **entry = environ; entry && *entry; entry++)
        if (!is_replaced(*entry, variables))
            ARRAY_PUSH(entries, count, *entry);
    for (; variables && *variables; variables++)
        ARRAY_PUSH(entries, count, (char *)*variables);
    ARRAY_PUSH(entries, count, NULL);
    return entries;
}

/* Its own process group lets us end all that it starts. */
static int spawn(const ShellCommand *command, int input_fd, int output_fd, pid_t *pid)
{
    char *const arguments[] = {"sh", "-c", (char *)command->line, NULL};
    char **environment = environment_with(command->variables);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    if (command->quiet)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int code = posix_spawn(pid, "/bin/sh", &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    return code;
}

/* Returns 0 or an errno. The input is a file in memory, as a pipe could fill or break. */
static int start(const ShellCommand *command, int *output_fd, pid_t *pid)
{
    Slice input = command->input;
    int input_fd = memfd_create("input", MFD_CLOEXEC);
    int fds[2], code;

    if (input_fd < 0 || (input.size && pwrite(input_fd, input.data, input.size, 0) < 0) ||
        pipe2(fds, O_CLOEXEC) != 0) {
        code = errno;
    } else {
        *output_fd = fds[0];
        fcntl(fds[0], F_SETFL, O_NONBLOCK);
        code = spawn(command, input_fd, fds[1], pid);
        close(fds[1]);
    }
    if (input_fd >= 0)
        close(input_fd);
    return code;
}

/* False once the pipe has ended. */
static bool read_ready(int fd, Buffer *output, size_t most)
{
    ssize_t size = 1;

    while (output->size < most &&
           (size = read(fd, output->data + output->size, most - output->size)) > 0)
        buffer_advance(output, (size_t)size);
    return size != 0;
}

/* Waits for the exit rather than for the pipe, which an agent that it leaves behind may hold. */
static bool collect(pid_t pid, int fd, Buffer *output, int *status, Error *err)
{
    int64_t end_ms = clock_real_ms() + TIMEOUT_MS;
    struct pollfd pipe = {.fd = fd, .events = POLLIN};
    size_t most = output->size + LONGEST_OUTPUT_BYTES;

    buffer_reserve(output, LONGEST_OUTPUT_BYTES);
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (!stop_check(err))
            return false;
        if (clock_real_ms() > end_ms)
            return FAIL(err, ERROR_TRANSIENT, NULL, "it did not end within a minute");
        if (output->size == most)
            return FAIL(err, ERROR_TRANSIENT, NULL, "it printed more than 64 KiB");
        if (poll(&pipe, 1, POLL_MS) > 0 && !read_ready(fd, output, most))
            pipe.fd = -1;
    }
    read_ready(fd, output, most);
    return true;
}

bool command_run(const ShellCommand *command, Buffer *output, Error *err)
{
    int fd = -1, status = 0;
    pid_t pid = 0;
    int code = start(command, &fd, &pid);
    bool ok = pid > 0 ? collect(pid, fd, output, &status, err)
                      : FAIL(err, ERROR_TRANSIENT, NULL, "cannot start it: %s", strerror(code));

    if (fd >= 0)
        close(fd);
    if (pid > 0 && !ok) {
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    if (ok && status != 0)
        ok = FAIL(err, ERROR_TRANSIENT, NULL, "it ended with status %d",
                  WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    if (!ok && err->kind == ERROR_TRANSIENT && command->hint)
        error_hint(err, "%s", command->hint);
    return ok;
}
