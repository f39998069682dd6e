#include "replay/target/sqlite/rebuild.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/target/common/convert.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sets.h"
#include "replay/target/common/sql.h"
#include "replay/target/sqlite/constraints.h"
#include "replay/target/sqlite/functions.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/objects.h"
#include "replay/target/sqlite/statement.h"
#include "replay/target/traits.h"

#define COPY_NAME "tailrace_rebuild"

/* A column that somebody added by hand would be lost in the copy. */
static bool check_columns(Sqlite *lite, const Table *from, const Table *to, Names stored,
                          Arena *arena, Error *err)
{
    const char **known = arena_alloc(arena, from->column_count + to->column_count, sizeof *known);
    size_t count = 0;

    for (size_t i = 0; i < from->column_count; i++)
        known[count++] = sqlite_column_name(lite, from->columns[i].name, arena);
    for (size_t i = 0; i < to->column_count; i++)
        known[count++] = sqlite_column_name(lite, to->columns[i].name, arena);
    for (size_t i = 0; i < stored.count; i++)
        if (!names_contain_caseless((Names){known, count}, stored.items[i]) &&
            !text_equal(stored.items[i], SQLITE_FILLER_COLUMN))
            return FAIL(err, ERROR_REFUSED, "drop that column, then run follow again",
                        "the target has a column %s that the source has not", stored.items[i]);
    return true;
}

/* The SQL that gives a column its value in the copy; NULL if there is none. */
static const char *value_sql(Sqlite *lite, size_t place, Names stored, Arena *arena)
{
    const Column *column = &lite->function_table->columns[place];
    const char *name = sqlite_quoted_column(lite, column->name, arena);
    int before = table_column(lite->old_table, column->name);

    if (!names_contain_caseless(stored, sqlite_column_name(lite, column->name, arena))) {
        const char *fill = sqlite_default(lite, lite->function_table, column, arena);
        return !fill && column_is_counter(column) ? "row_number() OVER ()" : fill;
    }
    if (before < 0 || !convert_respells(&lite->old_table->columns[before].type, &column->type))
        return name;
    return arena_printf(arena, "tailrace_convert(%zu, %s)", place, name);
}

static bool copy_rows(Sqlite *lite, const char *name, Names stored, Arena *arena, Fault *fault,
                      Error *err)
{
    const Table *table = lite->function_table;
    const char **values = arena_alloc(arena, table->column_count, sizeof *values);
    Buffer sql = {0}, selected = {0};
    Names any;

    if (!sqlite_query(lite, arena, &any, err, "SELECT 1 FROM \"%w\" LIMIT 1", name))
        return false;
    if (any.count == 0 || table->column_count == 0)
        return true;
    for (size_t i = 0; i < table->column_count; i++) {
        values[i] = value_sql(lite, i, stored, arena);
        if (!values[i])
            return refuse_fill(table, &table->columns[i], err);
    }
    buffer_puts(&sql, "INSERT OR FAIL INTO " COPY_NAME " (");
    for (size_t i = 0; i < table->column_count; i++) {
        const char *comma = selected.size ? ", " : "";

        if (*table->columns[i].generated && !lite->formulas[i])
            continue;
        buffer_printf(&sql, "%s%s", comma,
                      sqlite_quoted_column(lite, table->columns[i].name, arena));
        buffer_puts(&selected, comma);
        if (lite->formulas[i])
            sqlite_compute_call(lite, i, values, &selected);
        else
            buffer_puts(&selected, values[i]);
    }
    buffer_printf(&sql, ") SELECT %s FROM ", buffer_text(&selected));
    sql_name(name, &sql);
    bool ok = sqlite_try(lite, buffer_text(&sql), fault, err);
    buffer_free(&sql);
    buffer_free(&selected);
    return ok;
}

