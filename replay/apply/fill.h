/* replay/apply/fill.h: applies the updates with which newer writers end a link, to give old rows
 * their values of an added column. Those were read from the source after the window closed, so some
 * are for rows that are not here yet, and are passed over. */
#pragma once

#include "replay/apply/pending.h"

/* Call it after the last record of the link's log. */
bool fill_begin(Pending *pending, Error *err);
/* Takes each record from there on. All are written by the last, which is a commit. */
bool fill_take(Pending *pending, Tables *tables, const Record *record, Error *err);
