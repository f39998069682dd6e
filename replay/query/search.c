#include "replay/query/search.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"

bool search_start(Search *search, const TableFilter *filter, Names wheres, Arena *arena, Error *err)
{
    *search = (Search){.filter = filter,
                       .conditions = arena_alloc(arena, wheres.count + 1, sizeof(Condition)),
                       .condition_count = wheres.count};
    for (size_t i = 0; i < wheres.count; i++) {
        const char *text = wheres.items[i], *equals = strchr(text, '=');
        size_t size = equals ? (size_t)(equals - text) : 0;

        if (size == 0 || strchr("!<>", text[size - 1]))
            return FAIL(err, ERROR_USAGE, "--where id=77", "--where: \"%s\" is not COL=VALUE",
                        text);
        /* Spaces are part of the value, unless they stand on both sides of the sign. */
        bool spaced = text[size - 1] == ' ';
        while (size > 1 && text[size - 1] == ' ')
            size--;
        search->conditions[i].column = arena_strndup(arena, text, size);
        search->conditions[i].value = equals + 1 + (spaced ? strspn(equals + 1, " ") : 0);
    }
    return true;
}

const Schema *search_schema_of(const Chain *chain, size_t link, const char *schema,
                               const char *table)
{
    const Schema *at_end = chain->links[link]->schema;

    return schema_table(at_end, schema, table) ? at_end : chain->links[link - 1]->schema;
}

bool search_takes(Search *search, size_t link, const Record *record, Arena *arena, Values *out)
{
    Condition *undecided = NULL; /* the first whose column the record does not hold */

    if (!filter_takes(search->filter, record->schema, record->table))
        return false;
    search->table_known = true;

    const Schema *schema = search_schema_of(search->chain, link, record->schema, record->table);
    const Table *table = schema_table(schema, record->schema, record->table);
    *out = image_read(record, table, arena);
    for (Condition *c = search->conditions; c < search->conditions + search->condition_count; c++) {
        const Value *value = image_find(*out, slice_of(c->column));

        if (value) {
            c->column_known = true;
            if (!image_matches(value, out->source, c->value, arena))
                return false;
        } else if (table && table_column(table, c->column) < 0) {
            return false;
        } else if (!undecided) {
            undecided = c;
        }
    }
    if (undecided && record->kind == RECORD_DELETE)
        undecided->missed_deletes++;
    return !undecided || record->kind == RECORD_TRUNCATE;
}

static void look_in_schema(Search *search, const Schema *schema)
{
    for (const Table *table = schema->tables; table < schema->tables + schema->table_count;
         table++) {
        if (!filter_takes(search->filter, table->schema, table->name))
            continue;
        search->table_known = true;
        for (size_t i = 0; i < search->condition_count; i++)
            search->conditions[i].column_known |=
                table_column(table, search->conditions[i].column) >= 0;
    }
}

bool search_end(Search *search, Error *err)
{
    const char *hint = "tailrace inspect STORE ID lists a link's tables";
    const Chain *chain = search->chain;

    for (size_t i = 0; i < chain->link_count; i++)
        if (i == 0 || chain->links[i]->schema != chain->links[i - 1]->schema)
            look_in_schema(search, chain->links[i]->schema);
    if (!search->table_known && !filter_is_empty(search->filter))
        return FAIL(err, ERROR_USAGE, hint, "the filter takes no table of the chain%s%s",
                    search->filter->include.count ? ": --table " : "",
                    search->filter->include.count ? search->filter->include.items[0] : "");
    for (size_t i = 0; i < search->condition_count; i++) {
        const Condition *c = &search->conditions[i];

        if (!c->column_known)
            return FAIL(err, ERROR_USAGE, "leave --where out, to see the columns",
                        "--where: no table%s has a column \"%s\"",
                        filter_is_empty(search->filter) ? "" : " that the filter takes", c->column);
        if (c->missed_deletes)
            log_warn("--where %s misses %" PRIu64 " delete%s holding only the key; search by key",
                     c->column, c->missed_deletes, text_plural(c->missed_deletes));
    }
    return true;
}
