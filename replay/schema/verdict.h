/* replay/schema/verdict.h: decides what a schema change means for each table's rows.
 *
 * A link says how the schema ended up, not what its DDL did to the rows. This reads the signs that
 * the two schemas give, and says which renames they show and how far each table can be trusted
 * afterwards. Pure: it asks nothing of a store or a target, except through SchemaChange.count. */
#pragma once

#include "chain/chain.h"
#include "replay/cursor/filter.h"
#include "replay/schema/activity.h"
#include "replay/target/rename.h"

/* Opens the name under which a replaced table or column waits to be dropped. */
#define REPLACED_PREFIX "tailrace_replaced_"

typedef enum {
    /* The plainest reading is probably right. Replay goes on, and the next full proves it. */
    TABLE_UNPROVEN,
    /* The chain cannot tell what became of the rows. Replay heals the table, or stops. */
    TABLE_IN_DOUBT,
} Trust;

typedef struct {
    Trust trust;
    const char *schema, *table; /* as it is called after the change; no schema need have it */
    const char *name;           /* "schema.table" */
    const char *reason;         /* a clause that names the table, safe for a terminal */
    const char *hint;           /* of a doubt */
    /* Of a doubt: there is a best reading, which --accept-inferred takes. */
    bool can_infer;
    bool is_inferred; /* of an unproven table: replay changes rows or names on the strength of that
                       */
} TableVerdict;

/* The facts that the operator supplies, as they were typed. */
typedef struct {
    Names renames; /* OLD=NEW, TABLE.OLD=NEW or TABLE.COLUMN.OLD=NEW */
    Names fills;   /* TABLE.COLUMN=VALUE */
} Answers;

/* What earlier links showed. Zeroed, it says nothing. */
typedef struct {
    Names added_columns;   /* "schema.table.column", added since its table was last proven */
    Names retired_columns; /* "schema.table.column", dropped, but late rows may still name them */
    /* The writer reads the catalog ahead of the log, so rows can come under an old name even after
     * the link that renames it. Each entry leads from such a name straight to the present one, and
     * gives its table and column as they are called now. */
    Renames old_names;
} SchemaHistory;

SchemaHistory schema_history_copy(const SchemaHistory *history, Arena *arena);

/* How many rows table had before the change, counting no further than limit. With a column, only
 * rows in which it is not NULL. table is one of SchemaChange.before's. */
typedef uint64_t (*RowCounter)(void *context, const Table *table, const char *column,
                               uint64_t limit);

/* Only before and after are required. For the DDL that shows only in a rotated full, after is that
 * full's schema, and there are no deltas. */
typedef struct {
    /* Best given whole, with filter and left_out to say what the target lacks: a table that is not
     * followed can still be swapped with one that is. */
    const Schema *before, *after;
    const Delta *deltas;
    size_t delta_count;
    TableFilter filter;
    Names left_out;  /* "schema.table" of those whose rows replay lacks, as while they are healed */
    Names hand_made; /* "schema.table" of those that the target has and no manifest describes */
    SchemaHistory history;
    Answers answers;
    const Activity *rows; /* of the link, as far as replay goes; NULL if they were not read */
    bool stops_inside;    /* replay ends within the link, so perhaps before its DDL */
    /* The operator accepts the doubts, but the target cannot make up or cast the old values of the
     * columns that they are about. Those are then left NULL. */
    bool blanks_values;
    RowCounter count; /* NULL takes every table to have some rows, with no NULL in them */
    void *count_context;
} SchemaChange;

/* Newer writers end a link with the values that a new column's old rows got. */
bool schema_change_fills(const SchemaChange *change, const Table *table, const Column *added);

/* The value that the old rows of an added column get, by --fill. */
typedef struct {
    const char *column; /* "schema.table.column" */
    const char *value;  /* NULL for SQL's NULL */
} ColumnFill;

typedef struct {
    /* At most one for each followed table that the change touches, doubts first. A table that is
     * left out already, or simply dropped, gets none. */
    const TableVerdict *items;
    size_t count;
    size_t doubt_count;
    /* The link's rows could change a verdict: read them, and ask again. Until then each verdict is
     * what the manifests alone suggest, and the renames must not be made. */
    bool wants_rows;
    /* Replay stops inside the link, and had best keep the old schema until it goes on. */
    bool deferred;
    /* To be made in this order, before the link's rows. Each one's new name is free at its turn: a
     * table or column that is replaced moves to a name that after lacks, and so is dropped with the
     * rest. Afterwards tables and columns match those of after by name. */
    Renames renames;
    const ColumnFill *fills;
    size_t fill_count;
    TableFilter filter;    /* after the change: a renamed table stays followed, or stays out */
    SchemaHistory history; /* after the change */
    Names answers_used;
} Verdicts;

/* The result lives in arena, and borrows from change. */
Verdicts verdicts_find(const SchemaChange *change, Arena *arena);
/* The verdict on the table of that "schema.table", or NULL. */
const TableVerdict *verdict_on(const Verdicts *verdicts, const char *name);
/* Whether rows for a table that no schema has, and that replay would otherwise pass over, could
 * mean that it was swapped in for one of followed. Then verdicts_find has to see the link's rows.
 */
bool verdicts_suspect_table(const Schema *followed, const char *name);
