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

/* Starts a thread for the caller to join. Signals are left to the main thread. If the system has no
 * thread to give, the process ends with a message, as it does when memory runs out. */
pthread_t thread_start(void *(*run)(void *argument), void *argument);

/* The task must be idle. Unless threaded, the work is done here. */
void task_start(Task *task, bool threaded, TaskWork *work, void *context);
/* Waits until it is idle. A failure is final: every later wait gives it again. */
bool task_wait(Task *task, Error *err);
