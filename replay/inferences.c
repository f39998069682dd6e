#include "replay/inferences.h"

#include <stdarg.h>

#include "base/log.h"
#include "replay/names.h"

void inferences_warn(Inferences *inferences, const char *text)
{
    if (!names_contain(*inferences->warnings, text))
        inferences_remark(inferences, "%s", text);
    *inferences->warnings = names_with(*inferences->warnings, text, inferences->arena);
}

void inferences_remark(const Inferences *inferences, const char *fmt, ...)
{
    Buffer text = {0};
    va_list args;

    if (inferences->policy == INFER_QUIETLY)
        return;
    va_start(args, fmt);
    buffer_vprintf(&text, fmt, args);
    va_end(args);
    log_warn("%s", buffer_text(&text));
    buffer_free(&text);
}

void inferences_doubt(Inferences *inferences, const char *table)
{
    inferences->in_doubt = names_with(inferences->in_doubt, table, inferences->arena);
}

bool inferences_accept(Inferences *inferences, const char *table, Error *err, const char *hint,
                       const char *fmt, ...)
{
    bool accepted = inferences->policy != INFER_NOTHING;
    Buffer text = {0};
    va_list args;

    va_start(args, fmt);
    buffer_vprintf(&text, fmt, args);
    va_end(args);
    if (accepted) {
        inferences_warn(inferences, buffer_text(&text));
    } else {
        inferences_doubt(inferences, table);
        error_set(err, ERROR_REFUSED, hint, "%s", buffer_text(&text));
    }
    buffer_free(&text);
    return accepted;
}
