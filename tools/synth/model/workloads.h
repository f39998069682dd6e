/* tools/synth/model/workloads.h: the fixed workloads of the demo and the benchmarks. */
#pragma once

#include "base/random.h"
#include "tools/synth/model/source.h"

typedef struct {
    size_t rows;    /* in the full, over all tables */
    size_t changes; /* after it */
    size_t links;
    size_t tables;
    size_t transaction; /* changes in each, at least */
} WorkSize;

/* A workload under way. Set the first three, and zero the rest. */
typedef struct {
    Source *source;
    Random random;
    WorkSize size;
    uint64_t serial; /* makes values unique */
    Arena scratch;   /* the values of one step */
} Work;

typedef struct {
    const char *name;
    const char *summary;
    WorkSize usual;
    void (*set_up)(Work *work);                 /* makes and fills the tables */
    void (*step)(Work *work);                   /* a change, or a few that belong together */
    const char *(*migrate)(Work *work);         /* runs some DDL, and returns it; may be NULL */
    void (*open_link)(Work *work, size_t link); /* runs before each link's changes; may be NULL */
} Workload;

/* Ends with one that has no name. */
extern const Workload workloads[];

/* Commits transactions until the source has logged that many changes in all. */
void work_until(Work *work, const Workload *workload, uint64_t changes);
