#include "replay/schema/verdict.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/hints.h"
#include "replay/names.h"
#include "replay/schema/signs.h"

static const TableVerdict *doubt_on(const Signs *s, const char *name)
{
    for (size_t i = 0; i < s->result.count; i++)
        if (s->verdicts[i].trust == TABLE_IN_DOUBT && text_equal(s->verdicts[i].name, name))
            return &s->verdicts[i];
    return NULL;
}

static TableVerdict *judge(Signs *s, Trust trust, const Table *table, const char *fmt, va_list args)
{
    const char *name = names_of_table(table, s->arena);
    Buffer reason = {0};
    size_t place = 0;

    if (!filter_takes(&s->result.filter, table->schema, table->name) ||
        names_contain(s->change->left_out, name))
        return NULL;
    while (place < s->result.count && !text_equal(s->verdicts[place].name, name))
        place++;
    if (place == s->result.count)
        ARRAY_PUSH(s->verdicts, s->result.count, (TableVerdict){0});
    else if (s->verdicts[place].trust >= trust)
        return NULL;
    text_printable(slice_of(arena_vprintf(s->arena, fmt, args)), &reason);
    /* A table that only the rows name lasts no longer than their Activity. */
    s->verdicts[place] = (TableVerdict){.trust = trust,
                                        .schema = arena_strdup(s->arena, table->schema),
                                        .table = arena_strdup(s->arena, table->name),
                                        .name = name,
                                        .reason = arena_take(s->arena, &reason),
                                        .hint = ""};
    return &s->verdicts[place];
}

TableVerdict *signs_unproven(Signs *s, const Table *table, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    TableVerdict *verdict = judge(s, TABLE_UNPROVEN, table, fmt, args);
    va_end(args);
    return verdict;
}

void signs_inferred(Signs *s, const Table *table, const char *fmt, ...)
{
    TableVerdict *verdict = NULL;
    va_list args;

    /* This says more than a reason that the table has already. */
    for (size_t i = 0; i < s->result.count; i++)
        if (text_equal(s->verdicts[i].name, names_of_table(table, s->arena)))
            verdict = &s->verdicts[i];
    if (verdict && verdict->trust == TABLE_UNPROVEN && !verdict->is_inferred)
        *verdict = s->verdicts[--s->result.count];
    va_start(args, fmt);
    verdict = judge(s, TABLE_UNPROVEN, table, fmt, args);
    va_end(args);
    if (verdict)
        verdict->is_inferred = true;
}

TableVerdict *signs_doubt(Signs *s, const Table *table, const char *advice, const char *inferred,
                          const char *fmt, ...)
{
    Buffer hint = {0};
    va_list args;

    va_start(args, fmt);
    TableVerdict *verdict = judge(s, TABLE_IN_DOUBT, table, fmt, args);
    va_end(args);
    s->cannot_wait |= s->judges_values && (verdict || doubt_on(s, names_of_table(table, s->arena)));
    if (!verdict) {
        /* One doubt with no best reading is enough to rule --accept-inferred out for the table. */
        for (size_t i = 0; !inferred && i < s->result.count; i++)
            if (text_equal(s->verdicts[i].name, names_of_table(table, s->arena)))
                s->verdicts[i].can_infer = false;
        return NULL;
    }
    buffer_puts(&hint, HINT_HEAL);
    if (advice) {
        buffer_puts(&hint, ". Or, ");
        text_printable(slice_of(advice), &hint);
    }
    if (inferred) {
        buffer_puts(&hint, ". Or add --accept-inferred, which ");
        text_printable(slice_of(inferred), &hint);
    }
    verdict->hint = arena_take(s->arena, &hint);
    verdict->can_infer = inferred != NULL;
    return verdict;
}

bool signs_is_held(const Signs *s, const Table *table)
{
    return filter_takes(&s->change->filter, table->schema, table->name) &&
           (s->change->left_out.count == 0 ||
            !names_contain(s->change->left_out, names_of_table(table, s->arena)));
}

bool signs_has_rows(const Signs *s, const Table *table, const char *column)
{
    const SchemaChange *change = s->change;

    return !change->count || !signs_is_held(s, table) ||
           change->count(change->count_context, table, column, 1) > 0;
}

const TableActivity *signs_rows(Signs *s, const Table *table)
{
    if (s->change->rows)
        return activity_of(s->change->rows, table->schema, table->name);
    s->result.wants_rows = true;
    return NULL;
}

