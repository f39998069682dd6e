#include "replay/start/findings.h"

#include "base/scan.h"
#include "replay/names.h"
#include "replay/parents/find.h"
#include "replay/schema/unenforced.h"

/* A note is short, so it names tables and columns by their places in the full's schema. */
#define NOTE_PARENT "parent "
#define NOTE_PARTITIONED "partitioned "
#define NOTE_CHILD "child "
#define NOTE_NULLS "nulls "

bool findings_find_parents(Target *target, const ApplyOptions *options, const Link *full,
                           const Cursor *old, Cursor *cursor, Arena *arena, Error *err)
{
    Parents known = options->parents ? *options->parents : old->schema.parents;
    ParentSearch search = {&options->source, full, &cursor->policy.filter, &known};
    const Names none = {0};

    if (cursor->schema.prepared &&
        !parents_add_from_target(&known, target, full->schema, arena, err))
        return false;
    /* A prepared target shows which tables are parents, and a copy must be laid out as its model.
     */
    if (options->parents || (cursor->schema.prepared && target->ops->read_parents))
        search.suspects = &none;
    return parents_find(&search, arena, &cursor->schema.parents, &cursor->health.warnings, err);
}

static size_t place_of(const Schema *whole, const char *name, Arena *arena)
{
    size_t place = 0;

    while (place < whole->table_count &&
           strcmp(names_of_table(&whole->tables[place], arena), name) != 0)
        place++;
    return place;
}

bool findings_save(Target *target, const Schema *whole, const Cursor *cursor, Error *err)
{
    const Parents *parents = &cursor->schema.parents;
    bool has_any = parents->tables.count || cursor->schema.unenforced.count, ok = true;

    for (size_t i = 0; ok && has_any && i < whole->table_count; i++) {
        const Table *table = &whole->tables[i];
        Arena arena = {0};
        const char *name = names_of_table(table, &arena), *parent = parents_of(parents, name);
        Names notes = {0};

        if (names_contain(parents->tables, name))
            notes = names_with(notes, arena_printf(&arena, NOTE_PARENT "%zu", i), &arena);
        if (names_contain(parents->partitioned, name))
            notes = names_with(notes, arena_printf(&arena, NOTE_PARTITIONED "%zu", i), &arena);
        if (parent)
            notes = names_with(
                notes,
                arena_printf(&arena, NOTE_CHILD "%zu %zu", i, place_of(whole, parent, &arena)),
                &arena);
        for (size_t k = 0; k < table->column_count; k++)
            if (names_contain(cursor->schema.unenforced,
                              unenforced_not_null(table, &table->columns[k], &arena)))
                notes = names_with(notes, arena_printf(&arena, NOTE_NULLS "%zu %zu", i, k), &arena);
        for (size_t k = 0; ok && k < notes.count; k++)
            ok = target->ops->seed_save(target, notes.items[k], err);
        arena_free(&arena);
    }
    return ok;
}

/* The table that note is about, if it is of that kind. other gets its second number, or 0. */
static const Table *read_note(const char *note, const char *kind, const Schema *whole,
                              uint64_t *other)
{
    Slice rest = slice_of(note);
    uint64_t place;

    *other = 0;
    if (!scan_skip(&rest, kind) || !scan_number(scan_until(&rest, ' '), 10, &place) ||
        place >= whole->table_count || (rest.size && !scan_number(rest, 10, other)))
        return NULL;
    return &whole->tables[place];
}

void findings_restore(Names notes, const Schema *whole, Cursor *cursor, Arena *arena)
{
    Parents parents = {0};

    for (size_t i = 0; i < notes.count; i++) {
        const char *note = notes.items[i];
        const Table *table;
        uint64_t other;

        if ((table = read_note(note, NOTE_PARENT, whole, &other)))
            parents_add(&parents, names_of_table(table, arena), NULL, arena);
        if ((table = read_note(note, NOTE_PARTITIONED, whole, &other)))
            parents.partitioned =
                names_with(parents.partitioned, names_of_table(table, arena), arena);
        if ((table = read_note(note, NOTE_CHILD, whole, &other)) && other < whole->table_count)
            parents_add(&parents, names_of_table(&whole->tables[other], arena),
                        names_of_table(table, arena), arena);
        if ((table = read_note(note, NOTE_NULLS, whole, &other)) && other < table->column_count)
            cursor->schema.unenforced =
                names_with(cursor->schema.unenforced,
                           unenforced_not_null(table, &table->columns[other], arena), arena);
    }
    cursor->schema.parents = parents;
}
