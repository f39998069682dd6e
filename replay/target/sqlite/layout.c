#include "replay/target/sqlite/layout.h"

#include <assert.h>

#include "base/text.h"
#include "replay/target/common/sql.h"
#include "replay/target/sqlite/names.h"
#include "replay/target/sqlite/values.h"
#include "replay/target/traits.h"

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

static const char *default_sql(Sqlite *lite, const Column *column, const ColumnLayout *layout,
                               Arena *arena)
{
    Buffer sql = {0};

    if (layout->fill == FILL_LEFT_OUT || layout->fill == FILL_COUNTER)
        return NULL;
    if (layout->fill == FILL_EXPRESSION)
        return arena_printf(arena, "(%s)", layout->sql);
    if (layout->fill != FILL_CONSTANT)
        return "NULL";
    bool holds = sqlite_literal(lite, &column->type, layout->constant, &sql, &(Error){0});
    assert(holds);
    return arena_take(arena, &sql);
}

const char *sqlite_default(Sqlite *lite, const Table *table, const Column *column, Arena *arena)
{
    ColumnLayout layout = layout_column(&lite->format->abilities, table, column, arena);

    return default_sql(lite, column, &layout, arena);
}

static const char *column_sql(Sqlite *lite, const Column *column, const ColumnLayout *layout,
                              Arena *arena)
{
    const char *type = lite->format->declared_type(&column->type);
    const char *fill = default_sql(lite, column, layout, arena);
    Buffer sql = {0};

    buffer_printf(&sql, "%s%s%s%s", sqlite_quoted_column(lite, column->name, arena),
                  *type ? " " : "", type, layout->not_null ? " NOT NULL" : "");
    if (layout->fill == FILL_GENERATED)
        buffer_printf(&sql, " GENERATED ALWAYS AS (%s) STORED", layout->sql);
    else if (layout->fill == FILL_COUNTER)
        buffer_puts(&sql, " PRIMARY KEY AUTOINCREMENT");
    else if (fill && !text_equal(fill, "NULL"))
        buffer_printf(&sql, " DEFAULT %s", fill);
    return arena_take(arena, &sql);
}

static void add_constraints(const Table *table, const TableLayout *layout, Arena *arena,
                            SqliteLayout *out)
{
    SqliteConstraint *constraints =
        arena_alloc(arena, layout->check_count + layout->foreign_key_count, sizeof *constraints);
    Buffer sql = {0};

    /* A counter is declared as the primary key in its own column. */
    if (layout->primary_key && !sqlite_counter(table)) {
        buffer_puts(&sql, ",\n  PRIMARY KEY (");
        sql_list(index_column_names(layout->primary_key, arena), '"', &sql);
        buffer_putc(&sql, ')');
    }
    out->primary_key = arena_take(arena, &sql);
    out->constraints = constraints;
    for (const CheckLayout *check = layout->checks; check < layout->checks + layout->check_count;
         check++) {
        buffer_puts(&sql, ",\n  CONSTRAINT ");
        sql_name(check->name, &sql);
        buffer_printf(&sql, " CHECK (%s)", check->sql);
        constraints[out->constraint_count++] = (SqliteConstraint){
            "check", check->name, arena_take(arena, &sql), .condition = check->sql};
    }
    for (size_t i = 0; i < layout->foreign_key_count; i++) {
        const ForeignKey *key = &layout->foreign_keys[i];

        buffer_puts(&sql, ",\n  ");
        sql_bare_foreign_key(key, key->name, &sql);
        if (key->initially_deferred)
            buffer_puts(&sql, " DEFERRABLE INITIALLY DEFERRED");
        constraints[out->constraint_count++] =
            (SqliteConstraint){"foreign key", key->name, arena_take(arena, &sql), .key = key};
    }
}

/* An index's name belongs to the whole database in SQLite, but only to its table in MySQL. */
const char *sqlite_index_name(const Sqlite *lite, const Table *table, const char *name,
                              Arena *arena)
{
    if (table->dialect != DIALECT_MYSQL && *name)
        return name;
    return arena_printf(arena, "%s_%s", sqlite_table_name(lite, table, arena),
                        *name ? name : "pkey");
}

static SqliteIndex index_sql(Sqlite *lite, const Table *table, const IndexLayout *layout,
                             Arena *arena)
{
    const Index *index = layout->source;

    Buffer sql = {0};

    for (size_t i = 0; i < index->part_count; i++)
        buffer_printf(&sql, "%s%s%s", i ? ", " : "(",
                      layout->expressions[i]
                          ? layout->expressions[i]
                          : sqlite_quoted_column(lite, index->parts[i].column, arena),
                      index->parts[i].descending ? " DESC" : "");
    buffer_printf(&sql, ")%s%s", *layout->predicate ? " WHERE " : "", layout->predicate);
    return (SqliteIndex){.name = sqlite_index_name(lite, table, index->name, arena),
                         .source_name = index->name,
                         .unique = layout->unique,
                         .body = arena_take(arena, &sql)};
}

bool sqlite_layout(Sqlite *lite, const Table *table, Arena *arena, SqliteLayout *out, Error *err)
{
    LeftOutList left_out = {0};
    TableLayout layout;

    if (!layout_table(&lite->format->abilities, table, arena, &layout, &left_out, err))
        return false;

    const char **columns = arena_alloc(arena, table->column_count, sizeof *columns);
    SqliteIndex *indexes = arena_alloc(arena, layout.index_count, sizeof *indexes);
    for (size_t i = 0; i < table->column_count; i++)
        columns[i] = column_sql(lite, &table->columns[i], &layout.columns[i], arena);
    for (size_t i = 0; i < layout.index_count; i++)
        indexes[i] = index_sql(lite, table, &layout.indexes[i], arena);
    *out = (SqliteLayout){.name = sqlite_table_name(lite, table, arena),
                          .columns = {columns, table->column_count},

                          .indexes = indexes,
                          .index_count = layout.index_count,
                          .notes = left_out};
    add_constraints(table, &layout, arena, out);
    return true;
}
