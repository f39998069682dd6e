#include "tools/synth/model/migration.h"

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/engine.h"

#define MOST_TABLES 7

static bool chance(const Migrator *m, unsigned percent)
{
    return random_percent(m->traffic->palette.random, percent);
}

/* The name in quotes, as the writer takes it. Lasts until the next statement. */
static const char *quoted(const Migrator *m, const char *name)
{
    Buffer text = {0};

    text_quote(slice_of(name), '"', &text);
    return arena_take(&m->traffic->scratch, &text);
}

/* The place of a random column that DDL may change or drop, or the shape's count. */
static size_t pick_column(const Migrator *m, const Shape *shape)
{
    size_t first = random_below(m->traffic->palette.random, shape->count);

    for (size_t i = 0; i < shape->count; i++)
        if (!name_is_core(shape->fields[(first + i) % shape->count].name))
            return (first + i) % shape->count;
    return shape->count;
}

/* The history's next moment is the first that shows the migration. */
static void mark_migrated(const Migrator *m, size_t place)
{
    m->traffic->tables[place].table->migrated_at = m->traffic->source->history_count;
}

static void rename_table_to(const Migrator *m, size_t place, const char *name, bool may_lag)
{
    Traffic *t = m->traffic;
    ShapedTable *s = &t->tables[place];
    const SynthTable *def =
        synth_rename_table(t->source->writer, quoted(m, s->shape.name), quoted(m, name));

    if (may_lag)
        m->reached(m->context, MIGRATION_ANNOUNCED);
    snprintf(s->shape.name, sizeof s->shape.name, "%s", def->name);
    if (place == 0)
        t->palette.parent = def->name;
    mark_migrated(m, place);
    source_rename(t->source, s->table, def);
}

static void rename_column_to(const Migrator *m, size_t place, size_t column, const char *name,
                             bool may_lag)
{
    Traffic *t = m->traffic;
    ShapedTable *s = &t->tables[place];
    ShapeField *field = &s->shape.fields[column];
    const SynthTable *def =
        synth_rename_column(t->source->writer, quoted(m, s->shape.name), field->name, name);

    if (may_lag)
        m->reached(m->context, MIGRATION_ANNOUNCED);
    snprintf(field->name, sizeof field->name, "%s", def->columns[column].name);
    mark_migrated(m, place);
    source_rename(t->source, s->table, def);
}

static const char *new_name(const Migrator *m, const char *prefix)
{
    return arena_printf(&m->traffic->scratch, "%s%u", prefix, ++m->traffic->palette.serial);
}

/* Gives the table the shape, and every row a new value in that column, with no record. */
static void alter_and_redraw(const Migrator *m, size_t place, const Shape *shape, size_t column)
{
    const SynthTable *def = traffic_announce(m->traffic, shape);

    m->reached(m->context, MIGRATION_ANNOUNCED);
    mark_migrated(m, place);
    traffic_rewrite(m->traffic, place, shape, def, column);
}

static bool rename_table(const Migrator *m, size_t place)
{
    bool is_core = name_is_core(m->traffic->tables[place].shape.name);

    rename_table_to(m, place, new_name(m, is_core ? "renamed" : "x_renamed"), true);
    return true;
}

static bool rename_column(const Migrator *m, size_t place)
{
    const Shape *shape = &m->traffic->tables[place].shape;
    size_t column = pick_column(m, shape);

    if (column < shape->count)
        rename_column_to(m, place, column, new_name(m, "x_r"), true);
    return column < shape->count;
}

static bool rename_label(const Migrator *m, size_t place)
{
    Traffic *t = m->traffic;
    ShapedTable *s = &t->tables[place];
    Shape shape = s->shape;
    size_t column = 0;

    while (column < shape.count &&
           (shape.fields[column].kind != &kind_enum || name_is_core(shape.fields[column].name)))
        column++;
    if (column == shape.count || !engine_reads_wal(t->palette.engine))
        return false;
    shape.fields[column].label_renamed = ++t->palette.serial;
    const SynthTable *def = traffic_announce(t, &shape);
    m->reached(m->context, MIGRATION_ANNOUNCED);
    const char *from = shape_label(&s->shape.fields[column], 1, &t->scratch);
    const char *to = shape_label(&shape.fields[column], 1, &t->scratch);
    for (size_t row = 0; row < s->table->count; row++)
        if (s->table->rows[row][column] && text_equal(s->table->rows[row][column], from))
            source_overwrite(s->table, row, column, to);
    s->shape = shape;
    mark_migrated(m, place);
    source_rename(t->source, s->table, def);
    return true;
}

/* ALTER TYPE ... USING, to a wider type or to any other. */
static bool retype(const Migrator *m, size_t place)
{
    Palette *palette = &m->traffic->palette;
    Shape shape = m->traffic->tables[place].shape;
    size_t column = pick_column(m, &shape);

    if (column == shape.count)
        return false;
    ShapeField *field = &shape.fields[column];
    const Kind *kind = field->kind->wider && chance(m, 40)
                           ? field->kind->wider
                           : kind_pick(palette->random, palette->reach);
    if (text_equal(kind->type, field->kind->type))
        return false;
    field->kind = kind;
    field->unique = field->has_default = field->is_volatile = false;
    alter_and_redraw(m, place, &shape, column);
    return true;
}

