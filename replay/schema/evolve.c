#include "replay/schema/evolve.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/chunk/cell.h"
#include "replay/names.h"
#include "replay/schema/relax.h"
#include "replay/schema/widen.h"
#include "replay/target/diff.h"
#include "replay/target/traits.h"

typedef struct {
    Evolution result;
    const Delta *deltas;
    size_t delta_count;
    Doubt *doubts;
    Arena *arena;
} Draft;

__attribute__((format(printf, 4, 5))) static void doubt(Draft *d, DoubtWeight weight,
                                                        const Table *table, const char *fmt, ...)
{
    Buffer text = {0};
    va_list args;

    va_start(args, fmt);
    text_printable(slice_of(arena_vprintf(d->arena, fmt, args)), &text);
    va_end(args);
    ARRAY_PUSH(d->doubts, d->result.doubt_count,
               (Doubt){weight, table, arena_take(d->arena, &text)});
}

/* kind is one of Delta's. */
static const Delta *find_delta(const Draft *d, int kind, const Table *table)
{
    for (size_t i = 0; i < d->delta_count; i++) {
        const Delta *delta = &d->deltas[i];
        if ((int)delta->kind == kind && text_equal(delta->table, table->name) &&
            (!*table->schema || text_equal(delta->schema, table->schema)))
            return delta;
    }
    return NULL;
}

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

static Column loosen_added(Draft *d, const Table *from, const Column *added)
{
    const Delta *delta = find_delta(d, DELTA_ALTER_TABLE, from);
    const char *name = names_of_column(from, slice_of(added->name), d->arena);
    const char *implicit = column_implicit_default(added, from->dialect);
    Column loose = *added;

    loose.nullable = true;
    if (delta && names_contain(delta->filled, added->name)) {
        loose.default_kind = DEFAULT_NONE;
        loose.default_text = "";
        loose.type.auto_increment = false;
    } else if (column_is_computed(added, from->dialect)) {
        loose.nullable = !added->type.auto_increment;
        doubt(d, DOUBT_SERIOUS, from,
              "column %s was added with the default %s, and no link holds the values that its old "
              "rows got",
              name, added->type.auto_increment ? "of a counter" : added->default_text);
    } else if (added->default_kind != DEFAULT_NONE) {
        doubt(d, DOUBT_SLIGHT, from,
              "column %s is new: its old rows are inferred to hold its default, '%.60s'", name,
              added->default_text);
    } else if (!added->nullable && implicit) {
        loose.default_kind = DEFAULT_LITERAL;
        loose.default_text = implicit;
        doubt(d, DOUBT_SLIGHT, from, "column %s is new: its old rows are inferred to hold '%.60s'",
              name, implicit);
    } else if (!added->nullable) {
        d->result.unfilled =
            names_with(d->result.unfilled, names_of_table(from, d->arena), d->arena);
    }
    return loose;
}

/* An enum keeps its name when its labels change, so the labels are named instead. */
static void describe_change(const Type *from, const Type *to, Buffer *out)
{
    Names old = type_base(from)->labels, now = type_base(to)->labels;

    for (size_t i = 0; now.count && i < old.count; i++) {
        if (!names_contain(now, old.items[i])) {
            buffer_printf(out, "lost the label '%s'", old.items[i]);
            return;
        }
    }
    if (old.count && now.count && from->kind == to->kind) {
        buffer_puts(out, "changed the order of its labels");
        return;
    }
    buffer_puts(out, "changed from ");
    type_describe(from, out);
    buffer_puts(out, " to ");
    type_describe(to, out);
}

static Column loosen_kept(Draft *d, const Table *from, const Column *old, const Column *now)
{
    Column loose = *now;

    loose.nullable = old->nullable || now->nullable;
    if (diff_same_type(&old->type, &now->type) ||
        widen_types(&old->type, &now->type, d->arena, &loose.type))
        return loose;

    Buffer change = {0};
    describe_change(&old->type, &now->type, &change);
    loose.type = now->type;
    doubt(d, DOUBT_SERIOUS, NULL,
          "column %s %s, and no link holds how its old values were converted",
          names_of_column(from, slice_of(now->name), d->arena), change.data);
    buffer_free(&change);
    return loose;
}

static Column loosen_dropped(Draft *d, const Table *from, const Column *old)
{
    Column loose = *old;

    loose.nullable = !index_has_column(from->primary_key, old->name);
    loose.default_kind = DEFAULT_NONE;
    loose.default_text = "";
    loose.type.auto_increment = false;
    d->result.retired = names_with(d->result.retired,
                                   names_of_column(from, slice_of(old->name), d->arena), d->arena);
    return loose;
}

