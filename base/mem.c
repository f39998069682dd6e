#include "base/mem.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The target rolls back what was not committed, so leaving at once loses nothing. */
void *mem_checked(void *memory)
{
    if (!memory) {
        fputs("tailrace: out of memory\n  try: lower --memory, or raise the limit\n", stderr);
        _exit(1);
    }
    return memory;
}

void *mem_alloc(size_t count, size_t size)
{
    return mem_checked(calloc(count ? count : 1, size ? size : 1));
}

void *mem_resize(void *memory, size_t count, size_t size)
{
    return mem_checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *mem_strdup(const char *text)
{
    return mem_checked(strdup(text));
}

char *mem_strndup(const char *text, size_t size)
{
    char *copy = mem_alloc(size + 1, 1);

    if (size)
        memcpy(copy, text, size);
    return copy;
}

char *mem_printf(const char *fmt, ...)
{
    char *text;
    va_list args;

    va_start(args, fmt);
    int size = vasprintf(&text, fmt, args);
    va_end(args);
    return mem_checked(size < 0 ? NULL : text);
}

void *mem_grow(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (items && (count & (count - 1)) != 0)
        return items;
    return mem_resize(items, count ? count * 2 : 1, size);
}

void mem_discard(const void *part, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), before = -(uintptr_t)part % page;

    if (size >= before + page)
        madvise((char *)part + before, (size - before) / page * page, MADV_DONTNEED);
}
