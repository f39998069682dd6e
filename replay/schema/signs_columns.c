/* Finds which old column each column of a table is, and what became of its values. */
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/chunk/cell.h"
#include "replay/names.h"
#include "replay/schema/evolve.h"
#include "replay/schema/signs.h"
#include "replay/schema/widen.h"
#include "replay/target/diff.h"
#include "replay/target/traits.h"

/* One table, before and after. Generated columns hold no values of their own, and are passed over.
 */
typedef struct {
    Signs *s;
    const Table *old, *now;
    const char *name;
    const Column *
        *origins; /* for each column of now, the one of old whose values it has; or NULL */
} Pairing;

static const Column *stored_column(const Table *table, const char *name)
{
    int place = table_column(table, name);

    return place < 0 || *table->columns[place].generated ? NULL : &table->columns[place];
}

static const Column **origin_of(const Pairing *p, const Column *now)
{
    return &p->origins[now - p->now->columns];
}

/* No column has its name any more, nor its values. */
static bool is_gone(const Pairing *p, const Column *old)
{
    for (size_t i = 0; i < p->now->column_count; i++)
        if (p->origins[i] == old)
            return false;
    return !*old->generated && table_column(p->now, old->name) < 0;
}

static bool is_new(const Pairing *p, const Column *now)
{
    return !*now->generated && !*origin_of(p, now) && table_column(p->old, now->name) < 0;
}

static bool keeps_values(const Pairing *p, const Column *old, const Column *now)
{
    Type wide;

    return diff_same_type(&old->type, &now->type) ||
           widen_types(&old->type, &now->type, p->s->arena, &wide);
}

/* Two columns that one row has together were not one column. */
static bool were_both_there(const Pairing *p, const Column *old, const Column *now)
{
    return activity_has_columns(signs_rows(p->s, p->old), old->name, now->name) ||
           activity_has_columns(signs_rows(p->s, p->now), old->name, now->name);
}

/* Whether the target, or a row of the link, has a value that a rename would carry over. */
static bool has_values(const Pairing *p, const Column *old)
{
    return signs_has_rows(p->s, p->old, old->name) ||
           activity_has_value(signs_rows(p->s, p->old), old->name) ||
           activity_has_value(signs_rows(p->s, p->now), old->name) || !p->s->change->rows;
}

static const char *advise_rename(const Pairing *p, const char *old, const char *now)
{
    Arena *arena = p->s->arena;

    return arena_printf(
        arena, "if %s was renamed to %s, add %s", old, now,
        signs_flag(p->s, "--rename", arena_printf(arena, "%s.%s", p->now->name, old), now));
}

/* The operator may call the table by its old name or its new one. */
static const char *find_answer(const Pairing *p, Names answers, const char *path,
                               const char **whole)
{
    const char *answer = signs_answer(answers, p->now, path, whole);

    return answer ? answer : signs_answer(answers, p->old, path, whole);
}

/* The column that --rename gives for old_name. It may be written with its table. */
static const Column *answered_column(const Pairing *p, const char *old_name, const char **whole)
{
    const char *new = find_answer(p, p->s->change->answers.renames,
                                  arena_printf(p->s->arena, ".%s", old_name), whole);
    const char *dot = new ? strrchr(new, '.') : NULL;

    if (!new || table_column(p->now, old_name) >= 0)
        return NULL;
    const Column *now = stored_column(p->now, new);
    return !now && dot ? stored_column(p->now, dot + 1) : now;
}

