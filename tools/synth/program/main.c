#include <signal.h>

#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "tools/synth/program/commands.h"

static const struct {
    const char *name;
    const char *arguments;
    size_t argument_count;
    bool (*run)(const Settings *settings, Error *err);
} commands[] = {
    {"write", "DIR", 1, command_write},
    {"check", "DIR and TARGET", 2, command_check},
    {"watch", "TARGET", 1, command_watch},
};

static void on_signal(int number)
{
    (void)number;
    stop_request();
}

static bool run(int argc, char **argv, Error *err)
{
    Settings settings;

    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        if (!text_equal(argv[1], commands[i].name))
            continue;
        if (!settings_parse(argc - 2, argv + 2, &settings, err))
            return false;
        if (settings.argument_count != commands[i].argument_count)
            return FAIL(err, ERROR_USAGE, SEE_HELP, "%s takes %s", argv[1], commands[i].arguments);
        return commands[i].run(&settings, err);
    }
    return FAIL(err, ERROR_USAGE, SEE_HELP, "unknown command \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
    Error err = {0};

    if (argc < 2) {
        settings_help(stderr);
        return error_exit_code(ERROR_USAGE);
    }
    if (text_equal(argv[argc - 1], "--help")) {
        settings_help(stdout);
        return 0;
    }
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    if (run(argc, argv, &err))
        return 0;
    fprintf(stderr, "tailrace-synth: %s\n", err.message);
    if (*err.hint)
        fprintf(stderr, "  try: %s\n", err.hint);
    return error_exit_code(err.kind);
}
