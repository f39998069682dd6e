/* replay/target/postgres/rows/binary.h: values in the server's binary format, which spares it the
 * parsing. The server is what bounds a load, and our side has time to spare. */
#pragma once

#include "replay/target/postgres/rows/relation.h"

/* A value is head, then tail, which borrows from the cell. */
typedef struct {
    unsigned char head[64];
    size_t head_size;
    Slice tail;
} Packed;

/* False for any spelling but the plainest, which is left for the server to judge as text. */
typedef bool (*Packer)(Slice text, Packed *out);

/* NULL if the column's type has none. */
Packer pg_packer(const Binding *binding, size_t place);
