/* Taking a database over from another program, and handing it over to writers. */
#include "replay/target/postgres/finish.h"

#include "base/text.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/keys.h"
#include "replay/target/postgres/schema/left_out.h"
#include "replay/target/postgres/schema/sequences.h"
#include "replay/target/postgres/schema/views.h"

bool pg_adopt(Target *target, const Schema *schema, Error *err)
{
    Postgres *pg = pg_enter(target);
    Binding *bindings = arena_alloc(&pg->session.scratch, schema->table_count, sizeof *bindings);

    for (size_t i = 0; i < schema->table_count; i++)
        bindings[i].table = &schema->tables[i];
    return pg_bind(pg, bindings, schema->table_count, err) &&
           pg_mute(pg, bindings, schema->table_count, err);
}

/* Of the tables that force it at the source. */
static bool set_row_security(Ddl *ddl, const Schema *schema, const char *setting, Error *err)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (schema->tables[i].row_security_forced &&
            !ddl_run(ddl, err, "ALTER TABLE %s %s ROW LEVEL SECURITY",
                     ddl_table(ddl, &schema->tables[i]), setting))
            return false;
    return true;
}

bool pg_held_put_back(Ddl *ddl, Error *err)
{
    Postgres *pg = ddl->pg;
    Answer held;

    if (!pg_held_list(pg, &held, err) || !pg_held_forget_all(pg, err))
        return false;
    for (size_t row = 0; row < held.count; row++) {
        const char *table = answer_at(&held, row, 0), *clause = answer_at(&held, row, 1);
        const char *sql = pg_format(pg, "ALTER TABLE %s %s", table, clause);
        bool done, guards_new_rows;

        if (!ddl_try(ddl, sql, &done, err))
            return false;
        if (done || session_failed_with(&pg->session, SQLSTATE_DUPLICATE_OBJECT))
            continue;
        ddl_warn(ddl, pg_format(pg, "table %s: %s", table, clause), "failed", err->message);
        if (text_starts_with(clause, "ADD ") &&
            session_failed_with(&pg->session, SQLSTATE_BROKEN_CONSTRAINT)) {
            if (!ddl_try(ddl, pg_format(pg, "%s NOT VALID", sql), &guards_new_rows, err))
                return false;
            if (guards_new_rows)
                clause =
                    pg_format(pg, "VALIDATE CONSTRAINT %s", pg_name(pg, answer_at(&held, row, 2)));
        }
        if (!pg_hold(pg, table, answer_at(&held, row, 2), clause, err))
            return false;
    }
    return true;
}

/* Forcing row security, and most of what was held, stops readers. The rest is not known before it
 * is tried, and is brief or rare. */
static bool lock_for_finish(Ddl *ddl, const Schema *schema, Error *err)
{
    Postgres *pg = ddl->pg;
    Answer held;

    if (!pg_held_list(pg, &held, err))
        return false;
    const char **altered =
        arena_alloc(&pg->session.scratch, held.count + schema->table_count, sizeof *altered);
    TableLocks locks = {.altered.items = altered, .for_promotion = true};
    for (size_t row = 0; row < held.count; row++)
        if (!text_starts_with(answer_at(&held, row, 1), "ADD ") &&
            !text_starts_with(answer_at(&held, row, 1), "VALIDATE "))
            altered[locks.altered.count++] = answer_at(&held, row, 0);
    for (size_t i = 0; i < schema->table_count; i++)
        if (schema->tables[i].row_security_forced)
            altered[locks.altered.count++] = ddl_table(ddl, &schema->tables[i]);
    return pg_take_locks(pg, locks, err);
}

bool pg_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
               Arena *arena, SequenceMoves *out, Error *err)
{
    Ddl ddl = {.pg = pg_enter(target)};
    bool ok = pg_ready_for_ddl(ddl.pg, err) && ddl_begin(&ddl, schema, err) &&
              lock_for_finish(&ddl, schema, err);

    /* Forced row security would hide rows from the checks and counts of a second finish. A default
     * may need a sequence, and must be in place before the sequences move. */
    ok = ok && set_row_security(&ddl, schema, "NO FORCE", err) &&
         pg_sequences_define(&ddl, sequences, SEQUENCES_KEPT, err) &&
         pg_left_out_retry(&ddl, schema, err) &&
         pg_sequences_attach(&ddl, schema, sequences, err) &&
         pg_sequences_advance(&ddl, schema, sequences, margin, arena, out, err) &&
         pg_views_refresh(&ddl, schema, err);
    /* What was held comes first, since it is the operator's own definition of a key. */
    ok = ok && pg_held_put_back(&ddl, err) && set_row_security(&ddl, schema, "NO FORCE", err) &&
         pg_foreign_keys_add(&ddl, schema, KEYS_VALIDATED, err) &&
         set_row_security(&ddl, schema, "FORCE", err);
    ddl.pg->finished = ok;
    ddl_free(&ddl);
    return ok;
}
