#include "replay/proof/audit.h"

#include "base/text.h"
#include "replay/proof/rebuild.h"

enum { MOST_ATTEMPTS = 3 };

static bool choose_tables(const AuditOptions *options, Audit *audit, Error *err)
{
    const Schema *schema = cursor_schema(&audit->cursor, &audit->arena, err);

    if (!schema)
        return false;
    audit->tables = arena_alloc(&audit->arena, schema->table_count, sizeof *audit->tables);
    for (size_t i = 0; i < schema->table_count; i++) {
        const Table *table = &schema->tables[i];

        if (filter_takes(&options->filter, table->schema, table->name))
            audit->tables[audit->table_count++].table = table;
    }
    return audit->table_count || filter_is_empty(&options->filter) ||
           FAIL(err, ERROR_USAGE, "check --table and --exclude-table",
                "the filter takes none of the target's %zu table%s", schema->table_count,
                text_plural(schema->table_count));
}

static bool compare_table(Target *target, Target *scratch, const AuditOptions *options,
                          Arena *arena, TableAudit *out, Error *err)
{
    const Table *table = out->table, *found;
    const RowSource held = source_of_target(target, table);
    const RowSource right = source_of_target(scratch, table);
    const CompareOptions comparing = {.memory_bytes = options->memory_bytes,
                                      .progress = options->observer.progress,
                                      .progress_context = options->observer.context};

    if (!target->ops->describe(target, table->schema, table->name, table->dialect, arena, &found,
                               err))
        return false;
    out->absent = !found;
    return found ? compare_rows(&held, &right, &comparing, &out->difference, err)
                 : compare_with_empty(table, &right, &comparing, &out->difference, err);
}

static bool compare_tables(const ReplayParts *parts, const AuditOptions *options, Audit *audit,
                           Error *err)
{
    ReplayParts scratch = *parts;
    TokenNews news;

    scratch.target = target_open_scratch(err);
    bool ok = scratch.target && chain_cache_poll(parts->cache, &news, err) &&
              replay_rebuild(&scratch, &audit->cursor, &options->filter, options->memory_bytes,
                             &options->observer, err);

    audit->equal = true;
    for (size_t i = 0; ok && i < audit->table_count; i++) {
        ok = compare_table(parts->target, scratch.target, options, &audit->arena, &audit->tables[i],
                           err);
        audit->equal &= audit_table_is_equal(&audit->tables[i]);
    }
    target_close(scratch.target);
    return ok;
}

/* The cursor and the rows are read in one snapshot, so they belong together. */
static bool attempt(const ReplayParts *parts, const AuditOptions *options, Audit *audit, Error *err)
{
    Target *target = parts->target;
    bool ok = target->ops->connect(target, err) && target->ops->begin(target, TX_SNAPSHOT, err) &&
              cursor_read(target, true, &audit->arena, &audit->cursor, err);

    if (ok && !audit->cursor.generation)
        ok = FAIL(err, ERROR_REFUSED, "tailrace follow STORE TARGET --once",
                  "%s has no cursor, so there is no point of the chain to compare it with",
                  target->name);
    ok = ok && choose_tables(options, audit, err) && compare_tables(parts, options, audit, err);
    target->ops->rollback(target);
    return ok;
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
    *out = (Audit){0};
    for (int i = 0; i < MOST_ATTEMPTS; i++) {
        audit_free(out);
        bool ok = attempt(parts, options, out, err);
        if ((ok && out->equal) || !schema_has_moved(parts->target, out))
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
