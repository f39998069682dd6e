#include "base/task.h"

#include "base/mem.h"

static void *run(void *argument)
{
    Task *task = argument;

    task->failed = !task->work(task->context, &task->error);
    return NULL;
}

void task_start(Task *task, bool threaded, TaskWork *work, void *context)
{
    pthread_attr_t attributes;

    task->work = work;
    task->context = context;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * MIB);
    task->running = threaded && pthread_create(&task->thread, &attributes, run, task) == 0;
    pthread_attr_destroy(&attributes);
    if (!task->running)
        run(task);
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
