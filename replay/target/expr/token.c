#include "replay/target/expr/token.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/text.h"

static bool is_word_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

/* Returns what follows the closing quote, or NULL. */
static const char *read_quoted(const char *at, Dialect dialect, Arena *arena, Token *token)
{
    char quote = *at++;
    Buffer text = {0};

    /* The MySQL target reads double quotes as the standard does, too. */
    token->kind = quote == '\'' ? TOKEN_STRING : TOKEN_NAME;
    for (; *at && (*at != quote || at[1] == quote); at++) {
        bool escape =
            *at == '\\' && at[1] && token->kind == TOKEN_STRING && dialect == DIALECT_MYSQL;

        token->escaped |= escape && at[1] != '\\';
        at += escape || *at == quote;
        buffer_putc(&text, *at);
    }
    token->text = arena_strdup(arena, buffer_text(&text));
    buffer_free(&text);
    return *at ? at + 1 : NULL;
}

static const char *skip_symbol(const char *at)
{
    static const char *const symbols[] = {"->>", "<=>", "!~~", "::", "<=", ">=", "<>",
                                          "!=",  "||",  "->",  "~~", "&&", "<<", ">>"};

    if (*at == ';' || *at == '#' || *at == '\\' || text_starts_with(at, "--") ||
        text_starts_with(at, "/*"))
        return NULL;
    for (size_t i = 0; i < ARRAY_LEN(symbols); i++)
        if (text_starts_with(at, symbols[i]))
            return at + strlen(symbols[i]);
    return at + 1;
}

static const char *read_token(const char *start, Dialect dialect, Arena *arena, Token *token)
{
    const char *at = start + strspn(start, " \t\r\n"), *end = at;

    if (*at == '\'' || *at == '"' || *at == '`') {
        end = read_quoted(at, dialect, arena, token);
    } else if (!*at || text_equal(at, ";")) {
        token->kind = TOKEN_END;
    } else if (is_word_byte(*at)) {
        token->kind = isdigit((unsigned char)*at) ? TOKEN_NUMBER : TOKEN_WORD;
        while (is_word_byte(*end) || (*end == '.' && token->kind == TOKEN_NUMBER))
            end++;
    } else {
        token->kind = TOKEN_SYMBOL;
        end = skip_symbol(at);
    }
    if (end && !token->text)
        token->text = arena_strndup(arena, at, (size_t)(end - at));
    if (end)
        token->raw = (Slice){start, (size_t)(end - start)};
    return end;
}

const Token *token_split(const char *sql, Dialect dialect, Arena *arena)
{
    Token *tokens = NULL;
    size_t count = 0;
    long depth = 0;

    while (sql && depth >= 0 && (count == 0 || tokens[count - 1].kind != TOKEN_END)) {
        Token token = {0};

        sql = read_token(sql, dialect, arena, &token);
        if (sql)
            depth += token_is(&token, "(") - token_is(&token, ")");
        ARRAY_PUSH(tokens, count, token);
    }
    const Token *kept = sql && depth == 0 ? arena_copy(arena, tokens, count, sizeof *tokens) : NULL;
    free(tokens);
    return kept;
}

/* The longest name of a column that text starts with, of those that are more than a plain word. */
static const char *odd_column_at(const Table *table, const char *text)
{
    const char *longest = "";

    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;
        size_t size = strlen(name), word = 0;

        while (is_word_byte(name[word]))
            word++;
        /* A name of digits alone cannot be told from the number. */
        bool is_odd =
            word < size || (isdigit((unsigned char)*name) && name[strspn(name, "0123456789")]);
        if (is_odd && size > strlen(longest) && strncasecmp(text, name, size) == 0 &&
            !is_word_byte(text[size]))
            longest = name;
    }
    return *longest ? longest : NULL;
}

const Token *token_split_for(const Table *table, const char *sql, Arena *arena)
{
    Buffer quoted = {0};

    if (table->dialect != DIALECT_MYSQL)
        return token_split(sql, table->dialect, arena);
    while (*sql) {
        const char *name = odd_column_at(table, sql), *end = sql + 1;

        if (name) {
            text_quote(slice_of(name), '"', &quoted);
            sql += strlen(name);
            continue;
        }
        if (*sql == '\'' || *sql == '"' || *sql == '`')
            end = read_quoted(sql, DIALECT_MYSQL, arena, &(Token){0});
        while (end && is_word_byte(*sql) && is_word_byte(*end))
            end++;
        end = end ? end : sql + strlen(sql);
        buffer_append(&quoted, sql, (size_t)(end - sql));
        sql = end;
    }
    return token_split(arena_take(arena, &quoted), DIALECT_MYSQL, arena);
}

bool token_is(const Token *token, const char *text)
{
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
           strcasecmp(token->text, text) == 0;
}

bool token_among(const Token *token, const char *list)
{
    if (token->kind != TOKEN_WORD && token->kind != TOKEN_SYMBOL)
        return false;
    while (*list) {
        size_t size = strcspn(list, " ");

        if (strlen(token->text) == size && strncasecmp(token->text, list, size) == 0)
            return true;
        list += size + (list[size] != '\0');
    }
    return false;
}

/* PostgreSQL prints a name bare only in lower case; the others ignore case. */
int token_column(const Token *token, const Table *table)
{
    if (token->kind != TOKEN_WORD && token->kind != TOKEN_NAME)
        return -1;
    if (table->dialect == DIALECT_POSTGRES)
        return table_column(table, token->text);
    for (size_t i = 0; i < table->column_count; i++)
        if (strcasecmp(table->columns[i].name, token->text) == 0)
            return (int)i;
    return -1;
}
