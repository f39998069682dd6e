#include "replay/target/portable.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/log.h"
#include "base/map.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/target/diff.h"

#define EXCLUDE_HINT "leave the table out with --exclude-table, or use a PostgreSQL target"

const char *portable_keep(Buffer *text, Arena *arena)
{
    const char *kept = arena_strdup(arena, buffer_text(text));

    buffer_free(text);
    return kept;
}

void portable_name(const char *name, Buffer *out)
{
    text_quote(slice_of(name), '"', out);
}

void portable_names(Names names, Buffer *out)
{
    for (size_t i = 0; i < names.count; i++) {
        buffer_puts(out, i ? ", " : "");
        portable_name(names.items[i], out);
    }
}

Names portable_index_names(const Index *index, Arena *arena)
{
    const char **items = arena_alloc(arena, index->part_count, sizeof *items);

    for (size_t i = 0; i < index->part_count; i++) {
        items[i] = index->parts[i].column;
        if (!*items[i])
            return (Names){0};
    }
    return (Names){items, index->part_count};
}

int portable_list_find(ColumnList list, size_t place)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.places[i] == place)
            return (int)i;
    return -1;
}

bool portable_list_covers(const Table *table, ColumnList list, const Index *index)
{
    for (size_t i = 0; i < index->part_count; i++) {
        int place = table_column(table, index->parts[i].column);

        if (place < 0 || portable_list_find(list, (size_t)place) < 0)
            return false;
    }
    return true;
}

bool portable_index_has(const Index *index, const char *column)
{
    for (size_t i = 0; index && i < index->part_count; i++)
        if (text_equal(index->parts[i].column, column))
            return true;
    return false;
}

static bool same_list(ColumnList a, ColumnList b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.places, b.places, a.count * sizeof *a.places) == 0);
}

bool portable_same_shape(const RowSet *a, const RowSet *b)
{
    return a->table == b->table && a->op == b->op && a->by_key == b->by_key &&
           same_list(a->match, b->match) && same_list(a->set, b->set);
}

bool portable_is_bookkeeping(const char *table)
{
    return text_starts_with(table, "tailrace_") || text_starts_with(table, "sluice_");
}

/* Records owner under the name in lower case, and returns whoever had it before. */
static const void *claim(Map *taken, const char *name, const void *owner)
{
    char *folded = mem_strdup(name);

    for (char *c = folded; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    const void *before = map_get(taken, slice_of(folded));
    map_put(taken, slice_of(folded), (void *)owner);
    free(folded);
    return before;
}

static bool check_column_names(const Table *table, const char *engine, Error *err)
{
    Map taken = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        const char *other = claim(&taken, name, name);

        if (other)
            ok = FAIL(err, ERROR_REFUSED, EXCLUDE_HINT,
                      "table %s: the columns %s and %s would have one name in %s", table->name,
                      other, name, engine);
    }
    map_free(&taken);
    return ok;
}

bool portable_check_names(const Schema *schema, const char *engine, Error *err)
{
    Map taken = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const Table *other = claim(&taken, table->name, table);
        const char *dot = *table->schema ? "." : "";

        if (other)
            ok = FAIL(err, ERROR_REFUSED, EXCLUDE_HINT,
                      "the tables %s%s%s and %s%s%s would have one name in %s", other->schema, dot,
                      other->name, table->schema, dot, table->name, engine);
        else if (strcasecmp(table->name, "tailrace_cursor") == 0 ||
                 strcasecmp(table->name, "tailrace_schema") == 0)
            ok = FAIL(err, ERROR_REFUSED, "leave the table out with --exclude-table",
                      "table %s has the name of a table in which tailrace keeps its place",
                      table->name);
        else
            ok = check_column_names(table, engine, err);
    }
    map_free(&taken);
    return ok;
}

bool portable_is_counter(const Column *column)
{
    return column->type.kind == TYPE_INTEGER &&
           (column->type.auto_increment || (column->default_kind == DEFAULT_EXPRESSION &&
                                            text_starts_with(column->default_text, "nextval(")));
}

/* A default names it as in nextval('s'), nextval('app.s') or nextval('"S"'). */
static bool feeds(const Sequence *sequence, const Table *table, const Column *column)
{
    const char *text = column->default_text;
    size_t size = strlen(sequence->name);

    for (const char *at = text; size && (at = strstr(at, sequence->name)); at++)
        if (at > text && strchr("'\".", at[-1]) && (at[size] == '\'' || at[size] == '"'))
            return true;
    return text_equal(sequence->owner_table, table->name) &&
           text_equal(sequence->owner_column, column->name);
}

int64_t portable_next_value(const Table *table, const Column *column, Sequences sequences,
                            int64_t highest, int64_t margin)
{
    int64_t next;

    for (size_t i = 0; i < sequences.count; i++) {
        const Sequence *sequence = &sequences.items[i];

        if (sequence->last_value_valid && sequence->is_called && sequence->last_value > highest &&
            feeds(sequence, table, column))
            highest = sequence->last_value;
    }
    if (__builtin_add_overflow(highest, margin, &next) || next == INT64_MAX)
        return INT64_MAX;
    return next + 1;
}

