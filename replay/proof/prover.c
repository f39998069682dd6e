#include "replay/proof/prover.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/budget.h"
#include "replay/names.h"
#include "replay/parents/review.h"
#include "replay/proof/comparer.h"
#include "replay/proof/repair.h"

/* One row for so many bytes of the budget, some 50,000 by default, is compared sooner than a second
 * connection and a second walk are made. Where memory is small, so is the machine. */
enum { BUDGET_BYTES_PER_ROW_AT_ONCE = 5 * 1024 };
#define RETRY_AFTER_MS (INT64_C(60) * 1000)
/* A schema change waits for a proof, so one that keeps failing must end at some time. */
#define GIVE_UP_AFTER_MS (15 * RETRY_AFTER_MS)

/* How the proof against one full has gone, in this process. */
typedef struct {
    char full_id[17];
    size_t proven;
    bool has_reviewed_parents;
    bool fell_short; /* some table was given up */
    bool has_reread; /* the chain was read again, after an object turned out missing */
    bool is_failing;
    int64_t failing_since_ms, retry_ms;
} Attempt;

struct Prover {
    ReplayParts parts;
    ProveLevel level;
    size_t memory_bytes;
    Comparer *comparer; /* NULL unless one has been started, and its report not taken */
    Attempt attempt;
};

Prover *prover_new(const ReplayParts *parts, ProveLevel level, size_t memory_bytes)
{
    Prover *p = mem_alloc(1, sizeof *p);

    *p = (Prover){.parts = *parts, .level = level, .memory_bytes = memory_bytes};
    return p;
}

void prover_free(Prover *p)
{
    if (p)
        comparer_free(p->comparer);
    free(p);
}

bool prover_has_news(const Prover *p)
{
    return p->comparer && comparer_has_ended(p->comparer);
}

/* Whether the work may be tried again after this fault. If not, its tables are given up. */
static bool may_retry(Prover *p, const Standby *standby, const Error *fault)
{
    Attempt *attempt = &p->attempt;
    int64_t now_ms = standby_monotonic_ms(standby);

    switch (fault->kind) {
    case ERROR_STOPPED:
    case ERROR_BUSY:
        return true;
    case ERROR_UNSETTLED:
        /* Compaction may have moved the full. */
        if (attempt->has_reread)
            return false;
        attempt->has_reread = true;
        return true;
    case ERROR_TRANSIENT:
        if (!attempt->is_failing)
            attempt->failing_since_ms = now_ms;
        attempt->is_failing = true;
        attempt->retry_ms = now_ms + RETRY_AFTER_MS;
        return now_ms - attempt->failing_since_ms < GIVE_UP_AFTER_MS;
    default:
        return false;
    }
}

static void give_up(Prover *p, Cursor *cursor, Names tables, const Error *cause, Arena *arena)
{
    CursorProof *proof = &cursor->proof;

    if (tables.count == 0)
        return;
    for (size_t i = 0; i < tables.count; i++) {
        proof->due = names_without(proof->due, tables.items[i], arena);
        /* Its count may have been taken from the full, on trust. */
        row_counts_set(proof->counts, tables.items[i], COUNT_UNKNOWN, arena);
    }
    proof->warnings_due = 0;
    p->attempt.fell_short = true;

    const char *more =
        tables.count > 1 ? arena_printf(arena, " and %zu more", tables.count - 1) : "";
    Error fault = *cause;
    error_wrap(&fault, "%s%s cannot be proven against full %.8s", tables.items[0], more,
               proof->passed.id);
    log_failure(LOG_WARN, &fault, "replay goes on, and the next full is tried");
}

/* Commits the open transaction with cursor, and ends the proof if nothing is due any more. */
static bool commit(Prover *p, Standby *standby, Cursor *cursor, uint64_t repaired, Error *err)
{
    CursorProof *proof = &cursor->proof;
    Names warnings = cursor->health.warnings;
    bool has_ended = proof->due.count == 0 && standby->cursor.proof.due.count > 0;

    if (has_ended && !p->attempt.fell_short)
        proof->proven_at = proof->passed;
    for (size_t i = 0; has_ended && i < (size_t)proof->warnings_due && i < warnings.count; i++)
        if (!text_equal(warnings.items[i], WARNING_REDACTED))
            cursor->health.warnings =
                names_without(cursor->health.warnings, warnings.items[i], &standby->arena);
    if (has_ended)
        proof->warnings_due = 0;
    if (!standby_commit(standby, cursor, &(ReplayStep){.proved = true, .repaired = repaired}, err))
        return false;
    if (has_ended && p->attempt.proven)
        log_info("proved %zu table%s against full %.8s", p->attempt.proven,
                 text_plural(p->attempt.proven), proof->passed.id);
    return true;
}

