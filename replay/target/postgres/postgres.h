/* replay/target/postgres/postgres.h: PostgreSQL as a target. */
#pragma once

#include "replay/target/target.h"

/* url is postgres:// or postgresql://, as libpq reads it. Does not connect. */
Target *postgres_open(const char *url, Error *err);
