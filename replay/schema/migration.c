#include "replay/schema/migration.h"

#include "base/mem.h"
#include "base/text.h"
#include "replay/cursor/locate.h"
#include "replay/hints.h"
#include "replay/log/txlog.h"
#include "replay/names.h"
#include "replay/rows/row.h"
#include "replay/schema/answers.h"
#include "replay/schema/relax.h"
#include "replay/schema/unenforced.h"

bool migration_is_forced(const Link *link)
{
    return link->delta_count > 0;
}

/* Of whole, which has had the renames made, what the target has. */
static const Schema *held_part(const Schema *whole, Cursor cursor, Arena *arena)
{
    Names *also = &cursor.policy.filter.renamed_in;

    for (size_t i = 0; i < whole->table_count; i++) {
        const Table *table = &whole->tables[i];

        if (text_starts_with(table->name, REPLACED_PREFIX))
            *also = names_with(*also, names_of_table(table, arena), arena);
    }
    return cursor_followed(&cursor, whole, arena);
}

/* The schema that the target keeps beside its cursor, after the renames that were made since. */
static const Schema *stored_schema(const Standby *standby, const Link *link, Arena *arena,
                                   Error *err)
{
    const CursorSchema *has = &standby->cursor.schema;
    const Schema *whole = NULL;
    Cursor stored;
    size_t own;

    /* A link that has it spares reading and parsing it. */
    if (link && text_equal(link->schema->digest, has->digest))
        whole = link->schema;
    else if (link && locate_link(standby->chain, &standby->cursor, &own) &&
             text_equal(standby->chain->links[own]->schema->digest, has->digest))
        whole = standby->chain->links[own]->schema;
    if (!whole && standby_read_schema(standby, arena, &stored, err))
        whole = cursor_whole_schema(&stored, arena, err);
    return whole ? renames_apply(whole, cursor_renames_made(&standby->cursor), arena) : NULL;
}

/* Whether something else takes the name that rename gives up. */
static bool name_lives_on(const Rename *rename, const Schema *to)
{
    return text_starts_with(rename->to, REPLACED_PREFIX) ||
           (rename->kind == RENAME_TABLE && schema_table(to, rename->schema, rename->from));
}

static Names carry_over(Names tables, const Rename *rename, Arena *arena)
{
    const char *from = names_qualify(rename->schema, rename->from, arena);

    if (rename->kind != RENAME_TABLE || !names_contain(tables, from))
        return tables;
    return names_with(names_without(tables, from, arena),
                      names_qualify(rename->schema, rename->to, arena), arena);
}

/* Makes those of the cursor's renames that are not made yet. held is the schema that the target
 * has, and to the one that it is on its way to. */
static bool make_renames(Standby *standby, const Schema *held, const Schema *to, Cursor *cursor,
                         Error *err)
{
    Target *target = standby->target;
    CursorSchema *has = &cursor->schema;
    Arena arena = {0};
    bool ok = true;

    while (ok && (size_t)has->renames_made < has->renames.count) {
        const Rename *rename = &has->renames.items[has->renames_made];

        /* The table may have been left out since the rename was planned. */
        if (schema_table(held, rename->schema, rename->table))
            ok = target->ops->rename(target, held, rename, name_lives_on(rename, to), err) ||
                 WRAP(err, "renaming %s to %s", rename->from, rename->to);
        if (!ok)
            break;
        if (has->seen_ids)
            seen_ids_rename(has->seen_ids, held, rename, &standby->arena);
        has->parents = parents_after_rename(&has->parents, rename, &standby->arena);
        held = renames_apply(held, (Renames){rename, 1}, &arena);
        has->altered = carry_over(has->altered, rename, &standby->arena);
        has->relaxed = carry_over(has->relaxed, rename, &standby->arena);
        has->renames_made++;
        ok = !target->ddl_commits || standby_store(standby, cursor, err);
    }
    arena_free(&arena);
    return ok;
}

bool migration_finish_renames(Standby *standby, Error *err)
{
    Cursor cursor = standby->cursor;
    Arena arena = {0};

    if ((size_t)cursor.schema.renames_made >= cursor.schema.renames.count)
        return true;

    const Schema *whole = stored_schema(standby, NULL, &arena, err);
    const Schema *next = whole ? cursor_next_schema(&cursor, &arena, err) : NULL;
    bool ok = next && make_renames(standby,
                                   relax_schema(held_part(whole, cursor, &arena),
                                                cursor.schema.relaxed, &arena),
                                   next, &cursor, err);
    arena_free(&arena);
    return ok;
}