static bool has_check(const SqliteLayout *layout, const SqliteConstraint *check)
{
    for (size_t i = 0; layout && i < layout->constraint_count; i++)
        if (layout->constraints[i].condition &&
            text_equal(layout->constraints[i].condition, check->condition))
            return true;
    return false;
}

/* The rows were copied with checks off. A new check that they break is a fault; one that was left
 * out before stays out for as long as they do. */
static bool try_checks(Sqlite *lite, const SqliteLayout *old, const SqliteLayout *layout,
                       Arena *arena, Fault *fault, Error *err)
{
    const char *definition;

    if (!sqlite_read_definition(lite, layout->name, arena, &definition, err))
        return false;
    for (size_t i = 0; i < layout->constraint_count && !fault->kind; i++) {
        const SqliteConstraint *check = &layout->constraints[i];
        bool is_broken;

        if (check->key || (has_check(old, check) && sqlite_declares(definition, check)))
            continue;
        if (!sqlite_rows_break(lite, lite->function_table, COPY_NAME, check, &is_broken, err))
            return false;
        if (is_broken && !has_check(old, check))
            fault_describe(fault, FAULT_CONSTRAINT, "CHECK constraint failed: %s", check->name);
        else if (is_broken && !sqlite_set_constraint(lite, COPY_NAME, check, false, err))
            return false;
    }
    return true;
}

/* A table's indexes, triggers and counter go with it, so they are read first and made again. */
static bool replace_table(Sqlite *lite, const char *name, Arena *arena, Fault *fault, Error *err)
{
    enum { TYPE, NAME, SQL, WIDTH };
    Names attached, counter = {0};
    bool has_counters;

    if (!sqlite_query(lite, arena, &attached, err,
                      "SELECT type, name, sql FROM sqlite_master WHERE tbl_name = %Q COLLATE NOCASE"
                      " AND type IN ('index', 'trigger') AND sql IS NOT NULL"
                      " AND name NOT GLOB 'tailrace_find_*'",
                      name) ||
        !sqlite_has_table(lite, "sqlite_sequence", &has_counters, err) ||
        (has_counters && !sqlite_query(lite, arena, &counter, err,
                                       "SELECT seq FROM sqlite_sequence WHERE name = %Q", name)) ||
        !sqlite_run(lite, err, "DROP TABLE \"%w\"", name) ||
        !sqlite_run(lite, err, "ALTER TABLE " COPY_NAME " RENAME TO \"%w\"", name))
        return false;
    /* The copy's own counter knows nothing of the rows that were deleted. */
    if (counter.count && sqlite_counter(lite->function_table) &&
        !sqlite_raise_counter(lite, name, strtoll(counter.items[0], NULL, 10), err))
        return false;
    for (size_t i = 0; i < attached.count && !fault->kind; i += WIDTH) {
        const char *const *row = &attached.items[i];

        if (sqlite_try(lite, row[SQL], fault, err))
            continue;
        if (err->kind != ERROR_REFUSED)
            return false;
        log_warn("%s %s no longer fits table %s, and is dropped (%s); it was: %s", row[TYPE],
                 row[NAME], name, err->message, row[SQL]);
    }
    return true;
}

bool sqlite_rebuild(Sqlite *lite, const Table *from, const Table *to, const SqliteLayout *old,
                    const SqliteLayout *layout, Names stored, Fault *fault, Error *err)
{
    Arena arena = {0};

    sqlite_prepare_functions(lite, to, from);
    bool ok = check_columns(lite, from, to, stored, &arena, err) &&
              sqlite_create_table(lite, layout, COPY_NAME, err) &&
              sqlite_skip_checks(lite, true, err) &&
              copy_rows(lite, layout->name, stored, &arena, fault, err);
    if (!sqlite_skip_checks(lite, false, ok ? err : &(Error){0}))
        ok = false;
    ok = ok && try_checks(lite, old, layout, &arena, fault, err) &&
         (fault->kind || replace_table(lite, layout->name, &arena, fault, err));
    arena_free(&arena);
    return ok;
}
