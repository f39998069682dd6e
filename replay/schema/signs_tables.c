/* Finds which table of the old schema each table of the new one is. A delta goes by names alone, so
 * a rename looks like a drop and an add, and a swap may look like nothing but a drop. */
#include <ctype.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/schema/signs.h"
#include "replay/target/diff.h"

/* A table that has another name after the change. */
typedef struct {
    const Table *old, *now;
    bool answered;    /* by --rename */
    const char *name; /* while the renames are put in order: where it is, or NULL once it is done */
} Move;

typedef struct {
    Signs *s;
    const Schema *before, *after;
    Map index_owners; /* the table of before that has each index name */
    Move *moves;
    size_t move_count;
    size_t spare_names;
} Matching;

static const char *name_of(const Matching *m, const Table *table)
{
    return names_of_table(table, m->s->arena);
}

static const Table *namesake(const Schema *schema, const Table *table)
{
    return schema_table(schema, table->schema, table->name);
}

static const Table **origin_of(const Matching *m, const Table *now)
{
    return &m->s->origins[now - m->after->tables];
}

static const Move *move_from(const Matching *m, const Table *old)
{
    for (size_t i = 0; i < m->move_count; i++)
        if (m->moves[i].old == old)
            return &m->moves[i];
    return NULL;
}

static const Move *move_to(const Matching *m, const Table *now)
{
    for (size_t i = 0; i < m->move_count; i++)
        if (m->moves[i].now == now)
            return &m->moves[i];
    return NULL;
}

static void add_move(Matching *m, const Table *old, const Table *now, bool answered)
{
    const Table *left = namesake(m->after, old);

    ARRAY_PUSH(m->moves, m->move_count, (Move){old, now, answered, old->name});
    if (left && *origin_of(m, left) == old)
        *origin_of(m, left) = NULL;
    *origin_of(m, now) = old;
}

static bool has_delta(const Matching *m, int kind, const Table *table)
{
    const SchemaChange *change = m->s->change;

    for (const Delta *d = change->deltas; d < change->deltas + change->delta_count; d++)
        if ((int)d->kind == kind && text_equal(d->table, table->name) &&
            (!*table->schema || text_equal(d->schema, table->schema)))
            return true;
    return false;
}

static size_t shared_columns(const Table *a, const Table *b)
{
    size_t shared = 0;

    for (size_t i = 0; i < a->column_count; i++)
        shared += table_column(b, a->columns[i].name) >= 0;
    return shared;
}

static bool has_same_columns(const Table *a, const Table *b)
{
    return a->column_count == b->column_count && shared_columns(a, b) == a->column_count;
}

static bool has_same_shape(const Table *a, const Table *b)
{
    for (size_t i = 0; i < a->column_count && i < b->column_count; i++)
        if (!text_equal(a->columns[i].name, b->columns[i].name) ||
            !diff_same_type(&a->columns[i].type, &b->columns[i].type))
            return false;
    return a->column_count == b->column_count;
}

/* Enough is left of old for now to be it, after other DDL in the same link. */
static bool resembles(const Table *old, const Table *now)
{
    return 2 * shared_columns(old, now) >= old->column_count;
}

/* Such as logs_2025_01 and logs_2025_02: partitions, of which one goes as the next comes. */
static bool is_series(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "0123456789");
        b += strspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The primary key, then the indexes; NULL past the last. Only PostgreSQL's names tell anything:
 * they are unique in a namespace, and stay with a table through a rename. */
static const char *index_name(const Table *table, size_t number)
{
    if (table->dialect != DIALECT_POSTGRES)
        return NULL;
    if (table->primary_key && number-- == 0)
        return table->primary_key->name;
    return number < table->index_count ? table->indexes[number].name : NULL;
}

static Slice index_key(const Matching *m, const Table *table, const char *name)
{
    return slice_of(names_qualify(table->schema, name, m->s->arena));
}

bool signs_keeps_index_name(const Table *old, const Table *now)
{
    for (size_t i = 0; old && now && index_name(old, i); i++)
        for (size_t j = 0; *index_name(old, i) && index_name(now, j); j++)
            if (text_equal(index_name(old, i), index_name(now, j)))
                return true;
    return false;
}

