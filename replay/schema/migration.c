#include "replay/schema/migration.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/rows/row.h"
#include "replay/schema/relax.h"

static const char accept_hint[] = HINT_RESEED_OR_ACCEPT("go on as the schema reads");

bool migration_is_forced(const Link *link)
{
    return link->delta_count > 0;
}

/* The schema that the target keeps beside its cursor. */
static const Schema *stored_schema(Job *job, Names relaxed, Arena *arena, Error *err)
{
    Cursor stored;

    if (!cursor_read(job->parts.target, true, arena, &stored, err))
        return NULL;
    if (stored.generation != job->cursor.generation) {
        error_set(err, ERROR_BUSY, NULL, "the cursor moved under this follower");
        return NULL;
    }
    stored.filter = job->cursor.filter;
    stored.relaxed = relaxed;
    const Schema *schema = cursor_schema(&stored, arena, err);
    return schema ? job_followed(job, &job->cursor, schema, arena) : NULL;
}

/* Where DDL commits, the cursor names a table as relaxed before its constraints go, so a kill may
 * have left them in place. */
static Names surely_relaxed(const Job *job, Names relax, Arena *arena)
{
    Names relaxed = job->cursor.relaxed;

    for (size_t i = 0; job->parts.target->ddl_commits && i < relax.count; i++)
        relaxed = names_without(relaxed, relax.items[i], arena);
    return relaxed;
}

bool migration_plan(Job *job, const Link *link, Names relax, bool begun, Migration *m, Error *err)
{
    *m = (Migration){.link = link, .begun = begun};

    Arena *arena = &m->arena;
    bool same = text_equal(cursor_schema_digest(link->schema, arena), job->cursor.schema_digest);
    m->to = m->working = job_followed(job, &job->cursor, link->schema, arena);
    m->active = !same || relax.count || job->cursor.relaxed.count || job->cursor.tightening ||
                (migration_is_forced(link) && !begun);
    if (!m->active)
        return true;
    Names relaxed = surely_relaxed(job, relax, arena);
    m->from = same ? relax_schema(m->to, relaxed, arena) : stored_schema(job, relaxed, arena, err);
    if (!m->from || !sequences_parse(link->sequences, arena, &m->sequences, err))
        return false;

    /* A table that was dropped and made again has its new rows by now, and must not go twice. */
    Delta *deltas = arena_alloc(arena, link->delta_count, sizeof *deltas);
    size_t count = 0;
    for (size_t i = 0; i < link->delta_count; i++)
        if (!begun || link->deltas[i].kind == DELTA_ALTER_TABLE)
            deltas[count++] = link->deltas[i];
    m->evolution = evolve_plan(m->from, m->to, deltas, count, arena);
    m->working = relax_schema(m->evolution.loose, relax, arena);
    return true;
}

void migration_free(Migration *migration)
{
    arena_free(&migration->arena);
}

static bool has_rows(Target *target, const Table *table, bool *out, Error *err)
{
    *out = false;
    return target->ops->read(target, table, (ColumnList){0}, NULL, 1, row_note_found, out, err);
}

static bool judge(Job *job, const Doubt *doubt, Cursor *cursor, Error *err)
{
    bool matters = true;

    if (doubt->table && !has_rows(job->parts.target, doubt->table, &matters, err))
        return false;
    if (!matters)
        return true;
    if (doubt->weight == DOUBT_SLIGHT) {
        if (!job->only)
            log_warn("%s", doubt->text);
        return true;
    }
    if (doubt->weight == DOUBT_HOPELESS)
        return FAIL(err, ERROR_REFUSED, HINT_RESEED, "%s", doubt->text);
    return job_accept_doubt(job, cursor, err, accept_hint, "%s", doubt->text);
}

/* Refusals come first, so that nothing is warned of which then does not happen. */
static bool judge_all(Job *job, const Evolution *evolution, Cursor *cursor, Error *err)
{
    const Doubt *end = evolution->doubts + evolution->doubt_count;

    for (const Doubt *doubt = evolution->doubts; doubt < end; doubt++)
        if (doubt->weight != DOUBT_SLIGHT && !judge(job, doubt, cursor, err))
            return false;
    for (const Doubt *doubt = evolution->doubts; doubt < end; doubt++)
        if (doubt->weight == DOUBT_SLIGHT && !judge(job, doubt, cursor, err))
            return false;
    return true;
}

