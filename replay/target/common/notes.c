#include "replay/target/common/notes.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

void notes_add(Buffer *notes, const Table *table, const char *kind, const char *name,
               const char *outcome)
{
    buffer_puts(notes, "table ");
    text_printable(slice_of(table->name), notes);
    buffer_printf(notes, ": %s ", kind);
    text_printable(slice_of(name), notes);
    buffer_printf(notes, " %s\n", outcome);
}

void notes_report(const char *notes, FindingVisitor visit, void *context)
{
    for (const char *end; (end = strchr(notes, '\n')); notes = end + 1) {
        char *line = mem_strndup(notes, (size_t)(end - notes));

        visit(context, FINDING_WARN, "schema", line);
        free(line);
    }
}

static void log_unknown(void *known, FindingLevel level, const char *name, const char *line)
{
    (void)level;
    (void)name;
    if (!known || !strstr(known, line))
        log_warn("%s", line);
}

void notes_log(const char *notes, const char *known)
{
    notes_report(notes, log_unknown, (void *)known);
}

void notes_report_refusal(const Error *err, FindingVisitor visit, void *context)
{
    char *message = mem_printf("%s%s%s", err->message, *err->hint ? "; " : "", err->hint);

    visit(context, FINDING_FAIL, "schema", message);
    free(message);
}
