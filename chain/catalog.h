/* chain/catalog.h: lineage.json, the list of a chain's segments and links. */
#pragma once

#include "chain/chain.h"
#include "store/store.h"

#define CATALOG_KEY "lineage.json"
#define ROOT_MANIFEST_KEY "manifest.json"
#define CATALOG_NO_LINK SIZE_MAX

typedef struct {
    Segment segment;
    const char *full_path;
    Names incremental_paths;
    Position start, end;
} CatalogSegment;

/* Never changes once it is read. */
typedef struct {
    unsigned holders;
    Arena arena;
    bool is_listing; /* made from a listing, for a chain with no catalog */
    int64_t format_version;
    const char *origin; /* empty for a listing */
    const char *source_engine;

    /* As recorded, which is what a signature covers. */
    const CatalogSegment *recorded;
    size_t recorded_count;
    size_t restorable_from;
    size_t retired_links; /* those in the segments before restorable_from */

    /* From restorable_from on. Neither list is empty. */
    const Segment *segments;
    size_t segment_count;
    const char *const *keys; /* of each link's manifest, from the store's root */
    size_t link_count;
} Catalog;

/* Each maker holds its result once. The last release frees it. */
Catalog *catalog_parse(Slice text, Error *err);
/* The root full, then the manifests among keys. */
Catalog *catalog_from_listing(const KeyList *keys, Error *err);
Catalog *catalog_hold(Catalog *catalog);
void catalog_release(Catalog *catalog); /* accepts NULL */

/* Whether catalog differs from older by nothing but links added at its end, if any. */
bool catalog_extends(const Catalog *catalog, const Catalog *older);
size_t catalog_segment_of(const Catalog *catalog, size_t index);
/* As much of a link's id as its path or its segment tells. Only its manifest knows for sure. */
Slice catalog_id_hint(const Catalog *catalog, size_t index);
/* Where a link probably is, by its id or else by key (may be empty), or CATALOG_NO_LINK. */
size_t catalog_guess(const Catalog *catalog, const char *id, const char *key);
