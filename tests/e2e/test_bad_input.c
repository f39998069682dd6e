/* Bad input gets its cause and a next step, and leaves the target as it was. */
#include <netinet/in.h>
#include <unistd.h>

#include "tests/e2e/program.h"
#include "tests/e2e/sample.h"
#include "tests/e2e/standby.h"
#include "tests/support/env.h"
#include "tests/support/unit.h"

static void assert_explained(const char *output, const char *cause)
{
    assert_contains(output, cause);
    assert_contains(output, "\n  try: ");
}

static void assert_untouched(const char *standby)
{
    assert_string_equal(standby_table_names(standby), "");
}

static void no_chain_there(const Scenario *s, const char *standby)
{
    (void)s;
    const char *empty = env_temp_dir();

    assert_explained(tailrace(3, "follow --once %s %s", empty, standby), "no chain");
    assert_explained(tailrace(2, "follow --once %s/absent %s", empty, standby), "absent");
    assert_untouched(standby);
}

static void bad_store_url(const Scenario *s, const char *standby)
{
    assert_explained(tailrace(2, "follow --once %s %s", s->subject, standby), s->detail);
    assert_untouched(standby);
}

static void bad_target(const Scenario *s, const char *standby)
{
    (void)standby;
    const char *output = tailrace(2, "follow --once '%s' %s", env_chain("shop/store"), s->subject);

    assert_explained(output, s->detail);
    assert_null(strstr(output, "hunter2"));
}

static void unreachable_target(const Scenario *s, const char *standby)
{
    (void)standby;
    /* A port that is ours and that nothing listens on. */
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int held = socket(AF_INET, SOCK_STREAM, 0);

    require(held >= 0 && bind(held, (struct sockaddr *)&address, size) == 0);
    require(getsockname(held, (struct sockaddr *)&address, &size) == 0);
    const char *output = tailrace(1, "follow --once '%s' %s://me:hunter2@127.0.0.1:%d/standby",
                                  env_chain("shop/store"), s->subject, ntohs(address.sin_port));
    close(held);
    assert_explained(output, "connect");
    assert_null(strstr(output, "hunter2"));
}

/* subject is a command that damages the store around the link after the standby's cursor, whose
 * manifest and first chunk it finds in $manifest and $chunk. */
static void damage_stops_replay(const Scenario *s, const char *standby)
{
    const char *store = sample_copy("shop-plain/store");

    sample_list_links(store, 2);
    tailrace(0, "follow --once %s %s", store, standby);
    sample_list_links(store, 3);
    shell("cd %s && manifest=$(jq -r '.segments[0].incrementals[-1]' lineage.json) && "
          "chunk=$(jq -r '.change_chunks[0].file' $manifest) && %s",
          store, s->subject);
    assert_explained(tailrace(3, "follow --once %s %s", store, standby), s->detail);
    sample_assert_state("shop-plain", 1, standby);

    sample_replace(store, "shop-plain/store");
    tailrace(0, "follow --once %s %s", store, standby);
    sample_assert_final("shop-plain", standby);
}

static void damaged_full_seeds_nothing(const Scenario *s, const char *standby)
{
    (void)s;
    const char *store = sample_copy("shop-plain/store");

    shell("sed -i 's/1/2/' %s/chunks/public__products/*", store);
    assert_explained(tailrace(3, "follow --once %s %s", store, standby), "checksum");
    assert_string_equal(tailrace_json(0, ".state", "status %s %s", store, standby), "empty");
    assert_untouched(standby);
}

static void other_data_is_kept(const Scenario *s, const char *standby)
{
    (void)s;
    standby_sql(standby, "CREATE TABLE mine (n integer); INSERT INTO mine VALUES (7)");
    const char *output = tailrace(4, "follow --once '%s' %s", env_chain("shop/store"), standby);

    assert_explained(output, "mine");
    assert_contains(output, "--reseed --yes");
    assert_string_equal(standby_sql(standby, "SELECT n FROM mine"), "7");
    assert_string_equal(standby_table_names(standby), "mine");
}

static void other_chain_is_refused(const Scenario *s, const char *standby)
{
    (void)s;
    tailrace(0, "follow --once '%s' %s", env_chain("shop/store"), standby);
    assert_explained(tailrace(4, "follow --once '%s' %s", env_chain("keyless/store"), standby),
                     "chain");
    sample_assert_final("shop", standby);
}

enum { ON_BOTH = ON_SQLITE | ON_POSTGRES };

static const Scenario scenarios[] = {
    {"no chain there", ON_BOTH, .run = no_chain_there},
    {"a store URL with no bucket", ON_BOTH, bad_store_url, "s3://", "bucket"},
    {"a store URL of an unknown kind", ON_BOTH, bad_store_url, "gopher://127.0.0.1/shop", "gopher"},
    {"a target of an unknown kind", ON_SQLITE, bad_target, "oracle://me:hunter2@127.0.0.1/shop",
     "postgres://"},
    {"a malformed target URL", ON_SQLITE, bad_target, "'postgres://me:hunter2@[::1/shop'", "URL"},
    {"PostgreSQL is unreachable", ON_SQLITE, unreachable_target, .subject = "postgres"},
    {"MySQL is unreachable", ON_SQLITE, unreachable_target, .subject = "mysql"},
    {"a malformed catalog", ON_BOTH, damage_stops_replay, "echo '{]' >lineage.json",
     "lineage.json"},
    {"a malformed manifest", ON_BOTH, damage_stops_replay, "sed -i 's/:/;/' $manifest",
     "manifests/incr-"},
    {"a wrong hash", ON_BOTH, damage_stops_replay, "sed -i '$s/$/ /' $chunk", "checksum"},
    {"a wrong link id", ON_BOTH, damage_stops_replay, "sed -i '/created_at/s/2026/2027/' $manifest",
     "id"},
    {"an unknown manifest version", ON_BOTH, damage_stops_replay,
     "sed -i '/format_version/s/1/99/' $manifest", "99"},
    {"an unknown catalog version", ON_BOTH, damage_stops_replay,
     "sed -i '/format_version/s/1/99/' lineage.json", "99"},
    {"a damaged full", ON_ALL, .run = damaged_full_seeds_nothing},
    {"a target that holds other data", ON_ALL, .run = other_data_is_kept},
    {"a target that follows another chain", ON_ALL, .run = other_chain_is_refused},
};

int main(void)
{
    return scenarios_run(scenarios, ARRAY_LEN(scenarios));
}
