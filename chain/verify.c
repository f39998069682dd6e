#include "chain/verify.h"

#include <stdlib.h>

#include "base/mem.h"
#include "chain/gap.h"
#include "chain/survey.h"
#include "chain/verify_chunks.h"

/* Copies its strings, and keeps the problems in the chain's order. */
static void add_problem(Verdict *verdict, Problem problem)
{
    size_t place = verdict->problem_count;

    problem.link_id = arena_strdup(&verdict->arena, problem.link_id);
    problem.path = arena_strdup(&verdict->arena, problem.path);
    problem.message = arena_strdup(&verdict->arena, problem.message);
    ARRAY_PUSH(verdict->problems, verdict->problem_count, problem);
    for (; place > 0 && verdict->problems[place - 1].index > problem.index; place--)
        verdict->problems[place] = verdict->problems[place - 1];
    verdict->problems[place] = problem;
}

static void add_flaw(void *verdict, const Flaw *flaw)
{
    static const ProblemKind kinds[] = {[FLAW_MISSING] = PROBLEM_MISSING,
                                        [FLAW_DECODE] = PROBLEM_DECODE,
                                        [FLAW_FORK] = PROBLEM_FORK,
                                        [FLAW_SIGNATURE] = PROBLEM_SIGNATURE};

    add_problem(verdict, (Problem){.kind = kinds[flaw->kind],
                                   .index = flaw->index,
                                   .link_id = flaw->link_id,
                                   .path = flaw->path,
                                   .message = flaw->error->message});
}

static void add_link_problem(Verdict *verdict, const Chain *chain, size_t index, ProblemKind kind,
                             const char *message)
{
    const Link *link = chain->links[index];

    add_problem(verdict, (Problem){.kind = kind,
                                   .index = index,
                                   .link_id = link->id,
                                   .path = link->key,
                                   .message = message});
}

static void check_start(const Chain *chain, size_t index, Verdict *verdict)
{
    const Link *link = chain->links[index];
    Buffer message = {0};

    if (link->gap == GAP_NONE)
        return;
    gap_describe(chain, index, &message);
    add_link_problem(verdict, chain, index, PROBLEM_GAP, message.data);
    buffer_free(&message);
}

/* An id covers the end but not the chunks, so this alone shows that the last were left out. */
static void check_end(const Chain *chain, size_t index, const ChunkCheck *checks, Verdict *verdict)
{
    const Link *link = chain->links[index];
    Position reached = link->start;
    size_t count = link->chunk_count;

    if (link->is_full || position_is_empty(link->end))
        return;
    while (count > 0 && link->chunks[count - 1].row_count == 0)
        count--;
    if (count > 0) {
        const ChunkCheck *last = &checks[count - 1];
        /* Smart compaction moves changes, which keep their positions. */
        bool reordered = chain->segments[link->segment].merged && !last->ends_in_commit;

        if (!last->decoded || reordered || position_is_empty(last->last))
            return;
        reached = last->last;
    }
    if (position_equal(reached, link->end) || position_compare(reached, link->end) == ORDER_SAME)
        return;
    char *message = mem_printf("its records stop at %s, but its end is %s",
                               position_format(reached).text, position_format(link->end).text);
    add_link_problem(verdict, chain, index, PROBLEM_MISSING, message);
    free(message);
}

static void judge_link(const Chain *chain, size_t index, const ChunkCheck *checks, Verdict *verdict)
{
    const Link *link = chain->links[index];

    verdict->bytes += link->manifest_bytes;
    check_start(chain, index, verdict);
    for (size_t i = 0; i < link->chunk_count; i++) {
        const ChunkCheck *check = &checks[i];

        verdict->bytes += check->size_bytes;
        verdict->sealed_chunks += !check->message && !check->decoded;
        if (check->message)
            add_problem(verdict, (Problem){.kind = check->kind,
                                           .index = index,
                                           .link_id = link->id,
                                           .path = check->chunk->key,
                                           .message = check->message,
                                           .in_chunk = true});
    }
    check_end(chain, index, checks, verdict);
}

/* A restore starts from the newest full before its stop, so a gap that only that full bridges is
 * none to it, and a bad full blocks its whole segment. */
