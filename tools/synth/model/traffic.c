#include "tools/synth/model/traffic.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/engine.h"

/* Far below PostgreSQL's limit, to keep rows short. Only ROLE_LONG values exceed it. */
#define TOAST_BYTES 60

typedef struct {
    const char *at[SHAPE_MAX_FIELDS];
} Values;

static size_t below(Traffic *t, size_t bound)
{
    return random_below(t->palette.random, bound);
}

static bool chance(Traffic *t, unsigned percent)
{
    return random_percent(t->palette.random, percent);
}

static const char *numbered(Traffic *t, const char *prefix, long number)
{
    return arena_printf(&t->scratch, "%s%ld", prefix, number);
}

static const char *copy(Traffic *t, const char *value)
{
    return value ? arena_strdup(&t->scratch, value) : NULL;
}

static Values keep_all(void)
{
    Values values;

    for (size_t i = 0; i < SHAPE_MAX_FIELDS; i++)
        values.at[i] = SYNTH_ABSENT;
    return values;
}

/* Whether one of the first rows has these values in columns first to first + count. */
static bool is_taken(const SourceTable *table, size_t rows, SynthValues values, size_t first,
                     size_t count)
{
    for (size_t row = 0; row < rows; row++) {
        size_t same = 0;
        while (same < count && table->rows[row][first + same] &&
               text_equal(table->rows[row][first + same], values[same]))
            same++;
        if (same == count)
            return true;
    }
    return false;
}

/* Fills out with values that no row has in count columns. */
static void draw_unused(Traffic *t, const ShapedTable *s, size_t first, size_t count,
                        const char **out)
{
    size_t range = count > 1 ? 4 : s->table->count + 4;

    do {
        for (size_t i = 0; i < count; i++)
            out[i] = kind_key(s->shape.fields[first + i].kind, (unsigned)below(t, range),
                              t->palette.reach, &t->scratch);
        range += 1 + range / 8;
    } while (is_taken(s->table, s->table->count, out, first, count));
}

/* Never NULL, except for a reference when there is nothing to refer to. */
static const char *draw_value(Traffic *t, const ShapedTable *s, size_t place,
                              const ShapeField *field)
{
    const SourceTable *parent = t->tables[0].table;
    const char *value;

    if (field->unique) {
        draw_unused(t, s, place, 1, &value);
        return value;
    }
    if (field->role == ROLE_COUNT) {
        long least = field->constrained ? 0 : -1;
        return numbered(t, "", least + (long)below(t, s->shape.keyless ? 4 : 1000));
    }
    if (field->role == ROLE_REFERENCE)
        return parent->count ? copy(t, parent->rows[below(t, parent->count)][0]) : NULL;
    if (field->role == ROLE_LONG && chance(t, 70))
        return numbered(t, "a value that is long enough to be stored out of line, number ",
                        (long)below(t, s->shape.keyless ? 2 : 1000));
    if (field->kind == &kind_enum)
        return shape_label(&s->shape.fields[place], below(t, s->shape.fields[place].labels),
                           &t->scratch);
    return kind_sample(s->shape.fields[place].kind, t->palette.random);
}

static void draw(Traffic *t, const ShapedTable *s, size_t place, Values *values)
{
    const ShapeField *field = &s->shape.fields[place];

    values->at[place] = !field->not_null && chance(t, 15) ? NULL : draw_value(t, s, place, field);
}

static bool is_drawn(const ShapeField *field)
{
    return field->role != ROLE_KEY && field->role != ROLE_DOUBLED;
}

static void compute_generated(Traffic *t, const Shape *shape, Values *values)
{
    size_t place = shape_find(shape, ROLE_DOUBLED);
    const char *n = values->at[shape_find(shape, ROLE_COUNT)];

    if (place < shape->count)
        values->at[place] = n && n != SYNTH_ABSENT ? numbered(t, "", 2 * strtol(n, NULL, 10)) : n;
}

static void set_one(Traffic *t, const ShapedTable *s, size_t row, size_t place, const char *value)
{
    Values values = keep_all();

    values.at[place] = value;
    compute_generated(t, &s->shape, &values);
    source_update(t->source, s->table, row, values.at);
}

/* Follows a key of the first table into its children. new_key is NULL if the row is deleted. */
static void cascade(Traffic *t, const char *key, const char *new_key)
{
    bool logging = t->source->logging;

    for (size_t i = 1; i < t->count; i++) {
        const ShapedTable *s = &t->tables[i];
        size_t place = shape_find(&s->shape, ROLE_REFERENCE);
        if (place == s->shape.count)
            continue;
        /* MySQL does not log what a foreign key does. */
        t->source->logging =
            logging && !(engine_is_mysql(t->palette.engine) && s->shape.fields[place].constrained);
        for (size_t row = s->table->count; row-- > 0;) {
            if (!s->table->rows[row][place] || !text_equal(s->table->rows[row][place], key))
                continue;
            if (new_key || s->shape.fields[place].sets_null)
                set_one(t, s, row, place, new_key);
            else
                source_delete(t->source, s->table, row);
        }
        t->source->logging = logging;
    }
}