static void note_done(Prover *p, Cursor *cursor, const char *table, bool proven, Arena *arena)
{
    cursor->proof.due = names_without(cursor->proof.due, table, arena);
    p->attempt.proven += proven;
    if (!proven)
        cursor->proof.warnings_due = 0;
}

/* For rows that may confirm a table, but not repair it. */
static bool confirm(Target *target, const Table *table, const RowSource *right,
                    const CompareOptions *options, Difference *found, Error *err)
{
    const RowSource held = source_of_target(target, table);

    return compare_rows(&held, right, options, found, err) &&
           (difference_rows(found) == 0 || FAIL(err, ERROR_GAP, NULL,
                                                "it differs, but smart compaction has merged "
                                                "changes from before and after that full"));
}

/* Compares one table in the open transaction, and repairs it. */
static bool repair_one(Prover *p, Standby *standby, const Expected *expected, const Table *table,
                       bool count_first, Cursor *cursor, uint64_t *repaired, Error *err)
{
    Target *target = standby->target;
    Arena *arena = &standby->arena;
    const char *name = names_of_table(table, arena);
    const RowSource right = expected_rows(expected, table);
    const CompareOptions options = {.memory_bytes = p->memory_bytes,
                                    .progress = standby->observer.progress,
                                    .progress_context = standby->observer.context};
    Difference found = {.rows = right.row_count};
    bool agrees = false;

    if (!target->ops->savepoint(target, err))
        return false;
    if ((!count_first || comparer_count_agrees(target, table, &right, &agrees, err)) &&
        (agrees || (expected_is_unsure(expected, cursor) ? confirm : repair_table)(
                       target, table, &right, &options, &found, err))) {
        expected_note_equal(expected, table, &found, cursor, arena);
        note_done(p, cursor, name, !expected_unproven(expected, name), arena);
        if (difference_rows(&found))
            cursor_retry_constraints(cursor, name, arena);
        *repaired += difference_rows(&found);
        return true;
    }
    if (may_retry(p, standby, err))
        return false;
    if (difference_rows(&found) && !cursor_find_unproven(cursor, name))
        cursor_mark_unproven(cursor, name, expected->full->id,
                             arena_printf(arena, "it differs from full %.8s, and the repair failed",
                                          expected->full->id),
                             arena);
    give_up(p, cursor, (Names){&name, 1}, err, arena);
    return target->ops->rollback_to_savepoint(target, err);
}

/* Holds replay up until these tables are equal to what they should be at the cursor. */
static bool repair_now(Prover *p, Standby *standby, Names tables, Names uncounted, Error *err)
{
    Target *target = standby->target;
    Cursor cursor = standby->cursor, stored;
    Expected expected = {0};
    uint64_t repaired = 0;
    Arena arena = {0};
    bool ok = false;

    if (!standby_read_schema(standby, &arena, &stored, err))
        goto done;

    const Schema *schema = cursor_schema(&stored, &arena, err);
    const ExpectedOptions options = {.parts = &p->parts,
                                     .chain = standby->chain,
                                     .cursor = &stored,
                                     .tables = tables,
                                     .memory_bytes = p->memory_bytes,
                                     .observer = standby->observer,
                                     .needs_passed_full = true};
    bool opened = schema && expected_open(&options, &expected, err);
    if (!opened && (!schema || may_retry(p, standby, err)))
        goto done;
    if (!opened)
        give_up(p, &cursor, tables, err, &standby->arena);
    if (!target->ops->begin(target, TX_WRITE, err))
        goto done;
    for (size_t i = 0; opened && i < schema->table_count; i++) {
        const char *name = names_of_table(&schema->tables[i], &arena);
        bool count_first = !expected.scratch && names_contain(uncounted, name);

        if (names_contain(tables, name) && !repair_one(p, standby, &expected, &schema->tables[i],
                                                       count_first, &cursor, &repaired, err))
            goto done;
    }
    /* Any that are left have been dropped since. */
    for (size_t i = 0; i < tables.count; i++)
        cursor.proof.due = names_without(cursor.proof.due, tables.items[i], &standby->arena);
    ok = commit(p, standby, &cursor, repaired, err);
done:
    expected_close(&expected);
    arena_free(&arena);
    return ok;
}

