#include "chain/summary.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/scan.h"
#include "base/text.h"
#include "chain/rawjson.h"
#include "chain/schema/read.h"
#include "chain/schema/shared.h"

/* Far past any real count, and low enough that no sum of them overflows. */
#define MOST_ROWS (INT64_C(1) << 42)

typedef struct {
    Fields fields;
    const Manifest *manifest;
    const Segment *segment;
    Dialect dialect;
    Summary *summary;
    ChunkRef *chunks;
    size_t chunk_room;
} Reader;

static const char *hold_text(Pool *pool, Slice text, Pooled **held)
{
    *held = pool_hold(pool, text);
    if (!(*held)->text)
        (*held)->text = arena_strndup(&(*held)->arena, text.data, text.size);
    return (*held)->text;
}

typedef struct {
    Slice tables, views, sequences;
} SchemaParts;

static bool split_schema(Slice text, SchemaParts *out)
{
    RawItems members = rawjson_items(text);
    Slice key, value, null = slice_of("null");

    *out = (SchemaParts){null, null, null};
    while (rawjson_next(&members, &key, &value)) {
        if (slice_is(key, "Tables"))
            out->tables = value;
        else if (slice_is(key, "Views"))
            out->views = value;
        else if (slice_is(key, "Sequences"))
            out->sequences = value;
    }
    return members.is_object && !members.broken;
}

static bool share_sequences(Reader *reader, const SchemaParts *parts, Pool *pool, Buffer *text)
{
    Summary *summary = reader->summary;
    Arena scratch = {0};
    Sequences ignored;

    rawjson_compact(parts->sequences, text);
    summary->link.sequences = hold_text(pool, buffer_slice(text), &summary->sequences);
    bool ok = summary->sequences->holders > 1 ||
              sequences_parse(summary->link.sequences, &scratch, &ignored, reader->fields.err);
    arena_free(&scratch);
    return ok;
}

static void read_schema(Reader *reader, Pools *pools)
{
    Slice raw = reader->manifest->schema;
    SchemaParts parts;
    Buffer text = {0};

    if (!split_schema(raw, &parts) || memchr(raw.data, '\0', raw.size))
        fields_fail(&reader->fields, HINT_RESTORE, "\"schema\" is missing, or is not an object");
    if (reader->fields.failed)
        return;
    Pooled *item = reader->summary->schema = shared_schema_hold(
        &pools->schemas, parts.tables, parts.views, reader->dialect, reader->fields.err);
    reader->summary->link.schema = item ? item->value : NULL;
    reader->fields.failed = !item || !share_sequences(reader, &parts, &pools->sequences, &text);
    buffer_free(&text);
}

static Digest read_sha256(Fields *fields, const json_t *json, const char *file)
{
    Digest digest = {0};
    Buffer bytes = {0};

    if (text_hex_decode(slice_of(field_peek(fields, json, "sha256")), &bytes) &&
        bytes.size == sizeof digest.bytes)
        memcpy(digest.bytes, bytes.data, bytes.size);
    else
        fields_fail(fields, HINT_RESTORE, "chunk %s has no valid sha256", file);
    buffer_free(&bytes);
    return digest;
}

/* table is the entry of tables[] that lists the chunk, or NULL for a change chunk. */
static void add_chunk(Reader *reader, const json_t *json, const json_t *table)
{
    Fields *fields = &reader->fields;
    Summary *summary = reader->summary;
    const char *file = field_peek(fields, json, "file");
    size_t index = summary->link.chunk_count++;
    ChunkRef *chunk = &reader->chunks[index];

    *chunk = (ChunkRef){
        .key = fields_path(fields, reader->segment->dir, file),
        .sha256 = read_sha256(fields, json, file),
        .row_count = (uint64_t)field_count(fields, json, "row_count", MOST_ROWS),
        .codec = reader->segment->codec,
        .holds_changes = !table,
    };
    summary->link.record_count += chunk->row_count;
    if (!field_object(fields, json, "encryption"))
        return;
    if (!summary->seals)
        summary->seals = arena_alloc(fields->arena, reader->chunk_room, sizeof *summary->seals);
    summary->seals[index] = seal_read_chunk(fields, reader->manifest, json, table, index);
    summary->seals[index].key = summary->key;
    chunk->seal = &summary->seals[index];
    summary->link.encrypted = true;
}

static void add_chunks(Reader *reader, const json_t *list, const json_t *table)
{
    for (size_t i = 0; i < json_array_size(list) && !reader->fields.failed; i++)
        add_chunk(reader, json_array_get(list, i), table);
}

static void make_room(Reader *reader, size_t chunk_count)
{
    reader->chunk_room = chunk_count;
    reader->chunks = arena_alloc(reader->fields.arena, chunk_count, sizeof *reader->chunks);
    reader->summary->link.chunks = reader->chunks;
}

