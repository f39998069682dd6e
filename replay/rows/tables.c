#include "replay/rows/tables.h"

#include <stdio.h>
#include <stdlib.h>

#include "replay/names.h"
#include "replay/target/diff.h"

void tables_free(Tables *tables)
{
    map_free(&tables->by_name);
    buffer_free(&tables->name);
    arena_free(&tables->own);
}

bool column_is_computed(const Column *column, Dialect source)
{
    Arena arena = {0};
    Error ignored;
    Cell value = {0};

    if (*column->generated || column->default_kind != DEFAULT_EXPRESSION)
        return column->type.auto_increment;
    bool constant =
        cell_from_default(column, source, &arena, &value, &ignored) && value.state != CELL_ABSENT;
    arena_free(&arena);
    return !constant;
}

static void map_columns(Mapped *mapped, Arena *arena)
{
    const Table *table = mapped->table;
    uint16_t *computed = arena_alloc(arena, table->column_count, sizeof *computed);

    mapped->identity = identity_of(table, arena);
    mapped->column_names = arena_alloc(arena, table->column_count, sizeof(Slice));
    mapped->guesses = arena_alloc(arena, 2 * table->column_count, sizeof(uint16_t));
    mapped->computed.places = computed;
    for (size_t i = 0; i < table->column_count; i++) {
        mapped->column_names[i] = slice_of(table->columns[i].name);
        if (!mapped->hand_made && column_is_computed(&table->columns[i], table->dialect))
            computed[mapped->computed.count++] = (uint16_t)i;
    }
}

static bool find_hand_made(Tables *tables, const char *schema, const char *name, Mapped *mapped,
                           Error *err)
{
    Target *target = tables->target;

    if (tables->writer && !task_wait(tables->writer, err))
        return false;
    if (!target->ops->describe(target, schema, name, tables->schema->dialect, &tables->own,
                               &mapped->table, err))
        return false;
    if (!mapped->table) {
        error_set(err, ERROR_REFUSED, NULL,
                  "the chain has rows for table %s, which its manifests do not describe",
                  mapped->name);
        error_hint(err,
                   "create the table in the target as the source has it, or add "
                   "--exclude-table '%s'",
                   name);
        return false;
    }
    mapped->hand_made = true;
    tables->cursor->hand_made = names_with(tables->cursor->hand_made, mapped->name, tables->arena);
    return true;
}

static bool resolve(Tables *tables, const char *schema, const char *name, Mapped *mapped,
                    Error *err)
{
    /* Only PostgreSQL's tables have a namespace; other sources put the database's name there. */
    if (tables->schema->dialect != DIALECT_POSTGRES)
        schema = "";
    const Table *table = schema_table(tables->schema, schema, name);
    if (table)
        schema = table->schema;
    mapped->name = names_qualify(schema, name, &tables->own);
    if (!filter_takes(&tables->cursor->filter, schema, name) ||
        (tables->only && (!table || !filter_takes(tables->only, schema, name))))
        return true;
    mapped->table = table;
    if (!table && !find_hand_made(tables, schema, name, mapped, err))
        return false;
    map_columns(mapped, &tables->own);
    return true;
}

bool tables_find(Tables *tables, const char *schema, const char *name, Mapped **out, Error *err)
{
    buffer_truncate(&tables->name, 0);
    if (tables->schema->dialect == DIALECT_POSTGRES)
        buffer_append(&tables->name, schema, strlen(schema) + 1);
    buffer_puts(&tables->name, name);
    *out = map_get(&tables->by_name, buffer_slice(&tables->name));
    if (*out)
        return true;
    *out = arena_alloc(&tables->own, 1, sizeof **out);
    if (!resolve(tables, schema, name, *out, err))
        return false;
    map_put(&tables->by_name, buffer_slice(&tables->name), *out);
    return true;
}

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

static bool check_retired(Tables *tables, const Mapped *mapped, Slice name, Arena *arena,
                          Error *err)
{
    if (names_contain(tables->cursor->retired_columns, names_of_column(mapped->table, name, arena)))
        return true;
    return FAIL(err, ERROR_REFUSED,
                mapped->hand_made ? "add the column to the table in the target"
                                  : "take a new full backup and add --reseed --yes",
                "a record of %s names column \"%.*s\", which the target lacks", mapped->name,
                (int)name.size, name.data);
}

/* MySQL may log an unsigned value as signed bits, whose meaning depends on the column's width. If
 * that changed in this link, a value that fits the old width could be of either. */
