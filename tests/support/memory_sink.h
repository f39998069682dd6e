/* tests/support/memory_sink.h: has the synthetic writer write to a store in memory. */
#pragma once

#include "tests/support/memory_store.h"
#include "tools/synth/synth.h"

SynthSink memory_sink(MemoryStore *memory);
