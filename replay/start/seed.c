#include "replay/start/seed.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/cursor/locate.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/schema/unenforced.h"
#include "replay/start/findings.h"
#include "replay/start/load.h"
#include "replay/start/prepared.h"
#include "replay/target/common/union_views.h"

/* A seed's first note says how it began, which the target may no longer show when it is resumed. */
#define NOTE_EMPTY "into an empty target"
#define NOTE_PREPARED "into a prepared target"
#define NOTE_REPLACING "over the target's tables"

/* A seed that meets a damaged chunk keeps its work only if it has saved this many rows. */
enum { ROWS_WORTH_KEEPING = 100000 };

static bool check_tables(const Link *full, Error *err)
{
    for (const TableData *data = full->tables; data < full->tables + full->table_count; data++)
        if (!schema_table(full->schema, data->schema, data->name))
            return FAIL(err, ERROR_DAMAGED,
                        "restore its manifest from another copy, or " HINT_ROTATE,
                        "it has rows but no definition for table %s", data->name);
    return true;
}

/* A reseed drops nothing unless the links after its full join up and can be read. */
static bool check_what_follows(const ApplyOptions *options, size_t full, const Cursor *cursor,
                               Error *err)
{
    size_t end = options->limit.end;

    return locate_first_break(options->source.chain, full + 1, end, cursor, err) == end &&
           records_visit(&options->source, full + 1, end, NULL, NULL, err);
}

static bool find_hand_made(Target *target, const Cursor *old, SeedPlan *plan, Arena *arena,
                           Error *err)
{
    Names names = old->schema.hand_made;
    Schema *emptied = arena_alloc(arena, 1, sizeof *emptied);
    Table *tables = arena_alloc(arena, names.count, sizeof *tables);

    *emptied = (Schema){.dialect = plan->replaces->dialect, .tables = tables, .digest = ""};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const char *dot = emptied->dialect == DIALECT_POSTGRES ? strchr(name, '.') : NULL;
        const char *schema = arena_strndup(arena, name, dot ? (size_t)(dot - name) : 0);
        const Table *table;

        name = dot ? dot + 1 : name;
        if (!target->ops->describe(target, schema, name, emptied->dialect, arena, &table, err))
            return false;
        if (table && !schema_table(plan->schema, schema, name) &&
            filter_takes(&old->policy.filter, schema, name))
            tables[emptied->table_count++] = *table;
    }
    plan->emptied = emptied;
    return true;
}

/* A schema change that is half made has added its new tables already, and may have
 * renamed one more table than the cursor knows. They are the chain's, and go with the rest. */
static const Schema *with_next_tables(const Schema *has, Cursor old, Arena *arena, Error *err)
{
    old.schema.text = old.schema.next_text;
    old.schema.renames_made = 0;
    const Schema *next = cursor_schema(&old, arena, err);
    if (!next)
        return NULL;

    Schema *all = arena_copy(arena, has, 1, sizeof *all);
    Table *tables = arena_alloc(arena, has->table_count + next->table_count, sizeof *tables);
    for (size_t i = 0; i < has->table_count; i++)
        tables[i] = has->tables[i];
    for (const Table *table = next->tables; table < next->tables + next->table_count; table++)
        if (!schema_table(has, table->schema, table->name))
            tables[all->table_count++] = *table;
    all->tables = tables;
    return all;
}

static bool plan_replacement(const Standby *standby, const TableFilter *filter, SeedPlan *plan,
                             Arena *arena, Error *err)
{
    Cursor old;

    plan->replaces = plan->schema;
    if (standby->cursor.generation == 0)
        return true;
    if (!standby_read_schema(standby, arena, &old, err))
        return false;
    old.policy.filter.within = filter;
    plan->replaces = cursor_schema(&old, arena, err);
    if (plan->replaces && *old.schema.next_text)
        plan->replaces = with_next_tables(plan->replaces, old, arena, err);
    return plan->replaces && find_hand_made(standby->target, &old, plan, arena, err);
}