/* Columns are matched by name, which a rename or a drop and an add would make wrong. */
static void doubt_column_matches(Draft *d, const Table *from, const Table *to)
{
    const char *table = names_of_table(from, d->arena);
    const char *dropped = NULL, *added = NULL, *moved = NULL;
    int last_place = -1;

    for (size_t i = 0; i < from->column_count; i++)
        if (!*from->columns[i].generated && !column_named(to, from->columns[i].name))
            dropped = from->columns[i].name;
    for (const Column *now = to->columns; now < to->columns + to->column_count; now++) {
        int place = table_column(from, now->name);
        if (*now->generated)
            continue;
        if (place < 0)
            added = now->name;
        else if (*from->columns[place].generated)
            doubt(d, DOUBT_HOPELESS, from,
                  "column %s.%s is no longer generated, and no link holds its old values", table,
                  now->name);
        else if (place < last_place || added)
            moved = now->name;
        last_place = place > last_place ? place : last_place;
    }
    if (dropped && added)
        doubt(d, DOUBT_SERIOUS, NULL,
              "table %s lost column %s and gained column %s, which may be a rename", table, dropped,
              added);
    /* PostgreSQL cannot reorder columns. */
    if (moved && from->dialect == DIALECT_POSTGRES)
        doubt(d, DOUBT_SERIOUS, NULL,
              "column %s.%s changed places, so it was dropped and added again or renamed, and no "
              "link holds what became of its old values",
              table, moved);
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
            columns[count++] = loosen_kept(d, from, old, now);
        else if (!*old->generated)
            columns[count++] = loosen_dropped(d, from, old);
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

static const Index *loosen_primary_key(Draft *d, const Table *from, const Table *to)
{
    if (!from->primary_key || !to->primary_key)
        return NULL;
    if (index_has_same_columns(from->primary_key, to->primary_key))
        return from->primary_key;
    doubt(d, DOUBT_SERIOUS, NULL, "the primary key of %s changed, and no link says when",
          names_of_table(from, d->arena));
    return NULL;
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

    doubt_column_matches(d, from, to);
    if (steps.count == 0)
        return *to;
    d->result.altered = names_with(d->result.altered, names_of_table(to, arena), arena);
    loosen_columns(d, from, to, &loose);
    loose.primary_key = loosen_primary_key(d, from, to);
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

static bool may_be_renamed(const Table *old, const Table *now)
{
    size_t shared = 0;

    /* PostgreSQL keeps a renamed table's key under its old name. */
    if (old->dialect == DIALECT_POSTGRES && old->primary_key && now->primary_key &&
        *old->primary_key->name && text_equal(old->primary_key->name, now->primary_key->name))
        return true;
    for (size_t i = 0; i < old->column_count; i++)
        shared += column_named(now, old->columns[i].name) != NULL;
    return shared == old->column_count;
}

static Table loosen_new_table(Draft *d, const Schema *from, const Schema *to, const Table *now)
{
    const char *name = names_of_table(now, d->arena);

    for (const Table *old = from->tables; old < from->tables + from->table_count; old++)
        if (!schema_table(to, old->schema, old->name) && may_be_renamed(old, now))
            doubt(d, DOUBT_SERIOUS, NULL, "table %s went and table %s came, which may be a rename",
                  names_of_table(old, d->arena), name);
    d->result.altered = names_with(d->result.altered, name, d->arena);
    return relax_table(now, d->arena);
}

static const Schema *with_tables(const Schema *like, Table *tables, size_t count, Arena *arena)
{
    Schema *schema = arena_copy(arena, like, 1, sizeof *like);

    relax_orphan_keys(tables, count, arena);
    schema->tables = tables;
    schema->table_count = count;
    return schema;
}

static const Schema *without_remade(const Draft *d, const Schema *from)
{
    Table *tables = arena_alloc(d->arena, from->table_count, sizeof *tables);
    size_t count = 0;

    for (const Table *old = from->tables; old < from->tables + from->table_count; old++)
        if (!find_delta(d, DELTA_DROP_TABLE, old) || !find_delta(d, DELTA_ADD_TABLE, old))
            tables[count++] = *old;
    return count == from->table_count ? from : with_tables(from, tables, count, d->arena);
}

Evolution evolve_plan(const Schema *from, const Schema *to, const Delta *deltas, size_t delta_count,
                      Arena *arena)
{
    Draft d = {.deltas = deltas, .delta_count = delta_count, .arena = arena};
    Table *tables = arena_alloc(arena, from->table_count + to->table_count, sizeof *tables);
    size_t count = 0;

    from = d.result.cleared = without_remade(&d, from);
    for (const Table *old = from->tables; old < from->tables + from->table_count; old++) {
        const Table *now = schema_table(to, old->schema, old->name);
        tables[count] = now ? loosen_table(&d, old, now) : *old;
        if (!now)
            tables[count].foreign_key_count = 0;
        count++;
    }
    for (const Table *now = to->tables; now < to->tables + to->table_count; now++)
        if (!schema_table(from, now->schema, now->name))
            tables[count++] = loosen_new_table(&d, from, to, now);

    /* The new views may need what only the last step adds, so the old ones stay until then. */
    d.result.loose = with_tables(from, tables, count, arena);
    d.result.doubts = arena_copy(arena, d.doubts, d.result.doubt_count, sizeof *d.doubts);
    free(d.doubts);
    return d.result;
}
