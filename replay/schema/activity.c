#include "replay/schema/activity.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"

/* An update leaves out each large value that it does not change, so a wide table can have very
 * many shapes. Past this many, only one that brings a new column is kept. */
enum { COMMON_SHAPES = 32 };

static bool is_shape(Names shape, Image image)
{
    for (size_t i = 0; i < shape.count && i < image.count; i++)
        if (!slice_is(image.fields[i].name, shape.items[i]))
            return false;
    return shape.count == image.count;
}

static bool brings_news(const TableActivity *table, Image image, Arena *arena)
{
    for (size_t i = 0; i < image.count; i++) {
        const char *column = arena_slice(arena, image.fields[i].name).data;

        if (image.fields[i].kind == VALUE_NULL ? !activity_has_columns(table, column, column)
                                               : !activity_has_value(table, column))
            return true;
    }
    return false;
}

/* NULL if there is no room for one more, and it is not needed. */
static RowShape *find_shape(TableActivity *table, Image image, Arena *arena)
{
    Arena scratch = {0};

    for (size_t i = 0; i < table->shape_count; i++)
        if (is_shape(table->shapes[i].columns, image))
            return &table->shapes[i];

    bool wanted = table->shape_count < COMMON_SHAPES || brings_news(table, image, &scratch);
    arena_free(&scratch);
    if (!wanted)
        return NULL;

    RowShape *shapes = arena_alloc(arena, table->shape_count + 1, sizeof *shapes);
    const char **columns = arena_alloc(arena, image.count, sizeof *columns);
    for (size_t i = 0; i < image.count; i++)
        columns[i] = arena_slice(arena, image.fields[i].name).data;
    for (size_t i = 0; i < table->shape_count; i++)
        shapes[i] = table->shapes[i];
    table->shapes = shapes;
    shapes[table->shape_count] =
        (RowShape){{columns, image.count}, arena_alloc(arena, image.count, sizeof(bool))};
    return &shapes[table->shape_count++];
}

bool activity_note(void *context, const Record *record, Error *err)
{
    Activity *activity = context;
    /* Other sources put the database's name there, and their schemas do not. */
    const char *schema = activity->dialect == DIALECT_POSTGRES ? record->schema : "";

    (void)err;
    if (record->kind == RECORD_BEGIN || record->kind == RECORD_COMMIT)
        return true;
    buffer_truncate(&activity->key, 0);
    buffer_append(&activity->key, schema, strlen(schema) + 1);
    buffer_puts(&activity->key, record->table);

    TableActivity *table = map_get(&activity->by_name, buffer_slice(&activity->key));
    if (!table) {
        table = arena_alloc(&activity->arena, 1, sizeof *table);
        table->schema = arena_strdup(&activity->arena, schema);
        table->name = arena_strdup(&activity->arena, record->table);
        table->had_rows = record->kind == RECORD_UPDATE || record->kind == RECORD_DELETE;
        map_put(&activity->by_name, buffer_slice(&activity->key), table);
        ARRAY_PUSH(activity->tables, activity->count, table);
    }
    table->inserts += record->kind == RECORD_INSERT;
    table->updates += record->kind == RECORD_UPDATE;
    table->deletes += record->kind == RECORD_DELETE;
    table->truncated |= record->kind == RECORD_TRUNCATE;
    table->rows_gained += (record->kind == RECORD_INSERT) - (record->kind == RECORD_DELETE);
    if (record->kind == RECORD_TRUNCATE)
        table->rows_gained = 0;

    RowShape *shape =
        record->after.count ? find_shape(table, record->after, &activity->arena) : NULL;
    for (size_t i = 0; shape && i < record->after.count; i++)
        shape->has_value[i] |= record->after.fields[i].kind != VALUE_NULL;
    return true;
}

void activity_free(Activity *activity)
{
    free((void *)activity->tables);
    map_free(&activity->by_name);
    buffer_free(&activity->key);
    arena_free(&activity->arena);
    *activity = (Activity){.dialect = activity->dialect};
}

const TableActivity *activity_of(const Activity *activity, const char *schema, const char *name)
{
    for (size_t i = 0; i < activity->count; i++) {
        const TableActivity *table = activity->tables[i];
        if (text_equal(table->name, name) && (!*schema || text_equal(table->schema, schema)))
            return table;
    }
    return NULL;
}

bool activity_has_columns(const TableActivity *table, const char *a, const char *b)
{
    for (size_t i = 0; table && i < table->shape_count; i++)
        if (names_contain(table->shapes[i].columns, a) &&
            names_contain(table->shapes[i].columns, b))
            return true;
    return false;
}

bool activity_has_value(const TableActivity *table, const char *column)
{
    for (size_t i = 0; table && i < table->shape_count; i++)
        for (size_t j = 0; j < table->shapes[i].columns.count; j++)
            if (table->shapes[i].has_value[j] &&
                text_equal(table->shapes[i].columns.items[j], column))
                return true;
    return false;
}