static bool is_unpadded_text(const Type *type)
{
    return type->kind == TYPE_VARCHAR || type->kind == TYPE_TEXT || type->kind == TYPE_ENUM ||
           type->kind == TYPE_UUID;
}

bool portable_respells(const Type *from, const Type *to)
{
    from = type_base(from);
    to = type_base(to);
    if (diff_same_type(from, to) ||
        (is_unpadded_text(from) && is_unpadded_text(to) && to->kind != TYPE_UUID))
        return false;
    if (from->kind != to->kind)
        return true;
    switch (to->kind) {
    case TYPE_ARRAY:
        return portable_respells(from->element, to->element);
    case TYPE_INTEGER:
        return (from->is_unsigned && from->width == 64) != (to->is_unsigned && to->width == 64);
    case TYPE_DECIMAL:
        return to->precision >= 0 && (from->precision < 0 || from->scale != to->scale);
    case TYPE_CHAR:
    case TYPE_BINARY:
        return from->length != to->length;
    case TYPE_BIT:
        return !to->varying && from->length != to->length;
    case TYPE_FLOAT:
        return from->width != to->width;
    default:
        return false;
    }
}

bool portable_convert(Cell cell, const Type *from, const Type *to, Dialect source, Arena *arena,
                      Cell *out, Error *err)
{
    Slice text = cell_slice(cell);
    char widened[40];

    from = type_base(from);
    to = type_base(to);
    *out = cell;
    if (cell.state != CELL_SET)
        return true;
    if (from->kind == TYPE_CHAR)
        while (text.size && text.data[text.size - 1] == ' ')
            text.size--;
    if (from->kind == TYPE_FLOAT && from->width == 32 && to->kind == TYPE_FLOAT &&
        isdigit((unsigned char)text.data[text.size - 1])) {
        snprintf(widened, sizeof widened, "%.17g", (double)strtof(text.data, NULL));
        text = slice_of(widened);
    }
    if (from->kind == TYPE_BOOLEAN && to->kind == TYPE_INTEGER)
        text = slice_of(slice_is(text, "t") ? "1" : "0");
    if (to->kind == TYPE_BINARY && text.size < (size_t)to->length) {
        char *padded = arena_alloc(arena, (size_t)to->length + 1, 1);

        text = (Slice){memcpy(padded, text.data, text.size), (size_t)to->length};
    }
    return cell_from_text(text, to, source, arena, out, err);
}

bool portable_is_ordered(const Index *index)
{
    return !*index->method || text_equal(index->method, "btree") ||
           text_equal(index->method, "hash");
}

void portable_note(Buffer *notes, const Table *table, const char *kind, const char *name,
                   const char *reason)
{
    buffer_puts(notes, "table ");
    text_printable(slice_of(table->name), notes);
    buffer_printf(notes, ": %s ", kind);
    text_printable(slice_of(name), notes);
    buffer_printf(notes, " %s\n", reason);
}

void portable_report_notes(const char *notes, FindingVisitor visit, void *context)
{
    for (const char *end; (end = strchr(notes, '\n')); notes = end + 1) {
        char *line = mem_strndup(notes, (size_t)(end - notes));

        visit(context, FINDING_WARN, "schema", line);
        free(line);
    }
}

static void log_unknown(void *known, FindingLevel level, const char *name, const char *line)
{
    (void)level;
    (void)name;
    if (!known || !strstr(known, line))
        log_warn("%s", line);
}

void portable_log_notes(const char *notes, const char *known)
{
    portable_report_notes(notes, log_unknown, (void *)known);
}

void portable_report_error(const char *name, const Error *err, FindingVisitor visit, void *context)
{
    char *message = mem_printf("%s%s%s", err->message, *err->hint ? "; " : "", err->hint);

    visit(context, FINDING_FAIL, name, message);
    free(message);
}

bool portable_refuse_generated(const Table *table, const Column *column, Error *err)
{
    return FAIL(err, ERROR_REFUSED,
                "leave the table out with --exclude-table, or use a target of the source's kind",
                "table %s: the generated column %s cannot be computed exactly here: %s",
                table->name, column->name, column->generated);
}

bool portable_refuse_fill(const Table *table, const Column *column, Error *err)
{
    return FAIL(err, ERROR_REFUSED, "take a new full backup, then run follow --reseed --yes",
                "table %s: the new column %s cannot be filled in for the rows already here: %s",
                table->name, column->name,
                *column->generated ? column->generated : column->default_text);
}

bool portable_cursor_moved(Error *err)
{
    return FAIL(err, ERROR_BUSY, "see who else uses this target with `tailrace status`",
                "another process moved the cursor");
}

bool portable_seed_fits(const Table *table, const Fault *fault, Error *err)
{
    return !fault->kind ||
           FAIL(err, ERROR_REFUSED,
                "correct the rows at the source and take a new full backup, or leave the table "
                "out with --exclude-table",
                "table %s: the rows of the full backup break a constraint: %s", table->name,
                fault->detail);
}

