#include "replay/query/search.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/query/cascades.h"
#include "replay/query/state.h"

bool search_start(Search *search, const TableFilter *filter, Names wheres, Arena *arena, Error *err)
{
    *search = (Search){.filter = filter,
                       .arena = arena,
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

    return schema_table(at_end, schema, table) || link == chain->first_read
               ? at_end
               : chain->links[link - 1]->schema;
}

bool search_takes(Search *search, size_t link, const Record *record, Arena *arena, Values *out)
{
    Condition *undecided = NULL; /* the first whose column the record does not hold */

    if (!filter_takes(search->filter, record->schema, record->table))
        return false;
    search->table_known = true;
    if (!out && search->condition_count == 0)
        return true;

    const Schema *schema = search_schema_of(search->chain, link, record->schema, record->table);
    const Table *table = schema_table(schema, record->schema, record->table);
    Values values = image_read(record, table, arena);
    if (out)
        *out = values;
    for (Condition *c = search->conditions; c < search->conditions + search->condition_count; c++) {
        const Value *value = image_find(values, slice_of(c->column));

        if (value) {
            c->column_known = true;
            if (!image_matches(value, values.source, c->value, arena))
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

bool search_check_names(Search *search, Error *err)
{
    const char *hint = "tailrace inspect STORE ID lists a link's tables";
    const Chain *chain = search->chain;

    for (size_t i = chain->first_read; i < chain->link_count; i++)
        if (i == chain->first_read || chain->links[i]->schema != chain->links[i - 1]->schema)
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
    }
    return true;
}

Names search_note_cascades(Search *search, size_t link, const Record *record, Arena *arena)
{
    Names reached = cascades_reach(search->chain->links[link]->schema, record, arena), wanted = {0};

    for (size_t i = 0; i < reached.count; i++)
        if (filter_takes(search->filter, "", reached.items[i]))
            wanted = names_with(wanted, reached.items[i], arena);
    search->cascaded = names_with_all(search->cascaded, wanted, search->arena);
    return wanted;
}

void search_warn(Search *search)
{
    for (Condition *c = search->conditions; c < search->conditions + search->condition_count; c++) {
        if (c->missed_deletes)
            log_warn("--where %s misses %" PRIu64 " delete%s holding only the key; search by key",
                     c->column, c->missed_deletes, text_plural(c->missed_deletes));
        c->missed_deletes = 0;
    }
    for (; search->cascaded_told < search->cascaded.count; search->cascaded_told++)
        log_warn("not shown: what foreign keys cascade into %s, which MySQL does not record; "
                 "tailrace diff and undo work that out",
                 search->cascaded.items[search->cascaded_told]);
}

/* No chunk holds a generated column. -1 for that too. */
static int stored_place(const Table *table, const char *column)
{
    int place = table_column(table, column);

    return place >= 0 && *table->columns[place].generated ? -1 : place;
}

bool search_takes_table(const Search *search, const Table *table)
{
    for (size_t i = 0; i < search->condition_count; i++)
        if (stored_place(table, search->conditions[i].column) < 0)
            return false;
    return filter_takes(search->filter, table->schema, table->name);
}

TableFilter search_filter(const Search *search, Arena *arena)
{
    const Chain *chain = search->chain;
    TableFilter narrowed = {0};

    for (size_t i = chain->first_read; search->condition_count && i < chain->link_count; i++) {
        const Schema *schema = chain->links[i]->schema;

        if (i > chain->first_read && schema == chain->links[i - 1]->schema)
            continue;
        for (size_t j = 0; j < schema->table_count; j++)
            if (search_takes_table(search, &schema->tables[j]))
                narrowed.include =
                    state_names_with_table(narrowed.include, &schema->tables[j], arena);
    }
    return narrowed.include.count ? narrowed : *search->filter;
}

RowTest search_row_test(const Search *search, const Table *table, Arena *arena)
{
    size_t count = search->condition_count;
    int *places = arena_alloc(arena, count + 1, sizeof *places);
    Cell *values = arena_alloc(arena, count + 1, sizeof *values);

    if (!table || !search_takes_table(search, table))
        return (RowTest){.possible = false};
    for (size_t i = 0; i < count; i++) {
        places[i] = stored_place(table, search->conditions[i].column);
        values[i] = image_typed_cell(search->conditions[i].value, &table->columns[places[i]].type,
                                     table->dialect, arena);
    }
    return (RowTest){.possible = true, .places = places, .values = values, .count = count};
}

bool row_test_passes(const RowTest *test, const Cell *row)
{
    for (size_t i = 0; row && i < test->count; i++)
        if (!cell_equal(row[test->places[i]], test->values[i]))
            return false;
    return row && test->possible;
}
