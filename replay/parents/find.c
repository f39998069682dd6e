#include "replay/parents/find.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/chunk/feed.h"
#include "replay/names.h"

/* Of some rows, in a parent's columns. It does not depend on their order. */
typedef struct {
    uint64_t sum;             /* of their hashes */
    uint64_t least, greatest; /* two of the hashes, to look for among the parent's rows */
} Fingerprint;

typedef struct {
    const Table *table;
    const char *name; /* "schema.table" */
    size_t name_size;
    const TableData *data;
    uint64_t rows;
    const char *known_parent; /* or NULL */
    bool has_parent;
    /* The last one taken, which serves every parent of that many columns. */
    Fingerprint print;
    size_t print_width;
} Entry;

typedef struct {
    Entry *entry;
    int rank; /* the likeliest child has the lowest */
    bool is_child;
} Candidate;

typedef struct {
    const ParentSearch *search;
    Entry *entries;
    size_t count;
    Parents found;
    Names *doubts;
    Arena *arena, scratch;
} Finder;

static uint64_t hash_field(const Field *field)
{
    uint64_t hash = XXH3_64bits_withSeed(field->name.data, field->name.size, field->kind);

    return XXH3_64bits_withSeed(field->text.data, field->text.size, hash + field->members.count);
}

/* A list or a map is hashed one level deep, which is ample to tell rows apart. */
static uint64_t hash_row(const Table *parent, Image row, bool has_more_columns)
{
    uint64_t sum = 0;

    for (const Field *field = row.fields; field < row.fields + row.count; field++) {
        bool is_shared = !has_more_columns;

        for (size_t i = 0; !is_shared && i < parent->column_count; i++)
            is_shared = slice_is(field->name, parent->columns[i].name);
        if (!is_shared)
            continue;
        uint64_t hash = hash_field(field);
        for (size_t i = 0; i < field->members.count; i++)
            hash = 31 * hash + hash_field(&field->members.fields[i]);
        sum += hash;
    }
    return XXH3_64bits(&sum, sizeof sum);
}

static Slice key_of(const uint64_t *hash)
{
    return (Slice){(const char *)hash, sizeof *hash};
}

/* Of entry's first rows. Each row whose hash is in tally (may be NULL) adds to its counter. */
static bool take_fingerprint(Finder *f, const Table *parent, const Entry *entry, uint64_t rows,
                             const Map *tally, Fingerprint *out, Error *err)
{
    const ChainSource *source = f->search->source;
    const ChunkRef **chunks = mem_alloc(entry->data->chunk_count, sizeof(const ChunkRef *));
    bool has_more_columns = entry->table->column_count > parent->column_count, ok = true;
    size_t count = 0;

    for (uint64_t held = 0; count < entry->data->chunk_count && held < rows; count++) {
        chunks[count] = &entry->data->chunks[count];
        held += chunks[count]->row_count;
    }
    Feed *feed = feed_new(source->store, source->keyring, chunks, count, source->fetch_bytes);
    *out = (Fingerprint){.least = UINT64_MAX};
    for (size_t i = 0; ok && i < count; i++) {
        const Record *record;

        ok = stop_check(err) && feed_open_next(feed, err);
        while (ok && rows > 0 && (ok = feed_read(feed, &record, err)) && record) {
            uint64_t hash = hash_row(parent, record->after, has_more_columns);
            uint64_t *seen = tally ? map_get(tally, key_of(&hash)) : NULL;

            if (seen)
                ++*seen;
            out->sum += hash;
            out->least = hash < out->least ? hash : out->least;
            out->greatest = hash > out->greatest ? hash : out->greatest;
            rows--;
        }
    }
    feed_free(feed);
    free((void *)chunks);
    return ok || WRAP(err, "full %s", f->search->full->id);
}

static bool was_child(const Entry *parent, const Entry *child)
{
    return child->known_parent && text_equal(child->known_parent, parent->name);
}

enum { RANK_KNOWN, RANK_NAMED, RANK_SHAPED, RANK_WEAK, RANK_NONE };

/* Many tables in a schema may be alike, and reading them all would cost as much as the seed. So one
 * with just the parent's columns needs its name or its key to speak for it. */
