/* replay/apply/collation.h: which texts a MySQL collation takes for equal. Pure. */
#pragma once

#include "chain/chunk/cell.h"

typedef enum {
    /* Trailing spaces under PAD SPACE, and case under _ci. */
    LIKENESS_SURE,
    /* Under _ci accents and variant forms too, which some languages' collations tell apart. */
    LIKENESS_POSSIBLE,
} Likeness;

/* Whether texts of this type can be equal although their bytes differ. */
bool collation_is_loose(const Type *type);
/* A text that is the same for all cells that are so alike. Any other cell is returned as it is. */
Cell collation_fold(Cell cell, const Type *type, Likeness likeness, Arena *arena);
/* Without trailing spaces, as a CHAR column gives it back. */
Cell collation_trim(Cell cell, Arena *arena);
/* A folded cell with its ASCII letters in upper case, if the collation ignores case. */
Cell collation_upper(Cell folded, const Type *type, Arena *arena);
