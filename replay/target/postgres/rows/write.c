/* Applies sets through one pipeline. Many inserts go by COPY; other sets go as arrays, a slice
 * at a time, so that the server works on one while the next is encoded. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/stop.h"
#include "replay/target/common/sets.h"
#include "replay/target/postgres/rows/copy.h"
#include "replay/target/postgres/rows/dml.h"
#include "replay/target/postgres/rows/mute.h"
#include "replay/target/postgres/rows/values.h"
#include "replay/target/postgres/wire/pipeline.h"

/* COPY is the quickest for each row, but costs three round trips. */
#define COPY_ROWS 500
#define COPY_BYTES MIB
#define SLICE_BYTES ((size_t)512 * 1024)
/* A slice that must scan the whole table. */
#define SCAN_SLICE_BYTES (4 * MIB)
/* Up to this many keyless rows, a quick search for each beats one slow pass for all. */
#define KEYLESS_SEARCHES 4
#define KEYLESS_INDEXED_SEARCHES 200

/* A standby's statistics are often missing or stale, so the planner is left no choice. */
typedef enum { PLAN_DEFAULT, PLAN_LOOKUP, PLAN_SCAN } Plan;

#define CHOOSE_PLAN(loop, hash)                                                                \
    "SELECT set_config('enable_seqscan', 'off', true), set_config('enable_nestloop', '" loop   \
    "', true), set_config('enable_hashjoin', '" hash "', true), set_config('enable_mergejoin'" \
    ", 'off', true), set_config('enable_bitmapscan', 'off', true)"

static const char *const choose_plan[] = {
    [PLAN_LOOKUP] = CHOOSE_PLAN("on", "off"),
    [PLAN_SCAN] = CHOOSE_PLAN("off", "on"),
};

static const char keep_write[] =
    "RELEASE write; SELECT set_config(name, NULL, true) FROM unnest('{enable_seqscan,"
    "enable_nestloop,enable_hashjoin,enable_mergejoin,enable_bitmapscan}'::text[]) name";

typedef struct {
    Postgres *pg;
    Pipeline pipeline;
    Plan plan;
    Map bound; /* a Table's address to its binding */
    Binding *bindings;
    size_t binding_count;
    Buffer sql, encoded;
    Parameters parameters;
    /* The set at hand. */
    const Binding *binding;
    RowSet set;
    size_t number;
} Writer;

static Slice address_of(const Table *const *table)
{
    return (Slice){(const char *)table, sizeof *table};
}

static bool bind_tables(Writer *w, const RowSet *sets, size_t count, Error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (map_get(&w->bound, address_of(&sets[i].table)))
            continue;
        map_put(&w->bound, address_of(&sets[i].table), w);
        ARRAY_PUSH(w->bindings, w->binding_count, (Binding){.table = sets[i].table});
    }
    for (size_t i = 0; i < w->binding_count; i++)
        map_put(&w->bound, address_of(&w->bindings[i].table), &w->bindings[i]);
    return pg_bind(w->pg, w->bindings, w->binding_count, err) &&
           pg_mute(w->pg, w->bindings, w->binding_count, err);
}

static bool is_sound(const Writer *w)
{
    return w->pipeline.outcome == PIPELINE_SOUND;
}

static bool use_plan(Writer *w, Plan plan, Error *err)
{
    if (w->plan == plan || w->set.op == ROWS_INSERT)
        return true;
    w->plan = plan;
    return pipeline_send(&w->pipeline, slice_of(choose_plan[plan]), &(Parameters){0},
                         (Expectation){.tag = w->number, .rows = PIPELINE_ANY_COUNT}, err);
}

static bool send_statement(Writer *w, size_t change_count, Error *err)
{
    RowOp op = w->set.op;
    Expectation expected = {.tag = w->number, .rows = op == ROWS_ABSENT ? 0 : change_count};

    if (op == ROWS_DISCARD || op == ROWS_CLEAR)
        expected.rows = PIPELINE_ANY_COUNT;
    return stop_check(err) &&
           pipeline_send(&w->pipeline, buffer_slice(&w->sql), &w->parameters, expected, err);
}