static int rank_as_child(const Entry *parent, const Entry *child)
{
    const Table *p = parent->table, *c = child->table;
    bool is_bare = parents_is_bare(p), is_wider = c->column_count > p->column_count;

    if (child->rows == 0 || child->rows > parent->rows || child->has_parent || child == parent)
        return RANK_NONE;
    if (was_child(parent, child))
        return RANK_KNOWN;
    /* This is asked of every pair of tables, so most are turned away by a byte of the stem. */
    size_t last = parent->name_size > 1 ? parent->name_size - 2 : 0;
    bool is_named = child->name_size >= parent->name_size &&
                    child->name[last] == parent->name[last] && parents_is_named_after(p, c);
    /* The ids of one table are too often the last ids of another. */
    if ((is_wider ? p->column_count < 2 && !is_bare : !is_named && !is_bare) ||
        !parents_may_inherit(p, c))
        return RANK_NONE;
    if (is_named)
        return RANK_NAMED;
    return is_wider || !parents_is_bare(c) ? RANK_SHAPED : RANK_WEAK;
}

static int by_rank(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;

    /* A copy of a partition tends to have the longer name. */
    if (a->rank != b->rank)
        return a->rank - b->rank;
    int longer = (int)strlen(a->entry->name) - (int)strlen(b->entry->name);
    return longer ? longer : strcmp(a->entry->name, b->entry->name);
}

static size_t list_candidates(const Finder *f, const Entry *parent, Candidate *out)
{
    uint64_t all_rows = 0;
    size_t count = 0, weak = 0;

    for (Entry *child = f->entries; child < f->entries + f->count; child++) {
        int rank = rank_as_child(parent, child);

        if (rank == RANK_NONE)
            continue;
        out[count++] = (Candidate){.entry = child, .rank = rank};
        all_rows += child->rows;
        weak += rank == RANK_WEAK;
    }
    qsort(out, count, sizeof *out, by_rank);
    return all_rows == parent->rows && count > 1 ? count : count - weak;
}

/* Marks the candidates whose two sample rows the parent has. Each of its rows serves one child. */
static bool match_samples(Finder *f, const Entry *parent, Candidate *candidates, size_t count,
                          Fingerprint *whole, Error *err)
{
    const Table *table = parent->table;
    uint64_t *counters = arena_alloc(&f->scratch, 2 * count, sizeof *counters);
    uint64_t rows_left = parent->rows;
    Map tally = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < count; i++) {
        Entry *child = candidates[i].entry;

        if (child->print_width != table->column_count)
            ok = take_fingerprint(f, table, child, child->rows, NULL, &child->print, err);
        child->print_width = table->column_count;
        map_put(&tally, key_of(&child->print.least), &counters[2 * i]);
        map_put(&tally, key_of(&child->print.greatest), &counters[2 * i + 1]);
    }
    ok = ok && take_fingerprint(f, table, parent, parent->rows, &tally, whole, err);
    for (size_t i = 0; ok && i < count; i++) {
        const Entry *child = candidates[i].entry;
        uint64_t *least = map_get(&tally, key_of(&child->print.least));
        uint64_t *greatest = map_get(&tally, key_of(&child->print.greatest));

        candidates[i].is_child = *least > 0 && *greatest > 0 && child->rows <= rows_left;
        if (!candidates[i].is_child)
            continue;
        rows_left -= child->rows;
        --*least;
        *greatest -= greatest != least;
    }
    map_free(&tally);
    return ok;
}

/* For a parent whose rows are all those of one other table, as a copy's would be. */
static bool is_more_than_a_copy(const Finder *f, const Table *parent, const Candidate *only)
{
    const Table *child = only->entry->table;
    bool has_not_null = false;

    if (only->rank == RANK_KNOWN)
        return true;
    if (!parents_is_bare(parent))
        return parents_is_named_as_partition(parent, child) &&
               child->check_count > parent->check_count;
    if (only->rank == RANK_NAMED)
        return parents_is_named_as_partition(parent, child);
    /* CREATE TABLE AS drops NOT NULL, and a copy is commonly named after its original. */
    for (size_t i = 0; i < parent->column_count; i++)
        has_not_null |= !parent->columns[i].nullable;
    if (!has_not_null || parents_is_named_after(child, parent))
        return false;
    for (const Entry *other = f->entries; other < f->entries + f->count; other++)
        if (other->rows == 0 && !parents_is_named_after(child, other->table) &&
            parents_may_inherit(parent, other->table))
            return true;
    return child->column_count > parent->column_count;
}

