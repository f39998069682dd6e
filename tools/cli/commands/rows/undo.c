#include "replay/query/undo.h"

#include "base/log.h"
#include "tools/cli/commands/rows/querying.h"

/* Bare digits are a position here, though elsewhere they may open a link's id. */
static bool read_position(Run *run, const char **out, Error *err)
{
    const char *text = run->options.subject;
    Point point;

    if (!point_parse(text, run->parts.clock, &run->options.arena, &point, err))
        return false;
    *out = point.until.text;
    return point.until.kind == UNTIL_POSITION || point.may_be_position ||
           FAIL(err, ERROR_USAGE, "tailrace changes STORE --summary gives each one's position",
                "undo takes one transaction, and \"%s\" is a %s", text,
                point.until.kind == UNTIL_LINK ? "link's id" : "time");
}

bool undo_run(Run *run, Error *err)
{
    DiffReport report = {0};
    const char *position;
    Querying q;
    bool ok = querying_start(&q, run, err) && read_position(run, &position, err) &&
              undo_transaction(&q.query, position, &q.search,
                               run->options.json ? FORMAT_JSONL : FORMAT_SQL, &q.out, &report, err);

    if (ok && report.tallies.count == 0)
        log_warn("there is nothing to undo: the transaction left %s as it found it",
                 run->options.where.count ? "every such row" : "every row");
    tallies_free(&report.tallies);
    return querying_end(&q, ok, err);
}
