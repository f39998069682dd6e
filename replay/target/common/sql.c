#include "replay/target/common/sql.h"

#include "base/mem.h"
#include "base/text.h"

void sql_name(const char *name, Buffer *out)
{
    text_quote(slice_of(name), '"', out);
}

void sql_list(Names items, char quote, Buffer *out)
{
    for (size_t i = 0; i < items.count; i++) {
        buffer_puts(out, i ? ", " : "");
        text_quote(slice_of(items.items[i]), quote, out);
    }
}

void sql_foreign_key(const ForeignKey *key, const char *name, const char *parent_sql, Buffer *out)
{
    static const char *const actions[] = {[FK_RESTRICT] = "RESTRICT",
                                          [FK_CASCADE] = "CASCADE",
                                          [FK_SET_NULL] = "SET NULL",
                                          [FK_SET_DEFAULT] = "SET DEFAULT"};

    buffer_puts(out, "CONSTRAINT ");
    sql_name(name, out);
    buffer_puts(out, " FOREIGN KEY (");
    sql_list(key->columns, '"', out);
    buffer_printf(out, ") REFERENCES %s", parent_sql);
    if (key->parent_columns.count) {
        buffer_puts(out, " (");
        sql_list(key->parent_columns, '"', out);
        buffer_putc(out, ')');
    }
    if (key->match_full)
        buffer_puts(out, " MATCH FULL");
    if (key->on_delete != FK_NO_ACTION)
        buffer_printf(out, " ON DELETE %s", actions[key->on_delete]);
    if (key->on_update != FK_NO_ACTION)
        buffer_printf(out, " ON UPDATE %s", actions[key->on_update]);
}

void sql_bare_foreign_key(const ForeignKey *key, const char *name, Buffer *out)
{
    ForeignKey simple = *key;
    Buffer parent = {0};

    simple.match_full = false;
    sql_name(key->parent_table, &parent);
    sql_foreign_key(&simple, name, buffer_text(&parent), out);
    buffer_free(&parent);
}

const char *sql_orphan_query(const Table *table, const ForeignKey *key, Arena *arena)
{
    Buffer sql = {0};

    buffer_puts(&sql, "SELECT 1 FROM ");
    sql_name(table->name, &sql);
    buffer_puts(&sql, " AS child WHERE NOT EXISTS (SELECT 1 FROM ");
    sql_name(key->parent_table, &sql);
    buffer_puts(&sql, " AS parent");
    for (size_t i = 0; i < key->columns.count && i < key->parent_columns.count; i++) {
        buffer_puts(&sql, i ? " AND parent." : " WHERE parent.");
        sql_name(key->parent_columns.items[i], &sql);
        buffer_puts(&sql, " = child.");
        sql_name(key->columns.items[i], &sql);
    }
    buffer_putc(&sql, ')');
    for (size_t i = 0; i < key->columns.count; i++) {
        buffer_puts(&sql, " AND child.");
        sql_name(key->columns.items[i], &sql);
        buffer_puts(&sql, " IS NOT NULL");
    }
    buffer_puts(&sql, " LIMIT 1");
    return arena_take(arena, &sql);
}

const char *sql_geometry_shape(const Type *type)
{
    static const char *const shapes[] = {
        "GEOMETRY",   "POINT",           "LINESTRING",   "POLYGON",
        "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON", "GEOMETRYCOLLECTION"};

    return shapes[(size_t)type->subtype < ARRAY_LEN(shapes) ? type->subtype : 0];
}
