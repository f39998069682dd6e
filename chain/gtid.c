#include "chain/gtid.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/mem.h"
#include "base/scan.h"

enum { KEYSPACE, SHARD, SERVER, TAG, NAME_PARTS };

/* The transactions first to last of one source. A MariaDB domain is a source too. */
struct GtidRun {
    Slice name[NAME_PARTS];
    uint64_t first, last;
};

static bool is_name(Slice text, char also)
{
    for (size_t i = 0; i < text.size; i++)
        if (!isalnum((unsigned char)text.data[i]) && text.data[i] != also)
            return false;
    return text.size > 0;
}

/* MySQL breaks a long set into lines, and the token may still hold the escape for that. */
static Slice trim(Slice text)
{
    while (scan_skip(&text, " ") || scan_skip(&text, "\\n") || scan_skip(&text, "\n"))
        continue;
    return scan_trim_end(text);
}

static bool add_mariadb(GtidSet *set, Slice text, GtidRun run)
{
    uint64_t ignored;

    run.name[SERVER] = scan_until(&text, '-');
    if (!scan_number(run.name[SERVER], 10, &ignored) ||
        !scan_number(scan_until(&text, '-'), 10, &ignored) || !scan_number(text, 10, &run.last))
        return false;
    ARRAY_PUSH(set->runs, set->count, run);
    return true;
}

static bool add_mysql(GtidSet *set, Slice text, GtidRun run)
{
    size_t before = set->count;

    run.name[SERVER] = scan_until(&text, ':');
    if (!is_name(run.name[SERVER], '-'))
        return false;
    while (text.size) {
        Slice part = scan_until(&text, ':');
        if (is_name(part, '_') && !isdigit((unsigned char)part.data[0])) {
            run.name[TAG] = part;
            continue;
        }
        if (!scan_number(scan_until(&part, '-'), 10, &run.first))
            return false;
        run.last = run.first;
        if (part.size && (!scan_number(part, 10, &run.last) || run.last < run.first))
            return false;
        ARRAY_PUSH(set->runs, set->count, run);
    }
    return set->count > before;
}

bool gtid_add(GtidSet *set, Slice text, Slice keyspace, Slice shard)
{
    GtidRun run = {.name = {[KEYSPACE] = keyspace, [SHARD] = shard}};

    while (text.size) {
        Slice entry = trim(scan_until(&text, ','));
        if (entry.size == 0)
            continue;
        bool is_mysql = memchr(entry.data, ':', entry.size) != NULL;
        if (!(is_mysql ? add_mysql(set, entry, run) : add_mariadb(set, entry, run)))
            return false;
    }
    return true;
}

static int compare_sources(const GtidRun *a, const GtidRun *b)
{
    for (int i = 0; i < NAME_PARTS; i++) {
        Slice x = a->name[i], y = b->name[i];
        if (x.size != y.size)
            return x.size < y.size ? -1 : 1;
        int order = x.size ? strncasecmp(x.data, y.data, x.size) : 0;
        if (order)
            return order;
    }
    return 0;
}

static int compare_runs(const void *left, const void *right)
{
    const GtidRun *a = left, *b = right;
    int order = compare_sources(a, b);

    return order ? order : (a->first > b->first) - (a->first < b->first);
}

/* Sorts the runs, and joins those that touch. */
static void normalise(GtidSet *set)
{
    size_t kept = 0;

    if (set->count < 2)
        return;
    qsort(set->runs, set->count, sizeof *set->runs, compare_runs);
    for (size_t i = 1; i < set->count; i++) {
        GtidRun *last = &set->runs[kept], *run = &set->runs[i];
        if (compare_sources(last, run) || (run->first > 0 && run->first - 1 > last->last))
            set->runs[++kept] = *run;
        else if (run->last > last->last)
            last->last = run->last;
    }
    set->count = kept + 1;
}

static bool ends_before(const GtidRun *a, const GtidRun *b)
{
    int order = compare_sources(a, b);

    return order ? order < 0 : a->last < b->last;
}

bool gtid_contains(GtidSet *whole, GtidSet *part)
{
    size_t next = 0;

    normalise(whole);
    normalise(part);
    for (size_t i = 0; i < part->count; i++) {
        const GtidRun *run = &part->runs[i];
        while (next < whole->count && ends_before(&whole->runs[next], run))
            next++;
        if (next == whole->count || compare_sources(&whole->runs[next], run) ||
            whole->runs[next].first > run->first)
            return false;
    }
    return true;
}

void gtid_free(GtidSet *set)
{
    free(set->runs);
    *set = (GtidSet){0};
}
