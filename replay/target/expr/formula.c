/* Evaluates a tree on cells. A float in between is any text that strtod reads exactly. */
#include "replay/target/expr/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/expr/decimal.h"
#include "replay/target/expr/textual.h"
#include "replay/target/traits.h"

enum { NESTING_LIMIT = 8 };

struct Formula {
    const Table *table;
    const Column *column;
    const Node *root;
    const Formula **inner; /* by place: the generated columns that it names */
    bool *reads;
};

typedef struct {
    const Formula *formula;
    const Cell *row;
    Arena *arena;
    Error *err;
} Run;

static const Cell null_cell = {.state = CELL_NULL};

static const Formula *compile(const Table *table, const Column *column, Arena *arena, int nesting);

/* Notes the columns that node reads. False if it cannot be computed exactly. */
static bool gather(Formula *formula, const Node *node, Arena *arena, int nesting)
{
    /* The digits of MySQL's quotients and the spacing of JSON are not certain. */
    if (node->sort == SORT_OTHER && node->count > 0)
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (!gather(formula, node->operands[i], arena, nesting))
            return false;
    if (!node->column)
        return true;
    size_t place = (size_t)(node->column - formula->table->columns);
    if (!*node->column->generated) {
        formula->reads[place] = true;
        return true;
    }
    if (!formula->inner[place])
        formula->inner[place] = compile(formula->table, node->column, arena, nesting + 1);
    for (size_t i = 0; formula->inner[place] && i < formula->table->column_count; i++)
        formula->reads[i] |= formula->inner[place]->reads[i];
    return formula->inner[place] != NULL;
}

static const Formula *compile(const Table *table, const Column *column, Arena *arena, int nesting)
{
    Scope scope = {.table = table, .arena = arena};
    Formula *formula = arena_alloc(arena, 1, sizeof *formula);

    *formula = (Formula){.table = table,
                         .column = column,
                         .root = tree_parse_value(&scope, column->generated, column),
                         .inner = arena_alloc(arena, table->column_count, sizeof(Formula *)),
                         .reads = arena_alloc(arena, table->column_count, sizeof(bool))};
    if (!formula->root || nesting >= NESTING_LIMIT ||
        !gather(formula, formula->root, arena, nesting))
        return NULL;
    return formula;
}

const Formula *formula_compile(const Table *table, const Column *column, Arena *arena)
{
    return compile(table, column, arena, 0);
}

bool formula_reads(const Formula *formula, size_t place)
{
    return formula->reads[place];
}

static bool unknown(const Run *run, const char *why)
{
    return FAIL(run->err, ERROR_REFUSED,
                "leave the table out with --exclude-table, or use a target of the source's kind",
                "the generated column %s cannot be computed exactly for one row: %s",
                run->formula->column->name, why);
}

static Cell truth(bool value)
{
    return (Cell){value ? "t" : "f", 1, CELL_SET};
}

static bool is_true(Cell cell)
{
    return cell.state == CELL_SET && *cell.data == 't';
}

static double real_of(const Node *node, Cell cell)
{
    return node->single ? strtof(cell.data, NULL) : strtod(cell.data, NULL);
}

static void put_real(double value, bool single, Buffer *out)
{
    if (single)
        value = (float)value;
    if (isfinite(value))
        buffer_printf(out, "%.17g", value);
    else
        buffer_puts(out, decimal_special_name(value));
}

static bool is_common_era(Cell moment)
{
    return moment.size > 4 && moment.data[4] == '-' && moment.data[moment.size - 1] != 'C';
}

/* Whether a comparison such as <= or <> is true of values in that order. */
static bool holds(const char *op, int order)
{
    if (order == 0)
        return strchr(op, '=');
    return strchr(op, order < 0 ? '<' : '>');
}

