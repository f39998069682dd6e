#include "replay/cursor/filter.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/spelling.h"
#include "base/text.h"
#include "replay/names.h"

bool filter_is_empty(const TableFilter *filter)
{
    return filter->include.count == 0 && filter->exclude.count == 0 && !filter->within;
}

static bool any_matches(Names globs, const char *name)
{
    /* A name may itself hold brackets or a star, so it also matches as it is written. */
    for (size_t i = 0; i < globs.count; i++)
        if (text_equal(globs.items[i], name) || fnmatch(globs.items[i], name, 0) == 0)
            return true;
    return false;
}

bool filter_takes(const TableFilter *filter, const char *schema, const char *name)
{
    if (filter_is_empty(filter))
        return true;

    char *qualified = mem_printf("%s%s%s", schema, *schema ? "." : "", name);
    bool included = filter->include.count == 0 || any_matches(filter->include, name) ||
                    any_matches(filter->include, qualified);
    bool excluded = any_matches(filter->exclude, name) || any_matches(filter->exclude, qualified);

    included |= names_contain(filter->renamed_in, qualified);
    excluded |= names_contain(filter->renamed_out, qualified);
    free(qualified);
    return included && !excluded && (!filter->within || filter_takes(filter->within, schema, name));
}

static bool holds_all(Names names, Names others)
{
    for (size_t i = 0; i < others.count; i++)
        if (!names_contain(names, others.items[i]))
            return false;
    return true;
}

static bool same_names(Names a, Names b)
{
    return holds_all(a, b) && holds_all(b, a);
}

bool filter_equal(const TableFilter *a, const TableFilter *b)
{
    return same_names(a->include, b->include) && same_names(a->exclude, b->exclude);
}

bool filter_may_be_wider(const TableFilter *a, const TableFilter *b)
{
    return (b->include.count && !holds_all(b->include, a->include)) ||
           !holds_all(a->exclude, b->exclude);
}

bool filter_is_settled(const TableFilter *kept, const TableFilter *given)
{
    return given->include.count ? filter_equal(kept, given)
                                : holds_all(kept->exclude, given->exclude);
}

TableFilter filter_after_rename(const TableFilter *filter, const char *schema, const char *name,
                                bool was_taken, Arena *arena)
{
    const char *qualified = names_qualify(schema, name, arena);
    TableFilter result = *filter;

    result.renamed_in = names_without(filter->renamed_in, qualified, arena);
    result.renamed_out = names_without(filter->renamed_out, qualified, arena);
    if (was_taken)
        result.renamed_in = names_with(result.renamed_in, qualified, arena);
    else if (!any_matches(filter->include, name) && !any_matches(filter->include, qualified))
        result.renamed_out = names_with(result.renamed_out, qualified, arena);
    return result;
}

size_t filter_count(const TableFilter *filter, const Schema *schema)
{
    size_t count = 0;

    for (size_t i = 0; i < schema->table_count; i++)
        count += filter_takes(filter, schema->tables[i].schema, schema->tables[i].name);
    return count;
}

static void warn_if_unmatched(const char *flag, const char *glob, const Chain *chain)
{
    const TableFilter alone = {.include = {&glob, 1}};
    const Schema *newest = NULL, *seen = NULL;
    const char *near = NULL;
    size_t least = SPELLING_TOO_FAR;

    for (size_t i = chain->link_count; i > chain->first_read; i--) {
        const Link *link = chain->links[i - 1];

        if (!link || link->schema == seen)
            continue;
        seen = link->schema;
        newest = newest ? newest : seen;
        if (filter_count(&alone, seen))
            return;
    }
    if (!newest)
        return;
    for (size_t i = 0; i < newest->table_count; i++) {
        const char *bare = strchr(glob, '.') ? strchr(glob, '.') + 1 : glob;
        size_t distance = spelling_distance(slice_of(bare), newest->tables[i].name);

        if (distance < least) {
            least = distance;
            near = newest->tables[i].name;
        }
    }
    log_warn("%s %s matches no table that the chain describes%s%s%s", flag, glob,
             near ? "; did you mean " : "", near ? near : "", near ? "?" : "");
}

void filter_warn_of_unmatched(const TableFilter *filter, const Chain *chain)
{
    for (size_t i = 0; i < filter->include.count; i++)
        warn_if_unmatched("--table", filter->include.items[i], chain);
    for (size_t i = 0; i < filter->exclude.count; i++)
        warn_if_unmatched("--exclude-table", filter->exclude.items[i], chain);
}

static void filter_foreign_keys(const TableFilter *filter, Table *table, Arena *arena)
{
    ForeignKey *kept = arena_alloc(arena, table->foreign_key_count, sizeof *kept);
    size_t count = 0;

    for (size_t i = 0; i < table->foreign_key_count; i++) {
        const ForeignKey *key = &table->foreign_keys[i];
        if (filter_takes(filter, *table->schema ? key->parent_schema : "", key->parent_table))
            kept[count++] = *key;
    }
    table->foreign_keys = kept;
    table->foreign_key_count = count;
}

const Schema *filter_schema(const TableFilter *filter, const Schema *schema, Arena *arena)
{
    if (filter_is_empty(filter))
        return schema;

    Schema *result = arena_copy(arena, schema, 1, sizeof *schema);
    Table *tables = arena_alloc(arena, schema->table_count, sizeof *tables);
    size_t count = 0;

    for (size_t i = 0; i < schema->table_count; i++) {
        if (!filter_takes(filter, schema->tables[i].schema, schema->tables[i].name))
            continue;
        tables[count] = schema->tables[i];
        filter_foreign_keys(filter, &tables[count++], arena);
    }
    result->tables = tables;
    result->table_count = count;
    return result;
}
