#include "replay/query/drill.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/proof/compare.h"

/* A copy, as it stands. */
typedef struct {
    Target *target; /* NULL until it is seeded */
    Cursor cursor;
    const Schema *schema;
    ReplayOutcome outcome;
} Copy;

static bool replay_to(Query *query, Copy *copy, Until until, Error *err)
{
    if (!copy->target && !(copy->target = target_open_scratch(err)))
        return false;
    if (!query_replay(query, copy->target, &(ReplayOptions){.until = until}, &copy->outcome, err) ||
        !cursor_read(copy->target, true, &query->arena, &copy->cursor, err))
        return false;
    copy->schema = cursor_schema(&copy->cursor, &query->arena, err);
    return copy->schema != NULL;
}

static Until at_link(const Link *link)
{
    return (Until){.kind = UNTIL_LINK, .text = link->id};
}

static void add_note(Query *query, DrillLeg *leg, const char *note)
{
    leg->notes = names_with(leg->notes, note, &query->arena);
}

/* is_exact says whether the copy can stand for the full from here on. */
static bool compare_with_full(Query *query, const Copy *copy, const Link *full, DrillLeg *leg,
                              bool *is_exact, Error *err)
{
    const CompareOptions options = {.memory_bytes = query->memory_bytes,
                                    .progress = query->observer.progress,
                                    .progress_context = query->observer.context};
    const Schema *schema = full->schema;

    full = parents_own_rows(&copy->cursor.schema.parents, full, &query->arena);
    leg->result = LEG_EQUAL;
    *is_exact = true;
    for (const Table *table = schema->tables; table < schema->tables + schema->table_count;
         table++) {
        const Table *own = schema_table(copy->schema, table->schema, table->name);
        Difference difference;
        Buffer note = {0};

        if (!own) {
            add_note(query, leg,
                     arena_printf(&query->arena, "%s: only the full has it", table->name));
            *is_exact = false;
            continue;
        }
        RowSource held = source_of_target(copy->target, own);
        RowSource right = source_of_full(query->parts.store, query->parts.keyring, full, table,
                                         query->memory_bytes);
        if (!compare_rows(&held, &right, &options, &difference, err))
            return false;
        if (difference_rows(&difference) == 0)
            continue;
        buffer_printf(&note, "%s: ", table->name);
        difference_describe(&difference, own, &note);
        /* Replay has owned up to inferring these rows, and a follower takes them from this full. */
        const Unproven *unproven =
            cursor_find_unproven(&copy->cursor, names_of_table(table, &query->arena));
        /* A mark that this full has made only says that the counts differ. */
        if (unproven && text_equal(unproven->since, full->id))
            unproven = NULL;
        if (unproven)
            buffer_printf(&note, "; it was unproven: %s", unproven->reason);
        add_note(query, leg, note.data);
        buffer_free(&note);
        if (leg->result != LEG_DIFFERENT)
            leg->result = unproven ? LEG_CORRECTED : LEG_DIFFERENT;
        *is_exact = false;
    }
    return true;
}

static bool count_row(void *rows, const Cell *row, Error *err)
{
    (void)row;
    (void)err;
    ++*(uint64_t *)rows;
    return true;
}

static bool note_end(const Copy *copy, Drill *drill, Error *err)
{
    const Schema *schema = copy->schema;

    for (const Table *table = schema->tables; table < schema->tables + schema->table_count;
         table++) {
        DrillTable counted = {.schema = table->schema, .name = table->name};

        if (!target_read_all(copy->target, table, count_row, &counted.rows, err))
            return false;
        ARRAY_PUSH(drill->tables, drill->table_count, counted);
    }
    drill->link_id = copy->cursor.place.link_id;
    drill->position = copy->cursor.place.commit;
    drill->dialect = schema->dialect;
    return true;
}

/* On success, goes_on says whether the copy now equals the next segment's full. */
static bool run_leg(Query *query, Copy *copy, size_t segment, Drill *drill, bool *goes_on,
                    Error *err)
{
    const Chain *chain = query->chain;
    size_t first = chain->segments[segment].first_link;
    size_t next = first + chain->segments[segment].link_count;
    DrillLeg *leg = &drill->legs[drill->leg_count - 1];

    *goes_on = false;
    if (!copy->target && !replay_to(query, copy, at_link(chain->links[first]), err))
        return false;
    if (next == chain->link_count)
        return replay_to(query, copy, (Until){.kind = UNTIL_END}, err) &&
               note_end(copy, drill, err);

    /* A rotated full is reached through the links that follow it. */
    const Link *full = chain->links[next];
    size_t after = chain_next_incremental(chain, next);
    bool is_bridged = after < chain->link_count && chain->links[after]->gap == GAP_ROTATION;
    leg->to = full->id;
    if (!replay_to(query, copy, is_bridged ? at_link(chain->links[next - 1]) : at_link(full), err))
        return false;
    if (!is_bridged && copy->outcome.state == REPLAY_REACHED)
        return compare_with_full(query, copy, full, leg, goes_on, err);
    add_note(query, leg, "no link leads up to that full, so it was restored on its own");
    return true;
}

static bool is_about_chain(ErrorKind kind)
{
    return error_exit_code(kind) == error_exit_code(ERROR_DAMAGED) || kind == ERROR_REFUSED ||
           kind == ERROR_DIVERGED;
}

bool drill_run(Query *query, const Until *since, Drill *out, Error *err)
{
    Clock *clock = query->parts.clock;
    int64_t started_ms = clock->monotonic_ms(clock);
    ChainPoint start = {.until = *since};
    Copy copy = {0};
    bool ok;

    *out = (Drill){.started_ms = clock->unix_ms(clock)};
    /* A point older than every full leaves the whole chain to drill. */
    ok = since->kind != UNTIL_END && points_locate(query, &start, 1, err);
    if (!ok && (since->kind == UNTIL_END || err->kind == ERROR_GAP)) {
        query->chain = chain_cache_load(query->parts.cache, &(Anchor){.kind = FROM_START}, err);
        start.full = 0;
        ok = query->chain != NULL;
    }
    for (size_t i = ok ? query->chain->links[start.full]->segment : 0;
         ok && i < query->chain->segment_count; i++) {
        const Link *full = query->chain->links[query->chain->segments[i].first_link];
        bool goes_on = false;

        ARRAY_PUSH(out->legs, out->leg_count,
                   (DrillLeg){.from = full->id, .result = LEG_UNCOMPARED});
        DrillLeg *leg = &out->legs[out->leg_count - 1];
        if (!run_leg(query, &copy, i, out, &goes_on, err)) {
            ok = is_about_chain(err->kind);
            goes_on = false;
            leg->result = LEG_FAILED;
            add_note(query, leg, err->message);
        }
        if (!out->failure && (leg->result == LEG_FAILED || leg->result == LEG_DIFFERENT))
            out->failure = leg->result == LEG_FAILED ? err->kind : ERROR_DAMAGED;
        if (!goes_on) {
            target_close(copy.target);
            copy.target = NULL;
        }
    }
    target_close(copy.target);
    out->took_ms = clock->monotonic_ms(clock) - started_ms;
    return ok;
}

void drill_free(Drill *drill)
{
    free(drill->legs);
    free(drill->tables);
}

const char *leg_result_name(LegResult result)
{
    static const char *const names[] = {[LEG_EQUAL] = "equal",
                                        [LEG_CORRECTED] = "corrected",
                                        [LEG_DIFFERENT] = "different",
                                        [LEG_UNCOMPARED] = "restored",
                                        [LEG_FAILED] = "failed"};

    return names[result];
}