/* One call of seed_target. */
typedef struct {
    Standby *standby;
    const ApplyOptions *options;
    size_t index; /* of the full */
    SeedMode mode;
    Cursor cursor;
    Schema schema; /* the plan's, before it is laid out for the driver */
    SeedPlan plan;
    Load load;
    Loaded loaded;
    Arena arena;
} Seed;

/* Saved work is good for the same rows in the same tables, over the same cursor. The full's id
 * comes first, for start/choose.h to find it by. */
static const char *identify(Seed *seed)
{
    Buffer text = {0};

    buffer_printf(&text, "%" PRId64 " %s", seed->standby->cursor.generation,
                  seed->cursor.schema.digest);
    for (size_t i = 0; i < seed->schema.table_count; i++) {
        const TableData *data =
            full_table_data(seed->standby->chain->links[seed->index], &seed->schema.tables[i]);

        buffer_printf(&text, "\n%s.%s %" PRIu64, seed->schema.tables[i].schema,
                      seed->schema.tables[i].name, data ? data->row_count : 0);
        for (size_t k = 0; data && k < data->chunk_count; k++)
            buffer_append(&text, &data->chunks[k].sha256, sizeof(Digest));
    }
    const char *identity =
        arena_printf(&seed->arena, "%s %.40s", seed->standby->chain->links[seed->index]->id,
                     digest_text(buffer_slice(&text)).text);
    buffer_free(&text);
    return identity;
}

/* Gives the note for a seed that starts from nothing, and finds the tables that it keeps. */
static bool survey_target(Seed *seed, const char **note, Prepared *prepared, Error *err)
{
    *note = NOTE_REPLACING;
    if (seed->standby->cursor.generation)
        return true;
    if (prepared_find(seed->standby->target, seed->standby->chain, seed->index, &seed->schema,
                      &seed->arena, prepared, err)) {
        *note = prepared->found_count ? NOTE_PREPARED : NOTE_EMPTY;
        return true;
    }
    *prepared = (Prepared){0};
    return err->kind == ERROR_REFUSED && seed->mode == SEED_REPLACING;
}

/* Makes the plan, and what the load needs, from what the cursor knows of the full's tables. */
static void lay_out(Seed *seed)
{
    Standby *standby = seed->standby;
    Cursor *cursor = &seed->cursor;
    Arena *arena = &seed->arena;
    /* The cursor borrows this link's id, and outlasts the seed. */
    const Link *full = parents_own_rows(&cursor->schema.parents, standby->chain->links[seed->index],
                                        &standby->arena);

    seed->schema = *cursor_followed(cursor, full->schema, arena);
    size_t count = seed->schema.table_count;
    const TableData **data =
        (const TableData **)arena_alloc(arena, count, sizeof(const TableData *));
    IdRange ***ids = (IdRange ***)arena_alloc(arena, count, sizeof(IdRange **));
    for (size_t i = 0; i < count; i++) {
        const Table *table = &seed->schema.tables[i];

        data[i] = full_table_data(full, table);
        for (size_t k = 0; k < table->column_count; k++) {
            const char *name = seen_ids_name(&seed->schema, table, &table->columns[k], arena);

            if (name && !ids[i])
                ids[i] = (IdRange **)arena_alloc(arena, table->column_count, sizeof(IdRange *));
            if (name)
                ids[i][k] = seen_ids_range(cursor->schema.seen_ids, name, &standby->arena);
        }
    }
    seed->load.data = data;
    seed->load.ids = (IdRange *const *const *)ids;
    /* Only PostgreSQL has a NOT NULL that is NOT VALID, and a prepared table knows if it is one. */
    seed->load.looks_for_nulls =
        seed->schema.dialect == DIALECT_POSTGRES &&
        !(seed->schema.prepared && standby->target->dialect == DIALECT_POSTGRES);
    seed->plan.schema = union_views_lay_out(standby->target, &seed->schema, arena);
    if (seed->plan.replaces)
        seed->plan.replaces = union_views_lay_out(standby->target, seed->plan.replaces, arena);
    cursor_note_seeded(cursor, full, &seed->schema, &standby->arena);
}