/* Only PostgreSQL's tables have a namespace in the schema. */
static const char *read_namespace(Reader *reader, const json_t *json)
{
    return reader->dialect == DIALECT_POSTGRES ? field_text(&reader->fields, json, "schema") : "";
}

static void read_table_data(Reader *reader, const json_t *json, TableData *table)
{
    Fields *fields = &reader->fields;
    Link *link = &reader->summary->link;
    size_t first = link->chunk_count;
    uint64_t rows_before = link->record_count;

    add_chunks(reader, field_list(fields, json, "chunks"), json);
    *table = (TableData){
        .schema = read_namespace(reader, json),
        .name = field_text(fields, json, "name"),
        .row_count = (uint64_t)field_count(fields, json, "row_count", INT64_MAX),
        .chunks = reader->chunks + first,
        .chunk_count = link->chunk_count - first,
    };
    if (field_flag(fields, json, "partial"))
        fields_fail(fields, "run that backup again, to finish it",
                    "table %s was only partly copied", table->name);
    if (table->row_count != link->record_count - rows_before)
        fields_fail(fields, HINT_RESTORE,
                    "table %s has %" PRIu64 " rows but its chunks hold %" PRIu64
                    ", so a chunk was dropped or changed",
                    table->name, table->row_count, link->record_count - rows_before);
}

static void read_tables(Reader *reader, const json_t *list)
{
    Link *link = &reader->summary->link;
    size_t count = json_array_size(list), chunk_count = 0;
    TableData *tables = arena_alloc(reader->fields.arena, count, sizeof *tables);

    for (size_t i = 0; i < count; i++)
        chunk_count += json_array_size(json_object_get(json_array_get(list, i), "chunks"));
    make_room(reader, chunk_count);
    for (size_t i = 0; i < count; i++)
        read_table_data(reader, json_array_get(list, i), &tables[i]);
    link->tables = tables;
    link->table_count = count;
}

static Slice table_key(const char *namespace_name, const char *name, Buffer *scratch)
{
    buffer_truncate(scratch, 0);
    buffer_printf(scratch, "%s%c%s", namespace_name, '\0', name);
    return buffer_slice(scratch);
}

/* The writer lists each table once, even an empty one. Any other would be seeded wrong. */
static void check_tables_are_listed(Reader *reader)
{
    Link *link = &reader->summary->link;
    Buffer name = {0};
    Map listed = {0};

    for (size_t i = 0; i < link->table_count && !reader->fields.failed; i++) {
        const TableData *table = &link->tables[i];
        Slice key = table_key(table->schema, table->name, &name);
        if (map_get(&listed, key))
            fields_fail(&reader->fields, HINT_RESTORE, "table %s is listed twice", table->name);
        map_put(&listed, key, link);
    }
    for (size_t i = 0; !reader->fields.failed && i < link->schema->table_count; i++) {
        const Table *table = &link->schema->tables[i];
        if (!map_get(&listed, table_key(table->schema, table->name, &name)))
            fields_fail(&reader->fields, HINT_RESTORE,
                        "table %s is in its schema, but its rows are not listed", table->name);
    }
    buffer_free(&name);
    map_free(&listed);
}

static void read_chunks(Reader *reader)
{
    Fields *fields = &reader->fields;
    const json_t *tables = field_list(fields, reader->manifest->json, "tables");
    const json_t *changes = field_list(fields, reader->manifest->json, "change_chunks");

    if (reader->summary->link.is_full) {
        if (json_array_size(changes))
            fields_fail(fields, HINT_RESTORE, "it is a full, yet lists change chunks");
        read_tables(reader, tables);
        check_tables_are_listed(reader);
    } else {
        make_room(reader, json_array_size(changes));
        add_chunks(reader, changes, NULL);
    }
}

static const Table *read_delta_table(Reader *reader, const json_t *delta, const char *key)
{
    const json_t *json = field_object(&reader->fields, delta, key);

    if (!json)
        return NULL;
    Table *table = arena_alloc(reader->fields.arena, 1, sizeof *table);
    schema_read_table(&reader->fields, json, reader->dialect, table);
    return table;
}

static void read_delta(Reader *reader, const json_t *json, Delta *delta)
{
    Fields *fields = &reader->fields;
    const char *kind = field_peek(fields, json, "kind");
    const json_t *fill = field_object(fields, json, "add_column_fill");

    if (text_equal(kind, "drop_table"))
        delta->kind = DELTA_DROP_TABLE;
    else if (text_equal(kind, "add_table"))
        delta->kind = DELTA_ADD_TABLE;
    else if (text_equal(kind, "alter_table"))
        delta->kind = DELTA_ALTER_TABLE;
    else
        fields_fail(fields, HINT_UPGRADE, "unknown kind of schema change \"%s\"", kind);
    delta->schema = read_namespace(reader, json);
    delta->table = field_text(fields, json, "table");
    delta->before = read_delta_table(reader, json, "before");
    delta->after = read_delta_table(reader, json, "after");
    if (!*field_peek(fields, fill, "skipped")) {
        delta->filled = field_names(fields, fill, "columns");
        delta->fill_rows = (uint64_t)field_count(fields, fill, "rows", MOST_ROWS);
    }
}

