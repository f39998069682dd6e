#include "replay/refilter.h"

#include "base/log.h"
#include "replay/names.h"

static bool holds_all(Names a, Names b)
{
    for (size_t i = 0; i < b.count; i++)
        if (!names_contain(a, b.items[i]))
            return false;
    return true;
}

static bool check_tables(const Schema *schema, const TableFilter *old, const TableFilter *given,
                         const TableFilter *new, Error *err)
{
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (given->include.count && filter_takes(given, t->schema, t->name) &&
            !filter_takes(old, t->schema, t->name))
            return FAIL(err, ERROR_REFUSED, "leave the table flags out, or add --reseed --yes",
                        "the target does not follow table %s, so it lacks its earlier rows",
                        t->name);
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++)
        if (filter_takes(old, t->schema, t->name) && !filter_takes(new, t->schema, t->name))
            log_warn("table %s is no longer followed; it stays in the target as it is", t->name);
    return true;
}

bool refilter_target(Job *job, Error *err)
{
    const TableFilter *given = &job->options->filter, *old = &job->cursor.filter;
    Cursor cursor = job->cursor, stored;
    Arena arena = {0};

    if (given->include.count)
        cursor.filter.include = given->include;
    for (size_t i = 0; i < given->exclude.count; i++)
        cursor.filter.exclude =
            names_with(cursor.filter.exclude, given->exclude.items[i], &job->arena);
    if (cursor.filter.exclude.count == old->exclude.count &&
        holds_all(cursor.filter.include, old->include) &&
        holds_all(old->include, cursor.filter.include))
        return true;

    bool ok = cursor_read(job->parts.target, true, &arena, &stored, err);
    stored.filter = (TableFilter){0};
    const Schema *schema = ok ? cursor_schema(&stored, &arena, err) : NULL;
    ok = schema && check_tables(schema, old, given, &cursor.filter, err) &&
         job_store_cursor(job, &cursor, err);
    arena_free(&arena);
    return ok;
}
