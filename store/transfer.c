#include "store/transfer.h"

#include <assert.h>
#include <sys/param.h>

#include "base/timefmt.h"

/* A transfer has three time-outs in all, and earns more at 4 kB/s. */
enum { DEFAULT_TIMEOUT_MS = 20 * 1000, TIMEOUTS_IN_ALL = 3, BYTES_PER_MS = 4 };

Transfer transfer_start(const Request *request, int64_t timeout_ms, Error *err)
{
    int64_t start_ms = clock_real_ms();

    if (timeout_ms <= 0)
        timeout_ms = DEFAULT_TIMEOUT_MS;
    return (Transfer){.request = request,
                      .err = err,
                      .timeout_ms = timeout_ms,
                      .heard_ms = start_ms,
                      .end_ms = start_ms + TIMEOUTS_IN_ALL * timeout_ms};
}

void transfer_heard(Transfer *transfer, size_t size_bytes)
{
    transfer->heard_ms = clock_real_ms();
    transfer->spare_bytes += size_bytes;
    transfer->end_ms += (int64_t)(transfer->spare_bytes / BYTES_PER_MS);
    transfer->spare_bytes %= BYTES_PER_MS;
}

static bool make_room(Transfer *transfer, Buffer *body, uint64_t total_bytes)
{
    assert(total_bytes >= body->size);
    if (!request_admit(transfer->request, total_bytes, transfer->err))
        return false;
    /* Time spent waiting at the gate is not the server's. */
    int64_t waited_ms = clock_real_ms() - transfer->heard_ms;
    transfer->heard_ms += waited_ms;
    transfer->end_ms += waited_ms;
    transfer->admitted_bytes = (size_t)total_bytes;
    buffer_reserve(body, (size_t)total_bytes - body->size);
    return true;
}

bool transfer_append(Transfer *transfer, Buffer *body, Slice data, uint64_t announced_bytes)
{
    uint64_t needed_bytes = body->size + data.size;

    transfer_heard(transfer, data.size);
    if (needed_bytes > transfer->admitted_bytes)
        transfer->refused = !make_room(transfer, body, MAX(needed_bytes, announced_bytes));
    if (!transfer->refused)
        buffer_append(body, data.data, data.size);
    return !transfer->refused;
}

bool transfer_check(const Transfer *transfer)
{
    static const char hint[] = "check the network and any proxy, or raise --store-timeout";
    int64_t now_ms = clock_real_ms();

    if (!gate_check(transfer->request->gate, transfer->err))
        return false;
    if (now_ms - transfer->heard_ms > transfer->timeout_ms)
        error_set(transfer->err, ERROR_TRANSIENT, hint, "timed out: the server was silent for %s",
                  duration_format(transfer->timeout_ms).text);
    else if (now_ms > transfer->end_ms)
        error_set(transfer->err, ERROR_TRANSIENT, hint,
                  "timed out: the answer came at under 4 kB/s");
    else
        return true;
    transfer->err->momentary = true;
    return false;
}
