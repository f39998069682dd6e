/* base/temp_file.h: a file for what outgrows memory. It has no name, so it ends with the process,
 * and it is encrypted under a key that only this process has. Not thread-safe. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* A zeroed one is empty, and takes nothing from the system until its first append. */
typedef struct {
    uint64_t size_bytes;
    bool is_open;
    int fd;
    unsigned char key[16];
} TempFile;

/* Moves all of bytes to the end of the file, and leaves that buffer empty. */
bool temp_file_append(TempFile *file, Buffer *bytes, Error *err);
/* Replaces the contents of out with the size bytes at offset. */
bool temp_file_read(const TempFile *file, uint64_t offset, size_t size, Buffer *out, Error *err);
void temp_file_close(TempFile *file);
