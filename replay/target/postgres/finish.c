/* Taking a database over from another program, and handing it over to writers. */
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/schema/keys.h"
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
        if (!done && !session_failed_with(&pg->session, SQLSTATE_DUPLICATE_OBJECT))
            ddl_warn(ddl, pg_format(pg, "table %s: %s", table, clause), "failed", err->message);
    }
    return pg_held_forget_all(pg, err);
}

static bool move_sequences(Ddl *ddl, const Schema *schema, Sequences sequences, int64_t margin,
                           Arena *arena, SequenceMoves *out, Error *err)
{
    return pg_sequences_define(ddl, sequences, SEQUENCES_KEPT, err) &&
           pg_sequences_attach(ddl, schema, sequences, err) &&
           pg_sequences_advance(ddl, schema, sequences, margin, arena, out, err);
}

static bool open_to_writers(Ddl *ddl, const Schema *schema, Error *err)
{
    return pg_foreign_keys_add(ddl, schema, KEYS_VALIDATED, err) &&
           pg_views_refresh(ddl, schema, err) && put_back_held(ddl, err) &&
           set_row_security(ddl, schema, "FORCE", err);
}

bool pg_finish(Target *target, const Schema *schema, Sequences sequences, int64_t margin,
               Arena *arena, SequenceMoves *out, Error *err)
{
    Ddl ddl = {.pg = pg_enter(target)};
    /* Forced row security would hide rows from the checks and counts of a second finish. */
    bool ok = pg_ready_for_ddl(ddl.pg, err) && ddl_begin(&ddl, schema, err) &&
              set_row_security(&ddl, schema, "NO FORCE", err) &&
              move_sequences(&ddl, schema, sequences, margin, arena, out, err) &&
              open_to_writers(&ddl, schema, err);

    ddl_free(&ddl);
    return ok;
}
