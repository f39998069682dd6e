#include "replay/query/row_file.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/mem.h"
#include "base/temp_file.h"
#include "replay/rows/row.h"

enum { WINDOW_BYTES = 8192 };

#define NO_ROW UINT32_MAX

static const ColumnList one_cell = {(const uint16_t[]){0}, 1};

/* The cells come after it, as row_pack writes them. */
typedef struct {
    uint64_t size_bytes;
    uint32_t cell_count, unused;
} RowHead;

/* The first bytes are in stored, and the rest in recent. */
struct RowFile {
    size_t budget_bytes;
    Buffer recent;
    TempFile stored;
    Buffer window; /* the part of the file that was read last, decrypted */
    uint64_t window_offset;
};

RowFile *row_file_new(size_t budget_bytes)
{
    RowFile *file = mem_alloc(1, sizeof *file);

    file->budget_bytes = budget_bytes;
    return file;
}

void row_file_free(RowFile *file)
{
    if (!file)
        return;
    temp_file_close(&file->stored);
    buffer_free(&file->recent);
    buffer_free(&file->window);
    free(file);
}

uint64_t row_file_size(const RowFile *file)
{
    return file->stored.size_bytes + file->recent.size;
}

bool row_file_add(RowFile *file, const Cell *row, size_t cell_count, Error *err)
{
    RowHead head = {.cell_count = row ? (uint32_t)cell_count : NO_ROW};
    size_t start = file->recent.size;

    buffer_append(&file->recent, &head, sizeof head);
    for (size_t i = 0; row && i < cell_count; i++)
        row_pack(&row[i], one_cell, &file->recent);
    head.size_bytes = file->recent.size - start - sizeof head;
    memcpy(file->recent.data + start, &head, sizeof head);
    /* A buffer may hold twice the memory that it uses. */
    return file->recent.size < file->budget_bytes / 2 ||
           temp_file_append(&file->stored, &file->recent, err);
}

/* The size bytes at offset, which lie within one row. They last until the next call. */
static const char *view(RowFile *file, uint64_t offset, size_t size, Error *err)
{
    Buffer *window = &file->window;
    uint64_t stored_bytes = file->stored.size_bytes;

    assert(offset + size <= row_file_size(file));
    if (offset >= stored_bytes)
        return file->recent.data + (offset - stored_bytes);
    if (offset < file->window_offset || offset + size > file->window_offset + window->size) {
        size_t wanted = MIN(MAX(size, WINDOW_BYTES), stored_bytes - offset);

        file->window_offset = offset;
        if (!temp_file_read(&file->stored, offset, wanted, window, err))
            return NULL;
    }
    return window->data + (offset - file->window_offset);
}

bool row_file_read(RowFile *file, uint64_t *offset, ReadRow *out, Error *err)
{
    RowHead head;
    const char *at = view(file, *offset, sizeof head, err);

    if (!at)
        return false;
    memcpy(&head, at, sizeof head);
    at = view(file, *offset, sizeof head + head.size_bytes, err);
    if (!at)
        return false;
    *offset += sizeof head + head.size_bytes;
    out->cells = NULL;
    if (head.cell_count == NO_ROW)
        return true;

    buffer_truncate(&out->bytes, 0);
    buffer_append(&out->bytes, at + sizeof head, head.size_bytes);
    out->cells = (void *)buffer_reserve(&out->room, (head.cell_count + 1) * sizeof(Cell));

    Slice rest = buffer_slice(&out->bytes);
    for (size_t i = 0; i < head.cell_count; i++)
        rest = row_unpack(rest, one_cell, &out->cells[i]);
    return true;
}

void read_row_free(ReadRow *row)
{
    buffer_free(&row->bytes);
    buffer_free(&row->room);
}
