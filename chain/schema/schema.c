#include "chain/schema.h"

#include "base/digest.h"
#include "base/text.h"
#include "chain/schema/read.h"

bool schema_dialect(const char *source_engine, Dialect *out)
{
    static const struct {
        const char *engine;
        Dialect dialect;
    } engines[] = {
        {"postgres", DIALECT_POSTGRES},
        {"postgres-trigger", DIALECT_POSTGRES},
        {"mysql", DIALECT_MYSQL},
        {"mariadb", DIALECT_MYSQL},
        {"planetscale", DIALECT_MYSQL},
        {"vitess", DIALECT_MYSQL},
        {"mydumper", DIALECT_MYSQL},
        {"sqlite", DIALECT_SQLITE},
        {"sqlite-trigger", DIALECT_SQLITE},
        {"d1", DIALECT_SQLITE},
        {"d1-trigger", DIALECT_SQLITE},
        /* The writer reads a flat file by loading it into SQLite. */
        {"csv", DIALECT_SQLITE},
        {"tsv", DIALECT_SQLITE},
        {"ndjson", DIALECT_SQLITE},
    };

    for (size_t i = 0; i < ARRAY_LEN(engines); i++) {
        if (text_equal(source_engine, engines[i].engine)) {
            *out = engines[i].dialect;
            return true;
        }
    }
    return false;
}

static void read_view(Fields *fields, const json_t *json, void *item)
{
    *(View *)item = (View){
        .schema = field_text(fields, json, "Schema"),
        .name = field_text(fields, json, "Name"),
        .definition = field_text(fields, json, "Definition"),
        .materialized = field_flag(fields, json, "Materialized"),
    };
}

const Schema *schema_parse(const char *text, Dialect dialect, Arena *arena, Error *err)
{
    Fields fields = {.arena = arena, .err = err};
    json_t *root = fields_parse(slice_of(text), err);

    if (!root)
        return NULL;
    const json_t *list = field_list(&fields, root, "Tables");
    Schema *schema = arena_alloc(arena, 1, sizeof *schema);
    Table *tables = arena_alloc(arena, json_array_size(list), sizeof *tables);

    for (size_t i = 0; i < json_array_size(list); i++)
        schema_read_table(&fields, json_array_get(list, i), dialect, &tables[i]);
    schema->dialect = dialect;
    schema->tables = tables;
    schema->table_count = json_array_size(list);
    schema->views =
        field_items(&fields, root, "Views", read_view, sizeof(View), &schema->view_count);
    text = arena_strdup(arena, text);
    schema->text_parts = (Names){arena_copy(arena, &text, 1, sizeof text), 1};
    schema->digest = arena_strdup(arena, digest_text(slice_of(text)).text);
    json_decref(root);
    return fields.failed ? NULL : schema;
}

const char *schema_text(const Schema *schema, Arena *arena)
{
    Names parts = schema->text_parts;
    size_t size = 1;

    for (size_t i = 0; i < parts.count; i++)
        size += strlen(parts.items[i]);

    char *text = arena_alloc(arena, size, 1), *end = text;
    for (size_t i = 0; i < parts.count; i++)
        end = stpcpy(end, parts.items[i]);
    return text;
}

static void read_sequence(Fields *fields, const json_t *json, Sequence *out)
{
    *out = (Sequence){
        .schema = field_text(fields, json, "Schema"),
        .name = field_text(fields, json, "Name"),
        .data_type = field_text(fields, json, "DataType"),
        .owner_table = field_text(fields, json, "OwnedByTable"),
        .owner_column = field_text(fields, json, "OwnedByColumn"),
        .start = field_number(fields, json, "Start"),
        .increment = field_number(fields, json, "Increment"),
        .min_value = field_number(fields, json, "MinValue"),
        .max_value = field_number(fields, json, "MaxValue"),
        .cache = field_number(fields, json, "Cache"),
        .last_value = field_number(fields, json, "LastValue"),
        .cycle = field_flag(fields, json, "Cycle"),
        .is_called = field_flag(fields, json, "LastValueIsCalled"),
        .last_value_valid = field_flag(fields, json, "LastValueValid"),
    };
}

bool sequences_parse(const char *text, Arena *arena, Sequences *out, Error *err)
{
    Fields fields = {.arena = arena, .err = err};

    *out = (Sequences){0};
    if (!*text || text_equal(text, "null"))
        return true;
    json_t *list = fields_parse(slice_of(text), err);
    if (!list)
        return false;
    size_t count = json_array_size(list);
    Sequence *items = arena_alloc(arena, count, sizeof *items);
    if (!json_is_array(list))
        fields_fail(&fields, HINT_RESTORE, "\"Sequences\" is not a list");
    for (size_t i = 0; i < count; i++)
        read_sequence(&fields, json_array_get(list, i), &items[i]);
    json_decref(list);
    if (!fields.failed)
        *out = (Sequences){items, count};
    return !fields.failed;
}

const Table *schema_table(const Schema *schema, const char *namespace_name, const char *name)
{
    /* Most callers walk one schema and look each table up in another that has the same order. So
     * the search goes round from the last place that it found, and thousands of tables cost no more
     * each than ten. Names are unique, so where it starts does not change the answer. */
    static _Thread_local size_t last_place;
    size_t count = schema->table_count, place = last_place;

    for (size_t tried = 0; tried < count; tried++, place++) {
        place = place < count ? place : 0;
        const Table *table = &schema->tables[place];
        if (text_equal(table->name, name) &&
            (!*table->schema || text_equal(table->schema, namespace_name))) {
            last_place = place;
            return table;
        }
    }
    return NULL;
}

bool names_contain(Names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++)
        if (text_equal(names.items[i], name))
            return true;
    return false;
}
