/* Tables, rows and changes that are given as text. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/writer/json.h"
#include "tools/synth/writer/records.h"
#include "tools/synth/writer/value.h"
#include "tools/synth/writer/words.h"

typedef struct {
    const char *name;
    const char *text;
    bool is_json;
} Given;

typedef struct {
    Given *items;
    size_t count;
} Image;

const SynthTable *synth_table(Synth *w, const char *spec)
{
    const SynthTable *table = synth_table_parse(spec, &w->arena);

    w->schema = table_set_with(w->schema, table->schema, table->name, table, &w->arena);
    return table;
}

/* One that the schema lacks has only its name. */
static const SynthTable *named_table(Synth *w, const char *name)
{
    Words scan = {name, name, &w->arena};
    SynthTable bare = {0};

    words_table_name(&scan, &bare.schema, &bare.name);
    const SynthTable *table = table_set_find(w->schema, bare.schema, bare.name);
    return table ? table : arena_copy(&w->arena, &bare, 1, sizeof bare);
}

void synth_drop_table(Synth *w, const char *table)
{
    const SynthTable *named = named_table(w, table);

    w->schema = table_set_with(w->schema, named->schema, named->name, NULL, &w->arena);
}

static Given scan_given(Words *scan)
{
    Given given = {.name = words_name(scan)};

    words_expect(scan, "=");
    given.is_json = words_peek(scan) == '`';
    if (given.is_json || words_peek(scan) == '\'')
        given.text = words_quoted(scan);
    else if (!words_take(scan, "NULL"))
        given.text = words_until(scan, ",");
    return given;
}

/* A column that the image has already keeps its value. */
static void image_add(Image *image, const char *row, Arena *arena)
{
    Words scan = {row, row, arena};

    while (words_peek(&scan)) {
        Given given = scan_given(&scan);
        bool known = false;
        for (size_t i = 0; i < image->count; i++)
            known |= text_equal(image->items[i].name, given.name);
        if (!known)
            ARRAY_PUSH(image->items, image->count, given);
        if (words_peek(&scan))
            words_expect(&scan, ",");
    }
}

static int compare_given(const void *a, const void *b)
{
    return strcmp(((const Given *)a)->name, ((const Given *)b)->name);
}

/* member is NULL for a row of a full. rest fills in the columns that row does not name. */
static void write_image(Synth *w, const SynthTable *table, const char *member, const char *row,
                        const char *rest)
{
    Spelling spelling = {w->options.engine, member != NULL};
    Arena arena = {0};
    Image image = {0};

    image_add(&image, row, &arena);
    image_add(&image, rest, &arena);
    for (size_t i = 0; !member && i < table->column_count; i++) {
        Given null = {.name = table->columns[i].name};
        bool known = table->columns[i].generated_expr != NULL;
        for (size_t k = 0; k < image.count; k++)
            known |= text_equal(image.items[k].name, null.name);
        if (!known)
            ARRAY_PUSH(image.items, image.count, null);
    }
    if (image.count > 0)
        qsort(image.items, image.count, sizeof(Given), compare_given);
    if (member && image.count > 0)
        buffer_printf(&w->line, ",\"%s\":", member);
    for (size_t i = 0; i < image.count; i++) {
        const Given *given = &image.items[i];
        const SynthColumn *column = synth_table_column(table, given->name);
        wire_member(i ? "," : "{", given->name, &w->line);
        buffer_putc(&w->line, ':');
        if (given->is_json)
            buffer_puts(&w->line, given->text);
        else
            write_value(spelling, column ? &column->type : NULL, given->text, &w->line);
    }
    buffer_puts(&w->line, image.count > 0 ? "}" : "");
    free(image.items);
    arena_free(&arena);
}

void synth_row(Synth *w, const char *table, const char *row)
{
    const SynthTable *named = named_table(w, table);

    if (named->column_count == 0)
        synth_misuse("a full cannot hold rows of %s, which the schema lacks", table);
    buffer_truncate(&w->line, 0);
    write_image(w, named, NULL, row, "");
    record_stage(w, named);
}

static void write_change(Synth *w, const char *kind, const char *table, const char *before,
                         const char *after_member, const char *after)
{
    const SynthTable *named = named_table(w, table);
    bool began = record_begin(w, kind, named);

    write_image(w, named, "before", before, "");
    if (after_member)
        write_image(w, named, after_member, after, before);
    record_end(w, began);
}

void synth_insert(Synth *w, const char *table, const char *row)
{
    write_change(w, "insert", table, "", "row", row);
}

void synth_update(Synth *w, const char *table, const char *before, const char *after)
{
    write_change(w, "update", table, before, "after", after);
}

void synth_delete(Synth *w, const char *table, const char *before)
{
    write_change(w, "delete", table, before, NULL, NULL);
}

void synth_truncate(Synth *w, const char *table)
{
    write_change(w, "truncate", table, "", NULL, NULL);
}
