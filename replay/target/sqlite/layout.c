#include "replay/target/sqlite/layout.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/target/common/notes.h"
#include "replay/target/common/refusals.h"
#include "replay/target/common/sql.h"
#include "replay/target/expr/translate.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/values.h"
#include "replay/target/traits.h"

#define NOT_TRANSLATED "is left out: SQLite would not judge it as the source does"

typedef struct {
    Sqlite *lite;
    const Table *table;
    Arena *arena;
    Buffer sql, notes;
    Check *checks;
    size_t check_count;
} Draft;

const char *sqlite_default(Sqlite *lite, const Table *table, const Column *column, Arena *arena)
{
    Buffer sql = {0};
    Error ignored;
    Cell cell;

    if (column->default_kind == DEFAULT_NONE && !(lite->scratch && column->type.auto_increment))
        return "NULL";
    if (!cell_from_default(column, table->dialect, arena, &cell, &ignored))
        cell = (Cell){.state = CELL_ABSENT};
    /* The scratch target holds a value that must be computed as one that it does not know. */
    bool is_literal = cell.state != CELL_ABSENT || lite->scratch;
    bool ok = is_literal ? sqlite_literal(lite, &column->type, cell, &sql, &ignored)
                         : translate_default(table, column, DIALECT_SQLITE, &sql);
    const char *text = arena_take(arena, &sql);
    if (!ok)
        return NULL;
    return is_literal ? text : arena_printf(arena, "(%s)", text);
}

/* SQLite allows no generated column in a primary key. */
bool sqlite_generates(const Table *table, const Column *column)
{
    Buffer sql = {0};
    bool can = !index_has_column(table->primary_key, column->name) &&
               translate_generated(table, column, DIALECT_SQLITE, &sql);

    buffer_free(&sql);
    return can;
}

const Column *sqlite_counter(const Table *table)
{
    const Index *key = table->primary_key;

    if (!key || key->part_count != 1 || !index_is_immediate(key))
        return NULL;
    int place = table_column(table, key->parts[0].column);
    if (place < 0 || !column_is_counter(&table->columns[place]) ||
        type_is_uint64(&table->columns[place].type))
        return NULL;
    return &table->columns[place];
}

static bool add_generation(Draft *draft, const Column *column, Error *err)
{
    if (!sqlite_generates(draft->table, column))
        return formula_compile(draft->table, column, draft->arena) ||
               refuse_generated(draft->table, column, err);
    buffer_puts(&draft->sql, " GENERATED ALWAYS AS (");
    translate_generated(draft->table, column, DIALECT_SQLITE, &draft->sql);
    buffer_puts(&draft->sql, ") STORED");
    return true;
}

static bool add_column(Draft *draft, const Column *column, Error *err)
{
    bool scratch = draft->lite->scratch;
    const char *type = scratch ? "" : sqlite_declared_type(&column->type);

    buffer_printf(&draft->sql, "%s%s%s%s",
                  sqlite_quoted_column(draft->lite, column->name, draft->arena), *type ? " " : "",
                  type, column->nullable || scratch ? "" : " NOT NULL");
    if (*column->generated)
        return scratch || add_generation(draft, column, err);
    if (!scratch && column == sqlite_counter(draft->table)) {
        buffer_puts(&draft->sql, " PRIMARY KEY AUTOINCREMENT");
        return true;
    }
    const char *fill = sqlite_default(draft->lite, draft->table, column, draft->arena);
    if (!fill)
        notes_add(&draft->notes, draft->table, "the default of", column->name,
                  "is left out: SQLite has nothing like it");
    else if (!text_equal(fill, "NULL"))
        buffer_printf(&draft->sql, " DEFAULT %s", fill);
    return true;
}

/* column is set for a check of its domain. */
static void add_check(Draft *draft, const Check *check, const Column *column)
{
    Buffer sql = {0};

    if (column ? !translate_domain_check(draft->table, column, check->expr, DIALECT_SQLITE, &sql)
               : !translate_check(draft->table, check->expr, DIALECT_SQLITE, &sql)) {
        notes_add(&draft->notes, draft->table, "check", check->name, NOT_TRANSLATED);
        return;
    }
    buffer_puts(&draft->sql, ",\n  CONSTRAINT ");
    sql_name(check->name, &draft->sql);
    buffer_printf(&draft->sql, " CHECK (%s)", buffer_text(&sql));
    ARRAY_PUSH(draft->checks, draft->check_count,
               (Check){.name = check->name, .expr = arena_take(draft->arena, &sql)});
}

