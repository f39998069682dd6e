#include "tools/cli/options/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/cli/options/suggest.h"
#include "tools/cli/options/values.h"
#include "tools/cli/options/variables.h"

/* A flag as it was typed. */
typedef struct {
    const Flag *flag; /* NULL if there is no such flag */
    Slice name;       /* with its dashes */
    const char *value;
} Given;

/* The command line, cut into flags and operands. */
typedef struct {
    Given *given;
    size_t given_count;
    const char **operands;
    size_t operand_count;
} Words;

/* A word processor or a chat turns two hyphens into an en dash or an em dash. */
static size_t long_dash_size(const char *word)
{
    return text_starts_with(word, "\u2013") || text_starts_with(word, "\u2014") ? strlen("\u2013")
                                                                                : 0;
}

/* following is the next argument, or NULL. Returns whether it was taken as the value. */
static bool read_flag(const char *word, const char *following, Words *words)
{
    size_t size = strcspn(word, "=");
    Given given = {.name = {word, size}, .value = word[size] ? word + size + 1 : NULL};

    if (word[1] == '-')
        given.flag = flag_find((Slice){word + 2, size - 2});
    else if (size == 2)
        given.flag = flag_find_letter(word[1]);
    else if (isdigit((unsigned char)word[2]) && flag_find_letter(word[1]) &&
             flag_find_letter(word[1])->value)
        given = (Given){.flag = flag_find_letter(word[1]), .name = {word, 2}, .value = word + 2};
    bool takes = given.flag && given.flag->value && !given.value && following &&
                 !text_starts_with(following, "--");
    if (takes)
        given.value = following;
    ARRAY_PUSH(words->given, words->given_count, given);
    return takes;
}

static void split_words(int argc, char *const *argv, Words *words)
{
    bool flags_ended = false;

    for (int i = 1; i < argc; i++) {
        if (flags_ended || (argv[i][0] != '-' && !long_dash_size(argv[i])) || !argv[i][1])
            ARRAY_PUSH(words->operands, words->operand_count, argv[i]);
        else if (text_equal(argv[i], "--"))
            flags_ended = true;
        else
            i += read_flag(argv[i], i + 1 < argc ? argv[i + 1] : NULL, words);
    }
}

static bool hint_help(const Options *options, Error *err)
{
    error_hint(err, "tailrace %s%s--help", options->command ? options->command->name : "",
               options->command ? " " : "");
    return false;
}

/* A misplaced URL may hold a password, so it is never repeated. */
static bool may_hold_secret(const char *word)
{
    return strpbrk(word, "@=") != NULL;
}

static bool find_command(const Words *words, Options *options, Error *err)
{
    if (words->operand_count == 0)
        return true;
    const char *name = words->operands[0];
    options->version |= text_equal(name, "version");
    options->command = command_find(name);
    if (options->command || options->version)
        return true;

    const Command *near = suggest_command(name);
    if (may_hold_secret(name))
        error_set(err, ERROR_USAGE, NULL, "the first argument must be a command");
    else
        error_set(err, ERROR_USAGE, NULL, "unknown command \"%s\"", name);
    error_hint(err, "tailrace %s", near ? near->name : "--help");
    return false;
}

static bool refuse_unknown(const Given *given, const Options *options, Error *err)
{
    size_t dashes = strspn(given->name.data, "-") + long_dash_size(given->name.data);
    Slice word = {given->name.data + dashes, given->name.size - dashes};
    const Flag *near = suggest_flag(word, options->command ? options->command->bit : ~0U);

    error_set(err, ERROR_USAGE, suggest_setting(word), "unknown flag %.*s", (int)given->name.size,
              given->name.data);
    if (*err->hint)
        return false;
    if (!near)
        return hint_help(options, err);
    error_hint(err, "--%s", near->name);
    return false;
}

/* A flag whose value was left out takes the next argument. If that is a URL, the error must not
 * repeat it. */