/* A new table must not take over rows that someone else put under its name. */
static bool check_new_table(Job *job, const Table *table, Cursor *cursor, Error *err)
{
    Target *target = job->parts.target;
    const char *name = names_of_table(table, &job->arena);
    const Table *found = NULL;
    Arena arena = {0};
    bool taken = false;

    if (names_contain(cursor->hand_made, name)) {
        cursor->hand_made = names_without(cursor->hand_made, name, &job->arena);
        return true;
    }
    bool ok = target->ops->describe(target, table->schema, table->name, table->dialect, &arena,
                                    &found, err) &&
              (!found || has_rows(target, found, &taken, err));
    arena_free(&arena);
    return ok && (!taken ||
                  FAIL(err, ERROR_REFUSED, "rename or empty that table, or use --exclude-table",
                       "the chain adds table %s, and the target has rows under that name", name));
}

static bool check_new_tables(Job *job, const Migration *m, Cursor *cursor, Error *err)
{
    /* Where part of the link may be applied, such rows can be its own. */
    if (m->begun || cursor->next_link_unsure)
        return true;
    for (const Table *t = m->to->tables; t < m->to->tables + m->to->table_count; t++)
        if (!schema_table(m->from, t->schema, t->name) && !check_new_table(job, t, cursor, err))
            return false;
    return true;
}

static bool fail_fault(const Schema *to, const Fault *fault, Error *err)
{
    return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                "the rows of %s do not fit its new definition, so the source rewrote them in a way "
                "that no link holds: %s",
                to->tables[fault->set].name, fault->detail);
}

static bool migrate_surely(Target *target, const Migration *m, const Schema *from, const Schema *to,
                           Error *err)
{
    Fault fault = {0};

    return from == to || (target->ops->migrate(target, from, to, m->sequences, &fault, err) &&
                          (fault.kind == FAULT_NONE || fail_fault(to, &fault, err)));
}

bool migration_loosen(Job *job, const Migration *m, Cursor *cursor, Error *err)
{
    const Evolution *evolution = &m->evolution;

    if (!judge_all(job, evolution, cursor, err) || !check_new_tables(job, m, cursor, err))
        return false;
    cursor->altered = names_with_all(cursor->altered, evolution->altered, &job->arena);
    cursor->retired_columns =
        names_with_all(cursor->retired_columns, evolution->retired, &job->arena);
    return migrate_surely(job->parts.target, m, m->from, evolution->cleared, err) &&
           migrate_surely(job->parts.target, m, evolution->cleared, m->working, err);
}

/* Takes the constraints of the table at fault off, for a later link to try again. */
static bool let_wait(Job *job, const Migration *m, const Fault *fault, Cursor *cursor, Error *err)
{
    const char *name = names_of_table(&m->to->tables[fault->set], &job->arena);

    if (names_contain(cursor->relaxed, name))
        return fail_fault(m->to, fault, err);
    if (!names_contain(cursor->altered, name) && !job->parts.target->ddl_commits)
        return FAIL(err, ERROR_DIVERGED, HINT_DRIFT, "drift: the rows of %s break a constraint: %s",
                    name, fault->detail);
    if (names_contain(m->evolution.unfilled, name) && !job->options->accept_inferred)
        return FAIL(err, ERROR_REFUSED, accept_hint,
                    "table %s gained a NOT NULL column with no default, and no link holds the "
                    "values that its old rows got: %s",
                    name, fault->detail);
    if (!names_contain(job->cursor.relaxed, name) && !job->only)
        log_warn("the constraints of %s wait until its rows fit them: %s", name, fault->detail);
    cursor->relaxed = names_with(cursor->relaxed, name, &job->arena);
    return true;
}

bool migration_tighten(Job *job, Migration *m, Cursor *cursor, Error *err)
{
    Target *target = job->parts.target;

    cursor->relaxed = (Names){0};
    for (;;) {
        const Schema *to = relax_schema(m->to, cursor->relaxed, &m->arena);
        Fault fault = {0};

        if (!target->ops->migrate(target, m->working, to, m->sequences, &fault, err))
            return false;
        if (fault.kind == FAULT_NONE)
            break;
        if (!let_wait(job, m, &fault, cursor, err))
            return false;
    }
    job_take_schema(job, cursor, m->link);
    return true;
}