static bool compare(const Run *run, const Node *node, const Cell *values, Buffer *out)
{
    Sort sort = node->operands[0]->sort;
    bool ordering = !text_equal(node->text, "=") && !text_equal(node->text, "<>");
    int order = !cell_equal(values[0], values[1]);

    if (sort == SORT_INTEGER || sort == SORT_DECIMAL) {
        order = decimal_compare(values[0].data, values[1].data);
    } else if (sort == SORT_FLOAT) {
        double a = real_of(node->operands[0], values[0]), b = real_of(node->operands[1], values[1]);

        order = isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : (a > b) - (a < b);
    } else if (ordering) {
        if (!is_common_era(values[0]) || !is_common_era(values[1]))
            return unknown(run, "it orders a date outside the years 1 to 9999");
        order = strcmp(values[0].data, values[1].data);
    } else if (order && node->collated &&
               !textual_surely_differ(cell_slice(values[0]), cell_slice(values[1]))) {
        return unknown(run, "the result depends on the source's collation");
    }
    buffer_putc(out, holds(node->text, order) ? 't' : 'f');
    return true;
}

/* Appends nothing for a division by zero: where the source allows one, it is NULL. */
static void arithmetic(const Node *node, const Cell *values, Buffer *out)
{
    char op = *node->text;

    if (node->sort == SORT_FLOAT) {
        double a = real_of(node->operands[0], values[0]), b = real_of(node->operands[1], values[1]);

        if (op != '/' || b != 0 || isnan(a))
            put_real(decimal_real_arithmetic(op, a, b), node->single, out);
    } else if (node->sort == SORT_INTEGER && op == '/') {
        Buffer rest = {0}, whole = {0};

        if (decimal_arithmetic('%', values[0].data, values[1].data, 0, &rest) &&
            decimal_arithmetic('-', values[0].data, buffer_text(&rest), 0, &whole))
            decimal_arithmetic('/', buffer_text(&whole), values[1].data, 0, out);
        buffer_free(&rest);
        buffer_free(&whole);
    } else {
        decimal_arithmetic(op, values[0].data, values[1].data, node->scale, out);
    }
}

static bool convert(const Run *run, const Node *node, Cell value, Buffer *out)
{
    const Node *from = node->operands[0];

    if (node->sort == SORT_FLOAT && from->sort == SORT_FLOAT)
        put_real(real_of(from, value), node->single, out);
    else if (node->sort == SORT_TEXT || node->sort == SORT_FLOAT)
        buffer_append(out, value.data, value.size);
    else if (!decimal_is_valid(value.data))
        return unknown(run, "it reads a number from text that is not plain digits");
    else if (node->sort == SORT_INTEGER)
        decimal_round(value.data, 0, out);
    else
        decimal_arithmetic('+', value.data, "0", -1, out);
    return true;
}

static bool date_part(const Run *run, const Node *node, Cell moment, Buffer *out)
{
    size_t at = 0;

    if (!text_equal(node->text, "year"))
        at = strlen(text_equal(node->text, "month") ? "2024-" : "2024-01-");
    if (!is_common_era(moment) || moment.size <= at)
        return unknown(run, "it takes apart a date outside the years 1 to 9999");
    buffer_printf(out, "%ld", strtol(moment.data + at, NULL, 10));
    return true;
}

/* The nodes that are NULL if any operand is. Clears *is_set if it is NULL for another reason. */
static bool apply(const Run *run, const Node *node, const Cell *values, Buffer *out, bool *is_set)
{
    const char *why = NULL;

    switch (node->kind) {
    case NODE_NOT:
        buffer_putc(out, is_true(values[0]) ? 'f' : 't');
        return true;
    case NODE_COMPARE:
        return compare(run, node, values, out);
    case NODE_ARITHMETIC:
        arithmetic(node, values, out);
        *is_set = out->size > 0;
        return true;
    case NODE_ABS:
        buffer_puts(out, values[0].data + (*values[0].data == '-'));
        return true;
    case NODE_ROUND:
        decimal_round(values[0].data, node->scale, out);
        return true;
    case NODE_CONVERT:
        return convert(run, node, values[0], out);
    case NODE_DATE_PART:
        return date_part(run, node, values[0], out);
    default:
        why = textual_apply(node, values, run->formula->table->dialect, out, is_set);
        return !why || unknown(run, why);
    }
}

