#include "replay/target/diff.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"

typedef struct {
    Step *items;
    size_t count;
} StepList;

static bool same_names(Names a, Names b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (!text_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

bool diff_same_check(const Check *a, const Check *b)
{
    return text_equal(a->name, b->name) && text_equal(a->expr, b->expr);
}

static bool same_scalars(const Type *a, const Type *b)
{
    return a->kind == b->kind && a->width == b->width && a->length == b->length &&
           a->precision == b->precision && a->scale == b->scale && a->size_class == b->size_class &&
           a->subtype == b->subtype && a->srid == b->srid && a->is_unsigned == b->is_unsigned &&
           a->auto_increment == b->auto_increment && a->with_time_zone == b->with_time_zone &&
           a->varying == b->varying && a->binary == b->binary && a->geography == b->geography &&
           a->has_z == b->has_z && a->has_m == b->has_m && a->check_count == b->check_count;
}

bool diff_same_type(const Type *a, const Type *b)
{
    for (; a && b; a = a->element, b = b->element) {
        if (!same_scalars(a, b) || !text_equal(a->charset, b->charset) ||
            !text_equal(a->collation, b->collation) || !text_equal(a->name, b->name) ||
            !same_names(a->labels, b->labels))
            return false;
        for (size_t i = 0; i < a->check_count; i++)
            if (!diff_same_check(&a->checks[i], &b->checks[i]))
                return false;
    }
    return a == b;
}

/* sluice records an extension's operator class in a full, and omits it in the links that follow. */
static bool same_part(const IndexPart *a, const IndexPart *b)
{
    bool same_class = !*a->operator_class || !*b->operator_class ||
                      text_equal(a->operator_class, b->operator_class);

    return text_equal(a->column, b->column) && text_equal(a->expr, b->expr) &&
           a->descending == b->descending && a->nulls == b->nulls &&
           a->prefix_length == b->prefix_length && same_class;
}

bool diff_same_index(const Index *a, const Index *b)
{
    for (size_t i = 0; i < a->part_count && i < b->part_count; i++)
        if (!same_part(&a->parts[i], &b->parts[i]))
            return false;
    return a->part_count == b->part_count && text_equal(a->name, b->name) &&
           text_equal(a->method, b->method) && same_names(a->include, b->include) &&
           text_equal(a->predicate, b->predicate) && a->unique == b->unique &&
           a->is_constraint == b->is_constraint && a->deferrable == b->deferrable &&
           a->initially_deferred == b->initially_deferred &&
           a->nulls_not_distinct == b->nulls_not_distinct &&
           a->without_overlaps == b->without_overlaps;
}

bool diff_same_foreign_key(const ForeignKey *a, const ForeignKey *b)
{
    return text_equal(a->name, b->name) && same_names(a->columns, b->columns) &&
           text_equal(a->parent_schema, b->parent_schema) &&
           text_equal(a->parent_table, b->parent_table) &&
           same_names(a->parent_columns, b->parent_columns) && a->on_delete == b->on_delete &&
           a->on_update == b->on_update && a->match_full == b->match_full &&
           a->deferrable == b->deferrable && a->initially_deferred == b->initially_deferred;
}

/* Each of the following adds a step of the given kind for what have has and other lacks. */

static void lone_checks(StepList *list, StepKind kind, const Check *have, size_t have_count,
                        const Check *other, size_t other_count)
{
    for (size_t i = 0; i < have_count; i++) {
        size_t j = 0;
        while (j < other_count && !diff_same_check(&have[i], &other[j]))
            j++;
        if (j == other_count)
            ARRAY_PUSH(list->items, list->count, (Step){.kind = kind, .check = &have[i]});
    }
}

static void lone_indexes(StepList *list, StepKind kind, const Index *have, size_t have_count,
                         const Index *other, size_t other_count)
{
    for (size_t i = 0; i < have_count; i++) {
        size_t j = 0;
        while (j < other_count && !diff_same_index(&have[i], &other[j]))
            j++;
        if (j == other_count)
            ARRAY_PUSH(list->items, list->count, (Step){.kind = kind, .index = &have[i]});
    }
}

static void lone_foreign_keys(StepList *list, StepKind kind, const Table *have, const Table *other)
{
    for (size_t i = 0; i < have->foreign_key_count; i++) {
        const ForeignKey *key = &have->foreign_keys[i];
        size_t j = 0;
        while (j < other->foreign_key_count && !diff_same_foreign_key(key, &other->foreign_keys[j]))
            j++;
        if (j == other->foreign_key_count)
            ARRAY_PUSH(list->items, list->count, (Step){.kind = kind, .foreign_key = key});
    }
}

/* The column of table that carries on column's values, or NULL. */
static const Column *counterpart(const Column *column, const Table *table)
{
    int place = table_column(table, column->name);

    if (place < 0 || !text_equal(table->columns[place].generated, column->generated))
        return NULL;
    return &table->columns[place];
}

static void lone_columns(StepList *list, StepKind kind, const Table *have, const Table *other)
{
    for (size_t i = 0; i < have->column_count; i++)
        if (!counterpart(&have->columns[i], other))
            ARRAY_PUSH(list->items, list->count, (Step){.kind = kind, .column = &have->columns[i]});
}

static bool column_takes(StepKind kind, const Column *old, const Column *new)
{
    switch (kind) {
    case STEP_CHANGE_TYPE:
        return !diff_same_type(&old->type, &new->type);
    case STEP_CHANGE_DEFAULT:
        return old->default_kind != new->default_kind ||
               !text_equal(old->default_text, new->default_text) ||
               old->on_update_now != new->on_update_now;
    case STEP_DROP_NOT_NULL:
        return !old->nullable && new->nullable;
    default:
        return old->nullable && !new->nullable;
    }
}

static void changed_columns(StepList *list, StepKind kind, const Table *from, const Table *to)
{
    for (size_t i = 0; i < to->column_count; i++) {
        const Column *column = &to->columns[i], *old = counterpart(column, from);
        if (old && column_takes(kind, old, column))
            ARRAY_PUSH(list->items, list->count,
                       (Step){.kind = kind, .column = column, .old_column = old});
    }
}

Steps diff_tables(const Table *from, const Table *to, Arena *arena)
{
    size_t from_keys = from->primary_key != NULL, to_keys = to->primary_key != NULL;
    StepList list = {0};

    lone_foreign_keys(&list, STEP_DROP_FOREIGN_KEY, from, to);
    lone_checks(&list, STEP_DROP_CHECK, from->checks, from->check_count, to->checks,
                to->check_count);
    lone_checks(&list, STEP_DROP_EXCLUSION, from->exclusions, from->exclusion_count, to->exclusions,
                to->exclusion_count);
    lone_indexes(&list, STEP_DROP_INDEX, from->indexes, from->index_count, to->indexes,
                 to->index_count);
    lone_indexes(&list, STEP_DROP_PRIMARY_KEY, from->primary_key, from_keys, to->primary_key,
                 to_keys);
    lone_columns(&list, STEP_DROP_COLUMN, from, to);
    changed_columns(&list, STEP_CHANGE_TYPE, from, to);
    lone_columns(&list, STEP_ADD_COLUMN, to, from);
    changed_columns(&list, STEP_CHANGE_DEFAULT, from, to);
    changed_columns(&list, STEP_DROP_NOT_NULL, from, to);
    changed_columns(&list, STEP_SET_NOT_NULL, from, to);
    lone_indexes(&list, STEP_ADD_PRIMARY_KEY, to->primary_key, to_keys, from->primary_key,
                 from_keys);
    lone_indexes(&list, STEP_ADD_INDEX, to->indexes, to->index_count, from->indexes,
                 from->index_count);
    lone_checks(&list, STEP_ADD_EXCLUSION, to->exclusions, to->exclusion_count, from->exclusions,
                from->exclusion_count);
    lone_checks(&list, STEP_ADD_CHECK, to->checks, to->check_count, from->checks,
                from->check_count);
    lone_foreign_keys(&list, STEP_ADD_FOREIGN_KEY, to, from);

    Steps steps = {arena_copy(arena, list.items, list.count, sizeof(Step)), list.count};
    free(list.items);
    return steps;
}

bool diff_same_table(const Table *a, const Table *b)
{
    Arena arena = {0};
    bool same = a == b || diff_tables(a, b, &arena).count == 0;

    arena_free(&arena);
    return same;
}
