#include "tests/e2e/program.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/env.h"
#include "tests/support/unit.h"

/* Only a hung program waits this long. */
enum { PATIENCE_MS = 300000, POLL_MS = 10 };

#define FORMATTED(name, fmt)                   \
    va_list args;                              \
    va_start(args, fmt);                       \
    const char *(name) = env_vtext(fmt, args); \
    va_end(args)

static const char *keep(Buffer *text)
{
    if (text->size && text->data[text->size - 1] == '\n')
        buffer_truncate(text, text->size - 1);
    const char *kept = env_text("%s", buffer_text(text));
    buffer_free(text);
    return kept;
}

static const char *run(int wanted, const char *command)
{
    Buffer output = {0};
    int status = env_shell(&output, "%s", command);
    const char *text = keep(&output);

    if (status != wanted)
        stop_test("exit %d instead of %d from: %.300s\n%s", status, wanted, command, text);
    return text;
}

static const char *invocation(const char *arguments)
{
    return env_text("'%s/tailrace' %s", env_need("TEST_BUILD_DIR"), arguments);
}

const char *shell(const char *fmt, ...)
{
    FORMATTED(command, fmt);
    return run(0, command);
}

const char *tailrace(int status, const char *fmt, ...)
{
    FORMATTED(arguments, fmt);
    return run(status, invocation(arguments));
}

const char *tailrace_json(int status, const char *filter, const char *fmt, ...)
{
    FORMATTED(arguments, fmt);
    const char *report = env_text("%s/report.json", env_temp_dir());

    tailrace(status, "%s --json >%s", arguments, report);
    return shell("jq --raw-output --compact-output '%s' %s", filter, report);
}

/* Its stdout goes to out_path, or if that is NULL to the log. */
static Following launch(const char *arguments, const char *out_path)
{
    const char *log_path = env_text("%s/log", env_temp_dir());
    const char *command = env_text("exec %s --verbose --interval 1h %s >>%s 2>>%s", invocation(""),
                                   arguments, out_path ? out_path : log_path, log_path);

    env_write_file(log_path, slice_of(""));
    Following following = {.pid = fork(), .log_path = log_path};
    require(following.pid >= 0);
    if (following.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    return following;
}

Following following_launch(const char *fmt, ...)
{
    FORMATTED(arguments, fmt);
    return launch(env_text("follow %s", arguments), NULL);
}

Following following_start_feed(const char *out_path, const char *fmt, ...)
{
    FORMATTED(arguments, fmt);
    Following following = launch(env_text("changes --follow %s", arguments), out_path);

    following_await_tick(&following);
    return following;
}

Following following_start(const char *fmt, ...)
{
    FORMATTED(arguments, fmt);
    Following following = following_launch("%s", arguments);

    following_await_tick(&following);
    return following;
}

const char *following_log(const Following *following)
{
    Buffer log = {0};

    env_read_file(following->log_path, &log);
    return keep(&log);
}

static size_t count_ticks(const Following *following)
{
    Buffer log = {0};
    size_t count = 0;

    env_read_file(following->log_path, &log);
    for (const char *at = buffer_text(&log); (at = strstr(at, "tick: ")); at++)
        count++;
    buffer_free(&log);
    return count;
}

void following_await_tick(Following *following)
{
    following->ticks++;
    for (int waited_ms = 0; count_ticks(following) < following->ticks; waited_ms += POLL_MS) {
        if (waited_ms > PATIENCE_MS || waitpid(following->pid, NULL, WNOHANG) != 0)
            stop_test("tick %zu never ended:\n%s", following->ticks, following_log(following));
        usleep(POLL_MS * 1000);
    }
}

void following_tick(Following *following)
{
    require(kill(following->pid, SIGUSR1) == 0);
    following_await_tick(following);
}

void following_await_exit(Following *following, int status)
{
    int found = 0;

    for (int waited_ms = 0; waitpid(following->pid, &found, WNOHANG) == 0; waited_ms += POLL_MS) {
        if (waited_ms > PATIENCE_MS)
            stop_test("the follower goes on:\n%s", following_log(following));
        usleep(POLL_MS * 1000);
    }
    if (!WIFEXITED(found) || WEXITSTATUS(found) != status)
        stop_test("the follower did not exit %d:\n%s", status, following_log(following));
}

void following_stop(Following *following)
{
    require(kill(following->pid, SIGTERM) == 0);
    following_await_exit(following, 0);
}
