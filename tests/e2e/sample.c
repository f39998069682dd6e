#include "tests/e2e/sample.h"

#include <jansson.h>
#include <unistd.h>

#include "tests/e2e/program.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

const char *sample_passphrase_flag(void)
{
    require(setenv("SAMPLE_PASSPHRASE", "correct horse battery staple", 1) == 0);
    return "--passphrase-env SAMPLE_PASSPHRASE";
}

/* The whole catalog is kept beside the copy, in whole.json. */
void sample_replace(const char *copy, const char *store)
{
    const char *path = env_chain(store);

    shell("mkdir -p %s && find %s -mindepth 1 -delete", copy, copy);
    if (access(path, F_OK) == 0)
        shell("cp -r '%s/.' %s", path, copy);
    else
        shell("tar --zstd --strip-components=1 -xf '%s.tar.zst' -C %s", path, copy);
    shell("chmod -R u+w %s && cp %s/lineage.json %s/../whole.json", copy, copy, copy);
}

const char *sample_copy(const char *store)
{
    const char *copy = env_text("%s/store", env_temp_dir());

    sample_replace(copy, store);
    return copy;
}

static json_t *load(const char *path)
{
    json_t *json = json_load_file(path, 0, NULL);

    if (!json)
        stop_test("cannot read %s", path);
    return json;
}

static void keep_first(json_t *array, size_t count)
{
    while (json_array_size(array) > count)
        json_array_remove(array, json_array_size(array) - 1);
}

void sample_list_links(const char *copy, size_t count)
{
    const char *next = env_text("%s/../next.json", copy);
    json_t *catalog = load(env_text("%s/../whole.json", copy));
    json_t *segments = json_object_get(catalog, "segments");
    size_t kept = 0;

    for (; kept < json_array_size(segments) && count > 0; kept++) {
        json_t *incrementals = json_object_get(json_array_get(segments, kept), "incrementals");
        keep_first(incrementals, count - 1);
        count -= 1 + json_array_size(incrementals);
    }
    keep_first(segments, kept);
    require(json_dump_file(catalog, next, JSON_INDENT(2)) == 0);
    require(rename(next, env_text("%s/lineage.json", copy)) == 0);
    json_decref(catalog);
}

void sample_list_through(const char *copy, const char *id)
{
    sample_list_links(copy, SIZE_MAX);
    const char *place =
        tailrace_json(0, env_text("[.links[].id] | index(\"%s\")", id), "inspect --all %s", copy);

    require(strcmp(place, "null") != 0);
    sample_list_links(copy, strtoul(place, NULL, 10) + 1);
}

static json_t *load_states(const char *chain)
{
    return load(env_chain(env_text("%s/expected.json", chain)));
}

size_t sample_state_count(const char *chain)
{
    json_t *states = load_states(chain);
    size_t count = json_array_size(states);

    json_decref(states);
    return count;
}

static const char *state_member(const char *chain, size_t state, const char *member)
{
    json_t *states = load_states(chain);
    json_t *value = json_object_get(json_array_get(states, state), member);

    require(json_is_string(value));
    const char *kept = env_text("%s", json_string_value(value));
    json_decref(states);
    return kept;
}

const char *sample_state_link(const char *chain, size_t state)
{
    return state_member(chain, state, "backup_id");
}

const char *sample_state_note(const char *chain, size_t state)
{
    return state_member(chain, state, "note");
}

void sample_assert_state(const char *chain, size_t state, const char *standby)
{
    database_assert_expected(standby_database(standby), env_chain(chain),
                             sample_state_link(chain, state));
}

void sample_assert_final(const char *chain, const char *standby)
{
    database_assert_expected(standby_database(standby), env_chain(chain), NULL);
}