/* For the hint: every --rename that says now is old. */
static const char *advise_rename(const Matching *m, const Table *old, const Table *now)
{
    return arena_printf(m->s->arena, "if %s was renamed to %s, add %s", old->name, now->name,
                        signs_flag(m->s, "--rename", old->name, now->name));
}

static void doubt_swap(Matching *m, const Table *gone, const Table *now, const char *sign)
{
    signs_doubt(m->s, now, advise_rename(m, gone, now),
                arena_printf(m->s->arena, "keeps the old rows of %s and loses those of %s",
                             now->name, gone->name),
                "table %s seems to have been replaced by %s, %s", name_of(m, now), name_of(m, gone),
                sign);
}

static const Table *answered_table(const Matching *m, const Table *old, const char **whole)
{
    const char *new = signs_answer(m->s->change->answers.renames, old, "", whole);
    size_t length = strlen(old->schema);

    if (!new)
        return NULL;
    const Table *now = schema_table(m->after, old->schema, new);
    if (!now && length && text_starts_with(new, old->schema) && new[length] == '.')
        now = schema_table(m->after, old->schema, new + length + 1);
    return now;
}

/* An answer stays on the command line for every link, so it holds only for one that changes both
 * names, or in which one of the two comes or goes. */
static void take_answers(Matching *m)
{
    const SchemaChange *change = m->s->change;
    const char *whole;

    for (size_t i = 0; change->answers.renames.count && i < m->before->table_count; i++) {
        const Table *old = &m->before->tables[i], *now = answered_table(m, old, &whole);

        if (!now || text_equal(now->name, old->name) || move_to(m, now))
            continue;
        if (!namesake(m->after, old) || !namesake(m->before, now) ||
            (has_delta(m, DELTA_ALTER_TABLE, old) && has_delta(m, DELTA_ALTER_TABLE, now) &&
             !has_same_shape(old, namesake(m->after, old)) && has_same_shape(old, now))) {
            add_move(m, old, now, true);
            signs_answer_used(m->s, whole);
        }
    }
    /* A table that was made, filled and renamed within the link shows only in its rows. */
    for (size_t i = 0; change->rows && i < change->rows->count; i++) {
        const Table made = {.schema = change->rows->tables[i]->schema,
                            .name = change->rows->tables[i]->name};
        const Table *now = answered_table(m, &made, &whole);

        if (!now || namesake(m->before, &made) || namesake(m->after, &made) || move_to(m, now) ||
            signs_is_old_name(m->s, &made))
            continue;
        *origin_of(m, now) = NULL;
        signs_answer_used(m->s, whole);
        signs_old_name(m->s,
                       (Rename){RENAME_TABLE, now->schema, made.name, "", made.name, now->name});
        signs_unproven(m->s, now, "table %s was replaced by %s, as --rename says", name_of(m, now),
                       made.name);
    }
}

static void follow_index_names(Matching *m, const Table *now)
{
    const Table *own = namesake(m->before, now), *other = NULL;
    const char *index = NULL;

    for (size_t i = 0; (!other || other == own) && index_name(now, i); i++) {
        index = index_name(now, i);
        other = map_get(&m->index_owners, index_key(m, now, index));
    }
    if (!other || other == own || move_to(m, now) || move_from(m, other))
        return;
    /* The other table is still itself, and only gave up the name of one index. */
    if (signs_keeps_index_name(other, namesake(m->after, other)))
        return;

    const char *sign = arena_printf(m->s->arena, "whose index %s it has now", index);
    if (signs_keeps_index_name(own, now)) {
        if (has_same_columns(other, now))
            doubt_swap(m, other, now, sign);
    } else if (resembles(other, now)) {
        add_move(m, other, now, false);
    } else if (now->primary_key && text_equal(index, now->primary_key->name)) {
        signs_doubt(m->s, now, advise_rename(m, other, now),
                    arena_printf(m->s->arena, "loses the rows of %s", other->name),
                    "table %s has the key %s that %s had, but few of its columns", name_of(m, now),
                    index, name_of(m, other));
    }
}

