/* replay/target/postgres/driver.h: the state that the driver's files share, and the operations
 * that each gives to the vtable. Their contracts are in target.h. */
#pragma once

#include "replay/target/postgres/wire/connect.h"
#include "replay/target/target.h"

#define PG_MAX_NAME_BYTES 63

/* The schemas in which a seed keeps its tables until it is whole have names that start so. */
#define PG_STAGING_PREFIX "tailrace_seed_"

typedef struct Seed Seed;

/* Statements that switch triggers back on before the commit. */
typedef struct {
    char **statements;
    size_t count;
    size_t run; /* those before this place have been run */
    size_t count_at_savepoint, run_at_savepoint;
} Muted;

typedef struct {
    Target target;
    Arena lasting;
    const char *location; /* the URL as given, secrets included */
    PgUrl url;
    Session session;
    char home[PG_MAX_NAME_BYTES + 1]; /* the schema of our own tables */
    bool keeps_home;                  /* it came from the handle that opened this one */
    char *search_path;                /* the session's own */
    Map warned;                       /* the warnings given so far, so that none is repeated */
    bool replica;                     /* session_replication_role is replica */
    bool locked;
    bool has_savepoint;
    bool stops_readers; /* the open transaction holds a lock that does */
    bool finished;      /* this handle has readied the target for writers */
    Map relations;      /* quoted name to Relation, until the transaction or its schema ends */
    Arena relation_memory;
    Muted muted;
    Seed *seed;
} Postgres;

/* Opens every operation: what the last one left in scratch is freed. */
Postgres *pg_enter(Target *target);

/* These strings live in the session's scratch. */
const char *pg_format(Postgres *pg, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
/* Moves a buffer's text there. */
const char *pg_keep(Postgres *pg, Buffer *text);
const char *pg_name(Postgres *pg, const char *name);
const char *pg_literal(Postgres *pg, const char *text);
const char *pg_qualified(Postgres *pg, const char *space, const char *name);
/* "a", "b" or 'a', 'b'. */
const char *pg_list(Postgres *pg, Names names, char quote);

/* The schema here of an object that the chain has in chain_schema. */
const char *pg_space(const Postgres *pg, const char *chain_schema);
const char *pg_table_name(Postgres *pg, const Table *table);
bool pg_relation_exists(Postgres *pg, const char *quoted_name, bool *out, Error *err);
/* Whether the last failure was a constraint's objection; if so it is moved into fault. */
bool pg_take_fault(Postgres *pg, size_t set, const Error *err, Fault *fault);

/* lock.c */
bool pg_lock(Target *target, Error *err);
bool pg_is_locked(Target *target, bool *out, Error *err);
/* Shows other processes which relation this follower waits to lock, or that it no longer does. */
bool pg_announce_wait(Postgres *pg, const char *relation_oid, bool waiting, Error *err);
/* A row of that relation's oid and the follower's process id, if it waits. */
bool pg_find_wait(Postgres *pg, Answer *out, Error *err);

/* table_locks.c */
/* Lists of quoted names. */
typedef struct {
    Names written; /* tables to keep writers out of, while readers go on */
    Names altered; /* tables to keep readers out of too, with their partitions */
    /* The same for tables and views that are dropped or rewritten, with the views over them, their
     * parents, and the other ends of their foreign keys. */
    Names rebuilt;
    bool for_promotion; /* otherwise the wait ends with ERROR_BUSY once the target is promoted */
} TableLocks;

/* Takes them all or none, as common/lock_wait.h says. Passes over a name that is not there. Inside
 * a transaction; if that keeps readers out of some table already, it fails rather than wait. */
bool pg_take_locks(Postgres *pg, TableLocks locks, Error *err);
bool pg_read_blocker(Target *target, Arena *arena, const char **out, Error *err);

/* transaction.c */
bool pg_begin(Target *target, TxMode mode, Error *err);
bool pg_commit(Target *target, Error *err);
void pg_rollback(Target *target);
bool pg_savepoint(Target *target, Error *err);
bool pg_rollback_to_savepoint(Target *target, Error *err);
void pg_forget_transaction(Postgres *pg);

/* cursor.c */
bool pg_read_cursor(Target *target, bool with_schema, Arena *arena, CursorRow *out, Error *err);
bool pg_write_cursor(Target *target, const CursorRow *row, Error *err);
bool pg_is_promoted(Postgres *pg, bool *out, Error *err);

/* survey.c, describe.c */
bool pg_survey(Target *target, Arena *arena, Survey *out, Error *err);
bool pg_describe(Target *target, const char *schema, const char *name, Dialect source, Arena *arena,
                 const Table **out, Error *err);
bool pg_has_rows(Target *target, const Table *table, bool *out, Error *err);

/* seed/ */
bool pg_seed_begin(Target *target, const SeedPlan *plan, Error *err);
bool pg_seed_resume(Target *target, const SeedPlan *plan, Arena *arena, Names *saved, Error *err);
bool pg_seed_rows(Target *target, const RowSet *inserts, Error *err);
bool pg_seed_save(Target *target, const char *note, Error *err);
bool pg_seed_index(Target *target, const Table *table, Error *err);
bool pg_seed_commit(Target *target, const CursorRow *cursor, Error *err);
bool pg_seed_discard(Target *target, Error *err);
bool pg_seed_find_unfinished(Postgres *pg, Arena *arena, const char **identity, Error *err);
/* Breaks off the load, if one is under way, so that the session can roll back. */
void pg_seed_abort(Postgres *pg);
void pg_seed_free(Postgres *pg);

/* write.c, read.c */
bool pg_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err);
bool pg_read(Target *target, const Table *table, ColumnList match, const Cell *like, size_t limit,
             RowVisitor visit, void *context, Error *err);

/* migrate.c, finish.c, check.c, left_out.c, parents.c */
bool pg_read_parents(Target *target, const Schema *schema, Arena *arena, Names *partitioned,
                     Names *links, Error *err);
bool pg_list_left_out(Target *target, const Schema *schema, Arena *arena, LeftOutList *out,
                      Error *err);
bool pg_set_aside(Target *target, const Schema *schema, const Table *table, Arena *arena,
                  Names *aside, Error *err);
bool pg_put_back(Target *target, const Schema *schema, Names aside, Error *err);
bool pg_rename(Target *target, const Schema *schema, const Rename *rename, bool name_lives_on,
               Error *err);
bool pg_migrate(Target *target, const Schema *from, const Schema *to, Sequences sequences,
                Fault *fault, Error *err);
bool pg_lock_tables(Target *target, const Schema *from, const Schema *const *stages, size_t count,
                    Error *err);
bool pg_adopt(Target *target, const Schema *schema, Error *err);
bool pg_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
               Arena *arena, SequenceMoves *out, Error *err);
bool pg_check(Target *target, const Schema *schema, FindingVisitor visit, void *context,
              Error *err);
