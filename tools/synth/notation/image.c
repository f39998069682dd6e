#include "tools/synth/notation/image.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "tools/synth/notation/words.h"

static Given scan_given(Words *scan)
{
    Given given = {.name = words_name(scan)};

    words_expect(scan, "=");
    given.is_json = words_peek(scan) == '`';
    if (given.is_json || words_peek(scan) == '\'')
        given.text = words_quoted(scan);
    else if (!words_take(scan, "NULL"))
        given.text = words_until(scan, ",");
    return given;
}

Given *image_find(const Image *image, const char *name)
{
    for (size_t i = 0; i < image->count; i++)
        if (text_equal(image->items[i].name, name))
            return &image->items[i];
    return NULL;
}

void image_add(Image *image, Given given)
{
    if (!image_find(image, given.name))
        ARRAY_PUSH(image->items, image->count, given);
}

void image_add_row(Image *image, const char *row)
{
    Words scan = words_of(row, &image->arena);

    while (words_peek(&scan)) {
        image_add(image, scan_given(&scan));
        if (words_peek(&scan))
            words_expect(&scan, ",");
    }
}

void image_free(Image *image)
{
    free(image->items);
    arena_free(&image->arena);
}
