/* tools/synth/model/migration.h: random DDL whose work on rows no link records: renames, swaps,
 * changes of type and rewrites. */
#pragma once

#include "tools/synth/model/traffic.h"

/* The points in a migration at which the source's writer may act. */
typedef enum {
    MIGRATION_COMMITTED, /* a transaction of the migration has committed */
    MIGRATION_PAUSES,    /* between two of its steps, where a link may end */
    MIGRATION_ANNOUNCED, /* the writer knows the new schema, and the source's log is not there yet
                          */
} MigrationPoint;

typedef struct {
    Traffic *traffic;
    bool may_be_unseen; /* also migrations that leave the definition as it was */
    void (*reached)(void *context, MigrationPoint point);
    void *context;
} Migrator;

/* Migrates the table at place, and returns a word for what it did; or NULL, having done nothing, if
 * the migration that it drew does not suit the table. It may add a table after the last. */
const char *migration_run(const Migrator *migrator, size_t place);