static bool evaluate(const Run *run, const Node *node, Cell *out);

static bool evaluate_strict(const Run *run, const Node *node, Cell *out)
{
    Cell *values = arena_alloc(run->arena, node->count, sizeof *values);
    Buffer text = {0};
    bool is_set = true;

    *out = null_cell;
    for (size_t i = 0; i < node->count; i++) {
        if (!evaluate(run, node->operands[i], &values[i]))
            return false;
        if (values[i].state != CELL_SET)
            return true;
    }
    bool ok = apply(run, node, values, &text, &is_set);
    if (is_set)
        *out = (Cell){arena_strndup(run->arena, buffer_text(&text), text.size), (uint32_t)text.size,
                      CELL_SET};
    buffer_free(&text);
    return ok;
}

static bool evaluate_logic(const Run *run, const Node *node, Cell *out)
{
    bool decisive = node->kind == NODE_OR;

    *out = truth(!decisive);
    for (size_t i = 0; i < node->count; i++) {
        Cell value;

        if (!evaluate(run, node->operands[i], &value))
            return false;
        if (value.state != CELL_SET || is_true(value) == decisive)
            *out = value;
        if (value.state == CELL_SET && is_true(value) == decisive)
            break;
    }
    return true;
}

static bool evaluate_choice(const Run *run, const Node *node, Cell *out)
{
    bool is_case = node->kind == NODE_CASE;

    for (size_t i = 0; i + 1 < node->count; i += is_case ? 2 : 1) {
        if (!evaluate(run, node->operands[i], out))
            return false;
        if (is_case ? is_true(*out) : out->state == CELL_SET)
            return !is_case || evaluate(run, node->operands[i + 1], out);
    }
    return evaluate(run, node->operands[node->count - 1], out);
}

static bool evaluate_column(const Run *run, const Node *node, Cell *out)
{
    size_t place = (size_t)(node->column - run->formula->table->columns);
    bool is_number = node->sort == SORT_INTEGER || node->sort == SORT_DECIMAL;

    if (run->formula->inner[place])
        return formula_evaluate(run->formula->inner[place], run->row, run->arena, out, run->err);
    *out = run->row[place].state == CELL_SET ? run->row[place] : null_cell;
    return out->state != CELL_SET || !is_number || decimal_is_valid(out->data) ||
           unknown(run, "a column that it reads holds no number");
}

static bool evaluate(const Run *run, const Node *node, Cell *out)
{
    switch (node->kind) {
    case NODE_COLUMN:
        return evaluate_column(run, node, out);
    case NODE_CONSTANT:
        *out = node->text ? (Cell){node->text, (uint32_t)strlen(node->text), CELL_SET} : null_cell;
        return true;
    case NODE_AND:
    case NODE_OR:
        return evaluate_logic(run, node, out);
    case NODE_IS_NULL:
        if (!evaluate(run, node->operands[0], out))
            return false;
        *out = truth(out->state != CELL_SET);
        return true;
    case NODE_COALESCE:
    case NODE_CASE:
        return evaluate_choice(run, node, out);
    default:
        return evaluate_strict(run, node, out);
    }
}

bool formula_evaluate(const Formula *formula, const Cell *row, Arena *arena, Cell *out, Error *err)
{
    const Type *type = type_base(&formula->column->type);
    Run run = {.formula = formula, .row = row, .arena = arena, .err = err};

    if (!evaluate(&run, formula->root, out))
        return false;
    if (out->state != CELL_SET)
        return true;
    /* The source cuts blanks that do not fit, and refuses anything else. */
    Slice text = cell_slice(*out);
    if (type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR)
        text.size = utf8_offset(text, (size_t)type->length);
    if (type->kind == TYPE_CHAR)
        text = slice_unpadded(text);
    return cell_from_text(text, type, formula->table->dialect, arena, out, err);
}
