#include "replay/log/keys.h"

const Index *record_primary_key(const Link *link, const Record *record)
{
    const Table *table = schema_table(link->schema, record->schema, record->table);

    return table ? table->primary_key : NULL;
}

static const Field *find_value(Image image, const char *column)
{
    for (size_t i = 0; i < image.count; i++)
        if (slice_equal(image.fields[i].name, slice_of(column)))
            return image.fields[i].kind == VALUE_NULL ? NULL : &image.fields[i];
    return NULL;
}

bool image_find_key(Image image, const Index *key, Field *fields)
{
    for (size_t i = 0; i < key->part_count; i++) {
        const Field *field = find_value(image, key->parts[i].column);

        if (!field)
            return false;
        fields[i] = *field;
    }
    return true;
}

/* The scanner bounds how deep lists nest. */
static void encode_field(const Field *field, Buffer *out)
{
    bool has_members = field->kind == VALUE_LIST || field->kind == VALUE_MAP;
    size_t sizes[] = {field->kind, field->name.size,
                      has_members ? field->members.count : field->text.size};

    buffer_append(out, sizes, sizeof sizes);
    buffer_append(out, field->name.data, field->name.size);
    for (size_t i = 0; has_members && i < field->members.count; i++)
        encode_field(&field->members.fields[i], out);
    if (!has_members)
        buffer_append(out, field->text.data, field->text.size);
}

bool record_encode_key(const Record *record, Image image, const Index *key, Buffer *out)
{
    buffer_truncate(out, 0);
    buffer_append(out, record->schema, strlen(record->schema) + 1);
    buffer_append(out, record->table, strlen(record->table) + 1);
    for (size_t i = 0; i < key->part_count; i++) {
        const Field *field = find_value(image, key->parts[i].column);

        if (!field)
            return false;
        encode_field(field, out);
    }
    return true;
}

bool record_is_fixed(const Link *link, const Record *record)
{
    const Index *key = record->kind == RECORD_TRUNCATE ? NULL : record_primary_key(link, record);
    Buffer before = {0}, after = {0};

    if (!key || record->kind != RECORD_UPDATE)
        return !key;

    bool changes_key = record_encode_key(record, record->before, key, &before) &&
                       record_encode_key(record, record->after, key, &after) &&
                       !slice_equal(buffer_slice(&before), buffer_slice(&after));
    buffer_free(&before);
    buffer_free(&after);
    return changes_key;
}
