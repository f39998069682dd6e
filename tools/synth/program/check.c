/* tailrace-synth check */
#include <stdlib.h>

#include "base/mem.h"
#include "tools/synth/model/observe.h"
#include "tools/synth/program/commands.h"

static bool compare_target(const char *location, json_t *wanted, Error *err)
{
    Client *client = client_new(location);
    Observation seen = {0};
    Buffer differences = {0};
    bool ok = observe(client, OBSERVE_HASHES, &seen, err);

    if (ok && !expected_compare(wanted, seen.tables, &differences)) {
        fputs(differences.data, stdout);
        ok = FAIL(err, ERROR_DIVERGED, NULL, "the target differs from the source");
    }
    size_t rows = 0;
    for (size_t i = 0; i < seen.moment.count; i++)
        rows += seen.moment.tables[i].rows;
    if (ok)
        printf("equal to the source: %zu rows in %zu tables\n", rows, seen.moment.count);
    buffer_free(&differences);
    observation_free(&seen);
    client_free(client);
    return ok;
}

bool command_check(const Settings *settings, Error *err)
{
    char *path = mem_printf("%s/expected.json", settings->arguments[0]);
    json_error_t problem = {.text = "it lists no tables"};
    json_t *links = json_load_file(path, 0, &problem);
    json_t *wanted = json_object_get(json_array_get(links, json_array_size(links) - 1), "tables");
    bool ok = wanted || FAIL(err, ERROR_USAGE, "name the directory that write was given",
                             "cannot use %s: %s", path, problem.text);

    ok = ok && compare_target(settings->arguments[1], wanted, err);
    json_decref(links);
    free(path);
    return ok;
}
