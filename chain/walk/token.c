#include "chain/walk/token.h"

#include <stdio.h>

#include "base/text.h"
#include "chain/fields.h"
#include "chain/rawjson.h"

bool edition_equal(const Edition *a, const Edition *b)
{
    return a->found == b->found && (!a->found || digest_equal(&a->digest, &b->digest));
}

static bool read_edition(Store *store, const char *key, const Edition *known, Object *object,
                         Edition *out, Error *err)
{
    Request request = {.key = key,
                       .known = known->found ? &known->validator : NULL,
                       .limit_bytes = DOCUMENT_LIMIT_BYTES};

    if (!store_get(store, &request, object, err))
        return false;
    if (object->status == OBJECT_FOUND)
        *out = (Edition){.found = true,
                         .digest = digest_of(buffer_slice(&object->body)),
                         .validator = object->validator};
    else
        *out = object->status == OBJECT_UNCHANGED ? *known : (Edition){0};
    return true;
}

/* Takes the object's body. Whether that is valid JSON is for the walk to find. */
static void fill_tail(Tail *tail, Object *object)
{
    Slice text = buffer_slice(&object->body);
    Slice created = rawjson_string(text, "created_at");
    TimeText time = {""};

    if (created.data)
        snprintf(time.text, sizeof time.text, "%.*s", (int)created.size, created.data);
    if (!time_parse(time.text, &tail->created_ns))
        tail->created_ns = 0;
    tail->unfinished = slice_is(rawjson_string(text, "partial_state"), "in_progress");
    tail->stored_ms = object->stored_ms;
    tail->body = object->body;
    object->body = (Buffer){0};
}

static bool read_tail(Store *store, const char *key, const Edition *known, Tail *out,
                      int64_t *fresh_ms, Error *err)
{
    Object object = {0};

    *out = (Tail){0};
    if (!read_edition(store, key, known, &object, &out->edition, err))
        return false;
    if (!edition_equal(&out->edition, known))
        fill_tail(out, &object);
    *fresh_ms = object.fresh_ms;
    buffer_free(&object.body);
    return true;
}

bool tail_read(Store *store, const char *key, const Edition *known, Tail *out, Error *err)
{
    int64_t ignored;

    return read_tail(store, key, known, out, &ignored, err);
}

void tail_free(Tail *tail)
{
    buffer_free(&tail->body);
    *tail = (Tail){0};
}

static Catalog *list_catalog(Store *store, Error *err)
{
    KeyList segments = {0}, manifests = {0};
    Catalog *catalog = NULL;

    /* A segment's folder looks like a whole chain with no catalog, which would never grow. */
    if (!store_check_is_whole_chain(store, err))
        return NULL;
    if (!store_list(store, "seg-", &segments, err)) {
        if (err->kind == ERROR_USAGE)
            error_set(err, ERROR_UNSETTLED, "check that the URL names the folder that holds it",
                      "no chain at %s: there is no " CATALOG_KEY, store->name);
    } else if (segments.count) {
        error_set(err, ERROR_UNSETTLED, "restore " CATALOG_KEY " from another copy of the chain",
                  CATALOG_KEY " is missing, and the chain has later segments (seg-*) that only "
                              "it can put in order");
    } else if (store_list(store, "manifests/incr-", &manifests, err)) {
        catalog = catalog_from_listing(&manifests, err);
    }
    key_list_free(&segments);
    key_list_free(&manifests);
    return catalog;
}

/* Gives next the old token's catalog if nothing differs. */
static bool read_catalog(const Token *old, Store *store, Token *next, Error *err)
{
    Object object = {0};

    if (!read_edition(store, CATALOG_KEY, &old->catalog_edition, &object, &next->catalog_edition,
                      err))
        return false;
    bool same = old->catalog && edition_equal(&next->catalog_edition, &old->catalog_edition);
    if (!next->catalog_edition.found) {
        next->catalog = list_catalog(store, err);
        same = same && next->catalog && catalog_extends(next->catalog, old->catalog) &&
               next->catalog->link_count == old->catalog->link_count;
    } else if (!same) {
        next->catalog = catalog_parse(buffer_slice(&object.body), err);
        if (!next->catalog &&
            text_starts_with(
                buffer_text(&object.body) + strspn(buffer_text(&object.body), " \t\r\n"), "<"))
            error_set(err, ERROR_UNSETTLED,
                      "if the URL is that of a console, give the bucket's own, such as "
                      "s3://bucket/prefix with --endpoint; else check any proxy or login page",
                      "it is a web page, and not JSON");
        if (!next->catalog)
            error_wrap(err, CATALOG_KEY);
    }
    if (same) {
        catalog_release(next->catalog);
        next->catalog = catalog_hold(old->catalog);
    }
    next->fresh_ms = object.fresh_ms;
    buffer_free(&object.body);
    return next->catalog != NULL;
}

static const char *tail_key(const Catalog *catalog)
{
    return catalog->keys[catalog->link_count - 1];
}

bool token_read(Token *token, Store *store, bool *changed, Error *err)
{
    Token next = {0};
    Edition known = {0};
    int64_t tail_fresh_ms;

    if (!read_catalog(token, store, &next, err))
        return false;
    if (token->catalog && text_equal(tail_key(next.catalog), tail_key(token->catalog)))
        known = token->tail.edition;
    bool ok = read_tail(store, tail_key(next.catalog), &known, &next.tail, &tail_fresh_ms, err);
    if (ok && next.catalog->is_listing && !next.tail.edition.found)
        ok = FAIL(
            err, ERROR_UNSETTLED,
            "check the location (`tailrace list` finds the chains below one), or start a chain "
            "with: sluice backup full --chain-slot",
            "no chain at %s: there is neither " CATALOG_KEY " nor %s", store->name,
            tail_key(next.catalog));
    if (!ok) {
        token_free(&next);
        return false;
    }
    bool same_tail = edition_equal(&next.tail.edition, &known);
    if (same_tail && known.found) {
        token->tail.edition = next.tail.edition;
        next.tail = token->tail;
        token->tail = (Tail){0};
    }
    /* The catalog says how long the token is fresh, unless the tail names an earlier time. */
    if (tail_fresh_ms > 0 && tail_fresh_ms < next.fresh_ms)
        next.fresh_ms = tail_fresh_ms;
    *changed = next.catalog != token->catalog || !same_tail;
    token_free(token);
    *token = next;
    return true;
}

void token_free(Token *token)
{
    catalog_release(token->catalog);
    tail_free(&token->tail);
    *token = (Token){0};
}
