#include "replay/target/common/notes.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/text.h"

#define LEFT_OUT "%s %s is left out: %s"

void notes_report(LeftOutList left_out, FindingVisitor visit, void *context)
{
    for (size_t i = 0; i < left_out.count; i++) {
        const LeftOut *item = &left_out.items[i];
        char *line = mem_printf(LEFT_OUT, item->kind, item->name, item->reason);

        visit(context, FINDING_WARN, "schema", line);
        free(line);
    }
}

void notes_log(LeftOutList left_out, const LeftOutList *known)
{
    for (size_t i = 0; i < left_out.count; i++) {
        const LeftOut *item = &left_out.items[i];
        bool is_known = false;

        for (size_t k = 0; known && k < known->count; k++)
            is_known |= text_equal(known->items[k].kind, item->kind) &&
                        text_equal(known->items[k].name, item->name);
        if (!is_known)
            log_warn(LEFT_OUT, item->kind, item->name, item->reason);
    }
}

void notes_report_refusal(const Error *err, FindingVisitor visit, void *context)
{
    char *message = mem_printf("%s%s%s", err->message, *err->hint ? "; " : "", err->hint);

    visit(context, FINDING_FAIL, "schema", message);
    free(message);
}
