#include "tools/synth/notation/words.h"

#include <ctype.h>

#include "base/mem.h"
#include "base/text.h"

Words words_of(const char *text, Arena *arena)
{
    return (Words){.text = text, .at = text, .arena = arena};
}

void words_fail(const Words *scan, const char *expected)
{
    synth_misuse("expected %s at \"%.30s\" in: %.300s", expected, scan->at, scan->text);
}

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

char words_peek(Words *scan)
{
    while (isspace((unsigned char)*scan->at))
        scan->at++;
    return *scan->at;
}

bool words_take(Words *scan, const char *words)
{
    size_t size = strlen(words);

    if (!words_peek(scan) || !text_starts_with(scan->at, words))
        return false;
    if (is_word_char(words[size - 1]) && is_word_char(scan->at[size]))
        return false;
    scan->at += size;
    return true;
}

void words_expect(Words *scan, const char *words)
{
    if (!words_take(scan, words))
        words_fail(scan, words);
}

const char *words_quoted(Words *scan)
{
    char quote = words_peek(scan);
    Buffer text = {0};

    for (scan->at++;; scan->at++) {
        if (!*scan->at)
            words_fail(scan, "a closing quote");
        if (*scan->at == quote) {
            scan->at++;
            if (*scan->at != quote)
                return arena_take(scan->arena, &text);
        }
        buffer_putc(&text, *scan->at);
    }
}

const char *words_name(Words *scan)
{
    if (words_peek(scan) == '"')
        return words_quoted(scan);
    const char *start = scan->at;
    while (is_word_char(*scan->at))
        scan->at++;
    if (scan->at == start)
        words_fail(scan, "a name");
    return arena_strndup(scan->arena, start, (size_t)(scan->at - start));
}

void words_table_name(Words *scan, const char **schema, const char **name)
{
    *schema = "public";
    *name = words_name(scan);
    if (words_take(scan, ".")) {
        *schema = *name;
        *name = words_name(scan);
    }
}

SynthNames words_names(Words *scan)
{
    const char *names[32]; /* as many as PostgreSQL allows an index */
    size_t count = 0;

    words_expect(scan, "(");
    do
        names[count++] = words_name(scan);
    while (count < ARRAY_LEN(names) && words_take(scan, ","));
    words_expect(scan, ")");
    return (SynthNames){arena_copy(scan->arena, names, count, sizeof names[0]), count};
}

const char *words_until(Words *scan, const char *stops)
{
    int depth = 0;
    char quote = 0;

    words_peek(scan);
    const char *start = scan->at;
    for (; *scan->at && (quote || depth > 0 || !strchr(stops, *scan->at)); scan->at++) {
        char c = *scan->at;
        if (quote == '"' && c == '\\' && scan->at[1])
            scan->at++;
        else if (quote && c == quote)
            quote = 0;
        else if (!quote && strchr("'\"`", c))
            quote = c;
        else if (!quote)
            depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    }
    const char *end = scan->at;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_strndup(scan->arena, start, (size_t)(end - start));
}

const char *words_group(Words *scan)
{
    words_expect(scan, "(");
    const char *inside = words_until(scan, ")");
    words_expect(scan, ")");
    return inside;
}
