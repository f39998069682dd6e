/* replay/target/mysql/seed/seed.h: what the files of the seed share.
 *
 * DDL commits by itself, so a seed fills tables under other names, and one RENAME TABLE then puts
 * them and the cursor in place together. Each is made from the chain's definition or, in a prepared
 * target, as a copy of the operator's. The table MYDB_JOURNAL says how far the seed has come. A
 * chunk's entry commits with its rows; every other step can be repeated. */
#pragma once

#include "replay/target/mysql/layout.h"

#define MYDB_JOURNAL MYDB_STAGED "journal"

/* The kinds of entry in the journal. */
#define ENTRY_IDENTITY "identity" /* name: SeedPlan.identity. Written last by seed_begin */
#define ENTRY_KEPT "kept"         /* name: a staged copy of the operator's table */
#define ENTRY_SAVED "saved"       /* name: a note given to seed_save */
#define ENTRY_INDEXED "indexed"   /* name: a staged table that seed_index is done with */

typedef struct {
    char text[48];
} NumberedName;

NumberedName mydb_numbered(const char *prefix, size_t number);
/* The names in the entries of that kind. */
bool mydb_journal_read(Mydb *db, const char *kind, Arena *arena, Names *out, Error *err);

/* definitions.c */

/* A key or constraint, as SHOW CREATE TABLE prints it. Not the primary key. */
typedef struct {
    enum { DEFINED_INDEX, DEFINED_SPECIAL_INDEX, DEFINED_CHECK, DEFINED_FOREIGN_KEY } kind;
    const char *name;
    const char *sql;  /* all of it, as it may follow ADD */
    const char *body; /* what follows the name */
} Definition;

typedef struct {
    const Definition *items;
    size_t count;
    const char *next_id; /* the table's AUTO_INCREMENT, or NULL */
} Definitions;

/* None if there is no such table. A special index is a full-text or a spatial one. */
bool mydb_definitions(Mydb *db, const char *table, Arena *arena, Definitions *out, Error *err);

/* swap.c */

/* Puts the staged tables and cursor in place, and clears up. */
bool mydb_seed_swap(Mydb *db, const CursorRow *cursor, Error *err);