static void read_deltas(Reader *reader)
{
    const json_t *list = field_list(&reader->fields, reader->manifest->json, "schema_delta");
    size_t count = json_array_size(list);
    Delta *deltas = arena_alloc(reader->fields.arena, count, sizeof *deltas);

    for (size_t i = 0; i < count; i++)
        read_delta(reader, json_array_get(list, i), &deltas[i]);
    reader->summary->link.deltas = deltas;
    reader->summary->link.delta_count = count;
}

/* The writer notes each table that it first sees a change for. Nothing else in that note can stand
 * in for the schema, so one that is malformed is passed over. */
static void read_history(Reader *reader)
{
    const json_t *list = json_object_get(reader->manifest->json, "schema_history");
    Link *link = &reader->summary->link;

    for (size_t i = 0; link->schema && i < json_array_size(list); i++) {
        const char *space = json_string_value(json_object_get(json_array_get(list, i), "schema"));
        const char *table = json_string_value(json_object_get(json_array_get(list, i), "table"));

        link->names_unknown_table |=
            table && !schema_table(link->schema, space ? space : "", table);
    }
}

/* From v0.156.3 on. The version is free text, and a build from source says only "dev". */
static bool writer_transcodes(const Manifest *manifest)
{
    static const uint64_t first[] = {0, 156, 3};
    const char *text = json_string_value(json_object_get(manifest->json, "sluice_version"));
    Slice version = slice_of(text ? text : "");
    uint64_t part;

    scan_skip(&version, "v");
    for (size_t i = 0; i < ARRAY_LEN(first); i++) {
        if (!scan_number(scan_digits(&version), 10, &part))
            return false;
        if (part != first[i])
            return part > first[i] && (i > 0 || scan_skip(&version, "."));
        scan_skip(&version, ".");
    }
    return true;
}

static void read_identity(Reader *reader)
{
    const Manifest *manifest = reader->manifest;
    Fields *fields = &reader->fields;
    Link *link = &reader->summary->link;
    const char *parent = field_peek(fields, manifest->json, "parent_backup_id");

    if (!schema_dialect(manifest->source_engine, &reader->dialect))
        fields_fail(fields, HINT_UPGRADE, "unknown source engine \"%s\"", manifest->source_engine);
    link->is_full = text_equal(manifest->kind, "full");
    if (!link->is_full && !text_equal(manifest->kind, "incremental"))
        fields_fail(fields, HINT_UPGRADE, "unknown kind \"%s\"", manifest->kind);
    link->created_ns = manifest->created_ns;
    link->start = field_position(fields, manifest->json, "start_position");
    link->end = field_position(fields, manifest->json, "end_position");
    link->redacted = field_object(fields, manifest->json, "redaction") != NULL;
    link->transcoded = writer_transcodes(manifest);
    manifest_read_id(manifest, fields, link->end, link->id);
    if (strlen(parent) >= sizeof link->parent_id)
        fields_fail(fields, HINT_RESTORE, "its parent \"%s\" is not a backup id", parent);
    snprintf(link->parent_id, sizeof link->parent_id, "%s", parent);
}

Summary *summary_new(const Manifest *manifest, const char *key, const Segment *segment,
                     Pools *pools, Error *err)
{
    Summary *summary = summary_hold(mem_alloc(1, sizeof *summary));
    Reader reader = {.fields = {.arena = &summary->arena, .err = err},
                     .manifest = manifest,
                     .segment = segment,
                     .summary = summary};

    summary->arena = (Arena){.next = summary->room, .left = sizeof summary->room};
    summary->version = manifest->version;
    summary->source_engine =
        hold_text(&pools->engines, slice_of(manifest->source_engine), &summary->engine);
    summary->link.key = arena_strdup(&summary->arena, key);
    summary->link.manifest_bytes = manifest->text.size;
    read_identity(&reader);
    if (summary->link.is_full)
        summary->key = seal_read_key(&reader.fields, manifest);
    summary->link.encrypted = summary->key != NULL;
    read_schema(&reader, pools);
    read_chunks(&reader);
    read_deltas(&reader);
    read_history(&reader);
    if (!reader.fields.failed)
        return summary;
    summary_release(summary);
    return NULL;
}

Summary *summary_hold(Summary *summary)
{
    summary->holders++;
    return summary;
}

void summary_release(Summary *summary)
{
    if (!summary || --summary->holders > 0)
        return;
    shared_schema_release(summary->schema);
    pool_release(summary->sequences);
    pool_release(summary->engine);
    arena_free(&summary->arena);
    free(summary);
}
