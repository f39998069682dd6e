#include "replay/apply/collation.h"

#include <ctype.h>
#include <stdlib.h>

#include <utf8proc.h>

#include "base/text.h"
#include "base/utf8.h"
#include "replay/target/traits.h"

static bool is_text(const Type *type)
{
    return type->kind == TYPE_CHAR || type->kind == TYPE_VARCHAR || type->kind == TYPE_TEXT;
}

static bool ignores_case(const Type *type)
{
    return is_text(type) && text_ends_with(type->collation, "_ci");
}

/* MySQL strips a CHAR's trailing spaces, so those never differ. */
static bool pads(const Type *type)
{
    const char *name = type->collation;

    return is_text(type) && type->kind != TYPE_CHAR && *name && !text_equal(name, "binary") &&
           !strstr(name, "nopad") && !strstr(name, "_0900_");
}

bool collation_is_loose(const Type *type)
{
    return ignores_case(type) || pads(type);
}

/* The program never sets a locale, so tolower and toupper touch only ASCII. */
static Cell map_bytes(Cell cell, int (*map)(int), Arena *arena)
{
    char *text = arena_strndup(arena, cell.data, cell.size);

    for (size_t i = 0; i < cell.size; i++)
        text[i] = (char)map((unsigned char)text[i]);
    cell.data = text;
    return cell;
}

static Cell fold_case(Cell cell, Likeness likeness, Arena *arena)
{
    const int forms = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK | UTF8PROC_IGNORE;
    utf8proc_uint8_t *mapped = NULL;

    if (utf8_is_ascii(cell_slice(cell)))
        return map_bytes(cell, tolower, arena);

    utf8proc_ssize_t size =
        utf8proc_map((const utf8proc_uint8_t *)cell.data, cell.size, &mapped,
                     UTF8PROC_CASEFOLD | (likeness == LIKENESS_POSSIBLE ? forms : 0));
    if (size >= 0) {
        cell.data = arena_strndup(arena, (const char *)mapped, (size_t)size);
        cell.size = (uint32_t)size;
    }
    free(mapped);
    return cell;
}

Cell collation_trim(Cell cell, Arena *arena)
{
    cell.size = (uint32_t)slice_unpadded(cell_slice(cell)).size;
    cell.data = arena_strndup(arena, cell.data, cell.size);
    return cell;
}

Cell collation_fold(Cell cell, const Type *type, Likeness likeness, Arena *arena)
{
    if (cell.state != CELL_SET)
        return cell;
    if (ignores_case(type))
        cell = fold_case(cell, likeness, arena);
    return pads(type) ? collation_trim(cell, arena) : cell;
}

Cell collation_upper(Cell folded, const Type *type, Arena *arena)
{
    return folded.state == CELL_SET && ignores_case(type) ? map_bytes(folded, toupper, arena)
                                                          : folded;
}
