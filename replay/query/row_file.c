#include "replay/query/row_file.h"

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/mem.h"

enum { WINDOW_BYTES = 8192, CIPHER_BLOCK = 16 };

#define NO_ROW UINT32_MAX
#define HINT_TMPDIR "set TMPDIR to a directory with more room, or give more --memory"

/* After it, each cell is its state, its size, its bytes and a NUL. */
typedef struct {
    uint64_t size_bytes;
    uint32_t cell_count, unused;
} RowHead;

/* The first `stored` bytes are in the file, and the rest in recent. */
struct RowFile {
    size_t budget_bytes;
    Buffer recent;
    int fd;
    uint64_t stored;
    unsigned char key[16];
    Buffer window; /* the part of the file that was read last, decrypted */
    uint64_t window_offset;
};

RowFile *row_file_new(size_t budget_bytes)
{
    RowFile *file = mem_alloc(1, sizeof *file);

    file->budget_bytes = budget_bytes;
    file->fd = -1;
    return file;
}

void row_file_free(RowFile *file)
{
    if (!file)
        return;
    if (file->fd >= 0)
        close(file->fd);
    OPENSSL_cleanse(file->key, sizeof file->key);
    buffer_free(&file->recent);
    buffer_free(&file->window);
    free(file);
}

uint64_t row_file_size(const RowFile *file)
{
    return file->stored + file->recent.size;
}

/* Encrypts or decrypts, in place, the bytes that lie at offset. The file is only appended to, so
 * counter mode never uses a part of its key stream twice. */
static bool apply_cipher(const RowFile *file, uint64_t offset, Buffer *bytes)
{
    uint64_t counter[2] = {0, htobe64(offset / CIPHER_BLOCK)};
    unsigned char skipped[CIPHER_BLOCK] = {0};
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    int size;
    bool ok =
        cipher &&
        EVP_EncryptInit_ex(cipher, EVP_aes_128_ctr(), NULL, file->key, (unsigned char *)counter) &&
        EVP_EncryptUpdate(cipher, skipped, &size, skipped, (int)(offset % CIPHER_BLOCK));

    for (size_t done = 0; ok && done < bytes->size; done += MIB) {
        unsigned char *part = (unsigned char *)bytes->data + done;

        ok = EVP_EncryptUpdate(cipher, part, &size, part, (int)MIN(bytes->size - done, MIB));
    }
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

/* In the same place as the scratch database's. */
static bool open_file(RowFile *file, Error *err)
{
    const char *directory = getenv("TMPDIR");

    if (!directory || !*directory)
        directory = "/var/tmp";
    char *path = mem_printf("%s/tailrace-XXXXXX", directory);
    file->fd = mkostemp(path, O_CLOEXEC);
    bool ok =
        (file->fd >= 0 && unlink(path) == 0 && RAND_bytes(file->key, sizeof file->key) == 1) ||
        FAIL(err, ERROR_FAILED, HINT_TMPDIR, "cannot make a temporary file in %s: %s", directory,
             strerror(errno));
    free(path);
    return ok;
}

static bool flush(RowFile *file, Error *err)
{
    Buffer *recent = &file->recent;

    if (file->fd < 0 && !open_file(file, err))
        return false;
    if (!apply_cipher(file, file->stored, recent))
        return FAIL(err, ERROR_FAILED, NULL, "cannot encrypt the temporary file");
    for (size_t done = 0; done < recent->size;) {
        ssize_t size = write(file->fd, recent->data + done, recent->size - done);

        if (size <= 0)
            return FAIL(err, ERROR_FAILED, HINT_TMPDIR, "cannot write the temporary file: %s",
                        strerror(errno));
        done += (size_t)size;
    }
    file->stored += recent->size;
    buffer_truncate(recent, 0);
    return true;
}

bool row_file_add(RowFile *file, const Cell *row, size_t cell_count, Error *err)
{
    RowHead head = {.cell_count = row ? (uint32_t)cell_count : NO_ROW};

    for (size_t i = 0; row && i < cell_count; i++)
        head.size_bytes += 1 + sizeof row[i].size + row[i].size + 1;
    buffer_append(&file->recent, &head, sizeof head);
    for (size_t i = 0; row && i < cell_count; i++) {
        buffer_putc(&file->recent, (char)row[i].state);
        buffer_append(&file->recent, &row[i].size, sizeof row[i].size);
        buffer_append(&file->recent, row[i].data, row[i].size);
        buffer_putc(&file->recent, '\0');
    }
    /* A buffer may hold twice the memory that it uses. */
    return file->recent.size < file->budget_bytes / 2 || flush(file, err);
}

/* The size bytes at offset, which lie within one row. They last until the next call. */
static const char *view(RowFile *file, uint64_t offset, size_t size, Error *err)
{
    Buffer *window = &file->window;

    assert(offset + size <= row_file_size(file));
    if (offset >= file->stored)
        return file->recent.data + (offset - file->stored);
    if (offset < file->window_offset || offset + size > file->window_offset + window->size) {
        size_t wanted = MIN(MAX(size, WINDOW_BYTES), file->stored - offset);

        buffer_truncate(window, 0);
        file->window_offset = offset;
        bool ok = pread(file->fd, buffer_reserve(window, wanted), wanted, (off_t)offset) ==
                  (ssize_t)wanted;
        buffer_advance(window, ok ? wanted : 0);
        if (!ok || !apply_cipher(file, offset, window)) {
            error_set(err, ERROR_FAILED, HINT_TMPDIR, "cannot read the temporary file: %s",
                      strerror(errno));
            return NULL;
        }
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
    at = out->bytes.data;
    for (Cell *cell = out->cells; cell < out->cells + head.cell_count; cell++) {
        cell->state = (CellState)*at++;
        memcpy(&cell->size, at, sizeof cell->size);
        cell->data = at + sizeof cell->size;
        at = cell->data + cell->size + 1;
    }
    return true;
}

void read_row_free(ReadRow *row)
{
    buffer_free(&row->bytes);
    buffer_free(&row->room);
}
