/* replay/target/common/views.h: making views, which a chain lists in no order. One that cannot be
 * made is a warning. */
#pragma once

#include "replay/target/target.h"

typedef struct {
    const char *name;
    const char *sql;    /* for the ViewMaker */
    bool was_warned_of; /* by an earlier seed or migration, if it fails */
    bool made;
    const char *obstacle; /* if not made: why */
} ViewDraft;

typedef struct {
    ViewDraft *items;
    size_t count;
} ViewDrafts;

/* Clears made if the database would not take the view, and leaves the reason in err. */
typedef bool (*ViewMaker)(void *context, const ViewDraft *view, bool *made, Error *err);

/* Tries them in rounds, since a view may need one that comes after it. Passes over those that
 * have no sql. Obstacles live in arena. */
bool views_make(ViewDrafts views, ViewMaker make, void *context, Arena *arena, Error *err);

/* For SQLite and MySQL. */

/* A draft of each view, whose sql is its query in that dialect, or NULL. known is the schema that
 * the target had before, or NULL. */
ViewDrafts views_translate(const Schema *schema, const Schema *known, Dialect to, Arena *arena);
/* Logs the views that have an obstacle. */
void views_warn(ViewDrafts views);
/* Reports the views that have no translation. */
void views_check(const Schema *schema, Dialect to, FindingVisitor visit, void *context);
/* Whether schema (may be NULL) has a view of this name and query. */
bool views_contain(const Schema *schema, const View *view);

/* The view of that name in schema (may be NULL), or NULL. */
const View *views_find(const Schema *schema, const char *name);
