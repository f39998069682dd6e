#include "replay/schema/foresee.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/log/txlog.h"
#include "replay/names.h"
#include "replay/schema/answers.h"
#include "replay/schema/migration.h"

/* What a target would hold, as far as verdicts_find asks. */
typedef struct {
    Map rows;           /* "schema.table" to its int64_t count */
    Names null_columns; /* "schema.table.column": added with no default, and given no value since */
    bool is_exact;      /* the changes since the full were all read */
    bool was_asked;
    Activity activity; /* of the link at hand */
    Arena arena;
} Model;

static int64_t *rows_of(Model *model, const char *schema, const char *table)
{
    Arena scratch = {0};
    Slice name = slice_of(names_qualify(schema, table, &scratch));
    int64_t *rows = map_get(&model->rows, name);

    if (!rows) {
        rows = arena_alloc(&model->arena, 1, sizeof *rows);
        map_put(&model->rows, name, rows);
    }
    arena_free(&scratch);
    return rows;
}

static uint64_t count_rows(void *context, const Table *table, const char *column, uint64_t limit)
{
    Model *model = context;
    int64_t rows = *rows_of(model, table->schema, table->name);

    model->was_asked = true;
    if (!model->is_exact)
        return 1;
    if (column &&
        names_contain(model->null_columns, names_of_column(table, slice_of(column), &model->arena)))
        return 0;
    return MIN((uint64_t)MAX(rows, 0), limit);
}

static bool note_event(void *context, const Event *event, Error *err)
{
    Model *model = context;

    return event->kind != EVENT_CHANGE || activity_note(&model->activity, event->record, err);
}

static void pass_link(Model *model, const SchemaChange *change, const Verdicts *verdicts)
{
    const Schema *after = change->after;

    for (size_t i = 0; i < verdicts->renames.count; i++) {
        const Rename *rename = &verdicts->renames.items[i];

        if (rename->kind != RENAME_TABLE)
            continue;
        *rows_of(model, rename->schema, rename->to) = *rows_of(model, rename->schema, rename->from);
        *rows_of(model, rename->schema, rename->from) = 0;
    }
    for (size_t i = 0; change->before != after && i < verdicts->count; i++) {
        const TableVerdict *verdict = &verdicts->items[i];
        const Table *old = schema_table(change->before, verdict->schema, verdict->table);
        const Table *now = schema_table(after, verdict->schema, verdict->table);

        for (size_t j = 0; old && now && j < now->column_count; j++) {
            const Column *column = &now->columns[j];
            const char *name = names_of_column(now, slice_of(column->name), &model->arena);

            if (names_contain(verdicts->history.added_columns, name) && column->nullable &&
                table_column(old, column->name) < 0 && column->default_kind == DEFAULT_NONE)
                model->null_columns = names_with(model->null_columns, name, &model->arena);
        }
    }
    for (size_t i = 0; i < model->activity.count; i++) {
        const TableActivity *table = model->activity.tables[i];
        const Table *now = schema_table(after, table->schema, table->name);
        int64_t *rows = rows_of(model, table->schema, table->name);

        *rows = (table->truncated ? 0 : *rows) + table->rows_gained;
        for (size_t j = 0; now && model->null_columns.count && j < now->column_count; j++) {
            const char *column = now->columns[j].name;
            const char *name = names_of_column(now, slice_of(column), &model->arena);

            if (names_contain(model->null_columns, name) && activity_has_value(table, column))
                model->null_columns = names_without(model->null_columns, name, &model->arena);
        }
    }
    for (size_t i = 0; change->before != after && i < change->before->table_count; i++) {
        const Table *old = &change->before->tables[i];
        if (!schema_table(after, old->schema, old->name))
            *rows_of(model, old->schema, old->name) = 0;
    }
}

typedef struct {
    const ChainSource *source;
    size_t from, end;
    const Cursor *cursor;
    Target *target;
    Answers given;
    size_t read_end; /* the changes of the links before this one are read */
    Arena *arena;

    ForeseenStop *stops;
    size_t count;
    size_t last_open; /* the last link whose verdicts the changes could alter; else from */
} Pass;

/* A table whose count is not known is taken to have one row: it is not empty, and yet the link's
 * updates may reach all that it has. */
