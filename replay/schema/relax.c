#include "replay/schema/relax.h"

#include "replay/names.h"
#include "replay/target/traits.h"

Table relax_table(const Table *table, Arena *arena)
{
    Column *columns = arena_copy(arena, table->columns, table->column_count, sizeof *columns);
    Index *indexes = arena_alloc(arena, table->index_count, sizeof *indexes);
    Table loose = *table;

    /* A counter's column cannot be nullable, and never holds NULL. */
    for (size_t i = 0; i < table->column_count; i++)
        if (!index_has_column(table->primary_key, columns[i].name) &&
            !columns[i].type.auto_increment)
            columns[i].nullable = true;
    loose.columns = columns;
    loose.indexes = indexes;
    loose.index_count = loose.check_count = loose.exclusion_count = loose.foreign_key_count = 0;
    for (size_t i = 0; i < table->index_count; i++)
        if (!table->indexes[i].unique)
            indexes[loose.index_count++] = table->indexes[i];
    return loose;
}

static bool index_serves(const Index *index, Names columns)
{
    for (size_t i = 0; i < index->part_count; i++)
        if (!names_contain(columns, index->parts[i].column))
            return false;
    return index->part_count == columns.count && !*index->predicate;
}

static bool parent_serves(const Table *parent, const ForeignKey *key)
{
    /* MySQL lets a key point at columns that are not unique. A chain omits the keys of a
     * partitioned table. */
    if (parent->dialect == DIALECT_MYSQL || (parent->is_parent && !parent->primary_key) ||
        (parent->primary_key && index_serves(parent->primary_key, key->parent_columns)))
        return true;
    for (size_t i = 0; i < parent->index_count; i++)
        if (parent->indexes[i].unique && index_serves(&parent->indexes[i], key->parent_columns))
            return true;
    return false;
}

void relax_orphan_keys(Table *tables, size_t count, Arena *arena)
{
    const Schema schema = {.tables = tables, .table_count = count};

    for (Table *table = tables; table < tables + count; table++) {
        ForeignKey *kept = arena_alloc(arena, table->foreign_key_count, sizeof *kept);
        size_t kept_count = 0;

        for (size_t i = 0; i < table->foreign_key_count; i++) {
            const ForeignKey *key = &table->foreign_keys[i];
            const Table *parent = schema_table(&schema, key->parent_schema, key->parent_table);
            if (parent && parent_serves(parent, key))
                kept[kept_count++] = *key;
        }
        table->foreign_keys = kept;
        table->foreign_key_count = kept_count;
    }
}

const Schema *relax_schema(const Schema *schema, Names names, Arena *arena)
{
    if (names.count == 0)
        return schema;

    Schema *result = arena_copy(arena, schema, 1, sizeof *schema);
    Table *tables = arena_copy(arena, schema->tables, schema->table_count, sizeof *tables);

    for (size_t i = 0; i < schema->table_count; i++)
        if (names_contain(names, names_of_table(&tables[i], arena)))
            tables[i] = relax_table(&schema->tables[i], arena);
    relax_orphan_keys(tables, schema->table_count, arena);
    result->tables = tables;
    return result;
}