/* Leaves the target with an open seed: the one that an earlier attempt left, or else a new one. */
static bool open_seed(Seed *seed, Error *err)
{
    Standby *standby = seed->standby;
    Target *target = standby->target;
    Names *saved = &seed->load.saved;
    Prepared prepared = {0};
    const char *note = NULL;

    if (!target->ops->seed_resume(target, &seed->plan, &seed->arena, saved, err))
        return false;
    if (names_contain(*saved, NOTE_EMPTY))
        note = NOTE_EMPTY;
    else if (names_contain(*saved, NOTE_PREPARED))
        note = NOTE_PREPARED;
    else if (names_contain(*saved, NOTE_REPLACING) && seed->mode == SEED_REPLACING)
        note = NOTE_REPLACING;
    else
        *saved = (Names){0};
    /* A discarded seed gives a prepared target its tables back, so that comes before the survey. */
    bool resumes = note;
    if (!resumes &&
        !(target->ops->seed_discard(target, err) && survey_target(seed, &note, &prepared, err)))
        return false;

    seed->schema.prepared = seed->cursor.schema.prepared =
        text_equal(note, NOTE_PREPARED) || standby->cursor.schema.prepared;
    if (text_equal(note, NOTE_REPLACING) &&
        !(check_what_follows(seed->options, seed->index, &seed->cursor, err) &&
          plan_replacement(standby, &seed->cursor.policy.filter, &seed->plan, &seed->arena, err)))
        return false;
    const Link *full = standby->chain->links[seed->index];
    if (resumes) {
        findings_restore(*saved, full->schema, &seed->cursor, &standby->arena);
        lay_out(seed);
        /* The driver has seen the plan only as it was without these. */
        return seed->cursor.schema.parents.tables.count + seed->cursor.schema.unenforced.count ==
                   0 ||
               target->ops->seed_resume(target, &seed->plan, &seed->arena, saved, err);
    }
    if (standby->cursor.schema.prepared &&
        !prepared_find_again(target, seed->plan.replaces, &seed->schema, &seed->arena, &prepared,
                             err))
        return false;
    if (prepared.found_count) {
        seed->plan.kept = prepared.found;
        log_info("the target is prepared: keeping its definition of %zu table%s",
                 prepared.found_count, text_plural(prepared.found_count));
    }
    if (!findings_find_parents(target, seed->options, full, &standby->cursor, &seed->cursor,
                               &standby->arena, err))
        return false;
    lay_out(seed);
    return true;
}

/* After a failure. An outage, a stop or a wrong key costs none of the work. But what the target
 * refuses it would refuse again, and a target with little or nothing to go on from is left clean.
 */
static void break_off(Target *target, uint64_t saved_rows, const Error *cause)
{
    bool is_damaged = cause->kind == ERROR_UNSETTLED || cause->kind == ERROR_DAMAGED;
    bool keeps =
        cause->kind == ERROR_STOPPED || cause->kind == ERROR_BUSY ||
        (cause->kind != ERROR_REFUSED && saved_rows >= (is_damaged ? ROWS_WORTH_KEEPING : 1));
    Error err = {0};

    if (keeps)
        target->ops->rollback(target);
    else if (!target->ops->seed_discard(target, &err))
        log_debug("the unfinished seed stays until the next: %s", err.message);
}

static void report_progress(void *standby, const char *table, uint64_t done, uint64_t total)
{
    standby_report_progress(standby, table, done, total);
}

static bool fill_target(Seed *seed, Error *err)
{
    Target *target = seed->standby->target;
    const Schema *whole = seed->standby->chain->links[seed->index]->schema;
    const char *note = seed->plan.replaces ? NOTE_REPLACING
                       : seed->plan.kept   ? NOTE_PREPARED
                                           : NOTE_EMPTY;
    bool ok = (seed->load.saved.count > 0 || (target->ops->seed_begin(target, &seed->plan, err) &&
                                              findings_save(target, whole, &seed->cursor, err) &&
                                              target->ops->seed_save(target, note, err))) &&
              load_full(&seed->load, &seed->loaded, err);
    CursorRow row = cursor_to_row(&seed->cursor, &seed->arena);

    ok = ok && target->ops->seed_commit(target, &row, err);
    if (!ok)
        break_off(target, seed->loaded.saved_rows, err);
    return ok;
}