static bool store_value(const Flag *flag, const char *value, Options *options, Error *err)
{
    bool wants_text =
        flag->kind == FLAG_TEXT || flag->kind == FLAG_FILE || flag->kind == FLAG_REPEATED;

    if (value && !wants_text && strstr(value, "://"))
        return FAIL(err, ERROR_USAGE, "put its value right after it", "it was given a URL");
    return value_store(flag, value, options, err);
}

static bool store_given(const Given *given, Options *options, Error *err)
{
    const Command *command = options->command;

    if (!given->flag)
        return refuse_unknown(given, options, err);
    if (command && !(given->flag->commands & command->bit)) {
        error_set(err, ERROR_USAGE, NULL, "%s does not take %.*s", command->name,
                  (int)given->name.size, given->name.data);
        return hint_help(options, err);
    }
    return store_value(given->flag, given->value, options, err) ||
           WRAP(err, "%.*s", (int)given->name.size, given->name.data);
}

static bool was_given(const Words *words, const Flag *flag)
{
    for (size_t i = 0; i < words->given_count; i++)
        if (words->given[i].flag == flag)
            return true;
    return false;
}

static bool store_variable(const Flag *flag, Options *options, Error *err)
{
    Buffer name = {0};
    const char *value = NULL;

    for (size_t i = 0; !value && flag_spelling(flag, i); i++) {
        buffer_truncate(&name, 0);
        flag_variable(flag_spelling(flag, i), &name);
        value = variable_read(name.data, &options->arena);
    }
    bool ok = !value || value_store(flag, value, options, err) || WRAP(err, "%s", name.data);
    buffer_free(&name);
    return ok;
}

/* Goes on after a fault, so that --json and --log-format still shape its report. */
static void store_flags(const Words *words, Options *options, Error *first)
{
    unsigned bit = options->command ? options->command->bit : CMD_HELP;
    Error err;

    for (size_t i = 0; i < words->given_count; i++)
        if (!store_given(&words->given[i], options, &err) && first->kind == ERROR_NONE)
            *first = err;
    for (const Flag *flag = flags; flag->name; flag++)
        if ((flag->commands & bit) && !flag->no_variable && !was_given(words, flag) &&
            !store_variable(flag, options, &err) && first->kind == ERROR_NONE)
            *first = err;
}

static bool is_target(const char *word)
{
    Error err;
    Target *target = target_open(word, &err);

    target_close(target);
    return target != NULL;
}

/* Whether the first of too few operands is the command's second, with TAILRACE_STORE as its first.
 */
static bool skips_store(Options *options, const char *word)
{
    const Command *command = options->command;

    if (!variable_read("TAILRACE_STORE", &options->arena))
        return false;
    if (command->needs_subject)
        return !strstr(word, "://") && access(word, F_OK) != 0;
    if (command->subject)
        return point_is_id(word) && access(word, F_OK) != 0;
    if (command->target == OPERAND_REQUIRED && !variable_read("TAILRACE_TARGET", &options->arena))
        return true;
    return command->target != OPERAND_NONE && is_target(word);
}

static bool refuse_surplus(const char *word, const Options *options, Error *err)
{
    if (may_hold_secret(word))
        error_set(err, ERROR_USAGE, NULL, "too many arguments");
    else
        error_set(err, ERROR_USAGE, NULL, "unexpected argument \"%s\"", word);
    error_hint(err, "quote what holds a space or a *; see tailrace %s --help",
               options->command->name);
    return false;
}

static bool refuse_missing(const char *operand, const Options *options, Error *err)
{
    Buffer synopsis = {0};

    command_synopsis(options->command, &synopsis);
    error_set(err, ERROR_USAGE, NULL, "%s needs a %s", options->command->name, operand);
    error_hint(err, "tailrace %s, or set TAILRACE_%s", synopsis.data, operand);
    buffer_free(&synopsis);
    return false;
}