/* A foreign key follows its parent through a rename, and one with a name of its own stays with its
 * child. */
static bool foreign_keys_follow(const Matching *m, const Table *old, const Table *now)
{
    for (size_t i = 0; i < m->after->table_count; i++) {
        const Table *child = &m->after->tables[i];
        const Table *was = child == now ? old : *origin_of(m, child);

        for (size_t j = 0; was && j < child->foreign_key_count; j++) {
            for (size_t k = 0; k < was->foreign_key_count; k++) {
                const ForeignKey *a = &was->foreign_keys[k], *b = &child->foreign_keys[j];

                if (*a->name && text_equal(a->name, b->name) &&
                    (child == now || (text_equal(a->parent_table, old->name) &&
                                      text_equal(b->parent_table, now->name))))
                    return true;
            }
        }
    }
    return false;
}

static bool is_new(const Matching *m, const Table *now)
{
    return !*origin_of(m, now) && !namesake(m->before, now);
}

static bool is_gone(const Matching *m, const Table *old)
{
    return !namesake(m->after, old) && !move_from(m, old);
}

static bool is_only_twin(const Matching *m, const Table *gone, const Table *came)
{
    for (const Table *t = m->before->tables; t < m->before->tables + m->before->table_count; t++)
        if (t != gone && has_same_columns(t, came) && is_gone(m, t))
            return false;
    for (const Table *t = m->after->tables; t < m->after->tables + m->after->table_count; t++)
        if (t != came && has_same_columns(gone, t) && is_new(m, t))
            return false;
    return true;
}

/* One table goes and another comes with its columns, and no index name ties them. That is a rename,
 * or a copy whose rows the link holds, or a new table that has nothing to do with the old one. */
static void weigh_twin_that_came(Matching *m, const Table *gone, const Table *came)
{
    Signs *s = m->s;

    if (!signs_is_held(s, gone) && !filter_takes(&s->change->filter, came->schema, came->name))
        return;

    const TableActivity *rows = signs_rows(s, came);
    bool is_filled = rows && !rows->had_rows && rows->inserts;
    bool has_no_names = !index_name(gone, 0) && !index_name(came, 0);
    bool is_renamed =
        (rows && rows->had_rows) || foreign_keys_follow(m, gone, came) ||
        (has_no_names && has_same_shape(gone, came) && !is_series(gone->name, came->name));

    if (is_renamed && !is_filled && is_only_twin(m, gone, came)) {
        add_move(m, gone, came, false);
    } else if (!is_series(gone->name, came->name) &&
               (signs_has_rows(s, gone, NULL) || signs_rows(s, gone) || !s->change->rows)) {
        signs_doubt(s, came, advise_rename(m, gone, came),
                    arena_printf(s->arena, "loses the rows of %s: right only if it was dropped",
                                 gone->name),
                    "table %s went and table %s came, which may be a rename", name_of(m, gone),
                    name_of(m, came));
    }
}

/* A table that comes with the shape that old had, and gets no rows of its own. */
static const Table *find_retired_copy(Matching *m, const Table *old)
{
    for (const Table *t = m->after->tables; t < m->after->tables + m->after->table_count; t++) {
        if (!is_new(m, t) || !has_same_shape(old, t) || !signs_name_extends(t->name, old->name))
            continue;
        const TableActivity *rows = signs_rows(m->s, t);
        if (!rows || rows->had_rows)
            return t;
    }
    return NULL;
}

/* One table goes, and another that stays has its columns. The one that goes was a backup, an old
 * partition or a staging table; or it was filled in order to be swapped in. */