static void add_constraints(Draft *draft)
{
    const Table *table = draft->table;

    if (table->primary_key && index_is_immediate(table->primary_key) && !sqlite_counter(table)) {
        buffer_puts(&draft->sql, ",\n  PRIMARY KEY (");
        sql_list(index_column_names(table->primary_key, draft->arena), '"', &draft->sql);
        buffer_putc(&draft->sql, ')');
    }
    for (size_t i = 0; i < table->check_count; i++)
        add_check(draft, &table->checks[i], NULL);
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t k = 0; k < table->columns[i].type.check_count; k++)
            add_check(draft, &table->columns[i].type.checks[k], &table->columns[i]);
    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const ForeignKey *key = &table->foreign_keys[i];

        buffer_puts(&draft->sql, ",\n  ");
        sql_bare_foreign_key(key, key->name, &draft->sql);
        if (key->initially_deferred)
            buffer_puts(&draft->sql, " DEFERRABLE INITIALLY DEFERRED");
    }
    for (size_t i = 0; i < table->exclusion_count; i++)
        notes_add(&draft->notes, table, "exclusion constraint", table->exclusions[i].name,
                  "is left out: SQLite has none");
}

static bool add_index_part(Draft *draft, const IndexPart *part)
{
    int place = table_column(draft->table, part->column);

    if (draft->lite->scratch && (place < 0 || *draft->table->columns[place].generated))
        return false;
    if (place >= 0)
        buffer_puts(&draft->sql, sqlite_quoted_column(draft->lite, part->column, draft->arena));
    else if (!translate_index_part(draft->table, part->expr, DIALECT_SQLITE, &draft->sql))
        return false;
    buffer_puts(&draft->sql, part->descending ? " DESC" : "");
    return true;
}

static bool add_index_body(Draft *draft, const Index *index)
{
    for (size_t i = 0; i < index->part_count; i++) {
        buffer_puts(&draft->sql, i ? ", " : "(");
        if (!add_index_part(draft, &index->parts[i]))
            return false;
    }
    buffer_puts(&draft->sql, *index->predicate ? ") WHERE " : ")");
    return !*index->predicate ||
           translate_predicate(draft->table, index->predicate, DIALECT_SQLITE, &draft->sql);
}

/* Index names are the database's in SQLite, and only the table's in MySQL. */
static const char *index_name(Draft *draft, const Index *index)
{
    Buffer name = {0};

    if (draft->table->dialect == DIALECT_MYSQL || draft->lite->scratch || !*index->name)
        buffer_printf(&name, "%s_", sqlite_table_name(draft->lite, draft->table, draft->arena));
    buffer_puts(&name, *index->name ? index->name : "pkey");
    return arena_take(draft->arena, &name);
}

/* False if it is left out. */
static bool draft_index(Draft *draft, const Index *index, SqliteIndex *out)
{
    bool unique = index->unique || index == draft->table->primary_key;

    if (draft->lite->scratch && (!unique || *index->predicate))
        return false;
    if (!index_is_ordered(index) && !index->without_overlaps) {
        notes_add(&draft->notes, draft->table, "index", index->name,
                  "is left out: SQLite has no index of its kind");
        return false;
    }
    bool ok = add_index_body(draft, index);
    *out = (SqliteIndex){.unique = unique && index_is_immediate(index)};
    out->body = arena_take(draft->arena, &draft->sql);
    out->name = index_name(draft, index);
    if (!ok)
        notes_add(&draft->notes, draft->table, "index", index->name, NOT_TRANSLATED);
    else if (unique && !out->unique)
        notes_add(&draft->notes, draft->table, "index", index->name,
                  "is not unique here: SQLite cannot defer the check");
    return ok;
}

bool sqlite_layout(Sqlite *lite, const Table *table, Arena *arena, SqliteLayout *out, Error *err)
{
    Draft draft = {.lite = lite, .table = table, .arena = arena};
    const char **columns = arena_alloc(arena, table->column_count, sizeof *columns);
    SqliteIndex *indexes = arena_alloc(arena, table->index_count + 1, sizeof *indexes);
    const Index *key = table->primary_key;
    size_t count = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < table->column_count; i++) {
        ok = add_column(&draft, &table->columns[i], err);
        columns[i] = arena_take(arena, &draft.sql);
    }
    if (!lite->scratch)
        add_constraints(&draft);
    *out = (SqliteLayout){.name = sqlite_table_name(lite, table, arena),
                          .columns = {columns, table->column_count},
                          .constraints = arena_take(arena, &draft.sql),
                          .indexes = indexes};
    if (key && (lite->scratch || !index_is_immediate(key)))
        count += draft_index(&draft, key, &indexes[count]);
    for (size_t i = 0; i < table->index_count; i++)
        count += draft_index(&draft, &table->indexes[i], &indexes[count]);
    out->index_count = count;
    out->checks = arena_copy(arena, draft.checks, draft.check_count, sizeof(Check));
    out->check_count = draft.check_count;
    free(draft.checks);
    if (lite->scratch)
        buffer_truncate(&draft.notes, 0);
    out->notes = arena_take(arena, &draft.notes);
    return ok;
}
