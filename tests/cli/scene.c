#include "tests/cli/scene.h"

const char scene_shop[] =
    "table customers(id int pk auto, name text, price numeric(6,2)); table log(line text);"
    "row customers id=1,name=ann,price=1.50; row customers id=2,name=bob; row log line=x;"
    "row log line=x; full;"
    "begin; insert customers id=3,name=cy,price=2.50; insert log line=y; commit; link;"
    "repeat; update customers id=2 -> name=vip; delete customers id=2; link";

Scene scene_new(const char *script, const SynthOptions *options)
{
    Scene scene = {.store = env_temp_dir(), .db = env_text("%s/standby.db", env_temp_dir())};

    scene.writer = synth_new(synth_directory(scene.store), options);
    synth_run(scene.writer, script);
    return scene;
}

void scene_free(Scene *scene)
{
    synth_free(scene->writer);
}

const char *scene_id(const Scene *scene, size_t link)
{
    return env_text("%s", synth_link_at(scene->writer, link).id);
}

const char *scene_manifest(const Scene *scene, size_t link)
{
    return env_text("%s/%s", scene->store, synth_link_at(scene->writer, link).key);
}

const char *scene_chunk(const Scene *scene, size_t link, size_t chunk)
{
    return env_text("%s/%s", scene->store, synth_chunk_key(scene->writer, link, chunk));
}
