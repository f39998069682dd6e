/* Holds a walk's chain to its signatures and its encryption. */
#include "base/scan.h"
#include "chain/crypto/keys.h"
#include "chain/rawjson.h"
#include "chain/walk/walk.h"

static bool fetch_signature(Walk *walk, const char *key, Object *out, Error *err)
{
    Arena arena = {0};
    Request request = signature_request(key, &arena);

    request.optional = !walk->signing.is_signed;
    bool ok = store_get(walk->store, &request, out, err);
    arena_free(&arena);
    return ok;
}

/* A chain that was found unsigned is asked for signatures again only if its tail has a format
 * version that a signed link can have. So a new link costs a plain chain no such request. */
static bool may_be_signed(const Walk *walk, const Token *token)
{
    uint64_t version = 0;

    scan_number(rawjson_member(buffer_slice(&token->tail.body), "format_version"), 10, &version);
    return !walk->signing.known || walk->signing.is_signed || version == FORMAT_SIGNED ||
           version >= FORMAT_COUNTED_AAD;
}

/* Sets signing's scheme and key from the signature of the catalog, or else of the last link. */
static bool adopt_scheme(Walk *walk, const Token *token, const Object *signature, Error *err)
{
    Signing *signing = &walk->signing;

    if (!signature_adopt_scheme(signing, signature, err))
        return false;
    if (signing_needs_root(signing, walk->keyring) && !walk_read_root(walk, token, err))
        return false;
    return signing_take_key(signing, walk->keyring, walk->root ? walk->root->key : NULL, err);
}

static bool read_signing(Walk *walk, const Token *token, Error *err)
{
    const Catalog *catalog = walk->catalog;
    Object of_catalog = {0}, of_link = {0};
    bool was_unsigned = walk->signing.known && !walk->signing.is_signed;
    bool ok = fetch_signature(walk, CATALOG_KEY, &of_catalog, err);
    const Object *found = &of_catalog;

    if (ok && of_catalog.status != OBJECT_FOUND && !was_unsigned) {
        ok = fetch_signature(walk, catalog->keys[walk->link_count - 1], &of_link, err);
        found = &of_link;
    }
    if (ok && found->status == OBJECT_FOUND) {
        /* The links that were read as unsigned are unchecked, so the walk must start over. */
        if (was_unsigned)
            walk_forget_links(walk);
        ok = adopt_scheme(walk, token, found, err) &&
             signature_check_catalog(&walk->signing, catalog, &of_catalog, err);
    } else if (ok && walk->signing.is_signed) {
        ok = signature_check_catalog(&walk->signing, catalog, &of_catalog, err);
    }
    buffer_free(&of_catalog.body);
    buffer_free(&of_link.body);
    return ok;
}

static bool check_signed_if_required(const Walk *walk, const Anchor *anchor, Error *err)
{
    if (walk->signing.is_signed)
        return true;
    if (anchor->must_be_signed)
        return FAIL(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                    "the chain was signed and now is not: its signatures were stripped");
    if (!keyring_demands_signature(walk->keyring))
        return true;
    /* A new chain is unsigned for a moment. */
    return FAIL(err, walk->catalog->link_count == 1 ? ERROR_UNSETTLED : ERROR_UNTRUSTED,
                "have the writer sign it, or leave out --require-signature and --verify-key",
                "the chain has no signature: it was never signed, or they were stripped");
}

bool walk_check_signing(Walk *walk, const Token *token, const Anchor *anchor, Error *err)
{
    bool ok = true;

    if (!walk->signing.current && may_be_signed(walk, token))
        ok = read_signing(walk, token, err);
    /* An outage has settled nothing, and the next walk must ask again. */
    if (!ok && err->kind == ERROR_TRANSIENT)
        return false;
    walk->signing.known = walk->signing.current = true;
    return (ok && check_signed_if_required(walk, anchor, err)) ||
           walk_flaw(walk, FLAW_SIGNATURE, CATALOG_NO_LINK, err);
}

static bool check_link_seals(Summary *summary, const ChainKey *root_key, Error *err)
{
    const Link *link = &summary->link;

    if (link->is_full && root_key && !summary->key)
        return FAIL(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                    "it is a plain full in an encrypted chain");
    for (size_t i = 0; i < link->chunk_count; i++) {
        const ChunkRef *chunk = &link->chunks[i];
        if (root_key && !chunk->seal)
            return FAIL(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                        "chunk %s is plain, in an encrypted chain", chunk->key);
        if (!root_key && chunk->seal)
            return FAIL(err, ERROR_UNTRUSTED, HINT_TAMPERED,
                        "chunk %s is encrypted, but the chain's key was stripped from its root",
                        chunk->key);
        if (chunk->seal && !link->is_full)
            summary->seals[i].key = root_key;
    }
    summary->link.encrypted = root_key != NULL;
    return true;
}

static bool may_be_encrypted(const Walk *walk)
{
    for (size_t i = walk->first_read; i < walk->link_count; i++) {
        const Summary *summary = walk_summary(walk, i);
        if (summary && (summary->link.encrypted || summary->version == FORMAT_COUNTED_AAD))
            return true;
    }
    return keyring_has_secret(walk->keyring);
}

bool walk_check_seals(Walk *walk, const Token *token, Error *err)
{
    if (may_be_encrypted(walk) && !walk_read_root(walk, token, err))
        return false;
    if (!walk->root)
        return true;
    if (!walk->root->key && keyring_has_secret(walk->keyring)) {
        error_set(err, ERROR_UNTRUSTED, "if it is the right chain, leave the key out",
                  "a key was given, but the chain is not encrypted");
        if (!walk_flaw(walk, FLAW_SIGNATURE, CATALOG_NO_LINK, err))
            return false;
    }
    for (size_t i = walk->first_read; i < walk->link_count; i++) {
        Summary *summary = walk_summary(walk, i);
        if (!summary || check_link_seals(summary, walk->root->key, err))
            continue;
        if (!walk_flaw(walk, FLAW_DECODE, i, err))
            return false;
        summary_release(summary);
        walk->links[i] = NULL;
    }
    return true;
}
