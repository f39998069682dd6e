#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool read_to_end(int fd, size_t limit_bytes, Buffer *out)
{
    char *room = buffer_reserve(out, limit_bytes + 1);

    while (out->size <= limit_bytes) {
        ssize_t size = read(fd, room + out->size, limit_bytes + 1 - out->size);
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
