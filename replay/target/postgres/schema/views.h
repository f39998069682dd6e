/* replay/target/postgres/schema/views.h: views, the chain's and the user's own, which must not
 * stand in the way of a change to their tables. One that cannot be made is a warning. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* In the comment of a view that replay gave security_invoker, until the operator takes it out. */
#define VIEW_INVOKER_NOTE "tailrace assumed security_invoker."

/* What is set aside has rows of a schema, a name, a kind of view and SQL. A row with no kind holds
 * a statement to run once the views are back; if it has a name, a refusal is a warning about that.
 */
enum { VIEWS_ASIDE_WIDTH = 4 };

/* Drops each view that is, or depends on, one of the relations. aside gets their definitions, and
 * the grants on them and on those relations; it lives in scratch. */
bool pg_views_set_aside(Ddl *ddl, Names quoted_relations, Answer *aside, Error *err);
/* Makes the views of to that are missing, and those set aside that are not from's. from and aside
 * may be NULL. */
bool pg_views_create(Ddl *ddl, const Schema *from, const Schema *to, const Answer *aside,
                     Error *err);
bool pg_views_refresh(Ddl *ddl, const Schema *schema, Error *err);
/* The view of that name, or NULL. schema may be NULL. */
const View *pg_view_named(const Ddl *ddl, const Schema *schema, const char *quoted_name);
