#include "replay/apply/run.h"

#include <stdlib.h>

#include "base/mem.h"
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "replay/apply/applier.h"
#include "replay/locate.h"
#include "replay/names.h"
#include "replay/schema/migration.h"

/* What a retry does differently, after rows did not fit. */
typedef struct {
    bool link_by_link;  /* commits each link, to find the one at fault */
    size_t careful_end; /* the links before it are still in question */
    Names relax;        /* tables whose constraints give way, for one link */
} Care;

typedef struct {
    Job *job;
    const Care *care;
    Location from;
    size_t fresh; /* the first link that was never read; those before it are read again */
    size_t end;
    Migration migration;
    Applier applier;
    const char *blocked; /* after a failure: see Batch.blocked */
} Run;

static bool is_wanted(const Run *run, size_t index)
{
    return !run->job->chain->links[index]->is_full;
}

static bool resumes(const Run *run, size_t index)
{
    return run->from.resumes && index == run->from.next;
}

static size_t first_fresh(const Run *run)
{
    const Job *job = run->job;
    size_t fresh = run->from.next + run->from.resumes;

    if (run->from.resumes && job->cursor.link_unfinished)
        for (size_t i = fresh; i < job->stop.limit; i++)
            if (job->chain->links[i]->created_ns == job->cursor.schema_created_ns)
                fresh = i + 1;
    while (fresh < job->stop.limit && !is_wanted(run, fresh))
        fresh++;
    return fresh;
}

/* The link whose schema the run ends with. */
static size_t schema_link(const Run *run)
{
    const Job *job = run->job;
    bool carries = position_style(job->cursor.end) == LOG_FILE_POS;
    size_t index = run->fresh;

    if (!run->from.resumes || (carries && index < job->stop.limit))
        return index;
    if (!carries)
        return run->from.next;
    for (index = job->stop.limit - 1; !is_wanted(run, index);)
        index--;
    return index;
}

static bool plan_run(Run *run, Error *err)
{
    Job *job = run->job;
    const Link *const *links = job->chain->links;

    run->fresh = first_fresh(run);
    size_t index = schema_link(run);
    if (!migration_plan(job, links[index], run->care->relax, index < run->fresh, &run->migration,
                        err))
        return false;
    run->end = index + 1;
    while (!run->migration.active && run->end < job->stop.limit &&
           (!is_wanted(run, run->end) || (links[run->end]->schema == links[index]->schema &&
                                          !migration_is_forced(links[run->end]))))
        run->end++;
    return true;
}

/* Ends the run before the first link that does not join on; it fails once it is first. */
static bool check_joins(Run *run, Error *err)
{
    Job *job = run->job;
    Cursor cursor = job->cursor;
    Arena arena = {0};
    size_t i = run->from.next;

    for (; i < run->end; i++) {
        if (!is_wanted(run, i))
            continue;
        if (!resumes(run, i) && !locate_check_join(job->chain, i, &cursor, err))
            break;
        cursor_move_to(&cursor, job->chain->links[i], &arena);
    }
    arena_free(&arena);
    /* A run that only reads links again would make no headway. */
    bool rereads =
        run->job->cursor.link_unfinished && position_style(job->cursor.end) == LOG_FILE_POS;
    if (i < run->end &&
        (i == run->from.next || run->migration.active || (rereads && i <= run->fresh)))
        return false;
    run->end = i;
    return true;
}

static Feed *open_feed(Run *run, Arena *arena)
{
    Job *job = run->job;
    const ChunkRef **chunks = NULL;
    size_t count = 0;

    for (size_t i = run->from.next; i < run->end; i++) {
        const Link *link = job->chain->links[i];
        size_t chunk =
            link->is_full ? link->chunk_count : apply_first_place(job, i, resumes(run, i)).chunk;
        for (; chunk < link->chunk_count; chunk++)
            ARRAY_PUSH(chunks, count, &link->chunks[chunk]);
    }
    Feed *feed = feed_new(job->parts.store, job->parts.keyring,
                          arena_copy(arena, (void *)chunks, count, sizeof(const ChunkRef *)), count,
                          job_fetch_bytes(job));
    free((void *)chunks);
    return feed;
}

