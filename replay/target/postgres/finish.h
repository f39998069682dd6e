/* replay/target/postgres/finish.h: the step of finish that a discarded seed needs too. */
#pragma once

#include "replay/target/postgres/schema/ddl.h"

/* Puts back what rows/mute.h took out. What cannot be stays noted, to be listed and tried again. */
bool pg_held_put_back(Ddl *ddl, Error *err);
