#include "base/temp_file.h"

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

enum { CIPHER_BLOCK = 16 };

#define HINT_TMPDIR "set TMPDIR to a directory with more room, or give more --memory"

/* Encrypts or decrypts, in place, the bytes that lie at offset. The file is only appended to, so
 * counter mode never uses a part of its key stream twice. */
static bool apply_cipher(const TempFile *file, uint64_t offset, Buffer *bytes)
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
static bool open_file(TempFile *file, Error *err)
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
    file->is_open = ok;
    if (!ok && file->fd >= 0)
        close(file->fd);
    free(path);
    return ok;
}

bool temp_file_append(TempFile *file, Buffer *bytes, Error *err)
{
    if (!file->is_open && !open_file(file, err))
        return false;
    if (!apply_cipher(file, file->size_bytes, bytes))
        return FAIL(err, ERROR_FAILED, NULL, "cannot encrypt the temporary file");
    for (size_t done = 0; done < bytes->size;) {
        ssize_t size = write(file->fd, bytes->data + done, bytes->size - done);

        if (size <= 0)
            return FAIL(err, ERROR_FAILED, HINT_TMPDIR, "cannot write the temporary file: %s",
                        strerror(errno));
        done += (size_t)size;
    }
    file->size_bytes += bytes->size;
    buffer_truncate(bytes, 0);
    return true;
}

bool temp_file_read(const TempFile *file, uint64_t offset, size_t size, Buffer *out, Error *err)
{
    assert(offset + size <= file->size_bytes);
    buffer_truncate(out, 0);
    if (pread(file->fd, buffer_reserve(out, size), size, (off_t)offset) != (ssize_t)size)
        return FAIL(err, ERROR_FAILED, HINT_TMPDIR, "cannot read the temporary file: %s",
                    strerror(errno));
    buffer_advance(out, size);
    return apply_cipher(file, offset, out) ||
           FAIL(err, ERROR_FAILED, NULL, "cannot decrypt the temporary file");
}

void temp_file_close(TempFile *file)
{
    if (file->is_open)
        close(file->fd);
    OPENSSL_cleanse(file, sizeof *file);
}
