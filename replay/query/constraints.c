#include "replay/query/constraints.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/mem.h"
#include "base/text.h"
#include "base/utf8.h"
#include "replay/apply/collation.h"
#include "replay/rows/identity.h"
#include "replay/target/traits.h"

ColumnList constraints_row_key(const Table *table, Arena *arena)
{
    Identity identity = identity_of(table, arena);

    for (size_t i = 0; !identity.primary.count && i < identity.unique_count; i++) {
        ColumnList unique = identity.uniques[i];
        bool nullable = false;

        for (size_t j = 0; j < unique.count; j++)
            nullable |= table->columns[unique.places[j]].nullable;
        if (!nullable)
            return unique;
    }
    return identity.primary;
}

/* Empty if one of them is unknown or generated. */
static ColumnList places_of(const Table *table, Names names, Arena *arena)
{
    uint16_t *places = arena_alloc(arena, names.count, sizeof *places);

    for (size_t i = 0; i < names.count; i++) {
        int place = table_column(table, names.items[i]);

        if (place < 0 || *table->columns[place].generated)
            return (ColumnList){0};
        places[i] = (uint16_t)place;
    }
    return (ColumnList){places, names.count};
}

/* No chunk holds the value of an expression or a generated column, so the columns that it reads
 * stand in for it. */
static Constraint unique_of(const Table *table, const Index *index, Arena *arena)
{
    uint16_t *places = arena_alloc(arena, table->column_count, sizeof *places);
    Constraint unique = {.kind = CONSTRAINT_UNIQUE,
                         .columns.places = places,
                         .index = index,
                         .is_guess = *index->predicate};

    for (const IndexPart *part = index->parts; part < index->parts + index->part_count; part++) {
        int named = table_column(table, part->column);
        const char *expression = named < 0 ? part->expr : table->columns[named].generated;

        unique.is_guess |= *expression != '\0';
        for (size_t i = 0; i < table->column_count; i++) {
            const Column *column = &table->columns[i];
            bool reads = *expression ? script_mentions(expression, column->name) : (int)i == named;

            if (reads && !*column->generated && column_list_find(unique.columns, i) < 0)
                places[unique.columns.count++] = (uint16_t)i;
        }
    }
    return unique;
}

static bool acts(KeyAction action)
{
    return action != FK_NO_ACTION && action != FK_RESTRICT;
}

Constraints constraints_of(const Schema *schema, const Table *table, Arena *arena)
{
    Constraints out = {.script = script_table(schema, table, identity_of(table, arena).stored,
                                              constraints_row_key(table, arena), arena)};
    Constraint *items = arena_alloc(
        arena, table->index_count + table->foreign_key_count + out.script.referrer_count + 1,
        sizeof *items);

    /* Rows are paired by their primary key, so none of its values passes from one to another. */
    for (const Index *index = table->indexes; index < table->indexes + table->index_count; index++)
        if (index->unique && !index->deferrable)
            items[out.count++] = unique_of(table, index, arena);
    if (table->primary_key && !out.script.key.count)
        items[out.count++] = unique_of(table, table->primary_key, arena);
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const ForeignKey *key = &table->foreign_keys[i];

        items[out.count++] = (Constraint){
            .kind = CONSTRAINT_CHILD, .key = key, .columns = places_of(table, key->columns, arena)};
    }
    for (size_t i = 0; i < out.script.referrer_count; i++) {
        Referrer referrer = out.script.referrers[i];

        items[out.count++] =
            (Constraint){.kind = CONSTRAINT_PARENT,
                         .key = referrer.key,
                         .columns = places_of(table, referrer.key->parent_columns, arena),
                         .child_columns = places_of(referrer.child, referrer.key->columns, arena)};
    }
    out.items = items;
    return out;
}