static void start_statement(Writer *w)
{
    buffer_truncate(&w->sql, 0);
    buffer_truncate(&w->encoded, 0);
    w->parameters.count = 0;
}

static bool send_row(Writer *w, const RowChange *change, Error *err)
{
    start_statement(w);
    pg_dml_row(w->binding, &w->set, change, &w->sql);
    pg_add_cells(w->pg, w->binding, w->set.set, change->after, CELLS_TO_SET, &w->parameters);
    pg_add_cells(w->pg, w->binding, w->set.match, change->before, CELLS_TO_MATCH, &w->parameters);
    return use_plan(w, PLAN_LOOKUP, err) && send_statement(w, 1, err);
}

static void add_arrays(Writer *w, ColumnList columns, const RowChange *first, const RowChange *end,
                       CellUse use)
{
    for (size_t i = 0; i < columns.count; i++) {
        size_t start = w->encoded.size;

        pg_encode_column(w->binding, columns.places[i], first, end, use, &w->encoded);
        parameters_add(&w->parameters, NULL, w->encoded.size - start);
    }
}

static bool send_arrays(Writer *w, const RowChange *first, const RowChange *end, Plan plan,
                        Error *err)
{
    start_statement(w);
    pg_dml_many(w->binding, &w->set, plan == PLAN_LOOKUP, &w->sql);
    add_arrays(w, w->set.set, first, end, CELLS_TO_SET);
    add_arrays(w, w->set.match, first, end, CELLS_TO_MATCH);
    /* Only now has the buffer stopped moving. */
    for (size_t i = 0, start = 0; i < w->parameters.count; start += w->parameters.sizes[i++])
        w->parameters.values[i] = w->encoded.data + start;
    return use_plan(w, plan, err) && send_statement(w, (size_t)(end - first), err);
}

static size_t change_bytes(const RowSet *set, const RowChange *change)
{
    size_t bytes = sizeof(uint32_t) * (set->set.count + set->match.count);

    for (size_t i = 0; i < set->set.count; i++)
        bytes += change->after[set->set.places[i]].size;
    for (size_t i = 0; i < set->match.count; i++)
        bytes += change->before[set->match.places[i]].size;
    return bytes;
}

/* The end of the longest run from first on that fits; it has at least one change. */
static const RowChange *slice_end(const RowSet *set, const RowChange *first, size_t limit_bytes)
{
    const RowChange *end = first + 1;

    for (size_t bytes = change_bytes(set, first); end < set->changes + set->count; end++)
        if ((bytes += change_bytes(set, end)) > limit_bytes)
            break;
    return end;
}

static bool match_has_index(const Writer *w)
{
    for (size_t i = 0; i < w->set.match.count; i++)
        if (w->binding->attributes[w->set.match.places[i]]->leads_index)
            return true;
    return false;
}

/* 0 if the changes go one by one. */
static size_t slice_limit(const Writer *w, bool indexed)
{
    const RowSet *set = &w->set;

    if (set->set.count + set->match.count == 0)
        return 0;
    if (set->op == ROWS_INSERT || (set->by_key && indexed))
        return SLICE_BYTES;
    if (!set->by_key && (set->op == ROWS_UPDATE || w->binding->relation->partitioned ||
                         set->count <= (indexed ? KEYLESS_INDEXED_SEARCHES : KEYLESS_SEARCHES)))
        return 0;
    return SCAN_SLICE_BYTES;
}

static bool send_slices(Writer *w, Error *err)
{
    bool indexed = match_has_index(w);
    Plan plan = w->set.by_key && indexed ? PLAN_LOOKUP : PLAN_SCAN;
    size_t limit_bytes = slice_limit(w, indexed);
    const RowChange *first = w->set.changes;

    while (first < w->set.changes + w->set.count && is_sound(w)) {
        const RowChange *end = limit_bytes ? slice_end(&w->set, first, limit_bytes) : first + 1;

        if (!(end == first + 1 ? send_row(w, first, err) : send_arrays(w, first, end, plan, err)))
            return false;
        first = end;
    }
    return true;
}