/* Names may themselves hold dots and equals signs, so an answer is matched, never split. */
static const char *after_prefix(const char *text, const char *prefix)
{
    return text && text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

const char *signs_answer(Names answers, const Table *table, const char *path, const char **whole)
{
    for (size_t i = 0; i < answers.count; i++) {
        const char *starts[] = {answers.items[i],
                                after_prefix(after_prefix(answers.items[i], table->schema), ".")};

        for (size_t j = 0; j < ARRAY_LEN(starts); j++) {
            const char *rest =
                after_prefix(after_prefix(after_prefix(starts[j], table->name), path), "=");
            *whole = answers.items[i];
            if (rest)
                return rest;
        }
    }
    return NULL;
}

void signs_answer_used(Signs *s, const char *whole)
{
    s->result.answers_used = names_with(s->result.answers_used, whole, s->arena);
}

const char *signs_flag(Signs *s, const char *flag, const char *old, const char *new)
{
    const char *value = new ? arena_printf(s->arena, "%s=%s", old, new) : old;
    bool plain = true;
    Buffer text = {0};

    for (const char *c = value; *c; c++)
        plain &= isalnum((unsigned char)*c) || strchr("_.=-", *c);
    buffer_printf(&text, "%s %s", flag, plain ? "" : "'");
    for (const char *c = value; *c; c++) {
        if (*c == '\'')
            buffer_puts(&text, "'\\'");
        buffer_putc(&text, *c);
    }
    buffer_puts(&text, plain ? "" : "'");
    return arena_take(s->arena, &text);
}

void signs_rename(Signs *s, Rename rename)
{
    s->result.renames = renames_with(s->result.renames, rename, s->arena);
}

void signs_old_name(Signs *s, Rename rename)
{
    Renames *known = &s->result.history.old_names;
    Rename *items = arena_copy(s->arena, known->items, known->count, sizeof *items);

    /* Names that were given up before now lead to the newest one. */
    for (Rename *old = items; old < items + known->count; old++) {
        const char **table = old->kind == RENAME_TABLE ? &old->to : &old->table;
        const char **column = old->kind == RENAME_COLUMN ? &old->to : &old->column;

        if (!text_equal(old->schema, rename.schema) || !text_equal(*table, rename.table))
            continue;
        if (rename.kind == RENAME_TABLE)
            *table = rename.to;
        else if (rename.kind == RENAME_COLUMN && text_equal(*column, rename.from))
            *column = rename.to;
        else if (rename.kind == RENAME_LABEL && old->kind == RENAME_LABEL &&
                 text_equal(old->column, rename.column) && text_equal(old->to, rename.from))
            old->to = rename.to;
    }
    *known = renames_with((Renames){items, known->count}, rename, s->arena);
}

bool signs_name_extends(const char *copy, const char *base)
{
    size_t length = strlen(base);

    for (const char *at = strstr(copy, base); at && *base; at = strstr(at + 1, base))
        if ((at == copy || !isalnum((unsigned char)at[-1])) && !islower((unsigned char)at[length]))
            return !text_equal(copy, base);
    return false;
}

bool signs_name_replaces(const char *copy, const char *base)
{
    /* What people and online schema change tools (gh-ost, pt-osc, LHM, pg-osc) call the copy that
     * they are about to swap in. "tmp" and "staging" are not here: those are more often merged into
     * the table and then dropped. */
    static const char *const words[] = {"new",  "next",    "gho",  "ghost", "shadow",
                                        "swap", "rebuild", "lhmn", "pgosc"};

    if (!signs_name_extends(copy, base))
        return false;
    for (const char *at = copy; *at; at += *at != '\0') {
        Slice word = {at, strcspn(at, "_0123456789")};

        for (size_t i = 0; i < ARRAY_LEN(words); i++)
            if (slice_is_caseless(word, words[i]) && !strstr(base, words[i]))
                return true;
        at += word.size;
    }
    return false;
}

/* Where rows for the table of that name go: to itself, or to what it was renamed to. */
static const Table *table_for_rows(const Signs *s, const TableActivity *rows)
{
    const Table *table = schema_table(s->change->after, rows->schema, rows->name);
    Renames old_names = s->result.history.old_names;

    for (size_t i = 0; !table && i < old_names.count; i++) {
        const Rename *old = &old_names.items[i];
        if (old->kind == RENAME_TABLE && text_equal(old->from, rows->name))
            table = schema_table(s->change->after, rows->schema, old->to);
    }
    return table;
}

bool signs_is_old_name(const Signs *s, const Table *table)
{
    return table_for_rows(s, &(TableActivity){.schema = table->schema, .name = table->name});
}

bool signs_knows_column(const Signs *s, const Table *table, const char *column)
{
    const Table *origin = s->origins[table - s->change->after->tables];
    Renames old_names = s->result.history.old_names;

    if (table_column(table, column) >= 0 || (origin && table_column(origin, column) >= 0) ||
        names_contain(s->change->history.retired_columns,
                      names_of_column(table, slice_of(column), s->arena)))
        return true;
    for (size_t i = 0; i < old_names.count; i++)
        if (old_names.items[i].kind == RENAME_COLUMN &&
            text_equal(old_names.items[i].table, table->name) &&
            text_equal(old_names.items[i].from, column))
            return true;
    return false;
}

/* A column that was added and dropped within one link was a scratch column, or took the place of
 * another: add, fill, drop the old one, rename. */
static void doubt_unknown_columns(Signs *s, const Table *table, const TableActivity *rows)
{
    for (const RowShape *shape = rows->shapes; shape < rows->shapes + rows->shape_count; shape++) {
        for (size_t i = 0; i < shape->columns.count; i++) {
            const char *column = shape->columns.items[i], *kept = "COLUMN";

            if (signs_knows_column(s, table, column))
                continue;
            for (size_t j = 0; j < table->column_count; j++)
                if (signs_name_extends(column, table->columns[j].name))
                    kept = table->columns[j].name;
            const char *old = arena_printf(s->arena, "%s.%s", table->name, column);
            Names *retired = &s->result.history.retired_columns;
            *retired =
                names_with(*retired, names_of_column(table, slice_of(column), s->arena), s->arena);
            signs_doubt(s, table,
                        arena_printf(s->arena, "if it took another column's place, add %s",
                                     signs_flag(s, "--rename", old, kept)),
                        "loses that column's values",
                        "a record of %s names column \"%s\", which no manifest describes",
                        names_of_table(table, s->arena), column);
        }
    }
}

/* Whether rows could be those of table under another name. */
static bool rows_fit(const TableActivity *rows, const Table *table)
{
    size_t stored = 0;

    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (*column->generated)
            continue;
        if (!activity_has_columns(rows, column->name, column->name))
            return false;
        stored++;
    }
    return stored > 0;
}

