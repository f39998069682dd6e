/* tools/synth/model/shape.h: random tables, and random changes to their definitions. */
#pragma once

#include "tools/synth/model/kinds.h"
#include "tools/synth/model/source.h"

#define SHAPE_MAX_FIELDS 16

typedef enum {
    ROLE_PLAIN,
    ROLE_KEY,
    ROLE_COUNT,     /* the int n, which checks are about */
    ROLE_DOUBLED,   /* generated from it */
    ROLE_LONG,      /* often long enough for TOAST */
    ROLE_REFERENCE, /* NULL or the key of a row of the first table, foreign key or not */
} Role;

typedef struct {
    char name[24];
    const Kind *kind;
    Role role;
    bool not_null, unique, deferrable, indexed, has_default;
    bool constrained;       /* ROLE_COUNT: n >= 0. ROLE_REFERENCE: the foreign key is declared */
    bool sets_null;         /* ROLE_REFERENCE: what deleting the parent does; else it cascades */
    bool is_volatile;       /* its default is a random number */
    unsigned labels;        /* of an enum: how many */
    unsigned label_renamed; /* if not 0, it names the second label */
    unsigned type_serial;   /* names the enum's type */
} ShapeField;

/* The fields are the table's columns, in order. */
typedef struct {
    char name[24];
    ShapeField fields[SHAPE_MAX_FIELDS];
    size_t count;
    bool keyless;
    bool identity_index; /* before images hold the column u */
} Shape;

/* What shapes are drawn from. */
typedef struct {
    Random *random;
    SynthEngine engine;
    Reach reach;
    bool foreign_keys, identity_indexes;
    const char *parent; /* the name of the first table */
    unsigned serial;    /* keeps names apart */
} Palette;

/* place is the table's among the others. The first, t0, is the parent of every foreign key. */
Shape shape_random(Palette *palette, size_t place, bool is_droppable);
/* Makes one change, of those that a follower can apply. */
void shape_evolve(Palette *palette, Shape *shape);
/* Appends a column of a random kind that schema changes may alter. There must be room. */
ShapeField *shape_add_column(Palette *palette, Shape *shape);
void shape_drop_column(Shape *shape, size_t place);
/* An enum's label: l0, l1, ... */
const char *shape_label(const ShapeField *field, size_t place, Arena *arena);
/* Appends the spec that tools/synth/table.h describes. */
void shape_spec(const Palette *palette, const Shape *shape, Buffer *out);
/* The place of the first field with that role, or count. */
size_t shape_find(const Shape *shape, Role role);
/* The key is the first so many fields. */
size_t shape_key_size(const Shape *shape);
