#include "chain/catalog.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "chain/fields.h"

enum { NEWEST_VERSION = 1, ID_DIGITS = 16, SHORT_ID_DIGITS = 8 };

static Codec read_codec(Fields *fields, const json_t *json)
{
    static const Codec known[] = {CODEC_NONE, CODEC_GZIP, CODEC_ZSTD};
    const char *name = field_peek(fields, json, "codec");

    for (size_t i = 0; i < ARRAY_LEN(known); i++)
        if (text_equal(name, codec_name(known[i])))
            return known[i];
    if (*name)
        fields_fail(fields, HINT_UPGRADE, "unknown codec \"%s\"", name);
    return CODEC_ZSTD;
}

static void read_segment(Fields *fields, const json_t *json, void *item)
{
    const char *dir = field_peek(fields, json, "dir");

    *(CatalogSegment *)item = (CatalogSegment){
        .segment = {.id = field_text(fields, json, "segment_id"),
                    .dir = *dir ? fields_path(fields, "", dir) : "",
                    .codec = read_codec(fields, json),
                    .merged = text_starts_with(dir, "seg-merged-") ||
                              text_equal(field_peek(fields, json, "cap_reason"), "compacted"),
                    .coverage_start = field_position(fields, json, "incremental_coverage_start")},
        .full_path = field_text(fields, json, "full_manifest_path"),
        .incremental_paths = field_names(fields, json, "incrementals"),
        .start = field_position(fields, json, "start_position"),
        .end = field_position(fields, json, "end_position"),
    };
}

/* Lays the usable segments' links out in walk order. */
static void list_links(Fields *fields, Catalog *catalog)
{
    const CatalogSegment *usable = catalog->recorded + catalog->restorable_from;
    size_t count = catalog->recorded_count - catalog->restorable_from, next = 0;
    Segment *segments = arena_alloc(fields->arena, count, sizeof *segments);

    for (size_t i = 0; i < catalog->restorable_from; i++)
        catalog->retired_links += 1 + catalog->recorded[i].incremental_paths.count;
    for (size_t i = 0; i < count; i++) {
        segments[i] = usable[i].segment;
        segments[i].first_link = catalog->link_count;
        segments[i].link_count = 1 + usable[i].incremental_paths.count;
        catalog->link_count += segments[i].link_count;
    }
    const char **keys = arena_alloc(fields->arena, catalog->link_count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        const char *dir = segments[i].dir;
        keys[next++] = fields_path(fields, dir, usable[i].full_path);
        for (size_t j = 0; j < usable[i].incremental_paths.count; j++)
            keys[next++] = fields_path(fields, dir, usable[i].incremental_paths.items[j]);
    }
    catalog->segments = segments;
    catalog->segment_count = count;
    catalog->keys = keys;
}

static void read_catalog(Fields *fields, const json_t *json, Catalog *catalog)
{
    catalog->format_version = field_number(fields, json, "format_version");
    if (catalog->format_version < 0 || catalog->format_version > NEWEST_VERSION)
        fields_fail(fields, HINT_UPGRADE, "unknown format version %" PRId64 "; the newest is %d",
                    catalog->format_version, NEWEST_VERSION);
    catalog->source_engine = field_text(fields, json, "source_engine");
    catalog->recorded = field_items(fields, json, "segments", read_segment, sizeof(CatalogSegment),
                                    &catalog->recorded_count);
    if (catalog->recorded_count == 0) {
        fields_fail(fields, "rebuild it with: sluice backup verify --rebuild-catalog",
                    "it lists no segment");
        return;
    }
    catalog->restorable_from = (size_t)field_count(fields, json, "restorable_from_segment",
                                                   (int64_t)catalog->recorded_count - 1);
    catalog->origin = field_text(fields, json, "lineage_id");
    if (!*catalog->origin)
        catalog->origin = field_text(fields, json, "created_at");
    if (!*catalog->origin)
        catalog->origin = catalog->recorded[0].segment.id;
    list_links(fields, catalog);
}

