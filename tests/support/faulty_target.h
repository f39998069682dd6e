/* tests/support/faulty_target.h: a target that wraps a real one, and breaks at a chosen call. */
#pragma once

#include "replay/target/target.h"

typedef enum {
    MISHAP_NONE,
    MISHAP_REFUSAL,     /* the call fails, as on a deadlock, and the connection stays */
    MISHAP_DROP_BEFORE, /* the connection is lost on the way there */
    MISHAP_DROP_AFTER,  /* the call has its effect, a commit too, but the answer is lost */
    MISHAP_COUNT,
} Mishap;

typedef struct {
    Target target;
    Target *inner;
    Mishap mishap;     /* cleared when it strikes */
    size_t calls_left; /* that go well before it does */
    bool at_commit;    /* only calls that commit count */
    bool fatal;        /* it kills the process: no later call gets through */
    bool struck;
    /* Runs after each call that may have changed what readers see. May be NULL. */
    void (*changed)(void *context);
    void *context;
} FaultyTarget;

/* Takes over inner; target_close on the result closes both. */
FaultyTarget *faulty_target_new(Target *inner);
