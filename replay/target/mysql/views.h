/* replay/target/mysql/views.h: views. MySQL makes one only once its tables have their names, so a
 * seed's views come after its swap. Their queries go through the swap in a table, from which
 * whoever takes the lock next makes them if the seed did not live to. */
#pragma once

#include "replay/target/mysql/driver.h"

/* The swap renames the first to the second, which is then dropped with the retired tables. */
#define MYDB_STAGED_VIEWS MYDB_STAGED "views"
#define MYDB_DUE_VIEWS MYDB_RETIRED "views"

/* Spares those of which kept (may be NULL) has the name. */
bool mydb_drop_views(Mydb *db, const Schema *schema, const Schema *kept, Error *err);
/* Makes those that are missing, or whose query is not as in known (may be NULL). */
bool mydb_create_views(Mydb *db, const Schema *schema, const Schema *known, Error *err);
/* Writes the queries of schema's views to MYDB_STAGED_VIEWS. */
bool mydb_stage_views(Mydb *db, const Schema *schema, Error *err);
/* Makes those in MYDB_DUE_VIEWS, if there is such a table. */
bool mydb_create_due_views(Mydb *db, Error *err);
