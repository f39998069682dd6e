#include "replay/parents/parents.h"

#include <ctype.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/target/diff.h"

const char *parents_of(const Parents *parents, const char *child)
{
    for (size_t i = 0; i + 1 < parents->links.count; i += 2)
        if (text_equal(parents->links.items[i], child))
            return parents->links.items[i + 1];
    return NULL;
}

void parents_add(Parents *parents, const char *parent, const char *child, Arena *arena)
{
    size_t count = parents->links.count;

    parents->tables = names_with(parents->tables, arena_strdup(arena, parent), arena);
    if (!child)
        return;
    /* The room doubles each time the count reaches a power of two. */
    const char **links = (const char **)parents->links.items;
    if ((count & (count - 1)) == 0) {
        links = arena_alloc(arena, count ? 2 * count : 2, sizeof *links);
        for (size_t i = 0; i < count; i++)
            links[i] = parents->links.items[i];
    }
    links[count] = arena_strdup(arena, child);
    links[count + 1] = arena_strdup(arena, parent);
    parents->links = (Names){links, count + 2};
}

bool parents_equal(const Parents *a, const Parents *b)
{
    if (a->tables.count != b->tables.count || a->links.count != b->links.count)
        return false;
    for (size_t i = 0; i < a->tables.count; i++)
        if (!names_contain(b->tables, a->tables.items[i]))
            return false;
    for (size_t i = 0; i + 1 < a->links.count; i += 2) {
        const char *parent = parents_of(b, a->links.items[i]);

        if (!parent || !text_equal(parent, a->links.items[i + 1]))
            return false;
    }
    return true;
}

/* "schema.table" to its Table. */
static Map tables_by_name(const Table *tables, size_t count, Arena *arena)
{
    Map map = {0};

    for (size_t i = 0; i < count; i++)
        map_put(&map, slice_of(names_of_table(&tables[i], arena)), (void *)&tables[i]);
    return map;
}

const Schema *parents_mark(const Parents *parents, const Schema *schema, Arena *arena)
{
    if (parents->tables.count == 0)
        return schema;

    Schema *out = arena_copy(arena, schema, 1, sizeof *schema);
    Table *tables = arena_copy(arena, schema->tables, schema->table_count, sizeof *tables);
    Map by_name = tables_by_name(tables, schema->table_count, arena);

    out->tables = tables;
    for (size_t i = 0; i < parents->tables.count; i++) {
        Table *parent = map_get(&by_name, slice_of(parents->tables.items[i]));

        if (parent)
            parent->is_parent = true;
    }
    for (size_t i = 0; i + 1 < parents->links.count; i += 2) {
        Table *child = map_get(&by_name, slice_of(parents->links.items[i]));
        const Table *parent = map_get(&by_name, slice_of(parents->links.items[i + 1]));

        if (child && parent)
            child->parent = parent->name;
    }
    map_free(&by_name);
    return out;
}

static Names renamed(Names names, const char *from, const char *to, Arena *arena)
{
    const char **items = arena_copy(arena, (const void *)names.items, names.count, sizeof *items);

    for (size_t i = 0; i < names.count; i++)
        if (text_equal(items[i], from))
            items[i] = to;
    return (Names){items, names.count};
}

Parents parents_after_rename(const Parents *parents, const Rename *rename, Arena *arena)
{
    if (rename->kind != RENAME_TABLE || parents->tables.count == 0)
        return *parents;

    const char *from = names_qualify(rename->schema, rename->from, arena);
    const char *to = names_qualify(rename->schema, rename->to, arena);
    return (Parents){.tables = renamed(parents->tables, from, to, arena),
                     .links = renamed(parents->links, from, to, arena),
                     .partitioned = renamed(parents->partitioned, from, to, arena)};
}

/* For each table of full, its count less its children's, which may come out negative. */
static int64_t *count_own_rows(const Parents *parents, const Link *full, Arena *arena)
{
    int64_t *own = arena_alloc(arena, full->table_count, sizeof *own);
    Map by_name = {0};

    for (size_t i = 0; i < full->table_count; i++) {
        const TableData *data = &full->tables[i];

        own[i] = (int64_t)data->row_count;
        map_put(&by_name, slice_of(names_qualify(data->schema, data->name, arena)), &own[i]);
    }
    for (size_t i = 0; i + 1 < parents->links.count; i += 2) {
        const int64_t *child = map_get(&by_name, slice_of(parents->links.items[i]));
        int64_t *parent = map_get(&by_name, slice_of(parents->links.items[i + 1]));

        /* The child's count as the manifest has it, which takes in its own children. */
        if (child && parent)
            *parent -= (int64_t)full->tables[child - own].row_count;
    }
    map_free(&by_name);
    return own;
}

