/* Keys from a profile's credential_process. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stop.h"
#include "store/aws/sources.h"

enum { TIMEOUT_MS = 60 * 1000, POLL_MS = 10, LONGEST_OUTPUT_BYTES = 64 << 10 };

static const char hint[] = "run the profile's credential_process by hand to see why";

/* Its own process group lets us end all that it starts. Its stderr may hold secrets. */
static int spawn(const char *command, int output_fd, pid_t *pid)
{
    char *const arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    int code = posix_spawn(pid, "/bin/sh", &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* False once the pipe has ended. */
static bool read_ready(int fd, Buffer *output)
{
    ssize_t size = 1;

    while (output->size <= LONGEST_OUTPUT_BYTES &&
           (size = read(fd, buffer_reserve(output, 4096), 4096)) > 0)
        buffer_advance(output, (size_t)size);
    return size != 0;
}

/* Waits for the exit rather than for the pipe, which an agent that it leaves behind may hold. */
static bool collect(pid_t pid, int fd, Buffer *output, int *status, Error *err)
{
    Clock *clock = clock_system();
    int64_t end_ms = clock->monotonic_ms(clock) + TIMEOUT_MS;
    struct pollfd pipe = {.fd = fd, .events = POLLIN};

    while (waitpid(pid, status, WNOHANG) == 0) {
        if (!stop_check(err))
            return false;
        if (clock->monotonic_ms(clock) > end_ms)
            return FAIL(err, ERROR_TRANSIENT, hint, "it did not end within a minute");
        if (output->size > LONGEST_OUTPUT_BYTES)
            return FAIL(err, ERROR_TRANSIENT, hint, "it printed more than 64 KiB");
        if (poll(&pipe, 1, POLL_MS) > 0 && !read_ready(fd, output))
            pipe.fd = -1;
    }
    read_ready(fd, output);
    return true;
}

static bool run(const char *command, Buffer *output, Error *err)
{
    int fds[2];
    int status = 0;
    pid_t pid;

    if (pipe2(fds, O_CLOEXEC) != 0)
        return FAIL(err, ERROR_TRANSIENT, NULL, "cannot start it: %s", strerror(errno));
    fcntl(fds[0], F_SETFL, O_NONBLOCK);
    int code = spawn(command, fds[1], &pid);
    close(fds[1]);
    bool ok = code == 0 ? collect(pid, fds[0], output, &status, err)
                        : FAIL(err, ERROR_TRANSIENT, NULL, "cannot start it: %s", strerror(code));
    close(fds[0]);
    if (code == 0 && !ok) {
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    return ok &&
           (status == 0 || FAIL(err, ERROR_TRANSIENT, hint, "it ended with status %d",
                                WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)));
}

bool keys_from_process(const char *command, AwsKeys *out, Error *err)
{
    Buffer output = {0};
    bool ok = run(command, &output, err) && keys_from_json(buffer_slice(&output), out, err);

    if (output.data)
        explicit_bzero(output.data, output.size);
    buffer_free(&output);
    return ok || WRAP(err, "credential_process");
}
