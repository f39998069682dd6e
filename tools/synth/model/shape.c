#include "tools/synth/model/shape.h"

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/engine.h"

static bool chance(Palette *palette, unsigned percent)
{
    return random_percent(palette->random, percent);
}

static bool is_postgres(const Palette *palette)
{
    return engine_reads_wal(palette->engine);
}

static ShapeField *add_field(Shape *shape, const char *name, const Kind *kind, Role role)
{
    ShapeField *field = &shape->fields[shape->count++];

    *field = (ShapeField){.kind = kind, .role = role, .not_null = role == ROLE_KEY, .labels = 2};
    snprintf(field->name, sizeof field->name, "%s", name);
    return field;
}

static void add_plain(Palette *palette, Shape *shape, const char *prefix)
{
    ShapeField *field =
        add_field(shape, "", kind_pick(palette->random, palette->reach), ROLE_PLAIN);

    snprintf(field->name, sizeof field->name, "%s%u", prefix, ++palette->serial);
    field->type_serial = palette->serial;
    /* Other engines spell a binary default in ways of their own. */
    field->has_default =
        chance(palette, 50) && (is_postgres(palette) || !text_equal(field->kind->type, "bytea"));
    field->not_null = field->has_default && chance(palette, 40);
}

ShapeField *shape_add_column(Palette *palette, Shape *shape)
{
    add_plain(palette, shape, "x_c");
    return &shape->fields[shape->count - 1];
}

static void add_key(Palette *palette, Shape *shape, size_t place)
{
    enum { KEY_BIGINT, KEY_TEXT, KEY_UUID, KEY_PAIR, KEY_NONE, KEY_NONE_AGAIN, KEY_CHOICES };

    switch (place == 0 ? KEY_BIGINT : random_below(palette->random, KEY_CHOICES)) {
    case KEY_BIGINT:
        add_field(shape, "id", &kind_bigint, ROLE_KEY);
        break;
    case KEY_TEXT:
        add_field(shape, "order", &kind_varchar, ROLE_KEY);
        break;
    case KEY_UUID:
        add_field(shape, "id", palette->reach >= kind_uuid.reach ? &kind_uuid : &kind_int,
                  ROLE_KEY);
        break;
    case KEY_PAIR:
        add_field(shape, "Left", chance(palette, 50) ? &kind_varchar : &kind_int, ROLE_KEY);
        add_field(shape, "a\"b", &kind_varchar, ROLE_KEY);
        break;
    default:
        /* Trigger engines take only tables that have a key. */
        shape->keyless = engine_of(palette->engine)->positions != POSITION_BY_ROW_ID;
        if (!shape->keyless)
            add_field(shape, "id", &kind_int, ROLE_KEY);
    }
}

static void add_unique(Palette *palette, Shape *shape)
{
    ShapeField *field =
        add_field(shape, "u", chance(palette, 50) ? &kind_varchar : &kind_int, ROLE_PLAIN);

    field->unique = true;
    shape->identity_index = palette->identity_indexes && chance(palette, 25);
    field->not_null = shape->identity_index || chance(palette, 50);
    field->deferrable = is_postgres(palette) && !shape->identity_index && chance(palette, 25);
}

Shape shape_random(Palette *palette, size_t place, bool is_droppable)
{
    static const char *const names[] = {"t0", "t1", "Mixed", "select", "a\"b c"};
    Shape shape = {0};

    if (is_droppable || place >= ARRAY_LEN(names))
        snprintf(shape.name, sizeof shape.name, "%st%u", is_droppable ? "x_" : "",
                 2 + palette->serial++);
    else
        snprintf(shape.name, sizeof shape.name, "%s", names[place]);
    add_key(palette, &shape, place);
    add_field(&shape, "n", &kind_int, ROLE_COUNT)->constrained = chance(palette, 30);
    if (!shape.keyless && chance(palette, 70))
        add_unique(palette, &shape);
    if (is_postgres(palette) && chance(palette, 25))
        add_field(&shape, "twice", &kind_bigint, ROLE_DOUBLED);
    if (chance(palette, 50))
        add_field(&shape, "body", &kind_text, ROLE_LONG);
    if (place > 0 && palette->foreign_keys && chance(palette, 50)) {
        ShapeField *field = add_field(&shape, "parent", &kind_bigint, ROLE_REFERENCE);
        field->constrained = chance(palette, 70);
        field->sets_null = chance(palette, 40);
    }
    for (uint64_t i = random_below(palette->random, 3); i > 0; i--)
        add_plain(palette, &shape, "c");
    for (uint64_t i = random_below(palette->random, 3); i > 0; i--)
        add_plain(palette, &shape, "x_c");
    return shape;
}

void shape_drop_column(Shape *shape, size_t place)
{
    ShapeField *field = &shape->fields[place];

    shape->count--;
    memmove(field, field + 1, (size_t)(shape->fields + shape->count - field) * sizeof *field);
}