/* A table that no manifest describes lived only within the link, or is new to a writer that reads
 * only the tables it knows. If it has another's columns, it may have been swapped in for that. */
static void doubt_unknown_table(Signs *s, const TableActivity *rows)
{
    const Schema *after = s->change->after;
    const Table unknown = {.schema = rows->schema, .name = rows->name};
    const char *name = names_of_table(&unknown, s->arena);
    const char *advice = arena_printf(
        s->arena, "create the table in the target as the source has it. Or add %s, which loses %s",
        signs_flag(s, "--exclude-table", rows->name, NULL), "its rows");

    for (size_t i = 0; i < after->table_count; i++) {
        const Table *table = &after->tables[i];

        if (!s->origins[i] || !rows_fit(rows, table))
            continue;
        if (!signs_name_replaces(rows->name, table->name) ||
            signs_keeps_index_name(s->origins[i], table)) {
            signs_unproven(s, table, "table %s may have been replaced by %s, which had its columns",
                           names_of_table(table, s->arena), name);
            continue;
        }
        advice = arena_printf(s->arena, "if it was swapped in, add %s",
                              signs_flag(s, "--rename", rows->name, table->name));
        signs_doubt(s, table, advice, "keeps the old rows and loses the new ones",
                    "table %s seems to have been replaced by %s, which was filled with rows of its "
                    "shape and is gone",
                    names_of_table(table, s->arena), name);
    }
    if (!names_contain(s->change->hand_made, name))
        signs_doubt(s, &unknown, advice, "loses those rows too",
                    "the chain has rows for table %s, which its manifests do not describe", name);
}

