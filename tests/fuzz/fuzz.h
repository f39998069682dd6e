/* tests/fuzz/fuzz.h: what libFuzzer calls, and how a harness reports a broken promise. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define expect(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "not so: %s\n", #condition), abort()))

/* Bad input must be blamed on the chain, in words. */
#define expect_refusal(err) \
    expect(((err).kind == ERROR_DAMAGED || (err).kind == ERROR_UNSETTLED) && (err).message[0])
