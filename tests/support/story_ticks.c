/* The steps that run the follower. */
#include "tests/support/story_rig.h"

enum { SMALL_MEMORY_BYTES = 16 };

static void set_option(Rig *rig, const char *name, const char *value)
{
    ReplayOptions *options = &rig->options;

    if (text_equal(name, "reseed")) {
        options->reseed = RESEED_ONCE;
    } else if (text_equal(name, "infer")) {
        options->accept_inferred = true;
    } else if (text_equal(name, "prove")) {
        options->prove = text_equal(value, "all") ? PROVE_ALL : PROVE_NONE;
    } else if (text_equal(name, "rename") || text_equal(name, "fill")) {
        rig->answer = env_text("%s", value);
        *(*name == 'r' ? &options->answers.renames : &options->answers.fills) =
            (Names){&rig->answer, 1};
    } else if (text_equal(name, "small")) {
        options->memory_bytes = SMALL_MEMORY_BYTES;
    } else if (text_equal(name, "gap")) {
        require(options->accept_gaps.count < ARRAY_LEN(rig->gaps));
        rig->gaps[options->accept_gaps.count++] = story_link_id(rig, value);
        options->accept_gaps.items = rig->gaps;
    } else if (text_equal(name, "at")) {
        options->at_chain_id = story_link_id(rig, value);
    } else if (text_equal(name, "until")) {
        options->until =
            (Until){*value == '#' ? UNTIL_LINK : UNTIL_POSITION, story_link_id(rig, value)};
    } else if (text_equal(name, "time")) {
        options->until = (Until){UNTIL_TIME, .unix_ms = STORY_START_MS +
                                                        (int64_t)story_number(value) * MINUTE_MS +
                                                        MINUTE_MS / 2};
    } else if (text_equal(name, "delay")) {
        options->apply_delay_ms = (int64_t)story_number(value) * MINUTE_MS - MINUTE_MS / 2;
    } else {
        require(text_equal(name, "table") || text_equal(name, "exclude"));
        rig->glob = env_text("%s", value);
        *(*name == 't' ? &options->filter.include : &options->filter.exclude) =
            (Names){&rig->glob, 1};
    }
}

static void step_with(Rig *rig, char *text)
{
    while (*text) {
        char *value = story_word(&text);
        const char *name = strsep(&value, "=");
        set_option(rig, name, value ? value : "");
    }
    rig->has_options = true;
}

static bool tick(Rig *rig, ReplayOutcome *outcome, Error *err)
{
    Replay *special = rig->has_options ? replay_new(&rig->parts, &rig->options) : NULL;
    TokenNews news;
    size_t count;

    memory_store_reset_log(rig->memory);
    bool ok = chain_cache_poll(rig->parts.cache, &news, err) &&
              replay_catch_up(special ? special : rig->replay, outcome, err);
    const MemoryRead *reads = memory_store_log(rig->memory, &count);
    for (rig->fetched = 0; count > 0; count--)
        rig->fetched += strstr(reads[count - 1].key, "chunks/") != NULL;
    assert_null(rig->race);
    replay_free(special);
    rig->options = (ReplayOptions){0};
    rig->has_options = false;
    return ok;
}

static void step_follow(Rig *rig, char *state)
{
    static const char *const states[] = {"", "delayed", "reached", "rewound", "blocked"};
    ReplayOutcome outcome;
    Error err;

    require_ok(tick(rig, &outcome, &err), err);
    assert_string_equal(states[outcome.state], state);
}

static void step_refuse(Rig *rig, char *text)
{
    const char *kind = story_word(&text);
    ReplayOutcome outcome;
    Error err = {0};

    require(!tick(rig, &outcome, &err));
    assert_contains(env_text("%s %s", err.message, err.hint), text);
    assert_string_equal(error_kind_name(err.kind), kind);
    require(*err.hint);
}

static void step_heals(Rig *rig, char *text)
{
    (void)text;
    replay_free(rig->replay);
    rig->replay = replay_new(&rig->parts, &(ReplayOptions){.heal = true, .keeps_running = true});
}

const StoryStep story_ticks[] = {
    {"heals", step_heals},
    {"with", step_with},
    {"follow", step_follow},
    {"refuse", step_refuse},
    {NULL},
};
