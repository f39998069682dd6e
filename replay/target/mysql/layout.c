#include "replay/target/mysql/layout.h"

#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"
#include "replay/target/expr/formula.h"
#include "replay/target/expr/translate.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/values.h"
#include "replay/target/traits.h"

#define NOT_TRANSLATED "is left out: MySQL would not judge it as the source does"

enum { LOOKUP_COLUMNS = 8, LOOKUP_PREFIX = 48 };

typedef struct {
    const Table *table;
    const MydbType *types;
    Arena *arena;
    Buffer sql, notes;
    MydbPart *parts;
    size_t part_count;
} Draft;

/* MySQL takes no name with a character of four bytes, or with a space at its end. */
static bool name_fits(const char *name)
{
    for (const char *c = name; *c; c++)
        if ((*c & 0xf8) == 0xf0)
            return false;
    return utf8_offset(slice_of(name), MYDB_NAME_LIMIT) == strlen(name) &&
           !text_ends_with(name, " ");
}

bool mydb_check_names(const Schema *schema, Error *err)
{
    for (size_t i = 0; i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const char *name = table->name;
        bool fits = name_fits(name) && !text_starts_with(name, MYDB_STAGED) &&
                    !text_starts_with(name, MYDB_RETIRED);

        for (size_t k = 0; fits && k < table->column_count; k++) {
            name = table->columns[k].name;
            fits = name_fits(name);
        }
        if (!fits)
            return FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_OTHER_KIND,
                        "table %s: \"%s\" cannot be a name in a MySQL target", table->name, name);
    }
    return check_bare_names(schema, "MySQL", err);
}

static bool leads(const Index *index, const Column *column)
{
    return index && index->part_count > 0 && text_equal(index->parts[0].column, column->name);
}

static bool leads_primary_key(const Table *table, const Column *column)
{
    return leads(table->primary_key, column) && mydb_enforces(table, table->primary_key);
}

const Column *mydb_counter(const Table *table)
{
    const Column *found = NULL;

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];

        if (column_is_counter(column) && leads_primary_key(table, column))
            return column;
        /* Such a column takes the next number for a NULL. */
        if (!found && column->type.auto_increment && !column->nullable)
            found = column;
    }
    return found;
}

/* MySQL computes none from a counter, and MariaDB none in a primary key. */
bool mydb_generates(const Table *table, const Column *column)
{
    const Column *counter = mydb_counter(table);
    Arena arena = {0};
    Buffer sql = {0};
    const Formula *formula = formula_compile(table, column, &arena);
    bool barred =
        formula && (index_has_column(table->primary_key, column->name) ||
                    (counter && formula_reads(formula, (size_t)(counter - table->columns))));
    bool can = !barred && translate_generated(table, column, DIALECT_MYSQL, &sql);

    buffer_free(&sql);
    arena_free(&arena);
    return can;
}

static bool put_computed_default(const Table *table, const Column *column, Buffer *out)
{
    Buffer sql = {0};
    bool ok = translate_default(table, column, DIALECT_MYSQL, &sql);

    if (ok)
        mydb_format(out,
                    text_starts_with(buffer_text(&sql), "CURRENT_TIMESTAMP") ? " DEFAULT %s"
                                                                             : " DEFAULT (%s)",
                    buffer_text(&sql));
    buffer_free(&sql);
    return ok;
}

static bool put_constant_default(const Table *table, const Column *column, const MydbType *type,
                                 Cell cell, Buffer *out)
{
    TypeKind kind = type_base(&column->type)->kind;
    /* MySQL takes a default for these types only as an expression. */
    bool as_expression = type->is_long || kind == TYPE_JSON || kind == TYPE_GEOMETRY;
    Buffer sql = {0};
    Error ignored;
    bool ok = as_expression ? mydb_lasting_literal(table, column, cell, &sql, &ignored)
                            : mydb_literal(table, column, cell, &sql, &ignored);

    if (ok)
        mydb_format(out, as_expression ? " DEFAULT (%s)" : " DEFAULT %s", buffer_text(&sql));
    buffer_free(&sql);
    return ok;
}

bool mydb_default(const Table *table, const Column *column, const MydbType *type, Buffer *out)
{
    Arena arena = {0};
    Error ignored;
    Cell cell;
    bool ok = true;

    if (column->default_kind == DEFAULT_NONE)
        return true;
    if (!cell_from_default(column, table->dialect, &arena, &cell, &ignored) ||
        cell.state == CELL_ABSENT)
        ok = put_computed_default(table, column, out);
    else if (cell.state == CELL_SET)
        ok = put_constant_default(table, column, type, cell, out);
    arena_free(&arena);
    return ok;
}