static void weigh_twin_that_stays(Matching *m, const Table *gone, const Table *now)
{
    const Table *own = *origin_of(m, now);
    bool was_to_replace = signs_name_replaces(gone->name, now->name);
    bool took_its_shape = has_same_shape(gone, now) && !has_same_shape(own, now);
    bool is_related = signs_name_extends(gone->name, now->name);

    if (signs_keeps_index_name(own, now)) {
        /* Only someone who also renamed the indexes leaves no trace of a swap. */
        if (is_related || took_its_shape)
            signs_unproven(m->s, now, "table %s, which had the columns of %s, went",
                           name_of(m, gone), name_of(m, now));
        return;
    }

    const Table *retired = is_related ? find_retired_copy(m, own) : NULL;
    if (retired && (was_to_replace || took_its_shape)) {
        add_move(m, gone, now, false);
        add_move(m, own, retired, false);
    } else if (was_to_replace && took_its_shape) {
        add_move(m, gone, now, false);
    } else if (was_to_replace || retired) {
        doubt_swap(m, gone, now, "which had its columns and went");
    } else {
        signs_unproven(m->s, now, "table %s, which had the columns of %s, went", name_of(m, gone),
                       name_of(m, now));
    }
}

static void weigh_gone(Matching *m, const Table *gone)
{
    const Table *end = m->after->tables + m->after->table_count;

    for (const Table *now = m->after->tables; now < end && is_gone(m, gone); now++)
        if (is_new(m, now) && (shared_columns(gone, now) == gone->column_count ||
                               (resembles(gone, now) && foreign_keys_follow(m, gone, now))))
            weigh_twin_that_came(m, gone, now);
    for (const Table *now = m->after->tables; now < end && is_gone(m, gone); now++)
        if (*origin_of(m, now) && !move_to(m, now) && has_same_columns(gone, now))
            weigh_twin_that_stays(m, gone, now);
}

/* A table comes with the shape that another had. It was made LIKE that one; or it is that one, put
 * aside under a new name, and the table under the old name is the new one. */
static void weigh_came(Matching *m, const Table *came)
{
    Signs *s = m->s;

    for (const Table *old = m->before->tables; old < m->before->tables + m->before->table_count;
         old++) {
        const Table *now = has_same_shape(old, came) ? namesake(m->after, old) : NULL;

        if (!now || move_from(m, old))
            continue;
        bool is_related = signs_name_extends(came->name, old->name);
        if (*origin_of(m, now) != old) {
            if (find_retired_copy(m, old) == came) {
                add_move(m, old, came, false);
                return;
            }
        } else if (is_related && !signs_keeps_index_name(old, now) && !has_same_shape(old, now) &&
                   find_retired_copy(m, old) == came && signs_has_rows(s, old, NULL)) {
            const Table *both[] = {now, came};
            for (size_t i = 0; i < ARRAY_LEN(both); i++)
                signs_doubt(s, both[i], advise_rename(m, old, came),
                            arena_printf(s->arena, "leaves the old rows in %s", old->name),
                            "table %s changed, and %s came empty with the shape that it had",
                            name_of(m, now), name_of(m, came));
        } else if (is_related || !signs_keeps_index_name(old, now)) {
            signs_unproven(s, now,
                           "table %s came with the shape of %s, and may have taken its rows",
                           name_of(m, came), name_of(m, now));
        }
    }
}

/* The length of TABLE in a name of the form TABLE_pkey or TABLE_pkey1, which PostgreSQL gives a key
 * when its table is made; 0 for any other name. */
static size_t key_name_stem(const char *name)
{
    size_t length = strlen(name), suffix = strlen("_pkey");

    while (length > 0 && isdigit((unsigned char)name[length - 1]))
        length--;
    return length > suffix && memcmp(name + length - suffix, "_pkey", suffix) == 0 ? length - suffix
                                                                                   : 0;
}

/* A serial column is recorded as a counter only while it owns its sequence. A table made LIKE
 * another shares that one's, and so shows a plain default. */
static bool lost_its_counter(const Table *old, const Table *now)
{
    for (size_t i = 0; i < old->column_count; i++) {
        int place = table_column(now, old->columns[i].name);
        if (place >= 0 && old->columns[i].type.auto_increment &&
            !now->columns[place].type.auto_increment &&
            text_starts_with(now->columns[place].default_text, "nextval("))
            return true;
    }
    return false;
}

