/* replay/query/sink.h: where a query's output goes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Set write and context. Writers append whole lines to text; the owner frees it. */
typedef struct {
    bool (*write)(void *context, Slice lines, Error *err);
    void *context;
    Buffer text;
} Sink;

static inline bool sink_flush(Sink *sink, Error *err)
{
    bool ok = sink->text.size == 0 || sink->write(sink->context, buffer_slice(&sink->text), err);

    buffer_truncate(&sink->text, 0);
    return ok;
}

/* Call it after each row. */
static inline bool sink_flush_if_full(Sink *sink, Error *err)
{
    return sink->text.size < (size_t)64 * 1024 || sink_flush(sink, err);
}
