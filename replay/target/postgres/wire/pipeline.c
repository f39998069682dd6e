#include "replay/target/postgres/wire/pipeline.h"

#include <stdlib.h>

#include "base/mem.h"

/* libpq shifts its whole buffer after each partial send, so a long queue costs quadratic time. */
#define FLUSH_BYTES ((size_t)32 * 1024)
#define MESSAGE_OVERHEAD_BYTES 48

struct PipelineEntry {
    Expectation expected;
    char *prepares; /* the SQL text, if this entry only prepares it */
};

void parameters_add(Parameters *parameters, const char *data, size_t size)
{
    if (parameters->count == parameters->capacity) {
        size_t capacity = parameters->capacity = 2 * parameters->capacity + 16;

        parameters->values = mem_resize(parameters->values, capacity, sizeof(const char *));
        parameters->sizes = mem_resize(parameters->sizes, capacity, sizeof(int));
        parameters->formats = mem_resize(parameters->formats, capacity, sizeof(int));
    }
    parameters->values[parameters->count] = data;
    parameters->sizes[parameters->count] = (int)size;
    parameters->formats[parameters->count++] = 1;
}

void parameters_free(Parameters *parameters)
{
    free(parameters->values);
    free(parameters->sizes);
    free(parameters->formats);
    *parameters = (Parameters){0};
}

static void judge(Pipeline *pipeline, PGresult *result)
{
    PipelineEntry *entry = &pipeline->entries[pipeline->answered++];
    ExecStatusType status = PQresultStatus(result);
    bool ran = status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK;

    if (entry->prepares && !ran)
        map_put(&pipeline->session->statements, slice_of(entry->prepares), NULL);
    free(entry->prepares);
    if (pipeline->outcome != PIPELINE_SOUND)
        return;
    pipeline->expected = entry->expected;
    if (!ran) {
        pipeline->outcome = PIPELINE_REJECTED;
        session_fail(pipeline->session, result, &pipeline->rejection);
    } else if (entry->expected.rows != PIPELINE_ANY_COUNT) {
        pipeline->found_rows = strtoull(PQcmdTuples(result), NULL, 10);
        if (pipeline->found_rows != entry->expected.rows)
            pipeline->outcome = PIPELINE_MISCOUNTED;
    }
}

/* Takes the answers that have arrived, or with wait, all of them. */
static bool reap(Pipeline *pipeline, bool wait, Error *err)
{
    Session *session = pipeline->session;
    PGresult *result;

    while (pipeline->answered < pipeline->sent && (wait || !PQisBusy(session->conn))) {
        if (!session_result(session, &result, err))
            return false;
        if (result)
            judge(pipeline, result);
        PQclear(result);
        if (PQstatus(session->conn) == CONNECTION_BAD)
            return session_lost(session, err);
    }
    return true;
}

static bool queued(Pipeline *pipeline, int sent, PipelineEntry entry, Error *err)
{
    ARRAY_PUSH(pipeline->entries, pipeline->sent, entry);
    return sent || session_lost(pipeline->session, err);
}

static bool send_prepared(Pipeline *pipeline, Slice sql, const Parameters *parameters,
                          Expectation expected, Error *err)
{
    Session *session = pipeline->session;
    const char *name = session_statement(session, sql);

    if (!name) {
        PipelineEntry entry = {.expected = {.tag = expected.tag, .rows = PIPELINE_ANY_COUNT}};

        name = "";
        if (session->route != ROUTE_POOLED && session->statements.count < PIPELINE_MAX_PREPARED) {
            name = session_name_statement(session, sql);
            entry.prepares = mem_strndup(sql.data, sql.size);
        }
        if (!queued(pipeline, PQsendPrepare(session->conn, name, sql.data, 0, NULL), entry, err))
            return false;
    }
    for (size_t i = 0; i < parameters->count; i++)
        pipeline->unflushed_bytes += (size_t)parameters->sizes[i] + sizeof(int32_t);
    int sent = PQsendQueryPrepared(session->conn, name, (int)parameters->count, parameters->values,
                                   parameters->sizes, parameters->formats, 0);
    return queued(pipeline, sent, (PipelineEntry){.expected = expected}, err);
}

static bool send_once(Pipeline *pipeline, Slice sql, Expectation expected, Error *err)
{
    int sent = PQsendQueryParams(pipeline->session->conn, sql.data, 0, NULL, NULL, NULL, NULL, 0);

    return queued(pipeline, sent, (PipelineEntry){.expected = expected}, err);
}

bool pipeline_send(Pipeline *pipeline, Slice sql, const Parameters *parameters,
                   Expectation expected, Error *err)
{
    Session *session = pipeline->session;

    if (!pipeline->open) {
        if (!session_ready(session, err))
            return false;
        if (!PQenterPipelineMode(session->conn))
            return session_lost(session, err);
        pipeline->open = true;
    }
    if (!(parameters ? send_prepared(pipeline, sql, parameters, expected, err)
                     : send_once(pipeline, sql, expected, err)))
        return false;
    pipeline->unflushed_bytes += MESSAGE_OVERHEAD_BYTES;
    if (pipeline->unflushed_bytes < FLUSH_BYTES)
        return true;
    pipeline->unflushed_bytes = 0;
    return session_flush(session, err) &&
           (PQconsumeInput(session->conn) || session_lost(session, err)) &&
           reap(pipeline, false, err);
}

bool pipeline_drain(Pipeline *pipeline, Error *err)
{
    Session *session = pipeline->session;
    bool synced = false;
    PGresult *result;

    if (!pipeline->open)
        return true;
    pipeline->open = false;
    if (!PQpipelineSync(session->conn))
        return session_lost(session, err);
    if (!session_flush(session, err) || !reap(pipeline, true, err))
        return false;
    while (!synced) {
        if (!session_result(session, &result, err))
            return false;
        synced = result && PQresultStatus(result) == PGRES_PIPELINE_SYNC;
        PQclear(result);
        if (PQstatus(session->conn) == CONNECTION_BAD)
            return session_lost(session, err);
    }
    return PQexitPipelineMode(session->conn) || session_lost(session, err);
}

void pipeline_free(Pipeline *pipeline)
{
    for (size_t i = pipeline->answered; i < pipeline->sent; i++)
        free(pipeline->entries[i].prepares);
    free(pipeline->entries);
}
