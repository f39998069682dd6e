#include "replay/rows/tables.h"

#include "replay/names.h"
#include "replay/schema/evolve.h"

Tables tables_of(const Schema *schema, Cursor *cursor, Inferences *inferences)
{
    return (Tables){.schema = schema, .cursor = cursor, .inferences = inferences};
}

void tables_free(Tables *tables)
{
    map_free(&tables->by_name);
    buffer_free(&tables->name);
    arena_free(&tables->arena);
}

static void map_columns(Mapped *mapped, Arena *arena)
{
    const Table *table = mapped->table;
    uint16_t *computed = arena_alloc(arena, table->column_count, sizeof *computed);

    mapped->identity = identity_of(table, arena);
    mapped->column_names = arena_alloc(arena, table->column_count, sizeof(Slice));
    mapped->before_places = arena_alloc(arena, table->column_count, sizeof(uint16_t));
    mapped->after_places = arena_alloc(arena, table->column_count, sizeof(uint16_t));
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
    Target *target = tables->hand_made_in;

    if (tables->writer && !task_wait(tables->writer, err))
        return false;
    if (!target->ops->describe(target, schema, name, tables->schema->dialect, &tables->arena,
                               &mapped->table, err))
        return false;
    if (!mapped->table) {
        inferences_doubt(tables->inferences, mapped->name);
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
    tables->cursor->schema.hand_made =
        names_with(tables->cursor->schema.hand_made, mapped->name, tables->inferences->arena);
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
    mapped->name = names_qualify(schema, name, &tables->arena);
    if (!filter_takes(&tables->cursor->policy.filter, schema, name) ||
        (!table && !tables->hand_made_in))
        return true;
    mapped->table = table;
    if (!table && !find_hand_made(tables, schema, name, mapped, err))
        return false;
    map_columns(mapped, &tables->arena);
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
    *out = arena_alloc(&tables->arena, 1, sizeof **out);
    if (!resolve(tables, schema, name, *out, err))
        return false;
    map_put(&tables->by_name, buffer_slice(&tables->name), *out);
    return true;
}
