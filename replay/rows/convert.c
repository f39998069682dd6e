#include "replay/rows/convert.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/target/diff.h"

typedef struct {
    Tables *tables;
    const Mapped *mapped;
    bool in_change; /* else it is a row of a full */
    Arena *arena;
} Conversion;

/* The place of a record's field, or -1. Records of one table nearly always share a shape. */
static int place_of(const Mapped *mapped, Slice name, uint16_t *guess)
{
    size_t count = mapped->table->column_count;

    if (guess && slice_equal(mapped->column_names[*guess], name))
        return *guess;
    for (size_t i = 0; i < count; i++) {
        if (!slice_equal(mapped->column_names[i], name))
            continue;
        if (guess)
            *guess = (uint16_t)i;
        return (int)i;
    }
    return -1;
}

/* Late rows may still name a column that was dropped. */
static bool check_retired(const Conversion *c, Slice name, Error *err)
{
    const Mapped *mapped = c->mapped;

    if (names_contain(c->tables->cursor->schema.retired_columns,
                      names_of_column(mapped->table, name, c->arena)))
        return true;
    c->tables->met_stranger = c->tables->unjudged && !mapped->hand_made;
    inferences_doubt(c->tables->inferences, mapped->name);
    return FAIL(err, ERROR_REFUSED,
                mapped->hand_made ? "add the column to the table in the target" : HINT_HEAL,
                "a record of %s names column \"%.*s\", which the target lacks", mapped->name,
                (int)name.size, name.data);
}

/* MySQL may log an unsigned value as signed bits, whose meaning depends on the column's width. If
 * that changed in this link, a value that fits the old width could be of either. */
static bool type_for_bits(const Conversion *c, const Column *column, const Field *field,
                          const Type **type, Error *err)
{
    const Table *old_table = schema_table(c->tables->previous, "", c->mapped->table->name);
    int place = old_table ? table_column(old_table, column->name) : -1;
    const Type *old = place < 0 ? NULL : &old_table->columns[place].type;
    char digits[24];

    snprintf(digits, sizeof digits, "%.*s", (int)field->text.size, field->text.data);
    if (!old || old->kind != TYPE_INTEGER || !old->is_unsigned || old->width >= 64 ||
        diff_same_type(old, *type) || strtoll(digits, NULL, 10) < -(1LL << (old->width - 1)))
        return true;
    *type = old;
    return tables_accept(c->tables, c->mapped->name, err,
                         HINT_HEAL_OR_ACCEPT("reads it at the old width, perhaps wrongly"),
                         "column %s.%s changed its width, and a value logged as negative could "
                         "be from before or after",
                         c->mapped->name, column->name);
}

/* For text that MySQL keeps in another character set than UTF-8. */
static bool trusts_writer(const Conversion *c, const Column *column, Slice text)
{
    Error unaccepted;

    if (c->tables->transcoded)
        return true;
    return c->in_change && !utf8_is_ascii(text) && !cell_shows_misreading(text, &column->type) &&
           tables_accept(c->tables, c->mapped->name, &unaccepted, NULL,
                         "the writer may have misread the %s text of %s.%s", column->type.charset,
                         c->mapped->name, column->name);
}

static bool convert_field(const Conversion *c, const Column *column, const Field *field, Cell *out,
                          Error *err)
{
    Dialect source = c->mapped->table->dialect;
    const Type *type = &column->type;
    bool may_be_bits = c->tables->previous && source == DIALECT_MYSQL &&
                       field->kind == VALUE_INTEGER && field->text.data[0] == '-';
    Type as_utf8;

    if (*column->generated)
        return true;
    if (source == DIALECT_MYSQL && cell_has_other_charset(type) &&
        trusts_writer(c, column, field->text)) {
        as_utf8 = *type;
        as_utf8.charset = "";
        type = &as_utf8;
    }
    if (may_be_bits && !type_for_bits(c, column, field, &type, err))
        return false;
    if (cell_from_field(field, type, source, c->in_change, c->arena, out, err))
        return true;
    /* The chunk's hash was right, so the value is from before or after a change of type, or the
     * writer spoiled it. Either way a later full has the right one. */
    if (c->in_change)
        inferences_doubt(c->tables->inferences, c->mapped->name);
    return WRAP(err, "%s.%s", c->mapped->name, column->name);
}

/* The name that a column, or with a column one of its labels, has now; NULL if it never had that
 * one. */
static const char *present_name(const Mapped *mapped, const char *column, Slice old_name)
{
    for (size_t i = 0; i < mapped->old_names.count; i++) {
        const Rename *old = &mapped->old_names.items[i];

        if (old->kind == (column ? RENAME_LABEL : RENAME_COLUMN) && slice_is(old_name, old->from) &&
            (!column || text_equal(old->column, column)))
            return old->to;
    }
    return NULL;
}

/* For a table in which something was renamed. A row from before n2 took the place of n has both,
 * and then n2 is the one that counts. So the fields under an old name go first. */