static void take_answers(Pairing *p)
{
    Signs *s = p->s;
    const char *whole;

    for (const Column *old = p->old->columns; old < p->old->columns + p->old->column_count; old++) {
        const Column *now = is_gone(p, old) ? answered_column(p, old->name, &whole) : NULL;
        if (now) {
            *origin_of(p, now) = old;
            signs_answer_used(s, whole);
        }
    }

    /* A column that was added, filled and renamed within the link shows only in its rows. */
    const TableActivity *rows =
        s->change->rows ? activity_of(s->change->rows, p->now->schema, p->now->name) : NULL;
    for (size_t i = 0; rows && i < rows->shape_count; i++) {
        for (size_t j = 0; j < rows->shapes[i].columns.count; j++) {
            const char *made = rows->shapes[i].columns.items[j];
            const Column *now = answered_column(p, made, &whole);

            if (!now || signs_knows_column(s, p->now, made))
                continue;
            *origin_of(p, now) = NULL;
            signs_answer_used(s, whole);
            signs_old_name(
                s, (Rename){RENAME_COLUMN, p->now->schema, p->now->name, "", made, now->name});
            signs_unproven(s, p->now, "column %s.%s was replaced by %s, as --rename says", p->name,
                           now->name, made);
        }
    }
}

static bool index_follows(const Index *a, const Index *b, const Column *old, const Column *now)
{
    for (size_t i = 0; a && b && i < a->part_count && i < b->part_count; i++)
        if (text_equal(a->parts[i].column, old->name) && text_equal(b->parts[i].column, now->name))
            return text_equal(a->name, b->name);
    return false;
}

/* An index or a foreign key goes when its column is dropped, and follows it through a rename. */
static bool keys_follow(const Pairing *p, const Column *old, const Column *now)
{
    const Table *a = p->old, *b = p->now;

    for (size_t i = 0; i < a->index_count; i++)
        for (size_t j = 0; j < b->index_count; j++)
            if (index_follows(&a->indexes[i], &b->indexes[j], old, now))
                return true;
    for (size_t i = 0; i < a->foreign_key_count; i++)
        for (size_t j = 0; j < b->foreign_key_count; j++)
            if (text_equal(a->foreign_keys[i].name, b->foreign_keys[j].name) &&
                names_contain(a->foreign_keys[i].columns, old->name) &&
                names_contain(b->foreign_keys[j].columns, now->name) &&
                a->foreign_keys[i].columns.count == 1)
                return true;
    return index_follows(a->primary_key, b->primary_key, old, now);
}

/* The old columns in [old, old_end) and the new ones in [now, now_end) lie between the same two
 * columns that stay, or after the last of them. */
typedef struct {
    const Column *old, *old_end, *now, *now_end;
} Stretch;

/* The one column of the stretch that went and that now can be; NULL if there are none or several.
 */
static const Column *only_candidate(const Pairing *p, Stretch stretch, const Column *now)
{
    const Column *found = NULL;

    for (const Column *old = stretch.old; old < stretch.old_end; old++) {
        if (!is_gone(p, old) || !keeps_values(p, old, now))
            continue;
        if (found)
            return NULL;
        found = old;
    }
    return found;
}

/* PostgreSQL only appends columns, so a new name with an older column after it is an old column.
 * MySQL can put a column anywhere, so there the type has to agree too. */
static void pair_by_place(Pairing *p, Stretch stretch)
{
    bool appends_only = p->now->dialect == DIALECT_POSTGRES;
    size_t gone = 0, came = 0;

    for (const Column *old = stretch.old; old < stretch.old_end; old++)
        gone += is_gone(p, old);
    for (const Column *now = stretch.now; now < stretch.now_end; now++)
        came += is_new(p, now);
    if (came > gone || (came < gone && !appends_only))
        return;
    for (const Column *now = stretch.now; now < stretch.now_end; now++) {
        if (!is_new(p, now))
            continue;
        while (stretch.old < stretch.old_end && !is_gone(p, stretch.old))
            stretch.old++;

        const Column *old = came == gone ? stretch.old : only_candidate(p, stretch, now);
        if (!old || old == stretch.old_end)
            return;
        if ((appends_only || diff_same_type(&old->type, &now->type)) &&
            !were_both_there(p, old, now))
            *origin_of(p, now) = old;
        stretch.old = old + 1;
    }
}

