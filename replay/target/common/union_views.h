/* replay/target/common/union_views.h: parents and children for a database without inheritance.
 *
 * A parent's own rows go to a table named PARENT__only, and its name goes to a view that adds its
 * children's rows. This happens between replay and the driver: replay speaks of the chain's tables,
 * and the driver sees plain tables and views. */
#pragma once

#include "replay/target/target.h"

/* Puts itself before target's operations, but for those of a seed, which lays its plan out itself.
 */
void union_views_install(Target *target);
/* schema as target's driver has it; each table keeps its place. */
const Schema *union_views_lay_out(const Target *target, const Schema *schema, Arena *arena);
