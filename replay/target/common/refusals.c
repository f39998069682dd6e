#include "replay/target/common/refusals.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/target/traits.h"

#define HINT_EXCLUDE_OR_POSTGRES HINT_EXCLUDE ", or use a PostgreSQL target"

bool refuse_generated(const Table *table, const Column *column, Error *err)
{
    return FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_SOURCE_KIND,
                "table %s: the generated column %s cannot be computed exactly here: %s",
                table->name, column->name, column->generated);
}

bool refuse_fill(const Table *table, const Column *column, Error *err)
{
    return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                "table %s: the new column %s cannot be filled in for the rows already here: %s",
                table->name, column->name,
                *column->generated ? column->generated : column->default_text);
}

bool refuse_full(const char *detail, Error *err)
{
    return FAIL(err, ERROR_REFUSED,
                "correct the rows at the source, then " HINT_ROTATE "; or " HINT_EXCLUDE,
                "the rows of the full backup break a constraint: %s", detail);
}

bool refuse_moved_cursor(Error *err)
{
    return FAIL(err, ERROR_BUSY, "see who else uses this target with `tailrace status`",
                "another process moved the cursor");
}

bool refuse_shared_seed(Error *err)
{
    return FAIL(err, ERROR_BUSY, "see who else uses this target with `tailrace status`",
                "another process is seeding this target");
}

bool refuse_ended(const Target *target, const char *what, Error *err)
{
    return FAIL(err, ERROR_TRANSIENT, NULL, "%s: the %s has ended", target->name, what);
}

bool check_seeded_rows(const Table *table, const Fault *fault, Error *err)
{
    return !fault->kind || refuse_full(fault->detail, err) || WRAP(err, "table %s", table->name);
}

/* Records owner under the name in lower case, and returns whoever had it before. */
static const void *claim(Map *taken, const char *name, const void *owner)
{
    char *folded = mem_strdup(name);

    for (char *c = folded; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    const void *before = map_get(taken, slice_of(folded));
    map_put(taken, slice_of(folded), (void *)owner);
    free(folded);
    return before;
}

static bool check_column_names(const Table *table, const char *engine, Error *err)
{
    Map taken = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        const char *other = claim(&taken, name, name);

        if (other)
            ok = FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_POSTGRES,
                      "table %s: the columns %s and %s would have one name in %s", table->name,
                      other, name, engine);
    }
    map_free(&taken);
    return ok;
}

bool check_bare_names(const Schema *schema, const char *engine, bool tables_keep_case, Error *err)
{
    static const char *const ours[] = {"tailrace_cursor", "tailrace_schema", "tailrace_held",
                                       "tailrace_notes"};
    Map taken = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];
        const Table *other = claim(&taken, table->name, table);
        const char *dot = *table->schema ? "." : "";

        if (other && (!tables_keep_case || text_equal(other->name, table->name)))
            ok = FAIL(err, ERROR_REFUSED, HINT_EXCLUDE_OR_POSTGRES,
                      "the tables %s%s%s and %s%s%s would have one name in %s", other->schema, dot,
                      other->name, table->schema, dot, table->name, engine);
        else if (names_contain_caseless((Names){ours, ARRAY_LEN(ours)}, table->name))
            ok = FAIL(err, ERROR_REFUSED, HINT_EXCLUDE,
                      "table %s has the name of a table in which tailrace keeps its place",
                      table->name);
        else
            ok = check_column_names(table, engine, err);
    }
    map_free(&taken);
    return ok;
}