static void start_model(Model *model, const Link *link, const Cursor *cursor)
{
    const Schema *schema = link->schema;

    for (const Table *t = schema->tables; t < schema->tables + schema->table_count; t++) {
        const TableData *data = link->is_full ? full_table_data(link, t) : NULL;
        const RowCount *count =
            row_counts_find(cursor->proof.counts, names_of_table(t, &model->arena));

        *rows_of(model, t->schema, t->name) = data                        ? (int64_t)data->row_count
                                              : count && count->rows >= 0 ? count->rows
                                                                          : 1;
    }
}

static bool run_pass(Pass *pass, Error *err)
{
    const Chain *chain = pass->source->chain;
    const Cursor *cursor = pass->cursor;
    const Link *start = chain->links[pass->from];
    Model model = {.activity.dialect = start->schema->dialect};
    Arena kept = {0}; /* holds the history and the filter */
    SchemaChange change = {
        .after = start->schema,
        .filter = cursor->policy.filter,
        .hand_made = names_with_all(cursor->schema.hand_made, cursor->schema.passed_over, &kept),
        .history = {cursor->schema.added_columns, cursor->schema.retired_columns,
                    cursor_old_names(cursor, &kept)},
        .count = count_rows,
        .count_context = &model};
    TxLog *log = txlog_new(
        &(TxLogOptions){.source = *pass->source,
                        .mode = READ_AS_RECORDED,
                        .limit = limit_none(chain),
                        .floor = cursor->generation ? cursor->place.floor
                                                    : transactions_floor_after_full(start->end),
                        .commit = cursor->generation ? cursor->place.commit : start->end,
                        .context = &model,
                        .consume = note_event});
    bool ok = true;

    start_model(&model, start, cursor);
    pass->count = 0;
    for (size_t i = pass->from + 1; ok && i < pass->end; i++) {
        const Link *link = chain->links[i];
        Arena scratch = {0};
        Verdicts verdicts = {0};

        if (link->is_full)
            continue;
        model.is_exact = i < pass->read_end;
        model.was_asked = false;
        ok = !model.is_exact || txlog_read(log, i, i + 1, err);
        change.answers = answers_for_link(pass->given, cursor->policy.answers, link, &scratch);
        change.before = change.after;
        change.after = link->schema;
        change.deltas = link->deltas;
        change.delta_count = link->delta_count;
        change.rows = model.is_exact ? &model.activity : NULL;
        ok = ok && (!change.rows || !pass->target ||
                    migration_find_hand_made(pass->target, cursor, &change, &kept, err));
        if (ok &&
            (change.before != change.after || link->delta_count || link->names_unknown_table)) {
            verdicts = verdicts_find(&change, &scratch);
            change.history = schema_history_copy(&verdicts.history, &kept);
            change.filter.renamed_in = names_copy(verdicts.filter.renamed_in, &kept);
            change.filter.renamed_out = names_copy(verdicts.filter.renamed_out, &kept);
        }
        if (verdicts.wants_rows || model.was_asked || link->names_unknown_table)
            pass->last_open = i;
        for (size_t j = 0; j < verdicts.doubt_count; j++)
            ARRAY_PUSH(pass->stops, pass->count,
                       (ForeseenStop){i, arena_strdup(pass->arena, verdicts.items[j].reason),
                                      arena_strdup(pass->arena, verdicts.items[j].hint)});
        pass_link(&model, &change, &verdicts);
        activity_free(&model.activity);
        arena_free(&scratch);
    }
    txlog_free(log);
    map_free(&model.rows);
    arena_free(&model.arena);
    arena_free(&kept);
    return ok;
}

bool stops_foresee(const ChainSource *source, size_t from, size_t end, const Cursor *cursor,
                   Target *target, Answers given, Arena *arena, ForeseenStops *out, Error *err)
{
    Pass pass = {source, from, end, cursor, target, given, .arena = arena, .last_open = from};
    bool ok = run_pass(&pass, err);

    *out =
        (ForeseenStops){arena_copy(arena, pass.stops, pass.count, sizeof *pass.stops), pass.count};
    free(pass.stops);
    pass.stops = NULL;
    pass.read_end = pass.last_open + 1;
    if (!ok || pass.last_open == from)
        return ok;
    if (run_pass(&pass, err))
        *out = (ForeseenStops){arena_copy(arena, pass.stops, pass.count, sizeof *pass.stops),
                               pass.count};
    else
        ok = err->kind != ERROR_TRANSIENT && err->kind != ERROR_STOPPED;
    free(pass.stops);
    return ok;
}
