/* Rows and changes that are given as text. */
#include <stdlib.h>

#include "base/text.h"
#include "tools/synth/misuse.h"
#include "tools/synth/notation/image.h"
#include "tools/synth/writer/json.h"
#include "tools/synth/writer/records.h"
#include "tools/synth/writer/value.h"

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

void image_stage(Synth *w, const SynthTable *table, Image *image)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (!table->columns[i].generated_expr)
            image_add(image, (Given){.name = table->columns[i].name});
    if (table->column_count == 0 || image->count == 0)
        synth_misuse("a full cannot hold rows of %s, which the schema lacks", table->name);
    buffer_truncate(&w->line, 0);
    write_image(w, table, (Spelling){.engine = w->options.engine}, image);
    record_stage(w, table);
}

void synth_row(Synth *w, const char *table, const char *row)
{
    const SynthTable *named = writer_named_table(w, table);
    Image image = {0};

    image_add_row(&image, row);
    image_stage(w, named, &image);
    image_free(&image);
    writer_note(w, (Edit){EDIT_STAGE, named, .after = row});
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
    const SynthTable *named = writer_named_table(w, table);
    Edit edit = {EDIT_DELETE, named, before, after, .is_record = !w->unlogged};

    if (after_member)
        edit.kind = text_equal(kind, "insert") ? EDIT_INSERT : EDIT_UPDATE;
    edit.is_record &= !text_equal(kind, "truncate");
    writer_note(w, edit);
    if (w->unlogged)
        return;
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
