#include "base/task.h"

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STACK_BYTES = 2 << 20 };

pthread_t thread_start(void *(*run)(void *argument), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t blocked, before;

    /* A thread inherits the mask. A crash must still reach its handler, such as a sanitizer's. */
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = pthread_create(&thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        /* The target rolls back what was not committed, so leaving at once loses nothing. */
        fprintf(stderr,
                "tailrace: cannot start a thread: %s\n"
                "  try: raise the limit on tasks (ulimit -u, TasksMax) or on memory (ulimit -v)\n",
                strerror(code));
        _exit(1);
    }
    return thread;
}

static void *run_task(void *argument)
{
    Task *task = argument;

    task->failed = !task->work(task->context, &task->error);
    return NULL;
}

void task_start(Task *task, bool threaded, TaskWork *work, void *context)
{
    assert(!task->running);
    task->work = work;
    task->context = context;
    task->running = threaded;
    if (threaded)
        task->thread = thread_start(run_task, task);
    else
        run_task(task);
}

bool task_wait(Task *task, Error *err)
{
    if (task->running)
        pthread_join(task->thread, NULL);
    task->running = false;
    if (task->failed)
        *err = task->error;
    return !task->failed;
}
