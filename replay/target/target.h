/* replay/target/target.h: a database that a chain is replayed into. Each driver owns its types,
 * DDL, lock and cursor SQL. Not thread-safe.
 *
 * A lost connection, a full disk, a deadlock and a busy file are ERROR_TRANSIENT; a value or
 * definition that the database cannot hold exactly is ERROR_REFUSED. Every call returns soon after
 * stop_request(). Foreign keys and triggers never act on what write does. */
#pragma once

#include "replay/target/left_out.h"
#include "replay/target/rename.h"
#include "replay/target/rows.h"

#define TARGET_DEFAULT_TIMEOUT_MS 30000

typedef struct Target Target;

/* The one row of tailrace_cursor, and that of tailrace_schema. The target gives the strings no
 * meaning; replay/cursor.h does. */
typedef struct {
    int format_version;
    int64_t generation; /* 0 if there is no cursor; one more with each write */
    bool promoted;
    const char *link_id;  /* for people who query the table */
    const char *position; /* likewise */
    const char *state;
    const char *schema; /* in a write, NULL keeps the stored one */
} CursorRow;

/* A row of sluice_cdc_state. */
typedef struct {
    const char *stream_id;
    const char *source_position;
} SluiceRow;

/* What a target with no cursor holds. */
typedef struct {
    Names tables; /* all but ours, sluice's own and an extension's */
    const SluiceRow *sluice_rows;
    size_t sluice_row_count;
    bool seeding; /* a seed is under way, as far as the driver can see */
    /* If the target holds the work of a seed, its identity, or empty if that cannot be resumed. */
    const char *unfinished_seed;
} Survey;

typedef struct {
    const Schema *schema;
    Sequences sequences;
    /* Tells this seed from any other whose saved work the target may hold. At most 64 bytes. */
    const char *identity;
    /* Set for a reseed: its tables and views go, as does anything that has a name in schema. What
     * the operator added to a table, such as an index or a trigger, passes to its successor. */
    const Schema *replaces;
    const Schema *emptied; /* may be NULL: tables made by hand, which stay but lose their rows */
    /* May be NULL; only seed_begin reads it. For each table of schema: the operator has made it, so
     * it keeps its definition and gets the rows. Unless this is a reseed, it is empty and fits. */
    const bool *kept;
} SeedPlan;

static inline bool seed_plan_keeps(const SeedPlan *plan, size_t place)
{
    return plan->kept && plan->kept[place];
}

static inline const char *seed_plan_identity(const SeedPlan *plan)
{
    return plan->identity ? plan->identity : "";
}

typedef struct {
    const char *name;
    const char *next; /* in decimal */
} SequenceMove;

typedef struct {
    const SequenceMove *items;
    size_t count;
} SequenceMoves;

typedef enum { FINDING_OK, FINDING_WARN, FINDING_FAIL } FindingLevel;
typedef void (*FindingVisitor)(void *context, FindingLevel level, const char *name,
                               const char *message);

typedef enum {
    TX_WRITE,
    TX_SNAPSHOT, /* read-only, and every read sees one moment */
} TxMode;

