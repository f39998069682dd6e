#include "chain/fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"
#include "base/timefmt.h"
#include "chain/rawjson.h"
#include "store/store.h"

json_t *fields_parse(Slice text, Error *err)
{
    RawShape shape = rawjson_shape(text);
    json_error_t fault;

    if (shape.depth > DOCUMENT_LIMIT_DEPTH) {
        error_set(err, ERROR_DAMAGED, HINT_RESTORE, "JSON nesting passes the limit of %d",
                  DOCUMENT_LIMIT_DEPTH);
        return NULL;
    }
    if (shape.value_count > DOCUMENT_LIMIT_VALUES) {
        error_set(err, ERROR_DAMAGED, HINT_RESTORE, "the JSON passes the limit of %d values",
                  DOCUMENT_LIMIT_VALUES);
        return NULL;
    }
    /* With a repeated key, the text that is signed and the tree that is used could differ. */
    json_t *root = json_loadb(text.size ? text.data : "", text.size,
                              JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (!root)
        error_set(err, ERROR_UNSETTLED, "if no writer is at work, " HINT_RESTORE,
                  "malformed JSON: %s", fault.text);
    return root;
}

void fields_fail(Fields *fields, const char *hint, const char *fmt, ...)
{
    char message[sizeof fields->err->message];
    va_list args;

    if (fields->failed)
        return;
    va_start(args, fmt);
    vsnprintf(message, sizeof message, fmt, args);
    va_end(args);
    error_set(fields->err, ERROR_DAMAGED, hint, "%s", message);
    fields->failed = true;
}

static void wrong_form(Fields *fields, const char *key, const char *form)
{
    fields_fail(fields, HINT_RESTORE, "\"%s\" is not %s", key, form);
}

static const json_t *member(Fields *fields, const json_t *object, const char *key, json_type type,
                            const char *form)
{
    const json_t *value = json_object_get(object, key);

    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value)))
        return value;
    wrong_form(fields, key, form);
    return NULL;
}

static const char *whole_text(Fields *fields, const json_t *value, const char *key)
{
    const char *text = json_string_value(value);

    if (text && strlen(text) == json_string_length(value))
        return text;
    wrong_form(fields, key, "text without a NUL");
    return "";
}

static const char *keep(Fields *fields, const char *text)
{
    return *text ? arena_strdup(fields->arena, text) : "";
}

const char *field_peek(Fields *fields, const json_t *object, const char *key)
{
    const json_t *value = member(fields, object, key, JSON_STRING, "a string");

    return value ? whole_text(fields, value, key) : "";
}

const char *field_text(Fields *fields, const json_t *object, const char *key)
{
    return keep(fields, field_peek(fields, object, key));
}

bool field_flag(Fields *fields, const json_t *object, const char *key)
{
    const json_t *value = member(fields, object, key, JSON_TRUE, "true or false");

    return json_is_true(value);
}

int64_t field_number(Fields *fields, const json_t *object, const char *key)
{
    return json_integer_value(member(fields, object, key, JSON_INTEGER, "an integer"));
}

int64_t field_count(Fields *fields, const json_t *object, const char *key, int64_t most)
{
    int64_t number = field_number(fields, object, key);

    if (number >= 0 && number <= most)
        return number;
    fields_fail(fields, HINT_UPGRADE, "\"%s\" is %" PRId64 ", outside the limits of 0 to %" PRId64,
                key, number, most);
    return 0;
}

int64_t field_time_ns(Fields *fields, const json_t *object, const char *key)
{
    const char *text = field_peek(fields, object, key);
    int64_t unix_ns = 0;

    /* The year 1 is how the writer's language spells "no time". */
    if (*text && !text_starts_with(text, "0001-01-01T") && !time_parse(text, &unix_ns))
        wrong_form(fields, key, "a time");
    return unix_ns;
}

Slice field_bytes(Fields *fields, const json_t *object, const char *key)
{
    Buffer bytes = {0};
    Slice kept = {"", 0};

    if (!text_base64_decode(slice_of(field_peek(fields, object, key)), &bytes))
        wrong_form(fields, key, "base64");
    else if (bytes.size)
        kept = arena_slice(fields->arena, buffer_slice(&bytes));
    buffer_free(&bytes);
    return kept;
}

const char *fields_path(Fields *fields, const char *dir, const char *path)
{
    if (!*path || !store_key_is_safe(path)) {
        fields_fail(fields, HINT_DISTRUST, "the path \"%s\" does not stay inside the store", path);
        return "";
    }
    if (!*dir)
        return arena_strdup(fields->arena, path);
    return arena_printf(fields->arena, "%s%s%s", dir, text_ends_with(dir, "/") ? "" : "/", path);
}

Position field_position(Fields *fields, const json_t *object, const char *key)
{
    const json_t *position = field_object(fields, object, key);

    return (Position){field_text(fields, position, "Engine"),
                      field_text(fields, position, "Token")};
}

Names field_names(Fields *fields, const json_t *object, const char *key)
{
    const json_t *list = member(fields, object, key, JSON_ARRAY, "a list");
    size_t count = json_array_size(list);

    if (count == 0)
        return (Names){0};
    const char **items = arena_alloc(fields->arena, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = keep(fields, whole_text(fields, json_array_get(list, i), key));
    return (Names){items, count};
}

const json_t *field_object(Fields *fields, const json_t *object, const char *key)
{
    return member(fields, object, key, JSON_OBJECT, "an object");
}

const json_t *field_list(Fields *fields, const json_t *object, const char *key)
{
    const json_t *list = member(fields, object, key, JSON_ARRAY, "a list");

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_object(item)) {
            wrong_form(fields, key, "a list of objects");
            return NULL;
        }
    }
    return list;
}

void *field_items(Fields *fields, const json_t *object, const char *key, FieldItemReader *read,
                  size_t item_size, size_t *count)
{
    const json_t *list = field_list(fields, object, key);

    *count = json_array_size(list);
    if (*count == 0)
        return NULL;
    char *items = arena_alloc(fields->arena, *count, item_size);
    for (size_t i = 0; i < *count && !fields->failed; i++)
        read(fields, json_array_get(list, i), items + i * item_size);
    if (fields->failed)
        *count = 0;
    return items;
}
