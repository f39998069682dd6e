#include "replay/start/adopt.h"

#include <jansson.h>

#include "base/log.h"
#include "base/text.h"
#include "replay/cursor/locate.h"
#include "replay/log/txlog.h"
#include "replay/names.h"
#include "replay/proof/expected.h"
#include "replay/proof/repair.h"

/* What is not trusted in a target that sluice fed. */
typedef struct {
    const Schema *schema;
    Names suspects;
    Arena *arena;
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

static bool note_cut_short(void *context, const Event *event, Error *err)
{
    (void)err;
    *(bool *)context |= event->cut_short;
    return true;
}

/* Gives place the last transaction that was committed by links[index], looking back through links
 * that have none. open says whether one was left unfinished after it. */
static bool find_floor(const ChainSource *source, size_t index, CursorPlace *place, bool *open,
                       Arena *arena, Error *err)
{
    for (size_t i = index + 1; i-- > 0;) {
        const Link *link = source->chain->links[i];

        if (position_is_empty(place->end))
            place->end = link->end;
        if (link->is_full) {
            place->floor = transactions_floor_after_full(link->end);
            place->commit = link->end;
            break;
        }

        TxLog *log = txlog_new(&(TxLogOptions){.source = *source,
                                               .mode = READ_AS_RECORDED,
                                               .limit = limit_none(source->chain),
                                               .floor = {POSITION_NONE},
                                               .commit = POSITION_NONE,
                                               .context = open,
                                               .consume = note_cut_short});
        bool ok = txlog_read(log, i, i + 1, err);
        TxLogMark mark = txlog_mark(log);
        place->floor = (Floor){position_copy(mark.floor.position, arena), mark.floor.inclusive};
        place->commit = position_copy(mark.commit, arena);
        txlog_free(log);
        if (!ok || !position_is_empty(place->commit))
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

static bool suspect_partial_update(void *context, const Record *record, Error *err)
{
    Suspicion *s = context;
    const Table *table = schema_table(s->schema, record->schema, record->table);
    size_t stored = 0;

    (void)err;
    if (record->kind != RECORD_UPDATE || !table)
        return true;
    for (size_t i = 0; i < table->column_count; i++)
        stored += !*table->columns[i].generated;
    if (record->after.count < stored)
        s->suspects = names_with(s->suspects, table->name, s->arena);
    return true;
}

/* sluice commits rows ahead of its cursor: a transaction that links[index] leaves open, and after
 * an unclean stop any part of the next link. Whole rows of a keyed table come out the same however
 * often they are applied. Other tables may hold changes twice, or too early. */
static bool find_suspects(const ChainSource *source, size_t index, bool open, Suspicion *s,
                          CursorPlace *place, Error *err)
{
    size_t next = chain_next_incremental(source->chain, index + 1);
    bool has_next = next < source->chain->link_count;

    place->next_link_unsure = open || has_next;
    for (size_t i = 0; i < s->schema->table_count; i++)
        if (!s->schema->tables[i].primary_key)
            s->suspects = names_with(s->suspects, s->schema->tables[i].name, s->arena);
    return records_visit(source, open ? index : index + 1, has_next ? next + 1 : next,
                         suspect_partial_update, s, err);
}

/* In the open transaction, takes the suspects back to what the chain gives them at cursor. */
static bool repair_suspects(const Standby *standby, const ReplayParts *parts,
                            const Suspicion *suspicion, Cursor *cursor, size_t memory_bytes,
                            Error *err)
{
    const Schema *schema = suspicion->schema;
    const ExpectedOptions options = {.parts = parts,
                                     .chain = standby->chain,
                                     .cursor = cursor,
                                     .tables = suspicion->suspects,
                                     .memory_bytes = memory_bytes};
    Expected expected;

    if (suspicion->suspects.count == 0)
        return true;

    bool ok = expected_open(&options, &expected, err);
    for (const Table *t = schema->tables; ok && t < schema->tables + schema->table_count; t++) {
        const RowSource right = expected_rows(&expected, t);
        Difference found;

        if (!names_contain(suspicion->suspects, t->name))
            continue;
        ok = repair_table(standby->target, t, &right,
                          &(CompareOptions){.memory_bytes = memory_bytes}, &found, err);
        if (ok)
            expected_note_equal(&expected, t, &found, cursor, suspicion->arena);
    }
    expected_close(&expected);
    return ok || WRAP(err, "checking the tables that sluice may have run ahead in");
}

bool adopt_target(Standby *standby, const ReplayParts *parts, const ChainSource *source,
                  const char *link_id, CursorPolicy policy, bool from_sluice, size_t memory_bytes,
                  Error *err)
{
    const Chain *chain = standby->chain;
    Target *target = standby->target;
    Arena *arena = &standby->arena;
    bool open = false;
    size_t index;

    if (!chain_find(chain, link_id, &index, err)) {
        if (from_sluice)
            error_set(err, ERROR_GAP, "check STORE, or rebuild the target with --reseed --yes",
                      "gap: sluice left the target at link %s, which the chain does not have; its "
                      "oldest link is %s",
                      link_id, chain->links[0]->id);
        return false;
    }

    const Link *link = chain->links[index];
    const Schema *schema = filter_schema(&policy.filter, link->schema, arena);
    Cursor cursor = cursor_new(chain, link, policy, arena);
    Suspicion suspicion = {.schema = schema, .arena = arena};

    for (size_t i = 0; i < schema->table_count; i++)
        if (!check_table(target, &schema->tables[i], link->id, err))
            return false;
    if (!find_floor(source, index, &cursor.place, &open, arena, err) ||
        (from_sluice && !find_suspects(source, index, open, &suspicion, &cursor.place, err)))
        return false;
    standby_stamp(standby, &cursor);
    if (!target->ops->begin(target, TX_WRITE, err) || !target->ops->adopt(target, schema, err) ||
        !repair_suspects(standby, parts, &suspicion, &cursor, memory_bytes, err) ||
        !standby_commit(standby, &cursor, NULL, err))
        return false;
    for (size_t i = 0; i < cursor.health.warnings.count; i++)
        log_warn("%s", cursor.health.warnings.items[i]);
    log_info("adopted the target at %s (%s)", link->id, position_format(cursor.place.commit).text);
    return true;
}