const Link *parents_own_rows(const Parents *parents, const Link *full, Arena *arena)
{
    if (parents->tables.count == 0)
        return full;

    Link *out = arena_copy(arena, full, 1, sizeof *full);
    TableData *tables = arena_copy(arena, full->tables, full->table_count, sizeof *tables);
    const int64_t *own = count_own_rows(parents, full, arena);

    out->tables = tables;
    for (size_t i = 0; i < full->table_count; i++) {
        TableData *data = &tables[i];
        const char *name = names_qualify(data->schema, data->name, arena);
        uint64_t rows = 0;
        size_t chunks = 0;

        if (!names_contain(parents->tables, name))
            continue;
        data->row_count =
            own[i] < 0 || names_contain(parents->partitioned, name) ? 0 : (uint64_t)own[i];
        while (chunks < data->chunk_count && rows < data->row_count)
            rows += data->chunks[chunks++].row_count;
        data->chunk_count = chunks;
    }
    return out;
}

Names parents_miscounted(const Parents *parents, const Link *full, Arena *arena)
{
    const int64_t *own = parents->tables.count ? count_own_rows(parents, full, arena) : NULL;
    Names found = {0};

    for (size_t i = 0; own && i < full->table_count; i++) {
        const char *name = names_qualify(full->tables[i].schema, full->tables[i].name, arena);

        if (own[i] < 0 || (own[i] > 0 && names_contain(parents->partitioned, name)))
            found = names_with(found, name, arena);
    }
    return found;
}

/* A counter is the one thing that a child's column may have in another form, or not at all. */
static bool column_may_inherit(const Column *parent, const Column *child)
{
    Type type = child->type;

    type.auto_increment = parent->type.auto_increment;
    return diff_same_type(&parent->type, &type) && (parent->nullable || !child->nullable) &&
           !*parent->generated == !*child->generated;
}

static bool has_columns_of(const Table *parent, const Table *child, bool in_place)
{
    for (size_t i = 0; i < parent->column_count; i++) {
        int place = table_column(child, parent->columns[i].name);

        if (place < 0 || (in_place && (size_t)place != i) ||
            !column_may_inherit(&parent->columns[i], &child->columns[place]))
            return false;
    }
    return true;
}

bool parents_may_inherit(const Table *parent, const Table *child)
{
    /* A table that is attached as a partition may have its columns in another order. */
    if (parent == child || parent->dialect != DIALECT_POSTGRES || parent->column_count == 0 ||
        child->column_count < parent->column_count || !text_equal(parent->schema, child->schema) ||
        !has_columns_of(parent, child, child->column_count > parent->column_count))
        return false;
    /* A table that points at the other extends its rows by a join, as many ORMs do it. */
    for (size_t i = 0; i < child->foreign_key_count; i++)
        if (text_equal(child->foreign_keys[i].parent_table, parent->name) &&
            child->foreign_keys[i].columns.count > 0 &&
            table_column(parent, child->foreign_keys[i].columns.items[0]) >= 0)
            return false;
    return true;
}

bool parents_is_bare(const Table *table)
{
    return !table->primary_key && table->index_count == 0 && table->check_count == 0;
}

/* What child's name has after parent's, or after its singular; else NULL. */
static const char *name_ending(const Table *parent, const Table *child)
{
    size_t size = strlen(parent->name);

    if (!text_starts_with(child->name, parent->name) && size > 1 && parent->name[size - 1] == 's')
        size--;
    if (strncmp(child->name, parent->name, size) != 0 || !child->name[size] ||
        isalpha((unsigned char)child->name[size]))
        return NULL;
    return child->name + size;
}

bool parents_is_named_after(const Table *parent, const Table *child)
{
    return name_ending(parent, child) != NULL;
}

bool parents_is_named_as_partition(const Table *parent, const Table *child)
{
    static const char *const copy_words[] = {"back", "bak",  "copy", "new", "old",
                                             "snap", "stag", "temp", "tmp"};
    const char *ending = name_ending(parent, child);

    for (size_t i = 0; ending && i < ARRAY_LEN(copy_words); i++)
        if (strcasestr(ending, copy_words[i]))
            return false;
    return ending && (strpbrk(ending, "0123456789") || strstr(ending, "default") ||
                      (child->primary_key && !parent->primary_key));
}

