/* replay/apply/span.h: chooses the links of the next run: those that share the target's schema, or
 * one that changes it. Pure. */
#pragma once

#include "replay/cursor/locate.h"

/* Indexes into the chain. The fulls among them are passed over. */
typedef struct {
    size_t first, end;
    bool resumes;       /* first is the cursor's own link */
    size_t fresh;       /* the first link that was never read; those before it are read again */
    size_t schema_link; /* the one whose schema the run ends with */
} Span;

/* The shortest run from location, which lies before the link end. */
Span span_from(const Chain *chain, const Cursor *cursor, const Location *location, size_t end);
/* Takes in the links after it, and before end, that need no migration. */
void span_extend(Span *span, const Chain *chain, size_t end);
/* Ends span before its first link that does not join on. Fails with that link's error if this
 * leaves nothing new, or if span must stay whole. */
bool span_end_at_break(Span *span, const Chain *chain, const Cursor *cursor, bool stays_whole,
                       Error *err);
