/* base/variable.h: settings in the environment. */
#pragma once

#include <stdbool.h>

/* NULL if the variable is not set, or is empty. */
const char *variable_value(const char *name);
/* Whether text, which may be NULL, is one of the words for true that Go's programs take. */
bool variable_means_true(const char *text);
/* The path of a file in the user's home directory. The caller frees it. */
char *variable_home_path(const char *relative);
