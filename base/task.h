/* base/task.h: one piece of work that runs beside its owner. A zeroed Task is idle. */
#pragma once

#include <pthread.h>

#include "base/error.h"

typedef bool TaskWork(void *context, Error *err);

typedef struct {
    TaskWork *work;
    void *context;
    pthread_t thread;
    bool running;
    bool failed;
    Error error;
} Task;

/* The task must be idle. Unless threaded, or if no thread can be had, the work is done here. */
void task_start(Task *task, bool threaded, TaskWork *work, void *context);
/* Waits until it is idle. A failure is final: every later wait gives it again. */
bool task_wait(Task *task, Error *err);
