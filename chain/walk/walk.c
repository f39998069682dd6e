/* Which links a walk keeps, reads and forgets. */
#include "chain/walk/walk.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"

static void forget(Walk *walk, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        summary_release(walk_summary(walk, i));
        walk->links[i] = NULL;
    }
}

void walk_forget_links(Walk *walk)
{
    forget(walk, 0, walk->catalog->link_count);
    walk->first_read = walk->catalog->link_count;
}

void walk_suspend(Walk *walk)
{
    tail_free(&walk->old_tail);
    walk->chain = (Chain){0};
}

void walk_clear(Walk *walk)
{
    Link **links = walk->links;

    if (walk->catalog)
        walk_forget_links(walk);
    summary_release(walk->root);
    catalog_release(walk->catalog);
    tail_free(&walk->old_tail);
    free(walk->segments);
    *walk = (Walk){.store = walk->store, .keyring = walk->keyring};
    free(links); /* last, or the static analyser takes walk->links for freed memory */
}

bool walk_flaw(Walk *walk, FlawKind kind, size_t index, Error *err)
{
    bool of_chain = index == CATALOG_NO_LINK;
    const char *path = of_chain ? CATALOG_KEY : walk->catalog->keys[index];
    Slice hint = of_chain ? slice_of("") : catalog_id_hint(walk->catalog, index);
    char id[17];

    if (err->kind != ERROR_UNSETTLED && err->kind != ERROR_DAMAGED && err->kind != ERROR_UNTRUSTED)
        return false;
    if (!walk->report)
        return of_chain ? false : WRAP(err, "%s", path);
    if (!of_chain && walk->links[index])
        hint = slice_of(walk->links[index]->id);
    snprintf(id, sizeof id, "%.*s", (int)hint.size, hint.data);
    walk->report(walk->report_context,
                 &(Flaw){.kind = kind, .index = index, .link_id = id, .path = path, .error = err});
    *err = (Error){0};
    return true;
}

/* Decides how many of the old links are still good under a token whose catalog extends the old. */
static bool count_kept(Walk *walk, const Token *token, size_t *kept, Error *err)
{
    size_t last = walk->catalog->link_count - 1;
    bool is_still_tail = token->catalog->link_count == last + 1;
    const Tail *now = is_still_tail ? &token->tail : &walk->old_tail;

    if (!is_still_tail && !tail_read(walk->store, walk->catalog->keys[last], &walk->tail_edition,
                                     &walk->old_tail, err))
        return false;
    walk->old_tail_index = last;
    if (edition_equal(&now->edition, &walk->tail_edition)) {
        /* A catalog that was rewritten with nothing added may hide changes to older links. */
        *kept = is_still_tail ? 0 : last + 1;
    } else {
        bool grew_in_place = now->created_ns && now->created_ns == walk->tail_created_ns;
        *kept = grew_in_place ? last : 0;
    }
    return true;
}

/* Keeps only the old tail's new body, which spares reading it twice. */
static void start_over(Walk *walk, size_t link_count)
{
    Tail old_tail = walk->old_tail;
    size_t old_tail_index = walk->old_tail_index;

    walk->old_tail = (Tail){0};
    walk_clear(walk);
    walk->old_tail = old_tail;
    walk->old_tail_index = old_tail_index;
    walk->first_read = link_count;
}

bool walk_follow(Walk *walk, const Token *token, Error *err)
{
    Catalog *catalog = token->catalog;
    size_t link_count = catalog->link_count, kept = 0;

    if (catalog == walk->catalog && edition_equal(&token->tail.edition, &walk->tail_edition))
        return true;
    if (walk->catalog && catalog_extends(catalog, walk->catalog) &&
        !count_kept(walk, token, &kept, err))
        return false;
    if (kept == 0) {
        start_over(walk, link_count);
    } else {
        forget(walk, kept, walk->catalog->link_count);
        catalog_release(walk->catalog);
    }
    walk->links = mem_resize(walk->links, link_count, sizeof *walk->links);
    memset(walk->links + kept, 0, (link_count - kept) * sizeof *walk->links);
    walk->catalog = catalog_hold(catalog);
    walk->tail_edition = token->tail.edition;
    walk->tail_created_ns = token->tail.created_ns;
    walk->link_count = link_count - token->tail.unfinished;
    walk->signing.current = false;
    walk->chain = (Chain){0};
    return true;
}

/* Among the links that are read: the one with the anchor's id, else the one that it has grown
 * into. While that is in_progress again, the link before it stands in. */
static size_t find_anchor(const Walk *walk, const Token *token, const Anchor *anchor)
{
    size_t grown = CATALOG_NO_LINK;

    for (size_t i = walk->first_read; i < walk->link_count; i++) {
        const Link *link = walk->links[i];
        if (link && text_equal(link->id, anchor->id))
            return i;
        if (link && anchor->created_ns && link->created_ns == anchor->created_ns &&
            grown == CATALOG_NO_LINK)
            grown = i;
    }
    if (grown == CATALOG_NO_LINK && token->tail.unfinished && anchor->created_ns &&
        anchor->created_ns == token->tail.created_ns)
        return walk->links[walk->link_count - 1] ? walk->link_count - 1 : CATALOG_NO_LINK;
    return grown;
}

