#include "replay/start/adopt.h"

#include <jansson.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/cursor/locate.h"
#include "replay/log/transactions.h"
#include "replay/names.h"
#include "replay/proof/mend.h"
#include "replay/rows/tables.h"

/* What is not trusted in a target that sluice fed. */
typedef struct {
    Tables tables;
    Names suspects;
} Suspicion;

static const char *broker_link(const SluiceRow *row, Arena *arena)
{
    json_t *token = json_loads(row->source_position, 0, NULL);
    const char *engine = json_string_value(json_object_get(token, "_engine"));
    const char *id = json_string_value(json_object_get(token, "last_applied_backup_id"));
    bool is_broker =
        engine && (text_equal(engine, "backup-broker") || text_equal(engine, "backup-broker-v2"));

    id = is_broker && id && *id ? arena_strdup(arena, id) : NULL;
    json_decref(token);
    return id;
}

bool adopt_find_sluice(const Survey *survey, const char *stream_id, Arena *arena,
                       const char **link_id, Error *err)
{
    const char *stream = NULL;

    *link_id = NULL;
    for (const SluiceRow *row = survey->sluice_rows;
         row < survey->sluice_rows + survey->sluice_row_count; row++) {
        const char *id = broker_link(row, arena);
        if (!id || (stream_id && !text_equal(stream_id, row->stream_id)))
            continue;
        if (stream)
            return FAIL(
                err, ERROR_REFUSED, "name the one to adopt with --stream-id",
                "sluice fed this target under several stream ids, such as \"%s\" and \"%s\"",
                stream, row->stream_id);
        stream = row->stream_id;
        *link_id = id;
    }
    return true;
}

static bool track(void *context, const Record *record, Error *err)
{
    Turn turn;

    return transactions_turn(context, record, &turn, err);
}

/* Gives cursor the last transaction that was committed by links[index], looking back through links
 * that have none. open says whether one was left unfinished after it. */
static bool find_floor(Job *job, size_t index, Cursor *cursor, bool *open, Error *err)
{
    for (size_t i = index + 1; i-- > 0;) {
        const Link *link = job->chain->links[i];
        Transactions t;

        if (position_is_empty(cursor->end))
            cursor->end = link->end;
        if (link->is_full) {
            cursor->floor = transactions_floor_after_full(link->end);
            cursor->commit = link->end;
            break;
        }
        transactions_init(&t, (Floor){POSITION_NONE}, POSITION_NONE);
        bool ok = job_visit_links(job, i, i + 1, track, &t, err);
        transactions_end_link(&t, link);
        *open |= t.open;
        transactions_store(&t, cursor, &job->arena);
        transactions_free(&t);
        if (!ok || !position_is_empty(cursor->commit))
            return ok;
    }
    return true;
}

static bool check_table(Target *target, const Table *table, const char *link_id, Error *err)
{
    const Table *found = NULL;
    Arena arena = {0};
    bool ok = target->ops->describe(target, table->schema, table->name, table->dialect, &arena,
                                    &found, err);
    const char *lacking = found ? NULL : names_of_table(table, &arena);

    for (size_t i = 0; found && i < table->column_count; i++)
        if (table_column(found, table->columns[i].name) < 0)
            lacking = names_of_column(table, slice_of(table->columns[i].name), &arena);
    if (ok && lacking)
        ok = FAIL(err, ERROR_REFUSED, "check the id, or rebuild the target with --reseed --yes",
                  "the target cannot be at link %s: it lacks %s", link_id, lacking);
    arena_free(&arena);
    return ok;
}

static bool suspect_partial(void *context, const Record *record, Error *err)
{
    Suspicion *s = context;
    const Table *table = schema_table(s->tables.schema, record->schema, record->table);
    Mapped *mapped;

    if (record->kind != RECORD_UPDATE || !table)
        return true;
    if (!tables_find(&s->tables, record->schema, record->table, &mapped, err))
        return false;
    if (record->after.count < mapped->identity.stored.count)
        s->suspects = names_with(s->suspects, table->name, &s->tables.job->arena);
    return true;
}

/* Whole rows of a keyed table come out the same however often they are applied. Other tables may
 * hold changes twice, or too early, and are checked against the chain. */
static bool find_suspects(Job *job, size_t first, size_t end, const Schema *schema, Cursor *cursor,
                          Names *out, Error *err)
{
    Suspicion s = {.tables = tables_of(job, schema, cursor)};

    for (size_t i = 0; i < schema->table_count; i++)
        if (!schema->tables[i].primary_key)
            s.suspects = names_with(s.suspects, schema->tables[i].name, &job->arena);
    bool ok = job_visit_links(job, first, end, suspect_partial, &s, err);
    tables_free(&s.tables);
    *out = s.suspects;
    return ok;
}

/* sluice commits rows ahead of its cursor: a transaction that links[index] leaves open, and after
 * an unclean stop any part of the next link. */
static bool mend_after_sluice(Job *job, size_t index, bool open, const Schema *schema,
                              Cursor *cursor, Error *err)
{
    size_t next = locate_incremental(job->chain, index + 1);
    bool has_next = next < job->chain->link_count;
    Names suspects;

    cursor->next_link_unsure = open || has_next;
    return find_suspects(job, open ? index : index + 1, has_next ? next + 1 : next, schema, cursor,
                         &suspects, err) &&
           mend_tables(job, cursor, schema, suspects, err);
}

static bool adopt_at(Job *job, size_t index, bool from_sluice, Error *err)
{
    Target *target = job->parts.target;
    const Link *link = job->chain->links[index];
    Cursor cursor = job_new_cursor(job, link);
    const Schema *schema = job_followed(job, &cursor, link->schema, &job->arena);
    bool open = false;

    for (size_t i = 0; i < schema->table_count; i++)
        if (!check_table(target, &schema->tables[i], link->id, err))
            return false;
    if (!find_floor(job, index, &cursor, &open, err))
        return false;
    job_stamp(job, &cursor);
    if (!target->ops->begin(target, TX_WRITE, err) || !target->ops->adopt(target, schema, err))
        return false;
    if (from_sluice && !mend_after_sluice(job, index, open, schema, &cursor, err))
        return false;
    if (!job_commit(job, &cursor, NULL, err))
        return false;
    log_info("adopted the target at %s (%s)", link->id, position_format(cursor.commit).text);
    return true;
}

bool adopt_target(Job *job, const char *link_id, bool from_sluice, Error *err)
{
    size_t index;

    if (chain_find(job->chain, link_id, &index, err))
        return adopt_at(job, index, from_sluice, err);
    if (from_sluice)
        error_set(err, ERROR_GAP, "check STORE, or rebuild the target with --reseed --yes",
                  "gap: sluice left the target at link %s, which the chain does not have; its "
                  "oldest link is %s",
                  link_id, job->chain->links[0]->id);
    return false;
}
