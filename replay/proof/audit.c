#include "replay/proof/audit.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/preflight.h"
#include "replay/proof/add_tables.h"
#include "replay/proof/repair.h"

enum { MOST_ATTEMPTS = 3 };

/* One attempt at an audit. */
typedef struct {
    const ReplayParts *parts;
    const AuditOptions *options;
    CompareOptions comparing;
    Audit *audit;
    Names absent;
    Expected expected;
} Auditor;

/* Chooses the tables, and works out what they should hold. */
static bool prepare(Auditor *a, Error *err)
{
    const TableFilter *filter = &a->options->filter;
    Target *target = a->parts->target;
    Audit *audit = a->audit;
    Arena *arena = &audit->arena;
    ExpectedOptions wanted = {.parts = a->parts,
                              .cursor = &audit->cursor,
                              .memory_bytes = a->options->memory_bytes,
                              .observer = a->options->observer};
    TokenNews news;

    if (!audit->cursor.generation)
        return FAIL(err, ERROR_REFUSED, "tailrace follow STORE TARGET --once",
                    "%s has no cursor, so there is no point of the chain to compare it with",
                    target->name);

    const Schema *schema = cursor_schema(&audit->cursor, arena, err);
    if (!schema)
        return false;
    audit->tables = arena_alloc(arena, schema->table_count, sizeof *audit->tables);
    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        const Table *found;

        if (!filter_takes(filter, t->schema, t->name))
            continue;
        if (!target->ops->describe(target, t->schema, t->name, t->dialect, arena, &found, err))
            return false;
        audit->tables[audit->table_count++] = (TableAudit){.table = t, .absent = !found};
        if (!found)
            a->absent = names_with(a->absent, names_of_table(t, arena), arena);
        if (!filter_is_empty(filter))
            wanted.tables = names_with(wanted.tables, names_of_table(t, arena), arena);
    }
    if (audit->table_count == 0 && !filter_is_empty(filter))
        return FAIL(err, ERROR_USAGE, "check --table and --exclude-table",
                    "the filter takes none of the target's %zu table%s", schema->table_count,
                    text_plural(schema->table_count));
    if (!chain_cache_poll(a->parts->cache, &news, err))
        return false;
    wanted.chain = expected_load_chain(a->parts->cache, &audit->cursor, err);
    return wanted.chain &&
           (!a->options->repair || preflight_trust(wanted.chain, &audit->cursor, err)) &&
           expected_open(&wanted, &a->expected, err);
}

static bool audit_tables(Auditor *a, Cursor *repaired_cursor, Error *err)
{
    Target *target = a->parts->target;
    Audit *audit = a->audit;

    audit->equal = true;
    for (TableAudit *t = audit->tables; t < audit->tables + audit->table_count; t++) {
        const RowSource held = source_of_target(target, t->table);
        const RowSource right = expected_rows(&a->expected, t->table);
        bool outdated = expected_is_unsure(&a->expected, &audit->cursor) ||
                        expected_is_outdated(&a->expected, &audit->cursor,
                                             names_of_table(t->table, &audit->arena));
        bool repairs = repaired_cursor && !outdated, ok;

        if (repairs)
            ok = repair_table(target, t->table, &right, &a->comparing, &t->difference, err);
        else if (t->absent)
            ok = compare_with_empty(t->table, &right, &a->comparing, &t->difference, err);
        else
            ok = compare_rows(&held, &right, &a->comparing, &t->difference, err);
        if (!ok)
            return false;
        if (repairs)
            expected_note_equal(&a->expected, t->table, &t->difference, repaired_cursor,
                                &audit->arena);
        t->repaired = repairs && !audit_table_is_equal(t);
        t->ahead_of_chain = outdated && !audit_table_is_equal(t);
        audit->equal &= repairs || audit_table_is_equal(t);
    }
    return true;
}

/* The cursor and the rows are read in one snapshot, so they belong together. */
static bool compare(Auditor *a, Error *err)
{
    Target *target = a->parts->target;

    return target->ops->begin(target, TX_SNAPSHOT, err) &&
           cursor_read(target, true, &a->audit->arena, &a->audit->cursor, err) && prepare(a, err) &&
           audit_tables(a, NULL, err);
}

static bool check_repairable(Target *target, const Cursor *cursor, Error *err)
{
    if (cursor->promoted)
        return FAIL(err, ERROR_REFUSED, "leave --repair out to see what differs",
                    "%s was promoted, and a repair would undo its own writes", target->name);
    return cursor_schema_is_settled(cursor) ||
           FAIL(err, ERROR_REFUSED, "follow past that link with --heal, which repairs too",
                "%s stands inside the schema change of link %.8s, and cannot be repaired there",
                target->name, cursor->place.link_id);
}

