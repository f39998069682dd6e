#include "chain/crypto/canon.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/timefmt.h"
#include "chain/crypto/counted.h"
#include "chain/crypto/fingerprint.h"
#include "chain/rawjson.h"

/* The versions that first cover each of these. */
enum { WITH_SCHEME = 3, WITH_CHUNKS_TABLE = 4, WITH_SCHEMA = 5 };

typedef struct {
    Fields fields;
    const Manifest *manifest;
    int version;
    Buffer *out;
} Writer;

static void put_version(Buffer *out, const char *family, int version, const char *scheme)
{
    char name[48];

    snprintf(name, sizeof name, "%s%d", family, version);
    COUNTED(out, name);
    if (version >= WITH_SCHEME)
        COUNTED(out, "scheme", scheme);
}

static void put_named_number(Buffer *out, const char *name, int64_t number)
{
    COUNTED(out, name);
    counted_number(out, number);
}

static const char *text_of(Writer *w, const json_t *object, const char *key)
{
    return field_peek(&w->fields, object, key);
}

static void put_number(Writer *w, const json_t *object, const char *key)
{
    counted_number(w->out, field_number(&w->fields, object, key));
}

static void put_position(Writer *w, const json_t *object, const char *key)
{
    Position position = field_position(&w->fields, object, key);

    COUNTED(w->out, position.engine, position.token);
}

static void put_header(Writer *w, size_t sequence)
{
    const Manifest *manifest = w->manifest;
    const json_t *json = manifest->json;

    put_named_number(w->out, "format_version", manifest->version);
    COUNTED(w->out, "source_engine", manifest->source_engine, "created_at",
            time_format(manifest->created_ns).text, "kind", manifest->kind, "backup_id",
            text_of(w, json, "backup_id"), "parent_backup_id", text_of(w, json, "parent_backup_id"),
            "schema_hash", text_of(w, json, "schema_hash"));
    if (w->version >= WITH_SCHEMA) {
        Buffer schema = {0};
        rawjson_compact(manifest->schema, &schema);
        COUNTED(w->out, "schema");
        counted_bytes(w->out, buffer_slice(&schema));
        buffer_free(&schema);
    }
    put_named_number(w->out, "sequence", (int64_t)sequence);
    put_named_number(w->out, "chunk_count", (int64_t)canon_chunk_count(manifest));
    COUNTED(w->out, "start_position");
    put_position(w, json, "start_position");
    COUNTED(w->out, "end_position");
    put_position(w, json, "end_position");
}

static void put_encryption(Writer *w)
{
    const json_t *json = field_object(&w->fields, w->manifest->json, "chain_encryption");
    const json_t *argon = field_object(&w->fields, json, "argon2id");

    if (!json) {
        COUNTED(w->out, "chain_encryption", "none");
        return;
    }
    COUNTED(w->out, "chain_encryption", text_of(w, json, "algorithm"), text_of(w, json, "mode"),
            text_of(w, json, "kek_mode"), text_of(w, json, "kek_ref"));
    counted_hex(w->out, field_bytes(&w->fields, json, "wrapped_cek"));
    COUNTED(w->out, argon ? "argon2id" : "argon2id_none");
    if (!argon)
        return;
    counted_hex(w->out, field_bytes(&w->fields, argon, "salt"));
    put_number(w, argon, "memory_kib");
    put_number(w, argon, "iterations");
    put_number(w, argon, "parallelism");
    put_number(w, argon, "key_len");
}

/* A table or a row chunk, with what it is sorted by. */
typedef struct {
    const char *major, *minor;
    size_t place;
    const json_t *json, *table;
} Entry;

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    int order = strcmp(a->major, b->major);

    if (order == 0)
        order = strcmp(a->minor, b->minor);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static void put_chunk(Writer *w, const json_t *chunk)
{
    COUNTED(w->out, text_of(w, chunk, "file"), text_of(w, chunk, "sha256"));
    put_number(w, chunk, "row_count");
}

static void put_tables(Writer *w)
{
    const json_t *list = field_list(&w->fields, w->manifest->json, "tables");
    size_t table_count = json_array_size(list), chunk_count = 0;
    Entry *tables = arena_alloc(w->fields.arena, table_count, sizeof *tables);
    Entry *chunks = arena_alloc(w->fields.arena, canon_chunk_count(w->manifest), sizeof *chunks);

    for (size_t i = 0; i < table_count; i++) {
        const json_t *table = json_array_get(list, i);
        const json_t *own = field_list(&w->fields, table, "chunks");
        tables[i] = (Entry){.major = text_of(w, table, "schema"),
                            .minor = text_of(w, table, "name"),
                            .place = i,
                            .json = table};
        for (size_t j = 0; j < json_array_size(own); j++, chunk_count++) {
            const json_t *chunk = json_array_get(own, j);
            chunks[chunk_count] = (Entry){.major = text_of(w, chunk, "file"),
                                          .minor = "",
                                          .place = chunk_count,
                                          .json = chunk,
                                          .table = table};
        }
    }
    qsort(tables, table_count, sizeof *tables, compare_entries);
    qsort(chunks, chunk_count, sizeof *chunks, compare_entries);
    for (size_t i = 0; i < table_count; i++) {
        COUNTED(w->out, "table", tables[i].major, tables[i].minor);
        put_number(w, tables[i].json, "row_count");
    }
    for (size_t i = 0; i < chunk_count; i++) {
        COUNTED(w->out, "rowchunk");
        put_chunk(w, chunks[i].json);
        if (w->version >= WITH_CHUNKS_TABLE)
            COUNTED(w->out, text_of(w, chunks[i].table, "schema"),
                    text_of(w, chunks[i].table, "name"));
    }
}