static Slice as_compared(const Column *column, const Constraint *constraint, Cell cell,
                         Arena *arena)
{
    const Type *type = type_base(&column->type);
    Slice text = slice_unpadded(cell_slice(collation_fold(cell, type, LIKENESS_POSSIBLE, arena)));

    if (type->kind == TYPE_DECIMAL && text.size && memchr(text.data, '.', text.size)) {
        while (text.data[text.size - 1] == '0')
            text.size--;
        text.size -= text.data[text.size - 1] == '.';
    }
    for (size_t i = 0; constraint->index && i < constraint->index->part_count; i++) {
        const IndexPart *part = &constraint->index->parts[i];

        if (part->prefix_length > 0 && text_equal(part->column, column->name))
            text.size = cell_is_binary(type) ? MIN(text.size, (size_t)part->prefix_length)
                                             : utf8_offset(text, (size_t)part->prefix_length);
    }
    /* The usual expression is lower(), and the usual type of an extension is citext. */
    if (constraint->is_guess || type->kind == TYPE_VERBATIM) {
        char *lower = arena_strndup(arena, text.data, text.size);

        for (size_t i = 0; i < text.size; i++)
            lower[i] = (char)tolower((unsigned char)lower[i]);
        text.data = lower;
    }
    return text;
}

/* Whether constraint applies to row, which may be NULL. */
static bool holds_value(const Table *table, const Constraint *constraint, const Cell *row)
{
    const Index *index = constraint->index;

    if (!row || !constraint->columns.count)
        return false;
    if (index && *index->predicate && script_predicate_excludes(index->predicate, table, row))
        return false;
    return (index && index->nulls_not_distinct) || row_has_key(row, constraint->columns);
}

/* Whether row holds a value that other does not. */
static bool holds_alone(const Table *table, const Constraint *constraint, const Cell *row,
                        const Cell *other, uint64_t seed, uint64_t *hash)
{
    const char *predicate = constraint->index ? constraint->index->predicate : "";
    Arena arena = {0};

    if (!holds_value(table, constraint, row))
        return false;
    bool alone =
        !holds_value(table, constraint, other) || !rows_agree(row, other, constraint->columns);
    for (size_t i = 0; !alone && *predicate && i < table->column_count; i++)
        alone = !cell_equal(row[i], other[i]) && script_mentions(predicate, table->columns[i].name);
    *hash = seed;
    for (size_t i = 0; alone && i < constraint->columns.count; i++) {
        size_t place = constraint->columns.places[i];

        *hash =
            digest_quick(row[place].state == CELL_SET
                             ? as_compared(&table->columns[place], constraint, row[place], &arena)
                             : slice_of(""),
                         *hash);
    }
    arena_free(&arena);
    return alone;
}

/* Keeps the hashes of different constraints apart, and those of a foreign key's two directions. */
static uint64_t seed_of(const Constraint *constraint, bool makes_parent)
{
    uintptr_t seed[] = {(uintptr_t)constraint->index, (uintptr_t)constraint->key, makes_parent};

    return digest_quick((Slice){(const char *)seed, sizeof seed}, 0);
}

bool constraint_waits(const Table *table, const Constraint *constraint, RowChange change,
                      uint64_t *hash)
{
    const ForeignKey *key = constraint->key;

    /* A script defers what can be deferred, but a key's actions take place at once even so. */
    if (constraint->kind == CONSTRAINT_PARENT)
        return (!key->deferrable ||
                (change.after ? key->on_update : key->on_delete) != FK_NO_ACTION) &&
               holds_alone(table, constraint, change.before, change.after,
                           seed_of(constraint, false), hash);
    return !(key && key->deferrable) && holds_alone(table, constraint, change.after, change.before,
                                                    seed_of(constraint, key != NULL), hash);
}

bool constraint_frees(const Table *table, const Constraint *constraint, RowChange change,
                      uint64_t *hash)
{
    if (constraint->kind == CONSTRAINT_PARENT)
        return holds_alone(table, constraint, change.after, change.before,
                           seed_of(constraint, true), hash);
    return holds_alone(table, constraint, change.before, change.after, seed_of(constraint, false),
                       hash);
}

