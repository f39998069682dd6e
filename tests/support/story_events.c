/* The steps in which the writer, or someone else, changes the store or the target. */
#include "tests/support/story_rig.h"

static void step_write(Rig *rig, char *script)
{
    synth_run(rig->writer, script);
}

static bool run_race(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    Rig *rig = context;

    (void)memory, (void)err;
    if (rig->race && strstr(read->key, "chunks/") && rig->chunks_before_race-- == 0) {
        synth_run(rig->writer, rig->race);
        rig->race = NULL;
    }
    return true;
}

static void step_race(Rig *rig, char *script)
{
    rig->race = script;
    rig->chunks_before_race = 1;
    memory_store_set_hook(rig->memory, run_race, rig);
}

static void step_another(Rig *rig, char *script)
{
    synth_free(rig->writer);
    memory_store_delete_all(rig->memory, "");
    story_start_writer(rig, STORY_START_MS + 1);
    synth_run(rig->writer, script);
}

static void step_tamper(Rig *rig, char *text)
{
    char *arrow = strstr(text, " => ");

    require(arrow);
    *arrow = '\0';
    synth_tamper(rig->writer, text, arrow + 4);
}

static void save(Rig *rig, const char *key, Buffer *out)
{
    buffer_truncate(out, 0);
    require(memory_store_peek(rig->memory, key, out));
}

static void step_break(Rig *rig, char *text)
{
    size_t link = story_number(story_word(&text));

    rig->broken_key = synth_chunk_key(rig->writer, link, story_number(text));
    save(rig, rig->broken_key, &rig->unbroken);
    memory_store_put(rig->memory, rig->broken_key,
                     (Slice){rig->unbroken.data, rig->unbroken.size / 2});
}

static void step_unbreak(Rig *rig, char *text)
{
    require(!*text);
    memory_store_put(rig->memory, rig->broken_key, buffer_slice(&rig->unbroken));
}

static void step_keep(Rig *rig, char *text)
{
    require(!*text);
    save(rig, "lineage.json", &rig->kept_catalog);
}

static void step_rewind(Rig *rig, char *text)
{
    require(!*text);
    save(rig, "lineage.json", &rig->latest_catalog);
    memory_store_put(rig->memory, "lineage.json", buffer_slice(&rig->kept_catalog));
}

static void step_return(Rig *rig, char *text)
{
    require(!*text);
    memory_store_put(rig->memory, "lineage.json", buffer_slice(&rig->latest_catalog));
}

static void step_sql(Rig *rig, char *statement)
{
    database_sql(rig->database, "%s", statement);
}

static void step_sluice(Rig *rig, char *link)
{
    database_sql(rig->database,
                 "CREATE TABLE sluice_cdc_state (stream_id varchar(255) PRIMARY KEY, "
                 "source_position text NOT NULL)");
    database_sql(rig->database,
                 "INSERT INTO sluice_cdc_state VALUES ('s', '{\"_engine\":"
                 "\"backup-broker\",\"last_applied_backup_id\":\"%s\"}')",
                 story_link_id(rig, link));
}

const StoryStep story_events[] = {
    {"write", step_write},   {"race", step_race},     {"another", step_another},
    {"tamper", step_tamper}, {"break", step_break},   {"unbreak", step_unbreak},
    {"keep", step_keep},     {"rewind", step_rewind}, {"return", step_return},
    {"sql", step_sql},       {"sluice", step_sluice}, {NULL},
};