static bool type_for_bits(const Tables *tables, const Mapped *mapped, const Column *column,
                          const Field *field, const Type **type, Error *err)
{
    const Table *old_table = schema_table(tables->previous, "", mapped->table->name);
    int place = old_table ? table_column(old_table, column->name) : -1;
    const Type *old = place < 0 ? NULL : &old_table->columns[place].type;
    char digits[24];

    snprintf(digits, sizeof digits, "%.*s", (int)field->text.size, field->text.data);
    if (!old || old->kind != TYPE_INTEGER || !old->is_unsigned || old->width >= 64 ||
        diff_same_type(old, *type) || strtoll(digits, NULL, 10) < -(1LL << (old->width - 1)))
        return true;
    *type = old;
    return tables->accept_inferred ||
           FAIL(err, ERROR_REFUSED,
                "take a new full backup and add --reseed --yes; or add "
                "--accept-inferred to read it at the old width",
                "column %s.%s changed its width in this link, and the value logged as %s could be "
                "from before or after",
                mapped->name, column->name, digits);
}

static bool convert_image(Tables *tables, const Mapped *mapped, Image image, uint16_t *guesses,
                          bool in_change, Arena *arena, const Cell **out, Error *err)
{
    const Table *table = mapped->table;
    Cell *row = arena_alloc(arena, table->column_count, sizeof *row);

    *out = row;
    for (size_t i = 0; i < image.count; i++) {
        const Field *field = &image.fields[i];
        int place = place_of(mapped, field->name, i < table->column_count ? &guesses[i] : NULL);

        if (place < 0) {
            if (!check_retired(tables, mapped, field->name, arena, err))
                return false;
            continue;
        }
        const Column *column = &table->columns[place];
        const Type *type = &column->type;
        if (tables->previous && table->dialect == DIALECT_MYSQL && field->kind == VALUE_INTEGER &&
            field->text.data[0] == '-' && !type_for_bits(tables, mapped, column, field, &type, err))
            return false;
        if (!*column->generated &&
            !cell_from_field(field, type, table->dialect, in_change, arena, &row[place], err))
            return WRAP(err, "%s.%s", mapped->name, column->name);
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
                    "set REPLICA IDENTITY FULL on the source, take a new full "
                    "backup and add --reseed --yes; or use --exclude-table",
                    "a change to %s does not say which row it means, as part of the key is a "
                    "generated column",
                    mapped->name);
    for (size_t i = 0; i < identity->stored.count; i++)
        if (before[identity->stored.places[i]].state != CELL_ABSENT)
            return true;
    return FAIL(err, ERROR_DAMAGED, "run tailrace verify on the store",
                "a change to %s does not say which row it means", mapped->name);
}

static bool check_new_row(const Tables *tables, const Mapped *mapped, const Record *record,
                          const Cell *row, Error *err)
{
    ColumnList needed = record->kind == RECORD_ROW ? mapped->identity.stored : mapped->computed;

    for (size_t i = 0; i < needed.count; i++) {
        const char *column = mapped->table->columns[needed.places[i]].name;
        if (row[needed.places[i]].state != CELL_ABSENT)
            continue;
        if (record->kind == RECORD_ROW)
            return FAIL(err, ERROR_DAMAGED, "run tailrace verify on the store",
                        "a row of %s lacks column \"%s\"", mapped->name, column);
        if (!tables->accept_inferred)
            return FAIL(err, ERROR_REFUSED,
                        "take a new full backup and add --reseed --yes; or add "
                        "--accept-inferred to let the target compute it",
                        "a row of %s was inserted before column \"%s\" was added, and no link "
                        "holds the value that it then got",
                        mapped->name, column);
    }
    return true;
}

bool tables_convert(Tables *tables, Mapped *mapped, const Record *record, Arena *arena, Change *out,
                    Error *err)
{
    RecordKind kind = record->kind;
    bool inserts = kind == RECORD_ROW || kind == RECORD_INSERT;

    *out = (Change){.op = inserts                 ? ROWS_INSERT
                          : kind == RECORD_UPDATE ? ROWS_UPDATE
                          : kind == RECORD_DELETE ? ROWS_DELETE
                                                  : ROWS_CLEAR};
    if ((kind == RECORD_UPDATE || kind == RECORD_DELETE) &&
        !(convert_image(tables, mapped, record->before, mapped->guesses, true, arena, &out->before,
                        err) &&
          check_before(mapped, out->before, err)))
        return false;
    if (!inserts && kind != RECORD_UPDATE)
        return true;
    return convert_image(tables, mapped, record->after,
                         mapped->guesses + mapped->table->column_count, kind != RECORD_ROW, arena,
                         &out->after, err) &&
           (!inserts || check_new_row(tables, mapped, record, out->after, err));
}
