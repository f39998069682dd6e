#include "replay/target/traits.h"

#include "base/text.h"

bool column_is_counter(const Column *column)
{
    return column->type.kind == TYPE_INTEGER &&
           (column->type.auto_increment || (column->default_kind == DEFAULT_EXPRESSION &&
                                            text_starts_with(column->default_text, "nextval(")));
}

Names index_column_names(const Index *index, Arena *arena)
{
    const char **items = arena_alloc(arena, index->part_count, sizeof *items);

    for (size_t i = 0; i < index->part_count; i++) {
        items[i] = index->parts[i].column;
        if (!*items[i])
            return (Names){0};
    }
    return (Names){items, index->part_count};
}

bool index_has_column(const Index *index, const char *column)
{
    for (size_t i = 0; index && i < index->part_count; i++)
        if (text_equal(index->parts[i].column, column))
            return true;
    return false;
}

bool index_is_ordered(const Index *index)
{
    return !*index->method || text_equal(index->method, "btree") ||
           text_equal(index->method, "hash");
}

bool index_is_immediate(const Index *index)
{
    return !index->deferrable && !index->without_overlaps;
}

const Table *foreign_key_parent(const Schema *schema, const Table *child, const ForeignKey *key)
{
    return schema_table(schema, *key->parent_schema ? key->parent_schema : child->schema,
                        key->parent_table);
}

bool names_contain_caseless(Names names, const char *name)
{
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i], name) == 0)
            return true;
    return false;
}