typedef struct {
    /* Connects unless connected. It never happens by itself, since a new connection holds no
     * lock. Creates nothing: a SQLite file that does not exist reads as an empty target. */
    bool (*connect)(Target *target, Error *err);
    /* Takes the follower's lock unless held; ERROR_BUSY within a second if another has it. The
     * lock ends with the connection or the process. */
    bool (*lock)(Target *target, Error *err);
    /* Whether some other process holds that lock. Does not disturb it. */
    bool (*is_locked)(Target *target, bool *out, Error *err);
    /* Rolls back, and gives up the lock and the connection. */
    void (*disconnect)(Target *target);
    void (*close)(Target *target);
    /* A second handle on the same database, for another thread to use. It is not connected yet,
     * holds no lock, shares nothing with target and may outlive it; end it with target_close. Only
     * the thread that uses target may call this. NULL for a scratch target, which is private. */
    Target *(*open_another)(Target *target);

    bool (*begin)(Target *target, TxMode mode, Error *err);
    bool (*commit)(Target *target, Error *err);
    void (*rollback)(Target *target); /* also leaves a seed; harmless outside a transaction */
    /* One savepoint: setting it again moves it. */
    bool (*savepoint)(Target *target, Error *err);
    bool (*rollback_to_savepoint)(Target *target, Error *err);

    /* Inside a transaction or outside. schema is read only if with_schema. */
    bool (*read_cursor)(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err);
    /* Compare-and-set: stores row only over generation row->generation - 1, else ERROR_BUSY.
     * Generation 1 creates the tables. */
    bool (*write_cursor)(Target *target, const CursorRow *row, Error *err);
    bool (*survey)(Target *target, Arena *arena, Survey *out, Error *err);
    /* A table as the database has it, with the nearest types and its unique keys; NULL if there
     * is none. For tables that no manifest describes. */
    bool (*describe)(Target *target, const char *schema, const char *name, Dialect source,
                     Arena *arena, const Table **out, Error *err);
    /* Whether the table itself has a row; those of its partitions or children do not count. */
    bool (*has_rows)(Target *target, const Table *table, bool *out, Error *err);

    /* A seed loads tables out of sight, saves its work as it goes, and shows them all at one
     * moment. Until then readers see none of its rows. Start outside any transaction:
     *
     *     seed_begin or seed_resume ─▶ seed_rows, seed_save, seed_index ─▶ seed_commit
     *
     * After a failure, call rollback, which keeps what was saved, or seed_discard. plan is borrowed
     * until the end. A view that cannot be made is a warning. */

    /* Discards any earlier seed's work, and makes the tables. Needs the follower's lock. */
    bool (*seed_begin)(Target *target, const SeedPlan *plan, Error *err);
    /* Takes part in the seed that has plan's identity, whether an earlier process left it or
     * another connection is at work on it, and gives its notes. With no note saved, no seed is
     * opened. */
    bool (*seed_resume)(Target *target, const SeedPlan *plan, Arena *arena, Names *saved,
                        Error *err);
    bool (*seed_rows)(Target *target, const RowSet *inserts, Error *err);
    /* Keeps note together with the rows that this connection has loaded since its last one: after
     * a kill the target has both or neither. Each note is given once, and has at most 64 bytes. */
    bool (*seed_save)(Target *target, const char *note, Error *err);
    /* Once all of a table's rows are saved: builds its indexes and its statistics, unless that was
     * done. Other connections may go on with other tables. */
    bool (*seed_index)(Target *target, const Table *table, Error *err);
    /* Once the other connections are done. Indexes what is left, then shows the tables and the
     * cursor. It waits for readers as common/lock_wait.h says. */
    bool (*seed_commit)(Target *target, const CursorRow *cursor, Error *err);
    /* Takes away whatever an unfinished seed has left, this connection's or an earlier process's.
     */
    bool (*seed_discard)(Target *target, Error *err);

    /* Applies the sets in order, in a number of round trips that does not grow with their rows. If
     * the rows do not fit, it undoes the whole call, fills fault and returns true. Deferrable
     * constraints are not checked before the commit. */
    bool (*write)(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err);
    /* Streams the rows whose match columns equal those of like, as the database compares them;
     * every row if match is empty. At most limit rows, unless that is 0. */
    bool (*read)(Target *target, const Table *table, ColumnList match, const Cell *like,
                 size_t limit, RowVisitor visit, void *context, Error *err);

    /* Takes the tables, types, sequences and views from one schema to another, keeping the rows.
     * Tables and columns are matched by name; an added column is filled with its default. Steps
     * that are already done are passed over, so where DDL commits it can be run again after a
     * kill. If rows break a new constraint, it fills fault (set is the table's place in to) and
     * returns true; the caller then calls again, with the same from and a looser to. */
    bool (*migrate)(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                    Fault *fault, Error *err);
    /* Takes every lock that migrate will need on the way from one schema through each of stages,
     * all or none, and waits for them as common/lock_wait.h says. Inside a transaction. NULL where
     * DDL commits, so that migrate itself must wait in that way, and where it stops no reader. */
    bool (*lock_tables)(Target *target, const Schema *from, const Schema *const *stages,
                        size_t count, Error *err);
    /* Who keeps another process's schema change waiting, in lock_wait_pause's words; else empty.
     * NULL where no reader can. */
    bool (*read_blocker)(Target *target, Arena *arena, const char **out, Error *err);
    /* Adds to out what schema describes and the database's catalog lacks at this moment, but not
     * what replay holds back until finish. Changes nothing; inside a transaction or outside. */
    bool (*list_left_out)(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                          Error *err);
    /* Of schema's tables, those that are partitioned here, and in pairs each child and its parent,
     * by their bare names. NULL where tables cannot inherit. */
    bool (*read_parents)(Target *target, const Schema *schema, Arena *arena, Names *partitioned,
                         Names *links, Error *err);
    /* Gives a table, column or label of schema a name that is free, keeping the rows and whatever
     * the operator has set up on them. If name_lives_on, something else is about to take the old
     * name, and what refers to it by name alone is left for that. As with migrate, where DDL
     * commits it can be run again after a kill. */
    bool (*rename)(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
                   Error *err);
    /* The operator's indexes, views and grants stay with a table's name when another table takes
     * it. Before the renames, set_aside adds to aside those that would otherwise go with the table,
     * in the driver's own words. Once the name has its new table, put_back makes them there, and
     * warns of any that does not fit. Where DDL commits, set_aside changes nothing, and put_back
     * can be run again after a kill. */
    bool (*set_aside)(Target *target, const Schema *schema, const Table *table, Arena *arena,
                      Names *aside, Error *err);
    bool (*put_back)(Target *target, const Schema *schema, Names aside, Error *err);
    /* Readies a database that something else restored: takes out the foreign keys if they cannot
     * be kept from acting. Inside a transaction. */
    bool (*adopt)(Target *target, const Schema *schema, Error *err);
    /* Readies it for writers: puts back foreign keys and whatever else replay held back, and moves
     * each sequence past its data by margin. Tries again to make what is left out. A sequence with
     * an empty name only tells the highest value (last_value) and the lowest (min_value) that its
     * owner column has ever held. Inside a transaction; safe to repeat. */
    bool (*finish)(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
                   Arena *arena, SequenceMoves *out, Error *err);
    /* Changes nothing: reports the rights that are missing, and each type, default or expression
     * of schema that this database cannot hold. */
    bool (*check)(Target *target, const Schema *schema, FindingVisitor visit, void *context,
                  Error *err);
} TargetOps;