static bool convert_renamed(const Conversion *c, Image image, Cell *row, Error *err)
{
    const Mapped *mapped = c->mapped;

    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < image.count; i++) {
            Field field = image.fields[i];
            const char *name = present_name(mapped, NULL, field.name);

            if ((name != NULL) != (pass == 0))
                continue;

            int place = place_of(mapped, name ? slice_of(name) : field.name, NULL);
            if (place < 0 && !check_retired(c, field.name, err))
                return false;
            if (place < 0 || row[place].state != CELL_ABSENT)
                continue;

            const Column *column = &mapped->table->columns[place];
            const char *label =
                field.kind == VALUE_STRING ? present_name(mapped, column->name, field.text) : NULL;
            if (label)
                field.text = slice_of(label);
            if (!convert_field(c, column, &field, &row[place], err))
                return false;
        }
    }
    return true;
}

static bool convert_image(const Conversion *c, Image image, uint16_t *last_places, const Cell **out,
                          Error *err)
{
    const Table *table = c->mapped->table;
    Cell *row = arena_alloc(c->arena, table->column_count, sizeof *row);

    *out = row;
    if (c->mapped->old_names.count)
        return convert_renamed(c, image, row, err);
    for (size_t i = 0; i < image.count; i++) {
        const Field *field = &image.fields[i];
        uint16_t *guess = i < table->column_count ? &last_places[i] : NULL;
        int place = place_of(c->mapped, field->name, guess);
        bool ok = place < 0 ? check_retired(c, field->name, err)
                            : convert_field(c, &table->columns[place], field, &row[place], err);
        if (!ok)
            return false;
    }
    return true;
}

static bool check_before(const Mapped *mapped, const Cell *before, Error *err)
{
    const Identity *identity = &mapped->identity;

    if (identity_key(identity, before) || row_has(before, identity->stored))
        return true;
    if (identity->generated_key)
        return FAIL(err, ERROR_REFUSED,
                    "set REPLICA IDENTITY FULL on the source, then " HINT_RESEED
                    ". Or add --exclude-table, which leaves the table behind",
                    "a change to %s does not say which row it means, as part of the key is a "
                    "generated column",
                    mapped->name);
    for (size_t i = 0; i < identity->stored.count; i++)
        if (before[identity->stored.places[i]].state != CELL_ABSENT)
            return true;
    return FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a change to %s does not say which row it means",
                mapped->name);
}

/* The first of columns that row lacks, or NULL. */
static const char *first_absent(const Table *table, const Cell *row, ColumnList columns)
{
    for (size_t i = 0; i < columns.count; i++)
        if (row[columns.places[i]].state == CELL_ABSENT)
            return table->columns[columns.places[i]].name;
    return NULL;
}

static bool check_full_row(const Mapped *mapped, const Cell *row, Error *err)
{
    const char *absent = first_absent(mapped->table, row, mapped->identity.stored);

    return !absent || FAIL(err, ERROR_DAMAGED, HINT_VERIFY, "a row of %s lacks column \"%s\"",
                           mapped->name, absent);
}

static bool check_inserted(const Conversion *c, const Cell *row, Error *err)
{
    const char *absent = first_absent(c->mapped->table, row, c->mapped->computed);

    return !absent ||
           tables_accept(
               c->tables, c->mapped->name, err,
               HINT_HEAL_OR_ACCEPT("has the target make up another value"),
               "a row of %s was inserted before column \"%s\" was added, and no link holds the "
               "value that it then got",
               c->mapped->name, absent);
}

static bool convert_before(const Conversion *c, const Record *record, Change *out, Error *err)
{
    return convert_image(c, record->before, c->mapped->before_places, &out->before, err) &&
           check_before(c->mapped, out->before, err);
}

static bool convert_after(const Conversion *c, const Record *record, Change *out, Error *err)
{
    return convert_image(c, record->after, c->mapped->after_places, &out->after, err);
}

bool convert_record(Tables *tables, Mapped *mapped, const Record *record, Arena *arena, Change *out,
                    Error *err)
{
    const Conversion c = {.tables = tables,
                          .mapped = mapped,
                          .in_change = record->kind != RECORD_ROW,
                          .arena = arena};

    switch (record->kind) {
    case RECORD_ROW:
        *out = (Change){.op = ROWS_INSERT};
        return convert_after(&c, record, out, err) && check_full_row(mapped, out->after, err);
    case RECORD_INSERT:
        *out = (Change){.op = ROWS_INSERT};
        return convert_after(&c, record, out, err) && check_inserted(&c, out->after, err);
    case RECORD_UPDATE:
        *out = (Change){.op = ROWS_UPDATE};
        return convert_before(&c, record, out, err) && convert_after(&c, record, out, err);
    case RECORD_DELETE:
        *out = (Change){.op = ROWS_DELETE};
        return convert_before(&c, record, out, err);
    default:
        *out = (Change){.op = ROWS_CLEAR};
        return true;
    }
}

bool convert_change(Tables *tables, const Record *record, Arena *arena, TableChange *out,
                    Error *err)
{
    Mapped *mapped;

    out->mapped = NULL;
    if (!tables_find(tables, record->schema, record->table, &mapped, err))
        return false;
    if (!mapped->table)
        return true;
    out->mapped = mapped;
    if (!convert_record(tables, mapped, record, arena, &out->change, err))
        return false;
    /* Here, since folding may yet cancel an insert with its delete. */
    const Cell *row = out->change.after ? out->change.after : out->change.before;
    for (size_t i = 0; row && i < mapped->counters.count; i++)
        id_range_note(mapped->ranges[i], row[mapped->counters.places[i]]);
    return true;
}
