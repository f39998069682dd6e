/* replay/schema/answers.h: what a target keeps of --rename and --fill.
 *
 * An answer that a link used is kept with that link, so that a rebuild comes to the same rows with
 * no flag, and no other link takes it for its own. */
#pragma once

#include "replay/schema/verdict.h"

/* Those that were given, and those of kept that belong to link. */
Answers answers_for_link(Answers given, Answers kept, const Link *link, Arena *arena);
/* kept, and those of offered that link used. */
Answers answers_keep(Answers kept, Answers offered, Names used, const Link *link, Arena *arena);
/* Warns of each one that was given and that no link has used. */
void answers_warn_of_unused(Answers given, Answers kept);