typedef struct {
    const Schema *schema;
    Map by_name; /* the schema's tables */
    Names empty;
    Parents parents;
    Arena *arena;
} Guess;

/* Whether table, which has had no rows, is taken for a child of parent. */
static bool looks_like_child(const Guess *g, const Table *parent, const char *parent_name,
                             const Table *table)
{
    bool is_known = names_contain(g->parents.tables, parent_name), has_children = false;
    bool is_partition_shape =
        parents_is_bare(parent) && table->column_count == parent->column_count;

    if (!is_known)
        return is_partition_shape && parents_is_named_as_partition(parent, table) &&
               parents_may_inherit(parent, table) && names_contain(g->empty, parent_name);
    if (!parents_may_inherit(parent, table))
        return false;
    /* No table is its own ancestor. */
    for (const char *above = parent_name; above; above = parents_of(&g->parents, above))
        if (map_get(&g->by_name, slice_of(above)) == table)
            return false;
    for (size_t i = 0; i + 1 < g->parents.links.count; i += 2) {
        const Table *sibling = map_get(&g->by_name, slice_of(g->parents.links.items[i]));

        if (!text_equal(g->parents.links.items[i + 1], parent_name))
            continue;
        has_children = true;
        if (sibling->column_count == table->column_count &&
            !sibling->primary_key == !table->primary_key && has_columns_of(sibling, table, false))
            return true;
    }
    /* A partition that is partitioned again has no key, whatever its siblings have. */
    return is_partition_shape && (!has_children || parents_is_named_as_partition(parent, table));
}

static size_t common_start(const char *a, const char *b)
{
    size_t size = 0;

    while (a[size] && a[size] == b[size])
        size++;
    return size;
}

/* Of several that would do, the parent is the one whose name the table shares the most of. */
static void guess_parent(Guess *g, const char *const *names, const char *name)
{
    const Table *table = map_get(&g->by_name, slice_of(name));
    const char *best = NULL;
    size_t best_score = 0;

    if (!table || parents_of(&g->parents, name))
        return;
    for (size_t i = 0; i < g->schema->table_count; i++) {
        const Table *parent = &g->schema->tables[i];

        if (!looks_like_child(g, parent, names[i], table))
            continue;
        size_t score = 1 + common_start(parent->name, table->name) +
                       (parents_is_named_after(parent, table) ? strlen(table->name) : 0);
        if (score > best_score) {
            best = names[i];
            best_score = score;
        }
    }
    if (best)
        parents_add(&g->parents, best, name, g->arena);
}

Parents parents_in_schema(const Parents *known, const Schema *schema, Names empty, Arena *arena)
{
    Guess g = {.schema = schema, .empty = empty, .arena = arena};
    Arena scratch = {0};

    if (schema->dialect != DIALECT_POSTGRES || (known->tables.count == 0 && empty.count == 0))
        return g.parents;
    g.by_name = tables_by_name(schema->tables, schema->table_count, &scratch);
    for (size_t i = 0; i < known->tables.count; i++) {
        const char *name = known->tables.items[i];

        if (!map_get(&g.by_name, slice_of(name)))
            continue;
        parents_add(&g.parents, name, NULL, arena);
        if (names_contain(known->partitioned, name))
            g.parents.partitioned =
                names_with(g.parents.partitioned, arena_strdup(arena, name), arena);
    }
    for (size_t i = 0; i + 1 < known->links.count; i += 2) {
        const Table *child = map_get(&g.by_name, slice_of(known->links.items[i]));
        const Table *parent = map_get(&g.by_name, slice_of(known->links.items[i + 1]));

        if (child && parent && has_columns_of(parent, child, false))
            parents_add(&g.parents, known->links.items[i + 1], known->links.items[i], arena);
    }

    const char **names = arena_alloc(&scratch, schema->table_count, sizeof *names);
    for (size_t i = 0; i < schema->table_count; i++)
        names[i] = names_of_table(&schema->tables[i], &scratch);
    for (size_t i = 0; i < empty.count; i++)
        guess_parent(&g, names, empty.items[i]);
    map_free(&g.by_name);
    arena_free(&scratch);
    return g.parents;
}
