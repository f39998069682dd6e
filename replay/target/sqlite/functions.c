#include "replay/target/sqlite/functions.h"

#include <math.h>

#include "replay/target/common/convert.h"
#include "replay/target/sqlite/values.h"

static void give(sqlite3_context *context, bool ok, const Column *column, Cell cell)
{
    Sqlite *lite = sqlite3_user_data(context);
    Error *err = &lite->function_error;

    if (ok && sqlite_return(lite, context, &column->type, cell, err))
        return;
    err->kind = ERROR_REFUSED;
    error_wrap(err, "column %s", column->name);
    sqlite3_result_error(context, err->message, -1);
}

/* tailrace_compute(place, each value that the formula reads) */
static void compute(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Sqlite *lite = sqlite3_user_data(context);
    const Table *table = lite->function_table;
    int place = sqlite3_value_int(arguments[0]);
    const Formula *formula = lite->formulas[place];
    Arena arena = {0};
    Cell *row = arena_alloc(&arena, table->column_count, sizeof *row);
    Cell result = {0};
    int next = 1;

    for (size_t i = 0; i < table->column_count && next < count; i++)
        if (formula_reads(formula, i))
            row[i] = lite->format->decode(arguments[next++], &table->columns[i].type,
                                          table->dialect, &arena);
    bool ok = formula_evaluate(formula, row, &arena, &result, &lite->function_error);
    give(context, ok, &table->columns[place], result);
    arena_free(&arena);
}

/* tailrace_convert(place, a value of the type that the column had) */
static void convert(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Sqlite *lite = sqlite3_user_data(context);
    const Column *column = &lite->function_table->columns[sqlite3_value_int(arguments[0])];
    const Type *former =
        &lite->old_table->columns[table_column(lite->old_table, column->name)].type;
    Dialect source = lite->function_table->dialect;
    Arena arena = {0};
    Cell result = {0};

    (void)count;
    bool ok = convert_cell(lite->format->decode(arguments[1], former, source, &arena), former,
                           &column->type, source, &arena, &result, &lite->function_error);
    give(context, ok, column, result);
    arena_free(&arena);
}

/* tailrace_sign(x) tells -0 from 0, which SQL holds equal. */
static void sign(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_int(context, signbit(sqlite3_value_double(arguments[0])) != 0);
}

bool sqlite_add_functions(Sqlite *lite)
{
    int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;

    return !sqlite3_create_function(lite->db, "tailrace_compute", -1, flags, lite, compute, NULL,
                                    NULL) &&
           !sqlite3_create_function(lite->db, "tailrace_convert", 2, flags, lite, convert, NULL,
                                    NULL) &&
           !sqlite3_create_function(lite->db, "tailrace_sign", 1, flags, lite, sign, NULL, NULL);
}

void sqlite_prepare_functions(Sqlite *lite, const Table *table, const Table *former)
{
    arena_free(&lite->formula_arena);
    lite->function_table = table;
    lite->old_table = former;
    lite->formulas = arena_alloc(&lite->formula_arena, table->column_count, sizeof(Formula *));
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (*column->generated)
            lite->formulas[i] =
                layout_column(&lite->format->abilities, table, column, &lite->formula_arena)
                    .formula;
    }
}

void sqlite_compute_call(const Sqlite *lite, size_t place, const char *const *values, Buffer *out)
{
    buffer_printf(out, "tailrace_compute(%zu", place);
    for (size_t i = 0; i < lite->function_table->column_count; i++)
        if (formula_reads(lite->formulas[place], i))
            buffer_printf(out, ", %s", values[i]);
    buffer_putc(out, ')');
}