static uint64_t rows_of_children(const Candidate *candidates, size_t count)
{
    uint64_t rows = 0;

    for (size_t i = 0; i < count; i++)
        rows += candidates[i].is_child ? candidates[i].entry->rows : 0;
    return rows;
}

/* Reads the rows, and leaves is_child set only if the parent ends in exactly the children's. */
static bool examine(Finder *f, const Entry *parent, Candidate *candidates, size_t count, Error *err)
{
    const Table *table = parent->table;
    const Candidate *first = NULL;
    Fingerprint whole, own;
    uint64_t sum = 0;
    size_t children = 0;

    if (!match_samples(f, parent, candidates, count, &whole, err))
        return false;
    /* Beside a parent with rows of its own, a table of the same shape may be a copy of some. */
    bool has_own_rows = rows_of_children(candidates, count) < parent->rows;
    for (Candidate *c = candidates; c < candidates + count; c++) {
        if (has_own_rows && c->rank != RANK_KNOWN &&
            c->entry->table->column_count == table->column_count)
            c->is_child &= parents_is_named_as_partition(table, c->entry->table);
        first = first || !c->is_child ? first : c;
        sum += c->is_child ? c->entry->print.sum : 0;
        children += c->is_child;
    }
    if (!first)
        return true;
    uint64_t own_rows = parent->rows - rows_of_children(candidates, count);
    if (!take_fingerprint(f, table, parent, own_rows, NULL, &own, err))
        return false;
    bool is_exact = whole.sum - own.sum == sum;
    if (is_exact && (own_rows > 0 || children > 1 || is_more_than_a_copy(f, table, first)))
        return true;
    if (!is_exact && parents_is_bare(table) && first->rank <= RANK_NAMED && children > 1)
        *f->doubts = names_with(
            *f->doubts,
            arena_printf(f->arena,
                         "%s has the rows of %s and others, but not as a parent would; if it is "
                         "partitioned at the source, it goes stale: read its partitions instead",
                         parent->name, first->entry->name),
            f->arena);
    for (size_t i = 0; i < count; i++)
        candidates[i].is_child = false;
    return true;
}

static bool find_children(Finder *f, const Entry *parent, Candidate *candidates, Error *err)
{
    const ParentSearch *search = f->search;
    const Table *table = parent->table;
    bool was_parent = names_contain(search->known->tables, parent->name);
    const char *example = NULL;
    bool follows_any = false;

    if (!filter_takes(search->filter, table->schema, table->name) ||
        (!was_parent && search->suspects && !names_contain(*search->suspects, parent->name)))
        return true;
    size_t count = list_candidates(f, parent, candidates);
    bool is_partitioned = names_contain(search->known->partitioned, parent->name);
    bool is_suspect = !search->suspects || names_contain(*search->suspects, parent->name);
    for (size_t i = 0; i < count; i++) {
        candidates[i].is_child = candidates[i].rank == RANK_KNOWN;
        is_suspect = is_suspect || names_contain(*search->suspects, candidates[i].entry->name);
    }
    if (count > 0 &&
        (rows_of_children(candidates, count) != parent->rows || (is_suspect && !is_partitioned)) &&
        !examine(f, parent, candidates, count, err))
        return false;
    for (const Candidate *c = candidates; c < candidates + count; c++) {
        if (!c->is_child)
            continue;
        example = c->entry->name;
        follows_any |= filter_takes(search->filter, table->schema, c->entry->table->name);
    }
    if (is_partitioned && rows_of_children(candidates, count) < parent->rows)
        *f->doubts = names_with(
            *f->doubts,
            arena_printf(f->arena,
                         "%s lacks the rows of partitions that the chain does not hold, such as "
                         "those in another schema",
                         parent->name),
            f->arena);
    if (example && !follows_any && !was_parent) {
        *f->doubts = names_with(
            *f->doubts,
            arena_printf(f->arena,
                         "%s stays as the full had it, since the chain records its changes under "
                         "tables such as %s, which are not followed",
                         parent->name, example),
            f->arena);
        return true;
    }
    /* Where there are no rows, there is nothing to overturn what was known. */
    for (Entry *child = f->entries; was_parent && child < f->entries + f->count; child++)
        if (child->rows == 0 && was_child(parent, child))
            parents_add(&f->found, parent->name, child->name, f->arena);
    for (const Candidate *c = candidates; c < candidates + count; c++) {
        c->entry->has_parent |= c->is_child;
        if (c->is_child)
            parents_add(&f->found, parent->name, c->entry->name, f->arena);
    }
    if (is_partitioned || (was_parent && parent->rows == 0))
        parents_add(&f->found, parent->name, NULL, f->arena);
    return true;
}