static bool same_mark(const Unproven *a, const Unproven *b)
{
    return a && b && text_equal(a->since, b->since) && text_equal(a->reason, b->reason);
}

/* Waits for the comparer, stores what it found, and repairs the tables that differ. */
static bool take_report(Prover *p, Standby *standby, Error *err)
{
    Target *target = standby->target;
    Arena *arena = &standby->arena;
    Cursor cursor = standby->cursor;
    Names differing = {0};
    const Error *retried = NULL;
    ComparerReport report;
    Error failure;
    bool compared = comparer_wait(p->comparer, &standby->observer, &report, &failure);

    /* Another follower may have had the target meanwhile, or it was put back to an older copy. */
    if (report.cursor.generation > cursor.generation ||
        !text_equal(report.cursor.proof.passed.id, cursor.proof.passed.id))
        return true;
    if (!compared && may_retry(p, standby, &failure))
        retried = &failure;
    for (const TableResult *r = report.tables; r < report.tables + report.table_count; r++) {
        const Unproven *mark = cursor_find_unproven(&cursor, r->table);

        if (!names_contain(cursor.proof.due, r->table))
            continue;
        if (r->outcome == TABLE_DIFFERS) {
            differing = names_with(differing, r->table, arena);
            if (!mark)
                cursor_mark_unproven(
                    &cursor, r->table, cursor.proof.passed.id,
                    arena_printf(arena, "it differs from full %.8s", cursor.proof.passed.id),
                    arena);
        } else if (r->outcome != TABLE_FAILED) {
            /* Replay may have found a new reason to doubt it since the snapshot. */
            bool proven =
                r->outcome == TABLE_EQUAL &&
                (!mark || same_mark(mark, cursor_find_unproven(&report.cursor, r->table)));

            if (proven)
                cursor_mark_proven(&cursor, r->table, arena);
            note_done(p, &cursor, r->table, proven, arena);
        } else if (!retried && may_retry(p, standby, r->failure)) {
            retried = r->failure;
        } else if (!retried) {
            give_up(p, &cursor, (Names){&r->table, 1}, r->failure, arena);
        }
    }

    Names rest = cursor.proof.due;
    for (size_t i = 0; i < differing.count; i++)
        rest = names_without(rest, differing.items[i], arena);
    if (!compared && !retried)
        give_up(p, &cursor, rest, &failure, arena);
    else if (!retried)
        cursor.proof.due = differing; /* the rest have been dropped since */
    if (!target->ops->begin(target, TX_WRITE, err) || !commit(p, standby, &cursor, 0, err) ||
        (differing.count && !repair_now(p, standby, differing, (Names){0}, err)))
        return false;
    if (retried)
        *err = *retried;
    return !retried;
}

static bool conclude_comparer(Prover *p, Standby *standby, Error *err)
{
    bool ok = take_report(p, standby, err);

    comparer_free(p->comparer);
    p->comparer = NULL;
    return ok;
}

static bool is_small(const Prover *p, const Standby *standby)
{
    const CursorProof *proof = &standby->cursor.proof;
    const Link *full = full_check_find(standby->chain, proof->passed);
    uint64_t rows = 0;
    Arena arena = {0};

    for (size_t i = 0; full && i < full->schema->table_count; i++) {
        const Table *table = &full->schema->tables[i];
        const TableData *data = full_table_data(full, table);

        if (data && names_contain(proof->due, names_of_table(table, &arena)))
            rows += data->row_count;
    }
    arena_free(&arena);
    return rows <= budget_total_bytes(p->memory_bytes) / BUDGET_BYTES_PER_ROW_AT_ONCE;
}