/* A table keeps its name, and none of its indexes does. */
static void weigh_key_name(Matching *m, const Table *old, const Table *now)
{
    if (!index_name(old, 0) || !old->primary_key || !now->primary_key ||
        signs_keeps_index_name(old, now))
        return;

    Signs *s = m->s;
    const char *key = now->primary_key->name, *name = name_of(m, now);
    const char *maker = arena_strndup(s->arena, key, key_name_stem(key));

    /* A long table name is cut short in its key's. */
    if (*maker && !text_starts_with(now->name, maker)) {
        const Table made = {.schema = now->schema, .name = maker};
        /* An index that was built beside the old key may have any name, so rows have the last word.
         */
        if (signs_rows(s, &made) || !s->change->rows || signs_name_replaces(maker, now->name)) {
            doubt_swap(m, &made, now, arena_printf(s->arena, "as its key is now called %s", key));
            return;
        }
    }
    if (lost_its_counter(old, now) && signs_has_rows(s, old, NULL))
        signs_doubt(s, now, NULL, "keeps its old rows, though the source may have none of them",
                    "table %s seems to have been put aside and made again: its key %s is now %s, "
                    "and it no longer owns its sequence",
                    name, old->primary_key->name, key);
    signs_unproven(s, now, "the key of %s, %s, is now %s, as when a table is made again", name,
                   old->primary_key->name, key);
}

/* A table that only changes its name stays followed, or stays out, unless a pattern names the new
 * name itself. Where the old name lives on, as in a rotation or a swap, the patterns decide. */
static void carry_filter(Matching *m, const Move *move)
{
    TableFilter *filter = &m->s->result.filter;
    const Table *now = move->now;
    TableFilter kept = *filter;

    kept.within = NULL;
    bool was_taken = filter_takes(&kept, move->old->schema, move->old->name);
    if (namesake(m->after, move->old) || namesake(m->before, now) ||
        was_taken == filter_takes(&kept, now->schema, now->name))
        return;
    *filter = filter_after_rename(filter, now->schema, now->name, was_taken, m->s->arena);
}

/* Rows under a name that passes from one table to another could belong to either. */
static void judge_move(Matching *m, const Move *move)
{
    Signs *s = m->s;
    const Table *old = move->old, *now = move->now;
    const Table *heir = namesake(m->after, old), *ousted = namesake(m->before, now);
    const char *what =
        arena_printf(s->arena, "table %s was renamed to %s", name_of(m, old), now->name);

    if (!heir)
        signs_old_name(s, (Rename){RENAME_TABLE, old->schema, old->name, "", old->name, now->name});
    if (!signs_is_held(s, old)) {
        signs_doubt(s, now, NULL, "starts it with no rows", "%s, and the target lacks its rows",
                    what);
    } else if ((heir || ousted) && s->change->stops_inside) {
        signs_doubt(s, now, "choose a point at the end of a link", "takes the rename as done",
                    "%s, and no link says whether that was before the point asked for", what);
    }

    const Table *shared = heir && signs_rows(s, heir)       ? heir
                          : ousted && signs_rows(s, ousted) ? now
                                                            : NULL;
    const Table *concerned[] = {now, shared == heir ? heir : NULL};
    /* The two renames of a swap happen together, so one answer does for both. */
    const Move *partner = shared == heir ? move_to(m, heir) : move_from(m, ousted);
    bool answered = move->answered || (partner && partner->answered);
    for (size_t i = 0; shared && !answered && i < ARRAY_LEN(concerned); i++)
        if (concerned[i])
            signs_doubt(s, concerned[i],
                        arena_printf(s->arena, "if those rows all came after it, add %s",
                                     signs_flag(s, "--rename", old->name, now->name)),
                        "takes them to have come after it",
                        "%s, and the link's rows for %s could be from before or after that", what,
                        name_of(m, shared));
    signs_inferred(s, now, "%s%s", what, move->answered ? ", as --rename says" : "");
    if (heir && !*origin_of(m, heir))
        signs_unproven(s, heir, "%s, and made again", what);
}

