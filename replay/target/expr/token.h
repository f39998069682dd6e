/* replay/target/expr/token.h: SQL text as tokens. */
#pragma once

#include "chain/schema.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NAME, /* in quotes */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    const char *text; /* without its quotes */
    Slice raw;        /* as written, with the blanks before it */
    bool escaped;     /* a MySQL string with an escape such as \0: only raw can be trusted */
} Token;

/* Ends with TOKEN_END. NULL if sql has a comment, a second statement, an open quote or unbalanced
 * parentheses, so that what passes can be put inside another statement. */
const Token *token_split(const char *sql, Dialect dialect, Arena *arena);
/* The same for an expression of a table. A chain holds those of a MySQL table without the quotes
 * around their names, so a column such as `unit price` is found again and made one TOKEN_NAME. */
const Token *token_split_for(const Table *table, const char *sql, Arena *arena);
/* Whether it is this symbol, or this word in any case. */
bool token_is(const Token *token, const char *text);
/* The same for a list with a space between its items. */
bool token_among(const Token *token, const char *list);
/* The place of the column that it names, or -1. */
int token_column(const Token *token, const Table *table);
