#include "tests/support/memory_sink.h"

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

SynthSink memory_sink(MemoryStore *memory)
{
    return (SynthSink){memory, put, take_out};
}
