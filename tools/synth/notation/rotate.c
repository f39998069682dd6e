/* synth_rotate: works out the source's rows from the edits that were given as text. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/notation/image.h"
#include "tools/synth/writer/state.h"

typedef struct {
    const SynthTable *table; /* only its name counts; NULL once the row is deleted */
    Image image;
    bool is_staged; /* it waits for the next full */
} Row;

typedef struct {
    Row *rows;
    size_t count;
    Arena arena; /* the strings of every image */
} Contents;

static bool is_same_table(const SynthTable *a, const SynthTable *b)
{
    return a && text_equal(a->name, b->name) && text_equal(a->schema, b->schema);
}

static Image read_image(Contents *contents, const char *row)
{
    Image image = {.arena = contents->arena};

    image_add_row(&image, row ? row : "");
    contents->arena = image.arena;
    image.arena = (Arena){0};
    return image;
}

static bool has_values(const Image *row, const Image *wanted)
{
    for (size_t i = 0; i < wanted->count; i++) {
        const Given *given = image_find(row, wanted->items[i].name);
        const char *ours = given ? given->text : NULL, *theirs = wanted->items[i].text;

        if (ours && theirs ? !text_equal(ours, theirs) : ours != theirs)
            return false;
    }
    return true;
}

/* Drops the columns that table lacks, and gives its new ones their literal defaults. */
static void fit_to(const SynthTable *table, Image *row)
{
    size_t kept = 0;

    for (size_t i = 0; i < row->count; i++)
        if (synth_table_column(table, row->items[i].name))
            row->items[kept++] = row->items[i];
    row->count = kept;
    for (const SynthColumn *c = table->columns; c < table->columns + table->column_count; c++) {
        const char *value = c->default_literal;

        if (value && c->type.form == FORM_BOOLEAN)
            value = *value == 't' || *value == '1' ? "t" : "f";
        if (!c->generated_expr)
            image_add(row, (Given){c->name, value});
    }
}

static void edit_row(const Edit *edit, const Image *after, Row *row)
{
    Given *given;

    switch (edit->kind) {
    case EDIT_UPDATE:
        for (size_t i = 0; i < after->count; i++) {
            if ((given = image_find(&row->image, after->items[i].name)))
                *given = after->items[i];
            else
                image_add(&row->image, after->items[i]);
        }
        break;
    case EDIT_DEFINE:
        fit_to(edit->table, &row->image);
        break;
    case EDIT_RENAME_TABLE:
        row->table = edit->renamed;
        break;
    case EDIT_RENAME_COLUMN:
        if ((given = image_find(&row->image, edit->old_name)))
            given->name = edit->new_name;
        break;
    default:
        row->table = NULL;
    }
}

static void apply(Contents *contents, const Edit *edit)
{
    Image before = read_image(contents, edit->before), after = read_image(contents, edit->after);

    if (edit->kind == EDIT_STAGE || edit->kind == EDIT_INSERT) {
        if (edit->kind == EDIT_INSERT && edit->table->column_count > 0)
            fit_to(edit->table, &after);
        ARRAY_PUSH(contents->rows, contents->count,
                   (Row){edit->table, after, edit->kind == EDIT_STAGE});
        image_free(&before);
        return;
    }
    for (Row *row = contents->rows; row < contents->rows + contents->count; row++) {
        if (edit->kind == EDIT_FULL) {
            row->table = row->is_staged ? row->table : NULL;
            row->is_staged = false;
        } else if (!row->is_staged && is_same_table(row->table, edit->table) &&
                   has_values(&row->image, &before)) {
            edit_row(edit, &after, row);
            if (edit->is_record)
                break;
        }
    }
    image_free(&before);
    image_free(&after);
}

const char *synth_rotate(Synth *w, unsigned flags)
{
    Contents contents = {0};

    for (size_t i = 0; i < w->edit_count; i++)
        apply(&contents, &w->edits[i]);
    for (Row *row = contents.rows; row < contents.rows + contents.count; row++) {
        const SynthTable *table =
            row->table ? table_set_find(w->schema, row->table->schema, row->table->name) : NULL;

        if (table && !row->is_staged)
            image_stage(w, table, &row->image);
        image_free(&row->image);
    }
    free(contents.rows);
    arena_free(&contents.arena);
    size_t edit_count = w->edit_count;
    for (size_t i = edit_count; i-- > 0 && w->edits[i].kind != EDIT_FULL;)
        if (w->edits[i].kind == EDIT_STAGE)
            w->edits[i].kind = EDIT_INSERT;
    const char *id = synth_full(w, flags);
    /* Unlike any other full, this one does not say anew what the rows are. */
    w->edit_count = edit_count;
    return id;
}