static const char *step_aside(Matching *m, const Table *table, const char *name)
{
    const char *spare = arena_printf(m->s->arena, REPLACED_PREFIX "%zu", ++m->spare_names);

    signs_rename(m->s, (Rename){RENAME_TABLE, table->schema, name, "", name, spare});
    return spare;
}

static bool is_carried_out(const Matching *m, const Move *move)
{
    const Signs *s = m->s;

    return move && signs_is_held(s, move->old) &&
           filter_takes(&s->result.filter, move->now->schema, move->now->name) &&
           !names_contain(s->change->left_out, name_of(m, move->now));
}

static bool is_occupied(const Matching *m, const Table *now)
{
    for (const Move *move = m->moves; move < m->moves + m->move_count; move++)
        if (move->name && text_equal(move->name, now->name) &&
            text_equal(move->old->schema, now->schema))
            return true;
    return false;
}

/* Puts the renames in an order in which each new name is free. */
static void order_renames(Matching *m)
{
    for (const Table *old = m->before->tables; old < m->before->tables + m->before->table_count;
         old++) {
        const Table *now = namesake(m->after, old);
        if (now && *origin_of(m, now) != old && signs_is_held(m->s, old) &&
            !is_carried_out(m, move_from(m, old)))
            step_aside(m, old, old->name);
    }
    for (Move *move = m->moves; move < m->moves + m->move_count; move++) {
        if (!is_carried_out(m, move)) {
            move->name = NULL;
            *origin_of(m, move->now) = NULL;
        }
    }
    for (;;) {
        Move *waiting = NULL, *ready = NULL;

        for (Move *move = m->moves; move < m->moves + m->move_count && !ready; move++)
            if (move->name)
                *(is_occupied(m, move->now) ? &waiting : &ready) = move;
        if (ready) {
            signs_rename(m->s, (Rename){RENAME_TABLE, ready->old->schema, ready->name, "",
                                        ready->name, ready->now->name});
            ready->name = NULL;
        } else if (waiting) {
            waiting->name = step_aside(m, waiting->old, waiting->name);
        } else {
            return;
        }
    }
}

void signs_of_tables(Signs *s)
{
    Matching m = {.s = s, .before = s->change->before, .after = s->change->after};
    const Table *before_end = m.before->tables + m.before->table_count;
    const Table *after_end = m.after->tables + m.after->table_count;

    for (const Table *old = m.before->tables; old < before_end; old++)
        for (size_t i = 0; index_name(old, i); i++)
            if (*index_name(old, i))
                map_put(&m.index_owners, index_key(&m, old, index_name(old, i)), (void *)old);
    for (const Table *now = m.after->tables; now < after_end; now++) {
        bool is_made_again =
            has_delta(&m, DELTA_DROP_TABLE, now) && has_delta(&m, DELTA_ADD_TABLE, now);

        *origin_of(&m, now) = is_made_again ? NULL : namesake(m.before, now);
        s->cannot_wait |= is_made_again;
    }

    /* From the surest sign to the weakest. */
    take_answers(&m);
    for (const Table *now = m.after->tables; now < after_end; now++)
        follow_index_names(&m, now);
    for (const Table *old = m.before->tables; old < before_end; old++)
        if (is_gone(&m, old))
            weigh_gone(&m, old);
    for (const Table *now = m.after->tables; now < after_end; now++)
        if (is_new(&m, now))
            weigh_came(&m, now);

    for (size_t i = 0; i < m.move_count; i++)
        carry_filter(&m, &m.moves[i]);
    for (size_t i = 0; i < m.move_count; i++)
        judge_move(&m, &m.moves[i]);
    for (const Table *now = m.after->tables; now < after_end; now++) {
        const Table *old = *origin_of(&m, now);
        if (!old)
            signs_unproven(s, now, "table %s is new, and is taken to have started empty",
                           name_of(&m, now));
        else if (!move_to(&m, now))
            weigh_key_name(&m, old, now);
    }
    order_renames(&m);
    map_free(&m.index_owners);
    free(m.moves);
}