static void insert_row(Traffic *t, const ShapedTable *s)
{
    Values values = {0};

    if (s->shape.keyless && s->table->count > 0 && chance(t, 40)) {
        source_insert(t->source, s->table, s->table->rows[below(t, s->table->count)]);
        return;
    }
    if (!s->shape.keyless)
        draw_unused(t, s, 0, shape_key_size(&s->shape), values.at);
    for (size_t i = 0; i < s->shape.count; i++)
        if (is_drawn(&s->shape.fields[i]))
            draw(t, s, i, &values);
    compute_generated(t, &s->shape, &values);
    source_insert(t->source, s->table, values.at);
}

/* new_key may be NULL. */
static void update_row(Traffic *t, const ShapedTable *s, size_t row, SynthValues new_key)
{
    Values values = keep_all();
    const char *old_key = copy(t, s->table->rows[row][0]);

    for (size_t i = 0; i < s->shape.count; i++) {
        const ShapeField *field = &s->shape.fields[i];
        if (field->role == ROLE_KEY && new_key)
            values.at[i] = new_key[i];
        else if (is_drawn(field) && (field->role == ROLE_COUNT || chance(t, 30)))
            draw(t, s, i, &values);
    }
    compute_generated(t, &s->shape, &values);
    source_update(t->source, s->table, row, values.at);
    if (new_key && s == t->tables)
        cascade(t, old_key, new_key[0]);
}

static void delete_row(Traffic *t, const ShapedTable *s, size_t row)
{
    const char *key = copy(t, s->table->rows[row][0]);

    t->erased |= !s->shape.keyless;
    source_delete(t->source, s->table, row);
    if (s == t->tables)
        cascade(t, key, NULL);
}

static Values copy_row(Traffic *t, const ShapedTable *s, size_t row)
{
    Values values = {0};

    for (size_t i = 0; i < s->shape.count; i++)
        values.at[i] = copy(t, s->table->rows[row][i]);
    return values;
}

/* Gives row a an unused key. If b is another row, the two then end with each other's keys. */
static void move_key(Traffic *t, const ShapedTable *s, size_t a, size_t b)
{
    Values spare = {0}, row_a = copy_row(t, s, a), row_b = copy_row(t, s, b);

    draw_unused(t, s, 0, shape_key_size(&s->shape), spare.at);
    update_row(t, s, a, spare.at);
    if (a != b) {
        update_row(t, s, b, row_a.at);
        update_row(t, s, a, row_b.at);
    }
}

static void swap_unique(Traffic *t, const ShapedTable *s, size_t a, size_t b)
{
    Values row_a = copy_row(t, s, a), row_b = copy_row(t, s, b);

    for (size_t i = 0; i < s->shape.count && a != b; i++) {
        const ShapeField *field = &s->shape.fields[i];
        if (!field->unique)
            continue;
        if (!field->deferrable)
            set_one(t, s, a, i, draw_value(t, s, i, field));
        set_one(t, s, b, i, row_a.at[i]);
        set_one(t, s, a, i, row_b.at[i]);
    }
}

static bool has_reference(const ShapedTable *s)
{
    return shape_find(&s->shape, ROLE_REFERENCE) < s->shape.count;
}

static void truncate_table(Traffic *t, const ShapedTable *s)
{
    t->erased = true;
    source_truncate(t->source, s->table);
    for (size_t i = 1; s == t->tables && i < t->count; i++)
        if (has_reference(&t->tables[i]))
            source_truncate(t->source, t->tables[i].table);
}

void traffic_truncate_alone(Traffic *t)
{
    if (t->count == 1)
        return;
    truncate_table(t, &t->tables[1 + below(t, t->count - 1)]);
    source_remember_commit(t->source);
}

/* Half the picks fall on a few rows, so that one row often changes several times in a link. */
static size_t pick_row(Traffic *t, const ShapedTable *s)
{
    size_t count = s->table->count;

    return count - 1 - below(t, count > 3 && chance(t, 50) ? 3 : count);
}

/* The larger the tables, the less often, so that they have time to fill again. */
static bool may_truncate(Traffic *t)
{
    return below(t, t->rows) < 8 && engine_reads_wal(t->palette.engine);
}