static bool work_on_due(Prover *p, Standby *standby, const FullCheck *check, Urgency urgency,
                        Error *err)
{
    const CursorProof *proof = &standby->cursor.proof;
    Error refusal;

    if (!text_equal(p->attempt.full_id, proof->passed.id)) {
        p->attempt = (Attempt){0};
        snprintf(p->attempt.full_id, sizeof p->attempt.full_id, "%s", proof->passed.id);
    }
    if (urgency == PROOF_MAY_GO_ON && standby_monotonic_ms(standby) < p->attempt.retry_ms)
        return true;
    /* A parent's own rows, which are what is compared, depend on which its children are. */
    const Link *full = full_check_find(standby->chain, proof->passed);
    const ChainSource source = {p->parts.store, p->parts.keyring, standby->chain,
                                budget_fetch_bytes(p->memory_bytes)};
    if (full && !p->attempt.has_reviewed_parents && !parents_review(standby, &source, full, err)) {
        if (may_retry(p, standby, err))
            return false;
        standby->target->ops->rollback(standby->target);
        log_failure(LOG_WARN, err,
                    "partitioned and inherited tables stay as they are until the next full");
    }
    p->attempt.has_reviewed_parents = true;
    if (urgency == PROOF_MAY_GO_ON && !is_small(p, standby)) {
        /* Here these can be repaired from the full itself; later that would take a scratch copy. */
        if (check->miscounted.count && !repair_now(p, standby, check->miscounted, (Names){0}, err))
            return false;
        if (proof->due.count == 0)
            return true;
        p->comparer = comparer_start(&p->parts, check->uncounted, p->memory_bytes, &refusal);
        if (p->comparer) {
            log_info("comparing %zu table%s with full %.8s in the background", proof->due.count,
                     text_plural(proof->due.count), proof->passed.id);
            return true;
        }
        log_debug("replay waits for the proof, which has no connection: %s", refusal.message);
    }
    return repair_now(p, standby, proof->due, check->uncounted, err);
}

/* After a failure: whether replay may go on, and leave the proof for a later catch-up. */
static bool put_off(Standby *standby, Urgency urgency, const Error *fault)
{
    standby->target->ops->rollback(standby->target);
    row_counts_rollback(standby->cursor.proof.counts);
    if (urgency == PROOF_MUST_END || fault->kind != ERROR_TRANSIENT)
        return false;
    log_failure(LOG_WARN, fault, "replay goes on, and the proof is tried again");
    return true;
}

bool prover_work(Prover *p, Standby *standby, const Limit *limit, const Link *waiting_at,
                 Urgency urgency, Error *err)
{
    const CursorProof *proof = &standby->cursor.proof;
    const Chain *chain = standby->chain;
    FullCheck check = {0};

    /* Halfway through a schema change, the tables are neither as the full nor as a link has them.
     */
    if (!cursor_schema_is_settled(&standby->cursor))
        return true;

    const Link *full =
        waiting_at ? waiting_at : full_check_reached(chain, limit->end, &standby->cursor);
    if (p->comparer && (full || urgency == PROOF_MUST_END || comparer_has_ended(p->comparer)) &&
        !conclude_comparer(p, standby, err) && !put_off(standby, urgency, err))
        return false;

    Cursor cursor = standby->cursor;
    if (full) {
        Meeting meeting = waiting_at || full_check_stands_at(chain, &cursor, full)
                              ? ROWS_WAIT_AT_SNAPSHOT
                              : ROWS_PAST_SNAPSHOT;

        check = full_check_plan(&cursor, full, p->level, meeting, &standby->arena);
        full_check_note(&check, meeting, &cursor, &standby->arena);
    } else if (!full_check_find(chain, proof->ahead)) {
        cursor.proof.ahead = (FullMark){0};
    }
    if (p->level == PROVE_NONE)
        cursor.proof.due = (Names){0};
    if (full || cursor.proof.ahead.created_ns != proof->ahead.created_ns ||
        cursor.proof.due.count != proof->due.count) {
        Target *target = standby->target;

        if (!target->ops->begin(target, TX_WRITE, err) ||
            !standby_commit(standby, &cursor, &(ReplayStep){.proved = true}, err))
            return false;
    }
    if (p->comparer || proof->due.count == 0)
        return true;
    return work_on_due(p, standby, &check, urgency, err) || put_off(standby, urgency, err);
}