void portable_foreign_key(const ForeignKey *key, const char *name, Buffer *out)
{
    static const char *const actions[] = {"NO ACTION", "RESTRICT", "CASCADE", "SET NULL",
                                          "SET DEFAULT"};

    buffer_puts(out, "CONSTRAINT ");
    portable_name(name, out);
    buffer_puts(out, " FOREIGN KEY (");
    portable_names(key->columns, out);
    buffer_puts(out, ") REFERENCES ");
    portable_name(key->parent_table, out);
    buffer_puts(out, " (");
    portable_names(key->parent_columns, out);
    buffer_putc(out, ')');
    if (key->on_delete != FK_NO_ACTION)
        buffer_printf(out, " ON DELETE %s", actions[key->on_delete]);
    if (key->on_update != FK_NO_ACTION)
        buffer_printf(out, " ON UPDATE %s", actions[key->on_update]);
}

bool portable_table_differs(const Table *from, const Table *to)
{
    Arena arena = {0};
    bool differs = !from || diff_tables(from, to, &arena).count > 0;

    arena_free(&arena);
    return differs;
}

SequenceMove portable_move(const Table *table, const Column *column, const char *next, Arena *arena)
{
    Buffer name = {0};

    buffer_printf(&name, "%s.%s", table->name, column->name);
    return (SequenceMove){portable_keep(&name, arena), arena_strdup(arena, next)};
}

CursorRow portable_cursor(Names row)
{
    enum { VERSION, GENERATION, PROMOTED, LINK_ID, POSITION, STATE, SCHEMA, FIELD_COUNT };

    if (row.count < FIELD_COUNT)
        return (CursorRow){.link_id = "", .position = "", .state = "", .schema = ""};
    return (CursorRow){.format_version = (int)strtol(row.items[VERSION], NULL, 10),
                       .generation = strtoll(row.items[GENERATION], NULL, 10),
                       .promoted = !text_equal(row.items[PROMOTED], "0"),
                       .link_id = row.items[LINK_ID],
                       .position = row.items[POSITION],
                       .state = row.items[STATE],
                       .schema = row.items[SCHEMA]};
}

void portable_survey(Names tables, Names states, Arena *arena, Survey *out)
{
    const char **data = arena_alloc(arena, tables.count, sizeof *data);
    SluiceRow *rows = arena_alloc(arena, states.count / 2, sizeof *rows);

    out->tables = (Names){data, 0};
    for (size_t i = 0; i < tables.count; i++)
        if (!portable_is_bookkeeping(tables.items[i]))
            data[out->tables.count++] = tables.items[i];
    out->sluice_rows = rows;
    out->sluice_row_count = states.count / 2;
    for (size_t i = 0; i < out->sluice_row_count; i++)
        rows[i] = (SluiceRow){states.items[2 * i], states.items[2 * i + 1]};
}

Table *portable_table(const char *schema, const char *name, Dialect source, Arena *arena)
{
    Table *table = arena_alloc(arena, 1, sizeof *table);

    *table = (Table){.schema = arena_strdup(arena, source == DIALECT_POSTGRES ? schema : ""),
                     .name = arena_strdup(arena, name),
                     .dialect = source,
                     .comment = ""};
    return table;
}

Type portable_type(TypeKind kind)
{
    bool has_digits = kind == TYPE_DECIMAL || kind == TYPE_TIME || kind == TYPE_DATETIME ||
                      kind == TYPE_TIMESTAMP;

    return (Type){.kind = kind,
                  .width = kind == TYPE_INTEGER || kind == TYPE_FLOAT ? 64 : 0,
                  .precision = has_digits ? -1 : 0,
                  .size_class = kind == TYPE_TEXT || kind == TYPE_BLOB ? 3 : 0,
                  .with_time_zone = kind == TYPE_TIMESTAMP,
                  .charset = "",
                  .collation = "",
                  .name = ""};
}

Column portable_column(const char *name, bool nullable, bool generated)
{
    return (Column){.name = name,
                    .type = portable_type(TYPE_TEXT),
                    .nullable = nullable,
                    .default_text = "",
                    .default_dialect = "",
                    .generated = generated ? "(as the target defines it)" : "",
                    .comment = ""};
}

void portable_set_keys(Table *table, Names rows, Arena *arena)
{
    size_t count = rows.count / 2;
    IndexPart *parts = arena_alloc(arena, count, sizeof *parts);
    Index *indexes = arena_alloc(arena, count, sizeof *indexes);

    table->indexes = indexes;
    for (size_t first = 0, end = 0; first < count; first = end) {
        Index key = {.name = rows.items[2 * first],
                     .parts = &parts[first],
                     .method = "",
                     .predicate = "",
                     .unique = true};

        for (; end < count && text_equal(rows.items[2 * end], key.name); end++)
            parts[end] =
                (IndexPart){.column = rows.items[2 * end + 1], .expr = "", .operator_class = ""};
        key.part_count = end - first;
        if (text_equal(key.name, "PRIMARY"))
            table->primary_key = arena_copy(arena, &key, 1, sizeof key);
        else if (portable_index_names(&key, arena).count > 0)
            indexes[table->index_count++] = key;
    }
}
