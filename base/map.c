#include "base/map.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/mem.h"

struct MapSlot {
    Slice key;
    void *value;
};

static MapSlot *find_slot(MapSlot *slots, size_t capacity, Slice key)
{
    size_t i = digest_quick(key, 0) & (capacity - 1);

    while (slots[i].key.data && !slice_equal(slots[i].key, key))
        i = (i + 1) & (capacity - 1);
    return &slots[i];
}

static void grow(Map *map)
{
    size_t capacity = map->capacity ? map->capacity * 2 : 16;
    MapSlot *slots = mem_alloc(capacity, sizeof *slots);

    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key.data)
            *find_slot(slots, capacity, map->slots[i].key) = map->slots[i];
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
}

void *map_get(const Map *map, Slice key)
{
    return map->count ? find_slot(map->slots, map->capacity, key)->value : NULL;
}

void map_put(Map *map, Slice key, void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    MapSlot *slot = find_slot(map->slots, map->capacity, key);
    if (!slot->key.data) {
        slot->key = arena_slice(&map->keys, key);
        map->count++;
    }
    slot->value = value;
}

void *map_next(const Map *map, size_t *next)
{
    while (*next < map->capacity) {
        void *value = map->slots[(*next)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void map_free(Map *map)
{
    free(map->slots);
    arena_free(&map->keys);
    *map = (Map){0};
}
