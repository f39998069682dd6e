/* No expression is known to be certain yet, so each is left out or refused. */
#include "base/log.h"
#include "replay/target/expr/formula.h"
#include "replay/target/expr/translate.h"
#include "replay/target/expr/view.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool translate_check(const Table *table, const char *expr, Dialect to, Buffer *out)
{
    return false;
}
bool translate_domain_check(const Table *table, const Column *column, const char *expr, Dialect to,
                            Buffer *out)
{
    return false;
}
bool translate_predicate(const Table *table, const char *expr, Dialect to, Buffer *out)
{
    return false;
}
bool translate_index_part(const Table *table, const char *expr, Dialect to, Buffer *out)
{
    return false;
}
bool translate_generated(const Table *table, const Column *column, Dialect to, Buffer *out)
{
    return false;
}
bool translate_default(const Table *table, const Column *column, Dialect to, Buffer *out)
{
    return false;
}
const Formula *formula_compile(const Table *table, const Column *column, Arena *arena)
{
    return NULL;
}
bool formula_reads(const Formula *formula, size_t place)
{
    return false;
}
bool formula_evaluate(const Formula *formula, const Cell *row, Arena *arena, Cell *out, Error *err)
{
    return false;
}
bool view_create_all(const Schema *schema, const Schema *known, Dialect to, ViewMaker make,
                     void *context, Error *err)
{
    for (size_t i = 0; !known && i < schema->view_count; i++)
        log_warn("view %s is left out", schema->views[i].name);
    return true;
}
void view_check_all(const Schema *schema, Dialect to, FindingVisitor visit, void *context)
{
}
