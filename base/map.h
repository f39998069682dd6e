/* base/map.h: a hash table from bytes to pointers. A zeroed Map is ready. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct MapSlot MapSlot;

typedef struct {
    MapSlot *slots;
    size_t capacity;
    size_t count;
    Arena keys;
} Map;

/* NULL if absent. */
void *map_get(const Map *map, Slice key);
/* Copies the key and borrows the value. Putting NULL removes it. */
void map_put(Map *map, Slice key, void *value);
/* Visits each value, in no order: start with *next = 0, and stop at NULL. */
void *map_next(const Map *map, size_t *next);
void map_free(Map *map);
