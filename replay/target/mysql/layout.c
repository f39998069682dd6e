/* How a table of the source is declared in MySQL. */
#include "base/text.h"
#include "replay/target/expr/formula.h"
#include "replay/target/expr/textual.h"
#include "replay/target/expr/translate.h"
#include "replay/target/mysql/driver.h"

#define NOT_TRANSLATED "is left out: MySQL would not judge it as the source does"

enum { NAME_LIMIT = 64, LOOKUP_COLUMNS = 8, LOOKUP_PREFIX = 48 };

typedef struct {
    const Table *table;
    const MydbType *types;
    Arena *arena;
    Buffer sql, notes;
    MydbPart *parts;
    size_t part_count;
} Draft;

static bool name_fits(const char *name)
{
    for (const char *c = name; *c; c++)
        if ((*c & 0xf8) == 0xf0)
            return false;
    return textual_offset(slice_of(name), NAME_LIMIT) == strlen(name) && !text_ends_with(name, " ");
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
            return FAIL(err, ERROR_REFUSED,
                        "leave the table out with --exclude-table, or use another kind of target",
                        "table %s: \"%s\" cannot be a name in a MySQL target", table->name, name);
    }
    return portable_check_names(schema, "MySQL", err);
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

        if (portable_is_counter(column) && leads_primary_key(table, column))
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
        formula && (portable_index_has(table->primary_key, column->name) ||
                    (counter && formula_reads(formula, (size_t)(counter - table->columns))));
    bool can = !barred && translate_generated(table, column, DIALECT_MYSQL, &sql);

    buffer_free(&sql);
    arena_free(&arena);
    return can;
}

bool mydb_default(const Table *table, const Column *column, const MydbType *type, Buffer *out)
{
    TypeKind kind = type_base(&column->type)->kind;
    Arena arena = {0};
    Buffer sql = {0};
    Error ignored;
    Cell cell;

    if (column->default_kind == DEFAULT_NONE)
        return true;
    bool constant = cell_from_default(column, table->dialect, &arena, &cell, &ignored) &&
                    cell.state != CELL_ABSENT;
    /* MySQL takes a default for these types only as an expression. */
    bool as_expression = type->is_long || kind == TYPE_JSON || kind == TYPE_GEOMETRY;
    bool ok = !constant       ? translate_default(table, column, DIALECT_MYSQL, &sql)
              : as_expression ? mydb_lasting_literal(table, column, cell, &sql, &ignored)
                              : mydb_literal(table, column, cell, &sql, &ignored);
    bool bare =
        constant ? !as_expression : text_starts_with(buffer_text(&sql), "CURRENT_TIMESTAMP");
    if (ok && !(constant && cell.state == CELL_NULL))
        mydb_format(out, bare ? " DEFAULT %s" : " DEFAULT (%s)", buffer_text(&sql));
    buffer_free(&sql);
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
        return formula_compile(table, column, draft->arena) ||
               portable_refuse_generated(table, column, err);
    if (column == mydb_counter(table))
        buffer_puts(&draft->sql, " AUTO_INCREMENT");
    else if (!mydb_default(table, column, &draft->types[place], &draft->sql))
        portable_note(&draft->notes, table, "the default of", column->name,
                      "is left out: MySQL has nothing like it");
    if (column->on_update_now)
        buffer_printf(&draft->sql, " ON UPDATE CURRENT_TIMESTAMP(%d)",
                      type->precision < 0 ? 6 : type->precision);
    return true;
}

static void add_part(Draft *draft, int kind, const char *head, const char *name)
{
    draft->parts[draft->part_count++] =
        (MydbPart){kind, name, head, portable_keep(&draft->sql, draft->arena)};
}

/* column is set for a check of its domain, which each such column repeats. */
static void add_check(Draft *draft, const Check *check, const Column *column)
{
    Buffer name = {0};

    buffer_printf(&name, "%s%s%s", column ? column->name : "", column ? "_" : "", check->name);
    const char *kept = portable_keep(&name, draft->arena);
    buffer_puts(&draft->sql, "CHECK (");
    if (column
            ? translate_domain_check(draft->table, column, check->expr, DIALECT_MYSQL, &draft->sql)
            : translate_check(draft->table, check->expr, DIALECT_MYSQL, &draft->sql)) {
        buffer_putc(&draft->sql, ')');
        add_part(draft, PART_CHECK, "CONSTRAINT", kept);
        return;
    }
    buffer_free(&draft->sql);
    portable_note(&draft->notes, draft->table, "check", check->name, NOT_TRANSLATED);
}

/* Strings longer than share are indexed by that many characters, unless share is 0. */
static void add_key_column(Draft *draft, size_t place, size_t share)
{
    const MydbType *type = &draft->types[place];

    portable_name(draft->table->columns[place].name, &draft->sql);
    if (share && (type->is_long || type->length > share))
        buffer_printf(&draft->sql, "(%zu)", share);
}

static bool add_key_parts(Draft *draft, const Index *index, bool whole)
{
    const Table *table = draft->table;
    size_t share =
        whole ? 0 : mydb_key_share(table, draft->types, portable_index_names(index, draft->arena));

    for (size_t i = 0; i < index->part_count; i++) {
        const IndexPart *part = &index->parts[i];
        int place = table_column(table, part->column);
        bool prefixed = part->prefix_length && portable_is_ordered(index);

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
    bool unique = mydb_enforces(table, index), ordered = portable_is_ordered(index);
    bool fulltext = text_equal(index->method, "fulltext");
    bool spatial = text_equal(index->method, "spatial");

    if (!ordered && !fulltext && !spatial && !index->without_overlaps) {
        portable_note(&draft->notes, table, "index", index->name,
                      "is left out: MySQL has no index of its kind");
        return;
    }
    if (!add_key_parts(draft, index, unique || fulltext || spatial)) {
        buffer_free(&draft->sql);
        portable_note(&draft->notes, table, "index", index->name, NOT_TRANSLATED);
        return;
    }
    add_part(draft, PART_INDEX,
             fulltext  ? "FULLTEXT INDEX"
             : spatial ? "SPATIAL INDEX"
             : unique  ? "UNIQUE INDEX"
                       : "INDEX",
             *index->name ? index->name : "tailrace_key");
    if (!unique && (index->unique || index == table->primary_key))
        portable_note(&draft->notes, table, "index", index->name,
                      "is not unique here: MySQL has no partial or deferred keys");
}

static bool has_key(const Table *table, Arena *arena)
{
    for (size_t i = 0; i < table->index_count; i++) {
        Names columns = portable_index_names(&table->indexes[i], arena);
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
        portable_note(&draft->notes, table, "exclusion constraint", table->exclusions[i].name,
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
        columns[i] = portable_keep(&draft.sql, arena);
        room += table->columns[i].type.check_count;
    }
    if (ok && table->primary_key && mydb_enforces(table, table->primary_key))
        add_key_parts(&draft, table->primary_key, true);
    *out = (MydbLayout){.types = draft.types,
                        .columns = {columns, table->column_count},
                        .primary_key = portable_keep(&draft.sql, arena),
                        .lone_counter =
                            counter && !leads_primary_key(table, counter) ? counter->name : ""};
    out->parts = draft.parts = arena_alloc(arena, room, sizeof *draft.parts);
    if (ok)
        add_parts(&draft);
    out->part_count = draft.part_count;
    out->notes = portable_keep(&draft.notes, arena);
    return ok;
}