/* The first link whose path or segment shows an id that may start with prefix. */
static size_t guess_prefix(const Catalog *catalog, const char *prefix)
{
    for (size_t i = 0; i < catalog->link_count; i++) {
        Slice hint = catalog_id_hint(catalog, i);

        if (hint.size && strncmp(prefix, hint.data, MIN(hint.size, strlen(prefix))) == 0)
            return i;
    }
    return catalog->link_count - 1;
}

static size_t guess_start(const Walk *walk, const Token *token, const Anchor *anchor)
{
    const Catalog *catalog = walk->catalog;
    size_t last = walk->link_count - 1;

    if (anchor->kind == FROM_START || walk->first_read == 0)
        return 0;
    if (anchor->kind == FROM_NEWEST_FULL)
        return catalog->segments[catalog_segment_of(catalog, last)].first_link;
    if (anchor->kind == FROM_INDEX)
        return MIN(anchor->index, last);
    if (anchor_is_point(anchor))
        return anchor->kind == FROM_PREFIX ? MIN(guess_prefix(catalog, anchor->id), last) : last;
    size_t index = find_anchor(walk, token, anchor);
    if (index == CATALOG_NO_LINK || !text_equal(walk->links[index]->id, anchor->id)) {
        size_t listed = catalog_guess(catalog, anchor->id, anchor->key ? anchor->key : "");
        index = MIN(listed, index);
    }
    return index == CATALOG_NO_LINK ? 0 : MIN(index, last);
}

/* Nothing but a manifest tells a link's positions, so this steps back from the tail. Each step is a
 * quarter of what has been read: few links are read in vain, and few round trips reach far back. */
static bool read_back_to_point(Walk *walk, const Token *token, const Anchor *anchor, Error *err)
{
    while (walk->first_read > 0) {
        size_t index, step = 1 + (walk->link_count - walk->first_read) / 4;

        if (anchor_find(anchor, (const Link *const *)walk->links, walk->first_read,
                        walk->link_count, &index)) {
            if (index > walk->first_read)
                break;
            step = 1;
        }
        if (!walk_read_links(walk, token, walk->first_read - MIN(step, walk->first_read), err))
            return false;
    }
    return true;
}

static bool read_from_anchor(Walk *walk, const Token *token, const Anchor *anchor, Error *err)
{
    if (!walk_read_links(walk, token, guess_start(walk, token, anchor), err))
        return false;
    if (anchor_is_point(anchor))
        return read_back_to_point(walk, token, anchor, err);
    return anchor->kind != FROM_LINK || find_anchor(walk, token, anchor) != CATALOG_NO_LINK ||
           walk_read_links(walk, token, 0, err);
}

static void forget_before(Walk *walk, size_t index)
{
    if (index == CATALOG_NO_LINK)
        return;
    forget(walk, walk->first_read, index);
    walk->first_read = index;
}

static bool check_links(Walk *walk, const Token *token, Error *err)
{
    if (!walk_check_lineage(walk, err) || !walk_check_seals(walk, token, err))
        return false;
    /* With no catalog, the root's id is the chain's origin. */
    return !walk->catalog->is_listing || walk_read_root(walk, token, err);
}

static void publish(Walk *walk)
{
    const Catalog *catalog = walk->catalog;
    size_t count = catalog_segment_of(catalog, walk->link_count - 1) + 1;
    const char *engine = catalog->source_engine;

    assert(walk->first_read < walk->link_count && walk->link_count <= catalog->link_count);
    walk->segments = mem_resize(walk->segments, count, sizeof *walk->segments);
    memcpy(walk->segments, catalog->segments, count * sizeof *walk->segments);
    walk->segments[count - 1].link_count = walk->link_count - walk->segments[count - 1].first_link;
    if (catalog->is_listing && walk->root)
        walk->segments[0].id = walk->root->link.id;
    for (size_t i = walk->first_read; i < walk->link_count; i++) {
        if (walk->links[i]) {
            engine = walk_summary(walk, i)->source_engine;
            break;
        }
    }
    walk->chain = (Chain){
        .origin = catalog->is_listing ? walk->segments[0].id : catalog->origin,
        .source_engine = engine,
        .is_signed = walk->signing.is_signed,
        .verified = walk->signing.verified,
        .encrypted = walk->root && walk->root->key,
        .segments = walk->segments,
        .segment_count = count,
        .links = (const Link *const *)walk->links,
        .link_count = walk->link_count,
        .first_read = walk->first_read,
    };
}

bool walk_reach(Walk *walk, const Token *token, const Anchor *anchor, Error *err)
{
    /* Links that were published under this token have passed their checks. */
    size_t first_checked = walk->chain.links ? walk->first_read : CATALOG_NO_LINK;

    if (walk->link_count == 0)
        return FAIL(err, ERROR_UNSETTLED, HINT_UNFINISHED,
                    "the chain's first full is still in_progress");
    if (!walk_check_signing(walk, token, anchor, err) ||
        !read_from_anchor(walk, token, anchor, err))
        return false;
    tail_free(&walk->old_tail);
    if (walk->first_read != first_checked && !check_links(walk, token, err))
        return false;
    if (anchor->kind == FROM_LINK)
        forget_before(walk, find_anchor(walk, token, anchor));
    if (walk->first_read != first_checked) {
        walk_mark_gaps(walk);
        publish(walk);
    }
    return true;
}
