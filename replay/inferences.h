/* replay/inferences.h: what replay does when the chain cannot tell it something. It has a best
 * reading, but it takes that only if the operator has accepted the risk, and then it keeps a
 * warning. */
#pragma once

#include "chain/schema.h"

typedef enum {
    INFER_NOTHING, /* refuse */
    INFER_AND_WARN,
    INFER_QUIETLY, /* for a scratch copy: the standby that it copies has given the warnings */
} InferencePolicy;

/* Set the first three members. */
typedef struct {
    InferencePolicy policy;
    Names *warnings; /* a cursor's */
    Arena *arena;    /* holds both lists */
    /* The tables ("schema.table") that a refusal was about. A later full can heal these. */
    Names in_doubt;
} Inferences;

/* Logs text, and keeps it among the warnings. */
void inferences_warn(Inferences *inferences, const char *text);
/* Logs a remark that is not worth keeping. */
void inferences_remark(const Inferences *inferences, const char *fmt, ...)
    __attribute__((format(printf, 2, 3)));
/* Asks to go on with the best reading of what happened to table. If the policy allows that, the
 * message becomes a warning, so it must not differ from row to row. Otherwise this fails with
 * ERROR_REFUSED. */
bool inferences_accept(Inferences *inferences, const char *table, Error *err, const char *hint,
                       const char *fmt, ...) __attribute__((format(printf, 5, 6)));
/* Notes that the failure which the caller is about to return is a doubt about table's rows. */
void inferences_doubt(Inferences *inferences, const char *table);
