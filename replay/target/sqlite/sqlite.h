/* replay/target/sqlite/sqlite.h: a SQLite file as a target. */
#pragma once

#include "replay/target/target.h"

/* Touches nothing: the file is made by the first write. */
Target *sqlite_open(const char *path, Error *err);