static bool add_column(Draft *draft, size_t place, Error *err)
{
    const Table *table = draft->table;
    const Column *column = &table->columns[place];
    const Type *type = type_base(&column->type);

    mydb_format(&draft->sql, "%N %s", column->name, draft->types[place].sql);
    if (*column->generated && mydb_generates(table, column)) {
        buffer_puts(&draft->sql, " GENERATED ALWAYS AS (");
        translate_generated(table, column, DIALECT_MYSQL, &draft->sql);
        buffer_puts(&draft->sql, column->generated_stored ? ") STORED" : ") VIRTUAL");
        return true;
    }
    buffer_puts(&draft->sql, column->nullable ? " NULL" : " NOT NULL");
    if (*column->generated)
        return formula_compile(table, column, draft->arena) || refuse_generated(table, column, err);
    if (column == mydb_counter(table))
        buffer_puts(&draft->sql, " AUTO_INCREMENT");
    else if (!mydb_default(table, column, &draft->types[place], &draft->sql))
        notes_add(&draft->notes, table, "the default of", column->name,
                  "is left out: MySQL has nothing like it");
    if (column->on_update_now)
        buffer_printf(&draft->sql, " ON UPDATE CURRENT_TIMESTAMP(%d)",
                      type->precision < 0 ? 6 : type->precision);
    return true;
}

static void add_part(Draft *draft, int kind, const char *head, const char *name)
{
    draft->parts[draft->part_count++] = (MydbPart){
        .kind = kind, .name = name, .head = head, .body = arena_take(draft->arena, &draft->sql)};
}

/* column is set for a check of its domain, which each such column repeats. */
static void add_check(Draft *draft, const Check *check, const Column *column)
{
    const Table *table = draft->table;

    buffer_puts(&draft->sql, "CHECK (");
    if (column ? !translate_domain_check(table, column, check->expr, DIALECT_MYSQL, &draft->sql)
               : !translate_check(table, check->expr, DIALECT_MYSQL, &draft->sql)) {
        buffer_free(&draft->sql);
        notes_add(&draft->notes, table, "check", check->name, NOT_TRANSLATED);
        return;
    }
    buffer_putc(&draft->sql, ')');
    add_part(draft, PART_CHECK, "CONSTRAINT",
             column ? arena_printf(draft->arena, "%s_%s", column->name, check->name) : check->name);
}

/* Strings longer than share are indexed by that many characters, unless share is 0. */
static void add_key_column(Draft *draft, size_t place, size_t share)
{
    const MydbType *type = &draft->types[place];

    sql_name(draft->table->columns[place].name, &draft->sql);
    if (share && (type->is_long || type->length > share))
        buffer_printf(&draft->sql, "(%zu)", share);
}

/* "FULLTEXT INDEX" and so on, or NULL for an ordinary one. */
static const char *special_head(const Table *table, const Index *index)
{
    if (text_equal(index->method, "fulltext"))
        return "FULLTEXT INDEX";
    if (text_equal(index->method, "spatial"))
        return "SPATIAL INDEX";
    return mydb_enforces(table, index) ? "UNIQUE INDEX" : NULL;
}

/* Only an ordinary index may hold less of a string than the source's does. */
static bool add_key_parts(Draft *draft, const Index *index)
{
    const Table *table = draft->table;
    size_t share =
        special_head(table, index)
            ? 0
            : mydb_key_share(table, draft->types, index_column_names(index, draft->arena));

    for (size_t i = 0; i < index->part_count; i++) {
        const IndexPart *part = &index->parts[i];
        int place = table_column(table, part->column);
        bool prefixed = part->prefix_length && index_is_ordered(index);

        buffer_puts(&draft->sql, i ? ", " : "(");
        if (place >= 0) {
            add_key_column(draft, (size_t)place, prefixed ? (size_t)part->prefix_length : share);
        } else {
            buffer_putc(&draft->sql, '(');
            if (!translate_index_part(table, part->expr, DIALECT_MYSQL, &draft->sql))
                return false;
            buffer_putc(&draft->sql, ')');
        }
        buffer_puts(&draft->sql, part->descending ? " DESC" : "");
    }
    buffer_putc(&draft->sql, ')');
    return true;
}

