#include "replay/target/common/layout.h"

#include <assert.h>

#include "replay/target/common/refusals.h"
#include "replay/target/expr/translate.h"
#include "replay/target/traits.h"

#define NOT_TRANSLATED "%s would not judge it as the source does"

typedef struct {
    const Abilities *abilities;
    const Table *table;
    Arena *arena;
    LeftOutList *left_out;
} Decision;

__attribute__((format(printf, 4, 5))) static void
leave_out(const Decision *d, const char *kind, const char *name, const char *reason, ...)
{
    va_list args;

    /* Nobody misses what the scratch target does without. */
    if (d->abilities->rows_only)
        return;
    va_start(args, reason);
    left_out_add(d->left_out, kind, d->table, name, arena_vprintf(d->arena, reason, args),
                 d->arena);
    va_end(args);
}

/* The text of a translation into sql, or NULL if that failed. Leaves sql empty. */
static const char *translation(bool ok, Buffer *sql, Arena *arena)
{
    const char *text = arena_take(arena, sql);

    return ok ? text : NULL;
}

ColumnLayout layout_column(const Abilities *abilities, const Table *table, const Column *column,
                           Arena *arena)
{
    ColumnLayout out = {.not_null = !column->nullable && !abilities->rows_only};
    Buffer sql = {0};
    Error ignored;

    if (!cell_from_default(column, table->dialect, arena, &out.constant, &ignored))
        out.constant = (Cell){.state = CELL_ABSENT};

    if (abilities->rows_only) {
        bool has_default = column->default_kind != DEFAULT_NONE || column->type.auto_increment;
        out.fill = has_default && !*column->generated ? FILL_CONSTANT : FILL_NOTHING;
    } else if (*column->generated) {
        bool ok = abilities->may_generate(table, column) &&
                  translate_generated(table, column, abilities->dialect, &sql);
        out.sql = translation(ok, &sql, arena);
        out.formula = ok ? NULL : formula_compile(table, column, arena);
        out.fill = ok ? FILL_GENERATED : out.formula ? FILL_COMPUTED : FILL_IMPOSSIBLE;
    } else if (column_is_counter(column) && column == abilities->counter(table)) {
        out.fill = FILL_COUNTER;
    } else if (column->default_kind == DEFAULT_NONE || out.constant.state == CELL_NULL) {
        out.fill = column->type.auto_increment ? FILL_LEFT_OUT : FILL_NOTHING;
    } else if (out.constant.state == CELL_SET) {
        out.fill = abilities->holds(table, column, out.constant) ? FILL_CONSTANT : FILL_LEFT_OUT;
    } else {
        out.sql =
            translation(translate_default(table, column, abilities->dialect, &sql), &sql, arena);
        out.fill = out.sql ? FILL_EXPRESSION : FILL_LEFT_OUT;
    }
    return out;
}

static bool is_unique(const Table *table, const Index *index)
{
    return index->unique || index == table->primary_key;
}

bool layout_keeps_index(const Abilities *abilities, const Table *table, const Index *index)
{
    /* The scratch target holds a generated column as NULL, so only stored values can be keys. */
    for (size_t i = 0; abilities->rows_only && i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);
        if (place < 0 || *table->columns[place].generated)
            return false;
    }
    if (abilities->rows_only && (!is_unique(table, index) || *index->predicate))
        return false;
    /* A key WITHOUT OVERLAPS is a GiST index at the source, but its columns still find its rows. */
    return index_is_ordered(index) || index->without_overlaps ||
           names_contain(abilities->index_methods, index->method);
}

bool layout_enforces(const Abilities *abilities, const Table *table, const Index *index)
{
    return is_unique(table, index) && index_is_immediate(index) &&
           (abilities->has_partial_indexes || !*index->predicate);
}

const char *layout_foreign_key_obstacle(const Abilities *abilities, const Schema *schema,
                                        const Table *table, const ForeignKey *key, Arena *arena)
{
    const Table *parent = foreign_key_parent(schema, table, key);
    bool is_temporal = false;

    if (!parent)
        return arena_printf(arena, "the target has no table %s", key->parent_table);
    for (size_t i = 0; i <= parent->index_count; i++) {
        const Index *index = i < parent->index_count ? &parent->indexes[i] : parent->primary_key;
        bool matches =
            index && index->part_count == key->parent_columns.count && !*index->predicate;

        for (size_t k = 0; matches && k < index->part_count; k++)
            matches = names_contain(key->parent_columns, index->parts[k].column);
        if (matches && layout_enforces(abilities, parent, index))
            return NULL;
        is_temporal |= matches && index->without_overlaps;
    }
    /* Its parent's periods must cover the row's, which is not the same as being equal to it. */
    if (is_temporal)
        return arena_printf(arena, "%s has no temporal keys", abilities->engine);
    if (abilities->needs_unique_parent && key->parent_columns.count > 0)
        return arena_printf(arena, "%s needs the columns that it points at to be unique",
                            abilities->engine);
    return NULL;
}

