#include "tools/synth/writer/scan.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"

void synth_misuse(const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    fputs("synth: ", stderr);
    vfprintf(stderr, fmt, args);
    fputc('\n', stderr);
    va_end(args);
    abort();
}

void scan_fail(const Scan *scan, const char *expected)
{
    synth_misuse("expected %s at \"%.30s\" in: %.300s", expected, scan->at, scan->text);
}

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

char scan_peek(Scan *scan)
{
    while (isspace((unsigned char)*scan->at))
        scan->at++;
    return *scan->at;
}

bool scan_take(Scan *scan, const char *words)
{
    size_t size = strlen(words);

    if (!scan_peek(scan) || !text_starts_with(scan->at, words))
        return false;
    if (is_word_char(words[size - 1]) && is_word_char(scan->at[size]))
        return false;
    scan->at += size;
    return true;
}

void scan_expect(Scan *scan, const char *words)
{
    if (!scan_take(scan, words))
        scan_fail(scan, words);
}

const char *scan_quoted(Scan *scan)
{
    char quote = scan_peek(scan);
    Buffer text = {0};

    for (scan->at++; *scan->at != quote || *++scan->at == quote; scan->at++) {
        if (!*scan->at)
            scan_fail(scan, "a closing quote");
        buffer_putc(&text, *scan->at);
    }
    const char *copy = arena_strdup(scan->arena, buffer_text(&text));
    buffer_free(&text);
    return copy;
}

const char *scan_name(Scan *scan)
{
    if (scan_peek(scan) == '"')
        return scan_quoted(scan);
    const char *start = scan->at;
    while (is_word_char(*scan->at))
        scan->at++;
    if (scan->at == start)
        scan_fail(scan, "a name");
    return arena_strndup(scan->arena, start, (size_t)(scan->at - start));
}

void scan_table_name(Scan *scan, const char **schema, const char **name)
{
    *schema = "public";
    *name = scan_name(scan);
    if (scan_take(scan, ".")) {
        *schema = *name;
        *name = scan_name(scan);
    }
}

SynthNames scan_names(Scan *scan)
{
    const char *names[32]; /* as many as PostgreSQL allows an index */
    size_t count = 0;

    scan_expect(scan, "(");
    do
        names[count++] = scan_name(scan);
    while (count < ARRAY_LEN(names) && scan_take(scan, ","));
    scan_expect(scan, ")");
    return (SynthNames){arena_copy(scan->arena, names, count, sizeof names[0]), count};
}

const char *scan_until(Scan *scan, const char *stops)
{
    int depth = 0;
    char quote = 0;

    scan_peek(scan);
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

const char *scan_group(Scan *scan)
{
    scan_expect(scan, "(");
    const char *inside = scan_until(scan, ")");
    scan_expect(scan, ")");
    return inside;
}