static void pair_renamed(Pairing *p)
{
    const Column *old_end = p->old->columns + p->old->column_count;
    const Column *now_end = p->now->columns + p->now->column_count;
    Stretch stretch = {.old = p->old->columns, .now = p->now->columns};

    for (const Column *now = p->now->columns; now < now_end; now++)
        for (const Column *old = p->old->columns; old < old_end && is_new(p, now); old++)
            if (is_gone(p, old) && keys_follow(p, old, now) && !were_both_there(p, old, now))
                *origin_of(p, now) = old;
    for (const Column *now = p->now->columns; now < now_end; now++) {
        const Column *old = *origin_of(p, now);
        if (!old || old < stretch.old)
            continue;
        stretch.old_end = old;
        stretch.now_end = now;
        pair_by_place(p, stretch);
        stretch = (Stretch){.old = old + 1, .now = now + 1};
    }
}

/* Whether now stands after a column that was behind it. */
static bool fell_behind(const Pairing *p, const Column *now)
{
    for (const Column *other = p->now->columns; other < now; other++)
        if (*origin_of(p, other) && *origin_of(p, other) > *origin_of(p, now))
            return true;
    return false;
}

/* The usual way to rewrite a column is to add n2, fill it, drop n and rename n2 to n. If n was
 * last, the final link looks just like a drop of n2. */
static void weigh_swap(Pairing *p, const Column *gone, const Column *now)
{
    Signs *s = p->s;
    const Column *own = *origin_of(p, now);
    bool appends_only = p->now->dialect == DIALECT_POSTGRES;
    bool took_its_place = appends_only && gone > own && fell_behind(p, now);
    bool took_its_type = !diff_same_type(&own->type, &now->type);
    bool was_to_replace = signs_name_replaces(gone->name, now->name);
    bool is_recent = names_contain(s->change->history.added_columns,
                                   names_of_column(p->old, slice_of(gone->name), s->arena));

    if (took_its_place || (took_its_type && (was_to_replace || is_recent))) {
        *origin_of(p, now) = gone;
        return;
    }
    /* In PostgreSQL, now would have moved behind every column that stays and was before gone. */
    for (const Column *between = own + 1; appends_only && between < gone; between++)
        if (stored_column(p->now, between->name))
            return;
    if ((was_to_replace || is_recent) && (gone > own || !appends_only) && has_values(p, gone))
        signs_doubt(s, p->now, advise_rename(p, gone->name, now->name),
                    arena_printf(s->arena, "loses the values of %s: right only if it was dropped",
                                 gone->name),
                    "column %s.%s went after it was filled, and may have taken the place of %s",
                    p->name, gone->name, now->name);
}

static void find_swaps(Pairing *p)
{
    for (const Column *old = p->old->columns; old < p->old->columns + p->old->column_count; old++)
        for (const Column *now = p->now->columns;
             now < p->now->columns + p->now->column_count && is_gone(p, old); now++)
            if (*origin_of(p, now) && text_equal((*origin_of(p, now))->name, now->name) &&
                diff_same_type(&old->type, &now->type) && signs_name_extends(old->name, now->name))
                weigh_swap(p, old, now);
}

/* In PostgreSQL a renamed column keeps its place among those that stay. */
static bool keeps_place(const Pairing *p, const Column *old, const Column *now)
{
    for (size_t i = 0; p->now->dialect == DIALECT_POSTGRES && i < p->now->column_count; i++)
        if (p->origins[i] && (p->origins[i] < old) != (&p->now->columns[i] < now))
            return false;
    return true;
}

