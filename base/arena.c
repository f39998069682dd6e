#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 256, LARGEST_BLOCK = 64 * 1024 };

struct ArenaBlock {
    ArenaBlock *older;
    char data[];
};

static char *add_block(Arena *arena, size_t size)
{
    ArenaBlock *block = mem_resize(NULL, 1, sizeof *block + size);

    block->older = arena->blocks;
    arena->blocks = block;
    return block->data;
}

static char *take(Arena *arena, size_t size, size_t padding)
{
    arena->size_bytes += size + padding;
    if (!arena->next || size + padding > arena->left) {
        if (size > LARGEST_BLOCK / 8)
            return add_block(arena, size);
        /* Blocks grow with the arena, so that a small one stays small. */
        size_t wanted = arena->size_bytes + SMALLEST_BLOCK;
        arena->left = wanted < LARGEST_BLOCK ? wanted : LARGEST_BLOCK;
        arena->next = add_block(arena, arena->left);
        padding = 0;
    }
    char *start = arena->next + padding;
    arena->next = start + size;
    arena->left -= size + padding;
    return start;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    size_t total;

    if (__builtin_mul_overflow(count, size, &total))
        abort();
    return memset(take(arena, total, -(uintptr_t)arena->next % ALIGNMENT), 0, total);
}

char *arena_bytes(Arena *arena, size_t size)
{
    return take(arena, size, 0);
}

char *arena_strndup(Arena *arena, const char *text, size_t size)
{
    char *copy = take(arena, size + 1, 0);

    if (size)
        memcpy(copy, text, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

Slice arena_slice(Arena *arena, Slice text)
{
    return (Slice){arena_strndup(arena, text.data, text.size), text.size};
}

char *arena_take(Arena *arena, Buffer *buffer)
{
    char *copy = arena_strndup(arena, buffer->data, buffer->size);

    buffer_free(buffer);
    return copy;
}

char *arena_vprintf(Arena *arena, const char *fmt, va_list args)
{
    Buffer text = {0};

    buffer_vprintf(&text, fmt, args);
    return arena_take(arena, &text);
}

char *arena_printf(Arena *arena, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    char *text = arena_vprintf(arena, fmt, args);
    va_end(args);
    return text;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);

    return count ? memcpy(copy, items, count * size) : copy;
}

void arena_free(Arena *arena)
{
    while (arena->blocks) {
        ArenaBlock *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (Arena){0};
}