static bool find_restorable(const VerifyOptions *options, const Chain *chain, Keyring *keyring,
                            Verdict *verdict, Error *err)
{
    bool *bad = mem_alloc(chain->link_count + 1, sizeof *bad);
    bool all_bad = false, extends = false, ok = true;

    for (size_t i = 0; i < verdict->problem_count; i++) {
        const Problem *problem = &verdict->problems[i];

        if (problem->index >= chain->link_count)
            all_bad = true;
        else if (problem->kind != PROBLEM_GAP || chain->links[problem->index]->gap != GAP_ROTATION)
            bad[problem->index] = true;
    }
    for (size_t i = verdict->first; ok && !all_bad && i < chain->link_count; i++) {
        const Link *link = chain->links[i];

        if (link && link->is_full && !bad[i] && options->find_stop) {
            size_t end = i + 1, stop;

            while (end < chain->link_count && chain->links[end] && !bad[end] &&
                   !chain->links[end]->is_full)
                end++;
            ok = options->find_stop(options->stop_context, chain, keyring, i, end, &stop, err);
            if (ok && stop < end)
                bad[stop] = true;
        }
        if (!link || bad[i] || (!extends && !link->is_full)) {
            extends = false;
            continue;
        }
        const char *id = arena_strdup(&verdict->arena, link->id);
        if (!extends)
            ARRAY_PUSH(verdict->restorable, verdict->restorable_count,
                       (Restorable){.from = id, .from_first = i == 0});
        extends = true;
        verdict->restorable[verdict->restorable_count - 1].to = id;
        verdict->restorable[verdict->restorable_count - 1].to_last = i + 1 == chain->link_count;
    }
    free(bad);
    return ok;
}

/* Gives NULL where sealed chunks must stay so. */
static bool choose_keyring(const VerifyOptions *options, const ChunkCheck *checks, size_t count,
                           Keyring **out, Error *err)
{
    *out = options->keyring;
    for (size_t i = 0; i < count; i++) {
        if (!checks[i].chunk->seal)
            continue;
        if (options->key_given)
            return keyring_try(*out, checks[i].chunk, err);
        if (!keyring_can_unseal(*out, checks[i].chunk) || !keyring_try(*out, checks[i].chunk, err))
            *out = NULL;
        break;
    }
    return true;
}

/* Sets verdict->first, and forgets what the walk found wrong before it. A point older than the
 * chain leaves every link to check. */
static bool skip_to(const Chain *chain, const Anchor *since, Verdict *verdict, Error *err)
{
    size_t index, kept = 0;
    Position like = POSITION_NONE, parsed;

    for (size_t i = chain->first_read; i < chain->link_count; i++)
        if (chain->links[i] && !position_is_empty(chain->links[i]->end))
            like = chain->links[i]->end;
    if (since->kind == FROM_POSITION &&
        !position_parse(since->position, like, &verdict->arena, &parsed))
        return FAIL(err, ERROR_USAGE, "list the links with: tailrace inspect STORE --all",
                    "\"%s\" is no position of this chain, whose positions look like %s",
                    since->position, position_format(like).text);
    if (anchor_find(since, chain->links, chain->first_read, chain->link_count, &index))
        verdict->first = index;
    /* The link that was asked for may be one that cannot be read, so then all are checked. */
    if (since->kind == FROM_PREFIX && verdict->problem_count == 0 &&
        !chain_find(chain, since->id, &index, err))
        return false;
    for (size_t i = 0; i < verdict->problem_count; i++)
        if (verdict->problems[i].index >= verdict->first)
            verdict->problems[kept++] = verdict->problems[i];
    verdict->problem_count = kept;
    return true;
}

bool verify_chain(const VerifyOptions *options, Verdict *out, Error *err)
{
    ChunkCheck *checks = NULL;
    Keyring *keyring;
    TokenNews news;

    *out = (Verdict){0};
    const Chain *chain = chain_cache_survey(options->cache, &options->since, add_flaw, out, err);
    if (!chain || (anchor_is_point(&options->since) && !skip_to(chain, &options->since, out, err)))
        return false;
    out->links = chain->link_count - out->first;
    for (size_t i = out->first; i < chain->link_count; i++)
        for (size_t j = 0; chain->links[i] && j < chain->links[i]->chunk_count; j++)
            ARRAY_PUSH(checks, out->chunks, (ChunkCheck){.chunk = &chain->links[i]->chunks[j]});
    if (!checks)
        checks = mem_alloc(1, sizeof *checks);

    bool ok = choose_keyring(options, checks, out->chunks, &keyring, err) &&
              verify_chunks(options, keyring, checks, out->chunks, &out->arena, err);
    for (size_t i = out->first, first_chunk = 0; ok && i < chain->link_count; i++) {
        if (!chain->links[i])
            continue;
        judge_link(chain, i, checks + first_chunk, out);
        first_chunk += chain->links[i]->chunk_count;
    }
    ok = ok && find_restorable(options, chain, keyring, out, err);
    if (ok && out->problem_count)
        out->chain_moved = chain_cache_poll(options->cache, &news, err) && news.changed;
    free(checks);
    return ok;
}

void verdict_free(Verdict *verdict)
{
    free(verdict->problems);
    free(verdict->restorable);
    arena_free(&verdict->arena);
}

const char *problem_kind_name(ProblemKind kind)
{
    static const char *const names[] = {
        [PROBLEM_MISSING] = "missing", [PROBLEM_CHECKSUM] = "checksum",
        [PROBLEM_DECODE] = "decode",   [PROBLEM_GAP] = "gap",
        [PROBLEM_FORK] = "fork",       [PROBLEM_SIGNATURE] = "signature"};

    return names[kind];
}