static void doubt_rows(Signs *s, const Activity *activity)
{
    for (size_t i = 0; i < activity->count; i++) {
        const TableActivity *rows = activity->tables[i];
        const Table *table = table_for_rows(s, rows);

        if (table)
            doubt_unknown_columns(s, table, rows);
        else if (!schema_table(s->change->before, rows->schema, rows->name))
            doubt_unknown_table(s, rows);
    }
}

static bool cascades(const ForeignKey *key)
{
    return key->on_delete == FK_CASCADE || key->on_delete == FK_SET_NULL ||
           key->on_update == FK_CASCADE || key->on_update == FK_SET_NULL;
}

/* Returns whether child came into doubt through one of the keys that definition has. */
static bool spread_to(Signs *s, const Table *child, const Table *definition)
{
    for (size_t i = 0; definition && i < definition->foreign_key_count; i++) {
        const ForeignKey *key = &definition->foreign_keys[i];

        if (cascades(key) &&
            (doubt_on(s, key->parent_table) ||
             names_contain(s->change->left_out, key->parent_table)) &&
            signs_doubt(s, child, NULL, "cascades from the rows that the target has",
                        "changes to %s, which is in doubt, cascade into %s unrecorded",
                        key->parent_table, child->name))
            return true;
    }
    return false;
}

/* MySQL logs no cascade, so replay works each one out from the parent's changes. A child is then
 * only as right as its parent. */
static void spread_along_cascades(Signs *s)
{
    const Schema *after = s->change->after;

    for (bool spread = true; spread;) {
        spread = false;
        for (size_t i = 0; i < after->table_count; i++)
            spread |= spread_to(s, &after->tables[i], &after->tables[i]) ||
                      spread_to(s, &after->tables[i], s->origins[i]);
    }
}

/* An old name that the schema uses again means the new thing from here on. */
static void forget_reused_names(Signs *s)
{
    Renames *known = &s->result.history.old_names;
    Rename *kept = arena_alloc(s->arena, known->count, sizeof *kept);
    const Schema *after = s->change->after;
    size_t count = 0;

    for (size_t i = 0; i < known->count; i++) {
        const Rename *old = &known->items[i];
        const Table *table =
            schema_table(after, old->schema, old->kind == RENAME_TABLE ? old->to : old->table);
        int place =
            table ? table_column(table, old->kind == RENAME_LABEL ? old->column : old->to) : -1;
        bool holds;

        if (old->kind == RENAME_TABLE)
            holds = table && !schema_table(after, old->schema, old->from);
        else if (old->kind == RENAME_COLUMN)
            holds = place >= 0 && table_column(table, old->from) < 0;
        else
            holds = place >= 0 &&
                    !names_contain(type_base(&table->columns[place].type)->labels, old->from);
        if (holds)
            kept[count++] = *old;
    }
    *known = (Renames){kept, count};
}

static bool rows_fit_before(const Signs *s, const Activity *activity)
{
    for (size_t i = 0; i < activity->count; i++) {
        const TableActivity *rows = activity->tables[i];
        const Table *table = schema_table(s->change->before, rows->schema, rows->name);

        if (!filter_takes(&s->result.filter, rows->schema, rows->name))
            continue;
        for (size_t j = 0; table && j < rows->shape_count; j++)
            for (size_t k = 0; k < rows->shapes[j].columns.count; k++)
                if (table_column(table, rows->shapes[j].columns.items[k]) < 0)
                    return false;
        if (!table)
            return false;
    }
    return true;
}

/* Whoever stops inside a link that renames or swaps something most likely wants what was there
 * before. If no row up to the stop shows the new schema, the old one stays. */
