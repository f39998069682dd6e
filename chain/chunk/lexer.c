#include "chain/chunk/lexer.h"

#include <ctype.h>

#include "base/text.h"
#include "base/utf8.h"

char lexer_pass_space(Lexer *lexer)
{
    for (; lexer->at < lexer->end; lexer->at++)
        if (*lexer->at != ' ' && *lexer->at != '\t' && *lexer->at != '\r' && *lexer->at != '\n')
            return *lexer->at;
    return '\0';
}

static bool read_hex4(Lexer *lexer, uint32_t *out)
{
    *out = 0;
    for (int i = 0; i < 4; i++, lexer->at++) {
        if (lexer->at == lexer->end || !isxdigit((unsigned char)*lexer->at))
            return lexer_fail(lexer, "a \\u escape needs four hex digits");
        uint32_t c = (unsigned char)*lexer->at;
        *out = *out << 4 | (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    return true;
}

static void put_utf8(Lexer *lexer, uint32_t point)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

    *lexer->spare++ = (char)(leads[tail] | point >> (6 * tail));
    while (tail-- > 0)
        *lexer->spare++ = (char)(0x80 | (point >> (6 * tail) & 0x3f));
}

static bool unescape_unicode(Lexer *lexer, StringUse use)
{
    uint32_t point, low;

    if (!read_hex4(lexer, &point))
        return false;
    if (point >= 0xd800 && point <= 0xdfff) {
        if (point > 0xdbff || !LEXER_TAKE(lexer, "\\u") || !read_hex4(lexer, &low) ||
            low < 0xdc00 || low > 0xdfff)
            return lexer_fail(lexer, "a surrogate has no partner");
        point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
    }
    if (point == 0 && use == STRING_NAME)
        return lexer_fail(lexer, "a name holds a NUL");
    put_utf8(lexer, point);
    return true;
}

/* Starts after the backslash. */
static bool unescape(Lexer *lexer, StringUse use)
{
    static const char meanings[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                       ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};

    if (LEXER_TAKE(lexer, "u"))
        return unescape_unicode(lexer, use);
    if (lexer->at == lexer->end || !meanings[(unsigned char)*lexer->at])
        return lexer_fail(lexer, "an unknown escape");
    *lexer->spare++ = meanings[(unsigned char)*lexer->at++];
    return true;
}

static void keep_run(Lexer *lexer, const char *run)
{
    memcpy(lexer->spare, run, (size_t)(lexer->at - run));
    lexer->spare += lexer->at - run;
}

bool lexer_string_rest(Lexer *lexer, const char *start, StringUse use, Slice *out)
{
    const char *copy = lexer->spare, *run = start;

    while (lexer->at < lexer->end && *lexer->at != '"') {
        if (*lexer->at == '\\') {
            keep_run(lexer, run);
            lexer->at++;
            if (!unescape(lexer, use))
                return false;
            run = lexer->at;
        } else if ((unsigned char)*lexer->at < ' ') {
            return lexer_fail(lexer, "a control character in a string");
        } else {
            size_t size = utf8_char_size((Slice){lexer->at, (size_t)(lexer->end - lexer->at)});
            if (size == 0)
                return lexer_fail(lexer, "not valid UTF-8");
            lexer->at += size;
        }
        lexer->at = lexer_plain_end(lexer->at, lexer->end);
    }
    if (lexer->at == lexer->end)
        return lexer_fail(lexer, "a string does not end");
    if (run == start) {
        *out = (Slice){start, (size_t)(lexer->at - start)};
    } else {
        keep_run(lexer, run);
        *out = (Slice){copy, (size_t)(lexer->spare - copy)};
    }
    lexer->at++;
    return true;
}

static bool pass_digits(Lexer *lexer)
{
    const char *start = lexer->at;

    while (lexer->at < lexer->end && *lexer->at >= '0' && *lexer->at <= '9')
        lexer->at++;
    return lexer->at > start || lexer_fail(lexer, "not a valid number");
}

bool lexer_integer(Lexer *lexer, Slice *out)
{
    lexer_peek(lexer);
    const char *start = lexer->at, *digits = start + LEXER_TAKE(lexer, "-");

    if (!pass_digits(lexer) || (*digits == '0' && lexer->at - digits > 1))
        return lexer_fail(lexer, "not a valid value");
    *out = (Slice){start, (size_t)(lexer->at - start)};
    return true;
}

bool lexer_number(Lexer *lexer, Slice *out)
{
    if (!lexer_integer(lexer, out))
        return false;
    if (LEXER_TAKE(lexer, ".") && !pass_digits(lexer))
        return false;
    if (LEXER_TAKE(lexer, "e") || LEXER_TAKE(lexer, "E")) {
        if (!LEXER_TAKE(lexer, "+"))
            LEXER_TAKE(lexer, "-");
        if (!pass_digits(lexer))
            return false;
    }
    out->size = (size_t)(lexer->at - out->data);
    return true;
}

static bool skip_members(Lexer *lexer, char open, char close)
{
    Slice key;
    bool more;

    if (!lexer_open(lexer, open, &more))
        return false;
    while (more)
        if ((open == '{' && !lexer_key(lexer, &key)) || !lexer_skip(lexer) ||
            !lexer_next(lexer, close, &more))
            return false;
    return true;
}

bool lexer_skip(Lexer *lexer)
{
    char *spare = lexer->spare;
    char first = lexer_peek(lexer);
    Slice text;
    bool ok;

    if (first == '{' || first == '[')
        ok = skip_members(lexer, first, first == '{' ? '}' : ']');
    else if (first == '"')
        ok = lexer_string(lexer, STRING_VALUE, &text);
    else
        ok = LEXER_TAKE(lexer, "null") || LEXER_TAKE(lexer, "true") || LEXER_TAKE(lexer, "false") ||
             lexer_number(lexer, &text);
    lexer->spare = spare;
    return ok;
}

bool lexer_finish(Lexer *lexer)
{
    lexer_peek(lexer);
    return lexer->at == lexer->end || lexer_fail(lexer, "text follows the end");
}
