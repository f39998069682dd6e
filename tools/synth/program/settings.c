#include "tools/synth/program/settings.h"

#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "base/timefmt.h"

static const char *const codecs[] = {
    [SYNTH_ZSTD] = "zstd", [SYNTH_GZIP] = "gzip", [SYNTH_PLAIN] = "none"};
static const char *const engines[] = {
    [SYNTH_POSTGRES] = "postgres",
    [SYNTH_POSTGRES_138] = "postgres-138",
    [SYNTH_MARIADB] = "mariadb",
    [SYNTH_MYSQL_GTID] = "mysql",
    [SYNTH_MYSQL_FILE_POS] = "mysql-file-pos",
    [SYNTH_POSTGRES_TRIGGER] = "postgres-trigger",
    [SYNTH_SQLITE_TRIGGER] = "sqlite-trigger",
    [SYNTH_VITESS] = "vitess",
};
static const WorkSize random_size = {.rows = 100, .links = 30, .tables = 4, .transaction = 20};

void settings_help(FILE *out)
{
    fputs("Writes backup chains in sluice's format, from a seeded workload.\n\n"
          "  tailrace-synth write DIR [FLAG...]     makes DIR/store and DIR/expected.json\n"
          "  tailrace-synth check DIR TARGET        compares TARGET with DIR/expected.json\n"
          "  tailrace-synth watch TARGET [FLAG...]  reads TARGET until SIGTERM, and fails on any\n"
          "                                         state that the workload had at no commit\n\n"
          "  --workload NAME   one of those below (bank)\n"
          "  --seed N          the same seed gives the same rows (1)\n"
          "  --rows N, --changes N, --links N, --tables N, --transaction N\n"
          "                    sizes: rows in the full, changes in all and in a transaction\n"
          "  --every DURATION  write live, one link at a time\n"
          "  --codec NAME      zstd, gzip or none\n"
          "  --chunk-lines N   lines in a chunk (100000)\n"
          "  --engine NAME     postgres, postgres-138, mariadb, mysql, mysql-file-pos,\n"
          "                    postgres-trigger, sqlite-trigger or vitess\n"
          "  --each-link       list every link in expected.json, not only the last\n"
          "  --sql             also write DIR/schema.sql, seed.sql and changes.sql, for psql\n"
          "  --migrate         in bank and random: DDL that only a later full shows the result of\n"
          "  --rotate          a new full before the last link\n"
          "  --for-mysql       keep the random workload to values that MySQL can hold\n\n"
          "  WORKLOAD             ROWS  CHANGES LINKS\n",
          out);
    for (const Workload *w = workloads; w->name; w++)
        fprintf(out, "  %-17s %7zu %8zu %5zu\n      %s\n", w->name, w->usual.rows, w->usual.changes,
                w->usual.links, w->summary);
    fprintf(out, "  %-17s %7zu %8s %5zu\n      %s\n", "random", random_size.rows, "-",
            random_size.links, "random tables, schema changes, restarts, rotation and compaction");
}

static bool parse_choice(const char *flag, const char *value, const char *const *names,
                         size_t count, int *out, Error *err)
{
    for (*out = 0; (size_t)*out < count; ++*out)
        if (text_equal(value, names[*out]))
            return true;
    return FAIL(err, ERROR_USAGE, SEE_HELP, "%s has no choice \"%s\"", flag, value);
}

static bool parse_count(const char *flag, const char *value, size_t *out, Error *err)
{
    uint64_t count;

    if (!scan_number(slice_of(value), 10, &count) || count == 0)
        return FAIL(err, ERROR_USAGE, SEE_HELP, "%s takes a number from 1 up, not \"%s\"", flag,
                    value);
    *out = count;
    return true;
}

static bool parse_workload(const char *value, Settings *out, Error *err)
{
    for (out->workload = workloads; out->workload->name; out->workload++)
        if (text_equal(value, out->workload->name))
            return true;
    out->workload = NULL;
    return text_equal(value, "random") ||
           FAIL(err, ERROR_USAGE, SEE_HELP, "there is no workload \"%s\"", value);
}

static bool parse_value(const char *flag, const char *value, Settings *out, Error *err)
{
    const struct {
        const char *flag;
        size_t *count;
    } counts[] = {{"--rows", &out->size.rows},
                  {"--changes", &out->size.changes},
                  {"--links", &out->size.links},
                  {"--tables", &out->size.tables},
                  {"--transaction", &out->size.transaction},
                  {"--chunk-lines", &out->writer.chunk_lines},
                  {"--seed", &out->seed}};
    int choice = 0;
    bool ok;

    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        if (text_equal(flag, counts[i].flag))
            return parse_count(flag, value, counts[i].count, err);
    if (text_equal(flag, "--codec")) {
        ok = parse_choice(flag, value, codecs, ARRAY_LEN(codecs), &choice, err);
        out->writer.codec = (SynthCodec)choice;
    } else if (text_equal(flag, "--engine")) {
        ok = parse_choice(flag, value, engines, ARRAY_LEN(engines), &choice, err);
        out->writer.engine = (SynthEngine)choice;
    } else if (text_equal(flag, "--every")) {
        ok = duration_parse(value, &out->every_ms) ||
             FAIL(err, ERROR_USAGE, "give one like 500ms or 2s", "\"%s\" is no duration", value);
    } else if (text_equal(flag, "--workload")) {
        ok = parse_workload(value, out, err);
    } else {
        ok = FAIL(err, ERROR_USAGE, SEE_HELP, "unknown flag %s", flag);
    }
    return ok;
}

static void fill_sizes(WorkSize *size, WorkSize usual)
{
    size->rows = size->rows ? size->rows : usual.rows;
    size->changes = size->changes ? size->changes : usual.changes;
    size->links = size->links ? size->links : usual.links;
    size->tables = size->tables ? size->tables : usual.tables;
    size->transaction = size->transaction ? size->transaction : usual.transaction;
}

bool settings_parse(int argc, char **argv, Settings *out, Error *err)
{
    *out = (Settings){.workload = workloads, .seed = 1};
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i];
        if (text_equal(word, "--each-link"))
            out->each_link = true;
        else if (text_equal(word, "--sql"))
            out->sql = true;
        else if (text_equal(word, "--migrate"))
            out->migrate = true;
        else if (text_equal(word, "--rotate"))
            out->rotate = true;
        else if (text_equal(word, "--for-mysql"))
            out->for_mysql = true;
        else if (*word != '-' && out->argument_count < ARRAY_LEN(out->arguments))
            out->arguments[out->argument_count++] = word;
        else if (*word != '-')
            return FAIL(err, ERROR_USAGE, SEE_HELP, "\"%s\" is one argument too many", word);
        else if (!parse_value(word, ++i < argc ? argv[i] : "", out, err))
            return false;
    }
    if (out->migrate && (out->sql || (out->workload && !out->workload->migrate)))
        return FAIL(err, ERROR_USAGE, SEE_HELP, "--migrate is for bank or random, without --sql");
    fill_sizes(&out->size, out->workload ? out->workload->usual : random_size);
    return true;
}
