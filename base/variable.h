/* base/variable.h: settings in the environment. */
#pragma once

#include "base/buffer.h"

/* NULL if the variable is not set, or is empty. */
const char *variable_value(const char *name);
/* For a key or an id, which has no white space or quotes at its ends. Files of variables leave
 * those around a value. Empty if the variable is not set. */
Slice variable_bare(const char *name);
/* Whether text, which may be NULL, is one of the words for true that Go's programs take. */
bool variable_means_true(const char *text);
/* The path of a file in the user's home directory. The caller frees it. */
char *variable_home_path(const char *relative);
