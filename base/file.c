#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 4096 };

/* Unlike realloc, this leaves nothing behind where the bytes were. */
static void double_room(Buffer *buffer)
{
    Buffer larger = {0};

    buffer_reserve(&larger, buffer->capacity ? 2 * buffer->capacity : FIRST_READ_BYTES);
    buffer_append(&larger, buffer->data, buffer->size);
    buffer_wipe(buffer);
    *buffer = larger;
}

static bool read_to_end(int fd, size_t limit_bytes, Buffer *out)
{
    while (out->size <= limit_bytes) {
        if (out->size + 1 >= out->capacity)
            double_room(out);
        ssize_t size = read(fd, out->data + out->size, out->capacity - out->size - 1);
        if (size <= 0)
            return size == 0;
        buffer_advance(out, (size_t)size);
    }
    errno = EFBIG;
    return false;
}

bool file_read(const char *path, size_t limit_bytes, Buffer *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool ok = read_to_end(fd, limit_bytes, out);
    int fault = errno;
    close(fd);
    errno = fault;
    return ok;
}
