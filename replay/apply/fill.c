#include "replay/apply/fill.h"

bool fill_begin(Pending *pending, Error *err)
{
    return pending_forget_open(pending, err) && pending_sync(pending, err);
}

bool fill_take(Pending *pending, Tables *tables, const Record *record, Error *err)
{
    Batch *batch = &pending->batch;
    TableChange update;

    if (record->kind == RECORD_UPDATE) {
        if (!convert_change(tables, record, &batch->cells, &update, err))
            return false;
        if (update.mapped)
            batch_add(batch, update.mapped, update.change);
        if (batch_size_bytes(batch) <= job_batch_bytes(pending->job))
            return true;
    }
    if (!batch_write_where_found(batch, err))
        return false;
    pending_clear(pending);
    return true;
}