static void put_change_chunks(Writer *w)
{
    const json_t *list = field_list(&w->fields, w->manifest->json, "change_chunks");

    for (size_t i = 0; i < json_array_size(list); i++) {
        put_named_number(w->out, "changechunk", (int64_t)i);
        put_chunk(w, json_array_get(list, i));
    }
}

static void put_fingerprint(Writer *w, const json_t *delta, Slice delta_text, const char *key)
{
    Slice table = rawjson_member(delta_text, key);
    char fingerprint[65] = "";

    /* A key spelled with escapes is in the tree, yet not found in the text. */
    if (field_object(&w->fields, delta, key) && !table.data)
        fields_fail(&w->fields, HINT_RESTORE, "a schema change hides its \"%s\"", key);
    else if (table.data && !slice_is(table, "null"))
        fingerprint_table(table, fingerprint);
    COUNTED(w->out, fingerprint);
}

static void put_deltas(Writer *w)
{
    const json_t *list = field_list(&w->fields, w->manifest->json, "schema_delta");
    RawItems texts =
        rawjson_items(list ? rawjson_member(w->manifest->text, "schema_delta") : (Slice){0});

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *delta = json_array_get(list, i);
        Slice text = {0};
        rawjson_next(&texts, NULL, &text);
        put_named_number(w->out, "schemadelta", (int64_t)i);
        COUNTED(w->out, text_of(w, delta, "kind"), text_of(w, delta, "schema"),
                text_of(w, delta, "table"));
        put_fingerprint(w, delta, text, "before");
        put_fingerprint(w, delta, text, "after");
    }
}

static void put_history(Writer *w)
{
    const json_t *list = field_list(&w->fields, w->manifest->json, "schema_history");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        put_named_number(w->out, "schemahistory", (int64_t)i);
        COUNTED(w->out, text_of(w, entry, "stream_id"), text_of(w, entry, "schema"),
                text_of(w, entry, "table"));
        put_position(w, entry, "anchor_position");
        counted_bytes(w->out, field_bytes(&w->fields, entry, "table_json"));
    }
}

size_t canon_chunk_count(const Manifest *manifest)
{
    const json_t *tables = json_object_get(manifest->json, "tables");
    size_t count = json_array_size(json_object_get(manifest->json, "change_chunks"));

    for (size_t i = 0; i < json_array_size(tables); i++)
        count += json_array_size(json_object_get(json_array_get(tables, i), "chunks"));
    return count;
}

bool canon_manifest(const Manifest *manifest, int version, const char *scheme, size_t sequence,
                    Buffer *out, Error *err)
{
    Arena scratch = {0};
    Writer w = {.fields = {.arena = &scratch, .err = err},
                .manifest = manifest,
                .version = version,
                .out = out};

    put_version(out, CANON_MANIFEST, version, scheme);
    put_header(&w, sequence);
    put_encryption(&w);
    put_tables(&w);
    put_change_chunks(&w);
    put_deltas(&w);
    put_history(&w);
    arena_free(&scratch);
    return !w.fields.failed;
}

void canon_catalog(const Catalog *catalog, int version, const char *scheme, Buffer *out)
{
    put_version(out, CANON_CATALOG, version, scheme);
    put_named_number(out, "format_version", catalog->format_version);
    COUNTED(out, "source_engine", catalog->source_engine);
    put_named_number(out, "restorable_from_segment", (int64_t)catalog->restorable_from);
    put_named_number(out, "segment_count", (int64_t)catalog->recorded_count);
    for (size_t i = 0; i < catalog->recorded_count; i++) {
        const CatalogSegment *each = &catalog->recorded[i];
        put_named_number(out, "segment", (int64_t)i);
        COUNTED(out, each->segment.id, each->segment.dir, each->full_path, each->start.engine,
                each->start.token, each->end.engine, each->end.token);
        counted_number(out, (int64_t)each->incremental_paths.count);
        for (size_t j = 0; j < each->incremental_paths.count; j++) {
            counted_number(out, (int64_t)j);
            COUNTED(out, each->incremental_paths.items[j]);
        }
    }
}
