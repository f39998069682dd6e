/* tools/synth/notation/image.h: a row that is given as text, such as "id=1, v=a". */
#pragma once

#include "tools/synth/synth.h"

/* One name=value of a row. */
typedef struct {
    const char *name;
    const char *text; /* NULL for SQL's NULL */
    bool is_json;
} Given;

/* A zeroed Image is empty. */
typedef struct {
    Arena arena;
    Given *items;
    size_t count;
} Image;

/* NULL if the image lacks that column. */
Given *image_find(const Image *image, const char *name);
/* In both, a column that the image has already keeps its value. image_add borrows the strings. */
void image_add(Image *image, Given given);
void image_add_row(Image *image, const char *row);
void image_free(Image *image);

/* rows.c: adds the image to the next full, with NULL in the columns that it lacks. */
void image_stage(Synth *w, const SynthTable *table, Image *image);