static bool repair(Auditor *a, Error *err)
{
    Target *target = a->parts->target;
    Audit *audit = a->audit;
    Arena *arena = &audit->arena;

    /* Locking may create a SQLite file, so a target with no cursor is found out first. */
    if (!cursor_read(target, false, arena, &audit->cursor, err))
        return false;
    if (audit->cursor.generation && !target->ops->lock(target, err)) {
        if (err->kind == ERROR_BUSY)
            error_hint(err, "stop the follower for the repair; or run it with --heal, and it "
                            "repairs at the next full");
        return false;
    }
    if (!cursor_read(target, true, arena, &audit->cursor, err) ||
        !check_repairable(target, &audit->cursor, err) || !prepare(a, err))
        return false;
    for (size_t i = 0; i < a->absent.count; i++)
        if (expected_is_outdated(&a->expected, &audit->cursor, a->absent.items[i]))
            return FAIL(err, ERROR_REFUSED, "follow with --reseed --yes after the next rotation",
                        "table %s is missing, and the full that had its right rows is gone",
                        a->absent.items[i]);

    Cursor next = audit->cursor;
    next.schema.text = NULL;
    if (!add_tables_begin(target, &audit->cursor, a->absent, arena, err) ||
        !audit_tables(a, &next, err))
        return false;
    if (audit->equal && filter_is_empty(&a->options->filter)) {
        const Link *full = a->expected.full;

        next.health.diverged = "";
        if (full->created_ns >= next.proof.passed.created_ns) {
            next.proof.due = (Names){0};
            next.proof.passed = next.proof.proven_at =
                (FullMark){arena_strdup(arena, full->id), full->created_ns};
            if (next.proof.ahead.created_ns <= full->created_ns)
                next.proof.ahead = (FullMark){0};
        }
    }
    if (!cursor_write(target, &next, err) || !target->ops->commit(target, err))
        return false;
    audit->cursor = next;
    return true;
}

/* No database keeps a snapshot whole across every kind of DDL. */
static bool schema_has_moved(Target *target, Audit *audit)
{
    Cursor now;
    Error unread;

    return audit->cursor.generation && cursor_read(target, false, &audit->arena, &now, &unread) &&
           now.generation && !text_equal(now.schema.digest, audit->cursor.schema.digest);
}

bool audit_target(const ReplayParts *parts, const AuditOptions *options, Audit *out, Error *err)
{
    Target *target = parts->target;

    *out = (Audit){0};
    for (int i = 0; i < MOST_ATTEMPTS; i++) {
        Auditor a = {.parts = parts,
                     .options = options,
                     .comparing = {.memory_bytes = options->memory_bytes,
                                   .progress = options->observer.progress,
                                   .progress_context = options->observer.context},
                     .audit = out};

        audit_free(out);
        bool ok =
            target->ops->connect(target, err) && (options->repair ? repair : compare)(&a, err);
        target->ops->rollback(target);
        expected_close(&a.expected);
        if ((ok && out->equal) || options->repair || !schema_has_moved(target, out))
            return ok;
    }
    return FAIL(err, ERROR_TRANSIENT, "audit again when the source's migration is over",
                "the follower changed the schema during each of %d attempts", MOST_ATTEMPTS);
}

void audit_free(Audit *audit)
{
    arena_free(&audit->arena);
    *audit = (Audit){0};
}

void audit_log_caveats(const Audit *audit)
{
    const Cursor *cursor = &audit->cursor;
    UnprovenList unproven = cursor->proof.unproven;

    for (size_t i = 0; i < cursor->schema.hand_made.count; i++)
        log_warn("%s is not compared: no manifest describes it", cursor->schema.hand_made.items[i]);
    for (size_t i = 0; i < unproven.count; i++)
        log_warn("%s is unproven: %s", unproven.items[i].table, unproven.items[i].reason);
    for (const TableAudit *t = audit->tables; t < audit->tables + audit->table_count; t++)
        if (t->ahead_of_chain)
            log_warn("%s has rows from a full that the store no longer has, from before a smart "
                     "compaction, or from when it was made "
                     "by hand; the chain may be what is wrong, so it is left until the next full",
                     t->table->name);
    for (size_t i = 0; i < cursor->health.warnings.count; i++)
        log_warn("%s", cursor->health.warnings.items[i]);
    if (cursor->promoted)
        log_warn("the target is promoted, so its own writes show as differences");
}
