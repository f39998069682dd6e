#include "replay/start/refilter.h"

#include "base/log.h"
#include "replay/apply/cascade_rules.h"
#include "replay/names.h"

static bool takes(const TableFilter *filter, const Table *table)
{
    return filter_takes(filter, table->schema, table->name);
}

static bool takes_later_table(const Job *job, const TableFilter *filter, size_t next)
{
    const Link *const *links = job->chain->links;

    for (size_t i = next; i < job->stop.limit; i++)
        if ((i == next || links[i]->schema != links[i - 1]->schema) &&
            filter_count(filter, links[i]->schema))
            return true;
    return false;
}

bool refilter_check(const Job *job, const TableFilter *filter, const Schema *schema, size_t next,
                    Error *err)
{
    if (!schema->table_count || filter_count(filter, schema) ||
        takes_later_table(job, filter, next))
        return cascade_rules_check_filter(schema, filter, err);
    error_set(err, ERROR_USAGE, NULL, "the table filter takes none of the chain's tables");
    error_hint(err, "list them with tailrace inspect STORE %s",
               job->chain->links[job->chain->link_count - 1]->id);
    return false;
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

static bool check_narrows(const Schema *schema, const TableFilter *kept, const TableFilter *given,
                          Error *err)
{
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (given->include.count && takes(given, t) && !takes(kept, t))
            return FAIL(err, ERROR_REFUSED, "leave the table flags out, or add --reseed --yes",
                        "the target does not follow table %s, so it lacks its earlier rows",
                        t->name);
    return true;
}

static void warn_of_left_out(const Schema *schema, const TableFilter *kept, const TableFilter *next)
{
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (takes(kept, t) && !takes(next, t))
            log_warn("table %s is no longer followed; it stays in the target as it is", t->name);
}

/* With the tables that its filter leaves out. */
static const Schema *read_whole_schema(Target *target, Arena *arena, Error *err)
{
    Cursor stored;

    if (!cursor_read(target, true, arena, &stored, err))
        return NULL;
    stored.filter = (TableFilter){0};
    stored.relaxed = (Names){0};
    return cursor_schema(&stored, arena, err);
}

bool refilter_target(Job *job, Error *err)
{
    const TableFilter *given = &job->options->filter, *kept = &job->cursor.filter;
    Cursor cursor = job->cursor;
    TableFilter *next = &cursor.filter;
    Arena arena = {0};

    if (given->include.count)
        next->include = given->include;
    next->exclude = names_with_all(next->exclude, given->exclude, &job->arena);
    if (same_names(next->include, kept->include) && same_names(next->exclude, kept->exclude))
        return true;

    /* Only a reseed undoes a stored filter, so every check comes first. */
    const Schema *schema = read_whole_schema(job->parts.target, &arena, err);
    bool ok = schema && check_narrows(schema, kept, given, err) &&
              refilter_check(job, next, schema, job->chain->link_count - 1, err);
    if (ok)
        warn_of_left_out(schema, kept, next);
    arena_free(&arena);
    return ok && job_store_cursor(job, &cursor, err);
}
