/* chain/walk/opener.h: parses the manifests of a long walk on a second thread, a few ahead of their
 * use. That is the largest cost of a chain of small links. */
#pragma once

#include "chain/manifest.h"
#include "store/fetcher.h"

typedef struct Opener Opener;

/* Takes the answers of fetcher, which has count requests. A short walk gets no thread, and no
 * answer is taken before its use. */
Opener *opener_new(Fetcher *fetcher, size_t count);
void opener_free(Opener *opener);

/* As fetcher_next. If the object has been parsed as a manifest, that is in opened, which borrows
 * its body; otherwise opened is zeroed. After a failure, no later answer has been taken. */
bool opener_next(Opener *opener, Object *out, Manifest *opened, Error *err);