/* Answers verdicts_find's questions from the target. After a failure it says that there are rows.
 */
typedef struct {
    Target *target;
    int column; /* or -1 */
    uint64_t count;
    bool failed;
    Error *err;
} Counting;

static bool count_row(void *context, const Cell *row, Error *err)
{
    Counting *counting = context;

    (void)err;
    counting->count += counting->column < 0 || row[counting->column].state == CELL_SET;
    return true;
}

static uint64_t count_rows(void *context, const Table *table, const char *column, uint64_t limit)
{
    enum { GLANCE_ROWS = 1000 };
    Counting *c = context;
    Target *target = c->target;

    c->column = column ? table_column(table, column) : -1;
    c->count = 0;
    /* A column that has any value nearly always has one in the first rows. */
    c->failed = c->failed ||
                !target->ops->read(target, table, (ColumnList){0}, NULL,
                                   column ? GLANCE_ROWS : limit, count_row, c, c->err) ||
                (column && c->count == 0 && !target_read_all(target, table, count_row, c, c->err));
    return c->failed || c->count > limit ? limit : c->count;
}

static uint64_t count_no_rows(void *context, const Table *table, const char *column, uint64_t limit)
{
    (void)context, (void)table, (void)column, (void)limit;
    return 0;
}

static bool note_event(void *activity, const Event *event, Error *err)
{
    return event->kind != EVENT_CHANGE || activity_note(activity, event->record, err);
}

static bool read_activity(const CursorPlace *place, const MigrationRequest *request, Activity *out,
                          Error *err)
{
    TxLog *log = txlog_new(&(TxLogOptions){.source = *request->source,
                                           .mode = READ_AS_RECORDED,
                                           .limit = *request->limit,
                                           .floor = place->floor,
                                           .commit = place->commit,
                                           .bookmark = request->resumes ? &place->bookmark : NULL,
                                           .context = out,
                                           .consume = note_event});
    bool ok = txlog_read(log, request->first, request->end, err);

    txlog_free(log);
    return ok;
}

bool migration_find_hand_made(Target *target, const Cursor *cursor, SchemaChange *change,
                              Arena *arena, Error *err)
{
    for (size_t i = 0; i < change->rows->count; i++) {
        const TableActivity *rows = change->rows->tables[i];
        const char *name = names_qualify(rows->schema, rows->name, arena);
        const Table *found = NULL;

        if (schema_table(change->after, rows->schema, rows->name) ||
            schema_table(change->before, rows->schema, rows->name))
            continue;
        if (target && !target->ops->describe(target, rows->schema, rows->name,
                                             change->after->dialect, arena, &found, err))
            return false;
        if (found || !target || cursor_passes_over(cursor, name))
            change->hand_made = names_with(change->hand_made, name, arena);
    }
    return true;
}

static bool find_verdicts(const Standby *standby, const MigrationRequest *request,
                          SchemaChange *change, Migration *m, Error *err)
{
    const Limit *limit = request->limit;
    Counting counting = {.target = standby->target, .err = err};
    Activity rows = {.dialect = change->after->dialect};
    bool ok = true;

    change->count = count_rows;
    change->count_context = &counting;
    change->stops_inside = !limit->whole_links && !position_is_empty(limit->position) &&
                           position_compare(request->link->end, limit->position) == ORDER_AFTER;
    bool suspect = request->rows_are_suspect || request->link->names_unknown_table;
    if (!suspect)
        m->verdicts = verdicts_find(change, &m->arena);
    /* A doubt ends the run, so it is worth a look at the rows to name every table that shares it.
     */
    if (!counting.failed && (suspect || m->verdicts.wants_rows || m->verdicts.doubt_count)) {
        change->rows = &rows;
        ok = read_activity(&standby->cursor.place, request, &rows, err) &&
             migration_find_hand_made(request->skips_undescribed ? NULL : standby->target,
                                      &standby->cursor, change, &m->arena, err);
        if (ok)
            m->verdicts = verdicts_find(change, &m->arena);
        m->knows_rows = true;
    }
    activity_free(&rows);
    change->rows = NULL;
    change->count_context = NULL;
    return ok && !counting.failed;
}