/* False if the change that it draws does not suit the field. */
static bool evolve_plain(Palette *palette, Shape *shape, ShapeField *field)
{
    enum { DROP, WIDEN, ADD_LABEL, FLIP_NOT_NULL, FLIP_UNIQUE, CHOICES };
    bool is_core = name_is_core(field->name);

    if (text_equal(field->name, "u") && (shape->identity_index || field->deferrable))
        return false;
    uint64_t change = random_below(palette->random, CHOICES);
    if (change == DROP && !is_core)
        shape_drop_column(shape, (size_t)(field - shape->fields));
    else if (change == WIDEN && !is_core && field->kind->wider)
        field->kind = field->kind->wider;
    else if (change == ADD_LABEL && field->kind == &kind_enum)
        field->labels++;
    else if (change == FLIP_NOT_NULL)
        field->not_null = !field->not_null;
    else if (change == FLIP_UNIQUE && !shape->keyless && field->kind->prefix)
        field->unique = !field->unique;
    else
        return false;
    return true;
}

static bool try_evolving(Palette *palette, Shape *shape)
{
    ShapeField *field = &shape->fields[random_below(palette->random, shape->count)];

    if (shape->count < SHAPE_MAX_FIELDS && chance(palette, 8)) {
        add_plain(palette, shape, "x_c");
        return true;
    }
    if (field->role == ROLE_PLAIN)
        return evolve_plain(palette, shape, field);
    if (field->role == ROLE_COUNT && chance(palette, 15)) {
        field->indexed = !field->indexed;
        return true;
    }
    /* Where cascades are not logged, no link could tell when a foreign key began to act. */
    if ((field->role == ROLE_COUNT || (field->role == ROLE_REFERENCE && is_postgres(palette))) &&
        chance(palette, 25)) {
        field->constrained = !field->constrained;
        return true;
    }
    return false;
}

void shape_evolve(Palette *palette, Shape *shape)
{
    while (!try_evolving(palette, shape))
        continue;
}

static void spec_default(const Palette *palette, const ShapeField *field, Buffer *out)
{
    const char *value = field->kind->samples[0];

    if (text_equal(field->kind->type, "bool"))
        value = engine_is_mysql(palette->engine) ? "1" : "true";
    buffer_puts(out, " default ");
    text_quote(slice_of(value), '\'', out);
}

const char *shape_label(const ShapeField *field, size_t place, Arena *arena)
{
    if (place == 1 && field->label_renamed)
        return arena_printf(arena, "m%u", field->label_renamed);
    return arena_printf(arena, "l%zu", place);
}

static void spec_field(const Palette *palette, const ShapeField *field, Buffer *out)
{
    text_quote(slice_of(field->name), '"', out);
    buffer_printf(out, " %s", field->kind->type);
    if (field->kind == &kind_enum) {
        Arena arena = {0};

        buffer_printf(out, " type%u", field->type_serial);
        for (unsigned i = 0; i < field->labels; i++)
            buffer_printf(out, "%c'%s'", i ? ',' : '(', shape_label(field, i, &arena));
        buffer_putc(out, ')');
        arena_free(&arena);
    }
    if (field->is_volatile)
        buffer_puts(out, is_postgres(palette) ? " default (random())" : " default (rand())");
    if (field->has_default)
        spec_default(palette, field, out);
    buffer_printf(out, "%s%s%s%s", field->not_null ? " not null" : "",
                  field->indexed ? " index" : "", field->unique ? " unique" : "",
                  field->deferrable ? " deferrable" : "");
    if (field->role == ROLE_DOUBLED)
        buffer_puts(out, " generated ((n * 2))");
    if (field->role == ROLE_COUNT && field->constrained)
        buffer_puts(out, " check ((n >= 0))");
    if (field->role == ROLE_REFERENCE && field->constrained)
        buffer_printf(out, " references %s(id) on update cascade on delete %s", palette->parent,
                      field->sets_null ? "set null" : "cascade");
}

void shape_spec(const Palette *palette, const Shape *shape, Buffer *out)
{
    text_quote(slice_of(shape->name), '"', out);
    for (size_t i = 0; i < shape->count; i++) {
        buffer_puts(out, i ? ", " : "(");
        spec_field(palette, &shape->fields[i], out);
    }
    for (size_t i = 0; i < shape_key_size(shape); i++) {
        buffer_puts(out, i ? ", " : ", pk(");
        text_quote(slice_of(shape->fields[i].name), '"', out);
    }
    buffer_puts(out, shape->keyless ? ")" : "))");
}

size_t shape_find(const Shape *shape, Role role)
{
    size_t place = 0;

    while (place < shape->count && shape->fields[place].role != role)
        place++;
    return place;
}

size_t shape_key_size(const Shape *shape)
{
    size_t count = 0;

    while (shape->fields[count].role == ROLE_KEY)
        count++;
    return count;
}