/* The cursor for the transactions that are whole so far. */
static Cursor cursor_so_far(Run *run, size_t last, bool unfinished)
{
    Applier *a = &run->applier;
    Arena *arena = &run->job->arena;
    const Link *link = run->job->chain->links[unfinished ? a->boundary.link : last];
    Floor floor = transactions_floor(&a->transactions);
    Cursor cursor = a->cursor;

    if (unfinished)
        cursor_move_to(&cursor, link, arena);
    cursor.link_unfinished = unfinished;
    cursor.bookmark = bookmark_at(link, a->boundary.chunk, a->boundary.record);
    cursor.floor = (Floor){position_copy(floor.position, arena), floor.inclusive};
    cursor.commit = position_copy(transactions_commit(&a->transactions), arena);
    return cursor;
}

static bool commit_migrated(Run *run, Cursor *cursor, size_t links, Error *err)
{
    Job *job = run->job;
    Pending *pending = &run->applier.pending;

    /* The link's DDL may have come after the stop, so nothing is dropped or narrowed. */
    if (job->met_stop)
        return pending_end_links(pending, cursor, links, true, err);
    if (!job->parts.target->ddl_commits)
        return pending_sync(pending, err) && migration_tighten(job, &run->migration, cursor, err) &&
               pending_end_links(pending, cursor, links, true, err);
    cursor->tightening = true;
    return pending_end_links(pending, cursor, links, true, err) &&
           migration_tighten(job, &run->migration, cursor, err) &&
           job_store_cursor(job, cursor, err);
}

static bool apply_links(Run *run, const Job *start, Error *err)
{
    Job *job = run->job;
    Applier *a = &run->applier;
    size_t links = 0, last = run->from.next;
    bool took = false;

    for (size_t i = run->from.next; i < run->end && !job->met_stop; i++) {
        const Link *link = job->chain->links[i];
        if (!is_wanted(run, i))
            continue;
        if (!apply_link(a, apply_first_place(start, i, resumes(run, i)), resumes(run, i),
                        i + 1 < run->end && is_wanted(run, i + 1), err))
            return false;
        took |= a->took;
        last = i;
        if (job->met_stop)
            break;
        links++;
        cursor_move_to(&a->cursor, link, &job->arena);
        a->cursor.schema_created_ns = link->created_ns;
        a->cursor.next_link_unsure &= !a->took;
        if (a->transactions.open || run->migration.active)
            continue;

        Cursor cursor = cursor_so_far(run, i, false);
        if (!pending_end_links(&a->pending, &cursor, links, run->care->link_by_link, err))
            return run->care->link_by_link ? WRAP(err, "link %s", link->id) : false;
        links = 0;
        took = false;
        if (stop_is_met(&job->stop, cursor.commit) && !job->stop.whole_limit)
            return pending_commit_links(&a->pending, err);
    }
    if (job->met_stop ? !took : links == 0)
        return pending_commit_links(&a->pending, err);

    Cursor cursor = cursor_so_far(run, last, job->met_stop || a->transactions.open);
    links += job->met_stop;
    return (pending_forget_open(&a->pending, err) &&
            (run->migration.active ? commit_migrated(run, &cursor, links, err)
                                   : pending_end_links(&a->pending, &cursor, links, true, err))) ||
           WRAP(err, "link %s", job->chain->links[last]->id);
}

static bool loosen(Run *run, Error *err)
{
    Job *job = run->job;
    Applier *a = &run->applier;
    bool ddl_commits = job->parts.target->ddl_commits;

    if (!run->migration.active)
        return true;
    /* Where a kill would leave the constraints off, the cursor says so first. */
    if (ddl_commits && run->care->relax.count) {
        for (size_t i = 0; i < run->care->relax.count; i++)
            a->cursor.relaxed =
                names_with(a->cursor.relaxed, run->care->relax.items[i], &job->arena);
        if (!job_store_cursor(job, &a->cursor, err))
            return false;
    }
    return ((ddl_commits || pending_begin(&a->pending, err)) &&
            migration_loosen(job, &run->migration, schema_link(run) < run->fresh, &a->cursor,
                             err)) ||
           WRAP(err, "link %s", run->migration.link->id);
}

