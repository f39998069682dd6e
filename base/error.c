#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int exit_code;
    bool may_pass;
} kinds[] = {
    [ERROR_NONE] = {"none", .exit_code = 0},
    [ERROR_TRANSIENT] = {"transient", .exit_code = 1, .may_pass = true},
    [ERROR_FAILED] = {"failed", .exit_code = 1},
    [ERROR_USAGE] = {"usage", .exit_code = 2},
    [ERROR_UNSETTLED] = {"unsettled", .exit_code = 3, .may_pass = true},
    [ERROR_DAMAGED] = {"damaged", .exit_code = 3},
    [ERROR_UNTRUSTED] = {"untrusted", .exit_code = 3},
    [ERROR_GAP] = {"gap", .exit_code = 3},
    [ERROR_REFUSED] = {"refused", .exit_code = 4},
    [ERROR_DIVERGED] = {"diverged", .exit_code = 4},
    [ERROR_BUSY] = {"busy", .exit_code = 4, .may_pass = true},
    [ERROR_STOPPED] = {"stopped", .exit_code = 0},
};

void error_set(Error *err, ErrorKind kind, const char *hint, const char *fmt, ...)
{
    Error fresh = {.kind = kind};
    va_list args;

    va_start(args, fmt);
    vsnprintf(fresh.message, sizeof fresh.message, fmt, args);
    va_end(args);
    snprintf(fresh.hint, sizeof fresh.hint, "%s", hint ? hint : "");
    *err = fresh;
}

void error_wrap(Error *err, const char *fmt, ...)
{
    char prefix[sizeof err->message / 2];
    char whole[sizeof err->message];
    va_list args;

    va_start(args, fmt);
    vsnprintf(prefix, sizeof prefix, fmt, args);
    va_end(args);
    snprintf(whole, sizeof whole, "%s: %s", prefix, err->message);
    memcpy(err->message, whole, sizeof whole);
}

void error_append(Error *err, const char *fmt, ...)
{
    size_t size = strlen(err->message);
    va_list args;

    va_start(args, fmt);
    vsnprintf(err->message + size, sizeof err->message - size, fmt, args);
    va_end(args);
}

void error_hint(Error *err, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    vsnprintf(err->hint, sizeof err->hint, fmt, args);
    va_end(args);
}

bool error_may_pass(const Error *err)
{
    return kinds[err->kind].may_pass;
}

int error_exit_code(ErrorKind kind)
{
    return kinds[kind].exit_code;
}

const char *error_kind_name(ErrorKind kind)
{
    return kinds[kind].name;
}