/* MariaDB's catalog has four question marks for a character of four bytes, such as an emoji. */
static void note_lost_characters(const Decision *d, const char *name, const char *expr)
{
    if (d->table->dialect == DIALECT_MYSQL && strstr(expr, "?\?\?\?"))
        leave_out(d, LOST_CHARACTER, name,
                  "the chain has ?\?\?\? in its expression, where the source may have an emoji; a "
                  "prepared target has the right one");
}

/* False if the index is left out. */
static bool lay_out_index(const Decision *d, const Index *index, IndexLayout *out)
{
    const Abilities *abilities = d->abilities;
    const char **expressions = arena_alloc(d->arena, index->part_count, sizeof *expressions);
    Buffer sql = {0};
    bool ok = true;

    if (!layout_keeps_index(abilities, d->table, index)) {
        leave_out(d, "index", index->name, "%s has no index of its kind", abilities->engine);
        return false;
    }
    *out = (IndexLayout){.source = index,
                         .unique = layout_enforces(abilities, d->table, index),
                         .expressions = expressions,
                         .predicate = ""};
    for (size_t i = 0; ok && i < index->part_count; i++) {
        if (table_column(d->table, index->parts[i].column) >= 0)
            continue;
        ok = translate_index_part(d->table, index->parts[i].expr, abilities->dialect, &sql);
        expressions[i] = arena_take(d->arena, &sql);
    }
    if (ok && *index->predicate && abilities->has_partial_indexes) {
        ok = translate_predicate(d->table, index->predicate, abilities->dialect, &sql);
        out->predicate = arena_take(d->arena, &sql);
    }

    if (!ok)
        leave_out(d, "index", index->name, NOT_TRANSLATED, abilities->engine);
    else if (is_unique(d->table, index) && !out->unique)
        leave_out(d, "unique key", index->name, "%s has no %s keys, so it is a plain index here",
                  abilities->engine,
                  index->deferrable         ? "deferrable"
                  : index->without_overlaps ? "temporal"
                                            : "partial");
    return ok;
}

/* column is set for a check of its domain. False if the check is left out. */
static bool lay_out_check(const Decision *d, const Check *check, const Column *column,
                          CheckLayout *out)
{
    Dialect to = d->abilities->dialect;
    Buffer sql = {0};
    bool ok = column ? translate_domain_check(d->table, column, check->expr, to, &sql)
                     : translate_check(d->table, check->expr, to, &sql);

    *out = (CheckLayout){.name = check->name, .sql = arena_take(d->arena, &sql), .column = column};
    note_lost_characters(d, check->name, check->expr);
    if (!ok)
        leave_out(d, "check", check->name, NOT_TRANSLATED, d->abilities->engine);
    return ok;
}

static void lay_out_constraints(const Decision *d, TableLayout *out)
{
    const Table *table = d->table;
    size_t room = table->check_count;

    for (size_t i = 0; i < table->column_count; i++)
        room += table->columns[i].type.check_count;
    CheckLayout *checks = arena_alloc(d->arena, room, sizeof *checks);
    out->checks = checks;
    for (size_t i = 0; i < table->check_count; i++)
        out->check_count += lay_out_check(d, &table->checks[i], NULL, &checks[out->check_count]);
    for (const Column *c = table->columns; c < table->columns + table->column_count; c++)
        for (size_t k = 0; k < c->type.check_count; k++)
            out->check_count += lay_out_check(d, &c->type.checks[k], c, &checks[out->check_count]);
    assert(out->check_count <= room);

    for (size_t i = 0; i < table->exclusion_count; i++)
        leave_out(d, "exclusion", table->exclusions[i].name, "%s has none", d->abilities->engine);
    out->foreign_keys = table->foreign_keys;
    out->foreign_key_count = table->foreign_key_count;
}

bool layout_table(const Abilities *abilities, const Table *table, Arena *arena, TableLayout *out,
                  LeftOutList *left_out, Error *err)
{
    const Decision d = {abilities, table, arena, left_out};
    ColumnLayout *columns = arena_alloc(arena, table->column_count, sizeof *columns);
    IndexLayout *indexes = arena_alloc(arena, table->index_count + 1, sizeof *indexes);
    const Index *key = table->primary_key;

    *out = (TableLayout){.columns = columns, .indexes = indexes};
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        columns[i] = layout_column(abilities, table, column, arena);
        if (columns[i].fill == FILL_IMPOSSIBLE)
            return refuse_generated(table, column, err);
        note_lost_characters(&d, column->name,
                             *column->generated ? column->generated : column->default_text);
        if (columns[i].fill == FILL_LEFT_OUT)
            leave_out(&d, "default", column->name,
                      column_is_counter(column) ? "%s cannot number the rows by this column"
                                                : "%s has nothing like it",
                      abilities->engine);
    }

    /* The scratch target builds its key once the rows are in, which is quicker. */
    if (key && layout_enforces(abilities, table, key) && !abilities->rows_only)
        out->primary_key = key;
    else if (key)
        out->index_count += lay_out_index(&d, key, &indexes[0]);
    for (size_t i = 0; i < table->index_count; i++)
        out->index_count += lay_out_index(&d, &table->indexes[i], &indexes[out->index_count]);
    if (!abilities->rows_only)
        lay_out_constraints(&d, out);
    return true;
}
