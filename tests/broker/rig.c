#include "tests/broker/rig.h"

#include "tests/support/env.h"
#include "tests/support/unit.h"

#define START_MS INT64_C(1780000000000)

static const TargetOps *real_ops;

static bool put(void *memory, const char *key, Slice content, Error *err)
{
    (void)err;
    memory_store_put(memory, key, content);
    return true;
}

static bool take_out(void *memory, const char *key, Error *err)
{
    (void)err;
    memory_store_delete(memory, key);
    return true;
}

static bool strike(void *context, MemoryStore *memory, const MemoryRead *read, Error *err)
{
    const Rig *rig = context;

    (void)memory;
    (void)read;
    return !rig->store_fault || FAIL(err, rig->store_fault, "look at it", "the store is down");
}

Rig *rig_new(BrokerOptions options)
{
    Rig *rig = mem_alloc(1, sizeof *rig);
    Clock *clock = &rig->clock.clock;

    manual_clock_init(&rig->clock, START_MS);
    rig->memory = memory_store_new(clock);
    memory_store_set_hook(rig->memory, strike, rig);
    rig->writer =
        synth_new((SynthSink){rig->memory, put, take_out}, &(SynthOptions){.clock = clock});
    synth_run(rig->writer, "table t(id int pk, v text); row t id=1,v=a; full");
    rig->clock.now_ms += SECOND_MS;
    synth_run(rig->writer, "insert t id=2,v=b; link");
    rig->clock.now_ms += SECOND_MS;

    rig->path = env_text("%s/standby.db", env_temp_dir());
    rig->parts = (ReplayParts){
        .store = memory_store_base(rig->memory), .target = rig_other_target(rig), .clock = clock};
    rig->parts.cache = chain_cache_new(rig->parts.store, NULL);
    real_ops = rig->parts.target->ops;
    rig->broker = broker_new(&rig->parts, &options);
    return rig;
}

void rig_free(Rig *rig)
{
    broker_free(rig->broker);
    chain_cache_free(rig->parts.cache);
    target_close(rig->parts.target);
    synth_free(rig->writer);
    memory_store_free(rig->memory);
    free(rig);
}

bool rig_try(Rig *rig, int64_t duration_ms, Error *err)
{
    int64_t end_ms = rig->clock.now_ms + duration_ms;

    while (!broker_is_done(rig->broker) && broker_due_ms(rig->broker) <= end_ms) {
        if (broker_due_ms(rig->broker) > rig->clock.now_ms)
            rig->clock.now_ms = broker_due_ms(rig->broker);
        if (!broker_step(rig->broker, err))
            return false;
    }
    rig->clock.now_ms = end_ms;
    return true;
}

void rig_run(Rig *rig, int64_t duration_ms)
{
    Error err;

    require_ok(rig_try(rig, duration_ms, &err), err);
}

static bool refuse_connection(Target *target, Error *err)
{
    (void)target;
    return FAIL(err, ERROR_TRANSIENT, NULL, "the target is down");
}

void rig_set_target_down(Rig *rig, bool down)
{
    static TargetOps broken;

    broken = *real_ops;
    broken.connect = refuse_connection;
    rig->parts.target->ops = down ? &broken : real_ops;
}

Target *rig_other_target(const Rig *rig)
{
    Error err;
    Target *target = target_open(rig->path, &err);

    require_ok(target, err);
    return target;
}

const char *rig_sql(const Rig *rig, const char *sql)
{
    Buffer output = {0};

    assert_int_equal(env_shell(&output, "sqlite3 '%s' \"%s\"", rig->path, sql), 0);
    const char *text =
        env_text("%.*s", output.size ? (int)output.size - 1 : 0, buffer_text(&output));
    buffer_free(&output);
    return text;
}

const Status *rig_status(Rig *rig)
{
    return &broker_monitor(rig->broker)->status;
}

StandbyState rig_state(Rig *rig)
{
    return status_state(rig_status(rig), rig->clock.now_ms);
}

size_t rig_requests(Rig *rig)
{
    return memory_store_count(rig->memory, -1);
}