/* Judges what is left after the renames that the chain shows. */
static void doubt_unpaired(Pairing *p)
{
    Signs *s = p->s;
    const Column *old_end = p->old->columns + p->old->column_count;
    const Column *now_end = p->now->columns + p->now->column_count;
    bool follows_new = false;

    for (const Column *now = p->now->columns; now < now_end; now++)
        for (const Column *old = p->old->columns; old < old_end && is_new(p, now); old++)
            if (is_gone(p, old) && keeps_values(p, old, now) && keeps_place(p, old, now) &&
                !were_both_there(p, old, now) && has_values(p, old))
                signs_doubt(s, p->now, advise_rename(p, old->name, now->name),
                            arena_printf(s->arena,
                                         "loses the values of %s: right only if it was dropped",
                                         old->name),
                            "table %s lost column %s and gained column %s, which may be a rename",
                            p->name, old->name, now->name);
    for (const Column *now = p->now->columns; now < now_end; now++) {
        const Column *old = *origin_of(p, now);

        follows_new |= is_new(p, now);
        if (!old || !text_equal(old->name, now->name) || !(follows_new || fell_behind(p, now)))
            continue;
        if (p->now->dialect == DIALECT_POSTGRES &&
            (signs_has_rows(s, p->old, NULL) || signs_rows(s, p->old) || !s->change->rows))
            signs_doubt(
                s, p->now, NULL, "keeps its old values, though the source may not have",
                "column %s.%s changed places, so it was dropped and added again or renamed, "
                "and no link holds what became of its old values",
                p->name, now->name);
    }
}

static const Type *innermost(const Type *type)
{
    while (type->element)
        type = type->element;
    return type;
}

static void rename_label(Pairing *p, const Column *now, const char *from, const char *to)
{
    Signs *s = p->s;
    const Rename rename = {RENAME_LABEL, p->now->schema, p->now->name, now->name, from, to};
    bool is_shared = false;

    /* A named type is renamed once, for all its columns. */
    for (size_t i = 0; i < s->result.renames.count; i++) {
        const Rename *done = &s->result.renames.items[i];
        is_shared |= done->kind == RENAME_LABEL && text_equal(done->from, from) &&
                     rename_reaches(s->change->after, done, p->now, now);
    }
    if (!is_shared)
        signs_rename(s, rename);
    signs_old_name(s, rename);
    if (now->type.kind == TYPE_ARRAY || type_base(&now->type)->kind == TYPE_ARRAY)
        signs_doubt(s, p->now, NULL, "may leave the old label in them",
                    "label '%s' was renamed to '%s', and the arrays in %s.%s may hold it", from, to,
                    p->name, now->name);
    signs_inferred(s, p->now, "label '%s' of %s.%s was renamed to '%s'", from, p->name, now->name,
                   to);
}

/* Labels that went and as many that came, between the same two that stay, were renamed. */
static void find_label_renames(Pairing *p, const Column *old, const Column *now)
{
    const Type *from = innermost(&old->type), *to = innermost(&now->type);
    Names a = from->labels, b = to->labels;
    bool *taken = arena_alloc(p->s->arena, a.count + 1, sizeof *taken);
    const char *whole;

    if (from->kind != TYPE_ENUM || to->kind != TYPE_ENUM)
        return;
    for (size_t i = 0; i < a.count; i++) {
        const char *path = arena_printf(p->s->arena, ".%s.%s", now->name, a.items[i]);
        const char *new = find_answer(p, p->s->change->answers.renames, path, &whole);

        taken[i] =
            new && !names_contain(b, a.items[i]) && names_contain(b, new) && !names_contain(a, new);
        if (taken[i]) {
            rename_label(p, now, a.items[i], new);
            signs_answer_used(p->s, whole);
            taken[a.count] = true;
        }
    }
    /* A type of another name was made afresh, and its values converted by some expression. */
    if (taken[a.count] || !text_equal(from->name, to->name))
        return;
    for (size_t i = 0, j = 0; i < a.count && j < b.count; i++, j++) {
        size_t gone = 0, came = 0;

        while (i + gone < a.count && !names_contain(b, a.items[i + gone]))
            gone++;
        while (j + came < b.count && !names_contain(a, b.items[j + came]))
            came++;
        for (size_t k = 0; gone == came && k < gone; k++)
            rename_label(p, now, a.items[i + k], b.items[j + k]);
        i += gone;
        j += came;
        if (i < a.count && j < b.count && !text_equal(a.items[i], b.items[j]))
            return;
    }
}

