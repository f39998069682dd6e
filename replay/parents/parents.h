/* replay/parents/parents.h: PostgreSQL's partitioned and inherited tables.
 *
 * A chain does not mark them. A full holds a parent as a plain table: its own rows first, if it has
 * any, and then those of its children over again. Changes name only the table that really has the
 * row. So replay keeps in each table only its own rows, and has the parent read through to its
 * children: by inheritance in PostgreSQL, and elsewhere as target/common/union_views.h says.
 *
 * find.h tells parents from a full's rows. All in this file is pure. */
#pragma once

#include "chain/chain.h"
#include "replay/target/rename.h"

/* Tables are named "schema.table". This is part of the cursor. */
typedef struct {
    Names tables; /* the parents, with or without children */
    Names links;  /* in pairs: a child, then its parent */
    /* The parents that a prepared target shows to be partitioned. They have no rows of their own,
     * whatever the counts say. */
    Names partitioned;
} Parents;

/* NULL if child has none. */
const char *parents_of(const Parents *parents, const char *child);
/* For parents whose links only this function has added. Copies the names. child may be NULL, to
 * note only that parent is one. */
void parents_add(Parents *parents, const char *parent, const char *child, Arena *arena);
bool parents_equal(const Parents *a, const Parents *b);

Parents parents_after_rename(const Parents *parents, const Rename *rename, Arena *arena);

/* schema, which may be filtered, with each Table's is_parent and parent set. */
const Schema *parents_mark(const Parents *parents, const Schema *schema, Arena *arena);
/* full, with each parent's count and chunks cut to its own rows. A reader must stop at that count,
 * which may fall inside the last chunk. */
const Link *parents_own_rows(const Parents *parents, const Link *full, Arena *arena);
/* The parents whose count in full cannot be right with these children, even allowing for own rows.
 */
Names parents_miscounted(const Parents *parents, const Link *full, Arena *arena);

/* The parents once the source's schema is the given one. Tables that are gone, or that no longer
 * have their parent's columns, drop out. Each table in empty, which has had no rows so far, may be
 * taken for a child or a parent by its shape and name. */
Parents parents_in_schema(const Parents *known, const Schema *schema, Names empty, Arena *arena);

/* For find.c. */

/* Whether PostgreSQL would let child inherit from parent, and the chain shows nothing against it.
 */
bool parents_may_inherit(const Table *parent, const Table *child);
/* Whether it looks as a partitioned table does in a chain: no key, index or check. */
bool parents_is_bare(const Table *table);
/* Whether child's name continues parent's, as "events_2024" does "events". */
bool parents_is_named_after(const Table *parent, const Table *child);
/* The same, and by its name or its key it looks more like a partition than a copy. */
bool parents_is_named_as_partition(const Table *parent, const Table *child);