/* Each driver embeds Target as its first member. */
struct Target {
    const TargetOps *ops;
    const TargetOps *driver_ops; /* set where common/union_views.h has put its own before them */
    const char *name;            /* for messages; holds no secret */
    Dialect dialect;
    bool one_writer; /* only one connection can write at a time */
    /* migrate ends the open transaction, so replay calls it only between transactions. */
    bool ddl_commits;
    /* A commit writes every page that it touched twice more, so large links share one too. */
    bool costly_commits;
    /* A server that has given no sign of life for this long, not even to a second connection that
     * asks after the statement under way, is ERROR_TRANSIENT. Set it before connect. */
    int64_t timeout_ms;
    /* How much memory a database within this process may take for its pages while it writes; 0 for
     * very little. */
    size_t cache_bytes;
};

/* location is postgres://, postgresql://, mysql://, mariadb://, sqlite:PATH, or a path that ends
 * in .db, .sqlite or .sqlite3. Does not connect. */
Target *target_open(const char *location, Error *err);
/* An empty private target that spills to a temporary file, encrypted under a key that only this
 * process has. It holds any cell unchanged, keeps only primary and unique keys, and ends with
 * close. */
Target *target_open_scratch(Error *err);
void target_close(Target *target); /* accepts NULL */

/* Streams every row of table. */
static inline bool target_read_all(Target *target, const Table *table, RowVisitor visit,
                                   void *context, Error *err)
{
    return target->ops->read(target, table, (ColumnList){0}, NULL, 0, visit, context, err);
}