static bool execute(Run *run, Error *err)
{
    Job *job = run->job;
    const Job start = *job;
    Migration *m = &run->migration;
    Applier *a = &run->applier;
    Error earlier;

    *a = (Applier){
        job,
        job->cursor,
        .tables = {m->working, m->from, job->parts.target, &a->cursor, &job->arena, job->only,
                   job->options->accept_inferred, &a->pending.writer},
        .cascades = {&a->pending, &a->tables, m->to, m->from},
        .has_cascades = cascades_exist(m->to) || (m->from && cascades_exist(m->from)),
        .feed = open_feed(run, &m->arena),
    };
    pending_init(&a->pending, job, run->care->link_by_link);
    transactions_init(&a->transactions, job->cursor.floor, job->cursor.commit);

    bool ok = cascades_check_filter(m->link->schema, &job->cursor.filter, err) &&
              loosen(run, err) && apply_links(run, &start, err);
    /* The writer was at earlier rows, so its failure comes first. Else the links before the one
     * that failed are good, and need not be fetched again. */
    if (!ok && pending_wait(&a->pending, &earlier) && err->kind != ERROR_STOPPED)
        pending_commit_links(&a->pending, &earlier);
    if (!ok && !pending_wait(&a->pending, &earlier) &&
        !text_ends_with(err->message, earlier.message))
        *err = earlier;
    if (!ok && a->pending.flush.batch.blocked)
        run->blocked = arena_strdup(&job->arena, a->pending.flush.batch.blocked->name);
    pending_free(&a->pending);
    transactions_free(&a->transactions);
    cascades_free(&a->cascades);
    tables_free(&a->tables);
    feed_free(a->feed);
    return ok;
}

/* Whether rows may rightly break a constraint on the way to the link's end. Where DDL commits,
 * finding out costs the constraint, so there must be a reason to think so. */
static bool may_relax(const Run *run)
{
    const Job *job = run->job;
    const Link *link = job->chain->links[run->from.next];

    return run->blocked && !names_contain(run->care->relax, run->blocked) &&
           !names_contain(job->cursor.hand_made, run->blocked) &&
           (!job->parts.target->ddl_commits || job->chain->segments[link->segment].merged ||
            job->cursor.next_link_unsure ||
            names_contain(run->applier.cursor.altered, run->blocked));
}

/* After rows did not fit: whether there is a more careful way left to try. */
static bool take_more_care(const Run *run, Care *care)
{
    if (!care->link_by_link && run->end - run->from.next > 1 && !run->migration.active) {
        care->link_by_link = true;
        care->careful_end = run->end;
        return true;
    }
    if (!may_relax(run))
        return false;
    care->relax = names_with(care->relax, run->blocked, &run->job->arena);
    return true;
}

/* Ends a schema change whose rows were committed before a kill. */
static bool finish_tightening(Job *job, Error *err)
{
    Cursor cursor = job->cursor;
    Migration migration;
    size_t index;

    if (!cursor.tightening || cursor.link_unfinished || !locate_link(job->chain, &cursor, &index))
        return true;

    bool ok = migration_plan(job, job->chain->links[index], (Names){0}, true, &migration, err) &&
              migration_tighten(job, &migration, &cursor, err) &&
              job_store_cursor(job, &cursor, err);
    migration_free(&migration);
    return ok;
}

static bool is_done(const Job *job, const Location *location)
{
    return location->next >= job->stop.limit || job->met_stop ||
           (stop_is_met(&job->stop, job->cursor.commit) && !job->stop.whole_limit);
}

bool run_to_stop(Job *job, Error *err)
{
    Care care = {0};
    Error drift = {0};
    Location location;

    if (!finish_tightening(job, err))
        return false;
    while (locate_cursor(job->chain, &job->cursor, &location, err)) {
        if (is_done(job, &location))
            return true;
        care.link_by_link &= location.next < care.careful_end;

        Run run = {job, &care, location};
        bool ok = plan_run(&run, err) && check_joins(&run, err) && execute(&run, err);
        migration_free(&run.migration);
        if (ok && run.end >= job->stop.limit)
            return true;
        if (ok) {
            care.relax = (Names){0};
            continue;
        }
        job->met_stop = false;
        /* Good links that went back with the failed one are applied again, each on its own. */
        if (err->kind != ERROR_DIVERGED &&
            (err->kind == ERROR_STOPPED || !run.applier.pending.overran))
            return false;
        /* The first refusal names the row; one with the constraint off can only name the table. */
        if (care.relax.count == 0 || run.blocked)
            drift = *err;
        if (!take_more_care(&run, &care)) {
            *err = drift;
            return false;
        }
    }
    return false;
}
