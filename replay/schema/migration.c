#include "replay/schema/migration.h"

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
static const Schema *stored_schema(const Standby *standby, Names relaxed, Arena *arena, Error *err)
{
    Cursor stored;

    if (!standby_read_schema(standby, arena, &stored, err))
        return NULL;
    stored.schema.relaxed = relaxed;
    return cursor_schema(&stored, arena, err);
}

/* Where DDL commits, the cursor names a table as relaxed before its constraints go, so a kill may
 * have left them in place. */
static Names surely_relaxed(const Standby *standby, Names relax, Arena *arena)
{
    Names relaxed = standby->cursor.schema.relaxed;

    for (size_t i = 0; standby->target->ddl_commits && i < relax.count; i++)
        relaxed = names_without(relaxed, relax.items[i], arena);
    return relaxed;
}

bool migration_plan(const Standby *standby, const Link *link, Names relax, bool begun, Migration *m,
                    Error *err)
{
    *m = (Migration){.target = standby->target, .link = link, .begun = begun};

    const CursorSchema *has = &standby->cursor.schema;
    Arena *arena = &m->arena;
    bool same = text_equal(cursor_schema_digest(link->schema, arena), has->digest);
    m->to = m->working = cursor_followed(&standby->cursor, link->schema, arena);
    m->active = !same || relax.count || has->relaxed.count || has->tightening ||
                (migration_is_forced(link) && !begun);
    if (!m->active)
        return true;
    Names relaxed = surely_relaxed(standby, relax, arena);
    m->from =
        same ? relax_schema(m->to, relaxed, arena) : stored_schema(standby, relaxed, arena, err);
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

static bool judge(Target *target, const Doubt *doubt, Inferences *inferences, Error *err)
{
    bool matters = true;

    if (doubt->table && !has_rows(target, doubt->table, &matters, err))
        return false;
    if (!matters)
        return true;
    if (doubt->weight == DOUBT_SLIGHT) {
        inferences_remark(inferences, "%s", doubt->text);
        return true;
    }
    if (doubt->weight == DOUBT_HOPELESS)
        return FAIL(err, ERROR_REFUSED, HINT_RESEED, "%s", doubt->text);
    return inferences_accept(inferences, "", err, accept_hint, "%s", doubt->text);
}

/* Refusals come first, so that nothing is warned of which then does not happen. */
static bool judge_all(const Migration *m, Inferences *inferences, Error *err)
{
    const Doubt *first = m->evolution.doubts, *end = first + m->evolution.doubt_count;

    for (const Doubt *doubt = first; doubt < end; doubt++)
        if (doubt->weight != DOUBT_SLIGHT && !judge(m->target, doubt, inferences, err))
            return false;
    for (const Doubt *doubt = first; doubt < end; doubt++)
        if (doubt->weight == DOUBT_SLIGHT && !judge(m->target, doubt, inferences, err))
            return false;
    return true;
}

/* A new table must not take over rows that someone else put under its name. */
static bool check_new_table(Target *target, const Table *table, Cursor *cursor, Arena *names,
                            Error *err)
{
    const char *name = names_of_table(table, names);
    const Table *found = NULL;
    Arena arena = {0};
    bool taken = false;

    if (names_contain(cursor->schema.hand_made, name)) {
        cursor->schema.hand_made = names_without(cursor->schema.hand_made, name, names);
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

bool migration_check(const Migration *m, Cursor *cursor, Inferences *inferences, Error *err)
{
    if (!judge_all(m, inferences, err))
        return false;
    /* Where part of the link may be applied, rows in a new table can be its own. */
    if (m->begun || cursor->place.next_link_unsure)
        return true;
    for (const Table *t = m->to->tables; t < m->to->tables + m->to->table_count; t++)
        if (!schema_table(m->from, t->schema, t->name) &&
            !check_new_table(m->target, t, cursor, inferences->arena, err))
            return false;
    return true;
}

static bool fail_fault(const Schema *to, const Fault *fault, Inferences *inferences, Error *err)
{
    inferences_doubt(inferences, names_of_table(&to->tables[fault->set], inferences->arena));
    return FAIL(err, ERROR_REFUSED, HINT_RESEED,
                "the rows of %s do not fit its new definition, so the source rewrote them in a way "
                "that no link holds: %s",
                to->tables[fault->set].name, fault->detail);
}

static bool migrate_surely(const Migration *m, const Schema *from, const Schema *to,
                           Inferences *inferences, Error *err)
{
    Target *target = m->target;
    Fault fault = {0};

    return from == to || (target->ops->migrate(target, from, to, m->sequences, &fault, err) &&
                          (fault.kind == FAULT_NONE || fail_fault(to, &fault, inferences, err)));
}

bool migration_loosen(const Migration *m, Cursor *cursor, Inferences *inferences, Error *err)
{
    const Evolution *evolution = &m->evolution;
    CursorSchema *has = &cursor->schema;

    has->altered = names_with_all(has->altered, evolution->altered, inferences->arena);
    has->retired_columns =
        names_with_all(has->retired_columns, evolution->retired, inferences->arena);
    return migrate_surely(m, m->from, evolution->cleared, inferences, err) &&
           migrate_surely(m, evolution->cleared, m->working, inferences, err);
}

/* Takes the constraints of the table at fault off, for a later link to try again. waited names the
 * tables whose constraints were off before this link. */
static bool let_wait(const Migration *m, const Fault *fault, Names waited, CursorSchema *has,
                     Inferences *inferences, Error *err)
{
    const char *name = names_of_table(&m->to->tables[fault->set], inferences->arena);

    if (names_contain(has->relaxed, name))
        return fail_fault(m->to, fault, inferences, err);
    if (!names_contain(has->altered, name) && !m->target->ddl_commits) {
        inferences_doubt(inferences, name);
        return FAIL(err, ERROR_DIVERGED, HINT_DRIFT, "drift: the rows of %s break a constraint: %s",
                    name, fault->detail);
    }
    if (names_contain(m->evolution.unfilled, name) && inferences->policy == INFER_NOTHING) {
        inferences_doubt(inferences, name);
        return FAIL(err, ERROR_REFUSED, accept_hint,
                    "table %s gained a NOT NULL column with no default, and no link holds the "
                    "values that its old rows got: %s",
                    name, fault->detail);
    }
    if (!names_contain(waited, name))
        inferences_remark(inferences, "the constraints of %s wait until its rows fit them: %s",
                          name, fault->detail);
    has->relaxed = names_with(has->relaxed, name, inferences->arena);
    return true;
}

bool migration_tighten(Migration *m, Cursor *cursor, Inferences *inferences, Error *err)
{
    Names waited = cursor->schema.relaxed;

    cursor->schema.relaxed = (Names){0};
    for (;;) {
        const Schema *to = relax_schema(m->to, cursor->schema.relaxed, &m->arena);
        Fault fault = {0};

        if (!m->target->ops->migrate(m->target, m->working, to, m->sequences, &fault, err))
            return false;
        if (fault.kind == FAULT_NONE)
            break;
        if (!let_wait(m, &fault, waited, &cursor->schema, inferences, err))
            return false;
    }
    cursor_take_schema(cursor, m->link, inferences->arena);
    return true;
}
