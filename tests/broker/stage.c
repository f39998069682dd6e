#include "tests/broker/stage.h"

#include "tests/e2e/program.h"
#include "tests/support/env.h"
#include "tests/support/memory_sink.h"
#include "tests/support/unit.h"

#define START_MS INT64_C(1780000000000)

static const TargetOps *real_ops;

static bool strike(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    const Stage *stage = context;

    (void)memory;
    (void)read;
    return !stage->store_fault || FAIL(err, stage->store_fault, "look at it", "the store is down");
}

Stage *stage_new(BrokerOptions options)
{
    Stage *stage = mem_alloc(1, sizeof *stage);
    Clock *clock = &stage->clock.clock;

    manual_clock_init(&stage->clock, START_MS);
    stage->memory = memory_store_new(clock);
    memory_store_set_hook(stage->memory, strike, stage);
    stage->writer = synth_new(memory_sink(stage->memory), &(SynthOptions){.clock = clock});
    synth_run(stage->writer, "table t(id int pk, v text); row t id=1,v=a; full");
    stage->clock.now_ms += SECOND_MS;
    synth_run(stage->writer, "insert t id=2,v=b; link");
    stage->clock.now_ms += SECOND_MS;

    stage->path = env_text("%s/standby.db", env_temp_dir());
    stage->parts = (ReplayParts){.store = memory_store_base(stage->memory),
                                 .target = stage_other_target(stage),
                                 .clock = clock};
    stage->parts.cache = chain_cache_new(stage->parts.store, NULL);
    real_ops = stage->parts.target->ops;
    stage->broker = broker_new(&stage->parts, &options);
    return stage;
}

void stage_free(Stage *stage)
{
    broker_free(stage->broker);
    chain_cache_free(stage->parts.cache);
    target_close(stage->parts.target);
    synth_free(stage->writer);
    memory_store_free(stage->memory);
    free(stage);
}

bool stage_try(Stage *stage, int64_t duration_ms, Error *err)
{
    int64_t end_ms = stage->clock.now_ms + duration_ms;

    while (broker_state(stage->broker) != BROKER_DONE && broker_due_ms(stage->broker) <= end_ms) {
        if (broker_due_ms(stage->broker) > stage->clock.now_ms)
            stage->clock.now_ms = broker_due_ms(stage->broker);
        if (!broker_step(stage->broker, err))
            return false;
    }
    stage->clock.now_ms = end_ms;
    return true;
}

void stage_run(Stage *stage, int64_t duration_ms)
{
    Error err;

    require_ok(stage_try(stage, duration_ms, &err), err);
}

static bool refuse_connection(Target *target, Error *err)
{
    (void)target;
    return FAIL(err, ERROR_TRANSIENT, NULL, "the target is down");
}

void stage_set_target_down(Stage *stage, bool down)
{
    static TargetOps broken;

    broken = *real_ops;
    broken.connect = refuse_connection;
    stage->parts.target->ops = down ? &broken : real_ops;
}

Target *stage_other_target(const Stage *stage)
{
    Error err;
    Target *target = target_open(stage->path, &err);

    require_ok(target, err);
    return target;
}

const char *stage_sql(const Stage *stage, const char *sql)
{
    return shell("sqlite3 '%s' \"%s\"", stage->path, sql);
}

const Status *stage_status(Stage *stage)
{
    return &broker_monitor(stage->broker)->status;
}

StandbyState stage_state(Stage *stage)
{
    return status_state(stage_status(stage), stage->clock.now_ms);
}

size_t stage_requests(Stage *stage)
{
    return memory_store_count(stage->memory, -1);
}