/* With a volatile default, or one that is dropped at once. */
static bool add_filled_column(const Migrator *m, size_t place)
{
    Shape shape = m->traffic->tables[place].shape;

    if (shape.count == SHAPE_MAX_FIELDS)
        return false;
    ShapeField *field = shape_add_column(&m->traffic->palette, &shape);
    field->has_default = false;
    field->not_null = chance(m, 50);
    field->is_volatile = chance(m, 30);
    if (field->is_volatile)
        field->kind = &kind_double;
    alter_and_redraw(m, place, &shape, shape.count - 1);
    return true;
}

/* Adds a column, fills it by UPDATE, drops an old one and gives the new one its name. */
static bool swap_column(const Migrator *m, size_t place)
{
    Traffic *t = m->traffic;
    Shape shape = t->tables[place].shape;
    size_t column = pick_column(m, &shape);

    if (column == shape.count || shape.count == SHAPE_MAX_FIELDS)
        return false;
    ShapeField old = shape.fields[column], *added = shape_add_column(&t->palette, &shape);
    added->kind = old.kind;
    added->has_default = added->not_null = false;
    traffic_alter(t, place, &shape, traffic_announce(t, &shape));
    source_begin(t->source);
    traffic_fill(t, place, shape.count - 1);
    source_commit(t->source);
    m->reached(m->context, MIGRATION_COMMITTED);
    m->reached(m->context, MIGRATION_PAUSES);
    shape_drop_column(&shape, column);
    mark_migrated(m, place);
    traffic_alter(t, place, &shape, traffic_announce(t, &shape));
    rename_column_to(m, place, shape.count - 1, old.name, false);
    return true;
}

/* Makes an empty table like the one at place, after the last. */
static size_t create_like(const Migrator *m, size_t place, const char *name)
{
    Traffic *t = m->traffic;
    Shape shape = t->tables[place].shape;

    snprintf(shape.name, sizeof shape.name, "%s", name);
    /* Types of its own, so that a later change of labels concerns one table. */
    for (size_t i = 0; i < shape.count; i++)
        shape.fields[i].type_serial = ++t->palette.serial;
    traffic_create(t, &shape, traffic_announce(t, &shape));
    return t->count - 1;
}

/* Builds a copy with other values under another name, and puts it in the table's place. */
static bool swap_table(const Migrator *m, size_t place)
{
    Traffic *t = m->traffic;
    Shape old = t->tables[place].shape;

    if (place == 0)
        return false;
    size_t copy = create_like(m, place, new_name(m, "x_next"));
    source_begin(t->source);
    traffic_copy(t, place, copy);
    source_commit(t->source);
    m->reached(m->context, MIGRATION_COMMITTED);
    m->reached(m->context, MIGRATION_PAUSES);
    synth_drop_table(t->source->writer, quoted(m, old.name));
    traffic_drop(t, place);
    rename_table_to(m, place, old.name, false);
    return true;
}

/* Puts the table aside under another name, and makes it anew. */
static bool rotate_table(const Migrator *m, size_t place)
{
    Traffic *t = m->traffic;
    Shape old = t->tables[place].shape;

    if (place == 0 || t->count >= MOST_TABLES)
        return false;
    rename_table_to(m, place, new_name(m, "x_old"), false);
    create_like(m, place, old.name);
    t->tables[place].is_archive = true;
    return true;
}

/* As when the last column is dropped and added again, or a MySQL partition is dropped. */
static bool rewrite_unseen(const Migrator *m, size_t place)
{
    Traffic *t = m->traffic;
    ShapedTable *s = &t->tables[place];
    const ShapeField *last = &s->shape.fields[s->shape.count - 1];
    bool loses_rows = place > 0 && chance(m, 50);

    if (!m->may_be_unseen || (!loses_rows && (last->role != ROLE_PLAIN || last->unique)))
        return false;
    s->table->unseen_at = t->source->history_count;
    if (!loses_rows) {
        traffic_rewrite(t, place, &s->shape, s->table->def, s->shape.count - 1);
        return true;
    }
    t->source->logging = false;
    for (size_t row = s->table->count; row-- > 0;)
        if (chance(m, 40))
            source_delete(t->source, s->table, row);
    t->source->logging = true;
    source_remember(t->source);
    return true;
}

const char *migration_run(const Migrator *m, size_t place)
{
    static const struct {
        const char *word;
        bool (*run)(const Migrator *m, size_t place);
    } migrations[] = {
        {"table renamed", rename_table},    {"column renamed", rename_column},
        {"label renamed", rename_label},    {"column retyped", retype},
        {"column swapped", swap_column},    {"column added and filled", add_filled_column},
        {"table swapped", swap_table},      {"table rotated", rotate_table},
        {"unseen rewrite", rewrite_unseen},
    };
    size_t drawn = random_below(m->traffic->palette.random, ARRAY_LEN(migrations));
    bool ran = migrations[drawn].run(m, place);

    arena_free(&m->traffic->scratch);
    return ran ? migrations[drawn].word : NULL;
}
