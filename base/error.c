#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *name;
    int exit_code;
    bool may_pass;
} kinds[] = {
    [ERROR_NONE] = {"none", 0, false},
    [ERROR_TRANSIENT] = {"transient", 1, true},
    [ERROR_FAILED] = {"failed", 1, false},
    [ERROR_USAGE] = {"usage", 2, false},
    [ERROR_UNSETTLED] = {"unsettled", 3, true},
    [ERROR_DAMAGED] = {"damaged", 3, false},
    [ERROR_UNTRUSTED] = {"untrusted", 3, false},
    [ERROR_GAP] = {"gap", 3, false},
    [ERROR_REFUSED] = {"refused", 4, false},
    [ERROR_DIVERGED] = {"diverged", 4, false},
    [ERROR_BUSY] = {"busy", 4, true},
    [ERROR_STOPPED] = {"stopped", 0, false},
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
    va_list args;

    va_start(args, fmt);
    vsnprintf(prefix, sizeof prefix, fmt, args);
    va_end(args);
    error_set(err, err->kind, err->hint, "%s: %s", prefix, err->message);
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
