#include <malloc.h>

#include "base/log.h"
#include "base/text.h"
#include "tools/cli/options/variables.h"
#include "tools/cli/output/output.h"
#include "tools/cli/run.h"
#include "tools/cli/signals.h"

/* Each fetching thread would otherwise keep a heap of its own, long after its work. */
static void keep_heap_small(void)
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 2);
    /* Left to itself this limit grows to 32 MiB, and a large row's memory then stays in the heap.
     * Setting it also pins the second, which is raised so that each batch can reuse the last one's.
     */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

static void configure_log(const Options *options)
{
    LogLevel level = options->quiet ? LOG_WARN : LOG_INFO;

    log_configure(options->verbose ? LOG_DEBUG : level,
                  options->log_format && text_equal(options->log_format, "json"));
}

/* Being stopped is how a follower ends. Any other command has left its job undone. */
static int exit_code_of(ErrorKind kind, const Command *command)
{
    if (kind == ERROR_STOPPED && !(command && command->bit == CMD_FOLLOW))
        return error_exit_code(ERROR_FAILED);
    return error_exit_code(kind);
}

/* Only a command knows how much of the chain it needs, so its filter is held against that
 * afterwards. Replay does so itself, before it seeds. */
static bool run_command(Run *run, Error *err)
{
    const Command *command = run->options.command;

    if (!command->run(run, err))
        return false;
    if (run->parts.cache && !(command->bit & (CMD_FOLLOW | CMD_RESTORE)))
        filter_warn_of_unmatched(&run->options.filter, chain_cache_loaded(run->parts.cache));
    return true;
}

static bool dispatch(Run *run, Error *err)
{
    const Options *options = &run->options;
    const Command *command = options->command;

    if (options->version) {
        output_line("tailrace %s", TAILRACE_VERSION);
        return true;
    }
    if (options->help)
        return help_run(run, err);
    if (!command)
        return FAIL(err, ERROR_USAGE, "tailrace --help", "no command was given");
    signals_install(exit_code_of(ERROR_STOPPED, command));
    variables_warn_of_unknown(options);
    /* check opens them one by one, to report on each. */
    if (command->bit == CMD_CHECK)
        return run_command(run, err);
    if (options->target && !run_open_target(run, err))
        return false;
    if (options->target)
        buffer_puts(&run->target_state, "the target is unchanged");
    if (options->store && !(run_open_keys(run, err) && run_open_store(run, err)))
        return false;
    return run_command(run, err);
}

static int report_failure(const Run *run, const Error *err)
{
    int exit_code = exit_code_of(err->kind, run->options.command);
    Error unwritten;

    if (run->options.json)
        output_json_line(
            json_pack("{s:{s:s,s:o,s:o,s:o,s:i}}", "error", "code", error_kind_name(err->kind),
                      "message", jsonout_text(err->message), "hint", jsonout_text(err->hint),
                      "target", jsonout_text(run->target_state.data), "exit_code", exit_code));
    output_finish(&unwritten);
    log_failure(LOG_ERROR, err, run->target_state.data);
    return exit_code;
}

int main(int argc, char **argv)
{
    Run run = {.parts.clock = clock_system()};
    Error err;

    keep_heap_small();
    bool ok = options_parse(argc, argv, &run.options, &err);
    configure_log(&run.options);
    ok = ok && dispatch(&run, &err) && output_finish(&err);
    log_progress_end();

    int exit_code = ok ? run.exit_code : report_failure(&run, &err);
    run_close(&run);
    return exit_code;
}
