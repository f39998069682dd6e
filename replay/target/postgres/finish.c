/* Taking a database over from another program, and handing it over to writers. */
#include "replay/target/postgres/keys.h"
#include "replay/target/postgres/mute.h"
#include "replay/target/postgres/sequences.h"
#include "replay/target/postgres/views.h"

static bool mute_tables(Postgres *pg, const Schema *schema, Error *err)
{
    Binding *bindings =
        arena_alloc(&pg->session.scratch, schema->table_count + 1, sizeof *bindings);

    for (size_t i = 0; i < schema->table_count; i++)
        bindings[i].table = &schema->tables[i];
    return pg_bind(pg, bindings, schema->table_count, err) &&
           pg_mute(pg, bindings, schema->table_count, err);
}

bool pg_adopt(Target *target, const Schema *schema, Error *err)
{
    return mute_tables(pg_enter(target), schema, err);
}

/* Forced row security would hide rows from the checks and counts of a second finish. */
static bool force_row_security(Ddl *ddl, const Schema *schema, bool force, Error *err)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (schema->tables[i].row_security_forced &&
            !ddl_run(ddl, err, "ALTER TABLE %s %s ROW LEVEL SECURITY",
                     ddl_table(ddl, &schema->tables[i]), force ? "FORCE" : "NO FORCE"))
            return false;
    return true;
}

static bool put_back_held(Ddl *ddl, Error *err)
{
    Postgres *pg = ddl->pg;
    Answer held;

    if (!pg_held_list(pg, &held, err))
        return false;
    for (size_t row = 0; row < held.count; row++) {
        const char *table = answer_at(&held, row, 0), *clause = answer_at(&held, row, 1);
        bool done;

        if (!ddl_try(ddl, pg_format(pg, "ALTER TABLE %s %s", table, clause), &done, err))
            return false;
        if (!done && !session_failed_with(&pg->session, "42710"))
            ddl_warn(ddl, pg_format(pg, "table %s: %s", table, clause), "failed", err->message);
    }
    return pg_held_forget_all(pg, err);
}

bool pg_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
               Arena *arena, SequenceMoves *out, Error *err)
{
    Postgres *pg = pg_enter(target);
    Ddl ddl = {.pg = pg};
    bool ok = pg_unmute(pg, err) &&
              session_script(&pg->session, "SET CONSTRAINTS ALL IMMEDIATE", err) &&
              ddl_begin(&ddl, schema, err) && force_row_security(&ddl, schema, false, err) &&
              pg_sequences_define(&ddl, sequences, false, err) &&
              pg_sequences_attach(&ddl, schema, sequences, err) &&
              pg_sequences_advance(&ddl, schema, sequences, margin, arena, out, err) &&
              pg_foreign_keys_add(&ddl, schema, true, err) && pg_views_refresh(&ddl, schema, err) &&
              put_back_held(&ddl, err) && force_row_security(&ddl, schema, true, err);

    ddl_free(&ddl);
    return ok;
}