void signs_of_renames(Signs *s, const Table *old, const Table *now)
{
    Pairing p = {.s = s, .old = old, .now = now};
    const Column *end = now->columns + now->column_count;
    bool is_same = old->column_count == now->column_count;

    for (size_t i = 0; is_same && i < now->column_count; i++)
        is_same = text_equal(old->columns[i].name, now->columns[i].name) &&
                  diff_same_type(&old->columns[i].type, &now->columns[i].type);
    if (is_same && s->change->answers.renames.count == 0)
        return;
    p.name = names_of_table(now, s->arena);
    p.origins = arena_alloc(s->arena, now->column_count, sizeof(const Column *));
    for (const Column *column = now->columns; column < end; column++)
        if (!*column->generated)
            *origin_of(&p, column) = stored_column(old, column->name);
    take_answers(&p);
    pair_renamed(&p);
    find_swaps(&p);
    doubt_unpaired(&p);
    for (const Column *column = now->columns; s->change->blanks_values && column < end; column++) {
        const Column *origin = *origin_of(&p, column);

        if (!origin || keeps_values(&p, origin, column) || type_base(&column->type)->labels.count ||
            index_has_column(now->primary_key, column->name))
            continue;
        *origin_of(&p, column) = NULL;
        signs_inferred(s, now, "the old values of %s.%s could not be cast, and are NULL", p.name,
                       column->name);
    }

    for (const Column *column = now->columns; column < end; column++) {
        const Column *origin = *origin_of(&p, column);
        const Column *own = *column->generated ? NULL : stored_column(old, column->name);
        Rename rename = {RENAME_COLUMN, now->schema, now->name, "", column->name, ""};

        if (own && own != origin) {
            rename.to = arena_printf(s->arena, REPLACED_PREFIX "%td", own - old->columns + 1);
            signs_rename(s, rename);
        }
        if (origin && own != origin) {
            rename.from = origin->name;
            rename.to = column->name;
            signs_rename(s, rename);
            signs_old_name(s, rename);
            signs_inferred(s, now, "column %s.%s was renamed to %s", p.name, origin->name,
                           column->name);
        }
        if (own && own != origin && s->change->stops_inside)
            signs_doubt(s, now, "choose a point at the end of a link", "takes that as done",
                        "column %s.%s was replaced, and no link says whether that was before the "
                        "point asked for",
                        p.name, column->name);
    }
    for (const Column *column = now->columns; column < end; column++)
        if (*origin_of(&p, column))
            find_label_renames(&p, *origin_of(&p, column), column);
}

/* As in SQL, NULL is no value and 'NULL' is a word. Other text needs no quotes. */
static const char *read_fill(const char *typed, Arena *arena)
{
    size_t length = strlen(typed);
    Buffer value = {0};

    if (slice_is_caseless(slice_of(typed), "null"))
        return NULL;
    if (length < 2 || typed[0] != '\'' || typed[length - 1] != '\'')
        return typed;
    for (size_t i = 1; i < length - 1; i += typed[i] == '\'' && typed[i + 1] == '\'' ? 2 : 1)
        buffer_putc(&value, typed[i]);
    return arena_take(arena, &value);
}

