/* replay/target/common/relabel.h: renames an enum's label where each row stores the label's text.
 */
#pragma once

#include "replay/target/target.h"

/* Sets column to rename->to in the rows of table where it is rename->from. */
typedef bool (*Relabeller)(Target *target, const Table *table, const Column *column,
                           const Rename *rename, Error *err);

/* Lets each column of that type hold both labels, updates the rows, and takes the old label out.
 * Each step can be repeated. */
bool relabel_rows(Target *target, const Schema *schema, const Rename *rename, Relabeller update,
                  Error *err);