bool constraints_cascade_from(const Constraints *constraints, const Constraint *unique)
{
    for (const Constraint *c = constraints->items; c < constraints->items + constraints->count;
         c++) {
        bool same = c->kind == CONSTRAINT_PARENT && c->columns.count == unique->columns.count;

        for (size_t i = 0; same && i < c->columns.count; i++)
            same = column_list_find(unique->columns, c->columns.places[i]) >= 0;
        if (same && (acts(c->key->on_delete) || acts(c->key->on_update)))
            return true;
    }
    return false;
}

static bool is_used_by(const Constraints *constraints, ConstraintKind kind, size_t place)
{
    for (size_t i = 0; i < constraints->count; i++)
        if (constraints->items[i].kind == kind &&
            column_list_find(constraints->items[i].columns, place) >= 0)
            return true;
    return false;
}

bool constraints_set_null(const Constraints *constraints, const Constraint *constraint, Cell *row)
{
    const Table *table = constraints->script.table;
    bool done = false;

    if (constraint->index && constraint->index->nulls_not_distinct)
        return false;
    for (size_t i = 0; i < constraint->columns.count; i++) {
        size_t place = constraint->columns.places[i];

        if (table->columns[place].nullable && !is_used_by(constraints, CONSTRAINT_PARENT, place)) {
            row[place] = (Cell){.state = CELL_NULL};
            done = true;
        }
    }
    return done;
}

/* Numbers and dates are at the top of their range, as checks mostly bound them from below. Text
 * keeps its old value as its end, as checks mostly ask for a pattern there. */
static bool spell_spare(const Type *type, Cell old, unsigned serial, Buffer *out)
{
    enum { MOST_DIGITS = 15, LARGEST_EXACT_FLOAT = 16777215 };
    uint64_t top = 1;

    switch (type->kind) {
    case TYPE_INTEGER:
        buffer_printf(out, "%" PRIu64, (UINT64_MAX >> (65 - type->width)) - serial);
        return true;
    case TYPE_DECIMAL:
        for (int i = 0;
             i < MOST_DIGITS && (type->precision < 0 || i < type->precision - type->scale); i++)
            top *= 10;
        buffer_printf(out, "%" PRIu64, top - 1 - serial);
        return top > serial + 1;
    case TYPE_FLOAT:
        buffer_printf(out, "%u", LARGEST_EXACT_FLOAT - serial);
        return true;
    case TYPE_UUID:
        buffer_printf(out, "ffffffff-ffff-4fff-8fff-%012x", serial);
        return true;
    case TYPE_DATE:
        buffer_printf(out, "%u-12-31", 9999 - serial % 5000);
        return true;
    case TYPE_DATETIME:
    case TYPE_TIMESTAMP:
        buffer_printf(out, "2037-12-31 23:%02u:%02u%s", serial / 60 % 60, serial % 60,
                      type->kind == TYPE_TIMESTAMP ? "+00" : "");
        return true;
    case TYPE_CHAR:
    case TYPE_VARCHAR:
    case TYPE_TEXT:
    case TYPE_BINARY:
    case TYPE_VARBINARY:
    case TYPE_BLOB:
        buffer_printf(out, "%uzq", serial);
        buffer_append(out, old.data, old.size);
        if (type->length > 0)
            buffer_truncate(out, cell_is_binary(type)
                                     ? MIN(out->size, (size_t)type->length)
                                     : utf8_offset(buffer_slice(out), (size_t)type->length));
        return true;
    default:
        return false;
    }
}

bool constraints_set_spare(const Constraints *constraints, const Constraint *unique,
                           unsigned serial, Cell *row, Arena *arena)
{
    const Table *table = constraints->script.table;
    Buffer text = {0};
    bool done = false;

    for (size_t i = unique->columns.count; !done && i-- > 0;) {
        size_t place = unique->columns.places[i];

        buffer_truncate(&text, 0);
        done = !is_used_by(constraints, CONSTRAINT_CHILD, place) &&
               spell_spare(type_base(&table->columns[place].type), row[place], serial, &text);
        if (done)
            row[place] =
                (Cell){arena_strndup(arena, text.data, text.size), (uint32_t)text.size, CELL_SET};
    }
    buffer_free(&text);
    return done;
}