static bool take_fill(Pairing *p, const Column *added)
{
    Signs *s = p->s;
    const char *whole;
    const char *typed = find_answer(p, s->change->answers.fills,
                                    arena_printf(s->arena, ".%s", added->name), &whole);
    Column filled = *added;
    Error misfit;
    Cell cell;

    if (!typed)
        return false;
    signs_answer_used(s, whole);
    filled.default_kind = DEFAULT_LITERAL;
    filled.default_text = read_fill(typed, s->arena);

    Names labels = type_base(&added->type)->labels;
    bool fits = added->nullable;
    if (filled.default_text)
        fits = cell_from_default(&filled, p->now->dialect, s->arena, &cell, &misfit) &&
               (type_base(&added->type)->kind != TYPE_ENUM ||
                names_contain(labels, filled.default_text));
    if (!fits) {
        Buffer type = {0};
        type_describe(&added->type, &type);
        signs_doubt(s, p->now, "give --fill a value that the column can hold", NULL,
                    "--fill gives %s for column %s.%s, which is %s%s", typed, p->name, added->name,
                    arena_take(s->arena, &type), added->nullable ? "" : " NOT NULL");
        return true;
    }
    ARRAY_PUSH(s->fills, s->result.fill_count,
               (ColumnFill){names_of_column(p->now, slice_of(added->name), s->arena),
                            filled.default_text});
    signs_unproven(s, p->now, "column %s.%s was added; its old rows hold %.60s, as --fill says",
                   p->name, added->name, typed);
    return true;
}

/* Whether the link has too few updates and deletes to reach every row that the table had. */
static bool leaves_old_rows(const Pairing *p)
{
    const SchemaChange *change = p->s->change;
    const TableActivity *names[] = {signs_rows(p->s, p->old), signs_rows(p->s, p->now)};
    uint64_t reached = 0;

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        if (!names[i] || (i > 0 && names[i] == names[0]))
            continue;
        if (names[i]->truncated)
            return false;
        reached += names[i]->updates + names[i]->deletes;
    }
    if (!change->rows)
        return false;
    return change->count ? change->count(change->count_context, p->old, NULL, reached + 1) > reached
                         : reached == 0;
}

static void judge_added(Pairing *p, const Column *added)
{
    Signs *s = p->s;
    const char *name = names_of_column(p->now, slice_of(added->name), s->arena);
    const char *advice = arena_printf(
        s->arena, "if its old rows all got one value, add %s",
        signs_flag(s, "--fill", arena_printf(s->arena, "%s.%s", p->now->name, added->name),
                   "VALUE"));
    const char *implicit = column_implicit_default(added, p->now->dialect);

    s->result.history.added_columns = names_with(s->result.history.added_columns, name, s->arena);
    if (schema_change_fills(s->change, p->now, added)) {
        signs_unproven(s, p->now, "column %s was added", name);
    } else if (take_fill(p, added)) {
        return;
    } else if (s->change->blanks_values && !index_has_column(p->now->primary_key, added->name) &&
               column_is_computed(added, p->now->dialect)) {
        ARRAY_PUSH(s->fills, s->result.fill_count, (ColumnFill){name, NULL});
        signs_inferred(s, p->now, "the old values of %s could not be made up, and are NULL", name);
    } else if (column_is_computed(added, p->now->dialect)) {
        if (signs_has_rows(s, p->old, NULL))
            signs_doubt(
                s, p->now, advice, "loses their values: they are made up, or NULL",
                "column %s was added with the default %s, and no link holds the values that "
                "its old rows got",
                name, added->type.auto_increment ? "of a counter" : added->default_text);
        signs_unproven(s, p->now, "column %s was added", name);
    } else if (added->default_kind != DEFAULT_NONE || implicit) {
        signs_inferred(s, p->now, "column %s was added; its old rows are inferred to hold '%.60s'",
                       name, implicit ? implicit : added->default_text);
    } else if (added->nullable) {
        signs_unproven(s, p->now, "column %s was added; its old rows are inferred to hold NULL",
                       name);
    } else {
        /* It was added with a default that is gone again, or as nullable and then filled. */
        if (!s->change->stops_inside && signs_has_rows(s, p->old, NULL) && leaves_old_rows(p))
            signs_doubt(s, p->now, advice, "leaves NULL there",
                        "table %s gained a NOT NULL column with no default, %s, and no link holds "
                        "the values that its old rows got",
                        p->name, added->name);
        signs_unproven(s, p->now, "column %s was added", name);
    }
}