/* The smallest first, so that a partition which is partitioned again claims its children before
 * its own parent can. */
static int by_rows(const void *left, const void *right)
{
    const Entry *a = left, *b = right;

    if (a->rows != b->rows)
        return a->rows < b->rows ? -1 : 1;
    int longer = (int)strlen(b->name) - (int)strlen(a->name);
    return longer ? longer : strcmp(a->name, b->name);
}

static void list_entries(Finder *f)
{
    const Link *full = f->search->full;
    Map data = {0};

    for (const TableData *d = full->tables; d < full->tables + full->table_count; d++)
        map_put(&data, slice_of(names_qualify(d->schema, d->name, &f->scratch)), (void *)d);
    f->count = full->schema->table_count;
    f->entries = arena_alloc(&f->scratch, f->count, sizeof *f->entries);
    for (size_t i = 0; i < f->count; i++) {
        Entry *entry = &f->entries[i];

        entry->table = &full->schema->tables[i];
        entry->name = names_of_table(entry->table, &f->scratch);
        entry->name_size = strlen(entry->name);
        entry->known_parent = parents_of(f->search->known, entry->name);
        entry->data = map_get(&data, slice_of(entry->name));
        entry->rows = entry->data ? entry->data->row_count : 0;
    }
    map_free(&data);
    qsort(f->entries, f->count, sizeof *f->entries, by_rows);
}

bool parents_find(const ParentSearch *search, Arena *arena, Parents *out, Names *doubts, Error *err)
{
    const Schema *schema = search->full->schema;
    Finder f = {.search = search, .doubts = doubts, .arena = arena};
    bool ok = true;

    f.found = (Parents){.partitioned = search->known->partitioned};
    if (schema->dialect != DIALECT_POSTGRES) {
        *out = f.found;
        return true;
    }
    list_entries(&f);
    Candidate *candidates = arena_alloc(&f.scratch, f.count, sizeof *candidates);
    const char **empty = arena_alloc(&f.scratch, f.count, sizeof *empty);
    size_t empty_count = 0;
    for (size_t i = 0; ok && i < f.count; i++) {
        ok = find_children(&f, &f.entries[i], candidates, err);
        /* With suspects, what is known has placed the empty tables already. */
        if (f.entries[i].rows == 0 && !search->suspects)
            empty[empty_count++] = f.entries[i].name;
    }
    *out = parents_in_schema(&f.found, schema, (Names){empty, empty_count}, arena);
    arena_free(&f.scratch);
    return ok;
}

bool parents_add_from_target(Parents *known, Target *target, const Schema *schema, Arena *arena,
                             Error *err)
{
    Names partitioned = {0}, links = {0};

    if (!target->ops->read_parents || schema->dialect != DIALECT_POSTGRES ||
        schema->table_count == 0)
        return true;
    if (!target->ops->read_parents(target, schema, arena, &partitioned, &links, err))
        return false;
    /* A chain covers one schema. */
    const char *space = schema->tables[0].schema;
    Parents all = parents_in_schema(known, schema, (Names){0}, arena);
    for (size_t i = 0; i < partitioned.count; i++) {
        const char *name = names_qualify(space, partitioned.items[i], arena);

        parents_add(&all, name, NULL, arena);
        all.partitioned = names_with(all.partitioned, name, arena);
    }
    for (size_t i = 0; i + 1 < links.count; i += 2) {
        const char *child = names_qualify(space, links.items[i], arena);

        if (!parents_of(&all, child))
            parents_add(&all, names_qualify(space, links.items[i + 1], arena), child, arena);
    }
    *known = all;
    return true;
}
