#include "replay/target/mysql/layout.h"

#include <assert.h>

#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"
#include "replay/target/mysql/objects.h"
#include "replay/target/mysql/statement.h"
#include "replay/target/mysql/values.h"
#include "replay/target/traits.h"

enum { LOOKUP_COLUMNS = 8, LOOKUP_PREFIX = 48 };

typedef struct {
    const Mydb *db;
    const Table *table;
    const MydbType *types;
    Arena *arena;
    Buffer sql;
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

bool mydb_check_names(const Mydb *db, const Schema *schema, Error *err)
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
    return check_bare_names(schema, "MySQL", schema->dialect == DIALECT_MYSQL && !db->folds_names,
                            err);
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

/* MySQL generates no column from a counter, and MariaDB none in a primary key. Without a formula
 * tailrace could not stand in, so the server is left to try. */
static bool may_generate(const Table *table, const Column *column)
{
    const Column *counter = mydb_counter(table);
    Arena arena = {0};
    const Formula *formula = formula_compile(table, column, &arena);
    bool barred =
        formula && (index_has_column(table->primary_key, column->name) ||
                    (counter && formula_reads(formula, (size_t)(counter - table->columns))));

    arena_free(&arena);
    return !barred;
}

static bool holds(const Table *table, const Column *column, Cell value)
{
    Buffer sql = {0};
    bool ok = mydb_literal(table, column, value, &sql, &(Error){0});

    buffer_free(&sql);
    return ok;
}

const Abilities mydb_abilities = {
    .engine = "MySQL",
    .dialect = DIALECT_MYSQL,
    .index_methods = {(const char *const[]){"fulltext", "spatial"}, 2},
    .counter = mydb_counter,
    .may_generate = may_generate,
    .holds = holds,
};

static void add_constant_default(Draft *draft, size_t place, Cell value)
{
    const Column *column = &draft->table->columns[place];
    TypeKind kind = type_base(&column->type)->kind;
    /* MySQL takes a default for these types only as an expression. */
    bool as_expression = draft->types[place].is_long || kind == TYPE_JSON || kind == TYPE_GEOMETRY;
    Error ignored;

    buffer_puts(&draft->sql, as_expression ? " DEFAULT (" : " DEFAULT ");
    bool ok = as_expression
                  ? mydb_expression_literal(draft->table, column, value, &draft->sql, &ignored)
                  : mydb_literal(draft->table, column, value, &draft->sql, &ignored);
    assert(ok);
    buffer_puts(&draft->sql, as_expression ? ")" : "");
}

static const char *attributes_sql(Draft *draft, size_t place, const ColumnLayout *layout)
{
    const Column *column = &draft->table->columns[place];
    bool from_mysql = draft->table->dialect == DIALECT_MYSQL;
    int digits = type_base(&column->type)->precision;

    bool has_srid = from_mysql && column->type.kind == TYPE_GEOMETRY && column->type.srid != 0;

    if (has_srid && draft->db->is_mariadb)
        buffer_printf(&draft->sql, " REF_SYSTEM_ID = %d", column->type.srid);
    if (layout->fill == FILL_GENERATED)
        buffer_printf(&draft->sql, " GENERATED ALWAYS AS (%s) %s", layout->sql,
                      column->generated_stored ? "STORED" : "VIRTUAL");
    /* MariaDB lets a generated column be neither. */
    if (layout->fill != FILL_GENERATED ||
        (layout->not_null && from_mysql && !draft->db->is_mariadb))
        buffer_puts(&draft->sql, layout->not_null ? " NOT NULL" : " NULL");

    if (has_srid && !draft->db->is_mariadb)
        buffer_printf(&draft->sql, " SRID %d", column->type.srid);

    if (layout->fill == FILL_COUNTER)
        buffer_puts(&draft->sql, " AUTO_INCREMENT");
    else if (layout->fill == FILL_CONSTANT)
        add_constant_default(draft, place, layout->constant);
    else if (layout->fill == FILL_EXPRESSION)
        mydb_format(&draft->sql,
                    text_starts_with(layout->sql, "CURRENT_TIMESTAMP") ||
                            column->default_kind == DEFAULT_LITERAL
                        ? " DEFAULT %s"
                        : " DEFAULT (%s)",
                    layout->sql);
    if (column->on_update_now)
        buffer_printf(&draft->sql, " ON UPDATE CURRENT_TIMESTAMP(%d)", digits < 0 ? 6 : digits);
    /* Another source's comment may be longer than MySQL allows. */
    if (from_mysql && *column->comment)
        mydb_format(&draft->sql, " COMMENT %S", column->comment);
    return arena_take(draft->arena, &draft->sql);
}

static void add_part(Draft *draft, int kind, const char *head, const char *name)
{
    draft->parts[draft->part_count++] = (MydbPart){
        .kind = kind, .name = name, .head = head, .body = arena_take(draft->arena, &draft->sql)};
}

/* Strings longer than share are indexed by that many characters, unless share is 0. */
static void add_key_column(Draft *draft, size_t place, size_t share)
{
    const MydbType *type = &draft->types[place];

    sql_name(draft->table->columns[place].name, &draft->sql);
    if (share && (type->is_long || type->length > share))
        buffer_printf(&draft->sql, "(%zu)", share);
}

/* Only an index that is neither unique nor special may hold less of a string than the source's. */
static void add_key_parts(Draft *draft, const IndexLayout *layout)
{
    const Table *table = draft->table;
    const Index *index = layout->source;
    bool ordered = !names_contain(mydb_abilities.index_methods, index->method);
    size_t share =
        layout->unique || !ordered
            ? 0
            : mydb_key_share(table, draft->types, index_column_names(index, draft->arena));

    for (size_t i = 0; i < index->part_count; i++) {
        const IndexPart *part = &index->parts[i];
        int place = table_column(table, part->column);

        buffer_puts(&draft->sql, i ? ", " : "(");
        if (place >= 0)
            add_key_column(draft, (size_t)place,
                           part->prefix_length && ordered ? (size_t)part->prefix_length : share);
        else if (layout->expressions)
            buffer_printf(&draft->sql, "(%s)", layout->expressions[i]);
        buffer_puts(&draft->sql, part->descending ? " DESC" : "");
    }
    buffer_putc(&draft->sql, ')');
}

static void add_index(Draft *draft, const IndexLayout *layout)
{
    const Index *index = layout->source;
    const char *head = layout->unique ? "UNIQUE INDEX" : "INDEX";

    if (text_equal(index->method, "fulltext"))
        head = "FULLTEXT INDEX";
    else if (text_equal(index->method, "spatial"))
        head = "SPATIAL INDEX";
    add_key_parts(draft, layout);
    add_part(draft, PART_INDEX, head, *index->name ? index->name : "tailrace_key");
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
    draft->parts[draft->part_count - 1].is_ours = true;
}

bool mydb_layout(Mydb *db, const Table *table, Arena *arena, MydbLayout *out, Error *err)
{
    const char **columns = arena_alloc(arena, table->column_count, sizeof *columns);
    const Column *counter = mydb_counter(table);
    const char **attributes = arena_alloc(arena, table->column_count, sizeof *attributes);
    Draft draft = {.db = db, .table = table, .arena = arena};
    TableLayout layout;

    *out = (MydbLayout){.columns = {columns, table->column_count},
                        .attributes = {attributes, table->column_count}};
    out->types = draft.types = mydb_types(db, table, arena, &out->notes, err);
    if (!draft.types || !layout_table(&mydb_abilities, table, arena, &layout, &out->notes, err))
        return false;
    out->fills = layout.columns;
    for (size_t i = 0; i < table->column_count; i++) {
        attributes[i] = attributes_sql(&draft, i, &layout.columns[i]);
        mydb_format(&draft.sql, "%N ", table->columns[i].name);
        mydb_type_sql(draft.types[i].sql, draft.types[i].collation, &draft.sql);
        buffer_puts(&draft.sql, attributes[i]);
        columns[i] = arena_take(arena, &draft.sql);
    }
    out->options = "DEFAULT CHARACTER SET utf8mb4";
    if (table->dialect == DIALECT_MYSQL) {
        const char *collation = mydb_table_collation(db, table, err);

        if (!collation)
            return false;
        mydb_format(&draft.sql, "DEFAULT COLLATE %N COMMENT %S", collation, table->comment);
        out->options = arena_take(arena, &draft.sql);
    }
    if (layout.primary_key)
        add_key_parts(&draft, &(IndexLayout){.source = layout.primary_key, .unique = true});
    out->primary_key = arena_take(arena, &draft.sql);
    out->counter_column = counter && !leads_primary_key(table, counter) ? counter->name : "";

    out->parts = draft.parts =
        arena_alloc(arena, table->column_count + layout.check_count + layout.index_count + 1,
                    sizeof *draft.parts);
    for (size_t i = 0; i < layout.check_count; i++) {
        const CheckLayout *check = &layout.checks[i];

        /* Each column of a domain repeats the domain's checks. */
        buffer_printf(&draft.sql, "CHECK (%s)", check->sql);
        add_part(&draft, PART_CHECK, "CONSTRAINT",
                 check->column ? arena_printf(arena, "%s_%s", check->column->name, check->name)
                               : check->name);
    }
    /* JSON that is held as plain text, between MariaDB and MySQL, still refuses what is not JSON.
     */
    for (size_t i = 0; i < table->column_count && table->dialect == DIALECT_MYSQL; i++) {
        if (table->columns[i].type.kind != TYPE_JSON || text_equal(draft.types[i].sql, "JSON"))
            continue;
        mydb_format(&draft.sql, "CHECK (json_valid(%N))", table->columns[i].name);
        add_part(&draft, PART_CHECK, "CONSTRAINT",
                 arena_printf(arena, "%s_is_json", table->columns[i].name));
    }
    for (size_t i = 0; i < layout.index_count; i++) {
        add_index(&draft, &layout.indexes[i]);
        out->counter_is_indexed |= counter && leads(layout.indexes[i].source, counter);
    }
    if (!has_key(table, arena))
        add_lookup(&draft);
    out->part_count = draft.part_count;
    return true;
}

bool mydb_layout_has_part(const MydbLayout *layout, const char *stored_name)
{
    for (size_t i = 0; i < layout->part_count; i++)
        if (mydb_find_name((Names){&stored_name, 1}, layout->parts[i].name))
            return true;
    return false;
}