/* old has the names that the renames give; first is the same column before them. */
static void judge_type(Pairing *p, const Column *first, const Column *old, const Column *now)
{
    Signs *s = p->s;
    Names had = type_base(&old->type)->labels, has = type_base(&now->type)->labels;
    const char *lost = NULL, *gained = NULL, *advice = NULL;
    Buffer change = {0};

    for (size_t i = had.count; has.count && i-- > 0;)
        lost = names_contain(has, had.items[i]) ? lost : had.items[i];
    for (size_t i = has.count; i-- > 0;)
        gained = names_contain(had, has.items[i]) ? gained : has.items[i];

    /* An enum keeps its name when its labels change, so the labels are named instead. */
    if (lost) {
        buffer_printf(&change, "lost the label '%s'", lost);
    } else if (had.count && has.count && old->type.kind == now->type.kind) {
        buffer_puts(&change, gained ? "has other labels" : "changed the order of its labels");
    } else {
        buffer_puts(&change, "changed from ");
        type_describe(&old->type, &change);
        buffer_puts(&change, " to ");
        type_describe(&now->type, &change);
    }
    if (lost && gained && type_base(&now->type)->kind == TYPE_ENUM) {
        const char *label = arena_printf(s->arena, "%s.%s.%s", p->now->name, now->name, lost);
        advice = arena_printf(s->arena, "if that label was renamed, add %s",
                              signs_flag(s, "--rename", label, gained));
    }
    if (!keeps_values(p, old, now) && has_values(p, first))
        signs_doubt(s, p->now, advice, "may lose them: they are cast, or else NULL",
                    "column %s.%s %s, and no link holds how its old values were converted", p->name,
                    now->name, change.data);
    signs_unproven(s, p->now, "column %s.%s %s", p->name, now->name, change.data);
    buffer_free(&change);
}

void signs_of_columns(Signs *s, const Table *old, const Table *renamed, const Table *now)
{
    Pairing p = {.s = s, .old = old, .now = now};
    bool same_order = renamed->column_count == now->column_count;

    for (size_t i = 0; same_order && i < now->column_count; i++)
        same_order = text_equal(renamed->columns[i].name, now->columns[i].name);
    if (same_order && diff_same_table(renamed, now))
        return;
    p.name = names_of_table(now, s->arena);
    for (const Column *column = now->columns; column < now->columns + now->column_count; column++) {
        int place = table_column(renamed, column->name);
        const Column *was = place < 0 ? NULL : &renamed->columns[place];

        if (*column->generated)
            continue;
        if (!was)
            judge_added(&p, column);
        else if (*was->generated && signs_has_rows(s, old, NULL))
            signs_doubt(s, now, NULL, NULL,
                        "column %s.%s is no longer generated, and no link holds its old values",
                        p.name, column->name);
        else if (!diff_same_type(&was->type, &column->type))
            judge_type(&p, &old->columns[place], was, column);
    }
    if (renamed->primary_key && now->primary_key &&
        !index_has_same_columns(renamed->primary_key, now->primary_key))
        signs_doubt(s, now, NULL, "applies the link's rows with no key",
                    "the primary key of %s changed, and no link says when", p.name);
    for (size_t i = 0; i < renamed->column_count; i++) {
        const char *name = renamed->columns[i].name;
        Names *retired = &s->result.history.retired_columns;

        if (*renamed->columns[i].generated || stored_column(now, name) ||
            text_starts_with(name, REPLACED_PREFIX))
            continue;
        *retired = names_with(*retired, names_of_column(now, slice_of(name), s->arena), s->arena);
        signs_unproven(s, now, "column %s.%s was dropped", p.name, name);
    }
    signs_unproven(s, now, "the definition of %s changed", p.name);
}
