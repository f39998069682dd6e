#include "tools/cli/options/suggest.h"

#include "base/mem.h"
#include "base/spelling.h"

const Command *suggest_command(const char *typed)
{
    /* What other tools call the same job. */
    static const struct {
        const char *word, *command;
    } synonyms[] = {{"sync", "follow"}, {"run", "follow"},       {"list", "inspect"},
                    {"ls", "inspect"},  {"info", "inspect"},     {"log", "changes"},
                    {"diff", "audit"},  {"failover", "promote"}, {"lag", "status"}};
    const Command *best = NULL;
    size_t least = SPELLING_TOO_FAR;

    for (size_t i = 0; i < ARRAY_LEN(synonyms); i++)
        if (slice_is(slice_of(typed), synonyms[i].word))
            return command_find(synonyms[i].command);
    for (const Command *command = commands; command->name; command++) {
        size_t edits = spelling_distance(slice_of(typed), command->name);

        if (edits < least) {
            least = edits;
            best = command;
        }
    }
    return best;
}

const char *suggest_setting(Slice typed)
{
    static const struct {
        const char *words[6], *advice;
    } settings[] = {
        {{"profile", "aws-profile"}, "set AWS_PROFILE=NAME in the environment"},
        {{"access-key", "secret-key", "access-key-id", "secret-access-key"},
         "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment"},
        {{"host", "port", "user", "username", "password", "dbname"},
         "put it in TARGET: postgres://USER@HOST:PORT/DATABASE"},
        {{"bucket", "prefix"}, "put it in STORE: s3://BUCKET/PREFIX"},
        {{"ca-bundle", "cacert", "no-verify-ssl", "insecure"},
         "set SSL_CERT_FILE to the certificate of the authority to trust"},
        {{"dry-run"}, "tailrace check STORE TARGET"},
    };

    for (size_t i = 0; i < ARRAY_LEN(settings); i++)
        for (size_t j = 0; j < ARRAY_LEN(settings[i].words) && settings[i].words[j]; j++)
            if (slice_is(typed, settings[i].words[j]))
                return settings[i].advice;
    return NULL;
}

const Flag *suggest_flag(Slice typed, unsigned command_bits)
{
    /* What other tools call the same flag. */
    static const struct {
        const char *word, *flag;
    } synonyms[] = {{"target-time", "until"},
                    {"target-lsn", "until"},
                    {"recovery-target-time", "until"},
                    {"timestamp", "until"},
                    {"stop-datetime", "until"},
                    {"to", "until"},
                    {"start-datetime", "since"},
                    {"recovery-min-apply-delay", "apply-delay"},
                    {"ignore-table", "exclude-table"},
                    {"skip-table", "exclude-table"},
                    {"force", "yes"},
                    {"debug", "verbose"},
                    {"database-url", "target"},
                    {"dsn", "target"}};
    const Flag *best = NULL;
    size_t least = SPELLING_TOO_FAR;

    for (size_t i = 0; i < ARRAY_LEN(synonyms); i++) {
        const Flag *flag = flag_find(slice_of(synonyms[i].flag));
        if (slice_is(typed, synonyms[i].word) && (flag->commands & command_bits))
            return flag;
    }
    for (const Flag *flag = flags; flag->name; flag++) {
        if (!(flag->commands & command_bits))
            continue;
        for (size_t i = 0; flag_spelling(flag, i); i++) {
            size_t edits = spelling_distance(typed, flag_spelling(flag, i));

            if (edits < least) {
                least = edits;
                best = flag;
            }
        }
    }
    return best;
}