static void defer_if_harmless(Signs *s)
{
    const SchemaChange *change = s->change;
    bool has_doubt = false;

    for (size_t i = 0; i < s->result.count; i++)
        has_doubt |= s->verdicts[i].trust == TABLE_IN_DOUBT;
    if (s->cannot_wait || (!has_doubt && s->result.renames.count == 0))
        return;
    s->result.wants_rows |= !change->rows;
    if (!change->rows || !rows_fit_before(s, change->rows))
        return;

    Names touched = {0}, doubted = {0};
    for (size_t i = 0; i < s->result.count; i++) {
        touched = names_with(touched, s->verdicts[i].name, s->arena);
        if (s->verdicts[i].trust == TABLE_IN_DOUBT)
            doubted = names_with(doubted, s->verdicts[i].name, s->arena);
    }
    for (size_t i = 0; i < s->result.renames.count; i++) {
        const Rename *rename = &s->result.renames.items[i];
        touched =
            names_with(touched, names_qualify(rename->schema, rename->table, s->arena), s->arena);
    }
    free(s->verdicts);
    s->verdicts = NULL;
    s->result = (Verdicts){.deferred = true, .filter = change->filter, .history = change->history};
    for (size_t i = 0; i < change->before->table_count; i++) {
        const char *name = names_of_table(&change->before->tables[i], s->arena);
        if (names_contain(touched, name))
            signs_inferred(s, &change->before->tables[i],
                           "table %s is as it was before a schema change, which may have come "
                           "before the point asked for",
                           name);
    }
    for (const Table *t = change->after->tables;
         t < change->after->tables + change->after->table_count; t++) {
        const char *name = names_of_table(t, s->arena);
        if (names_contain(doubted, name) && !schema_table(change->before, t->schema, t->name))
            signs_inferred(
                s, t, "table %s is left out, though it may have come before the point asked for",
                name);
    }
}

Verdicts verdicts_find(const SchemaChange *change, Arena *arena)
{
    const Schema *after = change->after;
    Signs s = {.change = change,
               .result = {.filter = change->filter, .history = change->history},
               .origins = arena_alloc(arena, after->table_count, sizeof(const Table *)),
               .arena = arena};

    signs_of_tables(&s);
    for (size_t i = 0; i < after->table_count; i++)
        if (s.origins[i] && signs_is_held(&s, s.origins[i]))
            signs_of_renames(&s, s.origins[i], &after->tables[i]);

    /* A rename keeps each table at its place in the schema. */
    const Schema *renamed = renames_apply(change->before, s.result.renames, arena);
    s.judges_values = true;
    for (size_t i = 0; i < after->table_count; i++) {
        const Table *old = s.origins[i];
        if (old && signs_is_held(&s, old))
            signs_of_columns(&s, old, &renamed->tables[old - change->before->tables],
                             &after->tables[i]);
    }
    forget_reused_names(&s);
    if (change->rows)
        doubt_rows(&s, change->rows);
    s.judges_values = false;
    if (after->dialect == DIALECT_MYSQL)
        spread_along_cascades(&s);
    if (change->stops_inside)
        defer_if_harmless(&s);

    TableVerdict *sorted = arena_alloc(arena, s.result.count, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < s.result.count; i++)
        if (s.verdicts[i].trust == TABLE_IN_DOUBT)
            sorted[count++] = s.verdicts[i];
    s.result.doubt_count = count;
    for (size_t i = 0; i < s.result.count; i++)
        if (s.verdicts[i].trust != TABLE_IN_DOUBT)
            sorted[count++] = s.verdicts[i];
    s.result.items = sorted;
    s.result.fills = arena_copy(arena, s.fills, s.result.fill_count, sizeof *s.fills);
    free(s.verdicts);
    free(s.fills);
    return s.result;
}

const TableVerdict *verdict_on(const Verdicts *verdicts, const char *name)
{
    for (size_t i = 0; i < verdicts->count; i++)
        if (text_equal(verdicts->items[i].name, name))
            return &verdicts->items[i];
    return NULL;
}

bool verdicts_suspect_table(const Schema *followed, const char *name)
{
    /* PostgreSQL's writer may not know a table that lasts, and a swap there shows in the name of a
     * key, if there is one. */
    for (const Table *t = followed->tables; t < followed->tables + followed->table_count; t++)
        if (t->dialect != DIALECT_POSTGRES || signs_name_replaces(name, t->name) || !t->primary_key)
            return true;
    return false;
}

SchemaHistory schema_history_copy(const SchemaHistory *history, Arena *arena)
{
    return (SchemaHistory){.added_columns = names_copy(history->added_columns, arena),
                           .retired_columns = names_copy(history->retired_columns, arena),
                           .old_names = renames_copy(history->old_names, arena)};
}

bool schema_change_fills(const SchemaChange *change, const Table *table, const Column *added)
{
    for (size_t i = 0; i < change->delta_count; i++) {
        const Delta *delta = &change->deltas[i];

        if (delta->kind == DELTA_ALTER_TABLE && text_equal(delta->table, table->name) &&
            (!*table->schema || text_equal(delta->schema, table->schema)) &&
            names_contain(delta->filled, added->name))
            return true;
    }
    return false;
}
