/* base/arena.h: many small allocations that end together. A zeroed Arena is ready. */
#pragma once

#include "base/buffer.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *blocks;
    char *next;
    size_t left;
    size_t size_bytes; /* handed out so far */
} Arena;

/* Zeroed, and aligned for pointers and 64-bit numbers. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* Neither zeroed nor aligned. */
char *arena_bytes(Arena *arena, size_t size) __attribute__((returns_nonnull));
/* Copies size bytes and adds a NUL. */
char *arena_strndup(Arena *arena, const char *text, size_t size) __attribute__((returns_nonnull));
char *arena_strdup(Arena *arena, const char *text) __attribute__((returns_nonnull));
/* The same for a Slice, whose copy also ends in a NUL. */
Slice arena_slice(Arena *arena, Slice text);
/* Moves what buffer holds into the arena, and frees the buffer. */
char *arena_take(Arena *arena, Buffer *buffer) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *fmt, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));
char *arena_vprintf(Arena *arena, const char *fmt, va_list args)
    __attribute__((format(printf, 2, 0), returns_nonnull));
/* An aligned copy of an array. */
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* Leaves the arena empty and ready. */
void arena_free(Arena *arena);
