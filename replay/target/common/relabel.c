#include "replay/target/common/relabel.h"

#include "base/text.h"

/* A check may name the old label, so the table's checks go until the rows have the new one. */
static void allow_both(Table *table, size_t place, const Rename *rename, Arena *arena)
{
    Column *columns = arena_copy(arena, table->columns, table->column_count, sizeof *columns);
    Type *type = &columns[place].type;

    while (type->element) {
        Type *inner = arena_copy(arena, type->element, 1, sizeof *inner);
        type->check_count = 0;
        type->element = inner;
        type = inner;
    }

    const char **labels = arena_alloc(arena, type->labels.count + 1, sizeof *labels);
    size_t count = 0;
    for (size_t i = 0; i < type->labels.count; i++) {
        labels[count++] = type->labels.items[i];
        if (text_equal(type->labels.items[i], rename->from))
            labels[count++] = rename->to;
    }
    type->labels = (Names){labels, count};
    table->columns = columns;
    table->check_count = 0;
}

static bool migrate(Target *target, const Schema *from, const Schema *to, Error *err)
{
    Fault fault;

    return target->ops->migrate(target, from, to, (Sequences){0}, &fault, err) &&
           (fault.kind == FAULT_NONE || FAIL(err, ERROR_REFUSED, NULL, "%s", fault.detail));
}

bool relabel_rows(Target *target, const Schema *schema, const Rename *rename, Relabeller update,
                  Error *err)
{
    Arena arena = {0};
    Table *tables = arena_copy(&arena, schema->tables, schema->table_count, sizeof *tables);
    Schema both = *schema;

    both.tables = tables;
    for (Table *table = tables; table < tables + schema->table_count; table++)
        for (size_t i = 0; i < table->column_count; i++)
            if (rename_reaches(schema, rename, table, &table->columns[i]))
                allow_both(table, i, rename, &arena);

    bool ok = migrate(target, schema, &both, err);
    for (const Table *table = tables; table < tables + schema->table_count; table++)
        for (const Column *c = table->columns; ok && c < table->columns + table->column_count; c++)
            if (!*c->generated && type_base(&c->type)->kind == TYPE_ENUM &&
                rename_reaches(schema, rename, table, c))
                ok = update(target, table, c, rename, err);
    ok = ok && migrate(target, &both, renames_apply(schema, (Renames){rename, 1}, &arena), err);
    arena_free(&arena);
    return ok;
}
