/* replay/target/expr/view.h: the source's views in SQLite or MySQL. A view is made only if its
 * query is sure to mean the same there: joins and simple conditions, on columns that the target
 * compares as the source does. */
#pragma once

#include "replay/target/target.h"

/* Clears made if the database would not take the view, and leaves the reason in err. */
typedef bool (*ViewMaker)(void *context, const View *view, const char *query, bool *made,
                          Error *err);

/* Makes the views in an order that works. Warns of each that is left out, unless known (may be
 * NULL) has it too. */
bool view_create_all(const Schema *schema, const Schema *known, Dialect to, ViewMaker make,
                     void *context, Error *err);
/* Reports the views that have no translation. */
void view_check_all(const Schema *schema, Dialect to, FindingVisitor visit, void *context);
/* Whether schema (may be NULL) has a view of this name and query. */
bool view_is_in(const View *view, const Schema *schema);
