/* tests/support/emulator.h: the bucket "box" in Azurite and in the GCS emulator, which tools/test
 * starts. Each function skips the test if its emulator is not running. Strings last until exit. */
#pragma once

#include "base/buffer.h"

typedef enum { EMULATOR_AZURE, EMULATOR_GCS } Emulator;

/* A folder in the bucket that no other test uses. */
const char *emulator_new_folder(void);
/* key is from the bucket's root, and is stored as it is. */
void emulator_put(Emulator emulator, const char *key, Slice content);
/* The URL of a prefix, as sluice takes it. This sets the variables that go with it, for this
 * process and its children, but for Azure's secret. */
const char *emulator_url(Emulator emulator, const char *prefix);
