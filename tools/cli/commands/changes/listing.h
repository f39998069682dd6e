/* tools/cli/commands/changes/listing.h: what the files of `changes` share. */
#pragma once

#include "chain/tally.h"
#include "tools/cli/commands/changes/suggestion.h"
#include "tools/cli/commands/rows/querying.h"

/* The transaction that --summary is adding up, and the largest so far. */
typedef struct {
    Tallies tallies;
    Names cascades; /* the tables that it may have changed unrecorded */
    size_t link;
    HeldPosition position, previous;
    bool was_merged;
    Arena arena;
    PositionText largest;
    uint64_t largest_rows;
} Summing;

typedef struct {
    const Options *options;
    Querying querying;
    History *history;
    bool shown;
    bool has_checked_names;
    Suggestion suggestion; /* for the last change or drop that was shown */
    Names drop_lines;      /* --summary ends with a suggestion for each drop */
    Summing summing;
} Listing;

/* lines.c: a line for each change. These two are a HistoryReader's. */
void lines_keep(void *context, size_t link, const Record *record, Buffer *note);
bool lines_tell(void *context, const Happening *happening);
/* A line for each schema change of links[link] that the search takes. */
void lines_print_schema_changes(Listing *listing, size_t link, RestorePoint before_drops);
/* Opens an object with link, position and previous_commit, and closes it with the link's times. */
void lines_open_json(const Chain *chain, size_t link, Position position, Position previous,
                     Buffer *out);
void lines_print_json(const Chain *chain, size_t link, Buffer *line);
/* "when  where  what". With --summary, when is the link's opening; else its whole window. */
void lines_print_text(const Listing *listing, size_t link, const char *where, const char *what);

/* summary.c: a line for each transaction. */
void summary_keep(void *context, size_t link, const Record *record, Buffer *note);
bool summary_tell(void *context, const Happening *happening);
/* Prints the transaction that was being added up, if any. */
void summary_flush(Listing *listing);
void summary_free(Summing *summing);
