/* replay/target/postgres/schema/left_out.h: what a schema describes and the catalog lacks. Nothing
 * is stored about it, so a thing is listed for exactly as long as it is missing. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Tries again to make each. One that still cannot be made is a warning. */
bool pg_left_out_retry(Ddl *ddl, const Schema *schema, Error *err);
