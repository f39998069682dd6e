#include "replay/parents/review.h"

#include "base/log.h"
#include "base/text.h"
#include "replay/names.h"
#include "replay/parents/find.h"

/* The full cannot speak for the tables that came after it, so they stay as they were taken. */
static Parents with_later_tables(const Parents *found, const Parents *known, const Link *full,
                                 const Schema *now, Arena *arena)
{
    Parents all = parents_in_schema(found, now, (Names){0}, arena);

    for (const Table *t = now->tables; t < now->tables + now->table_count; t++) {
        const char *name = names_of_table(t, arena), *parent = parents_of(known, name);

        if (schema_table(full->schema, t->schema, t->name))
            continue;
        if (names_contain(known->tables, name))
            parents_add(&all, name, NULL, arena);
        if (parent)
            parents_add(&all, parent, name, arena);
    }
    return all;
}

static void note_affected(Cursor *cursor, const char *parent, const Link *full, Arena *arena)
{
    cursor->proof.due = names_with(cursor->proof.due, parent, arena);
    cursor_mark_unproven(
        cursor, parent, full->id,
        arena_printf(arena, "full %.8s shows that it has other children", full->id), arena);
}

/* Of one's parents, those that other lacks, or has with other children. */
static void note_differences(const Parents *one, const Parents *other, Cursor *cursor,
                             const Link *full, Arena *arena)
{
    for (size_t i = 0; i < one->tables.count; i++)
        if (!names_contain(other->tables, one->tables.items[i]))
            note_affected(cursor, one->tables.items[i], full, arena);
    for (size_t i = 0; i + 1 < one->links.count; i += 2) {
        const char *child = one->links.items[i], *parent = one->links.items[i + 1];
        const char *there = parents_of(other, child);

        if (there && text_equal(there, parent))
            continue;
        note_affected(cursor, parent, full, arena);
        log_info("full %.8s shows that %s is %sa partition or child of %s", full->id, child,
                 one == &cursor->schema.parents ? "" : "not ", parent);
    }
}

/* A prepared target shows the parents that the operator made. Only a table that replay has made or
 * changed since can be another, and it is unproven, or bare if it was still empty at its proof. */
static Names suspects_in_prepared(const Cursor *cursor, const Schema *whole, Arena *arena)
{
    Names suspects = {0};

    for (const Table *t = whole->tables; t < whole->tables + whole->table_count; t++) {
        const char *name = names_of_table(t, arena);

        if (names_contain(cursor->proof.due, name) &&
            (parents_is_bare(t) || cursor_find_unproven(cursor, name)))
            suspects = names_with(suspects, name, arena);
    }
    return suspects;
}

static bool review(Standby *standby, const ChainSource *source, const Link *full, Arena *scratch,
                   Error *err)
{
    Target *target = standby->target;
    Arena *arena = &standby->arena;
    const Parents had = standby->cursor.schema.parents;
    Parents known = had, found;
    Cursor before, after;
    Names doubts = {0};
    Fault fault = {0};

    if (!standby_read_schema(standby, scratch, &before, err))
        return false;
    const Schema *whole = cursor_whole_schema(&before, scratch, err);
    if (!whole)
        return false;

    bool shows_parents = before.schema.prepared && target->ops->read_parents;
    const Names suspects =
        shows_parents ? suspects_in_prepared(&before, whole, scratch) : before.proof.due;
    const ParentSearch search = {source, full, &before.policy.filter, &known, &suspects};
    if ((shows_parents && !parents_add_from_target(&known, target, whole, arena, err)) ||
        !parents_find(&search, arena, &found, &doubts, err))
        return false;
    for (size_t i = 0; i < doubts.count; i++)
        log_warn("%s", doubts.items[i]);
    after = before;
    after.schema.parents = with_later_tables(&found, &known, full, whole, arena);
    if (parents_equal(&had, &after.schema.parents))
        return true;

    const Schema *from = cursor_schema(&before, scratch, err);
    const Schema *to = from ? cursor_schema(&after, scratch, err) : NULL;
    note_differences(&after.schema.parents, &had, &after, full, arena);
    note_differences(&had, &after.schema.parents, &after, full, arena);
    after.schema.text = NULL;
    return to && (target->ddl_commits || target->ops->begin(target, TX_WRITE, err)) &&
           target->ops->migrate(target, from, to, (Sequences){0}, &fault, err) &&
           (!target->ddl_commits || target->ops->begin(target, TX_WRITE, err)) &&
           standby_commit(standby, &after, NULL, err);
}

bool parents_review(Standby *standby, const ChainSource *source, const Link *full, Error *err)
{
    Arena scratch = {0};
    bool ok =
        full->schema->dialect != DIALECT_POSTGRES || review(standby, source, full, &scratch, err);

    arena_free(&scratch);
    return ok;
}