void traffic_statement(Traffic *t)
{
    /* A roll of 0 to 99 picks the first kind of statement whose bound is above it. */
    enum {
        INSERT_IF_FULL = 15,
        INSERT = 40,
        DELETE = 52,
        MOVE_KEY = 60,
        SWAP_KEYS = 64,
        SWAP_UNIQUE = 72,
        UPDATE = 99
    };
    const ShapedTable *s = &t->tables[below(t, t->count)];

    if (s->is_archive)
        s = t->tables;
    size_t rows = s->table->count, roll = below(t, 100);
    size_t a = rows ? pick_row(t, s) : 0, b = rows ? pick_row(t, s) : 0;
    bool keyed = !s->shape.keyless;

    if (rows == 0 || roll < (rows < t->rows ? INSERT : INSERT_IF_FULL))
        insert_row(t, s);
    else if (roll < DELETE)
        delete_row(t, s, a);
    else if (roll < MOVE_KEY && keyed)
        move_key(t, s, a, a);
    else if (roll < SWAP_KEYS && keyed)
        move_key(t, s, a, b);
    else if (roll < SWAP_UNIQUE && keyed)
        swap_unique(t, s, a, b);
    else if (roll < UPDATE || !may_truncate(t))
        update_row(t, s, a, NULL);
    else
        truncate_table(t, s);
    arena_free(&t->scratch);
}

const SynthTable *traffic_announce(Traffic *t, const Shape *shape)
{
    Buffer spec = {0};

    shape_spec(&t->palette, shape, &spec);
    const SynthTable *def = synth_table(t->source->writer, spec.data);
    buffer_free(&spec);
    return def;
}

void traffic_create(Traffic *t, const Shape *shape, const SynthTable *def)
{
    ShapedTable made = {.shape = *shape, .table = source_create(t->source, def)};

    made.table->toast_bytes = TOAST_BYTES;
    made.table->identity = shape->identity_index ? "u" : NULL;
    ARRAY_PUSH(t->tables, t->count, made);
    for (size_t i = t->source->logging ? 0 : below(t, 2 * t->rows); i > 0; i--)
        insert_row(t, &t->tables[t->count - 1]);
    arena_free(&t->scratch);
}

/* Whether the row's value breaks a constraint of field, given the rows before it. */
static bool is_refused(const ShapedTable *s, size_t row, size_t place, const ShapeField *field)
{
    SynthValues value = &s->table->rows[row][place];

    if (!*value)
        return field->not_null;
    return (field->role == ROLE_COUNT && field->constrained && **value == '-') ||
           (field->unique && is_taken(s->table, row, value, place, 1));
}

void traffic_alter(Traffic *t, size_t place, const Shape *shape, const SynthTable *def)
{
    ShapedTable *s = &t->tables[place];
    bool began = false;

    for (size_t i = 0; shape->count == s->shape.count && i < shape->count; i++) {
        /* The new values must also suit the old shape, which still holds. */
        ShapeField both = shape->fields[i];
        both.unique |= s->shape.fields[i].unique;
        for (size_t row = 0; row < s->table->count; row++) {
            if (!is_refused(s, row, i, &shape->fields[i]))
                continue;
            if (!began)
                source_begin(t->source);
            began = true;
            set_one(t, s, row, i, draw_value(t, s, i, &both));
        }
    }
    if (began)
        source_commit(t->source);
    arena_free(&t->scratch);
    s->shape = *shape;
    source_alter(t->source, s->table, def);
}

void traffic_rewrite(Traffic *t, size_t place, const Shape *shape, const SynthTable *def,
                     size_t column)
{
    ShapedTable *s = &t->tables[place];
    Values values;

    s->shape = *shape;
    t->source->logging = false;
    source_alter(t->source, s->table, def);
    t->source->logging = true;
    for (size_t row = 0; row < s->table->count; row++) {
        draw(t, s, column, &values);
        source_overwrite(s->table, row, column, values.at[column]);
    }
    source_rename(t->source, s->table, def);
}

void traffic_fill(Traffic *t, size_t place, size_t column)
{
    const ShapedTable *s = &t->tables[place];

    for (size_t row = 0; row < s->table->count; row++)
        set_one(t, s, row, column, draw_value(t, s, column, &s->shape.fields[column]));
}

void traffic_copy(Traffic *t, size_t from, size_t to)
{
    const ShapedTable *s = &t->tables[to];

    for (size_t row = 0; row < t->tables[from].table->count; row++) {
        Values values = copy_row(t, &t->tables[from], row);

        draw(t, s, shape_find(&s->shape, ROLE_COUNT), &values);
        compute_generated(t, &s->shape, &values);
        /* With no row at all, no link would show the copy. */
        if (chance(t, 80) || row == 0)
            source_insert(t->source, s->table, values.at);
    }
}

void traffic_drop(Traffic *t, size_t place)
{
    source_drop(t->source, t->tables[place].table);
    t->tables[place] = t->tables[--t->count];
}

void traffic_free(Traffic *t)
{
    free(t->tables);
    arena_free(&t->scratch);
}