static void add_index(Draft *draft, const Index *index)
{
    const Table *table = draft->table;
    const char *head = special_head(table, index);

    if (!head && !index_is_ordered(index) && !index->without_overlaps) {
        notes_add(&draft->notes, table, "index", index->name,
                  "is left out: MySQL has no index of its kind");
        return;
    }
    if (!add_key_parts(draft, index)) {
        buffer_free(&draft->sql);
        notes_add(&draft->notes, table, "index", index->name, NOT_TRANSLATED);
        return;
    }
    add_part(draft, PART_INDEX, head ? head : "INDEX", *index->name ? index->name : "tailrace_key");
    if (!head && (index->unique || index == table->primary_key))
        notes_add(&draft->notes, table, "index", index->name,
                  "is not unique here: MySQL has no partial or deferred keys");
}

static bool has_key(const Table *table, Arena *arena)
{
    for (size_t i = 0; i < table->index_count; i++) {
        Names columns = index_column_names(&table->indexes[i], arena);
        bool is_key = columns.count > 0 && mydb_enforces(table, &table->indexes[i]);

        for (size_t k = 0; is_key && k < columns.count; k++) {
            int place = table_column(table, columns.items[k]);

            is_key = place >= 0 && !table->columns[place].nullable;
        }
        if (is_key)
            return true;
    }
    return table->primary_key != NULL;
}

/* Without it, each update or delete in a table with no key would read the whole table. */
static void add_lookup(Draft *draft)
{
    size_t count = 0;

    for (size_t i = 0; i < draft->table->column_count && count < LOOKUP_COLUMNS; i++) {
        const Column *column = &draft->table->columns[i];
        TypeKind kind = type_base(&column->type)->kind;

        if (*column->generated ||
            (!draft->types[i].is_long && (kind == TYPE_JSON || kind == TYPE_GEOMETRY)))
            continue;
        buffer_puts(&draft->sql, count++ ? ", " : "(");
        add_key_column(draft, i, LOOKUP_PREFIX);
    }
    if (count == 0)
        return;
    buffer_putc(&draft->sql, ')');
    add_part(draft, PART_INDEX, "INDEX", "tailrace_find");
}

static void add_parts(Draft *draft)
{
    const Table *table = draft->table;

    for (size_t i = 0; i < table->check_count; i++)
        add_check(draft, &table->checks[i], NULL);
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t k = 0; k < table->columns[i].type.check_count; k++)
            add_check(draft, &table->columns[i].type.checks[k], &table->columns[i]);
    if (table->primary_key && !mydb_enforces(table, table->primary_key))
        add_index(draft, table->primary_key);
    for (size_t i = 0; i < table->index_count; i++)
        add_index(draft, &table->indexes[i]);
    if (!has_key(table, draft->arena))
        add_lookup(draft);
    for (size_t i = 0; i < table->exclusion_count; i++)
        notes_add(&draft->notes, table, "exclusion constraint", table->exclusions[i].name,
                  "is left out: MySQL has none");
}

bool mydb_layout(Mydb *db, const Table *table, Arena *arena, MydbLayout *out, Error *err)
{
    const char **columns = arena_alloc(arena, table->column_count, sizeof *columns);
    const Column *counter = mydb_counter(table);
    size_t room = table->check_count + table->index_count + 2;
    Draft draft = {.table = table, .arena = arena};

    draft.types = mydb_types(db, table, arena, &draft.notes, err);
    bool ok = draft.types != NULL;
    for (size_t i = 0; ok && i < table->column_count; i++) {
        ok = add_column(&draft, i, err);
        columns[i] = arena_take(arena, &draft.sql);
        room += table->columns[i].type.check_count;
    }
    if (ok && table->primary_key && mydb_enforces(table, table->primary_key))
        add_key_parts(&draft, table->primary_key);
    *out = (MydbLayout){.types = draft.types,
                        .columns = {columns, table->column_count},
                        .primary_key = arena_take(arena, &draft.sql),
                        .lone_counter =
                            counter && !leads_primary_key(table, counter) ? counter->name : ""};
    out->parts = draft.parts = arena_alloc(arena, room, sizeof *draft.parts);
    if (ok)
        add_parts(&draft);
    out->part_count = draft.part_count;
    out->notes = arena_take(arena, &draft.notes);
    return ok;
}
