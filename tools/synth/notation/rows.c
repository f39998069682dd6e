/* Tables, rows and changes that are given as text. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/notation/words.h"
#include "tools/synth/writer/json.h"
#include "tools/synth/writer/records.h"
#include "tools/synth/writer/value.h"

/* One name=value of a row. */
typedef struct {
    const char *name;
    const char *text; /* NULL for SQL's NULL */
    bool is_json;
} Given;

/* A row under construction. A zeroed Image is empty. */
typedef struct {
    Arena arena;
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
    Words scan = words_of(name, &w->arena);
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
static void image_add(Image *image, Given given)
{
    for (size_t i = 0; i < image->count; i++)
        if (text_equal(image->items[i].name, given.name))
            return;
    ARRAY_PUSH(image->items, image->count, given);
}

static void image_add_row(Image *image, const char *row)
{
    Words scan = words_of(row, &image->arena);

    while (words_peek(&scan)) {
        image_add(image, scan_given(&scan));
        if (words_peek(&scan))
            words_expect(&scan, ",");
    }
}

static void image_free(Image *image)
{
    free(image->items);
    arena_free(&image->arena);
}

static int compare_given(const void *a, const void *b)
{
    return strcmp(((const Given *)a)->name, ((const Given *)b)->name);
}

/* Appends an image that has a column or more to w->line, sorted by name. */
static void write_image(Synth *w, const SynthTable *table, Spelling spelling, Image *image)
{
    qsort(image->items, image->count, sizeof(Given), compare_given);
    for (size_t i = 0; i < image->count; i++) {
        const Given *given = &image->items[i];
        const SynthColumn *column = synth_table_column(table, given->name);
        wire_member(i ? "," : "{", given->name, &w->line);
        buffer_putc(&w->line, ':');
        if (given->is_json)
            buffer_puts(&w->line, given->text);
        else
            write_value(spelling, column ? &column->type : NULL, given->text, &w->line);
    }
    buffer_putc(&w->line, '}');
}

void synth_row(Synth *w, const char *table, const char *row)
{
    const SynthTable *named = named_table(w, table);
    Image image = {0};

    image_add_row(&image, row);
    for (size_t i = 0; i < named->column_count; i++)
        if (!named->columns[i].generated_expr)
            image_add(&image, (Given){.name = named->columns[i].name});
    if (named->column_count == 0 || image.count == 0)
        synth_misuse("a full cannot hold rows of %s, which the schema lacks", table);
    buffer_truncate(&w->line, 0);
    write_image(w, named, (Spelling){.engine = w->options.engine}, &image);
    record_stage(w, named);
    image_free(&image);
}

/* rest fills in the columns that row does not name. With neither, the member is left out. */
static void write_member(Synth *w, const SynthTable *table, const char *member, const char *row,
                         const char *rest)
{
    Image image = {0};

    image_add_row(&image, row);
    image_add_row(&image, rest);
    if (image.count > 0) {
        buffer_printf(&w->line, ",\"%s\":", member);
        write_image(w, table, (Spelling){.engine = w->options.engine, .in_change = true}, &image);
    }
    image_free(&image);
}

/* after_member names the second image, or is NULL if there is none. */
static void write_change(Synth *w, const char *kind, const char *table, const char *before,
                         const char *after_member, const char *after)
{
    const SynthTable *named = named_table(w, table);
    bool began = record_begin(w, kind, named);

    write_member(w, named, "before", before, "");
    if (after_member)
        write_member(w, named, after_member, after, before);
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