/* A NULL in a NOT NULL column is the source's own. The table has been made by then, so the seed
 * starts again without that constraint. */
static bool open_and_fill(Seed *seed, const Inferences *inferences, Error *err)
{
    const Link *full = seed->standby->chain->links[seed->index];
    Arena *arena = &seed->standby->arena;
    Names *unenforced = &seed->cursor.schema.unenforced;

    for (;;) {
        seed->loaded = (Loaded){0};
        seed->plan.schema = &seed->schema;
        seed->plan.replaces = NULL;
        seed->plan.kept = NULL;
        if (!open_seed(seed, err))
            return false;
        if (fill_target(seed, err))
            return true;
        if (!seed->loaded.null_column || err->kind != ERROR_REFUSED)
            return WRAP(err, "full %s", full->id);
        const char *name = unenforced_not_null(&seed->schema.tables[seed->loaded.table],
                                               seed->loaded.null_column, arena);
        if (names_contain(*unenforced, name))
            return WRAP(err, "full %s", full->id);
        *unenforced = names_with(*unenforced, name, arena);
        inferences_remark(inferences, "%s, so that constraint is left out", err->message);
    }
}

bool seed_target(Standby *standby, const ApplyOptions *options, size_t index, CursorPolicy policy,
                 SeedMode mode, Error *err)
{
    int64_t start_ms = standby_monotonic_ms(standby);
    const Link *full = standby->chain->links[index];
    Seed seed = {.standby = standby,
                 .options = options,
                 .index = index,
                 .mode = mode,
                 .cursor = cursor_new(standby->chain, full, policy, &standby->arena)};
    Inferences inferences = {options->inferences, &seed.cursor.health.warnings, &standby->arena};
    ReplayStep step = {.seeded = true, .links = 1};

    seed.schema = *cursor_followed(&seed.cursor, full->schema, &seed.arena);
    seed.load = (Load){.store = options->source.store,
                       .keyring = options->source.keyring,
                       .target = standby->target,
                       .plan = &seed.plan,
                       .jobs = options->jobs,
                       .memory_bytes = budget_total_bytes(options->memory_bytes),
                       .progress = report_progress,
                       .context = standby};
    seed.plan = (SeedPlan){.schema = &seed.schema, .identity = identify(&seed)};
    /* A reseed drops the old rows, but their ids have been given out all the same. */
    if (standby->cursor.generation &&
        text_equal(standby->cursor.trust.origin, standby->chain->origin))
        seen_ids_join(seed.cursor.schema.seen_ids, standby->cursor.schema.seen_ids,
                      &standby->arena);
    standby_stamp(standby, &seed.cursor);

    bool ok = (check_tables(full, err) &&
               sequences_parse(full->sequences, &seed.arena, &seed.plan.sequences, err)) ||
              WRAP(err, "full %s", full->id);
    ok = ok && open_and_fill(&seed, &inferences, err);
    if (ok) {
        Names parents = seed.cursor.schema.parents.tables;

        for (size_t i = 0; i < seed.cursor.health.warnings.count; i++)
            inferences_remark(&inferences, "%s", seed.cursor.health.warnings.items[i]);
        for (size_t i = 0; !seed.schema.prepared && i < parents.count; i++)
            inferences_remark(&inferences,
                              "%s is taken for a partitioned or inherited table, and reads through "
                              "to its children",
                              parents.items[i]);
        for (size_t i = 0; i < seed.schema.table_count; i++)
            step.inserts += seed.load.data[i] ? seed.load.data[i]->row_count : 0;
        step.tables = seed.schema.table_count;
        step.took_ms = standby_monotonic_ms(standby) - start_ms;
        standby_committed(standby, &seed.cursor, &step);
    } else {
        standby->target->ops->rollback(standby->target);
    }
    arena_free(&seed.arena);
    return ok;
}
