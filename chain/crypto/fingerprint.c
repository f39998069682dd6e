/* The hash is over the writer's own rendering, so this edits the text and never renders it anew. */
#include "chain/crypto/fingerprint.h"

#include <stdlib.h>

#include "base/digest.h"
#include "chain/fields.h"
#include "chain/rawjson.h"

typedef void Edit(Slice value, Buffer *out);

typedef struct {
    const char *key;
    Edit *edit;        /* rewrites the member's value; */
    const char *fixed; /* or this replaces it; with neither, the member is removed */
} Rule;

static void put_as_is(Slice value, Buffer *out)
{
    buffer_append(out, value.data, value.size);
}

static void put_member(Slice key, Slice value, const Rule *rule, Buffer *out)
{
    while (rule->key && !slice_is(key, rule->key))
        rule++;
    if (rule->key && !rule->edit && !rule->fixed)
        return;
    buffer_puts(out, out->data[out->size - 1] == '{' ? "\"" : ",\"");
    put_as_is(key, out);
    buffer_puts(out, "\":");
    if (rule->edit)
        rule->edit(value, out);
    else
        put_as_is(rule->fixed ? slice_of(rule->fixed) : value, out);
}

/* rules ends with a zeroed one. */
static void put_object(Slice object, const Rule *rules, Buffer *out)
{
    RawItems members = rawjson_items(object);
    Slice key, value;

    if (!members.is_object) {
        put_as_is(object, out);
        return;
    }
    buffer_putc(out, '{');
    while (rawjson_next(&members, &key, &value))
        put_member(key, value, rules, out);
    buffer_putc(out, '}');
}

typedef struct {
    Slice text;
    json_t *name; /* decoded, since escapes sort differently */
} Item;

static int compare_names(const void *left, const void *right)
{
    const Item *a = left, *b = right;
    const char *x = json_string_value(a->name), *y = json_string_value(b->name);
    int order = strcmp(x ? x : "", y ? y : "");

    return order ? order : (a->text.data > b->text.data) - (a->text.data < b->text.data);
}

typedef enum { AS_WRITTEN, BY_NAME } ListOrder;

static void put_list(Slice list, Edit *edit, ListOrder order, Buffer *out)
{
    RawItems steps = rawjson_items(list);
    Item *items = NULL;
    size_t count = 0;
    Slice text;

    while (!steps.is_object && rawjson_next(&steps, NULL, &text)) {
        Slice name = order == BY_NAME ? rawjson_member(text, "Name") : (Slice){0};
        json_t *decoded =
            name.data ? json_loadb(name.data, name.size, JSON_DECODE_ANY, NULL) : NULL;
        ARRAY_PUSH(items, count, (Item){text, decoded});
    }
    if (count == 0) {
        put_as_is(list, out);
        return;
    }
    qsort(items, count, sizeof *items, compare_names);
    for (size_t i = 0; i < count; i++) {
        buffer_putc(out, i ? ',' : '[');
        edit(items[i].text, out);
        json_decref(items[i].name);
    }
    buffer_putc(out, ']');
    free(items);
}

static void put_type(Slice type, Buffer *out)
{
    static const Rule rules[] = {
        {.key = "enum_type_name"},
        {.key = "inet_family"},
        {.key = "macaddr_width"},
        {.key = "element", .edit = put_type},
        {.key = "domain_base_type", .edit = put_type},
        {0},
    };

    put_object(type, rules, out);
}

static void put_column(Slice column, Buffer *out)
{
    static const Rule rules[] = {{.key = "on_update_current_timestamp"},
                                 {.key = "identity"},
                                 {.key = "type", .edit = put_type},
                                 {0}};
    const char *default_after = rawjson_member(column, "nullable").data ? "nullable" : "type";
    bool has_default = rawjson_member(column, "default").data != NULL;
    RawItems members = rawjson_items(column);
    Slice key, value;

    buffer_putc(out, '{');
    while (rawjson_next(&members, &key, &value)) {
        put_member(key, value, rules, out);
        if (!has_default && slice_is(key, default_after))
            buffer_puts(out, ",\"default\":{\"kind\":\"None\"}");
    }
    buffer_putc(out, '}');
}

static void put_columns(Slice list, Buffer *out)
{
    put_list(list, put_column, AS_WRITTEN, out);
}

static void put_index(Slice index, Buffer *out)
{
    put_object(index, (const Rule[]){{.key = "ConstraintNamed"}, {0}}, out);
}

static void put_indexes(Slice list, Buffer *out)
{
    put_list(list, put_index, BY_NAME, out);
}

static void put_sorted(Slice list, Buffer *out)
{
    put_list(list, put_as_is, BY_NAME, out);
}

static void put_table(Slice table, Buffer *out)
{
    static const Rule rules[] = {
        {.key = "Columns", .edit = put_columns},
        {.key = "PrimaryKey", .edit = put_index},
        {.key = "Indexes", .edit = put_indexes},
        {.key = "ForeignKeys", .edit = put_sorted},
        {.key = "CheckConstraints", .edit = put_sorted},
        {.key = "ExcludeConstraints", .edit = put_sorted},
        {.key = "Policies", .edit = put_sorted},
        {0},
    };

    put_object(table, rules, out);
}

static void put_tables(Slice list, Buffer *out)
{
    put_list(slice_is(list, "null") ? slice_of("[]") : list, put_table, AS_WRITTEN, out);
}

static void put_sequence(Slice sequence, Buffer *out)
{
    static const Rule rules[] = {{.key = "LastValue", .fixed = "0"},
                                 {.key = "LastValueIsCalled", .fixed = "false"},
                                 {.key = "LastValueValid", .fixed = "false"},
                                 {0}};

    put_object(sequence, rules, out);
}

static void put_sequences(Slice list, Buffer *out)
{
    put_list(list, put_sequence, BY_NAME, out);
}

void fingerprint_schema(Slice schema, char out[65])
{
    static const Rule rules[] = {
        {.key = "Tables", .edit = put_tables}, {.key = "Sequences", .edit = put_sequences}, {0}};
    Buffer compact = {0}, edited = {0};

    rawjson_compact(schema, &compact);
    /* The edits recurse as deep as the text goes. */
    if (rawjson_shape(schema).depth <= DOCUMENT_LIMIT_DEPTH)
        put_object(buffer_slice(&compact), rules, &edited);
    Digest digest = digest_of(buffer_slice(&edited));
    digest_hex(&digest, out);
    buffer_free(&compact);
    buffer_free(&edited);
}

void fingerprint_table(Slice table, char out[65])
{
    Buffer schema = {0};

    buffer_puts(&schema, "{\"Tables\":[");
    put_as_is(table, &schema);
    buffer_puts(&schema, "],\"Views\":null,\"Sequences\":null}");
    fingerprint_schema(buffer_slice(&schema), out);
    buffer_free(&schema);
}
