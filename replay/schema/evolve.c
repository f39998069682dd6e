#include "replay/schema/evolve.h"

#include "base/text.h"
#include "chain/chunk/cell.h"
#include "replay/names.h"
#include "replay/schema/relax.h"
#include "replay/schema/widen.h"
#include "replay/target/diff.h"
#include "replay/target/traits.h"

typedef struct {
    Evolution result;
    const SchemaChange *change;
    const Verdicts *verdicts;
    Arena *arena;
} Draft;

static const Column *column_named(const Table *table, const char *name)
{
    int place = table_column(table, name);

    return place < 0 ? NULL : &table->columns[place];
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

const char *column_implicit_default(const Column *column, Dialect source)
{
    const Type *type = &column->type;

    if (source != DIALECT_MYSQL || column->nullable || column->default_kind != DEFAULT_NONE)
        return NULL;
    switch (type->kind) {
    case TYPE_BOOLEAN:
    case TYPE_INTEGER:
    case TYPE_DECIMAL:
    case TYPE_FLOAT:
        return "0";
    case TYPE_CHAR:
    case TYPE_VARCHAR:
    case TYPE_TEXT:
    case TYPE_SET:
        return "";
    case TYPE_ENUM:
        return type->labels.count ? type->labels.items[0] : NULL;
    default:
        return NULL;
    }
}

/* The loosen_ functions give what holds both the rows from before the change and those after. */

/* The column's default is what the target's old rows get. */
static Column loosen_added(Draft *d, const Table *from, const Column *added)
{
    const char *name = names_of_column(from, slice_of(added->name), d->arena);
    const char *value = column_implicit_default(added, from->dialect);
    bool is_given = d->change && schema_change_fills(d->change, from, added);
    Column loose = *added;

    if (is_given)
        value = NULL;
    for (size_t i = 0; d->verdicts && i < d->verdicts->fill_count; i++) {
        if (text_equal(d->verdicts->fills[i].column, name)) {
            value = d->verdicts->fills[i].value;
            is_given = true;
        }
    }
    if (is_given || value) {
        loose.default_kind = value ? DEFAULT_LITERAL : DEFAULT_NONE;
        loose.default_text = value ? value : "";
        loose.type.auto_increment = false;
    } else if (!added->nullable && added->default_kind == DEFAULT_NONE &&
               !added->type.auto_increment) {
        d->result.unfilled =
            names_with(d->result.unfilled, names_of_table(from, d->arena), d->arena);
    }
    loose.nullable = !loose.type.auto_increment;
    return loose;
}

static Column loosen_kept(Draft *d, const Column *old, const Column *now)
{
    Column loose = *now;

    loose.nullable = old->nullable || now->nullable;
    if (!diff_same_type(&old->type, &now->type) &&
        !widen_types(&old->type, &now->type, d->arena, &loose.type))
        loose.type = now->type;
    /* A serial whose sequence another table has come to share is recorded as a plain default. Its
     * counter must make way before that table is made, since the sequence takes the counter's name.
     */
    loose.type.auto_increment &= now->default_kind == DEFAULT_NONE || now->type.auto_increment;
    return loose;
}

static Column loosen_dropped(const Table *from, const Column *old)
{
    Column loose = *old;

    loose.nullable = !index_has_column(from->primary_key, old->name);
    loose.default_kind = DEFAULT_NONE;
    loose.default_text = "";
    loose.type.auto_increment = false;
    return loose;
}

static void loosen_columns(Draft *d, const Table *from, const Table *to, Table *loose)
{
    Column *columns = arena_alloc(d->arena, from->column_count + to->column_count, sizeof *columns);
    size_t count = 0;

    /* A generated column that changes is left out, and computed afresh after the rows. */
    for (const Column *old = from->columns; old < from->columns + from->column_count; old++) {
        const Column *now = column_named(to, old->name);
        bool same_source = now && text_equal(old->generated, now->generated);
        if (same_source && (!*old->generated || diff_same_type(&old->type, &now->type)))
            columns[count++] = loosen_kept(d, old, now);
        else if (!*old->generated)
            columns[count++] = loosen_dropped(from, old);
    }
    for (const Column *now = to->columns; now < to->columns + to->column_count; now++) {
        const Column *old = column_named(from, now->name);
        if (!*now->generated && (!old || *old->generated))
            columns[count++] = loosen_added(d, from, now);
    }
    loose->columns = columns;
    loose->column_count = count;
}

bool index_has_same_columns(const Index *a, const Index *b)
{
    for (size_t i = 0; i < a->part_count && i < b->part_count; i++)
        if (!text_equal(a->parts[i].column, b->parts[i].column))
            return false;
    return a->part_count == b->part_count;
}

/* Copies the items that no step drops. */
static void *undropped(const void *items, size_t *count, size_t size, Steps steps, Arena *arena)
{
    char *kept = arena_alloc(arena, *count, size);
    size_t kept_count = 0;

    for (size_t i = 0; i < *count; i++) {
        const void *item = (const char *)items + i * size;
        size_t s = 0;
        while (s < steps.count && steps.items[s].index != item && steps.items[s].check != item &&
               steps.items[s].foreign_key != item)
            s++;
        if (s == steps.count)
            memcpy(kept + size * kept_count++, item, size);
    }
    *count = kept_count;
    return kept;
}

static Table loosen_table(Draft *d, const Table *from, const Table *to)
{
    Steps steps = diff_tables(from, to, d->arena);
    Arena *arena = d->arena;
    Table loose = *from;

    if (steps.count == 0)
        return *to;
    d->result.altered = names_with(d->result.altered, names_of_table(to, arena), arena);
    loosen_columns(d, from, to, &loose);
    if (from->primary_key &&
        (!to->primary_key || !index_has_same_columns(from->primary_key, to->primary_key)))
        loose.primary_key = NULL;
    loose.indexes = undropped(from->indexes, &loose.index_count, sizeof(Index), steps, arena);
    loose.checks = undropped(from->checks, &loose.check_count, sizeof(Check), steps, arena);
    loose.exclusions =
        undropped(from->exclusions, &loose.exclusion_count, sizeof(Check), steps, arena);
    loose.foreign_keys =
        undropped(from->foreign_keys, &loose.foreign_key_count, sizeof(ForeignKey), steps, arena);
    /* Without its primary key, nothing holds a dropped key column to NOT NULL. */
    for (size_t i = 0; !loose.primary_key && i < loose.column_count; i++)
        if (!column_named(to, loose.columns[i].name))
            ((Column *)loose.columns)[i].nullable = true;
    return loose;
}

static const Schema *with_tables(const Schema *like, Table *tables, size_t count, Arena *arena)
{
    Schema *schema = arena_copy(arena, like, 1, sizeof *like);

    relax_orphan_keys(tables, count, arena);
    schema->tables = tables;
    schema->table_count = count;
    return schema;
}

const Schema *evolve_without_replaced(const Schema *schema, Arena *arena)
{
    Table *tables = arena_alloc(arena, schema->table_count, sizeof *tables);
    size_t count = 0;

    for (size_t i = 0; i < schema->table_count; i++)
        if (!text_starts_with(schema->tables[i].name, REPLACED_PREFIX))
            tables[count++] = schema->tables[i];
    return count == schema->table_count ? schema : with_tables(schema, tables, count, arena);
}

const Schema *evolve_with_additions(const Schema *schema, const Schema *next, Arena *arena)
{
    const Schema *loose = evolve_plan(schema, next, NULL, NULL, arena).loose;
    Table *tables = arena_alloc(arena, schema->table_count + loose->table_count, sizeof *tables);
    size_t count = schema->table_count;

    for (size_t i = 0; i < count; i++)
        tables[i] = schema->tables[i];
    for (const Table *now = loose->tables; now < loose->tables + loose->table_count; now++) {
        const Table *old = schema_table(schema, now->schema, now->name);

        if (!old) {
            tables[count++] = *now;
            continue;
        }
        Table *table = &tables[old - schema->tables];
        Column *columns =
            arena_alloc(arena, old->column_count + now->column_count, sizeof *columns);

        for (size_t i = 0; i < old->column_count; i++)
            columns[i] = old->columns[i];
        for (size_t i = 0; i < now->column_count; i++)
            if (!column_named(old, now->columns[i].name))
                columns[table->column_count++] = now->columns[i];
        table->columns = columns;
    }
    return with_tables(schema, tables, count, arena);
}

Evolution evolve_plan(const Schema *from, const Schema *to, const SchemaChange *change,
                      const Verdicts *verdicts, Arena *arena)
{
    Draft d = {.change = change, .verdicts = verdicts, .arena = arena};
    Table *tables = arena_alloc(arena, from->table_count + to->table_count, sizeof *tables);
    size_t count = 0;

    from = d.result.cleared = evolve_without_replaced(from, arena);
    for (const Table *old = from->tables; old < from->tables + from->table_count; old++) {
        const Table *now = schema_table(to, old->schema, old->name);
        tables[count] = now ? loosen_table(&d, old, now) : *old;
        if (!now)
            tables[count].foreign_key_count = 0;
        count++;
    }
    for (const Table *now = to->tables; now < to->tables + to->table_count; now++) {
        if (schema_table(from, now->schema, now->name))
            continue;
        d.result.altered = names_with(d.result.altered, names_of_table(now, arena), arena);
        tables[count++] = relax_table(now, arena);
    }

    /* The new views may need what only the last step adds, so the old ones stay until then. */
    d.result.loose = with_tables(from, tables, count, arena);
    return d.result;
}