static bool place_operands(const Words *words, Options *options, Error *err)
{
    const Command *command = options->command;
    const char **next = words->operands + 1, **end = words->operands + words->operand_count;

    if (command->store && !options->store) {
        bool lone = end - next <= 1 + (command->second_subject != NULL) && !options->target;
        bool skip = next == end || (lone && skips_store(options, *next));

        options->store = skip ? variable_read("TAILRACE_STORE", &options->arena) : *next++;
    }
    if (command->target && !options->target)
        options->target = next < end ? *next++ : variable_read("TAILRACE_TARGET", &options->arena);
    if (command->subject && next < end)
        options->subject = *next++;
    if (command->second_subject && next < end)
        options->second_subject = *next++;
    if (next < end)
        return refuse_surplus(*next, options, err);
    if (command->store && (!options->store || !*options->store))
        return refuse_missing("STORE", options, err);
    if (command->needs_subject && !options->subject) {
        error_set(err, ERROR_USAGE, NULL, "%s needs a STORE and then a %s", command->name,
                  command->subject);
        error_hint(err, "tailrace %s %s", command->name, command->example);
        return false;
    }
    if (command->target == OPERAND_REQUIRED && !options->target)
        return refuse_missing("TARGET", options, err);
    if (options->store && options->target && !is_target(options->target) &&
        is_target(options->store))
        return FAIL(err, ERROR_USAGE, "swap them", "STORE comes first, then TARGET");
    return true;
}

static bool check_together(const Options *options, Error *err)
{
    bool replaces = options->reseed || options->reset_target_data;
    const char *flag = options->reseed ? "--reseed" : "--reset-target-data";

    if (replaces && !options->yes)
        return FAIL(err, ERROR_USAGE, "add --yes to confirm", "%s replaces the target's tables",
                    flag);
    if (replaces && options->at_chain_id)
        return FAIL(err, ERROR_USAGE, "give one of them",
                    "--at-chain-id keeps the target's rows, and %s replaces them", flag);
    if (options->max_interval_ms && options->min_interval_ms > options->max_interval_ms)
        return FAIL(err, ERROR_USAGE, "swap them", "--min-interval is longer than --max-interval");
    return true;
}

static bool check_answers(const Answers *answers, Error *err)
{
    for (size_t i = 0; i < answers->renames.count; i++) {
        const char *text = answers->renames.items[i], *equals = strchr(text, '=');

        if (!equals || equals == text || !equals[1])
            return FAIL(err, ERROR_USAGE,
                        "--rename t=things, or --rename t.name=title for a column",
                        "--rename: \"%s\" is not OLD=NEW", text);
    }
    for (size_t i = 0; i < answers->fills.count; i++) {
        const char *text = answers->fills.items[i];

        if (!strchr(text, '=') || !memchr(text, '.', strcspn(text, "=")))
            return FAIL(err, ERROR_USAGE, "--fill orders.tier=basic",
                        "--fill: \"%s\" is not TABLE.COLUMN=VALUE", text);
    }
    return true;
}

static bool read_link_ids(Options *options, Error *err)
{
    Names *gaps = &options->accept_gaps;
    const char **ids = arena_alloc(&options->arena, gaps->count + 1, sizeof *ids);

    for (size_t i = 0; i < gaps->count; i++)
        if (!point_read_id(gaps->items[i], &options->arena, &ids[i], err))
            return WRAP(err, "--accept-gap");
    gaps->items = ids;
    if (options->at_chain_id &&
        !point_read_id(options->at_chain_id, &options->arena, &options->at_chain_id, err))
        return WRAP(err, "--at-chain-id");
    return true;
}

bool options_parse(int argc, char *const *argv, Options *out, Error *err)
{
    Words words = {0};

    *out = (Options){.apply_delay_ms = -1, .max_lag_ms = -1, .max_writer_age_ms = -1};
    *err = (Error){0};
    split_words(argc, argv, &words);
    bool known_command = find_command(&words, out, err);
    store_flags(&words, out, err);

    bool ok = err->kind == ERROR_NONE;
    /* Help is given whatever is wrong with the flags. */
    if (known_command && (out->help || out->version))
        ok = true;
    else if (ok && out->command)
        ok = place_operands(&words, out, err) && read_link_ids(out, err) &&
             check_together(out, err) && check_answers(&out->answers, err);
    free(words.given);
    free(words.operands);
    return ok;
}

void options_free(Options *options)
{
    arena_free(&options->arena);
}