/* What the cursor remembers matters only until its table is proven. */
static SchemaHistory history_of(const Cursor *cursor, Arena *arena)
{
    SchemaHistory history = {.retired_columns = cursor->schema.retired_columns};
    Names added = cursor->schema.added_columns;

    for (size_t i = 0; i < added.count; i++) {
        bool is_recent = false;

        for (const char *dot = strchr(added.items[i], '.'); dot; dot = strchr(dot + 1, '.'))
            is_recent = is_recent ||
                        cursor_find_unproven(cursor, arena_strndup(arena, added.items[i],
                                                                   (size_t)(dot - added.items[i])));
        if (is_recent)
            history.added_columns = names_with(history.added_columns, added.items[i], arena);
    }
    history.old_names = cursor_old_names(cursor, arena);
    return history;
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

/* whole is the schema that the target comes from. A table that it lacks may be a new child. */
static Parents next_parents(Parents parents, const Schema *whole, Renames renames,
                            const Schema *next, Arena *arena)
{
    const char **added = arena_alloc(arena, next->table_count, sizeof *added);
    size_t count = 0;

    whole = renames_apply(whole, renames, arena);
    for (size_t i = 0; i < renames.count; i++)
        parents = parents_after_rename(&parents, &renames.items[i], arena);
    for (const Table *t = next->tables; t < next->tables + next->table_count; t++)
        if (!schema_table(whole, t->schema, t->name))
            added[count++] = names_of_table(t, arena);
    return parents_in_schema(&parents, next, (Names){added, count}, arena);
}

bool migration_plan(const Standby *standby, const MigrationRequest *request, Migration *m,
                    Error *err)
{
    const Link *link = request->link;
    const Cursor *cursor = &standby->cursor;
    const CursorSchema *has = &cursor->schema;
    Arena *arena = &m->arena;

    *m = (Migration){.target = standby->target, .link = link, .begun = request->begun};
    m->active = !text_equal(cursor_schema_digest(link->schema, arena), has->digest) ||
                request->relax.count || has->relaxed.count || has->tightening ||
                has->renames.count || request->rows_are_suspect ||
                (migration_is_forced(link) && !request->begun);
    if (!m->active) {
        m->to = m->working = cursor_followed(cursor, link->schema, arena);
        return true;
    }

    const Schema *whole = stored_schema(standby, link, arena, err);
    if (!whole || !sequences_parse(link->sequences, arena, &m->sequences, err))
        return false;
    /* Replay stopped half-way to a schema that the chain has left behind since, as when the link
     * has grown. What was added for that one is in the target, with its rows. */
    if ((has->next || *has->next_text) && !cursor_is_loosened_for(cursor, link->schema)) {
        const Schema *next = cursor_next_schema(cursor, arena, err);

        if (!next)
            return false;
        whole = evolve_with_additions(whole, next, arena);
    }
    m->held = relax_schema(held_part(whole, *cursor, arena),
                           surely_relaxed(standby, request->relax, arena), arena);

    /* A table that was dropped and made again has its new rows by now, and must not go twice. */
    Delta *deltas = arena_alloc(arena, link->delta_count, sizeof *deltas);
    SchemaChange change = {
        .before = evolve_without_replaced(whole, arena),
        .after = link->schema,
        .deltas = deltas,
        .blanks_values = request->blanks_values,
        .filter = cursor->policy.filter,
        .history = history_of(cursor, arena),
        .answers = answers_for_link(request->answers, cursor->policy.answers, link, arena)};
    for (size_t i = 0; i < link->delta_count; i++)
        if (!request->begun || link->deltas[i].kind == DELTA_ALTER_TABLE)
            deltas[change.delta_count++] = link->deltas[i];
    m->offered = change.answers;

    /* Once some of the link's rows are in, the target can no longer show what it had before. The
     * change was judged then, and only the values for --fill are needed again. */
    if (!request->source || (request->begun && !request->rows_are_suspect &&
                             cursor_is_loosened_for(cursor, link->schema))) {
        change.count = count_no_rows;
        Verdicts again = verdicts_find(&change, arena);
        m->verdicts = (Verdicts){.fills = again.fills,
                                 .fill_count = again.fill_count,
                                 .filter = change.filter,
                                 .history = change.history};
    } else if (!find_verdicts(standby, request, &change, m, err)) {
        return WRAP(err, "link %s", link->id);
    }

    m->from = renames_apply(m->held, m->verdicts.renames, arena);
    if (m->verdicts.deferred) {
        m->active = false;
        m->to = m->working = m->from;
        return true;
    }

    Cursor after = *cursor;
    after.policy.filter = m->verdicts.filter;
    after.schema.parents = m->parents =
        next_parents(has->parents, whole, m->verdicts.renames, link->schema, arena);
    m->to = cursor_followed(&after, link->schema, arena);
    m->evolution = evolve_plan(m->from, m->to, &change, &m->verdicts, arena);
    m->working = relax_schema(m->evolution.loose, request->relax, arena);
    return true;
}

void migration_free(Migration *migration)
{
    arena_free(&migration->arena);
}

/* A table that is new, or newly named, must not take over rows that someone else put there. */
static bool check_name_is_free(Target *target, const Table *table, bool may_exist, Cursor *cursor,
                               Arena *names, Error *err)
{
    const char *name = names_of_table(table, names);
    const Table *found = NULL;
    Arena arena = {0};
    bool taken = false;

    if (may_exist && names_contain(cursor->schema.hand_made, name)) {
        cursor->schema.hand_made = names_without(cursor->schema.hand_made, name, names);
        /* A rebuild from any full so far would lack the rows that it has had meanwhile. */
        cursor->proof.corrected = names_with(cursor->proof.corrected, name, names);
        cursor->proof.corrected_ns = cursor->place.link_created_ns + 1;
        return true;
    }
    bool ok = target->ops->describe(target, table->schema, table->name, table->dialect, &arena,
                                    &found, err) &&
              (!found || target->ops->read(target, found, (ColumnList){0}, NULL, 1, row_note_found,
                                           &taken, err));
    arena_free(&arena);
    if (ok && found && !may_exist)
        return FAIL(err, ERROR_REFUSED, "give the target's table another name",
                    "the chain renames a table to %s, and the target has one of that name", name);
    return ok && (!taken ||
                  FAIL(err, ERROR_REFUSED,
                       "rename or empty that table; or add --exclude-table, which leaves the "
                       "source's rows out",
                       "the chain adds table %s, and the target has rows under that name", name));
}

static bool has_name_caseless(const Schema *schema, const Table *table)
{
    for (size_t i = 0; i < schema->table_count; i++)
        if (strcasecmp(schema->tables[i].name, table->name) == 0 &&
            text_equal(schema->tables[i].schema, table->schema))
            return true;
    return false;
}

static bool check_new_names(const Migration *m, Cursor *cursor, Inferences *inferences, Error *err)
{
    Arena *names = inferences->arena;
    /* Where part of the change may be applied, rows in a new table can be its own. */
    bool may_have_rows = m->begun || cursor->place.next_link_unsure ||
                         cursor_is_loosened_for(cursor, m->link->schema);

    for (const Table *t = m->to->tables; t < m->to->tables + m->to->table_count; t++) {
        if (schema_table(m->held, t->schema, t->name))
            continue;

        bool is_new = !schema_table(m->from, t->schema, t->name);
        if ((is_new ? may_have_rows : has_name_caseless(m->held, t)) ||
            check_name_is_free(m->target, t, is_new, cursor, names, err))
            continue;
        /* Replay made that table itself, before later rows showed that it was a rename. */
        if (cursor_is_loosened_for(cursor, m->link->schema))
            inferences_doubt(inferences, names_of_table(t, names));
        return false;
    }
    return true;
}

static bool refuse_doubts(const Verdicts *verdicts, Inferences *inferences, Error *err)
{
    const TableVerdict *first = NULL;
    Buffer others = {0};

    for (size_t i = 0; !first && i < verdicts->doubt_count; i++)
        if (inferences->policy == INFER_NOTHING || !verdicts->items[i].can_infer)
            first = &verdicts->items[i];
    if (!first)
        return true;
    for (size_t i = 0; i < verdicts->doubt_count; i++) {
        const TableVerdict *doubt = &verdicts->items[i];

        inferences_doubt(inferences, doubt->name);
        if (doubt == first)
            continue;
        buffer_puts(&others, others.size ? ", " : "; also in doubt: ");
        text_printable(slice_of(doubt->name), &others);
    }
    error_set(err, ERROR_REFUSED, first->hint, "%s%s", first->reason, buffer_text(&others));
    buffer_free(&others);
    return false;
}

bool migration_check(const Migration *m, Cursor *cursor, Inferences *inferences, Error *err)
{
    const Verdicts *verdicts = &m->verdicts;
    CursorSchema *has = &cursor->schema;
    Arena *arena = inferences->arena;

    if (!refuse_doubts(verdicts, inferences, err) ||
        (m->active && !check_new_names(m, cursor, inferences, err)))
        return false;
    for (const TableVerdict *v = verdicts->items; v < verdicts->items + verdicts->count; v++) {
        if (v->trust == TABLE_IN_DOUBT)
            inferences_warn(inferences, v->reason);
        else if (v->is_inferred)
            inferences_remark(inferences, "%s", v->reason);
        has->passed_over = schema_table(m->link->schema, v->schema, v->table) || verdicts->deferred
                               ? names_without(has->passed_over, v->name, arena)
                               : names_with(has->passed_over, v->name, arena);
        cursor_mark_unproven(cursor, v->name, m->link->id, v->reason, arena);
    }
    if (!m->active)
        return true;

    SchemaHistory history = verdicts->history;
    has->retired_columns = names_with_all(has->retired_columns, history.retired_columns, arena);
    has->added_columns = names_copy(history.added_columns, arena);
    has->old_names = renames_copy(history.old_names, arena);
    for (size_t i = 0; i < verdicts->renames.count; i++)
        has->renames = renames_with(has->renames, verdicts->renames.items[i], arena);
    cursor->policy.filter.renamed_in = names_copy(verdicts->filter.renamed_in, arena);
    cursor->policy.filter.renamed_out = names_copy(verdicts->filter.renamed_out, arena);
    cursor->policy.answers =
        answers_keep(cursor->policy.answers, m->offered, verdicts->answers_used, m->link, arena);
    has->next = m->link->schema;
    return true;
}

static bool fail_fault(const Schema *to, const Fault *fault, Inferences *inferences, Error *err)
{
    inferences_doubt(inferences, names_of_table(&to->tables[fault->set], inferences->arena));
    return FAIL(err, ERROR_REFUSED, HINT_HEAL,
                "the rows of %s do not fit its new definition, so the source rewrote them in a way "
                "that no link holds: %s",
                to->tables[fault->set].name, fault->detail);
}

/* A driver can refuse a change for the rows that it holds, as when a cast fails. A later full has
 * them as the source converted them. */
static bool doubt_if_refused(const Migration *m, Inferences *inferences, const Error *err)
{
    Names altered = m->evolution.altered;

    if (err->kind == ERROR_REFUSED)
        for (size_t i = 0; i < altered.count; i++)
            inferences_doubt(inferences, altered.items[i]);
    return false;
}

static bool migrate_surely(const Migration *m, const Schema *from, const Schema *to,
                           Inferences *inferences, Error *err)
{
    Target *target = m->target;
    Fault fault = {0};

    if (from != to && !target->ops->migrate(target, from, to, m->sequences, &fault, err))
        return doubt_if_refused(m, inferences, err);
    return fault.kind == FAULT_NONE || fail_fault(to, &fault, inferences, err);
}

/* Both steps' locks are taken at once. To wait for the second's would keep readers out of the
 * tables that the first has locked. */
static bool lock_tables(const Migration *m, Error *err)
{
    const Schema *const stages[] = {m->working, m->to};

    return m->target->ops->lock_tables(m->target, m->held, stages, ARRAY_LEN(stages), err);
}

/* For each table whose name is about to pass to another. */
static bool set_aside(const Migration *m, CursorSchema *has, Arena *arena, Error *err)
{
    for (size_t i = (size_t)has->renames_made; i < has->renames.count; i++) {
        const Rename *rename = &has->renames.items[i];
        const Table *table = schema_table(m->held, rename->schema, rename->table);

        if (rename->kind == RENAME_TABLE && table &&
            schema_table(m->to, rename->schema, rename->from) &&
            !m->target->ops->set_aside(m->target, m->held, table, arena, &has->set_aside, err))
            return WRAP(err, "table %s", table->name);
    }
    return true;
}

bool migration_loosen(const Migration *m, Standby *standby, Cursor *cursor, Inferences *inferences,
                      Error *err)
{
    const Evolution *evolution = &m->evolution;
    CursorSchema *has = &cursor->schema;

    if ((m->target->ops->lock_tables && !lock_tables(m, err)) ||
        !set_aside(m, has, &standby->arena, err) ||
        (m->target->ddl_commits && !standby_store(standby, cursor, err)) ||
        !make_renames(standby, m->held, m->to, cursor, err))
        return false;
    has->altered = names_with_all(has->altered, evolution->altered, inferences->arena);
    if (!migrate_surely(m, m->from, evolution->cleared, inferences, err) ||
        !migrate_surely(m, evolution->cleared, m->working, inferences, err) ||
        (has->set_aside.count &&
         !m->target->ops->put_back(m->target, m->working, has->set_aside, err)))
        return false;
    has->set_aside = (Names){0};
    return true;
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
        return FAIL(err, ERROR_REFUSED,
                    HINT_HEAL
                    ". Or, if its old rows all got one value, add --fill TABLE.COLUMN=VALUE. Or "
                    "add --accept-inferred, which leaves NULL there",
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

/* A row that the source holds cannot be wrong for breaking a check of its own table, or a NOT NULL.
 * Where DDL may be the cause, the constraint first waits a link for later rows. */
static const char *find_unenforced(const Schema *to, const Fault *fault, Names waited,
                                   const CursorSchema *has, Arena *arena)
{
    const Table *table = &to->tables[fault->set];
    const char *name = names_of_table(table, arena);
    bool was_altered = names_contain(has->altered, name);

    if (fault->kind != FAULT_CONSTRAINT || (was_altered && !names_contain(waited, name)))
        return NULL;
    return unenforced_named_in(table, fault->detail,
                               !was_altered && table->dialect == DIALECT_POSTGRES, arena);
}

/* In a prepared target, whether a table is attached shows by itself. */
static void take_parents(const Migration *m, Cursor *cursor, Arena *arena)
{
    const Parents old = cursor->schema.parents;

    for (const Table *t = m->to->tables; t < m->to->tables + m->to->table_count; t++) {
        const char *name = t->parent && !cursor->schema.prepared ? names_of_table(t, arena) : NULL;

        if (name && !parents_of(&old, name) && !cursor_find_unproven(cursor, name))
            cursor_mark_unproven(
                cursor, name, m->link->id,
                arena_printf(arena, "it is taken for a partition of %s by its shape", t->parent),
                arena);
    }
    cursor->schema.parents = parents_in_schema(&m->parents, m->link->schema, (Names){0}, arena);
}

bool migration_tighten(Migration *m, Cursor *cursor, Inferences *inferences, Error *err)
{
    Names waited = cursor->schema.relaxed;

    cursor->schema.relaxed = (Names){0};
    for (;;) {
        const Schema *to =
            relax_schema(unenforced_remove(m->to, cursor->schema.unenforced, &m->arena),
                         cursor->schema.relaxed, &m->arena);
        Fault fault = {0};

        if (!m->target->ops->migrate(m->target, m->working, to, m->sequences, &fault, err))
            return doubt_if_refused(m, inferences, err);
        if (fault.kind == FAULT_NONE)
            break;
        const char *broken =
            find_unenforced(to, &fault, waited, &cursor->schema, inferences->arena);
        if (broken) {
            cursor->schema.unenforced =
                names_with(cursor->schema.unenforced, broken, inferences->arena);
            inferences_remark(
                inferences,
                "a constraint of %s is left out, since the source's own rows break it: %s",
                to->tables[fault.set].name, fault.detail);
        } else if (!let_wait(m, &fault, waited, &cursor->schema, inferences, err)) {
            return false;
        }
    }
    take_parents(m, cursor, inferences->arena);
    cursor_take_schema(cursor, m->link, inferences->arena);
    return true;
}
