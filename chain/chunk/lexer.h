/* chain/chunk/lexer.h: the tokens of strict JSON, for values.c and scanner.c. What nearly every
 * token needs is inline. A function that fails leaves the reason in problem. */
#pragma once

#include <endian.h>
#include <stdint.h>

#include "base/buffer.h"

#define NESTING_LIMIT 128

typedef struct {
    const char *at, *end;
    char *spare; /* where unescaped strings go; has room for all of the text */
    int depth;
    const char *problem;
} Lexer;

/* A name may hold no NUL. */
typedef enum { STRING_VALUE, STRING_NAME } StringUse;

static inline bool lexer_fail(Lexer *lexer, const char *problem)
{
    lexer->problem = problem;
    return false;
}

/* Passes the literal, if exactly that comes next. */
#define LEXER_TAKE(lexer, literal) lexer_take((lexer), (literal), sizeof(literal) - 1)

static inline bool lexer_take(Lexer *lexer, const char *literal, size_t size)
{
    if ((size_t)(lexer->end - lexer->at) < size || memcmp(lexer->at, literal, size) != 0)
        return false;
    lexer->at += size;
    return true;
}

char lexer_pass_space(Lexer *lexer);

/* Passes white space, and gives the character after it; NUL at the end. */
static inline char lexer_peek(Lexer *lexer)
{
    if (__builtin_expect(lexer->at == lexer->end || *lexer->at <= ' ', false))
        return lexer_pass_space(lexer);
    return *lexer->at;
}

static inline bool lexer_accept(Lexer *lexer, char c)
{
    if (lexer_peek(lexer) != c)
        return false;
    lexer->at++;
    return true;
}

/* The first quote, backslash, control or non-ASCII byte, looking at sixteen at a time. */
static inline const char *lexer_plain_end(const char *at, const char *end)
{
    signed char bytes __attribute__((vector_size(16)));
    uint64_t found[2];

    for (; end - at >= 16; at += 16) {
        memcpy(&bytes, at, 16);
        bytes = (bytes < ' ') | (bytes == '"') | (bytes == '\\');
        memcpy(found, &bytes, 16);
        if (found[0])
            return at + __builtin_ctzll(le64toh(found[0])) / 8;
        if (found[1])
            return at + 8 + __builtin_ctzll(le64toh(found[1])) / 8;
    }
    while (at < end && (signed char)*at >= ' ' && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* The part of lexer_string for escapes and UTF-8. */
bool lexer_string_rest(Lexer *lexer, const char *start, StringUse use, Slice *out);

/* The result points into the text, or into spare if it had escapes. */
static inline bool lexer_string(Lexer *lexer, StringUse use, Slice *out)
{
    if (!lexer_accept(lexer, '"'))
        return lexer_fail(lexer, "expected a string");
    const char *start = lexer->at, *stop = lexer_plain_end(start, lexer->end);
    if (stop == lexer->end || *stop != '"') {
        lexer->at = stop;
        return lexer_string_rest(lexer, start, use, out);
    }
    lexer->at = stop + 1;
    *out = (Slice){start, (size_t)(stop - start)};
    return true;
}

/* A member's name and its colon. */
static inline bool lexer_key(Lexer *lexer, Slice *out)
{
    return lexer_string(lexer, STRING_NAME, out) &&
           (lexer_accept(lexer, ':') || lexer_fail(lexer, "expected ':'"));
}

/* Enters an object or an array; more says whether it has a first member. */
static inline bool lexer_open(Lexer *lexer, char bracket, bool *more)
{
    if (!lexer_accept(lexer, bracket))
        return lexer_fail(lexer, bracket == '{' ? "expected an object" : "expected an array");
    if (lexer->depth >= NESTING_LIMIT)
        return lexer_fail(lexer, "nested over the limit of 128 levels");
    *more = !lexer_accept(lexer, bracket == '{' ? '}' : ']');
    lexer->depth += *more;
    return true;
}

/* After a member: passes the comma, or leaves by the closing bracket. */
static inline bool lexer_next(Lexer *lexer, char bracket, bool *more)
{
    *more = lexer_accept(lexer, ',');
    if (*more)
        return true;
    lexer->depth--;
    return lexer_accept(lexer, bracket) ||
           lexer_fail(lexer, bracket == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
}

static inline bool lexer_null(Lexer *lexer)
{
    return lexer_peek(lexer) == 'n' && LEXER_TAKE(lexer, "null");
}

/* Reads an optional minus and digits, leaving any fraction or exponent unread. */
bool lexer_integer(Lexer *lexer, Slice *out);
bool lexer_number(Lexer *lexer, Slice *out);
/* Checks and passes any value, leaving spare as it was. */
bool lexer_skip(Lexer *lexer);
/* Checks that only white space is left. */
bool lexer_finish(Lexer *lexer);
