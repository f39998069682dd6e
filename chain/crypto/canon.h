/* chain/crypto/canon.h: the bytes that a signature is over. Each function appends to out. */
#pragma once

#include "chain/catalog.h"
#include "chain/manifest.h"

#define CANON_MANIFEST "sluice-manifest-canon/v"
#define CANON_CATALOG "sluice-lineage-canon/v"

enum { CANON_OLDEST = 2, CANON_NEWEST_MANIFEST = 5, CANON_NEWEST_CATALOG = 3 };

size_t canon_chunk_count(const Manifest *manifest);
/* sequence is the link's place in the chain. Fails for a field of the wrong form. */
bool canon_manifest(const Manifest *manifest, int version, const char *scheme, size_t sequence,
                    Buffer *out, Error *err);
void canon_catalog(const Catalog *catalog, int version, const char *scheme, Buffer *out);