static bool worth_copying(const RowSet *set)
{
    size_t bytes = 0;

    if (set->op != ROWS_INSERT || set->set.count == 0)
        return false;
    for (size_t i = 0; i < set->count && set->count < COPY_ROWS; i++)
        bytes += change_bytes(set, &set->changes[i]);
    return set->count >= COPY_ROWS || bytes >= COPY_BYTES;
}

static bool copy_set(Writer *w, Error *err)
{
    Postgres *pg = w->pg;
    Copy copy = {.pg = pg};

    if (!pipeline_drain(&w->pipeline, err))
        return false;
    bool copied =
        !is_sound(w) || (pg_copy_rows(&copy, w->binding, &w->set, err) && pg_copy_end(&copy, err));
    pg_copy_abandon(&copy);
    if (copied)
        return true;
    w->pipeline.outcome = PIPELINE_REJECTED;
    w->pipeline.expected.tag = w->number;
    w->pipeline.rejection = *err;
    return pg->session.conn != NULL;
}

/* Leaves only the column lists that the operation reads. */
static RowSet trimmed(RowSet set)
{
    if (!set_has_values(&set))
        set.set.count = 0;
    if (!set_has_match(&set))
        set.match.count = 0;
    return set;
}

static bool send_set(Writer *w, const RowSet *set, Error *err)
{
    w->set = trimmed(*set);
    w->binding = map_get(&w->bound, address_of(&set->table));
    if (!pg_binding_has(w->binding, w->set.set, err) ||
        !pg_binding_has(w->binding, w->set.match, err) || !pg_admit(w->binding, &w->set, err))
        return false;
    if (set->op == ROWS_CLEAR)
        return send_row(w, &(RowChange){0}, err);
    return worth_copying(&w->set) ? copy_set(w, err) : send_slices(w, err);
}

static bool send_sets(Writer *w, const RowSet *sets, size_t count, Error *err)
{
    Error later;
    bool ok = pipeline_send(&w->pipeline, slice_of("SAVEPOINT write"), NULL,
                            (Expectation){.tag = 0, .rows = PIPELINE_ANY_COUNT}, err);

    for (w->number = 0; ok && w->number < count && is_sound(w); w->number++)
        ok = send_set(w, &sets[w->number], err);
    if (!w->pg->session.conn)
        return false;
    return pipeline_drain(&w->pipeline, ok ? err : &later) && ok;
}

static bool conclude(Writer *w, const RowSet *sets, Fault *fault, Error *err)
{
    const Pipeline *pipeline = &w->pipeline;
    Session *session = &w->pg->session;
    size_t number = pipeline->expected.tag;

    if (is_sound(w))
        return session_script(session, w->plan == PLAN_DEFAULT ? "RELEASE write" : keep_write, err);
    if (pipeline->outcome == PIPELINE_MISCOUNTED) {
        bool too_few = pipeline->found_rows < pipeline->expected.rows;

        *fault = (Fault){.kind = too_few ? FAULT_MISSING : FAULT_SURPLUS, .set = number};
    } else if (!pg_take_fault(w->pg, number, &pipeline->rejection, fault)) {
        *err = pipeline->rejection;
        return WRAP(err, "table %s", sets[number].table->name);
    }
    return session_script(session, "ROLLBACK TO write; RELEASE write", err);
}

bool pg_write(Target *target, const RowSet *sets, size_t count, Fault *fault, Error *err)
{
    Postgres *pg = pg_enter(target);
    Writer w = {.pg = pg, .pipeline = {.session = &pg->session}};

    *fault = (Fault){0};
    if (count == 0)
        return true;
    bool ok = (pg->session.statements.count < PIPELINE_MAX_PREPARED ||
               session_forget_statements(&pg->session, err)) &&
              bind_tables(&w, sets, count, err) && send_sets(&w, sets, count, err) &&
              conclude(&w, sets, fault, err);
    pipeline_free(&w.pipeline);
    parameters_free(&w.parameters);
    buffer_free(&w.sql);
    buffer_free(&w.encoded);
    map_free(&w.bound);
    free(w.bindings);
    return ok;
}