static Catalog *keep_unless_failed(Catalog *catalog, const Fields *fields)
{
    catalog_hold(catalog);
    if (!fields->failed)
        return catalog;
    catalog_release(catalog);
    return NULL;
}

Catalog *catalog_parse(Slice text, Error *err)
{
    json_t *json = fields_parse(text, err);

    if (!json)
        return NULL;
    Catalog *catalog = mem_alloc(1, sizeof *catalog);
    Fields fields = {.arena = &catalog->arena, .err = err};
    read_catalog(&fields, json, catalog);
    json_decref(json);
    return keep_unless_failed(catalog, &fields);
}

Catalog *catalog_from_listing(const KeyList *keys, Error *err)
{
    Catalog *catalog = mem_alloc(1, sizeof *catalog);
    Fields fields = {.arena = &catalog->arena, .err = err};
    CatalogSegment *root = arena_alloc(fields.arena, 1, sizeof *root);
    const char **paths = arena_alloc(fields.arena, keys->count, sizeof *paths);
    size_t count = 0;

    for (size_t i = 0; i < keys->count; i++)
        if (text_ends_with(keys->keys[i], ".json"))
            paths[count++] = arena_strdup(fields.arena, keys->keys[i]);
    *root = (CatalogSegment){
        .segment = {.id = "", .dir = "", .codec = CODEC_SNIFF, .coverage_start = POSITION_NONE},
        .full_path = ROOT_MANIFEST_KEY,
        .incremental_paths = {paths, count},
        .start = POSITION_NONE,
        .end = POSITION_NONE,
    };
    catalog->is_listing = true;
    catalog->origin = catalog->source_engine = "";
    catalog->recorded = root;
    catalog->recorded_count = 1;
    list_links(&fields, catalog);
    return keep_unless_failed(catalog, &fields);
}

Catalog *catalog_hold(Catalog *catalog)
{
    catalog->holders++;
    return catalog;
}

void catalog_release(Catalog *catalog)
{
    if (!catalog || --catalog->holders > 0)
        return;
    arena_free(&catalog->arena);
    free(catalog);
}

static bool same_segment(const Segment *a, const Segment *b)
{
    return text_equal(a->id, b->id) && text_equal(a->dir, b->dir) && a->codec == b->codec &&
           a->merged == b->merged && a->first_link == b->first_link;
}

bool catalog_extends(const Catalog *catalog, const Catalog *older)
{
    if (!text_equal(catalog->origin, older->origin) || catalog->link_count < older->link_count ||
        catalog->segment_count < older->segment_count ||
        catalog->retired_links != older->retired_links)
        return false;
    for (size_t i = 0; i < older->segment_count; i++)
        if (!same_segment(&catalog->segments[i], &older->segments[i]))
            return false;
    if (catalog_segment_of(catalog, older->link_count - 1) != older->segment_count - 1)
        return false;
    for (size_t i = 0; i < older->link_count; i++)
        if (!text_equal(catalog->keys[i], older->keys[i]))
            return false;
    return true;
}

size_t catalog_segment_of(const Catalog *catalog, size_t index)
{
    size_t low = 0, high = catalog->segment_count;

    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (catalog->segments[middle].first_link <= index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

Slice catalog_id_hint(const Catalog *catalog, size_t index)
{
    const Segment *segment = &catalog->segments[catalog_segment_of(catalog, index)];
    const char *dash = strrchr(catalog->keys[index], '-');
    const char *suffix = dash ? dash + 1 : "";
    const char *id = index == segment->first_link ? segment->id : suffix;
    size_t digits = strspn(id, "0123456789abcdef");

    return (Slice){id, digits == ID_DIGITS || digits == SHORT_ID_DIGITS ? digits : 0};
}

size_t catalog_guess(const Catalog *catalog, const char *id, const char *key)
{
    size_t by_key = CATALOG_NO_LINK;

    for (size_t i = catalog->link_count; i-- > 0;) {
        Slice hint = catalog_id_hint(catalog, i);
        if (hint.size && strncmp(id, hint.data, hint.size) == 0)
            return i;
        if (text_equal(catalog->keys[i], key))
            by_key = i;
    }
    return by_key;
}
