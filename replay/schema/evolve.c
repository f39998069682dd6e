#include "replay/schema/evolve.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/rows/tables.h"
#include "replay/schema/relax.h"
#include "replay/schema/widen.h"
#include "replay/target/diff.h"

typedef struct {
    Evolution result;
    const Delta *deltas;
    size_t delta_count;
    Doubt *doubts;
    Arena *arena;
} Planner;

__attribute__((format(printf, 4, 5))) static void doubt(Planner *p, int weight, const Table *table,
                                                        const char *fmt, ...)
{
    Buffer text = {0};
    char raw[1024];
    va_list args;

    va_start(args, fmt);
    vsnprintf(raw, sizeof raw, fmt, args);
    va_end(args);
    text_printable(slice_of(raw), &text);
    ARRAY_PUSH(p->doubts, p->result.doubt_count,
               (Doubt){weight, table, arena_strdup(p->arena, buffer_text(&text))});
    buffer_free(&text);
}

static const Delta *find_delta(const Planner *p, int kind, const Table *table)
{
    for (size_t i = 0; i < p->delta_count; i++) {
        const Delta *delta = &p->deltas[i];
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

/* What MySQL puts in old rows when a NOT NULL column with no default is added, or NULL. */
static const char *implicit_default(const Type *type)
{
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

static Column loosen_added(Planner *p, const Table *from, const Column *added)
{
    const Delta *delta = find_delta(p, DELTA_ALTER_TABLE, from);
    const char *name = names_of_column(from, slice_of(added->name), p->arena);
    const char *implicit = from->dialect == DIALECT_MYSQL ? implicit_default(&added->type) : NULL;
    Column loose = *added;

    loose.nullable = true;
    if (delta && names_contain(delta->filled, added->name)) {
        loose.default_kind = DEFAULT_NONE;
        loose.default_text = "";
        loose.type.auto_increment = false;
    } else if (column_is_computed(added, from->dialect)) {
        loose.nullable = !added->type.auto_increment;
        doubt(p, DOUBT_SERIOUS, from,
              "column %s was added with the default %s, and no link holds "
              "the values that its old rows got",
              name, added->type.auto_increment ? "of a counter" : added->default_text);
    } else if (added->default_kind != DEFAULT_NONE) {
        doubt(p, DOUBT_SLIGHT, from,
              "column %s is new: its old rows are inferred to hold its "
              "default, '%.60s'",
              name, added->default_text);
    } else if (!added->nullable && implicit) {
        loose.default_kind = DEFAULT_LITERAL;
        loose.default_text = implicit;
        doubt(p, DOUBT_SLIGHT, from, "column %s is new: its old rows are inferred to hold '%.60s'",
              name, implicit);
    } else if (!added->nullable) {
        p->result.unfilled =
            names_with(p->result.unfilled, names_of_table(from, p->arena), p->arena);
    }
    return loose;
}

static Column loosen_kept(Planner *p, const Table *from, const Column *old, const Column *new)
{
    Column loose = *new;

    loose.nullable = old->nullable || new->nullable;
    if (diff_same_type(&old->type, &new->type) ||
        widen_types(&old->type, &new->type, p->arena, &loose.type))
        return loose;

    Buffer types = {0};
    type_describe(&old->type, &types);
    buffer_puts(&types, " to ");
    type_describe(&new->type, &types);
    loose.type = new->type;
    doubt(p, DOUBT_SERIOUS, NULL,
          "column %s changed from %s, and no link holds how its old values "
          "were converted",
          names_of_column(from, slice_of(new->name), p->arena), types.data);
    buffer_free(&types);
    return loose;
}

static Column loosen_dropped(Planner *p, const Table *from, const Column *old)
{
    Column loose = *old;

    loose.nullable = !relax_is_key_column(from, old->name);
    loose.default_kind = DEFAULT_NONE;
    loose.default_text = "";
    loose.type.auto_increment = false;
    p->result.retired = names_with(p->result.retired,
                                   names_of_column(from, slice_of(old->name), p->arena), p->arena);
    return loose;
}

static void doubt_identities(Planner *p, const Table *from, const Table *to)
{
    const char *table = names_of_table(from, p->arena), *dropped = NULL, *added = NULL,
               *moved = NULL;
    int last_place = -1;

    for (size_t i = 0; i < from->column_count; i++)
        if (!*from->columns[i].generated && !column_named(to, from->columns[i].name))
            dropped = from->columns[i].name;
    for (const Column *new = to->columns; new < to->columns + to->column_count; new ++) {
        int place = table_column(from, new->name);
        if (*new->generated)
            continue;
        if (place < 0)
            added = new->name;
        else if (*from->columns[place].generated)
            doubt(p, DOUBT_HOPELESS, from,
                  "column %s.%s is no longer generated, and no link holds "
                  "its old values",
                  table, new->name);
        else if (place < last_place || added)
            moved = new->name;
        last_place = place > last_place ? place : last_place;
    }
    if (dropped && added)
        doubt(p, DOUBT_SERIOUS, NULL,
              "table %s lost column %s and gained column %s, which may be "
              "a rename",
              table, dropped, added);
    /* PostgreSQL cannot reorder columns. */
    if (moved && from->dialect == DIALECT_POSTGRES)
        doubt(p, DOUBT_SERIOUS, NULL,
              "column %s.%s changed places, so it was dropped and added "
              "again or renamed, and no link holds what became of its old values",
              table, moved);
}

static void loosen_columns(Planner *p, const Table *from, const Table *to, Table *loose)
{
    Column *columns = arena_alloc(p->arena, from->column_count + to->column_count, sizeof *columns);
    size_t count = 0;

    /* A generated column that changes is left out, and computed afresh after the rows. */
    for (const Column *old = from->columns; old < from->columns + from->column_count; old++) {
        const Column *new = column_named(to, old->name);
        bool same_source = new &&text_equal(old->generated, new->generated);
        if (same_source && (!*old->generated || diff_same_type(&old->type, &new->type)))
            columns[count++] = loosen_kept(p, from, old, new);
        else if (!*old->generated)
            columns[count++] = loosen_dropped(p, from, old);
    }
    for (const Column *new = to->columns; new < to->columns + to->column_count; new ++) {
        const Column *old = column_named(from, new->name);
        if (!*new->generated && (!old || *old->generated))
            columns[count++] = loosen_added(p, from, new);
    }
    loose->columns = columns;
    loose->column_count = count;
}

static bool same_key_columns(const Index *a, const Index *b)
{
    for (size_t i = 0; i < a->part_count && i < b->part_count; i++)
        if (!text_equal(a->parts[i].column, b->parts[i].column))
            return false;
    return a->part_count == b->part_count;
}

static const Index *loosen_primary_key(Planner *p, const Table *from, const Table *to)
{
    if (!from->primary_key || !to->primary_key)
        return NULL;
    if (same_key_columns(from->primary_key, to->primary_key))
        return from->primary_key;
    doubt(p, DOUBT_SERIOUS, NULL, "the primary key of %s changed, and no link says when",
          names_of_table(from, p->arena));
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

static Table loosen_table(Planner *p, const Table *from, const Table *to)
{
    Steps steps = diff_tables(from, to, p->arena);
    Arena *arena = p->arena;
    Table loose = *from;

    doubt_identities(p, from, to);
    if (steps.count == 0)
        return *to;
    p->result.altered = names_with(p->result.altered, names_of_table(to, arena), arena);
    loosen_columns(p, from, to, &loose);
    loose.primary_key = loosen_primary_key(p, from, to);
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

static bool may_be_renamed(const Table *old, const Table *new)
{
    size_t shared = 0;

    /* PostgreSQL keeps a renamed table's key under its old name. */
    if (old->dialect == DIALECT_POSTGRES && old->primary_key &&
        new->primary_key && *
            old->primary_key->name &&text_equal(old->primary_key->name, new->primary_key->name))
        return true;
    for (size_t i = 0; i < old->column_count; i++)
        shared += column_named(new, old->columns[i].name) != NULL;
    return shared == old->column_count;
}

static Table loosen_new_table(Planner *p, const Schema *from, const Schema *to, const Table *new)
{
    const char *name = names_of_table(new, p->arena);

    for (const Table *old = from->tables; old < from->tables + from->table_count; old++)
        if (!schema_table(to, old->schema, old->name) && may_be_renamed(old, new))
            doubt(p, DOUBT_SERIOUS, NULL, "table %s went and table %s came, which may be a rename",
                  names_of_table(old, p->arena), name);
    p->result.altered = names_with(p->result.altered, name, p->arena);
    return relax_table(new, p->arena);
}

static const Schema *with_tables(const Schema *like, Table *tables, size_t count, Arena *arena)
{
    Schema *schema = arena_copy(arena, like, 1, sizeof *like);

    relax_orphan_keys(tables, count, arena);
    schema->tables = tables;
    schema->table_count = count;
    return schema;
}

static const Schema *without_remade(const Planner *p, const Schema *from)
{
    Table *tables = arena_alloc(p->arena, from->table_count, sizeof *tables);
    size_t count = 0;

    for (const Table *old = from->tables; old < from->tables + from->table_count; old++)
        if (!find_delta(p, DELTA_DROP_TABLE, old) || !find_delta(p, DELTA_ADD_TABLE, old))
            tables[count++] = *old;
    return count == from->table_count ? from : with_tables(from, tables, count, p->arena);
}

Evolution evolve_plan(const Schema *from, const Schema *to, const Delta *deltas, size_t delta_count,
                      Arena *arena)
{
    Planner p = {.deltas = deltas, .delta_count = delta_count, .arena = arena};
    Table *tables = arena_alloc(arena, from->table_count + to->table_count, sizeof *tables);
    size_t count = 0;

    from = p.result.cleared = without_remade(&p, from);
    for (const Table *old = from->tables; old < from->tables + from->table_count; old++) {
        const Table *new = schema_table(to, old->schema, old->name);
        tables[count] = new ? loosen_table(&p, old, new) : *old;
        if (!new)
            tables[count].foreign_key_count = 0;
        count++;
    }
    for (const Table *new = to->tables; new < to->tables + to->table_count; new ++)
        if (!schema_table(from, new->schema, new->name))
            tables[count++] = loosen_new_table(&p, from, to, new);

    /* The new views may need what only the last step adds, so the old ones stay until then. */
    p.result.loose = with_tables(from, tables, count, arena);
    p.result.doubts = arena_copy(arena, p.doubts, p.result.doubt_count, sizeof *p.doubts);
    free(p.doubts);
    return p.result;
}
